"""Hand Sphinx each page as the course has it, and so that it shows what Jupyter shows."""

import base64
import html
import mimetypes
import re
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

import nbformat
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
LIKE_JUPYTER = {"amsmath", "dollarmath", "html_image", "linkify", "strikethrough", "tasklist"}


def configure(app: Sphinx, config: Config) -> None:
    config.myst_enable_extensions = sorted({*config.myst_enable_extensions, *LIKE_JUPYTER})
    config.myst_dmath_double_inline = True
    config.myst_linkify_fuzzy_links = False  # or a file's name, such as `tasks.py`, is a link
    config.suppress_warnings = [*config.suppress_warnings, "myst.header"]  # a skipped level
    book = _book(app)
    logo = config.html_theme_options.setdefault("logo", {})
    if not config.html_logo:  # the theme would read the title as HTML
        logo.setdefault("text", html.escape(book.title))
    config.book_contents = [book.title, *book.pages]  # a change has every page read again


def allow_strikethrough(app: Sphinx) -> None:
    """MyST warns of it everywhere, though only the PDF lacks it."""
    if app.builder.format == "html":
        app.config.suppress_warnings.append("myst.strikethrough")


def prepare(app: Sphinx, name: str, source: list[str]) -> None:
    page = Page(_book(app), Path(app.env.doc2path(name)))
    if page.file.suffix == ".md":
        try:
            source[0] = _prepared(app.env, page, source[0], {})
        except ValueError as error:
            LOGGER.warning(str(error), location=(name, None))
    elif page.file.suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
        by_position = [LINES_PER_CELL * (i + 1) for i in range(len(notebook.cells))]
        lines = notebook.metadata.get("source_map", by_position)
        for cell, line in zip(notebook.cells, lines, strict=True):
            try:
                _prepare_cell(app.env, page, cell)
            except ValueError as error:
                LOGGER.warning(str(error), location=(name, line + 1))
        source[0] = nbformat.writes(notebook)


def _book(app: Sphinx) -> Book:
    try:
        return read_book(Path(app.srcdir))
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _prepare_cell(env: BuildEnvironment, page: Page, cell: NotebookNode) -> None:
    if cell.cell_type == "markdown":
        cell.source = _prepared(env, page, cell.source, cell.get("attachments", {}))
    elif any(WIDGET_FORMAT in output.get("data", {}) for output in cell.get("outputs", [])):
        raise ValueError("a widget needs a kernel. Use `explore`, whose controls work on the site")


def _prepared(env: BuildEnvironment, page: Page, text: str, attachments: dict) -> str:
    text = formulas.as_myst(page.cut(text))
    return markdown.rewritten(markdown.PICTURE, partial(_with_file, env, attachments), text)


def _with_file(env: BuildEnvironment, attachments: dict, picture: re.Match[str]) -> str:
    """A picture that was pasted into a cell gets a file, and no address keeps a space."""
    address = markdown.address_in(picture)
    if address.startswith("attachment:"):
        name = address.removeprefix("attachment:")
        formats = attachments.get(name) or attachments.get(unquote(name))
        if not formats:
            raise ValueError(f"the cell no longer holds the picture {name}. Paste it in again")
        kind, content = next(iter(formats.items()))
        is_text = content.lstrip().startswith("<")  # an SVG picture may be stored as it is
        data = content.encode() if is_text else base64.b64decode(content)
        address = figure_files.store_picture(env, data, mimetypes.guess_extension(kind) or "")
    return markdown.with_address(picture, address.replace(" ", quote(" ")))


def setup(app: Sphinx) -> None:
    app.add_config_value("book_contents", [], "env")
    app.connect("config-inited", configure)
    app.connect("builder-inited", allow_strikethrough)
    app.connect("source-read", prepare, priority=600)  # once the cells have their outputs
