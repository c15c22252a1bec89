"""Comp with about 2.83 √n neurons. An addition to the paper, proved in Chapter 10."""

from math import ceil

import numpy as np

from notes_lib.model.encoding import formula
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import MAX_DIMENSION, OneLayerTransformer
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

MAX_LENGTH = 20_000


def comp_transformer(n: int, blocks: int | None = None) -> OneLayerTransformer:
    """A transformer for Comp at length n, with d = blocks and blocks + 2⌈n / blocks⌉ neurons.

    By default it takes the number of blocks that needs the fewest neurons.

    >>> T = comp_transformer(3)
    >>> T([2, 1, 3]), T([2, 3, 1]), comp_transformer(64).mlp.neurons
    (True, False, 23)
    """
    n = as_count(n, "the length n")
    refuse_above(MAX_LENGTH, n, "letters")
    d = best_blocks(n) if blocks is None else as_count(blocks, "blocks")
    if d > n:
        raise ValueError(f"blocks must be at most n = {n}, not {d}")
    refuse_above(MAX_DIMENSION, d, "blocks")
    length = ceil(n / d)  # of a block

    @formula(comp_transformer, n, d)
    def encode(i: int, letter: int) -> list[int]:
        vector = [0] * d
        if i == 1:  # point at position `letter`, and push every other block below zero
            block, offset = divmod(letter - 1, length)
            vector = [-(4**length)] * d
            vector[block] = 4**offset
        if letter == 1:
            block, offset = divmod(i - 1, length)
            vector[block] += 4**offset
        return [n * entry for entry in vector]  # the factor n cancels the averaging

    return OneLayerTransformer(n, range(1, n + 1), encode, mlp=_find_digit_two(d, length))


def best_blocks(n: int) -> int:
    """The smallest number of blocks among those that need the fewest neurons."""
    return min(range(1, n + 1), key=lambda d: d + 2 * ceil(n / d))


def _find_digit_two(d: int, length: int) -> MLP:
    """An MLP that accepts if the one block that is not negative has a base-4 digit 2."""
    layers: list[tuple] = [(np.eye(d, dtype=int), [0] * d)]
    # Each layer receives a value w = <row, previous layer> - shift, and splits it by sign.
    row = [2] * d
    shift = (4**length - 1) // 3  # in base 4, this is 11...1
    for j in reversed(range(length)):
        layers.append(([row, [-weight for weight in row]], [-shift, shift]))
        # The next layer receives the fold |w| - 4^j.
        row = [1, 1]
        shift = 4**j
    return MLP([*layers, ([row], [-shift - 1])])
