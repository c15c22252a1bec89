"""Read the running notebook as it was last saved.

A kernel is shown only the cells that it runs, so the file is the only source for the others.
"""

import json
import os
from pathlib import Path
from typing import Any

PATH_VARIABLE = "JPY_SESSION_NAME"  # Jupyter's server sets it


def cells() -> list[dict[str, Any]]:
    """The saved cells, each with its source as one string. There are none if no file is known."""
    try:
        notebook = json.loads(Path(os.environ[PATH_VARIABLE]).read_bytes())
        return [cell | {"source": "".join(cell["source"])} for cell in notebook["cells"]]
    except (LookupError, OSError, TypeError, ValueError):
        return []


def code() -> list[str]:
    """The source of each saved code cell, in order."""
    return [cell["source"].strip() for cell in cells() if cell.get("cell_type") == "code"]


def version() -> int | None:
    """A number that changes with each save of the notebook, or None if no file is known."""
    try:
        return Path(os.environ[PATH_VARIABLE]).stat().st_mtime_ns
    except (LookupError, OSError):
        return None
