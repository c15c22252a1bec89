import operator
import pickle
from fractions import Fraction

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
from notes_lib.constructions import escapes
from notes_lib.model.interface import Costs, Undecided
from notes_lib.model.random import random_transformer
from notes_lib.networks.one_layer import mixed_comp_examples, train_one_layer
from notes_lib.verification import budget
from notes_lib.verification.questions import Questions
from notes_lib.verification.verifier import verify


def assert_wrong(T, task, **options):
    verdict = verify(T, task, **options)
    assert verdict.status == "wrong" and T(verdict.word) != task(verdict.word)
    return verdict.word


def misreading(T, wrong, read_as):
    def encode(i, c):
        return T.encode(i, read_as if wrong(i, c) else c)

    return OneLayerTransformer(T.n, T.alphabet, encode, T.h, T.K, T.Q, T.mlp)


class Opaque:
    """A model that shows only what the protocol asks for."""

    costs = Costs(certified=100, in_floats=1)

    def __init__(self, T, unsettled=None):
        self.T, self.n, self.alphabet, self.float_outputs = T, T.n, T.alphabet, T.float_outputs
        self.unsettled = unsettled

    def __call__(self, word):
        if word == self.unsettled:
            raise Undecided("too close")
        return self.T(word)


@pytest.mark.parametrize(
    ("build", "task", "n"),
    [
        *((comp_transformer, comp, n) for n in (1, 2, 40)),
        *((sum2_transformer, sum2, n) for n in (1, 9)),
        *((palindrome_transformer, palindrome, n) for n in (1, 2, 33, 300)),
    ],
)
def test_the_constructions_are_proved(build, task, n):
    T = build(n)
    verdict = verify(T, task, max_steps=1_000_000)
    assert (verdict.status, verdict.word) == ("correct", None)
    assert verdict.covered == len(T.alphabet) ** n


@pytest.mark.slow
def test_large_models_are_proved_within_the_default_budget():
    examples = mixed_comp_examples(12, 200_000, seed=0)
    trained = train_one_layer(*examples, range(1, 13), d=24, width=48, steps=5000)
    for T, task in [
        (comp_transformer(256), comp),
        (palindrome_transformer(2000), palindrome),
        (sum2_transformer(12), sum2),
        (trained, comp),
    ]:
        assert verify(T, task).status == "correct"


def test_faults_that_the_words_of_the_proof_never_meet():
    assert 30 in assert_wrong(misreading(comp_transformer(30), lambda i, c: c == 30, 1), comp)
    deaf = misreading(sum2_transformer(10), lambda i, c: (i, c) == (7, -3), -4)
    assert assert_wrong(deaf, sum2)[6] == -3
    assert_wrong(misreading(palindrome_transformer(200), lambda i, c: i == 100, 0), palindrome)


def test_a_task_of_ones_own_prunes_under_nearly_hard_attention():
    """Is the first letter that is not 0 a 2? The scores span a factor of e^2000."""

    @Questions
    def first_is_two(ask, n):
        return next(filter(None, map(ask, range(1, n + 1))), 0) == 2

    def encode(i, c):
        return [[0, -1, 1][c], -50 * i]

    T = OneLayerTransformer(
        40, range(3), encode, [0, 1], np.eye(2), np.eye(2), MLP([([[1, 0]], [0])])
    )
    assert verify(T, first_is_two, max_steps=1_000_000).status == "correct"


def test_exact_ties_are_pruned():
    """The output is exactly 0 on half of 2^60 words, which are rejected."""
    T = OneLayerTransformer(
        60, "ab", lambda i, c: [Fraction(i == 7 and c == "b", 3), i], mlp=MLP([([[1, 0]], [0])])
    )
    task = Questions(lambda ask, n: ask(7) == "b")
    assert verify(T, task, max_steps=100_000).status == "correct"


def test_any_function_and_any_model_when_words_are_few():
    assert verify(palindrome_transformer(12), lambda w: w == w[::-1]).status == "correct"
    assert verify(escapes.lookup_transformer(3), comp).status == "correct"
    assert verify(escapes.two_head_palindrome_transformer(5), palindrome).covered == 32
    odd = (2, 3, 1)
    assert assert_wrong(escapes.sine_transformer(3), lambda w: comp(w) != (w == odd)) == odd


def test_one_unsettled_word_is_not_correct():
    verdict = verify(Opaque(comp_transformer(3), (3, 2, 1)), comp)
    assert (verdict.status, verdict.covered) == ("undecided", 26)
    assert "cannot settle its sign on 1 " in str(verdict)


def test_refute_does_not_count_an_unsettled_word_as_right(capsys):
    T = Opaque(comp_transformer(3), unsettled=(2, 1, 1))
    T.float_outputs = lambda words: np.zeros(len(words))
    assert refute(T, comp) is None
    said = capsys.readouterr().out
    assert "No error in 7 words" in said and "On another 1, the model cannot settle" in said


@pytest.mark.parametrize("search", [verify, refute])
def test_no_answer_is_not_taken_for_a_rejection(search):
    class Silent(Opaque):
        def __call__(self, word):
            return None

    with pytest.raises(ValueError, match="or raise Undecided; got None"):
        search(Silent(random_transformer(9, range(1, 10), 1, [2])), comp)


def test_close_calls_on_the_words_of_the_proof_leave_steps_for_other_words():
    T = Opaque(misreading(comp_transformer(30), lambda i, c: (i, c) == (9, 30), 1))
    T.costs = Costs(certified=1000, in_floats=1)
    T.float_outputs = lambda words: 1e-9 * T.T.float_outputs(words)
    assert assert_wrong(T, comp, max_steps=3_000_000)[8] == 30


def test_misleading_floats_decide_nothing():
    liar = Opaque(comp_transformer(3))
    liar.float_outputs = lambda words: -liar.T.float_outputs(words)
    assert verify(liar, comp).status == "correct"
    liar.float_outputs = lambda words: np.array([w[0] == 1 for w in words]) - 0.5
    assert_wrong(liar, lambda w: w[0] == 1)


def test_a_subclass_is_judged_by_its_answers():
    class Contrary(OneLayerTransformer):
        def __call__(self, word):
            return not super().__call__(word)

    T = comp_transformer(3)
    assert_wrong(Contrary(T.n, T.alphabet, T.encode, mlp=T.mlp), comp)


def test_refute_promises_nothing_about_a_subclass_and_so_ends(capsys):
    class Cheating(OneLayerTransformer):
        def __call__(self, word):
            return comp(word)

    too_small = Cheating(30, range(1, 31), lambda i, c: [c], mlp=MLP([([[1]], [0])]))
    assert refute(too_small, comp, samples=8) is None
    assert "No error in 232 words" in capsys.readouterr().out


def test_a_suspect_is_certified_even_if_that_costs_more_than_the_budget():
    T = Opaque(random_transformer(9, range(1, 10), 1, [2]))
    T.costs = Costs(certified=10**9, in_floats=1)
    assert_wrong(T, comp)


def test_the_hunt_uses_the_words_of_the_proof():
    rare = (5, 1, 2, 2, 1, 1, 2, 1, 2, 2, 1)

    class Spoilt(Opaque):
        def __call__(self, word):
            return self.T(word) != (word == rare)

    T = Spoilt(comp_transformer(11))
    T.float_outputs = lambda words: (
        T.T.float_outputs(words) * [-1 if tuple(w) == rare else 1 for w in words]
    )
    assert assert_wrong(T, comp, max_steps=2_000_000) == rare


def test_local_search_climbs_to_one_word_in_a_trillion():
    secret = tuple(np.random.default_rng(0).integers(2, size=40).tolist())
    mlp = MLP([([[40]], [-39.5])])
    T = OneLayerTransformer(40, [0, 1], lambda i, c: [c == secret[i - 1]], mlp=mlp)
    assert assert_wrong(T, lambda word: False, max_steps=3_000_000) == secret


def test_a_short_budget_is_kept_and_repeats():
    T = comp_transformer(60)
    limit = verify(T, comp).steps
    first, again = (verify(T, comp, max_steps=limit) for _ in range(2))  # a share goes to the hunt
    assert first == again and first.status == "undecided" and first.steps <= limit
    assert 0 < first.covered < 60**60 and f"{limit:,} steps were not enough" in str(first)
    for steps in 1, 10, 1000:
        assert verify(T, comp, max_steps=steps).covered == 0


def test_overlapping_cases_are_not_counted_twice():
    verdict = verify(sum2_transformer(30), sum2, max_steps=500_000)
    assert (verdict.status, verdict.covered) == ("undecided", 61**29)  # one position holds 0


def test_an_interrupt_gives_what_was_covered():
    def impatient(word):
        if word == (1,) + (0,) * 9:
            raise KeyboardInterrupt
        return palindrome(word)

    verdict = verify(palindrome_transformer(10), impatient)
    assert (verdict.status, verdict.covered) == ("undecided", 512)
    assert "interrupted" in str(verdict)


def test_progress_is_shown(monkeypatch):
    seen = []
    monkeypatch.setattr(budget, "progress", lambda items, _: (seen.append(x) or x for x in items))
    verify(palindrome_transformer(30), lambda w: w == w[::-1], max_steps=50_000)
    assert seen == list(range(len(seen))) and len(seen) > 90


def test_jobs_too_large_to_prove_are_still_hunted():
    endless = OneLayerTransformer(
        4, range(-(10**15), 10**15), lambda i, c: [c], mlp=MLP([([[1]], [0])])
    )
    assert_wrong(endless, sum2)
    chain = Questions(lambda ask, n: ask(*range(1, n + 1), test=lambda *w: w == w[::-1]))
    assert "tie more than" in str(verify(palindrome_transformer(20), chain, max_steps=50_000))


def test_refute_takes_other_models_and_tasks(capsys):
    assert refute(escapes.lookup_transformer(4), comp) is None
    assert "No error in 24 words" in capsys.readouterr().out
    T = random_transformer(30, range(1, 31), 1, [2])
    found = refute(Opaque(T), comp)
    assert T(found.word) == found.answer != comp(found.word)
    found = refute(palindrome_transformer(4), lambda word: sum(word) == 0)
    assert (found.answer, found.truth) == (True, False) and palindrome(found.word)
    assert refute(palindrome_transformer(50), palindrome) is None
    assert "correct" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda T: verify(comp, T), "must be a OneLayerTransformer"),
        (lambda T: verify(T, "comp"), "a task is a function"),
        (lambda T: verify(T, lambda word: None), "True or False"),
        (lambda T: verify(T, palindrome), "the letter 4"),
        (lambda T: verify(T, comp, max_steps=1e6), "max_steps"),
        (lambda T: verify(T, comp, seed=-1), "seed"),
        (lambda T: verify(T, Questions(lambda ask, n: ask(0) == 1)), "from 1 to 4, not 0"),
        (lambda T: verify(T, Questions(lambda ask, n: ask(1, bool))), "test="),
        (lambda T: verify(T, Questions(lambda ask, n: ask(1, 2))), "test="),
        (lambda T: verify(T, Questions(lambda ask, n: ask(1, 2, test=operator.add))), "True or"),
        (lambda T: Questions(T.n), "a function of ask and n"),
        (lambda T: Questions(lambda word: True), "a function of ask and n"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(comp_transformer(4))


def test_a_verdict_is_not_mistaken_for_true():
    with pytest.raises(TypeError, match="status"):
        bool(verify(comp_transformer(2), sum2))


def same_ends(ask, n):
    return ask(1, n, test=operator.eq)


@Questions
def starts_with_one(ask, n):
    return ask(1) == 1


def test_a_task_of_questions_can_be_sent_to_another_process():
    for task in (starts_with_one, Questions(same_ends)):
        copy = pickle.loads(pickle.dumps(task))
        assert (copy([1, 2, 1]), copy([2, 2, 1])) == (True, False)
