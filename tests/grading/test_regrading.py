"""The gradebook over time: keys, interruptions, marks by hand, and its stored format."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from notes_tools.grading.running import jobs, self_test
from notes_tools.grading.running.autograde import Autograder
from notes_tools.grading.store import gradebook

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def old_course(tiny, tmp_path):
    """A course folder frozen at format 1, with the key "autumn". Never regenerate it.

    Ada (id 007) has both code problems right, and 3.5 points and a comment given by hand.
    """
    out = shutil.copytree(tiny.frozen, tmp_path / "out")
    with contextlib.closing(sqlite3.connect(out / "gradebook.db")) as database:
        database.executescript((out / "gradebook.sql").read_text())
    shutil.copytree(out / "submitted", tmp_path / "in")
    return tmp_path / "in", out


@pytest.fixture
def graded_ids(monkeypatch):
    """Whose notebooks have been run."""
    ids, grade = [], Autograder.grade
    monkeypatch.setattr(Autograder, "grade", lambda *given: ids.append(given[2]) or grade(*given))
    return ids


def test_format_1_is_regraded_under_its_key_and_keeps_marks_by_hand(tiny, old_course, graded_ids):
    submissions, out = old_course
    row = tiny.grade(submissions, out, "--force")["007"]
    assert graded_ids == ["007"]
    assert list(row.values())[2:] == ["8.5", "9", "graded", "2", "3", "3.5", ""]
    assert "Say why n is even" in (out / "feedback" / "007.html").read_text()


def test_late_files_join_the_class(tiny, old_course, tmp_path):
    late = tiny.write(tmp_path / "late", {"bob.ipynb": tiny.solved("bob", "autumn")})
    rows = tiny.grade(late, old_course[1])
    assert {name: row["score"] for name, row in rows.items()} == {"bob": "5", "007": "8.5"}


def test_marks_follow_a_student_whom_a_roster_gives_another_id(tiny, old_course, tmp_path):
    (tmp_path / "roster.csv").write_text("Student,ID,SIS User ID\nAda,41,007\n")
    rows = tiny.grade(*old_course, "--roster", tmp_path / "roster.csv")
    assert {name: row["score"] for name, row in rows.items()} == {"41": "8.5"}


def test_a_new_file_keeps_its_old_marks_until_they_are_checked(tiny, old_course, graded_ids):
    submissions, out = old_course
    tiny.write(submissions, {"007/tiny/tiny.ipynb": tiny.solved("007", "autumn", p3_proof="New")})
    row = tiny.grade(submissions, out)["007"]
    assert (row["status"], row["p3"]) == ("recheck marks", "3.5")
    tiny.mark(out, "007", 4)
    row = tiny.grade(submissions, out)["007"]
    assert (row["status"], row["score"], graded_ids) == ("graded", "9", ["007"])


@pytest.mark.parametrize(
    ("setting", "message"), [(("2", "format"), "format 2"), (("ps9", "problem_set"), "for ps9")]
)
def test_a_gradebook_that_is_newer_or_anothers_is_left_alone(tiny, old_course, setting, message):
    path = old_course[1] / "gradebook.db"
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE notes_lib_settings SET value = ? WHERE name = ?", setting)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        tiny.grade(*old_course)
    assert path.read_bytes() == before


def test_a_forgotten_key_stops_grading(tiny, old_course, tmp_path):
    with pytest.raises(ValueError, match="course key 'autumn', not 'public'"):
        tiny.grade(old_course[0], tmp_path / "fresh")
    assert not (tmp_path / "fresh").exists()


def test_output_never_goes_among_the_submissions(tiny, old_course):
    submissions, out = old_course
    for folders in [(submissions, submissions / "out"), (out / "submitted", out)]:
        with pytest.raises(ValueError, match="among the submissions"):
            tiny.grade(*folders)


def test_an_interrupted_run_resumes(tiny, tmp_path, monkeypatch, graded_ids):
    folder = tiny.write(tmp_path / "in", {f"{name}.ipynb": tiny.solved(name) for name in "abc"})
    save, saved = gradebook.Course.save, []

    def save_then_interrupt(course, entry, *rest):
        save(course, entry, *rest)
        saved.append(entry)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(gradebook.Course, "save", save_then_interrupt)
        assert tiny.command("grade", tiny.path, folder, "--out", tmp_path / "out") == 130
    graded_ids.clear()
    rows = tiny.grade(folder, tmp_path / "out")
    assert sorted(saved + graded_ids) == ["a", "b", "c"]
    assert [row["score"] for row in rows.values()] == ["5", "5", "5"]


def test_a_fault_in_the_grader_is_one_students_status(tiny, old_course, monkeypatch):
    submissions, out = old_course
    grade = Autograder.grade
    monkeypatch.setattr(Autograder, "grade", lambda *a: 1 / 0 if a[2] == "bob" else grade(*a))
    tiny.write(submissions, {"bob.ipynb": tiny.solved("bob", "autumn")})
    rows = tiny.grade(submissions, out, exit_code=1)
    assert (rows["bob"]["status"], rows["007"]["status"]) == ("grader error", "graded")


@pytest.mark.slow
def test_without_isolation_nothing_runs_unless_that_is_asked_for(tiny, old_course, monkeypatch):
    monkeypatch.undo()  # a real worker
    monkeypatch.setattr(self_test, "holds", lambda method: False)
    before = (old_course[1] / "gradebook.db").read_bytes()
    with pytest.raises(ValueError, match="cannot be isolated.*bubblewrap.*--no-isolation"):
        tiny.grade(*old_course)
    assert (old_course[1] / "gradebook.db").read_bytes() == before
    assert tiny.grade(*old_course, "--no-isolation")["007"]["score"] == "8.5"
    assert "ran without isolation" in (old_course[1] / "summary.html").read_text()


@pytest.mark.slow
def test_without_bubblewrap_landlock_is_used(tiny, old_course, monkeypatch):
    monkeypatch.undo()
    if not self_test.holds("Landlock"):
        pytest.skip("no Landlock here")
    monkeypatch.setattr(self_test, "holds", self_test.holds.__wrapped__)
    refusing = tiny.write(old_course[1].parent / "bin", {"bwrap": "#!/bin/sh\nexit 1\n"})
    (refusing / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{refusing}:{os.environ['PATH']}")
    assert tiny.grade(*old_course)["007"]["score"] == "8.5"
    assert "student code: Landlock" in (old_course[1] / "summary.html").read_text()


def test_format_1_keeps_a_mark_when_only_other_answers_change(tiny, old_course):
    submissions, out = old_course
    path = submissions / "007/tiny/tiny.ipynb"
    path.write_text(path.read_text().replace("2 * x", "x * 2"))
    row = tiny.grade(submissions, out)["007"]
    assert (row["status"], row["score"]) == ("graded", "8.5")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "regrades"),
    [
        ("notes_lib/display/style.py", False),
        ("notes_tools/site/extension.py", False),
        ("notes_tools/grading/reports/feedback.py", False),
        ("notes_lib/tasks.py", True),
        ("notes_lib/course/problems/ps2.py", True),
        ("notes_tools/grading/running/worker.py", True),
        ("notes_tools/grading/handouts/release.py", True),
    ],
)
def test_only_an_edit_that_can_change_a_score_regrades(
    tiny, old_course, graded_ids, monkeypatch, tmp_path, edited, regrades
):
    for name, package in [("LIBRARY", jobs.LIBRARY), ("PACKAGE", jobs.PACKAGE)]:
        no_data = shutil.ignore_patterns("__pycache__", "data")
        monkeypatch.setattr(
            jobs, name, shutil.copytree(package, tmp_path / package.name, ignore=no_data)
        )
    tiny.grade(*old_course)
    (tmp_path / edited).write_text((tmp_path / edited).read_text() + "# edited\n")
    tiny.grade(*old_course)
    assert graded_ids == ["007"] * (1 + regrades)


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [40, 300])
@pytest.mark.sample("300")
def test_a_full_disk_is_one_line(tiny, tmp_path, kilobytes):
    if not self_test.holds("bubblewrap"):
        pytest.skip("a small disk is made with bubblewrap")
    files = {f"{name}.ipynb": tiny.solved(name, p3_proof="x" * 9000) for name in "abcdef"}
    folder, disk = tiny.write(tmp_path / "in", files), tmp_path / "disk"
    disk.mkdir()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", str(kilobytes * 1024), "--tmpfs", disk]
    main = "from notes_tools.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", main, "grade", tiny.path, folder, "--out", disk / "out"]
    done = subprocess.run([*small, *command], capture_output=True, text=True)
    errors = done.stderr.splitlines()
    assert done.returncode == 1
    assert len(errors) == 1 and "the disk is full" in errors[0]


def test_a_sets_name_means_the_source_that_out_last_had(tiny, tmp_path, monkeypatch, capsys):
    def reweigh(source):
        tiny.cell(source, "p1-test").metadata.nbgrader.points = 20

    own = tiny.edited_source(tmp_path / "mine/coursework/source/tiny", reweigh)
    shutil.copytree(tiny.frozen / "source", tmp_path / "coursework/source")
    folder, out = tiny.write(tmp_path / "in", {"ada.ipynb": tiny.solved("ada")}), tmp_path / "out"
    for place in (tmp_path / "mine", tmp_path, tmp_path.parent):
        monkeypatch.chdir(place)
        assert tiny.grade(folder, out, source="tiny")["ada"]["score"] == "23"
    assert f"the source stays {own}; to change to" in capsys.readouterr().err
    own.unlink()
    assert tiny.grade(folder, out, source="tiny")["ada"]["score"] == "23"
    assert tiny.grade(folder, out, source=tiny.path)["ada"]["score"] == "5"


def test_the_caps_are_remembered(tiny, old_course, graded_ids, capsys):
    tiny.grade(*old_course, "--timeout", 90, "--memory", 4000)
    tiny.grade(*old_course)
    assert capsys.readouterr().out.count("90 s of CPU a cell, and 4,000 MB") == 2
    assert graded_ids == ["007"]


def test_memory_1_opens_with_its_roster_uploads_marks_and_comments(tiny, tmp_path):
    """A course folder frozen at memory 1. Never regenerate it.

    Ada's proof has 3.5 points and a comment, Bram's is untouched, and Orla handed nothing in.
    """
    out = shutil.copytree(tiny.frozen.with_name("memory1"), tmp_path / "out")
    with contextlib.closing(sqlite3.connect(out / "gradebook.db")) as database:
        database.executescript((out / "gradebook.sql").read_text())
    (tmp_path / "empty").mkdir()
    rows = tiny.grade(tmp_path / "empty", out, source="tiny")
    assert [(row["name"], row["score"], row["status"], row["p3"]) for row in rows.values()] == [
        ("Quill, Ada", "9.5", "graded", "3.5"),
        ("Vosk, Bram", "5", "graded", "awaiting marks"),
        ("Fenn, Orla", "0", "missing", ""),
    ]
    assert "Say why n is even" in (out / "feedback/41.html").read_text()
    assert (out / "autograded/41/tiny/handed-in/notes.txt").read_text() == "See page 2."


def test_a_course_that_has_moved_keeps_its_own_source(tiny, tmp_path, monkeypatch, capsys):
    shutil.copytree(tiny.frozen / "source", tmp_path / "old/coursework/source")
    folder = tiny.write(tmp_path / "in", {"ada.ipynb": tiny.solved("ada")})
    for name, next_name in [("old", "new"), ("new", "newer")]:
        monkeypatch.chdir(tmp_path / name)
        tiny.grade(folder, tmp_path / name / "out", source="tiny")
        assert f"Source: {tmp_path / name}/coursework" in capsys.readouterr().out
        (tmp_path / name).rename(tmp_path / next_name)
