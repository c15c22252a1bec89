"""Branch and bound over the words of some cases, many boxes at a time (Theorem 14.3).

There is one search. `boxes.py` gives it the sets of words, and the model's kind gives it a `Bound`.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.boxes import Boxes, boxes_of
from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.referee import CLOSE_CALL, Referee
from notes_lib.verification.tally import add

MAX_QUEUE = 2**23  # entries in the rows of the open boxes


class Findings(NamedTuple):
    """What a bound found out. It must be certain of `right` and `wrong`, and may guess the rest.

    `right` has an entry for each box, and the others have one for each box that is not right.
    """

    right: NDArray  # is the model right on all its words?
    wrong: NDArray  # is it wrong on all?
    worst: NDArray  # the options of the word that looks worst
    parts: NDArray  # a part that has more than one option
    halves: NDArray  # the numbers of two sets into which that part's set divides

    @staticmethod
    def all_right(boxes: int) -> "Findings":
        none = np.zeros((0, 2), dtype=int)
        return Findings(np.ones(boxes, dtype=bool), np.zeros(0, bool), none, none[:, 0], none)


class Bound(Protocol):
    """How one kind of model is judged on the boxes of `sets`. It pays for its own work."""

    sets: OptionSets
    few_choices: int  # a box with no more than these is tried word by word
    is_breadth_first: bool  # are boxes taken in turn? If not, a box's children come next

    def batch(self) -> int:
        """The number of boxes to take at a time."""

    def examine(self, boxes: Boxes) -> Findings:
        """Bound the model's output on each box."""

    def answers(self, cases: NDArray, chosen: NDArray) -> NDArray:
        """The certified answer, or CLOSE_CALL, on the words that take the `chosen` options."""


class Search:
    """`run` closes every box, and tells the referee. `open` holds the others, the next one last."""

    def __init__(self, bound: Bound, referee: Referee) -> None:
        self.bound = bound
        self.sets = bound.sets
        self.referee = referee
        self.open = self.sets.whole[::-1]

    def run(self, between_batches: Callable[[], None] = lambda: None) -> None:
        whole = boxes_of(self.sets, self.sets.whole)
        add(self.referee.tally.listed, whole.answers, whole.sizes())
        while len(self.open):
            batch = self.bound.batch()
            boxes = boxes_of(self.sets, self.open[-batch:][::-1])
            rest = self.open[:-batch]
            is_small = boxes.choices() <= self.bound.few_choices
            if is_small.any():
                self._try_words(boxes[is_small])
            children = boxes.rows[:0] if is_small.all() else self._bound_or_split(boxes[~is_small])
            # Bounds on the number of wrong words are best if the large boxes are closed first.
            in_turn = self.referee.is_counting or self.bound.is_breadth_first
            in_turn &= rest.size < MAX_QUEUE
            self.open = np.vstack([children[::-1], rest] if in_turn else [rest, children[::-1]])
            between_batches()

    def branch(self, rows: NDArray, parts: NDArray, halves: NDArray) -> NDArray:
        """Cut each box in two, by putting the halves of a set in its place."""
        self.sets.tabulate()
        children = np.repeat(rows, 2, axis=0)
        children[np.arange(len(children)), 1 + np.repeat(parts, 2)] = halves.ravel()
        return children

    def _bound_or_split(self, boxes: Boxes) -> NDArray:
        """Close the boxes that the bound settles, and give the children of the others."""
        found = self.bound.examine(boxes)
        _count(self.referee.tally.right, boxes[found.right])
        unproved = boxes[~found.right]
        if len(unproved) and self.referee.wrong is None:
            # Try one word of each: a wrong one ends the search early.
            answers = self.bound.answers(unproved.cases, found.worst)
            for k in np.flatnonzero((answers != unproved.answers) & (answers != CLOSE_CALL)):
                self.referee.accuse(self.sets.word(unproved.cases[k], found.worst[k]))
        is_closed = found.wrong & (self.referee.wrong is not None)
        _count(self.referee.tally.wrong, unproved[is_closed])
        is_open = ~is_closed
        return self.branch(unproved.rows[is_open], found.parts[is_open], found.halves[is_open])

    def _try_words(self, boxes: Boxes) -> None:
        """Judge each word of these boxes by itself."""
        owners, chosen = boxes.listed()
        cases = boxes.cases[owners]
        if len(cases):
            self.referee.settle(
                truths=self.sets.answers[cases],
                answers=self.bound.answers(cases, chosen),
                sizes=self.sets.sizes_of(cases, chosen),
                word=lambda k: self.sets.word(cases[k], chosen[k]),
            )


def _count(counter: Counter[int], boxes: Boxes) -> None:
    if len(boxes):
        add(counter, boxes.answers, boxes.sizes())
