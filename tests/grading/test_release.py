import shutil
import subprocess
import sys

import nbformat
import pytest

from notes_lib.course import seed
from notes_tools.grading.handouts.release import find_source, release, student_version
from notes_tools.grading.handouts.roles import MARK, assigned


def test_release_holds_no_solution_rubric_or_hidden_test(tiny, tmp_path):
    assert tiny.command("release", tiny.path, "--out", tmp_path) == 0
    text = (tmp_path / "tiny.ipynb").read_text()
    for secret in ["x + x", "31337", "pairing", "Pair $i$"]:
        assert secret in tiny.path.read_text()
        assert secret not in text
    notebook = nbformat.reads(text, as_version=4)
    nbformat.validate(notebook)
    assert notebook.metadata[MARK].items() >= {"format": 1, "problem_set": "tiny"}.items()
    assert notebook == student_version(tiny.path)


@pytest.mark.parametrize("key", ["autumn", 'a "quoted" \\1 clé'])
def test_the_key_reaches_the_notebook_as_text(tiny, key):
    notebook = student_version(tiny.path, key)
    names = {}
    exec(tiny.cell(notebook, "setup").source, names)
    assert names["COURSE_KEY"] == assigned(notebook, "COURSE_KEY") == key


def test_release_replaces_a_release_but_never_work(tiny, tmp_path):
    release(tiny.path, tmp_path)
    assert "autumn" in release(tiny.path, tmp_path, "autumn").read_text()
    for work in [tiny.solved("ada"), tiny.path.read_bytes()]:
        before = (tiny.write(tmp_path, {"tiny.ipynb": work}) / "tiny.ipynb").read_bytes()
        with pytest.raises(ValueError, match="holds someone's work"):
            release(tiny.path, tmp_path)
        assert (tmp_path / "tiny.ipynb").read_bytes() == before


def test_sets_are_found_by_name_from_anywhere_in_a_folder(tiny, tmp_path, monkeypatch):
    shutil.copytree(tiny.frozen / "source", tmp_path / "coursework" / "source")
    monkeypatch.chdir(tmp_path / "coursework")
    assert find_source("Tiny") == tmp_path / "coursework/source/tiny/tiny.ipynb"
    with pytest.raises(ValueError, match="no problem set 'ps99'.*tiny"):
        find_source("ps99")


def test_seeds_tell_students_keys_and_problems_apart():
    assert seed("007", "k", "p") == seed(7, "k", "p")
    assert len({seed(*parts) for parts in ["abc", "bbc", "acc", "abd", ("ab", "", "c")]}) == 5


def test_students_and_the_command_line_do_not_load_nbgrader():
    code = "import sys, notes_tools.grading.commands; sys.exit('nbgrader' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
