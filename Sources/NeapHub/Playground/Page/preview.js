// Keeps the diagram and the list of problems in step with a draft.

import { draw } from "./diagram.js";
import { button, element, part } from "./dom.js";
import * as hub from "./hub.js";
import { Player } from "./player.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** Milliseconds without an edit before the hub is asked. */
const patience = 120;

export class Preview {
  /**
   * @param {(problems: hub.Problem[]) => void} mark
   * @param {(problem: hub.Problem) => void} reveal
   */
  constructor(mark, reveal) {
    this.mark = mark;
    this.reveal = reveal;
    this.player = new Player();
    /** @type {import("./diagram.js").Diagram | undefined} */
    this.diagram = undefined;
    /** @type {Draft | undefined} The draft whose last edit has not been sent. */
    this.waiting = undefined;
    this.isAsking = false;
    this.timer = 0;
    // The slider's width follows the panel's, and its height stays the same.
    new ResizeObserver(() => requestAnimationFrame(() => this.redraw())).observe(this.player.slider);
  }

  /** @param {Draft} draft Replaces the one that is shown. */
  open(draft) {
    this.player.pause();
    this.diagram = undefined;
    this.follow(draft, 0);
  }

  /** @param {Draft} draft */
  follow(draft, delay = patience) {
    this.waiting = draft;
    part("preview").setAttribute("aria-busy", "true");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(), delay);
  }

  /** One request is out at a time, and its answer is dropped if there has been an edit since. */
  async ask() {
    const draft = this.waiting;
    if (!draft || this.isAsking) return;
    [this.waiting, this.isAsking] = [undefined, true];
    const answer = await hub.preview(draft.bundle, draft.sample)
      .catch((error) => ({ problems: [{ message: error.message }], log: [] }));
    this.isAsking = false;
    if (this.waiting) this.ask();
    else this.show(answer);
  }

  /** @param {hub.Preview} answer Without a diagram, the last one stays, faded. */
  show({ diagram, problems, log }) {
    this.diagram = diagram ?? this.diagram;
    this.redraw();
    part("lanes").classList.toggle("stale", !diagram);
    part("problems").replaceChildren(...problems.map((problem) => this.entry(problem)));
    part("notes").replaceChildren(...[...(diagram?.notes ?? []), ...log].map((note) => element("li", {}, note)));
    this.mark(problems);
    part("preview").setAttribute("aria-busy", "false");
  }

  redraw() {
    if (!this.diagram) part("lanes").replaceChildren();
    this.player.load(this.diagram && draw(part("lanes"), this.diagram));
  }

  /** @param {hub.Problem} problem */
  entry(problem) {
    const { message, fix, file, line } = problem;
    const place = file && line ? [button(`${file}:${line}`, {}, () => this.reveal(problem))] : [];
    return element("li", {}, ...place, message, ...(fix ? [element("p", { class: "faint" }, `Fix: ${fix}`)] : []));
  }
}
