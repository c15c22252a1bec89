"""The split-VC dimension of a task: its VC dimension under the best split of the positions."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.bounds.matrices import Matrix
from notes_lib.bounds.vc import MAX_STEPS, ShatterSearch
from notes_lib.runtime import progress, refuse_above
from notes_lib.tasks import answer_of
from notes_lib.words import as_alphabet, as_count, as_tuple

__all__ = ["SplitVC", "split_matrix", "split_vc_dimension"]

MAX_LENGTH = 20
MAX_WORDS = 2**20
MAX_ENTRIES_IN_ALL_SPLITS = 2**26

Task = Callable[[Any], object]


class SplitVC(NamedTuple):
    """A split-VC dimension and its witness.

    Alice holds `positions`, counted from 1. Each of the `points` is a way to fill them, and Bob
    can give the points any labelling by the way he fills the rest.

    >>> SplitVC(dimension=2, positions=(1,), points=((2,), (3,))).positions
    (1,)
    """

    dimension: int
    positions: tuple[int, ...]
    points: tuple[tuple[Any, ...], ...]


def split_vc_dimension(
    task: Task,
    n: int,
    alphabet: Iterable[Any],
    *,
    max_steps: int = MAX_STEPS,
    positions: Iterable[int] | None = None,
) -> SplitVC:
    """The largest VC dimension over all splits, with a witness in which Alice holds the least.

    `task` is any function from a word, given as a tuple, to 0 or 1. It is run once on every word.
    With `positions`, only the split that gives those to Alice is tried, which reaches larger n.

    >>> split_vc_dimension(lambda a: a[a[0] - 1] == 1, 4, range(1, 5))  # Comp
    SplitVC(dimension=3, positions=(1,), points=((2,), (3,), (4,)))
    >>> split_vc_dimension(lambda a: a[a[0] - 1] == 1, 4, range(1, 5), positions=[2]).dimension
    1
    """
    n, letters = _as_words(n, alphabet)
    if positions is None:
        entries = max(len(letters), 2) ** n * 2**n  # with one letter, the splits still take time
        what = "entries in the matrices of all splits (`positions` chooses one)"
        refuse_above(MAX_ENTRIES_IN_ALL_SPLITS, entries, what)
        splits = [split for size in range(1, n) for split in combinations(range(1, n + 1), size)]
    else:
        splits = [_as_positions(positions, n)]
        if not 0 < len(splits[0]) < n:
            raise ValueError("each player needs at least one position")
    search = ShatterSearch(max_steps)
    answers = _answers(task, n, letters)
    best = SplitVC(0, splits[0], ())
    for split in progress(splits, "splits"):
        columns = search.largest(_fold(answers, split), at_least=best.dimension + 1)
        if columns:
            fillings = list(product(letters, repeat=len(split)))
            best = SplitVC(len(columns), split, tuple(fillings[c] for c in columns))
    return best


def split_matrix(
    task: Task, n: int, alphabet: Iterable[Any], positions: Iterable[int]
) -> NDArray[np.int_]:
    """The task's answers, with a column for each way to fill Alice's `positions` (counted from 1)
    and a row for each way to fill the rest. Both come in dictionary order.

    >>> split_matrix(lambda a: a == a[::-1], 3, [0, 1], positions=[1]).tolist()
    [[1, 0], [0, 1], [1, 0], [0, 1]]
    """
    n, letters = _as_words(n, alphabet)
    chosen = _as_positions(positions, n)
    return _fold(_answers(task, n, letters), chosen).astype(int)


def _as_positions(positions: Iterable[int], n: int) -> tuple[int, ...]:
    """Check Alice's positions, and sort them."""
    chosen = sorted(as_count(i, "a position") for i in as_tuple(positions, "positions"))
    if len(set(chosen)) < len(chosen) or any(i > n for i in chosen):
        raise ValueError(f"positions must be distinct and from 1 to {n}, but they are {chosen}")
    return tuple(chosen)


def _as_words(n: int, alphabet: Iterable[Any]) -> tuple[int, Sequence[Any]]:
    """Check a length and an alphabet, whose words must be few enough to list."""
    n = as_count(n, "n", least=2)
    refuse_above(MAX_LENGTH, n, "positions to split")
    letters = as_alphabet(alphabet)
    refuse_above(MAX_WORDS, len(letters) ** n, "words to list")
    return n, letters


def _answers(task: Task, n: int, letters: Sequence[Any]) -> NDArray[np.bool_]:
    """The task's answer on every word, in an array with one axis for each position."""
    words = progress(product(letters, repeat=n), "words", len(letters) ** n)
    return np.array([answer_of(task, word) for word in words]).reshape((len(letters),) * n)


def _fold(answers: NDArray[np.bool_], positions: Sequence[int]) -> Matrix:
    """The answers as a matrix: a column for each filling of `positions`, a row for the rest."""
    alice = [i - 1 for i in positions]
    bob = [axis for axis in range(answers.ndim) if axis not in alice]
    return answers.transpose(bob + alice).reshape(-1, len(answers) ** len(alice))
