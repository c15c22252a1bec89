"""A notebook that stands alone: it installs the library, needs no MyST and no other file."""

import base64
import html
import mimetypes
import re
from collections.abc import Iterator
from functools import partial

import nbformat

from notes_tools.site import markdown
from notes_tools.site.chapter_modules import carrying_cell
from notes_tools.site.contents import Book, page_file
from notes_tools.site.cutting import Page
from notes_tools.site.repository import WHEEL, Repository

_FROM_GIT = "# Installs the book's package, unless it is here already."
_FROM_WHEEL = """\
# Installs the book's library, notes_lib, unless it is here already. It is not
# on PyPI. On the page that this notebook came from, open the download menu and
# choose "Library". Put that file beside this notebook, or upload it to Colab."""
_INSTALL = """
import importlib.util

if importlib.util.find_spec("notes_lib") is None:
    %pip install --quiet "REQUIREMENT"
    importlib.invalidate_caches()"""
_FOR_MODULES = "\n\nimport notes_lib.display  # the next cell needs it"
INSTALL_CELL = re.compile(
    f"(?:{re.escape(_FROM_GIT)}|{re.escape(_FROM_WHEEL)})"
    + re.escape(_INSTALL).replace("REQUIREMENT", r'[^"\n]+')
)

_OPENING = re.compile(r"(?P<fence>:{3,})\{(?P<kind>[\w:-]+)\} *(?P<title>.*)")
_OPTION = re.compile(r":[\w-]+:( .*)?")


def portable_text(book: Book, name: str, repository: Repository) -> str:
    """The copy of a page. A notebook keeps its cells, their ids and its code."""
    page = Page(book, book.root / name)

    def converted(text: str) -> str:
        text = markdown.rewritten(markdown.PICTURE, partial(_embedded, page), text)
        text = markdown.rewritten(markdown.LINK, partial(_far, page, repository), text)
        return without_myst(text)

    copy = page.whole(converted)
    if page.file.suffix != ".ipynb":
        return copy
    notebook = nbformat.reads(copy, as_version=4)
    comment = _FROM_GIT if repository.url else _FROM_WHEEL
    source = comment + _INSTALL.replace("REQUIREMENT", repository.requirement or WHEEL)
    modules = carrying_cell(notebook, page.file.parent)
    if modules:
        source += _FOR_MODULES
        notebook.cells.insert(0, modules)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(source, id="install"))
    return nbformat.writes(notebook) + "\n"


def _embedded(page: Page, picture: re.Match[str]) -> str:
    """A picture's markup, with the file itself in the place of its local address."""
    file = markdown.local_path(markdown.address_in(picture), page.file, page.book.root)
    if not (file and file.is_file()):
        return picture[0]
    content = base64.b64encode(file.read_bytes()).decode()
    return markdown.with_address(picture, f"data:{mimetypes.guess_type(file)[0]};base64,{content}")


def _far(page: Page, repository: Repository, link: re.Match[str]) -> str:
    """Point a link at the other page's copy. If that has no address, keep only the link's words."""
    path = markdown.local_path(link["target"], page.file, page.book.root)
    if path is None or link["mark"]:
        return link[0]
    name = page.book.name_of(page_file(path))
    address = repository.address_of(name) if name else ""
    words = link["text"] or path.stem
    return f"[{words}]({address})" if address else words


def without_myst(text: str) -> str:
    """Turn each box into a quotation under its title, and each dropdown into <details>."""
    return "\n".join(_converted(iter(text.split("\n"))))


def _converted(lines: Iterator[str], closing: str | None = None) -> Iterator[str]:
    """The lines up to the fence `closing`, with the boxes among them converted."""
    is_code = False
    for line in lines:
        if line.startswith("```"):
            is_code = not is_code
        if not is_code and line.rstrip() == closing:
            return
        if not is_code and (box := _OPENING.fullmatch(line.rstrip())):
            body = list(_converted(lines, box["fence"]))
            while body and (_OPTION.fullmatch(body[0]) or not body[0].strip()):
                del body[0]
            yield from _box(box["kind"], box["title"], body)
        else:
            yield line


def _box(kind: str, title: str, body: list[str]) -> list[str]:
    """The lines of plain Markdown that stand for one box."""
    if kind == "dropdown":
        summary = f"<summary><b>{html.escape(title)}</b> (click to open)</summary>"
        return ["", "<details>", summary, "", *body, "", "</details>", ""]
    if kind != "admonition":  # a note or a warning, whose text may start on the first line
        if title:
            body = [title, *body]
        title = kind.capitalize()
    # Notebook editors take a formula's lines as they stand, with any > that begins them.
    text = re.sub(r"(?s)\$\$.*?\$\$", lambda maths: _on_one_line(maths[0]), "\n".join(body))
    quoted, fold, rest = text.partition("\n<details>")
    lines = [f"**{title}**", "", *quoted.rstrip().split("\n")]
    return ["", *(f"> {line}".rstrip() for line in lines), "", *(fold + rest).split("\n")[1:]]


def _on_one_line(maths: str) -> str:
    return " ".join(maths.split())
