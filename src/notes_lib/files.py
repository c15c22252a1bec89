"""Writing a file whole or not at all, so that an interruption never leaves half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give a file to write, which takes the place of `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.partial")
    draft.unlink(missing_ok=True)  # a process that was killed may have left one
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8, through a draft."""
    if isinstance(content, str):
        content = content.encode(errors="replace")
    with draft_of(path) as draft:
        draft.write_bytes(content)
