"""The page starts at a cell with the tag `stands-alone`, so nothing above it may be needed."""

import copy
from pathlib import Path

import pytest

from notes_tools.site.kernel import code_cells, read_notebook, run

STARTS = [
    pytest.param(path, number, id=f"{path.stem}-{cell.id}")
    for path in sorted(Path(__file__).parents[2].glob("book/*.ipynb"))
    for number, cell in enumerate(code_cells(read_notebook(path)))
    if "stands-alone" in cell.metadata.get("tags", [])
]


def text_of(cell):
    return [output.get("text") or output.data["text/plain"] for output in cell.outputs]


def test_the_workbench_stands_alone():
    assert "14-every-word-7d49db56" in [start.id for start in STARTS]


@pytest.mark.parametrize(("path", "start"), STARTS)
def test_the_cells_from_the_tag_on_need_only_the_imports(path, start):
    notebook = read_notebook(path)
    cells = code_cells(notebook)
    committed = [cells[0], *cells[start:]]
    notebook.cells = copy.deepcopy(committed)
    run(notebook, path, "check")
    assert list(map(text_of, notebook.cells)) == list(map(text_of, committed))
