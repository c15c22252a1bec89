// The page's end of the worker. It takes one request at a time.

export class Interrupted extends Error {}

export class Python {
  constructor(page) {
    this.page = page;
    this.worker = null;
    this.ran = new Map(); // for each cell that has run, the edits that it saw
    this.available = []; // the keys of the cells whose state the worker has kept
  }

  async start(listen) {
    if (this.worker) return;
    const { root, runtime } = this.page;
    this.worker = new Worker(`${root}_runner/${runtime.worker}`, { type: "module" });
    this.worker.onerror = () =>
      this.stop("Python could not start. Check the connection, or reload: your edits are kept.");
    this.worker.onmessage = ({ data }) => {
      if (data.kind === "reply") this.hear(data);
      else if (data.kind === "crash") this.stop(data.text);
      else this.pending.listen(data);
    };
    await this.ask({ runtime }, listen);
  }

  hear(reply) {
    this.available = reply.available;
    this.pending.resolve(reply);
  }

  /** Whether Python can go back to just after this cell, as it ran with these edits. */
  holds(cell, edits) {
    return this.ran.get(cell) === edits && this.available.includes(cell.key);
  }

  /** Resolves to { value } or { error }. `listen` gets the outputs and progress on the way. */
  ask(request, listen = () => {}) {
    return new Promise((resolve, reject) => {
      if (!this.worker) throw new Interrupted("Stopped.");
      this.pending = { resolve, reject, listen };
      this.worker.postMessage(request);
    });
  }

  /** A static site cannot interrupt Python, so this ends it. The next Run starts another. */
  stop(why = "Stopped.") {
    if (this.worker) this.worker.onmessage = null;
    this.worker?.terminate();
    this.worker = null;
    this.ran.clear();
    this.pending?.reject(new Interrupted(why));
  }
}
