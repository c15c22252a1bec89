"""The package, installed outside the checkout from a wheel and from a git URL."""

import ast
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from sphinx_external_toc.parsing import parse_toc_yaml

from notes_tools.publishing.scaffold import PARTS
from notes_tools.site.contents import read_book
from notes_tools.site.kernel import code_cells, read_notebook
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import Repository
from notes_tools.system import visible_files

ROOT = Path(__file__).parents[2]
# These read the package's data files. JupyterLab's tests and the page's run all the others.
NOTEBOOKS = ["02-self-attention.ipynb", "13-real-block.ipynb"]


@pytest.fixture(scope="module")
def installed(new_environment, repository, tmp_path_factory):
    """Make environments that keep to the pins, so that no new release can fail these tests."""
    pins = tmp_path_factory.mktemp("pins") / "pins.txt"
    pins.write_text((repository / "requirements.txt").read_text().replace("-e .\n", ""))

    def new(name, requirement):
        environment = new_environment(name)
        environment.variables["PIP_CONSTRAINT"] = str(pins)
        environment.install("-c", pins, requirement)
        return environment

    return new


@pytest.fixture(scope="module")
def bare(installed, wheel):
    """The wheel with no extra."""
    return installed("bare", wheel)


def sources(folder):
    files = [file for part in (*PARTS, "src") for file in visible_files(folder / part)]
    return {file.relative_to(folder): file.read_bytes() for file in files}


def assert_is_the_whole_book(folder, repository):
    assert sources(folder) == sources(repository)
    site = folder / "_build" / "html"
    pages = {
        name: (site / f"{name}.html").read_text() for name in parse_toc_yaml(ROOT / "_toc.yml")
    }
    chapters = [html for name, html in pages.items() if Path(name).name[:2].isdigit()]
    assert chapters and all('class="explorer"' in html for html in chapters)
    static = repository / "src" / "notes_tools" / "site" / "static"
    assert all((site / "_static" / f.relative_to(static)).is_file() for f in visible_files(static))
    # Binder cannot run a book that has no repository, so there must be no button.
    assert not any("mybinder.org/v2" in html for html in pages.values())


def test_the_wheel_holds_the_package_and_its_licences_and_nothing_else(wheel, repository):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"notes_lib", "notes_tools"}
    source = repository / "src"
    assert {file.relative_to(source).as_posix() for file in visible_files(source)} <= set(names)
    assert sum(".dist-info/licenses/" in name for name in names) == 3


@pytest.mark.parametrize("name", NOTEBOOKS)
@pytest.mark.sample("13-real-block")
def test_a_downloaded_notebook_runs_alone_with_no_extra(bare, repository, name, tmp_path):
    class Manager(AsyncKernelManager):
        argv = [str(bare.prefix / "bin" / "python"), "-m", "ipykernel", "-f", "{connection_file}"]
        kernel_spec = KernelSpec(argv=argv)

    download = portable_text(read_book(repository), f"book/{name}", Repository(""))
    notebook = nbformat.reads(download, as_version=4)
    stored = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    client = NotebookClient(notebook, km=Manager(), timeout=900, startup_timeout=900)
    client.execute(cleanup_kc=True, cwd=tmp_path, env=bare.variables)
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    explorers = sum(data.get("text/plain", "").startswith("Explorer:") for data in stored)
    assert sum("application/vnd.jupyter.widget-view+json" in data for data in shown) == explorers
    assert list(tmp_path.iterdir()) == []


def test_what_every_notebook_imports_needs_no_extra(bare, repository):
    cells = [
        cell.source
        for path in repository.glob("book/**/*.ipynb")
        for cell in code_cells(read_notebook(path))
    ]
    statements = [node for cell in cells for node in ast.parse(cell).body]
    imports = {ast.unparse(s) for s in statements if isinstance(s, ast.Import | ast.ImportFrom)}
    assert len(imports) > 50
    bare.run("python", "-B", "-c", "\n".join(imports), cwd=repository / "book")


@pytest.mark.weekly
def test_the_wheel_writes_and_builds_the_book(installed, wheel, repository, site):
    environment = installed("book", f"{wheel}[book]")
    environment.run("notes-lib", "init", "my notes")
    book = environment.folder / "my notes"
    # Outputs are filed under a hash of the library, so these serve only an equal installation.
    shutil.copytree(site.parent / "outputs", book / "_build" / "outputs")
    assert "Ran " not in environment.run("notes-lib", "build", "my notes").stdout
    assert_is_the_whole_book(book, repository)


def test_a_git_url_installs_what_the_wheel_holds(repository, wheel, tmp_path):
    url = repository.as_uri().replace("file://", "file://localhost")  # pip 23 needs a host
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, f"notes-lib @ git+{url}"], check=True, capture_output=True)
    archive = zipfile.ZipFile(wheel)
    names = [name for name in archive.namelist() if not name.endswith("RECORD")]
    assert names and all((tmp_path / name).read_bytes() == archive.read(name) for name in names)


def test_init_overwrites_nothing(bare, tmp_path):
    (tmp_path / "_toc.yml").write_text("mine")
    bare.run("notes-lib", "init", tmp_path)
    assert (tmp_path / "_toc.yml").read_text() == "mine"
    assert list(tmp_path.glob("coursework/source/*/*.ipynb"))


def test_a_missing_extra_gives_a_pip_command_that_would_add_it(bare):
    command = shlex.split(bare.run("notes-lib", "build", status=1).stderr.splitlines()[-1])
    assert Path(command[0]).parent == bare.prefix / "bin"
    assert command[1:4] == ["-m", "pip", "install"]
    assert "jupyter-book-1." in bare.run(*command, "--dry-run", "--no-deps").stdout.replace(
        "_", "-"
    )
