"""The controls of an explorer. Each is a finite list of values, so every frame can be drawn."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from notes_lib.display import text

MAX_VALUES = 1000
_FIRST: Any = object()  # the default start; None could be one of the values


class Control:
    """A label, some values with their names, and the index of the one to start on."""

    def __init__(
        self, values: Iterable[Any] | Mapping[str, Any], *, label: str, value: Any = _FIRST
    ) -> None:
        self.label = text.checked(label, "label")
        keys = list(islice(values, MAX_VALUES + 1))
        if not 2 <= len(keys) <= MAX_VALUES:
            raise ValueError(f"the control {label!r} needs between 2 and {MAX_VALUES:,} values")
        self.values = [values[key] for key in keys] if isinstance(values, Mapping) else keys
        self.names = [f"{key:g}" if isinstance(key, float) else str(key) for key in keys]
        if len(set(self.names)) < len(self.names):
            raise ValueError(f"the control {label!r} lists a value twice")
        self.start = 0 if value is _FIRST else self._index(value)

    def _index(self, value: Any) -> int:
        """The place of a value among the control's, given the value itself or its name."""
        if isinstance(value, str) and value in self.names:
            return self.names.index(value)
        if value not in self.values:
            raise ValueError(f"the control {self.label!r} cannot start at {value!r}: no such value")
        return self.values.index(value)


class Slider(Control):
    """A slider over values in order. It starts at `value`, or else at the first one.

    >>> Slider(range(2, 6), label="Length n", value=4).values
    [2, 3, 4, 5]
    """


class Choice(Control):
    """A row of buttons: one for each value, or for each entry of a dict {name: value}.

    >>> Choice({"binary": 2, "decimal": 10}, label="Base", value=10).values
    [2, 10]
    """
