"""Find the pictures, formulas and words inside a page's HTML, which Sphinx would not look into."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

from notes_tools.site import formulas, markdown
from notes_tools.site.elements import latex, lineage

LOGGER = logging.getLogger(__name__)
# A comment, a whole element whose content is not prose, such as <pre>...</pre>, or else one tag.
_MARKUP = re.compile(
    r"(<!--.*?-->|<(?:script\b.*?</script|style\b.*?</style|svg\b.*?</svg|pre\b.*?</pre"
    r"""|code\b.*?</code|/?[a-z][\w-]*(?:\s(?:"[^"]*"|'[^']*'|[^<>"'$])*)?/?)>)""",
    re.DOTALL | re.IGNORECASE,
)
_LENGTH = re.compile(r"\d+(?:\.\d+)?(?:px|%|em)?")  # 200, 200px or 12.5%


class ReadRawHtml(SphinxTransform):
    """Break a page's raw HTML into nodes, and decode the %20 and the like in pictures' paths."""

    default_priority = 100  # before Sphinx collects the pictures

    def apply(self, **_: object) -> None:
        for raw in list(self.document.findall(nodes.raw)):
            if raw.get("format") == "html" and not raw.astext().startswith("<!--"):
                self.read(raw)
        for image in self.document.findall(nodes.image):
            if self.is_local(image["uri"]):
                image["uri"] = unquote(image["uri"])

    def read(self, raw: nodes.raw) -> None:
        """Replace a node of raw HTML by nodes for its tags, pictures, formulas and words.

        A cell's output is left whole, unless it holds a picture or a formula.
        """
        pieces: list[nodes.Node] = []
        for i, text in enumerate(_MARKUP.split(raw.astext())):
            is_markup = i % 2 == 1  # `split` gives words and markup by turns
            pieces += self.tag(text, raw) if is_markup else self.words(text)
        is_output = any("cell_output" in outer["classes"] for outer in lineage(raw))
        if is_output and not any(isinstance(p, nodes.image | nodes.math) for p in pieces):
            return
        for piece in pieces:
            piece.source, piece.line = raw.source, raw.line
        if not isinstance(raw.parent, nodes.TextElement):  # in print it is a paragraph by itself
            pieces = [latex("\n\n"), *pieces, latex("\n\n")]
        raw.replace_self(pieces)

    def tag(self, text: str, raw: nodes.raw) -> list[nodes.Element]:
        """Turn one piece of markup into nodes: a picture, a target for links, or else raw HTML.

        Warn if it names a local file that the site would not have.
        """
        tag = BeautifulSoup(text, "html.parser").find(True)
        if isinstance(tag, Tag):
            address = str(tag.get("src") or tag.get("href") or tag.get("data") or "")
            if tag.name == "img" and address:
                return [_image(tag)]
            name = tag.get("id") or tag.get("name")
            if tag.name == "a" and name and not address:
                return [self.target(str(name)), nodes.raw("", "<a>", format="html")]
            if self.is_local(address) and not _is_on_the_site(address):
                LOGGER.warning(
                    f"the site would not have {address}, which an HTML tag names. "
                    f"Write a Markdown link, as in [words]({address}), or give a full address",
                    location=raw,
                )
        return [nodes.raw("", text, format="html")]

    def target(self, name: str) -> nodes.target:
        """Make a target that the page's links can lead to by this name."""
        target = nodes.target(names=[name.lower()])
        self.document.note_explicit_target(target, target)
        return target

    def words(self, text: str) -> Iterator[nodes.Node]:
        """Turn the text between two tags into nodes of plain text and of maths."""
        text = html.unescape(text)
        done = 0
        for formula in formulas.FORMULA.finditer(text):
            if tex := formulas.tex_of(formula):
                yield nodes.Text(text[done : formula.start()])
                yield _formula(tex, formulas.is_inline(formula))
                done = formula.end()
        if text[done:]:
            yield nodes.Text(text[done:])

    def is_local(self, address: str) -> bool:
        return markdown.local_path(address, Path(), Path()) is not None


def _is_on_the_site(address: str) -> bool:
    """Does an address name a built page or a file of _static, which the site does have?"""
    return ".html" in address or "_static/" in address


def _image(tag: Tag) -> nodes.image:
    """Turn an <img> tag into a picture's node, with such size and alignment as Sphinx can use."""
    image = nodes.image(uri=str(tag["src"]), alt=str(tag.get("alt", "")))
    for side in ("width", "height"):
        size = str(tag.get(side, ""))
        if _LENGTH.fullmatch(size):
            image[side] = size
    if tag.get("align") in ("left", "center", "right"):
        image["align"] = tag["align"]
    return image


def _formula(tex: str, is_inline: bool) -> nodes.Element:
    if is_inline:
        return nodes.math(tex, tex)
    return nodes.math_block(tex, tex, nowrap=False, number=None, label=None)


def setup(app: Sphinx) -> None:
    app.add_transform(ReadRawHtml)
