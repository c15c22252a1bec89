"""What the path of a downloaded file says about its owner."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from notes_tools.grading.intake.people import Student
from notes_tools.grading.intake.submissions import File
from notes_tools.grading.platforms import gradescope

CANVAS = re.compile(
    r"(?P<name>[^_].*?|)_(?P<late>(?:LATE|late)_)?(?P<id>\d+)_"
    r"(?:(?P<upload>\d+)_(?P<rest>.+)|(?:text|link)\.html)"
)
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]*_?(?P<rest>.*)")
COPY_AND_SUFFIX = re.compile(
    r"(?i)( \(replaced\))? ?(\(\d+\)|- Copy| copy( \d+)?|-Copy\d+)?(\.ipynb.*|\.\w+)$"
)
ESCAPES = re.compile(r"(=[0-9A-F]{2})+")  # the website's, for what a file's name cannot hold


@dataclass
class Named:
    """A downloaded file, and whose its path says it is."""

    file: File  # its path starts at the part that names the owner
    owner: Student  # the kind of id tells which platform named the file
    number: int = 0  # a platform's count of uploads, greater for a later one
    team: list[str] = field(default_factory=list)  # the ids of all who handed it in together


def name_files(
    files: list[File], is_known: Callable[[Student], object], set_name: str
) -> list[Named]:
    """Give each file of a download its owner. `is_known` tells whether the roster has someone."""
    named = []
    for metadata in [file for file in files if _is_gradescopes(file, files)]:
        home = metadata.parts[:-1]
        exported = [file for file in files if _lies_in(file, home) and file != metadata]
        named += _name_gradescopes(exported, metadata)
        files = [file for file in files if not _lies_in(file, home)]
    for file in _unwrapped(files, is_known, set_name):
        owner = owner_of(file.parts, is_known)
        if file.is_notebook and len(file.parts) == 1 and owner.id.casefold() == set_name.casefold():
            stem = PurePath(file.parts[0]).stem  # ps2 and ps2 (1) may be two people's attachments
            owner = Student(stem, "", {"file": stem})
        named.append(Named(file, owner, upload_number(file.parts[0], owner)))
    return named


def _lies_in(file: File, folder: tuple[str, ...]) -> bool:
    return file.parts[: len(folder)] == folder


def _name_gradescopes(files: list[File], metadata: File) -> list[Named]:
    """Name each file of a Gradescope export once for everyone who handed it in."""
    depth = len(metadata.parts) - 1
    teams = gradescope.submitters(metadata)
    named = []
    for file in files:
        file = replace(file, parts=file.parts[depth:])
        folder = file.parts[0]
        owners = teams.get(folder) or [owner_of(file.parts)]
        team = [id for each in owners for id in each.ids.values()] if len(owners) > 1 else []
        named += [Named(file, owner, gradescope.number_of(folder), team) for owner in owners]
    return named


def _is_gradescopes(file: File, files: list[File]) -> bool:
    """Tell whether the file is Gradescope's list of who handed in what.

    It counts only at the head of the download, so that no student's upload can claim owners.
    """
    home = file.parts[:-1]
    return (
        file.parts[-1] == gradescope.METADATA
        and not any(CANVAS.fullmatch(part) or MOODLE.fullmatch(part) for part in home)
        and all(_lies_in(each, home) for each in files if each.is_notebook)
        and not any(re.fullmatch(r"submission_\d+", part) for part in home)
    )


def upload_number(top: str, owner: Student) -> int:
    """Read Canvas's number for an upload from the first part of its path, or return 0."""
    canvas = CANVAS.fullmatch(top) if "id" in owner.ids else None
    return int(canvas["upload"] or 0) if canvas else 0


def owner_of(
    parts: tuple[str, ...], is_known: Callable[[Student], object] | None = None
) -> Student:
    """Read the owner from a path's first part: as Moodle or Canvas writes it, or as an id."""
    top = unicodedata.normalize("NFC", parts[0])
    for pattern, kind in [(MOODLE, "participant"), (CANVAS, "id")]:
        if named := pattern.fullmatch(top):
            owner = Student(named["id"], named["name"], {kind: named["id"]})
            # 00412_2027_03_ps2 is an id and a date, unless the roster says that it is Canvas's.
            may_be_id = kind == "id" and re.match(r"\d+(_|$)", named["name"])
            if not may_be_id or (is_known and is_known(owner)):
                return owner
    if len(parts) == 1 or top.casefold().endswith((".zip", ".ipynb")):
        top = ESCAPES.sub(_unescaped, COPY_AND_SUFFIX.sub("", top))
    top = top.strip() or parts[0]
    return Student(top, "", {"file": top})


def _unescaped(escapes: re.Match[str]) -> str:
    """Decode a run of escapes such as =C3=A9, unless it is not UTF-8."""
    try:
        return bytes.fromhex(escapes[0].replace("=", "")).decode()
    except UnicodeDecodeError:
        return escapes[0]


def names_only_the_set(path: str, set_name: str) -> bool:
    """Tell whether a file's name is just the set's, and so names no student.

    The handout is named so, and so is a download from the website that has no id to be named for.
    """
    stem = COPY_AND_SUFFIX.sub("", path).strip().casefold()
    return stem.removesuffix("-replaced") == set_name.casefold()


def _unwrapped(
    files: list[File], is_known: Callable[[Student], object], set_name: str
) -> list[File]:
    """Drop from the paths each outer folder that holds students, as zipping a folder makes."""
    folders = defaultdict(list)
    for file in files:
        if file.is_notebook:
            folders[file.parts[0]].append(file)
    wrappers = {
        top
        for top, notebooks in folders.items()
        if _holds_students(notebooks, is_known, set_name, is_alone=len(folders) == 1)
    }
    if not wrappers:
        return files
    inside = [
        replace(file, parts=file.parts[1:]) if file.parts[0] in wrappers else file for file in files
    ]
    return _unwrapped(inside, is_known, set_name)


def _holds_students(
    notebooks: list[File], is_known: Callable[[Student], object], set_name: str, is_alone: bool
) -> bool:
    """Tell whether the folder of these notebooks holds students, rather than being one's own.

    `is_alone` says that no notebook of the download lies outside it.
    """
    outer = owner_of(notebooks[0].parts)
    is_folder = len(notebooks[0].parts) > 1
    if not is_folder or "file" not in outer.ids or is_known(outer):
        return False
    owners = [owner_of(file.parts[1:]) for file in notebooks]
    inner = {owner.id: owner for owner in owners}.values()
    if any("participant" in each.ids or is_known(each) for each in inner):
        return True
    if any("id" in each.ids and set_name not in each.name.casefold() for each in inner):
        return True  # an upload to Canvas
    may_be_students = [each for each in inner if set_name not in each.id.casefold()]
    return is_alone and (len(may_be_students) > 1 or "submissions" in outer.id.casefold())
