"""Problem set 1: the right results, and those of the common slips."""

import math
from typing import Any

import numpy as np

from notes_lib.course.problems.ps1 import Model
from notes_lib.networks import attention
from notes_lib.words import Word


def causal_attention(X: np.ndarray, H: int, slip: str = "", **W: np.ndarray) -> np.ndarray:
    """Compute masked self-attention with H heads on the rows of X, or what a slip gives."""
    n, d = X.shape
    earlier = np.tri(n, dtype=bool)
    mask = {"no mask": None, "late mask": None, "backwards": earlier.T}.get(slip, earlier)
    factor = {"unscaled": math.sqrt(d / H), "scaled by d": 1 / math.sqrt(H)}.get(slip, 1)
    every_column = np.arange(d)
    heads = every_column.reshape(-1, H).T if slip == "interleaved" else every_column.reshape(H, -1)
    outputs = []
    for columns in heads:
        Q, K, V = (X @ W[name][:, columns] for name in ("WQ", "WK", "WV"))
        if slip == "zero mask":  # with the identity as keys, the queries are the scores
            Q = Q @ K.T * earlier * math.sqrt(n * H / d)
            K = np.eye(n)
            mask = None
        _, weights = attention(factor * Q, K, V, mask)
        if slip == "late mask":
            weights = weights * earlier
        outputs.append(weights @ V)
    Z = np.hstack(outputs)
    return Z if slip == "no WO" else Z @ W["WO"]


def beam_search(model: Model, length: int, width: int, slip: str = "") -> Word:
    """Find the likeliest word that a beam of `width` prefixes reaches, or what a slip gives."""

    def rank(prefix: Word) -> tuple[Any, Word]:
        chances = [model(prefix[:i])[token] for i, token in enumerate(prefix)]
        chance = {"last": chances[-1], "sum": sum(chances)}.get(slip, math.prod(chances))
        tie_breaker = () if slip == "ties" else prefix
        return -chance, tie_breaker

    kept = {"greedy": 1, "unpruned": None}.get(slip, width)
    beam: list[Word] = [()]
    for _ in range(length):
        longer = ((*prefix, token) for prefix in beam for token in range(len(model(()))))
        beam = sorted(longer, key=rank)[:kept]
    return beam[0]
