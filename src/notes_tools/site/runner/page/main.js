// A reader's session on one page: the cells, their stored edits, and files in and out.
import { Cell } from "./cell.js";
import { Dock } from "./dock.js";
import { button, element, saveFile } from "./dom.js";
import { editsIn, withEdits } from "./notebook.js";
import { editsSeen } from "./plan.js";
import { Runner } from "./running.js";
import { Store, Unreadable } from "./store.js";
import { assigned, readFields, writeField } from "./student.js";

const MAX_FILE_MB = 30;

class Session {
  constructor(page, makeBar) {
    Object.assign(this, { page, makeBar });
    this.dock = new Dock(this);
    this.runner = new Runner(this);
    this.store = new Store(page.storageKey);
    this.bookCells = page.cells.map((cell) => new Cell(cell, cell.box, this));
    this.cells = [...this.bookCells];
    let number = 0;
    for (const cell of this.cells) {
      const isCounted = cell.type === "code" && !cell.hidden;
      cell.name = isCounted ? `cell ${++number}` : "cell without code";
      if (isCounted) cell.bar.dataset.name = cell.name; // tracebacks call it so
    }
    this.fileName = `${page.name.split("/").at(-1)}.ipynb`;
    this.original().catch(() => {}); // fetched now, so that a download works offline later
    this.restore();
    this.listen();
  }

  listen() {
    addEventListener("storage", ({ key }) => {
      if (key !== this.store.key) return;
      this.restore();
      readFields(this.cells);
    });
    addEventListener("beforeunload", (event) => {
      if (this.store.unsaved.size && !this.isDownloaded) event.preventDefault();
    });
    // The theme's own download gives the edits too.
    const onClick = (event) => {
      const link = event.target.closest?.("a[href*='_sources/'][href$='.ipynb']");
      if (!link || !this.cells.some((cell) => cell.isEdited)) return;
      event.preventDefault();
      event.stopPropagation();
      this.download();
    };
    addEventListener("click", onClick, { capture: true });
  }

  /** A button that run.js made. The others have their own handlers. */
  press(index, action, point) {
    if (action === "run") this.run(this.bookCells[index]);
    if (action === "edit") this.bookCells[index].focus(point);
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
      cell.focus();
    });
  }

  changed(cell) {
    this.isDownloaded = false;
    this.withStorage(() => this.store.write(cell.key, cell.edit));
    if (!this.runner.jobs.size) this.runner.say(cell, "");
    readFields(this.cells, document.activeElement);
    this.refresh();
  }

  refresh() {
    const seen = editsSeen(this.cells, this.page.isProblemSet);
    for (const cell of this.cells) cell.refresh(seen.get(cell));
    const hasEdits = this.cells.some((cell) => cell.isEdited);
    this.dock.download.hidden = !hasEdits;
    this.dock.box.hidden = !hasEdits && !this.runner.python.worker && !this.dock.notices.size;
  }

  withStorage(work) {
    const consequence = "What you type is not being saved: download it before you leave the page.";
    try {
      work();
      if (!this.store.unsaved.size) this.dock.notify("storage");
    } catch (error) {
      if (error instanceof Unreadable) {
        const takeOut = button("Download them and start afresh", () => {
          saveFile(`${this.fileName}.edits.txt`, this.store.text);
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
    let edits = null;
    this.withStorage(() => (edits = this.store.read()));
    for (const [key, edit] of [...(edits ?? [])]) {
      if (this.cells.some((cell) => cell.key === key && !cell.hidden)) continue;
      const isSame = (cell) => cell.original === edit.original && cell.type === edit.type;
      const moved = this.bookCells.find((c) => isSame(c) && !c.hidden && !edits.has(c.key));
      if (moved && edit.after === undefined) {
        edits.set(moved.key, edit).delete(key);
        this.store.unsaved.set(key, null);
        this.withStorage(() => this.store.write(moved.key, edit));
      } else this.addCell(key, edit);
    }
    for (const cell of this.cells) {
      const isUnsaved = cell.isEdited && this.store.unsaved.has(cell.key);
      if (edits && !cell.hidden && !isUnsaved) cell.adopt(edits.get(cell.key));
    }
    if (this.bookCells.some((cell) => cell.isEdited && cell.base !== cell.original)) {
      this.dock.tell("edition", "A new edition has changed a cell that you edited. Yours is kept.");
    }
    this.refresh();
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
    const cell = new Cell({ id, role: "", type, after, source: "" }, box, this);
    Object.assign(cell, { key, name: "cell of your own" });
    box.querySelector("[name=run]")?.addEventListener("click", () => this.run(cell));
    this.cells.splice(next ? this.cells.indexOf(next) : Infinity, 0, cell);
    return cell;
  }

  original() {
    this.fetching ??= fetch(`${this.page.root}_sources/${this.page.name}.ipynb`)
      .then((response) => response.json())
      .catch(() => {
        this.fetching = null;
        throw new Error("the book's copy of it could not be fetched. Check the connection");
      });
    return this.fetching;
  }

  async notebookText() {
    return withEdits(await this.original(), this.cells);
  }

  async download() {
    this.dock.notify("file");
    try {
      saveFile(this.fileName, await this.notebookText());
      this.isDownloaded = true;
      if (assigned("STUDENT_ID", this.cells)?.trim() === "") {
        this.dock.tell("file", "That file has no student id. Type yours, and download it again.");
      }
    } catch (error) {
      this.dock.tell("file", `The notebook was not downloaded: ${error.message}.`);
    }
    this.refresh();
  }

  /** One of a problem set's inputs has changed. */
  async fill(input) {
    if (input.type === "file") {
      const [file] = input.files;
      if (file) await this.load(file);
      input.value = "";
    } else if (!writeField(input, this.cells)) {
      this.dock.tell("file", `No cell sets ${input.name} any more. Reset the cell that did.`);
    }
    this.refresh();
  }

  async load(file) {
    let edits, remarks;
    try {
      if (file.size > MAX_FILE_MB * 1e6) throw new Error(`the limit is ${MAX_FILE_MB} MB`);
      ({ edits, remarks } = await editsIn(await file.text(), await this.original(), this.bookCells));
    } catch (error) {
      return this.dock.tell("file", `${file.name} was not loaded: ${error.message}.`);
    }
    const texts = new Set([...edits.values()].map((edit) => edit.source));
    const replaces = this.cells.some((cell) => cell.isEdited && !texts.has(cell.source));
    if (replaces) {
      const question =
        `Replace your work on this page with ${file.name}? ` +
        "What is here now will first be downloaded.";
      if (!confirm(question)) return;
      saveFile(this.fileName.replace(".ipynb", "-replaced.ipynb"), await this.notebookText());
    }
    for (const [key, edit] of edits) if (edit.after !== undefined) this.addCell(key, edit);
    for (const cell of [...this.cells]) {
      cell.adopt(edits.get(cell.key));
      cell.undone = null;
      this.store.unsaved.set(cell.key, cell.edit);
      if (!cell.isEdited && !this.bookCells.includes(cell)) {
        cell.box.remove();
        this.cells.splice(this.cells.indexOf(cell), 1);
      }
    }
    this.isDownloaded = false;
    this.withStorage(() => this.store.flush());
    readFields(this.cells);
    this.dock.tell("file", [`Loaded ${file.name}.`, ...remarks].join(" "));
  }
}

export function start(page, makeBar) {
  const typed = [...document.querySelectorAll(".run-student label input")]
    .filter((input) => input.value)
    .map(({ name, value }) => ({ name, value }));
  const session = new Session(page, makeBar);
  for (const field of typed) writeField(field, session.cells); // while this script was on its way
  readFields(session.cells, typed.length ? document.activeElement : null);
  return session;
}
