"""Format 1: the first release's sources, handouts and answers keep their points."""

import hashlib
import shutil
from pathlib import Path

import pytest

from notes_tools.grading.handouts.release import load_problem_set, load_source, student_version
from notes_tools.grading.running.autograde import grade_notebook

ROOT = Path(__file__).parents[2]
KEY = "autumn"

# The source's digest, that of its handout's cells, and the points of its checks. Never edited.
RELEASED = {
    "ps1": (
        "f795ab003de91ec5",
        "8591024a0df6b832",
        {"p1": 14, "p2": 14, "p4": 14, "p5": 14, "p7": 12},
    ),
    "ps2": ("f9bb89c8eb45eaef", "80e4a2e2eb0b39b6", {"p1": 12, "p2": 14, "p4": 12, "p6": 16}),
    "ps3": ("891a0a441e001997", "4936b8d46fd1a261", {"p1": 12, "p3": 16, "p5": 14, "p6": 16}),
    "ps4": (
        "5d194b2b01dd8a6a",
        "7f9f33305f8a0958",
        {"p1": 12, "p2": 14, "p3": 16, "p4": 14, "p5": 14},
    ),
    "ps5": (
        "8d4e1f14add15a0e",
        "ee2b1c72106aebd1",
        {"p1": 12, "p3": 12, "p4": 14, "p5": 16, "p6": 12},
    ),
}
each_set = pytest.mark.parametrize("name", RELEASED)


def frozen(name):
    return ROOT / "coursework" / "source" / name / "earlier" / "1" / f"{name}.ipynb"


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


@each_set
def test_the_released_source_is_kept_and_gives_the_released_handout(name):
    source, handout, _ = RELEASED[name]
    assert digest(frozen(name).read_bytes().replace(b"\r\n", b"\n")) == source
    cells = [(cell.id, cell.source) for cell in student_version(frozen(name)).cells]
    assert digest(repr(cells).encode()) == handout
    assert load_problem_set(frozen(name)).max_points == load_problem_set(name).max_points


@pytest.mark.slow
@each_set
@pytest.mark.parametrize("graded_with", ["today's source", "an instructor's old copy"])
@pytest.mark.sample("today's source")
def test_an_old_submission_earns_what_it_did(name, graded_with, tmp_path):
    submission = student_version(frozen(name), KEY)
    for cell, solved in zip(submission.cells, load_source(frozen(name)).cells, strict=True):
        if cell.id.endswith("answer"):
            cell.source = solved.source
    source = name if graded_with == "today's source" else Path(shutil.copy(frozen(name), tmp_path))
    result, earned = grade_notebook(source, submission, "ada", KEY), {}
    for cell, points in result.points.items():
        if cell not in result.untouched:
            earned[cell[:2]] = earned.get(cell[:2], 0) + points
    assert earned == RELEASED[name][2]
