"""Arithmetic on enclosures that keeps a radius of 0 where it can see that nothing was rounded.

A model that counts letters, or builds a mask from ones and zeros, would otherwise have a close call
on every word. As in flint, an infinity of radius 0 is exact too: masks are made of those.
"""

from typing import NamedTuple

import numpy as np

from notes_lib.model.enclosures import GROWTH, Enclosure

GRID = 2.0**-12  # a product of matrices is only seen to be exact on multiples of this


class Choice(NamedTuple):
    """Booleans or integers that were read off enclosures. Those that are `close` are guesses."""

    values: np.ndarray
    close: np.ndarray


def is_infinite(x: Enclosure) -> np.ndarray:
    return np.isinf(x.mid) & (x.rad == 0)


def is_defined(x: Enclosure) -> np.ndarray:
    """Which entries are known to be real numbers or infinities?"""
    return x.known | is_infinite(x)


def is_settled(x: Enclosure, y: Enclosure) -> np.ndarray:
    """Where do x and y surely compare as their midpoints do?"""
    reach = x.rad + y.rad
    apart = abs(x.mid - y.mid) > reach * GROWTH
    return (apart | (reach == 0)) & is_defined(x) & is_defined(y)


def where(condition: np.ndarray, x: Enclosure, y: Enclosure) -> Enclosure:
    rad = 0.0 if x.is_plain and y.is_plain else np.where(condition, x.rad, y.rad)
    return Enclosure(np.where(condition, x.mid, y.mid), rad)


def add(x: Enclosure, y: Enclosure) -> Enclosure:
    """x + y. Taking the larger term from the rounded sum is exact, so it shows any rounding."""
    z = x + y
    if _has_exact(y) and _has_exact(x):
        unrounded = (z.mid - x.mid == y.mid) & (z.mid - y.mid == x.mid)
        z = _exact_at(unrounded & (x.rad == 0) & (y.rad == 0), z)
    for term, other in (x, y), (y, x):
        if _has_infinite(term):  # opposite infinities leave the midpoint NaN
            z = _exact_at(is_infinite(term) & is_defined(other), z)
    return z


def subtract(x: Enclosure, y: Enclosure) -> Enclosure:
    return add(x, -y)


def multiply(x: Enclosure, y: Enclosure) -> Enclosure:
    z = x * y
    if _has_exact(y) and _has_exact(x):
        z = _exact_at(_is_exact_product(x.mid, y.mid) & (x.rad == 0) & (y.rad == 0), z)
    for factor, other in (x, y), (y, x):
        if _has_exact(factor) and (zero := (factor.mid == 0) & (factor.rad == 0)).any():
            z = _exact_at(zero & other.known, z)
        if _has_infinite(factor):
            z = _exact_at(is_infinite(factor) & _has_sign(other), z)
    return z


def divide(x: Enclosure, y: Enclosure) -> Enclosure:
    z = x / y
    if _has_exact(x) and _has_exact(y):
        unrounded = _is_exact_product(z.mid, y.mid) & (z.mid * y.mid == x.mid)
        z = _exact_at(unrounded & z.known & (x.rad == 0) & (y.rad == 0), z)
    if _has_infinite(x):
        z = _exact_at(is_infinite(x) & _has_sign(y), z)
    return z


def matmul(x: Enclosure, y: Enclosure) -> Enclosure:
    """x @ y for matrices, or stacks of them.

    If a row and a column are multiples of GRID, then their product is a multiple of GRID², with
    or without rounding. Two such numbers that are closer than that are equal.
    """
    z = x @ y
    if _has_exact(x) and _has_exact(y):
        columns = _is_on_grid(y).all(-2, keepdims=True)
        if columns.any():
            rows = _is_on_grid(x).all(-1, keepdims=True)
            z = _exact_at(rows & columns & (z.rad < GRID**2), z)
    return z


def _has_exact(x: Enclosure) -> bool:
    """Might some entry have radius 0? This spares most steps of most models the tests above."""
    return x.is_plain or not x.rad.min() > 0


def _has_infinite(x: Enclosure) -> bool:
    return bool(np.isinf(x.mid).any())


def _has_sign(x: Enclosure) -> np.ndarray:
    return x.known & (abs(x.mid) > x.rad)


def _is_exact_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Float64 holds the product of two float32 numbers, and any product with 0 or ±1."""
    short = (a.astype(np.float32) == a) & (b.astype(np.float32) == b)
    return short | (a == 0) | (abs(a) == 1) | (b == 0) | (abs(b) == 1)


def _is_on_grid(x: Enclosure) -> np.ndarray:
    return (np.rint(x.mid / GRID) * GRID == x.mid) & (x.rad == 0)


def _exact_at(exact: np.ndarray, z: Enclosure) -> Enclosure:
    return Enclosure(z.mid, 0.0 if exact.all() else np.where(exact, 0.0, z.rad))
