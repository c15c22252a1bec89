"""What the grader and the site's build both ask of the operating system."""

import os
from pathlib import Path

MAX_WORKERS = 8


def default_workers() -> int:
    """One for each core that this process may use, up to MAX_WORKERS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def replace_file(path: Path, data: bytes) -> None:
    """Write whole or not at all, so that an interruption leaves no half file."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)


def printable(text: str) -> str:
    """For the terminal, to which a file's name must not be able to send codes."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
