"""Finding a problem set's source, and making the version that students get."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.nbgraderformat import MetadataValidator, ValidationError
from nbgrader.utils import compute_checksum, is_solution

from notes_lib.course import DEFAULT_KEY
from notes_lib.files import write_file
from notes_tools.grading.handouts import conventions, score, slips, totals
from notes_tools.grading.handouts.roles import (
    FORMAT,
    MARK,
    assign,
    assigned,
    carries_points,
    grade_id,
    problem_of,
    stamp,
)
from notes_tools.site.portable import INSTALL_CELL
from notes_tools.system import read_text


def source_folders() -> list[Path]:
    """List the folders of sources: around the current folder, in the wheel, in its checkout."""
    package = Path(__file__).resolve().parents[2]
    homes = [Path.cwd(), *Path.cwd().parents, package, package.parents[1]]
    folders = [home / "coursework" / "source" for home in homes]
    return [folder for folder in folders if folder.is_dir()]


def find_source(name: str | Path) -> Path:
    """Find a source notebook, given its path or a set's name such as ps2."""
    if Path(name).suffix == ".ipynb" and Path(name).is_file():
        return Path(name).resolve()
    known: dict[str, Path] = {}
    for folder in source_folders():
        for path in folder.glob("*/*.ipynb"):
            if path.stem == path.parent.name:
                known.setdefault(path.stem.casefold(), path)
    if str(name).casefold() not in known:
        choices = ", ".join(sorted(known)) or "none"
        raise ValueError(f"there is no problem set {str(name)!r}; coursework/source has {choices}")
    return known[str(name).casefold()]


def load_source(name: str | Path) -> NotebookNode:
    """Read a source notebook, and refuse one that is invalid or is a student's version."""
    path = find_source(name)
    try:
        notebook = nbformat.reads(read_text(path), as_version=4)
        MetadataValidator().validate_nb(notebook)
    except (ValueError, ValidationError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a valid nbgrader source: {error}") from error
    if MARK in notebook.metadata:
        raise ValueError(f"{path} is a student's version, not a source with solutions and tests")
    return notebook


@dataclass(frozen=True)
class ProblemSet:
    """One set under one course key. The two notebooks have the same cells in the same order."""

    name: str
    path: Path
    key: str
    master: NotebookNode  # no solutions, but every test
    released: NotebookNode
    solutions: dict[str, str]  # by the cell's name

    @cached_property
    def visible(self) -> NotebookNode:
        """The master without its hidden tests. Unlike a handout's, its tests always raise."""
        return _without_secrets(self.master)

    @cached_property
    def max_points(self) -> dict[str, float]:
        """The points that each cell is worth, by its name."""
        cells = filter(carries_points, self.master.cells)
        return {grade_id(cell): float(cell.metadata.nbgrader.points) for cell in cells}

    @property
    def problems(self) -> dict[str, list[str]]:
        """Each problem's cells that carry points."""
        problems: dict[str, list[str]] = {}
        for name in self.max_points:
            problems.setdefault(problem_of(name), []).append(name)
        return problems

    def points_of(self, cells: Iterable[str]) -> float:
        return sum(self.max_points[cell] for cell in cells)

    @property
    def total(self) -> float:
        return self.points_of(self.max_points)

    def warnings_if_out_of(self, most: str, platform: str) -> list[str]:
        """Return a warning if a platform's maximum grade is a number other than the set's total."""
        is_number = re.fullmatch(r"\d+([.,]\d+)?", most)
        if not is_number or float(most.replace(",", ".")) == self.total:
            return []
        return [
            f"the assignment in {platform} is out of {most}, but {self.name} is out of "
            f"{self.total:g}; change its maximum grade before you upload"
        ]


def load_problem_set(name: str | Path, key: str = DEFAULT_KEY) -> ProblemSet:
    """Read and check a source, and make from it the grader's notebook and the students'."""
    if not key.strip() or not key.isprintable():
        raise ValueError(f"the course key must be a line of text, not {key!r}")
    path = find_source(name)
    source = load_source(path)
    conventions.check_source(path, source)
    conventions.check_settings(*conventions.course_folders(path))
    assign(source, "COURSE_KEY", key)
    totals.state_totals(source)
    source.metadata[MARK] = {"format": FORMAT, "problem_set": path.stem}
    solutions = {grade_id(cell): cell.source for cell in filter(is_solution, source.cells)}
    is_scored = score.asks_for_score(source)
    try:
        master = _master(source, is_scored)
        released = _handout(master, is_scored)
    except RuntimeError as error:  # nbgrader's word on markers that do not pair up
        raise ValueError(f"{path}: {error}") from error
    return ProblemSet(path.stem, path, key, master, released, solutions)


def _master(source: NotebookNode, is_scored: bool) -> NotebookNode:
    """Make the grader's notebook, which has every test but no solution and no output."""
    master = _apply(source, preprocessors.LockCells(), preprocessors.ClearSolutions())
    if is_scored:
        score.add_score(master)
    return _apply(master, preprocessors.ClearOutput(), preprocessors.ComputeChecksums())


def _handout(master: NotebookNode, is_scored: bool) -> NotebookNode:
    """Make the students' notebook, which lacks the hidden tests and the mark schemes too."""
    handout = _without_secrets(master)
    if is_scored:
        score.wrap_tests(handout)
    handout = _apply(handout, preprocessors.ComputeChecksums())
    stamp(handout)
    return handout


def _without_secrets(master: NotebookNode) -> NotebookNode:
    marking = preprocessors.ClearMarkScheme(enforce_metadata=False)
    return _apply(master, preprocessors.ClearHiddenTests(), marking)


def is_install_cell(cell: NotebookNode) -> bool:
    """Is it the cell that the website puts at the head of a download, and nothing more?"""
    return bool(INSTALL_CELL.fullmatch(cell["source"].strip()))


def _apply(notebook: NotebookNode, *steps: preprocessors.NbGraderPreprocessor) -> NotebookNode:
    """Return a copy of the notebook after nbgrader's steps, less the pictures left unused."""
    notebook = copy.deepcopy(notebook)
    for step in steps:
        notebook, _ = step.preprocess(notebook, {})
    slips.drop_unused_pictures(notebook)
    return notebook


def student_version(name: str | Path, key: str = DEFAULT_KEY) -> NotebookNode:
    """Return the set without its solutions, rubrics, hidden tests and outputs."""
    return load_problem_set(name, key).released


def release(name: str | Path, out: Path, key: str | None = None) -> Path:
    """Write the students' version of a set into `out`, and return its path.

    Without a key, a handout that is replaced keeps its own, and so its students keep their numbers.
    """
    path = out / f"{find_source(name).stem}.ipynb"
    if path.exists() and not _is_unanswered_release(path):
        raise ValueError(f"{path} exists and holds someone's work; move it or choose another --out")
    if key is None:
        key = key_of(path) if path.exists() else DEFAULT_KEY
    handout = student_version(name, key)
    slips.refuse_slips(str(find_source(name)), handout)
    write_file(path, nbformat.writes(handout) + "\n")
    return path


def key_of(handout: Path) -> str:
    """Read the course key that a handout was released with."""
    return assigned(_read(handout), "COURSE_KEY") or DEFAULT_KEY


def _is_unanswered_release(path: Path) -> bool:
    try:
        return MARK in _read(path).metadata and not holds_answers(path)
    except ValueError:
        return False


def holds_answers(path: Path) -> bool:
    """Is it a source, or a handout in which someone has answered a problem?"""
    return any(
        cell.metadata.nbgrader.get("checksum") != compute_checksum(cell)
        for cell in filter(is_solution, _read(path).cells)
    )


def _read(path: Path) -> NotebookNode:
    try:
        return nbformat.reads(read_text(path), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook: {error}") from error
