// The Clients tab: who runs which revision, and who refused one.

import { element, part } from "./dom.js";
import { localTime } from "./history.js";
import * as hub from "./hub.js";

/**
 * @param {hub.Client} client
 * @param {number} newest
 */
function row({ name, address, seen, active, running, refused }, newest) {
  const about = element("div", {}, element("b", {}, name),
    element("p", { class: "faint" }, active ? address : `${address}, silent since ${localTime(seen)}`));
  if (refused) {
    about.append(element("p", { class: "refusal" }, `Refused revision ${refused.revision}: ${refused.reason}`));
  }
  const kind = active && running === newest ? "badge" : "badge warm";
  return element("li", {}, about, element("span", { class: kind }, running ? `revision ${running}` : "not running"));
}

/**
 * @param {import("./draft.js").Draft} draft
 * @param {() => boolean} isWanted Whether the draft is still the open one.
 */
export async function showClients({ name, entry }, isWanted) {
  const clients = entry ? (await hub.clients(name)).clients : [];
  const { definitions } = await hub.definitions();
  if (!isWanted()) return;
  const newest = definitions.find((definition) => definition.name === name)?.revision ?? 0;
  const current = clients.filter(({ active, running }) => active && running === newest).length;
  const command = `neap run ${new URL(`v1/definitions/${name}`, location.href)} --watch`;
  const summary = clients.length > 0
    ? element("p", {}, `${current} of ${clients.length} on the newest revision, ${newest}.`)
    : element("p", { class: "faint" }, "No client runs this yet. Start one with ", element("code", {}, command));
  // Those that need attention come first.
  const sorted = [...clients].sort((left, right) => Number(Boolean(right.refused)) - Number(Boolean(left.refused)));
  const list = element("ul", { class: "entries" }, ...sorted.map((client) => row(client, newest)));
  const view = element("div", {}, summary, list);
  // Left alone when nothing has changed, so that text can be selected.
  if (!view.isEqualNode(part("clients").firstChild)) part("clients").replaceChildren(view);
}
