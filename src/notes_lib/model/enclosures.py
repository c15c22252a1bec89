"""Arrays of real numbers that are known to within a radius, at the speed of float64.

Trusted are IEEE 754 arithmetic with rounding to nearest and gradual underflow, and that NumPy's
sums and matrix products add all their terms in some order, with or without fused multiplication.
A product must not skip a factor 0, since 0·NaN has to stay NaN. A program can switch some of this
off, as `torch.set_flush_denormal(True)` does, and `require_ieee_arithmetic` tests for that.

Write u = 2⁻⁵³. One operation on floats errs by at most u times its result. A product or quotient
that underflows errs by at most 2⁻¹⁰⁷⁵ instead, and a sum that underflows is exact. So a sum of k
products errs by at most 2ku times the sum of their sizes, plus k·2⁻¹⁰⁷⁴, for k < 2⁴⁰. Radii are
computed in floats too. Their terms are never negative, so one that passes through j operations
comes out at least 1 − ju times its true value, apart from underflow.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from flint import arb

ROUNDING = 2.0**-52  # 2u
GROWTH = 1 + 2.0**-48  # 1 + 32u, which makes up for 30 roundings in a radius
TINY = 2.0**-900  # above all underflow, and so far above that its multiples are seldom subnormal


class Enclosure:
    """An array of real numbers, each of which lies within `rad` of `mid`.

    Operators broadcast as in NumPy, and plain arrays and numbers count as exact. Nothing is known
    of an entry whose `mid` or `rad` is not finite: it may even be undefined. Whatever is computed
    from it is unknown too, and neither `low > 0` nor `high <= 0` holds for it.

    Results may share memory with their operands, so never write into `mid` or `rad`.

    >>> third = Enclosure.exact([1.0, -1.0]) / 3
    >>> (third.low > 0).tolist(), ((3 * third - 1).magnitude < 1e-15).tolist()
    ([True, False], [True, False])
    """

    __slots__ = ("mid", "rad")
    __array_ufunc__ = None  # so that an array on the left leaves the operation to this class

    def __init__(self, mid: Any, rad: Any) -> None:
        self.mid = np.asarray(mid, dtype=np.float64)
        self.rad = np.asarray(rad, dtype=np.float64)
        if self.rad.shape != self.mid.shape:
            self.rad = np.broadcast_to(self.rad, self.mid.shape)

    @staticmethod
    def exact(numbers: Any) -> "Enclosure":
        """Enclose floats or integers. Only an integer that float64 may not hold gets a radius."""
        array = np.asarray(numbers)
        if not np.can_cast(array.dtype, np.float64):
            raise TypeError(f"only floats and integers of 64 bits are exact, not {array.dtype}")
        mid = np.asarray(array, dtype=np.float64)
        if array.dtype.kind in "iu" and (large := abs(mid) >= 2.0**53).any():
            return Enclosure(mid, large * abs(mid) * ROUNDING)
        return Enclosure(mid, 0.0)

    @staticmethod
    @np.errstate(all="ignore")
    def between(low: Any, high: Any) -> "Enclosure":
        """Enclose all the numbers from the floats `low` to the floats `high`."""
        low, high = np.asarray(low, dtype=np.float64), np.asarray(high, dtype=np.float64)
        mid = low / 2 + high / 2  # any float would do, since the radius is measured from it
        return Enclosure(mid, np.maximum(abs(high - mid), abs(mid - low)) * GROWTH)

    @staticmethod
    def of_ball(balls: Any) -> "Enclosure":
        """Enclose one of flint's balls, or an array of them. A float stays exact."""
        array = np.asarray(balls, dtype=object)
        pairs = np.array([_mid_and_rad(ball) for ball in array.flat]).reshape(-1, 2)
        mid, rad = np.ascontiguousarray(pairs.T)
        return Enclosure(mid.reshape(array.shape), rad.reshape(array.shape) if rad.any() else 0.0)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mid.shape

    @property
    def known(self) -> np.ndarray:
        """Which entries are known to be real numbers?"""
        return np.isfinite(self.mid) & np.isfinite(self.rad)

    @property
    def nonzero(self) -> np.ndarray:
        """Which entries may differ from 0?"""
        return (self.mid != 0) | (self.rad != 0)

    @property
    def is_plain(self) -> bool:
        """Do all entries share one radius of 0, as those of a plain array do? This is quick."""
        return not self.rad.size or (not any(self.rad.strides) and self.rad.item(0) == 0)

    @property
    @np.errstate(all="ignore")
    def low(self) -> np.ndarray:
        """Floats that are at most the numbers."""
        return self.mid - self._reach()

    @property
    @np.errstate(all="ignore")
    def high(self) -> np.ndarray:
        """Floats that are at least the numbers."""
        return self.mid + self._reach()

    @property
    @np.errstate(all="ignore")
    def magnitude(self) -> np.ndarray:
        """Floats that are at least the numbers' absolute values."""
        return abs(self.mid) + self._reach()

    def _reach(self) -> np.ndarray:
        """The radius, with room for rounding here and in adding it to the midpoint.

        With s = |mid| + rad, the two sums err by less than 3us, and the room is at least 6us. If
        s < 2⁻¹⁰²², the room may underflow to less, but then the sums are exact.
        """
        return self.rad + (abs(self.mid) + self.rad) * (4 * ROUNDING)

    def __getitem__(self, index: Any) -> "Enclosure":
        return Enclosure(self.mid[index], 0.0 if self.is_plain else self.rad[index])

    def reshape(self, *shape: Any) -> "Enclosure":
        return Enclosure(self.mid.reshape(*shape), self.rad.reshape(*shape))

    def transpose(self, *axes: Any) -> "Enclosure":
        return Enclosure(self.mid.transpose(*axes), self.rad.transpose(*axes))

    def __neg__(self) -> "Enclosure":
        return Enclosure(-self.mid, self.rad)

    @np.errstate(all="ignore")
    def __add__(self, other: Any) -> "Enclosure":
        other = as_enclosure(other)
        return rounded(self.mid + other.mid, _sum_of_radii(self, other))

    @np.errstate(all="ignore")
    def __sub__(self, other: Any) -> "Enclosure":
        other = as_enclosure(other)
        return rounded(self.mid - other.mid, _sum_of_radii(self, other))

    @np.errstate(all="ignore")
    def __mul__(self, other: Any) -> "Enclosure":
        """If |x − a| ≤ r and |y − b| ≤ s, then |xy − ab| ≤ r(|b| + s) + |a|s."""
        other = as_enclosure(other)
        if other.is_plain:
            spread = self.rad * abs(other.mid)
        else:
            spread = self.rad * (abs(other.mid) + other.rad) + abs(self.mid) * other.rad
        return rounded(self.mid * other.mid, spread)

    @np.errstate(all="ignore")
    def __truediv__(self, other: Any) -> "Enclosure":
        """If |x − a| ≤ r and |y − b| ≤ s < |b|, then |x/y − a/b| ≤ (r + |a/b|s) / (|b| − s).

        Underflow in the numerator may be magnified without limit, so 2⁻¹⁰²² is added to it. That in
        a/b grows by s/(|b| − s) < 2⁵⁴, and stays below TINY. If s ≥ |b|, the radius is infinite.
        """
        other = as_enclosure(other)
        mid = self.mid / other.mid
        least = np.maximum(abs(other.mid) - other._reach(), 0.0)
        return rounded(mid, (self.rad + abs(mid) * other.rad + 2.0**-1022) / least)

    @np.errstate(all="ignore")
    def __matmul__(self, other: Any) -> "Enclosure":
        """With A ± R and B ± S, the product errs by at most (γ|A| + R)(|B| + S) + |A|S.

        Here γ allows for rounding in AB. It is taken out as a factor, so that nothing underflows
        before it is multiplied.
        """
        other = as_enclosure(other)
        terms = self.shape[-1]
        gamma = _error_of_sum(terms)
        left, right = abs(self.mid), abs(other.mid)
        padded = left if self.is_plain else left + self.rad * (1 / gamma)
        if other.is_plain:
            rad = padded @ right
        else:
            rad = padded @ (right + other.rad)
            rad += left @ (other.rad * (1 / gamma))
        return _summed(self.mid @ other.mid, rad, gamma)

    @np.errstate(all="ignore")
    def sum(self, axis: Any, keepdims: bool = False) -> "Enclosure":
        """Add up along an axis, or a tuple of them. It errs as a product with ones does."""
        mid = self.mid.sum(axis, keepdims=keepdims)
        gamma = _error_of_sum(self.mid.size // max(mid.size, 1))
        padded = abs(self.mid) + self.rad * (1 / gamma)
        return _summed(mid, padded.sum(axis, keepdims=keepdims), gamma)

    def __radd__(self, other: Any) -> "Enclosure":
        return self + other

    def __rsub__(self, other: Any) -> "Enclosure":
        return as_enclosure(other) - self

    def __rmul__(self, other: Any) -> "Enclosure":
        return self * other

    def __rtruediv__(self, other: Any) -> "Enclosure":
        return as_enclosure(other) / self

    def __rmatmul__(self, other: Any) -> "Enclosure":
        return as_enclosure(other) @ self

    def __repr__(self) -> str:
        return f"Enclosure({self.mid!r}, {self.rad!r})"


@np.errstate(all="ignore")
def require_ieee_arithmetic() -> None:
    """Raise a ValueError if this thread's floats are seen not to work as enclosures need."""
    least_normal = np.full(2, 2.0**-1022)
    if (least_normal / 4 * 4 != least_normal).any():
        raise ValueError(
            "tiny floats are being flushed to 0, so rounding cannot be bounded: call "
            "torch.set_flush_denormal(False), or do without any library built with -ffast-math"
        )
    if (1 + np.array([0.25, 0.75]) * ROUNDING).tolist() != [1, 1 + ROUNDING]:
        raise ValueError(
            "floats are not being rounded to nearest, so rounding cannot be bounded: restart "
            "Python, and do without the library that changes the rounding mode"
        )
    for rows, columns in product([1, 4], repeat=2):  # vectors have routines of their own
        for left, right in (0.0, np.nan), (np.nan, 0.0):
            result = np.matmul(np.full((rows, 4), left), np.full((4, columns), right))
            if not np.isnan(result).all():
                raise ValueError(
                    "NumPy's matrix products take 0 times NaN for 0, which would hide an undefined "
                    "value: install a NumPy that uses OpenBLAS, as the one from PyPI does on Linux"
                )


def as_enclosure(value: Any) -> Enclosure:
    """An enclosure as it is, or plain numbers as an exact one."""
    return value if isinstance(value, Enclosure) else Enclosure.exact(value)


def concatenate(parts: Sequence[Any], axis: int) -> Enclosure:
    """Join enclosures, or plain arrays, along an axis."""
    enclosures = [as_enclosure(part) for part in parts]
    mid = np.concatenate([part.mid for part in enclosures], axis)
    return Enclosure(mid, np.concatenate([part.rad for part in enclosures], axis))


def rounded(mid: np.ndarray, spread: Any) -> Enclosure:
    """Enclose the numbers within `spread` of a value that one rounding turned into `mid`.

    `spread` may itself have lost up to 25 roundings, and underflow that was not magnified.
    """
    rad = abs(mid)
    rad *= ROUNDING
    rad += spread
    rad *= GROWTH
    rad += TINY
    return Enclosure(mid, rad)


def _sum_of_radii(x: Enclosure, y: Enclosure) -> np.ndarray:
    return x.rad if y.is_plain else x.rad + y.rad


def _error_of_sum(terms: int) -> float:
    """A power of two γ ≥ 2ku, for a sum of k terms. Dividing by it is exact, or overflows."""
    return ROUNDING * 2 ** (terms - 1).bit_length()


def _summed(mid: np.ndarray, rad: np.ndarray, gamma: float) -> Enclosure:
    """Enclose sums that err by γ·rad, where `rad` is a fresh array of sums that are as long.

    Those lost at most a share γ to rounding, and a few roundings more. If a sum in `mid`
    overflowed, the entry is unknown whatever its radius.
    """
    rad *= gamma * (1 + 2 * gamma) * GROWTH
    rad += TINY
    return Enclosure(mid, rad)


def _mid_and_rad(ball: arb) -> tuple[float, float]:
    """A float near the ball, and a bound on its distance from the ball's points."""
    mid = float(ball)
    if ball == mid:
        return mid, 0.0
    # Turning the bound into a float may lose one last place, or underflow.
    return mid, float((ball - mid).abs_upper()) * GROWTH + 2.0**-1022
