"""The operators of operators.py again, on enclosures that have a first axis of words.

That axis has length 1 in a value that all words share. An operator's arguments have equally many
axes, and at least two. Its result has the right entries in the right order, and is given its shape
afterwards, so `keepdim` needs no attention.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from flint import arb

from notes_lib.model import elementary
from notes_lib.model.certified import precision
from notes_lib.model.elementary import erf, exp, relu, sigmoid, sqrt, square, tanh
from notes_lib.model.enclosures import Enclosure, concatenate, rounded
from notes_lib.pytorch import operators
from notes_lib.pytorch.exact_cases import (
    Choice,
    add,
    divide,
    is_defined,
    is_infinite,
    is_settled,
    matmul,
    multiply,
    subtract,
    where,
)

BITS = 128
FAR = 256  # a score this far below the largest gets a weight between 0 and 2⁻²⁵⁶
QUICK_POWERS = {0.5, -0.5, *range(1, 9), *range(-8, 0)}
BY_FLINT = {"sin", "cos", "tan", "atan"}

ZERO, HALF, ONE = map(Enclosure.exact, (0.0, 0.5, 1.0))
UNKNOWN, MINUS_INFINITY = map(Enclosure.exact, (math.nan, -math.inf))
with precision(BITS):
    LOG_2, LOG_10 = (Enclosure.of_ball(arb(base).log()) for base in (2, 10))
    ROOT_OF_2_OVER_PI = Enclosure.of_ball((2 / arb.pi()).sqrt())


@dataclass(frozen=True)
class Complex:
    """Complex numbers, as two enclosures of one shape."""

    real: Enclosure
    imag: Enclosure


def _by_flint(function: Callable, *arguments: Enclosure) -> Enclosure:
    """Apply one of the entrywise operators on balls. This is a thousand times slower."""
    as_balls = np.frompyfunc(arb, 2, 1)
    with precision(BITS):
        defined = [where(is_defined(x), x, UNKNOWN) for x in arguments]
        return Enclosure.of_ball(function(*(as_balls(x.mid, x.rad) for x in defined)))


def _entrywise_by_flint(name: str) -> Callable:
    return lambda self: _by_flint(operators.ARITHMETIC[name], self)


def as_number(x: Enclosure) -> float | None:
    """The one exact number that an enclosure holds, if that is all it holds."""
    return x.mid.item() if x.mid.size == 1 and x.rad.item() == 0 else None


def _scaled(x: Enclosure, factor: Enclosure) -> Enclosure:
    return x if as_number(factor) == 1 else multiply(x, factor)


def _comparison(holds: np.ufunc) -> Callable[[Enclosure, Enclosure], Choice]:
    return lambda self, other: Choice(holds(self.mid, other.mid), ~is_settled(self, other))


differ = _comparison(np.not_equal)


def _stairs(function: np.ufunc) -> Callable[[Enclosure], Enclosure]:
    """Make an operator from an exact function that rises in steps. At a step it is unknown."""

    def stairs(self: Enclosure) -> Enclosure:
        level = (self.rad == 0) | (function(self.low) == function(self.high))
        return Enclosure.exact(np.where(level & self.known, function(self.mid), math.nan))

    return stairs


floor, ceil, trunc, sign = map(_stairs, (np.floor, np.ceil, np.trunc, np.sign))


def _round(self: Enclosure) -> Enclosure:
    """The nearest integer. A tie is unknown."""
    up, down = floor(add(self, HALF)), ceil(subtract(self, HALF))
    return where(up.mid == down.mid, up, UNKNOWN)


def _abs(self: Enclosure) -> Enclosure:
    return Enclosure(abs(self.mid), self.rad)


def _maximum(self: Enclosure, other: Enclosure) -> Enclosure:
    """A maximum moves no further than its arguments do, and only with a winner that is sure."""
    winners = np.where(self.mid > other.mid, self.rad, other.rad)
    rad = np.where(is_settled(self, other), winners, np.maximum(self.rad, other.rad))
    largest = Enclosure(np.maximum(self.mid, other.mid), rad)
    return where(is_defined(self) & is_defined(other), largest, UNKNOWN)


def _minimum(self: Enclosure, other: Enclosure) -> Enclosure:
    return -_maximum(-self, -other)


def _clamp(self: Enclosure, min: Any = None, max: Any = None) -> Enclosure:
    raised = self if min is None else _maximum(self, min)
    return raised if max is None else _minimum(raised, max)


def _divide(self: Enclosure, other: Enclosure, rounding_mode: str | None = None) -> Enclosure:
    quotient = divide(self, other)
    if rounding_mode is None:
        return quotient
    return floor(quotient) if rounding_mode == "floor" else trunc(quotient)


def _remainder(rounding_mode: str, self: Enclosure, other: Enclosure) -> Enclosure:
    return subtract(self, multiply(_divide(self, other, rounding_mode), other))


def _power(self: Enclosure, exponent: Enclosure) -> Enclosure:
    p = as_number(exponent)
    if p is None or p not in QUICK_POWERS:
        return _by_flint(operators.power, self, exponent)
    if p < 0:
        return divide(ONE, _power(self, -exponent))
    if p == 0.5:
        return sqrt(self)
    if p == 2 and not self.is_plain:
        return square(self)
    return self if p == 1 else multiply(self, _power(self, Enclosure.exact(p - 1)))


def _log(self: Enclosure) -> Enclosure:
    return where((self.mid == 0) & (self.rad == 0), MINUS_INFINITY, elementary.log(self))


def _gelu(self: Enclosure, approximate: str) -> Enclosure:
    if approximate == "tanh":  # (1 + tanh(y))/2 is sigmoid(2y)
        inside = self * (square(self) * operators.GELU_CUBIC + 1)
        return self * sigmoid(inside * (2 * ROOT_OF_2_OVER_PI))
    return elementary.gelu(self)


def _elu(self: Enclosure, alpha: Enclosure, scale: Enclosure, input_scale: Enclosure) -> Enclosure:
    return (relu(self) + (exp(-relu(-self) * input_scale) - 1) * alpha) * scale


def _mm(self: Enclosure, mat2: Enclosure) -> Enclosure:
    """Multiply matrices. If all words share the right one, their rows make one large product."""
    *stack, inner = self.shape
    if math.prod(mat2.shape[:-2]) != 1:
        return matmul(self, mat2)
    product = matmul(self.reshape(math.prod(stack), inner), mat2.reshape(mat2.shape[-2:]))
    return product.reshape(*stack, mat2.shape[-1])


def _addmm(self: Enclosure, mat1: Enclosure, mat2: Enclosure, beta: Any, alpha: Any) -> Enclosure:
    return add(_scaled(_mm(mat1, mat2), alpha), _scaled(self, beta))


def _rows(x: Enclosure, dim: Any) -> Enclosure:
    """Join some axes into a last one. No axes, in PyTorch, means all of them."""
    axes = range(1, len(x.shape))
    joined = list(axes) if dim in (None, []) else [axes[k] for k in np.ravel(dim)]
    kept = [0, *(k for k in axes if k not in joined)]
    length = math.prod(x.shape[k] for k in joined)
    return x.transpose(*kept, *joined).reshape(*(x.shape[k] for k in kept), length)


def _reduction(function: Callable) -> Callable:
    """Make an operator from a function that reduces each row, along the last axis, to one entry."""

    def reduce(self: Enclosure, dim: Any = None, keepdim: bool = False, **others: Any) -> Any:
        return function(_rows(self, dim), **others)

    return reduce


def _along(function: Callable[[Enclosure], Enclosure]) -> Callable:
    """Make an operator from a function that turns each row into another."""

    def along(self: Enclosure, dim: int, half_to_float: bool = False) -> Enclosure:
        axes = list(range(len(self.shape)))
        axis = axes[1:][dim]
        axes[axis], axes[-1] = axes[-1], axis
        return function(self.transpose(axes)).transpose(axes)

    return along


def _sum(rows: Enclosure) -> Enclosure:
    """Add up short rows as a product, which is much quicker than NumPy's sum."""
    return _mm(rows, Enclosure.exact(np.ones((rows.shape[-1], 1))))


def _mean(rows: Enclosure) -> Enclosure:
    return divide(_sum(rows), Enclosure.exact(rows.shape[-1]))


def _fold(combine: Callable, rows: Enclosure) -> Enclosure:
    """Combine each row's entries, by halving it again and again."""
    while half := rows.shape[-1] // 2:
        pairs = combine(rows[..., :half], rows[..., half : 2 * half])
        rows = concatenate([pairs, rows[..., 2 * half :]], -1)
    return rows


def _prod(rows: Enclosure) -> Enclosure:
    one = np.ones((*rows.shape[:-1], 1))  # for empty rows
    return _fold(multiply, concatenate([rows, one], -1))


def _cumsum(rows: Enclosure) -> Enclosure:
    """Each round doubles the number of terms that an entry has gathered."""
    span = 1
    while span < rows.shape[-1]:
        rows = concatenate([rows[..., :span], add(rows[..., span:], rows[..., :-span])], -1)
        span *= 2
    return rows


def _var(rows: Enclosure, correction: Enclosure | None) -> Enclosure:
    count = subtract(Enclosure.exact(rows.shape[-1]), ONE if correction is None else correction)
    return _sum(square(rows - _mean(rows))) / relu(count)


def _norm(rows: Enclosure, ord: Enclosure) -> Enclosure:
    """The p-norm, where p is `ord`. The 0-norm counts the entries other than 0."""
    sizes = _abs(rows)
    p = as_number(ord)
    if p in (math.inf, -math.inf):
        return _fold(_maximum if p == math.inf else _minimum, sizes)
    if p == 0:
        others = differ(rows, ZERO)
        return _sum(where(others.close, UNKNOWN, Enclosure.exact(others.values)))
    return _power(_sum(_power(sizes, ord)), divide(ONE, ord))


def _argmax(rows: Enclosure) -> Choice:
    """The place of the first largest entry. Only the winner has to be told from the others."""
    best = rows.mid.argmax(-1, keepdims=True)
    winner = Enclosure(*(np.take_along_axis(part, best, -1) for part in (rows.mid, rows.rad)))
    beaten = is_settled(rows, winner) | (np.arange(rows.shape[-1]) == best)
    return Choice(best, ~beaten.all(-1, keepdims=True))


def _shifted(rows: Enclosure) -> Enclosure:
    """Subtract each row's largest midpoint. Softmax is the same after any shift."""
    columns = np.ascontiguousarray(np.moveaxis(rows.mid, -1, 0))  # NumPy is slow on short rows
    return subtract(rows, Enclosure.exact(columns.max(0)[..., None]))


def _weights(shifted: Enclosure) -> Enclosure:
    """The exponentials. Masked scores are set aside first, since they are wide, and so slow."""
    if shifted.mid.min(initial=0) > -FAR:
        return exp(shifted)
    far = (shifted.mid < -2 * FAR) & (shifted.rad < shifted.mid / -2)  # so they are below −FAR
    near = exp(where(far, ZERO, shifted))
    return where(far, Enclosure(0.0, 2.0**-FAR), near)


def _shares(weights: Enclosure) -> Enclosure:
    """Divide weights by their sum, allowing for the same error above and below.

    Let w ± r be a weight and S ± R the sum, so that R − r bounds the sum's other errors. Then the
    share errs by at most (r|S − w| + w(R − r)) / (S(S − R)). The largest weight is 1, so underflow
    is not magnified by much.
    """
    total = _sum(weights)
    w, r = weights.mid, weights.rad
    spread = r * abs(total.mid - w) + w * (total.rad - r)
    return rounded(w / total.mid, spread / (total.mid * np.maximum(total.mid - total.rad, 0.0)))


def _softmax(rows: Enclosure) -> Enclosure:
    """Softmax. A row that is all masked by a huge number is lost, but it lies between 0 and 1."""
    shares = _shares(_weights(_shifted(rows)))
    if shares.rad.max(initial=0) < 1:
        return shares
    hidden = is_infinite(rows) & (rows.mid < 0)
    defined = (rows.known | hidden).all(-1, keepdims=True) & ~hidden.all(-1, keepdims=True)
    return where(defined & ~(shares.rad < 1), Enclosure(0.5, 0.5), shares)


def _log_softmax(rows: Enclosure) -> Enclosure:
    shifted = _shifted(rows)
    return subtract(shifted, elementary.log(_sum(_weights(shifted))))


def _layer_norm(input: Enclosure, normalized_shape: list, weight: Any, bias: Any, eps: Any) -> list:
    """Apply layer norm over the last axes. The list holds only the first of PyTorch's results."""
    rows = _rows(input, list(range(-len(normalized_shape), 0)))
    centred = rows - _mean(rows)
    standard = centred * (1 / sqrt(_mean(square(centred)) + eps))
    result = standard.reshape(input.shape)
    if weight is not None:
        result = result * weight
    return [result if bias is None else result + bias]


def as_complex(x: Enclosure | Complex) -> Complex:
    return x if isinstance(x, Complex) else Complex(x, Enclosure.exact(np.zeros(x.shape)))


def _multiply(self: Any, other: Any) -> Enclosure | Complex:
    if isinstance(self, Enclosure) and isinstance(other, Enclosure):
        return multiply(self, other)
    z, w = as_complex(self), as_complex(other)
    return Complex(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


_sin, _cos = _entrywise_by_flint("sin"), _entrywise_by_flint("cos")

# All of operators.ARITHMETIC but arange, which never depends on the word.
ARITHMETIC: dict[str, Callable] = {
    # Entry by entry.
    "abs": _abs,
    "add": lambda self, other, alpha: add(self, _scaled(other, alpha)),
    "sub": lambda self, other, alpha: subtract(self, _scaled(other, alpha)),
    "mul": _multiply,
    "div": _divide,
    "neg": lambda self: -self,
    "reciprocal": lambda self: divide(ONE, self),
    "remainder": partial(_remainder, "floor"),
    "fmod": partial(_remainder, "trunc"),
    "pow": _power,
    "sqrt": lambda self: sqrt(self),
    "rsqrt": lambda self: 1 / sqrt(self),
    "exp": lambda self: exp(self),
    "expm1": lambda self: exp(self) - 1,
    "log": _log,
    "log1p": lambda self: _log(add(self, ONE)),
    "log2": lambda self: divide(_log(self), LOG_2),
    "log10": lambda self: divide(_log(self), LOG_10),
    "sinh": lambda self: (exp(self) - exp(-self)) * HALF,
    "cosh": lambda self: (exp(self) + exp(-self)) * HALF,
    "erf": lambda self: erf(self),
    **{name: _entrywise_by_flint(name) for name in BY_FLINT},
    "floor": floor,
    "ceil": ceil,
    "round": _round,
    "trunc": trunc,
    "sign": sign,
    "maximum": _maximum,
    "minimum": _minimum,
    "clamp": _clamp,
    # Activations.
    "relu": lambda self: relu(self),
    "leaky_relu": lambda self, negative_slope: relu(self) - relu(-self) * negative_slope,
    "hardtanh": lambda self, min_val, max_val: _clamp(self, min_val, max_val),
    "elu": _elu,
    "gelu": _gelu,
    "sigmoid": lambda self: sigmoid(self),
    "tanh": lambda self: tanh(self),
    # Decisions.
    "gt": _comparison(np.greater),
    "lt": _comparison(np.less),
    "le": _comparison(np.less_equal),
    "ge": _comparison(np.greater_equal),
    "ne": differ,
    "eq": _comparison(np.equal),
    "isnan": lambda self: Choice(np.zeros(self.shape, bool), ~is_defined(self)),
    "argmax": _reduction(_argmax),
    "argmin": _reduction(lambda rows: _argmax(-rows)),
    # Products and pooling.
    "mm": _mm,
    "bmm": _mm,
    "addmm": _addmm,
    "sum": _reduction(_sum),
    "mean": _reduction(_mean),
    "var": _reduction(_var),
    "linalg_vector_norm": _reduction(_norm),
    "prod": _reduction(_prod),
    "amax": _reduction(partial(_fold, _maximum)),
    "amin": _reduction(partial(_fold, _minimum)),
    "cumsum": _along(_cumsum),
    "_softmax": _along(_softmax),
    "_log_softmax": _along(_log_softmax),
    "native_layer_norm": _layer_norm,
    # Complex numbers.
    "polar": lambda abs, angle: Complex(abs * _cos(angle), abs * _sin(angle)),
    "view_as_complex": lambda self: Complex(self[..., 0], self[..., 1]),
    "view_as_real": lambda self: concatenate([self.real[..., None], self.imag[..., None]], -1),
}
