"""The real book, as files."""

import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]


def parse(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@pytest.fixture(scope="module")
def pages(site):
    files = [*site.glob("*.html"), *site.glob("book/**/*.html")]
    return {path.resolve(): parse(path) for path in files}


def test_every_link_and_picture_inside_the_site_exists(pages):
    ids = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    broken, checked = [], 0
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            url = urlsplit(tag.get("href", tag.get("src")))
            if url.scheme:
                continue
            checked += 1
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if not target.is_file() or url.fragment and url.fragment not in ids.get(target, ()):
                broken.append((path.name, url.geturl()))
    assert broken == [] and checked > len(pages)


def test_every_picture_has_alt_text(pages):
    images = [image for page in pages.values() for image in page.select("article img")]
    assert images and all(" " in image["alt"] for image in images)


def test_no_solution_to_the_coursework_reaches_the_site(site):
    assert any("BEGIN SOLUTION" in f.read_text("utf-8") for f in ROOT.glob("coursework/**/*.ipynb"))
    assert list(site.glob("book/problem-sets/*.html"))
    for file in site.rglob("*"):
        if file.suffix in (".html", ".ipynb"):
            text = file.read_text("utf-8")
            assert "BEGIN SOLUTION" not in text and "BEGIN HIDDEN TESTS" not in text, file


@pytest.fixture(scope="module")
def articles(pages, site):
    """By the page's name, as in "06-composition"."""
    book = (site / "book").resolve()
    return {path.stem: page.article for path, page in pages.items() if book in path.parents}


def test_every_numbered_thing_has_its_address_and_a_permalink(articles):
    checked = 0
    for name, article in articles.items():
        for box in article.select(".theorem, .definition, .exercise, figure, .quiz"):
            heading = box.select_one(".admonition-title, figcaption, p")
            if name[0].isdigit():
                number = re.match(r"\w+ \d+(\.\d+)?", heading.text)[0]
                assert box["id"] == re.sub(r"[ .]", "-", number.lower())
                assert heading.select_one(".headerlink")["href"] == "#" + box["id"]
                checked += 1
    assert checked > 200
    assert all(item.select(".headerlink") for item in articles["bibliography"].select("li"))


def test_every_mention_is_a_link_to_what_it_names(articles):
    mention = r"(Theorem|Lemma|Proposition|Corollary|Definition|Exercise|Figure)s?\s(\d+(?:\.\d+)?)"
    labels = "a, pre, code, summary, label, h1, h2, h3, .admonition-title, figcaption > strong"
    plain, links = [], 0
    for name, article in articles.items():
        for text in article.find_all(string=re.compile(mention)):
            anchor = text.find_parent("a")
            if anchor and (found := re.fullmatch(mention, anchor.text)):
                links += 1
                address = f"#{found[1].lower()}-{found[2].replace('.', '-')}"
                assert anchor["href"].endswith(address), (name, anchor)
            elif not text.parent.css.closest(labels + ", .figure-downloads"):
                said = text.find_parent(["p", "li", "td", "figcaption"]).text
                foreign = r"(their|its|\d{4}\)?,)\s" + mention + "|" + mention + r" (of|in) [A-Z]"
                plain += [] if re.search(foreign, said) else [(name, str(text))]
    assert plain == [] and links > 160


def test_citations_routes_and_the_map_of_the_paper_lead_to_the_very_place(articles):
    links = [link for article in articles.values() for link in article.select("a[href]")]
    assert [link.text for link in links if link["href"].endswith("bibliography.html")] == []
    route = articles["index"].select("#routes ol a.previewed, #routes ol li > p > a")
    steps = [link for link in route if not link.text.startswith("Chapter")]
    assert len(steps) > 8 and [link.text for link in steps if "#" not in link["href"]] == []
    rows = articles["paper-notes"].select("#where-each-statement-is tbody tr")
    assert rows and [row.text for row in rows if not row.select("a[href*='#']")] == []


def test_the_mark_of_a_checked_statement_leads_to_its_formal_statement(articles):
    marks = [mark for page in articles.values() for mark in page.select(".theorem [href^=proofs]")]
    assert len(marks) >= 3
    for mark in marks:
        box = mark.find_parent(class_="theorem")
        assert "checked" in mark["class"] and mark["href"] == f"proofs.html#{box['id']}"


def test_every_preview_exists_and_gives_no_solution_away(pages, site):
    previews = {
        file.with_name(file.name.replace(".previews.js", ".html")).resolve(): json.loads(
            file.read_text("utf-8").partition("=")[2].rstrip(";")
        )
        for file in site.glob("book/**/*.previews.js")
    }
    for path, page in pages.items():
        for link in page.select("a.previewed"):
            url = urlsplit(link["href"])
            shown = previews[(path.parent / url.path).resolve() if url.path else path][url.fragment]
            assert "<details" not in shown and len(shown) > 40


def test_the_index_has_every_term_and_statement(pages, articles, site):
    index = pages[(site / "genindex.html").resolve()]
    listed = re.findall(r"^- \[(.+?)\]", (ROOT / "book" / "terms.md").read_text("utf-8"), re.M)
    assert sorted(link.text for link in index.select("#terms a")) == sorted(listed)
    stated = [
        f"book/{name}.html#{box['id']}"
        for name in sorted(articles)
        for box in articles[name].select(".theorem, .definition")
        if name[0].isdigit()
    ]
    assert [link["href"] for link in index.select("#statements a")] == stated
    assert index.select("#library a[href$='#refute']") and index.select(".bd-links .current")


def test_every_chapter_opens_on_its_question_and_links_to_the_notation(articles):
    for name, article in articles.items():
        if name[0].isdigit():
            assert article.select("a[href='notation.html']"), name
            first = article.select_one(".cell")
            assert "import" not in first.text or first.select("details"), name


def test_no_page_tells_its_reader_to_run_it_in_order_to_see_it(articles):
    for name in ("index", "reference"):
        assert "run all cells" not in articles[name].text.lower()


def test_every_figure_can_be_downloaded_as_vector_art_with_its_credit(articles, site):
    figures = [figure for article in articles.values() for figure in article.select("figure")]
    assert len(figures) > 56
    for figure in figures:
        pdf, svg, tex = (site / "book" / a["href"] for a in figure.select("a.download"))
        credit = f"{figure.select_one('.figure-number').text[:-1]} of “What One Attention Layer"
        assert pdf.read_bytes().startswith(b"%PDF") and b"/Type3" not in pdf.read_bytes()
        assert credit in ElementTree.parse(svg).find("{*}desc").text
        assert f"{{{pdf.name}}}" in tex.read_text("utf-8") and "CC BY 4.0" in tex.read_text("utf-8")
        assert credit in figure.text
