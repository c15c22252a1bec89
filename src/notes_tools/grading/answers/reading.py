"""Reading a submitted notebook. Only each cell's text, names and pictures are taken from it."""

import base64
import contextlib
import hashlib
import html
import json
import mimetypes
import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from nbformat import from_dict
from nbgrader.utils import compute_checksum

from notes_tools.grading.files import decoded, safe_file_name
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.handouts.roles import FORMAT, MARK, is_students, text_digest

MAX_CELLS, MAX_CHARACTERS = 1000, 2 * 10**6
PICTURES = {f"image/{kind}" for kind in ["png", "jpeg", "jpg", "gif", "webp", "bmp", "svg+xml"]}
BASE64 = r"""[A-Za-z0-9+/\n]++=*(?=\n?["')>])|[A-Za-z0-9+/]+=*"""  # in lines, if it is closed
DATA_URI = re.compile(rf"data:([\w.+-]+/[\w.+-]+)(?:;[\w-]+=[\w.-]+)*;base64,({BASE64})")
IMG_TAG = re.compile(r"""<img\b[^<>]*?\bsrc\s*=\s*["']?([^"'<>\s]+)[^<>]*>""", re.IGNORECASE)
DEFINITION = re.compile(r"^\[([^\]\n]+)\]: *<?(attachment:\w+)>? *$", re.MULTILINE)
TAG_OPENING, DISARMED = re.compile(r"<(?=[A-Za-z/!?])"), "<\N{WORD JOINER}"

Attachments = dict[str, dict[str, str]]  # name: {media type: base 64}


class Ungradable(ValueError):
    """A file that cannot be graded, with the status that says why."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Cell:
    source: str
    cell_type: str
    id: str = ""
    name: str = ""  # nbgrader's grade_id
    is_given: bool = False  # do its nbgrader marks call it the instructor's?
    is_untouched: bool = False  # does it still have the checksum that it was released with?
    attachments: Attachments = field(default_factory=dict)


@dataclass
class Submitted:
    cells: list[Cell]
    handed_out: set[str]  # digests of the handout's cells, as far as it recorded them


def read_notebook(data: bytes, problem_set: ProblemSet, *earlier: ProblemSet) -> Submitted:
    """A flaw elsewhere in the file does not matter."""
    if data.startswith(b"%PDF"):
        raise Ungradable("unreadable", "it is a PDF, not a notebook")
    try:
        raw = json.loads(decoded(data).strip("\ufeff\x1a\x00"), strict=False)
        mark = dict((raw.get("metadata") or {}).get(MARK, {}))
        version = int(mark.get("format", FORMAT))
        handed_out = set(mark.get("cells", []))
        cells = [each for cell in raw["cells"][: MAX_CELLS + 1] for each in _with_pictures(cell)]
        handed_out |= {text_digest(cell.source) for cell in cells if cell.is_untouched}
    except json.JSONDecodeError as error:
        reason = f"it is cut short, damaged or not a notebook (line {error.lineno})"
        raise Ungradable("unreadable", reason if data else "it is empty") from error
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        raise Ungradable("unreadable", "it is not a Jupyter notebook") from None
    if version > FORMAT:
        reason = f"it has format {version} and this notes-lib reads up to {FORMAT}; upgrade it"
        raise Ungradable("newer format", reason)
    if len(cells) > MAX_CELLS:
        raise Ungradable("too large", f"it has more than {MAX_CELLS:,} cells")
    if sum(len(DATA_URI.sub("", cell.source)) for cell in cells) > MAX_CHARACTERS:
        raise Ungradable("too large", f"its cells hold more than {MAX_CHARACTERS:,} characters")
    name = mark.get("problem_set")
    if name != problem_set.name and (
        name or not any(_resembles(cells, each) for each in (problem_set, *earlier))
    ):
        found = f"{str(name)[:40]}, " if name else ""
        raise Ungradable("wrong problem set", f"it is {found}not {problem_set.name}")
    return Submitted(cells, handed_out)


def _text(value: Any) -> str:
    return "".join(value).encode(errors="replace").decode().replace("\r\n", "\n")


def _with_pictures(raw: dict[str, Any]) -> list[Cell]:
    """The cell, and one for the pictures that it showed: the file of a scan is seldom handed in."""
    cell, shown = _cell(raw), Cell("", "markdown")
    with contextlib.suppress(TypeError, AttributeError):
        for output in raw.get("outputs") or []:
            bundle = output.get("data") or {}
            kinds = sorted(bundle.keys() & (PICTURES - {"image/svg+xml"} | {"application/pdf"}))
            found = [(kind, _text(bundle[kind])) for kind in kinds[-1:]]
            for kind, data in found or DATA_URI.findall(_text(bundle.get("text/html", ""))):
                shown.source += f"\n\n![picture]({_attach(shown, kind, data)})"
    if not shown.attachments or (cell.is_given and cell.is_untouched):
        return [cell]
    return [cell, replace(shown, source=f"*Shown by a cell when it was saved:*{shown.source}")]


def _cell(raw: dict[str, Any]) -> Cell:
    marks = (raw.get("metadata") or {}).get("nbgrader") or {}
    cell = Cell(_text(raw.get("source") or ""), str(raw["cell_type"]), str(raw.get("id", "")))
    cell.name = str(marks.get("grade_id", ""))
    cell.is_given = bool(cell.name) and not marks.get("solution")
    with contextlib.suppress(KeyError, TypeError, ValueError):
        bare = {"source": cell.source, "cell_type": cell.cell_type, "metadata": raw["metadata"]}
        cell.is_untouched = marks["checksum"] == compute_checksum(from_dict(bare))
    attached = (raw.get("attachments") or {}).items()
    for name, bundle in sorted(attached, key=lambda each: -len(each[0])):
        for kind in sorted(bundle, key=lambda kind: not kind.startswith("image/"))[:1]:
            address = _attach(cell, kind, _text(bundle[kind]))
            for spelling in (name, quote(name), html.escape(name)):
                cell.source = cell.source.replace(f"attachment:{spelling}", address)
    return cell


def _attach(cell: Cell, kind: str, data: str) -> str:
    """Named by its content, since every picture pasted into a cell is called image.png."""
    data = "".join(data.split())
    name = hashlib.sha256(data.encode()).hexdigest()[:16]
    is_sound = DATA_URI.fullmatch(f"data:{kind};base64,{data}")
    if is_sound:
        cell.attachments[name] = {kind: data}
    return f"attachment:{name}"


def as_markdown(cell: Cell) -> tuple[str, Attachments]:
    """The text with every picture as an attachment, however it was put in, and no live HTML."""
    cell = Cell(cell.source, "markdown", attachments=dict(cell.attachments))
    text = DATA_URI.sub(lambda uri: _attach(cell, uri[1], uri[2]), cell.source)
    text = IMG_TAG.sub(r"\n\n![picture](\1)\n\n", text)
    for name, address in DEFINITION.findall(text):  # as Google Docs writes pictures
        text = text.replace(f"][{name}]", f"]({address})")
    text = DEFINITION.sub("", text)
    text = re.sub(r"(?m)^( {0,3})\[(?=[^\]\n]+\]:)", r"\1\\[", text)  # Markdown would hide the line
    # Formgrader would obey a student's HTML. What disarms it shows neither in maths nor in text.
    text = TAG_OPENING.sub(DISARMED, text)
    text = re.sub(r"\$\$?[^$]+\$\$?", lambda maths: maths[0].replace(DISARMED, "< "), text)
    # It would also refuse the whole page for a picture that is not there.
    text = re.sub(
        r"attachment:(\w*)",
        lambda at: at[0] if at[1] in cell.attachments else f"lost-{at[1]}",
        text,
    )
    used = {name: data for name, data in cell.attachments.items() if f"attachment:{name}" in text}
    shown = re.findall(r"!\[[^\]]*\]\(<? *attachment:(\w+)", text)
    text += "".join(f"\n\n![picture](attachment:{name})" for name in used if name not in shown)
    return text.strip("\n"), used


def attached_files(submitted: Submitted) -> dict[str, bytes]:
    """What was dropped into a cell and no browser shows as a picture, such as a PDF."""
    files = {}
    for cell in submitted.cells:
        for name, bundle in (as_markdown(cell)[1] if cell.cell_type != "code" else {}).items():
            for kind in bundle.keys() - PICTURES:
                file = safe_file_name(f"attached-{name}{mimetypes.guess_extension(kind) or ''}")
                with contextlib.suppress(ValueError):
                    files[file] = base64.b64decode(bundle[kind] + "==")
    return files


def _resembles(cells: list[Cell], problem_set: ProblemSet) -> bool:
    """Some editors drop metadata. Cell names recur from set to set, so compare the questions."""
    lines = {line.strip() for cell in cells for line in cell.source.splitlines()}
    fixed = [cell for cell in problem_set.released.cells if not is_students(cell)]
    questions = [cell for cell in fixed if cell.cell_type == "markdown"] or fixed
    asked = {line.strip() for cell in questions for line in cell.source.splitlines()}
    return 2 * sum(map(len, asked & lines)) > sum(map(len, asked))
