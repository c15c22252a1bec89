"""Checks of a search and of its verdict, against a table of the model's answers on all words.

In the place of an answer, a set holds the classes that are tied at the top. Such a word is open,
but if the task's answer is not among them, a bound may also prove it wrong.
"""

from collections import Counter, defaultdict
from contextlib import contextmanager

import pytest

from notes_lib.verification.blocks.bound import BlockBound
from notes_lib.verification.integer_bound import IntegerBound
from notes_lib.verification.tally import Counts


@contextmanager
def audited(answers):
    """Let the bounds see even the smallest boxes, and check each box that one of them settles.

    It gives a count of the boxes that they call `right` and `wrong`, and of `all` they saw.
    """
    boxes_seen = Counter()

    def checked(examine):
        def examine_and_check(bound, boxes):
            found = examine(bound, boxes)
            right, wrong = boxes[found.right], boxes[~found.right][found.wrong]
            check_boxes(right, answers, allowed={"right"})
            check_boxes(wrong, answers, allowed={"wrong", "lost in a tie"})
            boxes_seen.update(right=len(right), wrong=len(wrong), all=len(boxes))
            return found

        return examine_and_check

    with pytest.MonkeyPatch.context() as patch:
        for kind in BlockBound, IntegerBound:
            patch.setattr(kind, "few_choices", 1)
            patch.setattr(kind, "examine", checked(kind.examine))
        yield boxes_seen


def standing(answer, truth):
    if isinstance(answer, set):
        return "tied" if truth in answer else "lost in a tie"
    return "right" if answer == truth else "wrong"


def check_boxes(boxes, answers, allowed):
    if len(boxes):
        for box, chosen in zip(*boxes.listed(), strict=True):
            word = boxes.sets.word(boxes.cases[box], chosen)
            assert standing(answers[word], boxes.answers[box]) in allowed, word


def true_counts(answers, task, where=None):
    """For each answer of the task, how many of the words that count have each standing."""
    counts = defaultdict(Counter)
    for word, answer in answers.items():
        if where is None or where(word):
            truth = task(word)
            counts[truth][standing(answer, truth)] += 1
    return counts


def true_status(counts):
    words = sum(counts.values(), Counter())
    if words["wrong"]:
        return "wrong"
    return "correct" if words["right"] == words.total() else "undecided"


def check_bounds(verdict, answers, task, where=None):
    """All that a verdict says is true, however early its search ended."""
    counts = true_counts(answers, task, where)
    words = sum(counts.values(), Counter())
    least, most = verdict.wrong_words
    assert verdict.covered <= words["right"]
    assert least <= words["wrong"] + words["lost in a tie"]
    assert most >= words.total() - words["right"]
    if verdict.status == "correct":
        assert (verdict.covered, least, most) == (words.total(), 0, 0)
    if verdict.status == "wrong":
        assert where is None or where(verdict.word)
        assert verdict.answer == answers[verdict.word] != task(verdict.word) == verdict.truth
        assert least > 0
    unlisted = sum(verdict.counts.get(None, []))
    for truth in (verdict.counts.keys() | counts.keys()) - {None}:
        said, true = verdict.counts.get(truth, Counts(0, 0, 0)), counts[truth]
        assert min(said) >= 0 and said.right <= true["right"]
        assert said.wrong <= true["wrong"] + true["lost in a tie"]
        assert sum(said) <= true.total() <= sum(said) + unlisted


def check_exact_counts(verdict, answers, task, where=None):
    """The verdict of a search that counted, and came to its end."""
    check_bounds(verdict, answers, task, where)
    counts = true_counts(answers, task, where)
    assert verdict.status == true_status(counts)
    assert verdict.counts.keys() == counts.keys()
    for truth, said in verdict.counts.items():
        assert said.right == counts[truth]["right"] and said.wrong >= counts[truth]["wrong"]
    right, wrong, still_open = map(sum, zip(*verdict.counts.values(), strict=True))
    assert (verdict.covered, verdict.wrong_words) == (right, (wrong, wrong + still_open))
