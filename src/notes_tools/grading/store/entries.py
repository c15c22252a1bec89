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
    """Marks follow the file that they were given to, and failing that the person.

    `renamed` gives the new path of each file that has been renamed.
    """
    claims = []
    by_file: dict[tuple[str, str], list[str]] = {}
    for entry, run in runs.items():
        by_file.setdefault((renamed.get(run.file, run.file), run.digest), []).append(entry)
    for place, row in enumerate(rows):
        for age, upload in enumerate(row.uploads):
            for entry in by_file.get((upload.path, upload.digest), []):
                sureness = likeness(student_of(runs[entry]), row.student)
                if sureness or not upload.team:
                    claims.append((0, age, -sureness, place, entry))
    entries = list(runs)
    pairs = pair_up(list(map(student_of, runs.values())), [row.student for row in rows])
    claims += [(1, 0, 0, place, entries[old]) for place, old in pairs.items()]
    taken = set()
    for *_, place, entry in sorted(claims):
        if not rows[place].entry and entry not in taken:
            rows[place].entry = entry
            taken.add(entry)
    used = set(map(str.casefold, runs))  # some file systems ignore case
    for row in rows:
        if not row.entry:
            row.entry = safe_name(row.student.id)
            while row.entry.casefold() in used:
                row.entry += "_"
            used.add(row.entry.casefold())


def unlisted_uploads(out: Path, name: str, runs: dict[str, Run]) -> list[Upload]:
    """The files that the first release graded. It kept them, but no list of uploads."""
    uploads = []
    for entry, run in runs.items():
        if not run.evidence and (path := course_path(out, "submitted", entry, name)).exists():
            parts = tuple(run.file.split("/"))
            owner = owner_of(parts)
            upload = Upload(run.file, run.digest, owner, True, path.stat().st_mtime)
            upload.number = upload_number(parts[0], owner)
            upload.credited = student_of(run) if run.ids != owner.ids else None
            upload.open = opener(path)
            uploads.append(upload)
    return uploads
