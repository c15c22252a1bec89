"""The solutions with which hidden tests compare. The student edition leaves this package out."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from notes_lib.course.problems.functions import CodeProblem


def solution_of(problem: CodeProblem) -> Callable[..., Any]:
    """Find a problem's solution, which takes a case's arguments by name.

    Given `slip`, the name of a common mistake, it returns what that mistake would give.
    """
    problem_set, _ = problem.name.split("-")
    return resolve_name(f"{__name__}.{problem_set}:{problem.function}")
