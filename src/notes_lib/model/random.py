"""Transformers with arbitrary weights, for illustrations and tests."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from notes_lib.model.encoding import formula
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import MAX_DIMENSION, OneLayerTransformer
from notes_lib.runtime import refuse_above
from notes_lib.words import Letter, as_alphabet, as_count

__all__ = ["random_transformer"]

MAX_WEIGHTS = 10**6


def random_transformer(
    n: int, alphabet: Iterable[Letter], d: int, widths: Sequence[int], seed: int = 0
) -> OneLayerTransformer:
    """A transformer whose weights are random multiples of 1/64 in [-1, 1], alike on every machine.

    >>> random_transformer(5, [0, 1], d=2, widths=[3], seed=1)
    OneLayerTransformer(n=5, d=2, widths=[3])
    """
    letters = as_alphabet(alphabet)
    sizes = [as_count(d, "d"), *(as_count(width, "a width") for width in widths), 1]
    refuse_above(MAX_DIMENSION, d, "dimensions")
    refuse_above(MAX_WEIGHTS, sum(a * b for a, b in pairwise(sizes)), "weights in the MLP")

    def draw(shape: tuple[int, ...], *stream: int) -> np.ndarray:
        # Each array has a stream of its own, so the encoding need not be drawn in advance.
        return np.random.default_rng([seed, *stream]).integers(-64, 65, shape) / 64

    @formula(random_transformer, n, letters, d, sizes[1:-1], seed, bound=1)
    def encode(i: int, letter: Letter) -> np.ndarray:
        return draw((d,), 3, i, letters.index(letter))

    layers = [
        (draw((outputs, inputs), 1, number), draw((outputs,), 2, number))
        for number, (inputs, outputs) in enumerate(pairwise(sizes))
    ]
    return OneLayerTransformer(
        n=n,
        alphabet=letters,
        encode=encode,
        h=draw((d,), 4),
        K=draw((d, d), 5),
        Q=draw((d, d), 6),
        mlp=MLP(layers),
    )
