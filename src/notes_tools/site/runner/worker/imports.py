"""Imports that put off their cost: a wheel is fetched, and a figure module run, on first use."""

import re
import zipfile
from collections.abc import Callable
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from notes_lib.display.carried import PACKAGE

from .undrawn import UndrawnLoader

FIGURES = f"{PACKAGE}."
MATPLOTLIB = ("matplotlib", "mpl_toolkits", "pylab")
IMPORTS_MATPLOTLIB = re.compile(rf"^(from|import) ({'|'.join(MATPLOTLIB)})\b", re.MULTILINE)
PACKAGES = Path(__file__).parents[1]


class FigureModule(ModuleType):
    """A module that draws. It runs only when it is first used, since Matplotlib is large."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__"):
            _run_once(self)
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("__"):
            _run_once(self)  # or running it later would undo this
        super().__setattr__(name, value)


class FigureLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return FigureModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__waiting__"] = True


def _run_once(module: Any) -> None:
    """Run the code of a figure module, unless that has been done."""
    if not vars(module).pop("__waiting__", False):
        return
    try:
        SourceFileLoader.exec_module(module.__loader__, module)
    except BaseException:
        vars(module)["__waiting__"] = True  # a download may fail now, and work later
        raise


def _figure_module(name: str, path: Any) -> ModuleSpec | None:
    """How to load a chapter's module that imports Matplotlib. None for any other module."""
    spec = PathFinder.find_spec(name, path) if name.startswith(FIGURES) else None
    if spec is None or spec.origin is None:
        return None
    if not IMPORTS_MATPLOTLIB.search(Path(spec.origin).read_text("utf-8")):
        return None
    spec.loader = FigureLoader(name, spec.origin)
    return spec


class Finder:
    """`wheels` maps a module to its wheel. `fetch(wheel, path)` saves one, or says why not."""

    def __init__(self, wheels: dict[str, str], fetch: Callable[[str, str], str]) -> None:
        self.wheels = wheels
        self.fetch = fetch
        self.can_draw = "matplotlib" in wheels

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Fetch a module's wheel, or put off or stand in for what draws. None leaves it be."""
        if name in self.wheels:
            self._install(self.wheels[name])
            return None
        spec = _figure_module(name, path)
        only_draws = spec is not None or name.partition(".")[0] in MATPLOTLIB
        if only_draws and not self.can_draw:
            return ModuleSpec(name, UndrawnLoader(), is_package=True)
        return spec

    def _install(self, wheel: str) -> None:
        """Fetch and unpack a wheel, unless that has been done.

        Installed files outlive a restored state, so the record of that is the emptied wheel.
        """
        record = PACKAGES / wheel
        if not record.exists() or record.stat().st_size:
            if failure := self.fetch(wheel, str(record)):
                raise ImportError(failure)
            with zipfile.ZipFile(record) as archive:
                archive.extractall(PACKAGES)
            record.write_bytes(b"")
        invalidate_caches()
