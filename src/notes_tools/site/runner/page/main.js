// A reader's session on one page: the cells, and their stored edits.
import { Cell } from "./cell.js";
import { Dock } from "./dock.js";
import { button, element, saveFile } from "./dom.js";
import { EarlierTexts } from "./earlier.js";
import { Files } from "./files.js";
import { editsSeen } from "./plan.js";
import { Runner } from "./running.js";
import { Store, Unreadable } from "./store.js";
import { readFields, writeField } from "./student.js";

class Session {
  constructor(page, makeBar) {
    Object.assign(this, { page, makeBar, texts: page.texts });
    this.dock = new Dock(this);
    this.runner = new Runner(this);
    this.files = new Files(this);
    this.store = new Store(page.storageKey, (key, edit) => this.texts.keep({ ...edit, key }));
    this.bookCells = page.cells.map((cell) => new Cell(cell, cell.box, this));
    this.cells = [...this.bookCells];
    let number = 0;
    for (const cell of this.cells) {
      const isCounted = cell.type === "code" && !cell.hidden;
      cell.name = isCounted ? `cell ${++number}` : "cell without code";
      if (isCounted) cell.bar.dataset.name = cell.name; // tracebacks call it so
    }
    this.strays = new EarlierTexts("Earlier texts of cells that are gone", this, (entry) => {
      this.addCell(entry.key, entry).bringBack(entry);
    });
    const first = this.bookCells.find((cell) => !cell.hidden).box;
    this.strays.bar = element("div", { className: "run-bar d-print-none" }, this.strays.button);
    first.before(this.strays.bar, this.strays.list);
    this.restore();
    addEventListener("storage", ({ key }) => {
      const isOurs = [this.store.key, this.files.storageKey].includes(key);
      if (isOurs || key?.startsWith(this.texts.prefix)) this.restore();
    });
    // A page that the Back button returns to has heard nothing meanwhile.
    addEventListener("pageshow", ({ persisted }) => persisted && this.restore());
  }

  get hasEdits() {
    return this.cells.some((cell) => cell.isEdited);
  }

  /** Would leaving the page lose text? */
  get isAtRisk() {
    return this.store.unsaved.size > 0 || this.texts.unsaved.size > 0;
  }

  /** A button that run.js made. The others have their own handlers. */
  press(index, action, selection) {
    if (action === "run") this.run(this.bookCells[index]);
    if (action === "edit") this.bookCells[index].focus(selection);
  }

  run(cell) {
    this.runner.run(cell);
  }

  stop() {
    this.runner.stop();
  }

  insertDrawing(cell) {
    this.runner.enqueue(cell, async () => {
      const { value, error } = await this.runner.python.ask({ action: "drawing", ...cell.drawing });
      if (error) return cell.say(error);
      cell.change(`${value}\n${cell.source}`);
      cell.focus({ anchor: 0, head: 0 });
    });
  }

  changed(cell) {
    this.withStorage(() => this.store.write(cell.key, cell.edit));
    if (!this.runner.jobs.size) this.runner.say(cell, "");
    readFields(this.cells);
    this.refresh();
  }

  refresh() {
    const seen = editsSeen(this.cells, this.page.isProblemSet);
    for (const cell of this.cells) cell.refresh(seen.get(cell));
    this.showEarlier();
    const { hasEdits } = this;
    const isCoursework = hasEdits && this.page.isProblemSet;
    // Or the browser may clear the site's data when it is short of space.
    if (isCoursework) this.persisting ??= navigator.storage?.persist?.().catch(() => false);
    this.dock.reminder.hidden = !isCoursework || this.files.isDownloaded;
    this.dock.download.hidden = !hasEdits;
    this.dock.box.hidden = !hasEdits && !this.runner.python.worker && !this.dock.notices.size;
  }

  showEarlier() {
    const { earlier } = this.texts;
    const cells = this.cells.filter((cell) => !cell.hidden);
    for (const cell of cells) {
      cell.earlier.show(earlier.filter(({ key, source }) => key === cell.key && source !== cell.source));
    }
    this.strays.show(earlier.filter(({ key }) => !this.cellOf(key)));
    this.strays.bar.hidden = this.strays.button.hidden;
  }

  forget(entries) {
    for (const entry of entries) this.texts.remove(entry);
    this.withStorage(() => this.store.flush()); // there may be room now
    this.refresh();
  }

  cellOf(key) {
    return this.cells.find((cell) => cell.key === key && !cell.hidden);
  }

  withStorage(work) {
    const consequence = "What you type is not being saved: download it before you leave the page.";
    try {
      work();
      this.texts.flush();
      if (!this.store.unsaved.size) this.dock.notify("storage");
    } catch (error) {
      if (error instanceof Unreadable) {
        const takeOut = button("Download them and start afresh", () => {
          saveFile(`${this.files.pageName}.ipynb.edits.txt`, this.store.text);
          this.store.discard();
          this.withStorage(() => this.store.flush());
        });
        const cause = `The edits stored for this page ${error.message}, and are left untouched.`;
        this.dock.notify("storage", `${cause} ${consequence}`, takeOut);
      } else {
        const cause = error.name === "QuotaExceededError" ? "is full" : "is blocked";
        this.dock.notify("storage", `This browser's storage ${cause}. ${consequence}`);
      }
    }
  }

  /** Show what is stored. An edit whose cell has gone follows its text, or gets a cell of its own. */
  restore() {
    this.texts.read();
    this.files.readRecord();
    let edits = null;
    this.withStorage(() => (edits = this.store.read()));
    for (const [key, edit] of [...(edits ?? [])]) {
      if (this.cellOf(key)) continue;
      const isSame = (cell) => cell.original === edit.original && cell.type === edit.type;
      const moved = this.bookCells.find((c) => isSame(c) && !c.hidden && !edits.has(c.key));
      if (moved && edit.after === undefined) {
        edits.set(moved.key, edit).delete(key);
        this.store.seen.set(key, edit.source);
        this.store.unsaved.set(key, null);
        this.withStorage(() => this.store.write(moved.key, edit));
      } else this.addCell(key, edit);
    }
    for (const cell of this.cells) {
      const isUnsaved = cell.isEdited && this.store.unsaved.has(cell.key);
      if (!edits || cell.hidden || isUnsaved) continue;
      cell.adopt(edits.get(cell.key));
      this.store.seen.set(cell.key, edits.get(cell.key)?.source);
    }
    this.takeDrafts();
    if (this.bookCells.some((cell) => cell.isEdited && cell.base !== cell.original)) {
      this.dock.tell("edition", "A new edition has changed a cell that you edited. Yours is kept.");
    }
    readFields(this.cells);
    this.refresh();
  }

  /** What was typed, here or in another tab, before the editor came. */
  takeDrafts() {
    for (const draft of this.texts.drafts) {
      const { key, type, source } = draft;
      this.texts.remove(draft);
      if (type === "field") writeField({ name: key, value: source }, this.cells);
      else (this.cellOf(key) ?? this.addCell(key, draft)).change(source, true);
    }
  }

  /** A cell from a loaded notebook, or with no `after`, text that has lost its cell. */
  addCell(key, { type, after }) {
    if (after === undefined) type = "raw";
    const { order } = this.page;
    const isLater = (cell) => order.indexOf(cell.id) > order.indexOf(after) || type === "raw";
    const next = this.bookCells.find((cell) => !cell.hidden && isLater(cell));
    const className = type === "markdown" ? "written runnable" : "cell runnable";
    const input = type === "markdown" ? [] : [element("div", { className: "cell_input" })];
    const box = element("div", { className }, ...input, this.makeBar(type));
    if (next) next.box.before(box);
    else this.cells.findLast((cell) => !cell.hidden).box.after(box);
    const id = key.replace(/[^\w-]/g, "-") + (type === "raw" ? "-kept" : "");
    const cell = new Cell({ id, key, role: "", type, after, source: "" }, box, this);
    cell.name = "cell of your own";
    cell.openEditor();
    box.querySelector("[name=run]")?.addEventListener("click", () => this.run(cell));
    this.cells.splice(next ? this.cells.indexOf(next) : Infinity, 0, cell);
    return cell;
  }

  async download() {
    await this.files.download();
    this.refresh();
  }

  /** One of a problem set's inputs has changed. */
  async fill(input) {
    if (input.type === "file") {
      const [file] = input.files;
      if (file) await this.files.load(file);
      input.value = "";
    } else if (!writeField(input, this.cells)) {
      this.dock.tell("file", `No cell sets ${input.name} any more. Reset the cell that did.`);
    }
    this.refresh();
  }

  /** Put a loaded notebook's edits in the place of the page's. */
  replaceEdits(edits) {
    for (const [key, edit] of edits) if (edit.after !== undefined) this.addCell(key, edit);
    for (const cell of [...this.cells]) {
      const isGone = !edits.has(cell.key) && !this.bookCells.includes(cell);
      if (isGone) {
        cell.box.remove();
        this.cells.splice(this.cells.indexOf(cell), 1);
      } else cell.adopt(edits.get(cell.key));
      this.store.unsaved.set(cell.key, isGone ? null : cell.edit);
    }
    this.withStorage(() => this.store.flush());
    readFields(this.cells);
  }
}

/** `open` lists the cells that have a plain field. The one that has the keys has a selection. */
export function start(page, makeBar, open) {
  const session = new Session(page, makeBar);
  for (const { index, selection } of open) {
    const cell = session.bookCells[index];
    cell.openEditor();
    if (selection) cell.focus(selection);
  }
  return session;
}
