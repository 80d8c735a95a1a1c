// Starts the page, and gives the buttons outside the editor their work.

import { agrees, ask, tell, telling } from "./dialogs.js";
import { find, part } from "./dom.js";
import { Draft } from "./draft.js";
import { definitionsIn, download } from "./files.js";
import * as hub from "./hub.js";
import { Library } from "./library.js";
import { Workbench } from "./workbench.js";

const blank = `{
  "stream": [
    {"value": 1, "operators": [{"delay": {"seconds": 1}}]},
    {"value": 2, "operators": [{"delay": {"seconds": 1}}]},
    {"value": 3, "operators": [{"delay": {"seconds": 1}}]}
  ],
  "operators": [
    {"map": "value * 2"}
  ]
}
`;

/**
 * The definition that the address names, else one that makes a good start.
 * @param {Library} library
 */
function wantedName(library) {
  const { names } = library;
  return [location.hash.slice(1), "merge", ...names].find((name) => names.includes(name))
    ?? library.keep(new Draft("untitled", { definition: blank })).name;
}

/** @param {Workbench} bench */
async function create(bench) {
  const text = "Letters, digits, dots, dashes and underscores. It becomes part of the definition's URL.";
  const field = { required: true, pattern: "[A-Za-z0-9][\\w.\\-]{0,99}" };
  const name = await ask({ title: "New definition", text, label: "Name", field, action: "Create" });
  if (!name) return;
  await bench.library.refresh().catch(() => {});
  if (bench.library.names.includes(name)) tell(`There is a definition named ${name} already.`);
  else await bench.library.adopt(name, { definition: blank });
  await bench.open(name);
}

/**
 * @param {Workbench} bench
 * @param {File} file
 */
async function importFile(bench, file) {
  if (file.size > 16 * 2 ** 20) throw new Error(`${file.name} is larger than the limit of 16 MiB`);
  const text = await file.text();
  if (file.name.endsWith(".lua")) {
    const isNew = !bench.draft.paths.includes(file.name);
    if (!isNew && !(await agrees({ title: `Replace ${file.name}?`, action: "Replace" }))) return;
    bench.draft.write(file.name, text);
    bench.tabs.select("code");
    bench.code.show(file.name);
    return bench.edited();
  }
  const found = definitionsIn(file.name, text);
  for (const { name, content } of found) await bench.library.adopt(name, content);
  await bench.open(found[0].name);
}

/** @param {Workbench} bench */
async function discard(bench) {
  const { library, draft } = bench;
  if (!(await library.mayDiscard(draft.name))) return;
  library.drafts.delete(draft.name);
  await bench.open(wantedName(library));
  bench.tabs.focus();
}

/** @param {Workbench} bench */
function connect(bench) {
  const chooser = find("chooser", HTMLInputElement);
  chooser.onchange = telling(async () => {
    const [file] = chooser.files ?? [];
    chooser.value = "";
    if (file) await importFile(bench, file);
  });
  part("import").onclick = () => chooser.click();
  part("export").onclick = () => download(bench.draft);
  part("new").onclick = telling(() => create(bench));
  part("discard").onclick = telling(() => discard(bench));
  part("save").onclick = telling(async () => {
    await bench.library.save(bench.draft);
    bench.showState();
    if (bench.tabs.current === "history") await bench.showTab();
  });
  part("skip").onclick = () => bench.tabs.focus();
  part("leave").onclick = hub.signOut;
  window.onhashchange = telling(() => bench.open(location.hash.slice(1)));
  window.onbeforeunload = () => bench.library.hasEdits || undefined;
  window.onkeydown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!document.querySelector("dialog")) part("save").click();
  };
}

async function start() {
  const { access } = await hub.token();
  const library = new Library();
  const [registry] = await Promise.all([hub.registry(), library.refresh()]);
  const draft = await library.open(wantedName(library));
  const asked = location.hash.slice(1);
  if (asked && asked !== draft.name) {
    tell(`No definition is named '${asked}'`);
    history.replaceState(null, "", `#${draft.name}`);
  }
  const bench = new Workbench(library, registry, access === "write", draft);
  connect(bench);
  part("app").hidden = false;
  await bench.show(draft);
}

start().catch((error) => (part("notice").textContent = `${error.message}. Reload the page to try again.`));
