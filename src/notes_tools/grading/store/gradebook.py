"""The output folder as an nbgrader course: an ordinary gradebook, with two tables of our own."""

import contextlib
import fcntl
import json
import logging
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path

import nbformat
from alembic.script import ScriptDirectory
from nbformat import NotebookNode
from nbgrader.api import Gradebook, InvalidEntry, SubmittedNotebook
from nbgrader.dbutil import ALEMBIC_DIR
from nbgrader.utils import parse_utc
from sqlalchemy import text
from sqlalchemy.exc import SQLAlchemyError

from notes_lib.files import draft_of, write_file
from notes_tools.grading.answers.rebuild import evidence
from notes_tools.grading.files import HANDED_IN, TIMESTAMP, markers_copy
from notes_tools.grading.handouts.release import ProblemSet
from notes_tools.grading.handouts.roles import FORMAT, text_digest
from notes_tools.grading.intake.people import Student
from notes_tools.grading.reports.rows import Mark, Row, Run
from notes_tools.grading.running.cells import Result
from notes_tools.grading.store import memory
from notes_tools.grading.store.assignment import update_cells

TABLES = [
    "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)",
    "CREATE TABLE notes_lib_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE notes_lib_runs (student TEXT PRIMARY KEY, run TEXT NOT NULL)",
]
# Formgrader clears the flag when a mark is entered, and nbgrader's API does not.
MARK_CONFIRMS = """CREATE TRIGGER IF NOT EXISTS notes_lib_mark_confirms
AFTER UPDATE OF manual_score ON grade WHEN NEW.manual_score IS NOT NULL
BEGIN UPDATE grade SET needs_manual_grade = 0 WHERE id = NEW.id; END"""
CONFIG = """from pathlib import Path

c = get_config()  # noqa: F821
c.CourseDirectory.root = str(Path(__file__).parent)
"""


def read_stored(out: Path) -> tuple[dict[str, str], dict[str, Run]]:
    """The settings and the runs of the gradebook in `out`, if there is one. It is only read."""
    path = out / "gradebook.db"
    if not path.exists():
        return {}, {}
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            settings = dict(database.execute("SELECT name, value FROM notes_lib_settings"))
            if int(settings["format"]) > FORMAT:
                raise ValueError(
                    f"{path} has format {settings['format']} and this notes-lib reads up to "
                    f"{FORMAT}; upgrade it"
                )
            runs = database.execute("SELECT student, run FROM notes_lib_runs").fetchall()
    except sqlite3.Error as error:
        reason = f"{path} is damaged, or notes-lib did not make it ({error})"
        raise ValueError(f"{reason}; choose another --out") from error
    return settings, {entry: Run(**memory.known_fields(Run, json.loads(r))) for entry, r in runs}


def handouts_used(out: Path) -> list[NotebookNode]:
    """The last run's handout, and those before it, which are kept as hidden files."""
    return [nbformat.read(path, as_version=4) for path in sorted(out.glob("release/*/*.ipynb"))]


@contextlib.contextmanager
def locked(out: Path) -> Iterator[None]:
    """Also turns a failure to write into one line. A folder left empty is removed again."""
    out.mkdir(parents=True, exist_ok=True)
    with (out / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"another notes-lib is grading into {out}") from None
        logging.disable(logging.ERROR)  # nbgrader logs a traceback before it raises
        try:
            yield
        except (OSError, sqlite3.Error, SQLAlchemyError, InvalidEntry) as error:
            is_full = shutil.disk_usage(out).free < 2**20
            cause = "the disk is full" if is_full else str(error).splitlines()[0]
            raise ValueError(
                f"grading into {out} stopped: {cause}. What was graded is saved; "
                "mend that, and the same command resumes"
            ) from error
        finally:
            logging.disable(logging.NOTSET)
            if [path.name for path in out.iterdir()] == [".lock"]:
                with contextlib.suppress(OSError):
                    (out / ".lock").unlink()
                    out.rmdir()


@contextlib.contextmanager
def open_course(out: Path, problem_set: ProblemSet, runs: dict[str, Run]) -> Iterator["Course"]:
    path = out.resolve() / "gradebook.db"
    if not path.exists():
        with draft_of(path) as draft:
            _create_gradebook(draft, problem_set)
    with Gradebook(f"sqlite:///{path}") as gradebook:
        gradebook.db.execute(text(MARK_CONFIRMS))
        yield Course(out, problem_set, gradebook, runs)


def _create_gradebook(path: Path, problem_set: ProblemSet) -> None:
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for table in TABLES:
            database.execute(table)
        # In an empty database nbgrader would ask the alembic program, which may not be on the PATH.
        head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
        database.execute("INSERT INTO alembic_version VALUES (?)", [head])
        settings = {"format": FORMAT, "problem_set": problem_set.name, "key": problem_set.key}
        database.executemany("INSERT INTO notes_lib_settings VALUES (?, ?)", settings.items())
    with Gradebook(f"sqlite:///{path}") as new:
        new.add_assignment(problem_set.name)


def course_path(out: Path, step: str, entry: str, name: str) -> Path:
    return out / step / entry / name / f"{name}.ipynb"


class Course:
    """`entry` is a student's name in the gradebook and in its folders."""

    def __init__(
        self, out: Path, problem_set: ProblemSet, gradebook: Gradebook, runs: dict[str, Run]
    ) -> None:
        self.out, self.problem_set, self.gradebook, self.runs = out, problem_set, gradebook, runs

    def path(self, step: str, entry: str = "") -> Path:
        return course_path(self.out, step, entry, self.problem_set.name)

    def adopt_source(self, remembered: memory.Memory) -> list[str]:
        """Make the source the gradebook's. Returns how it differs from the last one."""
        source, handout = self.path("source"), self.path("release")
        text = nbformat.writes(self.problem_set.released)
        if handout.exists() and (last := handout.read_text("utf-8")) != text:
            write_file(handout.with_name(f".{text_digest(last)}.ipynb"), last)
        write_file(handout, text)
        if source.resolve() != self.problem_set.path.resolve():
            write_file(source, self.problem_set.path.read_bytes())
            for earlier in self.problem_set.path.parent.glob(f"earlier/*/{source.name}"):
                write_file(source.parent.joinpath(*earlier.parts[-3:]), earlier.read_bytes())
        if not (self.out / "nbgrader_config.py").exists():
            write_file(self.out / "nbgrader_config.py", CONFIG)
        changes = update_cells(self.gradebook, self.problem_set, remembered.shelved)
        self.remember(remembered)  # in one transaction with the cells, so no shelved mark is lost
        return changes

    def remember(self, remembered: memory.Memory) -> None:
        insert = text("INSERT OR REPLACE INTO notes_lib_settings VALUES (:name, :value)")
        for name, value in {"key": self.problem_set.key, "memory": remembered.dumps()}.items():
            self.gradebook.db.execute(insert, {"name": name, "value": value})
        self.gradebook.db.commit()

    def save(
        self, entry: str, run: Run, result: Result, original: bytes, files: Mapping[str, bytes]
    ) -> None:
        """Store automatic scores only, so that marks and comments entered by hand stay."""
        graded = self.path("autograded", entry)
        changed = self._changed_answers(entry, run, result)
        write_file(self.path("submitted", entry), original)
        write_file(graded, nbformat.writes(result.notebook))
        shutil.rmtree(graded.with_name(HANDED_IN), ignore_errors=True)
        timestamp = None
        for name, data in files.items():
            write_file(graded.parent / markers_copy(name), data)
            if Path(name).name == TIMESTAMP:
                with contextlib.suppress(ValueError, OverflowError):
                    timestamp = parse_utc(data.decode().strip())
        self.name(entry, Student(run.id, run.name, run.ids))
        with self.gradebook.db.no_autoflush:  # or nbgrader sets off warnings from SQLAlchemy
            submission = self.gradebook.update_or_create_submission(self.problem_set.name, entry)
        submission.timestamp = timestamp or submission.timestamp
        for grade in self._notebook(entry).grades:
            grade.auto_score = result.points[grade.name]
            if grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            elif grade.name in changed:
                grade.needs_manual_grade = True
        self.record(entry, run)

    def _changed_answers(self, entry: str, run: Run, result: Result) -> set[str]:
        """The cells whose work differs from the last run's. The new run gets their digests."""
        now = run.evidence = evidence(result.notebook)
        if not (earlier := self.runs.get(entry)):
            return set()
        marked, graded = earlier.evidence, self.path("autograded", entry)
        if not marked and graded.exists():  # the first release kept no digests
            marked = evidence(nbformat.read(graded, as_version=4))
        has_new_files = (earlier.digest, earlier.others) != (run.digest, run.others)
        doubted = {*marked, *now} if has_new_files else set(earlier.unchecked)
        run.unchecked = sorted(doubted - now.keys())
        run.evidence = earlier.evidence | now  # a dropped problem may come back
        return {cell for cell in doubted & now.keys() if now[cell] != marked.get(cell)}

    def zero_untouched(self, entry: str) -> list[str]:
        """On the marker's order, so it counts as a mark given by hand. Returns the cells."""
        zeroed = []
        for grade in self._notebook(entry).grades:
            is_open = grade.needs_manual_grade and not grade.manual_score  # or a 0 to recheck
            if grade.name in self.runs[entry].untouched and is_open:
                grade.manual_score, grade.needs_manual_grade = 0, False
                zeroed.append(grade.name)
        self.gradebook.db.commit()
        return zeroed

    def fill(self, row: Row) -> None:
        """Put into the row what the gradebook has for it."""
        notebook = self._notebook(row.entry)
        row.marks, row.penalty = self.marks(row.entry), notebook.late_submission_penalty or 0
        row.is_late |= notebook.assignment.total_seconds_late > 0
        if notebook.flagged:
            row.notes.append("is flagged in formgrader")

    def name(self, entry: str, student: Student) -> None:
        """`nbgrader export` does not quote a comma, and formgrader does not escape a name."""
        last, _, first = student.name.translate(str.maketrans("<>\"'", "‹›”’")).partition(",")
        names = {"last_name": last.strip(), "first_name": first.replace(",", "").strip() or None}
        self.gradebook.update_or_create_student(entry, **names)

    def record(self, entry: str, run: Run) -> None:
        insert = text("INSERT OR REPLACE INTO notes_lib_runs VALUES (:student, :run)")
        self.gradebook.db.execute(insert, {"student": entry, "run": json.dumps(vars(run))})
        self.gradebook.db.commit()
        self.runs[entry] = run

    def _notebook(self, entry: str) -> SubmittedNotebook:
        name = self.problem_set.name
        return self.gradebook.find_submission_notebook(name, name, entry)

    def marks(self, entry: str) -> dict[str, Mark]:
        return {
            grade.name: Mark(
                None if grade.manual_score is None and grade.auto_score is None else grade.score,
                stale=grade.manual_score is not None and grade.needs_manual_grade,
                by_hand=grade.manual_score,
                extra=grade.extra_credit or 0,
            )
            for grade in self._notebook(entry).grades
        }

    def comments(self, entry: str) -> dict[str, str]:
        comments = self._notebook(entry).comments
        return {each.name: each.manual_comment for each in comments if each.manual_comment}
