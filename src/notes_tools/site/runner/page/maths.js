// Captions and written answers, typeset by the page's own MathJax.
import { tex } from "@mdit/plugin-tex";
import MarkdownIt from "markdown-it";

import { element } from "./dom.js";

// These commands make links and styles, so a formula that holds one stays as it was typed.
const MARKUP = /\\(href|style|class|cssId|require|unicode|mmlToken|bbox)/;

const delimited = (source, display) => (display ? `\\[${source}\\]` : `\\(${source}\\)`);

function formula(source, display, tag = display ? "div" : "span") {
  // MathJax explains other slips itself, but passes over a formula with an open brace.
  const count = (brace) => source.replace(/\\./g, "").split(brace).length;
  if (count("{") !== count("}")) {
    return element(tag, { className: "run-slip" }, `Unmatched brace in ${source}`).outerHTML;
  }
  return element(tag, { className: "math" }, delimited(source, display)).outerHTML;
}

// The plugin knows no environments, and no display that shares its line with words.
const DISPLAY = /^(?:\$\$([^]+?)\$\$|\\\[([^]+?)\\\]|\\begin\{([A-Za-z]+\*?)\}[^]*?\\end\{\3\})/;
const texOf = (match) => match[1] ?? match[2] ?? match[0];

/** A display on lines of its own, none of which may then be taken for a list or a heading. */
function displayBlock(state, start, end, isSilent) {
  const opening = state.bMarks[start] + state.tShift[start];
  if (!"$\\".includes(state.src[opening])) return false;
  const text = state.getLines(start, end, state.blkIndent, false).trimStart();
  const match = text.match(DISPLAY);
  if (!match || !/^[ \t]*(\n|$)/.test(text.slice(match[0].length))) return false;
  if (isSilent) return true;
  state.push("math_block", "", 0).content = texOf(match);
  state.line = start + match[0].split("\n").length;
  return true;
}

function displayInSentence(state, isSilent) {
  const match = state.src.slice(state.pos, state.posMax).match(DISPLAY);
  if (!match) return false;
  if (!isSilent) state.push("math_in_sentence", "", 0).content = texOf(match);
  state.pos += match[0].length;
  return true;
}

const markdown = new MarkdownIt({ html: false }).disable("image").use(tex, {
  allowInlineWithSpace: true,
  delimiters: "all",
  render: (source, display) => formula(source, display),
});
markdown.disable(["math_block_dollar", "math_block_bracket"]);
markdown.block.ruler.after("blockquote", "display", displayBlock, { alt: ["paragraph", "list"] });
markdown.inline.ruler.before("escape", "display", displayInSentence);
markdown.renderer.rules.math_in_sentence = (tokens, at) => formula(tokens[at].content, true, "span");

let typesetting = Promise.resolve();

export function typeset(box) {
  const { MathJax } = window;
  if (!MathJax?.startup?.promise) return;
  typesetting = typesetting
    .then(() => MathJax.startup.promise)
    .then(() => {
      MathJax.texReset(); // or a \label would be "multiply defined" from the second key on
      const formulas = [...box.querySelectorAll(".math:not(:has(mjx-container))")];
      return MathJax.typesetPromise(formulas.filter((each) => !MARKUP.test(each.textContent)));
    })
    .catch(() => {}); // the formula stays as TeX
}

export function replaceTypeset(box, ...children) {
  window.MathJax?.typesetClear?.([box]);
  box.replaceChildren(...children);
  typeset(box);
}

export function preview(box, source) {
  const rendered = element("template", { innerHTML: markdown.render(source) });
  replaceTypeset(box, rendered.content);
}

/** Nodes for the pieces that notes_lib.display.text cuts a caption into. */
export function inline(pieces) {
  return pieces.map(([kind, content]) => {
    if (kind === "maths") return element("span", { className: "math" }, delimited(content));
    return kind === "code" ? element("code", { className: "literal" }, content) : content;
  });
}
