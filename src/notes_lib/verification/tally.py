"""The count of words that are proved right or wrong, for each answer of the task."""

from collections import Counter
from typing import NamedTuple

from numpy.typing import NDArray

from notes_lib.verification.parts import LEFT_OUT


class Counts(NamedTuple):
    """Of some words, those that are proved right, those proved wrong, and the rest."""

    right: int
    wrong: int
    open: int


class Tally:
    """By the task's answer: the words `listed` so far, and those proved `right` and `wrong`."""

    def __init__(self, all_words: int) -> None:
        self._all_words = all_words
        self.listed: Counter[int] = Counter()
        self.right: Counter[int] = Counter()
        self.wrong: Counter[int] = Counter()

    @property
    def total(self) -> int:
        """The number of words that are not known to be left out."""
        return self._all_words - self.listed[LEFT_OUT]

    @property
    def open(self) -> int:
        return self.total - self.right.total() - self.wrong.total()

    def by_answer(self) -> dict[int | None, Counts]:
        """The counts for each answer, and under None the words whose answer was not asked for."""
        counts: dict[int | None, Counts] = {}
        for answer, listed in sorted(self.listed.items()):
            right, wrong = self.right[answer], self.wrong[answer]
            if listed and answer != LEFT_OUT:
                counts[answer] = Counts(right, wrong, listed - right - wrong)
        if unlisted := self._all_words - self.listed.total():
            counts[None] = Counts(0, 0, unlisted)
        return counts


def add(counter: Counter[int], answers: NDArray, sizes: NDArray) -> None:
    """Count `sizes[k]` more words under `answers[k]`, for each k."""
    for answer in set(answers.tolist()):
        counter[answer] += int(sizes[answers == answer].sum())
