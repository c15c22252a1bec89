"""The search of the proofs' words, which `refute`, `shattering_table` and `verify` share.

It runs a model in floats on batches of a reduction's words. The task's answer on each is known
without asking: it is the label of the word's point.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import inf

import numpy as np
from numpy.typing import NDArray

from notes_lib.bounds.reductions import MOST_POINTS, Reduction, all_labellings
from notes_lib.bounds.screening import FloatGuess, Screen
from notes_lib.model.interface import Model
from notes_lib.model.transformer import is_definition_1
from notes_lib.runtime import progress
from notes_lib.words import Word


@dataclass(frozen=True)
class Batch:
    """What floats say about some words. Each table has a row for each labelling, and a column
    for each point. A word whose answer is not `certain` is a *close call*."""

    reduction: Reduction
    labellings: NDArray
    answers: NDArray
    certain: NDArray

    @property
    def close_calls(self) -> int:
        return self.certain.size - int(np.count_nonzero(self.certain))

    def word(self, row: int, column: int) -> Word:
        return self.reduction.word(column + 1, self.labellings[row])

    def suspects(self, most_close_calls: int) -> Iterator[Word]:
        """The words that look wrong, and the first few close calls, for `T(word)` to settle.

        They come in the table's order, so the first wrong one does not depend on how floats round.
        """
        is_suspect = self.certain & (self.answers != self.labellings)
        is_suspect.flat[np.flatnonzero(~self.certain)[:most_close_calls]] = True
        if is_suspect.any():
            entries = np.argwhere(is_suspect)
            for row, column in progress(entries, "Certifying words", len(entries)):
                yield self.word(row, column)


def search_proof(
    T: Model, reduction: Reduction, *, most: float = inf, samples: float = inf, seed: int = 0
) -> Iterator[Batch]:
    """Run T in floats on the words of at most `most` labellings, a batch at a time.

    It takes all the labellings if they are few enough, and otherwise `samples` random ones.
    """
    m = reduction.m
    screen = Screen(T, reduction) if is_definition_1(T) else FloatGuess(T, reduction)
    if m <= MOST_POINTS and 2**m <= most:
        batches = _every_labelling(m, screen.batch)
    else:
        batches = _random_labellings(m, screen.batch, min(samples, most), seed)
    for labellings in batches:
        yield Batch(reduction, labellings, *screen.answers(labellings))


def _every_labelling(m: int, batch: int) -> Iterator[NDArray]:
    for start in progress(range(0, 2**m, batch), "Trying all labellings"):
        yield all_labellings(m, start, start + batch)


def _random_labellings(m: int, batch: int, total: float, seed: int) -> Iterator[NDArray]:
    """Batches of uniformly random labellings, `total` in all. That may be infinite."""
    rng = np.random.default_rng(seed)
    starts = count(0, batch) if total == inf else range(0, int(total), batch)
    for start in progress(starts, "Trying random labellings"):
        size = int(min(batch, total - start))
        yield rng.random((size, m)) < 0.5
