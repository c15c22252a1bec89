"""Write a course's folder, from wherever the package is installed.

The package is not on PyPI, so a course holds its own copy, and installs with nothing from outside.
"""

from collections.abc import Iterator
from pathlib import Path

import notes_lib
import notes_tools
from notes_tools.system import visible_files

BOOK = ("_config.yml", "_toc.yml", "book", "proofs")
PROJECT = (
    "pyproject.toml",
    "requirements.txt",
    "runtime.txt",
    "Makefile",
    "LICENSE",
    "CITATION.cff",
    ".gitignore",
    ".jupyter/labconfig/default_setting_overrides.json",
)
FOR_INSTRUCTORS = (
    "coursework",
    "docs",
    ".github/workflows/publish.yml",
    ".jupyter/jupyter_server_config.json",
)
PARTS = (*BOOK, *PROJECT, *FOR_INSTRUCTORS)

README = """\
# A course

This folder holds a course's book, its problem sets **with their solutions**, and the package that
they use. Keep its repository private. `notes-lib publish` gives students a website and an edition
without the solutions, in a second repository.

```sh
python -m pip install -r coursework/requirements.txt   # in a virtual environment; Python 3.11+
notes-lib build      # the website, in _build/html
notes-lib serve      # read it, and run its cells
notes-lib publish    # check every cell, and push the website and the student edition
```

Before you publish, name the public repository in `_config.yml`, and commit.

| To change | Edit |
|---|---|
| The title, and where the course is published | `_config.yml` |
| Which chapters and sets it has | `_toc.yml` |
| A chapter | `book/` |
| A problem set | `coursework/source/` |

Start with [Your own course in ten minutes](docs/your-course.md). [Teaching](docs/teaching.md) has
course plans and shows how to add a problem, and [Grading a class](docs/grading.md) takes you from
the handout to the marks.
"""


def init(target: Path) -> tuple[list[Path], list[Path]]:
    """Write a course into `target`. Return the files written, and those that were there."""
    if target.exists() and not target.is_dir():
        raise ValueError(f"{target} is a file, not a folder")
    sources = files_of(home(), PARTS) | dict(package_files())
    files = {name: path.read_bytes() for name, path in sources.items()}
    written = []
    kept = []
    for name, contents in (files | {"README.md": README.encode()}).items():
        copy = target / name
        if copy.exists() or copy.is_symlink():
            kept.append(copy)
        else:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)
            written.append(copy)
    return written, kept


def files_of(root: Path, parts: tuple[str, ...]) -> dict[str, Path]:
    """The files in some parts of a folder, by their names within it."""
    files = [file for part in parts for file in visible_files(root / part)]
    return {file.relative_to(root).as_posix(): file for file in files}


def package_files() -> Iterator[tuple[str, Path]]:
    """The installed code, by its names in a checkout."""
    carried = {part.partition("/")[0] for part in PARTS}  # a wheel has these among its code
    for package in (notes_lib, notes_tools):
        folder = Path(package.__path__[0])
        for path in visible_files(folder):
            inside = path.relative_to(folder)
            if inside.parts[0] not in carried:
                yield f"src/{package.__name__}/{inside.as_posix()}", path


def home() -> Path:
    """The folder with the book's sources: inside the package for a wheel, or else the checkout."""
    package = Path(notes_tools.__file__).parent
    for folder in (package, package.parents[1]):
        if (folder / "_toc.yml").is_file():
            return folder
    raise ValueError("this installation of notes-lib does not hold the book's sources")
