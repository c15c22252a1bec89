"""Every file that was ever handed in, so that no result depends on the order of the downloads."""

import hashlib
import itertools
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from notes_lib.files import draft_of
from notes_tools.grading.answers.reading import Ungradable
from notes_tools.grading.files import safe_file_name, safe_name
from notes_tools.grading.intake.naming import CANVAS, MOODLE, Named
from notes_tools.grading.intake.people import Student
from notes_tools.grading.intake.submissions import CANNOT_OPEN

MAX_NOTEBOOK_BYTES = 50 * 10**6


@dataclass(eq=False)
class Upload:
    """A file that was handed in. It is stored as JSON, but for `open`."""

    path: str
    digest: str  # empty if the file could not be opened
    owner: Student  # as its path names them
    is_notebook: bool
    modified: float
    number: int = 0
    downloaded: float = 0
    downloads: list[str] = field(default_factory=list)  # digests of those that held it
    source: str = ""  # the folder or zip that it last came from
    team: list[str] = field(default_factory=list)
    fault: str = ""  # why it could not be opened
    credited: Student | None = None  # whom a roster last gave it to
    kept: str = ""  # its copy, under --out
    open: Callable[[], IO[bytes]] | None = None

    def __str__(self) -> str:
        return self.path

    @property
    def top(self) -> str:
        """The first part of its path, which names its owner."""
        return self.path.split("/")[0]

    @property
    def canvas(self) -> re.Match[str] | None:
        """The parts of the name that Canvas gave it, or None if it is not from Canvas."""
        return CANVAS.fullmatch(self.top) if "id" in self.owner.ids else None

    @property
    def name(self) -> str:
        """The name that the student gave it, without what a platform put before that."""
        if "/" in self.path:
            return self.path.split("/")[-1]
        platform = self.canvas or MOODLE.fullmatch(self.path)
        if platform and platform["rest"]:
            return platform["rest"]
        return self.path

    @property
    def folder(self) -> str:
        """Its folder within what the student handed in. Their zips count as unpacked."""
        folders = self.path.split("/")[1:-1]
        return "/".join(name for name in folders if not name.casefold().endswith(".zip"))

    @property
    def is_late(self) -> bool:
        return bool(self.canvas and self.canvas["late"])

    def read(self) -> bytes:
        """Return the file's bytes, or raise Ungradable if it cannot be opened or is too large."""
        if self.fault:
            raise Ungradable("unreadable", f"it cannot be opened ({self.fault})")
        assert self.open
        with self.open() as stream:
            data = stream.read(MAX_NOTEBOOK_BYTES + 1)
        if len(data) > MAX_NOTEBOOK_BYTES:
            raise Ungradable("too large", f"it is over {MAX_NOTEBOOK_BYTES // 10**6} MB")
        return data

    def keep(self, out: Path) -> None:
        """Copy the file to its place under `out`, unless it is there or cannot be opened."""
        path = out / self.kept
        if self.open and not self.fault and not path.exists():
            with self.open() as stream, draft_of(path) as draft, draft.open("wb") as copy:
                shutil.copyfileobj(stream, copy)


def uploads_in(named: list[Named], source: Path) -> list[Upload]:
    """Make uploads of the files of one download, each marked with a digest of the whole."""
    uploads = [_upload_of(each, source) for each in named]
    listing = repr(sorted((upload.path, upload.digest) for upload in uploads))
    download = hashlib.sha256(listing.encode()).hexdigest()[:12]
    for upload in uploads:
        upload.downloads = [download]
    return uploads


def _upload_of(named: Named, source: Path) -> Upload:
    """Make an upload with the digest of the file, or with the reason why it cannot be opened."""
    file = named.file
    upload = Upload(
        path=str(file),
        digest="",
        owner=named.owner,
        is_notebook=file.is_notebook,
        modified=file.modified,
        number=named.number,
        downloaded=source.stat().st_mtime if source.is_file() else 0,
        source=str(source.resolve()),
        team=named.team,
        open=file.open,
    )
    try:
        with file.open() as stream:
            upload.digest = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    except CANNOT_OPEN as error:
        upload.fault = str(error) or type(error).__name__
    return upload


def opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def reopened(stored: list[Upload], out: Path) -> list[Upload]:
    """Let stored uploads be read from their copies, and return those not withdrawn.

    Deleting a file from uploads/ withdraws it.
    """
    for upload in stored:
        if not upload.open:
            upload.open = opener(out / upload.kept)
    return [each for each in stored if each.fault or (out / each.kept).exists()]


def merged(earlier: list[Upload], fresh: list[Upload], is_zip: bool) -> list[Upload]:
    """Join a download to the earlier uploads. A file seen before takes over its history."""

    def identity(upload: Upload) -> tuple[str, str, str]:
        member = upload.owner.id if upload.team else ""  # a team's file is listed for each of them
        return upload.path, upload.digest, member

    paths = {upload.path for upload in fresh}
    known = {identity(each): each for each in earlier if not (each.fault and each.path in paths)}
    for upload in fresh:
        if before := known.get(identity(upload)):
            # A later zip shows that the file still stood. Copying a folder shows nothing, and a
            # numbered upload was made before it was first seen.
            pick = max if is_zip and not upload.number else min
            upload.modified = pick(upload.modified, before.modified)
            upload.downloaded = pick(upload.downloaded, before.downloaded)
            upload.downloads = sorted({*upload.downloads, *before.downloads})
            upload.credited = before.credited
            upload.kept = before.kept
        known[identity(upload)] = upload
    return list(known.values())


def name_copies(uploads: list[Upload], out: Path) -> None:
    """Give each new file a place such as uploads/ada-2/ps2.ipynb."""
    taken = {path.name.casefold() for path in out.glob("uploads/*")}
    for upload in [each for each in uploads if not each.kept]:
        folders = (f"{safe_name(upload.owner.id)}-{count}" for count in itertools.count(1))
        folder = next(name for name in folders if name.casefold() not in taken)
        taken.add(folder.casefold())
        upload.kept = f"uploads/{folder}/{safe_file_name(upload.name)}"


def newest_first(uploads: list[Upload]) -> list[Upload]:
    """Sort uploads from newest to oldest: by a platform's numbers if both have one, else by date.

    The numbers outrank dates, which are often only those of the download.
    """

    def date(upload: Upload) -> tuple[float, float, str, str]:
        stem = upload.path.split("/")[-1].split(".")[0]
        return upload.modified, upload.downloaded, stem, upload.digest

    numbered = [upload for upload in uploads if upload.number]
    numbered.sort(key=lambda upload: (upload.number, date(upload)))
    dated = [upload for upload in uploads if not upload.number]
    dated.sort(key=date)
    ordered = []
    while numbered and dated:
        has_newest = numbered if date(numbered[-1]) > date(dated[-1]) else dated
        ordered.append(has_newest.pop())
    return [*ordered, *reversed(numbered + dated)]
