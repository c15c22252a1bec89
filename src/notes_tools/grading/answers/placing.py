"""Telling a student's text from the handout's, and deciding where each piece of it belongs.

Cells get moved, split, merged and retyped, and editors drop their names. The only text left out
here is text that some handout has too.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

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
TOP = -1  # the index of the place above the handout's first cell
RAN_TOO_LATE = "code below the check ran after it"
WAS_NOT_RUN = "code in a Markdown or raw cell was not run"


@dataclass
class Placed:
    """Where each of a student's cells belongs. Indices are those of the handout's cells."""

    versions: dict[int, list[Cell]] = field(default_factory=lambda: defaultdict(list))
    added: dict[int, list[Cell]] = field(default_factory=lambda: defaultdict(list))  # after it
    unplaced: list[tuple[int, Cell]] = field(default_factory=list)  # found in no answer cell
    set_aside: list[tuple[int, str]] = field(default_factory=list)  # code, and what became of it
    dropped: list[str] = field(default_factory=list)  # names that only another handout has
    unknown: list[str] = field(default_factory=list)  # names that no handout has


def place(submitted: Submitted, handout: list[NotebookNode], others: list[NotebookNode]) -> Placed:
    """Decide where in the handout each submitted cell belongs.

    `others` are the cells of other handouts of the same set.
    """
    placer = _Placer(submitted, handout, others)
    placer.place_all([cell for cell in submitted.cells if not _is_install_cell(cell)])
    return placer.placed


def _is_install_cell(cell: Cell) -> bool:
    return is_install_cell(from_dict(vars(cell)))


def _lines(text: str) -> list[str]:
    """Return the lines to compare a text by: none blank, evenly spaced, with no id or key."""
    return [" ".join(line.split()) for line in without_identity(text).splitlines() if line.strip()]


def _looks_like_code(text: str) -> bool:
    """Tell whether the text, or a fenced block in it, defines, assigns or imports."""
    fenced = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for candidate in [text, *fenced]:
        try:
            statements = ast.parse(candidate).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        if any(isinstance(each, ast.FunctionDef | ast.Assign | ast.Import) for each in statements):
            return True
    return False


class _Quotation(NamedTuple):
    """A stretch of a submitted cell that is the whole text of one of the handout's fixed cells."""

    first: int  # its first line
    after: int  # the line after its last
    at: int  # the fixed cell's index


class _Placer:
    """Fills in a `Placed`. A fixed cell is one of the handout's that is not for the student."""

    def __init__(
        self, submitted: Submitted, handout: list[NotebookNode], others: list[NotebookNode]
    ) -> None:
        self.handout = handout
        self.handed_out = submitted.handed_out
        self.placed = Placed()
        self.lines = [_lines(cell.source) for cell in handout]
        self.other_lines = [_lines(cell.source) for cell in others]
        self.known = {line for lines in self.lines + self.other_lines for line in lines}
        self.known.add("STUDENT_ID = ''")
        self.other_names = set(map(grade_id, others))
        self.by_name = {grade_id(cell): at for at, cell in enumerate(handout) if grade_id(cell)}
        self.by_id = {cell.id: at for at, cell in enumerate(handout) if cell.get("id")}
        self.has_names = any(cell.name for cell in submitted.cells)
        self.present: set[int | None] = set()  # the handout's cells that the submission has
        self.previous = TOP  # the handout's cell that was recognised last

    def place_all(self, cells: list[Cell]) -> None:
        """Split the cells that were merged, place each piece, and then settle the new cells."""
        self.present = {self._identify(cell, TOP) for cell in cells}
        pieces = [piece for cell in cells for piece in self._unmerged(cell)]
        self.present = {self._identify(piece, TOP) for piece in pieces}
        for piece in pieces:
            self._place(piece)
        self._fill_gaps()
        self._join_prose_to_answers()

    def _identify(self, cell: Cell, previous: int) -> int | None:
        """Find the index of the handout's cell with this name, or else this id, or this text.

        Of several with the text, it is the first after `previous`, or else the nearest before.
        """
        if cell.name in self.by_name:
            return self.by_name[cell.name]
        if cell.id in self.by_id:
            return self.by_id[cell.id]
        lines = _lines(cell.source)
        alike = [at for at, given in enumerate(self.lines) if lines and given == lines]
        later = [at for at in alike if at > previous]
        return later[0] if later else max(alike, default=None)

    def _unmerged(self, cell: Cell) -> Iterator[Cell]:
        """Split a cell into the fixed cells that were merged into it, and the text between them.

        If the cell is one of the student's own, the text in its proper place keeps its name.
        """
        own = self._identify(cell, TOP)
        raw = cell.source.split("\n")
        quotations = self._quotations(raw, own)
        if not quotations:
            yield cell
            return
        is_students_own = own is not None and is_students(self.handout[own])
        unclaimed = own if is_students_own else None
        end = _Quotation(len(raw), len(raw), len(self.handout))
        done = 0  # lines
        before = TOP  # the fixed cell above the text
        for first, after, at in [*quotations, end]:
            text = "\n".join(raw[done:first]).strip("\n")
            if unclaimed is not None and before < unclaimed < at:
                unclaimed = None
                yield replace(cell, source=text)
            elif text.strip():
                yield Cell(text, cell.cell_type, attachments=cell.attachments)
                if own == before and is_test(self.handout[before]) and self._is_new(text):
                    self.placed.set_aside.append((before, RAN_TOO_LATE))
            if at != end.at:
                given = self.handout[at]
                yield Cell(given.source, given.cell_type, given.get("id", ""), grade_id(given))
            done = after
            before = at

    def _quotations(self, raw: list[str], own: int | None) -> list[_Quotation]:
        """Find the fixed cells that stand whole and unindented among a cell's lines.

        Only the cell itself, `own`, and those that the submission otherwise lacks are looked for.
        """
        sought = {
            at: self.lines[at]
            for at, given in enumerate(self.handout)
            if not is_students(given) and self.lines[at] and (at == own or at not in self.present)
        }
        filled = [number for number, line in enumerate(raw) if line.strip()]
        lines = [" ".join(without_identity(raw[number]).split()) for number in filled]
        quotations = []
        start = 0
        while start < len(lines):
            fitting = [at for at, its in sought.items() if lines[start : start + len(its)] == its]
            is_indented = raw[filled[start]][0].isspace()
            if fitting and not is_indented:
                longest = max(fitting, key=lambda at: len(sought[at]))
                end = start + len(sought[longest])
                quotations.append(_Quotation(filled[start], filled[end - 1] + 1, longest))
                start = end
            else:
                start += 1
        return quotations

    def _is_new(self, text: str) -> bool:
        """Tell whether the text has a line that no handout has."""
        return text_digest(text) not in self.handed_out and not self.known.issuperset(_lines(text))

    def _place(self, cell: Cell) -> None:
        """Record one cell as an answer, as an edit of a fixed cell, or as no handout's cell."""
        at = self._identify(cell, self.previous)
        if at is None and not cell.name and cell.cell_type != "code":
            at = self._edited_question(cell)
        if at is None:
            self._place_stranger(cell)
            return
        self.previous = at
        if is_students(self.handout[at]):
            self._place_version(at, cell)
        elif self._is_new(cell.source):
            self._place_edit(at, cell)

    def _place_version(self, at: int, cell: Cell) -> None:
        """Record the student's version of a cell that is theirs to fill in."""
        given = self.handout[at]
        is_stub = _lines(cell.source) == self.lines[at] or self._is_handouts(cell)
        self.placed.versions[at].append(replace(cell, source=given.source) if is_stub else cell)
        if not is_solution(given) and self._is_new(cell.source):
            self.placed.unplaced.append((at, cell))

    def _place_edit(self, at: int, cell: Cell) -> None:
        """Keep what the student typed into a fixed cell, as a cell added beside it."""
        given = self.handout[at]
        if given.cell_type == "code":
            # Their version runs first, as their own code, and then the original.
            self._add(at - 1, Cell(cell.source, cell.cell_type, attachments=cell.attachments))
            self.placed.set_aside.append((at, "a locked cell was edited, and its original decided"))
        else:
            text = self._new_paragraphs(cell.source, given.source)
            self._add(at, Cell(text, "markdown", attachments=cell.attachments))

    def _is_handouts(self, cell: Cell) -> bool:
        """Tell whether the cell's whole text is that of a cell in some handout."""
        return (
            text_digest(cell.source) in self.handed_out or _lines(cell.source) in self.other_lines
        )

    def _edited_question(self, cell: Cell) -> int | None:
        """Find a missing question that shares a long line or a heading with this cell."""
        lines = _lines(cell.source)
        telling = {line for line in lines if len(line) >= TELLING_LINE or line.startswith("## ")}
        for at, given in enumerate(self.handout):
            is_question = given.cell_type == "markdown" and not is_students(given)
            if is_question and at not in self.present and telling.intersection(self.lines[at]):
                return at
        return None

    def _new_paragraphs(self, text: str, question: str) -> str:
        """Return the paragraphs that the text has beyond those of the question.

        They are kept whole, so that no formula loses its dollars. A repeated one counts as new.
        """
        asked = Counter(tuple(_lines(part)) for part in re.split(r"\n\s*\n", question))
        kept = []
        for paragraph in re.split(r"\n\s*\n", text):
            lines = tuple(_lines(paragraph))
            asked[lines] -= 1
            if asked[lines] < 0:
                kept.append(paragraph)
        return "\n\n".join(kept)

    def _place_stranger(self, cell: Cell) -> None:
        """Record a cell that this handout lacks, unless it holds nothing of the student's."""
        is_dropped = bool(cell.name) and cell.name in self.other_names
        if cell.name and cell.name != SCORE:
            names = self.placed.dropped if is_dropped else self.placed.unknown
            names.append(cell.name)
        if self._is_handouts(cell) or (cell.cell_type != "code" and not self._is_new(cell.source)):
            return
        if is_dropped and not cell.is_given:  # another answer may call it, so it still runs
            self.placed.added[self.previous].append(cell)
        elif cell.source.strip():
            self._add(self.previous, cell)

    def _add(self, after: int, cell: Cell) -> None:
        """Put a cell below the handout's cell `after`, and note what the marker should know."""
        self.placed.added[after].append(cell)
        if self._is_new(cell.source):
            self.placed.unplaced.append((after, cell))
        if cell.cell_type != "code" and _looks_like_code(cell.source):
            self.placed.set_aside.append((after + 1, WAS_NOT_RUN))

    def _fill_gaps(self) -> None:
        """Where one of the student's cells is missing, take a new cell in its place for it."""
        for at, given in enumerate(self.handout):
            if is_students(given) and not self.placed.versions[at]:
                self._fill_gap(at)

    def _fill_gap(self, at: int) -> None:
        """Make the last new code, or the first new prose, above cell `at` the version of it."""
        placed = self.placed
        given = self.handout[at]
        above = placed.added[at - 1]
        wants_code = given.cell_type == "code"
        fitting = [
            cell for cell in above if not cell.name and (cell.cell_type == "code") == wants_code
        ]
        if not fitting:
            return
        chosen = fitting[-1] if wants_code else fitting[0]
        cut = next(number for number, cell in enumerate(above) if cell is chosen)
        placed.added[at - 1] = above[:cut]
        placed.versions[at] = [chosen]
        placed.added[at] = above[cut + 1 :] + placed.added[at]
        if is_solution(given) and (wants_code or not self.has_names):
            placed.unplaced = [pair for pair in placed.unplaced if pair[1] is not chosen]

    def _join_prose_to_answers(self) -> None:
        """Make new Markdown beside a written answer part of it, unless it is another problem's."""
        added = self.placed.added
        for at, given in enumerate(self.handout):
            if not is_written(given):
                continue
            before = _prose(_after_last_named(added[at - 1]))
            after = _prose(self._before_next_problem(added[at]))
            self.placed.versions[at] = before + self.placed.versions[at] + after
            joined = set(map(id, before + after))
            for side in (at - 1, at):
                added[side] = [cell for cell in added[side] if id(cell) not in joined]

    def _before_next_problem(self, cells: list[Cell]) -> list[Cell]:
        """Return the cells above the first named one, which belongs to another problem.

        If no handout has that problem, the cell just above is its question, and is left out too.
        """
        for number, cell in enumerate(cells):
            if not cell.name:
                continue
            if cell.name in self.placed.unknown:
                return cells[: max(number - 1, 0)]
            return cells[:number]
        return cells


def _after_last_named(cells: list[Cell]) -> list[Cell]:
    start = max((number + 1 for number, cell in enumerate(cells) if cell.name), default=0)
    return cells[start:]


def _prose(cells: list[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.cell_type != "code"]
