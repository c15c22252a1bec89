"""Plain data as JSON. Reading it builds only the types that are named here, and runs nothing."""

import base64
import builtins
import functools
import operator
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from operator import attrgetter
from pathlib import PosixPath
from types import SimpleNamespace
from typing import Any

import numpy as np

from notes_lib.storage import MODELS, from_data, to_data

# For each type that never changes: how to take a value apart, and how to build it from the parts.
FROZEN: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    tuple: (iter, lambda *items: items),
    frozenset: (iter, lambda *items: frozenset(items)),
    int: (lambda number: [hex(number)], lambda digits: int(digits, 16)),
    bytes: (lambda data: [base64.b64encode(data).decode()], base64.b64decode),
    complex: (attrgetter("real", "imag"), complex),
    Fraction: (lambda ratio: map(int, ratio.as_integer_ratio()), Fraction),
    timedelta: (attrgetter("days", "seconds", "microseconds"), timedelta),
    type({}.keys()): (iter, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.items()): (iter, lambda *items: dict(items).items()),
    **{kind: (attrgetter("start", "stop", "step"), kind) for kind in (range, slice)},
    **{kind: (lambda value: [str(value)], kind) for kind in (Decimal, PosixPath)},
    **{kind: (lambda day: [str(day)], kind.fromisoformat) for kind in (date, datetime)},
}
MUTABLE: list[type] = [list, set, dict, bytearray, deque, Counter, OrderedDict, defaultdict]
MUTABLE += [np.ndarray, SimpleNamespace]
KNOWN = [*vars(builtins).values(), *np.sctypeDict.values(), np.linalg.LinAlgError]
CLASSES = [each for each in [*KNOWN, *FROZEN, *MUTABLE, *MODELS] if isinstance(each, type)]
CONSTANTS = {repr(each): each for each in [*CLASSES, NotImplemented, Ellipsis]}
LONG_INT = 2**63  # from here on an integer goes in hexadecimal, which has no limit on its digits
PLAIN_DTYPES = "biufcmMOSU"  # NumPy's codes for numbers, times, objects and strings


class Values:
    """One end's reader and writer.

    Both ends number the mutable values that cross, so that a change to one reaches its copy.
    """

    def __init__(self) -> None:
        self.constants: dict[str, Any] = {}  # what both ends have under one name
        self.names: dict[int, str] = {}  # of each constant, by its id
        self.shared: list[Any] = []  # the mutable values that have crossed
        self.numbers: dict[int, int] = {}  # each one's index there, by its id
        self.last_seen: list[Any] = []  # the contents of each shared value
        self.add_constants(CONSTANTS)

    def add_constants(self, constants: dict[str, Any]) -> None:
        self.constants |= constants
        self.names |= {id(constant): name for name, constant in constants.items()}

    def write(self, value: Any) -> Any:
        """Encode a value for JSON: a simple one as it is, any other as a list led by a tag."""
        kind = type(value)
        if value is None or kind in (bool, str, float) or (kind is int and abs(value) < LONG_INT):
            return value
        if id(value) in self.names:
            return ["constant", self.names[id(value)]]
        if id(value) in self.numbers:
            return ["shared", self.numbers[id(value)]]
        if kind in FROZEN:
            take_apart, _ = FROZEN[kind]
            return self._tagged("frozen", kind, *take_apart(value))
        if self.is_mutable(value):
            blank = self._tagged("mutable", kind, *_form(value))
            return [*blank, self._write_contents(self._share(value))]
        if issubclass(kind, np.generic) and self.is_mutable(np.asarray(value)):
            array = np.asarray(value)
            return self._tagged("scalar", array.dtype.str, array.tobytes())
        if issubclass(kind, np.dtype) and not value.names:
            return ["dtype", value.str]
        if issubclass(kind, MODELS):
            return ["model", to_data(value)]
        if issubclass(kind, Enum) and id(kind) in self.names:
            return self._tagged("member", kind, value.name)
        if issubclass(kind, tuple) and id(kind) in self.names:
            return self._tagged("record", kind, *value)
        if tuple in kind.__bases__ and hasattr(kind, "_fields"):
            return self._tagged("namedtuple", kind.__name__, value._fields, *value)
        if issubclass(kind, BaseException):
            arguments = value.__reduce__()[1] if issubclass(kind, OSError) else value.args
            return self._tagged("error", kind, arguments, tuple(vars(value).items()))
        if issubclass(kind, type) and issubclass(value, BaseException):
            return self._write_error_class(value)
        return self.write_other(value)

    def read(self, data: Any) -> Any:
        """Build the value that the other end's `write` encoded."""
        if not isinstance(data, list):
            return data
        match data:
            case ["constant", name]:
                return self.constants[name]
            case ["shared", number]:
                return self.shared[number]
            case ["frozen", kind, *parts]:
                _, build = FROZEN[self.read(kind)]
                return build(*map(self.read, parts))
            case ["mutable", kind, *form, contents]:
                value = _blank(self.read(kind), *self.read_form(form))
                if not self.is_mutable(value):  # a model is made only by its constructor
                    raise ValueError("this is not plain data")
                self._read_contents(self._share(value), contents)
                return value
            case ["scalar", dtype, content]:
                return np.frombuffer(self.read(content), dtype)[0]
            case ["dtype", name]:
                return np.dtype(name)
            case ["model", model]:
                return from_data(model)
            case ["member", kind, name]:
                return self.read(kind)[name]
            case ["record", kind, *items]:
                return tuple.__new__(self.read(kind), map(self.read, items))
            case ["namedtuple", name, fields, *items]:
                return _namedtuple(name, self.read(fields))(*map(self.read, items))
            case ["error", kind, arguments, attributes]:
                return self._read_error(self.read(kind), arguments, attributes)
            case ["error class", key, name, *bases]:
                return self._read_error_class(key, name, bases)
        return self.read_other(data)

    def read_form(self, form: list[Any]) -> list[Any]:
        """Read the parts that `_form` gave for a mutable value."""
        return list(map(self.read, form))

    def write_other(self, value: Any) -> Any:
        """Encode what is not plain data. Only a subclass can."""
        raise TypeError(f"a {type(value).__name__} is not plain data")

    def read_other(self, data: list[Any]) -> Any:
        raise ValueError("this is not plain data")

    def write_changes(self) -> list[Any]:
        """Encode the new contents of each shared value that has changed since it last crossed."""
        changed = [n for n, value in enumerate(self.shared) if _differs(value, self.last_seen[n])]
        return [[number, self._write_contents(number)] for number in changed]

    def read_changes(self, changes: list[Any]) -> None:
        for number, contents in changes:
            self._read_contents(number, contents)

    def stop_sharing(self, kept: int) -> None:
        """Forget all shared values but the first `kept`."""
        for value in self.shared[kept:]:
            del self.numbers[id(value)]
        del self.shared[kept:], self.last_seen[kept:]

    def _write_error_class(self, kind: type) -> list[Any]:
        """Encode a class of errors by a key, its name and those of its bases that are errors."""
        bases = [base for base in kind.__bases__ if issubclass(base, BaseException)]
        keys = (key for key, known in self.constants.items() if known is kind)
        key = next(keys, repr(kind))
        self.constants[key] = kind  # so that it is known when it comes back
        return self._tagged("error class", key, kind.__name__, *bases)

    def _read_error_class(self, key: str, name: str, bases: list[Any]) -> Any:
        """Return the class of errors with this key, making one with no code of theirs if new."""
        errors = [base for base in map(self.read, bases) if issubclass(base, BaseException)]
        if key not in self.constants:
            self.constants[key] = type(name, tuple(errors), {"__str__": _error_text})
        return self.constants[key]

    def _read_error(self, kind: Any, arguments: Any, attributes: Any) -> BaseException:
        """Build an error from its encoded arguments and attributes, without running `__init__`."""
        if not issubclass(kind, BaseException):
            raise ValueError("this is not an error")
        arguments = self.read(arguments)
        error = kind.__new__(kind, *arguments)
        if not error.args:
            error.args = arguments
        _fill(error, [part for pair in self.read(attributes) for part in pair])
        return error

    def _tagged(self, tag: str, *parts: Any) -> list[Any]:
        return [tag, *map(self.write, parts)]

    def is_mutable(self, value: Any) -> bool:
        """Is it plain data that can change: a container, an array or a given class's instance?"""
        kind = type(value)
        if kind is np.ndarray:
            return value.dtype.kind in PLAIN_DTYPES
        is_given_class = id(kind) in self.names and kind.__module__ == "__main__"
        has_only_attributes = kind.__new__ is object.__new__ and hasattr(kind, "__weakref__")
        return kind in MUTABLE or (is_given_class and has_only_attributes and not callable(value))

    def _share(self, value: Any) -> int:
        """Add a value to those that are shared, and return its number."""
        self.numbers[id(value)] = len(self.shared)
        self.shared.append(value)
        self.last_seen.append(None)
        return len(self.shared) - 1

    def _write_contents(self, number: int) -> Any:
        contents = self.last_seen[number] = _contents(self.shared[number])
        return self.write(contents)

    def _read_contents(self, number: int, contents: Any) -> None:
        _fill(self.shared[number], self.read(contents))
        self.last_seen[number] = _contents(self.shared[number])


_namedtuple = functools.cache(namedtuple)


def _error_text(error: BaseException) -> str:
    """Return the text that an error had in the process that raised it."""
    return str(vars(error).get("own_text") or BaseException.__str__(error))


def _form(value: Any) -> list[Any]:
    """List what `_blank` needs, besides the type, to make an empty value like this one."""
    if isinstance(value, np.ndarray):
        return [value.shape, value.dtype.str]
    if isinstance(value, deque):
        return [(), value.maxlen]
    return [value.default_factory] if isinstance(value, defaultdict) else []


def _blank(kind: Any, *form: Any) -> Any:
    """Make an empty value of a mutable type, for `_fill` to fill."""
    if kind is np.ndarray:
        return np.zeros(*form)
    return kind(*form) if kind in MUTABLE else object.__new__(kind)


def _contents(value: Any) -> Any:
    """Return a mutable value's bytes, or a tuple of its items with keys and values in turn."""
    if isinstance(value, np.ndarray):
        return tuple(value.flat) if value.dtype == object else value.tobytes()
    if isinstance(value, list | set | deque | bytearray):
        return tuple(value)
    mapping = value if isinstance(value, dict) else vars(value)
    return tuple(part for pair in mapping.items() for part in pair)


def _differs(value: Any, earlier: Any) -> bool:
    """Tell whether a value's contents are no longer the very same as `earlier`."""
    now = _contents(value)
    if isinstance(now, bytes):
        return now != earlier
    return len(now) != len(earlier) or not all(map(operator.is_, now, earlier))


def _fill(value: Any, contents: Any) -> None:
    """Replace a mutable value's contents in place, by some that `_contents` gave."""
    if isinstance(value, np.ndarray):
        read = np.fromiter if value.dtype == object else np.frombuffer
        value[...] = read(contents, value.dtype).reshape(value.shape)
    elif isinstance(value, set):
        value.clear()
        value.update(contents)
    elif isinstance(value, list | deque | bytearray):
        value.clear()
        value.extend(contents)
    else:
        mapping = value if isinstance(value, dict) else vars(value)
        mapping.clear()
        for key, item in zip(contents[::2], contents[1::2], strict=True):
            if mapping is value or _is_data_attribute(value, key):
                mapping[key] = item


def _is_data_attribute(value: Any, name: str) -> bool:
    """Tell whether an attribute is safe to set: no method, and not special as `__array__` is."""
    return not name.startswith("__") and not callable(getattr(type(value), name, None))
