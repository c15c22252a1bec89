"""`fails_from` tries a claimed number of points against the task."""

import random
from itertools import product

import pytest

from notes_lib import Questions, comp, palindrome, sum2
from notes_lib.bounds.claims import Claim
from notes_lib.bounds.sizes import fails_from
from notes_lib.bounds.split_vc import split_vc_dimension


def recurs_up_to(last):
    """Chapter 14's task: does the first letter occur again, up to the position `last(n)`?"""

    @Questions
    def task(ask, n):
        first = ask(1)
        return any(ask(i, test=lambda c: c == first) for i in range(2, last(n) + 1))

    return task


def induction_on_strings(word):
    after = word.index(word[-1]) + 1
    return word[after : after + 1] == "1"


def all_but_one(n):
    return n - 1


def half(n):
    return n // 2


@pytest.mark.parametrize(
    ("task", "points", "alphabet", "length"),  # d = 1 and two neurons shatter at most 11 points
    [
        (comp, lambda n: n - 2, None, 14),
        (sum2, lambda n: n, None, 12),
        (sum2, half, None, 24),
        (lambda word: word[word[0] - 1] == 1, all_but_one, None, 13),
        (lambda word: len(set(word)) < len(word), all_but_one, None, 13),
        (recurs_up_to(lambda n: n), all_but_one, None, 13),
        (recurs_up_to(lambda n: n), all_but_one, lambda n: "abcdefghijklm"[:n], 13),
        (induction_on_strings, lambda n: (n - 1) // 2, None, 25),
        (induction_on_strings, lambda n: (n - 1) // 2, "01M.", 25),
        (lambda word: any(a & b for a, b in zip(word[::2], word[1::2])), half, [0, 1], 24),  # noqa: B905
    ],
)
def test_a_true_claim_passes(task, points, alphabet, length):
    assert fails_from(task, 1, [2], points=points, alphabet=alphabet) == length


@pytest.mark.parametrize(
    ("task", "points", "alphabet", "cause"),
    [
        (palindrome, half, None, "never shatters two"),
        (palindrome, lambda n: n // 100, None, "never shatters two"),
        (lambda word: word == word[::-1], half, None, r"points\(4\) is 2, but .* fewer"),
        (None, half, None, "a task is a function"),
        (comp, lambda n: 2**n, None, r"points\(2\) is 4"),
        (comp, lambda n: n, None, r"points\(2\) is 2"),
        (recurs_up_to(lambda n: 2), all_but_one, None, r"points\(3\) is 2.* give them as `alph"),
        (recurs_up_to(lambda n: n), all_but_one, [0, 1], r"points\(3\) is 2.* letters 0, 1$"),
        (lambda word: 2 * sum(word) > len(word), lambda n: (n - 1) // 2, None, r"points\(5\)"),
        (lambda word: False, half, None, r"points\(2\) is 1"),
        (lambda word: misspelt, half, None, "cannot be run .* NameError"),  # noqa: F821
        (lambda word: sum(word), half, [0, 1], "True or False"),
        (lambda word: word[0] == 1, lambda n: n * (n > 9), [0, 1], "Bob cannot write"),
        (comp, None, [1, 2], "give that too"),
    ],
)
def test_a_false_claim_is_refused(task, points, alphabet, cause):
    with pytest.raises(ValueError, match=cause):
        fails_from(task, 1, [2], points=points, alphabet=alphabet)


@pytest.mark.parametrize("seed", range(20))
def test_a_claim_passes_up_to_the_split_vc_dimension(seed):
    rng = random.Random(seed)
    share = rng.random()
    task = {word: rng.random() < share for word in product(range(3), repeat=4)}.get
    most = split_vc_dimension(task, 4, range(3)).dimension
    alphabets = [lambda n: range(3)]
    assert Claim(task, lambda n: most * (n == 4)).check(alphabets) == (4 if most else 0)
    with pytest.raises(ValueError, match="shatters fewer"):
        Claim(task, lambda n: (most + 1) * (n == 4)).check(alphabets)
