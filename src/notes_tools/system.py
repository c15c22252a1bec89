"""What the grader, the build and publishing all ask of the operating system."""

import os
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

MAX_WORKERS = 8
CACHES = ("__pycache__", "_build", "node_modules")


def default_workers() -> int:
    """Count the workers to start: one for each core that we may use, up to MAX_WORKERS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def read_text(file: Path) -> str:
    """Read a UTF-8 file, without any byte order mark. Another encoding raises ValueError."""
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8 text; save it as that") from None


def visible_files(path: Path) -> Iterator[Path]:
    """The files at or under a path, in order, without hidden ones and caches."""
    if path.is_file():
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and child.name not in CACHES:
                yield from visible_files(child)


def library_requirements() -> list[str]:
    """What the installed package needs, without its extras."""
    return [line for line in metadata.requires("notes-lib") or [] if "extra ==" not in line]


def without_colours(text: str) -> str:
    """Remove the codes that colour text in a terminal."""
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def printable(text: str) -> str:
    """Replace each unprintable character by "?", so that a file's name sends a terminal no code."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
