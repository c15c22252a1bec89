// A plain field that takes the keys from the first click until the editor has come.
/* global notesKeys */
window.NotesPlainField = class {
  constructor({ box, type, source, onChange, onRun }) {
    this.isCode = type === "code";
    this.onRun = onRun;
    this.composed = Promise.resolve();
    const field = (this.field = Object.assign(document.createElement("textarea"), {
      className: "run-plain",
      ariaLabel: this.isCode ? "Code" : "Your written answer",
      value: source,
      rows: 1,
      wrap: this.isCode ? "off" : "soft",
      spellcheck: !this.isCode,
      autocapitalize: "off",
    }));
    field.setAttribute("autocorrect", "off");
    field.addEventListener("keydown", (event) => this.press(event));
    field.addEventListener("input", () => {
      this.fit();
      onChange(field.value);
    });
    field.addEventListener("compositionstart", () => {
      this.isComposing = true;
      this.composed = new Promise((resolve) => {
        const end = () => {
          this.isComposing = false;
          setTimeout(resolve); // some browsers send the last input after this event
        };
        field.addEventListener("compositionend", end, { once: true });
      });
    });

    box.querySelector(":scope > details")?.setAttribute("open", "");
    if (this.isCode) box.querySelector(".cell_input").replaceChildren(field);
    else box.replaceChildren(field, box.querySelector(".run-bar"));
    this.fit();
  }

  get selection() {
    const { selectionStart: from, selectionEnd: to, selectionDirection } = this.field;
    return selectionDirection === "backward" ? { anchor: to, head: from } : { anchor: from, head: to };
  }

  select({ anchor, head }) {
    const direction = head < anchor ? "backward" : "forward";
    this.field.setSelectionRange(Math.min(anchor, head), Math.max(anchor, head), direction);
  }

  fit() {
    const { field } = this;
    const scrollBar = field.offsetHeight - field.clientHeight;
    field.style.height = `${field.scrollHeight + scrollBar}px`;
  }

  press(event) {
    const isLeaving = this.lastKey === "Escape" && event.key === "Tab";
    if (event.key !== "Shift") this.lastKey = event.key;
    if (isLeaving) return;
    if (this.isCode && notesKeys.isRun(event)) {
      event.preventDefault();
      return this.onRun();
    }
    const change = notesKeys.change(event, this.field.value, this.selection, this.isCode);
    if (!change) return;
    event.preventDefault();
    const { from, to, insert } = change;
    if (this.field.value.slice(from, to) !== insert) {
      this.select({ anchor: from, head: to });
      // The only way to change a field that its own undo follows.
      document.execCommand(insert ? "insertText" : "delete", false, insert);
    }
    this.select(change);
  }
};
