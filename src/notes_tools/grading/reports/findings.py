"""What the instructor is told about each student's run, and about the class."""

from dataclasses import replace

from notes_tools.grading.intake.choosing import (
    Job,
)
from notes_tools.grading.reports.rows import Row
from notes_tools.grading.store.gradebook import (
    Course,
)
from notes_tools.grading.store.memory import Memory


def finish_rows(rows: list[Row], known: Memory, course: Course) -> None:
    late = known.roster.late_ids()
    for row in rows:
        if "grader error" in row.troubles and row.entry in course.runs:
            row.notes.append(f"the marks are those of {course.runs[row.entry].file}, from before")
            course.fill(row)
        if row.uploads and row.student.id in late:
            row.is_late = True


def describe_job(job: Job, course: Course) -> None:
    row, run = job.row, course.runs[job.row.entry]
    current = replace(run, **vars(row.student), file=str(job.file))
    if current != run:
        course.name(row.entry, row.student)
        course.record(row.entry, current)
    course.fill(row)
    row.explain(run, course.problem_set.max_points)
    # Another id or key matters only to a student who attempted a problem and failed its test.
    suffered = any(
        run.errors.get(cell, "NotImplementedError") != "NotImplementedError"
        for cell in course.problem_set.max_points
    )
    if job.typed_id != job.instance_id:
        typed = f"the id {job.typed_id[:60]!r}" if job.typed_id else "no id"
        note = f"notebook gives {typed}; its problems were drawn for {job.instance_id!r}"
        told = f"Your {note}." if suffered else ""
        row.flag("id differs" if suffered and job.typed_id else "", f"the {note}", told)
    if job.typed_key not in (None, course.problem_set.key):
        note = f"notebook has the course key {str(job.typed_key)[:60]!r}, not this course's"
        told = f"Your {note}." if suffered else ""
        row.flag("key differs" if suffered else "", f"the {note}", told)


def class_warnings(rows: list[Row], course: Course) -> list[str]:
    warnings = []
    if count := sum("id differs" in row.troubles for row in rows):
        warnings.append(
            f"notebooks that give an id which is not known to be their owner's: {count}. Their "
            "certificates may fail, which is right for a copy. If the ids are the students' own, "
            "give a --roster with a column of them, as a gradebook's export has, and run again"
        )
    runs = {row.student.id: course.runs[row.entry] for row in rows if row.marks}
    for edition in sorted({run.edition for run in runs.values()} - {""}):
        ids = [id for id, run in runs.items() if run.edition == edition]
        who = "everyone" if len(ids) == len(runs) else ", ".join(ids)
        warnings.append(f"{who} answered an earlier handout, whose tests are in {edition}")
    if unsolved := sorted({cell for run in runs.values() for cell in run.unsolved}):
        warnings.append(
            f"the source's own solution fails {', '.join(unsolved)}; is the test right?"
        )
    if lacking := sorted({cell for run in runs.values() for cell in run.dropped + run.unknown}):
        names = ", ".join(lacking)[:300]
        warnings.append(
            f"notebooks have cells that the source lacks, and that earn nothing: {names}"
        )
    for entry in sorted(course.runs.keys() - {row.entry for row in rows if row.marks}):
        if any(mark.by_hand is not None for mark in course.marks(entry).values()):
            file = course.runs[entry].file
            warnings.append(f"the marks given by hand to {file}, under {entry}, no longer count")
    return warnings
