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

MAX_CELLS = 1000
MAX_CHARACTERS = 2 * 10**6
PICTURES = {f"image/{kind}" for kind in ["png", "jpeg", "jpg", "gif", "webp", "bmp", "svg+xml"]}
KEPT_OUTPUTS = (PICTURES - {"image/svg+xml"}) | {"application/pdf"}
BASE64 = r"""[A-Za-z0-9+/\n]++=*(?=\n?["')>])|[A-Za-z0-9+/]+=*"""  # in lines, if it is closed
DATA_URI = re.compile(rf"data:([\w.+-]+/[\w.+-]+)(?:;[\w-]+=[\w.-]+)*;base64,({BASE64})")
IMG_TAG = re.compile(r"""<img\b[^<>]*?\bsrc\s*=\s*["']?([^"'<>\s]+)[^<>]*>""", re.IGNORECASE)
DEFINITION = re.compile(r"^\[([^\]\n]+)\]: *<?(attachment:\w+)>? *$", re.MULTILINE)
TAG_OPENING = re.compile(r"<(?=[A-Za-z/!?])")
DISARMED = "<\N{WORD JOINER}"  # looks like "<", but opens no tag

Attachments = dict[str, dict[str, str]]  # name: {media type: base 64}


class Ungradable(ValueError):
    """A file that cannot be graded, with the status that says why."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Cell:
    """What is taken from one cell of a submitted notebook."""

    source: str
    cell_type: str
    id: str = ""
    name: str = ""  # nbgrader's grade_id
    is_given: bool = False  # do its nbgrader marks call it the instructor's?
    is_untouched: bool = False  # does it still have the checksum that it was released with?
    attachments: Attachments = field(default_factory=dict)


@dataclass
class Submitted:
    """What is taken from a submitted notebook."""

    cells: list[Cell]
    handed_out: set[str]  # digests of the handout's cells, as far as it recorded them


def read_notebook(data: bytes, problem_set: ProblemSet, *earlier: ProblemSet) -> Submitted:
    """Read the cells of a file that answers the set or an earlier edition, or raise Ungradable.

    A flaw elsewhere in the file does not matter.
    """
    if data.startswith(b"%PDF"):
        raise Ungradable("unreadable", "it is a PDF, not a notebook")
    try:
        raw = json.loads(decoded(data).strip("\ufeff\x1a\x00"), strict=False)
        metadata = raw.get("metadata") or {}
        mark = dict(metadata.get(MARK, {}))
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
    _refuse_too_large(cells)
    _refuse_other_set(mark.get("problem_set"), cells, problem_set, *earlier)
    return Submitted(cells, handed_out)


def _refuse_too_large(cells: list[Cell]) -> None:
    if len(cells) > MAX_CELLS:
        raise Ungradable("too large", f"it has more than {MAX_CELLS:,} cells")
    if sum(len(DATA_URI.sub("", cell.source)) for cell in cells) > MAX_CHARACTERS:
        raise Ungradable("too large", f"its cells hold more than {MAX_CHARACTERS:,} characters")


def _refuse_other_set(
    name: object, cells: list[Cell], problem_set: ProblemSet, *earlier: ProblemSet
) -> None:
    """Raise Ungradable unless the notebook names this set, or names none and has its questions."""
    if name == problem_set.name:
        return
    if name:
        raise Ungradable("wrong problem set", f"it is {str(name)[:40]}, not {problem_set.name}")
    if not any(_resembles(cells, each) for each in (problem_set, *earlier)):
        raise Ungradable("wrong problem set", f"it is not {problem_set.name}")


def _text(value: Any) -> str:
    """Turn a notebook's string, or list of lines, into valid Unicode with Unix line ends."""
    return "".join(value).encode(errors="replace").decode().replace("\r\n", "\n")


def _with_pictures(raw: dict[str, Any]) -> list[Cell]:
    """Read a cell, and add a Markdown cell for any pictures among its outputs.

    A student may show a scan from a file, and that file is seldom handed in.
    """
    cell = _cell(raw)
    shown = Cell("", "markdown")
    with contextlib.suppress(TypeError, AttributeError):
        for output in raw.get("outputs") or []:
            for kind, data in _pictures_in(output.get("data") or {}):
                address = _attach(shown, kind, data)
                shown.source += f"\n\n![picture]({address})"
    if not shown.attachments or (cell.is_given and cell.is_untouched):
        return [cell]
    return [cell, replace(shown, source=f"*Shown by a cell when it was saved:*{shown.source}")]


def _pictures_in(bundle: dict[str, Any]) -> list[tuple[str, str]]:
    """List the media type and the data of an output's picture, or else of those in its HTML."""
    if kinds := bundle.keys() & KEPT_OUTPUTS:
        kind = max(kinds)  # they are forms of one picture
        return [(kind, _text(bundle[kind]))]
    return DATA_URI.findall(_text(bundle.get("text/html", "")))


def _cell(raw: dict[str, Any]) -> Cell:
    """Read a cell's text, names and attachments from its JSON."""
    metadata = raw.get("metadata") or {}
    marks = metadata.get("nbgrader") or {}
    cell = Cell(_text(raw.get("source") or ""), str(raw["cell_type"]), str(raw.get("id", "")))
    cell.name = str(marks.get("grade_id", ""))
    cell.is_given = bool(cell.name) and not marks.get("solution")
    with contextlib.suppress(KeyError, TypeError, ValueError):
        bare = {"source": cell.source, "cell_type": cell.cell_type, "metadata": raw["metadata"]}
        cell.is_untouched = marks["checksum"] == compute_checksum(from_dict(bare))
    _take_attachments(cell, raw.get("attachments") or {})
    return cell


def _take_attachments(cell: Cell, attached: dict[str, Any]) -> None:
    """Give the cell one form of each attachment, and point its text at their new names."""
    # The longest name comes first, since a shorter one may be the start of it.
    for name, bundle in sorted(attached.items(), key=lambda each: -len(each[0])):
        pictures_first = sorted(bundle, key=lambda kind: not kind.startswith("image/"))
        if not pictures_first:
            continue
        kind = pictures_first[0]
        address = _attach(cell, kind, _text(bundle[kind]))
        for spelling in (name, quote(name), html.escape(name)):
            cell.source = cell.source.replace(f"attachment:{spelling}", address)


def _attach(cell: Cell, kind: str, data: str) -> str:
    """Attach the data to the cell if it is sound base 64, and return its address.

    It is named by its content, since every picture pasted into a cell is called image.png.
    """
    data = "".join(data.split())
    name = hashlib.sha256(data.encode()).hexdigest()[:16]
    is_sound = DATA_URI.fullmatch(f"data:{kind};base64,{data}")
    if is_sound:
        cell.attachments[name] = {kind: data}
    return f"attachment:{name}"


def as_markdown(cell: Cell) -> tuple[str, Attachments]:
    """Return the cell as Markdown that is safe to show, and the attachments that it refers to.

    Every picture becomes an attachment, however it was put in, and no HTML stays live.
    """
    cell = Cell(cell.source, "markdown", attachments=dict(cell.attachments))
    text = DATA_URI.sub(lambda uri: _attach(cell, uri[1], uri[2]), cell.source)
    text = _with_inline_pictures(text)
    text = re.sub(r"(?m)^( {0,3})\[(?=[^\]\n]+\]:)", r"\1\\[", text)  # Markdown would hide the line
    text = _with_html_disarmed(text)
    text = _with_lost_pictures_renamed(text, cell.attachments)
    used = {name: data for name, data in cell.attachments.items() if f"attachment:{name}" in text}
    shown = re.findall(r"!\[[^\]]*\]\(<? *attachment:(\w+)", text)
    text += "".join(f"\n\n![picture](attachment:{name})" for name in used if name not in shown)
    return text.strip("\n"), used


def _with_inline_pictures(text: str) -> str:
    """Rewrite <img> tags, and the references that Google Docs writes, as ![...](address)."""
    text = IMG_TAG.sub(r"\n\n![picture](\1)\n\n", text)
    for name, address in DEFINITION.findall(text):
        text = text.replace(f"][{name}]", f"]({address})")
    return DEFINITION.sub("", text)


def _with_html_disarmed(text: str) -> str:
    """Break each tag, which formgrader would obey, without changing how text or maths looks."""
    text = TAG_OPENING.sub(DISARMED, text)
    return re.sub(r"\$\$?[^$]+\$\$?", lambda maths: maths[0].replace(DISARMED, "< "), text)


def _with_lost_pictures_renamed(text: str, attachments: Attachments) -> str:
    """Rename each address of a missing attachment, for which formgrader would refuse the page."""

    def renamed(address: re.Match[str]) -> str:
        name = address[1]
        return address[0] if name in attachments else f"lost-{name}"

    return re.sub(r"attachment:(\w*)", renamed, text)


def attached_files(submitted: Submitted) -> dict[str, bytes]:
    """Return, by file name, the attachments that no browser shows as a picture, such as a PDF."""
    files = {}
    for cell in submitted.cells:
        if cell.cell_type == "code":
            continue
        _, attachments = as_markdown(cell)
        for name, bundle in attachments.items():
            for kind in bundle.keys() - PICTURES:
                extension = mimetypes.guess_extension(kind) or ""
                file = safe_file_name(f"attached-{name}{extension}")
                with contextlib.suppress(ValueError):
                    files[file] = base64.b64decode(bundle[kind] + "==")
    return files


def _resembles(cells: list[Cell], problem_set: ProblemSet) -> bool:
    """Tell whether the cells hold more than half of the text of the set's questions.

    Some editors drop metadata, and the names of cells recur from set to set.
    """
    lines = {line.strip() for cell in cells for line in cell.source.splitlines()}
    fixed = [cell for cell in problem_set.released.cells if not is_students(cell)]
    questions = [cell for cell in fixed if cell.cell_type == "markdown"] or fixed
    asked = {line.strip() for cell in questions for line in cell.source.splitlines()}
    return 2 * sum(map(len, asked & lines)) > sum(map(len, asked))
