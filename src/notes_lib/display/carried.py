"""The magic `%%figures`, by which a downloaded chapter carries its modules in one cell."""

import importlib
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from notes_lib.files import write_file

PACKAGE = "figures"  # the folder, beside a chapter, that holds the chapter's own modules
HEADING = re.compile(rf"^# -+ ({PACKAGE}(?:/\w+)+\.py) -+\n", re.MULTILINE)

_folders: list[TemporaryDirectory] = []  # each is deleted when the kernel ends


def heading(file: str) -> str:
    """The line that starts a module in the cell, given its file, such as "figures/model.py"."""
    return f"# ---------- {file} ----------\n"


def carry_modules(_line: str, cell: str) -> None:
    """Make the modules in a cell importable, and reload any of them that is in use already.

    They are written to a new temporary folder, so that no file of the reader's is overwritten.
    """
    _, *pieces = HEADING.split(cell)
    modules = dict(zip(pieces[::2], pieces[1::2], strict=True))
    if not modules:
        example = heading(f"{PACKAGE}/model.py").strip()
        raise ValueError(f"each module in this cell must start with a line such as {example!r}")
    modules = {f"{PACKAGE}/__init__.py": ""} | modules
    folder = TemporaryDirectory(prefix="notes-lib-")
    _folders.append(folder)
    for file, code in modules.items():
        write_file(Path(folder.name, file), code)
    sys.path.insert(0, folder.name)
    for file in modules:  # each comes after those that it imports
        name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if name in sys.modules:
            importlib.reload(sys.modules[name])
