"""The positions of the word that entries depend on: none, one, two, or many."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

LONGEST_WORD = 2**15 - 1  # so that a position fits in an int16
BEFORE, AFTER = -1, LONGEST_WORD


class Dependence(NamedTuple):
    """For each entry of an array, the first and the last position that it may depend on.

    It depends on no others, unless it is *mixed*, with first = BEFORE and last = AFTER. A constant
    has first = AFTER and last = BEFORE.
    """

    first: np.ndarray
    last: np.ndarray

    @property
    def constant(self) -> np.ndarray:
        return self.first == AFTER

    @property
    def single(self) -> np.ndarray:
        return self.first == self.last

    @property
    def mixed(self) -> np.ndarray:
        return self.first == BEFORE

    @property
    def pair(self) -> np.ndarray:
        return (self.first < self.last) & ~self.mixed

    def shared_positions(self) -> set[int]:
        """The positions that are among those of every entry that depends on two. Some must."""
        first, last = (end[self.pair] for end in self)
        return {int(i) for i in (first[0], last[0]) if ((first == i) | (last == i)).all()}

    def joined(self, axis: int) -> "Dependence":
        """The dependence of a function of all the entries along an axis."""
        if self.first.shape[axis] == 1:
            return Dependence(self.first.squeeze(axis), self.last.squeeze(axis))
        first = self.first.min(axis, initial=AFTER, keepdims=True)
        last = self.last.max(axis, initial=BEFORE, keepdims=True)
        between = [(first < end) & (end < last) for end in self]
        mixed = (between[0] | between[1]).any(axis, keepdims=True)
        first[mixed], last[mixed] = BEFORE, AFTER
        return Dependence(first.squeeze(axis), last.squeeze(axis))


def together(parts: Iterable[Dependence]) -> Dependence:
    """The dependence of a function of several arrays, entry by entry."""
    firsts, lasts = (np.stack(np.broadcast_arrays(*ends)) for ends in zip(*parts, strict=True))
    return Dependence(firsts, lasts).joined(0)
