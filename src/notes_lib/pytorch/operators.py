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

LARGEST_POWER_BY_PRODUCTS = 8
GELU_CUBIC = 0.044715  # from the approximation of the GELU by tanh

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
# These arguments are options, and only the values listed are known.
KNOWN_VALUES: dict[str, list] = {
    "accumulate": [False],
    "approximate": ["none", "tanh"],
    "rounding_mode": [None, "floor", "trunc"],
}


def require_known(name: str, arguments: dict[str, Any], on_integers: bool) -> None:
    """Refuse an operator, an argument or an option that is not listed here."""
    parameters = _known_parameters(name, on_integers)
    for key, value in arguments.items():
        is_option = key in KNOWN_VALUES
        if is_option and (key not in parameters or value not in KNOWN_VALUES[key]):
            raise unknown(f"aten.{name} with {key}={value!r}")
        if key not in parameters:
            raise unknown(f"aten.{name} with {key}")


def _known_parameters(name: str, on_integers: bool) -> list[str]:
    """The names of the arguments that an operator may have. An unknown operator is refused."""
    if name in MOVES:
        return MOVES[name].replace("*", "").split()
    if name in ARITHMETIC:
        return list(inspect.signature(ARITHMETIC[name]).parameters)
    if name not in ON_INTEGERS:
        raise unknown(f"aten.{name}")
    if not on_integers:
        raise unknown(f"aten.{name} on floats")
    return ON_INTEGERS[name].split()


def unknown(name: str) -> ValueError:
    """The error that refuses a model because of this operator."""
    return ValueError(f"the operator {name} is not known, so the model cannot be certified")


def as_balls(numbers: Any) -> Balls:
    """Integers, floats and complex floats as balls of radius 0."""
    array = np.asarray(numbers)
    if array.dtype == object:
        return array
    ball = acb if array.dtype.kind == "c" else arb
    exact = np.frompyfunc(ball, 1, 1)
    return np.asarray(exact(array.astype(object)), dtype=object)


def _each(function: Callable[[arb], Any]) -> Callable[[Balls], Balls]:
    """Make a function of one ball into an operator that acts on each entry.

    An undefined entry stays undefined, although flint gives sgn(NaN) a finite ball.
    """
    entrywise = np.frompyfunc(lambda x: function(x) if _is_defined(x) else arb("nan"), 1, 1)
    return lambda self: entrywise(self)


def _is_defined(x: arb) -> bool:
    return x.is_finite() or x == x  # the second holds for the infinities that masks use


def _comparison(holds: Callable, fails: Callable) -> Callable[[Balls, Balls], np.ndarray]:
    """Make an operator that compares entry by entry, and raises `Undecided` if it cannot tell.

    `holds` and `fails` are opposite tests. Both are false if the balls leave the question open.
    """

    def decide(x: arb, y: arb) -> bool:
        if holds(x, y):
            return True
        if fails(x, y):
            return False
        raise Undecided(f"the model compares {x.str(3)} with {y.str(3)}")

    entrywise = np.frompyfunc(decide, 2, 1)
    return lambda self, other: np.asarray(entrywise(self, other), dtype=bool)


greater = _comparison(operator.gt, operator.le)
differ = _comparison(operator.ne, operator.eq)
maximum: Any = np.frompyfunc(arb.max, 2, 1)
minimum: Any = np.frompyfunc(arb.min, 2, 1)
as_complex: Any = np.frompyfunc(acb, 2, 1)  # from the real and the imaginary parts
exp = _each(arb.exp)
expm1 = _each(arb.expm1)
erf = _each(arb.erf)
tanh = _each(arb.tanh)
sqrt = _each(arb.sqrt)
rsqrt = _each(arb.rsqrt)
floor = _each(arb.floor)
ceil = _each(arb.ceil)
sin = _each(arb.sin)
cos = _each(arb.cos)
log = _each(lambda x: arb("-inf") if x == 0 else x.log())
relu = _each(lambda x: x.max(0))


def _isnan(self: Balls) -> np.ndarray:
    """False for each entry, or else `Undecided`: the ball NaN may only mean too few bits."""
    is_defined = _comparison(holds=lambda x, _: _is_defined(x), fails=lambda *_: False)
    return ~is_defined(self, self)


def trunc(self: Balls) -> Balls:
    """Round each entry towards zero."""
    return floor(relu(self)) - floor(relu(-self))


def _power(x: arb, y: arb) -> arb:
    if not (_is_defined(x) and _is_defined(y)):
        return arb("nan")
    # flint's own power is NaN on a ball around 0.
    if y.is_integer() and 0 < y <= LARGEST_POWER_BY_PRODUCTS:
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
        inside = (self + self * self * self * GELU_CUBIC) * (2 / arb.pi()).sqrt()
        return self * (1 + tanh(inside)) / 2
    return self * (1 + erf(self / arb(2).sqrt())) / 2


def _elu(self: Balls, alpha: Balls, scale: Balls, input_scale: Balls) -> Balls:
    return (relu(self) + expm1(-relu(-self) * input_scale) * alpha) * scale


def _mm(self: Balls, mat2: Balls) -> Balls:
    """Multiply two matrices of balls.

    flint may take zero times an undefined entry for zero, so the rows and columns that hold an
    entry that is not finite are multiplied again, term by term.
    """
    entries = (_as_flint_matrix(self) * _as_flint_matrix(mat2)).entries()
    product = np.fromiter(entries, dtype=object).reshape(len(self), mat2.shape[1])
    for i in _rows_not_finite(self):
        product[i] = self[i] @ mat2
    for j in _rows_not_finite(mat2.T):
        product[:, j] = self @ mat2[:, j]
    return product


def _rows_not_finite(M: Balls) -> list[int]:
    """The numbers of the rows that hold an infinite or an undefined entry."""
    return [i for i, row in enumerate(M.tolist()) if not all(map(arb.is_finite, row))]


def _as_flint_matrix(M: Balls) -> arb_mat:
    return arb_mat(len(M), M.shape[1], M.ravel().tolist())


def _reduce(combine: np.ufunc, self: Balls, dim: Any = None, keepdim: bool = False) -> Balls:
    """Combine the entries along some axes. No axes, in PyTorch, means all of them."""
    along_all = dim in (None, []) or self.ndim == 0
    axes = range(self.ndim) if along_all else np.ravel(dim) % self.ndim
    for axis in axes:
        self = combine.reduce(self, axis=axis, keepdims=True)
    return self if keepdim else self.squeeze(tuple(axes))


def _sum(self: Balls, dim: Any = None, keepdim: bool = False) -> Balls:
    return _reduce(np.add, self, dim, keepdim) + arb(0)  # a sum of nothing is a ball too


def _mean(self: Balls, dim: Any = None, keepdim: bool = False) -> Balls:
    total = _sum(self, dim, keepdim)
    return total / (self.size // np.size(total))


def _var(self: Balls, dim: Any, correction: Any, keepdim: bool) -> Balls:
    """The variance along some axes, with the count minus `correction` as its divisor."""
    if correction is None:
        correction = 1
    centred = self - _mean(self, dim, keepdim=True)
    total = _sum(centred * centred, dim, keepdim)
    count = arb(self.size // np.size(total))
    return total / relu(count - correction)


def _norm(self: Balls, ord: Balls, dim: Any, keepdim: bool) -> Balls:
    """The p-norm along some axes, where p is `ord`. The 0-norm counts the entries other than 0."""
    sizes = np.asarray(abs(self))
    p = ord.item()
    if not p.is_finite():
        return _reduce(maximum if p > 0 else minimum, sizes, dim, keepdim)
    if p == 0:
        return _sum(as_balls(differ(sizes, p)), dim, keepdim)
    powers = np.asarray(power(sizes, p))
    return power(_sum(powers, dim, keepdim), 1 / p)


def _argmax(self: Balls, dim: int | None, keepdim: bool) -> np.ndarray:
    """The place of the first largest entry along an axis or, with no axis, among all entries."""
    if dim is None or self.ndim == 0:
        shape = [1] * self.ndim if keepdim else []
        return np.full(shape, first_largest(self.ravel()))
    places = np.apply_along_axis(first_largest, dim, self)
    return np.expand_dims(places, dim) if keepdim else places


def first_largest(row: Balls) -> int:
    """The place of the row's largest entry, and of the first in a tie, as on a CPU.

    Only the winner has to be told from the others. If it cannot be, this raises `Undecided`.
    """
    best = max(range(len(row)), key=lambda j: row[j].mid())
    earlier, later = row[:best], row[best + 1 :]
    if all(x < row[best] for x in earlier) and all(x <= row[best] for x in later):
        return best
    raise Undecided(f"the model picks the largest of several numbers near {row[best].str(3)}")


def _shifted(self: Balls, dim: int) -> Balls:
    """Subtract the largest midpoint along an axis from each entry.

    Softmax is the same after any shift, and this one keeps the largest exponential near 1.
    """
    midpoints = np.asarray(_each(arb.mid)(self))
    return self - _reduce(maximum, midpoints, dim, keepdim=True)


def _softmax(self: Balls, dim: int, half_to_float: bool) -> Balls:
    powers = exp(_shifted(self, dim))
    return powers / _sum(powers, dim, keepdim=True)


def _log_softmax(self: Balls, dim: int, half_to_float: bool) -> Balls:
    shifted = _shifted(self, dim)
    return shifted - log(_sum(exp(shifted), dim, keepdim=True))


def _standardise(rows: Balls, eps: Balls) -> Balls:
    """Centre each row, and divide it by the square root of its variance plus `eps`."""
    centred = rows - _mean(rows, -1, keepdim=True)
    return centred * rsqrt(_mean(centred * centred, -1, keepdim=True) + eps)


def _affine(x: Balls, weight: Balls, bias: Balls) -> Balls:
    """x * weight + bias, where either of the two may be None and is then left out."""
    scaled = x if weight is None else x * weight
    return scaled if bias is None else scaled + bias


def _layer_norm(input: Balls, normalized_shape: list, weight: Any, bias: Any, eps: Any) -> list:
    """Apply layer norm over the last axes. The list holds only the first of PyTorch's results."""
    rows = input.reshape(-1, np.prod(normalized_shape))
    standard = _standardise(rows, eps).reshape(input.shape)
    return [_affine(standard, weight, bias)]


def _view_as_real(self: Balls) -> Balls:
    """Put the real and the imaginary part of each entry along a new last axis."""
    parts = np.frompyfunc(lambda z: (z.real, z.imag), 1, 2)(self)
    return np.stack(parts, axis=-1)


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
    "isnan": _isnan,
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
    "polar": lambda abs, angle: as_complex(abs * cos(angle), abs * sin(angle)),
    "view_as_complex": lambda self: as_complex(self[..., 0], self[..., 1]),
    "view_as_real": _view_as_real,
}
ON_COMPLEX = {*MOVES, "mul", "polar", "view_as_complex", "view_as_real"}
# The arguments of ARITHMETIC that say how to compute. All the others are numbers.
SETTINGS = {"dim", "keepdim", "normalized_shape", "half_to_float", *KNOWN_VALUES}
