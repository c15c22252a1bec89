"""Elementary functions of enclosures, which do not trust the platform's own.

They rest on the arithmetic that enclosures.py trusts, with u = 2⁻⁵³ as there, and on tables from
flint. Each function has a rule for narrow enclosures: its value at the midpoint, and a bound on
its slope. For a wide enclosure, that rule is applied to the two ends. An unknown entry stays
unknown, except that an infinity with a narrow radius, as in a mask, may give the function's limit.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps

import numpy as np
from flint import arb, arb_series, ctx

from notes_lib.model.certified import precision
from notes_lib.model.enclosures import TINY, Enclosure, rounded

Function = Callable[[Enclosure], Enclosure]

NARROW = 2.0**-16  # the largest radius for which a bound on the slope is used
TABLE_BITS = 80

EXP_ERROR = 2.0**-49  # relative, and equal to 16u
EXP_LEAST, EXP_MOST = -708, 710  # exp is a normal float at the first, and overflows at the second
EXP_NODES = 256  # in each unit

ERF_ERROR, GELU_ERROR = 2.0**-45, 2.0**-47  # absolute
TAYLOR_END = 8
TAYLOR_NODES = 64  # in each unit
TAYLOR_TERMS = 6

GELU_TURNS = (-0.751792, -0.751791)  # it falls until a point between these, and then rises
GELU_LEAST = -0.16997120748  # just below its value there


def _by_ends(turns: tuple[float, float] | None = None, least: float = 0.0) -> Callable:
    """Extend a rule for narrow enclosures to all, for a function that rises.

    If the function first falls, it does so until a point within `turns`, and never below `least`.
    The rule must return arrays of its own, and leave an entry with a NaN in it unknown.
    """

    def extend(rule: Function) -> Function:
        @wraps(rule)
        @np.errstate(all="ignore")
        def function(x: Enclosure) -> Enclosure:
            if not x.shape:
                return function(x.reshape(1)).reshape(())
            y = rule(x)
            wide = x.rad > NARROW
            if wide.any():
                over = _over_ends(rule, x[wide], turns, least)
                y.mid[wide], y.rad[wide] = over.mid, over.rad
            return y

        return function

    return extend


def _over_ends(rule: Function, x: Enclosure, turns: tuple | None, least: float) -> Enclosure:
    """Enclose a function's values at both ends of x, and at its turn if x may contain that."""
    left, right = x.low, x.high
    ends = rule(Enclosure.exact(np.stack([left, right])))
    low, high = ends.low.min(0), ends.high.max(0)
    if turns:
        low[(left <= turns[1]) & (turns[0] <= right)] = least
    return Enclosure.between(np.where(x.known, low, np.nan), high)


def exp_of_floats(x: np.ndarray) -> np.ndarray:
    """exp(x), to within EXP_ERROR times the result, for floats from EXP_LEAST to EXP_MOST.

    The nearest node t leaves a rest r = x − t, which is exact and at most 2⁻⁹. Taylor's polynomial
    of degree 4 misses exp(r) by less than 2⁻⁴⁵/119 < 2.2u, and Horner's rule adds less than 1.1u,
    nearly all in its last sum. The table errs by 5.1u, and the product by u. That is below 16u.
    """
    places, rest = _nearest_nodes(x, EXP_NODES)
    places -= EXP_LEAST * EXP_NODES
    result = rest * (1 / (24 * EXP_NODES**4))
    for divisor in (6 * EXP_NODES**3, 2 * EXP_NODES**2, EXP_NODES):
        result += 1 / divisor
        result *= rest
    result += 1
    result *= _exp_table().take(places, mode="clip")
    return result


def _nearest_nodes(x: np.ndarray, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Split x·nodes into an integer and a rest of at most ½. For a power of two this is exact.

    A NaN gets an arbitrary integer, and the rest NaN.
    """
    rest = x * nodes
    whole = np.rint(rest)
    rest -= whole
    return whole.astype(np.intp), rest


@cache
def _exp_table() -> np.ndarray:
    """exp at each node. An entry is the rounded product of two floats that each err by 2u."""
    with precision(TABLE_BITS):
        coarse = [float(arb(k).exp()) for k in range(EXP_LEAST, EXP_MOST, 2)]
        fine = [float(arb(k / EXP_NODES).exp()) for k in range(2 * EXP_NODES)]
    with np.errstate(over="ignore"):
        return np.append(np.outer(coarse, fine), np.inf)


@_by_ends()
def exp(x: Enclosure) -> Enclosure:
    """The exponential, with a small relative error wherever it is above 10⁻²⁹⁰."""
    mid = exp_of_floats(x.mid.clip(EXP_LEAST, EXP_MOST))
    # For a narrow r, exp(r) − 1 ≤ r + r², and the rest of the factor covers all rounding here.
    rad = (x.rad + EXP_ERROR) * (1 + 2 * NARROW)
    rad *= mid
    rad += 2.0**-1020  # above underflow, and above exp(EXP_LEAST + NARROW)
    return Enclosure(mid, rad)


@_by_ends()
def log(x: Enclosure) -> Enclosure:
    """The logarithm. It is unknown unless the number is surely positive.

    The platform's logarithm only gives a guess g. With t = x/exp(g), log x = g + log t, and
    1 − 1/t ≤ log t ≤ t − 1.
    """
    guess = np.log(x.mid)
    t = x / exp(Enclosure.exact(guess))
    low = np.where(t.low > 0, (1 - 1 / Enclosure.exact(t.low)).low, np.nan)
    return Enclosure.between(low, (t - 1).high) + guess


@_by_ends()
def sqrt(x: Enclosure) -> Enclosure:
    """The square root. It is unknown if the number may be negative.

    If |x − m| ≤ r ≤ m, then |√x − √m| ≤ r/(√m + √(m − r)). TINY keeps 0/0 away, and is less than
    a rounding of any other divisor.
    """
    mid = np.sqrt(x.mid)
    return rounded(mid, x.rad / (mid + np.sqrt(x.mid - x.rad) + TINY))


@_by_ends(turns=(0.0, 0.0))
def square(x: Enclosure) -> Enclosure:
    """x², which unlike x * x does not reach far below 0 for a wide x."""
    return rounded(x.mid * x.mid, x.rad * (2 * abs(x.mid) + x.rad))


@_by_ends()
def relu(x: Enclosure) -> Enclosure:
    """max(x, 0), which is exactly 0 where a narrow x is surely not positive."""
    mid = np.maximum(x.mid, 0.0)
    return Enclosure(mid, x.rad * (x.mid > -x.rad))


@_by_ends()
def sigmoid(x: Enclosure) -> Enclosure:
    """σ(x) = 1/(1 + exp(−x)). Its slope σ(1 − σ) grows by at most a factor exp(r) within r.

    The midpoint is at most 1, and errs by a share EXP_ERROR + 2u. Clipping moves it by under
    10⁻²⁷. The rest of 2·EXP_ERROR covers what those errors do to a narrow radius.
    """
    mid = 1 / (1 + exp_of_floats(-x.mid.clip(-64, 64)))
    return Enclosure(mid, mid * (1 - mid) * x.rad * (1 + 2 * NARROW) + 2 * EXP_ERROR)


def tanh(x: Enclosure) -> Enclosure:
    """The hyperbolic tangent, as 2·sigmoid(2x) − 1."""
    return sigmoid(x * 2) * 2 - 1


@_by_ends()
def erf(x: Enclosure) -> Enclosure:
    """The error function, which is odd, and whose slope is at most 2/√π < 1.129.

    By its Fourier transform, the sixth derivative is at most 128/π < 41. So the table misses by
    less than 1.3·10⁻¹⁴, rounding adds 3·10⁻¹⁵, and beyond the table erf moves by under 10⁻²⁸.
    """
    value, _ = _by_taylor(_erf_series, abs(x.mid))
    return Enclosure(np.copysign(value, x.mid), x.rad * 1.13 + ERF_ERROR)


@_by_ends(GELU_TURNS, GELU_LEAST)
def gelu(x: Enclosure) -> Enclosure:
    """x·Φ(x), where Φ is the normal distribution function. It equals relu(x) + gelu(−|x|).

    With φ = Φ′, the sixth derivative is φ⁽⁴⁾ − φ⁽⁶⁾, and so at most 18/√(2π) < 8. The table misses
    by less than 2.6·10⁻¹⁵, or beyond its end by gelu(−8) < 5·10⁻¹⁵, and rounding adds 3·10⁻¹⁶.
    The second derivative is below 0.8, so the slope is within 0.007 of that at the nearest node.
    """
    size = abs(x.mid)
    mid, tail_slope = _by_taylor(_gelu_tail_series, size)
    mid += (x.mid + size) * 0.5  # exactly relu(x), but undefined at −∞, as x·Φ(x) is
    # The slopes at x and −x add up to 1.
    slope = abs(tail_slope * TAYLOR_NODES + (x.mid > 0)) + 0.007
    return rounded(mid, x.rad * slope + GELU_ERROR)


def _erf_series(x: arb_series) -> arb_series:
    return x.erf()


def _gelu_tail_series(x: arb_series) -> arb_series:
    """gelu(−x)."""
    return x * (x / arb(2).sqrt()).erfc() / -2


def _by_taylor(series: Callable, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A function at floats x ≥ 0, taken as constant beyond TAYLOR_END, and its rise for each node.

    The nearest node is within 2⁻⁷, so Taylor's polynomial misses by 2⁻⁴²/720 times the sixth
    derivative. Rounding adds at most 12u times the sizes of its terms.
    """
    places, rest = _nearest_nodes(np.minimum(x, TAYLOR_END), TAYLOR_NODES)
    table = _taylor_table(series)
    result = table[-1].take(places, mode="clip")
    for row in table[-2::-1]:
        result *= rest
        result += row.take(places, mode="clip")
    return result, table[1].take(places, mode="clip")


@cache
def _taylor_table(series: Callable) -> np.ndarray:
    """Row j holds the coefficient of restʲ at each node, where the rest is measured in nodes."""
    table = np.zeros((TAYLOR_TERMS, TAYLOR_END * TAYLOR_NODES + 1))
    with precision(TABLE_BITS), _series_length(TAYLOR_TERMS):
        for k, column in enumerate(table.T):
            near_node = arb_series([k / TAYLOR_NODES, 1 / TAYLOR_NODES], prec=TAYLOR_TERMS)
            expansion = series(near_node)
            if expansion.prec < TAYLOR_TERMS:
                raise RuntimeError(f"flint gave {expansion.prec} terms of {TAYLOR_TERMS}")
            coefficients = expansion.coeffs()  # without any exact zeros at the end
            column[: len(coefficients)] = list(map(float, coefficients))
    return table


@contextmanager
def _series_length(terms: int) -> Iterator[None]:
    """Let flint keep this many terms of a series. Within `precision`, threads take turns."""
    before = ctx.cap
    ctx.cap = terms
    try:
        yield
    finally:
        ctx.cap = before
