"""Listing and reading the files in a folder or a zip. Nothing is unpacked or changed."""

import contextlib
import functools
import io
import lzma
import re
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from notes_lib.runtime import refuse_above
from notes_tools.grading.files import decoded

MAX_FILES = 20_000
MAX_ZIP_BYTES = 2 * 10**9  # unpacked
MAX_INNER_FILES = MAX_FILES // 20
MAX_INNER_ZIP_BYTES = 200 * 10**6
MAX_DEPTH = 3  # of zips within zips
HEAD_BYTES = 4096
ZIP_START = b"PK\x03\x04"
UTF8_NAME = 0x800  # a flag of a zip's entry
CANNOT_OPEN = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
PRINTED = (".pdf", ".html", ".zip")  # as in ps2.ipynb.pdf


@dataclass(frozen=True)
class File:
    """A file in a folder or a zip, with the parts of its path there."""

    parts: tuple[str, ...]
    modified: float
    open: Callable[[], IO[bytes]]

    def __str__(self) -> str:
        return "/".join(self.parts)

    @functools.cached_property
    def head(self) -> bytes:
        """The file's first bytes, or none if it cannot be opened."""
        with contextlib.suppress(*CANNOT_OPEN), self.open() as stream:
            return stream.read(HEAD_BYTES)
        return b""

    @property
    def is_notebook(self) -> bool:
        """Whether its name or its first bytes say so: browsers and people rename notebooks."""
        name = self.parts[-1].casefold()
        if ".ipynb" in name and not name.endswith(PRINTED):
            return True
        if b"{" not in self.head[:99]:  # which spares most files the decoding
            return False
        opening = r'(?s)\s*\{.*"(cells|nbformat|kernelspec|notes_lib_course)"\s*:'
        return bool(re.match(opening, decoded(self.head)))


@contextlib.contextmanager
def open_files(path: Path) -> Iterator[list[File]]:
    """List the files of a folder, a zip or a lone notebook, to be read within the block."""
    with contextlib.ExitStack() as stack:
        outer = _without_litter(_outer_files(path, stack))
        files = [inner for file in outer for inner in _unzipped(file, MAX_DEPTH)]
        refuse_above(MAX_FILES, len(files), f"files in {path}")
        yield files


def _outer_files(path: Path, stack: contextlib.ExitStack) -> list[File]:
    """List the files at `path`, without looking into zips among them. `stack` keeps a zip open."""
    if path.is_dir():
        return _folder_files(path)
    if not path.exists():
        raise ValueError(f"there is no folder or zip at {path}")
    file = File((path.name,), path.stat().st_mtime, lambda: path.open("rb"))
    if file.is_notebook:
        return [file]
    try:
        return _zip_files(stack.enter_context(zipfile.ZipFile(path)), path)
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is neither a folder nor a complete zip") from error


def _unzipped(file: File, depth: int) -> list[File]:
    """List the files inside a zip that holds a notebook. Any other file is listed as it is."""
    if not depth or not file.head.startswith(ZIP_START):
        return [file]

    def archive() -> zipfile.ZipFile:
        with file.open() as stream:
            return zipfile.ZipFile(io.BytesIO(stream.read(MAX_INNER_ZIP_BYTES)))

    try:
        opened = archive()
        entries = opened.infolist()
        refuse_above(MAX_INNER_ZIP_BYTES, sum(entry.file_size for entry in entries), "bytes")
        refuse_above(MAX_INNER_FILES, len(entries), "files")
        # The zip is opened anew for each file, so that a class's zips are never all in memory.
        members = _without_litter(_zip_files(opened, file, lambda entry: archive().open(entry)))
    except (ValueError, *CANNOT_OPEN):
        return [file]
    inside = []
    for member in members:
        nested = replace(member, parts=file.parts + member.parts, modified=file.modified)
        inside += _unzipped(nested, depth - 1)
    return inside if any(each.is_notebook for each in inside) else [file]


def _folder_files(folder: Path) -> list[File]:
    """List the files at any depth in a folder. A link is listed, but refuses to be opened."""

    def open_inside(path: Path) -> IO[bytes]:
        if path.is_symlink():
            raise OSError("it is a link, which could point at a classmate's file")
        return path.open("rb")

    files: list[File] = []
    for path in folder.rglob("*"):
        if path.is_file():
            refuse_above(MAX_FILES, len(files) + 1, f"files in {folder}")
            parts = tuple(
                part.encode(errors="replace").decode() for part in path.relative_to(folder).parts
            )
            files.append(File(parts, path.stat().st_mtime, functools.partial(open_inside, path)))
    return files


def _zip_files(
    archive: zipfile.ZipFile, path: object, open_entry: Callable[..., IO[bytes]] | None = None
) -> list[File]:
    """List the files in a zip, and refuse one that is too large or has a path leading out."""
    entries = archive.infolist()
    refuse_above(MAX_FILES, len(entries), f"files in {path}")
    refuse_above(MAX_ZIP_BYTES, sum(entry.file_size for entry in entries), f"bytes inside {path}")
    files = []
    for entry in entries:
        name = entry.filename.replace("\\", "/")
        if not entry.flag_bits & UTF8_NAME:  # macOS writes UTF-8 names without saying so
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = PurePosixPath(name).parts
        if ".." in parts or re.match("/|[A-Za-z]:", name):
            raise ValueError(f"{path} is refused: its entry {name!r} leaves the zip's folder")
        if parts and not name.endswith("/"):
            modified = time.mktime((*entry.date_time, 0, 0, -1))
            open_file = functools.partial(open_entry or archive.open, entry)
            files.append(File(parts, modified, open_file))
    return files


def _without_litter(files: list[File]) -> list[File]:
    """Sort the files by path, leaving out hidden ones and those that systems add."""
    litter = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini")
    return sorted((file for file in files if not any(map(litter.fullmatch, file.parts))), key=str)
