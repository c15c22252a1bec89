// Running cells, one job at a time.
import { Outputs } from "./outputs.js";
import { editsSeen, plan, withCompanions } from "./plan.js";
import { Interrupted, Python } from "./python.js";

const mentions = (cell, name) => cell.source.split(/[^\p{L}\p{N}_]+/u).includes(name);

export class Runner {
  constructor(session) {
    this.session = session;
    this.dock = session.dock;
    this.python = new Python(session.page);
    this.queue = Promise.resolve();
    this.jobs = new Set();
    this.mayStartAlone = true;
  }

  /** Do some work for a cell when Python is free. Resolves to nothing if it is stopped. */
  enqueue(cell, work, { quiet = false } = {}) {
    const job = { cell };
    const showBusy = () => {
      this.dock.setBusy(this.jobs.size > 0);
      const { stop } = cell.buttons;
      const hadFocus = stop === document.activeElement;
      stop.hidden = ![...this.jobs].some((other) => other.cell === cell);
      if (hadFocus && stop.hidden) cell.bar.querySelector("button").focus();
    };
    this.jobs.add(job);
    if (!quiet) cell.say("Waiting…");
    const timer = quiet ? setTimeout(showBusy, 700) : showBusy(); // a quick redraw moves nothing
    const result = this.queue.then(async () => {
      try {
        if (job.isStopped) throw new Interrupted("Stopped.");
        if (!this.python.worker) this.say(cell, "Loading Python…");
        await this.python.start((message) => this.dock.progress(message));
        return await work();
      } catch (error) {
        this.say(cell, error.message);
        if (!(error instanceof Interrupted)) console.error(error);
      } finally {
        clearTimeout(timer);
        this.jobs.delete(job);
        this.session.refresh();
        showBusy();
      }
    });
    this.queue = result;
    return result;
  }

  stop() {
    for (const job of this.jobs) job.isStopped = true;
    this.python.stop();
  }

  say(cell, text) {
    cell.say(text);
    this.dock.say(text);
  }

  run(target) {
    return this.enqueue(target, async () => {
      const failed = await this.runThrough(target);
      if (!failed) return this.say(target, "Done.");
      const { cells } = this.session;
      const isBelow = cells.indexOf(failed) > cells.indexOf(target);
      if (isBelow) return this.say(target, "It ran, but its figure, below, failed.");
      if (failed.id === target.id) return this.say(target, "It ended in an error.");
      this.say(target, `Not run: ${failed.name}, above, failed.`);
      failed.output.scrollIntoView({ block: "center" });
    });
  }

  /** Run the target, its companions and whatever it needs. Resolves to the cell that failed. */
  async runThrough(target, { keepOutput = false } = {}) {
    const { cells, page } = this.session;
    const { python, mayStartAlone } = this;
    const seen = editsSeen(cells, page.isProblemSet);
    const code = [...seen.keys()];
    const asked = keepOutput ? [target] : withCompanions(target, code);
    const holds = (cell) => python.holds(cell, seen.get(cell));
    const { start, steps, passedOver } = plan(asked, seen, holds, mayStartAlone);
    const sources = new Map(code.map((cell) => [cell, cell.source])); // the reader may go on typing
    const notebook = page.isProblemSet ? await this.session.files.notebookText().catch(() => "") : "";
    let after = start?.key ?? "";
    let failed;
    for (const cell of steps) {
      const [source, edits] = [sources.get(cell), seen.get(cell)];
      this.say(target, asked.includes(cell) ? "Running…" : `Running ${cell.name} first…`);
      // Jupyter shows the last value of a whole cell only, and this may be the first half of one.
      const quiet = source === cell.original && code[code.indexOf(cell) + 1]?.id === cell.id;
      const request = { action: "run", key: cell.key, name: cell.name, after, source, quiet, notebook };
      // The book's own code always does the same. A reader's may not, so what followed it is void.
      python.ran.delete(cell);
      for (const later of code.slice(code.indexOf(cell))) {
        if (edits !== "" && python.ran.get(later) !== "") python.ran.delete(later);
      }
      const { value, error } =
        keepOutput && cell === target ? await python.ask(request) : await this.runOne(cell, edits, request);
      if (passedOver.some((above) => mentions(above, value?.missingName))) {
        this.mayStartAlone = false;
        for (const later of code.slice(code.indexOf(passedOver[0]))) python.ran.delete(later);
        return this.runThrough(target, { keepOutput });
      }
      const hasFailed = Boolean(error) || value.failed;
      if (hasFailed && !page.isProblemSet && !cell.mayFail) return cell;
      if (hasFailed && cell === target) failed = cell;
      python.ran.set(cell, edits);
      after = cell.key;
    }
    return failed;
  }

  async runOne(cell, edits, request) {
    const draw = (number, position) => this.frame(cell, edits, number, position);
    const outputs = new Outputs(cell, edits === "", draw);
    const timer = setInterval(() => outputs.nodes.length && outputs.show(), 400);
    const listen = (message) =>
      message.kind === "progress" ? this.dock.progress(message) : outputs.add(message);
    try {
      const reply = await this.python.ask(request, listen);
      if (reply.error) outputs.addText("error", reply.error);
      return reply;
    } catch (error) {
      outputs.addText("error", error.message);
      throw error;
    } finally {
      clearInterval(timer);
      outputs.show();
      cell.shown = edits;
      cell.drawing = outputs.drawing;
      this.session.refresh();
    }
  }

  frame(cell, edits, number, position) {
    const work = async () => {
      // After Stop, a new Python has to make the explorer again.
      if (!this.python.holds(cell, edits)) {
        const { cells, page } = this.session;
        if (editsSeen(cells, page.isProblemSet).get(cell) !== edits) {
          return { error: "The code has changed. Press Run to draw this explorer again." };
        }
        const failed = await this.runThrough(cell, { keepOutput: true });
        this.say(cell, "");
        if (failed) return { error: `Not drawn: ${failed.name} failed.` };
      }
      const listen = (message) => message.kind === "progress" && this.dock.progress(message);
      return this.python.ask({ action: "frame", after: cell.key, number, position }, listen);
    };
    return this.enqueue(cell, work, { quiet: true });
  }
}
