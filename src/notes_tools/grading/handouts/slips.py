"""Slips in a source that would leave a secret in its handout."""

import re
from urllib.parse import unquote

from nbformat import NotebookNode

from notes_tools.grading.handouts.roles import carries_points, grade_id, problem_of
from notes_tools.grading.handouts.totals import PROBLEM_HEADING

_MISSPELT = re.compile(
    r"(?im)^\W*(?:begin|start|end)[ _-]*(?:solution|hidden[ _-]*test|mark ?scheme)\w*.{0,8}$"
)
_RUBRIC = re.compile(r"(?m)^\*\*Rubric\.\*\*")


def refuse_slips(name: str, handout: NotebookNode) -> None:
    """Raise ValueError at the first cell of the handout that shows a slip in its source."""
    with_points = {problem_of(grade_id(cell)) for cell in filter(carries_points, handout.cells)}
    for number, cell in enumerate(handout.cells, start=1):
        if slip := _slip(cell.source, with_points):
            raise ValueError(f"{name}, cell {number}: {slip}")


def _slip(text: str, with_points: set[str]) -> str:
    """Describe the slip that a cell's text shows, or return "" if there is none."""
    if marker := _MISSPELT.search(text):
        return (
            f"`{marker[0].strip()}` would hide nothing from students. The markers are exactly "
            "`### BEGIN SOLUTION`, `### BEGIN HIDDEN TESTS`, and the same with END"
        )
    if _RUBRIC.search(text):
        return (
            "students would see this rubric. Put it in the cell of the model answer, which needs "
            '"solution": true. If it is meant for them, start it with another word'
        )
    for heading in PROBLEM_HEADING.finditer(text):
        if f"p{heading[2]}" not in with_points:
            return (
                f"Problem {heading[2]} states its points, but no cell whose grade_id starts with "
                f"p{heading[2]}- has any. Give its test or its model answer nbgrader's metadata"
            )
    return ""


def drop_unused_pictures(notebook: NotebookNode) -> None:
    """Delete each attachment that its cell's text does not refer to.

    A picture that was pasted into a model answer would otherwise outlast that answer's text.
    """
    for cell in notebook.cells:
        for name in list(cell.get("attachments", {})):
            if f"attachment:{unquote(name)}" not in unquote(cell.source):
                del cell.attachments[name]
