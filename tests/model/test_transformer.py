from fractions import Fraction

import flint
import numpy as np
import pytest

from notes_lib import MLP, OneLayerTransformer
from notes_lib.model.certified import ScaledMLP
from notes_lib.model.random import random_transformer
from notes_lib.words import all_words


def scored(scores, values, bias=0):
    """One letter; token i has the given score and value; the output is the average plus bias."""
    return OneLayerTransformer(
        n=len(scores),
        alphabet=[0],
        encode=lambda i, _: [scores[i - 1], values[i - 1]],
        h=[1, 0],
        K=np.eye(2),
        Q=np.eye(2),
        mlp=MLP([([[0, 1]], [0]), ([[1]], [bias])] if bias else [([[0, 1]], [0])]),
    )


def answer(T):
    assert T.trace([0] * T.n).answer == T([0] * T.n)
    return T([0] * T.n)


def test_the_formal_path_alone_gives_the_same_answers(monkeypatch):
    models = [random_transformer(4, [0, 1], 2, [4, 3], seed) for seed in range(30)]
    cases = [(T, word) for T in models for word in all_words([0, 1], 4)]
    with_balls = [T(word) for T, word in cases]
    monkeypatch.setattr(ScaledMLP, "output_ball", lambda *_: flint.arb(0, 1))
    assert [T(word) for T, word in cases] == with_balls
    assert set(with_balls) == {True, False}


@pytest.mark.parametrize("huge", [10**6, 1e300])
@pytest.mark.parametrize("value", [1, -1])
def test_a_token_with_a_vanishing_weight_breaks_the_tie(huge, value):
    assert answer(scored([huge, huge, -huge], [1, -1, value])) is (value > 0)


@pytest.mark.parametrize("side", [1, -1])
def test_an_output_of_ten_to_the_minus_300_keeps_its_sign(side):
    T = scored([0, 1], [1, 1], bias=side * Fraction(1, 10**300) - 1)
    assert answer(T) is (side > 0)
    assert T.trace([0, 0]).output == pytest.approx(side * 1e-300, rel=1e-14, abs=0)


@pytest.mark.parametrize("side", [1, -1])
def test_scores_that_differ_by_ten_to_the_minus_300(side):
    assert answer(scored([0, side * 1e-300], [-1, 1])) is (side > 0)


def test_the_trace_keeps_every_digit_however_many_bits_cancel():
    for bits in range(60, 130, 5):
        trace = scored([0, Fraction(1, 3 << bits)], [-1, 1]).trace([0, 0])
        # The average is tanh(s / 2), and s is so small that this is s / 2.
        assert trace.attended[1] == pytest.approx(2.0**-bits / 6, rel=1e-14, abs=0)


def test_an_exact_zero_is_rejected():
    T = scored([Fraction(1, 3), 2, Fraction(1, 3), 2], [5, 0.1, -5, -0.1])
    assert answer(T) is False
    assert T.trace([0] * 4).output == 0


def test_a_neuron_too_close_to_zero_for_the_balls_is_not_dropped():
    tiny = Fraction(1, 10**60)
    mlp = MLP([([[1]], [tiny - Fraction(1, 3)]), ([[1]], [-tiny / 2])])
    assert OneLayerTransformer(1, [0], lambda i, c: [Fraction(1, 3)], mlp=mlp)([0])


def test_a_float_stands_for_its_binary_value():
    assert answer(scored([0, 0], [0.1, Fraction(-1, 10)])) is True


def test_trace_holds_each_step():
    T = random_transformer(3, "ab", 2, [3], seed=1)
    trace = T.trace("aba")
    K, Q, h = (array.astype(float) for array in (T.K, T.Q, T.h))
    W, b = (array.astype(float) for array in T.mlp.layers[0])
    assert trace.vectors[1].tolist() == T.encode(2, "b").tolist()
    assert np.allclose(trace.scores, trace.vectors @ K.T @ Q @ h)
    assert np.allclose(trace.weights, np.exp(trace.scores) / np.exp(trace.scores).sum())
    assert np.allclose(trace.attended, trace.weights @ trace.vectors)
    assert np.allclose(trace.z, h + trace.attended)
    assert np.allclose(trace.preactivations[0], W @ trace.z + b)


def test_rational_output_needs_equal_scores():
    assert scored([2, 2, 2], [1, 0, 0]).rational_output([0] * 3) == Fraction(1, 3)
    with pytest.raises(ValueError, match="scores differ"):
        scored([1, 2], [1, 0]).rational_output([0, 0])


def test_a_batch_matches_single_words_and_survives_huge_scores():
    T = random_transformer(4, range(-1, 2), 3, [4], seed=2)
    words = np.array(list(all_words(T.alphabet, 4)))
    assert np.allclose(T.float_outputs(words), [T.trace(word).output for word in words])
    assert T.float_outputs([]).shape == (0,)
    assert scored([-(10**6), 10**6], [1, 2]).float_outputs([[0, 0]]).tolist() == [2]


def test_flint_precision_is_left_alone():
    before = flint.ctx.prec
    answer(scored([0, 1e-300], [-1, 1]))
    assert flint.ctx.prec == before


def test_weights_cannot_change_under_the_remembered_tokens():
    h = np.array([1.0])
    T = OneLayerTransformer(1, [0], [[[0]]], h=h, mlp=MLP([([[1]], [0])]))
    h[0] = -1
    assert T([0])
    with pytest.raises(AttributeError, match="build a new"):
        T.h = h
    with pytest.raises(ValueError, match="read-only"):
        T.h[0] = -1


def build(**changes):
    parts = {"n": 2, "alphabet": [0, 1], "encode": lambda i, c: [c], "mlp": MLP([([[1]], [0])])}
    return OneLayerTransformer(**parts | changes)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: build()("011"), "length 3, but n = 2"),
        (lambda: build()([0, 2]), "letter 2 at position 2"),
        (lambda: build().float_outputs(np.array([[0, 2]])), "letter 2 at position 2"),
        (lambda: build().float_outputs(np.array([[0, 1, 1]])), "length 3"),
        (lambda: build().float_outputs(np.array([[0, None], [0, 1]])), "letter None"),
        (lambda: build().float_outputs("01"), "list of words"),
        (lambda: build().float_outputs(5), "words must be a list"),
        (lambda: scored([0, 10**400], [1, 2]).float_outputs(["00"]), "position 2 overflows"),
        (lambda: scored([0, 0], [10**400, 2]).float_outputs(["00"]), "position 1 overflows"),
        (lambda: build().mlp.float_outputs([[np.nan]]), "NaN"),
        (lambda: build().mlp.float_outputs([[1], [1, 2]]), "rectangular"),
        (lambda: MLP(None), "layers must be a list"),
        (lambda: build().encode(0, 1), "position"),
        (lambda: build().encode(3, 1), "position must be a whole number from 1 to 2, not 3"),
        (lambda: build(n=0), "length n"),
        (lambda: build(h=[1, 2]), r"h .* has shape \(2,\)"),
        (lambda: build(K=[[np.nan]]), "K .* NaN"),
        (lambda: build(Q=[[np.inf]]), "Q .* infinity"),
        (lambda: build(encode=lambda i, c: [1, 2]), r"encode\(1, 0\)"),
        (lambda: build(encode=lambda i, c: [np.nan if i == 2 else 0]), r"encode\(2, 0\).* NaN"),
        (lambda: build(encode=np.zeros((3, 2, 1))), "encoding table"),
        (lambda: build(mlp=[([[1]], [0])]), "must be an MLP"),
        (lambda: MLP([]), "at least one layer"),
        (lambda: MLP([([[1], [1]], [0, 0])]), "one output"),
        (lambda: MLP([([[1], [1]], [0, 0]), ([[1]], [0])]), "W of layer 2 has shape"),
        (lambda: MLP([([[1]], [0, 0])]), "b of layer 1 has shape"),
        (lambda: MLP([([[1, 2], [3]], [0, 0])]), "shape"),
        (lambda: MLP([([["1"]], [0])]), "not an int, Fraction or float"),
        (lambda: MLP([([[1]], [0])])([1, 2]), "shape"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
