"""A page's text as a course has it, once _toc.yml has dropped some of the book.

The site, the PDF, the decks, the downloads and the student edition all take their text from here.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat

from notes_tools.site import markdown
from notes_tools.site.contents import DECKS, PAGE_SUFFIXES, Book, chapter_number, page_file
from notes_tools.system import read_text, visible_files

# Three marks, which Jupyter shows as nothing. docs/writing-chapters.md describes them.
_TITLE = re.compile(r"^# [^\n]*\n+<!-- *title\b[^\n]*-->", re.MULTILINE)
_PASSAGE = re.compile(r"<!-- *needs (?P<pages>[^>]+)-->\n?(?P<text>.*?)<!-- *end *-->", re.DOTALL)
_TABLE = re.compile(r"^<!-- *contents *-->\n+(?P<rows>(?:\|[^\n]*\n?)+)", re.MULTILINE)
_ANY_MARK = re.compile(r"<!-- *(?:title|needs [^>]*|end|contents) *-->")

_LOAN = re.compile(r"!\[\]\(#(?P<kind>[a-z]+)-(?P<number>\d+(?:-\d+)?)\)")
_DISPLAYS = ("figure", "explorer", "quiz")


@dataclass(frozen=True)
class Page:
    book: Book
    file: Path

    def whole(self, convert: Callable[[str], str]) -> str:
        """The file's text, with its Markdown cut and then converted."""
        text = read_text(self.file)
        if self.file.suffix != ".ipynb":
            return convert(self.cut(text))
        notebook = nbformat.reads(text, as_version=4)
        if "notes_lib_course" in notebook.metadata:  # the grader knows a handout by its text
            return text
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = convert(self.cut(cell.source))
        return nbformat.writes(notebook) + "\n"

    def cut(self, text: str) -> str:
        """The text of this page, or of one of its Markdown cells."""
        text = markdown.rewritten(_TITLE, lambda _: f"# {markdown.escaped(self.book.title)}", text)
        text = markdown.rewritten(_TABLE, self._table, text)
        text = markdown.rewritten(_PASSAGE, self._passage, text)
        for mark in markdown.matches(_ANY_MARK, text):
            raise ValueError(
                f"{mark[0]} is out of place. `needs` takes one `end`, with no other `needs` "
                "between them; `contents` stands above a table, and `title` under a heading"
            )
        return markdown.rewritten(markdown.LINK, self._link, text)

    def _passage(self, passage: re.Match[str]) -> str:
        if _ANY_MARK.search(passage["text"]):
            return passage[0]
        needed = [file for pattern in passage["pages"].split() for file in self._pages(pattern)]
        return passage["text"] if all(map(self.book.has, needed)) else ""

    def _pages(self, pattern: str) -> list[Path]:
        files = [file for end in PAGE_SUFFIXES for file in self.file.parent.glob(pattern + end)]
        if not files:
            raise ValueError(f"<!-- needs {pattern} --> names no page. Correct it, or delete it")
        return files

    def _table(self, table: re.Match[str]) -> str:
        rows = [self._row(row) for row in table["rows"].splitlines(keepends=True)]
        return "".join(rows) if any(rows[2:]) else ""  # the first two are its head

    def _row(self, row: str) -> str:
        """A cell that only lists pages loses the dropped ones. If that is all, the row goes."""
        cells = row.split("|")
        for i, cell in enumerate(cells):
            links = list(markdown.LINK.finditer(cell))
            if links and not markdown.LINK.sub("", cell).strip(", "):
                kept = [link[0] for link in links if not self._is_dropped(link)]
                if not kept:
                    return ""
                cells[i] = f" {', '.join(kept)} "
        return "|".join(cells)

    def _link(self, link: re.Match[str]) -> str:
        if not self._is_dropped(link):
            return link[0]
        return link["text"] or Path(link["target"].strip("<>")).stem

    def _is_dropped(self, link: re.Match[str]) -> bool:
        path = markdown.local_path(link["target"], self.file, self.book.root)
        return path is not None and self.book.has_dropped(page_file(path))


def decks(book: Book) -> dict[Path, str]:
    """Each deck's file and text. A deck goes with its chapter, or with all that it borrows from."""
    chapters = {Path(page).stem for page in book.pages}
    lost, texts = _Lost(book), {}
    for file in visible_files(book.root / DECKS):
        if file.suffix != ".md" or (chapter_number(file.name) and file.stem not in chapters):
            continue
        text = read_text(file)
        loans = list(markdown.matches(_LOAN, text))
        if not loans or not all(map(lost.holds, loans)):
            texts[file] = Page(book, file).cut(markdown.rewritten(_LOAN, lost.as_text, text))
    return texts


class _Lost:
    """What the dropped chapters would have lent to a deck."""

    def __init__(self, book: Book) -> None:
        chapters = [file for file in book.root.glob("book/*") if chapter_number(file.name)]
        dropped = [name for file in chapters if book.has_dropped(file) for name in _lent(file)]
        kept = [name for file in chapters if book.has(file) for name in _lent(file)]
        self.names = set(dropped) - set(kept)

    def holds(self, loan: re.Match[str]) -> bool:
        return _name(loan) in self.names

    def as_text(self, loan: re.Match[str]) -> str:
        return f"{_name(loan)} is not in this course." if self.holds(loan) else loan[0]


def _name(loan: re.Match[str]) -> str:
    return f"{loan['kind'].title()} {loan['number'].replace('-', '.')}"


def _lent(chapter: Path) -> Iterator[str]:
    """The names of a chapter's boxes, and of the displays among its stored outputs."""
    text = read_text(chapter)
    yield from re.findall(r"\{admonition\} ([A-Z][a-z]+ \d+(?:\.\d+)?)", text)
    for kind in map(str.title, _DISPLAYS):
        count = text.count(f'"{kind}: ')
        yield from (f"{kind} {chapter_number(chapter.name)}.{i + 1}" for i in range(count))
