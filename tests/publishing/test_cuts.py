"""The real book, with chapters and sets dropped from _toc.yml."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from notes_tools.cli import main
from notes_tools.site.contents import read_book
from notes_tools.site.cutting import Page, decks
from notes_tools.site.kernel import read_notebook
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import Repository

ROOT = Path(__file__).parents[2]
TITLE = "CS 281: Limits & lemmas"
MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin)
ALL = [page.removeprefix("book/").partition(".")[0] for page in read_book(ROOT).pages[1:]]

# The pages that each cut keeps, the routes of its front page, and its rows of chapters there.
CUTS = {
    "without Parts I and IV and ps1": (
        r"0[4-9]|1[0-2]|(?!.*ps1)[a-z]",
        ["One hour", "One week."],
        ["4, 5, 6, 7, 8, 9", "10, 11, 12"],
    ),
    "Part II alone": (r"0[4-9]", ["One hour", "One week."], ["4, 5, 6, 7, 8, 9"]),
    "Part I and its set": (r"0[1-3]|map|coursework|.*ps1", [], ["1, 2, 3"]),
    "one theorem": (r"0[48]|map|proofs|paper-notes", [], ["4, 8"]),
}


def parse(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def keep(root, pattern):
    kept = [name for name in ALL if re.match(pattern, name)]
    chapters = [{"file": f"book/{name}"} for name in kept]
    toc = {"format": "jb-book", "root": "book/index", "parts": [{"caption": "Ours"}]}
    toc["parts"][0]["chapters"] = chapters
    (root / "_toc.yml").write_text(yaml.safe_dump(toc))
    return kept


def new_course(root):
    assert main(["init", str(root)]) == 0
    config = (root / "_config.yml").read_text()
    (root / "_config.yml").write_text(re.sub('title: ".*"', f'title: "{TITLE}"', config))
    return root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """All cuts share it, so each build but the first follows one that had other pages."""
    return new_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module", params=CUTS)
def cut(request, root, site):
    kept = keep(root, CUTS[request.param][0])
    shutil.copytree(site.parent / "outputs", root / "_build/outputs", dirs_exist_ok=True)
    assert main(["build", str(root)]) == 0
    return request.param, kept


def assert_has_no_dead_link(html):
    for file in [*html.glob("*.html"), *html.glob("book/**/*.html"), *html.glob("slides/*.html")]:
        for tag in parse(file).select("[href], [src]"):
            url = urlsplit(tag.get("href", tag.get("src")))
            assert url.scheme or not url.path or (file.parent / unquote(url.path)).is_file(), url


@pytest.mark.sample("Part I and its set")
def test_the_site_has_the_kept_pages_and_no_trace_of_the_others(root, cut):
    html, (_, kept) = root / "_build/html", cut
    assert_has_no_dead_link(html)
    files = "\n".join(path.relative_to(html).as_posix() for path in html.rglob("*"))
    search, index = ((html / name).read_text() for name in ("search-places.js", "genindex.html"))
    for name in ALL:
        assert (f"book/{name}." in files) == (f'"book/{name}.html' in search) == (name in kept)
        if name[0].isdigit():
            assert (f"slides/{name}." in files) == (f"book/{name}.html#" in index) == (name in kept)


@pytest.mark.sample("Part I and its set")
def test_the_front_page_has_the_title_and_only_routes_that_can_be_taken(root, cut):
    _, routes, rows = CUTS[cut[0]]
    front = parse(root / "_build/html/book/index.html").article
    assert front.h1.text == f"{TITLE}#"
    assert [lead.text for lead in front.select("#routes > p > strong")] == routes
    assert [cell.text for cell in front.select("td:nth-child(2)")] == rows
    assert TITLE in parse(root / "_build/html/slides/index.html").text


@pytest.mark.sample("Part I and its set")
def test_the_map_and_the_seminar_show_only_what_is_there(root, cut):
    html, (name, kept) = root / "_build/html", cut
    if "map" in kept:
        page = parse(html / "book/map.html").article
        paths = [heading.text[-2] for heading in page("h2") if "path" in heading.text]
        assert paths == [str(i) for i in (1, 2, 3) if any(k[:2] == f"0{i + 5}" for k in kept)]
        assert "show a picture here" not in page.text
    assert (html / "slides/seminar.html").exists() == ("04-model" in kept)
    if name == "Part II alone":
        assert "Explorer 11.1 is not in this course" in parse(html / "slides/seminar.html").text
        paragraphs = parse(html / "book/04-model.html").select("article p")
        assert any("Chapter 3" in paragraph.text for paragraph in paragraphs)


@pytest.mark.sample("Part I and its set")
def test_the_edition_has_the_kept_pages_and_no_dead_link(root, cut, tmp_path):
    assert main(["edition", str(tmp_path), "--book", str(root)]) == 0
    for name in ALL:
        for folder in ("book", "portable/book"):
            assert bool(list(tmp_path.glob(f"{folder}/{name}.*"))) == (name in cut[1])
    for file in [*tmp_path.glob("book/*.ipynb"), *tmp_path.glob("book/*.md")]:
        texts = [file.read_text()]
        if file.suffix == ".ipynb":
            texts = [c.source for c in nbformat.read(file, 4).cells if c.cell_type == "markdown"]
        for link in BeautifulSoup(MARKDOWN.render("\n\n".join(texts)), "html.parser")("a"):
            assert "://" in link["href"] or (file.parent / link["href"]).is_file(), (file, link)
    front = json.loads((tmp_path / "book/index.ipynb").read_text())["cells"][0]["source"][0]
    assert BeautifulSoup(MARKDOWN.render(front), "html.parser").h1.text == TITLE
    if cut[0] == "one theorem":
        shutil.copytree(root / "_build/outputs", tmp_path / "_build/outputs")
        assert main(["build", str(tmp_path)]) == 0


@pytest.mark.pdf
@pytest.mark.weekly
def test_the_pdf_follows(site, tmp_path):
    if not all(map(shutil.which, ["latexmk", "xelatex", "pdftotext"])):
        pytest.skip("the PDF test needs latexmk, xelatex and pdftotext")
    keep(new_course(tmp_path), "08")
    shutil.copytree(site.parent / "outputs", tmp_path / "_build/outputs")
    assert main(["build", str(tmp_path), "--pdf"]) == 0
    command = ["pdftotext", tmp_path / "_build/latex/book.pdf", "-"]
    printed = " ".join(subprocess.check_output(command, text=True).split())
    assert printed.startswith(TITLE) and "What One Attention" not in printed
    assert "Exercise 8.1" in printed and "Exercise 7.1" not in printed


@pytest.fixture
def book(tmp_path):
    keep(new_course(tmp_path), "04")
    return read_book(tmp_path)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("[Chapter\n5](05-vc-dimension.ipynb).", "Chapter\n5."),
        ('[$[0, 1)$ and `x[0]`](./05-vc-dimension.ipynb#a "Title")', "$[0, 1)$ and `x[0]`"),
        ("[a](../book/05-vc-dimension) [b](</book/map.md>)", "a b"),
        ("[Kept](04-model.ipynb) [mistyped](05-vc.ipynb) [far](https://example.org/map.md)", None),
        ("`[a](map.md)`\n\n```\n[a](map.md) <!-- end -->\n```", None),
        ("a<!--needs 0[45]-*-->b<!--end--><!-- needs 04-* -->c<!-- end -->", "ac"),
        ("<!-- contents -->\n\n| Set |\n|---|\n| [a](map.md) |\n\nText", "\nText"),
        ("```{note}\n[a](map.md)\n```\n[b](map.md)", "```{note}\na\n```\nb"),
    ],
)
def test_only_links_to_dropped_pages_become_text(book, text, expected):
    assert Page(book, book.root / "book/04-model.ipynb").cut(text) == (expected or text)


def test_files_saved_on_windows_give_the_same_course(book):
    def as_read():
        again = read_book(book.root)
        page = portable_text(again, "book/index.ipynb", Repository())
        return again, decks(again), page, read_notebook(book.root / "book/index.ipynb")

    clean = as_read()
    for name in ("_config.yml", "_toc.yml", "book/index.ipynb", "book/slides/seminar.md"):
        text = (book.root / name).read_text("utf-8")
        (book.root / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert as_read() == clean


def test_a_mistyped_loan_from_a_dropped_chapter_is_left_to_fail(book):
    loans = "![](#definition-1) ![](#figure-6-2) ![](#figure-6-20) ![](#lemma-6-30)"
    (talk := book.root / "book/slides/talk.md").write_text(loans)
    expected = loans.replace("![](#figure-6-2)", "Figure 6.2 is not in this course.")
    assert decks(book)[talk] == expected


@pytest.mark.parametrize(
    "name, old, new, message",
    [
        ("_toc.yml", "book/04-model", "book/04-modle", "lists book/04-modle, but"),
        ("_toc.yml", "  - file: book/04-model\n", "", "the part 'Ours' has no page"),
        ("_config.yml", f'"{TITLE}"', TITLE, "in quotation marks"),
        ("_config.yml", f'"{TITLE}"', "6.5940", "in quotation marks"),
    ],
)
def test_a_slip_in_the_settings_is_named(book, capsys, name, old, new, message):
    (book.root / name).write_text((book.root / name).read_text().replace(old, new))
    assert main(["build", str(book.root)]) == 1
    assert message in capsys.readouterr().err
