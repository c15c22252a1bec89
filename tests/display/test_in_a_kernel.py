"""What a reader sees in JupyterLab, from the outputs of a real kernel."""

import base64
import io
import subprocess
import sys

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from notes_tools.site import kernel

CELLS = {
    "bare": "from notes_lib.display import style\nfig, ax = style.figure(height=2)\nfig",
    "progress": """import time
from notes_lib.runtime import progress
for _ in progress(range(3), "Training"):
    time.sleep(0.6)""",
    "pyplot": "from matplotlib import pyplot\nfig, ax = pyplot.subplots()\nax.plot([1, 2]);",
    "bare again": "style.figure()[0]",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = new_notebook(cells=[new_code_cell(code) for code in CELLS.values()])
    kernel.run(notebook, tmp_path_factory.mktemp("kernel") / "cells.ipynb", "live")
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


@pytest.mark.slow
def test_a_cell_that_ends_with_a_figure_shows_it_once(outputs):
    for name in ("bare", "pyplot", "bare again"):
        assert ["image/png" in output.data for output in outputs[name]] == [True], name
    png = base64.b64decode(outputs["bare"][0].data["image/png"])
    assert Image.open(io.BytesIO(png)).size == (960, 300)


@pytest.mark.slow
def test_progress_is_not_written_to_the_stream_that_is_shown_in_red(outputs):
    assert {output.name for output in outputs["progress"]} == {"stdout"}


def test_a_quiz_loads_neither_matplotlib_nor_ipython():
    script = """import sys
from notes_lib.display import quiz, style
quiz("Which?", right=("This", "Yes."), wrong=[("That", "No.")])
print(*sys.modules)"""
    printed = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "notes_lib.display.pictures" in printed
    assert printed & {"matplotlib", "PIL", "IPython", "ipywidgets"} == set()
