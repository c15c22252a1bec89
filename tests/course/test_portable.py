"""Downloaded notebooks, as an editor without MyST reads them."""

import re
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from notes_tools.grading.handouts.release import is_install_cell
from notes_tools.site.contents import read_book
from notes_tools.site.portable import portable_text, without_myst
from notes_tools.site.repository import Repository

ROOT = Path(__file__).parents[2]
CHAPTERS, HANDOUTS = (
    sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob(f"book/{pattern}.ipynb"))
    for pattern in ("*", "problem-sets/*")
)
BOOK = read_book(ROOT)
KNOWN = Repository("https://github.com/owner/book")
MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, double_inline=True)


def rendered(markdown):
    return BeautifulSoup(MARKDOWN.render(markdown), "html.parser")


def prose(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


@pytest.mark.parametrize("page", CHAPTERS + HANDOUTS)
def test_a_copy_shows_every_box_and_formula_and_no_markup(page):
    original = nbformat.read(ROOT / page, as_version=4)
    copy = nbformat.reads(portable_text(BOOK, page, KNOWN), as_version=4)
    nbformat.validate(copy)
    install, *cells = [cell for cell in copy.cells if cell.id != "figures"]
    assert "%pip install" in install.source
    assert (page not in HANDOUTS or is_install_cell(install)) and not any(
        map(is_install_cell, cells)
    )
    for before, after in zip(original.cells, cells, strict=True):
        assert before.id == after.id
        assert before == after or (before.cell_type == "markdown" and page in CHAPTERS)
    text, shown = prose(original), rendered(prose(copy))
    titles = re.findall(r"(?m)^:+\{admonition\} (.*)", text)
    bold = {str(tag) for tag in shown.select("blockquote > p:first-child > strong")}
    assert {str(rendered(f"**{title}**").strong) for title in titles} <= bold
    assert len(shown.select("details > summary")) == text.count("{dropdown}")
    assert len(shown.select(".math")) == len(rendered(text).select(".math"))
    for tag in shown.select(".math, code"):
        tag.decompose()
    assert re.findall(r".*(?::::|:class:|\{[a-z:-]+\}|\$|\*\*).*", shown.get_text()) == []
    assert all(link["href"].startswith(("http", "#")) for link in shown.select("a")) or (
        page in HANDOUTS
    )


@pytest.mark.parametrize("page", CHAPTERS)
def test_with_no_repository_a_copy_says_where_the_library_is_and_links_to_no_file(page):
    copy = nbformat.reads(portable_text(BOOK, page, Repository()), as_version=4)
    assert 'choose "Library"' in copy.cells[0].source
    assert all(link["href"].startswith("https://") for link in rendered(prose(copy))("a"))


def test_a_solution_is_folded_and_code_is_left_alone():
    text = (
        "::::{admonition} Exercise 1\n:class: exercise\nShow that\n\n$$\na\n> b\n$$\n\n"
        ":::{dropdown} A <hint>\nSecret.\n:::\n::::\nAfter.\n\n```\n:::{note}\n```"
    )
    shown = rendered(without_myst(text))
    assert shown.blockquote.select_one(".math").get_text().strip() == "a > b"
    assert shown.details.get_text().split() == ["A", "<hint>", "(click", "to", "open)", "Secret."]
    assert shown.details.find_next_sibling("p").get_text() == "After."
    assert shown.code.get_text() == ":::{note}\n"


def test_an_install_cell_that_a_student_added_to_is_theirs():
    install = nbformat.reads(portable_text(BOOK, HANDOUTS[0], KNOWN), as_version=4).cells[0]
    install.source += "\nanswer = 42"
    assert not is_install_cell(install)
