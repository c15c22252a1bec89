"""How code behaves around its reader: the display mode, progress bars and size limits."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any, TypeVar

__all__ = ["progress", "refuse_above"]

Item = TypeVar("Item")

MODE_VARIABLE = "NOTES_LIB_MODE"

# When a cell runs in the website's page, the runner puts itself here to get displays and progress.
page: Any = None


def mode() -> str:
    """Who is watching: "live" (a person), "site" (the book's build) or "check" (nbval, refresh)."""
    return os.environ.get(MODE_VARIABLE, "live")


def shell() -> Any:
    """The running IPython shell, or None. Asking does not import IPython, which takes seconds."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Iterate with a progress bar, which appears after a second and only if a person is there.

    >>> sum(progress(range(5), "Adding"))
    10
    """
    if mode() != "live":
        return items
    if page:
        return page.progress(items, label, total)
    if not (_in_a_notebook() or (sys.stderr and sys.stderr.isatty())):
        return items  # a file or a pipe would keep every update
    return _with_late_bar(items, label, total or length_hint(items) or None)


def _in_a_notebook() -> bool:
    return hasattr(shell(), "kernel")


def _with_late_bar(items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
    """Yield the items, and start a bar if some are left after a second."""
    remaining = iter(items)
    deadline = time.monotonic() + 1
    for done, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() > deadline and done != total:
            yield from _bar(remaining, label, done, total)


def _bar(items: Iterable[Item], label: str, done: int, total: int | None) -> Iterable[Item]:
    from tqdm import tqdm  # imported late, since that takes longer than most jobs

    # A notebook shows stderr in red, and keeps the red strip after the bar has gone.
    stream = sys.stdout if _in_a_notebook() else sys.stderr
    return tqdm(items, desc=label, initial=done, total=total, leave=False, file=stream)


def refuse_above(limit: int, size: int, what: str) -> None:
    """Refuse a job before it starts. `what` names the unit, as in "words to list".

    >>> refuse_above(1000, 2**10, "words to list")
    Traceback (most recent call last):
    ValueError: too large: 1,024 words to list; the limit is 1,000
    """
    if size > limit:
        shown = f"{size:,}" if size < 10**15 else f"at least 2^{size.bit_length() - 1}"
        raise ValueError(f"too large: {shown} {what}; the limit is {limit:,}")
