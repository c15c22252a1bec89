// Which cells a Run needs, so that it gives what a run from the top would.

/** For each code cell, the edits at or above it, as one string. "" is the book as built. */
export function editsSeen(cells, isProblemSet) {
  const seen = new Map();
  let edits = "";
  for (const cell of cells.filter((cell) => cell.type === "code")) {
    if (cell.isEdited) edits += JSON.stringify([cell.key, cell.source]);
    seen.set(cell, edits);
  }
  if (isProblemSet) {
    const written = cells.filter((cell) => cell.type === "markdown" && cell.isEdited);
    seen.set([...seen.keys()].at(-1), edits + written.map((cell) => cell.key)); // the score lists them
  }
  return seen;
}

const isFigure = (cell) => cell.role === "display" && !cell.hidden;

/** What one press of Run asks for: a cell and its figures, or an answer and its checks. */
export function withCompanions(target, code) {
  const [, ...below] = code.slice(code.indexOf(target));
  const upTo = (isEnd) => (below.some(isEnd) ? below.slice(0, below.findIndex(isEnd)) : below);
  if (target.isAnswer) {
    const problem = upTo((cell) => cell.isAnswer);
    return [target, ...problem.slice(0, problem.findLastIndex((cell) => cell.isCheck) + 1)];
  }
  if (target.role !== "") return [target];
  return [target, ...upTo((cell) => cell.id !== target.id && !isFigure(cell))];
}

/**
 * The cells to run, `steps`, from the state that the cell `start` left, or with no `start` from
 * nothing. `holds(cell)` says whether Python has that cell's state. `passedOver` are the cells
 * above one that stands alone, if the run does without them.
 */
export function plan(asked, seen, holds, mayStartAlone) {
  const code = [...seen.keys()];
  const through = code.slice(0, code.indexOf(asked[0]) + 1);
  const isAsBuilt = (cell) => seen.get(cell) === "";
  const alone = through.findLastIndex((cell) => cell.standsAlone);
  const startsAlone = mayStartAlone && alone > 1 && isAsBuilt(code[alone - 1]);
  const passedOver = startsAlone ? code.slice(1, alone) : []; // the first cell has the imports
  const above = through.slice(0, -1).filter((cell) => !passedOver.includes(cell));
  const start = above.findLast(holds);
  // The book's own figures leave nothing behind, so they are not drawn just to get past them.
  const isNeeded = (cell) => !(isFigure(cell) && isAsBuilt(cell));
  const steps = [...above.slice(above.indexOf(start) + 1).filter(isNeeded), ...asked];
  return { start, steps, passedOver };
}
