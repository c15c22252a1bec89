import random

import pytest

from figures import french
from notes_lib.networks import sequences


@pytest.fixture(scope="module")
def untrained():
    return french.train(steps=1)


@pytest.mark.parametrize(
    ("english", "expected"),
    [
        ("The cat sees a mouse.", "le chat voit une souris"),
        ("a big white cow follows the fox", "une grosse vache blanche suit le renard"),
        (
            "the grey goat finds a pretty green frog",
            "la chèvre grise trouve une jolie grenouille verte",
        ),
        ("a small black dog watches the hen", "un petit chien noir regarde la poule"),
    ],
)
def test_the_rules_reorder_and_agree(english, expected):
    assert french.reference(english) == expected


def test_the_rules_refuse_what_is_outside_the_grammar():
    with pytest.raises(ValueError, match="outside the grammar"):
        french.reference("the black big cat sees a dog")


def test_the_three_parts_share_no_sentence():
    parts = [
        set(french.sample(part, 500, random.Random(0)))
        for part in ("training", "validation", "test")
    ]
    assert len(set.union(*parts)) == sum(map(len, parts)) > 1400


def test_training_and_stopping_never_read_a_test_sentence(monkeypatch):
    seen, batch = [], french.batch
    monkeypatch.setattr(
        french, "batch", lambda sentences: seen.extend(sentences) or batch(sentences)
    )
    french.train(steps=10)
    assert {sequences.part_of(sentence) for sentence in seen} == {"training", "validation"}


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("the dog sees a unicorn", "(?s)'unicorn'.*The vocabulary is: a, big, .*white"),
        ("the <pad>", "unknown word '<pad>'"),
        ("", "empty"),
        (" . ", "empty"),
        ("cat " * 51, "the limit is 50"),
        (["the", "cat"], "must be a string"),
    ],
)
def test_translate_names_the_fault(untrained, sentence, message):
    with pytest.raises(ValueError, match=message):
        french.translate(untrained, sentence)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heads": 5}, "not divisible"),
        ({"layers": 0}, "layers must be"),
        ({"d_model": 10**5}, "too large"),
        ({"steps": 10**9}, "too large"),
        ({"steps": 0}, "steps must be a whole number of at least 1"),
    ],
)
def test_train_refuses_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        french.train(**settings)


@pytest.mark.parametrize("typed", ["The dog sees a cat?", " “The dog, sees a  cat!” "])
def test_capitals_and_punctuation_do_not_matter(typed):
    assert french.reference(typed) == "le chien voit un chat"
