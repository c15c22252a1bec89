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
from notes_tools.grading.answers.placing import Placed, place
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


@dataclass
class Rebuilt:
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
    """The set with the student's answers, their added cells, and pointers for the marker."""
    handout = problem_set.released.cells
    others = [cell for each in other_handouts for cell in each.cells]
    placed = place(submitted, handout, others)
    notebook = copy.deepcopy(problem_set.visible)
    rebuilt = Rebuilt(notebook, placed, set_aside=_set_aside(placed, handout))
    files = {name: data for name, data in other_files.items() if not name.endswith(TIMESTAMP)}
    pointers = _pointers(placed.unplaced, handout)
    places = {id(cell): at for at, cell in enumerate(notebook.cells)}
    standing_alone = {id(cell) for cells in placed.added.values() for cell in cells}
    loose_prose = [
        (after, cell)
        for after, cell in placed.unplaced
        if cell.cell_type != "code" and id(cell) in standing_alone
    ]
    cells = _added_cells(placed.added[-1])
    for at, cell in enumerate(notebook.cells):
        stub = handout[at].source.strip()
        edits = [each for each in placed.versions[at] if each.source.strip() != stub]
        filled = [each for each in edits if each.source.strip()]
        if carries_points(cell) and is_solution(cell):
            if not filled:
                cells.append(_note(False, pointers, files))
                (rebuilt.elsewhere if files or pointers else rebuilt.untouched).append(
                    grade_id(cell)
                )
            elif files or loose_prose:
                cells.append(_note(True, _pointers(loose_prose, handout), files))
        if is_written(cell):
            _fill_written(cell, filled)
        elif is_students(cell) and edits:
            # Copies run from top to bottom, as they did for the student.
            *earlier, last = filled or edits
            cells += [_added_cell(Cell(each.source, "code")) for each in earlier]
            cell.source = last.source
        elif is_students(cell) and not placed.versions[at]:
            cell.source = ""  # the stub would undo an answer typed into a new cell
        cells += [] if cell.get("id") in (SCORE, f"{SCORE}-heading") else [cell]
        cells += _added_cells(placed.added[at])
    notebook.cells, notebook.nbformat_minor = cells, 5
    rebuilt.places = [places.get(id(cell)) for cell in cells]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return rebuilt


def _set_aside(placed: Placed, handout: list[NotebookNode]) -> dict[str, str]:
    found: dict[str, str] = {}
    names: set[str] = set()
    for at, cell in enumerate(handout):
        if is_solution(cell) and cell.cell_type == "code":
            names |= names_meant(cell.source)
        if not is_test(cell):
            continue
        found |= {grade_id(cell): what for where, what in placed.set_aside if where <= at}
        for after, stray in placed.unplaced:
            if names & names_meant(stray.source):
                if stray.cell_type != "code":
                    found[grade_id(cell)] = "code in a Markdown or raw cell was not run"
                elif after >= at:
                    found[grade_id(cell)] = "code below the check ran after it"
        names = set()
    return found


def _fill_written(cell: NotebookNode, parts: list[Cell]) -> None:
    if parts:
        texts, attachments = zip(*map(as_markdown, parts), strict=True)
        cell.source = "\n\n".join(dict.fromkeys(texts))
        if pictures := {name: data for each in attachments for name, data in each.items()}:
            cell.attachments = pictures


def _added_cells(added: list[Cell]) -> list[NotebookNode]:
    """In formgrader they would look like part of the questions, so they get a heading."""
    heading = v4.new_markdown_cell("> **Added by the student:**", metadata={"tags": [FOR_MARKER]})
    return [heading, *map(_added_cell, added)] if added else []


def _added_cell(cell: Cell) -> NotebookNode:
    if cell.cell_type == "code":
        return v4.new_code_cell(cell.source, metadata={"tags": [ADDED]})
    prose = v4.new_markdown_cell(metadata={"tags": [ADDED]})
    _fill_written(prose, [cell])
    return prose


def _pointers(unplaced: list[tuple[int, Cell]], handout: list[NotebookNode]) -> list[str]:
    """Where else an answer may be."""
    pointers = []
    for after, cell in unplaced:
        # A question has no name of its own, and belongs to the next cell that has one.
        names = [name for each in handout[max(after, 0) :] if (name := grade_id(each))]
        where = label(problem_of(names[0])) if names and names[0] != SCORE else "the end"
        opening = " ".join(re.sub(r"[`<>$]", " ", as_markdown(cell)[0][:200]).split())[:70]
        pointers.append(f"near {where}: `{opening}`")
    return pointers


def _note(is_filled: bool, pointers: list[str], files: Mapping[str, bytes]) -> NotebookNode:
    links = [f"[the file `{path}`](./{quote(path)})" for path in map(markers_copy, files)]
    links = [f"{link} (right-click it, and open it in a new tab)" for link in links]
    places = [*links, *pointers[:20]]
    opening = "See also" if is_filled else "The next cell is empty. The answer may be in"
    items = "\n".join(f"> - {each}" for each in places or ["another answer, or a code comment"])
    digests = {hashlib.sha256(data).hexdigest() for data in files.values()}
    metadata = {"tags": [FOR_MARKER], "files": sorted(digests), "is_filled": is_filled}
    return v4.new_markdown_cell(f"> **For the marker.** {opening}:\n{items}", metadata=metadata)


def evidence(notebook: NotebookNode) -> dict[str, str]:
    """For each cell with points, a digest of the work that a mark given by hand rests on."""
    cells, digests = notebook.cells, {}
    work = [cell for cell in cells if is_solution(cell) or has_tag(cell, ADDED)]
    for before, cell in zip([None, *cells], cells, strict=False):
        if not carries_points(cell):
            continue
        problem = problem_of(grade_id(cell))
        seen = (
            [cell] if is_solution(cell) else [c for c in work if problem_of(grade_id(c)) == problem]
        )
        files = []
        if before and has_tag(before, FOR_MARKER):
            files = before.metadata.files
            if before.metadata.is_filled:
                seen += [c for c in work if has_tag(c, ADDED) and c.cell_type == "markdown"]
            else:
                seen = work
        texts = [(each.source.split(), each.get("attachments")) for each in seen]
        digests[grade_id(cell)] = hashlib.sha256(json.dumps([texts, files]).encode()).hexdigest()
    return digests
