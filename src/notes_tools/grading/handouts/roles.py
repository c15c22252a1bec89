"""What a notebook's cells are for, and the marks that a released notebook carries."""

import ast
import hashlib
import json
import re
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

# The version of released notebooks and of the gradebook. Raise it only for a change that an older
# grader would misread, and keep reading every earlier version.
FORMAT = 1
MARK = "notes_lib_course"  # the notebook metadata that holds the format and the set's name
SCORE = "score"  # the name of a handout's last cell, which only the student needs
# The tags of cells in a graded notebook.
ADDED = "added-by-student"
FOR_MARKER = "for-the-marker"


def grade_id(cell: NotebookNode) -> str:
    """Return nbgrader's name for the cell, which is empty if it has none."""
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def problem_of(cell_name: str) -> str:
    """Return the problem that a cell belongs to: p3 for both p3-answer and p3_test."""
    return re.split("[-_]", cell_name)[0]


def label(name: str) -> str:
    """Name a problem or a cell for people: p3 and p3-proof are both Problem 3."""
    numbered = re.fullmatch(r"[pq](\d+[a-z]?)", problem_of(name))
    return f"Problem {numbered[1]}" if numbered else name


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_written(cell: NotebookNode) -> bool:
    """Is it an answer in prose, as opposed to code?"""
    return cell.cell_type == "markdown" and is_solution(cell)


def carries_points(cell: NotebookNode) -> bool:
    return is_grade(cell) or is_task(cell)


def is_test(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_grade(cell) and not is_solution(cell)


def is_students(cell: NotebookNode) -> bool:
    """Is the student's text kept? Every other cell is restored from the source."""
    is_given = is_locked(cell) or grade_id(cell) == SCORE
    return is_solution(cell) or (cell.cell_type == "code" and not is_given)


def _assignment(variable: str) -> re.Pattern[str]:
    """Make a pattern for a line that sets the variable to a string or a whole number."""
    literal = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+"""
    return re.compile(rf"^{variable} *= *({literal})", re.MULTILINE)


def without_identity(text: str) -> str:
    """Blank the student's id and the course key, which differ without being anybody's work."""
    return _assignment("(?P<variable>STUDENT_ID|COURSE_KEY)").sub(r"\g<variable> = ''", text)


def assigned(notebook: Any, variable: str) -> str | None:
    """Read the last literal that the notebook assigns to the variable, without running anything."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    literals = _assignment(variable).findall(code)
    if not literals:
        return None
    last = literals[-1]
    if last.isdecimal():
        return last
    try:
        return ast.literal_eval(last)
    except (SyntaxError, ValueError):
        return last


def assign(notebook: NotebookNode, variable: str, value: str) -> None:
    """Rewrite each line of code that sets the variable to a literal, to set it to `value`."""
    line = f"{variable} = {json.dumps(value, ensure_ascii=False)}"
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = _assignment(variable).sub(lambda _: line, cell.source)


def text_digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:12]


def stamp(handout: NotebookNode) -> None:
    """Record what was handed out, so that a later edit of the source is not taken for work."""
    handout.metadata[MARK]["cells"] = [text_digest(cell.source) for cell in handout.cells]
