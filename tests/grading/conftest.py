"""A tiny problem set, and ways to answer it. Its problems are worth 2, 3 and 4 (written) points."""

import argparse
import copy
import csv
import os
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

from notes_lib.course import seed
from notes_tools.grading.commands import add_commands
from notes_tools.grading.handouts.release import load_problem_set
from notes_tools.grading.running import autograde
from notes_tools.grading.running.sandbox import Reply


class Tiny:
    frozen = Path(__file__).parent / "format1"
    path = frozen / "source" / "tiny" / "tiny.ipynb"
    double = "def double(x):\n    return 2 * x"

    def __init__(self):
        self.problem_set = load_problem_set(self.path)

    def untouched(self):
        return copy.deepcopy(self.problem_set.released)

    def cell(self, notebook, cell_id):
        return next(cell for cell in notebook.cells if cell.id == cell_id)

    def solved(self, student_id, key="public", **texts):
        """Both code problems right; then `p1_answer="..."` replaces the cell p1-answer."""
        notebook = self.untouched()
        right = {
            "identity": f"STUDENT_ID = {student_id!r}",
            "setup": self.cell(notebook, "setup").source.replace("public", key),
            "p1_answer": self.double,
            "p2_answer": f"mine = {seed(student_id, key, 'tiny-p2')}",
        }
        for name, text in (right | texts).items():
            self.cell(notebook, name.replace("_", "-")).source = text
        return notebook

    def bytes_of(self, content):
        if isinstance(content, str):
            return content.encode()
        return content if isinstance(content, bytes) else nbformat.writes(content).encode()

    def write(self, folder, files, modified=None):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(self.bytes_of(content))
            if modified:
                os.utime(folder / name, (modified, modified))
        return folder

    def zip(self, path, files, day=1):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                entry = zipfile.ZipInfo(name, (2020, 3, day, 12, 0, 0))
                archive.writestr(entry, self.bytes_of(content))
        return path

    def edited_source(self, folder, edit):
        source = nbformat.read(self.path, as_version=4)
        edit(source)
        return self.write(folder, {"tiny.ipynb": source}) / "tiny.ipynb"

    def mark(self, out, entry, points, comment=None, cell="p3-proof"):
        """What formgrader does."""
        with Gradebook(f"sqlite:///{out / 'gradebook.db'}") as book:
            grade = book.find_grade(cell, "tiny", "tiny", entry)
            grade.manual_score, grade.needs_manual_grade = points, False
            if comment:
                book.find_comment(cell, "tiny", "tiny", entry).manual_comment = comment
            book.db.commit()

    def table(self, path):
        with path.open(encoding="utf-8", newline="") as table:
            return list(csv.reader(table))

    def command(self, *words):
        parser = argparse.ArgumentParser()
        add_commands(parser.add_subparsers())
        arguments = parser.parse_args(map(str, words))
        return arguments.run(arguments)

    def grade(self, submissions, out, *options, exit_code=0, source=path):
        assert self.command("grade", source, submissions, "--out", out, *options) == exit_code
        with (out / "grades.csv").open(encoding="utf-8", newline="") as table:
            return {row["student_id"]: row for row in csv.DictReader(table)}


@pytest.fixture(scope="session")
def tiny():
    return Tiny()


class InProcess:
    """Runs the tests' own harmless cells without the half second that a worker takes to start."""

    def __init__(self, scope, caps, *_):
        self.names, self.scope, self.caps = {}, scope, caps

    def run(self, step):
        try:
            self.names |= self.scope["identity"]
            exec(step.source, self.names)
        except Exception as error:
            return Reply("failed", error=type(error).__name__, message=str(error))
        return Reply("passed")

    def close(self):
        self.names.clear()


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(autograde, "Sandbox", InProcess)
