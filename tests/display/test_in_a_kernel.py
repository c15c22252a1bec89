"""What a reader sees in JupyterLab, from the outputs of a real kernel."""

import base64
import io
import subprocess
import sys

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from notes_lib.display.drawing_code import drawing_code
from notes_tools.site import kernel

SHOW = 'show(figures.pointers([(2, 1)]), caption="c", alt="a")'
CHANGE = drawing_code("composition", "pointers").replace('"Alice"', '"Ada"')
# What a reader of the first release pasted: an assignment to the module, and nothing more.
STORED_CHANGE = """\
def replace_drawing():
    from notes_lib.display import style

    @style.styled
    def pointers(words):
        return style.figure()[0]

    from notes_lib.display.figures import composition as module

    module.pointers = pointers

replace_drawing()
"""
EXPLORER = """\
def draw(letter):
    figure = figures.pointers([(2, letter)])
    print(letter, "Ada" in [text.get_text() for text in figure.axes[0].texts])
    return figure, "s"
explore(draw, caption="c", letter=Slider([1, 2], label="l"))"""
MOVE = """\
import gc, ipywidgets
for each in gc.get_objects():
    if type(each) is ipywidgets.SelectionSlider:
        each.index = 1
"""

CELLS = {
    "bare": "from notes_lib.display import style\nfig, ax = style.figure(height=2)\nfig",
    "progress": """import time
from notes_lib.runtime import progress
for _ in progress(range(3), "Training"):
    time.sleep(0.6)""",
    "pyplot": "from matplotlib import pyplot\nfig, ax = pyplot.subplots()\nax.plot([1, 2]);",
    "bare again": "style.figure()[0]",
    "imports": "from notes_lib.display import *\n"
    "from notes_lib.display.figures import composition as figures",
    "original": SHOW,
    "changed": CHANGE + SHOW,
    "after the change": SHOW,
    "stored change": STORED_CHANGE + SHOW,
    "after the stored change": SHOW,
    "change alone": CHANGE,
    "changed explorer": CHANGE + EXPLORER,
    "moved": MOVE,
    "after the move": SHOW,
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


@pytest.mark.slow
def test_a_changed_drawing_ends_with_its_cell(outputs):
    (original,) = outputs["original"]
    assert "Change this drawing" in original.data["text/html"]
    picture = original.data["text/html"].partition(">")[0]
    for name in ("changed", "stored change"):
        (output,) = outputs[name]
        assert picture not in output.data["text/html"]
    for name in ("after the change", "after the stored change", "after the move"):
        assert outputs[name] == [original], name


@pytest.mark.slow
def test_a_change_in_a_cell_with_no_figure_says_where_it_belongs(outputs):
    assert "Put its code in the figure's own cell" in outputs["change alone"][0].text


@pytest.mark.slow
def test_an_explorer_keeps_its_changed_drawing(outputs):
    assert outputs["changed explorer"][0].text == "1 True\n"
    assert outputs["moved"][0].text == "2 True\n"


def test_a_quiz_loads_neither_matplotlib_nor_ipython():
    script = """import sys
from notes_lib.display import quiz, style
quiz("Which?", right=("This", "Yes."), wrong=[("That", "No.")])
print(*sys.modules)"""
    printed = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "notes_lib.display.pictures" in printed
    assert printed & {"matplotlib", "PIL", "IPython", "ipywidgets"} == set()
