// The Code tab. A clear text area lies over a coloured copy of its text.

import { agrees, ask } from "./dialogs.js";
import { element, find, part } from "./dom.js";

/** @typedef {import("./hub.js").Problem} Problem */

const kinds = ["comment", "key", "string", "number", "keyword"];
const quoted = String.raw`"(?:[^"\\]|\\.)*"`;
const number = String.raw`\b\d[\w.]*`;
const luaWords =
  "and|break|do|else|elseif|end|false|for|function|if|in|local|nil|not|or|repeat|return|then|true|until|while";
/** @param {string[]} patterns One for each of `kinds`. */
const grammar = (...patterns) => new RegExp(patterns.map((pattern) => `(${pattern})`).join("|"), "g");
const json = grammar("//.*", `${quoted}(?=\\s*:)`, quoted, number, "true|false|null");
const lua = grammar("--.*", String.raw`\b\w+(?= = )`, `${quoted}|'[^']*'`, number, `\\b(?:${luaWords})\\b`);

const newScript = "return function(value, ctx)\n  return value\nend\n";

/**
 * @param {string} line
 * @param {RegExp} language
 */
function paint(line, language) {
  const painted = element("div");
  let at = 0;
  for (const match of line.matchAll(language)) {
    const kind = kinds[match.slice(1).findIndex((group) => group !== undefined)];
    painted.append(line.slice(at, match.index), element("span", { class: kind }, match[0]));
    at = (match.index ?? 0) + match[0].length;
  }
  painted.append(line.slice(at));
  return painted;
}

export class Code {
  /**
   * @param {import("./draft.js").Draft} draft
   * @param {() => void} edited
   */
  constructor(draft, edited) {
    this.draft = draft;
    this.edited = edited;
    this.path = draft.bundle.path;
    /** @type {Problem[]} */
    this.problems = [];
    this.area = find("text", HTMLTextAreaElement);
    this.menu = find("file", HTMLSelectElement);
    this.area.oninput = () => {
      draft.write(this.path, this.area.value);
      this.repaint();
      edited();
    };
    this.menu.onchange = () => this.show(this.menu.value);
    part("add-file").onclick = () => this.addScript();
    part("remove-file").onclick = () => this.removeFile();
  }

  /** @param {string} path */
  show(path = this.path) {
    this.path = this.draft.paths.includes(path) ? path : this.draft.bundle.path;
    this.menu.replaceChildren(...this.draft.paths.map((name) => new Option(name, name, false, name === this.path)));
    part("remove-file").hidden = this.path === this.draft.bundle.path;
    this.area.value = this.draft.read(this.path);
    this.repaint();
  }

  /** @param {Problem[]} problems */
  mark(problems) {
    this.problems = problems;
    const lines = problems.filter(({ file }) => file === this.path).map(({ line }) => line);
    [...part("painted").children].forEach((line, index) => line.classList.toggle("faulty", lines.includes(index + 1)));
  }

  /** @param {Problem} problem Puts the caret there. */
  reveal({ file, line = 1, column = 1 }) {
    this.show(file);
    const lines = this.area.value.split("\n");
    const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
    this.area.setSelectionRange(before.join("\n").length, before.join("\n").length);
    this.area.focus({ preventScroll: true });
    part("painted").children[line - 1]?.scrollIntoView({ block: "center" });
  }

  repaint() {
    const text = this.area.value;
    const language = this.path.endsWith(".lua") ? lua : json;
    const lines = document.createDocumentFragment();
    // Colouring a very long file would make typing slow.
    const isShort = text.length < 100000;
    for (const line of text.split("\n")) lines.append(isShort ? paint(line, language) : element("div", {}, line));
    part("painted").replaceChildren(lines);
    this.area.scrollTo(0, 0);
    this.mark(this.problems);
  }

  async addScript() {
    const text = 'The operator {"lua": "script.lua"} then runs it.';
    const field = { value: "script.lua", required: true, pattern: "([\\w\\-]+/)*[\\w\\-]+\\.lua" };
    const path = await ask({ title: "New script", text, label: "File name", field, action: "Add" });
    if (!path) return;
    this.draft.write(path, this.draft.read(path) ?? newScript);
    this.reveal({ message: "", file: path });
    this.edited();
  }

  async removeFile() {
    if (!(await agrees({ title: `Remove ${this.path}?`, action: "Remove" }))) return;
    delete this.draft.bundle.files[this.path];
    this.show();
    this.menu.focus();
    this.edited();
  }
}
