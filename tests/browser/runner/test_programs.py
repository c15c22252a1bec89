"""The page against a real kernel, on the programs in programs.txt."""

import os
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from notes_tools.cli import main
from notes_tools.site import kernel
from notes_tools.site.notebooks import METADATA
from notes_tools.site.runner import drawing_wheels

HERE = Path(__file__).parent
CAN_DRAW = os.environ[drawing_wheels.VARIABLE] != drawing_wheels.NONE
CELLS = ["first", "second", "third"]
PICTURE = "[picture]"

_, *PARTS = re.split(r"(?m)^== (.*)\n", (HERE / "programs.txt").read_text(encoding="utf-8"))
PROGRAMS = {
    name: text.rstrip().split("\n--\n") for name, text in zip(PARTS[::2], PARTS[1::2], strict=True)
}

SHOWN = r"""(all) => all.map((part) => {
  if (part.matches(".error")) return part.textContent.match(/^\w+(Error|Exit)\b/gm).at(-1);
  return part.querySelector("img") ? "[picture]" : part.dataset.plain ?? part.textContent;
})"""


def on_screen(printed):
    """What JupyterLab leaves of a stream, character by character."""
    lines, column = [[]], 0
    for character in re.sub(r"\x1b\[\d*m", "", printed):
        if character == "\n":
            lines.append([])
            column = 0
        elif character == "\r":
            column = 0
        elif character == "\b":
            column -= 1
            del lines[-1][column]
        else:
            lines[-1][column : column + 1] = character
            column += 1
    return "\n".join(map("".join, lines))


def as_text(output):
    """Errors go by their type, since the two Pythons word them differently."""
    if output.output_type == "stream":
        return on_screen(output.text)
    if output.output_type == "error":
        return output.ename
    return PICTURE if "image/png" in output.data else output.data["text/plain"]


def in_a_kernel(sources, folder):
    cells = [new_code_cell(source, metadata={"tags": ["raises-exception"]}) for source in sources]
    notebook = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
    place = {"metadata": {"path": folder}}
    kernel.new_client(notebook, folder, resources=place).execute(cleanup_kc=True)
    return [[as_text(output) for output in joined(cell.outputs)] for cell in notebook.cells]


def joined(outputs):
    """A kernel cuts a stream into messages wherever its timer strikes."""
    whole = []
    for output in outputs:
        if "name" in output and whole and whole[-1].get("name") == output.name:
            whole[-1].text += output.text
        else:
            whole.append(output)
    return whole


def in_the_page(reader, keys):
    parts = ".cell_output > .output"
    return [reader.cell(key).locator(parts).evaluate_all(SHOWN) for key in keys]


@pytest.fixture(scope="module")
def reader(read, served, tmp_path_factory):
    root = tmp_path_factory.mktemp("blank")
    shutil.copy(HERE.parents[2] / "_config.yml", root)
    (root / "_toc.yml").write_text("format: jb-book\nroot: blank\n")
    cells = [new_markdown_cell("# Blank"), *(new_code_cell("pass", id=key) for key in CELLS)]
    blank = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
    nbformat.write(blank, root / "blank.ipynb")
    assert main(["build", str(root)]) == 0
    with served(root) as address, read(f"{address}blank.html") as reader:
        yield reader


def enter(reader, sources):
    for key, source in zip(CELLS, sources, strict=False):
        reader.paste(key, source)
    return CELLS[: len(sources)]


def test_the_corpus_is_large_and_has_every_kind():
    kinds = {name.partition(":")[0] for name in PROGRAMS}
    assert len(PROGRAMS) == len(PARTS) / 2 >= 60
    assert kinds >= {"state", "random", "plot", "print", "recursion", "await", "integers"}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.sample(
    "a seeded global", "carriage return", "after some output", "as binary", "verdict"
)
def test_the_page_shows_what_a_kernel_shows(reader, name, tmp_path):
    keys = enter(reader, PROGRAMS[name])
    if name.startswith("plot") and not CAN_DRAW:
        reader.run(keys[-1])
        assert "cannot draw" in reader.notes(keys[-1])
        return
    expected = in_a_kernel(PROGRAMS[name], tmp_path)
    # From the top, then the last cell again, then each cell after those below it have run.
    for key in [keys[-1], *reversed(keys), keys[-1]]:
        reader.run(key)
        assert in_the_page(reader, keys) == expected, f"after Run on the {key} cell"


def test_without_a_seed_each_run_has_new_luck(reader):
    draws = "print(random.getrandbits(64), np.random.randint(2**62))"
    keys = enter(reader, ["import random\nimport numpy as np\nrandom.random();", draws])
    numbers = [number for _ in range(3) for number in reader.run(keys[-1]).split()]
    assert len(set(numbers)) == 6


def test_a_cell_goes_on_from_the_luck_that_the_cell_above_last_had(reader):
    enter(reader, ["import random\nx = random.getrandbits(64)\nx", "y = x", "y"])
    for _ in range(2):
        drawn = reader.run("first")
        assert reader.run("third") == drawn


def test_a_state_too_large_to_keep_is_made_again_from_the_top(reader):
    first = "import numpy as np, time\nbig = np.arange(25_000_000)\ntime.time()"
    enter(reader, [first, "big += 1\nprint(big[0])"])
    assert reader.run("second") == "1"
    made = reader.output("first")
    assert reader.run("second") == "1" and reader.output("first") != made


def test_cells_above_do_not_run_again(reader):
    enter(reader, ["import time\ntime.time()", "1"])
    reader.run("second")
    made = reader.output("first")
    reader.paste("second", "2")
    assert reader.run("second") == "2" and reader.output("first") == made
