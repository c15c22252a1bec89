"""Imports that put off their cost: a wheel is fetched, and a figure module run, on first use."""

import zipfile
from collections.abc import Callable
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from notes_lib.display import replacements

from .undrawn import UndrawnLoader

FIGURES = f"{replacements.PACKAGE}."
MATPLOTLIB = ("matplotlib", "mpl_toolkits", "pylab")
PACKAGES = Path(__file__).parents[1]


class FigureModule(ModuleType):
    """It runs when it is first used, since it imports Matplotlib."""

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
    if not vars(module).pop("__waiting__", False):
        return
    try:
        SourceFileLoader.exec_module(module.__loader__, module)
    except BaseException:
        vars(module)["__waiting__"] = True  # a download may fail now, and work later
        raise


class Finder:
    """`wheels` maps a module to its wheel. `fetch(wheel, path)` saves one, or says why not."""

    def __init__(self, wheels: dict[str, str], fetch: Callable[[str, str], str]) -> None:
        self.wheels, self.fetch = wheels, fetch
        self.can_draw = "matplotlib" in wheels

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        only_draws = name.startswith(FIGURES) or name.partition(".")[0] in MATPLOTLIB
        if name in self.wheels:
            self._install(self.wheels[name])
        elif only_draws and not self.can_draw:
            return ModuleSpec(name, UndrawnLoader(), is_package=True)
        elif name.startswith(FIGURES) and (spec := PathFinder.find_spec(name, path)):
            spec.loader = FigureLoader(name, str(spec.origin))
            return spec
        return None

    def _install(self, wheel: str) -> None:
        """Installed files outlive a restored state, so an emptied wheel records that it is done."""
        record = PACKAGES / wheel
        if not record.exists() or record.stat().st_size:
            if failure := self.fetch(wheel, str(record)):
                raise ImportError(failure)
            with zipfile.ZipFile(record) as archive:
                archive.extractall(PACKAGES)
            record.write_bytes(b"")
        invalidate_caches()
