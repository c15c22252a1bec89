// One cell of the page: its text, its editor, its buttons and the notes on it.
import { button, element, note } from "./dom.js";
import { EarlierTexts } from "./earlier.js";
import { createEditor } from "./editor.js";
import { preview } from "./maths.js";

const HINTS = {
  code: "Shift+Enter runs. Esc and then Tab leaves.",
  markdown: "Markdown, with maths between dollars. Esc and then Tab leaves.",
};

const isTouched = () => matchMedia("(pointer: coarse)").matches;

export class Cell {
  /** `box` is its element, which a removed cell lacks. `session` hears of changes. */
  constructor(described, box, session) {
    Object.assign(this, described, { session, box: box ?? element("div") });
    this.original = this.source;
    this.base = this.source; // the book's text when the reader began to change it
    this.shown = ""; // the edits that the output on show has seen
    this.output = this.box.querySelector(".cell_output");
    this.built = [...(this.output?.children ?? [])];
    this.output ??= this.box.appendChild(element("div", { className: "cell_output" }));
    this.notes = element("div");
    this.watch = session.texts.watch(this);
    this.earlier = new EarlierTexts("Earlier texts", session, (entry) => this.bringBack(entry));
    this.output.before(this.earlier.list, this.notes);

    this.bar = this.box.querySelector(".run-bar") ?? element("div");
    this.status = this.bar.querySelector(".run-status") ?? element("span");
    this.buttons = {
      reset: button("Reset this cell", () => this.reset(), "reset"),
      earlier: this.earlier.button,
      drawing: button("Change the drawing", () => session.insertDrawing(this), "drawing"),
      // Last, so that no button slides under a second click when it goes.
      stop: button("Stop", () => session.stop(), "stop"),
    };
    this.status.before(...Object.values(this.buttons));
    for (const made of Object.values(this.buttons)) made.hidden = true;
    const update = button("Update", () => session.run(this));
    this.staleNote = note("The code has changed, so this output may be out of date.", update);
    this.refresh();
  }

  get isEdited() {
    return this.source !== this.original;
  }

  /** What is stored for it. */
  get edit() {
    if (!this.isEdited) return null;
    const { source, base: original, type, after, attachments } = this;
    return { source, original, type, after, attachments };
  }

  say(text) {
    this.status.textContent = text;
  }

  openEditor() {
    if (this.editor) return;
    let parent = this.box.querySelector(".cell_input");
    if (parent) parent.replaceChildren();
    else {
      this.box.querySelectorAll(":scope > :not(div)").forEach((node) => node.remove());
      parent = element("div");
      this.box.prepend(parent);
      this.output.className = "run-preview";
    }
    this.editor = createEditor({
      parent,
      source: this.source,
      label: this.type === "code" ? `Code of ${this.name}` : "Your written answer",
      isCode: this.type === "code",
      onChange: (source, isUndo) => source !== this.source && this.change(source, isUndo),
      onRun: () => this.session.run(this),
    });
    this.bar.querySelector("[name=edit]")?.setAttribute("hidden", "");
    this.showPreview();
  }

  /** `selection` is where the reader clicked or was typing. */
  focus(selection) {
    this.unfold();
    this.openEditor();
    const { length } = this.source;
    // Typing replaces the words that stand in for a written answer.
    if (this.type === "markdown" && !this.isEdited) selection ??= { anchor: 0, head: length };
    if (selection) {
      const anchor = Math.min(selection.anchor, length);
      const head = Math.min(selection.head, length);
      this.editor.dispatch({ selection: { anchor, head } });
    }
    this.editor.focus();
    if (!isTouched()) this.say(HINTS[this.type] ?? "");
  }

  unfold() {
    this.box.querySelector(":scope > details")?.setAttribute("open", "");
  }

  /** Show an edit that is stored already, or with null the book's text. */
  adopt(edit) {
    this.base = edit?.original ?? this.original;
    this.attachments = edit?.attachments;
    this.setSource(edit?.source ?? this.original);
    this.refresh();
  }

  /** With `isSudden`, whatever it takes away is kept, however little. */
  change(source, isSudden = false) {
    this.setSource(source, isSudden);
    if (!this.isEdited) this.base = this.original;
    this.session.changed(this);
  }

  /** Every change of the text comes through here. */
  setSource(source, isSudden = false) {
    source = source.replace(/\r\n?/g, "\n"); // as the editor will
    if (source === this.source) return;
    this.watch(this.source, source, isSudden);
    this.undone = null;
    this.source = source;
    const { editor } = this;
    if (!editor) {
      this.unfold();
      this.openEditor();
    } else if (editor.state.doc.toString() !== source) {
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: source } });
    }
    clearTimeout(this.previewTimer);
    this.previewTimer = setTimeout(() => this.showPreview(), 200);
  }

  showPreview() {
    if (this.type === "markdown") preview(this.output, this.source);
  }

  /** Add its text to its earlier texts. */
  keep() {
    this.session.texts.keep(this);
  }

  /** Put another edit in the place of this one, or with null the book's text. */
  replace(edit) {
    this.keep();
    this.adopt(edit);
    this.session.changed(this);
    // On a button, the next space would press it. A phone has no keys until a field is touched.
    if (!isTouched()) this.focus();
  }

  bringBack({ source, attachments = this.attachments }) {
    this.replace({ source, attachments });
  }

  /** The same button then brings the edit back, until the text changes. */
  reset() {
    if (this.undone) return this.replace(this.undone);
    const { edit } = this;
    this.replace(null);
    this.undone = edit;
    this.refresh();
  }

  /** `edits` are those that bear on this cell now. */
  refresh(edits = this.shown) {
    if (edits === "" && this.shown !== "") {
      this.output.replaceChildren(...this.built);
      this.shown = "";
    }
    const isStale = this.type === "code" && !this.hidden && edits !== this.shown;
    const notes = isStale && this.output.children.length ? [this.staleNote] : [];
    if (this.isEdited) notes.unshift(...this.editNotes());
    const old = [...this.notes.children];
    if (old.length !== notes.length || notes.some((n, i) => !n.isEqualNode(old[i]))) {
      this.notes.replaceChildren(...notes);
    }
    this.box.classList.toggle("stale", isStale);
    this.box.classList.toggle("edited", this.isEdited);
    this.buttons.reset.hidden = !this.isEdited && !this.undone;
    this.buttons.reset.textContent = this.undone ? "Undo the reset" : "Reset this cell";
    this.buttons.drawing.hidden = !this.drawing || this.source.includes("def replace_drawing");
  }

  *editNotes() {
    if (this.type === "raw") {
      yield note("This edition no longer has the cell that you edited. Your text is kept here.");
    } else if (this.after !== undefined) {
      yield note("This cell is your own, from the notebook that you loaded.");
    } else if (this.base !== this.original) {
      const keep = button("Keep my version", () => {
        this.base = this.original;
        this.session.changed(this);
      });
      const text = element("pre", { className: "run-text" }, this.original);
      yield note("A new edition has changed this cell since you edited it. It now has:", text, keep);
    } else if (this.locked && !this.source.includes("COURSE_KEY =")) {
      yield note("The marking uses its own copy of this cell, so keep your answer out of it.");
    }
  }
}
