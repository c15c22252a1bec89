"""`verify` against brute force. The danger is a false "correct", so most tasks here are chosen
to agree with their model everywhere, or everywhere but on one word."""

import random
from fractions import Fraction
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from notes_lib import (
    OneLayerTransformer,
    comp,
    comp_transformer,
    palindrome,
    palindrome_transformer,
    sum2,
    sum2_transformer,
)
from notes_lib.verification import integer_bound
from notes_lib.verification.budget import Budget
from notes_lib.verification.goal import Goal
from notes_lib.verification.integer_bound import IntegerBound
from notes_lib.verification.lines import linear_bound
from notes_lib.verification.parts import Case, Part
from notes_lib.verification.questions import Questions
from notes_lib.verification.referee import Referee
from notes_lib.verification.search import Search
from notes_lib.verification.shares import Shares
from notes_lib.verification.verifier import verify

from .audit import audited
from .random_models import on_the_edge, random_model
from .random_tasks import asking_as_little_as_possible


def check_verdicts(seed):
    rng = random.Random(seed)
    T = on_the_edge(random_model(rng), rng)
    answers = {word: T(word) for word in product(T.alphabet, repeat=T.n)}
    order = rng.sample(range(1, T.n + 1), T.n)
    fault = rng.choice(list(answers))
    faulty = answers | {fault: not answers[fault]}
    for table, word in (answers, None), (faulty, fault):
        task = rng.choice([asking_as_little_as_possible(table, order), table.get])
        with audited(answers):
            verdict = verify(T, task)
        assert (verdict.status, verdict.word) == ("wrong" if word else "correct", word), seed

    return T, answers, order


def check_one_random_model(seed):
    T, answers, order = check_verdicts(seed)
    # One case that holds every word: no word that goes against its answer may be pruned.
    positions = iter(order)
    groups = [(next(positions), next(positions))] if T.n > 2 else []
    groups += [(i,) for i in positions]
    parts = [Part(group, list(product(T.alphabet, repeat=len(group)))) for group in groups]
    for answer in True, False:
        budget = Budget(10**12)
        referee = Referee(T, Goal(T, lambda word, a=answer: a), budget, is_counting=True)
        bound = IntegerBound(Shares(T, budget), [Case(answer, parts)], T.alphabet, budget)
        with audited(answers):
            Search(bound, referee).run()
        right = list(answers.values()).count(answer)
        assert referee.tally.by_answer(2) == {answer: (right, len(answers) - right, 0)}, seed


def test_random_models_against_brute_force():
    for seed in range(60):
        check_one_random_model(seed)


@pytest.mark.slow
@pytest.mark.parametrize("start", range(60, 2060, 250))
@pytest.mark.sample("1060")
def test_two_thousand_more_random_models(start):
    for seed in range(start, start + 250):
        check_one_random_model(seed)


@pytest.mark.parametrize("fine", [False, True])
def test_the_integer_sums_enclose_the_real_ones(fine):
    """Whenever the bounds on one word settle its sign, that is its true sign."""
    rng = random.Random(fine)
    for _ in range(40):
        T = on_the_edge(random_model(rng), rng)
        shares = Shares(T, Budget(10**12))
        shares.round(fine)
        words = list(product(T.alphabet, repeat=T.n))
        sums = shares.table[[[shares.row[t] for t in enumerate(w, 1)] for w in words]].sum(axis=1)
        least, most = shares.output_between(sums, sums + shares.error)
        answers = np.array([T(word) for word in words])
        assert answers[least > 0].all() and not answers[most <= 0].any()


def test_any_slopes_give_a_true_bound(monkeypatch):
    """Floats decide nothing: replace their choice by noise, and the verdicts stay."""
    noise = np.random.default_rng(0)

    def at_random(values, boxes, signs, low, high):
        slopes = noise.integers(0, 1025, signs.shape).astype(values.dtype)
        return slopes, boxes.cheapest_word(noise.random(boxes.options.shape))

    monkeypatch.setattr(f"{linear_bound.__module__}._choose_slopes", at_random)
    for seed in range(5000, 5025):
        check_one_random_model(seed)


def test_joining_idle_parts_changes_no_verdict(monkeypatch):
    monkeypatch.setattr(integer_bound, "FEW_PARTS", 0)
    for seed in range(6000, 6030):
        check_verdicts(seed)
    test_one_planted_fault_in_a_construction(comp_transformer(4, blocks=4), comp)


def test_a_fault_in_a_part_that_was_idle_is_found():
    T = comp_transformer(24)
    for i in 2, 13, 24:
        table = np.array([[T.encode(j, c) for c in T.alphabet] for j in range(1, 25)])
        table[i - 1, 4, 2] -= 24
        word = verify(OneLayerTransformer(24, T.alphabet, table, mlp=T.mlp), comp).word
        assert word[i - 1] == 5


def with_one_token_changed(T, rng):
    table = np.array([[T.encode(i, c) for c in T.alphabet] for i in range(1, T.n + 1)])
    i, c = rng.randrange(T.n), rng.randrange(len(T.alphabet))
    if rng.random() < 0.5:
        table[i, c] = table[i, rng.randrange(len(T.alphabet))]
    else:
        table[i, c, rng.randrange(T.d)] += rng.choice([-1, 1]) * Fraction(4) ** rng.randint(-6, 2)
    return OneLayerTransformer(T.n, T.alphabet, table, mlp=T.mlp)


@pytest.mark.parametrize(
    ("T", "task"),
    [
        (comp_transformer(4), comp),
        (comp_transformer(4, blocks=1), comp),
        (sum2_transformer(3), sum2),
        (palindrome_transformer(7), palindrome),
        (palindrome_transformer(8, base=2), palindrome),
    ],
)
def test_one_planted_fault_in_a_construction(T, task):
    rng, statuses = random.Random(0), set()
    for _ in range(40):
        changed = with_one_token_changed(T, rng)
        errors = [w for w in product(T.alphabet, repeat=T.n) if changed(w) != task(w)]
        verdict = verify(changed, task)
        assert verdict.word in errors if errors else verdict.status == "correct"
        statuses.add(verdict.status)
    assert statuses == {"correct", "wrong"}


@Questions
def induction(ask, n):
    last = ask(n)
    for i in range(1, n - 1):
        if ask(i, test=lambda c: c == last):
            return ask(i + 1, test=lambda c: c == 1)
    return False


@Questions
def rises_then_repeats(ask, n):
    return ask(1, n, test=int.__lt__) and ask(n, n // 2 + 1, n, test=lambda a, b, _: a == b)


@pytest.mark.parametrize("n", range(1, 6))
def test_cases_hold_every_word_with_its_answer(n):
    for task, alphabet in [
        *((comp, letters) for letters in (range(1, n + 1), [1], [n], range(n, 0, -2))),
        *((sum2, letters) for letters in (range(-2, 3), [0], [1, 2], [-1, 1, 3], [7, 0, -7])),
        *((palindrome, letters) for letters in ([0, 1], [1, 0], [1])),
        (induction, range(3)),
        (rises_then_repeats, range(3)),
    ]:
        listed = []
        goal = Goal(SimpleNamespace(n=n, alphabet=alphabet), task)
        for answer, parts, *_ in goal.cases(Budget(10**9)):
            positions = [i for part in parts for i in part.positions]
            assert sorted(positions) == list(range(1, n + 1))
            for choice in product(*(part.options for part in parts)):
                word = tuple(c for _, c in sorted(zip(positions, sum(choice, ()), strict=True)))
                assert task(word) == answer
                listed.append(word)
        assert set(listed) == set(product(alphabet, repeat=n))
        assert task is sum2 or len(listed) == len(alphabet) ** n
