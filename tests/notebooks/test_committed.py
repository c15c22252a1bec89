"""nbval compares outputs. These tests close the ways in which a notebook could slip past it."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from sphinx_external_toc.parsing import parse_toc_yaml

from notes_tools.site.folding import closing_calls, is_quiz
from notes_tools.site.kernel import code_cells, read_notebook
from notes_tools.site.notebooks import COMMITTED_FORMATS, METADATA
from notes_tools.system import visible_files

ROOT = Path(__file__).parents[2]

ESCAPES = re.compile(
    r"nbval|pytest_validate|raises-exception|skip-execution|remove-output|remove-stderr", re.I
)
MACHINE_DETAILS = re.compile(
    r"\bat 0x[0-9a-f]+|/(?:home|Users|tmp|usr|opt|work|root|var)/|site-packages|\b[A-Z]:\\\\Users"
    r"|\bnp\.(?:float|int|uint|True|False)"  # these reprs differ between versions of NumPy
)


@pytest.fixture(params=sorted(ROOT.glob("book/*.ipynb")), ids=lambda path: path.stem)
def notebook(request):
    return read_notebook(request.param)


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def test_the_table_of_contents_lists_exactly_the_pages():
    files = [path for path in visible_files(ROOT / "book") if path.suffix in (".md", ".ipynb")]
    names = [path.relative_to(ROOT).with_suffix("").as_posix() for path in files]
    pages = [name for name in names if not name.startswith("book/slides/")]
    assert sorted(pages) == sorted([*parse_toc_yaml(ROOT / "_toc.yml"), "book/terms"])  # the index


def test_only_problem_sets_lie_out_of_nbvals_reach():
    nested = [path for path in visible_files(ROOT / "book") if path.suffix == ".ipynb"]
    assert {path.parent.name for path in nested} <= {"book", "problem-sets"}


def test_no_cell_is_skipped_or_ignored(notebook):
    for cell in code_cells(notebook):
        assert not ESCAPES.search(cell.source + json.dumps(cell.metadata)), cell.source


def test_every_cell_was_run_in_order(notebook):
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1)), "run notes-lib refresh"


def test_outputs_are_text_without_errors_or_warnings(notebook):
    nbformat.validate(notebook)
    assert notebook.metadata == METADATA, "run notes-lib refresh"
    for output in outputs(notebook):
        assert output.output_type != "error" and output.get("name") != "stderr", output
        assert set(output.get("data", {})) <= COMMITTED_FORMATS, "run notes-lib refresh"


def test_outputs_say_nothing_about_the_machine(notebook):
    assert MACHINE_DETAILS.findall(json.dumps(outputs(notebook))) == []


def test_every_figure_has_a_caption(notebook):
    assert "<Figure size" not in json.dumps(outputs(notebook)), "pass the figure to show()"


def test_a_quiz_has_a_cell_to_itself_whose_source_is_hidden(notebook):
    for cell in code_cells(notebook):
        if re.search(r"^\s*quiz\(", cell.source, re.M):
            assert is_quiz(cell) and set(closing_calls(cell.source)[0]) == {"quiz"}, cell.source
            assert cell.metadata["jupyter"]["source_hidden"]
