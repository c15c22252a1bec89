"""With one hidden layer, replace each ReLU by a line, and the parts decouple (Lemma 14.4).

Floats choose the slopes. Any slopes give a true bound, and that bound is computed in integers.
"""

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.boxes import Boxes
from notes_lib.verification.shares import SLOPE, Shares

ROUNDS = 4


def linear_bound(
    shares: Shares, values: NDArray, boxes: Boxes, low: NDArray, high: NDArray
) -> tuple[NDArray, NDArray]:
    """Which boxes are proved right, and in each part of each box the option that looks worst.

    `values[option]` holds an option's shares, and the neurons' sums lie between `low` and `high`.
    The *margin* is the output, negated if the answer is no.
    """
    signs = shares.layers[0] * np.where(boxes.answers, 1, -1)[:, None]
    slopes, worst = _choose_slopes(values, boxes, signs, low, high)

    # A neuron that adds is at least slope x. One that subtracts is at most slope x + gap.
    gaps = np.maximum(np.maximum(-slopes * low, (SLOPE - slopes) * high), 0)
    lost = np.where(signs < 0, gaps + slopes * shares.error, 0)
    margin = _least(boxes, (signs * slopes) @ values.T) - lost.sum(axis=1)

    # Or else ReLU(x + y) <= ReLU(x) + ReLU(y), which is sharp for neurons that count letters.
    apart = (signs < 0) & (low < 0) & (high > 0)
    costs = (signs * slopes * ~apart) @ values.T - SLOPE * apart @ np.maximum(values, 0).T
    lost = np.where(apart, SLOPE * shares.error, lost)
    margin = np.maximum(margin, _least(boxes, costs) - lost.sum(axis=1))
    return np.where(boxes.answers, margin > 0, margin >= 0), worst


def _least(boxes: Boxes, costs: NDArray) -> NDArray:
    """For each box, the least total of `costs[box, option]` over a word."""
    return boxes.least(_by_slot(boxes, costs))


def _by_slot(boxes: Boxes, costs: NDArray) -> NDArray:
    """Look up `costs[box, option]` for the option in each slot."""
    return costs.take(boxes.options + costs.shape[1] * np.arange(len(costs))[:, None])


def _choose_slopes(
    values: NDArray, boxes: Boxes, signs: NDArray, low: NDArray, high: NDArray
) -> tuple[NDArray, NDArray]:
    """Choose a slope for each box and neuron, in 1024ths, and find each part's worst option.

    It starts from the chords, and in each round tilts the lower lines towards the ReLU at the
    worst word. It computes in floats, since any slopes give a true bound.
    """
    unit = max(1, np.abs(values).max())
    shares, bottom, top = ((x / unit).astype(np.float32) for x in (values, low, high))
    signs = signs.astype(np.float32)
    unsure = (low < 0) & (high > 0)
    width = np.maximum(top - bottom, 1e-30)
    slopes = np.where(unsure, top / width, high > 0)
    best = slopes.copy()
    best_margin = np.full(len(signs), -np.inf)
    for done in range(ROUNDS):
        worst = boxes.cheapest_word(_by_slot(boxes, (signs * slopes) @ shares.T))
        sums = shares[worst].sum(axis=1)
        margin = (signs * slopes * sums).sum(axis=1)
        better = margin > best_margin
        best[better] = slopes[better]
        best_margin[better] = margin[better]
        tilted = np.clip(slopes + sums / width / (1 + done), 0, 1)
        slopes = np.where(unsure & (signs > 0), tilted, slopes)
    whole_slopes = np.rint(best * SLOPE).astype(np.int64).clip(0, SLOPE)
    return whole_slopes.astype(values.dtype), worst
