"""Random choices that depend on SHA-256 alone, and so never change with Python or NumPy."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from notes_lib.course import seed

Item = TypeVar("Item")


class Draws:
    """The stream of choices for one student and one problem."""

    def __init__(self, student_id: str, course_key: str, problem: str) -> None:
        self._seed = seed(student_id, course_key, problem)
        self._count = 0

    def integer(self, low: int, high: int) -> int:
        """Draw an integer from `low` to `high`, both included."""
        self._count += 1
        digest = hashlib.sha256(f"{self._seed}:{self._count}".encode()).digest()
        return low + int.from_bytes(digest, "big") % (high - low + 1)

    def integers(self, low: int, high: int, count: int) -> tuple[int, ...]:
        return tuple(self.integer(low, high) for _ in range(count))

    def array(self, low: int, high: int, *shape: int) -> np.ndarray:
        """Draw an array of integers from `low` to `high`, both included."""
        return np.array(self.integers(low, high, int(np.prod(shape)))).reshape(shape)

    def choice(self, items: Sequence[Item]) -> Item:
        return items[self.integer(0, len(items) - 1)]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        left = list(items)
        return [left.pop(self.integer(0, len(left) - 1)) for _ in range(len(left))]


def trials(batch: str, problem: str) -> Draws:
    """The stream for a code problem's test inputs. Hidden tests name another batch."""
    return Draws("", batch, problem)
