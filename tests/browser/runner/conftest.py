"""A reader's hands, and a small book of our own to try things in."""

import csv
import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from notes_tools.cli import main
from notes_tools.site.notebooks import METADATA

ROOT = Path(__file__).parents[3]
PATIENCE = 600_000  # milliseconds; a chapter may train models on a busy machine
EDITOR = "**/_runner/page-*.js"

SMALL_BOOK = {
    "opening": """import random

from notes_lib.display import Slider, explore, quiz, show, style

table = [[1, 2], [3, 4]]
dice = random.Random(0)""",
    "base": "base = 2\nprint('base', base)",
    "spare": "None",
    "quiz": "quiz('Which?', right=('This', 'Good.'), wrong=[('That', 'Bad.')])",
    "power": """def draw(n):
    fig, (left, middle, right) = style.figure(1, 3, height=1)
    left.bar([0, 1], [1, base**n])
    return fig, f"It is ${base**n}$."


print(base**10)
explore(draw, caption="Raise $n$.", n=Slider([1, 2, 3], label="Exponent"))""",
    "later": "base = 'rebound'\ntable[0].append(dice.randrange(100))\ntable",
}


class Reader:
    """Uses a page's cells by the names of their buttons, as a person would."""

    def __init__(self, page):
        self.page = page
        self.described = json.loads(page.locator("#runner-page").text_content())["cells"]
        self.keys = [f"{cell['id']}:{cell['role']}".rstrip(":") for cell in self.described]
        self.dock = page.locator(".run-dock")

    def cell(self, key):
        index = self.keys.index(key)
        return self.page.locator(f".tag_run-{index}, .tag-run-{index}")

    def press(self, key, name):
        button = self.cell(key).get_by_role("button", name=name, exact=True)
        if name in ("Run", "Edit") and not button.is_visible():
            self.cell(key).locator("summary").first.click()
        button.click()

    def edit(self, key):
        """Give the keys to the cell's editor, once it has come."""
        editor = self.cell(key).locator(".cm-content")
        if not editor.count():
            self.press(key, "Edit" if self.type_of(key) == "code" else "Write")
        editor.focus()

    def type_of(self, key):
        return self.described[self.keys.index(key)]["type"]

    def clear(self, key):
        self.edit(key)
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.press("Backspace")

    def write(self, key, text):
        """Type exactly this text, key by key. The last line comes first, so none is indented."""
        self.clear(key)
        keys = self.page.keyboard
        *lines, last = text.split("\n")
        keys.type(last)
        for line in reversed(lines):
            for name in ("ControlOrMeta+Home", "Enter", "ControlOrMeta+Home"):
                keys.press(name)
            keys.type(line)
        keys.press("ControlOrMeta+End")

    def paste(self, key, text):
        """Put in this text at one stroke."""
        self.clear(key)
        self.page.keyboard.insert_text(text)

    def wait(self, key):
        """Until the cell's run has ended. Returns what the page says about it."""
        self.cell(key).locator("[name=stop][hidden]").wait_for(state="attached", timeout=PATIENCE)
        return self.cell(key).locator(".run-status").text_content()

    def run(self, key, text=None):
        if text is not None:
            self.write(key, text)
        self.press(key, "Run")
        self.wait(key)
        return self.output(key)

    def output(self, key):
        """As text. A display that this page has run gives the line that a notebook stores."""
        parts = self.cell(key).locator(".cell_output > :is(.output, [data-plain])")
        texts = parts.evaluate_all(
            "all => all.map(p => p.dataset.plain ?? (p.querySelector('pre') ?? p).textContent)"
        )
        return "\n".join(text.strip() for text in texts)

    def code(self, key):
        return "\n".join(self.cell(key).locator(".cm-line").all_text_contents())

    def notes(self, key):
        return " ".join(self.cell(key).locator(".run-note").all_text_contents())

    def earlier(self, key):
        """The cell's earlier texts, newest first. Their list is left open."""
        button = self.cell(key).get_by_role("button", name="Earlier texts")
        if button.get_attribute("aria-expanded") == "false":
            button.click()
        return self.cell(key).locator(".run-earlier pre").all_text_contents()

    def save(self, folder, name="Download my work"):
        """Download into a folder, under the name that the browser gives the file."""
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def download(self, name="Download with my edits"):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        return nbformat.read(started.value.path(), as_version=4)

    def second_tab(self):
        tab = self.page.context.new_page()
        tab.goto(self.page.url)
        return Reader(tab)

    @contextmanager
    def slow_editor(self):
        """The editor's script does not arrive until the block ends."""
        held = []
        self.page.route(EDITOR, lambda route: held.append(route))
        yield
        while not held:
            self.page.wait_for_timeout(10)
        assert self.page.locator(".cm-editor").count() == 0
        held[0].continue_()
        self.dock.wait_for(state="attached")
        self.page.unroute(EDITOR)

    @contextmanager
    def failing_editor(self):
        self.page.route(EDITOR, lambda route: route.abort())
        yield
        self.page.unroute(EDITOR)
        self.page.problems[:] = [said for said in self.page.problems if "ERR_FAILED" not in said]

    def reload(self):
        self.page.reload()
        self.dock.wait_for(state="attached")


@pytest.fixture(scope="session")
def read(visit):
    """`with read(url) as reader`. The visit must end with no error and no other host asked."""

    @contextmanager
    def open_page(url, **options):
        with visit(url, **options) as page:
            yield Reader(page)
            assert page.problems == []

    return open_page


@pytest.fixture(scope="session")
def grade(tmp_path_factory):
    """The rows that `notes-lib grade` writes for a folder of Problem set 2."""

    def rows(folder, *options):
        out = tmp_path_factory.mktemp("marks")
        assert main(["grade", "ps2", str(folder), "--out", str(out), *options]) == 0
        table = (out / "grades.csv").read_text(encoding="utf-8-sig").splitlines()
        return [(row["student_id"], row["score"], row["status"]) for row in csv.DictReader(table)]

    return rows


@pytest.fixture(scope="session")
def certificates():
    """Problems 2 and 6 of set 2, worth 30 points to ab123 with the key "public" and to no other."""
    return {
        "p2-answer": """centre = [1, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0]
hidden = ([[1]] * 6, [0, -1, -2.0, -3, -6.0, -9])
ring_transformer = OneLayerTransformer(
    n=11,
    alphabet=[0, 1],
    encode=lambda i, letter: [11 * (letter != centre[i - 1])],
    mlp=MLP([hidden, ([[1, -2, 2, -2, 2, -2]], [-1/2])]),
)""",
        "p6-answer": """mine = [
    (5, 9, -7), (-7, -8, -7), (-3, 2, 0), (7, -2, -6), (-139, -160, -140),
    (-3, 3, -8), (9, -2, 6), (-2, 7, 5), (7, -6, 3), (8, 6, -1),
    (0, 9, 5), (-1, 6, 4), (-9, -1, -3), (-1, 6, 3), (7, 4, -8),
]
shattered_points = [np.array(u) / np.linalg.norm(u) for u in mine]""",
    }


@pytest.fixture(scope="session")
def write_small_book():
    def write(root):
        shutil.copy(ROOT / "_config.yml", root)
        (root / "_toc.yml").write_text("format: jb-book\nroot: book/small\n")
        cells = [new_markdown_cell("# Small\n\nWhat is $2^n$?", id="title")]
        cells += [new_code_cell(source, id=name) for name, source in SMALL_BOOK.items()]
        (root / "book").mkdir()
        notebook = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
        nbformat.write(notebook, root / "book" / "small.ipynb")
        return root

    return write


@pytest.fixture(scope="session")
def served():
    """`with served(root) as address` runs `notes-lib serve`."""

    @contextmanager
    def serve(root):
        command = [sys.executable, "-c", "from notes_tools.cli import main; main()", "serve"]
        with subprocess.Popen([*command, root, "--port=0"], stdout=subprocess.PIPE) as server:
            try:
                yield re.search(r"http\S+", server.stdout.readline().decode())[0]
            finally:
                server.terminate()

    return serve


@pytest.fixture(scope="session")
def small_book(tmp_path_factory, write_small_book):
    """Built without Matplotlib."""
    root = write_small_book(tmp_path_factory.mktemp("small"))
    assert main(["build", str(root), "--matplotlib", "none"]) == 0
    return root


@pytest.fixture(scope="session")
def small(small_book, served):
    with served(small_book) as address:
        yield f"{address}book/small.html"


@pytest.fixture(scope="session")
def run_chapter(read, address):
    """Run all of a chapter's cells in the page, and compare them with the committed outputs."""

    @contextmanager
    def run(path):
        with read(f"{address}book/{path.stem}.html") as reader:
            cells = dict(zip(reader.keys, reader.described, strict=True))
            visible = [key for key, cell in cells.items() if not cell.get("hidden")]
            ends = [key for key, below in pairwise(visible) if cells[below].get("standsAlone")]
            figures = [key for key in visible if key.endswith(":display")]
            # The first Runs pass over the figures above them, which shows that this is harmless.
            for key in dict.fromkeys([*ends, visible[-1], *figures]):
                reader.press(key, "Run")
                errors = reader.page.locator(".run-text.error")
                assert reader.wait(key) == "Done.", errors.all_text_contents()
            ran = reader.keys[: reader.keys.index(visible[-1]) + 1]
            found, committed = {}, {}
            for cell in nbformat.read(path, as_version=4).cells:
                if parts := [key for key in ran if cells[key]["id"] == cell.id]:
                    texts = [out.get("text") or out.data["text/plain"] for out in cell.outputs]
                    committed[cell.id] = " ".join(texts).split()
                    found[cell.id] = " ".join(map(reader.output, parts)).split()
            assert reader.page.locator(".cell_output .output:not(.run-text)").count() == 0
            assert found == committed
            yield reader

    return run
