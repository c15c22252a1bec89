"""Keep a formula on one line with the punctuation that touches it."""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

_OPENING = r"[(\[“‘]+$"  # the brackets and quotation marks just before a formula
_CLOSING = r"^(?:[.,;:!?)\]”’]|-\w+|th\b)+"  # the marks just after it, or the rest of $n$-bit


class JoinPunctuation(SphinxPostTransform):
    """Wrap each inline formula and the punctuation beside it in a span that is never broken.

    A browser may break a line on either side of a typeset formula, even with no space there.
    """

    default_priority = 700
    formats = ("html",)

    def run(self, **_: object) -> None:
        for formula in list(self.document.findall(nodes.math)):
            parent = formula.parent
            at = parent.index(formula)
            before = _take(parent, at - 1, _OPENING)
            after = _take(parent, at + 1, _CLOSING)
            if before or after:
                joined = nodes.inline("", "", *before, formula, *after, classes=["unbroken"])
                parent[at] = joined


def _take(parent: nodes.Element, index: int, pattern: str) -> list[nodes.Text]:
    """Cut what matches out of the parent's child at `index`, if that is text, and return it."""
    if not 0 <= index < len(parent) or not isinstance(parent[index], nodes.Text):
        return []
    said = str(parent[index])
    found = re.search(pattern, said)
    if not found:
        return []
    parent[index] = nodes.Text(said[: found.start()] + said[found.end() :])
    return [nodes.Text(found[0])]


def setup(app: Sphinx) -> None:
    app.add_post_transform(JoinPunctuation)
