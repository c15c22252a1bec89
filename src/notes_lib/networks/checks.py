"""Check the arguments of `attention`, so that the function itself reads as its formula."""

import math
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from notes_lib.runtime import refuse_above

MAX_SCORES = 3 * 10**7


def checked_inputs(Q: Any, K: Any, V: Any, mask: Any) -> tuple[Any, Any, Any, Any]:
    """The arguments of `attention` as arrays, once they are known to fit together."""
    Q, K, V = _matrix("Q", Q), _matrix("K", K), _matrix("V", V)
    if Q.shape[-1] != K.shape[-1]:
        raise ValueError(f"queries have width {Q.shape[-1]}, but keys have width {K.shape[-1]}")
    if K.shape[-2] != V.shape[-2]:
        raise ValueError(f"there are {K.shape[-2]} keys, but {V.shape[-2]} values")
    try:
        batch = np.broadcast_shapes(Q.shape[:-2], K.shape[:-2], V.shape[:-2])
    except ValueError:
        shapes = f"{Q.shape}, {K.shape} and {V.shape}"
        raise ValueError(f"the leading axes of Q, K and V do not match: {shapes}") from None
    shape = (*batch, Q.shape[-2], K.shape[-2])
    refuse_above(MAX_SCORES, math.prod(shape), "attention scores")
    if mask is not None:
        mask = _mask(mask, shape)
    return Q, K, V, mask


def _matrix(name: str, value: Any) -> Any:
    """The value as an array, which must be finite, not empty, and have at least two axes."""
    if not isbox(value):  # autograd's stand-in for an array must stay as it is
        try:
            value = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise ValueError(f"{name} must be a rectangular array of real numbers") from None
    if value.size == 0:
        raise ValueError(f"{name} is empty: attention needs at least one token")
    if value.ndim < 2:
        raise ValueError(f"{name} needs one row for each token, but has shape {value.shape}")
    if not np.isfinite(getval(value)).all():
        raise ValueError(f"{name} contains NaN or infinity")
    return value


def _mask(mask: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The mask as booleans. It must fit scores of this shape, and leave each query some key."""
    mask = np.atleast_2d(mask)
    if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
        raise ValueError("the mask must be True where looking is allowed and False elsewhere")
    try:
        np.broadcast_to(mask, shape)
    except ValueError:
        raise ValueError(f"the mask has shape {mask.shape}, but the scores {shape}") from None
    blind = np.argwhere(~mask.any(axis=-1))
    if len(blind):
        raise ValueError(f"the mask hides every key from query {blind[0][-1] + 1}")
    return mask.astype(bool)
