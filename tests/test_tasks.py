from itertools import product, repeat

import numpy as np
import pytest

from notes_lib import MLP, OneLayerTransformer, Questions, comp, palindrome, sum2, verify
from notes_lib.networks.one_layer import accuracy
from notes_lib.tasks import alphabet_of, answer_of
from notes_lib.words import all_words, as_alphabet, as_count, as_indices, as_word


@pytest.mark.parametrize("n", range(1, 6))
def test_comp_accepts_as_many_words_as_counting_predicts(n):
    # Either φ(1) = 1, or φ(1) is one of n - 1 other points and is sent back.
    expected = n ** (n - 1) + (n - 1) * n ** max(n - 2, 0)
    assert sum(map(comp, all_words(alphabet_of(comp, n), n))) == expected


def test_comp_follows_the_pointer():
    assert [comp(word) for word in ([1, 2, 3], [3, 2, 1], [2, 3, 1], [3, 1, 2])] == [1, 1, 0, 0]


def test_sum2_agrees_with_trying_all_pairs():
    for word in all_words(alphabet_of(sum2, 3), 3):
        assert sum2(word) == any(a + b == 0 for a, b in product(word, word))


@pytest.mark.parametrize("m", [3, np.int8(127), np.uint8(255)])
def test_sum2_allows_both_ends_of_its_alphabet(m):
    assert sum2([int(m), -int(m)], m=m)


@pytest.mark.parametrize("n", range(1, 9))
def test_a_palindrome_is_fixed_by_its_first_half(n):
    assert sum(map(palindrome, all_words([0, 1], n))) == 2 ** ((n + 1) // 2)


@pytest.mark.parametrize(
    "word",
    ["010", [0, 1, 0], (False, True, False), np.array([0, 1, 0]), np.array([0.0, 1.0, 0.0])],
)
def test_a_word_may_take_any_usual_form(word):
    assert palindrome(word) is True


@pytest.mark.parametrize("letters", [[0, "a"], [0.5, 1.5], [(0, 1), (1, 0)], [None, "0"], [7, -3]])
def test_any_distinct_letters_make_an_alphabet(letters):
    alphabet = as_alphabet(letters)
    assert as_word(letters[::-1], alphabet) == tuple(letters[::-1])
    assert as_indices([letters[::-1], letters], alphabet, 2).tolist() == [[1, 0], [0, 1]]


def second_letter_model(alphabet):
    """It accepts a word whose second letter is the alphabet's last."""
    table = [[[0], [0]], [[0], [1]]]
    return OneLayerTransformer(2, alphabet, table, mlp=MLP([([[1]], [0])]))


@pytest.mark.parametrize(
    ("alphabet", "word"),
    [
        ([0, 1], "01"),
        ([0, 1], np.array([0.0, 1.0])),
        ("ab", "ab"),
        (["#", 7], "#7"),
        ([7, "#"], "7#"),
        ("01", ["0", "1"]),
    ],
)
def test_a_word_means_the_same_to_a_model_a_task_and_accuracy(alphabet, word):
    T = second_letter_model(alphabet)
    task = Questions(lambda ask, n: ask(2) == alphabet[-1])
    assert verify(T, task).status == "correct"
    assert T(word) is task(word) is True
    assert accuracy(T, [word], [True]) == 1


def test_a_string_of_digits_is_never_read_as_characters():
    T = second_letter_model(["0", "1"])
    assert Questions(lambda ask, n: ask(2) == 1)("01")
    for read in (T, lambda word: accuracy(T, [word], [True])):
        with pytest.raises(ValueError, match=r"a digit is a number; .* pass list\(word\)"):
            read("01")


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: comp([0, 1]), r"letter 0 at position 1 is not in the alphabet \{1, 2\}"),
        (lambda: comp([1, 3]), "letter 3 at position 2"),
        (lambda: comp([]), "length"),
        (lambda: palindrome("01x"), "letter 'x' at position 3"),
        (lambda: palindrome([0, 2]), "letter 2"),
        (lambda: palindrome(110), "not int"),
        (lambda: palindrome({0, 1}), "not set"),
        (lambda: Questions(lambda ask, n: True)({0, 1}), "not set"),
        (lambda: palindrome(np.zeros((2, 2))), "shape"),
        (lambda: sum2([0.5, -0.5]), "not an integer"),
        (lambda: palindrome([0, 1.25, 0]), "letter 1.25 at position 2"),
        (lambda: sum2([0.5], m=10**30), "not in the alphabet"),
        (lambda: sum2([float("nan")]), "not an integer"),
        (lambda: sum2([3, -3], m=2), "not in the alphabet"),
        (lambda: alphabet_of(len, 3), "comp, sum2 or palindrome"),
        (lambda: as_alphabet([]), "empty"),
        (lambda: as_alphabet([1, 1]), "repeats"),
        (lambda: as_alphabet([[1], [2]]), "a letter is a number, a string or a tuple"),
        (lambda: comp([10**5000]), r"letter about 2\^16609 at position 1"),
        (lambda: as_word([0], [10**5000]), r"alphabet \{about 2\^16609\}"),
        (lambda: as_word([(10**5000,)], [0]), "a tuple too long to print"),
        (lambda: as_count(-(10**5000), "n"), r"at least 1, not about -2\^16609"),
        (lambda: as_count(4, "a position", most=3), "from 1 to 3, not 4"),
        (lambda: as_indices([[0, 1], [0, 2]], range(2), 2), "letter 2 at position 2"),
        (lambda: as_indices([[0, 1], [0]], range(2), 2), "length 1"),
        (lambda: all_words([0, 1], 60), "limit is 4,194,304"),
        (lambda: all_words([0, 1], 10**12), "limit"),
        (lambda: all_words([0], 10**12), "letters in a word; the limit"),
        (lambda: palindrome(repeat(0)), "limit for a word is 4,194,304"),
        (lambda: as_alphabet(repeat(0)), "limit for an alphabet"),
        (lambda: as_alphabet(range(10**30)), "letters in the alphabet; the limit"),
        (lambda: as_alphabet(range(0)), "empty"),
        (lambda: answer_of("comp", (1,)), "a task is a function"),
        (lambda: answer_of(np.array, (1,)), "True or False"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
