"""A transformer's answers on many words of a reduction at once: float64, with an error bound.

Multiply every value in the MLP by the softmax denominator p + q > 0. No sign changes, the division
goes, and each bias becomes a weight on one more coordinate, which carries p + q. What is left is
a sum over the tokens, followed by matrices and ReLUs.

Run the same matrices on absolute values, without the ReLUs, and call the result the *size*. A
rounding moves a value by at most 2^-53 of its size, and a ReLU never widens an error. So after k
roundings in a row the output is off by about k 2^-53 of its size at most, and we allow four times
that. The size is linear in the tokens, so it too is a sum of Alice's share and Bob's.
"""

import numpy as np
from numpy.typing import NDArray

from notes_lib.bounds.reductions import Reduction
from notes_lib.model.exact import to_float, to_floats
from notes_lib.model.interface import Model, guessed_outputs
from notes_lib.model.transformer import OneLayerTransformer

TINY = 2.0**-500  # added to every size, so that an underflow is smaller than one rounding
HUGE = 2.0**500  # a size past this counts as infinite, so that no overflow goes unnoticed
EXP_ROUNDINGS = 1024  # rounding s costs e^s up to 745 roundings; the rest is for exp itself
BATCH_FLOATS = 2**17  # a batch this large stays in the processor's cache
GUESSED_LETTERS = 2**14  # in one batch
CLOSE_TO_ZERO = 1e-4


class Screen:
    """Decides the words that float64 can decide for certain, and says which those are."""

    def __init__(self, T: OneLayerTransformer, reduction: Reduction) -> None:
        self._reduction = reduction
        self._matrices = [_with_denominator(W, b) for W, b in T.mlp.layers]
        self._matrices[-1] = self._matrices[-1][:1]
        roundings = EXP_ROUNDINGS + T.n + sum(M.shape[1] + 4 for M in self._matrices)
        self._tolerance = 4 * roundings * 2.0**-53
        widest = max(len(M) for M in self._matrices)
        self.batch = max(1, BATCH_FLOATS // (reduction.m * widest))

        # Only the letters that the reduction uses are ever encoded: at most 5n of them.
        columns = [*reduction.alice.T, *reduction.bob_letters]
        self._letters = [np.unique(column) for column in columns]
        tokens = [(i, c) for i, used in enumerate(self._letters, 1) for c in used.tolist()]
        ends = np.cumsum([len(used) for used in self._letters])
        with np.errstate(all="ignore"):
            self._shares = np.split(self._token_shares(T, tokens), ends[:-1])
            self._alice = self._sum_shares(reduction.alice, first=0)
        # All batches share this room, since getting it anew takes as long as the arithmetic.
        self._room = np.empty((*self._alice.shape, self.batch))

    def answers(self, labellings: NDArray) -> tuple[NDArray, NDArray]:
        """The answer for each labelling (row) and point (column), and whether it is certain.

        It takes at most `batch` labellings.
        """
        with np.errstate(all="ignore"):
            bob = self._sum_shares(self._reduction.bob(labellings), self._reduction.alice.shape[1])
            joint = self._room[:, :, : len(labellings)]
            np.add(self._alice[:, :, None], bob[:, None, :], out=joint)
            values = joint[:-1].reshape(len(joint) - 1, -1)
            size = joint[-1]
            for M in self._matrices[1:]:
                values = M @ np.maximum(values, 0, out=values)
            output = values.reshape(size.shape)
            certain = np.abs(output) > self._tolerance * size
            return (output > 0).T, certain.T

    def _token_shares(self, T: OneLayerTransformer, tokens: list[tuple[int, int]]) -> NDArray:
        """A row for each token: its share of the first layer's values, then of the size."""
        scores = [T.score(i, c) for i, c in tokens]
        top = max(scores)
        weights = np.exp([[to_float(score - top)] for score in scores])
        # The attention weights sum to 1, so h can be added to every token instead, and exactly.
        vectors = np.array([to_floats(np.append(T.encode(i, c) + T.h, 1)) for i, c in tokens])
        size = (weights + TINY) * (np.abs(vectors) + TINY) + TINY
        for M in self._matrices:
            size = np.where(size > HUGE, np.inf, size) @ (np.abs(M) + TINY).T + TINY
        size = np.where(size > HUGE, np.inf, size)
        return np.hstack([(weights * vectors) @ self._matrices[0].T, size])

    def _sum_shares(self, letters: NDArray, first: int) -> NDArray:
        """Add up the shares of each row of `letters`, which stand after the `first` positions.

        The result has a column for each row.
        """
        total = np.zeros((len(letters), self._shares[0].shape[1]))
        for i, column in enumerate(letters.T, start=first):
            total += self._shares[i].take(self._letters[i].searchsorted(column), axis=0)
        return np.ascontiguousarray(total.T)


class FloatGuess:
    """Guesses any other model's answers in floats. With no bound on the error, a word counts as
    certain if its output is not close to 0."""

    def __init__(self, T: Model, reduction: Reduction) -> None:
        self._T = T
        self._reduction = reduction
        self.batch = max(1, GUESSED_LETTERS // (reduction.m * T.n))

    def answers(self, labellings: NDArray) -> tuple[NDArray, NDArray]:
        """The answer for each labelling (row) and point (column), and whether it seems certain."""
        alice = self._reduction.alice
        bob = self._reduction.bob(labellings)
        words = np.hstack([np.tile(alice, (len(bob), 1)), np.repeat(bob, len(alice), axis=0)])
        outputs = guessed_outputs(self._T, words).reshape(labellings.shape)
        return outputs > 0, np.abs(outputs) > CLOSE_TO_ZERO


def _with_denominator(W: NDArray, b: NDArray) -> NDArray:
    """The matrix that takes (t z, t) to (t (W z + b), t)."""
    return np.vstack([to_floats(np.column_stack([W, b])), [0] * W.shape[1] + [1]])
