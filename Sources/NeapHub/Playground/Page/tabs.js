import { part } from "./dom.js";

const names = ["build", "code", "history", "clients"];

export class Tabs {
  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
    this.current = names[0];
    names.forEach((name, index) => {
      part(`${name}-tab`).onclick = () => this.select(name);
      part(`${name}-tab`).onkeydown = (event) => {
        const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
        if (next === undefined) return;
        event.preventDefault();
        this.select(names[(next + names.length) % names.length]);
        this.focus();
      };
    });
    this.show();
  }

  /** @param {string} name */
  select(name) {
    this.current = name;
    this.show();
    this.changed();
  }

  focus() {
    part(`${this.current}-tab`).focus();
  }

  show() {
    for (const name of names) {
      part(name).hidden = name !== this.current;
      part(`${name}-tab`).setAttribute("aria-selected", String(name === this.current));
      part(`${name}-tab`).tabIndex = name === this.current ? 0 : -1;
    }
  }
}
