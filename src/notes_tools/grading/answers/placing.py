"""Telling a student's text from the handout's, and deciding where each piece of it belongs.

Cells get moved, split, merged and retyped, and editors drop their names. The only text left out
here is text that some handout has too.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode, from_dict
from nbgrader.utils import is_solution

from notes_tools.grading.answers.reading import Cell, Submitted
from notes_tools.grading.handouts.release import is_install_cell
from notes_tools.grading.handouts.roles import (
    SCORE,
    grade_id,
    is_students,
    is_test,
    is_written,
    text_digest,
    without_identity,
)

TELLING_LINE = 40  # characters that a student is unlikely to type by chance


@dataclass
class Placed:
    """Indices are those of the handout's cells."""

    versions: dict[int, list[Cell]] = field(default_factory=lambda: defaultdict(list))
    added: dict[int, list[Cell]] = field(default_factory=lambda: defaultdict(list))  # after it
    unplaced: list[tuple[int, Cell]] = field(default_factory=list)  # found in no answer cell
    set_aside: list[tuple[int, str]] = field(default_factory=list)  # code, and what became of it
    dropped: list[str] = field(default_factory=list)  # names that only another handout has
    unknown: list[str] = field(default_factory=list)  # names that no handout has


def place(submitted: Submitted, handout: list[NotebookNode], others: list[NotebookNode]) -> Placed:
    """`others` are the cells of other handouts of the same set."""
    return _Placer(submitted, handout, others).placed


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in without_identity(text).splitlines() if line.strip()]


def _looks_like_code(text: str) -> bool:
    fenced = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for candidate in [text, *fenced]:
        try:
            statements = ast.parse(candidate).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        if any(isinstance(each, ast.FunctionDef | ast.Assign | ast.Import) for each in statements):
            return True
    return False


class _Placer:
    def __init__(
        self, submitted: Submitted, handout: list[NotebookNode], others: list[NotebookNode]
    ) -> None:
        self.handout, self.handed_out, self.placed = handout, submitted.handed_out, Placed()
        self.lines = [_lines(cell.source) for cell in handout]
        self.other_lines = [_lines(cell.source) for cell in others]
        self.known = {line for lines in self.lines + self.other_lines for line in lines}
        self.known.add("STUDENT_ID = ''")
        self.other_names = set(map(grade_id, others))
        self.by_name = {grade_id(cell): at for at, cell in enumerate(handout) if grade_id(cell)}
        self.by_id = {cell.id: at for at, cell in enumerate(handout) if cell.get("id")}
        self.has_names = any(cell.name for cell in submitted.cells)
        cells = [cell for cell in submitted.cells if not is_install_cell(from_dict(vars(cell)))]
        self.present = {self._identify(cell, -1) for cell in cells}
        self.previous = -1
        pieces = [piece for cell in cells for piece in self._unmerged(cell)]
        self.present = {self._identify(piece, -1) for piece in pieces}
        for piece in pieces:
            self._place(piece)
        self._fill_gaps()
        self._join_prose_to_answers()

    def _identify(self, cell: Cell, previous: int) -> int | None:
        """The handout's cell with this name, id or text; of several, the next one."""
        lines = _lines(cell.source)
        alike = [at for at, given in enumerate(self.lines) if lines and given == lines]
        nearest = min(alike, key=lambda at: (at <= previous, abs(at - previous)), default=None)
        return self.by_name.get(cell.name, self.by_id.get(cell.id, nearest))

    def _unmerged(self, cell: Cell) -> Iterator[Cell]:
        """Cut out each fixed cell that stands whole in this one, and nowhere else."""
        own = self._identify(cell, -1)
        sought = [
            at
            for at, given in enumerate(self.handout)
            if not is_students(given) and self.lines[at] and (at == own or at not in self.present)
        ]
        raw = cell.source.split("\n")
        filled = [number for number, line in enumerate(raw) if line.strip()]
        lines = [" ".join(without_identity(raw[number]).split()) for number in filled]
        runs, start = [], 0  # (first line, line after the last, which fixed cell)
        while start < len(lines):
            fitting = [
                a for a in sought if lines[start : start + len(self.lines[a])] == self.lines[a]
            ]
            if fitting and not raw[filled[start]][0].isspace():
                at = max(fitting, key=lambda at: len(self.lines[at]))
                end = start + len(self.lines[at])
                runs.append((filled[start], filled[end - 1] + 1, at))
                start = end
            else:
                start += 1
        if not runs:
            yield cell
            return
        named = own is not None and is_students(self.handout[own])
        done, before = 0, -1
        for first, after, at in [*runs, (len(raw), len(raw), len(self.handout))]:
            text = "\n".join(raw[done:first]).strip("\n")
            if named and own is not None and before < own < at:
                named = False
                yield replace(cell, source=text)
            elif text.strip():
                yield Cell(text, cell.cell_type, attachments=cell.attachments)
                if own == before and is_test(self.handout[before]) and self._is_new(text):
                    self.placed.set_aside.append((before, "code below the check ran after it"))
            if at < len(self.handout):
                given = self.handout[at]
                yield Cell(given.source, given.cell_type, given.get("id", ""), grade_id(given))
            done, before = after, at

    def _is_new(self, text: str) -> bool:
        return text_digest(text) not in self.handed_out and not self.known.issuperset(_lines(text))

    def _place(self, cell: Cell) -> None:
        at = self._identify(cell, self.previous)
        if at is None and not cell.name and cell.cell_type != "code":
            at = self._edited_question(cell)
        if at is None:
            self._place_stranger(cell)
            return
        self.previous, given = at, self.handout[at]
        if is_students(given):
            is_stub = _lines(cell.source) == self.lines[at] or self._is_handouts(cell)
            self.placed.versions[at].append(replace(cell, source=given.source) if is_stub else cell)
            if not is_solution(given) and self._is_new(cell.source):
                self.placed.unplaced.append((at, cell))
        elif not self._is_new(cell.source):
            return
        elif given.cell_type == "code":
            # Their version runs first, as their own code, and then the original.
            self._add(at - 1, Cell(cell.source, cell.cell_type, attachments=cell.attachments))
            self.placed.set_aside.append((at, "a locked cell was edited, and its original decided"))
        else:
            text = self._new_paragraphs(cell.source, given.source)
            self._add(at, Cell(text, "markdown", attachments=cell.attachments))

    def _is_handouts(self, cell: Cell) -> bool:
        return (
            text_digest(cell.source) in self.handed_out or _lines(cell.source) in self.other_lines
        )

    def _edited_question(self, cell: Cell) -> int | None:
        """A fixed Markdown cell that is otherwise missing, and shares a telling line with this."""
        telling = {x for x in _lines(cell.source) if len(x) >= TELLING_LINE or x.startswith("## ")}
        for at, given in enumerate(self.handout):
            is_question = given.cell_type == "markdown" and not is_students(given)
            if is_question and at not in self.present and telling.intersection(self.lines[at]):
                return at
        return None

    def _new_paragraphs(self, text: str, question: str) -> str:
        """Whole paragraphs, so that no formula loses its dollars. A repeated one is kept."""
        asked = Counter(tuple(_lines(part)) for part in re.split(r"\n\s*\n", question))
        kept = []
        for paragraph in re.split(r"\n\s*\n", text):
            asked[key := tuple(_lines(paragraph))] -= 1
            if asked[key] < 0:
                kept.append(paragraph)
        return "\n\n".join(kept)

    def _place_stranger(self, cell: Cell) -> None:
        is_dropped = bool(cell.name) and cell.name in self.other_names
        if cell.name and cell.name != SCORE:
            (self.placed.dropped if is_dropped else self.placed.unknown).append(cell.name)
        if self._is_handouts(cell) or (cell.cell_type != "code" and not self._is_new(cell.source)):
            return
        if is_dropped and not cell.is_given:  # another answer may call it, so it still runs
            self.placed.added[self.previous].append(cell)
        elif cell.source.strip():
            self._add(self.previous, cell)

    def _add(self, after: int, cell: Cell) -> None:
        self.placed.added[after].append(cell)
        if self._is_new(cell.source):
            self.placed.unplaced.append((after, cell))
        if cell.cell_type != "code" and _looks_like_code(cell.source):
            self.placed.set_aside.append((after + 1, "code in a Markdown or raw cell was not run"))

    def _fill_gaps(self) -> None:
        """A new cell that stands where one of the student's cells is missing is that cell."""
        placed = self.placed
        for at, given in enumerate(self.handout):
            if not is_students(given) or placed.versions[at]:
                continue
            wants_code = given.cell_type == "code"
            fitting = [
                cell
                for cell in placed.added[at - 1]
                if not cell.name and (cell.cell_type == "code") == wants_code
            ]
            if not fitting:
                continue
            cell = fitting[-1 if wants_code else 0]
            cut = next(n for n, each in enumerate(placed.added[at - 1]) if each is cell)
            placed.added[at][:0] = placed.added[at - 1][cut + 1 :]
            del placed.added[at - 1][cut:]
            placed.versions[at] = [cell]
            if is_solution(given) and (wants_code or not self.has_names):
                placed.unplaced = [each for each in placed.unplaced if each[1] is not cell]

    def _join_prose_to_answers(self) -> None:
        """New Markdown beside a written answer is marked with it, unless it is another problem."""
        added = self.placed.added
        for at in [at for at, given in enumerate(self.handout) if is_written(given)]:
            named = [n for n, cell in enumerate(added[at]) if cell.name]
            end = max(named[0] - 1, 0) if named else len(added[at])
            if named and added[at][named[0]].name not in self.placed.unknown:
                end = named[0]
            start = max((n + 1 for n, cell in enumerate(added[at - 1]) if cell.name), default=0)
            before = [cell for cell in added[at - 1][start:] if cell.cell_type != "code"]
            after = [cell for cell in added[at][:end] if cell.cell_type != "code"]
            self.placed.versions[at] = before + self.placed.versions[at] + after
            joined = set(map(id, before + after))
            for side in (at - 1, at):
                added[side] = [cell for cell in added[side] if id(cell) not in joined]
