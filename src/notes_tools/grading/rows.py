"""One student's line in the reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from notes_tools.grading.people import Student
from notes_tools.grading.roles import label
from notes_tools.grading.uploads import Upload

AWAITING = "awaiting marks"
NOTABLE_ERRORS = {
    "Stopped": "was stopped",
    "EOFError": "asks for input",
    "ModuleNotFoundError": "imports a module that the grader lacks",
} | dict.fromkeys(["SyntaxError", "IndentationError", "TabError"], "has a syntax error")
# With one of these the score may be wrong or someone else's, so it goes to no platform.
HELD_BACK = {"grader error", "not on roster", "no id", "recheck marks", "mark out of range"}


def number(points: float) -> str:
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
    # The rest is as in autograde.Result.
    set_aside: dict[str, str] = field(default_factory=dict)
    elsewhere: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    edition: str = ""


@dataclass(frozen=True)
class Mark:
    points: float | None  # None: awaiting marks
    stale: bool  # given by hand to an answer that has changed since
    by_hand: float | None = None
    extra: float = 0


@dataclass
class Row:
    student: Student
    entry: str = ""  # the student's name in the gradebook and in folders
    troubles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the instructor
    told: list[str] = field(default_factory=list)  # for the student
    marks: dict[str, Mark] = field(default_factory=dict)  # empty if nothing could be graded
    uploads: list[Upload] = field(default_factory=list)  # the one that stands comes first
    is_late: bool = False

    def flag(self, trouble: str, note: str, told: str = "") -> None:
        self.troubles += [trouble] if trouble and trouble not in self.troubles else []
        self.notes.append(note)
        self.told += [told] if told and told not in self.told else []

    def fill(self, run: Run, marks: dict[str, Mark], most: Mapping[str, float]) -> None:
        self.marks = marks
        self.troubles[:0] = run.broken_caps
        for cell, error in run.errors.items():
            if error in NOTABLE_ERRORS:
                self.notes.append(f"{cell} {NOTABLE_ERRORS[error]}")
        for cell, what in run.set_aside.items():
            if not marks[cell].points:
                self.flag("code set aside", f"{cell} failed, and {what}", f"{label(cell)}: {what}.")
        if empty := [cell for cell in run.elsewhere if marks[cell].points is None]:
            self.notes.append(
                f"{', '.join(empty)}: empty, but there is other text or a file to read"
            )
        if run.unknown:
            self.flag("unknown cells", f"the source has no {', '.join(run.unknown)}"[:300])
        if stale := [cell for cell, mark in marks.items() if mark.stale]:
            self.flag("recheck marks", f"{', '.join(stale)}: changed since it was marked by hand")
        for cell, mark in marks.items():
            out_of = f"out of {number(most[cell])}"
            if mark.by_hand is not None and not 0 <= mark.by_hand <= most[cell]:
                self.flag("mark out of range", f"{cell} is marked {number(mark.by_hand)} {out_of}")
            elif mark.extra:
                self.notes.append(f"{cell}, {out_of}, has {number(mark.extra)} as extra credit")

    @property
    def status(self) -> str:
        return "; ".join(self.troubles) or "graded"

    @property
    def is_held_back(self) -> bool:
        return not HELD_BACK.isdisjoint(self.troubles)

    @property
    def score(self) -> float:
        """The points so far."""
        return sum(mark.points or 0 for mark in self.marks.values())

    def points(self, cells: Iterable[str]) -> float | None:
        """The sum over these cells, or None while any is ungraded or awaits marks."""
        each = [self.marks[cell].points if self.marks else None for cell in cells]
        return None if None in each else sum(filter(None, each))

    def final(self, cells: Iterable[str]) -> str:
        """The points that may go to a platform, or nothing."""
        points = None if self.is_held_back or not self.marks else self.points(cells)
        return "" if points is None else number(points)

    def shown(self, cells: Iterable[str]) -> str:
        points = self.points(cells)
        return number(points) if points is not None else AWAITING if self.marks else ""
