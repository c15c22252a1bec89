"""What the build fetches for the in-page runner, and what it does when it cannot."""

import hashlib
import json
import re
import shutil
import socket
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from notes_tools.cli import main
from notes_tools.site import vendor
from notes_tools.site.folding import folded
from notes_tools.site.notebooks import METADATA
from notes_tools.site.runner import drawing_wheels, python_files, wide_numpy

ROOT = Path(__file__).parents[2]


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv(vendor.CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def distribution(monkeypatch, tmp_path, empty_cache):
    """A folder like Pyodide's distribution, whose lock file stands in for the pinned one."""
    folder, entries = tmp_path / "full", {}
    folder.mkdir()
    for name in drawing_wheels.NAMES:
        wheel = folder / f"{name}-1-cp314-cp314-{python_files.PLATFORM}.whl"
        wheel.write_text(name)
        digest = hashlib.sha256(name.encode()).hexdigest()
        entries[name] = {"name": name.title(), "file_name": wheel.name, "sha256": digest}
    (tmp_path / "pyodide-lock.json").write_text(json.dumps({"packages": entries}))
    monkeypatch.setattr(drawing_wheels, "pyodide_folder", lambda: tmp_path)
    return folder


@pytest.fixture
def distribution_address(distribution):
    handler = partial(SimpleHTTPRequestHandler, directory=distribution)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_wheels_from_an_address_are_cached(distribution, distribution_address):
    for _ in range(2):
        found = drawing_wheels.find(drawing_wheels.settle(distribution_address))
        assert tuple(wheel.read_text() for wheel in found) == drawing_wheels.NAMES
        shutil.rmtree(distribution, ignore_errors=True)


@pytest.fixture
def by_default(monkeypatch):
    """`by_default(address)` settles on a place as `make book` does, with the distribution there."""

    def settle(address, place=""):
        monkeypatch.delenv(drawing_wheels.VARIABLE, raising=False)
        monkeypatch.setattr(drawing_wheels, "DISTRIBUTION", address)
        return drawing_wheels.settle(place)

    return settle


def test_by_default_the_distribution_is_fetched_and_checked(
    by_default, distribution, distribution_address, empty_cache
):
    assert by_default(distribution_address, "none") == "none" and not empty_cache.exists()
    (pillow,) = distribution.glob("pillow*")
    pillow.write_text("something else")
    with pytest.raises(ValueError, match="does not have the hash"):
        by_default(distribution_address)
    pillow.write_text("pillow")
    found = drawing_wheels.find(by_default(distribution_address))
    assert tuple(wheel.read_text() for wheel in found) == drawing_wheels.NAMES
    assert found[0].parent == drawing_wheels.download_folder()


@pytest.mark.parametrize("fault", ["refuses", "is silent", "has no name", "lacks the file"])
def test_a_distribution_out_of_reach_costs_a_line(
    by_default, distribution_address, monkeypatch, capsys, fault
):
    assert drawing_wheels.PATIENCE < 5
    monkeypatch.setattr(drawing_wheels, "PATIENCE", 0.2)
    done = threading.Event()
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{ours.getsockname()[1]}/"
        if fault == "is silent":
            ours.listen()
        if fault == "has no name":  # a look-up that hangs
            monkeypatch.setattr(socket, "getaddrinfo", lambda *_: done.wait() and [])
        if fault == "lacks the file":
            address = f"{distribution_address}/elsewhere/"
        assert by_default(address) == "none"
        done.set()
    _, line = capsys.readouterr().out.splitlines()
    assert line.startswith("Figures will not redraw") and address in line


def test_a_changed_or_missing_wheel_at_an_address_is_refused(distribution, distribution_address):
    (pillow,) = distribution.glob("pillow*")
    pillow.write_text("something else")
    with pytest.raises(ValueError, match="pillow.* does not have the hash"):
        drawing_wheels.settle(distribution_address)
    pillow.unlink()
    with pytest.raises(ValueError, match="could not download .*pillow.*404"):
        drawing_wheels.settle(distribution_address)


def test_a_folder_needs_one_browser_wheel_of_each(distribution, capsys):
    (pillow,) = distribution.glob("pillow*")
    pillow.write_text("my own build")
    assert pillow in drawing_wheels.find(str(distribution))
    assert re.findall(r"Using (\w+)", capsys.readouterr().out) == ["pillow"]
    pillow.rename(distribution / "pillow-1-cp314-cp314-win_amd64.whl")
    with pytest.raises(ValueError, match="one file pillow.*holds 0"):
        drawing_wheels.settle(str(distribution))
    with pytest.raises(ValueError, match="needs a folder"):
        drawing_wheels.settle(str(distribution / "nowhere"))


def test_an_interrupted_download_leaves_nothing_in_the_cache(empty_cache):
    def fill(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vendor.cached("thing", b"1", fill)
    assert list(empty_cache.iterdir()) == []


@pytest.mark.slow
def test_a_wheel_that_differs_from_its_pin_stops_the_build(tmp_path, empty_cache):
    with zipfile.ZipFile(tmp_path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny-1.dist-info/METADATA", "Name: tiny\nVersion: 1")
    pins = tmp_path / "wheels.txt"
    pins.write_text(f"--no-index\n--find-links .\ntiny==1 --hash=sha256:{'0' * 64}")
    with pytest.raises(ValueError, match="does not match the pins"):
        vendor.wheels(pins, python=python_files.PYTHON, platform=python_files.PLATFORM)


@pytest.mark.slow
def test_an_npm_package_that_differs_from_its_pin_stops_the_build(tmp_path, empty_cache):
    lock = json.loads((python_files.HERE / "package-lock.json").read_bytes())["packages"]
    wrong = {**lock["node_modules/crelt"], "integrity": f"sha512-{'A' * 86}=="}
    project = {"dependencies": {"crelt": wrong["version"]}}
    packages = {"": project, "node_modules/crelt": wrong}
    (tmp_path / "package.json").write_text(json.dumps(project))
    (tmp_path / "package-lock.json").write_text(
        json.dumps({"lockfileVersion": 3, "packages": packages})
    )
    with pytest.raises(ValueError, match="does not match the pins"):
        vendor.npm_packages(tmp_path)


@pytest.mark.slow
@pytest.mark.weekly
def test_offline_the_book_is_built_without_run_and_online_it_gains_it(tmp_path, capfd, monkeypatch):
    root = tmp_path / "book"
    root.mkdir()
    shutil.copy(ROOT / "_config.yml", root)
    (root / "_toc.yml").write_text("format: jb-book\nroot: small\n")
    cells = [new_markdown_cell("# Small"), new_code_cell("print(6 * 7 * 101)")]
    notebook = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
    nbformat.write(notebook, root / "small.ipynb")
    page = root / "_build" / "html" / "small.html"
    with monkeypatch.context() as offline, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and it never listens
        offline.setenv(vendor.CACHE_VARIABLE, str(tmp_path / "cache"))
        offline.setenv("npm_config_cache", str(tmp_path / "npm"))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        offline.setenv("npm_config_registry", nowhere)
        offline.delenv(drawing_wheels.VARIABLE)
        offline.setattr(drawing_wheels, "DISTRIBUTION", nowhere)
        assert main(["build", str(root)]) == 0
    assert "no Run buttons, since npm could not download" in capfd.readouterr().out
    assert "4242" in page.read_text("utf-8") and "run.js" not in page.read_text("utf-8")
    with monkeypatch.context() as partly, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        partly.delenv(drawing_wheels.VARIABLE)
        partly.setattr(drawing_wheels, "_pins", lambda: b"in no cache")
        partly.setattr(drawing_wheels, "DISTRIBUTION", f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        assert main(["build", str(root)]) == 0
    assert capfd.readouterr().out.count("Figures will not redraw") == 1
    assert "run.js" in page.read_text("utf-8")


def test_another_build_of_numpy_is_refused():
    with pytest.raises(ValueError, match="would overflow at 32 bits"):
        wide_numpy.widened(b"\0asm")


@pytest.mark.parametrize("file", [".github/workflows/publish.yml", "docs/runner.md"])
def test_the_address_of_matplotlib_is_that_of_the_pinned_pyodide(file):
    pinned = json.loads((python_files.HERE / "package.json").read_bytes())["dependencies"][
        "pyodide"
    ]
    assert re.findall(r"pyodide/v([\d.]+)/full", (ROOT / file).read_text("utf-8")) == [pinned]


def test_serve_says_why_it_cannot(tmp_path, capsys):
    assert main(["serve", str(tmp_path)]) == 1
    assert "notes-lib build" in capsys.readouterr().err
    (tmp_path / "_build" / "html").mkdir(parents=True)
    (tmp_path / "_build" / "html" / "index.html").touch()
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["serve", str(tmp_path), "--port", str(busy.getsockname()[1])]) == 1
    assert "--port" in capsys.readouterr().err


@pytest.mark.parametrize(
    "source, opening, expected",
    [
        ("import a\nfrom b import c", False, [("import a\nfrom b import c", True)]),
        ("import a\n\n# why\nx = 1", True, [("import a", True), ("# why\nx = 1", False)]),
        ("import a\nx = 1", False, [("import a\nx = 1", False)]),
        ("import a; x = 1", True, [("import a; x = 1", False)]),
    ],
)
def test_imports_are_folded(source, opening, expected):
    parts = folded(new_code_cell(source), opening)
    assert [(p.source, "hide-input" in p.metadata.get("tags", [])) for p in parts] == expected
