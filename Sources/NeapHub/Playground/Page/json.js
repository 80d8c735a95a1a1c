// Reads and changes a definition as text, so that its comments, its layout and the spelling of its numbers survive.

/**
 * @typedef {(string | number)[]} Path
 * @typedef {object} Piece A value in the text.
 * @property {"object" | "array" | "string" | "other"} type
 * @property {string | number} key Its key or index in its parent.
 * @property {number} from Where it starts, with its key.
 * @property {number} start
 * @property {number} end
 * @property {string} text
 * @property {Piece[]} children
 */

const gap = /(?:\s|\/\/.*)*/y;
const scalar = /"(?:[^"\\\n]|\\.)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null/y;

/**
 * @param {string} text
 * @param {number} at
 * @returns {number} The place after any white space and comments.
 */
function pastGap(text, at) {
  gap.lastIndex = at;
  gap.test(text);
  return gap.lastIndex;
}

/**
 * @param {string} text
 * @param {number} start
 * @returns {Piece}
 */
function read(text, start) {
  const closer = { "{": "}", "[": "]" }[text[start]];
  /** @type {(type: Piece["type"], end: number, children?: Piece[]) => Piece} */
  const piece = (type, end, children = []) =>
    ({ type, key: "", from: start, start, end, text: text.slice(start, end), children });
  if (!closer) {
    scalar.lastIndex = start;
    JSON.parse(scalar.exec(text)?.[0] ?? "");
    return piece(text[start] === '"' ? "string" : "other", scalar.lastIndex);
  }
  const children = [];
  let at = pastGap(text, start + 1);
  while (text[at] !== closer) {
    const first = read(text, at);
    /** @type {Piece} */
    const child = closer === "]" ? { ...first, key: children.length } : readMember(text, first);
    children.push(child);
    at = pastGap(text, child.end);
    if (text[at] === ",") at = pastGap(text, at + 1);
    else if (text[at] !== closer) throw new SyntaxError("expected a comma");
  }
  return piece(closer === "]" ? "array" : "object", at + 1, children);
}

/**
 * @param {string} text
 * @param {Piece} key
 * @returns {Piece}
 */
function readMember(text, key) {
  const colon = pastGap(text, key.end);
  if (key.type !== "string" || text[colon] !== ":") throw new SyntaxError("expected a key");
  return { ...read(text, pastGap(text, colon + 1)), key: JSON.parse(key.text), from: key.start };
}

/**
 * @param {string} text JSON, which may have comments and trailing commas.
 * @returns {Piece | undefined} Nothing if it is malformed. The hub says where and why.
 */
export function parse(text) {
  try {
    const whole = read(text, pastGap(text, 0));
    return pastGap(text, whole.end) === text.length ? whole : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {Piece | undefined} piece
 * @param {Path} path
 */
export function inside(piece, ...path) {
  return path.reduce((parent, key) => parent?.children.find((child) => child.key === key), piece);
}

/**
 * @param {Piece | undefined} piece
 * @returns {string | undefined}
 */
export const stringOf = (piece) => (piece?.type === "string" ? JSON.parse(piece.text) : undefined);

/** @type {(text: string, start: number, end: number, added?: string) => string} */
const splice = (text, start, end, added = "") => text.slice(0, start) + added + text.slice(end);

/** @type {(text: string, at: number) => string} */
const lineBefore = (text, at) => text.slice(text.lastIndexOf("\n", at - 1) + 1, at);

/**
 * Replaces the value at a path, or adds it at the end of its parent, which is made if it is missing.
 * @param {string} text
 * @param {Path} path
 * @param {string} json
 * @returns {string}
 */
export function put(text, path, json) {
  const parent = inside(parse(text), ...path.slice(0, -1));
  const key = path[path.length - 1];
  const old = path.length > 0 ? inside(parent, key) : parent;
  if (old) return splice(text, old.start, old.end, json);
  if (path.length === 0) return json;
  const [type, opener, closer] = typeof key === "number" ? ["array", "[", "]"] : ["object", "{", "}"];
  const added = typeof key === "number" ? json : `${JSON.stringify(key)}: ${json}`;
  if (parent?.type !== type) return put(text, path.slice(0, -1), opener + added + closer);
  const last = parent.children[parent.children.length - 1];
  if (!last) return splice(text, parent.start + 1, parent.start + 1, added);
  const indent = lineBefore(text, last.from);
  if (indent.trim()) return splice(text, last.end, last.end, `, ${added}`);
  // A comment at the end of the last line stays on that line.
  const [rest, comma] = /^[ \t]*(,?)[ \t]*\/\/.*/.exec(text.slice(last.end)) ?? ["", ""];
  return splice(text, last.end, last.end + rest.length, `${comma ? "" : ","}${rest}\n${indent}${added}`);
}

/**
 * Removes the value at a path with its key and its comma, and with its line if that is then blank.
 * @param {string} text
 * @param {Path} path
 */
export function remove(text, path) {
  const parent = inside(parse(text), ...path.slice(0, -1));
  const old = inside(parent, path[path.length - 1]);
  if (!parent || !old) return text;
  const previous = parent.children[parent.children.indexOf(old) - 1];
  const [after, before] = [pastGap(text, old.end), previous && pastGap(text, previous.end)];
  const hasComma = text[after] === ",";
  const rest = (hasComma ? splice(text, after, after + 1) : text).slice(old.end);
  let head = text.slice(0, old.from);
  if (previous && !hasComma) head = splice(head, before, before + 1);
  if (!lineBefore(head, head.length).trim() && /^[ \t]*\r?\n/.test(rest)) return head.trimEnd() + rest;
  return hasComma || !previous ? head + rest.replace(/^ +/, "") : head.replace(/ +$/, "") + rest;
}

/**
 * An array's element with the comment lines above it, and the comment at the end of its line.
 * @param {string} text
 * @param {Piece} list
 * @param {number} index
 */
function commented(text, list, index) {
  const { start, end } = list.children[index];
  const before = text.slice(list.children[index - 1]?.end ?? list.start, start);
  const above = /\n\s*((?:\/\/.*\r?\n\s*)*)$/.exec(before)?.[1] ?? "";
  const [, comma = "", beside = ""] = /^([ \t]*,)?([ \t]*\/\/.*)?/.exec(text.slice(end)) ?? [];
  const from = start - above.length;
  return { from, to: end + comma.length + beside.length, body: text.slice(from, end), comma, beside };
}

/**
 * Exchanges an array's element with the next. Their comments go with them.
 * @param {string} text
 * @param {Path} path
 * @param {number} index
 */
export function swap(text, path, index) {
  const list = inside(parse(text), ...path);
  if (!list?.children[index + 1]) return text;
  const [first, second] = [commented(text, list, index), commented(text, list, index + 1)];
  /** @type {(place: typeof first, moved: typeof first) => string} */
  const fill = (place, { body, beside }) =>
    body + place.comma + beside + (beside && !/^[ \t]*\r?\n/.test(text.slice(place.to)) ? "\n" : "");
  const middle = text.slice(first.to, second.from);
  return splice(text, first.from, second.to, fill(first, second) + middle + fill(second, first));
}
