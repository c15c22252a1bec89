// Brings code that a reader stored in version 1 up to version 2, in which some modules have moved.
window.notesMigrated = (() => {
  "use strict";

  const MOVED = new Map([
    ["notes_lib.display.figures", "figures"],
    ["notes_lib.display.labels", "figures.labels"],
    ["notes_lib.display.six_steps", "figures.six_steps"],
    ["notes_lib.bounds.arrangement", "figures.arrangement"],
    ["notes_lib.bounds.staircase", "figures.staircase"],
    ["notes_lib.constructions.folds", "figures.folds"],
    ["notes_lib.networks.french", "figures.french"],
    ["notes_lib.networks.reversal", "figures.reversal"],
    ["notes_lib.bounds.verification", "notes_lib.verification"],
  ]);
  // An import of names from a package, in brackets or on one line, with its indentation.
  const FROM_IMPORT = /^([ \t]*)from +(notes_lib[\w.]*) +import\b *(\([^)]*\)|[\w, ]*\w)/gm;
  const DOTTED_NAME = /(?<![\w.])notes_lib\.\w+\.\w+/g;
  // Chapter 13 read the digits of a string as characters, for which the string must now be a list.
  const DIGITS_AS_CHARACTERS = /as_word\(("[^"\n]*"|'[^'\n]*')(?=, \["0", "1"\]\))/g;

  /** The statement that imports a moved module as `item` did, such as "french as fr". */
  function importOf(module, item) {
    const parent = module.split(".").slice(0, -1).join(".");
    return parent ? `from ${parent} import ${item}` : `import ${item}`;
  }

  /** One statement for the names that stayed in the package, and one for each that moved. */
  function splitImport(statement, indent, from, list) {
    const items = list.replace(/#.*|[()]/g, "").split(",").map((item) => item.trim()).filter(Boolean);
    const newPlace = (item) => MOVED.get(`${from}.${item.split(/\s/)[0]}`);
    if (!items.some(newPlace)) return statement;
    const stayed = items.filter((item) => !newPlace(item));
    const lines = items.filter(newPlace).map((item) => importOf(newPlace(item), item));
    if (stayed.length) lines.unshift(`from ${from} import ${stayed.join(", ")}`);
    lines.push(...(list.match(/#.*/g) ?? [])); // the reader's comments
    return lines.map((line) => indent + line).join("\n");
  }

  const migrated = (code) =>
    code
      .replace(FROM_IMPORT, splitImport)
      .replace(DOTTED_NAME, (name) => MOVED.get(name) ?? name)
      .replace(DIGITS_AS_CHARACTERS, "as_word(list($1)");

  /** An edit or an earlier text of version 1, as version 2 has it. Only code is changed. */
  return (entry) => {
    if (entry.type !== undefined && entry.type !== "code") return entry;
    const original = entry.original === undefined ? {} : { original: migrated(entry.original) };
    return { ...entry, ...original, source: migrated(entry.source) };
  };
})();
