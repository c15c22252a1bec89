"""`notes-lib edition`, on a book of one handout. test_problem_secrets.py searches the real one."""

import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from jupyter_server.services.contents.filemanager import FileContentsManager
from traitlets.config import JSONFileConfigLoader

from notes_tools.publishing.edition import write_edition

ROOT = Path(__file__).parents[2]
HANDOUT = "book/problem-sets/ps1.ipynb"


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).splitlines()


@pytest.fixture
def book(tmp_path):
    """With the coursework, and without a package of its own."""
    for name in ("_config.yml", HANDOUT, "coursework/source/ps1/ps1.ipynb"):
        (tmp_path / "book" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "book" / name)
    (tmp_path / "book/_toc.yml").write_text(f"format: jb-book\nroot: {HANDOUT}")
    return tmp_path / "book"


@pytest.mark.slow
def test_the_edition_is_one_commit_of_what_is_listed(book, tmp_path):
    for name in (
        "marks/grades.csv",
        "exam.md",
        "book/exam.md",
        "book/.ipynb_checkpoints/ps1.ipynb",
    ):
        (book / name).parent.mkdir(exist_ok=True)
        (book / name).write_text("private")
    for name in ("first", "second"):
        write_edition(book, tmp_path / name)
    tracked = git(tmp_path / "first", "ls-files")
    needed = {HANDOUT, f"portable/{HANDOUT}", "requirements.txt", "src/notes_lib/__init__.py"}
    assert needed <= set(tracked)
    private = {"coursework", "solutions", "marks", "exam.md", ".ipynb_checkpoints", "tests"}
    assert not private & {part for name in tracked for part in name.split("/")}
    [commit] = git(tmp_path / "first", "rev-list", "--all")
    assert git(tmp_path / "second", "rev-parse", "student-edition") == [commit]


@pytest.mark.parametrize("name", ["book/ps1.ipynb", "book/problem-sets/ps1.ipynb.bak"])
def test_a_source_left_in_the_book_stops_it(book, tmp_path, name):
    shutil.copy(book / "coursework/source/ps1/ps1.ipynb", book / name)
    (book / "_toc.yml").write_text(f"root: {name if name.endswith('.ipynb') else HANDOUT}")
    with pytest.raises(ValueError, match=f"{name} holds answers"):
        write_edition(book, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("answer", ["p1-answer", "p3-proof"])
def test_a_handout_that_the_instructor_tried_stops_it(book, tmp_path, answer):
    notebook = nbformat.read(book / HANDOUT, as_version=4)
    next(cell for cell in notebook.cells if cell.id == answer).source += "\nreturn 1"
    nbformat.write(notebook, book / HANDOUT)
    with pytest.raises(ValueError, match="ps1.ipynb holds answers"):
        write_edition(book, tmp_path / "out")


def test_grades_left_in_the_book_stop_it(book, tmp_path):
    (book / "book/marks").mkdir()
    for name in ("gradebook.db", "grades.csv"):
        (book / "book/marks" / name).write_text("private")
    with pytest.raises(ValueError, match="^book/marks/.* holds answers or grades"):
        write_edition(book, tmp_path / "out")


def test_a_picture_from_outside_the_books_folder_comes_along(book, tmp_path):
    (book / "_toc.yml").write_text("root: book/page")
    (book / "book/page.md").write_text("# Page\n\n![Used](../used.png)")
    for name in ("used.png", "unused.png"):
        (book / name).write_bytes(b"picture")
    write_edition(book, tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*.png")] == ["used.png"]


def test_nothing_is_overwritten(book, tmp_path):
    with pytest.raises(ValueError, match="not an empty folder"):
        write_edition(book, book)
    with pytest.raises(ValueError, match="holds no book"):
        write_edition(tmp_path, tmp_path / "out")


def test_make_lab_lists_no_folder_with_solutions():
    config = JSONFileConfigLoader("jupyter_server_config.json", str(ROOT / ".jupyter"))
    files = FileContentsManager(root_dir=str(ROOT), config=config.load_config())
    listed = {x["path"] for top in ("", "src/notes_tools") for x in files.get(top)["content"]}
    assert {"book", "src/notes_tools/site"} <= listed
    assert not {"coursework", "tests", "src/notes_tools/solutions"} & listed
