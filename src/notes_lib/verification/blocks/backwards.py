"""Lower bounds on linear functions of a block's variables, by working back through its stages.

A linear function is a pair: `rows[box, k]` on the variables so far, and `constants[box, k]`. Each
step turns it into one that lies below it on the box, and reads fewer variables.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.block import Norm
from notes_lib.verification.blocks.ratios import Heads
from notes_lib.verification.blocks.rounded import SLACK, TINY, RoundedBlock
from notes_lib.verification.blocks.stages import NormPlanes, Trapped, dot, trapped


class Backwards:
    """A block's stages, trapped on some boxes. `inputs` holds samples of each stage's input."""

    def __init__(
        self, block: RoundedBlock, heads: Heads, readers: NDArray, inputs: list[NDArray]
    ) -> None:
        self.block = block
        self.heads = heads
        self.readers = readers
        self.stages: list[Trapped] = []
        for k, stage in enumerate(block.stages):
            size = inputs[k].shape[2]
            if isinstance(stage, Norm):  # for finding its axes
                self._pay(25 * len(readers) * size**2, size // 4)
            self.stages.append(trapped(stage, _InputOf(self, k), inputs[k]))

    def leads(self, winners: NDArray, losers: NDArray) -> tuple[NDArray, NDArray]:
        """Rows on the heads and constants: where one is positive, its winner's logit is larger.

        After a last norm only the sign matters, so they bound the lead times that norm's divisor.
        If the divisor is 0 then so is that product, and the word is not proved.
        """
        logits = self.block.maps[-1]
        bias = logits.bias[self.readers]
        rows = logits.weights[winners] - logits.weights[losers]
        constants = np.take_along_axis(bias, winners, 1) - np.take_along_axis(bias, losers, 1)
        constants -= logits.error[winners] + logits.error[losers]
        last = len(self.stages) - 1
        if self.stages and isinstance(norm := self.stages[last], NormPlanes):
            earlier, outputs = np.dsplit(rows, [self.block.maps[last].weights.shape[1]])
            if not earlier.any():
                on_input, lowest = norm.cleared(outputs, constants)
                rows, constants = self.through_map(last, on_input)
                return self.to_heads(last, rows, _sum_below(constants, lowest))
        return self.to_heads(last + 1, rows, constants)

    def through_map(self, k: int, rows: NDArray) -> tuple[NDArray, NDArray]:
        """From rows on the input of stage k to a function of the variables before it."""
        affine = self.block.maps[k]
        self._pay(rows.size, affine.weights.shape[1])
        on_variables = rows.reshape(-1, rows.shape[2]) @ affine.weights
        constants = dot(rows, affine.bias[self.readers]) - abs(rows) @ affine.error - TINY
        return on_variables.reshape(*rows.shape[:2], -1), constants

    def to_heads(self, k: int, rows: NDArray, constants: NDArray) -> tuple[NDArray, NDArray]:
        """From a function of the variables before stage k to a function of the heads alone."""
        for j in reversed(range(k)):
            start = self.block.maps[j].weights.shape[1]
            on_input, offsets = self.stages[j].below(rows[..., start:])
            more_rows, more_constants = self.through_map(j, on_input)
            rows = rows[..., :start] + more_rows
            rounding = SLACK * (abs(rows) @ self.block.sizes[:start])
            constants = _sum_below(constants, offsets, more_constants, -rounding)
        return rows, constants

    def least(self, k: int, rows: NDArray, constants: NDArray) -> NDArray:
        """A lower bound on a function of the variables before stage k."""
        return self.least_on_heads(*self.to_heads(k, rows, constants))

    def least_on_heads(self, rows: NDArray, constants: NDArray) -> NDArray:
        return _sum_below(self.heads.least(rows), constants)

    def _pay(self, entries: int, products_each: int) -> None:
        self.heads.budget.spend(150 + entries * (100 + products_each) // 20_000)


class _InputOf(NamedTuple):
    """The `Input` of stage k."""

    backwards: Backwards
    k: int

    def least(self, rows: NDArray) -> NDArray:
        return self.backwards.least(self.k, *self.backwards.through_map(self.k, rows))

    def ranges(self) -> tuple[NDArray, NDArray]:
        affine = self.backwards.block.maps[self.k]
        bias = affine.bias[self.backwards.readers]
        rows = np.vstack([affine.weights, -affine.weights])
        constants = np.hstack([bias - affine.error, -bias - affine.error])
        least = self.backwards.least(self.k, np.tile(rows, (len(bias), 1, 1)), constants)
        low, negated_high = np.hsplit(least, 2)
        return low, -negated_high


def _sum_below(*terms: NDArray) -> NDArray:
    """A float that is at most the exact sum. If a term is infinite, it is NaN or -∞."""
    return reduce(np.add, terms) - SLACK * reduce(np.add, map(np.abs, terms)) - TINY
