"""The way back to Moodle. Only final grades go: its gradebook import erases with a blank."""

from notes_tools.grading.files import Table, as_text
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.intake.naming import MOODLE
from notes_tools.grading.intake.roster import Roster
from notes_tools.grading.reports.rows import Row

USER_FIELDS = {"email": "Email address", "number": "ID number", "login": "Username"}


def gradebook_table(rows: list[Row], roster: Roster, column: str, warnings: list[str]) -> Table:
    """One kind of id throughout, because the import stops at the first that it does not know."""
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
    """The roster's own rows, since Moodle looks for its headers in the teacher's language."""
    layout = roster.worksheet
    assert layout and layout.grade
    if layout.maximum:
        theirs = next(iter(roster.rows.values()))[layout.maximum]
        warnings += problem_set.warnings_if_out_of(theirs, "Moodle")
    if excess := [row.student.id for row in rows if row.final and row.score > problem_set.total]:
        warnings.append(f"extra credit takes {', '.join(excess)} past the assignment's maximum")
    table = [roster.header[: layout.end]]
    for row in rows:
        if grade := row.final:
            fields = [f if f == "-" else as_text(f) for f in roster.rows[row.student.id]]
            table.append([*fields[: layout.grade], grade, *fields[layout.grade + 1 : layout.end]])
    return table


def feedback_name(row: Row, set_name: str) -> str | None:
    """In the student's own folder: Moodle finds them by the number in it."""
    for upload in row.uploads:
        if named := MOODLE.fullmatch(upload.top):
            folder = upload.top if "/" in upload.path else upload.top[: named.start("rest")]
            return f"{folder}/{set_name}-feedback.html"
    return None
