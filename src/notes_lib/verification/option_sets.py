"""The bookkeeping of a search: options and sets of options, numbered so that NumPy can hold them.

Options that the model cannot tell apart share a number, and so do equal sets. Option 0 adds
nothing, and set 0, which holds it alone, pads short rows.
"""

from functools import cache
from itertools import repeat
from math import log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.budget import Budget
from notes_lib.verification.parts import Part
from notes_lib.verification.shares import Shares
from notes_lib.words import Word


class Table(NamedTuple):
    """What is known about the sets of options. Each array has a row for each set."""

    members: NDArray  # its options, padded by repeating the first
    length: NDArray
    low: NDArray  # the least and the largest share in each neuron
    high: NDArray
    scale: NDArray  # high - low is about 2^scale * width, which cannot overflow a float
    width: NDArray


class OptionSets:
    """`values[option]` holds an option's shares, and `table` describes the sets."""

    table: Table

    def __init__(self, shares: Shares, budget: Budget) -> None:
        self.shares = shares
        self.budget = budget
        self._options: dict[tuple[int, ...], int] = {(): 0}
        self._sets: dict[frozenset[int], int] = {frozenset([0]): 0}
        self.of_part = cache(self._of_part)
        self.halves = cache(self._halves)
        self.number = cache(self._number)

    def tabulate(self, first: int = 0) -> None:
        """Add to `table` the sets from number `first` on. From 0, everything is made anew."""
        sets = [sorted(members) for members in list(self._sets)[first:]]
        if first == 0:
            rows = self.shares.table
            sums = [rows[list(option)].sum(axis=0) for option in self._options]
            self.values = np.array(sums).astype(rows.dtype)
            self.table = self._described(sets, longest=max(map(len, sets)))
        elif sets:
            new = self._described(sets, longest=self.table.members.shape[1])
            self.table = Table(*map(np.concatenate, zip(self.table, new, strict=True)))

    def option_numbered(self, part: Part, number: int) -> Word:
        """The first of a part's options that has this number."""
        return next(o for o in part.options if self.number(part.positions, o) == number)

    def _described(self, sets: list[list[int]], longest: int) -> Table:
        """The rows of the table for these sets, none of which has more than `longest` options."""
        self.budget.spend(len(sets) * (10 + longest * self.values.shape[1] // 50))
        members = np.array([s + s[:1] * (longest - len(s)) for s in sets])
        length = np.array([len(s) for s in sets])
        low = np.array([self.values[s].min(axis=0) for s in sets])
        high = np.array([self.values[s].max(axis=0) for s in sets])
        widest = np.maximum((high - low).max(axis=1), 1)
        scale = np.where(length > 1, [log2(x) for x in widest.tolist()], -np.inf)
        width = ((high - low) / widest[:, None]).astype(np.float32)
        return Table(members, length, low, high, scale, width)

    def _of_part(self, part: Part) -> int:
        """The number of the set of all a part's options."""
        self.budget.spend(2 + part.size // 4)
        members = frozenset(map(self.number, repeat(part.positions), part.options))
        return self._sets.setdefault(members, len(self._sets))

    def _number(self, positions: tuple[int, ...], letters: Word) -> int:
        """The number of the option that puts these letters at these positions."""
        rows = tuple(map(self.shares.row.__getitem__, zip(positions, letters, strict=True)))
        return self._options.setdefault(rows, len(self._options))

    def _halves(self, number: int) -> list[int]:
        """Cut a set in two, across the direction of its most outlying option, and number both."""
        members = self.table.members[number, : self.table.length[number]]
        cut = 1
        if len(members) > 2:
            points = self.values[members] - self.table.low[number]
            points = (points / max(1, points.max())).astype(float)
            points -= points.mean(axis=0)
            outlier = points[(points**2).sum(axis=1).argmax()]
            along = points @ outlier
            middle = (along.max() + along.min()) / 2
            cut = np.clip((along < middle).sum(), 1, len(members) - 1)
            members = members[np.argsort(along, kind="stable")]
        halves = members[:cut].tolist(), members[cut:].tolist()
        return [self._sets.setdefault(frozenset(half), len(self._sets)) for half in halves]
