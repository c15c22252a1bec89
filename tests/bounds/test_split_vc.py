from itertools import combinations, product

import numpy as np
import pytest

from notes_lib.bounds.split_vc import split_matrix, split_vc_dimension
from notes_lib.tasks import alphabet_of, comp, palindrome, sum2


def merge(n, positions, alice, bob):
    alice, bob = iter(alice), iter(bob)
    return tuple(next(alice if i in positions else bob) for i in range(1, n + 1))


def is_shattered(task, n, alphabet, positions, points):
    labellings = {
        tuple(bool(task(merge(n, positions, point, bob))) for point in points)
        for bob in product(alphabet, repeat=n - len(positions))
    }
    return len(labellings) == 2 ** len(points)


@pytest.mark.parametrize(
    "task, n, expected",
    [(comp, n, n - 1) for n in range(2, 6)]
    + [(sum2, n, n) for n in range(2, 5)]
    + [(palindrome, n, 1) for n in range(2, 9)],
)
def test_the_three_tasks_have_their_known_values_and_true_witnesses(task, n, expected):
    alphabet = alphabet_of(task, n)
    found = split_vc_dimension(task, n, alphabet)
    assert found.dimension == len(found.points) == expected
    assert is_shattered(task, n, alphabet, found.positions, found.points)


@pytest.mark.parametrize("task", [lambda a: sum(a) % 2, lambda a: sum(a) > 3])
def test_parity_and_majority_have_dimension_one(task):
    assert split_vc_dimension(task, 7, [0, 1]).dimension == 1


@pytest.mark.parametrize("seed", range(12))
def test_random_tasks_agree_with_the_definition(seed):
    table = np.random.default_rng(seed).random((2,) * 5) < [0.1, 0.5][seed % 2]
    found = split_vc_dimension(table.__getitem__, 5, [0, 1])
    assert is_shattered(table.__getitem__, 5, [0, 1], found.positions, found.points)
    for size in range(1, 5):
        for positions in combinations(range(1, 6), size):
            for points in combinations(product([0, 1], repeat=size), found.dimension + 1):
                assert not is_shattered(table.__getitem__, 5, [0, 1], positions, points)


def test_the_best_split_need_not_be_a_prefix_and_letters_need_not_be_numbers():
    found = split_vc_dimension(lambda a: a[{"x": 0, "y": 1, "z": 3}[a[2]]] == "x", 4, "xyz")
    assert found == (3, (3,), (("x",), ("y",), ("z",)))


def test_a_constant_task_has_dimension_zero():
    assert split_vc_dimension(lambda a: True, 3, [0, 1]).dimension == 0


def test_split_matrix_lists_bob_down_and_alice_across():
    expected = [
        [comp(merge(4, (2, 4), alice, bob)) for alice in product(range(1, 5), repeat=2)]
        for bob in product(range(1, 5), repeat=2)
    ]
    assert split_matrix(comp, 4, range(1, 5), [4, 2]).tolist() == expected


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: split_vc_dimension(palindrome, 60, [0, 1]), "limit is 20"),
        (lambda: split_vc_dimension(palindrome, 16, [0, 1]), "all splits"),
        (lambda: split_vc_dimension(comp, 12, range(1, 13)), "words to list"),
        (lambda: split_vc_dimension(comp, 2, range(10**18)), "words to list"),
        (lambda: split_vc_dimension(comp, 4, range(1, 5), max_steps=5), "limit of 5 steps"),
        (lambda: split_vc_dimension(palindrome, 1, [0, 1]), "at least 2"),
        (lambda: split_vc_dimension(palindrome, 3, []), "the alphabet is empty"),
        (lambda: split_vc_dimension(palindrome, 3, [0, 0]), "repeats a letter"),
        (lambda: split_vc_dimension(sum, 3, [0, 1]), r"on \(0, 1, 1\) it gave 2"),
        (lambda: split_vc_dimension(print, 3, [0, 1]), "gave None"),
        (lambda: split_vc_dimension(np.array, 3, [0, 1]), "must answer True or False"),
        (lambda: split_vc_dimension(palindrome, 20, [0]), "all splits"),
        (lambda: split_vc_dimension(palindrome, 4, 2), "lists its letters"),
        (lambda: split_matrix(palindrome, 3, [0, 1], 1), "positions must be a list"),
        (lambda: split_matrix(palindrome, 3, [0, 1], [0]), "a position must be"),
        (lambda: split_matrix(palindrome, 3, [0, 1], [4]), "from 1 to 3"),
        (lambda: split_matrix(palindrome, 3, [0, 1], [1, 1]), "distinct"),
    ],
)
def test_bad_or_huge_arguments_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
