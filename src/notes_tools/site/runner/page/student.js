// A problem set's fields. Each is another view of one line of code, such as STUDENT_ID = "".

const assignment = (name) =>
  new RegExp(String.raw`^${name} *= *("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\d+)`, "m");

function valueIn(source, name) {
  const literal = source.match(assignment(name))[1];
  try {
    return /^\d/.test(literal) ? literal : JSON.parse(literal);
  } catch {
    return literal.replace(/^["']|["']$/g, "");
  }
}

function cellOf(name, cells) {
  return cells.findLast((cell) => cell.type === "code" && assignment(name).test(cell.source));
}

/**
 * The id that Python ends up with. It is null if only running the code could tell,
 * and undefined if the set has no id.
 */
export function studentId(cells) {
  const lines = (text) =>
    cells.flatMap((cell) => (cell.type === "code" && text(cell).match(/^STUDENT_ID *\+?=.*/gm)) || []);
  const last = lines((cell) => cell.source).at(-1);
  if (!last) return lines((cell) => cell.original).length ? null : undefined;
  const isPlain = /^\w+ *= *("([^"\\]|\\["\\])*"|'[^'\\]*'|\d+)\s*(#.*)?$/.test(last);
  return isPlain ? valueIn(last, "STUDENT_ID").trim() : null;
}

const MAX_STEM_BYTES = 200; // a file's name has 255, with all that a browser and a platform add
// What a browser would change in a file's name, or the grader would take for more than an id.
const ESCAPED = [
  /[^\p{L}\p{M}\p{N} .@_+-]/u,
  /\p{Default_Ignorable_Code_Point}/u,
  /^\.|[ .](?![\p{L}\p{N}])/u,
  /\.(?=ipynb)/u,
  /_(?=\p{Nd}+_)/u, // as in Canvas's and Moodle's names
  /[ -](?=copy)/u,
  /^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))./u, // Windows keeps these names for devices
];

/** The name of an id's file, as the grader reads it back: a/b is a=2Fb. Null if too long. */
export function fileStem(id) {
  const bytes = (text) => [...new TextEncoder().encode(text)];
  const escape = (byte) => `=${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  const pattern = new RegExp(ESCAPED.map((each) => each.source).join("|"), "giu");
  const stem = id.replace(pattern, (character) => bytes(character).map(escape).join(""));
  return bytes(stem).length <= MAX_STEM_BYTES ? stem : null;
}

/** `source` with the course key that `other` sets, if both set one. */
export function withKeyOf(other, source) {
  const key = assignment("COURSE_KEY");
  return source.replace(key, (own) => other.match(key)?.[0] ?? own);
}

/** An empty field stands for the handout's own value. False if no line assigns the variable. */
export function writeField({ name, value }, cells) {
  const cell = cellOf(name, cells);
  if (!cell) return false;
  const handedOut = cell.original.match(assignment(name))?.[0];
  const line = (!value.trim() && handedOut) || `${name} = ${JSON.stringify(value.trim())}`;
  cell.change(cell.source.replace(assignment(name), () => line));
  return true;
}

/** A field that says what its line says is left as typed, with its spaces and its cursor. */
export function readFields(cells) {
  for (const input of document.querySelectorAll(".run-student label input")) {
    const cell = cellOf(input.name, cells);
    if (!cell) continue;
    const value = valueIn(cell.source, input.name);
    const [now, handedOut] = [cell.source, cell.original].map((s) => s.match(assignment(input.name)));
    const shown = now[0] === handedOut?.[0] ? "" : value;
    if (![value, shown].includes(input.value.trim())) input.value = shown;
  }
}
