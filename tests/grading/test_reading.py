import json

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell

from notes_tools.grading.answers.reading import Ungradable, read_notebook


def read(tiny, notebook):
    return read_notebook(tiny.bytes_of(notebook), tiny.problem_set)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_notebook_saved_by_a_windows_editor(tiny, encoding):
    data = nbformat.writes(tiny.solved("ada", p3_proof="Voilà – “€”")).encode(encoding)
    assert read(tiny, data).cells[-1].source == "Voilà – “€”"


@pytest.mark.parametrize(
    "raw",
    [[], 3, {}, {"cells": 3}, {"cells": [3]}, {"cells": [{"cell_type": "code", "source": 3}]}],
)
def test_json_that_is_no_notebook(tiny, raw):
    with pytest.raises(Ungradable, match="not a Jupyter notebook"):
        read(tiny, json.dumps(raw))


def test_a_huge_notebook_is_refused(tiny):
    many = tiny.untouched()
    many.cells += [new_markdown_cell("x") for _ in range(1000)]
    for notebook in [many, tiny.solved("ada", p3_proof="x" * 2 * 10**6)]:
        with pytest.raises(Ungradable, match="more than"):
            read(tiny, notebook)


def test_another_set_is_recognised_without_its_metadata(tiny):
    notebook = tiny.solved("ada", title="# Other", q1="Another question", q2="And another", q3="?")
    notebook.metadata = {}
    with pytest.raises(Ungradable, match="not tiny"):
        read(tiny, notebook)
