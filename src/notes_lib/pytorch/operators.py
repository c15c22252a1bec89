"""The operators that are known, each with all its arguments. Every other one is refused.

The names are those of torch.ops.aten. An argument that is not listed is refused too, so that a
later PyTorch cannot change an operator's meaning unseen. Real numbers are NumPy arrays of balls.
An undefined value is the ball NaN, which has no sign.
"""

import inspect
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import acb, arb, arb_mat

from notes_lib.model.interface import Undecided

Balls = Any  # an array of dtype object

# These only move entries about. They come from the arguments with a star; the rest say where to.
MOVES = {
    "_to_copy": "*self",
    "alias": "*self",
    "cat": "*tensors dim",
    "clone": "*self",
    "constant_pad_nd": "*self pad *value",
    "diagonal": "*self offset dim1 dim2",
    "embedding": "*weight indices padding_idx scale_grad_by_freq sparse",
    "expand": "*self size implicit",
    "flip": "*self dims",
    "full": "size *fill_value",
    "full_like": "*self *fill_value",
    "gather": "*self dim index sparse_grad",
    "index": "*self indices",
    "index_put": "*self indices *values accumulate",
    "index_select": "*self dim index",
    "permute": "*self dims",
    "repeat": "*self repeats",
    "reshape": "*self shape",
    "scalar_tensor": "*s",
    "scatter": "*self dim index *src *value",
    "select": "*self dim index",
    "select_scatter": "*self *src dim index",
    "slice": "*self dim start end step",
    "slice_scatter": "*self *src dim start end step",
    "split_with_sizes": "*self split_sizes dim",
    "squeeze": "*self dim",
    "unfold": "*self dimension size step",
    "unsqueeze": "*self dim",
    "where": "condition *self *other",
}
# These are known on integers and booleans alone, where PyTorch itself is exact.
ON_INTEGERS = {
    "any": "self dim keepdim",
    "bitwise_and": "self other",
    "bitwise_not": "self",
    "bitwise_or": "self other",
    "bitwise_xor": "self other",
    "logical_and": "self other",
    "logical_not": "self",
    "logical_or": "self other",
    "logical_xor": "self other",
    "scatter_add": "self dim index src",
    "searchsorted": "sorted_sequence self out_int32 right side sorter",
}
KNOWN_VALUES: dict[str, list] = {
    "accumulate": [False],
    "approximate": ["none", "tanh"],
    "rounding_mode": [None, "floor", "trunc"],
}


def require_known(name: str, arguments: dict[str, Any], on_integers: bool) -> None:
    """Refuse an operator, an argument or an option that is not listed here."""
    if name in MOVES or name in ON_INTEGERS and on_integers:
        known = (MOVES | ON_INTEGERS)[name].replace("*", "").split()
    elif name in ARITHMETIC:
        known = list(inspect.signature(ARITHMETIC[name]).parameters)
    else:
        raise unknown(f"aten.{name}" + " on floats" * (name in ON_INTEGERS))
    for key, value in arguments.items():
        if key not in known or value not in KNOWN_VALUES.get(key, [value]):
            raise unknown(f"aten.{name} with {key}" + f"={value!r}" * (key in KNOWN_VALUES))


def unknown(name: str) -> ValueError:
    return ValueError(f"the operator {name} is not known, so the model cannot be certified")


def as_balls(numbers: Any) -> Balls:
    """Integers, floats and complex floats as balls of radius 0."""
    array = np.asarray(numbers)
    if array.dtype == object:
        return array
    exact = np.frompyfunc(acb if array.dtype.kind == "c" else arb, 1, 1)
    return np.asarray(exact(array.astype(object)), dtype=object)


def _each(function: Callable[[arb], Any]) -> Callable[[Balls], Balls]:
    """A function of one number, on each entry. flint gives sgn(NaN) a finite ball; we do not."""
    entrywise = np.frompyfunc(lambda x: function(x) if _is_defined(x) else arb("nan"), 1, 1)
    return lambda self: entrywise(self)


def _is_defined(x: arb) -> bool:
    return x.is_finite() or x == x  # the second holds for the infinities that masks use


def _comparison(holds: Callable, fails: Callable) -> Callable[[Balls, Balls], np.ndarray]:
    def decide(x: arb, y: arb) -> bool:
        if holds(x, y) or fails(x, y):  # both are false if the balls leave the question open
            return holds(x, y)
        raise Undecided(f"the model compares {x.str(3)} with {y.str(3)}")

    return lambda self, other: np.asarray(np.frompyfunc(decide, 2, 1)(self, other), dtype=bool)


greater = _comparison(operator.gt, operator.le)
differ = _comparison(operator.ne, operator.eq)
maximum: Any = np.frompyfunc(arb.max, 2, 1)
minimum: Any = np.frompyfunc(arb.min, 2, 1)
exp, expm1, erf, tanh = map(_each, (arb.exp, arb.expm1, arb.erf, arb.tanh))
sqrt, rsqrt, floor, ceil = map(_each, (arb.sqrt, arb.rsqrt, arb.floor, arb.ceil))
sin, cos = _each(arb.sin), _each(arb.cos)
log = _each(lambda x: arb("-inf") if x == 0 else x.log())
relu = _each(lambda x: x.max(0))


def trunc(self: Balls) -> Balls:
    return floor(relu(self)) - floor(relu(-self))


def _power(x: arb, y: arb) -> arb:
    if not (_is_defined(x) and _is_defined(y)):
        return arb("nan")
    if y.is_integer() and 0 < y <= 8:  # flint's own power is NaN on a ball around 0
        return reduce(operator.mul, [x] * int(float(y)))
    return x**y


power = np.frompyfunc(_power, 2, 1)


def _divide(self: Balls, other: Balls, rounding_mode: str | None = None) -> Balls:
    if rounding_mode is None:
        return self / other
    return floor(self / other) if rounding_mode == "floor" else trunc(self / other)


def _clamp(self: Balls, min: Balls = None, max: Balls = None) -> Balls:
    raised = self if min is None else maximum(self, min)
    return raised if max is None else minimum(raised, max)


def _gelu(self: Balls, approximate: str) -> Balls:
    if approximate == "tanh":
        inside = (self + self * self * self * 0.044715) * (2 / arb.pi()).sqrt()
        return self * (1 + tanh(inside)) / 2
    return self * (1 + erf(self / arb(2).sqrt())) / 2


def _elu(self: Balls, alpha: Balls, scale: Balls, input_scale: Balls) -> Balls:
    return (relu(self) + expm1(-relu(-self) * input_scale) * alpha) * scale


def _mm(self: Balls, mat2: Balls) -> Balls:
    left, right = (arb_mat(len(M), M.shape[1], M.ravel().tolist()) for M in (self, mat2))
    return np.fromiter((left * right).entries(), dtype=object).reshape(len(self), mat2.shape[1])


def _reduce(combine: np.ufunc, self: Balls, dim: Any = None, keepdim: bool = False) -> Balls:
    """Combine the entries along some axes. No axes, in PyTorch, means all of them."""
    axes = range(self.ndim) if dim in (None, []) or not self.ndim else np.ravel(dim) % self.ndim
    for axis in axes:
        self = combine.reduce(self, axis=axis, keepdims=True)
    return self if keepdim else self.squeeze(tuple(axes))


def _sum(self: Balls, dim: Any = None, keepdim: bool = False) -> Balls:
    return _reduce(np.add, self, dim, keepdim) + arb(0)  # a sum of nothing is a ball too


def _mean(self: Balls, dim: Any = None, keepdim: bool = False) -> Balls:
    total = _sum(self, dim, keepdim)
    return total / (self.size // np.size(total))


def _var(self: Balls, dim: Any, correction: Any, keepdim: bool) -> Balls:
    centred = self - _mean(self, dim, keepdim=True)
    total = _sum(centred * centred, dim, keepdim)
    count = arb(self.size // np.size(total))
    return total / relu(count - (1 if correction is None else correction))


def _norm(self: Balls, ord: Balls, dim: Any, keepdim: bool) -> Balls:
    sizes, p = np.asarray(abs(self)), ord.item()
    if not p.is_finite():
        return _reduce(maximum if p > 0 else minimum, sizes, dim, keepdim)
    if p == 0:
        return _sum(as_balls(differ(sizes, p)), dim, keepdim)
    return power(_sum(np.asarray(power(sizes, p)), dim, keepdim), 1 / p)


def _argmax(self: Balls, dim: int | None, keepdim: bool) -> np.ndarray:
    """The first largest entry, as on a CPU. Only the winner has to be told from the others."""

    def first_largest(row: Balls) -> int:
        best = max(range(len(row)), key=lambda j: row[j].mid())
        if all(x < row[best] for x in row[:best]) and all(x <= row[best] for x in row[best + 1 :]):
            return best
        raise Undecided(f"the model picks the largest of several numbers near {row[best].str(3)}")

    if dim is None or not self.ndim:
        return np.full([1] * self.ndim * keepdim, first_largest(self.ravel()))
    places = np.apply_along_axis(first_largest, dim, self)
    return np.expand_dims(places, dim) if keepdim else places


def _shifted(self: Balls, dim: int) -> Balls:
    """Softmax is the same after any shift, and this one keeps the largest exponential near 1."""
    return self - _reduce(maximum, _each(arb.mid)(self), dim, keepdim=True)


def _softmax(self: Balls, dim: int, half_to_float: bool) -> Balls:
    powers = exp(_shifted(self, dim))
    return powers / _sum(powers, dim, keepdim=True)


def _log_softmax(self: Balls, dim: int, half_to_float: bool) -> Balls:
    shifted = _shifted(self, dim)
    return shifted - log(_sum(exp(shifted), dim, keepdim=True))


def _standardise(rows: Balls, eps: Balls) -> Balls:
    centred = rows - _mean(rows, -1, keepdim=True)
    return centred * rsqrt(_mean(centred * centred, -1, keepdim=True) + eps)


def _affine(x: Balls, weight: Balls, bias: Balls) -> Balls:
    scaled = x if weight is None else x * weight
    return scaled if bias is None else scaled + bias


def _layer_norm(input: Balls, normalized_shape: list, weight: Any, bias: Any, eps: Any) -> list:
    rows = input.reshape(-1, np.prod(normalized_shape))
    return [_affine(_standardise(rows, eps).reshape(input.shape), weight, bias)]


ARITHMETIC: dict[str, Callable] = {
    # Entry by entry.
    "abs": _each(abs),
    "add": lambda self, other, alpha: self + (other if alpha == 1 else other * alpha),
    "sub": lambda self, other, alpha: self - (other if alpha == 1 else other * alpha),
    "mul": lambda self, other: self * other,
    "div": _divide,
    "neg": _each(operator.neg),
    "reciprocal": _each(lambda x: 1 / x),
    "remainder": lambda self, other: self - floor(self / other) * other,
    "fmod": lambda self, other: self - trunc(self / other) * other,
    "pow": lambda self, exponent: power(self, exponent),
    "sqrt": sqrt,
    "rsqrt": rsqrt,
    "exp": exp,
    "expm1": expm1,
    "log": log,
    "log1p": lambda self: log(self + 1),
    "log2": lambda self: log(self) / arb(2).log(),
    "log10": lambda self: log(self) / arb(10).log(),
    "sin": sin,
    "cos": cos,
    "tan": _each(arb.tan),
    "sinh": _each(arb.sinh),
    "cosh": _each(arb.cosh),
    "atan": _each(arb.atan),
    "erf": erf,
    "floor": floor,
    "ceil": ceil,
    "round": _each(lambda x: (x + 0.5).floor().union((x - 0.5).ceil())),  # both, at a tie
    "trunc": trunc,
    "sign": _each(arb.sgn),
    "maximum": lambda self, other: maximum(self, other),
    "minimum": lambda self, other: minimum(self, other),
    "clamp": _clamp,
    # Activations. PyTorch writes the others, such as SiLU and softplus, in terms of these.
    "relu": relu,
    "leaky_relu": lambda self, negative_slope: relu(self) - relu(-self) * negative_slope,
    "hardtanh": lambda self, min_val, max_val: _clamp(self, min_val, max_val),
    "elu": _elu,
    "gelu": _gelu,
    "sigmoid": _each(lambda x: 1 / (1 + (-x).exp())),
    "tanh": tanh,
    # Decisions.
    "gt": greater,
    "lt": lambda self, other: greater(other, self),
    "le": lambda self, other: ~greater(self, other),
    "ge": lambda self, other: ~greater(other, self),
    "ne": differ,
    "eq": lambda self, other: ~differ(self, other),
    "isnan": lambda self: ~_comparison(lambda x, _: _is_defined(x), lambda *_: False)(self, self),
    "argmax": _argmax,
    "argmin": lambda self, dim, keepdim: _argmax(np.asarray(-self), dim, keepdim),
    # Products and pooling.
    "mm": _mm,
    "bmm": lambda self, mat2: np.stack(list(map(_mm, self, mat2))),
    "addmm": lambda self, mat1, mat2, beta, alpha: _mm(mat1, mat2) * alpha + self * beta,
    "sum": _sum,
    "mean": _mean,
    "var": _var,
    "linalg_vector_norm": _norm,
    "prod": partial(_reduce, np.multiply),
    "amax": partial(_reduce, maximum),
    "amin": partial(_reduce, minimum),
    "cumsum": lambda self, dim: np.cumsum(self, dim).reshape(self.shape),
    "_softmax": _softmax,
    "_log_softmax": _log_softmax,
    "native_layer_norm": _layer_norm,
    # Positions. Rotary ones are sometimes written with complex numbers.
    "arange": lambda start, end, step, length: np.arange(length).astype(object) * step + start,
    "polar": lambda abs, angle: np.frompyfunc(acb, 2, 1)(abs * cos(angle), abs * sin(angle)),
    "view_as_complex": lambda self: np.frompyfunc(acb, 2, 1)(self[..., 0], self[..., 1]),
    "view_as_real": lambda self: np.stack(
        np.frompyfunc(lambda z: (z.real, z.imag), 1, 2)(self), axis=-1
    ),
}
ON_COMPLEX = {*MOVES, "mul", "polar", "view_as_complex", "view_as_real"}
# The arguments of ARITHMETIC that say how to compute. All the others are numbers.
SETTINGS = {"dim", "keepdim", "normalized_shape", "half_to_float", *KNOWN_VALUES}
