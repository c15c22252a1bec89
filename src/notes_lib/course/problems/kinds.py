"""Telling a result of the wrong type from a result with the wrong value."""

import reprlib
from collections.abc import Callable, Collection
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np


def wrong_type(result: Any, wanted: Any, same: Callable[[Any, Any], bool]) -> str:
    """A sentence that says how the result's type is wrong, or else an empty string."""
    if _kind(result) != _kind(wanted) or not _container_would_do(result, wanted, same):
        return f"The result has the wrong type: it is {_named(result)}, not {_named(wanted)}."
    return _wrong_type_inside(result, wanted)


def _wrong_type_inside(result: Any, wanted: Any) -> str:
    """A sentence on the first part of the result that is of the wrong kind, or an empty string.

    At each depth of nesting, every part should be of the kind of the first wanted part.
    """
    parts, wanted_parts = [result], [wanted]
    while _kind(wanted_parts[0]) == "collection":
        parts = list(chain.from_iterable(parts))
        wanted_parts = list(chain.from_iterable(wanted_parts))
        if not wanted_parts:
            break
        for part in parts:
            if _kind(part) != _kind(wanted_parts[0]):
                return (
                    f"The result holds the wrong type: {reprlib.repr(part)} is {_named(part)}, "
                    f"not {_named(wanted_parts[0])}."
                )
    return ""


def _kind(value: Any) -> str:
    """Class a value as a "number", a "string", a "collection" or "other"."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, Number):
        return "number"
    if isinstance(value, str | bytes):
        return "string"
    return "collection" if isinstance(value, Collection) else "other"


def _container_would_do(result: Any, wanted: Any, same: Callable[[Any, Any], bool]) -> bool:
    """Would the right answer pass in such a container? A set will do only if order is free."""
    if _kind(result) != "collection" or isinstance(result, list | tuple | np.ndarray):
        return True
    try:
        return same(type(result)(wanted), wanted)
    except Exception:  # a container of the student's own may raise anything
        return False


def _named(value: Any) -> str:
    """The value's type as a message names it, such as "a number", "an array" or "a set"."""
    if value is None:
        return "None"
    name = _kind(value)
    if name not in ("number", "string"):
        name = "array" if isinstance(value, np.ndarray) else type(value).__name__
    article = "an" if name[0] in "aeiouAEIOU" else "a"
    return f"{article} {name}"
