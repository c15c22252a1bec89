// The state that each cell left, for as many cells as there is room for.
import { Snapshot } from "./snapshot.js";

const ROOM = 300 * 2 ** 20; // bytes, for all snapshots together
const START = ""; // the state before any cell, which is always kept

export class States {
  constructor(module) {
    this.module = module;
    this.latest = Snapshot.take(module, null, Infinity);
    this.kept = new Map([[START, this.latest]]); // the least recently used come first
    this.current = START; // whose state Python is in now, if anyone's
    this.exploring = null;
  }

  /** The cells from whose state a run can go on. */
  get available() {
    return [...new Set([...this.kept.keys(), this.current ?? START])];
  }

  /** Go back to just after a cell, in order to change things from there. */
  resume(key) {
    if (this.current !== key) this.restore(key);
    this.current = this.exploring = null;
  }

  /** The same for an explorer, whose frames follow each other as they do in Jupyter. */
  explore(key) {
    if (this.exploring !== key) this.resume(key);
    this.exploring = key;
  }

  /** Leave a state that was cut off in the middle for that of a cell. False if that is not kept. */
  abandon(key) {
    if (!this.kept.has(key)) return false;
    this.restore(key);
    this.exploring = null;
    return true;
  }

  restore(key) {
    this.latest = this.kept.get(key);
    this.latest.restore();
    this.kept.delete(key);
    this.kept.set(key, this.latest);
  }

  /** Note the present state as that of a cell. If it is too large, it lasts until the next run. */
  keep(key) {
    this.current = key;
    this.kept.delete(key);
    const snapshot = Snapshot.take(this.module, this.latest, ROOM / 2);
    if (!snapshot) return;
    this.kept.set(key, snapshot);
    this.latest = snapshot;
    for (const old of [...this.kept.keys()]) {
      if (this.bytes <= ROOM) break;
      if (old !== START) this.kept.delete(old);
    }
  }

  get bytes() {
    const arrays = new Set([...this.kept.values()].flatMap((snapshot) => snapshot.arrays));
    return [...arrays].reduce((sum, array) => sum + array.byteLength, 0);
  }
}
