"""The student edition: a repository with the course's pages and the package, and no solutions.

It is made from a list of what goes in, so a new folder stays out until it is named here.
"""

from collections.abc import Iterator
from pathlib import Path

import nbformat

from notes_tools.grading.handouts.release import holds_answers
from notes_tools.publishing import scaffold
from notes_tools.publishing.git import commit_folder
from notes_tools.site import cutting, formulas, markdown
from notes_tools.site.contents import PAGE_SUFFIXES, TERMS, Book, holds_secrets, read_book
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import EDITION_BRANCH, PORTABLE_FOLDER, find_repository
from notes_tools.system import read_text

SOLUTIONS = "src/notes_tools/solutions/"

README = """\
# {title}

This is the student edition: the book, its problem sets, and the package that they use.

```sh
make lab     # open the book in JupyterLab
make book    # build the website, in _build/html
```

Both need Python 3.11 or later. Start at the [front page]({front_page}). In Colab or VS Code, use
the copies in `{portable}/`.

This repository is written afresh whenever the course changes, so keep your own work in a copy.
"""
POST_BUILD = """\
#!/bin/sh
# Binder runs this. It clones every branch of a repository, and a session needs none of them.
rm -rf .git
"""


def write_edition(root: Path, out: Path) -> None:
    """Write the edition of the book in `root` as one commit."""
    book = read_book(root)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ValueError(f"{out} exists and is not an empty folder; remove it, or choose another")
    repository = find_repository(root, book.repository_url)
    texts = dict(_pages(book))
    data = _data(book)
    for name in [*texts, *data]:
        _refuse_answers(root, name)
    for page in book.pages:
        texts[f"{PORTABLE_FOLDER}/{page}"] = portable_text(book, page, repository)
    texts["postBuild"] = POST_BUILD
    texts["README.md"] = README.format(
        title=markdown.escaped(book.title), front_page=book.pages[0], portable=PORTABLE_FOLDER
    )
    files = {name: path.read_bytes() for name, path in (data | _package(root)).items()}
    files |= {name: text.encode() for name, text in texts.items()}
    for name, contents in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(contents)
    commit_folder(out, EDITION_BRANCH, "Write the student edition")


def _pages(book: Book) -> Iterator[tuple[str, str]]:
    """The pages, the list of terms and the decks, with no link to a page that was dropped."""
    for name in [*book.pages, *scaffold.files_of(book.root, (f"book/{TERMS}",))]:
        try:
            # Binder's JupyterLab reads MyST, so formulas take the form that the site gives them.
            yield name, cutting.Page(book, book.root / name).whole(formulas.as_myst)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    for file, text in cutting.decks(book).items():
        yield file.relative_to(book.root).as_posix(), text


def _data(book: Book) -> dict[str, Path]:
    """The book's files that are not pages, and the pictures that its pages take from elsewhere."""
    files = scaffold.files_of(book.root, (*scaffold.BOOK, "_static"))
    files |= scaffold.files_of(book.root.resolve(), tuple(_pictures(book)))
    return {name: path for name, path in files.items() if path.suffix not in PAGE_SUFFIXES}


def _pictures(book: Book) -> Iterator[str]:
    root = book.root.resolve()
    for file in (root / page for page in book.pages):
        texts = [read_text(file)]
        if file.suffix == ".ipynb":
            texts = [cell.source for cell in nbformat.reads(texts[0], as_version=4).cells]
        for picture in markdown.matches(markdown.PICTURE, "\n\n".join(texts)):
            path = markdown.local_path(markdown.address_in(picture), file, root)
            if path and path.is_file() and path.resolve().is_relative_to(root):
                yield path.resolve().relative_to(root).as_posix()


def _package(root: Path) -> dict[str, Path]:
    """The course's own copy of the package, and the installed one's for whatever that lacks."""
    project = scaffold.files_of(scaffold.home(), scaffold.PROJECT)
    project |= scaffold.files_of(root, scaffold.PROJECT)
    code = scaffold.files_of(root, ("src/notes_lib", "src/notes_tools"))
    code = code or dict(scaffold.package_files())
    return project | {name: path for name, path in code.items() if not name.startswith(SOLUTIONS)}


def _refuse_answers(root: Path, name: str) -> None:
    path = root / name
    if holds_secrets(path, root) or (path.suffix == ".ipynb" and holds_answers(path)):
        raise ValueError(
            f"{name} holds answers or grades, so no edition was written. Move it out of the book; "
            "`notes-lib release SET --out book/problem-sets` writes a blank handout"
        )
