"""Proofs, in flint's balls, of what each `Curve` claims and `verify` relies on.

A smooth curve here is a switch s(x), which rises from 0 to 1, or else x·s(x). Balls cover the range
from −FAR to FAR. Beyond it, s is within e^−|x| of 0 or 1: the sigmoid because 1/(1 + e^t) < e^−t
and the cubic term has the sign of x, and Φ because Φ(−t) ≤ e^(−t²/2) ≤ e^−t for t ≥ 2. So there the
curve is within |x|·e^−|x| of its line, and that falls as |x| grows past 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from flint import arb, arb_series

from notes_lib.model import curves
from notes_lib.model.certified import precision
from notes_lib.model.enclosures import Enclosure

FAR = 16
NARROWEST = 2.0**-24


def sigmoid(x, cubic):
    return 1 / (1 + (-x - cubic * x * x * x).exp())


def normal(x, cubic):
    return (1 + (x / arb(2).sqrt()).erf()) / 2


class Formula(NamedTuple):
    curve: curves.Curve
    switch: Callable
    factor: Callable = lambda x: x
    most_cubic: float = 0.0  # the claims must hold for each cubic term from 0 to this

    def __call__(self, x, cubic):
        return self.factor(x) * self.switch(x, cubic)


FORMULAS = {
    "GELU": Formula(curves.GELU, normal),
    "SILU": Formula(curves.SILU, sigmoid),
    "SIGMOID": Formula(curves.SIGMOID, sigmoid, factor=lambda x: 1),
    "swish": Formula(curves.swish(Enclosure.exact(0.01)), sigmoid, most_cubic=curves.MAX_CUBIC),
}
each_formula = pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)


def is_proved(claim, formula, low, high):
    """Does `claim(x, cubic)` hold on balls that cover all x from low to high, and each cubic?"""
    waiting = [(low, high, 0.0, formula.most_cubic)]
    while waiting:
        a, b, c, d = waiting.pop()
        if claim(arb(a).union(b), arb(c).union(d)):
            continue
        if b - a < NARROWEST:
            return False
        if b - a > (d - c) * max(-a, b) ** 3:  # halve whichever moves the switch more
            waiting += [(a, (a + b) / 2, c, d), ((a + b) / 2, b, c, d)]
        else:
            waiting += [(a, b, c, (c + d) / 2), (a, b, (c + d) / 2, d)]
    return True


def has_curvature(formula, curvature):
    def claim(x, cubic):
        return abs(2 * formula(arb_series([x, 1], prec=3), cubic)[2]) <= curvature

    return is_proved(claim, formula, -formula.curve.reach, formula.curve.reach)


def has_tail(formula, tail):
    """The two lines are what the formula gives with 0 and with 1 in the place of its switch."""

    def near(limit):
        return lambda x, cubic: abs(formula.factor(x) * (formula.switch(x, cubic) - limit)) <= tail

    return (
        is_proved(near(0), formula, -FAR, -formula.curve.reach)
        and is_proved(near(1), formula, formula.curve.reach, FAR)
        and FAR * arb(-FAR).exp() <= tail
    )


@each_formula
def test_the_second_derivative_is_at_most_the_curvature(formula):
    assert has_curvature(formula, formula.curve.curvature)
    assert not has_curvature(formula, 0.9 * formula.curve.curvature)


@each_formula
def test_beyond_its_reach_a_curve_is_within_its_tail_of_a_line(formula):
    assert has_tail(formula, formula.curve.tail)
    assert not has_tail(formula, 0.85 * formula.curve.tail)


@each_formula
def test_a_curve_is_at_most_one_larger_than_its_input(formula):
    """Beyond FAR this follows from the tail, as the lines are 0, 1 and x."""
    assert is_proved(lambda x, cubic: abs(formula(x, cubic)) <= abs(x) + 1, formula, -FAR, FAR)
    assert formula.curve.tail < 1 and formula.curve.reach <= FAR


@each_formula
def test_a_curve_computes_its_formula(formula):
    points = np.concatenate([np.linspace(-FAR, FAR, 65), [-1e6, -100, 1e-9, 100, 1e6]])
    values = formula.curve(Enclosure.exact(points))
    cubic = 0.01 if formula.most_cubic else 0
    with precision(200):
        for x, mid, rad in zip(points, values.mid, values.rad, strict=True):
            assert arb(mid, rad).contains(formula(arb(x), arb(cubic)))
            assert rad < 1e-12 * (1 + abs(x))


def test_relu_is_two_lines_that_meet_at_zero():
    points = np.array([-1e300, -3, -1e-300, 0, 1e-300, 3, 1e300])
    values = curves.RELU(Enclosure.exact(points))
    assert values.mid.tolist() == [0, 0, 0, 0, 1e-300, 3, 1e300] and not values.rad.any()
    assert curves.RELU.reach == 0


def test_every_curve_has_its_proof():
    names = {name for name, value in vars(curves).items() if isinstance(value, curves.Curve)}
    assert names | {"swish"} == {"RELU", *FORMULAS}


def test_the_claims_of_swish_do_not_depend_on_its_cubic_term():
    made = [curves.swish(Enclosure.exact(cubic)) for cubic in (0.0, 0.01, 0.0199)]
    assert len({(curve.reach, curve.curvature, curve.tail) for curve in made}) == 1


@pytest.mark.parametrize(
    "mid, rad", [(-1e-9, 0), (0, 1e-9), (0.0201, 0), (0.015, 0.01), (np.nan, 0)]
)
def test_a_cubic_term_that_the_proofs_do_not_cover_is_refused(mid, rad):
    with pytest.raises(ValueError, match="cubic term must be from 0 to 0.02"):
        curves.swish(Enclosure(mid, rad))
