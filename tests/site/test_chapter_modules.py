"""A downloaded chapter carries its own modules in one folded cell."""

from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from notes_lib.display.carried import HEADING
from notes_tools.site import kernel
from notes_tools.site.chapter_modules import carrying_cell
from notes_tools.site.contents import read_book
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import Repository

ROOT = Path(__file__).parents[2]
MODULES = {
    "words.py": "from figures.deep.numbers import TWO\n\ndef twice(word):\n    return TWO * word\n",
    "deep/numbers.py": "from ..units import ONE\n\nTWO = 2 * ONE\n",
    "units.py": '\ufeff"""Saved by Notepad: θ."""\r\nONE = 1\r\n',
    "unused.py": "SECRET = 7\n",
}


def notebook_of(*sources):
    return new_notebook(cells=[new_code_cell(source) for source in sources])


def texts(cell):
    return [out.get("text") or out.data["text/plain"] for out in cell.outputs]


@pytest.fixture
def home(tmp_path):
    for name, code in MODULES.items():
        file = tmp_path / "book" / "figures" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(code.encode())
    return tmp_path / "book"


@pytest.mark.parametrize(
    "code",
    [
        "from figures import words",
        "import figures.words as w",
        "%time from_here = 1\ndef late():\n    from figures.words import twice",
    ],
)
def test_the_cell_holds_what_is_imported_and_each_module_after_those_that_it_needs(home, code):
    cell = carrying_cell(notebook_of("broken (", code), home)
    files = ["figures/units.py", "figures/deep/numbers.py", "figures/words.py"]
    assert HEADING.findall(cell.source) == files
    assert cell.metadata["jupyter"]["source_hidden"]


def test_a_notebook_that_imports_none_gets_no_cell(home):
    assert carrying_cell(notebook_of("import numpy  # from figures import words"), home) is None


def test_an_edit_in_the_cell_counts_when_it_is_run_and_changes_no_file(home):
    use = "print(words.twice('a'))"
    carried = carrying_cell(notebook_of("from figures import words"), home).source
    edited = carried.replace("ONE = 1", "ONE = 3")
    start = ["import notes_lib.display", "from figures import words"]  # from the folder itself
    notebook = notebook_of(*start, use, edited, use, carried, use)
    kernel.run(notebook, home / "download.ipynb", "live")
    assert [text for cell in notebook.cells for text in texts(cell)] == ["aa\n", "aaaaaa\n", "aa\n"]
    assert (home / "figures" / "units.py").read_bytes() == MODULES["units.py"].encode()


def test_a_cell_that_has_lost_its_headings_says_so(tmp_path):
    notebook = notebook_of("import notes_lib.display", "%%figures\nONE = 1")
    with pytest.raises(ValueError, match="must start with a line such as"):
        kernel.run(notebook, tmp_path / "download.ipynb", "live")


@pytest.mark.slow
@pytest.mark.chapters()
@pytest.mark.sample("07-sum2")
def test_a_download_prints_the_books_outputs_in_an_empty_folder(chapter, tmp_path):
    text = portable_text(read_book(ROOT), f"book/{chapter.name}", Repository())
    download = nbformat.reads(text, as_version=4)
    kernel.run(download, tmp_path / chapter.name, "check")
    install, carried, *cells = kernel.code_cells(download)
    assert install.outputs == carried.outputs == []
    committed = kernel.code_cells(kernel.read_notebook(chapter))
    assert list(map(texts, cells)) == list(map(texts, committed))
