"""The way back to Canvas. Its import erases a grade with a blank, so only final grades go."""

import re

from notes_tools.grading.files import Table, as_text
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.intake.roster import Roster
from notes_tools.grading.reports.rows import Row, number

ASSIGNMENT = re.compile(r"(?P<title>.*) \(\d+\)")  # the import finds it by that number


def grade_column(roster: Roster, wanted: str, set_name: str) -> str:
    """Find the header of the assignment that is wanted, or else of one named as the set is.

    A wanted one that fits no header, or several, is refused. If none is wanted or found, it is "".
    """
    assignments = filter(None, map(ASSIGNMENT.fullmatch, roster.header))
    titles = {found[0]: found["title"] for found in assignments}  # by the whole header
    if wanted and not titles:
        return wanted  # Canvas also finds an assignment by its exact title
    key = _plain(wanted or set_name)
    fitting = [header for header, title in titles.items() if key in map(_plain, (header, title))]
    if len(fitting) == 1:
        return fitting[0]
    if wanted:
        listed = ", ".join(map(repr, fitting or titles))
        raise ValueError(f"--grade-column {wanted!r} must name one of the roster's {listed}")
    return ""


def _plain(title: str) -> str:
    """Spell a title so that "Problem Set 2", "pset-2" and "ps2" are equal."""
    return re.sub(r"^(problemset|pset)", "ps", re.sub(r"[\W_]", "", title.casefold()))


def grade_table(
    rows: list[Row], roster: Roster, problem_set: ProblemSet, column: str, warnings: list[str]
) -> Table:
    """Make the table that Canvas imports, with each final grade under `column`."""
    if not column:
        listed = ", ".join(repr(header) for header in roster.header if ASSIGNMENT.fullmatch(header))
        hint = f". The roster has {listed}" if listed else ", as in Canvas's gradebook export"
        warnings.append(
            "canvas.csv was not written: name the assignment that it is to fill with --grade-column"
            + hint
        )
        return []
    most = number(problem_set.total)
    points_possible = dict(zip(roster.header, roster.points_possible, strict=False))
    warnings += problem_set.warnings_if_out_of(points_possible.get(column, ""), "Canvas")
    table = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", as_text(column)],
        ["Points Possible", "", "", "", "", most],
    ]
    for row in rows:
        fields = dict(zip(roster.header, roster.rows.get(row.student.id, []), strict=False))
        if fields.get(column, "").upper() == "EX":
            row.notes.append("is excused in Canvas, and so is left out of canvas.csv")
        elif row.final:
            table.append([*map(as_text, _identity(row)), "", row.final])
    return table


def _identity(row: Row) -> list[str]:
    """Fill in a student's fields Student, ID, SIS User ID and SIS Login ID.

    Canvas tries its own id, then the student number, the login and the name.
    """
    ids = row.student.ids
    plain = ids.get("number") or ids.get("file") or ids.get("id", "")  # "id" may not be Canvas's
    login = ids.get("login") or ids.get("email") or plain
    uploaded = [upload.owner.id for upload in row.uploads if upload.canvas]
    canvas_id = uploaded[0] if uploaded else ids.get("id", "")
    return [row.student.name, canvas_id, ids.get("sis", plain), login]


def feedback_name(row: Row) -> str | None:
    """Name the feedback as the student's own upload: Canvas finds them by its two numbers."""
    return next((upload.top for upload in row.uploads if upload.canvas and upload.number), None)
