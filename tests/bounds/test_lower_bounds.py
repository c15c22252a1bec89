"""`lower_bound` on the library's own models, and the wiring of blocks that are written by hand."""

from dataclasses import replace
from itertools import count, product

import numpy as np
import pytest

from notes_lib import (
    MLP,
    OneLayerTransformer,
    comp,
    comp_transformer,
    palindrome,
    palindrome_transformer,
    refute,
    sum2,
    sum2_transformer,
)
from notes_lib.bounds.claims import Claim, usual_alphabets
from notes_lib.bounds.lower_bounds import lower_bound
from notes_lib.bounds.reductions import comp_word, sum2_one_token_reduction
from notes_lib.bounds.wiring import BlockSizes, NotCovered, sizes_of
from notes_lib.constructions import escapes
from notes_lib.model.block import Affine, Block, Gate, Neurons, Norm
from notes_lib.model.curves import GELU, RELU
from notes_lib.model.enclosures import Enclosure
from notes_lib.model.random import random_transformer
from notes_lib.tasks import alphabet_of


def small(n, alphabet):
    """A model that shatters at most 11 points."""
    return random_transformer(n, alphabet, d=1, widths=[2], seed=0)


def recurs(word):
    return word[0] in word[1:]


@pytest.mark.parametrize("task, length", [(comp, 13), (sum2, 12)])
def test_a_model_is_said_to_err_only_from_the_length_on(task, length):
    short, long = (small(n, alphabet_of(task, n)) for n in (length - 1, length))
    assert lower_bound(short, task).fails_from == lower_bound(long, task).fails_from == length
    assert "does not say whether" in str(lower_bound(short, task))
    assert "so it errs on some word" in str(lower_bound(long, task)) and refute(long, task)


def test_the_text_names_the_sizes_the_theorem_and_the_assumptions():
    text = repr(lower_bound(small(4, range(1, 5)), comp))
    for part in "d = 1", "widths [2]", "10.3", "at most 11", "n - 1 points", "letters 1 to n":
        assert part in text


def test_the_linear_bound_is_named_where_it_is_the_better_one():
    narrow = [([[1] * 200], [0])] + [([[1]], [0])] * 60
    mlp = MLP([(np.eye(200, dtype=int), [0] * 200), *narrow])
    bound = lower_bound(OneLayerTransformer(1, [-1, 0, 1], lambda i, c: [c] * 200, mlp=mlp), sum2)
    assert bound.fails_from == next(n for n in count() if n // 2 > 88 * (mlp.neurons + 1))
    assert "Theorem 10.9" in str(bound) and "10.3" not in str(bound)


@pytest.mark.parametrize("n", [2, 3, 12, 40])
def test_no_correct_model_is_said_to_err(n):
    assert lower_bound(comp_transformer(n), comp).fails_from > n
    assert lower_bound(sum2_transformer(n), sum2).fails_from > n


class Cheat(OneLayerTransformer):
    def __call__(self, word):
        return comp(word)


@pytest.mark.parametrize(
    "T, task, reason",
    [
        (palindrome_transformer(30), palindrome, "Theorem 3"),
        (palindrome_transformer(30), recurs, "give `points`"),
        (small(30, [1, 2]), comp, "the letter 3, and the model has not"),
        (small(30, range(31)), sum2, "the letter -30"),
        (escapes.lookup_transformer(30), comp, "Chapter 11"),
        (Cheat(9, range(1, 10), lambda i, c: [0], mlp=MLP([([[1]], [0])])), comp, "a Cheat"),
    ],
)
def test_why_no_theorem_applies(T, task, reason):
    bound = lower_bound(T, task)
    assert bound.fails_from is None and reason in str(bound)


def test_a_claim_is_tried_on_the_letters_that_the_model_has():
    claim = {"points": lambda n: n - 1}
    for letters in range(1, 21), "abcdefghijklmnopqrst":
        bound = lower_bound(small(20, letters), recurs, **claim)
        assert bound.fails_from == 13 and str(bound).startswith("If your count")
        with pytest.raises(ValueError, match=r"points\(3\) is 2"):
            lower_bound(small(20, letters), lambda word: word[0] == word[1], **claim)
    binary = small(20, [0, 1])
    with pytest.raises(ValueError, match="shatters fewer"):
        lower_bound(binary, recurs, **claim)
    assert lower_bound(binary, recurs, **claim, alphabet=range).fails_from is None


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda T: lower_bound(comp, T), "T must be"),
        (lambda T: lower_bound(T, None), "a task is a function"),
        (lambda T: lower_bound(T, comp, points=3), "function of n"),
        (lambda T: lower_bound(T, comp, alphabet=[1]), "give that too"),
        (lambda T: lower_bound(T, palindrome, points=lambda n: n // 2), "never shatters two"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(comp_transformer(3))


@pytest.mark.parametrize("n", range(3, 8))
def test_the_points_that_are_left_when_one_letter_is_held_still(n):
    shorter = sum2_one_token_reduction(n - 1)
    for k, labels in product(range(n), product([0, 1], repeat=n - 1)):
        for j, label in enumerate(labels, 1):
            word = shorter.word(j, labels)
            assert sum2((*word[:k], n, *word[k:]), m=n) == label
            if k > 0 and not labels[k - 1]:
                assert comp_word(j, labels)[k] == 2 and comp(comp_word(j, labels)) == label


@pytest.mark.parametrize("task, reading, short", [(comp, -1, 2), (comp, 1, 2), (sum2, 0, 1)])
def test_a_claim_must_hold_the_reading_token_still(task, reading, short):
    alphabets = usual_alphabets(task)
    assert Claim(task, lambda n: (n - short) * (n > 2), reading).check(alphabets) >= 4
    with pytest.raises(ValueError, match="held still"):
        Claim(task, lambda n: (n - short + 1) * (n > 2), reading).check(alphabets)


def wired(text):
    """A block from a line such as "norm:0 relu:1 answer:12", in which each stage lists what it
    reads: 0 for the heads, and k for stage k. Everything has 6 outputs."""
    stages = []
    for stage, item in enumerate(text.split(), 1):
        kind, sources = item.split(":")
        rows = {"gate": 12, "answer": 1}.get(kind, 6)
        reads = np.tile(np.repeat([str(k) in sources for k in range(stage)], 6), (rows, 1))
        # A weight whose midpoint is 0 need not be 0.
        affine = Affine(Enclosure(0 * reads, reads), Enclosure.exact(np.zeros((1, rows))))
        kinds = {
            "norm": Norm(affine),
            "offset": Norm(affine, 0.1),
            "relu": Neurons(affine, RELU),
            "gelu": Neurons(affine, GELU),
            "gate": Gate(affine),
        }
        stages.append(kinds.get(kind, affine))
    ones = Enclosure.exact(np.ones((1, 4, 2, 2, 3)))
    return Block(None, ones[..., 0], ones, tuple(stages[:-1]), stages[-1])


@pytest.mark.parametrize(
    "text, widths, norms, is_pre_norm, gated",
    [
        ("answer:0", [], 0, False, False),
        ("norm:0 answer:1", [], 1, False, False),
        ("norm:0 answer:01", [], 1, True, False),
        ("relu:0 relu:01 norm:02 answer:3", [6, 6], 1, False, False),
        ("norm:0 relu:1 norm:12 answer:3", [6], 2, False, False),
        ("norm:0 relu:1 norm:02 answer:3", [6], 2, True, False),
        ("norm:0 relu:1 gate:12 answer:03", [6], 1, True, True),
    ],
)
def test_wiring_that_the_proof_covers(text, widths, norms, is_pre_norm, gated):
    assert sizes_of(wired(text)) == BlockSizes(6, 2, widths, norms, is_pre_norm, gated)


@pytest.mark.parametrize(
    "text, reason",
    [
        ("gelu:0 answer:1", "GELU"),
        ("offset:0 answer:1", "outside the root"),
        ("norm:0 relu:1 norm:12 norm:3 answer:4", "3 norms"),
        ("norm:0 relu:1 norm:12 relu:3 answer:4", "after its block's last norm"),
        ("relu:0 norm:1 norm:2 answer:3", "after its block's last norm"),
        ("norm:0 relu:01 answer:2", "past the first norm"),
        ("norm:0 relu:1 gate:02 answer:3", "past the first norm"),
        ("norm:0 relu:1 norm:12 answer:23", "more than the last norm"),
        ("gate:0 answer:1", "products"),
        ("relu:0 gate:01 relu:2 answer:3", "products"),
        ("relu:0 gate:01 gate:2 answer:3", "products"),
    ],
)
def test_wiring_that_it_does_not(text, reason):
    with pytest.raises(NotCovered, match=reason):
        sizes_of(wired(text))


def test_a_mask_must_leave_each_head_a_token_on_every_word():
    def hiding_a_letter(positions):
        weights = np.ones((1, 4, 2, 2))
        weights[0, positions, 0, 1] = 0
        return replace(wired("answer:0"), weights=Enclosure.exact(weights))

    assert sizes_of(hiding_a_letter([1, 2, 3])).heads == 2
    with pytest.raises(NotCovered, match="leaves a head no token"):
        sizes_of(hiding_a_letter([0, 1, 2, 3]))
