"""MyST's options, and what they leave undone, so that a page reads as it does in Jupyter."""

from docutils import nodes
from pygments.lexers import find_lexer_class_by_name
from pygments.util import ClassNotFound
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.highlighting import lexer_classes
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

from notes_tools.site.formulas import WHOLE_DISPLAY

LOGGER = logging.getLogger(__name__)
EXTENSIONS = {"amsmath", "dollarmath", "html_image", "linkify", "strikethrough", "tasklist"}
# Warnings about a skipped level of heading, struck text, and pseudocode that is marked as Python.
HARMLESS = ["myst.header", "myst.strikethrough", "misc.highlighting_failure"]


def configure(app: Sphinx, config: Config) -> None:
    """Set MyST's options to read Markdown as Jupyter does."""
    config.myst_enable_extensions = sorted({*config.myst_enable_extensions, *EXTENSIONS})
    config.myst_dmath_double_inline = True
    config.myst_heading_anchors = 6
    config.myst_linkify_fuzzy_links = False  # or a file's name, such as `tasks.py`, is a link
    config.suppress_warnings = [*config.suppress_warnings, *HARMLESS]


class UnwrapWholeDisplays(SphinxTransform):
    """Keep Sphinx from putting an environment such as `align` inside another display.

    Jupyter accepts $$ around one, but TeX does not.
    """

    default_priority = 220

    def apply(self, **_: object) -> None:
        for formula in self.document.findall(nodes.math_block):
            if WHOLE_DISPLAY.match(formula.astext()):
                formula["nowrap"] = True


def refuse_struck_text_in_print(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """Warn of struck text in a build of the PDF, which would print it as if it still held."""
    for raw in doctree.findall(nodes.raw):
        if app.builder.format == "latex" and raw.astext() in ("<s>", "<del>", "<strike>"):
            LOGGER.warning("the PDF cannot strike text out. Delete that text", location=raw.parent)


def show_unknown_languages_plainly(app: Sphinx, doctree: nodes.document) -> None:
    """Show code as plain text if Pygments does not know its language, and warn of Mermaid."""
    for block in doctree.findall(nodes.literal_block):
        language = block.get("language", "default")
        if language == "mermaid":
            LOGGER.warning("the site draws no Mermaid diagram. Paste a picture", location=block)
        if language != "default" and not _is_known(language):
            block["language"] = "text"


def _is_known(language: str) -> bool:
    """Can Sphinx or Pygments highlight this language?"""
    try:
        return bool(language in lexer_classes or find_lexer_class_by_name(language))
    except ClassNotFound:
        return False


def setup(app: Sphinx) -> None:
    app.add_transform(UnwrapWholeDisplays)
    app.connect("config-inited", configure)
    app.connect("doctree-resolved", refuse_struck_text_in_print)
    app.connect("doctree-read", show_unknown_languages_plainly)
