// Keeps the diagram and the list of problems in step with a draft.

import { draw } from "./diagram.js";
import { button, element, find, part } from "./dom.js";
import { field } from "./fields.js";
import * as hub from "./hub.js";
import { parse } from "./json.js";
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
    /** The declarations that the fields for parameters were made from, as JSON. */
    this.declared = "";
    this.isAsking = false;
    this.timer = 0;
    // The slider's width follows the panel's, and its height stays the same.
    new ResizeObserver(() => requestAnimationFrame(() => this.redraw())).observe(this.player.slider);
  }

  /** @param {Draft} draft Replaces the one that is shown. */
  open(draft) {
    this.player.pause();
    this.diagram = undefined;
    this.offer(draft, []);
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
    /** @type {hub.Preview} */
    const answer = await hub.preview(draft.bundle, draft.sample, Object.fromEntries(draft.arguments))
      .catch((error) => ({ problems: [{ message: error.message }], log: [] }));
    this.isAsking = false;
    if (!this.waiting && answer.parameters) this.offer(draft, answer.parameters);
    if (this.waiting) this.ask();
    else this.show(answer);
  }

  /**
   * Shows a field for each parameter. They are left alone while the declarations stay the same, as one may be in use.
   * @param {Draft} draft
   * @param {hub.Parameter[]} parameters
   */
  offer(draft, parameters) {
    if (this.declared === JSON.stringify(parameters)) return;
    this.declared = JSON.stringify(parameters);
    const byName = new Map(parameters.map((parameter) => [parameter.name, parameter]));
    part("arguments").replaceChildren(...[...byName].map(([name, parameter]) =>
      field(parameter, parse(draft.arguments.get(name) ?? ""), (json) => {
        if (json === undefined) draft.arguments.delete(name);
        else draft.arguments.set(name, json);
        this.follow(draft);
      })));
    if (parameters.some(({ required }) => required)) find("trial", HTMLDetailsElement).open = true;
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
