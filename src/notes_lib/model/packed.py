"""Large arrays of exact numbers, held as machine numbers until an entry is needed."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from notes_lib.model.exact import Rational, freeze

LAYOUTS = ["|i1", "<i2", "<i4", "<f4", "<f8"]  # the narrowest first
MOST_BITS = 53  # of an integer that float64 is sure to hold
MOST_DOUBLINGS = 1074  # 2^-1074 is the least positive float64


@dataclass(frozen=True, eq=False)
class Packed:
    """The exact quotients of `numerators`, which are floats or integers, and whole `divisors`.

    `divisors` has the same shape, or is a single number.
    """

    numerators: np.ndarray
    divisors: np.ndarray

    def __post_init__(self) -> None:
        numerators, divisors = self.numerators, self.divisors
        if divisors.shape not in ((), numerators.shape):
            raise ValueError("an array's numerators and divisors differ in shape")
        if not (np.isfinite(numerators).all() and np.isfinite(divisors).all()):
            raise ValueError("an array contains NaN or infinity")
        if (divisors < 1).any() or (divisors % 1).any():
            raise ValueError("an array's divisors must be whole numbers of at least 1")

    def exact(self, index: Any = ...) -> np.ndarray:
        """The entries at an index, or all of them, as a read-only array of ints and Fractions."""
        numerators = self.numerators[index]
        divisors = np.broadcast_to(self.divisors, self.numerators.shape)[index]
        entries = map(_quotient, numerators.ravel().tolist(), divisors.ravel().tolist())
        array = np.fromiter(entries, dtype=object).reshape(numerators.shape)
        freeze(array)
        return array


def pack(array: np.ndarray) -> Packed | None:
    """Pack an array of exact numbers, or give None if an entry is a ball or has too many digits."""
    numerators, divisors = np.empty(array.size), np.empty(array.size)
    for k, entry in enumerate(array.flat):
        parts = _parts(entry)
        if parts is None:
            return None
        numerators[k], divisors[k] = parts
    shaped = divisors.reshape(array.shape) if (divisors > 1).any() else np.array(1.0)
    return Packed(_narrowed(numerators.reshape(array.shape)), _narrowed(shaped))


def _parts(entry: Any) -> tuple[float, int] | None:
    """A float and a whole divisor that a float can hold, whose exact quotient is the entry."""
    if not isinstance(entry, Rational):
        return None
    p, q = entry.as_integer_ratio()
    if p.bit_length() > MOST_BITS:
        return None
    if q.bit_count() == 1 and q.bit_length() <= MOST_DOUBLINGS + 1:
        return p / q, 1
    return (p, q) if q.bit_length() <= MOST_BITS else None


def _quotient(numerator: float, divisor: float) -> Rational:
    p, q = numerator.as_integer_ratio()
    return p if q == divisor == 1 else Fraction(p, q * int(divisor))


def _narrowed(values: np.ndarray) -> np.ndarray:
    """The same values in the first layout that holds them all exactly."""
    with np.errstate(all="ignore"):
        copies = (values.astype(layout) for layout in LAYOUTS)
        return next(copy for copy in copies if (copy.astype(float) == values).all())
