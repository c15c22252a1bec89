"""The student edition: a repository with the book and the package, and nothing of the marking.

It is made from a list of what goes in, so a new folder stays out until it is named here.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import yaml

import notes_lib
import notes_tools
from notes_tools.grading.handouts.release import holds_answers
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import (
    EDITION_BRANCH,
    PORTABLE_FOLDER,
    Repository,
    find_repository,
)
from notes_tools.site.sources import visible_files

BOOK = ("_config.yml", "_toc.yml", "book", "proofs")
# A folder that `notes-lib init` wrote lacks these, and takes those of the installed package.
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
# The solutions, and what a wheel carries inside its packages besides their code.
NOT_CODE = {"solutions", "coursework", *BOOK, *PROJECT}

README = """\
# {title}

This is the student edition: the book, its problem sets, and the package that they use.

```sh
make lab     # open the book in JupyterLab
make book    # build the website, in _build/html
```

Both need Python 3.11 or later; [Running the notes](book/running.md) has the other ways. Start at
`book/index.ipynb`. The problem sets are in `book/problem-sets/`, and
[Coursework](book/coursework.md) says how to hand one in. In Colab or VS Code, use the copies in
`{portable}/`.

`notes-lib edition` writes this repository afresh, so keep your own work in a copy.
"""
POST_BUILD = """\
#!/bin/sh
# Binder runs this. It clones every branch of a repository, and a session needs none of them.
rm -rf .git
"""


def write_edition(root: Path, out: Path) -> Repository:
    """Write the edition of the book in `root` as one commit. Return where it is to be pushed."""
    if not (root / "_config.yml").is_file():
        raise ValueError(f"{root} holds no book: _config.yml is missing")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ValueError(f"{out} exists and is not an empty folder; remove it, or choose another")
    if not shutil.which("git"):
        raise ValueError("the edition is a git repository, and git is not installed")
    config = _read_config(root / "_config.yml")
    repository = find_repository(root, (config.get("repository") or {}).get("url") or "")
    files = {name: _checked(path, name) for name, path in _files(root)}
    pages = [
        name
        for name in files
        if name.startswith("book/") and name.endswith((".ipynb", ".md"))
        if not name.startswith("book/slides/")  # a deck's source is no page
    ]
    texts = {f"{PORTABLE_FOLDER}/{page}": portable_text(root, page, repository) for page in pages}
    texts["README.md"] = README.format(title=config.get("title", ""), portable=PORTABLE_FOLDER)
    texts["postBuild"] = POST_BUILD
    for name, data in (files | {name: text.encode() for name, text in texts.items()}).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(data)
    _commit(out)
    return repository


def _read_config(path: Path) -> dict:
    try:
        return yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    """Each file's name in the edition, and where it is now."""
    for part in BOOK:
        for path in visible_files(root / part):
            yield path.relative_to(root).as_posix(), path
    tools = Path(notes_tools.__file__).parent
    for name in PROJECT:
        homes = [home for home in (root, tools, tools.parents[1]) if (home / name).is_file()]
        if not homes:
            raise ValueError(f"the edition needs {name}, which {root} does not hold")
        yield name, homes[0] / name
    for package in (notes_lib, notes_tools):
        own = root / "src" / package.__name__
        folder = own if own.is_dir() else Path(package.__path__[0])
        for path in visible_files(folder):
            inside = path.relative_to(folder)
            if inside.parts[0] not in NOT_CODE and "node_modules" not in inside.parts:
                yield f"src/{package.__name__}/{inside.as_posix()}", path


def _checked(path: Path, name: str) -> bytes:
    data = path.read_bytes()
    # By content, since a backup or a text copy of a source may have any name.
    is_source = name.startswith("book/") and any(
        b"### BEGIN " + region in data for region in (b"SOLUTION", b"HIDDEN TESTS")
    )
    if is_source or (path.suffix == ".ipynb" and holds_answers(path)):
        raise ValueError(
            f"{path} holds answers, so no edition was written. Move it out of the book; "
            "`notes-lib release SET --out book/problem-sets` writes a blank handout"
        )
    return data


def _commit(out: Path) -> None:
    # With a fixed date, equal contents give an equal commit, and Binder keeps its image.
    identity = {"NAME": "notes-lib", "EMAIL": "", "DATE": "2000-01-01T00:00:00Z"}
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_{field}": value for field, value in identity.items()}
    for step in (
        ["init", f"--initial-branch={EDITION_BRANCH}"],
        ["add", "--all", "--force"],
        ["commit", "--message", "Write the student edition"],
    ):
        result = subprocess.run(["git", *step], cwd=out, env=env, capture_output=True, text=True)
        if result.returncode:
            raise ValueError(f"git {step[0]} failed in {out}: {result.stderr.strip()}")
