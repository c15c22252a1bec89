"""The score in a handout: each check says its points, and a last cell adds them up.

The points are read from the cells' metadata, so the score cannot disagree with the marking.
"""

import ast
import contextlib
import json
import re
import textwrap

from nbformat import NotebookNode, v4
from nbgrader.utils import is_solution

from notes_lib.course.scoring import label
from notes_tools.grading.handouts.roles import SCORE, carries_points, grade_id, is_test

HEADING = """\
## Your score

Save the notebook, and run this cell. It lists what each check last said, and which proofs are \
still empty."""
LINE_WIDTH = 79  # of the score's code
# Not locked, for `nbgrader autograde` stops at a locked cell that the source lacks.
NO_ROLE = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}


def asks_for_score(source: NotebookNode) -> bool:
    return any("scoring.begin(" in cell.source for cell in source.cells if cell.cell_type == "code")


def add_score(master: NotebookNode) -> None:
    """Append the score, and keep an unanswered or broken answer from stopping Run All."""
    for cell in filter(is_solution, master.cells):
        if cell.cell_type == "code":
            cell.source = re.sub(r"(?m)\n^raise NotImplementedError\(\)$", "", cell.source)
            cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "raises-exception"})
    with_points = list(filter(carries_points, master.cells))
    checks = _points_argument("checks", [cell for cell in with_points if is_test(cell)])
    proofs = _points_argument("proofs", [cell for cell in with_points if not is_test(cell)])
    code = "\n".join(["scoring.report(", *checks, *proofs, ")"])
    role = {"nbgrader": {"grade_id": SCORE, **NO_ROLE}, "editable": False}
    master.cells += [
        v4.new_markdown_cell(HEADING, id="score-heading"),
        v4.new_code_cell(code, id="score", metadata=role),
    ]


def _points_argument(keyword: str, cells: list[NotebookNode]) -> list[str]:
    """Write the lines of an argument such as checks={"Problem 1": 2}: one line, if it fits."""
    entries = [f"{_name(cell)}: {cell.metadata.nbgrader.points:g}" for cell in cells]
    line = f"    {keyword}={{{', '.join(entries)}}},"
    if len(line) <= LINE_WIDTH:
        return [line]
    return [f"    {keyword}={{", *(f"        {entry}," for entry in entries), "    },"]


def wrap_tests(released: NotebookNode) -> None:
    """Put each test in a `with scoring.check(...)` block, unless that would change its meaning."""
    for cell in filter(is_test, released.cells):
        head = f"with scoring.check({_name(cell)}, points={cell.metadata.nbgrader.points:g}):"
        test = _with_partial_credit(cell.source)
        wrapped = f"{head}\n{textwrap.indent(test, '    ')}"
        if _means_the_same(test, wrapped):
            cell.source = wrapped


def _with_partial_credit(test: str) -> str:
    """Wrap a test's last expression in `scoring.award`, if it may be a score.

    A `with` block has no last value, so the check would not otherwise see it.
    """
    with contextlib.suppress(SyntaxError, IndexError):
        last = ast.parse(test).body[-1]
        value = ast.get_source_segment(test, last) or ""
        before, _, after = test.rpartition(value)
        is_check = re.match(r"print\(|check_examples\(|ps\d\..*\bcheck", value, re.DOTALL)
        if isinstance(last, ast.Expr) and not is_check and not after.lstrip().startswith(";"):
            return f"{before}scoring.award({value}){after}"
    return test


def _name(cell: NotebookNode) -> str:
    """Return the cell's name for people, as a Python literal."""
    return json.dumps(label(grade_id(cell)))


def _means_the_same(test: str, wrapped: str) -> bool:
    """Tell whether the wrapped block holds exactly the statements of the test.

    It does not if the test is wholly hidden, or has a magic or a string of several lines.
    """
    try:
        [block] = ast.parse(wrapped).body
        inside = getattr(block, "body", [])
        return list(map(ast.dump, inside)) == list(map(ast.dump, ast.parse(test).body))
    except SyntaxError:
        return False
