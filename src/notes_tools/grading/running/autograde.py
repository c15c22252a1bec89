"""Grading one notebook, after a rehearsal with the source's own solutions."""

import contextlib
import copy
import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_solution

from notes_lib.course import DEFAULT_KEY
from notes_tools.grading.answers.reading import Submitted, read_notebook
from notes_tools.grading.answers.rebuild import rebuild
from notes_tools.grading.handouts.editions import Editions, load_editions
from notes_tools.grading.handouts.release import ProblemSet, load_problem_set, source_folders
from notes_tools.grading.handouts.roles import grade_id, is_students, is_test
from notes_tools.grading.running.cells import ROUNDING, Result, run_cells
from notes_tools.grading.running.sandbox import MB, Caps, MachineFault, Sandbox, Step
from notes_tools.grading.running.self_test import working_isolation
from notes_tools.grading.running.steps import Script

SMALL_FILE_BYTES = MB // 10


class UnfitSource(ValueError):
    """The set cannot be graded fairly, so nobody is."""


def grade_notebook(
    name: str | Path, notebook: NotebookNode, student_id: str, key: str = DEFAULT_KEY
) -> Result:
    """Grade one notebook as `notes-lib grade` would, without a gradebook."""
    editions = load_editions(load_problem_set(name, key))
    data = nbformat.writes(notebook).encode()
    submitted = read_notebook(data, editions.current, *editions.earlier)
    return Autograder(editions, Caps(working_isolation())).grade(submitted, student_id, {})


class Autograder:
    """Grades the submissions to one set, from any number of threads."""

    def __init__(self, editions: Editions, caps: Caps, private: Sequence[Path] = ()) -> None:
        """`private` are the paths, besides the sources, that student code must not see."""
        self.editions = editions
        self.caps = caps
        self.stop = threading.Event()
        sources = [each.path for each in [editions.current, *editions.earlier]]
        self.private = [*private, *sources, *source_folders()]
        self.rehearsals: dict[Path, tuple[Script, Result]] = {}
        self.lock = threading.Lock()

    def grade(
        self, submitted: Submitted, student_id: str, files: Mapping[str, bytes], folder: str = "."
    ) -> Result:
        """Run a submission with the problems of `student_id`, and score it.

        The notebook was handed in with these files, and lay in this folder among them.
        """
        problem_set = self.editions.of(submitted)
        with self.lock:
            if problem_set.path not in self.rehearsals:
                self.rehearsals[problem_set.path] = self._rehearse(problem_set)
        script, rehearsal = self.rehearsals[problem_set.path]
        rebuilt = rebuild(submitted, problem_set, self.editions.other_handouts, files)
        if sum(map(len, files.values())) > self.caps.disk // 2:  # leave room for what it writes
            files = {name: data for name, data in files.items() if len(data) <= SMALL_FILE_BYTES}
        sandbox = self._sandbox(script, student_id, rehearsal, files, folder)
        result = run_cells(rebuilt.notebook, rebuilt.places, script, sandbox)
        failed = [name for name in result.messages if problem_set.max_points.get(name)]
        return replace(
            result,
            set_aside={name: what for name, what in rebuilt.set_aside.items() if name in failed},
            untouched=rebuilt.untouched,
            elsewhere=rebuilt.elsewhere,
            unknown=list(dict.fromkeys(rebuilt.placed.unknown)),
            dropped=list(dict.fromkeys(rebuilt.placed.dropped)),
            unsolved=rehearsal.unsolved,
            edition="" if problem_set is self.editions.current else str(problem_set.path),
        )

    def _sandbox(
        self,
        script: Script,
        student_id: str,
        rehearsal: Result | None,
        files: Mapping[str, bytes] | None = None,
        folder: str = ".",
    ) -> Sandbox:
        """Make a sandbox whose judge knows what the rehearsal found; with None, for a rehearsal."""
        scope = script.scope | {
            "identity": {"STUDENT_ID": student_id, "COURSE_KEY": script.problem_set.key},
            "trusted": sorted(rehearsal.trusted) if rehearsal else None,
            "unsolved": rehearsal.unsolved if rehearsal else [],
        }
        return Sandbox(scope, self.caps, self.private, self.stop, files, folder)

    def _rehearse(self, problem_set: ProblemSet) -> tuple[Script, Result]:
        """Grade the source's solutions, to learn where they give objects and that the set works."""
        script = Script(problem_set)
        notebook = copy.deepcopy(problem_set.visible)
        for cell in filter(is_solution, notebook.cells):
            cell.source = problem_set.solutions[grade_id(cell)]
        places = list(range(len(notebook.cells)))
        result = run_cells(notebook, places, script, self._sandbox(script, "rehearsal", None))
        _check_needs_no_file(result, problem_set)
        _check_opening_cells(result)
        _check_full_credit(result, problem_set)
        tests = map(grade_id, filter(is_test, notebook.cells))
        result.unsolved = [name for name in tests if name in result.messages]
        if result.unsolved:
            self._check_without_boundary(script, result)
        return script, result

    def _check_without_boundary(self, script: Script, rehearsal: Result) -> None:
        """Refuse the set if a test that its solution failed passes when both share a process.

        Such a test would give every student 0.
        """
        cells = zip(rehearsal.notebook.cells, script.problem_set.master.cells, strict=True)
        with contextlib.closing(self._sandbox(script, "rehearsal", None)) as sandbox:
            for cell, whole in cells:
                if cell.cell_type != "code":
                    continue
                source = whole.source if is_test(cell) else cell.source
                reply = sandbox.run(Step("student", source))
                if reply.outcome == "passed" and grade_id(cell) in rehearsal.unsolved:
                    why = rehearsal.messages[grade_id(cell)]
                    raise UnfitSource(
                        f"{script.problem_set.path}: its own solution passes {grade_id(cell)} only "
                        f"when both run in one process, which they do not here ({why}). Test what "
                        "the code returns, prints or writes. If an answer is to change a given "
                        "variable x, put x = x in the solution"
                    )


def _check_needs_no_file(rehearsal: Result, problem_set: ProblemSet) -> None:
    """Refuse the set if a cell failed for want of a file that lies beside the source."""
    path = problem_set.path
    for file in path.parent.iterdir():
        lacks = (f"{file.name}'", f"{file.name} not found", f"No module named '{file.stem}'")
        if any(words in message for message in rehearsal.messages.values() for words in lacks):
            raise UnfitSource(
                f"{path} needs {file.name}, but files beside a source are not handed out or "
                "supplied. Write it from a locked cell, with %%writefile"
            )


def _check_opening_cells(rehearsal: Result) -> None:
    """Blame the machine if a locked cell above the first answer has failed."""
    for cell in itertools.takewhile(lambda cell: not is_solution(cell), rehearsal.notebook.cells):
        if not is_students(cell) and not is_test(cell) and grade_id(cell) in rehearsal.messages:
            why = rehearsal.messages[grade_id(cell)]
            raise MachineFault(f"the set's own cell {grade_id(cell)} fails here ({why})")


def _check_full_credit(rehearsal: Result, problem_set: ProblemSet) -> None:
    """Refuse the set if a test passes its own solution, but not with all of its points."""
    for name in map(grade_id, filter(is_test, rehearsal.notebook.cells)):
        points = rehearsal.points[name]
        most = problem_set.max_points[name]
        if points is None or (points < most - ROUNDING and name not in rehearsal.messages):
            raise UnfitSource(
                f"{problem_set.path}: {name} ends in a number, which is partial credit, and for "
                f"the source's own solution it is not {most:g}. If it is no score, end the line "
                "with a semicolon"
            )
