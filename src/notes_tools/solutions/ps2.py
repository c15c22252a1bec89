"""Problem set 2: the right results, and those of the common slips."""

from itertools import combinations

import numpy as np

from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import OneLayerTransformer


def forward(
    V: np.ndarray, h: np.ndarray, K: np.ndarray, Q: np.ndarray, layers: list, slip: str = ""
) -> float:
    """Compute a one-layer transformer's output on the vectors V, or what a slip gives."""
    variants = {"swapped": (Q, K), "transposed": (K.T, Q.T), "scaled": (K / len(h) ** 0.5, Q)}
    K, Q = variants.get(slip, (K, Q))
    T = OneLayerTransformer(len(V), [0], V[:, None], h, K, Q, MLP(layers))
    trace = T.trace([0] * len(V))
    if slip == "no h":
        return float(T.mlp(trace.attended))
    return max(trace.output, 0) if slip == "last ReLU" else trace.output


def shattered_sets(M: np.ndarray, slip: str = "") -> list[tuple[int, ...]]:
    """List the sets of columns on which M's rows show every pattern, or what a slip gives."""
    if slip == "transposed" and M.shape[1] < 16:  # a wider one would take long
        M = M.T
    smallest = 1 if slip == "no empty set" else 0
    too_large = len(M).bit_length()  # such a set has more patterns than M has rows
    found = [
        columns
        for size in range(smallest, too_large)
        for columns in combinations(range(M.shape[1]), size)
        if len(set(map(tuple, M[:, columns].tolist()))) == 2**size
    ]
    if slip == "maximal":
        smaller = {part for big in found if big for part in combinations(big, len(big) - 1)}
        return [columns for columns in found if columns not in smaller]
    if slip == "from 1":
        return [tuple(j + 1 for j in columns) for columns in found]
    return found
