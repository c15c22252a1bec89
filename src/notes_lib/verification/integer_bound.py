"""The bound for Definition 1: intervals (Lemma 14.2) and then lines (Lemma 14.4), in integers.

`low` and `high` bound the first layer's sums over each box.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain, compress
from math import log2
from operator import not_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.boxes import Boxes
from notes_lib.verification.budget import Budget
from notes_lib.verification.lines import linear_bound
from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.parts import Case, Part, count_words
from notes_lib.verification.referee import CLOSE_CALL
from notes_lib.verification.search import Findings
from notes_lib.verification.shares import Shares
from notes_lib.words import Letter

FEW_PARTS = 16  # too few for joining the idle ones to pay
BATCH_STEPS = 20_000
STEPS_TO_START_A_BATCH = 600
CLOSE_CALLS = 32  # after so many, the shares are rounded more finely


class Ranges(NamedTuple):
    """The shares of the sets of options. Each array has a row for each set."""

    low: NDArray  # the least and the largest share in each neuron
    high: NDArray
    scale: NDArray  # high - low is about 2^scale * width, which cannot overflow a float
    width: NDArray


class IntegerBound:
    """A `Bound` from a model's shares. `values[option]` holds those of an option."""

    few_choices = 1
    is_breadth_first = False  # `_sums` is quick when neighbouring boxes are alike

    def __init__(
        self, shares: Shares, cases: list[Case], alphabet: Sequence[Letter], budget: Budget
    ) -> None:
        self.shares = shares
        self.alphabet = alphabet
        self.budget = budget
        self.close_calls = 0
        self._start(cases)
        has_many_parts = self.sets.whole.shape[1] > FEW_PARTS
        if has_many_parts and self.sets.graphs is None and not shares.error.any():
            self._fix_idle_parts()

    def batch(self) -> int:
        return 1 + BATCH_STEPS * self._patience() // sum(self._costs())

    def examine(self, boxes: Boxes) -> Findings:
        self._update()
        by_intervals, by_lines = self._costs()
        self.budget.spend(STEPS_TO_START_A_BATCH * self._patience() + len(boxes) * by_intervals)
        low, high = self._intervals(boxes)
        least, most = self.shares.output_between(low, high)
        right = np.where(boxes.answers, least > 0, most <= 0)
        wrong = np.where(boxes.answers, most <= 0, least > 0)
        if right.all():
            return Findings.all_right(len(boxes))

        left = boxes[~right]
        if by_lines:
            self.budget.spend(len(left) * by_lines)
            proved, worst = linear_bound(self.shares, self.values, left, low[~right], high[~right])
            right[~right] = proved
            worst = worst[~proved]
        else:
            worst = left.cheapest_word(np.zeros(left.options.shape))
        numbers = boxes.numbers[~right]
        parts = self._widest_parts(numbers, low[~right], high[~right])
        halves = [self._halves(number) for number in numbers[range(len(parts)), parts].tolist()]
        return Findings(right, wrong[~right], worst, parts, np.array(halves, int).reshape(-1, 2))

    def answers(self, cases: NDArray, chosen: NDArray) -> NDArray:
        self._update()
        self.budget.spend(len(cases) * self.shares.slowness * (1 + self.values[0].size // 100))
        answers = self.shares.answers_from(_sums(self.values, chosen))
        self.close_calls += int((answers == CLOSE_CALL).sum())
        return answers

    def _start(self, cases: list[Case]) -> None:
        self.sets = OptionSets(cases, self.alphabet, lambda *t: self.shares.row[t], self.budget)
        self._halves = cache(self._cut)
        self._tabulate()

    def _tabulate(self) -> None:
        """Make `values` and `ranges` anew."""
        table = self.shares.table
        sums = [table[list(option.tokens)].sum(axis=0) for option in self.sets.options]
        self.values = np.array(sums).astype(table.dtype)
        self.ranges = self._ranges_from(0)

    def _update(self) -> None:
        """Add the new sets to `ranges`, and round more finely if close calls have been many."""
        if self.close_calls > CLOSE_CALLS and self.shares.can_refine:
            self.shares.round(fine=True)
            self._tabulate()
        if len(self.ranges.low) < len(self.sets.length):
            new = self._ranges_from(len(self.ranges.low))
            self.ranges = Ranges(*map(np.concatenate, zip(self.ranges, new, strict=True)))

    def _ranges_from(self, first: int) -> Ranges:
        """The ranges of the sets from number `first` on."""
        members, length = self.sets.members[first:], self.sets.length[first:]
        self.budget.spend(len(length) * (10 + members.shape[1] * self.values.shape[1] // 50))
        sets = [row[:size] for row, size in zip(members, length, strict=True)]
        low = np.array([self.values[s].min(axis=0) for s in sets])
        high = np.array([self.values[s].max(axis=0) for s in sets])
        widest = np.maximum((high - low).max(axis=1), 1)
        scale = np.where(length > 1, [log2(x) for x in widest.tolist()], -np.inf)
        return Ranges(low, high, scale, ((high - low) / widest[:, None]).astype(np.float32))

    def _intervals(self, boxes: Boxes) -> tuple[NDArray, NDArray]:
        if self.sets.graphs is None:
            low = _sums(self.ranges.low, boxes.numbers)
            return low, _sums(self.ranges.high, boxes.numbers) + self.shares.error
        shares = self.values[boxes.options]
        return boxes.least(shares), boxes.most(shares) + self.shares.error

    def _widest_parts(self, numbers: NDArray, low: NDArray, high: NDArray) -> NDArray:
        """In each box, the part whose set most widens the neurons that matter."""
        # A neuron that is off does not matter, and one that is on matters less than an unsure one.
        matter = np.where(high > 0, np.where(low < 0, 1, 0.1), 0).astype(np.float32)
        effect = (self.ranges.width[numbers] @ matter[:, :, None])[:, :, 0]
        return (self.ranges.scale[numbers] + np.log2(effect + 2.0**-100)).argmax(axis=1)

    def _cut(self, number: int) -> list[int]:
        """Cut a set in two, across the direction of its most outlying option, and number both."""
        members = self.sets.members[number, : self.sets.length[number]]
        cut = 1
        if len(members) > 2:
            points = self.values[members] - self.ranges.low[number]
            points = (points / max(1, points.max())).astype(float)
            points -= points.mean(axis=0)
            outlier = points[(points**2).sum(axis=1).argmax()]
            along = points @ outlier
            middle = (along.max() + along.min()) / 2
            cut = np.clip((along < middle).sum(), 1, len(members) - 1)
            members = members[np.argsort(along, kind="stable")]
        return [self.sets.number(half.tolist()) for half in (members[:cut], members[cut:])]

    def _fix_idle_parts(self) -> None:
        """Start again with each case's idle parts fixed and joined, if every case has many.

        A part is idle if it moves only neurons that are off in its whole case. The output does
        not depend on it, so one option will do.
        """
        sets = self.sets.whole[:, 1:]
        moves = self.ranges.high > self.ranges.low
        may_be_on = _sums(self.ranges.high, sets) > 0
        idle = np.array([~(moves[row] @ on) for row, on in zip(sets, may_be_on, strict=True)])
        moves_any = moves.sum(axis=1) > 0  # a part that moves nothing costs little as it is
        share_saved = (idle & moves_any[sets]).mean(axis=1)
        if share_saved.min() >= 0.5:
            self.budget.spend(idle.size)
            self._start(list(map(_joined, self.sets.cases, idle.tolist())))

    def _patience(self) -> int:
        """How many times as long a batch takes to start, if it must walk through a graph."""
        return 1 if self.sets.graphs is None else 1 + self.sets.graphs.shape[1] // 3

    def _costs(self) -> tuple[int, int]:
        """The steps that one box takes by intervals, and by lines; 0 if lines are not used."""
        parts = self.sets.whole.shape[1]
        options = self.sets.members.shape[1]
        neurons = self.values.shape[1]
        slowness = self.shares.slowness
        edges = 0 if self.sets.graphs is None else self.sets.graphs[0].size
        arithmetic = sum(M.size + 20 * M.shape[1] for M in self.shares.layers) * slowness
        by_intervals = 2 + (parts * neurons + arithmetic + edges * (neurons + 8) * slowness) // 200
        by_lines = 4 + (self.values.size + 20 * (parts * (options + 4) + edges)) * slowness // 400
        fewest_boxes = 5 if slowness == 1 else 50  # in one batch, for lines to be worth their cost
        has_one_hidden_layer = len(self.shares.layers) == 1
        if has_one_hidden_layer and by_lines < BATCH_STEPS * self._patience() // fewest_boxes:
            return by_intervals, by_lines
        return by_intervals, 0


def _joined(case: Case, idle: list[bool]) -> Case:
    """The case with its idle parts joined into one, whose only option stands for all of theirs."""
    fixed = list(compress(case.parts, idle))
    positions = tuple(chain.from_iterable([part.positions for part in fixed]))
    letters = tuple(chain.from_iterable([part.options[0] for part in fixed]))
    joined = Part(positions, [letters], weight=count_words(fixed))
    return case._replace(parts=[joined, *compress(case.parts, map(not_, idle))])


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
