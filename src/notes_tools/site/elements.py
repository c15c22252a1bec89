"""Nodes for markup that docutils lacks, and text with marks on its way in and out of nodes."""

import html
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from notes_lib.display import text


class HtmlElement(nodes.General, nodes.TextElement):
    """An HTML or SVG element that docutils has no node for."""


def element(tag: str, *children: nodes.Node, **attributes: object) -> HtmlElement:
    """Make the node for an HTML element, with its children and attributes.

    An attribute that is True is written with no value, and one that is False is left out.
    For the attributes class and aria-live, write class_ and aria_live.
    """
    written = ""
    for keyword, value in attributes.items():
        name = keyword.rstrip("_").replace("_", "-")
        if value is True:
            written += f" {name}"
        elif value is not False:
            written += f' {name}="{html.escape(str(value))}"'
    return HtmlElement("", "", *children, tag=tag, written=written)


def latex(code: str) -> nodes.raw:
    """Make a node of raw LaTeX, which the website leaves out."""
    return nodes.raw("", code, format="latex")


def inline(marked: str) -> list[nodes.Node]:
    """The nodes for text that may hold $maths$ and `code`."""
    makers = {"maths": nodes.math, "code": nodes.literal}
    return [
        makers[kind](content, content) if kind in makers else nodes.Text(content)
        for kind, content in text.pieces(marked)
    ]


def marked_text(node: nodes.Node) -> str:
    """A node's text on one line, with its maths between dollars."""

    def pieces(node: nodes.Node) -> str:
        if isinstance(node, nodes.math | nodes.math_block):
            return f"${node.astext().strip()}$"
        if isinstance(node, nodes.Text):
            return node.astext().replace("$", r"\$")
        return "".join(map(pieces, node.children))

    return " ".join(pieces(node).split())


def as_html(marked: str) -> str:
    """Turn text that may hold $maths$ and `code` into HTML, as a page of the site would hold it."""
    wrappers = {
        "text": "{}",
        "code": "<code>{}</code>",
        "maths": r'<span class="math">\({}\)</span>',
    }
    return "".join(wrappers[kind].format(html.escape(part)) for kind, part in text.pieces(marked))


def led_paragraph(lead: str, marked: str) -> nodes.paragraph:
    """Make a paragraph that opens with `lead` in bold, and goes on with the marked text."""
    return nodes.paragraph("", "", nodes.strong(lead, lead), *inline(" " + marked))


def lineage(node: nodes.Node) -> list[nodes.Element]:
    """The elements around a node, the nearest first."""
    return [] if node.parent is None else [node.parent, *lineage(node.parent)]


def _open_element(translator: Any, node: HtmlElement) -> None:
    """Write an element's opening tag into the page."""
    address = f' id="{node["ids"][0]}"' if node["ids"] else ""
    translator.body.append(f"<{node['tag']}{address}{node['written']}>")


def _close_element(translator: Any, node: HtmlElement) -> None:
    """Write an element's closing tag into the page. An <input> has none."""
    if node["tag"] != "input":
        translator.body.append(f"</{node['tag']}>")


def setup(app: Sphinx) -> None:
    app.add_node(HtmlElement, html=(_open_element, _close_element))
