"""Every evaluator of Definition 1, against the function that Chapter 4 prints."""

import math
from decimal import Decimal, localcontext
from functools import cache

import mpmath
import numpy as np
import pytest

from notes_lib import comp
from notes_lib.bounds.protocol import alice_message, bob_answer
from notes_lib.bounds.reductions import all_labellings, reductions_for
from notes_lib.bounds.screening import Screen
from notes_lib.bounds.split import joint_output, side_sums
from notes_lib.model.definition import transformer_output
from notes_lib.model.general import GeneralTransformer, Head, Layer
from notes_lib.model.random import random_transformer
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.networks.one_layer import loss_gradient
from notes_lib.verification.budget import Budget
from notes_lib.verification.kinds import DefinitionOne
from notes_lib.words import all_words, as_indices

N = 3
WORDS = list(all_words(range(1, N + 1), N))
MODELS = [
    random_transformer(N, range(1, N + 1), d, widths, seed)
    for seed in range(3)
    for d, widths in [(1, []), (3, []), (1, [2]), (2, [5]), (4, [4, 3]), (3, [5, 1, 4])]
]
decimals = np.vectorize(lambda x: Decimal(x.numerator) / x.denominator, otypes=[object])


@cache
def by_definition(T, word):
    """The printed formula, run on decimals of 100 digits."""
    with localcontext(prec=100):
        mlp = [(decimals(W), decimals(b)) for W, b in T.mlp.layers]
        h, K, Q = map(decimals, (T.h, T.K, T.Q))
        return float(transformer_output(word, lambda i, c: decimals(T.encode(i, c)), h, K, Q, mlp))


def test_the_printed_formula_gives_the_value_that_the_chapter_finds_by_hand():
    mlp = [(np.array([[1, 0], [-1, 0]]), [-2, 2]), (np.array([[1, 1]]), [0])]
    found = transformer_output([0, 1, 1], lambda i, c: [i, c], [0, 1], np.eye(2), np.eye(2), mlp)
    assert found == pytest.approx((1 + 5 * math.e) / (1 + 2 * math.e) - 2, rel=1e-14)


def test_the_printed_formula_agrees_with_one_written_in_mpmath():
    T, word = MODELS[4], (2, 3, 1)
    h, K, Q = (mpmath.matrix(x.astype(float).tolist()) for x in (T.h, T.K, T.Q))
    vectors = [mpmath.matrix(list(map(float, T.encode(i, c)))) for i, c in enumerate(word, 1)]
    powers = [mpmath.exp(mpmath.fdot(K * v, Q * h)) for v in vectors]
    z = h + sum(v * power for v, power in zip(vectors, powers, strict=True)) / sum(powers)
    for W, b in T.mlp.layers:
        output = mpmath.matrix(W.astype(float).tolist()) * z + mpmath.matrix(list(map(float, b)))
        z = output.apply(lambda x: max(x, 0))
    assert by_definition(T, word) == pytest.approx(float(output[0]), abs=1e-14)


def by_split(T, word):
    alice, bob = side_sums(T, {1: word[0]}), side_sums(T, {2: word[1], 3: word[2]})
    return joint_output(T, alice, bob)


def by_protocol(T, word):
    return bob_answer(T, alice_message(T, word[:2], "float64"), word[2:], "float64")


OUTPUTS = {
    "trace": (lambda T, word: T.trace(word).output, 1e-15),
    "float64 batch": (lambda T, word: T.float_outputs([word])[0], 1e-12),
    "rounded to float64": (lambda T, word: T.rounded_output(word, "float64"), 1e-12),
    "rounded to 200 bits": (lambda T, word: T.rounded_output(word, 200), 1e-15),
    "split": (by_split, 1e-12),
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_is_the_definitions(name):
    output, tolerance = OUTPUTS[name]
    for T in MODELS:
        expected = [by_definition(T, word) for word in WORDS[::4]]
        found = [float(output(T, word)) for word in WORDS[::4]]
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance)


@pytest.mark.parametrize("answer", [OneLayerTransformer.__call__, by_protocol])
def test_an_answer_is_the_sign_of_the_definitions_output(answer):
    expected = [by_definition(T, word) > 0 for T in MODELS for word in WORDS]
    assert [answer(T, word) for T in MODELS for word in WORDS] == expected
    assert 0.1 < np.mean(expected) < 0.9


def test_the_rational_output_under_uniform_attention():
    for T in MODELS:
        uniform = OneLayerTransformer(N, T.alphabet, T.encode, T.h, mlp=T.mlp)
        found = [float(uniform.rational_output(word)) for word in WORDS[::4]]
        assert found == pytest.approx([by_definition(uniform, word) for word in WORDS[::4]])


def test_the_screen_of_refute():
    [reduction] = reductions_for(comp, N)
    labellings = all_labellings(reduction.m)
    words = [reduction.word(point, labels) for labels in labellings for point in range(1, N)]
    for T in MODELS:
        answers, certain = Screen(T, reduction).answers(labellings)
        assert certain.all()
        assert answers.ravel().tolist() == [by_definition(T, word) > 0 for word in words]


def test_the_shares_of_verify():
    for T in MODELS:
        answers = DefinitionOne(T, Budget(10**6)).answers(as_indices(WORDS, T.alphabet, T.n))
        assert answers.tolist() == [by_definition(T, word) > 0 for word in WORDS]


def test_chapter_11s_model_with_one_layer_and_one_head():
    for T in (T for T in MODELS if not T.mlp.widths):
        [(W, b)] = T.mlp.layers
        layer = Layer([Head(T.K, T.Q, np.eye(T.d))])
        general = GeneralTransformer(N, T.alphabet, T.encode, T.h, [layer], (W[0], b[0]))
        expected = [by_definition(T, word) for word in WORDS]
        assert [general.run(word).output for word in WORDS] == pytest.approx(expected)
        assert general.float_outputs(WORDS) == pytest.approx(expected)


def test_the_forward_pass_of_training():
    """On one rejected word, the loss's gradient by the last bias is the logistic of the output."""
    normal = np.random.default_rng(0).normal
    E, h, W1, b1, W2, b2 = (normal(size=size) for size in [(3, 2), 2, (4, 2), 4, 4, 1])
    mlp = [(W1, b1), (W2[None], b2)]
    output = transformer_output([0, 1, 2], lambda i, c: E[c], h, np.eye(2), np.eye(2), mlp)
    parameters = {"E": E, "h": h, "W1": W1, "b1": b1, "W2": W2, "b2": b2}
    gradient = loss_gradient(parameters, np.array([[0, 1, 2]]), np.array([False]))
    assert gradient["b2"] == pytest.approx([1 / (1 + math.exp(-output))])
