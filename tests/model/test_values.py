"""Weights are values: a model never changes, and its copies are the same model."""

import copy
import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import numpy as np
import pytest

from notes_lib import MLP, OneLayerTransformer, comp_transformer, palindrome_transformer
from notes_lib.constructions import escapes
from notes_lib.model import encoding
from notes_lib.model.general import GeneralTransformer, Head, Layer
from notes_lib.model.random import random_transformer
from notes_lib.words import all_words

ABOVE_A_HALF = MLP([([[1]], [-0.5])])
COPIES = [copy.copy, copy.deepcopy, lambda T: pickle.loads(pickle.dumps(T))]


def one_layer(n, letters, encode):
    return OneLayerTransformer(n, range(1, letters + 1), encode, mlp=ABOVE_A_HALF)


def general(n, letters, encode):
    layers = [Layer([Head([[0]], [[0]], [[1]])])]
    return GeneralTransformer(n, range(1, letters + 1), encode, [0], layers, ([1], -0.5))


both_kinds = pytest.mark.parametrize("build", [one_layer, general])


@both_kinds
@pytest.mark.parametrize("n", [100, 600])
def test_a_loop_variable_is_read_at_construction(build, n):
    models = [build(n, n, lambda i, c: [k]) for k in (1, 0)]  # noqa: B023
    assert [T([1] * n) for T in models] == [True, False]


def test_past_the_limit_a_notebooks_variable_keeps_its_value():
    cell = (
        "models = []\nfor k in (1, 0):\n"
        "    models.append(build(600, 600, lambda i, c, *, z=0: [k * (c - 1) + z]))"
    )
    notebook = {"build": one_layer}
    exec(cell, notebook)
    assert [T([2] * 600) for T in notebook["models"]] == [True, False]


def test_each_of_250_000_entries_is_read_once():
    calls = Counter()

    def encode(i, c):
        calls[i, c] += 1
        return [random.randrange(2)] * 25

    T = OneLayerTransformer(100, range(100), encode, mlp=MLP([([[1] * 25], [-12.5])]))
    assert len(calls) == 10_000
    words = [[c] * 100 for c in range(20)]
    assert [T(w) for w in words] == [copy.deepcopy(T)(w) for w in words]
    assert set(calls.values()) == {1}


@both_kinds
def test_past_the_limit_a_change_is_an_error(build):
    weight = np.ones(1)
    T = build(600, 600, lambda i, c: weight)
    weight[0] = 0
    with pytest.raises(ValueError, match="changed its answer. With more than 262,144 entries"):
        T([1] * 600)
    with pytest.raises(ValueError, match="must not be random"):
        build(600, 600, lambda i, c: [random.random()])([1] * 600)


def test_one_changed_token_is_seen_when_it_is_read_again():
    changes = {}
    T = one_layer(600, 600, lambda i, c: [changes.get((i, c), -1)])
    assert T.encode(7, 7) == [-1]
    changes[7, 7] = -2  # Python gives -1 and -2 the same hash
    assert T.encode(7, 7) == [-1]
    with pytest.raises(ValueError, match=r"encode\(7, 7\) has changed"):
        copy.deepcopy(T).encode(7, 7)


@both_kinds
@pytest.mark.parametrize("n", [2, 101, 600])
def test_an_encode_that_cannot_run_builds_no_model(build, n):
    with pytest.raises(NameError, match=r"misspelt(?s:.*)encode\(1, 1\)"):
        build(n, n, lambda i, c: [misspelt])  # noqa: F821


@both_kinds
def test_an_error_on_one_token_is_raised_when_that_token_is_read(build):
    with pytest.raises(KeyError, match=r"encode\(1, 2\)"):
        build(101, 101, lambda i, c: {1: [1]}[c])
    too_large_to_read = build(600, 600, lambda i, c: {1: [1]}[c])
    assert too_large_to_read([1] * 600)
    with pytest.raises(KeyError, match=r"encode\(1, 2\)"):
        too_large_to_read([2] * 600)


@pytest.mark.parametrize("clone", COPIES)
@pytest.mark.parametrize(
    "T",
    [
        one_layer(3, 3, lambda i, c: [Fraction(c, 2 * i)]),
        general(3, 3, lambda i, c: [flint.arb(c).log()]),
        random_transformer(3, "abc", 2, [3], seed=5),
        comp_transformer(3),
        escapes.sine_transformer(3),
    ],
    ids=repr,
)
def test_a_copy_is_the_same_model_and_as_fixed(T, clone):
    words = list(all_words(T.alphabet, 3))
    answers, twin = [T(word) for word in words], clone(T)
    assert [twin(word) for word in words] == answers
    assert twin.float_outputs(words).tolist() == T.float_outputs(words).tolist()
    with pytest.raises(ValueError, match="read-only"):
        twin.h[0] = 1


@pytest.mark.parametrize("clone", COPIES)
def test_a_copied_mlp_is_read_only(clone):
    with pytest.raises(ValueError, match="read-only"):
        clone(ABOVE_A_HALF).layers[0][0][0, 0] = -1


def test_the_largest_constructions_pickle_without_their_tables():
    for T in comp_transformer(20_000), palindrome_transformer(20_000):
        stored = pickle.dumps(T)
        assert len(stored) < 10**6
        assert pickle.loads(stored).encode(777, 1).tolist() == T.encode(777, 1).tolist()


def test_a_function_read_as_needed_pickles_as_its_table_or_is_refused(monkeypatch):
    monkeypatch.setattr(encoding, "MAX_READ_AT_ONCE", 0)
    assert pickle.loads(pickle.dumps(one_layer(2, 2, lambda i, c: [c - 1])))([2, 2])
    with pytest.raises(ValueError, match="the limit is 4,194,304"):
        pickle.dumps(one_layer(3000, 3000, lambda i, c: [c]))


@pytest.mark.slow
@pytest.mark.parametrize("n", [700, 1000])
def test_a_large_random_model_has_a_rounded_output(n):
    T = random_transformer(n, range(1, n + 1), d=2, widths=[4], seed=0)
    rounded = float(T.rounded_output([1] * n, "float32"))
    assert rounded == pytest.approx(T.float_outputs([[1] * n])[0], abs=1e-4)


@pytest.mark.parametrize("d", [1, 3])
def test_the_top_score_is_the_largest(d):
    T = random_transformer(30, range(30), d, [], seed=1)
    assert T.top_score == max(T.score(i + 1, c) for i, c in np.ndindex(30, 30))


def test_threads_do_not_change_each_others_precision():
    before, T = flint.ctx.prec, escapes.two_head_palindrome_transformer(80)
    halves = np.random.default_rng(0).integers(2, size=(40, 40))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(T, np.hstack([halves, halves[:, ::-1]])))
    assert answers == [True] * 40
    assert flint.ctx.prec == before
