"""Keeping the gradebook's cells equal to the source's, after marking has begun.

nbgrader refuses to add or remove a cell once there are submissions, so that is done here.
"""

import json
from typing import Any

from nbformat import NotebookNode
from nbgrader import api
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.handouts.roles import grade_id
from notes_tools.grading.reports.rows import number

BY_HAND = {
    api.Grade: ["manual_score", "extra_credit", "needs_manual_grade"],
    api.Comment: ["manual_comment"],
}
Shelf = dict[str, dict[str, dict[str, Any]]]  # by a cell's name, then by student, then by column


def update_cells(gradebook: api.Gradebook, problem_set: ProblemSet, shelf: Shelf) -> list[str]:
    """Add, change and remove the gradebook's cells to match the set's. Returns what changed.

    What a marker entered for a dropped cell waits on the shelf.
    """
    name = problem_set.name
    kernel = json.dumps(problem_set.master.metadata.get("kernelspec", {}))
    notebook = gradebook.update_or_create_notebook(name, name, kernelspec=kernel)
    before = {cell.name: cell.max_score for cell in [*notebook.grade_cells, *notebook.task_cells]}
    named = {grade_id(cell): cell for cell in problem_set.master.cells if grade_id(cell)}
    for kind, stored, belongs in [
        (api.GradeCell, notebook.grade_cells, is_grade),
        (api.SolutionCell, notebook.solution_cells, is_solution),
        (api.TaskCell, notebook.task_cells, is_task),
        (api.SourceCell, notebook.source_cells, bool),
    ]:
        rows = {row.name: row for row in stored}
        wanted = {name: cell for name, cell in named.items() if belongs(cell)}
        for gone in rows.keys() - wanted.keys():
            _remove(gradebook, rows[gone], shelf)
        for cell_name, cell in wanted.items():
            row = rows.get(cell_name) or kind(name=cell_name, notebook_id=notebook.id)
            for column, value in _columns(kind, cell).items():
                setattr(row, column, value)
            if cell_name not in rows:
                _add(gradebook, row, notebook, shelf)
    gradebook.db.flush()
    return _differences(before, problem_set.max_points) if notebook.submissions else []


def _columns(kind: type, cell: NotebookNode) -> dict[str, Any]:
    """Return the values, by column, that the gradebook's table `kind` holds for a cell."""
    marks = cell.metadata.nbgrader
    if kind is api.SourceCell:
        text = {"source": cell.source, "checksum": marks.get("checksum")}
        return text | {"cell_type": cell.cell_type, "locked": is_locked(cell)}
    if kind is api.SolutionCell:
        return {}
    return {"cell_type": cell.cell_type, "max_score": float(marks.points)}


def _entries(row: Any) -> list[Any]:
    """List all the students' grades and comments that belong to a cell of the gradebook."""
    return [*getattr(row, "grades", []), *getattr(row, "comments", [])]


def _remove(gradebook: api.Gradebook, row: Any, shelf: Shelf) -> None:
    """Delete a cell with its grades and comments, and shelve those that a marker entered."""
    for entry in _entries(row):
        values = {column: getattr(entry, column) for column in BY_HAND[type(entry)]}
        entered = [value for column, value in values.items() if column != "needs_manual_grade"]
        if any(value is not None for value in entered):
            by_student = shelf.setdefault(row.name, {})
            by_student.setdefault(entry.student.id, {}).update(values)
        gradebook.db.delete(entry)
    gradebook.db.delete(row)


def _add(gradebook: api.Gradebook, row: Any, notebook: api.Notebook, shelf: Shelf) -> None:
    """Add a cell, and give each submission its grade or comment, from the shelf if it is there."""
    gradebook.db.add(row)
    gradebook.db.flush()
    kinds = {
        api.GradeCell: [api.Grade],
        api.SolutionCell: [api.Comment],
        api.TaskCell: [api.Grade, api.Comment],
    }.get(type(row), [])
    for submitted in notebook.submissions:
        kept = shelf.get(row.name, {}).get(submitted.student.id, {})
        for kind in kinds:
            values = {column: kept.pop(column) for column in BY_HAND[kind] if column in kept}
            gradebook.db.add(kind(cell_id=row.id, notebook_id=submitted.id, **values))


def _differences(before: dict[str, float], after: dict[str, float]) -> list[str]:
    """Describe each cell that was dropped, was added or is now worth other points."""
    changes = [
        f"{name} was dropped; its marks return if it does" for name in before if name not in after
    ]
    for name, points in after.items():
        if name not in before:
            changes.append(f"{name} was added")
        elif points != before[name]:
            changes.append(
                f"{name} is now worth {number(points)}, not {number(before[name])}; "
                "marks given by hand are not rescaled"
            )
    return changes
