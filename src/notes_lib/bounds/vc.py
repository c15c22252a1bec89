"""The VC dimension of a 0/1 matrix, whose rows are hypotheses and whose columns are points."""

from itertools import combinations
from math import comb

from numpy.typing import ArrayLike

from notes_lib.bounds.matrices import Matrix, as_matrix, bitsets, distinct_rows
from notes_lib.bounds.phi import MAX_EXACT_BITS, phi
from notes_lib.runtime import progress, refuse_above
from notes_lib.words import as_count

__all__ = ["growth_function", "sauer_shelah", "shattered_set", "vc_dimension"]

MAX_STEPS = 50_000_000  # a step is one operation on a short bitset; this many take some seconds
MAX_ROWS = 2**15  # the search may hold as many bitsets as there are rows
MAX_TERMS = 100_000


def vc_dimension(matrix: ArrayLike, *, max_steps: int = MAX_STEPS) -> int:
    """The largest number of columns on which the rows show every labelling.

    The answer is exact. No fast method is known for all matrices, so a search that passes
    `max_steps` stops with a ValueError.

    >>> vc_dimension([[0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]])  # thresholds
    1
    """
    return len(shattered_set(matrix, max_steps=max_steps))


def shattered_set(matrix: ArrayLike, *, max_steps: int = MAX_STEPS) -> tuple[int, ...]:
    """A largest shattered set of columns, as indices from 0. The limit is `vc_dimension`'s.

    >>> shattered_set([[0, 1, 0], [0, 1, 1], [1, 1, 0], [1, 1, 1]])
    (0, 2)
    """
    return ShatterSearch(max_steps).largest(as_matrix(matrix))


class ShatterSearch:
    """A depth-first search for shattered columns, with one budget for all its matrices.

    The columns chosen so far sort the rows into groups, one for each labelling. If j more columns
    are to follow, each group needs at least 2^j rows. That test discards most columns early.
    Groups and columns are bitsets of rows, so it costs one `&` and one bit count.
    """

    def __init__(self, max_steps: int) -> None:
        self.max_steps = as_count(max_steps, "max_steps")
        self.steps = 0
        self.step_cost = 1

    def largest(self, matrix: Matrix, at_least: int = 1) -> tuple[int, ...]:
        """A largest shattered set, or () if it would have fewer than `at_least` columns."""
        matrix = matrix[distinct_rows(matrix)]
        rows = len(matrix)
        refuse_above(MAX_ROWS, rows, "different rows")
        all_rows = (1 << rows) - 1
        # A column, its copies and its complement split the rows alike, so one of them is enough.
        index_of: dict[int, int] = {}
        for index, column in enumerate(bitsets(matrix.T)):
            index_of.setdefault(min(column, column ^ all_rows), index)
        # Lopsided columns go first: they fail soonest, and later branches are then rid of them.
        columns = sorted(index_of, key=lambda column: -abs(2 * column.bit_count() - rows))
        self.step_cost = 1 + rows // 512  # long bitsets take longer
        sizes = range(rows.bit_length() - 1, at_least - 1, -1)  # m points need 2^m rows
        for size in progress(sizes, "sizes to try"):
            found = self._extend([all_rows], columns, size)
            if found:
                return tuple(sorted(index_of[column] for column in found))
        return ()

    def _extend(self, groups: list[int], columns: list[int], missing: int) -> list[int]:
        """`missing` of the columns that together shatter every group, or [] if there are none."""
        if self.steps > self.max_steps:
            raise ValueError(
                f"too large: the search for a shattered set passed the limit of "
                f"{self.max_steps:,} steps; take fewer points, or raise max_steps"
            )
        fewest = 1 << (missing - 1)
        for group in groups:
            self.steps += self.step_cost * (len(columns) + 4)
            most = group.bit_count() - fewest
            survivors = []
            for column in columns:  # plain loops: comprehensions are slower in Python 3.11
                if fewest <= (column & group).bit_count() <= most:
                    survivors.append(column)
            columns = survivors
            if len(columns) < missing:
                return []
        if missing == 1:
            return columns[:1]
        for position in range(len(columns) - missing + 1):
            column = columns[position]
            halves = []
            for group in groups:
                ones = group & column
                halves.append(ones)
                halves.append(group ^ ones)
            halves.sort(key=int.bit_count)  # small groups discard the most columns
            found = self._extend(halves, columns[position + 1 :], missing - 1)
            if found:
                return [column, *found]
        return []


def growth_function(matrix: ArrayLike, m: int, *, max_steps: int = MAX_STEPS) -> int:
    """The most labellings that the rows give to any m columns. It tries every set of m columns.

    >>> growth_function([[0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]], 2)
    3
    """
    matrix = as_matrix(matrix)
    m = as_count(m, "m", least=0)
    points = matrix.shape[1]
    if m > points:
        raise ValueError(f"m is {m}, but the matrix has only {points} columns")
    rows = set(bitsets(matrix))
    # Past 64 the count is far above any limit, and need not be computed in full.
    subsets = comb(points, min(m, points - m, 64))
    steps = subsets * (len(rows) + m) * (1 + points // 512)
    refuse_above(as_count(max_steps, "max_steps"), steps, "steps to try every set")
    best = 0
    most_possible = min(len(rows), 2**m)
    for subset in progress(combinations(range(points), m), "sets of points", subsets):
        mask = sum(1 << point for point in subset)
        best = max(best, len({row & mask for row in rows}))
        if best == most_possible:
            break
    return best


def sauer_shelah(D: int, m: int) -> int:
    """C(m, 0) + ... + C(m, D): the most labellings of m points at VC dimension D.

    >>> sauer_shelah(2, 5)
    16
    """
    D = as_count(D, "D", least=0)
    m = as_count(m, "m", least=0)
    refuse_above(MAX_TERMS, min(D, m), "binomial coefficients to add")
    refuse_above(MAX_EXACT_BITS, min(m, D * m.bit_length()), "bits that the sum may have")
    return phi(D, m)
