// What a key does in a cell. The plain field and the editor that replaces it share these rules,
// so the same keys give the same text in both.
window.notesKeys = (() => {
  "use strict";

  const LEVEL = "    ";
  const COMMENT_OR_STRING = /#.*|("""|''')[^]*?(?:\1|$)|"(?:\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?/g;
  const CLAUSE = /^ +(else|finally|(elif|except)\b[^:]*)$/;
  const TAKES_CLAUSE = /^ *(if|elif|for|while|try|except)\b/;

  const indentOf = (line) => line.match(/^[ \t]*/)[0];
  const bareLines = (code) =>
    code.replace(COMMENT_OR_STRING, (found) => (found[0] === "#" ? "" : "_")).split("\n");

  /** Where `code` ends: the indentation of its last statement, and of its last open bracket. */
  function ending(code) {
    const lines = bareLines(code);
    const open = [];
    let statement;
    for (const line of lines) {
      if (!open.length) statement = indentOf(line);
      for (const character of line) {
        if ("([{".includes(character)) open.push(indentOf(line));
        if (")]}".includes(character)) open.pop();
      }
    }
    return { statement, bracket: open.at(-1), opensBlock: /:\s*$/.test(lines.at(-1)) };
  }

  function nextIndent(code) {
    const { statement, bracket, opensBlock } = ending(code);
    if (bracket !== undefined) return bracket + LEVEL;
    return opensBlock ? statement + LEVEL : statement;
  }

  function newLine({ text, from, to, start, before, isCode }) {
    if (!before.trim()) return { from: start, to, insert: `\n${before}` };
    const indent = isCode ? nextIndent(text.slice(0, from)) : indentOf(before);
    return { from, to, insert: `\n${indent}` };
  }

  function deleteLevel({ from, to, before }) {
    if (from !== to || !/^ +$/.test(before)) return null;
    return { from: from - (before.length % LEVEL.length || LEVEL.length), to, insert: "" };
  }

  /** Indent the selected lines, or with Shift take a level off them. */
  function shiftLines({ text, from, to, start, shiftKey }) {
    const shifted = (lines) => (shiftKey ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^/gm, LEVEL));
    const last = to > from && text[to - 1] === "\n" ? to - 1 : to;
    const end = `${text}\n`.indexOf("\n", last);
    const moved = (place) => start + shifted(text.slice(start, place)).length;
    const insert = shifted(text.slice(start, end));
    return { from: start, to: end, insert, anchor: moved(from), head: moved(last) + to - last };
  }

  /** The colon of `else:` moves it under its `if`. */
  function endClause({ text, from, to, start, before, isCode }) {
    if (!isCode || !CLAUSE.test(before)) return null;
    let deepest = indentOf(before).length;
    for (const line of bareLines(text.slice(0, from)).slice(0, -1).reverse()) {
      const indent = indentOf(line);
      if (/^[\s)\]}]*:?$/.test(line) || indent.length > deepest) continue;
      if (TAKES_CLAUSE.test(line)) return { from: start, to, insert: `${indent}${before.trimStart()}:` };
      deepest = indent.length - 1;
    }
    return null;
  }

  function closeBracket({ text, from, to, start, before, isCode, key }) {
    if (!isCode || !/^ +$/.test(before)) return null;
    const { bracket } = ending(text.slice(0, from));
    return bracket === undefined ? null : { from: start, to, insert: bracket + key };
  }

  /** Home stops after the indentation first. */
  function home({ text, anchor, head, shiftKey, isCode }) {
    const start = text.slice(0, head).lastIndexOf("\n") + 1;
    const first = start + indentOf(text.slice(start)).length;
    if (!isCode && first === start) return null; // prose wraps, and there Home stays in its row
    const place = head === first ? start : first;
    return { from: place, to: place, insert: "", anchor: shiftKey ? anchor : place, head: place };
  }

  const RULES = new Map([
    ["Enter", newLine],
    ["Backspace", deleteLevel],
    ["Tab", shiftLines],
    ["Home", home],
    [":", endClause],
    ...[")", "]", "}"].map((key) => [key, closeBracket]),
  ]);

  /** The change that a key makes, with the selection after it. Null leaves the key as it is. */
  function change(event, text, { anchor, head }, isCode) {
    const { key, shiftKey } = event;
    const isCommand = event.ctrlKey || event.metaKey || event.altKey;
    if (!RULES.has(key) || isCommand || event.isComposing) return null;
    const from = Math.min(anchor, head);
    const to = Math.max(anchor, head);
    const start = text.slice(0, from).lastIndexOf("\n") + 1;
    const before = text.slice(start, from);
    const made = RULES.get(key)({ text, anchor, head, from, to, start, before, isCode, key, shiftKey });
    if (!made) return null;
    const end = made.from + made.insert.length;
    return { anchor: end, head: end, ...made };
  }

  const isRun = (event) => event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey);

  // No shortcut of the page sees a key that is typed in a field.
  const isTyped = ({ target }) => target.matches?.(".cm-content, .run-plain, .run-student input");
  for (const type of ["keydown", "keypress", "keyup"]) {
    document.querySelector(".bd-article").addEventListener(type, (event) => {
      if (isTyped(event)) event.stopPropagation();
    });
  }
  // The theme takes its key for the search on the way down, before any field has had it.
  const modifier = /^(Mac|iP)/.test(navigator.platform) ? "metaKey" : "ctrlKey";
  const keepFromTheme = (event) => {
    const isSearch = event[modifier] && !event.shiftKey && !event.altKey && /^k$/i.test(event.key);
    if (!isSearch || !isTyped(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("keydown", keepFromTheme, { capture: true });

  return { change, isRun };
})();
