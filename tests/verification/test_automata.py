"""Tasks that count: proofs far beyond enumeration, the cases of an automaton, and careless ones."""

import math
import random
from fractions import Fraction
from functools import cache
from itertools import count, product
from types import SimpleNamespace

import numpy as np
import pytest

from notes_lib import MLP, Automaton, OneLayerTransformer, verify
from notes_lib.verification.budget import Budget
from notes_lib.verification.goal import Goal

from .random_cases import words_in
from .random_tasks import random_automaton, random_questions

pytestmark = pytest.mark.filterwarnings("error")

N = 60
HALF = Fraction(1, 2)


def majority_model(n, faulty=False):
    """The fault lets the ties in which the middle letter is 0 be accepted."""

    def encode(i, c):
        return [c + Fraction(faulty and (i, c) == (n // 2, 0), 10**6)]

    return OneLayerTransformer(n, [0, 1], encode, mlp=MLP([([[1]], [-HALF])]))


def parity_model(n, faulty=False):
    """A zigzag in the number of ones. The fault is a dent at n − 1 ones, which n words have."""
    slopes = [1, *(2 * (-1) ** k for k in range(1, n))]
    if faulty:
        slopes[-2] -= HALF
    layers = [([[n]] * n, [-k for k in range(n)]), ([slopes], [-HALF])]
    return OneLayerTransformer(n, [0, 1], lambda i, c: [c], mlp=MLP(layers))


def dyck_model(n, faulty=False):
    """A neuron for each prefix fires if its depth is negative, and one if the last is positive.

    With the fault, the prefix of length n/2 + 1 overlooks its last bracket if that closes.
    """

    def encode(i, c):
        depths = [(j >= i) * (1 if c == "(" else -1) for j in range(1, n + 1)]
        if faulty and (i, c) == (n // 2 + 1, ")"):
            depths[i - 1] = 0
        return depths

    identity = np.eye(n, dtype=int)
    first = n * np.vstack([-identity, identity[-1]]), [0] * (n + 1)
    return OneLayerTransformer(n, "()", encode, mlp=MLP([first, ([[-1] * (n + 1)], [HALF])]))


def maximum_model(n, faulty=False):
    """Attention picks the largest letter. The fault lets a 7 in the middle lose to all 6s."""

    def encode(i, c):
        is_weak = faulty and (i, c) == (n // 2, 7)
        return [10 * c, (n - 1.5) / math.exp(10) if is_weak else (-1) ** (c + 1)]

    identity = np.eye(2, dtype=int)
    mlp = MLP([([[0, 1]], [0])])
    return OneLayerTransformer(n, range(8), encode, [1, 0], identity, identity, mlp)


def catalan(pairs):
    return math.comb(2 * pairs, pairs) // (pairs + 1)


def deeper(depth, bracket):
    if depth is None or (depth, bracket) == (0, ")"):
        return None
    return depth + (1 if bracket == "(" else -1)


majority = Automaton(0, lambda lead, c: lead + 2 * c - 1, lambda lead: lead > 0)
odd_count = Automaton(0, lambda ones, c: ones + c, lambda ones: ones % 2 == 1)
parity = Automaton(False, lambda is_odd, c: is_odd != c, bool)
dyck = Automaton(0, deeper, lambda depth: depth == 0)
odd_maximum = Automaton(0, max, lambda largest: largest % 2 == 1)

COUNTING = {  # a model, its task, and the number of words that the task accepts
    "majority": (majority_model, majority, (2**N - math.comb(N, N // 2)) // 2),
    "odd count": (parity_model, odd_count, 2 ** (N - 1)),
    "parity": (parity_model, parity, 2 ** (N - 1)),
    "dyck": (dyck_model, dyck, catalan(N // 2)),
    "maximum": (maximum_model, odd_maximum, sum((c + 1) ** N - c**N for c in (1, 3, 5, 7))),
}


@pytest.mark.parametrize("build, task, accepted", COUNTING.values(), ids=COUNTING)
def test_a_task_that_counts_is_proved_on_long_words(build, task, accepted):
    T = build(N)
    verdict = verify(T, task)
    assert verdict.status == "correct"
    assert verdict.counts == {1: (accepted, 0, 0), 0: (len(T.alphabet) ** N - accepted, 0, 0)}


@pytest.mark.parametrize("name", COUNTING)
@pytest.mark.sample("majority", "parity", "maximum")
def test_one_small_fault_is_found_on_long_words(name):
    build, task, _ = COUNTING[name]
    T = build(N, faulty=True)
    verdict = verify(T, task)
    assert verdict.status == "wrong"
    assert T(verdict.word) != task(verdict.word) == build(N)(verdict.word)


@pytest.mark.parametrize(
    "name, n, wrong",
    [
        ("majority", 12, math.comb(11, 6)),
        ("parity", N, N),
        ("maximum", 5, 1),
        ("dyck", 12, catalan(3) * catalan(2)),  # balanced words on either side of ")("
    ],
)
def test_the_words_that_a_fault_spoils_are_counted(name, n, wrong):
    build, task, _ = COUNTING[name]
    assert verify(build(n, faulty=True), task, count=True).wrong_words == (wrong, wrong)


def test_where_leaves_out_the_words_that_a_fault_spoils():
    no_tie = Automaton(0, majority.step, lambda lead: lead != 0)
    verdict = verify(majority_model(N, faulty=True), majority, where=no_tie)
    assert (verdict.status, verdict.covered) == ("correct", 2**N - math.comb(N, N // 2))


def test_a_short_budget_gives_true_bounds_on_long_words():
    T = majority_model(N)
    wrong = sum(math.comb(N, ones) for ones in range(N + 1) if (ones > N // 2) != ones % 2)
    whole = verify(T, parity, count=True)
    assert whole.wrong_words == (wrong, wrong)
    for share in 0.5, 0.9, 1:
        verdict = verify(T, parity, count=True, max_steps=int(share * whole.steps))
        least, most = verdict.wrong_words
        assert least <= wrong <= most == 2**N - verdict.covered and least < most


@pytest.mark.parametrize("seeds", [range(40), range(40, 3000)], ids=["quick", "more"])
@pytest.mark.sample("quick")
def test_cases_hold_each_word_once_with_its_answer(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        n, letters = rng.choice([(1, 3), (3, 1), (3, 4), (4, 3), (6, 2)])
        alphabet = range(letters)
        makers = rng.choices([random_automaton, random_questions], k=2)
        task, where = makers[0](rng, n, alphabet, 3), makers[1](rng, n, alphabet, 2)
        goal = Goal(SimpleNamespace(n=n, alphabet=alphabet, classes=3), task, where)
        goal.survey(Budget(10**9))
        listed = [(w, case.answer) for case in goal.cases(Budget(10**9)) for w in words_in(case)]
        words = product(alphabet, repeat=n)
        assert sorted(listed) == [(w, task(w)) for w in words if where(w)], seed


def add(total, c):
    return total + c


def with_a_clock():
    ticks = count()
    return Automaton(0, lambda ones, c: ones + c + (next(ticks) % 7 == 6), majority_of_eight)


def with_a_hidden_word():
    """It differs from majority on one word, which a few samples of its case would miss."""
    seen = []

    def step(state, c):
        position, ones = state
        seen[position:] = [c]
        return position + 1, ones + c

    def answer(state):
        return majority_of_eight(state[1]) or seen == [0, 1, 1, 0, 1, 0, 0, 1]

    return Automaton((0, 0), step, answer)


def with_a_hidden_letter():
    """Its variable is the same before and after a run through all the states."""
    last = 1

    def step(ones, c):
        nonlocal last
        last = c
        return ones + c

    return Automaton(0, step, lambda ones: majority_of_eight(ones) and last < 2)


def with_a_coin():
    coin = random.Random(0)
    return Automaton(0, add, lambda ones: coin.random() < 0.5)


def majority_of_eight(ones):
    return ones > 4


@pytest.mark.parametrize("role", ["task", "where"])
@pytest.mark.parametrize(
    "make", [with_a_clock, with_a_hidden_word, with_a_hidden_letter, with_a_coin]
)
def test_an_impure_automaton_is_refused(make, role):
    with pytest.raises(ValueError, match="depends on more than its state"):
        verify(majority_model(8), **{"task": majority, role: make()})


def test_an_automaton_may_read_tables_and_the_model_and_use_a_cache():
    T = majority_model(8, faulty=True)
    table = np.arange(2)
    step = cache(lambda ones, c: ones + table[c])
    task = Automaton(0, step, lambda ones: 2 * ones > T.n)
    assert verify(T, task, count=True).wrong_words == (35, 35)


@pytest.mark.parametrize(
    "start, step, answer, cause",
    [
        ([], add, bool, r"must be a number, a string, or a tuple or frozenset of those, not \[\]"),
        ((0, {}), add, bool, "a state must be .* not {}"),
        (np.zeros(2), add, bool, "a state must be"),
        (0, lambda state, c: [c], bool, r"a state must be .* not \[0\]"),
        (0, lambda state, c: (1, {c}), bool, "a state must be .* not {0}"),
        (0, lambda state: state, bool, "step must be a function of state and letter"),
        (0, {}, bool, "step must be a function of state and letter"),
        (0, add, add, "answer must be a function of state"),
        (0, add, {0}, "answer must be a function of state"),
        (0, add, lambda ones: None, "must answer True or False, but .* gave None"),
        (0, add, lambda ones: ones, "must answer True or False, but .* gave 2"),
        (0, add, lambda ones: "yes", "must answer True or False, but .* gave 'yes'"),
    ],
)
def test_an_ill_typed_automaton_is_refused(start, step, answer, cause):
    with pytest.raises(ValueError, match=cause):
        verify(majority_model(8), Automaton(start, step, answer))


def test_an_error_in_a_step_names_the_state_and_the_letter():
    task = Automaton(0, lambda ones, c: [0, 1, 2][ones + c], bool)
    with pytest.raises(IndexError, match=r"step\(2, 1\)"):
        verify(majority_model(8), task)
