"""A block as plain floats, with what must be allowed for rounding.

The rule for this folder: a formula of +, − and × in which no number passes through more than 2¹⁶
roundings errs by at most about SLACK / 2 times the same formula with every term made positive.
The longest chain here has about 3·MAX_TERMS roundings. Each step subtracts SLACK times a bound on
the positive formula, and the spare half pays for rounding in that allowance. A quotient or a root
of floats is one rounding. Underflow is covered by TINY, since sizes lie between 1 and MAX_SIZE,
and no divisor is below LEAST. NaN stands for "no bound", and spreads.

Sizes and errors hold on the *usable* words: those whose rounded weights add up to LEAST or more in
each head, and whose norms are defined. A box with any other word gets NaN, even for a row of zeros.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.block import Affine, Block, Gate, Neurons, Norm, NotABlock
from notes_lib.model.block_outputs import readers_of
from notes_lib.model.enclosures import Enclosure, concatenate

SLACK = 2.0**-36
TINY = 2.0**-200
LEAST = 2.0**-750
FLOOR = 2.0**-800  # so that this much for each position is below LEAST
MAX_SIZE = 2.0**100
MAX_TERMS = 2**14  # variables, inputs of a stage, or positions


class Map(NamedTuple):
    """The real input is within `error` of `weights @ x + bias[reader]`, on a usable word.

    `size` bounds the input, and also that expression with every term made positive. `error` has
    room for 2·SLACK·size more, which pays for the rounding when a row is multiplied by the map.
    """

    weights: NDArray
    bias: NDArray
    error: NDArray
    size: NDArray


class RoundedBlock:
    """`maps` has the input of each stage, and then the logits. `sizes` bounds each variable.

    `shares[reader, token, head]` holds a token's numerator and then its weight. Token 0 adds
    nothing. On a word whose rounded weights add up to LEAST or more in head h, the ratio of the
    rounded sums is within `head_error[h]` of the head's real output.
    """

    def __init__(self, block: Block) -> None:
        self.exact = block
        self.stages = block.stages
        readers, self.n, self.letters, heads, width = block.numerators.shape
        both = np.concatenate([block.numerators.mid, block.weights.mid[..., None]], axis=-1)
        tokens = both.reshape(readers, self.n * self.letters, heads, width + 1)
        self.shares = np.pad(tokens, [(0, 0), (1, 0), (0, 0), (0, 0)])
        self.head_size, self.head_error = _head_bounds(block.weights, block.numerators)

        self.sizes = np.repeat(self.head_size, width)
        self.maps = []
        for stage in block.stages:
            self.maps.append(_rounded(stage.input, self.sizes))
            self.sizes = np.append(self.sizes, _output_sizes(stage, self.maps[-1].size))
        self.maps.append(_rounded(_with_two_or_more(block.logits), self.sizes))

        offsets = [stage.offset for stage in block.stages if isinstance(stage, Norm)]
        sizes = np.concatenate([self.sizes, offsets, *(m.size for m in self.maps)])
        if not (sizes <= MAX_SIZE).all():
            raise NotABlock("some of its values may be undefined, or above 2^100")
        if max(self.n, len(self.sizes), *(len(m.size) for m in self.maps)) > MAX_TERMS:
            raise NotABlock(f"it has more than {MAX_TERMS:,} values after attention")

    def steps(self, words: int) -> int:
        """The cost of certifying so many words."""
        entries = self.n * self.shares[0, 0].size + 12 * sum(len(m.size) for m in self.maps)
        products = sum(m.weights.size for m in self.maps)
        return 200 + words * (entries + products // 25) // 400

    def token(self, i: int, place: int) -> int:
        """The token at position i, counted from 1, whose letter has this place in the alphabet."""
        return 1 + (i - 1) * self.letters + place

    def words_of(self, tokens: NDArray) -> NDArray:
        """From rows of tokens, in any order and with any number of zeros, to rows of places."""
        return (np.sort(tokens, axis=1)[:, -self.n :] - 1) % self.letters

    def readers_of(self, words: NDArray) -> NDArray:
        return readers_of(self.exact, words)

    def guess(self, heads: NDArray, readers: NDArray) -> Iterator[NDArray]:
        """From `heads[box, word]`, each stage's input and then the logits, in plain floats."""
        variables = heads.reshape(*heads.shape[:2], -1)
        for affine, stage in zip_longest(self.maps, self.stages):
            inputs = variables @ affine.weights.T + affine.bias[readers, None]
            yield inputs
            if stage:
                variables = np.concatenate([variables, _guess(stage, inputs)], axis=-1)


def _guess(stage: Norm | Neurons | Gate, inputs: NDArray) -> NDArray:
    match stage:
        case Norm():
            return inputs / (np.linalg.norm(inputs, axis=-1, keepdims=True) + stage.offset)
        case Neurons():
            return stage.curve(Enclosure.exact(inputs)).mid
        case Gate():
            return np.multiply(*np.split(inputs, 2, axis=-1))


@np.errstate(all="ignore")
def _head_bounds(weights: Enclosure, numerators: Enclosure) -> tuple[NDArray, NDArray]:
    """For each head, a bound on its outputs, and one on what rounding the tables does to them.

    Let e be a token's rounded weight plus FLOOR. Its numerators, real or rounded, are at most Ge,
    and rounding moves them by at most ηGe, and its weight by at most ηe. Let p ≥ LEAST be the sum
    of a word's rounded weights, so that its e add up to at most 2p. For η ≤ 1/4 the real sum is at
    least p/2. So both ratios are at most 4G, and they differ by at most 2ηG + 4G·2η.
    The SLACK in η pays for adding up the tokens of an option.
    """
    tokens = 0, 1, 2
    e = np.where(weights.mid >= 0, weights.mid, np.nan) + FLOOR
    G = np.maximum(1, (numerators.magnitude.max(axis=-1) / e).max(tokens)) * (1 + SLACK)
    eta = (np.maximum(weights.rad, numerators.rad.max(axis=-1) / G) / e).max(tokens) + SLACK
    return np.where(eta < 0.2, 4 * G, np.nan), 11 * eta * G


@np.errstate(all="ignore")
def _rounded(affine: Affine, sizes: NDArray) -> Map:
    """Round an affine map of variables that have these sizes."""
    weights, bias = affine.weights, affine.bias
    error = (weights.rad @ sizes + bias.rad.max(axis=0)) * (1 + SLACK) + TINY
    size = (abs(weights.mid) @ sizes + abs(bias.mid).max(axis=0) + error) * (1 + SLACK)
    size = np.maximum(size, 1)
    return Map(weights.mid, bias.mid, error + 2 * SLACK * size, size)


def _output_sizes(stage: Norm | Neurons | Gate, input_sizes: NDArray) -> NDArray:
    match stage:
        case Norm():
            return np.ones_like(input_sizes)
        case Neurons():
            return 2 * input_sizes  # at least the input's size plus 1
        case Gate():
            return np.multiply(*np.split(input_sizes, 2)) * (1 + SLACK)


def _with_two_or_more(logits: Affine) -> Affine:
    """Put a logit of 0 before a single one, so that the answer is always the largest."""
    if logits.weights.shape[0] > 1:
        return logits
    weights, bias = logits.weights, logits.bias
    return Affine(
        concatenate([np.zeros(weights.shape), weights], axis=0),
        concatenate([np.zeros(bias.shape), bias], axis=1),
    )
