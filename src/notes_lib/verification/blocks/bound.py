"""The bound for a block: trap every stage on a box, and end with one least sum (Theorem 14.10)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.blocks.backwards import Backwards
from notes_lib.verification.blocks.ratios import FEWEST_ROWS, Heads
from notes_lib.verification.blocks.rounded import RoundedBlock
from notes_lib.verification.blocks.splits import cut, effects
from notes_lib.verification.boxes import Boxes
from notes_lib.verification.budget import Budget
from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.parts import Case
from notes_lib.verification.referee import Sieve
from notes_lib.verification.search import Findings
from notes_lib.words import Letter

SAMPLES = 16  # words of each box, from which floats choose axes and slopes
MOST_BOXES_AT_ONCE = 32
MOST_ENTRIES_AT_ONCE = 2**20


class BlockBound:
    """A `Bound` for a block. The reading token must be the same on all words of a case."""

    few_choices = 128  # certifying so many words takes about as long as bounding a box
    is_breadth_first = True  # so that one hard case does not hide a wrong word in another

    def __init__(
        self,
        block: RoundedBlock,
        sieve: Sieve,
        cases: list[Case],
        alphabet: Sequence[Letter],
        budget: Budget,
    ) -> None:
        self.block = block
        self.sieve = sieve
        self.budget = budget
        place_of = {letter: place for place, letter in enumerate(alphabet)}
        self.sets = OptionSets(cases, alphabet, lambda i, c: block.token(i, place_of[c]), budget)
        longest = max(len(option.tokens) for option in self.sets.options)
        self.tokens = np.array([(*o.tokens, *[0] * longest)[:longest] for o in self.sets.options])
        first_words = self._words(self.sets.members[self.sets.whole[:, 1:], 0])
        self.readers = block.readers_of(first_words)
        self.rng = np.random.default_rng(0)

    def batch(self) -> int:
        rows = 2 * max(len(affine.size) for affine in self.block.maps)
        slots = self.block.n * self.sets.members.shape[1]
        entries = rows * len(self.block.sizes) + FEWEST_ROWS * slots * self.block.shares.shape[2]
        return int(np.clip(MOST_ENTRIES_AT_ONCE // entries, 1, MOST_BOXES_AT_ONCE))

    def answers(self, cases: NDArray, chosen: NDArray) -> NDArray:
        self.budget.spend(self.sieve.steps(len(cases)))
        return self.sieve.answers(self._words(chosen))

    @np.errstate(all="ignore")
    def examine(self, boxes: Boxes) -> Findings:
        block = self.block
        self.budget.spend(boxes.steps(4 * SAMPLES, 10) + block.steps(boxes.options.size) // 2)
        readers = self.readers[boxes.cases]
        shares = block.shares[readers[:, None, None], self.tokens[boxes.options]].sum(axis=2)
        picks = self._samples(boxes)
        sums = np.einsum("bws,bshk->bwhk", picks, shares, optimize=True)
        outputs = sums[..., :-1] / sums[..., -1:]
        inputs = list(block.guess(outputs, readers))
        heads = Heads(block, boxes, shares, outputs, self.budget)
        backwards = Backwards(block, heads, readers, inputs)

        rows, constants = backwards.leads(*_contests(boxes.answers, inputs[-1].mean(axis=1)))
        leads = backwards.least_on_heads(rows, constants)
        right = leads[:, :-1].min(axis=1) > 0
        if right.all():
            return Findings.all_right(len(boxes))

        weakest = rows[np.arange(len(boxes)), leads[:, :-1].argmin(axis=1)]
        costs, _ = heads.sum_below(weakest[:, None])
        worst = boxes.cheapest_word(np.nan_to_num(costs[..., 0]))
        moves = effects(block, boxes, shares, picks.mean(axis=1), readers)
        cuts = [cut(boxes, k, moves[k]) for k in np.flatnonzero(~right).tolist()]
        parts, halves = zip(*cuts, strict=True)
        wrong = leads[~right, -1] > 0
        return Findings(right, wrong, worst[~right], np.array(parts), np.array(halves))

    def _samples(self, boxes: Boxes) -> NDArray:
        """Some random words of each box, as an array `[box, word, slot]` of zeros and ones."""
        slots = boxes.cheapest(self.rng.random((len(self.tokens), SAMPLES))[boxes.options])
        picks = np.zeros((len(boxes), SAMPLES, boxes.options.shape[1]))
        np.put_along_axis(picks, slots, 1, axis=2)
        return picks

    def _words(self, chosen: NDArray) -> NDArray:
        """The words, as places in the alphabet, that take the `chosen` options."""
        return self.block.words_of(self.tokens[chosen].reshape(len(chosen), -1))


def _contests(answers: NDArray, usual_logits: NDArray) -> tuple[NDArray, NDArray]:
    """Winners and losers: the task's answer over each other class, and last, a rival over it."""
    answers = answers[:, None]
    others = np.arange(usual_logits.shape[1] - 1)
    others = others + (others >= answers)
    strongest = np.take_along_axis(usual_logits, others, axis=1).argmax(axis=1, keepdims=True)
    rival = np.take_along_axis(others, strongest, axis=1)
    return np.hstack([np.broadcast_to(answers, others.shape), rival]), np.hstack([others, answers])
