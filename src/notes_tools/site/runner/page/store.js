// A page's edits in localStorage. docs/runner.md gives the format; every version must stay readable.
/* global notesMigrated */

const VERSION = 2;

const isEdit = (edit) => typeof edit?.source === "string" && typeof edit.original === "string";

export class Unreadable extends Error {}

export class Store {
  /** `onClash(key, edit)` gets an edit that another tab stored unseen, before it is overwritten. */
  constructor(key, onClash) {
    this.key = key;
    this.onClash = onClash;
    this.unsaved = new Map();
    this.seen = new Map(); // for each cell, the stored text that this tab knows of
  }

  get text() {
    return localStorage.getItem(this.key);
  }

  /** The edits, by cell. Throws if storage is blocked, or holds something else. */
  read() {
    const { text } = this;
    if (text === null) return new Map();
    let record;
    try {
      record = JSON.parse(text);
    } catch {
      // Refused below, with the other ways of being damaged.
    }
    if (record?.version > VERSION) throw new Unreadable("were stored by a later edition");
    const isKnown = [1, VERSION].includes(record?.version);
    if (!isKnown || !record.cells || !Object.values(record.cells).every(isEdit)) {
      throw new Unreadable("are damaged");
    }
    const upToDate = record.version === 1 ? notesMigrated : (edit) => edit;
    return new Map(Object.entries(record.cells).map(([key, edit]) => [key, upToDate(edit)]));
  }

  /** Store one cell's edit, or with null drop it. Another tab's edits to other cells stay. */
  write(key, edit) {
    this.unsaved.set(key, edit);
    this.flush();
  }

  flush() {
    const cells = this.read();
    for (const [key, edit] of this.unsaved) {
      const stored = cells.get(key);
      const isKnown = [this.seen.get(key), edit?.source].includes(stored?.source);
      if (stored && !isKnown) this.onClash(key, stored);
      if (edit) cells.set(key, edit);
      else cells.delete(key);
    }
    const record = { version: VERSION, cells: Object.fromEntries(cells) };
    if (cells.size) localStorage.setItem(this.key, JSON.stringify(record));
    else this.discard();
    for (const [key, edit] of this.unsaved) this.seen.set(key, edit?.source);
    this.unsaved.clear();
  }

  discard() {
    localStorage.removeItem(this.key);
  }
}
