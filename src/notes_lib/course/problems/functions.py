"""Check the function that a student writes for a code problem.

This module knows the results on the visible inputs, but not how to get them.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from importlib.resources import files
from typing import Any

import numpy as np

from notes_lib.course.problems.checking import Case, check_function, compare, equal
from notes_lib.course.problems.draws import Draws, trials

# For each problem and visible input: the right result under "", and each slip's where it differs.
VISIBLE_RESULTS = files("notes_lib.course.problems") / "visible.json"
SOLUTIONS_PLUGIN = "notes_lib.solutions"  # a group of entry points; see pyproject.toml


@dataclass(frozen=True)
class CodeProblem:
    """A problem whose answer is a function: its test inputs, and what to say when one fails."""

    name: str  # the set and the problem, as in "ps2-p4"
    function: str  # the name of what the student writes
    cases: Callable[[Draws], Iterable[Case]]
    slips: Mapping[str, str]  # what to say about each common mistake
    advice: str  # what to say if none of them explains a result
    read: Callable[[Any], Any]  # makes a result out of its JSON
    same: Callable[[Any, Any], bool] = equal

    def inputs(self, batch: str) -> list[Case]:
        """The test inputs of the named batch. They are the same for every student."""
        return list(self.cases(trials(batch, self.name)))

    @np.errstate(all="ignore")  # whatever the student has set
    def check(self, function: Any, batch: str = "visible") -> None:
        """Raise a `Mistake` unless the function is right on every input of the batch.

        The visible batch has stored results. Any other needs the reference solution.
        """
        cases = self.inputs(batch)
        if batch != "visible":
            check_function(function, cases, self.solution(), self.slips, self.same, self.advice)
            return
        stored = json.loads(VISIBLE_RESULTS.read_bytes())[self.name]

        def result_of(number: int, slip: str) -> Any:
            results = stored[number]
            right = results[""]
            return self.read(results.get(slip, right))

        compare(function, cases, result_of, self.slips, self.same, self.advice)

    def solution(self) -> Callable[..., Any]:
        """The reference solution, from the plugin that an instructor's copy of the package has."""
        for plugin in _solution_plugins():
            with suppress(ModuleNotFoundError):
                return plugin.load()(self)
        raise ValueError(
            "only the visible inputs can be checked here: other batches need the solutions, which "
            "the student edition does not hold. An instructor who sees this should install the "
            "package again"
        )


@cache
def _solution_plugins() -> EntryPoints:
    return entry_points(group=SOLUTIONS_PLUGIN)
