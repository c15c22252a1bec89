"""Running a notebook for the site, in a real kernel."""

import time

import pytest
from nbclient import NotebookClient
from nbformat import v4

from notes_tools.site import kernel


@pytest.mark.slow
@pytest.mark.weekly
def test_a_build_that_falls_behind_its_kernel_loses_no_output(tmp_path, monkeypatch):
    lines, process = 6000, NotebookClient.process_message

    def process_slowly(*arguments):
        time.sleep(0.002)
        return process(*arguments)

    monkeypatch.setattr(NotebookClient, "process_message", process_slowly)
    monkeypatch.setattr(kernel, "CELL_TIMEOUT", 120)
    cell = v4.new_code_cell(f"for k in range({lines}): print(k, flush=True)")
    notebook = v4.new_notebook(cells=[cell])
    kernel.run(notebook, tmp_path / "count.ipynb", "site")
    [output] = notebook.cells[0].outputs
    assert output.text.split() == [str(k) for k in range(lines)]
