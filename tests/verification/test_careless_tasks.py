"""Tasks whose cases would be false. Each could make a constant model look correct."""

from contextlib import suppress
from functools import cache
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from notes_lib import MLP, OneLayerTransformer, Questions, verify
from notes_lib.verification.budget import Budget
from notes_lib.verification.goal import Goal


def constant(answer, n=3, letters=3):
    return OneLayerTransformer(n, range(letters), lambda i, c: [0], mlp=MLP([([[0]], [answer])]))


def test_an_error_on_one_letter_does_not_answer_for_the_others():
    @Questions
    def first_is_positive(ask, n):
        with suppress(ZeroDivisionError):
            return ask(1, test=lambda c: 2 / c) > 0
        return False

    with pytest.raises(ZeroDivisionError, match="Catch errors inside a test"):
        verify(constant(0), first_is_positive)


def test_a_task_cannot_swallow_the_end_of_the_search():
    @Questions
    def just_one_word(ask, n):
        with suppress(Exception):
            return ask(*range(1, n + 1), test=lambda *word: word == (0, 1, 1, 0, 0) * 4)
        return False

    verdict = verify(constant(0, n=20, letters=2), just_one_word, max_steps=20_000)
    assert verdict.status != "correct"


def remembers(ask, n):
    seen = set()
    return any(ask(i, test=lambda c: c in seen or seen.add(c)) for i in range(1, n + 1))


def leaks(ask, n):
    kept = []
    ask(1, test=kept.append)
    return kept[0] == 0


def wanders(ask, n, calls=count()):  # noqa: B008
    return ask(1 + next(calls) % n) < 9


@pytest.mark.parametrize("function", [remembers, leaks, wanders])
def test_a_task_with_side_effects_is_refused(function):
    with pytest.raises(ValueError, match="depends on more than the replies"):
        verify(constant(1), Questions(function))


def test_a_task_that_collects_letters_is_refused_on_a_word_too():
    @Questions
    def same_ends(ask, n):
        seen = []
        for i in 1, n:
            ask(i, test=seen.append)
        return seen[0] == seen[1]

    for use in lambda: verify(constant(0), same_ends), lambda: same_ends("010"):
        with pytest.raises(ValueError, match=r"a test gave None.* write ask\(i\)"):
            use()


RARE_WORD = [2, 0, 1, 1, 0, 2, 2, 1, 0, 0, 1, 2]  # no sample of words would hold it
SEEN = []


def leaks_to_a_list(ask, n):
    seen = []
    for i in range(1, n + 1):
        ask(i, test=lambda c: seen.append(c) or True)
    return seen == RARE_WORD


def leaks_to_a_global(ask, n):
    SEEN.clear()
    for i in range(1, n + 1):
        ask(i, test=lambda c: SEEN.append(c) or True)
    return SEEN == RARE_WORD


def leaks_to_a_variable(ask, n):
    last = 0

    def keep(c):
        nonlocal last
        last = c
        return True

    return [ask(i, test=keep) and last for i in range(1, n + 1)] == RARE_WORD


def leaks_to_an_attribute(ask, n):
    state = SimpleNamespace(seen={})
    for i in range(1, n + 1):
        ask(i, test=lambda c, i=i: state.seen.update({i: c}) or True)
    return list(state.seen.values()) == RARE_WORD


def leaks_to_an_array(ask, n):
    seen = np.zeros(n)
    for i in range(n):
        ask(i + 1, test=lambda c, i=i: seen.put(i, c) or True)
    return seen.tolist() == RARE_WORD


@pytest.mark.parametrize(
    "function",
    [
        leaks_to_a_list,
        leaks_to_a_global,
        leaks_to_a_variable,
        leaks_to_an_attribute,
        leaks_to_an_array,
    ],
)
def test_a_leak_that_matters_on_one_word_is_refused(function):
    task = Questions(function)
    assert task(RARE_WORD)
    with pytest.raises(ValueError, match="depends on more than the replies"):
        verify(constant(0, n=12), task)


def test_a_hidden_leak_shows_on_the_words_of_a_late_case():
    class Box:
        __slots__ = ["letter"]  # which the watch on a test's variables does not read

    @Questions
    def task(ask, n):
        if [ask(i) for i in range(1, n)] != [0, 1] * 5:
            return False
        box = Box()
        ask(n, test=lambda c: setattr(box, "letter", c) or True)
        return box.letter == 1

    with pytest.raises(ValueError, match="depends on more than the replies"):
        list(Goal(constant(0, n=11, letters=2), task).cases(Budget(10**9)))


def test_a_test_may_read_tables_and_use_a_cache():
    table, weights = dict.fromkeys(range(10**4), 1.5), np.arange(3.0)
    double = cache(lambda c: 2 * c)
    task = Questions(lambda ask, n: ask(1, test=lambda c: table[c] + weights[c] > double(c) / 2))
    assert verify(constant(1), task).status == "correct"


def test_replies_of_different_types_are_different():
    task = Questions(lambda ask, n: ask(1, test=lambda c: c != 1 or c) is True)
    assert verify(constant(1), task).word[0] == 1


def test_a_reply_that_could_change_is_refused():
    with pytest.raises(ValueError, match=r"number, string or tuple, not \[0\]"):
        verify(constant(1), Questions(lambda ask, n: ask(1, test=lambda c: [c]) == [1]))


def test_an_error_in_a_task_names_the_word():
    with pytest.raises(ZeroDivisionError, match=r"on the word \(0, 0, 2\)"):
        verify(constant(1), lambda word: 1 / (2 - word[2]) > 0)
