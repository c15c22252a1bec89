"""A ratio lies above a plane (Lemma 14.8), and so a linear function of the heads above a sum.

Here and in the files beside this one, `rows[box, k]` is the k-th linear function on a box.
"""

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.blocks.rounded import LEAST, MAX_SIZE, SLACK, TINY, RoundedBlock
from notes_lib.verification.boxes import Boxes
from notes_lib.verification.budget import Budget

ENTRIES_AT_ONCE = 2**18
FEWEST_ROWS = 48  # at a time, since NumPy is slow along a short last axis
MAX_ROUNDS = 3


def plane_below_ratio(least: NDArray, low: NDArray, high: NDArray) -> tuple[NDArray, NDArray]:
    """A pair (tilt, drop) with D / p ≥ D / high + tilt·p − drop, if D ≥ least and low ≤ p ≤ high.

    This is Lemma 14.8, multiplied out: with δ = max(−least, 0), tilt = δ / (low·high) and drop =
    δ / low. The drop is raised for rounding in the terms tilt·p and drop, each at most δ / low.
    """
    drop = np.maximum(-least, 0) / np.where(low >= LEAST, low, np.nan)
    return drop / high, drop * (1 + 8 * SLACK) + TINY


class Heads:
    """Lower bounds on linear functions of the heads' outputs, over some boxes.

    `shares[box, slot, head]` holds an option's numerator N and then its weight p, and
    `samples[box, word, head]` holds the head's outputs on some words.
    """

    def __init__(
        self, block: RoundedBlock, boxes: Boxes, shares: NDArray, samples: NDArray, budget: Budget
    ) -> None:
        self.block = block
        self.boxes = boxes
        self.budget = budget
        self.shares = shares
        self.by_head = np.ascontiguousarray(shares.swapaxes(1, 2))
        self.samples = samples.swapaxes(1, 2)
        self.low = boxes.least(shares[..., -1])[:, :, None] * (1 - SLACK)
        self.high = boxes.most(shares[..., -1])[:, :, None] * (1 + SLACK)
        # The more the denominators vary, the more it pays to find a good k.
        doublings = np.log2(np.fmin(abs(self.high / self.low), 2**MAX_ROUNDS)).max(axis=1).mean()
        self.rounds = round(doublings)

    def least(self, rows: NDArray) -> NDArray:
        """A lower bound on each row times the outputs."""
        at_once = max(FEWEST_ROWS, ENTRIES_AT_ONCE // self.shares[..., 0].size)
        sums = (self.sum_below(rows[:, k : k + at_once]) for k in range(0, rows.shape[1], at_once))
        return np.hstack([self.boxes.least(costs) + constant for costs, constant in sums])

    def sum_below(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        """Costs `[box, slot, row]` and constants, whose total on a word is below the row's value.

        With c for the row's part in one head, c·N / p is k + D / p, where D = c·N − kp. The terms
        of D add up to at most 2·size·p in absolute value, so rounding them moves D / p by at most
        SLACK·size, however small p is. The terms of the plane add up to at most 2·size + drop.
        As the length is at most MAX_SIZE, no cost overflows, so a minimum cannot hide an infinity.
        """
        boxes, slots, heads, width = self.shares.shape
        sums = rows.shape[1] * (1 + heads * (1 + self.rounds))
        products = boxes * sums * width * (slots + 300)
        self.budget.spend(self.boxes.steps(sums, 2 + self.rounds) + products // 20_000)
        columns = np.empty((boxes, heads, width, rows.shape[1]))
        columns[:, :, :-1] = rows.reshape(boxes, -1, heads, width - 1).transpose(0, 2, 3, 1)
        length = abs(columns[:, :, :-1]).sum(axis=2)
        size = np.where(length <= MAX_SIZE, length, np.nan) * self.block.head_size[:, None]
        k, least = self._near_least_ratio(columns, size)
        tilt, drop = plane_below_ratio(least, self.low, self.high)
        columns /= self.high[:, :, None]
        columns[:, :, -1] += tilt
        costs = self.shares.reshape(boxes, slots, -1) @ columns.reshape(boxes, heads * width, -1)
        allowance = length * self.block.head_error[:, None] + 8 * SLACK * size
        return costs, (k - drop - allowance).sum(axis=1)

    def _near_least_ratio(self, columns: NDArray, size: NDArray) -> tuple[NDArray, NDArray]:
        """Choose each k, write −k as the last entry of its column, and give k and the least D.

        Any k is sound, and the least ratio itself is best. That is the root of the least D as a
        function of k, so this starts from the samples and goes on by the secant method.
        """

        def with_least_sum(k: NDArray) -> tuple[NDArray, NDArray]:
            k = np.fmin(np.fmax(k, -size), size)
            columns[:, :, -1] = -k
            return k, self.boxes.least((self.by_head @ columns).swapaxes(1, 2))

        k, least = with_least_sum((self.samples @ columns[:, :, :-1]).min(axis=2))
        slope = np.sqrt(self.low) * np.sqrt(self.high)
        for _ in range(self.rounds):
            next_k, next_least = with_least_sum(k + least / slope)
            slope = np.fmin(np.fmax((next_least - least) / (k - next_k), self.low), self.high)
            k, least = next_k, next_least
        return k, least
