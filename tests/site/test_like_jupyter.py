"""What an author types or pastes in Jupyter, on the site, in the PDF and in the download."""

import base64
import io
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from notes_tools.cli import main
from notes_tools.site.notebooks import METADATA

ROOT = Path(__file__).parents[2]
TITLE = "CS 6.5_a: *50%* & $5 <b>"

# Each source, with the formulas that Jupyter finds in it. Its words are "Before" and "after".
FORMULAS = {
    "Before\n$$\na^2\n$$\nafter $b$.": ["a^2", "b"],
    "Before $$a^2$$ after $b$.": ["a^2", "b"],
    "Before\n$$\na\n+ b\n=\n- c % a remark\n$$\nafter": ["a+b=-c"],
    "Before\n\n$$\na\n$$ after\n\n$$\nb\n$$": ["a", "b"],
    "Before\n\n$$a$$ after $$b$$": ["a", "b"],
    "Before\n\\begin{align}\na &= b_1 \\\\\nc &= d_1\n\\end{align}\nafter": [
        r"\begin{align}a&=b_1\\c&=d_1\end{align}"
    ],
    "Before\n\n\\begin{equation*}\na*b*c\n\\end{equation*}\n\nafter": [
        r"\begin{equation*}a*b*c\end{equation*}"
    ],
    "Before\n\n$$\n\\begin{gather*}a\\\\b\\end{gather*}\n$$\n\nafter": [
        r"\begin{gather*}a\\b\end{gather*}"
    ],
    "Before \\begin{cases}a\\\\b\\end{cases} after": [r"\begin{cases}a\\b\end{cases}"],
    "Before\n\n\\begin{pmatrix}a\\end{pmatrix}\n\nafter": [r"\begin{pmatrix}a\end{pmatrix}"],
    "Before \\\\(a_1\\\\) after \\\\[b_1\\\\]": ["a_1", "b_1"],
    "- Before\n  $$\n  a\n  - b\n  $$\n- after": ["a-b"],
    "> Before\n> $$\n> a\n> + b\n> $$\n> after": ["a+b"],
    "| Before | after |\n|---|---|\n| $|a|$ | $\\|b\\|$ |": [r"\verta\vert", r"\Vertb\Vert"],
    "Before | after\n---|---\n$|a|$ | b": [r"\verta\vert"],
    "Before\n\n```pseudo\n$$\n```\n\n```python\nx ? $\n```\n\nafter": [],
    '<div class="alert">\nBefore $a<b$ after\n</div>': ["a<b"],
    ":::{note}\nBefore\n$$\na\n+ b\n$$\nafter\n:::": ["a+b"],
    "Before $\\def\\R{\\mathbb R} \\R$ after": [r"\def\R{\mathbbR}\R"],
    "Before `$$` and \\$5, after\n\n```\n$$ \\begin{align}\n```": [],
}
PICTURES = [
    "![Pasted](attachment:image.png)",
    "![Pasted](attachment:Screen%20Shot.png)",
    '<img src="attachment:image.png" width="40">',
    "![Beside](pictures/one.png)",
    "![Spaced](<pictures/two words.png>)",
    '<img src="pictures/two words.png" width="50%">',
    '<center><img src="../outside.png" width=40></center>',
    '<figure>\n<img src="pictures/one.png">\n<figcaption>Some words</figcaption>\n</figure>',
    '<img src="pictures/one.png" style="border: 0; width: 20px">',
    "Within <img src='pictures/one.png'/> a line.",
]
LINKS = [
    '## What is it?\n\n<a id="Here"></a>Text.\n\n<a name="there"></a>\n\nMore.',
    "## Links\n\n[a](#What-is-it?) [b](#what-is-it) [c](mine.ipynb#Case-1) [d](#Here) [e](#there)",
]
DRAWN = [
    "import matplotlib.pyplot as plt\n\nplt.figure(figsize=(1, 1)).gca().plot([1, 2]);",
    "from IPython.display import HTML, Image\n\nImage('pictures/one.png')",
]


def png(colour):
    Image.new("RGB", (40, 20), colour).save(buffer := io.BytesIO(), "png")
    return buffer.getvalue()


def write_book(root, cells):
    config = (ROOT / "_config.yml").read_text("utf-8")
    (root / "_config.yml").write_text(re.sub('title: ".*"', f'title: "{TITLE}"', config))
    (root / "_toc.yml").write_text("format: jb-book\nroot: book/mine\n")
    (root / "book/pictures").mkdir(parents=True, exist_ok=True)
    for name in ("book/pictures/one.png", "book/pictures/two words.png", "outside.png"):
        (root / name).write_bytes(png("blue"))
    cells = [new_markdown_cell("# Another\n<!-- title -->"), *cells]
    notebook = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
    nbformat.write(notebook, root / "book/mine.ipynb")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, cells = tmp_path_factory.mktemp("authored"), []
    pasted = {"image/png": base64.b64encode(png("red")).decode()}
    for number, source in enumerate([*FORMULAS, *PICTURES, *DRAWN]):
        cells.append(new_markdown_cell(f"## Case {number}"))
        cells.append(new_code_cell(source) if source in DRAWN else new_markdown_cell(source))
        if "attachment:" in source:
            cells[-1].attachments = {"image.png": pasted, "Screen Shot.png": pasted}
    write_book(root, [*cells, *map(new_markdown_cell, LINKS)])
    assert main(["build", str(root)]) == 0
    return root


@pytest.fixture(scope="module")
def page(root):
    return BeautifulSoup((root / "_build/html/book/mine.html").read_bytes(), "html.parser")


def section_of(page, source):
    return page.select_one(f"#case-{[*FORMULAS, *PICTURES, *DRAWN].index(source)}")


@pytest.mark.slow
class TestOnePage:
    # Numbers for ids: a "::" in one would send its case to another worker, to build the page again.
    @pytest.mark.parametrize("source", FORMULAS, ids=range(len(FORMULAS)))
    def test_maths_is_maths_and_prose_is_prose(self, page, source):
        section = section_of(page, source)
        found = ["".join(formula.extract().text.split()) for formula in section.select(".math")]
        wrapping = r"^\\[(\[](\\begin\{split\})?|(\\end\{split\})?\\[)\]]$"
        assert [re.sub(wrapping, "", formula) for formula in found] == FORMULAS[source]
        assert re.search("Before.*after", section.text, re.DOTALL)
        assert ("$" in section.text) == (not found)

    @pytest.mark.parametrize("source", PICTURES + DRAWN)
    def test_a_picture_is_on_the_site(self, root, page, source):
        [image] = section_of(page, source).select("img")
        shown = (root / "_build/html/book" / unquote(image["src"])).read_bytes()
        assert shown == png("red" if "attachment" in source else "blue") or source == DRAWN[0]

    def test_a_width_in_a_style_is_kept(self, page):
        [styled] = [source for source in PICTURES if "style" in source]
        assert "width: 20px" in section_of(page, styled).img["style"]

    def test_links_within_the_page_reach_their_places(self, page):
        anchors = [link["href"].partition("#")[2] for link in page.select("#links p a")]
        assert anchors == ["what-is-it", "what-is-it", "case-1", "here", "there"]
        assert all(page.find(id=anchor) for anchor in anchors)

    def test_the_title_stays_text(self, page):
        assert page.select_one("article h1").text == f"{TITLE}#"
        assert page.select_one(".logo__title").text == TITLE
        assert page.select("b") == []

    def test_the_download_needs_no_picture_beside_it(self, root):
        text = (root / "_build/html/_sources/book/mine.ipynb").read_text()
        assert text.count(base64.b64encode(png("blue")).decode()) == 7

    def test_mathjax_sets_every_formula(self, root, browser):
        with browser.new_context() as context:
            context.route("http*://**", lambda route: route.abort())
            tab = context.new_page()
            tab.goto((root / "_build/html/book/mine.html").as_uri())
            count = sum(map(len, FORMULAS.values()))
            tab.wait_for_function(
                f"document.querySelectorAll('article mjx-math').length == {count}"
            )
            assert tab.locator("mjx-merror").count() == 0

    @pytest.mark.pdf
    def test_the_pdf_has_them_too(self, root):
        if not all(map(shutil.which, ["latexmk", "xelatex", "pdftotext"])):
            pytest.skip("the PDF test needs latexmk, xelatex and pdftotext")
        assert main(["build", str(root), "--pdf"]) == 0
        pdf = root / "_build/latex/book.pdf"
        printed = subprocess.check_output(["pdftotext", pdf, "-"], text=True)
        assert printed.count("Before") == len(FORMULAS) and "Some words" in printed
        assert printed.startswith(TITLE)
        listed = subprocess.check_output(["pdfimages", "-list", pdf], text=True)
        assert len(re.findall(r"\d image ", listed)) == len(PICTURES + DRAWN)


FAULTS = {
    "![Gone](attachment:image.png)": "Paste it in again",
    "![Typo](pictures/on.png)": "Correct the picture's path",
    '<p><img src="pictures/on.png"></p>': "Correct the picture's path",
    "Open $$a\n\nand on": "Close it",
    "\\begin{align} a": "Close it",
    "In $\\R^2$.": "MathJax cannot set `\\R^2`",
    "$$\n\\frac{a\n$$": "Missing close brace",
    "```mermaid\ngraph TD\n```": "Paste a picture",
    "[Typo](04-modle.ipynb)": "Correct the link",
    ":::{note}\n[Typo](05-modle.ipynb)\n:::": "Correct the link",
    '<video src="talk.mp4"></video>': "Write a Markdown link",
    "<!-- needs 99-* -->Text<!-- end -->": "names no page",
    "<!-- needs mine -->Text": "takes one `end`",
}


@pytest.mark.slow
def test_what_cannot_be_shown_names_the_file_the_cell_and_a_remedy(tmp_path, capfd):
    # The site splits the first of these in two, which must not change the count.
    code = ["import ipywidgets\n\n1 + 1", "ipywidgets.IntSlider()"]
    write_book(tmp_path, [*map(new_code_cell, code), *map(new_markdown_cell, FAULTS)])
    assert main(["build", str(tmp_path)]) == 1
    said = capfd.readouterr().err
    messages = re.findall(r"^book/mine.ipynb, cell (\d+) (.*(?:\n  .*)?)", said, re.MULTILINE)
    for number, remedy in enumerate(["Use `explore`", *FAULTS.values()], start=3):
        assert any(int(cell) == number and remedy in text for cell, text in messages), said
    assert "Traceback" not in said and not re.search(r"ipynb:\d", said)


@pytest.mark.slow
def test_a_page_cannot_link_to_or_include_solutions_or_grades(tmp_path, capfd):
    names = ["src/notes_tools/solutions/ps2.py", "coursework/key.txt", "marks/grades.csv"]
    for name in [*names, "marks/gradebook.db"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("secret")
    text = f"[a](../{names[0]}) [b](../{names[2]})\n\n```{{literalinclude}} ../{names[1]}\n```"
    write_book(tmp_path, [new_markdown_cell(text)])
    assert main(["build", str(tmp_path)]) == 1
    said = capfd.readouterr().err
    assert [name for name in names if f"{name}, which is kept from students" not in said] == []
    write_book(tmp_path, [])
    assert main(["build", str(tmp_path)]) == 0
    assert list(tmp_path.glob("_build/html/**/ps2.py")) == []


@pytest.mark.pdf
@pytest.mark.weekly
def test_struck_text_is_on_the_site_and_stops_the_pdf(tmp_path, capfd):
    write_book(tmp_path, [new_markdown_cell("Due ~~Monday~~ Tuesday.")])
    assert main(["build", str(tmp_path)]) == 0
    assert "<s>Monday</s>" in (tmp_path / "_build/html/book/mine.html").read_text()
    assert main(["build", str(tmp_path), "--pdf"]) == 1
    assert re.search("cell 2 .*cannot strike text out", capfd.readouterr().err)


@pytest.mark.slow
@pytest.mark.weekly
def test_a_second_build_reads_no_page_again(tmp_path):
    write_book(tmp_path, [])
    times = []
    for _ in range(2):
        assert main(["build", str(tmp_path)]) == 0
        times.append((tmp_path / "_build/.doctrees/book/mine.doctree").stat().st_mtime_ns)
    assert times[0] == times[1]
