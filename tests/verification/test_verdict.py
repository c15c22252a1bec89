"""What a verdict says, and which words it speaks of."""

import re
from decimal import Decimal
from math import comb
from pathlib import Path

import pytest

from notes_lib import (
    MLP,
    Automaton,
    OneLayerTransformer,
    Questions,
    comp,
    comp_transformer,
    function_transformer,
    palindrome,
    palindrome_transformer,
    verify,
)
from notes_lib.display import draw_counts


def threshold(n, at_least):
    """Accepts the binary words with so many ones."""
    return OneLayerTransformer(n, [0, 1], lambda i, c: [n * c], mlp=MLP([([[1]], [1 - at_least])]))


def ones(answer):
    return Automaton(0, lambda count, c: count + c, answer)


def test_a_verdict_equals_its_status_and_refuses_to_be_compared_with_a_slip():
    verdict = verify(comp_transformer(3), comp)
    assert verdict == "correct" and verdict != "wrong" and verdict in {"correct", "undecided"}
    for slip in "Correct", "right", True:
        with pytest.raises(ValueError, match='"correct", "wrong" or "undecided"'):
            assert verdict == slip


def test_a_hunt_counts_each_word_once():
    seen = set()

    def task(word):
        seen.add(word)
        return palindrome(word)

    verdict = verify(palindrome_transformer(13), task, max_steps=50_000)
    [tried] = re.findall(r"among ([\d,]+) different words", str(verdict))
    assert len(seen) - 1 <= int(tried.replace(",", "")) <= len(seen)  # one word tries the task
    assert "Write the task as Questions or as an Automaton" in str(verdict)


@pytest.mark.parametrize("n", [14, 20])
@pytest.mark.slow
@pytest.mark.sample("14")
def test_words_that_fit_the_budget_are_tried_when_the_cases_are_too_many(n):
    """The hidden neurons of this model make a saw, whose teeth are the odd counts."""
    saw = [[1] + [2 * (-1) ** k for k in range(1, n)]]
    mlp = MLP([([[1]] * n, [-k for k in range(n)]), (saw, [-0.5])])
    T = OneLayerTransformer(n, [0, 1], lambda i, c: [n * c], mlp=mlp)
    parity = Questions(lambda ask, n: sum(map(ask, range(1, n + 1))) % 2 == 1)
    steps = 25_000_000 >> (20 - n)
    assert verify(T, parity, max_steps=steps) == "correct"
    assert "write it as an Automaton" in str(verify(T, parity, max_steps=20_000))


def test_any_budget_that_pays_for_all_words_is_enough():
    T = function_transformer(palindrome, 9, [0, 1])
    needed = verify(T, lambda word: palindrome(word)).steps
    every_letter = Questions(lambda ask, n: palindrome(list(map(ask, range(1, n + 1)))))
    assert verify(T, every_letter, max_steps=needed + needed // 7) == "correct"


def test_few_words_that_count_are_tried_among_very_many():
    verdict = verify(threshold(60, 2), lambda word: sum(word) >= 2, where=ones(lambda k: k <= 2))
    assert (verdict.status, verdict.covered) == ("correct", 1 + 60 + comb(60, 2))


def test_the_hunt_looks_among_the_words_that_count():
    verdict = verify(threshold(200, 190), lambda word: False, where=ones(lambda k: k == 190))
    assert sum(verdict.word) == 190


@pytest.mark.parametrize("where", [lambda word: False, ones(lambda k: k > 9)])
def test_no_word_that_counts_is_no_proof(where):
    with pytest.raises(ValueError, match="accepts no word"):
        verify(threshold(4, 2), palindrome, where=where)


@pytest.mark.parametrize("options", [{"where": True}, {"where": "palindrome"}, {"count": 10}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        verify(threshold(4, 2), palindrome, **options)


def test_rounded_bounds_are_rounded_outwards():
    n = 64
    verdict = verify(threshold(n, 1), lambda word: False, count=True, max_steps=20_000)
    assert verdict.wrong_words == (1, 2**n)  # which is 1.84 × 10^19
    assert "at least 1 and at most about 1.9 × 10^19 of about 1.8 × 10^19" in str(verdict)


def test_an_exact_count_may_have_thousands_of_digits():
    n = 15_000
    verdict = verify(threshold(n, 0), Questions(lambda ask, n: False), count=True)
    assert verdict.wrong_words == (2**n, 2**n)
    digits = re.search(r"exactly ([\d,]+) of", str(verdict))[1].replace(",", "")
    assert Decimal(digits) == 2**n


def drawn_counts(verdict):
    """The numbers of words that are marked, by the label of the marks."""
    [ax] = draw_counts(verdict).axes
    assert ax.get_xticklabels()[0].get_text() == "0"
    zero = ax.get_xticks()[0]
    return {
        marks.get_label(): [0 if x == zero else round(10**x) for x in marks.get_xdata()]
        for marks in ax.lines
    }


def test_the_picture_has_the_counts():
    verdict = verify(threshold(30, 10), ones(lambda k: k >= 12), count=True)
    rejected = sum(comb(30, k) for k in range(12))
    assert drawn_counts(verdict) == {
        "all": [rejected, 2**30 - rejected],
        "proved wrong": [comb(30, 10) + comb(30, 11), 0],
    }


def test_a_word_that_the_hunt_found_is_counted_and_drawn():
    verdict = verify(threshold(30, 10), lambda word: sum(word) >= 12)
    assert verdict.counts == {False: (0, 1, 0), None: (0, 0, 2**30 - 1)}
    assert drawn_counts(verdict) == {"proved wrong": [1, 0], "perhaps wrong": [2**30, 2**30 - 1]}


@pytest.mark.parametrize("where", [lambda word: None, ones(lambda k: k)])
def test_an_error_in_where_says_so(where):
    with pytest.raises(ValueError, match="(?s)must answer True or False.*given as `where`"):
        verify(threshold(4, 2), ones(lambda k: k >= 2), where=where)


def test_a_letter_that_the_task_lacks_is_said_to_be_the_models():
    with pytest.raises(ValueError, match="the model has the letter 0, and comp at n = 4 has not"):
        verify(threshold(4, 2), comp)


def test_a_count_that_stops_short_says_why():
    verdict = verify(threshold(30, 10), lambda word: sum(word) >= 12, count=True)
    assert "The count stopped short: the words are too many to try one by one" in str(verdict)


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "verify.md").read_text("utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["verdict"].wrong_words == (comb(40, 20), comb(40, 20))
    assert f"both {comb(40, 20):,}" in page
    assert verify(names["T"], names["majority"], where=names["untied"]) == "correct"
    assert [names["dyck"](word) for word in ("110100", "1001", "110")] == [True, False, False]
    assert list(map(names["well_padded"], ["0122", "0212", "0101"])) == [True, False, True]
