"""Which entries of its arguments each entry of a step's result is computed from.

An entry is known here by a number. An *operand* is an array of such numbers with one axis more than
the result: without that last axis it broadcasts to the result's shape, and along it lie the entries
that one entry of the result reads. To list too many is safe, but to leave one out is not.
"""

import math
from typing import Any

import numpy as np

ENTRYWISE = {
    *("add", "sub", "mul", "div", "neg", "reciprocal", "remainder", "fmod", "pow", "sqrt", "rsqrt"),
    *("exp", "expm1", "log", "log1p", "log2", "log10", "erf", "polar"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan"),
    *("abs", "floor", "ceil", "round", "trunc", "sign", "maximum", "minimum", "clamp"),
    *("relu", "leaky_relu", "hardtanh", "elu", "gelu", "sigmoid"),
    *("gt", "lt", "le", "ge", "ne", "eq", "isnan", "where"),
    *("bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor"),
    *("logical_and", "logical_not", "logical_or", "logical_xor"),
}
REDUCTIONS = {
    *("sum", "mean", "var", "linalg_vector_norm", "prod"),
    *("amax", "amin", "argmax", "argmin", "any"),
}
Operands = dict[str, np.ndarray]


def operands_of(name: str, arguments: dict[str, Any], shape: list[int]) -> Operands:
    """The operands of a step whose result has this shape. Its tensors are arrays of numbers."""
    tensors = {key: value for key, value in arguments.items() if isinstance(value, np.ndarray)}
    if name in ENTRYWISE:
        return {key: tensor[..., None] for key, tensor in tensors.items()}
    whole = {key: tensor.ravel() for key, tensor in tensors.items()}
    for key, value in arguments.items():
        if isinstance(value, list):
            arrays = {i: part for i, part in enumerate(value) if isinstance(part, np.ndarray)}
            whole |= {f"{key} {i}": array.ravel() for i, array in arrays.items()}
    return whole | _narrower(name, arguments, shape)


def _narrower(name: str, arguments: dict[str, Any], shape: list[int]) -> Operands:
    """The operands that are less than a whole tensor."""
    x: Any = arguments.get("self")
    dim: Any = arguments.get("dim")
    if x is not None and x.ndim == 0 and name != "addmm":
        return {}
    match name:
        case "any" if dim == []:  # unlike the other reductions, it then reduces no axis
            return {"self": arguments["self"][..., None]}
        case _ if name in REDUCTIONS:
            return {"self": _reduced(x, dim, shape)}
        case "mm" | "bmm":
            return _product(x, arguments["mat2"])
        case "addmm":
            terms = _product(arguments["mat1"], arguments["mat2"])
            return terms | {"self": arguments["self"][..., None], "mat1": terms["self"]}
        case "native_layer_norm":
            return _layer_norm(arguments)
        case "_softmax" | "_log_softmax" | "cumsum":
            return {"self": _along(x, dim, shape)}
        case "view_as_complex":
            return {"self": arguments["self"]}
        case "view_as_real":
            return {"self": arguments["self"][..., None, None]}
        case "searchsorted":
            return {"self": arguments["self"][..., None]}
        case "embedding":
            return {"indices": arguments["indices"][..., None, None]}
        case "index":
            return _indices(arguments["indices"], len(shape))
        case "index_select":
            later_axes = x.ndim - 1 - dim % x.ndim
            return {"index": arguments["index"].reshape(-1, *[1] * later_axes, 1)}
        case "gather":
            return {"self": _along(x, dim, shape), "index": arguments["index"][..., None]}
        case "scatter" | "scatter_add":
            keys = arguments.keys() & {"self", "index", "src"}
            return {key: _along(arguments[key], dim, shape) for key in keys}
    return {}


def _reduced(x: np.ndarray, dim: Any, shape: list[int]) -> np.ndarray:
    """The operand of a reduction along some axes. With no axes, it reduces all of them."""
    if dim in (None, []):
        return x.ravel()
    axes = [axis % x.ndim for axis in np.ravel(dim)]
    length = math.prod(x.shape[axis] for axis in axes)
    return np.moveaxis(x, axes, range(-len(axes), 0)).reshape(*shape, length)


def _product(left: np.ndarray, right: np.ndarray) -> Operands:
    return {"self": left[..., :, None, :], "mat2": right.swapaxes(-1, -2)[..., None, :, :]}


def _along(x: np.ndarray, dim: int, shape: list[int]) -> np.ndarray:
    """The lines of x along an axis, if it has the result's size on the others, or else all of x."""
    if x.ndim != len(shape) or (np.delete(x.shape, dim) != np.delete(shape, dim)).any():
        return x.ravel()
    return np.expand_dims(np.moveaxis(x, dim, -1), dim % x.ndim)


def _layer_norm(arguments: dict[str, Any]) -> Operands:
    """Each entry reads its own input, gain and bias, and the whole "row" that is normalised."""
    x, axes = arguments["input"], len(arguments["normalized_shape"])
    row = x.reshape(*x.shape[:-axes], *[1] * axes, math.prod(x.shape[-axes:]))
    own = {key: arguments[key] for key in ("input", "weight", "bias")}
    return {"row": row} | {key: part[..., None] for key, part in own.items() if part is not None}


def _indices(indices: list, rank: int) -> Operands:
    """The operands of x[indices], where no index is a mask.

    The indices broadcast together. Their axes stand where they did if they are next to each other,
    and otherwise come first.
    """
    used = [i for i, index in enumerate(indices) if index is not None]
    together = used[-1] - used[0] == len(used) - 1
    earlier_axes = used[0] if together else 0
    later_axes = rank - earlier_axes - max(indices[i].ndim for i in used)
    new_axes = [None] * (later_axes + 1)
    return {f"indices {i}": indices[i][(..., *new_axes)] for i in used}
