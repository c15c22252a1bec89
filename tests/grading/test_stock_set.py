"""Right answers to the first edition of ps2, written in odd ways, under the real worker."""

import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.utils import is_solution

from notes_tools.grading.handouts.release import find_source, load_source, student_version
from notes_tools.grading.handouts.roles import assign
from notes_tools.grading.running.self_test import holds

pytestmark = pytest.mark.slow
FIRST_EDITION = find_source("ps2").parent / "earlier/1/ps2.ipynb"


def solved(student_id):
    """The notebook, and its cells by id. Its proofs are empty."""
    notebook = student_version(FIRST_EDITION)
    del notebook.metadata.notes_lib_course["cells"]  # the first release recorded none
    for cell, source in zip(notebook.cells, load_source(FIRST_EDITION).cells, strict=True):
        if is_solution(cell) and cell.cell_type == "code":
            cell.source = source.source
    assign(notebook, "STUDENT_ID", student_id)
    return notebook, {cell.id: cell for cell in notebook.cells}


def odd_class():
    notebook, cell = solved("kernel")
    cell["p1-answer"].source = "get_ipython()\ndef f(x: Missing): pass\n" + cell["p1-answer"].source
    cell["p2-answer"].source = "%%time\n" + cell["p2-answer"].source
    notebook.cells.insert(3, new_code_cell("from __future__ import annotations"))
    yield "kernel", notebook
    notebook, cell = solved("strict")
    strict = "np.seterr(all='raise')\nimport warnings; warnings.simplefilter('error')"
    notebook.cells.insert(3, new_code_cell(strict))
    yield "strict", notebook
    notebook, cell = solved("locked")
    cell["setup"].source = "from numpy.linalg import norm\n" + cell["setup"].source
    cell["p6-answer"].source = cell["p6-answer"].source.replace("np.linalg.norm", "norm")
    cell["p1-test"].source = cell["p1-answer"].source + "\n" + cell["p1-test"].source
    notebook.cells.remove(cell["p1-answer"])
    yield "locked", notebook
    notebook, cell = solved("elsewhere")
    cell["p3-question"].source = cell["p3-question"].source.replace("**(b)**", "Mine.\n\n**(b)**")
    notebook.cells.append(new_markdown_cell("Problem 5: induct on m."))
    yield "elsewhere", notebook
    notebook, cell = solved("pool")
    pool = "import multiprocessing, time\nmultiprocessing.Pool(32).map(time.sleep, [1])\n"
    cell["p6-answer"].source = pool + cell["p6-answer"].source
    yield "pool", notebook


def test_odd_notebooks_get_their_points(tiny, tmp_path):
    folder = tiny.write(tmp_path / "in", {f"{id}.ipynb": each for id, each in odd_class()})
    rows = tiny.grade(folder, tmp_path / "out", source="ps2")
    assert {id: (row["score"], row["status"], row["p5"]) for id, row in rows.items()} == {
        "kernel": ("54", "graded", "awaiting marks"),
        "strict": ("54", "graded", "awaiting marks"),
        "locked": ("54", "graded", "awaiting marks"),
        "elsewhere": ("54", "graded", "awaiting marks"),
        "pool": ("38", "too many processes", "awaiting marks"),
    }
    pages = {path.stem: path.read_text() for path in (tmp_path / "out/feedback").iterdir()}
    assert "too many processes (the cap is 32)" in pages["pool"]


def test_a_nearly_full_tmpdir_is_named_and_costs_no_points(tiny, tmp_path):
    if not holds("bubblewrap"):
        pytest.skip("a small disk is made with bubblewrap")
    folder, out, disk = tmp_path / "in", tmp_path / "out", tmp_path / "disk"
    tiny.write(folder, {"ada.ipynb": nbformat.writes(solved("ada")[0])})
    disk.mkdir()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "200000", "--tmpfs", disk]
    main = "from notes_tools.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", main, "grade", "ps2", folder, "--out", out]
    done = subprocess.run([*small, "--setenv", "TMPDIR", disk, *command], capture_output=True)
    assert done.returncode == 1
    assert b"set TMPDIR" in done.stderr and b"--no-isolation" not in done.stderr
    assert tiny.grade(folder, out, source="ps2")["ada"]["score"] == "54"
