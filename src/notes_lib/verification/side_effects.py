"""Noticing that a function changes what it holds, such as a list in its closure."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

MOST_WATCHED = 200  # values, so that a large table in a closure costs little


class Snapshot:
    """The first values that can be reached from a function, nearest first."""

    def __init__(self, function: Callable) -> None:
        self.values: list[Any] = [function]  # holding them keeps their ids from being used again
        for value in self.values:
            self.values += islice(_held_by(value), MOST_WATCHED - len(self.values))

    def is_outdated(self) -> bool:
        """Does the function hold something else by now? A change that lies deep may be missed."""
        return self._marks() != Snapshot(self.values[0])._marks()

    def _marks(self) -> list[Any]:
        return [value if type(value) in (int, bytes) else id(value) for value in self.values]


def _held_by(value: Any) -> Iterable[Any]:
    """The values that this one refers to directly."""
    match value:
        case int() | str() | ModuleType() | type():
            return ()
        case FunctionType():
            return _variables_of(value)
        case MethodType():
            return value.__self__, value.__func__
        case BuiltinMethodType():
            return [value.__self__]
        case partial():
            return value.func, value.args, value.keywords
        case dict():
            return chain([len(value)], chain.from_iterable(value.items()))
        case list() | tuple() | set() | deque() | bytearray():
            return chain([len(value)], value)
        case np.ndarray():
            return [value.flat[:MOST_WATCHED].tobytes()]
    return getattr(value, "__dict__", {}).values()


def _variables_of(function: FunctionType) -> Iterator[Any]:
    """The values in a function's closure and defaults, and of the globals that it names."""
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            yield cell.cell_contents
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    yield from map(function.__globals__.get, function.__code__.co_names)
