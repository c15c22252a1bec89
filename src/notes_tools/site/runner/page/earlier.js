// A list of earlier texts, to read and to bring back.
import { button, element } from "./dom.js";

const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export class EarlierTexts {
  constructor(label, session, bringBack) {
    Object.assign(this, { label, session, bringBack, entries: [] });
    this.button = button("", () => this.open(this.list.hidden), "earlier");
    this.list = element("div", { className: "run-earlier d-print-none" });
    this.open(false);
  }

  open(isOpen) {
    this.list.hidden = !isOpen;
    this.button.ariaExpanded = String(isOpen);
    if (!isOpen) return this.list.replaceChildren();
    const forget = button("Forget these texts", () => {
      if (confirm("Delete these earlier texts for good?")) this.session.forget(this.entries);
    });
    const items = [...this.entries].reverse().map((entry) => this.item(entry));
    this.list.replaceChildren(...items, element("div", { className: "run-bar" }, forget));
  }

  item(entry) {
    const back = button("Bring back", () => {
      this.open(false);
      this.bringBack(entry);
    });
    const time = element("span", {}, `Until ${when(entry.time)}`);
    const text = element("pre", { className: "run-text", tabIndex: 0 }, entry.source);
    if (entry.type === "code") text.style.whiteSpace = "pre"; // wrapped, it would lose its indentation
    return element("div", {}, element("div", { className: "run-bar" }, back, time), text);
  }

  /** `entries` come oldest first. */
  show(entries) {
    const names = (list) => String(list.map((entry) => entry.name));
    const isChanged = names(entries) !== names(this.entries);
    this.entries = entries;
    this.button.hidden = !entries.length;
    if (!isChanged) return;
    this.button.textContent = `${this.label} (${entries.length})`;
    this.open(entries.length > 0 && !this.list.hidden);
  }
}
