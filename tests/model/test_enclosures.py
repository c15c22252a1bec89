"""Enclosures against exact fractions, and their elementary functions against flint."""

import ctypes
import math
import operator
import platform
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_series, ctx

from notes_lib.model import elementary
from notes_lib.model.certified import precision
from notes_lib.model.enclosures import Enclosure, concatenate, require_ieee_arithmetic

fractions = np.frompyfunc(Fraction, 1, 1)

# The least and the greatest binary exponent of the midpoints.
SCALES = {
    "ordinary": (-3, 3),
    "mixed": (-60, 60),
    "huge": (470, 515),
    "tiny": (-560, -500),
    "subnormal": (-1074, -1015),
    "any": (-1074, 1023),
}
WIDTHS = {"exact": 0, "narrow": 1e-14, "wide": 0.9}  # a radius, as a share of its midpoint
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw(rng, shape, scale, width):
    exponents = rng.integers(*SCALES[scale], shape, endpoint=True)
    mid = np.ldexp(rng.uniform(0.5, 1, shape) * rng.choice([-1, 1], shape), exponents)
    return Enclosure(mid, abs(mid) * rng.uniform(0, WIDTHS[width], shape) if WIDTHS[width] else 0)


def corners(x):
    """The exact ends of each entry: those further from zero, and then those nearer to it."""
    mid, outwards = fractions(x.mid), fractions(np.copysign(x.rad, x.mid))
    return mid + outwards, mid - outwards


def assert_encloses(x, values):
    known = x.known
    assert known.any()
    assert (abs(values[known] - fractions(x.mid[known])) <= fractions(x.rad[known])).all()


def has_sign(x):
    return (x.low > 0) | (x.high <= 0)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("width", WIDTHS)
def test_arithmetic_encloses_the_result_at_every_corner(rng, operation, scale, width):
    x = draw(rng, (6, 8), scale, width)
    for y in draw(rng, 8, scale, width), draw(rng, 8, scale, "exact"), draw(rng, 8, "mixed", width):
        for a in corners(x):
            for b in corners(y):
                assert_encloses(operation(x, y), operation(a, b))


@pytest.mark.parametrize("operation", [*OPERATIONS, operator.matmul])
def test_plain_arrays_count_as_exact_on_either_side_and_results_are_narrow(rng, operation):
    a, b = rng.uniform(1, 2, (2, 5, 5))
    for z in operation(a, Enclosure.exact(b)), operation(Enclosure.exact(a), b):
        assert_encloses(z, operation(fractions(a), fractions(b)))
        assert z.rad.max() < 1e-13


def test_underflow_is_allowed_for_where_a_quotient_magnifies_it():
    x, y = Enclosure.exact([3e-323]), Enclosure([2e-323], [5e-324])
    assert_encloses(x / y, corners(x)[0] / corners(y)[1])
    x, y = Enclosure.exact([5e-324]), Enclosure([1e-300], [0.9e-300])
    assert_encloses(x / y, corners(x)[0] / corners(y)[1])


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("width", WIDTHS)
def test_products_of_matrices_and_sums(rng, scale, width):
    x = draw(rng, (2, 4, 3), scale, width)
    x = Enclosure(abs(x.mid), x.rad)  # so that all errors push the same way
    for y in draw(rng, (3, 4), "mixed", "exact"), draw(rng, (2, 3, 4), scale, width):
        for a, b in zip(corners(x), corners(y), strict=True):
            assert_encloses(x @ y, a @ b)
    for axis in 0, -1, (0, 1):
        assert_encloses(x.sum(axis, keepdims=True), corners(x)[0].sum(axis, keepdims=True))


def test_long_sums_whose_roundings_pile_up_or_that_cancel():
    lost = np.full((2000, 2), 0.99 * 2.0**-53)  # each of these vanishes when it is added to 1
    lost[0] = 1
    assert_encloses(Enclosure.exact(lost).sum(0), fractions(lost).sum(0))
    assert_encloses(Enclosure(0 * lost, lost).sum(0), fractions(lost).sum(0))
    ones = np.ones((2, 2000), dtype=int)
    assert_encloses(Enclosure.exact(ones) @ lost, ones @ fractions(lost))
    cancelling = Enclosure.exact([[1e20, 1.0, -1e20]])
    assert_encloses(cancelling.sum(1), fractions([1]))
    assert_encloses(cancelling @ np.ones(3), fractions([1]))


@pytest.mark.parametrize("scale", SCALES)
def test_ends_are_rounded_outwards(rng, scale):
    for width in WIDTHS:
        x = draw(rng, 100, scale, width)
        for end in corners(x):
            assert ((x.low <= end) & (end <= x.high) & (abs(end) <= x.magnitude)).all()
    low, high = np.sort(draw(rng, (2, 100), scale, "exact").mid, axis=0)
    for end in low, high:
        assert_encloses(Enclosure.between(low, high), fractions(end))


def test_an_exact_zero_is_not_positive():
    assert Enclosure.exact(0).high <= 0


def test_integers_and_balls_that_are_no_floats_get_a_radius():
    large = [2**53 + 1, -(2**62) - 1, 5]
    assert_encloses(Enclosure.exact(large), fractions(np.array(large, dtype=object)))
    with precision(200):
        balls = [arb(1) / 3, arb(2) ** -1100, arb(1, 0.25), arb(0.1)]
    x = Enclosure.of_ball(balls)
    assert_encloses(x, np.array([Fraction(1, 3), Fraction(1, 2**1100), 1.25, Fraction(0.1)]))
    assert x.rad[-1] == 0
    with precision(200):
        lopsided = arb(1, 0.25) + arb(2) ** -70
        x = Enclosure.of_ball(lopsided)
        assert arb(x.mid.item()) + x.rad.item() >= lopsided.upper()
    with pytest.raises(TypeError, match="only floats and integers"):
        Enclosure.exact(Fraction(1, 3))


def test_radii_move_with_their_midpoints():
    numbers = np.arange(6.0).reshape(2, 3)
    x = Enclosure(numbers, numbers / 8)
    for y in (
        x[1],
        x[:, [2, 0]],
        x.reshape(3, 2),
        x.transpose(1, 0),
        concatenate([x, 0 * numbers], 1),
    ):
        assert (y.rad == y.mid / 8).all()


def unknown_entries():
    one = Enclosure.exact([1.0])
    return [
        one / 0,
        one / Enclosure(1.0, 1.0),
        one * 1e300 * -1e300,
        Enclosure.exact([[-1e308, -1e308]]) @ np.ones(2),
        Enclosure([1.0], math.inf),
        Enclosure([-1.0], math.nan),
        Enclosure([-math.inf], 1.0),
        Enclosure.of_ball([arb("nan")]),
        elementary.exp(one * 710),
        elementary.sqrt(one - 1),
        elementary.log(Enclosure([1.0], 1.5)),
        elementary.gelu(Enclosure.exact([-math.inf])),
    ]


FUNCTIONS = {
    "exp": arb.exp,
    "log": arb.log,
    "sqrt": arb.sqrt,
    "square": lambda x: x * x,
    "relu": lambda x: x.max(0),
    "sigmoid": lambda x: (1 + (x / 2).tanh()) / 2,
    "tanh": arb.tanh,
    "erf": arb.erf,
    "gelu": lambda x: x * (-x / arb(2).sqrt()).erfc() / 2,
}


def test_what_is_unknown_stays_unknown_and_has_no_sign():
    for x in unknown_entries():
        results = [x, -x, x + 1, x * 0, 0 / x, x / 2, x.sum(0), x @ np.zeros(1), np.zeros(1) @ x]
        results += [getattr(elementary, name)(x) for name in FUNCTIONS]
        for y in results:
            assert not y.known.any()
            assert not has_sign(y).any()


def arguments(rng):
    """Ordinary floats, those halfway between a table's nodes, the ends of tables, and extremes."""
    halfway = (rng.integers(-600, 600, 40) + 0.5) / 64
    special = [0, -0.7517915246935645, 8, -8, 8.01, -8.01, -708, -720, -750, 709.7, 64, -65]
    extremes = draw(rng, 40, "any", "exact").mid
    return np.hstack([rng.normal(0, 2, 60), rng.uniform(-740, 709, 40), halfway, special, extremes])


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("radius", [0, 1e-12, elementary.NARROW, 1e-3, 0.7, 30])
def test_functions_enclose_their_values(rng, name, radius):
    x = Enclosure(arguments(rng), radius)
    y = getattr(elementary, name)(x)
    assert y.known.sum() > 20
    with precision(2200 if radius else 100):  # enough to add any two floats exactly
        for k in np.flatnonzero(y.known):
            whole = arb(x.mid[k], radius)
            ends = [arb(x.mid[k]) + side * radius for side in (-1, 0, 1)]
            turns = [arb(turn) for turn in (0, -0.7517915246935645) if whole.contains(turn)]
            for point in ends + turns:
                with precision(100):
                    error = abs(FUNCTIONS[name](point) - y.mid[k])
                assert not error > y.rad[k] and error.is_finite(), (x.mid[k], point)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_are_narrow(rng, name):
    function = getattr(elementary, name)
    assert function(Enclosure.exact(rng.uniform(0.1, 9, 200))).rad.max() < 2e-11
    y = function(Enclosure(2.0, 1.0))
    with precision(100):
        ends = [float(FUNCTIONS[name](arb(end))) for end in (1, 3)]
    assert [y.low, y.high] == pytest.approx(ends, abs=1e-12)


def test_exp_has_a_small_relative_error_and_bounded_functions_take_huge_arguments(rng):
    y = elementary.exp(Enclosure.exact(rng.uniform(-660, 709, 1000)))
    assert (y.rad < 1e-14 * y.mid).all()
    far_below = Enclosure([-1e300, -1e9], [1e290, 0])
    for name, limit in {"exp": 0, "sigmoid": 0, "gelu": 0, "tanh": -1, "erf": -1}.items():
        assert (getattr(elementary, name)(far_below) - limit).magnitude.max() < 1e-12


@pytest.fixture
def fresh_tables():
    elementary._taylor_table.cache_clear()
    yield
    elementary._taylor_table.cache_clear()


@pytest.mark.parametrize("name", ["erf", "gelu"])
def test_tables_do_not_depend_on_flints_settings(fresh_tables, monkeypatch, name):
    x = 0.5 + 1 / 129  # far from a node
    monkeypatch.setattr(ctx, "cap", 2)
    with precision(2):
        y = getattr(elementary, name)(Enclosure.exact(x))
    assert ctx.cap == 2
    with precision(100):
        assert arb(float(y.mid), float(y.rad)).contains(FUNCTIONS[name](arb(x)))


def test_a_series_that_is_too_short_is_an_error(fresh_tables, monkeypatch):
    monkeypatch.setattr(elementary, "_erf_series", lambda x: arb_series(x.erf().coeffs(), prec=2))
    before = ctx.cap
    with pytest.raises(RuntimeError, match="2 terms of 6"):
        elementary.erf(Enclosure.exact(0.5))
    assert ctx.cap == before


@pytest.mark.parametrize("rows", [1, 3, 70])
@pytest.mark.parametrize("columns", [1, 3, 70])
@pytest.mark.parametrize("terms", [1, 5, 300])
def test_a_product_of_matrices_skips_no_factor_zero(rows, columns, terms):
    zeros = Enclosure.exact(np.zeros((rows, terms)))
    for mid, rad in (math.nan, 0), (math.inf, 0), (1, math.inf):
        x = Enclosure(np.ones((terms, columns)), np.zeros((terms, columns)))
        x.mid[-1], x.rad[-1] = mid, rad
        assert not (zeros @ x).known.any()
        assert not (x.transpose() @ zeros.transpose()).known.any()


def test_a_product_that_skips_zeros_is_refused(monkeypatch):
    require_ieee_arithmetic()
    monkeypatch.setattr(np, "matmul", lambda a, b: np.where(b.any(0), a @ b, 0))
    with pytest.raises(ValueError, match="0 times NaN"):
        require_ieee_arithmetic()


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="the modes are x86's"
)
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00], ids=["down", "up", "towards zero"])
def test_another_rounding_mode_is_refused(mode):
    set_rounding = ctypes.CDLL(None).fesetround
    set_rounding(mode)
    try:
        with pytest.raises(ValueError, match="rounded to nearest"):
            require_ieee_arithmetic()
    finally:
        set_rounding(0)
