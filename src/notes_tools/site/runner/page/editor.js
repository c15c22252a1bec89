// CodeMirror, set up for a cell.
/* global notesKeys */
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

const MAX_HANG = 18; // characters; any deeper, and a phone has no room left for the text

/** The rest of a wrapped line hangs a little to the right of its start. */
const hangingIndent = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const marks = [];
  for (let number = 1; number <= doc.lines; number++) {
    const { from, text } = doc.line(number);
    const hang = Math.min(text.match(/^ */)[0].length + 2, MAX_HANG);
    marks.push(Decoration.line({ attributes: { style: `--hang: ${hang}ch` } }).range(from));
  }
  return Decoration.set(marks);
});

/** The cursor stays clear of the page's header and of the dock. */
const margins = EditorView.scrollMargins.of(() => {
  const height = (selector) => document.querySelector(selector)?.offsetHeight ?? 0;
  return { top: height(".bd-header-article"), bottom: height(".run-dock") };
});

/** `onChange(text, isUndo)` hears of every change. */
export function createEditor({ parent, source, label, isCode, onChange, onRun }) {
  function keydown(event, view) {
    if (isCode && notesKeys.isRun(event)) {
      onRun();
      return true;
    }
    const { doc, selection } = view.state;
    const change = notesKeys.change(event, doc.toString(), selection.main, isCode);
    if (!change) return false;
    const { from, to, insert, anchor, head } = change;
    view.dispatch({
      changes: { from, to, insert },
      selection: { anchor, head },
      scrollIntoView: true,
      userEvent: "input",
    });
    return true;
  }

  const forCode = [
    pythonLanguage,
    syntaxHighlighting(classHighlighter),
    lineNumbers(),
    bracketMatching(),
    hangingIndent,
  ];
  const view = new EditorView({
    parent,
    doc: source,
    extensions: [
      EditorView.domEventHandlers({ keydown }),
      isCode ? forCode : [],
      indentUnit.of("    "),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      margins,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, spellcheck: String(!isCode) }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        const isUndo = transactions.some((each) => each.isUserEvent("undo"));
        if (docChanged) onChange(state.doc.toString(), isUndo);
      }),
    ],
  });
  // A click on a line's number would leave the keys to the page.
  view.dom.addEventListener("click", () => view.hasFocus || view.focus());
  return view;
}
