// The open draft, and all the views of it.

import { showClients } from "./clients.js";
import { Code } from "./code.js";
import { telling } from "./dialogs.js";
import { element, find, part, refill } from "./dom.js";
import { Forms, markFaults } from "./forms.js";
import { showHistory } from "./history.js";
import * as hub from "./hub.js";
import { inside, parse, stringOf } from "./json.js";
import { Preview } from "./preview.js";
import { Tabs } from "./tabs.js";

export class Workbench {
  /**
   * @param {import("./library.js").Library} library
   * @param {hub.Registry} registry
   * @param {boolean} canWrite
   * @param {import("./draft.js").Draft} draft
   */
  constructor(library, registry, canWrite, draft) {
    this.library = library;
    this.registry = registry;
    this.canWrite = canWrite;
    this.draft = draft;
    this.code = new Code(draft, () => this.edited());
    this.tabs = new Tabs(telling(() => this.showTab()));
    this.preview = new Preview((problems) => this.mark(problems), (problem) => {
      this.tabs.select("code");
      this.code.reveal(problem);
    });
    this.sample = find("sample", HTMLTextAreaElement);
    this.sample.oninput = () => {
      this.draft.sample = this.sample.value;
      this.edited();
    };
    // A hub that is away is no news every two seconds.
    setInterval(() => this.tabs.current === "clients" && !document.hidden && this.showTab().catch(() => {}), 2000);
  }

  /** @param {import("./draft.js").Draft} draft */
  async show(draft) {
    const path = draft.name === this.draft.name ? this.code.path : draft.bundle.path;
    this.draft = draft;
    this.code = new Code(draft, () => this.edited());
    this.code.path = path;
    this.sample.value = draft.sample;
    find("trial", HTMLDetailsElement).open = draft.sample !== "" || !inside(parse(draft.bundle.definition), "stream");
    this.showState();
    this.preview.open(draft);
    part("definitions").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    await this.showTab();
  }

  /** @param {string} name Is opened, unless the address has moved on by the time that it has been read. */
  async open(name) {
    history.replaceState(null, "", `#${name}`);
    const draft = await this.library.open(name).catch((error) => {
      if (location.hash === `#${name}`) history.replaceState(null, "", `#${this.draft.name}`);
      throw error;
    });
    if (location.hash === `#${name}`) await this.show(draft);
  }

  edited() {
    this.showState();
    this.preview.follow(this.draft);
  }

  /** @param {hub.Problem[]} problems */
  mark(problems) {
    this.code.mark(problems);
    markFaults(problems);
  }

  showState() {
    const { name, entry, isEdited, bundle } = this.draft;
    const whole = parse(bundle.definition);
    document.title = `${name} · Neap playground`;
    part("name").textContent = name;
    part("description").textContent = stringOf(inside(whole, "description")) ?? stringOf(inside(whole, "name")) ?? "";
    part("state").textContent = entry ? `revision ${entry.revision}${isEdited ? ", edited" : ""}` : "not saved";
    part("state").classList.toggle("warm", isEdited);
    part("discard").hidden = !isEdited;
    part("save").title = this.canWrite ? "" : "Saving needs a write token";
    find("save", HTMLButtonElement).disabled = !this.canWrite || !isEdited;
    refill(part("definitions"), this.library.names.map((other) => element("li", {}, element("a", {
      id: `to-${other}`, href: `#${other}`, "aria-current": other === name && "page",
      class: this.library.drafts.get(other)?.isEdited && "edited",
    }, other))));
  }

  async showTab() {
    const { draft, library } = this;
    const isWanted = () => this.draft === draft;
    /** @param {hub.Entry} entry */
    const open = async ({ name, revision }) => {
      await library.adopt(name, await hub.revision(name, revision));
      await this.open(name);
    };
    /** @param {hub.Entry} entry */
    const rollBack = (entry) => library.rollBack(entry).then(() => this.open(entry.name));
    switch (this.tabs.current) {
      case "build":
        new Forms(this.registry, draft, () => this.edited()).show();
        return markFaults(this.code.problems);
      case "code": return this.code.show();
      case "history": return showHistory(draft, { open, rollBack: this.canWrite ? rollBack : undefined }, isWanted);
      default: return showClients(draft, isWanted);
    }
  }
}
