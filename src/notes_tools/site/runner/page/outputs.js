// What one run of a cell shows. It replaces the old output only when there is something to see.
import { element, note } from "./dom.js";
import { explorer, still } from "./figures.js";
import { preview, typeset } from "./maths.js";
import { Terminal } from "./terminal.js";

function cannotDraw(what) {
  const binder = document.querySelector("a[href*='mybinder.org']");
  const link = binder ? element("a", { href: binder.href }, "Binder") : "Binder";
  const how = " or JupyterLab. Download the notebook to take your edits along.";
  return note(`${what} This site cannot draw, so to see your version use `, link, how);
}

/** What IPython displays: a value, a picture, or Markdown and maths. */
function rich({ kind, plain, src, width, source }) {
  if (kind === "value") return element("pre", { className: "output run-text value" }, plain);
  const box = element("div", { className: `output run-${kind}` });
  box.dataset.plain = plain;
  if (kind === "markdown") preview(box, source);
  else {
    const image = element("img", { src, alt: "A picture that this cell made.", className: "dark-light" });
    if (width) image.width = width;
    box.append(image);
  }
  return box;
}

export class Outputs {
  /** `isAsBuilt` says that no edit bears on this run. `draw` asks Python for an explorer's frame. */
  constructor(cell, isAsBuilt, draw) {
    Object.assign(this, { cell, isAsBuilt, draw });
    this.nodes = [];
    this.unused = cell.built.filter((node) => !node.matches(".output"));
    this.drawing = null;
    this.isShown = false;
    this.named = new Map(); // the displays that Python can update, by their ids
  }

  add(message) {
    const { kind } = message;
    if (this.clearsAtNext || (kind === "clear" && !message.wait)) this.clear();
    if (kind === "clear") this.clearsAtNext = message.wait;
    else if (kind === "undrawn") this.push(cannotDraw("The cell used Matplotlib."));
    else if ("text" in message) this.addText(kind, message.text);
    else if ("isUpdate" in message) this.addRich(message);
    else this.addDisplay(message);
  }

  clear() {
    this.clearsAtNext = false;
    this.nodes = [];
    if (this.isShown) this.cell.output.replaceChildren();
  }

  addRich(message) {
    const [node, old] = [rich(message), this.named.get(message.id)];
    if (message.id) this.named.set(message.id, node);
    if (!message.isUpdate) return this.push(node);
    this.nodes = this.nodes.map((each) => (each === old ? node : each));
    old?.replaceWith(node);
  }

  /** One of the book's own: a figure, an explorer, a quiz or a listing. */
  addDisplay(message) {
    const isFigure = message.kind !== "other";
    const index = this.unused.findIndex((node) => node.matches("figure") === isFigure);
    const [built] = index < 0 ? [] : this.unused.splice(index, 1);
    let node = built;
    const isOutdated = !built || !this.isAsBuilt;
    if (message.picture || (message.kind === "explorer" && isOutdated)) {
      const draw = (position) => this.draw(message.number, position);
      node = message.kind === "figure" ? still(message, built) : explorer(message, built, draw);
      const downloads = this.isAsBuilt && built?.querySelector(".figure-downloads");
      if (downloads) node.append(downloads.cloneNode(true));
      this.drawing ??= message.picture?.drawing;
      if (!message.picture) this.push(cannotDraw("The explorer has its new sentences, but no picture."));
    } else if (isFigure && !built) {
      node = cannotDraw("The cell made a figure.");
    } else if (isFigure && !this.isAsBuilt) {
      this.push(cannotDraw("This figure is out of date: it shows the book's code, not yours."));
    } else if (!isFigure && (!built || this.cell.isEdited)) {
      node = element("pre", { className: "output run-text" }, message.plain);
    }
    node.dataset.plain = message.plain;
    this.push(node);
  }

  addText(kind, text) {
    const className = `output run-text ${kind}`;
    const isStream = kind === "stdout" || kind === "stderr";
    if (!isStream || this.nodes.at(-1)?.className !== className) {
      this.terminal = new Terminal(element("pre", { className }));
      this.push(this.terminal.box);
    }
    this.terminal.write(text);
  }

  push(node) {
    this.nodes.push(node);
    if (this.isShown) {
      this.cell.output.append(node);
      typeset(node);
    }
  }

  show() {
    if (this.isShown) return;
    this.isShown = true;
    this.cell.output.replaceChildren(...this.nodes);
    typeset(this.cell.output);
  }
}
