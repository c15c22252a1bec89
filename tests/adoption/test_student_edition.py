"""The student edition as its users meet it: through Binder, and through a download's first cell."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from notes_lib.display.output import WIDGET_FORMAT
from notes_tools.grading.handouts.release import load_source
from notes_tools.grading.running.autograde import grade_notebook
from notes_tools.publishing.edition import write_edition
from notes_tools.site.contents import read_book
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import WHEEL, Repository

# From pip-freeze.txt in the repository googlecolab/backend-info, at its commit 003ff57.
COLAB = {
    "autograd": "1.9.1",
    "ipykernel": "6.17.1",
    "ipython": "7.34.0",
    "ipywidgets": "7.7.1",
    "jupyter-client": "7.4.9",
    "matplotlib": "3.10.0",
    "notebook": "6.5.7",
    "numpy": "2.1.3",
    "pillow": "11.3.0",
    "pyzmq": "27.0.2",
    "tornado": "6.6",
    "tqdm": "4.67.3",
    "traitlets": "5.7.1",
}
MOVE_THE_EXPLORER = """\
import ipywidgets
widgets = list(ipywidgets.Widget.widgets.values())
box = next(widget for widget in widgets if isinstance(widget, ipywidgets.VBox))
control = box.children[1].children[1]
before = [getattr(part, "value", "") for part in box.children]
control.index = (control.index + 1) % len(control.options)
after = [getattr(part, "value", "") for part in box.children]
print(box.model_id, any("<img" in new and new != old for old, new in zip(before, after)))"""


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
    environment.install(*pins)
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


@pytest.mark.parametrize("origin", ["wheel", "repository"])
@pytest.mark.sample("wheel")
def test_a_downloaded_chapter_installs_the_library_and_runs_in_colabs_versions(
    machine, edition, site, tmp_path, origin
):
    machine.run("pip", "uninstall", "--yes", "notes-lib")
    text = (edition / "portable/book/07-sum2.ipynb").read_text("utf-8")
    if origin == "wheel":
        shutil.copy(site / "_sources" / WHEEL, tmp_path)
        text = portable_text(read_book(edition), "book/07-sum2.ipynb", Repository())
    notebook = nbformat.reads(text, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_THE_EXPLORER, id="move"))
    before = machine.packages()
    model, is_redrawn = run_all(machine, notebook, tmp_path)["move"].split()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert model in [data[WIDGET_FORMAT]["model_id"] for data in shown if WIDGET_FORMAT in data]
    assert is_redrawn == "True"
    assert before.items() < machine.packages().items()
    assert list(machine.prefix.glob("lib/*/site-packages/notes_*/coursework")) == []
    assert list(machine.prefix.glob("lib/*/site-packages/notes_*/solutions")) == []
    del notebook.cells[1:]
    assert run_all(machine, notebook, tmp_path) == {"install": ""}


def test_the_front_pages_boards_run_there_too(machine, edition, tmp_path):
    notebook = nbformat.read(edition / "portable/book/index.ipynb", as_version=4)
    run_all(machine, notebook, tmp_path)
    [boards] = [cell for cell in notebook.cells if cell.id == "two-boards"]
    assert WIDGET_FORMAT in boards.outputs[-1].data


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
