"""The instructor's pages: who needs marking and how the class did, and the rubric."""

import statistics
from collections import Counter
from html import escape

from notes_tools.grading.handouts.release import ProblemSet, load_source
from notes_tools.grading.handouts.roles import carries_points, grade_id, is_test, label
from notes_tools.grading.reports.layout import bullets, page, shown_cell, table
from notes_tools.grading.reports.rows import AWAITING, Row, number

TO_MARK = ["Written", "Empty, but see other cells or files", "Untouched", "To recheck"]
ZERO_UNTOUCHED = (
    "<p>An untouched answer may stand in another answer’s cell, or in a comment in the code. So "
    "mark the others first; then <code>--zero-untouched</code> gives 0 to those left.</p>"
)


def summary(
    rows: list[Row],
    problem_set: ProblemSet,
    facts: list[str],
    warnings: list[str],
    changes: list[str],
) -> str:
    """Make the instructor's page: what is still to mark, the points, the notes and this run."""
    header, *problems = problem_statistics(rows, problem_set)
    noted = [row for row in rows if row.notes]
    parts = [
        f"<p>{escape(status_counts(rows))}</p>",
        f'<div class="attention">{bullets(warnings)}</div>' if warnings else "",
        "<h2>Still to mark</h2>",
        _still_to_mark(rows),
        "<h2>Points</h2>",
        _points(rows, problem_set),
        "<h2>Notes</h2>" if noted else "",
        table(["Student", "Notes"], ([_who(row), bullets(row.notes)] for row in noted)),
        "<h2>Problems</h2>",
        table(header, (list(map(escape, line)) for line in problems)),
        f"<h2>Changed by the last run</h2>{bullets(changes)}" if changes else "",
        "<h2>This run</h2>",
        bullets([*facts, "Each student’s page is in feedback/, and the rubrics in rubric.html."]),
    ]
    return page(f"{problem_set.name}: how the class did", parts, width="82rem")


def _who(row: Row) -> str:
    return escape(f"{row.student.name} ({row.student.id})" if row.student.name else row.student.id)


def _still_to_mark(rows: list[Row]) -> str:
    """Make a table of each student's answers that need a marker, without its empty columns."""
    lines = []
    for row in rows:
        written = [cell for cell in row.awaiting if cell not in row.elsewhere + row.untouched]
        stale = [cell for cell, mark in row.marks.items() if mark.stale]
        if row.awaiting or stale:
            kinds = [written, row.elsewhere, row.untouched, stale]  # as in TO_MARK
            fields = [escape(", ".join(map(label, cells))) for cells in kinds]
            lines.append([_who(row), *fields])
    if not lines:
        return "<p>Nothing.</p>"
    titles = ["Student", *TO_MARK]
    used = [at for at in range(len(titles)) if at == 0 or any(line[at] for line in lines)]
    header = [titles[at] for at in used]
    advice = ZERO_UNTOUCHED if "Untouched" in header else ""
    return table(header, ([line[at] for at in used] for line in lines)) + advice


def _points(rows: list[Row], problem_set: ProblemSet) -> str:
    """Make a table of each student's points by problem, with their total and status."""
    problems = problem_set.problems
    header = ["Student", *(escape(label(problem)) for problem in problems), "Total", "Status"]
    most = (number(problem_set.points_of(cells)) for cells in problems.values())
    lines = [["Out of", *most, number(problem_set.total), ""]]
    for row in rows:
        each = (
            row.shown(cells).replace(AWAITING, "<mark>to mark</mark>")
            for cells in problems.values()
        )
        total = f"{number(row.score)}&nbsp;so&nbsp;far" if row.awaiting else number(row.score)
        status = f"{row.progress}, late" if row.is_late else row.progress
        lines.append([_who(row), *each, total if row.marks else "", escape(status)])
    return table(header, lines)


def status_counts(rows: list[Row]) -> str:
    """Say in a sentence how many students have each status."""
    counts = Counter(row.progress for row in rows).most_common()
    return f"Students: {len(rows)} ({', '.join(f'{n} {status}' for status, n in counts)})."


def problem_statistics(rows: list[Row], problem_set: ProblemSet) -> list[list[str]]:
    """Return a header and a line for each problem, over the students who have a mark for it."""
    lines = [["Problem", "Out of", "Mean", "Median", "Full marks", "Zero", "To mark"]]
    for problem, cells in problem_set.problems.items():
        most = problem_set.points_of(cells)
        everyone = [row.points(cells) for row in rows if row.marks]
        marked = [points for points in everyone if points is not None]
        mean = number(statistics.mean(marked)) if marked else "-"
        median = number(statistics.median(marked)) if marked else "-"
        full_marks = sum(points >= most for points in marked)
        counts = [full_marks, marked.count(0), everyone.count(None)]
        lines.append([label(problem), number(most), mean, median, *map(str, counts)])
    return lines


def rubric(problem_set: ProblemSet) -> str:
    """Make the marker's page: each hand-marked cell of the source, under its question."""
    cells = load_source(problem_set.path).cells
    parts = []
    for before, cell in zip([None, *cells], cells, strict=False):
        if carries_points(cell) and not is_test(cell):
            name = grade_id(cell)
            if before and before.cell_type == "markdown":
                parts.append(shown_cell(before))
            most = number(problem_set.max_points[name])
            parts += [
                f"<h3>Solution to {escape(label(name))}, out of {most}</h3>",
                shown_cell(cell),
            ]
    return page(f"{problem_set.name}: model solutions and rubrics", parts)
