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
    file: File  # its path starts at the part that names the owner
    owner: Student  # the kind of id tells which platform named the file
    number: int = 0  # a platform's count of uploads, greater for a later one
    team: list[str] = field(default_factory=list)  # the ids of all who handed it in together


def name_files(
    files: list[File], is_known: Callable[[Student], object], set_name: str
) -> list[Named]:
    named = []
    for metadata in [file for file in files if _is_gradescopes(file, files)]:
        home, owners = metadata.parts[:-1], gradescope.submitters(metadata)
        inside = [file for file in files if file.parts[: len(home)] == home and file != metadata]
        files = [file for file in files if file.parts[: len(home)] != home]
        for file in inside:
            file = replace(file, parts=file.parts[len(home) :])
            team, number = owners.get(file.parts[0], []), gradescope.number_of(file.parts[0])
            ids = [id for each in team for id in each.ids.values()] if len(team) > 1 else []
            named += [Named(file, each, number, ids) for each in team or [owner_of(file.parts)]]
    for file in _unwrapped(files, is_known, set_name):
        owner = owner_of(file.parts, is_known)
        if file.is_notebook and len(file.parts) == 1 and owner.id.casefold() == set_name.casefold():
            stem = PurePath(file.parts[0]).stem  # ps2 and ps2 (1) may be two people's attachments
            owner = Student(stem, "", {"file": stem})
        named.append(Named(file, owner, upload_number(file.parts[0], owner)))
    return named


def _is_gradescopes(file: File, files: list[File]) -> bool:
    """Only at the head of the download, so that no student's upload can claim owners."""
    home = file.parts[:-1]
    return (
        file.parts[-1] == gradescope.METADATA
        and not any(CANVAS.fullmatch(part) or MOODLE.fullmatch(part) for part in home)
        and all(each.parts[: len(home)] == home for each in files if each.is_notebook)
        and not any(re.fullmatch(r"submission_\d+", part) for part in home)
    )


def upload_number(top: str, owner: Student) -> int:
    canvas = CANVAS.fullmatch(top) if "id" in owner.ids else None
    return int(canvas["upload"] or 0) if canvas else 0


def owner_of(
    parts: tuple[str, ...], is_known: Callable[[Student], object] | None = None
) -> Student:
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
    try:
        return bytes.fromhex(escapes[0].replace("=", "")).decode()
    except UnicodeDecodeError:
        return escapes[0]


def names_only_the_set(path: str, set_name: str) -> bool:
    """As the handout does, and a download from the website that has no id to be named for."""
    stem = COPY_AND_SUFFIX.sub("", path).strip().casefold()
    return stem.removesuffix("-replaced") == set_name.casefold()


def _unwrapped(files: list[File], is_known: Callable[[Student], object], name: str) -> list[File]:
    """Step inside each folder that holds students, as zipping a folder makes."""
    folders = defaultdict(list)
    for file in files:
        if file.is_notebook:
            folders[file.parts[0]].append(file)

    def holds_students(notebooks: list[File]) -> bool:
        outer = owner_of(notebooks[0].parts)
        if len(notebooks[0].parts) == 1 or "file" not in outer.ids or is_known(outer):
            return False
        inner = list({(o := owner_of(file.parts[1:])).id: o for file in notebooks}.values())
        if any("participant" in each.ids or is_known(each) for each in inner):
            return True
        uploads = [each for each in inner if "id" in each.ids and name not in each.name.casefold()]
        others = [each for each in inner if name not in each.id.casefold()]
        is_alone = len(folders) == 1
        return bool(uploads) or (
            is_alone and (len(others) > 1 or "submissions" in outer.id.casefold())
        )

    wrappers = {top for top, notebooks in folders.items() if holds_students(notebooks)}
    if not wrappers:
        return files
    inside = [replace(f, parts=f.parts[1:]) if f.parts[0] in wrappers else f for f in files]
    return _unwrapped(inside, is_known, name)
