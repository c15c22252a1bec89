"""Definition 1 in finite precision, in a fixed order of operations.

1. Each weight (an entry of E, h, W or b) is rounded once. So is each e^(s - top), where s is the
   exact score and top is the largest score that the transformer gives any letter at any position.
   Subtracting this constant changes no attention weight, and keeps exponentials from overflowing.
2. Tokens are read from left to right into d + 1 registers, which hold Σ e^s v and Σ e^s.
3. The first d registers are divided by the last, and h is added.
4. Each neuron adds its products from left to right, and its bias last.

Every product, sum and quotient is rounded. Nothing is fused, and no accumulator is wider.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

import numpy as np

from notes_lib.model.formats import FormatLike, as_format
from notes_lib.model.mlp import MLP
from notes_lib.words import Letter, WordLike, as_word

__all__ = ["accumulate", "read_out"]


class Weights(Protocol):
    """The parts of a OneLayerTransformer that are read here."""

    alphabet: Sequence[Letter]
    d: int
    h: np.ndarray
    mlp: MLP

    @property
    def top_score(self) -> Fraction: ...
    def score(self, i: int, letter: Letter) -> Fraction: ...
    def encode(self, i: int, letter: Letter) -> np.ndarray: ...


def accumulate(
    T: Weights,
    letters: WordLike,
    fmt: FormatLike,
    start: int = 1,
    registers: Sequence[Fraction] | None = None,
) -> list[Fraction]:
    """The d + 1 registers after reading `letters`, the first of them at position `start`."""
    fmt = as_format(fmt)
    totals = [Fraction(0)] * (T.d + 1) if registers is None else list(registers)
    for i, letter in enumerate(as_word(letters, T.alphabet), start):
        weight = fmt.round_exp(T.score(i, letter) - T.top_score)
        terms = [fmt.round(weight * fmt.round(entry)) for entry in T.encode(i, letter)]
        terms.append(weight)  # for the last register, the denominator
        totals = [fmt.round(total + term) for total, term in zip(totals, terms, strict=True)]
    return totals


def read_out(T: Weights, registers: Sequence[Fraction], fmt: FormatLike) -> Fraction:
    """The MLP's output, from the registers that a whole word leaves."""
    fl = as_format(fmt).round
    *sums, denominator = registers
    if denominator == 0:
        raise ValueError(f"underflow: every token's e^score rounds to 0 in {as_format(fmt)}")

    def neuron(row: Sequence[Fraction], inputs: list[Fraction], bias: Fraction) -> Fraction:
        total = Fraction(0)
        for weight, value in zip(row, inputs, strict=True):
            if weight and value:  # a zero product changes nothing, and most are zero
                total = fl(total + fl(fl(weight) * value))
        return fl(total + fl(bias))

    values = [fl(fl(h) + fl(total / denominator)) for h, total in zip(T.h, sums, strict=True)]
    for W, b in T.mlp.layers:
        outputs = [neuron(row, values, bias) for row, bias in zip(W, b, strict=True)]
        values = [max(output, Fraction(0)) for output in outputs]
    return outputs[0]
