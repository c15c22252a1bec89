"""Sphinx's warnings in an author's terms: the file, the cell, and what to do."""

import json
import os
import re
from pathlib import Path

from notes_tools.site.contents import Book

LINES_PER_CELL = 10_000  # MyST-NB calls line 4 of cell 23 line 230004
QUOTED_LENGTH = 40  # characters of a cell that a message quotes
# A warning that names its place, as in "book/04-model.ipynb:230004: WARNING: ...".
_LOCATED = re.compile(r"(?P<file>.+?\.(?:ipynb|md))(?:\.rst)?:(?P<line>\d*):? (?P<message>.*)")
# The level before a message, and the code after it, such as [myst.xref_missing].
_NOISE = re.compile(r"^(?:WARNING|ERROR|CRITICAL): | \[[\w.]+\]$")

# What to do about a warning, by a pattern that its text matches.
REMEDIES = {
    "local id not found": "Correct the link: it must name a heading, as in #Three-tasks.",
    "reference target not found|Unknown source document|unknown document": (
        "Correct the link: it must name a page's file, as in [Chapter 5](05-vc-dimension.ipynb), "
        "or a heading, as in [above](#Three-tasks). "
        "To drop a page, take it out of _toc.yml and keep its file."
    ),
    "image file not readable": (
        "Correct the picture's path, which starts at this page's folder, or paste the picture in."
    ),
    "suitable image for latex|Could not fetch remote image|Unknown image format": (
        "The PDF takes PNG, JPEG and PDF pictures from the book's folder. Save it as one of those."
    ),
    "doesn't have a title": "Start that page with a heading, as in `# My page`.",
    "Unknown directive type|Unknown interpreted text role": (
        "Correct its name. docs/writing-chapters.md lists the boxes."
    ),
    "transition": "Delete the line `---`, or put text before and after it.",
}


def plain(warning: str, book: Book) -> str:
    """Reword a warning of Sphinx's with its file, its cell or line, and a remedy if we know one.

    A line that names no page's file is returned as it is.
    """
    found = _LOCATED.fullmatch(warning)
    if not found:
        return warning
    file = Path(found["file"])
    if not file.is_file():
        return warning
    message = _NOISE.sub("", found["message"])
    line = int(found["line"] or 0)
    place = os.path.relpath(file, book.root) + _position(file, line)
    for sign, remedy in REMEDIES.items():
        if re.search(sign, message):
            return f"{place}: {message}\n  {remedy}"
    return f"{place}: {message}"


def _position(file: Path, line: int) -> str:
    """Return what follows a file's name in a message: the line or, in a notebook, the cell."""
    if file.suffix != ".ipynb":
        return f", line {line}" if line else ""
    return cell_of(file, line // LINES_PER_CELL)


def cell_of(notebook: Path, number: int) -> str:
    """What follows a notebook's name in a message, to point at a cell. They count from 1."""
    cells = json.loads(notebook.read_bytes())["cells"]
    if not 1 <= number <= len(cells):
        return ""
    opening = "".join(cells[number - 1]["source"]).strip().partition("\n")[0]
    return f', cell {number} (it starts "{opening[:QUOTED_LENGTH]}")'
