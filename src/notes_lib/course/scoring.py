"""Keep and print the score in a handout.

It is for the student's eyes: no mark is ever taken from it.
"""

import os
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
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
    """Start or restart the watch for left-over variables, unless the notebook can have none."""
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
    """Print the course key, if the student has filled in an id.

    With the wrong key every check can pass here, and the certificates fail in the marking.
    """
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
        """Record that this check is running, and set the left-over variables aside."""
        cell = sys._getframe(1)
        self.variables = cell.f_globals
        self.outcome = "interrupted"
        self.earned = self.points
        self.used = dict.fromkeys(globals_read(cell.f_code))
        self.leftovers = _watch.take_stock() if _watch else {}
        self.needs = _watch.needs_of(self.used) if _watch else set()
        _checks.pop(self.name, None)  # so that the last is the one that is running
        _checks[self.name] = self
        self.set_aside = {name: self.variables.pop(name) for name in self.leftovers}

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> bool:
        """Put the variables back and print the points. Outside the marking, an error stops here."""
        self.variables.update(self.set_aside)
        self.used = {name: self.variables.get(name) for name in self.used}
        if _is_marking() or not isinstance(error, Exception | None):
            return False  # in the marking, a test fails by raising
        if error is None:
            self.outcome = "passed"
        else:
            self._fail(error)
        if self._id_has_changed():
            print("Your id has changed, and so has your instance. Run the cells from the top.")
        print(f"Problem {self.name}: {self.earned:g} of {self.points:g} points.")
        return True

    def _fail(self, error: Exception) -> None:
        """Give no points, and tell the student why."""
        self.outcome = "not yet"
        self.earned = 0
        print(f"Not yet. {_explained(error, self.leftovers)}")
        if isinstance(error, NotImplementedError) or "no answer yet" in str(error):
            self.outcome = "no answer yet"

    def _id_has_changed(self) -> bool:
        """Did the test use another id than the one with which the set-up cell last ran?"""
        if "STUDENT_ID" not in self.used or not _set_up_for:
            return False
        return _set_up_for != [self.used["STUDENT_ID"]]

    def state(self) -> str:
        """The outcome, unless something that the test relied on has changed since."""
        if runtime.page:  # there, as in the marking, only cells below the check have run since
            return self.outcome
        for name, before in self.used.items():
            now = self.variables.get(name)
            is_same_text = isinstance(now, str) and isinstance(before, str) and now == before
            if now is not before and not is_same_text:
                return f"{name} has changed: run the check again"
        lapsed = _watch.lapsed(self.needs) if _watch else []
        if lapsed:
            read_by_the_test = [name for name in self.used if name in lapsed]
            name = read_by_the_test[-1] if read_by_the_test else lapsed[0]
            return f"{name} is out of date: run the check again"
        return self.outcome


def award(value: object) -> None:
    """Take the last value of the check that is running. A number is its partial credit."""
    if isinstance(value, Real) and not isinstance(value, bool):
        running = next(reversed(_checks.values()))
        running.earned = float(value)


def _explained(error: Exception, leftovers: Mapping[str, str]) -> str:
    """What to tell the student about a failed check. `leftovers` says why each name is missing."""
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
    proof_states = _proof_states(proofs)
    for name in sorted({**checks, **proofs}, key=_in_order):
        if name in checks:
            print(f"Problem {name:<3} {earned[name]:>3g} of {checks[name]:<3g} {states[name]}")
        if name in proofs:
            print(f"Problem {name:<3}   ? of {proofs[name]:<3g} proof, {proof_states[name]}")
    print(f"\nSo far: {sum(earned.values()):g} of the {sum(checks.values()):g} points for checks.")
    print("The marking tries your functions on further inputs too.")
    if proofs:
        _report_proofs(sum(proofs.values()), proof_states)
    _report_handing_in(variables=sys._getframe(1).f_globals)


def _report_proofs(points: float, states: Mapping[str, str]) -> None:
    """Print what the proofs are worth, and warn of any that are empty or cannot be seen."""
    print(f"A person marks the proofs, for {points:g} more points.")
    empty = [name for name, state in states.items() if state == "empty"]
    if empty:
        when = "" if runtime.page else " when the notebook was last saved"
        print(f"Proofs still empty{when}: {', '.join(empty)}.")
    if "not seen" in states.values():
        print("Not every proof can be seen from here, so look over them yourself.")


def _report_handing_in(variables: Mapping[str, object]) -> None:
    """Print how to hand in, after a reminder about the notebook's id or course key."""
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
    """A key for sorting the problems' labels, which puts 10 after 9b."""
    digits = sum(map(str.isdigit, name))
    return digits, name


def label(cell_name: str) -> str:
    """What a student calls a cell that carries points: p3-test-a is 3a, and p6-proof is 6."""
    problem, *rest = cell_name.replace("_", "-").split("-")
    number = problem[1:] if problem[1:].isdecimal() else problem
    return number + "".join(part for part in rest if part not in ("test", "proof"))


def _proof_states(names: Iterable[str]) -> dict[str, str]:
    """Whether each named proof is "written", "empty" or "not seen" in the saved notebook."""
    seen: dict[str, str] = {}
    for cell in saved.cells():
        role = cell["metadata"].get("nbgrader", {})
        is_proof = role.get("solution") and role.get("grade")
        if not is_proof:
            continue
        name = label(role["grade_id"])
        if cell["source"].replace(EMPTY_PROOF, "").strip():
            seen[name] = "written"
        else:
            seen.setdefault(name, "empty")  # another of the proof's cells may be written
    return {name: seen.get(name, "not seen") for name in names}
