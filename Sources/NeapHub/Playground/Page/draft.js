/** @typedef {import("./hub.js").Bundle} Bundle */

/**
 * @param {Partial<Bundle>} parts
 * @returns {Bundle} A copy with nothing else in it, whose files may have any names.
 */
export function bundleOf({ definition = "", path = "definition.json", files = {} }) {
  return { format: 1, definition, path, files: Object.assign(Object.create(null), files) };
}

/** A definition with the edits that have not been saved. */
export class Draft {
  /**
   * @param {string} name
   * @param {Partial<Bundle>} content
   * @param {import("./hub.js").Entry} [entry] The revision that has this content, if there is one.
   */
  constructor(name, content, entry) {
    this.name = name;
    this.entry = entry;
    this.bundle = bundleOf(content);
    this.saved = entry && bundleOf(content);
    this.sample = "";
    /** @type {Map<string, string>} What previews give its parameters, as JSON. */
    this.arguments = new Map();
  }

  get isEdited() {
    return JSON.stringify(this.bundle) !== JSON.stringify(this.saved);
  }

  get paths() {
    return [this.bundle.path, ...Object.keys(this.bundle.files)];
  }

  /** @param {string} path */
  read(path) {
    return path === this.bundle.path ? this.bundle.definition : this.bundle.files[path];
  }

  /**
   * @param {string} path
   * @param {string} text
   */
  write(path, text) {
    if (path === this.bundle.path) this.bundle.definition = text;
    else this.bundle.files[path] = text;
  }
}
