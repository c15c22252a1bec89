"""What _config.yml and _toc.yml say about a book: its title, and the pages that it has."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

PAGE_SUFFIXES = (".ipynb", ".md", ".rst")
DECKS = "book/slides"
TERMS = "terms.md"
PRIVATE_FOLDERS = ("coursework", "src/notes_tools/solutions", "tests")


@dataclass(frozen=True)
class Book:
    """A book's folder, its settings from _config.yml, and its pages from _toc.yml."""

    root: Path
    config: dict[str, Any]
    title: str
    pages: list[str]  # as in "book/04-model.ipynb", in the order of _toc.yml

    @property
    def repository_url(self) -> str:
        """The `repository: url` of _config.yml, or "" if it has none."""
        repository = self.config.get("repository") or {}
        return str(repository.get("url") or "").strip()

    def name_of(self, file: Path) -> str | None:
        """A file's name among the pages, if it is one."""
        name = Path(os.path.relpath(file, self.root)).as_posix()
        return name if name in self.pages else None

    def has(self, file: Path) -> bool:
        """Is this file one of the pages that _toc.yml lists?"""
        return self.name_of(file) is not None

    def has_dropped(self, file: Path) -> bool:
        """Is it a page's file that _toc.yml does not list? A mistyped name is no file at all."""
        return file.suffix in PAGE_SUFFIXES and file.is_file() and not self.has(file)


def read_book(root: Path) -> Book:
    config = _read_yaml(root, "_config.yml")
    toc = _read_yaml(root, "_toc.yml")
    title = config.get("title")
    if not isinstance(title, str) or not title.strip():
        raise ValueError('_config.yml needs a title in quotation marks, as in title: "My course"')
    pages = [Path(os.path.relpath(file, root)).as_posix() for file in _listed(root, toc)]
    return Book(root, config, title.strip(), pages)


def chapter_number(page: str) -> int | None:
    """Return the number that starts a page's file name: 4 for book/04-model.ipynb."""
    found = re.match(r"(\d+)-", Path(page).name)
    return int(found[1]) if found else None


def holds_secrets(file: Path, root: Path) -> bool:
    """Is it among the solutions, a copy of a set's source, or in a folder that `grade` wrote?"""
    file = file.resolve()
    root = root.resolve()
    if not file.is_file() or not file.is_relative_to(root):
        return False
    folders = [folder for folder in file.parents if root in folder.parents]
    if any(folder.relative_to(root).as_posix() in PRIVATE_FOLDERS for folder in folders):
        return True
    if any((folder / "gradebook.db").exists() for folder in folders):
        return True
    # By content too, since a backup or a text copy of a source may have any name.
    return bool(re.search(rb"### BEGIN (SOLUTION|HIDDEN TESTS)", file.read_bytes()))


def page_file(path: Path) -> Path:
    """The file that a page's name stands for. The name may leave out the suffix."""
    files = [path.parent / (path.name + suffix) for suffix in ("", *PAGE_SUFFIXES)]
    return next((file for file in files if file.is_file()), path)


def _read_yaml(root: Path, name: str) -> dict[str, Any]:
    """Read one of the book's files of settings, or raise ValueError with advice."""
    if not (root / name).is_file():
        raise ValueError(f"{root} holds no book: {name} is missing. `notes-lib init` writes one")
    try:
        with (root / name).open("rb") as file:
            settings = yaml.safe_load(file)
    except yaml.YAMLError as error:
        raise ValueError(
            f"{name} is not valid YAML: {error}\n"
            "Indent with spaces, and put text that holds a colon in quotation marks."
        ) from None
    if not isinstance(settings, dict):
        raise ValueError(f"{name} holds no settings")
    return settings


def _listed(root: Path, entry: Any) -> Iterator[Path]:
    """The files that an entry of _toc.yml names, with those of the entries below it."""
    if isinstance(entry, list):
        for each in entry:
            yield from _listed(root, each)
    if not isinstance(entry, dict):
        return
    if "caption" in entry and not any(isinstance(value, list) for value in entry.values()):
        raise ValueError(
            f"in _toc.yml, the part {entry['caption']!r} has no page. "
            "Delete its lines `caption:` and `chapters:` too"
        )
    for key, value in entry.items():
        if key in ("root", "file"):
            yield _existing(root, str(value))
        elif key == "glob":
            yield from sorted(file for end in PAGE_SUFFIXES for file in root.glob(f"{value}{end}"))
        else:
            yield from _listed(root, value)


def _existing(root: Path, name: str) -> Path:
    """Return the file of a page that _toc.yml names, which must be inside the book's folder."""
    file = page_file(root / name)
    if not file.is_file() or not file.resolve().is_relative_to(root.resolve()):
        raise ValueError(f"_toc.yml lists {name}, but the book's folder has no such page")
    return file
