// Printed text as JupyterLab shows it: a carriage return or a backspace moves the cursor back.

// eslint-disable-next-line no-control-regex -- the escape character is what starts a colour
const COLOURS = /\x1b\[[\d;?]*[A-Za-z]/g;

export class Terminal {
  constructor(box) {
    this.box = box;
    this.line = box.appendChild(new Text()); // the last one, which can still be overwritten
    this.cursor = 0;
  }

  write(text) {
    let line = this.line.data;
    let finished = "";
    for (const piece of text.replace(COLOURS, "").split(/([\n\r\b])/)) {
      if (piece === "\n") {
        finished += `${line}\n`;
        line = "";
        this.cursor = 0;
      } else if (piece === "\r") {
        this.cursor = 0;
      } else if (piece === "\b") {
        if (this.cursor > 0) line = line.slice(0, --this.cursor) + line.slice(this.cursor + 1);
      } else {
        line = line.slice(0, this.cursor) + piece + line.slice(this.cursor + piece.length);
        this.cursor += piece.length;
      }
    }
    if (finished) this.line.before(finished);
    this.line.data = line;
  }
}
