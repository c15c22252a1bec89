// The page's work as a notebook file: downloading it, loading one, and whether a file has it all.
import { saveFile } from "./dom.js";
import { editsIn, withEdits } from "./notebook.js";
import { fileStem, studentId } from "./student.js";

const MAX_FILE_MB = 30;
const VERSION = 1; // of the record of the last download

function whyUnnamed(id) {
  if (id === null) return 'has no student id written plainly, as in STUDENT_ID = "ab123". Type yours so';
  return id ? "could not be named for so long an id. Check the id" : "has no student id. Type yours";
}

export class Files {
  constructor(session) {
    this.session = session;
    this.page = session.page;
    this.dock = session.dock;
    this.pageName = this.page.name.split("/").at(-1);
    this.storageKey = `notes-lib:downloaded:${this.page.path}`;
    this.original().catch(() => {}); // fetched now, so that a download works offline later
    this.readRecord();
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
    return withEdits(await this.original(), this.session.cells);
  }

  get work() {
    const edited = this.session.cells.filter((cell) => cell.isEdited);
    return Object.fromEntries(edited.map((cell) => [cell.key, cell.source]));
  }

  /** Is the text of the cells that of the last file downloaded or loaded? */
  get isDownloaded() {
    const entries = Object.entries(this.work);
    const isSame = entries.every(([key, source]) => this.inFile[key] === source);
    return isSame && entries.length === Object.keys(this.inFile).length;
  }

  readRecord() {
    this.inFile ??= {};
    try {
      const { version, cells } = JSON.parse(localStorage.getItem(this.storageKey));
      if (version === VERSION && cells) this.inFile = cells;
    } catch {
      // With no record, the work counts as not downloaded.
    }
  }

  writeRecord() {
    this.inFile = this.work;
    if (!this.page.isProblemSet) return;
    try {
      localStorage.setItem(this.storageKey, JSON.stringify({ version: VERSION, cells: this.inFile }));
    } catch {
      // The next visit asks for a download again.
    }
  }

  /** The grader takes the id from this name. A warning says why there is no id in it. */
  naming() {
    const stem = this.pageName;
    const id = this.page.isProblemSet ? studentId(this.session.cells) : undefined;
    if (id === undefined) return { stem };
    const named = id && fileStem(id);
    if (named) return { stem: named };
    return { stem, warning: `That file ${whyUnnamed(id)}, and download it again before you hand it in.` };
  }

  /** Resolves to whether it worked. */
  async download(suffix = "") {
    this.dock.notify("file");
    try {
      const original = await this.original();
      const { stem, warning } = this.naming();
      saveFile(`${stem}${suffix}.ipynb`, withEdits(original, this.session.cells));
      this.writeRecord();
      if (warning) this.dock.tell("file", warning);
      return true;
    } catch (error) {
      this.dock.tell("file", `The notebook was not downloaded: ${error.message}.`);
      return false;
    }
  }

  async load(file) {
    const { session } = this;
    let edits, remarks;
    try {
      if (file.size > MAX_FILE_MB * 1e6) throw new Error(`the limit is ${MAX_FILE_MB} MB`);
      const handout = await this.original();
      ({ edits, remarks } = await editsIn(await file.text(), handout, session.bookCells));
    } catch (error) {
      return this.dock.tell("file", `${file.name} was not loaded: ${error.message}.`);
    }
    const sources = new Set([...edits.values()].map((edit) => edit.source));
    const replaced = session.cells.filter((cell) => cell.isEdited && !sources.has(cell.source));
    if (replaced.length) {
      const question =
        `Replace your work on this page with ${file.name}? ` +
        "What is here now will first be downloaded.";
      if (!confirm(question) || !(await this.download(" (replaced)"))) return;
    }
    for (const cell of replaced) cell.keep();
    session.replaceEdits(edits);
    this.writeRecord();
    this.dock.tell("file", [`Loaded ${file.name}.`, ...remarks].join(" "));
  }
}
