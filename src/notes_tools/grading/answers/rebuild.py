"""Moving a student's work into a clean copy of the set.

Nothing else is taken from a submission: not its tests, points, outputs, kernel or cell order.
"""

import copy
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from nbformat import NotebookNode, v4
from nbgrader.utils import is_solution

from notes_lib.course.statements import names_meant
from notes_tools.grading.answers.placing import RAN_TOO_LATE, TOP, WAS_NOT_RUN, Placed, place
from notes_tools.grading.answers.reading import Cell, Submitted, as_markdown
from notes_tools.grading.files import TIMESTAMP, markers_copy
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.handouts.roles import (
    ADDED,
    FOR_MARKER,
    SCORE,
    carries_points,
    grade_id,
    has_tag,
    is_students,
    is_test,
    is_written,
    label,
    problem_of,
)

MAX_POINTERS = 20  # in one note to the marker
QUOTED_CHARACTERS = 70  # of the cell that a pointer points at


@dataclass
class Rebuilt:
    """A clean copy of the set with a student's work in it, and what was found on the way."""

    notebook: NotebookNode
    placed: Placed
    places: list[int | None] = field(default_factory=list)  # of its cells in the source
    untouched: list[str] = field(default_factory=list)  # empty answers, with nothing else to read
    elsewhere: list[str] = field(default_factory=list)  # empty, but there are other cells or files
    set_aside: dict[str, str] = field(default_factory=dict)  # a test, and what it may have missed


def rebuild(
    submitted: Submitted,
    problem_set: ProblemSet,
    other_handouts: list[NotebookNode],
    other_files: Mapping[str, bytes],
) -> Rebuilt:
    """Copy the set, with the student's answers, their added cells, and pointers for the marker."""
    handout = problem_set.released.cells
    others = [cell for each in other_handouts for cell in each.cells]
    placed = place(submitted, handout, others)
    notebook = copy.deepcopy(problem_set.visible)
    rebuilt = Rebuilt(notebook, placed, set_aside=_set_aside(placed, handout))
    files = {name: data for name, data in other_files.items() if not name.endswith(TIMESTAMP)}
    pointers = _pointers(placed.unplaced, handout)
    loose_prose = _loose_prose(placed)
    places = {id(cell): at for at, cell in enumerate(notebook.cells)}

    cells = _added_cells(placed.added[TOP])
    for at, cell in enumerate(notebook.cells):
        stub = handout[at].source.strip()
        edits = [each for each in placed.versions[at] if each.source.strip() != stub]
        filled = [each for each in edits if each.source.strip()]
        if carries_points(cell) and is_solution(cell):
            if not filled:
                cells.append(_note(pointers, files, is_filled=False))
                empty_answers = rebuilt.elsewhere if files or pointers else rebuilt.untouched
                empty_answers.append(grade_id(cell))
            elif files or loose_prose:
                cells.append(_note(_pointers(loose_prose, handout), files, is_filled=True))
        if is_written(cell):
            _fill_written(cell, filled)
        elif is_students(cell) and edits:
            cells += _fill_code(cell, filled or edits)
        elif is_students(cell) and not placed.versions[at]:
            cell.source = ""  # the stub would undo an answer typed into a new cell
        if cell.get("id") not in (SCORE, f"{SCORE}-heading"):
            cells.append(cell)
        cells += _added_cells(placed.added[at])

    rebuilt.places = [places.get(id(cell)) for cell in cells]
    _set_cells(notebook, cells)
    return rebuilt


def _set_cells(notebook: NotebookNode, cells: list[NotebookNode]) -> None:
    """Give the notebook these cells, each with a new id."""
    notebook.cells = cells
    notebook.nbformat_minor = 5  # the first in which cells have ids
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"


def _loose_prose(placed: Placed) -> list[tuple[int, Cell]]:
    """List the student's new prose that has become part of no answer, each with its place."""
    standing_alone = {id(cell) for cells in placed.added.values() for cell in cells}
    return [
        (after, cell)
        for after, cell in placed.unplaced
        if cell.cell_type != "code" and id(cell) in standing_alone
    ]


def _set_aside(placed: Placed, handout: list[NotebookNode]) -> dict[str, str]:
    """Say, for each test that may have missed some of the student's code, what became of it."""
    found: dict[str, str] = {}
    asked_for: set[str] = set()  # the variables that the answers since the last test are to define
    for at, cell in enumerate(handout):
        if is_solution(cell) and cell.cell_type == "code":
            asked_for |= names_meant(cell.source)
        if not is_test(cell):
            continue
        test = grade_id(cell)
        for where, what in placed.set_aside:
            if where <= at:
                found[test] = what
        for after, stray in placed.unplaced:
            if asked_for & names_meant(stray.source):
                if stray.cell_type != "code":
                    found[test] = WAS_NOT_RUN
                elif after >= at:
                    found[test] = RAN_TOO_LATE
        asked_for = set()
    return found


def _fill_code(cell: NotebookNode, versions: list[Cell]) -> list[NotebookNode]:
    """Put the last version into the cell, and return the others as cells to go above it.

    So copies of a cell run from top to bottom, as they did for the student.
    """
    *earlier, last = versions
    cell.source = last.source
    return [_added_cell(Cell(each.source, "code")) for each in earlier]


def _fill_written(cell: NotebookNode, parts: list[Cell]) -> None:
    """Put the parts' text, without repeats, and their pictures into a Markdown cell."""
    if parts:
        texts, attachments = zip(*map(as_markdown, parts), strict=True)
        cell.source = "\n\n".join(dict.fromkeys(texts))
        if pictures := {name: data for each in attachments for name, data in each.items()}:
            cell.attachments = pictures


def _added_cells(added: list[Cell]) -> list[NotebookNode]:
    """Make notebook cells of those that the student added, under a heading.

    Without it they would look like part of the questions in formgrader.
    """
    heading = v4.new_markdown_cell("> **Added by the student:**", metadata={"tags": [FOR_MARKER]})
    return [heading, *map(_added_cell, added)] if added else []


def _added_cell(cell: Cell) -> NotebookNode:
    if cell.cell_type == "code":
        return v4.new_code_cell(cell.source, metadata={"tags": [ADDED]})
    prose = v4.new_markdown_cell(metadata={"tags": [ADDED]})
    _fill_written(prose, [cell])
    return prose


def _pointers(unplaced: list[tuple[int, Cell]], handout: list[NotebookNode]) -> list[str]:
    """Describe each cell for the marker, by the problem that it is near and its first words."""
    pointers = []
    for after, cell in unplaced:
        # A question has no name of its own, and belongs to the next cell that has one.
        names = filter(None, map(grade_id, handout[max(after, 0) :]))
        name = next(names, SCORE)
        where = "the end" if name == SCORE else label(problem_of(name))
        pointers.append(f"near {where}: `{_first_words(cell)}`")
    return pointers


def _first_words(cell: Cell) -> str:
    """Return the start of the cell's text on one line, fit to stand between backticks."""
    text, _ = as_markdown(cell)
    words = re.sub(r"[`<>$]", " ", text[:200]).split()
    return " ".join(words)[:QUOTED_CHARACTERS]


def _note(pointers: list[str], files: Mapping[str, bytes], is_filled: bool) -> NotebookNode:
    """Make the cell above an answer that tells the marker which other cells and files to read."""
    links = [
        f"[the file `{path}`](./{quote(path)}) (right-click it, and open it in a new tab)"
        for path in map(markers_copy, files)
    ]
    places = [*links, *pointers[:MAX_POINTERS]] or ["another answer, or a code comment"]
    opening = "See also" if is_filled else "The next cell is empty. The answer may be in"
    items = "\n".join(f"> - {each}" for each in places)
    digests = {hashlib.sha256(data).hexdigest() for data in files.values()}
    metadata = {"tags": [FOR_MARKER], "files": sorted(digests), "is_filled": is_filled}
    return v4.new_markdown_cell(f"> **For the marker.** {opening}:\n{items}", metadata=metadata)


def evidence(notebook: NotebookNode) -> dict[str, str]:
    """Return, for each cell with points, a digest of the work that a mark by hand rests on."""
    cells = notebook.cells
    work = [cell for cell in cells if is_solution(cell) or has_tag(cell, ADDED)]
    digests = {}
    for before, cell in zip([None, *cells], cells, strict=False):
        if not carries_points(cell):
            continue
        note = before if before and has_tag(before, FOR_MARKER) else None
        seen = _seen_by_marker(cell, note, work)
        texts = [(each.source.split(), each.get("attachments")) for each in seen]
        files = note.metadata.files if note else []
        digests[grade_id(cell)] = hashlib.sha256(json.dumps([texts, files]).encode()).hexdigest()
    return digests


def _seen_by_marker(
    cell: NotebookNode, note: NotebookNode | None, work: list[NotebookNode]
) -> list[NotebookNode]:
    """Pick the student's cells that a marker reads to mark `cell`, given the note above it."""
    if note and not note.metadata.is_filled:
        return work  # the answer may be anywhere
    if is_solution(cell):
        seen = [cell]
    else:
        problem = problem_of(grade_id(cell))
        seen = [each for each in work if problem_of(grade_id(each)) == problem]
    if note:
        seen += [each for each in work if has_tag(each, ADDED) and each.cell_type == "markdown"]
    return seen
