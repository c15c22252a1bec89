"""The handouts that a submission may have started from.

A source may have earlier editions beside it, as earlier/N/NAME.ipynb. A submission is run with the
cells of its own edition, for the problems and points of the current source.
"""

import contextlib
import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from notes_tools.grading.answers.reading import Submitted
from notes_tools.grading.handouts.release import ProblemSet, find_source, load_problem_set
from notes_tools.grading.handouts.roles import carries_points, grade_id, is_students, problem_of


@dataclass(frozen=True)
class Editions:
    """A problem set as it is now, and as it was handed out before."""

    current: ProblemSet
    earlier: list[ProblemSet]
    other_handouts: list[NotebookNode]  # only read, to tell the instructor's text from a student's

    def of(self, submitted: Submitted) -> ProblemSet:
        """Pick the edition that a submission started from: the one whose own text it has most of.

        Metadata plays no part. A notebook that was loaded into a later edition's page has that
        page's questions too.
        """
        lines = _lines(submitted.cells)

        def share(one: ProblemSet, other: ProblemSet) -> float:
            """Of the text that `one` has and `other` lacks, the share that was submitted."""
            own = _given_lines(one) - _given_lines(other)
            return sum(map(len, own & lines)) / max(1, sum(map(len, own)))

        chosen = self.current
        for edition in self.earlier:
            if share(edition, chosen) > share(chosen, edition):
                chosen = edition
        return chosen


def _lines(cells: Iterable[Any]) -> set[str]:
    return {line.strip() for cell in cells for line in cell.source.splitlines()}


def _given_lines(edition: ProblemSet) -> set[str]:
    return _lines(cell for cell in edition.released.cells if not is_students(cell))


def load_editions(current: ProblemSet, seen_before: Iterable[NotebookNode] = ()) -> Editions:
    """Load a set's earlier editions, and gather every handout that a student may have had."""
    earlier = [load_problem_set(path, current.key) for path in _earlier_sources(current.path)]
    others = [*seen_before, *(each.released for each in [current, *earlier])]
    with contextlib.suppress(ValueError):  # an instructor's copy probably began as the stock set
        stock = find_source(current.name)
        if stock != current.path:
            paths = [stock, *_earlier_sources(stock)]
            others += [load_problem_set(path, current.key).released for path in paths]
    return Editions(current, [_with_points_of(current, each) for each in earlier], others)


def _earlier_sources(source: Path) -> list[Path]:
    return sorted(source.parent.glob(f"earlier/*/{source.name}"), reverse=True)


def _with_points_of(current: ProblemSet, edition: ProblemSet) -> ProblemSet:
    """Adapt an earlier edition to have the problems and the points of the current one."""
    points = current.max_points
    dropped_problems = set(edition.problems) - set(current.problems)
    added_problems = set(current.problems) - set(edition.problems)
    added_cells = set(points) - set(edition.max_points)

    def problem(cell: NotebookNode) -> str:
        return problem_of(grade_id(cell) or cell.get("id", ""))

    def was_dropped(cell: NotebookNode) -> bool:
        has_lost_its_points = carries_points(cell) and grade_id(cell) not in points
        return problem(cell) in dropped_problems or has_lost_its_points

    def was_added(cell: NotebookNode) -> bool:
        return problem(cell) in added_problems or grade_id(cell) in added_cells

    def adapted(old: NotebookNode, new: NotebookNode) -> NotebookNode:
        """Copy `old` without what was dropped, with what `new` added, and with today's points."""
        notebook = copy.deepcopy(old)
        notebook.cells = [cell for cell in notebook.cells if not was_dropped(cell)]
        notebook.cells += [cell for cell in new.cells if was_added(cell)]
        for cell in filter(carries_points, notebook.cells):
            cell.metadata.nbgrader.points = points[grade_id(cell)]
        return notebook

    master = adapted(edition.master, current.master)
    released = adapted(edition.released, current.released)
    solutions = current.solutions | edition.solutions  # an edition's own fit its tests
    return replace(edition, master=master, released=released, solutions=solutions)
