"""Hand Sphinx each page as the course has it, and so that it shows what Jupyter shows."""

import base64
import html
import mimetypes
import re
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

import nbformat
from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError
from sphinx.util import logging

from notes_lib.display.output import WIDGET_FORMAT
from notes_tools.site import figure_files, formulas, markdown
from notes_tools.site.contents import Book, read_book
from notes_tools.site.cutting import Page
from notes_tools.site.messages import LINES_PER_CELL

LOGGER = logging.getLogger(__name__)
# A picture that has a width only in its style, as in <img src="a.png" style="width: 50%">.
_STYLED_WIDTH = re.compile(
    r"""<img\b(?![^<>]*\swidth=)(?P<rest>[^<>]*[\s;"']width: *(?P<width>[\d.]+(?:px|%|em)))"""
)


def configure(app: Sphinx, config: Config) -> None:
    """Show the book's title where there is no logo, and tell Sphinx what the pages depend on."""
    book = _book(app)
    logo = config.html_theme_options.setdefault("logo", {})
    if not config.html_logo:  # the theme would read the title as HTML
        logo.setdefault("text", html.escape(book.title))
    config.book_contents = [book.title, *book.pages]  # a change has every page read again


def prepare(app: Sphinx, name: str, source: list[str]) -> None:
    """Rewrite a page's text, which is `source[0]`, before Sphinx parses it. Warn of any fault."""
    page = Page(_book(app), Path(app.env.doc2path(name)))
    if page.file.suffix == ".md":
        try:
            source[0] = _prepared(app.env, page, source[0], attachments={})
        except ValueError as error:
            LOGGER.warning(str(error), location=(name, None))
    elif page.file.suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
        for cell, line in zip(notebook.cells, _lines_of_cells(notebook), strict=True):
            try:
                _prepare_cell(app.env, page, cell)
            except ValueError as error:
                LOGGER.warning(str(error), location=(name, line + 1))
        source[0] = nbformat.writes(notebook)


def _lines_of_cells(notebook: NotebookNode) -> list[int]:
    """Return for each cell the line number by which Sphinx's warnings point at it."""
    by_position = [LINES_PER_CELL * (i + 1) for i in range(len(notebook.cells))]
    return notebook.metadata.get("source_map", by_position)


def _book(app: Sphinx) -> Book:
    """Read the book that is being built. A fault in its settings stops Sphinx."""
    try:
        return read_book(Path(app.srcdir))
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _prepare_cell(env: BuildEnvironment, page: Page, cell: NotebookNode) -> None:
    """Rewrite a Markdown cell for MyST, and refuse a code cell that shows a widget."""
    if cell.cell_type == "markdown":
        cell.source = _prepared(env, page, cell.source, cell.get("attachments", {}))
    elif any(WIDGET_FORMAT in output.get("data", {}) for output in cell.get("outputs", [])):
        raise ValueError("a widget needs a kernel. Use `explore`, whose controls work on the site")


def _prepared(env: BuildEnvironment, page: Page, text: str, attachments: dict) -> str:
    """Cut Markdown to the course, and put its formulas, links and pictures as MyST needs them."""
    text = formulas.as_myst(page.cut(text))
    text = markdown.rewritten(markdown.LINK, _with_myst_anchor, text)
    text = markdown.rewritten(_STYLED_WIDTH, _with_width_attribute, text)
    return markdown.rewritten(markdown.PICTURE, partial(_with_file, env, attachments), text)


def _with_width_attribute(tag: re.Match[str]) -> str:
    """Repeat the width in an <img> tag's style as an attribute, which is all that MyST reads."""
    return f'<img width="{tag["width"]}"{tag["rest"]}'


def _with_myst_anchor(link: re.Match[str]) -> str:
    """Respell a link to a heading: Jupyter's #What-is-it? becomes MyST's #what-is-it."""
    address, _, anchor = link["target"].partition("#")
    if anchor == anchor.lower() or ":" in address:
        return link[0]
    return link[0].replace(link["target"], f"{address}#{default_slugify(unquote(anchor))}")


def _with_file(env: BuildEnvironment, attachments: dict, picture: re.Match[str]) -> str:
    """Rewrite a picture's address so that it names a file, and has no space in it."""
    address = markdown.address_in(picture)
    if address.startswith("attachment:"):
        address = _store_attachment(env, attachments, address.removeprefix("attachment:"))
    return markdown.with_address(picture, address.replace(" ", quote(" ")))


def _store_attachment(env: BuildEnvironment, attachments: dict, name: str) -> str:
    """Write a picture that was pasted into a cell to a file, and return the file's address."""
    formats = attachments.get(name) or attachments.get(unquote(name))
    if not formats:
        raise ValueError(f"the cell no longer holds the picture {name}. Paste it in again")
    kind, content = next(iter(formats.items()))
    is_text = content.lstrip().startswith("<")  # an SVG picture may be stored as it is
    data = content.encode() if is_text else base64.b64decode(content)
    return figure_files.store_picture(env, data, mimetypes.guess_extension(kind) or "")


def setup(app: Sphinx) -> None:
    app.add_config_value("book_contents", [], "env")
    app.connect("config-inited", configure)
    app.connect("source-read", prepare, priority=600)  # once the cells have their outputs
