"""What the instructor is told about each student's run, and about the class."""

from dataclasses import replace

from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.intake.choosing import Job
from notes_tools.grading.reports.rows import Row, Run
from notes_tools.grading.store.gradebook import Course
from notes_tools.grading.store.memory import Memory


def finish_rows(rows: list[Row], known: Memory, course: Course) -> None:
    """Give earlier marks to the rows that the grader failed on, and note who is late."""
    late = known.roster.late_ids()
    for row in rows:
        if "grader error" in row.troubles and row.entry in course.runs:
            row.notes.append(f"the marks are those of {course.runs[row.entry].file}, from before")
            course.fill(row)
        if row.uploads and row.student.id in late:
            row.is_late = True


def describe_job(job: Job, course: Course) -> None:
    """Fill the student's row with marks and notes, and store any change of their name or file."""
    row = job.row
    run = course.runs[row.entry]
    current = replace(run, **vars(row.student), file=str(job.file))
    if current != run:
        course.name(row.entry, row.student)
        course.record(row.entry, current)
    course.fill(row)
    row.explain(run, course.problem_set.max_points)
    _flag_other_id_or_key(job, run, course.problem_set)


def _flag_other_id_or_key(job: Job, run: Run, problem_set: ProblemSet) -> None:
    """Note if the notebook gives another id or key than the one that it was graded with.

    That is a trouble, and the student is told, only if they attempted a problem and failed it.
    """
    errors = [run.errors[cell] for cell in problem_set.max_points if cell in run.errors]
    suffered = any(error != "NotImplementedError" for error in errors)

    def flag(trouble: str, note: str) -> None:
        if suffered:
            job.row.flag(trouble, f"the {note}", f"Your {note}.")
        else:
            job.row.notes.append(f"the {note}")

    if job.typed_id != job.instance_id:
        typed = f"the id {job.typed_id[:60]!r}" if job.typed_id else "no id"
        trouble = "id differs" if job.typed_id else ""
        flag(trouble, f"notebook gives {typed}; its problems were drawn for {job.instance_id!r}")
    if job.typed_key not in (None, problem_set.key):
        key = str(job.typed_key)[:60]
        flag("key differs", f"notebook has the course key {key!r}, not this course's")


def class_warnings(rows: list[Row], course: Course) -> list[str]:
    """List what the instructor should know about the class as a whole."""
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
    return warnings + _unclaimed_marks(rows, course)


def _unclaimed_marks(rows: list[Row], course: Course) -> list[str]:
    """Warn of each entry in the gradebook that has marks given by hand, and now has no student."""
    warnings = []
    claimed = {row.entry for row in rows if row.marks}
    for entry in sorted(course.runs.keys() - claimed):
        if any(mark.by_hand is not None for mark in course.marks(entry).values()):
            file = course.runs[entry].file
            warnings.append(f"the marks given by hand to {file}, under {entry}, no longer count")
    return warnings
