"""What `grade` is asked to do: its arguments, with what --out remembers of earlier ones."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from notes_tools.grading.handouts.release import ProblemSet, find_source
from notes_tools.grading.intake.roster import read_roster
from notes_tools.grading.running.sandbox import MB, Caps
from notes_tools.grading.store.gradebook import course_path
from notes_tools.grading.store.memory import Memory

REMEMBERED = ["timeout", "memory", "id_column", "grade_column"]


@dataclass
class Order:
    """The arguments of `notes-lib grade`. What is None is as it was in the last run."""

    problem_set: str
    submissions: Path
    out: Path
    roster: Path | None
    key: str | None
    timeout: int | None
    memory: int | None
    id_column: str | None
    grade_column: str | None
    jobs: int
    force: bool
    zero_untouched: bool
    no_isolation: bool


def remember_options(known: Memory, order: Order) -> None:
    """Store each option that was given and that holds until it is given again."""
    for name in REMEMBERED:
        if value := getattr(order, name):
            known.options[name] = value


def source_of(order: Order, stored_name: str | None, known: Memory, warnings: list[str]) -> Path:
    """Find the source notebook to grade with. `stored_name` is the set that --out holds, if any.

    A set's name means the source that --out last had, from any folder. A path changes that.
    """
    name = order.problem_set
    if stored_name is None:
        return find_source(name)
    is_same_set = Path(name).stem == stored_name or name.casefold() == stored_name.casefold()
    if not is_same_set:
        raise ValueError(f"{order.out} holds the marks for {stored_name}; choose another --out")
    if Path(name).suffix != ".ipynb":
        copy = course_path(order.out.resolve(), "source", "", stored_name)
        return _last_source(name, Path(known.source), copy, warnings)
    source = find_source(name)
    if known.source not in ("", str(source)):
        warnings.append(f"the last run's source was another file, {known.source}")
    return source


def _last_source(name: str, last: Path, copy: Path, warnings: list[str]) -> Path:
    """Return the last run's source, or else --out's copy. Warn if the name finds another."""
    if last.is_file():
        source = last
    elif copy.is_file():
        source = copy
    else:
        source = find_source(name)
    with contextlib.suppress(ValueError):  # the name may find nothing from here
        nearest = find_source(name)
        if nearest.read_bytes() != source.read_bytes():
            warnings.append(f"the source stays {source}; to change to {nearest}, give that path")
        elif source == copy:
            return nearest  # the course's folder has moved
    return source


def caps_of(known: Memory, isolation: str) -> Caps:
    """Return the limits on student code: those of --timeout and --memory, or the defaults."""
    seconds = known.options.get("timeout", Caps.seconds)
    megabytes = known.options.get("memory", Caps.memory // MB)
    return Caps(isolation, seconds, megabytes * MB)


def describe_run(problem_set: ProblemSet, known: Memory, caps: Caps) -> list[str]:
    """List this run's settings, in lines for the instructor."""
    roster = known.roster.path or "none"
    if known.roster.path and not Path(roster).is_file():
        roster += ", as it was when last read"
    return [
        f"Source: {problem_set.path}",
        f"Key: {problem_set.key!r}. Roster: {roster}.",
        f"Caps: {caps.seconds:g} s of CPU a cell, and {caps.memory // MB:,} MB of memory.",
        f"Isolation of student code: {caps.isolation}.",
    ]


def check_folders(submissions: Path, out: Path) -> None:
    """Refuse an output folder in which grading would write among the submissions."""
    source = submissions.resolve()
    target = out.resolve()
    written = [target / folder for folder in ("submitted", "autograded", "feedback", "uploads")]
    is_feedback_zip = source.parent == target and source.name.startswith("feedback-")
    if is_feedback_zip or target.is_relative_to(source) or any(map(source.is_relative_to, written)):
        raise ValueError(f"--out {out} would write among the submissions; choose another folder")


def update_roster(known: Memory, order: Order) -> list[str]:
    """Read the roster that is given, or else the last one again if its file is still there."""
    path = order.roster or Path(known.roster.path)
    if not order.roster and not path.is_file():
        if order.id_column:
            raise ValueError("--id-column needs the --roster whose column it names")
        return []
    roster, warnings = read_roster(path, known.options.get("id_column", ""))
    if order.id_column and not roster.has_column(order.id_column):
        raise ValueError(f"{path} has no column {order.id_column!r}, only {roster.header}")
    warnings += roster.inherit(known.roster)
    known.roster = roster
    return warnings
