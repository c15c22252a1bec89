"""Checks of a search and of its verdict, against a table of the model's answers on all words.

An answer of None stands for a tie that the model cannot settle.
"""

from collections import Counter
from contextlib import contextmanager

import pytest

from notes_lib.verification.blocks.bound import BlockBound
from notes_lib.verification.integer_bound import IntegerBound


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
            check_boxes(right, answers, is_right=True)
            check_boxes(wrong, answers, is_right=False)
            boxes_seen.update(right=len(right), wrong=len(wrong), all=len(boxes))
            return found

        return examine_and_check

    with pytest.MonkeyPatch.context() as patch:
        for kind in BlockBound, IntegerBound:
            patch.setattr(kind, "few_choices", 1)
            patch.setattr(kind, "examine", checked(kind.examine))
        yield boxes_seen


def check_boxes(boxes, answers, is_right):
    if len(boxes):
        for box, chosen in zip(*boxes.listed(), strict=True):
            word = boxes.sets.word(boxes.cases[box], chosen)
            assert answers[word] is not None, word
            assert (answers[word] == boxes.answers[box]) == is_right, word


def true_counts(answers, task, where=None):
    """For each answer of the task, its words that count: those right, those wrong, and the ties."""
    counts = {}
    for word, answer in answers.items():
        if where is None or where(word):
            truth = task(word)
            column = 2 if answer is None else int(answer != truth)
            counts.setdefault(truth, [0, 0, 0])[column] += 1
    return {truth: tuple(row) for truth, row in counts.items()}


def totals(counts):
    return [sum(row[column] for row in counts.values()) for column in range(3)]


def check_bounds(verdict, answers, task, where=None):
    """All that a verdict says is true, however early its search ended."""
    counts = true_counts(answers, task, where)
    right, wrong, ties = totals(counts)
    least, most = verdict.wrong_words
    assert verdict.covered <= right and least <= wrong and wrong + ties <= most
    if verdict.status == "correct":
        assert (verdict.covered, least, most) == (right, 0, 0)
    if verdict.status == "wrong":
        assert where is None or where(verdict.word)
        assert verdict.answer == answers[verdict.word] != task(verdict.word) == verdict.truth
        assert least > 0
    unreached = verdict.counts.get(None, (0, 0, 0))[2]
    for truth in (verdict.counts.keys() | counts.keys()) - {None}:
        said, true = (table.get(truth, (0, 0, 0)) for table in (verdict.counts, counts))
        assert min(said) >= 0 and said[0] <= true[0] and said[1] <= true[1]
        assert sum(said) <= sum(true) <= sum(said) + unreached


def check_exact_counts(verdict, answers, task, where=None):
    """The verdict of a search that counted, and came to its end."""
    check_bounds(verdict, answers, task, where)
    counts = true_counts(answers, task, where)
    right, wrong, ties = totals(counts)
    assert verdict.status == ("wrong" if wrong else "undecided" if ties else "correct")
    assert (verdict.covered, verdict.wrong_words) == (right, (wrong, wrong + ties))
    assert verdict.counts == counts
