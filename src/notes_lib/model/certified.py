"""The sign of Definition 1's output over the real numbers.

Multiplying every value by the softmax denominator changes no sign and removes the division. The
MLP's input becomes the column Σ e^(s_i) (h + v_i, 1), whose last entry is that denominator, and a
layer (W, b) becomes the matrix [[W, b], [0, 1]].

Ball arithmetic settles almost every word. When the output's ball contains 0, we keep each value as
a formal sum Σ c_s e^s over the distinct scores s. Scores and coefficients are rational, so by the
Lindemann-Weierstrass theorem the sum is 0 only if every c_s is 0. If it is not 0, some precision
shows its sign.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from threading import RLock

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from notes_lib.model.exact import Rational
from notes_lib.model.mlp import MLP

BALL_BITS = 128
CORRECT_BITS = 60  # more than a float64 has
_TURN = RLock()

ExpSum = dict[fmpq, fmpq]  # {s: c} stands for Σ c e^s; no c is 0


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this precision. flint has one setting for all threads, so they take turns."""
    with _TURN, ctx.workprec(bits):
        yield


def to_fmpq(value: Rational) -> fmpq:
    return fmpq(value.numerator, value.denominator)


class Summand:
    """One token's share e^s (h + v, 1) of the scaled input, both formally and as balls."""

    __slots__ = ("ball", "column", "score")

    def __init__(self, score: Rational, vector: np.ndarray) -> None:
        self.score = to_fmpq(score)
        self.column = fmpq_mat(len(vector) + 1, 1, [*map(to_fmpq, vector), 1])
        with precision(BALL_BITS):
            self.ball = arb_mat(self.column) * arb(self.score).exp()


class ScaledMLP:
    """An MLP that acts on inputs multiplied by the softmax denominator."""

    def __init__(self, mlp: MLP) -> None:
        self.matrices = []
        for W, b in mlp.layers:
            rows = [[*map(to_fmpq, row), to_fmpq(bias)] for row, bias in zip(W, b, strict=True)]
            carries_denominator = [0] * W.shape[1] + [1]
            self.matrices.append(fmpq_mat([*rows, carries_denominator]))
        with precision(BALL_BITS):
            self.balls = [arb_mat(matrix) for matrix in self.matrices]

    def is_positive(self, summands: Sequence[Summand]) -> bool:
        """Is the output positive? There is no third answer."""
        output = self.output_ball(summands)
        if output > 0 or output <= 0:  # both are false if the ball leaves the question open
            return output > 0
        exact_output, _ = self.formal_values(summands)[-1]
        return sign(exact_output) > 0

    def output_ball(self, summands: Sequence[Summand]) -> arb:
        """A ball that contains the scaled output."""
        with precision(BALL_BITS):
            values = sum((summand.ball for summand in summands[1:]), summands[0].ball)
            for matrix in self.balls[:-1]:
                active = [_relu(ball) for ball in (matrix * values).entries()]
                values = arb_mat(len(active), 1, active)
            return (self.balls[-1] * values)[0, 0]

    def formal_values(self, summands: Sequence[Summand]) -> list[list[ExpSum]]:
        """The scaled input, then each layer before its ReLU. Each list ends in the denominator."""
        active = formal_sum(summands)
        scores = list(active[-1])  # the denominator has a term for each distinct score
        layers = [active]
        for matrix in self.matrices:
            # One row for each value, one column for each distinct score.
            rows = matrix * fmpq_mat([[value.get(s, 0) for s in scores] for value in active])
            layers.append([_exp_sum(scores, row) for row in rows.tolist()])
            active = [value if sign(value) > 0 else {} for value in layers[-1]]
        return layers


def formal_sum(summands: Sequence[Summand]) -> list[ExpSum]:
    """The sum of the tokens' shares, with equal scores collected."""
    columns: dict[fmpq, fmpq_mat] = {}
    for summand in summands:
        earlier = columns.get(summand.score)
        columns[summand.score] = summand.column if earlier is None else earlier + summand.column
    rows = zip(*(column.entries() for column in columns.values()), strict=True)
    return [_exp_sum(columns, row) for row in rows]


def sign(value: ExpSum) -> int:
    """The sign of a formal sum: -1, 0 or 1."""
    if not value:
        return 0
    return 1 if _leading_factor(value) > 0 else -1


def quotient(top: ExpSum, bottom: ExpSum) -> float:
    """top / bottom as a float, accurate however much cancels inside either sum."""
    if not top:
        return 0.0
    with precision(BALL_BITS):
        scale = arb(max(top) - max(bottom)).exp()
        return float(scale * _leading_factor(top) / _leading_factor(bottom))


def exp_bounds(exponent: Rational, bits: int) -> tuple[Fraction, Fraction]:
    """Two rationals, about `bits` bits apart, between which e^exponent lies."""
    with precision(bits):
        ball = arb(to_fmpq(exponent)).exp()
        ends = ball.lower().man_exp(), ball.upper().man_exp()
    low, high = (int(mantissa) * Fraction(2) ** int(power) for mantissa, power in ends)
    return low, high


def _exp_sum(scores: Iterable[fmpq], coefficients: Iterable[fmpq]) -> ExpSum:
    """The formal sum with these coefficients, less its zero terms."""
    return {s: c for s, c in zip(scores, coefficients, strict=True) if c != 0}


def _leading_factor(value: ExpSum) -> arb:
    """A nonzero sum divided by its largest exponential, as a ball with CORRECT_BITS bits."""
    top = max(value)
    bits = BALL_BITS
    while True:
        with precision(bits):
            total = sum((arb(c) * arb(s - top).exp() for s, c in value.items()), arb(0))
        if total.rel_accuracy_bits() >= CORRECT_BITS:
            return total
        bits *= 2


def _relu(ball: arb) -> arb | int:
    """A ball that contains ReLU(x) for every x in this one."""
    if ball > 0:
        return ball
    if ball <= 0:
        return 0
    return ball.union(0)
