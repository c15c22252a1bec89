"""The one file that takes a class's grades to its platform."""

from notes_tools.grading.files import Table
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.platforms import canvas, moodle
from notes_tools.grading.reports.rows import Row
from notes_tools.grading.store.memory import Memory

CANVAS = "canvas.csv"
MOODLE = "moodle.csv"
WORKSHEET = "moodle-worksheet.csv"


def grade_file(
    rows: list[Row], known: Memory, problem_set: ProblemSet, warnings: list[str]
) -> tuple[str, Table]:
    """Return the name and the table of the file of grades, and remember that it was used.

    The table is empty if there is nothing to write.
    """
    roster = known.roster
    column = known.options.get("grade_column", "")
    route = _route(known)
    if known.route == WORKSHEET and route != WORKSHEET:
        warnings.append("this class goes back by Moodle's worksheet: give that as --roster again")
        return WORKSHEET, []
    if route == WORKSHEET:
        table = moodle.worksheet_table(rows, roster, problem_set, warnings)
        if known.options.pop("grade_column", ""):
            warnings.append("--grade-column is not used: a worksheet belongs to one assignment")
        if known.route == MOODLE:
            warnings.append(
                f"{WORKSHEET} replaces {MOODLE}. If you have imported that, clear the overrides in "
                "Moodle's gradebook, or Moodle will skip those students in the worksheet"
            )
    elif route == CANVAS:
        if column := canvas.grade_column(roster, column, problem_set.name):
            known.options["grade_column"] = column  # with its number, which a later roster may lack
        table = canvas.grade_table(rows, roster, problem_set, column, warnings)
    else:
        table = moodle.gradebook_table(rows, roster, column or problem_set.name, warnings)
    if table:
        known.route = route
    return route, table


def _route(known: Memory) -> str:
    """Name the file that suits the platform, as told from the roster, uploads and options."""
    roster = known.roster
    if roster.worksheet and roster.worksheet.grade:
        return WORKSHEET
    if roster.is_from_canvas or any(upload.canvas for upload in known.uploads):
        return CANVAS
    is_moodles = "ID number" in roster.header or any(
        "participant" in upload.owner.ids for upload in known.uploads
    )
    return CANVAS if "grade_column" in known.options and not is_moodles else MOODLE
