from fractions import Fraction

import numpy as np
import pytest
from flint import ctx

from notes_lib import Undecided
from notes_lib.constructions import escapes
from notes_lib.model.general import GeneralTransformer, Head, Layer
from notes_lib.words import all_words

ONE = Head([[1]], [[1]], [[1]])


@pytest.mark.parametrize(("extra", "is_key"), [(False, False), (True, False), (True, True)])
def test_against_a_token_by_token_computation(extra, is_key):
    normal, d, n = np.random.default_rng(0).normal, 3, 4
    table, h, w = normal(size=(n, 2, d)), normal(size=d) if extra else None, normal(size=d)
    layers = [
        Layer(
            [Head(*normal(size=(3, d, d)) / 2) for _ in range(2)],
            (normal(size=(2, d)), normal(size=2), normal(size=(d, 2))),
        )
        for _ in range(2)
    ]

    def update(u, keys, layer):
        total = u.copy()
        for head in layer.heads:
            weights = np.exp([(head.K @ v) @ (head.Q @ u) for v in keys])
            total += head.V @ np.average(keys, axis=0, weights=weights)
        W, b, U = layer.feed_forward
        return total + U @ np.maximum(W @ total + b, 0)

    T = GeneralTransformer(n, [0, 1], lambda i, c: table[i - 1, c], h, layers, (w, 0.5), is_key)
    for word in all_words([0, 1], n):
        tokens = [h] * extra + [table[i, c] for i, c in enumerate(word)]
        for layer in layers:
            tokens = [update(u, tokens if is_key else tokens[-n:], layer) for u in tokens]
        assert T.run(word).output == pytest.approx(w @ tokens[0] + 0.5)
        assert T.float_outputs([word]) == pytest.approx([w @ tokens[0] + 0.5])
        assert T(word) == (w @ tokens[0] + 0.5 > 0)


@pytest.mark.parametrize("name", [name for name in dir(escapes) if name.endswith("_transformer")])
def test_floats_follow_the_balls_in_every_escape(name):
    T = getattr(escapes, name)(3)
    words = list(all_words(T.alphabet, 3))
    assert T.float_outputs(np.array(words)) == pytest.approx([T.run(w).output for w in words])
    assert T.float_outputs([]).shape == (0,)


def averaging(bias):
    return GeneralTransformer(3, [0, 1], lambda i, c: [c], [0], [Layer([ONE])], ([1], bias))


def test_precision_rises_until_the_sign_is_certain():
    before, third, hair = ctx.prec, Fraction(1, 3), Fraction(1, 2**900)
    assert averaging(hair - third)("100") is True
    assert averaging(-hair - third)("100") is False
    assert ctx.prec == before


def test_a_tie_that_balls_cannot_see_is_undecided():
    with pytest.raises(Undecided, match=r"4,096 bits do not settle the answer on \(1, 0, 0\)"):
        averaging(Fraction(-1, 3))("100")


def test_bad_input():
    with pytest.raises(ValueError, match="length 2, but n = 3"):
        averaging(0)("10")
    with pytest.raises(ValueError, match="K has shape"):
        GeneralTransformer(1, [0], lambda i, c: [0, 0], None, [Layer([ONE])], ([1, 1], 0))
    with pytest.raises(ValueError, match="length d = 1"):
        GeneralTransformer(1, [0], lambda i, c: [0, 0], None, [Layer([ONE])], ([1], 0))([0])
