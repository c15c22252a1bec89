"""Definition 1, as it is printed. Every other way of evaluating a transformer is tested against it.

It checks nothing, and computes in the numbers that it is given: floats round, and overflow on a
large score. `OneLayerTransformer` checks its input and gives the answer over the real numbers.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["transformer_output"]


def transformer_output(
    a: Sequence, E: Callable, h: NDArray, K: NDArray, Q: NDArray, mlp: list
) -> float:
    """N(h + ĥ) on the word a. The transformer accepts if this is positive."""
    v = [np.array(E(i, a_i)) for i, a_i in enumerate(a, start=1)]
    s = [(K @ v_i) @ (Q @ h) for v_i in v]
    weights = np.exp(s) / np.exp(s).sum()
    h_hat = weights @ v
    z = h + h_hat
    for W, b in mlp[:-1]:
        z = np.maximum(W @ z + b, 0)
    W, b = mlp[-1]
    return (W @ z + b).item()
