"""The words on which a correct transformer has to shatter a set of points.

Alice holds the first letters of a word and Bob the rest. Her letters name a point j, his spell a
labelling delta of the points, and the task's answer on the whole word is the label of point j.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from notes_lib.runtime import refuse_above
from notes_lib.tasks import Task, alphabet_of, comp, sum2
from notes_lib.words import Letter, WordLike, as_count, as_word, shown

__all__ = ["all_labellings", "comp_word", "sum2_word"]

MOST_POINTS = 20  # the most points whose labellings are ever listed in full
MAX_SUM2_LENGTH = 10_000  # Alice's letters fill a table of n^2 / 4 entries


def comp_word(point: int, labelling: WordLike) -> tuple[int, ...]:
    """The word of Theorem 1 on which Comp is the label of `point`. Points count from 1.

    >>> comp_word(2, "011")
    (3, 2, 1, 1)
    """
    labels = as_word(labelling, (0, 1))
    [reduction] = reductions_for(comp, n=len(labels) + 1)
    return reduction.word(point, labels)


def sum2_word(alpha: WordLike, beta: WordLike, n: int | None = None) -> tuple[int, ...]:
    """The word of Theorem 2, which has an opposite pair exactly when alpha and beta share a 1.

    With k bits on each side, n is 2k, or 2k + 1 for a word that is padded with a 1.

    >>> sum2_word("101", "011")
    (2, 1, 6, 1, -4, -6)
    >>> sum2_word([1], [0], n=3)
    (2, 1, 1)
    """
    hers = as_word(alpha, (0, 1))
    his = as_word(beta, (0, 1))
    k = len(hers)
    if len(his) != k:
        raise ValueError(f"alpha has {k} bits and beta has {len(his)}; they need the same number")
    if n not in (None, 2 * k, 2 * k + 1):
        raise ValueError(f"{k} bits on each side need n = {2 * k} or {2 * k + 1}, not {shown(n)}")
    alice = [2 * i if bit else 1 for i, bit in enumerate(hers, start=1)]
    bob = [-2 * i if bit else 1 for i, bit in enumerate(his, start=1)]
    padding = [1] if n == 2 * k + 1 else []
    return (*alice, *bob, *padding)


@dataclass(frozen=True, eq=False)
class Reduction:
    """A family of words, one for each point and labelling, whose answer is that point's label."""

    alice: NDArray  # row j - 1 holds Alice's letters for point j
    bob: Callable[[NDArray], NDArray]  # from rows of labels to rows of Bob's letters
    bob_letters: Sequence[Sequence[int]]  # the letters that each of his positions may hold

    @property
    def m(self) -> int:
        """The number of points."""
        return len(self.alice)

    def word(self, point: int, labelling: WordLike) -> tuple[int, ...]:
        """Alice's letters for `point`, which counts from 1, then Bob's for `labelling`."""
        point = as_count(point, "the point", most=self.m)
        labels = np.array([as_word(labelling, (0, 1), self.m)], dtype=bool)
        return (*self.alice[point - 1].tolist(), *self.bob(labels)[0].tolist())


def comp_reduction(n: int) -> Reduction:
    """Theorem 1's n - 1 points: Alice points at a position, where Bob has put 1 or 2."""
    pointers = np.arange(2, n + 1)[:, None]

    def bob(labels: NDArray) -> NDArray:
        return np.where(labels, 1, 2)

    return Reduction(pointers, bob, bob_letters=[(1, 2)] * (n - 1))


def sum2_reduction(n: int) -> Reduction:
    """Theorem 2's n // 2 points: `sum2_word` with a single 1 in alpha, and the labels as beta."""
    k, padding = divmod(n, 2)
    evens = 2 * np.arange(1, k + 1)
    alice = np.where(np.eye(k, dtype=bool), evens, 1)

    def bob(labels: NDArray) -> NDArray:
        letters = np.where(labels, -evens, 1)
        return np.pad(letters, [(0, 0), (0, padding)], constant_values=1)

    bob_letters: list[Sequence[int]] = [(-even, 1) for even in evens.tolist()]
    if padding:
        bob_letters.append((1,))
    return Reduction(alice, bob, bob_letters)


def sum2_one_token_reduction(n: int) -> Reduction:
    """Proposition 7.3's n points: Alice holds one letter j, and Bob lists -j if its label is 1."""
    alice = np.arange(1, n + 1)[:, None]

    def bob(labels: NDArray) -> NDArray:
        filler = np.where(labels[:, -1:], -n, n)  # point n has no position of its own
        letters = np.where(labels[:, :-1], -np.arange(1, n), filler)
        all_ones = labels.all(axis=1, keepdims=True)  # which leave no room for the filler
        return np.where(all_ones, 0, letters)

    return Reduction(alice, bob, bob_letters=[(-n, -j, 0, n) for j in range(1, n)])


def has_proof(task: Task) -> bool:
    """Is this one of the two tasks that Theorems 1 and 2 cover?"""
    return task is comp or task is sum2


def require_proof(task: Task) -> None:
    """Refuse any task but the two that the theorems cover."""
    if not has_proof(task):
        name = getattr(task, "__name__", repr(task))
        raise ValueError(f"the task must be the function comp or sum2; no proof covers {name}")


def reductions_for(task: Task, n: int) -> list[Reduction]:
    """The known families for a task. The paper's comes first, and the one with most points last."""
    require_proof(task)
    n = as_count(n, "the length n", least=2)
    if task is comp:
        return [comp_reduction(n)]
    refuse_above(MAX_SUM2_LENGTH, n, "letters")
    return [sum2_reduction(n), sum2_one_token_reduction(n)]


def reductions_within(task: Task, n: int, alphabet: Sequence[Letter]) -> list[Reduction]:
    """The families whose words a model over this alphabet can read. There may be none."""
    if has_proof(task) and 2 <= n <= MAX_SUM2_LENGTH and not missing_letters(task, n, alphabet):
        return reductions_for(task, n)
    return []


def missing_letters(task: Task, n: int, alphabet: Sequence[Letter]) -> list[int]:
    """The letters of the task at length n that the alphabet lacks."""
    known = alphabet if isinstance(alphabet, range) else set(alphabet)
    return [letter for letter in alphabet_of(task, n) if letter not in known]


def all_labellings(m: int, start: int = 0, stop: int | None = None) -> NDArray:
    """Rows `start` to `stop` of the table of all labellings of m points, from 0...0 to 1...1.

    >>> all_labellings(2).astype(int).tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    refuse_above(MOST_POINTS, m, "points whose labellings would all be listed")
    rows = np.arange(start, 2**m if stop is None else min(stop, 2**m))
    place_values = 1 << np.arange(m)[::-1]
    return (rows[:, None] & place_values) != 0
