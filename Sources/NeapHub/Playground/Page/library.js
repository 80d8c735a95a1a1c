// The definitions of the hub and the drafts of this page, and all that moves content between them.

import { agrees, ask, tell } from "./dialogs.js";
import { bundleOf, Draft } from "./draft.js";
import * as hub from "./hub.js";

export class Library {
  constructor() {
    /** @type {string[]} */
    this.stored = [];
    /** @type {Map<string, Draft>} Edits stay here while another definition is open. */
    this.drafts = new Map();
  }

  get names() {
    return [...new Set([...this.stored, ...this.drafts.keys()])].sort((left, right) => left.localeCompare(right));
  }

  get hasEdits() {
    return [...this.drafts.values()].some((draft) => draft.isEdited);
  }

  async refresh() {
    this.stored = (await hub.definitions()).definitions.map(({ name }) => name);
  }

  /**
   * The draft with this name if it has edits, else the newest revision.
   * @param {string} name
   */
  async open(name) {
    const known = this.drafts.get(name);
    if (known?.isEdited) return known;
    const [revision] = await Promise.all([hub.revision(name), this.refresh()]);
    const draft = this.drafts.get(name)?.isEdited ? this.drafts.get(name) : undefined;
    return draft ?? this.keep(new Draft(name, revision, revision));
  }

  /** @param {Draft} draft */
  keep(draft) {
    const earlier = this.drafts.get(draft.name) ?? draft;
    [draft.sample, draft.arguments] = [earlier.sample, earlier.arguments];
    this.drafts.set(draft.name, draft);
    return draft;
  }

  /**
   * Whether there are no edits to lose, or the user lets them go.
   * @param {string} name
   */
  async mayDiscard(name) {
    return !this.drafts.get(name)?.isEdited || agrees({ title: `Discard your edits to ${name}?`, action: "Discard" });
  }

  /**
   * Makes some content the unsaved state of a definition, old or new.
   * @param {string} name
   * @param {Partial<hub.Bundle>} content
   */
  async adopt(name, content) {
    if (!(await this.mayDiscard(name))) return;
    // Content can be imported while the hub is away.
    await this.refresh().catch(() => {});
    const draft = this.stored.includes(name) ? await this.open(name) : this.keep(new Draft(name, {}));
    draft.bundle = bundleOf(content);
  }

  /** @param {Draft} draft */
  async save(draft) {
    const field = { maxlength: "1000", placeholder: "optional" };
    const text = "Clients that watch it will change to the new revision.";
    const message = await ask({ title: `Save ${draft.name}`, text, label: "What changed", field, action: "Save" });
    if (message === undefined) return;
    const bundle = bundleOf(draft.bundle);
    const entry = await this.store(draft.name, bundle, message, draft.entry?.etag);
    if (!entry) return;
    Object.assign(draft, { entry, saved: bundle });
    tell(`Saved as revision ${entry.revision}.`);
    await this.refresh();
  }

  /**
   * Stores a revision, but over somebody else's only if the user says so.
   * @param {string} name
   * @param {hub.Bundle} bundle
   * @param {string} message
   * @param {string} [etag]
   * @returns {Promise<hub.Entry | undefined>}
   */
  async store(name, bundle, message, etag) {
    try {
      return await hub.save(name, bundle, message, etag);
    } catch (error) {
      if (!(error instanceof hub.Refusal) || ![412, 428].includes(error.status)) throw error;
    }
    const newest = await hub.revision(name);
    const title = `Somebody saved revision ${newest.revision} meanwhile`;
    const text = "Yours does not have their changes. If you save it anyway, theirs stays in the history.";
    const insists = await agrees({ title, text, action: "Save anyway" });
    return insists ? this.store(name, bundle, message, newest.etag) : undefined;
  }

  /** @param {hub.Entry} entry */
  async rollBack({ name, revision }) {
    if (!(await this.mayDiscard(name))) return;
    const newest = await hub.revision(name);
    const text = `Its content will take the place of revision ${newest.revision}, also in the clients that watch.`;
    if (!(await agrees({ title: `Roll back to revision ${revision}?`, text, action: "Roll back" }))) return;
    tell(`Rolled back, as revision ${(await hub.rollBack(name, revision, newest.etag)).revision}.`);
    const draft = this.drafts.get(name);
    if (draft?.saved) draft.bundle = bundleOf(draft.saved);
  }
}
