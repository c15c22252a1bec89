"""The way back to Moodle. Only final grades go: its gradebook import erases with a blank."""

from notes_tools.grading.files import Table, as_text
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.intake.naming import MOODLE
from notes_tools.grading.intake.roster import Roster
from notes_tools.grading.reports.rows import Row

USER_FIELDS = {"email": "Email address", "number": "ID number", "login": "Username"}


def gradebook_table(rows: list[Row], roster: Roster, column: str, warnings: list[str]) -> Table:
    """Make the table that Moodle's gradebook imports, by the kind of id that most students have.

    It has one kind throughout, because the import stops at the first id that it does not know.
    """
    counts = {kind: sum(kind in each.ids for each in roster.students) for kind in USER_FIELDS}
    kind = max(counts, key=counts.__getitem__)
    if not counts[kind]:
        return []
    final = [row for row in rows if row.final]
    if lacking := [row.student.id for row in final if kind not in row.student.ids]:
        warnings.append(f"moodle.csv leaves out {', '.join(lacking)}: no {USER_FIELDS[kind]}")
    return [
        [USER_FIELDS[kind], as_text(column)],
        *([as_text(row.student.ids[kind]), row.final] for row in final if kind in row.student.ids),
    ]


def worksheet_table(
    rows: list[Row], roster: Roster, problem_set: ProblemSet, warnings: list[str]
) -> Table:
    """Make Moodle's grading worksheet, with each final grade filled in.

    It keeps the roster's own rows, since Moodle looks for its headers in the teacher's language.
    """
    layout = roster.worksheet
    assert layout and layout.grade
    if layout.maximum:
        first_row = next(iter(roster.rows.values()))
        warnings += problem_set.warnings_if_out_of(first_row[layout.maximum], "Moodle")
    if excess := [row.student.id for row in rows if row.final and row.score > problem_set.total]:
        warnings.append(f"extra credit takes {', '.join(excess)} past the assignment's maximum")
    table = [roster.header[: layout.end]]
    for row in rows:
        if grade := row.final:
            given = roster.rows[row.student.id]
            fields = [value if value == "-" else as_text(value) for value in given]
            table.append([*fields[: layout.grade], grade, *fields[layout.grade + 1 : layout.end]])
    return table


def feedback_name(row: Row, set_name: str) -> str | None:
    """Return a path for the feedback in the student's own folder, if they have one.

    Moodle finds the student by the number in the folder's name.
    """
    for upload in row.uploads:
        if named := MOODLE.fullmatch(upload.top):
            folder = upload.top if "/" in upload.path else upload.top[: named.start("rest")]
            return f"{folder}/{set_name}-feedback.html"
    return None
