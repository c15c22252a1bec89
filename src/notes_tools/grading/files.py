"""Reading text, writing tables, and names that are safe for files."""

import csv
import hashlib
import io
import mimetypes
import re
from pathlib import Path

from bs4 import UnicodeDammit

from notes_lib.files import write_file

Table = list[list[str]]
HANDED_IN = "handed-in"
TIMESTAMP = "timestamp.txt"  # nbgrader's record of when a submission was made


def decoded(data: bytes) -> str:
    """Decode text by its byte-order mark, or else as UTF-8, or else as Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def write_csv(path: Path, table: Table) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    write_file(path, text.getvalue())


def as_text(value: str) -> str:
    """Keep a spreadsheet from running a field as a formula, by an apostrophe before it."""
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value


def safe_file_name(name: str) -> str:
    """Turn a student's name for a file into a short, plain one that is safe to serve.

    Formgrader serves these files, so a page that could run a script gets the ending .txt.
    """
    plain = re.sub(r"[^\w .()+-]", "_", name).lstrip(". ")[-60:] or "file"
    is_page = (mimetypes.guess_type(plain)[0] or "").endswith(("html", "xml"))
    return f"{plain}.txt" if is_page else plain


def markers_copy(path: str) -> str:
    """Return the path of the marker's copy of a student's file, from their graded notebook."""
    return "/".join([HANDED_IN, *map(safe_file_name, path.split("/"))])


def safe_name(student_id: str) -> str:
    """Return the id if it can name a file and a formgrader page, or else a unique stand-in."""
    if re.fullmatch(r"\w[\w.@-]{0,59}", student_id):
        return student_id
    digest = hashlib.sha256(student_id.encode(errors="replace")).hexdigest()[:8]
    return re.sub(r"\W", "_", student_id)[:40] + "-" + digest
