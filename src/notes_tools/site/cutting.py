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
# A heading with <!-- title --> under it:
_TITLE = re.compile(r"^# [^\n]*\n+<!-- *title\b[^\n]*-->", re.MULTILINE)
# <!-- needs 06-* -->Some text.<!-- end -->
_PASSAGE = re.compile(r"<!-- *needs (?P<pages>[^>]+)-->\n?(?P<text>.*?)<!-- *end *-->", re.DOTALL)
# A table with <!-- contents --> above it:
_TABLE = re.compile(r"^<!-- *contents *-->\n+(?P<rows>(?:\|[^\n]*\n?)+)", re.MULTILINE)
_ANY_MARK = re.compile(r"<!-- *(?:title|needs [^>]*|end|contents) *-->")

_HEAD_ROWS = 2  # of a table: the headings, and the rule under them

# Where a deck borrows from a chapter, as in ![](#figure-6-2).
_LOAN = re.compile(r"!\[\]\(#(?P<kind>[a-z]+)-(?P<number>\d+(?:-\d+)?)\)")
# The name in a box's first line, as in {admonition} Lemma 6.1.
_BOX_NAME = re.compile(r"\{admonition\} ([A-Z][a-z]+ \d+(?:\.\d+)?)")
_DISPLAYS = ("Figure", "Explorer", "Quiz")


@dataclass(frozen=True)
class Page:
    """A page's file, with the book that decides what is cut from it."""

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
        """Fit the text of this page, or of one of its Markdown cells, to the course.

        The three marks are carried out, and a link to a dropped page becomes plain text.
        """
        text = markdown.rewritten(_TITLE, self._title, text)
        text = markdown.rewritten(_TABLE, self._table, text)
        text = markdown.rewritten(_PASSAGE, self._passage, text)
        if mark := next(markdown.matches(_ANY_MARK, text), None):
            raise ValueError(
                f"{mark[0]} is out of place. `needs` takes one `end`, with no other `needs` "
                "between them; `contents` stands above a table, and `title` under a heading"
            )
        return markdown.rewritten(markdown.LINK, self._link, text)

    def _title(self, heading: re.Match[str]) -> str:
        """Put the book's title in the place of a marked heading."""
        return f"# {markdown.escaped(self.book.title)}"

    def _passage(self, passage: re.Match[str]) -> str:
        """Keep a `needs` passage's text if the book has all the pages it names, or else drop it."""
        if _ANY_MARK.search(passage["text"]):
            return passage[0]  # with its marks, which `cut` then refuses
        needed = [file for pattern in passage["pages"].split() for file in self._pages(pattern)]
        return passage["text"] if all(map(self.book.has, needed)) else ""

    def _pages(self, pattern: str) -> list[Path]:
        """Find the page files that a `needs` mark's pattern names, from this page's folder."""
        files = [file for end in PAGE_SUFFIXES for file in self.file.parent.glob(pattern + end)]
        if not files:
            raise ValueError(f"<!-- needs {pattern} --> names no page. Correct it, or delete it")
        return files

    def _table(self, table: re.Match[str]) -> str:
        """Take the dropped pages out of a table of contents. A table with no row left goes too."""
        rows = [self._row(row) for row in table["rows"].splitlines(keepends=True)]
        return "".join(rows) if any(rows[_HEAD_ROWS:]) else ""

    def _row(self, row: str) -> str:
        """Take the dropped pages out of each cell of a table's row that only lists pages.

        If such a cell is left with none, the whole row goes.
        """
        cells = row.split("|")
        for i, cell in enumerate(cells):
            links = list(markdown.LINK.finditer(cell))
            other_text = markdown.LINK.sub("", cell).strip(", ")
            if links and not other_text:
                kept = [link[0] for link in links if not self._is_dropped(link)]
                if not kept:
                    return ""
                cells[i] = f" {', '.join(kept)} "
        return "|".join(cells)

    def _link(self, link: re.Match[str]) -> str:
        """Turn a link to a dropped page into its words, or into the page's name if it has none."""
        if not self._is_dropped(link):
            return link[0]
        return link["text"] or Path(link["target"].strip("<>")).stem

    def _is_dropped(self, link: re.Match[str]) -> bool:
        path = markdown.local_path(link["target"], self.file, self.book.root)
        return path is not None and self.book.has_dropped(page_file(path))


def decks(book: Book) -> dict[Path, str]:
    """Return the file and the cut text of each deck of slides that the course keeps.

    A deck is dropped if its chapter is, or if everything that it borrows is.
    """
    chapters = {Path(page).stem for page in book.pages}
    lost = _Lost(book)
    texts = {}
    for file in visible_files(book.root / DECKS):
        has_lost_its_chapter = chapter_number(file.name) and file.stem not in chapters
        if file.suffix != ".md" or has_lost_its_chapter:
            continue
        text = read_text(file)
        loans = list(markdown.matches(_LOAN, text))
        if loans and all(map(lost.holds, loans)):
            continue
        text = markdown.rewritten(_LOAN, lost.as_text, text)
        texts[file] = Page(book, file).cut(text)
    return texts


class _Lost:
    """What the dropped chapters would have lent to a deck."""

    def __init__(self, book: Book) -> None:
        chapters = [file for file in book.root.glob("book/*") if chapter_number(file.name)]
        dropped = [name for file in chapters if book.has_dropped(file) for name in _lent(file)]
        kept = [name for file in chapters if book.has(file) for name in _lent(file)]
        self.names = set(dropped) - set(kept)

    def holds(self, loan: re.Match[str]) -> bool:
        """Does this loan ask for something that only a dropped chapter has?"""
        return _name(loan) in self.names

    def as_text(self, loan: re.Match[str]) -> str:
        """Replace a lost loan by a sentence that says so, and leave any other as it is."""
        return f"{_name(loan)} is not in this course." if self.holds(loan) else loan[0]


def _name(loan: re.Match[str]) -> str:
    """Name what a loan borrows: "Figure 6.2" for ![](#figure-6-2)."""
    return f"{loan['kind'].title()} {loan['number'].replace('-', '.')}"


def _lent(chapter: Path) -> Iterator[str]:
    """The names of a chapter's boxes, and of the displays among its stored outputs."""
    text = read_text(chapter)
    yield from _BOX_NAME.findall(text)
    for kind in _DISPLAYS:
        count = text.count(f'"{kind}: ')  # a display's stored text starts with its kind
        yield from (f"{kind} {chapter_number(chapter.name)}.{i + 1}" for i in range(count))
