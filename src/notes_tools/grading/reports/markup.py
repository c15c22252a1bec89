"""Markdown and maths as HTML that needs no script and no network, and obeys no one's tags."""

import functools
import html
import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from notes_tools.grading.answers.reading import DISARMED

MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")
UNSAFE_ATTRIBUTES = re.compile("href|style|class|id|xmlns")
LONGEST_FORMULA = 5000  # characters
DEEPEST_BOX = 5  # within other boxes


def mathml(latex: str, block: bool) -> str:
    """Convert LaTeX to MathML, or show it as code if it is faulty, huge or defines a macro."""
    # The converter knows align* but not aligned, which means the same inside $$.
    known = re.sub(r"\\(begin|end)\{(aligned|align)\}", r"\\\1{align*}", latex)
    # Without braces it asks for these fonts by an attribute that Chromium ignores.
    known = re.sub(r"(\\math(?:cal|bb|bf|frak|scr|sf)) +(\w)", r"\1{\2}", known)
    unset = f"<code>{html.escape(latex)}</code>"
    if len(latex) > LONGEST_FORMULA or MACRO.search(latex):  # macros can expand without end
        return unset
    try:
        return _serialised(convert_to_element(known, display="block" if block else "inline"))
    except Exception:  # it has no common base class for bad LaTeX, which students will write
        return unset


def _serialised(element: Element) -> str:
    """Write a MathML element as HTML, with its text escaped and no unsafe attribute.

    The converter's own serialiser would let tags through from inside \\text.
    """
    attributes = "".join(
        f' {name}="{html.escape(value)}"'
        for name, value in element.attrib.items()
        if not UNSAFE_ATTRIBUTES.fullmatch(name)
    )
    text = html.escape(html.unescape(element.text or ""))
    children = "".join(map(_serialised, element))
    return f"<{element.tag}{attributes}>{text}{children}</{element.tag}>"


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Render a picture whose data is in the notebook itself, or else a note in its place."""
    source = tokens[index].attrs["src"]
    caption = html.escape(tokens[index].content)
    # Taken out once shown, or one photo named many times could fill the disk.
    bundle = env["attachments"].pop(source.removeprefix("attachment:"), {})
    for kind, data in bundle.items():
        source = f"data:{kind};base64,{''.join(data.split())}"
    if source.startswith("data:image/"):
        return f'<img src="{html.escape(source)}" alt="{caption}">'
    return f"[picture not included: {caption or html.escape(source[:80])}]"


def _box(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Render a MyST directive between ::: lines as a box, as JupyterLab shows it."""
    kind, title = re.findall(r"\s*\{?([\w:-]*)\}?(.*)", tokens[index].info)[0]
    heading = [] if kind in ("admonition", "dropdown") else [kind.split(":")[-1].capitalize()]
    body = re.sub(r"\A(:[\w-]+:.*\n)+", "", tokens[index].content)
    if env["depth"] > DEEPEST_BOX:
        return f"<pre>{html.escape(body)}</pre>"
    inner = env | {"depth": env["depth"] + 1}
    words = _parser().renderInline(" ".join([*heading, title]).strip(), inner)
    return f"<aside><p><strong>{words}</strong></p>{_parser().render(body, inner)}</aside>"


@functools.cache
def _parser() -> MarkdownIt:
    """Make the Markdown parser, which knows tables, maths and boxes, and obeys no HTML."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_digits=False,  # or "$5 and $6" would be maths
        double_inline=True,
        renderer=lambda latex, options: mathml(latex, options["display_mode"]),
    )
    parser.use(amsmath_plugin, renderer=lambda latex: mathml(latex, block=True))
    parser.use(colon_fence_plugin)
    parser.add_render_rule("colon_fence", _box)
    parser.add_render_rule("image", _image)
    return parser


def render(markdown: str, attachments: Mapping[str, Mapping[str, str]] | None = None) -> str:
    """Render Markdown as HTML, with its maths and the pictures among `attachments`."""
    markdown = markdown.replace(DISARMED, "<")  # this parser obeys no tag
    return _parser().render(markdown, {"attachments": dict(attachments or {}), "depth": 0})
