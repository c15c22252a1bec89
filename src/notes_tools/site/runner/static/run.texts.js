// The texts of a page that are in no cell: earlier ones, and drafts typed before the editor came.
// Each has its own entry in localStorage, so no tab overwrites another's. See docs/runner.md.
/* global notesMigrated */
window.NotesTexts = (() => {
  "use strict";

  const VERSION = 2;
  const SLIP = 10; // characters; to delete fewer is only to correct
  const MAX_PARTIAL = 30; // for each cell, so that a term's deletions leave room for its work

  /** How many characters, spaces aside, lie in the stretch of `before` that `after` has changed. */
  function taken(before, after) {
    const [old, now] = [before, after].map((text) => text.replace(/\s/g, ""));
    const shorter = Math.min(old.length, now.length);
    let start = 0;
    let end = 0;
    while (start < shorter && old[start] === now[start]) start++;
    while (start + end < shorter && old.at(-1 - end) === now.at(-1 - end)) end++;
    return old.length - start - end;
  }

  function parsed(name) {
    try {
      const entry = JSON.parse(localStorage.getItem(name));
      const isWhole = typeof entry.source === "string" && typeof entry.key === "string";
      if (entry.version === 1 && isWhole) return [[name, notesMigrated(entry)]];
      return entry.version === VERSION && isWhole ? [[name, entry]] : [];
    } catch {
      return []; // a damaged entry is left alone
    }
  }

  return class {
    constructor(path) {
      this.prefix = `notes-lib:text:${path}:`;
      this.unsaved = new Map(); // what storage has refused
      this.read();
    }

    read() {
      let names = [];
      try {
        names = Object.keys(localStorage).filter((name) => name.startsWith(this.prefix));
      } catch {
        // Storage is blocked. The reader is told at the first edit.
      }
      this.entries = new Map([...names.flatMap(parsed), ...this.unsaved]);
    }

    /** Oldest first. */
    list(test) {
      const all = [...this.entries].map(([name, entry]) => ({ ...entry, name }));
      return all.filter(test).sort((one, other) => one.time - other.time);
    }

    get drafts() {
      return this.list((entry) => entry.kind === "draft");
    }

    get earlier() {
      return this.list((entry) => entry.kind !== "draft");
    }

    /** Returns the entry's name, under which it can be written again. */
    write(fields, name = this.prefix + crypto.getRandomValues(new Uint32Array(2)).join("-")) {
      const entry = { version: VERSION, time: Date.now(), ...fields };
      this.entries.set(name, entry);
      this.unsaved.set(name, entry);
      this.flush();
      return name;
    }

    flush() {
      for (const [name, entry] of this.unsaved) {
        try {
          localStorage.setItem(name, JSON.stringify(entry));
          this.unsaved.delete(name);
        } catch {
          // It stays unsaved, and leaving the page asks first.
        }
      }
    }

    remove({ name }) {
      this.entries.delete(name);
      this.unsaved.delete(name);
      try {
        localStorage.removeItem(name);
      } catch {
        // Storage is blocked, so it was never there.
      }
    }

    /** Add to a cell's earlier texts. A "partial" one has lost only a part, and may be dropped. */
    keep({ key, type, after, original, source, attachments }, kind = "whole") {
      if (source === original || !source.trim()) return;
      const own = () => this.earlier.filter((entry) => entry.key === key);
      const twin = own().find((entry) => entry.source === source);
      if (twin?.kind === "whole") kind = "whole";
      attachments ??= twin?.attachments;
      this.write({ kind, key, type, after, source, attachments }, twin?.name);
      const partial = own().filter((entry) => entry.kind === "partial");
      partial.slice(0, -MAX_PARTIAL).forEach((entry) => this.remove(entry));
    }

    /** A function to call at each change of a cell. With `isSudden`, no loss is too small to keep. */
    watch({ key, type, after, original }) {
      let fullest; // the text before a run of deletions
      return (old, now, isSudden = false) => {
        const source = fullest ?? old;
        const isDeletion = now.length < old.length && !taken(now, old);
        fullest = isDeletion ? source : undefined;
        const lost = taken(source, now);
        if (!lost || !taken(old, now)) return;
        const isWhole = isSudden || 2 * lost >= taken(source, "");
        if (isWhole || lost >= SLIP) {
          this.keep({ key, type, after, original, source }, isWhole ? "whole" : "partial");
        }
      };
    }
  };
})();
