"""The output folder as an nbgrader course: an ordinary gradebook, with two tables of our own."""

import contextlib
import fcntl
import json
import logging
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import datetime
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
FULL_DISK_BYTES = 2**20  # with less than this free, a failure to write is put down to the disk
CONFIG = """from pathlib import Path

c = get_config()  # noqa: F821
c.CourseDirectory.root = str(Path(__file__).parent)
"""


def read_stored(out: Path) -> tuple[dict[str, str], dict[str, Run]]:
    """Read the settings and the runs of the gradebook in `out`, if it has one. Change nothing."""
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
            rows = database.execute("SELECT student, run FROM notes_lib_runs").fetchall()
    except sqlite3.Error as error:
        reason = f"{path} is damaged, or notes-lib did not make it ({error})"
        raise ValueError(f"{reason}; choose another --out") from error
    runs = {entry: Run(**memory.known_fields(Run, json.loads(run))) for entry, run in rows}
    return settings, runs


def handouts_used(out: Path) -> list[NotebookNode]:
    """Read the last run's handout, and those before it, which are kept as hidden files."""
    return [nbformat.read(path, as_version=4) for path in sorted(out.glob("release/*/*.ipynb"))]


@contextlib.contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep other graders out of `out` during the block, and word a failure to write in one line.

    The folder is made if it is missing, and removed again if it is left empty.
    """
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
            is_full = shutil.disk_usage(out).free < FULL_DISK_BYTES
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
    """Open the course in `out`, creating its gradebook if it has none."""
    path = out.resolve() / "gradebook.db"
    if not path.exists():
        with draft_of(path) as draft:
            _create_gradebook(draft, problem_set)
    with Gradebook(f"sqlite:///{path}") as gradebook:
        gradebook.db.execute(text(MARK_CONFIRMS))
        yield Course(out, problem_set, gradebook, runs)


def _create_gradebook(path: Path, problem_set: ProblemSet) -> None:
    """Create an nbgrader gradebook with our two tables and the set's assignment."""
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
    """Return where nbgrader keeps a notebook at a step such as "submitted" or "autograded"."""
    return out / step / entry / name / f"{name}.ipynb"


class Course:
    """An open output folder. `entry` is a student's name in the gradebook and in its folders."""

    def __init__(
        self, out: Path, problem_set: ProblemSet, gradebook: Gradebook, runs: dict[str, Run]
    ) -> None:
        self.out = out
        self.problem_set = problem_set
        self.gradebook = gradebook
        self.runs = runs

    def path(self, step: str, entry: str = "") -> Path:
        return course_path(self.out, step, entry, self.problem_set.name)

    def adopt_source(self, remembered: memory.Memory) -> list[str]:
        """Make the source the gradebook's. Returns how it differs from the last one."""
        self._write_handout()
        self._copy_sources()
        if not (self.out / "nbgrader_config.py").exists():
            write_file(self.out / "nbgrader_config.py", CONFIG)
        changes = update_cells(self.gradebook, self.problem_set, remembered.shelved)
        self.remember(remembered)  # in one transaction with the cells, so no shelved mark is lost
        return changes

    def _write_handout(self) -> None:
        """Write the handout, and keep the last one as a hidden file if it differs."""
        path = self.path("release")
        handout = nbformat.writes(self.problem_set.released)
        last = path.read_text("utf-8") if path.exists() else handout
        if last != handout:
            write_file(path.with_name(f".{text_digest(last)}.ipynb"), last)
        write_file(path, handout)

    def _copy_sources(self) -> None:
        """Copy the source and its earlier editions into the course, unless that is their home."""
        original = self.problem_set.path
        copy = self.path("source")
        if copy.resolve() == original.resolve():
            return
        write_file(copy, original.read_bytes())
        for earlier in original.parent.glob(f"earlier/*/{copy.name}"):
            write_file(copy.parent / earlier.relative_to(original.parent), earlier.read_bytes())

    def remember(self, remembered: memory.Memory) -> None:
        """Store the course key and what the next run must know, and commit."""
        insert = text("INSERT OR REPLACE INTO notes_lib_settings VALUES (:name, :value)")
        for name, value in {"key": self.problem_set.key, "memory": remembered.dumps()}.items():
            self.gradebook.db.execute(insert, {"name": name, "value": value})
        self.gradebook.db.commit()

    def save(
        self, entry: str, run: Run, result: Result, original: bytes, files: Mapping[str, bytes]
    ) -> None:
        """Store a student's files, graded notebook and automatic scores.

        Marks and comments entered by hand stay, but a mark on work that has changed is flagged.
        """
        changed = self._changed_answers(entry, run, result)
        self._write_files(entry, result.notebook, original, files)
        self.name(entry, Student(run.id, run.name, run.ids))
        with self.gradebook.db.no_autoflush:  # or nbgrader sets off warnings from SQLAlchemy
            submission = self.gradebook.update_or_create_submission(self.problem_set.name, entry)
        submission.timestamp = _timestamp_in(files) or submission.timestamp
        for grade in self._notebook(entry).grades:
            grade.auto_score = result.points[grade.name]
            if grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            elif grade.name in changed:
                grade.needs_manual_grade = True
        self.record(entry, run)

    def _write_files(
        self, entry: str, notebook: NotebookNode, original: bytes, files: Mapping[str, bytes]
    ) -> None:
        """Write the notebook as submitted and as graded, with the marker's copies of the files."""
        graded = self.path("autograded", entry)
        write_file(self.path("submitted", entry), original)
        write_file(graded, nbformat.writes(notebook))
        shutil.rmtree(graded.with_name(HANDED_IN), ignore_errors=True)
        for name, data in files.items():
            write_file(graded.parent / markers_copy(name), data)

    def _changed_answers(self, entry: str, run: Run, result: Result) -> set[str]:
        """Find the cells whose work differs from the last run's, and put the digests in `run`.

        Work counts as changed only if the student's files have changed since it was compared.
        """
        now = evidence(result.notebook)
        run.evidence = now
        earlier = self.runs.get(entry)
        if not earlier:
            return set()
        marked = earlier.evidence
        graded = self.path("autograded", entry)
        if not marked and graded.exists():  # the first release kept no digests
            marked = evidence(nbformat.read(graded, as_version=4))
        has_new_files = (earlier.digest, earlier.others) != (run.digest, run.others)
        doubted = {*marked, *now} if has_new_files else set(earlier.unchecked)
        run.unchecked = sorted(doubted - now.keys())
        run.evidence = earlier.evidence | now  # a dropped problem may come back
        return {cell for cell in doubted & now.keys() if now[cell] != marked.get(cell)}

    def zero_untouched(self, entry: str) -> list[str]:
        """Give 0, as a mark by hand, to the untouched answers without one. Returns the cells."""
        zeroed = []
        for grade in self._notebook(entry).grades:
            is_open = grade.needs_manual_grade and not grade.manual_score  # or a 0 to recheck
            if grade.name in self.runs[entry].untouched and is_open:
                grade.manual_score = 0
                grade.needs_manual_grade = False
                zeroed.append(grade.name)
        self.gradebook.db.commit()
        return zeroed

    def fill(self, row: Row) -> None:
        """Put into the row what the gradebook has for it."""
        notebook = self._notebook(row.entry)
        row.marks = self.marks(row.entry)
        row.penalty = notebook.late_submission_penalty or 0
        if notebook.assignment.total_seconds_late > 0:
            row.is_late = True
        if notebook.flagged:
            row.notes.append("is flagged in formgrader")

    def name(self, entry: str, student: Student) -> None:
        """Store the student's name in the gradebook, without commas or the characters of HTML.

        `nbgrader export` does not quote a comma, and formgrader does not escape a name.
        """
        harmless = student.name.translate(str.maketrans("<>\"'", "‹›”’"))
        last, _, first = harmless.partition(",")
        first = first.replace(",", "").strip()
        self.gradebook.update_or_create_student(
            entry, last_name=last.strip(), first_name=first or None
        )

    def record(self, entry: str, run: Run) -> None:
        """Store a student's run, and commit."""
        insert = text("INSERT OR REPLACE INTO notes_lib_runs VALUES (:student, :run)")
        self.gradebook.db.execute(insert, {"student": entry, "run": json.dumps(vars(run))})
        self.gradebook.db.commit()
        self.runs[entry] = run

    def _notebook(self, entry: str) -> SubmittedNotebook:
        name = self.problem_set.name
        return self.gradebook.find_submission_notebook(name, name, entry)

    def marks(self, entry: str) -> dict[str, Mark]:
        """Read a student's marks, by the cell's name."""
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
        """Read the marker's comments to a student, by the cell's name."""
        comments = self._notebook(entry).comments
        return {each.name: each.manual_comment for each in comments if each.manual_comment}


def _timestamp_in(files: Mapping[str, bytes]) -> datetime | None:
    """Read when a submission was made, if nbgrader's record of that is among its files."""
    timestamp = None
    for name, data in files.items():
        if Path(name).name == TIMESTAMP:
            with contextlib.suppress(ValueError, OverflowError):
                timestamp = parse_utc(data.decode().strip())
    return timestamp
