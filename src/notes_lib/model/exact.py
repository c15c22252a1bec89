"""Weights as exact rational numbers. A float stands for its exact binary value."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from notes_lib.words import shown

__all__ = ["as_rational"]

Rational = int | Fraction


def as_rational(value: Any, name: str) -> Rational:
    """The exact value of an int, Fraction or float. `name` says in an error what the value is.

    >>> as_rational(0.75, "the weight")
    Fraction(3, 4)
    """
    if isinstance(value, int | np.integer | np.bool_):
        return int(value)
    if isinstance(value, Fraction):
        # A Fraction made from NumPy integers keeps them, and would overflow later.
        is_plain = type(value.numerator) is type(value.denominator) is int
        return value if is_plain else Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, list | tuple | np.ndarray):
        raise ValueError(f"{name} has an irregular shape: found a sequence in place of a number")
    if not hasattr(value, "as_integer_ratio"):
        raise ValueError(f"{name} contains {shown(value)}, which is not an int, Fraction or float")
    try:
        return Fraction(*value.as_integer_ratio())
    except (ValueError, OverflowError):
        raise ValueError(f"{name} contains {value}: NaN and infinity are not allowed") from None


def exact_array(
    values: Any, name: str, shape: tuple[int | None, ...], entry: Callable = as_rational
) -> np.ndarray:
    """A read-only array of ints and Fractions. None in `shape` allows any positive length."""
    try:
        array = np.array(values, dtype=object)
    except ValueError:
        raise ValueError(f"{name} has an irregular shape: its rows differ in length") from None
    if not _fits(array.shape, shape):
        expected = str(shape).replace("None", "1 or more")
        raise ValueError(f"{name} has shape {array.shape}, but needs shape {expected}")
    array.flat[:] = [value if type(value) is int else entry(value, name) for value in array.flat]
    freeze(array)
    return array


def _fits(found: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    """Does a shape have the wanted lengths? None allows any length but 0."""
    if len(found) != len(wanted) or 0 in found:
        return False
    return all(want in (None, length) for length, want in zip(found, wanted, strict=True))


def freeze(*arrays: np.ndarray) -> None:
    """Make arrays read-only. Their copies are writable again, so a copied model calls this too."""
    for array in arrays:
        array.flags.writeable = False


def to_float(value: Rational) -> float:
    """The nearest float64, which is infinite beyond its range."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def to_floats(values: np.ndarray) -> np.ndarray:
    """`to_float` of each entry."""
    try:
        return values.astype(float)
    except OverflowError:
        return np.array([to_float(value) for value in values.flat]).reshape(values.shape)
