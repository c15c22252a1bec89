"""The values inside Definition 1 on one word, computed exactly and then turned into floats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from notes_lib.model.certified import ExpSum, ScaledMLP, Summand, formal_sum, quotient, sign
from notes_lib.model.exact import to_float, to_floats
from notes_lib.model.tokens import Token

__all__ = ["Trace"]


@dataclass(frozen=True)
class Trace:
    """Every value on the way from a word to its answer, as floats. The answer is certified."""

    vectors: np.ndarray  # row i - 1 is v_i
    scores: np.ndarray
    weights: np.ndarray
    attended: np.ndarray
    z: np.ndarray
    preactivations: list[np.ndarray]  # each hidden layer, before its ReLU
    output: float
    answer: bool


def trace_of(tokens: Sequence[Token], mlp: ScaledMLP) -> Trace:
    """Follow a word's tokens through attention and the MLP."""
    layers = mlp.formal_values([token.summand for token in tokens])
    z, *hidden, output = map(_unscaled, layers)
    scaled_output, _ = layers[-1]
    top = max(token.score for token in tokens)
    exponentials = np.exp([to_float(token.score - top) for token in tokens])
    # z - h would cancel in floats, so the attention output is summed again without h.
    attended = formal_sum([Summand(token.score, token.vector) for token in tokens])
    return Trace(
        vectors=to_floats(np.array([token.vector for token in tokens])),
        scores=np.array([to_float(token.score) for token in tokens]),
        weights=exponentials / exponentials.sum(),
        attended=_unscaled(attended),
        z=z,
        preactivations=hidden,
        output=float(output[0]),
        answer=sign(scaled_output) > 0,
    )


def _unscaled(scaled: list[ExpSum]) -> np.ndarray:
    """Divide some values by the softmax denominator, which is the list's last entry."""
    *values, denominator = scaled
    return np.array([quotient(value, denominator) for value in values])
