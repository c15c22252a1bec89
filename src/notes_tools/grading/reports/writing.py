"""Writing every report into the output folder: the grades, the pages and the platforms' files."""

import contextlib
import zipfile
from dataclasses import dataclass, field

import nbformat

from notes_lib.files import draft_of, write_file
from notes_tools.grading.files import Table, as_text, safe_name, write_csv
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.platforms import canvas, moodle
from notes_tools.grading.platforms.routes import grade_file
from notes_tools.grading.reports import summary
from notes_tools.grading.reports.feedback import feedback, feedback_notebook
from notes_tools.grading.reports.rows import Row, number
from notes_tools.grading.store.gradebook import Course
from notes_tools.grading.store.memory import Memory

USES = {
    "canvas.csv": "Canvas: Grades > Import",
    "feedback-canvas.zip": "Canvas: the assignment's Re-Upload Submissions",
    "moodle.csv": "Moodle: Grades > Import > CSV file",
    "moodle-worksheet.csv": "Moodle: the assignment's Upload grading worksheet",
    "feedback-moodle.zip": "Moodle: the assignment's Upload multiple feedback files in a zip",
}


@dataclass
class Report:
    """The outcome of one run over a class."""

    problem_set: ProblemSet
    rows: list[Row]
    facts: list[str]  # the settings that this run had
    warnings: list[str]
    ran: int = 0  # notebooks
    changes: list[str] = field(default_factory=list)  # of grades, since the last run
    exports: list[str] = field(default_factory=list)  # a line about each file for a platform


def write_reports(report: Report, known: Memory, course: Course) -> None:
    """Write every report, and list in `report.exports` those that go to a platform."""
    rows = report.rows
    out = course.out
    problem_set = course.problem_set
    if held := [f"{row.student.id} ({row.status})" for row in rows if row.is_held_back]:
        report.warnings.append(f"left out of the files for Canvas and Moodle: {', '.join(held)}")
    for name in [*USES, "canvas-written.csv"]:  # no export of an earlier run may be left
        (out / name).unlink(missing_ok=True)
    write_csv(out / "grades.csv", grades_table(rows, problem_set))
    name, table = grade_file(rows, known, problem_set, report.warnings)
    students_in = _write_feedback(rows, course)
    if table:
        write_csv(out / name, table)
        header_rows = 2 if name == "canvas.csv" else 1
        students_in[name] = len(table) - header_rows
    page = summary.summary(rows, problem_set, report.facts, report.warnings, report.changes)
    write_file(out / "summary.html", page)
    write_file(out / "rubric.html", summary.rubric(problem_set))
    report.exports = [
        f"{name:<21}{students_in[name]:>4} of {len(rows)} students   {use}"
        for name, use in USES.items()
        if name in students_in
    ]


def grades_table(rows: list[Row], problem_set: ProblemSet) -> Table:
    """Make the table of grades.csv, with a line for each student."""
    problems = problem_set.problems
    most = number(problem_set.total)
    table = [["student_id", "name", "score", "max_score", "status", *problems, "late"]]
    for row in rows:
        identity = map(as_text, [row.student.id, row.student.name])
        points = map(row.shown, problems.values())
        late = "yes" if row.is_late else ""
        table.append([*identity, number(row.score), most, row.status, *points, late])
    return table


def _write_feedback(rows: list[Row], course: Course) -> dict[str, int]:
    """Write a page for everyone, and a zip for each platform. Returns each zip's count of files."""
    problem_set = course.problem_set
    folder = course.out / "feedback"
    for old_page in folder.glob("*.html"):  # its name may be another student's by now
        old_page.unlink()
    archives: dict[str, zipfile.ZipFile] = {}
    with contextlib.ExitStack() as stack:

        def add(archive: str, name: str, text: str) -> None:
            if archive not in archives:
                draft = stack.enter_context(draft_of(course.out / archive))
                opened = zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED)
                archives[archive] = stack.enter_context(opened)
            archives[archive].writestr(name, text.encode(errors="replace"))

        for row in rows:
            path = course.path("autograded", row.entry)
            cells = nbformat.read(path, as_version=4).cells if row.marks and path.exists() else []
            comments = course.comments(row.entry) if row.marks else {}
            page = feedback(row, cells, comments, problem_set)
            write_file(folder / f"{safe_name(row.student.id)}.html", page)
            if row.is_held_back:
                continue
            if name := canvas.feedback_name(row):
                notebook = feedback_notebook(row, cells, comments, problem_set)
                add("feedback-canvas.zip", name, notebook)
            if name := moodle.feedback_name(row, problem_set.name):
                add("feedback-moodle.zip", name, page)
    return {name: len(archive.namelist()) for name, archive in archives.items()}
