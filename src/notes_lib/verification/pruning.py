"""Branch and bound over the words of some cases, many boxes at a time (Theorem 14.3).

A *box* allows a set of options in each part of a case. It is stored as a row of numbers: that of
its case, and then those of its sets. `low` and `high` bound the first layer's sums over a box.
"""

from collections.abc import Iterator
from itertools import chain, compress
from operator import not_

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.budget import Budget
from notes_lib.verification.lines import linear_bound
from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.parts import Case, Part, word_of
from notes_lib.verification.shares import Shares
from notes_lib.words import Word

FEW_PARTS = 16  # too few for joining the idle ones to pay
BATCH_STEPS = 20_000
STEPS_TO_START_A_BATCH = 600
CLOSE_CALLS = 32  # after so many, the shares are rounded more finely


class Search:
    """`suspects()` yields the words on which the verdict hangs. `stack` holds the open boxes."""

    stack: NDArray

    def __init__(self, shares: Shares, cases: list[Case], budget: Budget) -> None:
        self.shares = shares
        self.budget = budget
        self.answers = np.array([answer for answer, _ in cases])
        self._start([parts for _, parts in cases])
        if self.stack.shape[1] > FEW_PARTS and not shares.error.any():
            self._fix_idle_parts()

    def closed_cases(self) -> set[int]:
        """The numbers of the cases that have no open box left."""
        return set(range(len(self.cases))) - set(self.stack[:, 0].tolist())

    def suspects(self) -> Iterator[Word]:
        """Close every box, and on the way yield each word that the bounds cannot prove right."""
        close_calls = 0
        while len(self.stack):
            by_intervals, by_lines = self._costs()
            batch = 1 + BATCH_STEPS // (by_intervals + by_lines)
            boxes = self.stack[-batch:][::-1]
            rest = self.stack[:-batch]
            self.budget.spend(STEPS_TO_START_A_BATCH + len(boxes) * by_intervals)
            boxes, low, high, worst = self._unproved(boxes, by_lines)

            # Try one word of each open box: a wrong one ends the search early.
            sums = _sums(self.sets.values, worst)
            right, wrong = self._judge(boxes, sums, sums + self.shares.error)
            is_one_word = (self.sets.table.length[boxes[:, 1:]] == 1).all(axis=1)
            for k in np.flatnonzero(wrong | (is_one_word & ~right)):
                yield self._word(boxes[k, 0], worst[k])

            children = self.branch(boxes[~is_one_word], low[~is_one_word], high[~is_one_word])
            self.stack = np.vstack([rest, children[::-1]])
            close_calls += int((~right & ~wrong).sum())
            if close_calls > CLOSE_CALLS and self.shares.can_refine:
                self.shares.round(fine=True)
                self.sets.tabulate()

    def branch(self, boxes: NDArray, low: NDArray, high: NDArray) -> NDArray:
        """Cut each box in two, by halving the set that most widens the neurons that matter."""
        table = self.sets.table
        sets = boxes[:, 1:]
        # A neuron that is off does not matter, and one that is on matters less than an unsure one.
        matter = np.where(high > 0, np.where(low < 0, 1, 0.1), 0).astype(np.float32)
        effect = (table.width[sets] @ matter[:, :, None])[:, :, 0]
        log_effect = table.scale[sets] + np.log2(effect + 2.0**-100)
        columns = 1 + log_effect.argmax(axis=1)
        to_halve = boxes[np.arange(len(boxes)), columns]
        halves = [self.sets.halves(number) for number in to_halve.tolist()]
        self.sets.tabulate(first=len(table.length))
        children = np.repeat(boxes, 2, axis=0)
        children[np.arange(len(children)), np.repeat(columns, 2)] = np.ravel(halves)
        return children

    def _start(self, cases: list[list[Part]]) -> None:
        """Put one box for each case on the stack, with the first case on top."""
        self.cases = cases
        self.sets = OptionSets(self.shares, self.budget)
        self.stack = np.zeros((len(cases), 1 + max(map(len, cases))), np.int32)
        for k, parts in enumerate(cases):
            self.stack[-1 - k, : 1 + len(parts)] = [k, *map(self.sets.of_part, parts)]
        self.sets.tabulate()

    def _fix_idle_parts(self) -> None:
        """Start again with each case's idle parts fixed and joined, if every case has many.

        A part is idle if it moves only neurons that are off in its whole case. The output does
        not depend on it, so one option will do.
        """
        table = self.sets.table
        sets = self.stack[::-1, 1:]
        moves = table.high > table.low
        may_be_on = _sums(table.high, sets) > 0
        idle = np.array([~(moves[row] @ on) for row, on in zip(sets, may_be_on, strict=True)])
        moves_any = moves.sum(axis=1) > 0  # a part that moves nothing costs little as it is
        share_saved = (idle & moves_any[sets]).mean(axis=1)
        if share_saved.min() >= 0.5:
            self.budget.spend(idle.size)
            self._start([_joined(*case) for case in zip(self.cases, idle.tolist(), strict=True)])

    def _unproved(self, boxes: NDArray, by_lines: int) -> tuple[NDArray, ...]:
        """Drop the boxes that intervals prove right, and then those that lines do.

        Gives the others with their `low`, their `high` and, for each part, its worst option.
        `by_lines` is the cost of lines for one box, or 0 to do without them.
        """
        table = self.sets.table
        low = _sums(table.low, boxes[:, 1:])
        high = _sums(table.high, boxes[:, 1:]) + self.shares.error
        proved, _ = self._judge(boxes, low, high)
        boxes, low, high = boxes[~proved], low[~proved], high[~proved]
        if not by_lines or len(boxes) == 0:
            return boxes, low, high, table.members[boxes[:, 1:], 0]

        self.budget.spend(len(boxes) * by_lines)
        members = table.members[boxes[:, 1:]]
        answers = self.answers[boxes[:, 0]]
        proved, worst = linear_bound(self.shares, self.sets.values, members, answers, low, high)
        return boxes[~proved], low[~proved], high[~proved], worst[~proved]

    def _judge(self, boxes: NDArray, low: NDArray, high: NDArray) -> tuple[NDArray, NDArray]:
        """Which boxes are right on all their words, and which are wrong on all, by intervals."""
        least, most = self.shares.output_between(low, high)
        accepts = least > 0
        rejects = most <= 0
        answers = self.answers[boxes[:, 0]]
        return np.where(answers, accepts, rejects), np.where(answers, rejects, accepts)

    def _costs(self) -> tuple[int, int]:
        """The steps that one box takes by intervals, and by lines; 0 if lines are not used."""
        parts = self.stack.shape[1]
        options = self.sets.table.members.shape[1]
        values = self.sets.values
        slowness = self.shares.slowness
        arithmetic = sum(M.size + 20 * M.shape[1] for M in self.shares.layers) * slowness
        by_intervals = 2 + (parts * values.shape[1] + arithmetic) // 200
        by_lines = 4 + (values.size + 20 * parts * (options + 4)) * slowness // 400
        fewest_boxes = 5 if slowness == 1 else 50  # in one batch, for lines to be worth their cost
        has_one_hidden_layer = len(self.shares.layers) == 1
        if has_one_hidden_layer and by_lines < BATCH_STEPS // fewest_boxes:
            return by_intervals, by_lines
        return by_intervals, 0

    def _word(self, case: int, chosen: NDArray) -> Word:
        """The word of a case that takes the options with the `chosen` numbers."""
        parts = self.cases[case]
        numbers = chosen.tolist()[: len(parts)]  # the rest is padding
        return word_of(parts, list(map(self.sets.option_numbered, parts, numbers)))


def _joined(parts: list[Part], idle: list[bool]) -> list[Part]:
    """The parts of a case, with the idle ones joined into one part that has their first options."""
    fixed = list(compress(parts, idle))
    positions = tuple(chain.from_iterable([part.positions for part in fixed]))
    letters = tuple(chain.from_iterable([part.options[0] for part in fixed]))
    return [Part(positions, [letters]), *compress(parts, map(not_, idle))]


def _sums(values: NDArray, rows: NDArray) -> NDArray:
    """Compute `values[rows].sum(axis=1)`, given that `values[0]` is zero.

    Neighbouring rows differ little, so each sum is the one before it plus the few changes.
    """
    before = np.vstack([np.zeros_like(rows[:1]), rows[:-1]])
    changed = rows != before
    changes = values[rows[changed]] - values[before[changed]]
    running_total = np.vstack([values[:1], changes]).cumsum(axis=0)
    changes_so_far = changed.sum(axis=1).cumsum()
    return running_total[changes_so_far]
