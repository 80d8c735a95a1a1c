// Import and export.

import { element } from "./dom.js";
import { inside, parse, stringOf } from "./json.js";

/** @param {string} title Becomes a name that the hub takes. */
const nameFor = (title) => title.replace(/[^\w.-]+/g, "-").replace(/^[._-]+/, "").slice(0, 100) || "imported";

/**
 * What a JSON file holds: a definition, an exported bundle, or an array of definitions.
 * @param {string} fileName
 * @param {string} text
 * @returns {{name: string, content: Partial<import("./hub.js").Bundle>}[]}
 */
export function definitionsIn(fileName, text) {
  const name = nameFor(fileName.replace(/(\.bundle)?\.json$/i, ""));
  const whole = parse(text);
  if (whole?.type === "array" && whole.children.length > 0) {
    const names = whole.children.map((piece) => nameFor(stringOf(inside(piece, "name")) ?? name));
    return whole.children.map((piece, index) => ({
      name: names.indexOf(names[index]) < index ? `${names[index].slice(0, 90)}-${index + 1}` : names[index],
      content: { definition: piece.text },
    }));
  }
  const definition = stringOf(inside(whole, "definition"));
  if (definition === undefined) return [{ name, content: { definition: text } }];
  if (inside(whole, "format")?.text !== "1") throw new Error(`${fileName} is in a format that this hub does not read`);
  const files = (inside(whole, "files")?.children ?? []).map((file) => [file.key, stringOf(file) ?? file.text]);
  return [{ name, content: { definition, path: stringOf(inside(whole, "path")), files: Object.fromEntries(files) } }];
}

/** @param {import("./draft.js").Draft} draft Is saved as its definition, or as a bundle if it has other files. */
export function download({ name, bundle, paths }) {
  const [fileName, text] = paths.length > 1
    ? [`${name}.bundle.json`, `${JSON.stringify(bundle, null, 2)}\n`]
    : [`${name}.json`, bundle.definition];
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
