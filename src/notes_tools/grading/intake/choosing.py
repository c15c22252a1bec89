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
        """The id for which the student's problems are drawn.

        It is the typed one if that is the student's, their team's or trusted, so never a
        classmate's.
        """
        student = self.row.student
        team = map(normal_id, self.file.team)
        is_own = student.answers_to(self.typed_id) or normal_id(self.typed_id) in team
        return self.typed_id if is_own or self.is_trusted else student.id


def choose(submission: Submission, row: Row, editions: Editions) -> Job | None:
    """Make a job of the newest notebook that can be graded, and tell the row of the other files."""
    files = newest_first(submission.files)
    row.uploads = files
    if not submission.on_roster:
        row.flag("not on roster", f"{files[0]} matches nobody on the roster, or two people")
    refused: dict[Upload, Ungradable] = {}
    for file in files:
        if not file.is_notebook:
            continue
        try:
            notebook = read_notebook(file.read(), editions.current, *editions.earlier)
        except Ungradable as refusal:
            refused[file] = refusal
            continue
        others = _settle_on(file, files, refused, row)
        typed_id = assigned(notebook, "STUDENT_ID") or ""
        return Job(row, file, others, typed_id.strip(), assigned(notebook, "COURSE_KEY"))
    _tell_none_gradable(files, refused, row)
    return None


def _tell_none_gradable(files: list[Upload], refused: dict[Upload, Ungradable], row: Row) -> None:
    """Give the row the status of its first refusal, or "missing", and a note on every file."""
    no_notebook = Ungradable("unreadable", "it is not a notebook")
    refused = refused | {file: no_notebook for file in files if not file.is_notebook}
    statuses = [why.status for why in refused.values()]
    row.troubles.insert(0, statuses[0] if statuses else "missing")
    for file, why in refused.items():
        _tell_refusal(row, "", file, why)


def _settle_on(
    chosen: Upload, files: list[Upload], refused: dict[Upload, Ungradable], row: Row
) -> dict[str, Upload]:
    """Tell the row which file is graded. Returns those that the marker sees beside it, by path."""
    row.uploads = [chosen, *(each for each in files if each is not chosen)]
    row.is_late = any(each.is_late for each in files if each is chosen or not each.is_notebook)
    for newer, why in refused.items():
        status = "" if _came_together(chosen, newer) else "newest not graded"
        _tell_refusal(row, status, newer, why)
    rivals = [each for each in files if each.is_notebook and each.digest != chosen.digest]
    twins = _tell_of_rivals(chosen, [each for each in rivals if each not in refused], row)
    beside = [each for each in files if not each.is_notebook or each in twins or each in refused]
    others = _by_path(beside, chosen)
    if others:
        names = dict.fromkeys(each.name for each in beside)
        row.notes.append(f"also handed in: {', '.join(names)}")
    return others


def _tell_of_rivals(chosen: Upload, rivals: list[Upload], row: Row) -> list[Upload]:
    """Tell the row of the notebooks passed over. Returns those that are not clearly older."""
    twins = [each for each in rivals if _came_together(chosen, each) or _is_tied(chosen, each)]
    if twins:
        names = ", ".join(map(str, twins))
        row.flag("duplicate files", f"{chosen} is the latest and was graded, not {names}")
    if replaced := [each for each in rivals if each not in twins]:
        kept = ", ".join(each.kept for each in replaced)
        row.notes.append(f"{chosen} ({chosen.kept}) is the newest upload; it replaces {kept}")
    return twins


def trust_anonymous_ids(work: list[Job]) -> None:
    """Trust the id that an anonymous student typed, if nobody else typed it.

    Blind marking hides the id that a student knows, so there is nothing to compare it with.
    """
    unshared = _ids_typed_once(work)
    for job in work:
        student = job.row.student
        is_anonymous = not student.name and set(student.ids) == {"participant"}
        job.is_trusted = is_anonymous and normal_id(job.typed_id) in unshared
        if is_anonymous and " " in job.file.owner.name:  # a hidden name is one word
            job.row.notes.append(f"only the number in {job.file.top} was matched; is it a group's?")


def trust_unnamed_files(work: list[Job], set_name: str) -> None:
    """Decide whose problems a file such as ps2.ipynb is graded on, as its name has no student.

    The id typed inside is trusted if nobody else typed it. Otherwise the row is flagged.
    """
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
    """Were the two files ever in the same download?"""
    return not set(one.downloads).isdisjoint(other.downloads)


def _is_tied(one: Upload, other: Upload) -> bool:
    return (one.number, one.modified) == (other.number, other.modified)


def _tell_refusal(row: Row, status: str, file: Upload, why: Ungradable) -> None:
    """Tell the instructor and the student why a file was not graded."""
    kept = "" if file.fault else f" (kept as {file.kept})"
    row.flag(status, f"{file} was not graded: {why}{kept}", f"{file.name} was not graded: {why}.")


def _by_path(files: list[Upload], notebook: Upload) -> dict[str, Upload]:
    """Give each readable file the path at which the notebook's code would look for it.

    Of two files with one path, the newer keeps it. A file in no folder joins the notebook.
    """
    paths: dict[str, Upload] = {}
    for file in files:
        if not file.digest:
            continue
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
