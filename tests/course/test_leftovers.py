"""After any edit, the score in a real kernel is the one that the real grader gives."""

import copy
import re
from functools import cache

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbformat.v4 import new_code_cell

from notes_tools.grading.handouts.release import load_source, student_version
from notes_tools.grading.running.autograde import grade_notebook

pytestmark = pytest.mark.slow

SOLVED = {cell.id: re.sub(r" *###.*\n?", "", cell.source) for cell in load_source("ps3").cells}
FUNCTION, CERTIFICATE = SOLVED["p3-answer"], SOLVED["p5-answer"]
HELPER = FUNCTION.replace("def labellings", "def helper")
CALLER = "def labellings(*case):\n    return helper(*case)"
SEARCH = "def search():\n    " + CERTIFICATE.replace("\n", "\n    ") + "\n    return reduction"
COUNTER = "calls = 0\n" + FUNCTION.replace(
    "    def net", "    global calls; calls += 1\n    def net"
)

# A cell of the student's own is named for the cell that it stands above. None deletes a cell.
A3, OWN3, A5, OWN5 = "p3-answer", "above p3-answer", "p5-answer", "above p5-answer"
TOP, SCRATCH = "above student-id", "above p3-test"
ALONE, HELPED = {A3: FUNCTION}, {OWN3: HELPER, A3: CALLER}
SEARCHED = {OWN5: SEARCH, A5: "reduction = search()"}


def without_colon(code):
    return code.replace("):", ")", 1)


# For each story: a notebook that earns its points, and an edit.
LOSSES = {
    "a syntax error": (ALONE, {A3: without_colon(FUNCTION)}),
    "an error before the def": (ALONE, {A3: "1 / 0\n" + FUNCTION}),
    "a renamed function": (ALONE, {A3: HELPER}),
    "a deleted function": (ALONE, {A3: "# to do"}),
    "an emptied cell": (ALONE, {A3: ""}),
    "a helper that fails": (HELPED, {OWN3: without_colon(HELPER)}),
    "a deleted helper": (HELPED, {OWN3: None}),
    "a helper made wrong": (HELPED, {OWN3: HELPER.replace("y) > 0", "y) >= 0")}),
    "a helper above the set-up": ({TOP: HELPER, A3: CALLER}, {TOP: without_colon(HELPER)}),
    "a deleted import": (
        {A3: "import math\n" + FUNCTION.replace("int(", "math.floor(")},
        {A3: FUNCTION.replace("int(", "math.floor(")},
    ),
    "a certificate left over": ({A5: CERTIFICATE}, {A5: CERTIFICATE + "\n)"}),
    "a search that fails": (SEARCHED, {OWN5: without_colon(SEARCH)}),
    "a deleted search": (SEARCHED, {OWN5: None}),
    "a search cut from its cell": (
        {A5: SEARCH + "\nreduction = search()"},
        {A5: "reduction = search()"},
    ),
}
HARMLESS = {
    "an error after the def": (ALONE, {A3: FUNCTION + "\n1 / 0"}),
    "an error after an alias": (
        {OWN3: HELPER, A3: "labellings = helper"},
        {A3: "labellings = helper; 1 / 0"},
    ),
    "a scratch cell that fails": (ALONE, {SCRATCH: "print(labellings(1)"}),
    "a deleted scratch cell": (
        {A3: FUNCTION.replace("max(", "np.maximum("), SCRATCH: "import numpy as np"},
        {SCRATCH: None},
    ),
    "a left-over example": (
        {OWN3: "example = [], 1, [0]", A3: FUNCTION + "\nlabellings(*example)"},
        {OWN3: None},
    ),
    "a helper that is never called": (
        {OWN3: HELPER, A3: FUNCTION + "\n    return helper()"},
        {OWN3: None},
    ),
    "a comment in a search": (SEARCHED, {OWN5: SEARCH + "  # done"}),
    "an import above the set-up": (
        ALONE,
        {TOP: "from math import *", A3: FUNCTION.replace("int(", "floor(")},
    ),
    "a magic": (ALONE, {A3: "%%capture\nimport math\n" + FUNCTION.replace("int(", "math.floor(")}),
    "a global counter": (ALONE, {A3: COUNTER}),
    "a cache kept on purpose": (ALONE, {A3: "try: memo\nexcept NameError: memo = {}\n" + FUNCTION}),
}
STORIES = LOSSES | HARMLESS
sample = pytest.mark.sample("a syntax error", "a deleted helper", "a certificate left over")
FORGET = """\
from notes_lib.course import scoring
if scoring._watch:
    get_ipython().events.unregister("pre_run_cell", scoring._watch._start)
    get_ipython().events.unregister("post_run_cell", scoring._watch._finish)
scoring._watch = None
scoring._checks.clear()
get_ipython().reset(new_session=False)"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.transport, manager.ip = "ipc", str(folder / "k")
    manager.start_kernel(cwd=folder)
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(600)
    client.file = folder / "ps3.ipynb"
    client.execute_interactive(f"import os; os.environ['JPY_SESSION_NAME'] = {str(client.file)!r}")
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


handout = cache(student_version)


class Editor:
    """A notebook that sends a kernel what JupyterLab does, or the same without cells' ids."""

    def __init__(self, kernel, has_ids=True):
        self.kernel, self.has_ids, self.deleted = kernel, has_ids, []
        self.notebook = copy.deepcopy(handout("ps3"))
        kernel.file.unlink(missing_ok=True)
        kernel.execute_interactive(FORGET, silent=True)
        self.edit({"student-id": "STUDENT_ID = 'ada'"})

    def edit(self, changes):
        cells = self.notebook.cells
        for name, code in changes.items():
            ids = [cell.id for cell in cells]
            cell_id = name.replace(" ", "-")
            if code is None:
                self.deleted.append(cells.pop(ids.index(cell_id)).id)
            elif cell_id in ids:
                cells[ids.index(cell_id)].source = code
            else:
                cells.insert(ids.index(name.split()[1]), new_code_cell(code, id=cell_id))

    def save(self):
        nbformat.write(self.notebook, self.kernel.file)

    def run(self, *names):
        """Run the named cells, or else all, and return what they print."""
        ids = [name.replace(" ", "-") for name in names]
        cells = [c for c in self.notebook.cells if c.cell_type == "code" and c.source.strip()]
        said = "".join(self.send(c.source, c.id) for c in cells if not ids or c.id in ids)
        self.deleted = []
        return said

    def send(self, code, cell_id="console"):
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        metadata = {"cellId": cell_id, "deletedCells": self.deleted} if self.has_ids else {}
        request = self.kernel.session.msg("execute_request", content, metadata=metadata)
        self.kernel.shell_channel.send(request)
        said = ""
        while True:
            message = self.kernel.get_iopub_msg(timeout=600)
            if message["parent_header"].get("msg_id") == request["msg_id"]:
                said += message["content"].get("text", "")
                if message["content"].get("execution_state") == "idle":
                    assert "Error in callback" not in said
                    return said


def score(said):
    return int(re.search(r"So far: (\d+)", said)[1])


_grades = {}


def grade(editor):
    """What the grader gives for the checks. A notebook is graded once."""
    text = repr([cell.source for cell in editor.notebook.cells])
    if text not in _grades:
        points = grade_notebook("ps3", editor.notebook, "ada", "public").points
        _grades[text] = sum(filter(None, points.values()))
    return _grades[text]


def after(story, editor):
    solution, edit = STORIES[story]
    editor.edit(solution)
    full = score(editor.run())
    editor.edit(edit)
    assert full in (14, 16) and grade(editor) == (0 if story in LOSSES else full)
    return list(edit)


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("story", STORIES)
@sample
def test_run_all(kernel, story, has_ids):
    editor = Editor(kernel, has_ids)
    after(story, editor)
    assert [score(editor.run()), score(editor.run())] == [grade(editor)] * 2


# JupyterLab does not send an empty cell, so only a save or a Run All reveals that one.
@pytest.mark.parametrize("story", [story for story in STORIES if story != "an emptied cell"])
@sample
def test_the_edited_cells_and_the_checks(kernel, story):
    editor = Editor(kernel)
    edited = after(story, editor)
    said = editor.run(*edited, "score")
    assert score(said) <= grade(editor), said
    for _ in range(2):
        said = editor.run(*edited, "p3-test", "p5-test", "score")
        assert score(said) == grade(editor), said
        assert sum(map(int, re.findall(r": (\d+) of \d+ points", said))) == grade(editor)


@pytest.mark.parametrize("story", [story for story in LOSSES if "set-up" not in story])
@sample
def test_a_save_and_the_score_alone(kernel, story):
    editor = Editor(kernel, has_ids=False)
    after(story, editor)
    editor.save()
    assert "is out of date" in (said := editor.run("score")) and score(said) == 0


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_typo_is_named_costs_no_variable_and_can_be_mended(kernel, has_ids):
    editor = Editor(kernel, has_ids)
    editor.edit(ALONE)
    assert score(editor.run()) == 16
    editor.edit({A3: without_colon(FUNCTION)})
    said = editor.run(A3, "p3-test", "score")
    assert "`labellings` is left over from before its cell failed" in said and score(said) == 0
    assert editor.send("print(labellings([], 1, [0]))") == "{(1,)}\n"
    editor.edit(ALONE)
    editor.save()
    assert score(editor.run(A3, "p3-test", "score")) == 16


def test_a_deletion_that_was_undone_costs_nothing(kernel):
    editor = Editor(kernel)
    editor.edit(HELPED)
    editor.run()
    editor.edit({OWN3: None})
    editor.edit(HELPED)
    assert score(editor.run()) == 16


def test_a_helper_below_its_check_does_not_count(kernel):
    editor = Editor(kernel)
    editor.edit({A3: CALLER})
    editor.notebook.cells.append(new_code_cell(HELPER, id="last"))
    editor.save()
    assert [score(editor.run()), score(editor.run())] == [0, 0] and grade(editor) == 0


def test_nor_does_it_count_if_it_is_run_first(kernel):
    editor = Editor(kernel)
    editor.edit({A3: CALLER})
    editor.notebook.cells.append(new_code_cell(HELPER, id="last"))
    editor.save()
    editor.run()
    said = editor.run(A3, "p3-test", "score")
    assert score(said) == 0 and "below this check" in said


def test_two_problems_may_use_one_name(kernel):
    editor = Editor(kernel)
    search = SEARCH.replace("search", "helper")
    editor.edit(HELPED | {A5: search + "\nreduction = helper()"})
    assert [score(editor.run()), score(editor.run())] == [30, 30] and grade(editor) == 30


def test_an_interrupted_check_puts_the_variables_back(kernel):
    editor = Editor(kernel)
    editor.edit({OWN3: "found = 7", A3: "def labellings(*_): raise KeyboardInterrupt"})
    editor.run()
    editor.edit({OWN3: None})
    assert "interrupted" in editor.run("p3-test", "score")
    assert editor.send("print(found)") == "7\n"
