"""Choosing which of a student's files is graded, and which the marker sees beside it."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass

from notes_lib.course import normal_id
from notes_tools.grading.answers.reading import Ungradable, read_notebook
from notes_tools.grading.handouts.editions import Editions
from notes_tools.grading.handouts.roles import assigned
from notes_tools.grading.intake.matching import Submission
from notes_tools.grading.intake.naming import names_only_the_set
from notes_tools.grading.intake.uploads import Upload, newest_first
from notes_tools.grading.reports.rows import Row


@dataclass
class Job:
    """The file chosen for one student. It is read again when its turn comes, to save memory."""

    row: Row
    file: Upload
    others: dict[str, Upload]  # by the path that the student gave each
    typed_id: str
    typed_key: str | None
    is_trusted: bool = False  # is the typed id taken as it stands?

    @property
    def instance_id(self) -> str:
        """The typed id only picks among the student's or the team's own; never a classmate's."""
        student, team = self.row.student, map(normal_id, self.file.team)
        is_own = student.answers_to(self.typed_id) or normal_id(self.typed_id) in team
        return self.typed_id if is_own or self.is_trusted else student.id


def choose(submission: Submission, row: Row, editions: Editions) -> Job | None:
    """The newest notebook that can be graded. The row is told about the other files."""
    files = row.uploads = newest_first(submission.files)
    if not submission.on_roster:
        row.flag("not on roster", f"{files[0]} matches nobody on the roster, or two people")
    refused: list[tuple[Upload, Ungradable]] = []
    for file in [each for each in files if each.is_notebook]:
        try:
            notebook = read_notebook(file.read(), editions.current, *editions.earlier)
        except Ungradable as refusal:
            refused.append((file, refusal))
        else:
            break
    else:
        no_notebook = Ungradable("unreadable", "it is not a notebook")
        refused += [(file, no_notebook) for file in files if not file.is_notebook]
        row.troubles.insert(0, refused[0][1].status if refused else "missing")
        for file, why in refused:
            _tell_refusal(row, "", file, why)
        return None
    row.uploads = [file, *(each for each in files if each is not file)]
    row.is_late = any(each.is_late for each in files if each is file or not each.is_notebook)
    for newer, why in refused:
        is_beside = _came_together(file, newer)
        _tell_refusal(row, "" if is_beside else "newest not graded", newer, why)
    rivals = [each for each in files if each.is_notebook and each.digest != file.digest]
    older = [each for each in rivals if each not in dict(refused)]
    twins = [each for each in older if _came_together(file, each) or _is_tied(file, each)]
    if twins:
        names = ", ".join(map(str, twins))
        row.flag("duplicate files", f"{file} is the latest and was graded, not {names}")
    if replaced := [each for each in older if each not in twins]:
        kept = ", ".join(each.kept for each in replaced)
        row.notes.append(f"{file} ({file.kept}) is the newest upload; it replaces {kept}")
    beside = [
        each for each in files if not each.is_notebook or each in twins or each in dict(refused)
    ]
    others = _by_path(beside, file)
    if others:
        row.notes.append(f"also handed in: {', '.join(dict.fromkeys(f.name for f in beside))}")
    typed_id = (assigned(notebook, "STUDENT_ID") or "").strip()
    return Job(row, file, others, typed_id, assigned(notebook, "COURSE_KEY"))


def trust_anonymous_ids(work: list[Job]) -> None:
    """Blind marking hides the id that a student knows. One that nobody else typed is theirs."""
    unshared = _ids_typed_once(work)
    for job in work:
        student = job.row.student
        is_anonymous = not student.name and set(student.ids) == {"participant"}
        job.is_trusted = is_anonymous and normal_id(job.typed_id) in unshared
        if is_anonymous and " " in job.file.owner.name:  # a hidden name is one word
            job.row.notes.append(f"only the number in {job.file.top} was matched; is it a group's?")


def trust_unnamed_files(work: list[Job], set_name: str) -> None:
    """The set's name is nobody's id. The typed one stands in, if nobody else typed it."""
    unshared = _ids_typed_once(work)
    for job in work:
        is_unnamed = names_only_the_set(job.file.path, set_name) and not job.file.credited
        if not is_unnamed or job.row.student.answers_to(job.typed_id):
            continue
        job.is_trusted = normal_id(job.typed_id) in unshared
        note = f"{job.file} is named for no student; rename it to its owner's id"
        if job.is_trusted:
            job.row.notes.append(f"{note}. Its problems were drawn for {job.typed_id[:60]!r}")
        else:
            job.row.flag("no id", note)


def _ids_typed_once(work: list[Job]) -> set[str]:
    typed = Counter(normal_id(job.typed_id) for job in work if job.typed_id)
    return {typed_id for typed_id, count in typed.items() if count == 1}


def _came_together(one: Upload, other: Upload) -> bool:
    return not set(one.downloads).isdisjoint(other.downloads)


def _is_tied(one: Upload, other: Upload) -> bool:
    return (one.number, one.modified) == (other.number, other.modified)


def _tell_refusal(row: Row, status: str, file: Upload, why: Ungradable) -> None:
    kept = "" if file.fault else f" (kept as {file.kept})"
    row.flag(status, f"{file} was not graded: {why}{kept}", f"{file.name} was not graded: {why}.")


def _by_path(files: list[Upload], notebook: Upload) -> dict[str, Upload]:
    """Of two files with one path, the newer keeps it. A file in no folder joins the notebook."""
    paths: dict[str, Upload] = {}
    for file in [each for each in files if each.digest]:
        folder = file.folder if "/" in file.path else notebook.folder
        path = posixpath.join(folder, file.name)
        if paths.get(path, file).digest != file.digest:
            path = posixpath.join(folder, f"{file.digest[:6]}-{file.name}")
        paths.setdefault(path, file)
        # Canvas turns a second upload of mine.py into mine-1.py.
        original = re.sub(r"-\d+(?=\.\w+$)", "", file.name)
        is_taken = any(each.name == original and _came_together(each, file) for each in files)
        if file.canvas and not is_taken:
            paths.setdefault(posixpath.join(folder, original), file)
    return paths
