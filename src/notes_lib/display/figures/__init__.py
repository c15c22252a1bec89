"""The figures. In a notebook, an edit to one of these files counts from the next cell on."""

import importlib
import sys
from pathlib import Path

from notes_lib.display import replacements
from notes_lib.runtime import shell


def _versions() -> dict[str, int]:
    files = Path(__file__).parent.glob("[a-z]*.py")
    return {f"{__name__}.{file.stem}": file.stat().st_mtime_ns for file in files}


def _reload_edited(_cell: object = None) -> None:
    versions, stale = _versions(), False
    # A module is listed after those that it imports, and may hold their old functions.
    for name in [name for name in sys.modules if name in versions]:
        stale = stale or versions[name] != _loaded.get(name)
        if stale:
            importlib.reload(sys.modules[name])
    _loaded.update(versions)


_loaded = _versions()
if shell():
    shell().events.register("pre_run_cell", _reload_edited)
    shell().events.register("post_run_cell", replacements.end_with_cell)
