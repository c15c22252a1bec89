"""Moving entries about, and computing with integers, in values that have a first axis of words.

A value is an Enclosure, a Complex, or an array of integers or booleans. Its first axis has length 1
if all words share it.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from notes_lib.model.enclosures import Enclosure, as_enclosure
from notes_lib.pytorch.batch_operators import Complex, as_complex
from notes_lib.pytorch.operators import MOVES
from notes_lib.pytorch.programs import Step, call_operator, each_result, filled, name_of

Value = Enclosure | Complex | np.ndarray


def each_array(function: Callable[[np.ndarray], np.ndarray], value: Any) -> Any:
    """Move a value's entries, with a function that moves those of an array."""
    if isinstance(value, Complex):
        return Complex(each_array(function, value.real), each_array(function, value.imag))
    if isinstance(value, Enclosure):
        return Enclosure(function(value.mid), 0.0 if value.is_plain else function(value.rad))
    return function(value)


def as_numbers(value: Any) -> Enclosure | Complex:
    """Enclose integers, or a literal number, which all words share."""
    if isinstance(value, Complex):
        return value
    return as_enclosure([value] if isinstance(value, int | float) else value)


def shape_of(value: Value) -> tuple[int, ...]:
    return value.real.shape if isinstance(value, Complex) else value.shape


def reshaped(value: Value, shape: Any) -> Any:
    """Give each word's entries this shape."""
    whole = (shape_of(value)[0], *shape)
    return value if shape_of(value) == whole else each_array(lambda x: x.reshape(whole), value)


def with_rank(value: Value, rank: int) -> Any:
    """Put axes of length 1 after the first, until each word's entries have `rank` axes."""
    shape = shape_of(value)[1:]
    return reshaped(value, (1,) * (rank - len(shape)) + shape)


def _axis(x: np.ndarray, dim: int) -> int:
    return range(1, x.ndim)[dim]


def _at(x: np.ndarray, dim: int, index: int | slice) -> np.ndarray:
    return x[(slice(None),) * _axis(x, dim) + (index,)]


def _slice(x: np.ndarray, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Any:
    return _at(x, dim, slice(start, end, step))


def _expand(x: np.ndarray, size: list[int], implicit: bool = False) -> np.ndarray:
    x = with_rank(x, len(size))
    shape = tuple(old if new == -1 else new for old, new in zip(x.shape, [-1, *size], strict=True))
    return x if shape == x.shape else np.broadcast_to(x, shape)


# These keep the order of the entries, so the step's shape says all.
IN_ORDER = {"_to_copy", "alias", "clone", "reshape", "squeeze", "unsqueeze"}
# These are common, and need no copy.
VIEWS: dict[str, Callable] = {
    "expand": _expand,
    "permute": lambda x, dims: x.transpose(0, *(_axis(x, dim) for dim in dims)),
    "select": _at,
    "slice": _slice,
}


def view(step: Step, arguments: dict) -> Value:
    """Compute a step of IN_ORDER or VIEWS."""
    value = arguments.pop("self")
    if name_of(step) in IN_ORDER:
        return value
    return each_array(lambda x: VIEWS[name_of(step)](x, **arguments), value)


def move(step: Step, arguments: dict) -> Any:
    """Compute any step of MOVES, on real or complex numbers.

    One word's entries are numbered, PyTorch moves the numbers, and the entries are looked up again.
    """
    pool: list[Any] = []

    def numbered(value: Any) -> Any:
        """Add a value's entries to the pool, and return their places there, in the same shape."""
        if isinstance(value, list):
            return [numbered(part) for part in value]
        start = sum(shape_of(part)[1] for part in pool)
        numbers = as_numbers(value)
        shape = shape_of(numbers)[1:]
        pool.append(reshaped(numbers, [math.prod(shape)]))
        if isinstance(value, int | float):
            return start
        return np.arange(start, start + math.prod(shape)).reshape(1, *shape)

    parameters = MOVES[name_of(step)].split()
    for key, value in arguments.items():
        if f"*{key}" in parameters:  # a star marks an argument that holds entries
            arguments[key] = numbered(value)
    entries = _joined(pool)
    moved = for_each_word(lambda given: call_operator(step, given, torch.int64), arguments)
    return each_result(lambda places: each_array(lambda x: _look_up(x, places), entries), moved)


def _joined(parts: list) -> Enclosure | Complex:
    """Put values of two axes side by side, repeating those that all words share."""
    if len(parts) == 1:
        return parts[0]
    if any(isinstance(part, Complex) for part in parts):
        numbers = list(map(as_complex, parts))
        real = _side_by_side([z.real for z in numbers])
        return Complex(real, _side_by_side([z.imag for z in numbers]))
    return _side_by_side(parts)


def _side_by_side(parts: list[Enclosure]) -> Enclosure:
    words = max(part.shape[0] for part in parts)

    def join(arrays: list[np.ndarray]) -> np.ndarray:
        return np.hstack([np.broadcast_to(x, (words, x.shape[1])) for x in arrays])

    rad = 0.0 if all(part.is_plain for part in parts) else join([part.rad for part in parts])
    return Enclosure(join([part.mid for part in parts]), rad)


def _look_up(entries: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each word, take its row's entries at its places."""
    if len(places) == 1:
        return entries.take(places[0], axis=1)
    starts = np.arange(len(entries)) * entries.shape[1]
    return entries.take(places + with_rank(starts, places.ndim - 1))


def for_each_word(function: Callable[[dict], Any], arguments: dict) -> Any:
    """Apply a function of one word's tensors to arguments that hold arrays for many words."""
    tensors: list[torch.Tensor] = []

    def set_aside(argument: Any) -> Any:
        if isinstance(argument, list):
            return [set_aside(part) for part in argument]
        if not isinstance(argument, np.ndarray):
            return argument
        tensors.append(torch.from_numpy(np.require(argument, requirements=["C", "W"])))
        return {"step": len(tensors) - 1}

    references = {key: set_aside(argument) for key, argument in arguments.items()}

    def on_one_word(*own: torch.Tensor) -> Any:
        return function(filled(references, own.__getitem__))

    axes = tuple(None if len(tensor) == 1 else 0 for tensor in tensors)
    given = [tensor[0] if len(tensor) == 1 else tensor for tensor in tensors]
    if 0 not in axes:
        return each_result(lambda result: result.numpy()[None], on_one_word(*given))
    return each_result(torch.Tensor.numpy, torch.vmap(on_one_word, axes)(*given))
