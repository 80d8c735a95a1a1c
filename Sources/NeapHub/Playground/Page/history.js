// The History tab.

import { telling } from "./dialogs.js";
import { button, element, part, refill } from "./dom.js";
import * as hub from "./hub.js";

/** @typedef {{open: (entry: hub.Entry) => Promise<void>, rollBack?: (entry: hub.Entry) => Promise<void>}} Actions */

/** @param {string} stamp */
export const localTime = (stamp) => new Date(stamp).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/**
 * @param {hub.Entry} entry
 * @param {boolean} isNewest
 * @param {Actions} actions
 */
function row(entry, isNewest, { open, rollBack }) {
  const { revision, message, created } = entry;
  const badge = isNewest ? [" ", element("span", { class: "badge" }, "newest")] : [];
  const made = element("li", {},
    element("div", {}, element("b", {}, `Revision ${revision}`), ...badge, element("p", {}, message),
      element("p", { class: "faint" }, localTime(created))),
    button("Open", { id: `open-${revision}`, "aria-label": `Open revision ${revision}` }, telling(() => open(entry))));
  if (rollBack && !isNewest) {
    const attributes = { id: `back-${revision}`, "aria-label": `Roll back to revision ${revision}` };
    made.append(button("Roll back", attributes, telling(() => rollBack(entry))));
  }
  return made;
}

/**
 * @param {import("./draft.js").Draft} draft
 * @param {Actions} actions
 * @param {() => boolean} isWanted Whether the draft is still the open one.
 * @param {hub.Entry[]} newer Those that are shown already.
 */
export async function showHistory(draft, actions, isWanted, newer = []) {
  const page = draft.entry ? (await hub.history(draft.name, newer[newer.length - 1]?.revision)).revisions : [];
  if (!isWanted()) return;
  const entries = [...newer, ...page];
  const list = element("ol", { class: "entries" }, ...entries.map((entry, index) => row(entry, index === 0, actions)));
  const older = button("Older revisions", { id: "older" },
    telling(() => showHistory(draft, actions, isWanted, entries)));
  const empty = element("p", { class: "faint" }, "This definition has not been saved yet.");
  const oldest = entries[entries.length - 1];
  refill(part("history"), !oldest ? [empty] : oldest.revision > 1 ? [list, older] : [list]);
}
