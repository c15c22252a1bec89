"""Least sums, sizes and lists of boxes, with tied parts or a graph, against enumeration."""

from itertools import product

import numpy as np
import pytest

from notes_lib.verification.boxes import boxes_of
from notes_lib.verification.budget import Budget
from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.parts import Case, by_letter_at, one_of, untied

from .random_cases import KINDS, random_case, words_in


def halved(rng, sets, rows):
    """Narrow one part of each box to some of its options."""
    rows = rows.copy()
    for row in rows:
        part = rng.integers(1, len(row))
        members = sets.members[row[part], : sets.length[row[part]]]
        row[part] = sets.number(rng.permutation(members)[: (len(members) + 1) // 2].tolist())
    sets.tabulate()
    return rows


def choices_in(sets, row, tokens):
    """For each word of a box, the number of the option that it takes in each part."""
    case = sets.cases[row[0]]
    allowed = [sets.members[number, : sets.length[number]].tolist() for number in row[1:]]
    padding = [[0]] * (len(allowed) - len(case.parts))

    def fits(option, part, word):
        letters = [word[i - 1] for i in part.positions]
        has_place = case.graph is None or [option.place] == letters
        looks = tuple(tokens[i - 1, c] for i, c in zip(part.positions, letters, strict=True))
        return has_place and option.tokens == looks

    choices = {}
    for word in words_in(case):
        pairs = zip(allowed, case.parts, strict=False)
        taken = [[k for k in some if fits(sets.options[k], part, word)] for some, part in pairs]
        for choice in product(*taken, *padding):
            choices[word] = choice
    return choices


def check_sizes_and_lists(boxes, choices):
    distinct = [sorted(set(of_box.values())) for of_box in choices]
    assert boxes.sizes().tolist() == list(map(len, choices))
    assert boxes.choices().tolist() == list(map(len, distinct))
    owners, chosen = boxes.listed()
    sizes = boxes.sets.sizes_of(boxes.cases[owners], chosen)
    for box, of_box in enumerate(choices):
        assert sorted(map(tuple, chosen[owners == box].tolist())) == distinct[box]
        for choice, size in zip(chosen[owners == box], sizes[owners == box], strict=True):
            assert of_box[boxes.sets.word(boxes.cases[box], choice)] == tuple(choice)
            assert size == list(of_box.values()).count(tuple(choice))


def check_sums(rng, boxes, choices):
    table = rng.integers(-9, 10, (len(boxes), len(boxes.sets.options), 3))
    for costs in table, table / 4, table.astype(object) * 10**30 + 1:
        by_slot = costs[np.arange(len(boxes))[:, None], boxes.options]
        least, most = boxes.least(by_slot), boxes.most(by_slot)
        cheapest = boxes.options_at(boxes.cheapest(by_slot))
        for box, of_box in enumerate(choices):
            sums = costs[box, list(of_box.values())].sum(axis=1)
            assert least[box].tolist() == sums.min(axis=0).tolist()
            assert most[box].tolist() == sums.max(axis=0).tolist()
            for k, choice in enumerate(cheapest[box].tolist()):
                assert tuple(choice) in of_box.values()
                assert costs[box, choice, k].sum() == least[box, k]
        assert (boxes.cheapest_word(by_slot[..., 0]) == cheapest[:, 0]).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seeds", [range(15), range(15, 1000)], ids=["quick", "more"])
@pytest.mark.sample("quick")
def test_boxes_against_enumeration(kind, seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n, letters = rng.integers(1, 5), rng.integers(1, 4)
        cases = [random_case(rng, kind, n, letters) for _ in range(4)]
        tokens = rng.integers(rng.choice([3, 1000]), size=(n, letters))  # with 3, many look alike
        sets = OptionSets(cases, range(letters), lambda i, c, t=tokens: t[i - 1, c], Budget(10**9))
        once = halved(rng, sets, sets.whole)
        boxes = boxes_of(sets, np.vstack([sets.whole, once, halved(rng, sets, once)]))
        choices = [choices_in(sets, row, tokens) for row in boxes.rows]
        assert [sorted(of_box) for of_box in choices[:4]] == [sorted(words_in(c)) for c in cases]
        check_sizes_and_lists(boxes, choices)
        if any(choices):
            has_words = np.array(list(map(bool, choices)))
            check_sums(rng, boxes[has_words], list(filter(None, choices)))


@pytest.mark.parametrize("graph", [None, np.zeros((70, 1, 3), np.int32)], ids=["free", "graph"])
def test_sizes_are_exact_beyond_64_bits(graph):
    case = Case(0, [one_of(i, range(3)) for i in range(1, 71)], graph)
    sets = OptionSets([case], range(3), lambda i, c: c // 2, Budget(10**9))
    assert boxes_of(sets, sets.whole).sizes().tolist() == [3**70]


def test_dividing_a_case_keeps_each_word_once():
    rng = np.random.default_rng(0)
    for _ in range(40):
        case = random_case(rng, "tied", n=4, letters=3)
        position = int(rng.integers(1, 5))
        singles, by_letter = list(untied(case)), list(by_letter_at(position, case))
        for pieces in singles, by_letter:
            assert sorted(word for piece in pieces for word in words_in(piece)) == sorted(
                words_in(case)
            )
        assert all([p.positions for p in c.parts] == [(1,), (2,), (3,), (4,)] for c in singles)
        assert all(len({word[position - 1] for word in words_in(c)}) == 1 for c in by_letter)
