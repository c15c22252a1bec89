"""Saying which grades differ from those of the last run."""

from collections import defaultdict

from notes_tools.grading.handouts.roles import label, problem_of
from notes_tools.grading.reports.rows import Row, Run, number

Reported = dict[str, dict[str, str]]  # by entry, then by problem
TOTAL = ""  # stands among the problems' names


def points_by_problem(row: Row) -> dict[str, str]:
    """Return a student's total and each problem's points, as the reports show them."""
    problems = defaultdict(list)
    for cell in sorted(row.marks):
        problems[problem_of(cell)].append(cell)
    points = {name: row.shown(cells) for name, cells in problems.items()}
    return {TOTAL: number(row.score)} | points


def changed_grades(
    rows: list[Row], runs: dict[str, Run], before: Reported
) -> tuple[list[str], Reported]:
    """Return a line for each student whose points changed, and what to compare with next time."""
    now = {row.entry: points_by_problem(row) for row in rows if row.marks}
    if not before:
        return [], now
    ids = {entry: run.id for entry, run in runs.items()}
    ids |= {row.entry: row.student.id for row in rows}
    lines = []
    for entry in dict.fromkeys([*now, *before]):
        old, new = before.get(entry, {}), now.get(entry, {})
        if old != new:
            lines.append(f"{ids[entry]}: {_change(old, new)}")
    return lines, now


def _change(old: dict[str, str], new: dict[str, str]) -> str:
    """Describe a change in one student's points, such as "7 -> 9 (Problem 2: 0 -> 2)"."""
    total = f"{old.get(TOTAL, 'no score')} -> {new.get(TOTAL, 'no score')}"
    if not old or not new:
        return total
    details = [
        f"{label(problem)}: {old.get(problem, 'absent')} -> {new.get(problem, 'dropped')}"
        for problem in dict.fromkeys([*old, *new])
        if problem != TOTAL and old.get(problem) != new.get(problem)
    ]
    return f"{total} ({', '.join(details)})" if details else total
