"""Finding the student edition, and the buttons and downloads that lead to it."""

import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell, new_notebook

from notes_tools.site.build import build_site
from notes_tools.site.notebooks import METADATA
from notes_tools.site.repository import find_repository

ROOT = Path(__file__).parents[2]
GITHUB = "https://github.com/"


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in ("REPOSITORY", "WORKSPACE"):
        monkeypatch.delenv(f"GITHUB_{name}", raising=False)
    (tmp_path / "requirements.txt").touch()
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    return tmp_path.resolve()


def set_origin(root, url):
    subprocess.run(["git", "remote", "add", "origin", url], cwd=root, check=True)


@pytest.mark.parametrize(
    "origin, expected",
    [
        ("https://github.com/owner/a.book.git", GITHUB + "owner/a.book"),
        ("git@github.com:owner/book.git", GITHUB + "owner/book"),
        ("https://user:token@github.com/owner/book/", GITHUB + "owner/book"),
        ("https://example.org/github.com/owner/book", ""),
        ("../elsewhere", ""),
    ],
)
def test_the_repository_comes_from_a_github_origin(root, origin, expected):
    assert find_repository(root).requirement == ""
    set_origin(root, origin)
    assert find_repository(root).url == expected


def test_the_setting_beats_github_actions_which_beats_the_origin(root, monkeypatch):
    set_origin(root, "git@github.com:from/origin.git")
    monkeypatch.setenv("GITHUB_REPOSITORY", "from/actions")
    assert find_repository(root).url == GITHUB + "from/actions"
    assert find_repository(root, GITHUB + "from/config").url == GITHUB + "from/config"


def test_a_copy_inside_another_repository_has_none(root):
    set_origin(root, "git@github.com:owner/book.git")
    (root / "copy").mkdir()
    (root / "copy" / "requirements.txt").touch()
    assert find_repository(root / "copy").url == ""
    (root / "requirements.txt").unlink()
    assert find_repository(root).url == ""


@pytest.mark.parametrize(
    "url, expected",
    [
        ("https://me:token@example.org/a/b/", "https://example.org/a/b"),
        ('file:///my "$book"', "file://localhost/my%20%22%24book%22"),
    ],
)
def test_another_host_serves_for_installing_only(root, url, expected):
    repository = find_repository(root, url)
    assert repository.requirement == f"git+{expected}@student-edition"
    assert not repository.is_on_github


def test_a_setting_that_is_no_address_is_an_error(root):
    with pytest.raises(ValueError, match="must be a repository's https:// address"):
        find_repository(root, "owner/book")


@pytest.fixture(scope="module")
def small_site(tmp_path_factory):
    """Built twice: before its repository is known, and after."""
    root = tmp_path_factory.mktemp("small")
    shutil.copy(ROOT / "_config.yml", root)
    (root / "_toc.yml").write_text("format: jb-book\nroot: book/small\nchapters: [file: book/text]")
    (root / "book").mkdir()
    (root / "book" / "text.md").write_text("# Zoë's text\n", encoding="utf-8")
    cells = [new_markdown_cell("# Small\n\n:::{dropdown} Solution\nΦ is small.\n:::")]
    notebook = new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))
    nbformat.write(notebook, root / "book" / "small.ipynb")
    site = build_site(root).parent
    assert "mybinder" not in (site / "book" / "small.html").read_text("utf-8")
    assert "git+" not in (site / "_sources" / "book" / "small.ipynb").read_text("utf-8")
    config = (root / "_config.yml").read_text("utf-8")
    known = config.replace('url: ""', f"url: {GITHUB}owner/book\n  branch: main")
    (root / "_config.yml").write_text(known, encoding="utf-8")
    return build_site(root).parent


@pytest.mark.slow
def test_the_buttons_open_the_edition_and_never_the_sources(small_site):
    def links(page):
        soup = BeautifulSoup((small_site / "book" / page).read_bytes(), "html.parser")
        return [link["href"] for link in soup.select(".dropdown-launch-buttons a")]

    assert links("small.html") == [
        "https://mybinder.org/v2/gh/owner/book/student-edition?urlpath=lab/tree/book/small.ipynb",
        "https://colab.research.google.com/github/owner/book/blob/student-edition"
        "/portable/book/small.ipynb",
    ]
    assert links("text.html") == []


@pytest.mark.parametrize("name", ["small.ipynb", "text.md"])
def test_a_site_opened_from_disk_saves_its_download(small_site, browser, name):
    with browser.new_context() as context:
        context.route("http*://**", lambda route: route.abort())
        page = context.new_page()
        page.goto((small_site / "book" / name).with_suffix(".html").as_uri())
        page.click(".dropdown-download-buttons button")
        with page.expect_download() as download:
            page.click(".btn-download-source-button")
        assert download.value.suggested_filename == name and len(context.pages) == 1
        saved = Path(download.value.path()).read_text("utf-8")
    assert saved == (small_site / "_sources" / "book" / name).read_text("utf-8")
    if name == "small.ipynb":
        install, prose = nbformat.reads(saved, as_version=4).cells
        assert f"git+{GITHUB}owner/book@student-edition" in install.source
        assert "<summary><b>Solution</b>" in prose.source and "Φ" in prose.source
