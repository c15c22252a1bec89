"""Sum2 with n + 1 neurons. An addition to the paper, proved in Chapter 10."""

from fractions import Fraction

import numpy as np

from notes_lib.model.encoding import formula
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import MAX_DIMENSION, OneLayerTransformer
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count


def sum2_transformer(n: int) -> OneLayerTransformer:
    """A transformer for Sum2 on n letters from -n, ..., n, with d = n and n + 1 neurons.

    >>> T = sum2_transformer(3)
    >>> T([3, -3, 1]), T([3, -2, 1])
    (True, False)
    """
    n = as_count(n, "the length n")
    refuse_above(MAX_DIMENSION, n, "letters")

    @formula(sum2_transformer, n)
    def encode(i: int, letter: int) -> list[int]:
        """After averaging, coordinate c is the number of letters c less the number of -c."""
        vector = [0] * n
        if letter != 0:
            vector[abs(letter) - 1] = n if letter > 0 else -n
        return vector

    # The output is n - Σ|z_c| - 1/2, as |z| = 2 ReLU(z) - z and Σz_c + n is never negative.
    hidden = (np.vstack([np.eye(n, dtype=int), np.ones(n, dtype=int)]), [0] * n + [n])
    output = ([[-2] * n + [1]], [Fraction(-1, 2)])
    return OneLayerTransformer(n, range(-n, n + 1), encode, mlp=MLP([hidden, output]))
