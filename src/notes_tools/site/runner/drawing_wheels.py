"""The browser's builds of Matplotlib, Pillow and kiwisolver, which are not on PyPI."""

import hashlib
import json
import os
from http.client import HTTPException
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any
from urllib.request import urlopen

from notes_tools.site import vendor
from notes_tools.site.runner.python_files import HERE, PLATFORM, pyodide_folder

VARIABLE = "NOTES_LIB_MATPLOTLIB"
NONE = "none"
NAMES = ("matplotlib", "pillow", "kiwisolver")
PYODIDE = json.loads((HERE / "package.json").read_bytes())["dependencies"]["pyodide"]
DISTRIBUTION = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE}/full/"
PATIENCE = 4  # seconds of silence from a server

Entry = dict[str, Any]  # of Pyodide's lock file


def settle(place: str) -> str:
    """Fetch and check the wheels, and return the folder that holds them, or "none".

    `place` is a folder, an address or "none". If neither it nor the variable names one, Pyodide's
    distribution is tried, and a build that cannot reach it goes on without.
    """
    place = place or os.environ.get(VARIABLE, "")
    if place == NONE:
        return NONE
    try:
        if not place or is_address(place):
            return str(_download(place or DISTRIBUTION))
        if not Path(place).is_dir():
            raise ValueError(f"--matplotlib needs a folder, an address or `none`, not {place}")
        for entry in _entries():
            _from_folder(Path(place), entry)
    except vendor.Unreachable as error:
        if place:  # figures were asked for, so a site without is no use
            raise ValueError(str(error)) from None
        print(f"Figures will not redraw in the page, since {error}", flush=True)
        return NONE
    return str(Path(place).resolve())


def find(folder: str) -> list[Path]:
    """The wheels in a folder that `settle` gave."""
    if folder == NONE:
        return []
    wheels = []
    for entry in _entries():
        wheel = _from_folder(Path(folder), entry)
        if not _is_pinned(wheel.read_bytes(), entry):
            print(f"Using {wheel.name}, which is not the build in Pyodide's lock file", flush=True)
        wheels.append(wheel)
    return wheels


def is_address(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def download_folder() -> Path:
    """Where a build keeps the wheels that it has fetched."""
    return vendor.cache_folder("matplotlib", _pins())


def _entries() -> list[Entry]:
    """Return what Pyodide's lock file says of each of the three packages."""
    lock = json.loads((pyodide_folder() / "pyodide-lock.json").read_bytes())
    return [lock["packages"][name] for name in NAMES]


def _pins() -> bytes:
    """Join the wheels' hashes, by which the cache knows this set of them."""
    return "".join(entry["sha256"] for entry in _entries()).encode()


def _is_pinned(wheel: bytes, entry: Entry) -> bool:
    """Does a wheel have the hash that the lock file gives?"""
    return hashlib.sha256(wheel).hexdigest() == entry["sha256"]


def _download(address: str) -> Path:
    """Fetch the wheels from an address and check them, unless cached. Return their folder."""

    def fetch(folder: Path) -> None:
        print("Fetching Matplotlib's browser build", flush=True)
        for entry in _entries():
            url = f"{address.rstrip('/')}/{entry['file_name']}"
            wheel = _read(url)
            if not _is_pinned(wheel, entry):
                raise ValueError(
                    f"{url} does not have the hash that Pyodide's lock file gives. "
                    "To build without it, pass --matplotlib none"
                )
            (folder / entry["file_name"]).write_bytes(wheel)

    return vendor.cached("matplotlib", _pins(), fetch)


def _read(url: str) -> bytes:
    """Download an address, or raise Unreachable if it fails or is silent for PATIENCE seconds.

    A thread connects, since urlopen's timeout covers no name look-up and starts anew often.
    """
    outcome: SimpleQueue[Any] = SimpleQueue()

    def connect() -> None:
        try:
            outcome.put(urlopen(url, timeout=PATIENCE))
        except (OSError, HTTPException) as error:
            outcome.put(error)

    Thread(target=connect, daemon=True).start()
    try:
        response = outcome.get(timeout=PATIENCE)
        if isinstance(response, Exception):
            raise response
        with response:
            return response.read()
    except (Empty, OSError, HTTPException) as error:
        cause = "no answer" if isinstance(error, Empty) else error
        raise vendor.Unreachable(f"the build could not download {url}: {cause}") from None


def _from_folder(folder: Path, entry: Entry) -> Path:
    """Find a package's one wheel for the browser in a folder, or raise ValueError."""
    pattern = f"{entry['name'].lower()}-*-{PLATFORM}.whl"
    found = sorted(folder.glob(pattern))
    if len(found) != 1:
        raise ValueError(f"{folder} must hold one file {pattern}, and holds {len(found)}")
    return found[0]
