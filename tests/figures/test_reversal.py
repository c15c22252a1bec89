import random

import pytest

from figures import reversal


@pytest.fixture(scope="module")
def trained():
    return reversal.train(attend=True, steps=400)


def test_a_short_training_learns_short_strings(trained):
    assert reversal.accuracy(trained, 3) > 0.5
    assert reversal.accuracy(reversal.train(attend=True, steps=1), 3) < 0.05


def test_accuracy_is_what_running_each_string_gives(trained):
    strings = reversal.sample("test", 300, 7, random.Random(7))
    right = sum(reversal.run(trained, digits) == digits[::-1] for digits in strings)
    assert reversal.accuracy(trained, 7) == right / 300


def test_even_short_test_strings_are_never_trained_on():
    training = set(reversal.sample("training", 5000, 3, random.Random(0)))
    test = set(reversal.sample("test", 500, 3, random.Random(0)))
    assert len(test) > 50 and not training & test


@pytest.mark.parametrize(
    ("digits", "message"),
    [("", "empty"), ("3.14", "unknown word '.'"), (314, "a string"), ("1" * 101, "too large")],
)
def test_run_names_the_fault(trained, digits, message):
    with pytest.raises(ValueError, match=message):
        reversal.run(trained, digits)


def test_a_model_without_attention_has_no_alignment():
    with pytest.raises(ValueError, match="no attention"):
        reversal.alignment(reversal.train(attend=False, steps=1), "314")
