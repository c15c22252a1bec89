from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from notes_lib import (
    MLP,
    OneLayerTransformer,
    comp,
    comp_transformer,
    palindrome,
    sum2,
    sum2_transformer,
)
from notes_lib.bounds import proof_search, refuter
from notes_lib.bounds.counting import max_shattered
from notes_lib.bounds.reductions import all_labellings, comp_word, reductions_for, sum2_word
from notes_lib.bounds.refuter import refute, shattering_table
from notes_lib.model.random import random_transformer
from notes_lib.tasks import alphabet_of

TEN = Fraction(10)


def flawed(T, word, margin=Fraction(1), scale=Fraction(1), shift=0, score=0):
    """A uniform-attention T with one hidden layer, altered to accept one more word by `margin`.

    `scale`, `shift` and `score` change no answer, and are there to trouble floats.
    """
    (W1, b1), (W2, b2) = T.mlp.layers
    n, d = T.n, T.d

    def encode(i, c):  # one more coordinate counts the letters that match, and one is constant
        return [*((T.encode(i, c) + shift) * scale), n * (c == word[i - 1]), 1]

    first = [[*(row / scale), 0, 0] for row in W1] + [[0] * d + [1, 0]]
    biases = [*(b1 - shift * W1.sum(axis=1)), 1 - n]
    last = [[*W2[0], margin - T.rational_output(word)]]
    return OneLayerTransformer(
        n=n, alphabet=T.alphabet, encode=encode, mlp=MLP([(first, biases), (last, b2)]),
        h=[0] * (d + 1) + [1], K=np.diag([0] * (d + 1) + [score]), Q=np.eye(d + 2),
    )  # fmt: skip


def lookup_transformer(n):
    """Comp with one hidden layer: neuron j fires if a_1 = j and a_j = 1."""

    def encode(i, c):
        return [n * ((i == 1 and c == j) + (i == j and c == 1)) for j in range(1, n + 1)]

    mlp = MLP([(np.eye(n), [-1] * n), ([[1] * n], [-0.5])])
    return OneLayerTransformer(n=n, alphabet=range(1, n + 1), encode=encode, mlp=mlp)


def assert_refuted(T, task, **options):
    found = refute(T, task, **options)
    assert found.answer == T(found.word) != task(found.word) == found.truth
    return found.word


@pytest.mark.parametrize("task", [comp, sum2])
@pytest.mark.parametrize("n", [2, 5, 6])
def test_the_table_agrees_with_word_by_word_evaluation(task, n):
    T = random_transformer(n, alphabet_of(task, n), 2, [5], n)
    reduction = reductions_for(task, n)[0]
    points = range(1, reduction.m + 1)
    rows = product((0, 1), repeat=reduction.m)
    expected = [[T(reduction.word(j, labels)) for j in points] for labels in rows]
    assert shattering_table(T, task).tolist() == expected


@pytest.mark.parametrize(("task", "build"), [(comp, comp_transformer), (sum2, sum2_transformer)])
@pytest.mark.parametrize("n", [2, 3, 9, 25])
def test_correct_transformers_survive_with_a_warning(task, build, n, capsys):
    assert refute(build(n), task) is None
    said = capsys.readouterr().out
    assert "does not show that the model is correct" in said and "undecided" not in said


def test_the_warning_counts_the_words(capsys):
    refute(comp_transformer(14), comp)
    refute(comp_transformer(30), comp, samples=1001)
    said = capsys.readouterr().out
    assert f"in {13 * 2**13:,} words" in said and f"in {29 * 1001:,} words" in said


@pytest.mark.parametrize(
    "trouble",
    [
        {},
        {"margin": TEN**-30},
        {"margin": TEN**-400},
        {"scale": TEN**400},
        {"scale": TEN**-400},
        {"scale": TEN**-322},
        {"shift": 10**30},
        {"score": 10**6},
        {"score": -(10**6)},
    ],
    ids=lambda trouble: "-".join(trouble),
)
def test_a_single_wrong_word_is_found_where_floats_fail(trouble):
    word = comp_word(2, "1011")
    T = flawed(lookup_transformer(5), word, **trouble)
    assert assert_refuted(T, comp) == word
    assert np.argwhere(shattering_table(T, comp) != all_labellings(4)).tolist() == [[0b1011, 1]]


def test_the_table_of_a_subclass_is_certified_too():
    class Logged(OneLayerTransformer):
        def __call__(self, word):
            return super().__call__(word)

    T = flawed(lookup_transformer(4), (2, 3, 3, 3), shift=10**20)
    logged = Logged(T.n, T.alphabet, T.encode, T.h, T.K, T.Q, T.mlp)
    assert (shattering_table(logged, comp) == all_labellings(3)).all()


def test_a_correct_subclass_whose_weights_mislead_is_called_within_the_budget(monkeypatch, capsys):
    calls = []

    class Cheat(OneLayerTransformer):
        def __call__(self, word):
            calls.append(word)
            return comp(word)

    monkeypatch.setattr(refuter, "MAX_STEPS", 200_000)
    T = Cheat(14, range(1, 15), lambda i, c: [1], mlp=MLP([([[1]], [0])]))
    assert refute(T, comp) is None
    assert 0 < len(calls) * T.costs.certified < 200_000
    assert "floats misled the search" in capsys.readouterr().out


def test_floats_alone_would_miss_the_planted_word():
    word = comp_word(2, "1011")
    T = flawed(lookup_transformer(5), word, margin=TEN**-30)
    assert T(word) and not comp(word) and T.float_outputs([word])[0] <= 0


def test_the_last_batch_is_scanned():
    word = comp_word(13, "1" * 12 + "0")
    assert assert_refuted(flawed(lookup_transformer(14), word), comp) == word


@pytest.mark.parametrize("word", [sum2_word("010", "101", 7), (3, -1, -2, -7, -4, -7, -7)])
def test_both_families_of_sum2_are_scanned(word):
    assert assert_refuted(flawed(sum2_transformer(7), word), sum2) == word


def test_an_error_outside_the_family_is_not_found():
    word = (2, 3, 3, 3)
    T = flawed(lookup_transformer(4), word)
    assert T(word) != comp(word) and refute(T, comp) is None


def test_close_calls_are_limited_and_reported(capsys):
    T = flawed(lookup_transformer(5), comp_word(2, "1011"), scale=TEN**400)
    assert refute(T, comp, close_calls=10) is None
    said = capsys.readouterr().out
    assert "in 10 words" in said and "Another 54 were left undecided" in said


@pytest.mark.parametrize(("task", "extra"), [(comp, 2), (sum2, 1)])
@pytest.mark.parametrize("widths", [[2], [32]])  # one is scanned, the other sampled
def test_the_guarantee_starts_exactly_past_the_bound(task, extra, widths):
    def blind(n):  # every output is exactly 0, so every word is a close call
        mlp = MLP([([[0]] * widths[0], [0] * widths[0]), ([[0] * widths[0]], [0])])
        return OneLayerTransformer(
            n=n, alphabet=alphabet_of(task, n), encode=lambda i, c: [c], mlp=mlp
        )

    n = max_shattered(1, widths) + extra
    assert_refuted(blind(n), task, samples=0, close_calls=0)
    assert refute(blind(n - 1), task, samples=0, close_calls=0) is None


def test_the_seed_decides_the_word():
    T = random_transformer(40, range(1, 41), 2, [4], 0)
    words = [assert_refuted(T, comp, seed=seed) for seed in (1, 1, 2)]
    assert words[0] == words[1] != words[2]


@pytest.mark.parametrize("task", [comp, sum2])
def test_long_words_need_few_encodings(task):
    n, asked = 2000, set()

    def encode(i, c):
        asked.add((i, c))
        return [(i * c) % 7 - 3]

    mlp = MLP([([[1], [-1]], [0, 0]), ([[1, 1]], [-1])])
    alphabet = alphabet_of(task, n)
    T = OneLayerTransformer(n=n, alphabet=alphabet, encode=encode, h=[1], K=[[1]], Q=[[1]], mlp=mlp)
    assert_refuted(T, task)
    assert len(asked) <= 6 * n


def test_progress_is_shown(monkeypatch):
    labels = []
    monkeypatch.setattr(
        proof_search, "progress", lambda items, label, *_: labels.append(label) or items
    )
    refute(comp_transformer(4), comp)
    refute(comp_transformer(30), comp)
    assert labels == ["Trying all labellings", "Trying random labellings"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda T: shattering_table(T, palindrome), "comp or sum2"),
        (lambda T: refute(T, "comp"), "a task is a function"),
        (lambda T: refute(comp, T), "must be a OneLayerTransformer"),
        (lambda T: refute(T, sum2), "the letter -4"),
        (lambda T: refute(T, comp, seed=-1), "seed"),
        (lambda T: refute(T, comp, samples=0.5), "samples"),
        (lambda T: shattering_table(comp_transformer(60), comp), "the limit is 20"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(comp_transformer(4))


def endless_alphabet_transformer(n):
    alphabet = range(-(10**15), 10**15)
    return OneLayerTransformer(n, alphabet, lambda i, c: [c], mlp=MLP([([[1]], [0])]))


@pytest.mark.parametrize("task, n", [(comp, 10**9), (sum2, 10**5)])
def test_a_length_that_would_fill_the_memory_is_refused(task, n):
    with pytest.raises(ValueError, match="letters; the limit is"):
        refute(endless_alphabet_transformer(n), task)


def test_a_huge_alphabet_is_never_listed():
    assert refute(endless_alphabet_transformer(4), comp).truth is False
