"""`notes-lib build` and `notes-lib init`, on a book of one small chapter."""

import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from notes_tools.cli import main
from notes_tools.site.notebooks import METADATA

ROOT = Path(__file__).parents[2]

PROSE = """# Small

:::{dropdown} Solution
The folded argument.
:::

See Lemma 2.1, Theorem 2.2, Theorem 2.3 and Figure 1.

:::{admonition} The whole map
:class: map
No picture.
:::
"""
OTHER = """# 2. Other

A *widget* is anything.

:::{admonition} Lemma 2.1 (few $x_i$ & 5%)
:class: theorem
Few.
:::

:::{admonition} Theorem 2.2
:class: theorem
Many.
:::

:::{admonition} Proof
:class: proof
By Lemma
2.1.
:::
"""
CODE = """from notes_lib.display import Slider, explore, quiz, show, style
print("The file says", open("data.txt").read())
show(style.figure(height=1)[0], caption="Axes, as in Lemma 2.1.", alt="Empty axes.")
draw = lambda n: (style.figure(height=1)[0], f"Frame number {n}.")
explore(draw, caption="<b>50% & *more* of $x^2$", n=Slider([1, 2], label="Size", value=2))
"""
QUIZ = "quiz('Which one?', right=('This', 'Good reason.'), wrong=[('That', 'Bad reason.')])"


def write_book(root, prose=PROSE, code=CODE):
    shutil.copy(ROOT / "_config.yml", root)
    contents = "format: jb-book\nroot: book/small\nchapters: [{file: book/02-other}]\n"
    (root / "_toc.yml").write_text(contents)
    (root / "book").mkdir(exist_ok=True)
    (root / "book" / "02-other.md").write_text(OTHER)
    (root / "book" / "terms.md").write_text("- [widget](02-other.md)")
    (root / "book" / "data.txt").write_text("one")
    cells = [new_markdown_cell(prose), new_code_cell(code), new_code_cell(QUIZ)]
    notebook = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
    nbformat.write(notebook, root / "book" / "small.ipynb")


def built_page(root):
    assert main(["build", str(root)]) == 0
    return BeautifulSoup((root / "_build/html/book/small.html").read_bytes(), "html.parser")


@pytest.mark.slow
@pytest.mark.weekly
def test_a_rebuild_shows_new_links_and_output_though_the_chapter_is_untouched(tmp_path):
    write_book(tmp_path)
    page = built_page(tmp_path)
    assert "The file says one" in page.text
    assert (
        page.select_one(".explorer figcaption").text == r"Explorer 1. <b>50% & *more* of \(x^2\)#"
    )
    assert "right=" not in page.text and "mybinder.org" not in str(page)
    assert "Theorem 2.2 rests on Lemma 2.1." in page.text
    assert "Theorem 2.3" in page.text and not page.select("a[href$='#theorem-2-3']")
    (tmp_path / "book" / "02-other.md").write_text(OTHER.replace("2.2", "2.3"))
    page = built_page(tmp_path)
    assert page.select("a[href$='#theorem-2-3']") and not page.select("a[href$='#theorem-2-2']")
    (tmp_path / "book" / "data.txt").write_text("two")
    assert "The file says two" in built_page(tmp_path).text


@pytest.mark.slow
def test_a_warning_fails_the_build_every_time(tmp_path, capfd):
    write_book(tmp_path, prose="# Small\n\n[A link](nowhere.ipynb)")
    for _ in range(2):
        assert main(["build", str(tmp_path)]) == 1
        assert "nowhere" in capfd.readouterr().err


@pytest.mark.slow
def test_a_failing_cell_fails_the_build(tmp_path, capfd):
    write_book(tmp_path, code="assert 2 + 2 == 5, 'a false claim'")
    assert main(["build", str(tmp_path)]) == 1
    assert "AssertionError: a false claim" in capfd.readouterr().err


@pytest.mark.pdf
def test_the_pdf_prints_what_the_site_folds_away_and_has_links_and_an_index(tmp_path):
    if not all(map(shutil.which, ["latexmk", "xelatex", "pdftotext"])):
        pytest.skip("the PDF test needs latexmk, xelatex and pdftotext")
    write_book(tmp_path)
    assert main(["build", str(tmp_path), "--pdf"]) == 0
    printed = subprocess.check_output(["pdftotext", tmp_path / "_build/latex/book.pdf", "-"])
    words = " ".join(printed.decode().split())
    for phrase in ("The folded argument.", "Frame number 2.", "50% & *more*", "Bad reason."):
        assert phrase in words
    assert "Frame number 1." not in words and "No picture." not in words
    assert re.search(r"widget, \d", words)
    listing = ["pdftohtml", "-xml", "-i", "-stdout", tmp_path / "_build/latex/book.pdf"]
    pages = BeautifulSoup(subprocess.check_output(listing).partition(b"?>")[2], "html.parser")
    stated = next(page for page in pages("page") if "Few." in page.text)["number"]
    links = [link["href"] for link in pages("a") if link.text.startswith("Lemma 2.1")]
    assert len(links) >= 4 and all(link.endswith(f"#{stated}") for link in links)


def test_a_folder_without_a_book_is_refused(tmp_path, capsys):
    assert main(["build", str(tmp_path)]) == 1
    assert "_config.yml is missing" in capsys.readouterr().err


def test_init_writes_the_sources_and_overwrites_nothing(tmp_path):
    (tmp_path / "_toc.yml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "_toc.yml").read_text() == "mine"
    for name in ("_config.yml", "book/06-composition.ipynb", "coursework/source/ps1/ps1.ipynb"):
        assert (tmp_path / name).read_bytes() == (ROOT / name).read_bytes()


def test_init_does_not_write_through_a_dangling_link(tmp_path):
    (tmp_path / "_toc.yml").symlink_to(tmp_path / "elsewhere.yml")
    assert main(["init", str(tmp_path)]) == 0
    assert not (tmp_path / "elsewhere.yml").exists()


def test_a_missing_extra_gives_the_command_that_adds_it(monkeypatch, capsys):
    def version(name):
        if name == "jupyter-book":
            raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", version)
    assert main(["build"]) == 1
    message, command = capsys.readouterr().err.splitlines()
    assert "[book]" in message
    assert command.split(" -m ")[1].startswith('pip install "jupyter-book<2')
