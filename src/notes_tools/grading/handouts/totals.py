"""Keep the points that a set's text states equal to those of its cells."""

import re
from collections import defaultdict

from nbformat import NotebookNode

from notes_tools.grading.handouts.roles import carries_points, grade_id, is_students, problem_of

WORDS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_SET = re.compile(r"has \w+ problems?, is worth [\d.]+ points?")
PROBLEM_HEADING = re.compile(r"(?m)^(## Problem (\d+)\..*\n+\*.*?)[\d.]+ points?(\.\*)$")


def state_totals(source: NotebookNode) -> None:
    """Correct the opening sentence, and the line in italics under each problem's heading."""
    points: dict[str, float] = defaultdict(float)
    for cell in filter(carries_points, source.cells):
        points[problem_of(grade_id(cell))] += cell.metadata.nbgrader.points
    count = WORDS[len(points)] if len(points) < len(WORDS) else str(len(points))
    whole = f"has {_counted(count, 'problem')}, is worth {_points(sum(points.values()))}"

    def corrected(heading: re.Match[str]) -> str:
        problem = f"p{heading[2]}"
        if problem not in points:
            return heading[0]
        return heading[1] + _points(points[problem]) + heading[3]

    for cell in source.cells:
        if cell.cell_type == "markdown" and not is_students(cell):
            cell.source = PROBLEM_HEADING.sub(corrected, _SET.sub(whole, cell.source))


def _points(number: float) -> str:
    return _counted(f"{number:g}", "point")


def _counted(number: str, noun: str) -> str:
    """Put a noun after a number, in the plural unless the number is one."""
    return f"{number} {noun}" if number in ("1", "one") else f"{number} {noun}s"
