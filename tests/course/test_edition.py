"""`notes-lib edition`, on a book of one handout. test_problem_secrets.py searches the real one."""

import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
import yaml
from jupyter_server.services.contents.filemanager import FileContentsManager
from traitlets.config import JSONFileConfigLoader

from notes_tools.publishing.edition import write_edition

ROOT = Path(__file__).parents[2]
HANDOUT = "book/problem-sets/ps1.ipynb"


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).splitlines()


@pytest.fixture
def book(tmp_path):
    """As `notes-lib init` leaves it: with the coursework, and without the package."""
    for name in ("_config.yml", "_toc.yml", HANDOUT, "coursework/source/ps1/ps1.ipynb"):
        (tmp_path / "book" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "book" / name)
    return tmp_path / "book"


@pytest.mark.slow
def test_the_edition_is_one_commit_of_what_is_listed(book, tmp_path):
    for name in ("marks/grades.csv", "exam.md", "book/.ipynb_checkpoints/ps1.ipynb"):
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


def test_nothing_is_overwritten(book, tmp_path):
    with pytest.raises(ValueError, match="not an empty folder"):
        write_edition(book, book)
    with pytest.raises(ValueError, match="holds no book"):
        write_edition(tmp_path, tmp_path / "out")


@pytest.mark.slow
def test_the_workflow_replaces_the_branch_and_keeps_no_history(book, tmp_path):
    """Its own commands, with git sent to a repository on disk in place of GitHub."""
    jobs = yaml.safe_load((ROOT / ".github/workflows/publish.yml").read_bytes())["jobs"]
    remote, built = tmp_path / "owner/book", book / "_build"
    git(tmp_path, "init", "--quiet", "--bare", remote)
    variables = {
        "PATH": str(Path(shutil.which("git")).parent),
        "TARGET": "owner/book",
        "TOKEN": "token",
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{tmp_path}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://x-access-token:token@github.com/",
    }
    [bundle] = [s["run"] for s in jobs["build"]["steps"] if "bundle create" in s.get("run", "")]
    for version in ("one", "two"):
        (book / "book/page.md").write_text(version)
        write_edition(book, built / "edition")
        subprocess.run(bundle, shell=True, cwd=book, check=True)
        shutil.rmtree(built / "edition")
        push = jobs["edition"]["steps"][-1]["run"]
        subprocess.run(push, shell=True, cwd=built, env=variables, check=True)
        shutil.rmtree(built)
        assert git(remote, "show", "student-edition:book/page.md") == [version]
        assert len(git(remote, "rev-list", "--all")) == 1


def test_make_lab_lists_no_folder_with_solutions():
    config = JSONFileConfigLoader("jupyter_server_config.json", str(ROOT / ".jupyter"))
    files = FileContentsManager(root_dir=str(ROOT), config=config.load_config())
    listed = {x["path"] for top in ("", "src/notes_tools") for x in files.get(top)["content"]}
    assert {"book", "src/notes_tools/site"} <= listed
    assert not {"coursework", "tests", "src/notes_tools/solutions"} & listed
