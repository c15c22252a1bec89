"""`where=` and `count=True` against brute force, for every pairing of the kinds of task.

The bounds are audited on the way, so this also tests them on the boxes that a search really meets.
"""

import random
from collections import Counter
from contextlib import suppress
from itertools import count, product

import numpy as np
import pytest

from notes_lib import MLP, OneLayerTransformer, Questions, comp, palindrome, sum2, verify
from notes_lib.model.block import NotABlock
from notes_lib.model.certified import precision
from notes_lib.model.interface import Costs, Undecided
from notes_lib.verification import integer_bound, kinds, verifier
from notes_lib.verification.blocks.rounded import RoundedBlock
from notes_lib.verification.budget import Budget, GiveUp

from .audit import audited, check_bounds, check_exact_counts, true_counts, true_status
from .random_blocks import BITS, RandomBlock
from .random_models import on_the_edge, random_model
from .random_tasks import (
    asking_as_little_as_possible,
    random_automaton,
    random_questions,
    remembering_little,
)

pytestmark = pytest.mark.filterwarnings("error")

TASKS = {
    "function": lambda *arguments: random_automaton(*arguments).__call__,
    "questions": random_questions,
    "automaton": random_automaton,
    "comp": lambda *_: comp,
    "sum2": lambda *_: sum2,
    "palindrome": lambda *_: palindrome,
}
WHERES = TASKS | {"everywhere": lambda *_: None}
ANY_CLASSES = {"function", "questions", "automaton"}
TIE = 2.0**-400  # a lead that only rounding in the evaluator could give


class BlockModel:
    """A random block as a model, whose answers come from the tests' own evaluator."""

    costs = Costs(certified=100, in_floats=1)

    def __init__(self, seed, n, alphabet, classes):
        self.n, self.alphabet, self.classes = n, alphabet, classes
        drawn = RandomBlock(seed, n, len(alphabet), classes)
        logits = drawn.values.logits
        with precision(BITS):
            # Move the last answer's logit so that it wins on about half of the words.
            behind = [float(max(row[:-1]) - row[-1]) for row in logits]
            change = float(np.median(np.nan_to_num(behind)))
            self.block = drawn.with_logit_moved(classes - 1, change)
            logits = np.hstack([logits[:, :-1], logits[:, -1:] + change])
            words = list(product(alphabet, repeat=n))
            self.answers = dict(zip(words, map(winner, logits), strict=True))
        self.logits = dict(zip(words, logits.astype(float), strict=True))

    def __call__(self, word):
        if isinstance(self.answers[word], set):
            raise Undecided("a tie")
        return self.answers[word]

    def float_outputs(self, words):
        return np.array([self.logits[word] for word in words])


def winner(logits):
    """The answer, or else the set of tied answers. If the logits are undefined, that is all."""
    best = {k for k, logit in enumerate(logits) if not any(logits - logit > TIE)}
    return best if len(best) > 1 else best.pop()


@pytest.fixture(autouse=True)
def reading_block_models(monkeypatch):
    def read(T, budget):
        if not isinstance(T, BlockModel):
            return kinds.read(T, budget)
        block = kinds.OneBlock(T, T.block, budget)
        return kinds.Reading([block], block)

    monkeypatch.setattr(verifier, "read", read)


def definition_1(rng, n, alphabet, classes):
    T = on_the_edge(random_model(rng, n, alphabet), rng)
    return T, {word: T(word) for word in product(alphabet, repeat=n)}


def block(rng, n, alphabet, classes):
    while True:
        T = BlockModel(rng.randrange(10**9), n, alphabet, classes)
        with suppress(NotABlock):  # its values may be too large
            RoundedBlock(T.block)
            return T, T.answers


def sizes_for(names):
    """Lengths and alphabets on which all these kinds of task have an answer."""
    if names >= {"comp", "palindrome"}:
        return [(3, [1])]
    if "comp" in names:
        return [(3, range(1, 4)), (4, [4, 1, 2]), (5, [1, 5])]
    if "palindrome" in names:
        return [(4, [0, 1]), (5, [1, 0]), (6, [0, 1])]
    return [(1, range(-2, 3)), (2, range(-2, 3)), (3, [2, -1, 0, 1]), (4, [-1, 1, 3]), (6, [0, 1])]


def random_job(make, task_name, where_name, seed):
    rng = random.Random(f"{task_name} {where_name} {seed}")
    n, alphabet = rng.choice(sizes_for({task_name, where_name}))
    classes = rng.choice([2, 3, 5]) if make is block and task_name in ANY_CLASSES else 2
    T, answers = make(rng, n, alphabet, classes)
    task = TASKS[task_name](rng, n, alphabet, classes)
    return T, answers, task, WHERES[where_name](rng, n, alphabet, 2)


def check_job(T, answers, task, where):
    """Gives the boxes that the bound saw."""
    counts = true_counts(answers, task, where)
    with audited(answers) as boxes:
        if not counts:
            with pytest.raises(ValueError, match="where accepts no word"):
                verify(T, task, where=where)
            return boxes
        check_exact_counts(verify(T, task, where=where, count=True), answers, task, where)
        verdict = verify(T, task, where=where)
    check_bounds(verdict, answers, task, where)
    assert verdict.status == true_status(counts)
    return boxes


def rounds(quick, more):
    """The seeds for every change, and then the rest in two halves."""
    halves = {"first": range(quick, more, 2), "second": range(quick + 1, more, 2)}
    return pytest.mark.parametrize(
        "seeds", [range(quick), *halves.values()], ids=["quick", *halves]
    )


each_kind_of_model = pytest.mark.parametrize("make", [definition_1, block])


@each_kind_of_model
@rounds(quick=1, more=31)
@pytest.mark.sample("quick")
def test_every_pairing_of_task_and_where(make, seeds):
    boxes = Counter()
    for task_name, where_name, seed in product(TASKS, WHERES, seeds):
        boxes += check_job(*random_job(make, task_name, where_name, seed))
    assert min(boxes["right"], boxes["wrong"]) > 10 * len(seeds)


@each_kind_of_model
@rounds(quick=6, more=406)
@pytest.mark.sample("quick")
def test_a_planted_fault_is_found_just_if_it_counts(make, seeds):
    statuses = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        T, answers, _, where = random_job(make, "function", rng.choice(list(TASKS)[1:3]), seed)
        table = {word: min(a) if isinstance(a, set) else a for word, a in answers.items()}
        fault = rng.choice(list(table))
        table[fault] = int(not table[fault])
        order = rng.sample(range(1, T.n + 1), T.n)
        task = rng.choice([asking_as_little_as_possible(table, order), remembering_little(table)])
        check_job(T, answers, task, where)
        statuses[bool(where(fault))] += 1
    assert len(statuses) == 2


@rounds(quick=4, more=404)
@pytest.mark.sample("quick")
def test_parts_that_are_joined_as_idle_are_counted_in_full(seeds, monkeypatch):
    """Some positions move only a neuron that is never on."""
    monkeypatch.setattr(integer_bound, "FEW_PARTS", 0)
    joined = []
    join = integer_bound._joined
    monkeypatch.setattr(integer_bound, "_joined", lambda *a: joined.append(a) or join(*a))
    for seed in seeds:
        rng = np.random.default_rng(seed)
        is_idle = rng.permutation(6) < 4
        table = rng.integers(-3, 4, (6, 2, 2)) * np.column_stack([~is_idle, is_idle])[:, None]
        table[is_idle, 0, 1] = 4
        mlp = MLP([([[1, 0], [0, 1]], [1, -5]), ([[1, 1]], [-1])])
        T = OneLayerTransformer(6, [0, 1], table, mlp=mlp)
        answers = {word: T(word) for word in product([0, 1], repeat=6)}
        where = Questions(lambda ask, n: ask(n) == 1) if seed % 2 else None
        check_job(T, answers, Questions(lambda ask, n: True), where)
    assert len(joined) >= len(seeds)


def cut_short(patch, payments, error):
    """Make every payment fail after so many. Gives a counter of the payments."""
    spend, made = Budget.spend, count()

    def spend_or_fail(budget, steps):
        if next(made) >= payments:
            raise error
        spend(budget, steps)

    patch.setattr(Budget, "spend", spend_or_fail)
    return made


@each_kind_of_model
@rounds(quick=4, more=204)
@pytest.mark.sample("quick")
def test_a_search_that_is_cut_short_gives_true_bounds(make, seeds):
    """A budget that is too short for so few words cuts early, so this also cuts at any payment."""
    halfway = 0
    for seed in seeds:
        rng = random.Random(seed)
        names = rng.choice(list(TASKS)[1:]), rng.choice(["questions", "automaton", "everywhere"])
        T, answers, task, where = random_job(make, *names, seed)
        if not true_counts(answers, task, where):
            continue
        options = {"where": where, "count": seed % 4 > 0}
        with audited(answers):
            with pytest.MonkeyPatch.context() as patch:
                made = cut_short(patch, np.inf, None)
                steps = verify(T, task, **options).steps
            verdicts = [verify(T, task, max_steps=1 + steps // k, **options) for k in (2, 8, 64)]
            payments = next(made)
            for error in 2 * [GiveUp("no steps are left", ""), KeyboardInterrupt()]:
                with pytest.MonkeyPatch.context() as patch:
                    cut_short(patch, payments * rng.random() ** 0.5, error)
                    verdicts.append(verify(T, task, **options))
        for verdict in verdicts:
            check_bounds(verdict, answers, task, where)
            least, most = verdict.wrong_words
            halfway += least < most and verdict.covered > 0
    assert halfway >= len(seeds) / 4
