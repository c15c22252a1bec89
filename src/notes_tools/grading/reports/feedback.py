"""What goes back to a student: a page, or for Canvas a notebook. Neither has the marker's notes."""

import copy
import re
import textwrap
from collections.abc import Iterator
from html import escape

import nbformat
from nbformat import NotebookNode, v4

from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.handouts.roles import FOR_MARKER, grade_id, has_tag, label
from notes_tools.grading.reports.layout import bullets, page, shown_cell, table
from notes_tools.grading.reports.markup import render
from notes_tools.grading.reports.rows import AWAITING, Row, number


def feedback(
    row: Row, cells: list[NotebookNode], comments: dict[str, str], problem_set: ProblemSet
) -> str:
    """Make a student's page: their points, the marker's comments, and the graded notebook."""
    parts = [f"<p><strong>{escape(_verdict(row, problem_set))}</strong></p>", bullets(row.told)]
    if row.marks:
        lines = [list(map(escape, line)) for line in _points(row, problem_set)]
        parts.append(table(["Problem", "Points", "Out of"], lines))
    order = [name for name in map(grade_id, cells) if name in comments]
    parts += [_comment(f"The marker on {label(name)}", comments[name]) for name in order]
    for cell, comment, mark in _annotated(row, cells, comments, problem_set):
        parts.append(shown_cell(cell))
        if comment:
            parts.append(_comment("The marker’s comment", comment))
        if mark:
            parts.append(f'<p class="mark">{escape(mark)}</p>')
    return page(_title(row, problem_set), parts)


def feedback_notebook(
    row: Row, cells: list[NotebookNode], comments: dict[str, str], problem_set: ProblemSet
) -> str:
    """Make a student's feedback as the text of a notebook.

    Canvas gives a returned file the name of the student's own, so it must be a notebook too.
    """
    head = [f"# {_literal(_title(row, problem_set))}", f"**{_verdict(row, problem_set)}**"]
    head += [f"- {_literal(note)}" for note in row.told]
    if row.marks:
        lines = [["Problem", "Points", "Out of"], ["---"] * 3, *_points(row, problem_set)]
        head.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    order = [name for name in map(grade_id, cells) if name in comments]
    head += [_quoted(f"The marker on {label(name)}", comments[name]) for name in order]
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell("\n\n".join(head))])
    for cell, comment, mark in _annotated(row, cells, comments, problem_set):
        notebook.cells.append(copy.copy(cell) | {"metadata": {}})
        remarks = []
        if comment:
            remarks.append(_quoted("The marker’s comment", comment))
        if mark:
            remarks.append(f"**{mark}**")
        if remarks:
            notebook.cells.append(v4.new_markdown_cell("\n\n".join(remarks)))
    for count, cell in enumerate(notebook.cells):
        cell["id"] = f"cell-{count}"
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    return nbformat.writes(nbformat.from_dict(notebook))


def _title(row: Row, problem_set: ProblemSet) -> str:
    return f"{problem_set.name}: feedback for {row.student.name or row.student.id}"


def _verdict(row: Row, problem_set: ProblemSet) -> str:
    """State the student's total in a sentence, with the points that still await marks."""
    if not row.marks:
        return "No notebook was graded."
    waiting = problem_set.points_of(row.awaiting)
    so_far = f", with {number(waiting)} more {AWAITING}" if waiting else ""
    return f"{number(row.score)} of {number(problem_set.total)} points{so_far}."


def _points(row: Row, problem_set: ProblemSet) -> list[list[str]]:
    """List, for each problem, its name, the student's points and what it is out of."""
    return [
        [label(problem), row.shown(names), number(problem_set.points_of(names))]
        for problem, names in problem_set.problems.items()
    ]


def _annotated(
    row: Row, cells: list[NotebookNode], comments: dict[str, str], problem_set: ProblemSet
) -> Iterator[tuple[NotebookNode, str, str]]:
    """Yield each cell that is for the student, with the marker's comment and the mark."""
    most = problem_set.max_points
    for cell in cells:
        name = grade_id(cell)
        mark = ""
        if name in most:
            mark = f"{label(name)}: {row.shown([name])} (out of {number(most[name])})"
        if not has_tag(cell, FOR_MARKER):
            yield cell, comments.get(name, ""), mark


def _comment(title: str, text: str) -> str:
    """Set a marker's comment under a title, in HTML."""
    return f'<div class="comment"><strong>{escape(title)}</strong>{render(text)}</div>'


def _quoted(title: str, text: str) -> str:
    """Set a marker's comment under a title, in Markdown."""
    return f"### {title}\n\n" + textwrap.indent(text, "> ", lambda line: True)


def _literal(text: str) -> str:
    """Escape the characters that Markdown would obey."""
    return re.sub(r"[\\`*_<>\[\]$]", r"\\\g<0>", text)
