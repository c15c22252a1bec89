"""Saying which grades differ from those of the last run."""

from collections import defaultdict

from notes_tools.grading.handouts.roles import label, problem_of
from notes_tools.grading.reports.rows import Row, Run, number

Reported = dict[str, dict[str, str]]  # by entry, then by problem


def points_by_problem(row: Row) -> dict[str, str]:
    """With the total under the empty name."""
    problems = defaultdict(list)
    for cell in sorted(row.marks):
        problems[problem_of(cell)].append(cell)
    return {"": number(row.score)} | {name: row.shown(cells) for name, cells in problems.items()}


def changed_grades(
    rows: list[Row], runs: dict[str, Run], before: Reported
) -> tuple[list[str], Reported]:
    """A line for each student whose points changed, and what to compare with next time."""
    now = {row.entry: points_by_problem(row) for row in rows if row.marks}
    ids = {entry: run.id for entry, run in runs.items()} | {r.entry: r.student.id for r in rows}
    lines = []
    for entry in dict.fromkeys([*now, *before]) if before else []:
        old, new = before.get(entry, {}), now.get(entry, {})
        if old != new:
            details = [
                f"{label(problem)}: {old.get(problem, 'absent')} -> {new.get(problem, 'dropped')}"
                for problem in dict.fromkeys([*old, *new])
                if problem and old and new and old.get(problem) != new.get(problem)
            ]
            total = f"{old.get('', 'no score')} -> {new.get('', 'no score')}"
            lines.append(f"{ids[entry]}: {total}" + (f" ({', '.join(details)})" if details else ""))
    return lines, now
