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
ADDED, FOR_MARKER = "added-by-student", "for-the-marker"  # tags of cells in a graded notebook


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def problem_of(cell_name: str) -> str:
    """Cells p3-answer and p3_test both belong to problem p3."""
    return re.split("[-_]", cell_name)[0]


def label(name: str) -> str:
    """A problem's or a cell's name for people: p3 and p3-proof are both Problem 3."""
    numbered = re.fullmatch(r"[pq](\d+[a-z]?)", problem_of(name))
    return f"Problem {numbered[1]}" if numbered else name


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_written(cell: NotebookNode) -> bool:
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
    literal = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+"""
    return re.compile(rf"^{variable} *= *({literal})", re.MULTILINE)


def without_identity(text: str) -> str:
    """The id and the key differ from copy to copy, without being anybody's work."""
    return _assignment("(?P<variable>STUDENT_ID|COURSE_KEY)").sub(r"\g<variable> = ''", text)


def assigned(notebook: Any, variable: str) -> str | None:
    """The last literal that the notebook assigns to STUDENT_ID or COURSE_KEY. Nothing is run."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    literals = _assignment(variable).findall(code)
    if not literals:
        return None
    try:
        return literals[-1] if literals[-1].isdecimal() else ast.literal_eval(literals[-1])
    except (SyntaxError, ValueError):
        return literals[-1]


def assign(notebook: NotebookNode, variable: str, value: str) -> None:
    line = f"{variable} = {json.dumps(value, ensure_ascii=False)}"
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = _assignment(variable).sub(lambda _: line, cell.source)


def text_digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:12]


def stamp(handout: NotebookNode) -> None:
    """Record what was handed out, so that a later edit of the source is not taken for work."""
    handout.metadata[MARK]["cells"] = [text_digest(cell.source) for cell in handout.cells]
