"""The student edition as its users meet it: through Binder, and through a download's first cell."""

import subprocess
import sys

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from notes_tools.grading.handouts.release import load_source
from notes_tools.grading.running.autograde import grade_notebook
from notes_tools.publishing.edition import write_edition


@pytest.fixture(scope="module")
def edition(repository, tmp_path_factory):
    """An edition whose book names the edition's own folder as the place where it is published."""
    folder, config = tmp_path_factory.mktemp("edition"), repository / "_config.yml"
    before = config.read_text("utf-8")
    config.write_text(before.replace('url: ""', f"url: {folder.as_uri()}"), encoding="utf-8")
    try:
        write_edition(repository, folder)
    finally:
        config.write_text(before, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def machine(new_environment):
    """It has Colab's versions, and pip is free to replace them."""
    environment = new_environment("student")
    pins = [f"{name}=={version}" for name, version in COLAB.items()]
    uv = [sys.executable, "-m", "uv", "pip", "install", "--system-certs"]
    environment.run(*uv, "--python", environment.prefix, *pins)
    return environment


def run_all(machine, notebook, folder):
    """What each code cell printed."""

    class Manager(AsyncKernelManager):
        argv = [
            str(machine.prefix / "bin" / "python"),
            "-m",
            "ipykernel",
            "-f",
            "{connection_file}",
        ]
        kernel_spec = KernelSpec(argv=argv)

    nbformat.write(notebook, path := folder / "mine.ipynb")
    client = NotebookClient(notebook, km=Manager(), timeout=900, startup_timeout=900)
    variables = machine.variables | {"JPY_SESSION_NAME": str(path)}
    client.execute(cleanup_kc=True, cwd=folder, env=variables)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return {cell.id: "".join(output.get("text", "") for output in cell.outputs) for cell in cells}


def test_a_downloaded_chapter_installs_the_package_once_and_runs(machine, edition, tmp_path):
    notebook = nbformat.read(edition / "portable/book/07-sum2.ipynb", as_version=4)
    run_all(machine, notebook, tmp_path)
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert any("application/vnd.jupyter.widget-view+json" in data for data in shown)
    assert "notes-lib" in machine.packages()
    assert list(machine.prefix.glob("lib/*/site-packages/notes_*/coursework")) == []
    assert list(machine.prefix.glob("lib/*/site-packages/notes_*/solutions")) == []
    del notebook.cells[1:]
    assert run_all(machine, notebook, tmp_path) == {"install": ""}


def test_a_downloaded_set_shows_the_points_that_the_grader_gives(machine, edition, tmp_path):
    notebook = nbformat.read(edition / "portable/book/problem-sets/ps2.ipynb", as_version=4)
    answers = {cell.id: cell.source for cell in load_source("ps2").cells if "answer" in cell.id}
    answers["student-id"] = 'STUDENT_ID = "ada"'
    answers["p1-answer"] = "forward = 1 / 0"  # a student's own error does not stop the run
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    score = run_all(machine, notebook, tmp_path)["score"]
    assert "So far: 42 of the 54 points" in score and "last saved: 3, 5, 7." in score
    assert sum(filter(None, grade_notebook("ps2", notebook, "ada").points.values())) == 42


def test_binder_installs_the_edition_and_drops_the_other_branches(edition, tmp_path):
    options = ["--no-build", "--user-id=1000", "--user-name=jovyan"]
    command = [sys.executable, "-m", "repo2docker", *options, edition]
    dockerfile = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert 'install --no-cache-dir -r "requirements.txt"' in dockerfile
    assert "RUN ./postBuild" in dockerfile
    subprocess.run(["git", "clone", "--quiet", edition, tmp_path], check=True)
    subprocess.run(["sh", "postBuild"], cwd=tmp_path, check=True)
    assert (tmp_path / "book").exists() and not (tmp_path / ".git").exists()
