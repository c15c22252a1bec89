"""Tasks whose cases would be false. Each could make a constant model look correct."""

from contextlib import suppress
from itertools import count

import pytest

from notes_lib import MLP, OneLayerTransformer, Questions, verify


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


def test_replies_of_different_types_are_different():
    task = Questions(lambda ask, n: ask(1, test=lambda c: c != 1 or c) is True)
    assert verify(constant(1), task).word[0] == 1


def test_a_reply_that_could_change_is_refused():
    with pytest.raises(ValueError, match=r"number, string or tuple, not \[0\]"):
        verify(constant(1), Questions(lambda ask, n: ask(1, test=lambda c: [c]) == [1]))


def test_an_error_in_a_task_names_the_word():
    with pytest.raises(ZeroDivisionError, match=r"on the word \(0, 0, 2\)"):
        verify(constant(1), lambda word: 1 / (2 - word[2]) > 0)
