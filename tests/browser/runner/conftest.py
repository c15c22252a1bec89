"""A reader's hands, and a small book of our own to try things in."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from notes_tools.cli import main
from notes_tools.site.notebooks import METADATA

ROOT = Path(__file__).parents[3]
PATIENCE = 600_000  # milliseconds; a chapter may train models on a busy machine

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

    def write(self, key, text):
        editor = self.cell(key).get_by_role("textbox")
        if not editor.count():
            self.cell(key).get_by_role("button", name=re.compile("^(Edit|Write)$")).click()
        editor.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)
        self.cell(key).get_by_role("button", name="Reset this cell").wait_for()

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

    def download(self, name="Download with my edits"):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).click()
        return nbformat.read(started.value.path(), as_version=4)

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
            # The last Run passes over the figures above it, so it also shows that this is harmless.
            for key in [visible[-1], *(key for key in visible[:-1] if key.endswith(":display"))]:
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


def pytest_generate_tests(metafunc):
    if "chapter" in metafunc.fixturenames:
        chapters = [*sorted(ROOT.glob("book/[0-9]*.ipynb")), ROOT / "book" / "index.ipynb"]
        metafunc.parametrize("chapter", chapters, ids=lambda path: path.stem)
