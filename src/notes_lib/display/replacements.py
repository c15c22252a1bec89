"""A reader's replacement of a drawing function. It holds only in the cell that has its code."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

PACKAGE = "notes_lib.display.figures"

Drawings = dict[tuple[str, str], Callable[..., Any]]  # by the names of the module and the function

_originals: Drawings = {}


def note_original(draw: Callable[..., Any]) -> None:
    if str(draw.__module__).startswith(f"{PACKAGE}."):
        _originals[draw.__module__, draw.__name__] = draw


def note_call(draw: Callable[..., Any]) -> None:
    vars(draw)["has_drawn"] = True


def in_force() -> Drawings:
    """The functions that stand in place of the library's own."""
    now = _installed(_originals)
    return {place: draw for place, draw in now.items() if draw is not _originals[place]}


@contextmanager
def applied(drawings: Drawings) -> Iterator[None]:
    before = _installed(drawings)
    _install(drawings)
    try:
        yield
    finally:
        _install(before)


def end_with_cell(result: Any) -> None:
    """Put the library's functions back. IPython calls this after each cell."""
    replaced = in_force()
    _install({place: _originals[place] for place in replaced})
    for (_, name), draw in replaced.items():
        if result and result.success and not hasattr(draw, "has_drawn"):
            print(f"This cell drew nothing with `{name}`. Put its code in the figure's own cell.")


def _installed(places: Drawings) -> Drawings:
    return {
        (module, name): getattr(sys.modules[module], name)
        for module, name in places
        if hasattr(sys.modules.get(module), name)
    }


def _install(drawings: Drawings) -> None:
    for (module, name), draw in drawings.items():
        setattr(sys.modules[module], name, draw)
