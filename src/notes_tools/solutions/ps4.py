"""Problem set 4: the right results, and those of the common slips."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import chain, combinations, count

import numpy as np

from notes_lib.bounds.communication import one_way_cost
from notes_lib.model.formats import FloatFormat

Inputs = frozenset[int]  # the rows, or the columns, that a transcript leaves possible


def round_to(x: Fraction, t: int, slip: str = "") -> Fraction:
    """Round x to a float with t significant bits, or return what a slip gives."""
    if slip == "fixed point":
        return Fraction(round(x * 2**t), 2**t)
    if slip == "ties up":
        x *= 1 + Fraction(1, 2 ** (4 * t + 40))  # a nudge too small to cross anything but a tie
    if slip == "cut" and x:
        exponent = x.numerator.bit_length() - x.denominator.bit_length()
        if abs(x) < Fraction(2) ** exponent:
            exponent -= 1
        step = Fraction(2) ** (exponent + 1 - t)
        return math.trunc(x / step) * step
    bits = t + 1 if slip == "extra bit" else t
    return FloatFormat(bits).round(x)


def protocol_cost(M: np.ndarray, slip: str = "") -> int:
    """Find the fewest bits after which both players know M's entry, or what a slip gives."""
    if slip == "one way":
        bob_must_answer = (M[:, :1] != M).any()
        return one_way_cost(M) + 1 if bob_must_answer else one_way_cost(M)
    entries = M.tolist()

    @cache
    def suffice(rows: Inputs, columns: Inputs, bits: int) -> bool:
        """Tell whether so many more bits settle the entry, when these inputs are left."""
        block = {tuple(entries[i][j] for j in columns) for i in rows}
        if len(block) == 1 and (slip == "Bob knows" or len(set(*block)) == 1):
            return True
        turns = chain(
            (((a, columns), (b, columns)) for a, b in _splits(rows)),
            (((rows, a), (rows, b)) for a, b in _splits(columns)),
        )
        return bits > 0 and any(all(suffice(*part, bits - 1) for part in turn) for turn in turns)

    everything = [frozenset(range(size)) for size in M.shape]
    return next(bits for bits in count() if suffice(*everything, bits))


def _splits(inputs: Inputs) -> Iterator[tuple[Inputs, Inputs]]:
    """Yield the ways in which one bit can divide the inputs into two parts, neither empty."""
    for size in range(1, len(inputs) // 2 + 1):
        for part in map(frozenset, combinations(inputs, size)):
            yield part, inputs - part
