"""Definition 1 in integers (Lemmas 14.1, 14.2 and 14.5).

Times the softmax denominator, each neuron of the first layer is a sum of one *share* for each
token. The denominator itself is one more neuron, always on, which carries the later biases.
"""

from fractions import Fraction
from itertools import product

import numpy as np
from flint import arb, fmpq_mat
from numpy.typing import NDArray

from notes_lib.model.certified import precision, to_fmpq
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.verification.budget import Budget
from notes_lib.verification.referee import CLOSE_CALL

MAX_TOKENS = 2**18
MAX_ENTRIES = 2**22
MAX_SHARES = 2**21
MAX_SCORE_BITS = 2**13
SLOPE = 2**10  # a slope is a whole number of 1024ths
COARSE_BITS = 36
EXACT_BITS = 48  # sums this short are never rounded
FINE_BITS = 128


class NotPruned(Exception):
    """A model is too large for its shares to be listed. The message says in what way."""


class Shares:
    """`table[row[i, letter]]` holds a token's shares, times one positive constant and rounded down.

    Over a whole word, column k loses at most `error[k]` by rounding. The output is a positive
    multiple of what the integer matrices in `layers` make of the sums, with a ReLU before each.
    """

    def __init__(self, T: OneLayerTransformer, budget: Budget) -> None:
        vectors = self._list_tokens(T, budget)
        first, *later = _layers_with_denominator(T)
        if len(vectors) * len(first) > MAX_SHARES:
            raise NotPruned(f"its table would have more than {MAX_SHARES:,} entries")
        budget.spend(len(vectors) * len(first) * (3 + T.d // 8))
        first[:, -1] += first[:, :-1] @ T.h  # h becomes a part of the biases
        # A token's shares are its row of `_exact`, times e to the power of its entry of `_scores`.
        self._exact = _integers(_matrix([[*v, 1] for v in vectors]) * _matrix(first.T))
        self._exact //= max(1, np.gcd.reduce(self._exact, axis=None))
        self._scores = _scores_below_top(vectors, T.u)
        self._layers = [_integers(_matrix(M)) for M in later]
        self._n = T.n
        self.round(fine=False)

    def round(self, fine: bool) -> None:
        """Make `table`, `error` and `layers` anew, at one of two precisions.

        Coarse shares are quick. Fine ones are exact if attention is uniform, and otherwise long.
        """
        bits, shift = self._precision(fine)
        powers = np.array([_enclose_exp(score, bits) for score in self._scores], dtype=object)
        ends = self._exact * powers[:, :1], self._exact * powers[:, 1:]
        rounded_down = np.minimum(*ends) >> shift
        rounded_up = -(-np.maximum(*ends) >> shift)
        error = self._n * (rounded_up - rounded_down).max(axis=0)

        largest = self._largest_value(rounded_down, error)
        fits_64_bits = largest < 2**63
        dtype = np.int64 if fits_64_bits else object
        self.table = rounded_down.astype(dtype)
        self.error = error.astype(dtype)
        self.layers = [M.astype(dtype) for M in self._layers]
        self.can_refine = not fine and error.any()
        self.slowness = 1 if fits_64_bits else 20 + largest.bit_length() // 64

    def answers_from(self, sums: NDArray) -> NDArray:
        """The answer, or CLOSE_CALL, on each word whose rounded shares have these sums."""
        least, most = self.output_between(sums, sums + self.error)
        return np.select([least > 0, most <= 0], [1, 0], CLOSE_CALL)

    def output_between(self, low: NDArray, high: NDArray) -> tuple[NDArray, NDArray]:
        """From bounds on the sums, a row for each set of words, to bounds on the output."""
        for M in self.layers:
            low, high = np.maximum(low, 0), np.maximum(high, 0)
            middle = (high + low) @ M.T
            spread = (high - low) @ np.abs(M).T
            low, high = (middle - spread) // 2, (middle + spread) // 2  # both are even
        return low[:, 0], high[:, 0]

    def _list_tokens(self, T: OneLayerTransformer, budget: Budget) -> list[tuple]:
        """List the distinct vectors, and note in `row` and `rows` which one each token has."""
        tokens = T.n * len(T.alphabet)
        if tokens > MAX_TOKENS or tokens * T.d > MAX_ENTRIES:
            raise NotPruned("its encoding is too large to list")
        budget.spend(tokens * (10 + T.d))
        distinct: dict[tuple, int] = {}
        vectors = map(tuple, T.encoding.table().reshape(tokens, T.d).tolist())
        rows = [distinct.setdefault(vector, len(distinct)) for vector in vectors]
        self.row = dict(zip(product(range(1, T.n + 1), T.alphabet), rows, strict=True))
        self.rows = np.reshape(rows, (T.n, -1))
        self._rows_at = [list(set(at)) for at in self.rows.tolist()]
        return list(distinct)

    def _precision(self, fine: bool) -> tuple[int, int]:
        """The bits to keep of each e^score, and the low bits to drop from each share."""
        length = (self._n * int(np.abs(self._exact).max())).bit_length()
        is_uniform = not any(self._scores)
        if is_uniform and (fine or length <= EXACT_BITS):
            return 0, 0
        if is_uniform:
            return 0, length - COARSE_BITS
        if not fine:
            return COARSE_BITS, length
        spread = min(MAX_SCORE_BITS, int(-min(self._scores) * 3 / 2))  # as e < 2^(3/2)
        return length + FINE_BITS + spread, length

    def _largest_value(self, table: NDArray, error: NDArray) -> int:
        """A bound on every integer that a search with this table of shares can meet."""
        largest_sums = sum(np.abs(table[rows]).max(axis=0) for rows in self._rows_at)
        reach = 4 * (largest_sums + error + 1)
        largest = reach.max()
        for M in self._layers:
            reach = np.abs(M) @ reach + 1
            largest = max(largest, reach.max())
        if len(self._layers) == 1:  # then `linear_bound` multiplies by slopes
            largest = max(largest, reach.max() * 2 * SLOPE)
        return int(largest)


def _scores_below_top(vectors: list[tuple], u: NDArray) -> list[Fraction]:
    """Each vector's score, less the largest score."""
    if not u.any():
        return [Fraction(0)] * len(vectors)
    scores = list(np.array(vectors, dtype=object) @ u)
    top = max(scores)
    return [score - top for score in scores]


def _layers_with_denominator(T: OneLayerTransformer) -> list[NDArray]:
    """The MLP as two or more matrices, which carry the biases on the softmax denominator.

    With one hidden layer or none, the second matrix holds only signs.
    """
    layers = [np.block([[W, b[:, None]], [0 * W[:1], 1]]) for W, b in T.mlp.layers]
    layers[-1] = layers[-1][:1]
    if len(layers) == 1:  # x = ReLU(x) - ReLU(-x)
        layers = [np.vstack([layers[0], -layers[0]]), np.array([[1, -1]], dtype=object)]
    if len(layers) == 2:  # c ReLU(x) = ±ReLU(|c| x)
        layers = [layers[0] * np.abs(layers[1]).T, np.where(layers[1] < 0, -1, 1).astype(object)]
    return layers


def _matrix(rows: NDArray | list) -> fmpq_mat:
    return fmpq_mat([[x if type(x) is int else to_fmpq(x) for x in row] for row in rows])


def _integers(M: fmpq_mat) -> NDArray:
    """The matrix times the common denominator of its entries."""
    entries = [int(x) for x in M.numer_denom()[0].entries()]
    return np.array(entries, dtype=object).reshape(M.nrows(), M.ncols())


def _enclose_exp(score: Fraction, bits: int) -> tuple[int, int]:
    """Two integers between which 2^bits e^score lies, for a score of at most 0."""
    if score == 0:
        return 2**bits, 2**bits
    if score < -bits:
        return 0, 1
    with precision(bits + 64):
        ball = arb(to_fmpq(score)).exp() * 2**bits
        return int(ball.lower().floor().unique_fmpz()), int(ball.upper().ceil().unique_fmpz())
