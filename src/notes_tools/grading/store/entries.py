"""Which of the gradebook's entries, with its marks, belongs to each student of this run."""

from pathlib import Path

from notes_tools.grading.files import safe_name
from notes_tools.grading.intake.naming import owner_of, upload_number
from notes_tools.grading.intake.people import Student, likeness, pair_up
from notes_tools.grading.intake.uploads import Upload, opener
from notes_tools.grading.reports.rows import Row, Run
from notes_tools.grading.store.gradebook import course_path


def student_of(run: Run) -> Student:
    return Student(run.id, run.name, run.ids)


def assign_entries(rows: list[Row], runs: dict[str, Run], renamed: dict[str, str]) -> None:
    """Give each row an entry in the gradebook: an earlier one with its marks, or else a new one.

    Marks follow the file that they were given to, and failing that the person. `renamed` gives
    the new path of each file that has been renamed.
    """
    taken = set()
    for place, entry in [*_claims_by_file(rows, runs, renamed), *_claims_by_person(rows, runs)]:
        if not rows[place].entry and entry not in taken:
            rows[place].entry = entry
            taken.add(entry)
    _name_new_entries(rows, runs)


def _claims_by_file(
    rows: list[Row], runs: dict[str, Run], renamed: dict[str, str]
) -> list[tuple[int, str]]:
    """Pair a row's index with each entry that was graded on one of its files.

    A row's newest file counts first, and then how sure it is that the person is the same.
    """
    by_file: dict[tuple[str, str], list[str]] = {}
    for entry, run in runs.items():
        path = renamed.get(run.file, run.file)
        by_file.setdefault((path, run.digest), []).append(entry)
    claims = []
    for place, row in enumerate(rows):
        for age, upload in enumerate(row.uploads):
            for entry in by_file.get((upload.path, upload.digest), []):
                sureness = likeness(student_of(runs[entry]), row.student)
                if sureness or not upload.team:  # a team's file does not tell its members apart
                    claims.append((age, -sureness, place, entry))
    return [(place, entry) for _, _, place, entry in sorted(claims)]


def _claims_by_person(rows: list[Row], runs: dict[str, Run]) -> list[tuple[int, str]]:
    """Pair a row's index with the entry that is of the same person, if there is one."""
    entries = list(runs)
    pairs = pair_up(list(map(student_of, runs.values())), [row.student for row in rows])
    return [(place, entries[old]) for place, old in pairs.items()]


def _name_new_entries(rows: list[Row], runs: dict[str, Run]) -> None:
    """Give each row that has no entry yet a new one, named for the student's id."""
    used = set(map(str.casefold, runs))  # some file systems ignore case
    for row in rows:
        if not row.entry:
            row.entry = safe_name(row.student.id)
            while row.entry.casefold() in used:
                row.entry += "_"
            used.add(row.entry.casefold())


def unlisted_uploads(out: Path, name: str, runs: dict[str, Run]) -> list[Upload]:
    """Make uploads of the files that the first release graded. It kept them, but no list."""
    uploads = []
    for entry, run in runs.items():
        path = course_path(out, "submitted", entry, name)
        if not run.evidence and path.exists():
            parts = tuple(run.file.split("/"))
            owner = owner_of(parts)
            upload = Upload(
                run.file, run.digest, owner, is_notebook=True, modified=path.stat().st_mtime
            )
            upload.number = upload_number(parts[0], owner)
            upload.credited = student_of(run) if run.ids != owner.ids else None
            upload.open = opener(path)
            uploads.append(upload)
    return uploads
