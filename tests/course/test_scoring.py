"""A handout in a student's hands: every cell runs, and the last one tells the truth."""

import copy
import re
from functools import cache
from pathlib import Path

import nbformat
import pytest

from notes_lib import runtime
from notes_lib.course import scoring
from notes_lib.course.problems.checking import Mistake
from notes_tools.grading.handouts.release import load_problem_set, load_source, student_version
from notes_tools.grading.intake.naming import owner_of

ROOT = Path(__file__).parents[2]
SETS = sorted(path.stem for path in ROOT.glob("coursework/source/*/*.ipynb"))
source, handout = cache(load_source), cache(student_version)


def cell(notebook, name):
    return next(each for each in notebook.cells if each.id == name)


@pytest.fixture
def student(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(scoring, "_checks", {})
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "my copy.ipynb"))

    class Student:
        def __init__(self, name="ps1", id="ada"):
            self.name, self.notebook, self.variables = name, copy.deepcopy(handout(name)), {}
            self.write("student-id", f"STUDENT_ID = {id!r}")

        def write(self, name, text=None):
            cell(self.notebook, name).source = text or cell(source(self.name), name).source

        def run(self, *names):
            nbformat.write(self.notebook, tmp_path / "my copy.ipynb")
            everything = [each for each in self.notebook.cells if each.cell_type == "code"]
            for each in [cell(self.notebook, name) for name in names] or everything:
                exec(each.source, self.variables)
            return re.sub(" +", " ", capsys.readouterr().out)

    return Student


@pytest.mark.parametrize("name", SETS)
def test_run_all_goes_through_an_untouched_set(student, name):
    ada, most = student(name, id=""), load_problem_set(name).max_points
    said, score = ada.run(), ada.run("score")
    tests = [points for each, points in most.items() if "test" in each]
    assert re.findall(r": 0 of (\d+) points", said) == [f"{points:g}" for points in tests]
    assert f"So far: 0 of the {sum(tests):g} points" in score
    assert score.count("no answer yet") == len(tests)
    assert score.count("proof, empty") == len(most) - len(tests)
    assert "STUDENT_ID is blank" in score and "To hand in" in score
    assert max(map(len, score.splitlines())) <= 79


def test_the_set_up_and_the_score_name_the_course_key(student):
    ada = student()
    ada.write("setup", cell(ada.notebook, "setup").source.replace('"public"', '"autumn"'))
    assert 'course key is "autumn"' in ada.run("student-id", "setup")
    assert 'course key is "autumn"' in ada.run("score")


def test_the_score_follows_the_work(student):
    ada = student()
    for name in ("p1-answer", "p4-answer", "p6-proof"):
        ada.write(name)
    ada.write("p7-answer", "def beam_search(*_): return ()")
    ada.run()
    assert ada.run("score").splitlines()[:9] == [
        "Problem 1 14 of 14 passed",
        "Problem 2 0 of 14 no answer yet",
        "Problem 3 ? of 16 proof, empty",
        "Problem 4 14 of 14 passed",
        "Problem 5 0 of 14 no answer yet",
        "Problem 6 ? of 16 proof, written",
        "Problem 7 0 of 12 not yet",
        "",
        "So far: 28 of the 68 points for checks.",
    ]
    assert "last saved: 3.\n" in ada.run("score")
    assert "So far: 28" in ada.run("student-id", "setup", "p1-test", "p1-test", "score")


def test_a_pass_lapses_when_the_answer_or_the_id_changes(student):
    ada = student()
    ada.write("p1-answer")
    ada.write("p4-answer")
    assert "So far: 28" in ada.run()
    ada.write("p1-answer", "def causal_attention(*_): pass")
    ada.write("student-id", "STUDENT_ID = 'grace'")
    score = ada.run("p1-answer", "student-id", "score")
    assert "causal_attention has changed" in score and "STUDENT_ID has changed" in score
    assert "So far: 0" in score
    assert "Your id has changed" in ada.run("p4-test")
    assert "Your id has changed" not in ada.run()


def test_a_check_before_its_answer_says_what_to_run(student):
    said = student().run("student-id", "setup", "p4-test", "score")
    assert "Run the cell with your answer" in said and "Problem 1 0 of 14 not run" in said


def test_proofs_that_cannot_be_seen_are_not_called_empty(student, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "renamed.ipynb")
    said = student().run()
    assert "look over them yourself" in said and "empty" not in said


@pytest.mark.parametrize("id", ["ab123", "2024/17"])
def test_the_score_says_what_to_name_the_file(student, id):
    said = " ".join(student(id=f" {id} ").run().split())
    (name,) = re.findall(r"name it (\S+)\. ", said)
    assert owner_of((name,)).id == id and "/" not in name
    assert "name it after your student id" in " ".join(student(id="").run().split())


def test_the_page_is_told_only_of_what_it_has(student, monkeypatch):
    monkeypatch.setattr(runtime, "page", object())
    ada = student()
    ada.write("p1-answer", "misnamed = None")
    said = ada.run()
    assert 'press "Download my work"' in said and "Proofs still empty: 3, 6." in said
    assert "Does the cell with your answer define it" in said
    assert not re.search("(?i)save|restart|run all|those above|name it", said)


def test_an_interrupt_stops_the_run(student):
    ada = student()
    ada.write("p1-answer", "def causal_attention(*_): raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt):
        ada.run()
    assert "0 of 14 interrupted" in ada.run("score")


def test_in_the_marking_a_failed_check_raises(student, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(Mistake):
        student().run()
    assert "scoring" not in cell(load_problem_set("ps1").master, "p4-test").source


@pytest.mark.parametrize(
    ("test", "is_wrapped"),
    [("assert 1 > 2", True), ('assert """a\nb""" == "a\\nb"', False), ("%time 1", False)],
)
def test_an_instructors_problem_joins_the_score(tmp_path, test, is_wrapped):
    notebook = copy.deepcopy(source("ps1"))
    added = copy.deepcopy(cell(notebook, "p4-test"))
    added.id = added.metadata.nbgrader.grade_id = "p10-test"
    added.source, added.metadata.nbgrader.points = test, 2.5
    notebook.cells.append(added)
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    released = student_version(tmp_path / "mine.ipynb")
    assert '"10": 2.5' in released.cells[-1].source
    wrapped = f'with scoring.check("10", points=2.5):\n    {test}'
    assert cell(released, "p10-test").source == (wrapped if is_wrapped else test)
