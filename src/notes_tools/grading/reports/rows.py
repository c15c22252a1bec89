"""One student's line in the reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from notes_tools.grading.handouts.roles import label
from notes_tools.grading.intake.people import Student
from notes_tools.grading.intake.uploads import Upload

AWAITING = "awaiting marks"
NOTABLE_ERRORS = {
    "Stopped": "was stopped",
    "PartialCredit": "ends in a number that is outside its points; enter them by hand",
    "Doubtful": "passes with an object that no solution vouches for; enter its points by hand",
    "EOFError": "asks for input",
    "ModuleNotFoundError": "imports a module that the grader lacks",
} | dict.fromkeys(["SyntaxError", "IndentationError", "TabError"], "has a syntax error")
# With one of these the score may be wrong or someone else's, so it goes to no platform.
HELD_BACK = {"grader error", "not on roster", "no id", "recheck marks", "mark out of range"}


def number(points: float) -> str:
    """Write points with at most two decimals, and no trailing zeros."""
    return f"{round(points, 2):g}"


@dataclass
class Run:
    """What nbgrader does not record about a student's last grading. Stored as JSON."""

    id: str
    name: str
    ids: dict[str, str]
    file: str
    digest: str  # of the file
    fingerprint: str  # of everything else that the scores depend on
    broken_caps: list[str]
    errors: dict[str, str]  # the kind of error in each cell that failed
    others: list[str] = field(default_factory=list)  # digests of the files beside it
    evidence: dict[str, str] = field(default_factory=dict)  # digests of the work in each problem
    unchecked: list[str] = field(default_factory=list)  # dropped cells; the files changed since
    # The rest is as in cells.Result.
    set_aside: dict[str, str] = field(default_factory=dict)
    untouched: list[str] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    unsolved: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    edition: str = ""


@dataclass(frozen=True)
class Mark:
    """What the gradebook has for one cell of one student."""

    points: float | None  # None: awaiting marks
    stale: bool  # given by hand to an answer that has changed since
    by_hand: float | None = None
    extra: float = 0


@dataclass
class Row:
    """All that the reports say about one student."""

    student: Student
    entry: str = ""  # the student's name in the gradebook and in folders
    troubles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the instructor
    told: list[str] = field(default_factory=list)  # for the student
    marks: dict[str, Mark] = field(default_factory=dict)  # empty if nothing could be graded
    uploads: list[Upload] = field(default_factory=list)  # the one that stands comes first
    is_late: bool = False
    penalty: float = 0  # for lateness, as entered in the gradebook
    untouched: list[str] = field(default_factory=list)  # of the answers that await marks
    elsewhere: list[str] = field(default_factory=list)

    def flag(self, trouble: str, note: str, told: str = "") -> None:
        """Add a note for the instructor and, unless empty, a status and a line for the student."""
        self.notes.append(note)
        if trouble and trouble not in self.troubles:
            self.troubles.append(trouble)
        if told and told not in self.told:
            self.told.append(told)

    def explain(self, run: Run, most: Mapping[str, float]) -> None:
        """Add the statuses and notes that the run and the marks call for."""
        self.troubles[:0] = run.broken_caps
        self.untouched = [cell for cell in run.untouched if cell in self.awaiting]
        self.elsewhere = [cell for cell in run.elsewhere if cell in self.awaiting]
        for cell, error in run.errors.items():
            if error in NOTABLE_ERRORS:
                self.notes.append(f"{label(cell)} {NOTABLE_ERRORS[error]}")
        if run.unknown:
            self.flag("unknown cells", f"the source has no {', '.join(run.unknown)}"[:300])
        if self.penalty:
            self.notes.append(f"{number(self.penalty)} points are taken off for lateness")
            self.told.append(f"The total is after a late penalty of {number(self.penalty)}.")
        for cell, mark in self.marks.items():
            self._explain_mark(label(cell), mark, most[cell], run.set_aside.get(cell, ""))

    def _explain_mark(self, name: str, mark: Mark, most: float, set_aside: str) -> None:
        """Note what is unusual about one mark. `set_aside` tells of code that its test missed."""
        out_of = f"out of {number(most)}"
        if set_aside and not mark.points:
            self.flag("code set aside", f"{name} failed, and {set_aside}", f"{name}: {set_aside}.")
        if mark.stale:
            self.flag("recheck marks", f"{name} was marked on other work; enter its mark again")
        if mark.by_hand is not None and not 0 <= mark.by_hand <= most:
            self.flag("mark out of range", f"{name} is marked {number(mark.by_hand)} {out_of}")
        elif mark.extra:
            self.notes.append(f"{name}, {out_of}, has {number(mark.extra)} as extra credit")

    @property
    def awaiting(self) -> list[str]:
        """The cells that have no mark yet."""
        return [cell for cell, mark in self.marks.items() if mark.points is None]

    @property
    def progress(self) -> str:
        """The status, for a marker: a student is not graded while an answer awaits marks."""
        return "; ".join([*self.troubles, AWAITING]) if self.awaiting else self.status

    @property
    def status(self) -> str:
        return "; ".join(self.troubles) or "graded"

    @property
    def is_held_back(self) -> bool:
        return not HELD_BACK.isdisjoint(self.troubles)

    @property
    def score(self) -> float:
        """The points so far, less any penalty for lateness."""
        earned = sum(mark.points or 0 for mark in self.marks.values())
        return max(0, earned - self.penalty) if self.penalty else earned

    def points(self, cells: Iterable[str]) -> float | None:
        """Add up the points of these cells, or return None while any is without a mark."""
        each = [self.marks[cell].points if self.marks else None for cell in cells]
        return None if None in each else sum(filter(None, each))

    @property
    def final(self) -> str:
        """The score if it may go to a platform, or nothing."""
        is_final = self.marks and not self.awaiting and not self.is_held_back
        return number(self.score) if is_final else ""

    def shown(self, cells: Iterable[str]) -> str:
        """Write these cells' points for a report: a number, "awaiting marks", or "" if ungraded."""
        points = self.points(cells)
        if points is not None:
            return number(points)
        return AWAITING if self.marks else ""
