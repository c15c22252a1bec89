"""Turning a notebook's cells into steps for the judge, and telling whose each variable is."""

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbgrader.utils import is_solution

from notes_lib.course.statements import Statement, names_meant, statements_of
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.handouts.roles import grade_id, is_students, is_test, without_identity
from notes_tools.grading.running.isolation import SOLUTIONS
from notes_tools.grading.running.sandbox import Step

BLANK = re.compile(r"""^(\w+) *= *(?:None|""|''|\.\.\.) *(?:#.*)?$""", re.MULTILINE)
CHANGE = r"\.(?:append|extend|insert|add|update|pop|remove|sort|reverse|clear|setdefault)\("
CHANGED = re.compile(rf"^ *(\w+)(?:{CHANGE}|[\[.][^=\n]*[\w\]] *[-+*/]?=(?!=))", re.MULTILINE)
IMPORT = re.compile(r"^import .+", re.MULTILINE)
FROM_IMPORT = re.compile(r"^from \S+ import (?:\([^)]*\)|.+)", re.MULTILINE)
WRITTEN_MODULE = re.compile(r"\s*%%writefile +(\w+)\.py *\n(.*)", re.DOTALL)


class Script:
    """What the source says about each of its code cells, by the cell's place in it."""

    def __init__(self, problem_set: ProblemSet) -> None:
        self.problem_set = problem_set
        self.answers: dict[int, list[str]] = {}  # the variables that each cell makes the student's
        self.scope: dict[str, Any] = {  # for the judge
            "instructors": [],  # the variables that the instructor's cells define
            "functions": [],  # those that the students are asked to write
            "modules": solution_modules(),
        }
        for place, cell in enumerate(problem_set.master.cells):
            if cell.cell_type != "code":
                continue
            if is_solution(cell):
                self._read_answer(place, cell)
            else:
                self._read_given(place, cell)

    def _read_answer(self, place: int, stub: NotebookNode) -> None:
        """Note which variables and functions an answer is to define, by its stub and solution."""
        solution = self.problem_set.solutions[grade_id(stub)]
        in_stub = names_meant(stub.source)
        self.answers[place] = sorted(_answered(solution) | in_stub)
        functions = {name for each in _statements(solution) for name in each.functions}
        if functions & in_stub:  # then any others are only the solution's helpers
            functions &= in_stub
        self.scope["functions"] += functions

    def _read_given(self, place: int, cell: NotebookNode) -> None:
        """Note what an instructor's cell defines, leaves blank, or writes as a module."""
        blanks = set(BLANK.findall(cell.source)) if is_students(cell) else set()
        self.answers[place] = sorted(blanks - {"STUDENT_ID"})
        for statement in _statements(cell.source):
            self.scope["instructors"] += statement.defines
        if module := WRITTEN_MODULE.fullmatch(cell.source):
            name, text = module.groups()
            self.scope["modules"][name] = text

    def steps(self, cell: NotebookNode, place: int | None) -> Iterator[Step]:
        """Yield the steps that run a cell. `place` is None for one that the student added."""
        if place is None:
            yield Step("student", cell.source)
            return
        own = self.problem_set.master.cells[place]
        answers = self.answers[place]
        name = grade_id(own) or f"cell {place}"
        if is_test(own):
            yield Step("test", cell.source, name)
            if hidden := _hidden_part(own.source, cell.source):
                yield Step("hidden", hidden, f"{name} hidden")
        elif is_solution(own):
            yield Step("student", cell.source, name, answers)
            # A test must not get its NumPy from the student.
            solution = self.problem_set.solutions[grade_id(own)]
            for line in IMPORT.findall(solution) + FROM_IMPORT.findall(own.source):
                yield Step("instructor", line, name)
        elif is_students(own) and without_identity(own.source) != without_identity(cell.source):
            yield Step("student", cell.source, name)
            yield Step("instructor", own.source, name, answers)
        else:
            yield Step("given", cell.source, name, answers)


def _statements(source: str) -> list[Statement]:
    """Parse a cell's statements, with its magics turned into Python."""
    return statements_of(TransformerManager().transform_cell(source))


def _answered(solution: str) -> set[str]:
    """Find the variables that a solution defines, or changes in place."""
    statements = [each for each in _statements(solution) if not each.text.startswith("Import")]
    used = {name for each in statements for name in each.reads | each.mentions}
    defined = {name for each in statements for name in each.defines}
    return defined | used.intersection(CHANGED.findall(solution))


def solution_modules() -> dict[str, str]:
    """Read the text of each module of reference solutions, whose files no worker can see."""
    return {
        f"notes_tools.solutions.{path.stem}".removesuffix(".__init__"): path.read_text("utf-8")
        for path in SOLUTIONS.glob("*.py")
    }


def _hidden_part(full: str, visible: str) -> str:
    """Return the code that runs a cell's hidden tests, or "" if it has none.

    That is what follows the visible tests, or the whole cell again if the two are interleaved.
    """
    visible = visible.rstrip()
    if full.startswith(visible):
        with contextlib.suppress(SyntaxError):
            rest = full.removeprefix(visible)
            return rest if ast.parse(rest).body else ""
    return full
