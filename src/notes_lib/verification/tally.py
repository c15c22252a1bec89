"""The count of words that are proved right or wrong, for each answer of the task."""

from collections import Counter
from typing import NamedTuple

from numpy.typing import NDArray

from notes_lib.verification.goal import LEFT_OUT


class Counts(NamedTuple):
    """Of some words, those that are proved right, those proved wrong, and the rest."""

    right: int
    wrong: int
    open: int


class Tally:
    """Of `size` words, by the task's answer: those `listed` so far, proved `right`, and `wrong`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.listed: Counter[int] = Counter()
        self.right: Counter[int] = Counter()
        self.wrong: Counter[int] = Counter()

    @property
    def total(self) -> int:
        """The number of words that are not known to be left out."""
        return self.size - self.listed[LEFT_OUT]

    @property
    def open(self) -> int:
        return self.total - self.right.total() - self.wrong.total()

    @property
    def unlisted(self) -> int:
        return self.size - self.listed.total()

    def include_wrong(self, answer: int) -> None:
        """Count one wrong word with this answer, unless it may have been counted already."""
        self.wrong[answer] = max(self.wrong[answer], 1)
        self.listed[answer] = max(self.listed[answer], self.right[answer] + 1)

    def by_answer(self, classes: int) -> dict[int | None, Counts]:
        """The counts for each answer, and under None the words whose answer was not asked for."""
        counts: dict[int | None, Counts] = {}
        for answer, listed in sorted(self.listed.items()):
            right, wrong = self.right[answer], self.wrong[answer]
            if listed and answer != LEFT_OUT:
                key = bool(answer) if classes == 2 else answer
                counts[key] = Counts(right, wrong, listed - right - wrong)
        if self.unlisted:
            counts[None] = Counts(0, 0, self.unlisted)
        return counts


def add(counter: Counter[int], answers: NDArray, sizes: NDArray) -> None:
    """Count `sizes[k]` more words under `answers[k]`, for each k."""
    for answer in set(answers.tolist()):
        counter[answer] += int(sizes[answers == answer].sum())
