"""`python -m notes_tools.solutions.tabulate` rewrites the results that the visible checks hold."""

import json
import pkgutil
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from notes_lib.course import problems
from notes_lib.course.problems.functions import VISIBLE_RESULTS, CodeProblem
from notes_tools.solutions import solution_of


def code_problems() -> list[CodeProblem]:
    """List every problem, of any set, that asks for a function."""
    names = [module.name for module in pkgutil.iter_modules(problems.__path__)]
    modules = [pkgutil.resolve_name(f"{problems.__name__}.{name}") for name in names]
    return [x for module in modules for x in vars(module).values() if isinstance(x, CodeProblem)]


def visible_results(problem: CodeProblem) -> list[dict[str, Any]]:
    """For each visible case, give the right result under "" and that of each slip that differs."""
    solution = solution_of(problem)
    rows = []
    for case in problem.inputs("visible"):
        right = _as_json(solution(**case, slip=""))
        slipped = {slip: _as_json(solution(**case, slip=slip)) for slip in problem.slips}
        wrong = {slip: result for slip, result in slipped.items() if result != right}
        rows.append({"": right} | wrong)
    return rows


def _as_json(result: Any) -> Any:
    """Turn a result into what JSON can hold: lists, rounded floats, and fractions as text."""
    match result:
        case np.ndarray() | np.generic():
            return _as_json(result.tolist())
        case list() | tuple():
            return list(map(_as_json, result))
        case set():
            return _as_json(sorted(result))
        case Fraction():
            return str(result)
        case float():
            return round(result, 12)  # far finer than the checks' tolerance
    return result


def _lines(problem: CodeProblem) -> str:
    """Write a problem's entry in the file of results, with one case to a line."""
    rows = (json.dumps(row, separators=(",", ":")) for row in visible_results(problem))
    return f'"{problem.name}": [\n' + ",\n".join(rows) + "\n]"


if __name__ == "__main__":
    text = "{\n" + ",\n".join(map(_lines, code_problems())) + "\n}\n"
    Path(str(VISIBLE_RESULTS)).write_text(text, encoding="utf-8")
