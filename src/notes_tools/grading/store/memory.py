"""What one run of the grader passes on to the next, as one JSON value in the gradebook."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from notes_tools.grading.files import safe_file_name
from notes_tools.grading.intake.people import Student
from notes_tools.grading.intake.roster import Roster
from notes_tools.grading.intake.uploads import Upload

VERSION = 2


@dataclass
class Memory:
    roster: Roster = field(default_factory=Roster)
    uploads: list[Upload] = field(default_factory=list)
    source: str = ""  # the source notebook's path
    options: dict[str, Any] = field(default_factory=dict)  # those that hold until given again
    route: str = ""  # the file that last took the grades to a platform
    # By the student's name in the gradebook: each problem's points, as last reported.
    reported: dict[str, dict[str, str]] | None = None
    # By a dropped cell's name, then by the student: what a marker had entered.
    shelved: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)

    def dumps(self) -> str:
        stored = replace(self, uploads=[replace(upload, open=None) for upload in self.uploads])
        return json.dumps({"version": VERSION, **asdict(stored)})


def loads(text: str | None) -> Memory:
    """Read the memory from its JSON. A gradebook from the first release has none."""
    stored = json.loads(text or "{}")
    if stored.get("version", VERSION) > VERSION:
        raise ValueError("the gradebook was last used by a newer notes-lib; upgrade this one")
    memory = Memory(**known_fields(Memory, stored))
    if stored:
        students = [Student(**each) for each in stored["roster"]["students"]]
        memory.roster = Roster(**known_fields(Roster, stored["roster"] | {"students": students}))
        memory.uploads = list(map(_upload, stored["uploads"]))
    return memory


def known_fields(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """Keep the stored fields that the dataclass `kind` has; a later version may add others."""
    return {each.name: stored[each.name] for each in fields(kind) if each.name in stored}


def _upload(stored: dict[str, Any]) -> Upload:
    """Build an upload from its stored fields, of this version or the first."""
    owner = Student(**stored["owner"])
    credited = Student(**stored["credited"]) if stored["credited"] else None
    upload = Upload(**known_fields(Upload, stored | {"owner": owner, "credited": credited}))
    if not upload.kept:  # version 1 named each copy's folder by a digest
        folder = hashlib.sha256(f"{upload.path} {upload.digest}".encode()).hexdigest()[:12]
        upload.kept = f"uploads/{folder}/{safe_file_name(upload.name)}"
    return upload
