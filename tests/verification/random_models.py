"""Small random models of Definition 1, with exact ties, near ties and weights of many scales."""

from fractions import Fraction
from itertools import pairwise, product

import numpy as np

from notes_lib import MLP, OneLayerTransformer

NUMBERS = {
    "small integers, so many ties": lambda rng: rng.randint(-2, 2),
    "thirds": lambda rng: Fraction(rng.randint(-4, 4), 3),
    "floats": lambda rng: rng.gauss(0, 1),
    "near ties": lambda rng: rng.randint(-1, 1) + Fraction(rng.randint(-1, 1), 10**25),
    "many scales": lambda rng: rng.randint(-3, 3) * Fraction(10) ** rng.choice([-30, 0, 0, 12]),
}


def random_model(rng, n=None, alphabet=None):
    number = rng.choice(list(NUMBERS.values()))

    def draw(*shape):
        return np.array([number(rng) for _ in range(int(np.prod(shape)))], object).reshape(shape)

    if n is None:
        n, letters = rng.choice([(1, 4), (2, 5), (3, 3), (3, 4), (4, 2), (4, 3), (6, 2)])
        alphabet = range(letters)
    d, widths = rng.randint(1, 3), rng.choice([[], [1], [2], [3], [5], [2, 2], [3, 1, 2]])
    layers = [(draw(out, size), draw(out)) for size, out in pairwise([d, *widths, 1])]
    K = draw(d, d) * rng.choice([0, 0, 1, 1, 300])
    table = draw(n, len(alphabet), d)
    return OneLayerTransformer(n, alphabet, table, draw(d), K, np.eye(d), MLP(layers))


def with_output_bias_moved(T, change):
    *hidden, (W, b) = T.mlp.layers
    mlp = MLP([*hidden, (W, b + change)])
    return OneLayerTransformer(T.n, T.alphabet, T.encode, T.h, T.K, T.Q, mlp)


def on_the_edge(T, rng):
    """Shift the output so that its least, median or largest value is 0, or within rounding of 0."""
    words = np.array(list(product(T.alphabet, repeat=T.n)))
    words = words[T.float_outputs(words).argsort()]
    word = rng.choice([words[0], words[-1], words[len(words) // 2]])
    try:
        return with_output_bias_moved(T, -T.rational_output(word))
    except ValueError:
        return with_output_bias_moved(T, -Fraction(T.trace(word).output))
