"""The score in a handout. It is for the student's eyes: no mark is ever taken from it."""

import os
import re
import sys
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from types import TracebackType

from notes_lib import runtime
from notes_lib.course import saved
from notes_lib.course.leftovers import Watch
from notes_lib.course.problems.certificates import whose
from notes_lib.course.problems.checking import Mistake
from notes_lib.course.statements import globals_read

EMPTY_PROOF = "YOUR ANSWER HERE"
HAND_IN = (
    "To hand in: restart, run all the cells, and read this score once more. Then save the "
    "notebook, or download it from Binder or Colab, and hand in the .ipynb file. The marking takes "
    "your id from the file's name, so name it {name}. On Canvas, Moodle or Gradescope, any name "
    "will do."
)
HAND_IN_FROM_PAGE = 'To hand in: press "Download my work", and hand in that file as it is.'

_checks: dict[str, "check"] = {}  # the last run of each check
_set_up_for: list[object] = []  # the id with which the set-up cell last ran
_watch: Watch | None = None


def begin(student_id: str) -> None:
    """Say whose instances follow, and remember it in case the id is changed later."""
    variables = sys._getframe(1).f_globals
    _set_up_for[:] = [student_id]
    _watch_for_leftovers(variables)
    print(whose(student_id))
    _say_key(variables)


def _watch_for_leftovers(variables: Mapping[str, object]) -> None:
    global _watch
    shell = runtime.shell()
    runs_afresh = runtime.page or _is_marking()
    if runs_afresh or shell is None or shell.user_ns is not variables:
        _watch = None
    elif _watch and _watch.shell is shell:
        _watch.start_again()
    else:
        _watch = Watch(shell)


def _is_marking() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


def _say_key(variables: Mapping[str, object]) -> None:
    """With the wrong key every check can pass here, and the certificates fail in the marking."""
    if str(variables.get("STUDENT_ID", "")).strip() and "COURSE_KEY" in variables:
        key = variables["COURSE_KEY"]
        print(f'The course key is "{key}". If you were given another, set that one.')


@dataclass
class check:
    """A `with` block around a test. A failure is printed, so that Run All goes on.

    Variables that the marking would not have are set aside within the block, and then put back.
    """

    name: str
    points: float

    def __enter__(self) -> None:
        cell = sys._getframe(1)
        self.variables = cell.f_globals
        self.outcome, self.earned = "interrupted", self.points
        self.used = dict.fromkeys(globals_read(cell.f_code))
        self.leftovers = _watch.take_stock() if _watch else {}
        self.needs = _watch.needs_of(self.used) if _watch else set()
        _checks.pop(self.name, None)  # so that the last is the one that is running
        _checks[self.name] = self
        self.set_aside = {name: self.variables.pop(name) for name in self.leftovers}

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> bool:
        self.variables.update(self.set_aside)
        self.used = {name: self.variables.get(name) for name in self.used}
        if _is_marking() or not isinstance(error, Exception | None):
            return False  # in the marking, a test fails by raising
        self.outcome = "passed" if error is None else "not yet"
        if error is not None:
            self.earned = 0
            print(f"Not yet. {_explained(error, self.leftovers)}")
            if isinstance(error, NotImplementedError) or "no answer yet" in str(error):
                self.outcome = "no answer yet"
        if "STUDENT_ID" in self.used and _set_up_for not in ([], [self.used["STUDENT_ID"]]):
            print("Your id has changed, and so has your instance. Run the cells from the top.")
        print(f"Problem {self.name}: {self.earned:g} of {self.points:g} points.")
        return True

    def state(self) -> str:
        """The outcome, unless something that the test relied on has changed since."""
        if runtime.page:  # there, as in the marking, only cells below the check have run since
            return self.outcome
        for name, before in self.used.items():
            now = self.variables.get(name)
            is_same_text = isinstance(now, str) and isinstance(before, str) and now == before
            if now is not before and not is_same_text:
                return f"{name} has changed: run the check again"
        if _watch and (lapsed := _watch.lapsed(self.needs)):
            name = next((name for name in reversed(self.used) if name in lapsed), lapsed[0])
            return f"{name} is out of date: run the check again"
        return self.outcome


def award(value: object) -> None:
    """Take the last value of the check that is running. A number is its partial credit."""
    if isinstance(value, Real) and not isinstance(value, bool):
        next(reversed(_checks.values())).earned = float(value)


def _explained(error: Exception, leftovers: Mapping[str, str]) -> str:
    for name, why in leftovers.items():
        if f"name '{name}' is not defined" in str(error):
            return f"{why}\nThe marking runs your notebook afresh, and would not have this value."
    if isinstance(error, NameError) and runtime.page:
        return f"{error}. Does the cell with your answer define it, and run without an error?"
    if isinstance(error, NameError):
        return f"{error}. Run the cell with your answer, and those above it."
    return str(error) if isinstance(error, Mistake) else f"{type(error).__name__}: {error}"


def report(checks: Mapping[str, float], proofs: Mapping[str, float]) -> None:
    """Print each problem's state. The arguments give the points of each check and each proof."""
    if _is_marking():
        return
    if _watch:
        _watch.take_stock()
    states = {name: _checks[name].state() if name in _checks else "not run" for name in checks}
    earned = {name: _checks[name].earned if states[name] == "passed" else 0 for name in checks}
    written = _written_proofs()
    for name in sorted({**checks, **proofs}, key=_in_order):
        if name in checks:
            print(f"Problem {name:<3} {earned[name]:>3g} of {checks[name]:<3g} {states[name]}")
        if name in proofs:
            state = {True: "written", False: "empty", None: "not seen"}[written.get(name)]
            print(f"Problem {name:<3}   ? of {proofs[name]:<3g} proof, {state}")
    print(f"\nSo far: {sum(earned.values()):g} of the {sum(checks.values()):g} points for checks.")
    print("The marking tries your functions on further inputs too.")
    if proofs:
        print(f"A person marks the proofs, for {sum(proofs.values()):g} more points.")
        if empty := [name for name in proofs if written.get(name) is False]:
            when = "" if runtime.page else " when the notebook was last saved"
            print(f"Proofs still empty{when}: {', '.join(empty)}.")
        if not proofs.keys() <= written.keys():
            print("Not every proof can be seen from here, so look over them yourself.")
    variables = sys._getframe(1).f_globals
    student_id = str(variables.get("STUDENT_ID", "")).strip()
    if not student_id:
        print("STUDENT_ID is blank: answers to the practice instances will not count.")
    _say_key(variables)
    print(f"\n{_how_to_hand_in(student_id)}")


def _how_to_hand_in(student_id: str) -> str:
    if runtime.page:
        return HAND_IN_FROM_PAGE
    # The grader reads these escapes, for what a file's name cannot hold.
    stem = re.sub(r'[\\/:*?"<>|=]', lambda found: f"={ord(found[0]):02X}", student_id)
    name = f"{stem}.ipynb" if student_id else "after your student id"
    return textwrap.fill(HAND_IN.format(name=name), 79, break_on_hyphens=False)


def _in_order(name: str) -> tuple[int, str]:
    return sum(map(str.isdigit, name)), name


def label(cell_name: str) -> str:
    """What a student calls a cell that carries points: p3-test-a is 3a, and p6-proof is 6."""
    problem, *rest = cell_name.replace("_", "-").split("-")
    number = problem[1:] if problem[1:].isdecimal() else problem
    return number + "".join(part for part in rest if part not in ("test", "proof"))


def _written_proofs() -> dict[str, bool]:
    written: dict[str, bool] = {}
    for cell in saved.cells():
        role = cell["metadata"].get("nbgrader", {})
        if role.get("solution") and role.get("grade"):
            name, text = label(role["grade_id"]), cell["source"]
            written[name] = written.get(name) or bool(text.replace(EMPTY_PROOF, "").strip())
    return written
