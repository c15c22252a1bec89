"""One chapter and one problem set in Firefox: typing, running, a reload and the download."""

import json
import re
import shutil
import socket
import sys
from pathlib import Path

import nbformat
import pytest

from notes_tools.site import vendor

pytestmark = pytest.mark.browser
DRIVER = Path(__file__).with_name("firefox")
SELECT_ALL = ("press", "Meta+a" if sys.platform == "darwin" else "Control+a")


@pytest.fixture
def downloads(tmp_path):
    (tmp_path / "downloads").mkdir()
    return tmp_path / "downloads"


@pytest.fixture
def in_firefox(address, downloads, tmp_path):
    """Takes the steps that drive.cjs knows, and returns the text of each that reads."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is missing: install it")

    def drive(page, steps):
        plan, result = tmp_path / "plan.json", tmp_path / "seen.json"
        told = {"program": program, "settings": settings, "url": address + page, "steps": steps}
        plan.write_text(json.dumps(told))
        modules = vendor.npm_packages(DRIVER)
        vendor.node([DRIVER / "drive.cjs", plan, result], NODE_PATH=str(modules))
        found = json.loads(result.read_bytes())
        assert found["errors"] == []
        return found["seen"]

    # Every host but this machine goes through a proxy, which is a port that never listens.
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        proxy = {"type": 1, "failover_direct": False, "allow_bypass": False}
        for scheme in ("http", "ssl"):
            proxy |= {scheme: "127.0.0.1", f"{scheme}_port": dead_end.getsockname()[1]}
        settings = {f"network.proxy.{name}": value for name, value in proxy.items()}
        settings |= {
            "network.dns.disabled": True,
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
        }
        yield drive


def selectors(path):
    """For each cell of a page, by its id, the selector of its main part."""
    described = re.search(r'id="runner-page"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1]
    return {
        cell["id"]: f":is(.tag_run-{index}, .tag-run-{index})"
        for index, cell in enumerate(json.loads(described)["cells"])
        if not cell["role"] and not cell.get("hidden")
    }


def sources(path):
    return [cell.source for cell in nbformat.read(path, as_version=4).cells]


def test_a_chapter(in_firefox, site, downloads):
    page, file = "book/05-vc-dimension.html", downloads / "05-vc-dimension.ipynb"
    _imports, cell, *_ = selectors(site / page).values()
    steps = [
        ("click", f"{cell} .cell_input pre"),
        SELECT_ALL,
        ("press", "ArrowLeft"),
        ("type", "for x in (1, 3):\nprint(x/2 + 3//4, 'a')\n"),
        ("press", "Backspace"),
        ("press", "Shift+Enter"),
        ("wait", ".run-dock ::-p-text(Done.)"),
        ("read", f"{cell} .cell_output .run-text"),
        ("reload", None),
        ("read", f"{cell} .cm-line"),
        ("click", "::-p-text(Download with my edits)"),
        ("saved", str(file)),
    ]
    output, code = in_firefox(page, steps)
    assert output.startswith("0.5 a\n1.5 a\n")
    assert code.startswith("for x in (1, 3):\n    print(x/2 + 3//4, 'a')\ndef ")
    assert any(code in source for source in sources(file))


@pytest.mark.weekly
def test_a_problem_set(in_firefox, site, downloads, certificates, grade):
    page, proof = "book/problem-sets/ps2.html", r"Take \(n/2\) words, as in $a's$ case."
    cells = selectors(site / page)
    steps = [("click", "[name=STUDENT_ID]"), ("type", "ab123")]
    for key, text in certificates.items():
        unindented = re.sub(r"(?m)^ +", "", text)  # the editor indents
        steps += [("click", f"{cells[key]} [name=edit]"), SELECT_ALL, ("type", unindented)]
    steps += [
        ("click", f"{cells['p3-proof']} [name=edit]"),
        ("type", proof),
        ("click", f"{cells['p3-proof']} [name=reset]"),
        ("reload", None),
        ("click", f"{cells['p3-proof']} [name=earlier]"),
        ("click", f"{cells['p3-proof']} .run-earlier button"),
        ("click", f"{cells['score']} [name=run]"),
        ("wait", ".run-dock ::-p-text(Done.)"),
        ("read", f"{cells['score']} .cell_output"),
    ]
    for name in ("ab123.ipynb", "ab123(1).ipynb"):
        steps += [("click", "[name=download]"), ("saved", str(downloads / name))]
    (score,) = in_firefox(page, steps)
    assert "30 of the 54" in score
    assert {proof, *certificates.values()} <= set(sources(downloads / "ab123.ipynb"))
    assert grade(downloads) == [("ab123", "30", "graded")]
