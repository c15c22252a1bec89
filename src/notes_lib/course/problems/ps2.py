"""Problem set 2: the model and VC dimension."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import gcd
from typing import Any

import numpy as np

from notes_lib.course.problems.certificates import check_every_word, read_numbers, read_transformer
from notes_lib.course.problems.checking import Case, Mistake, close
from notes_lib.course.problems.draws import Draws
from notes_lib.course.problems.functions import CodeProblem
from notes_lib.model.exact import to_floats
from notes_lib.words import Word


def _forward_cases(draws: Draws) -> Iterator[Case]:
    """The test inputs of `forward`. The last quarter have scores that overflow exp."""
    sizes = [(2, 1, []), (2, 2, []), (3, 2, []), (3, 2, [2]), (1, 2, [3]), (5, 3, [4, 3])]
    for largest in (3, 3, 3, 300):
        for n, d, widths in sizes:
            yield {
                "V": draws.array(-largest, largest, n, d) / 2,
                "h": draws.array(1, largest, d) / 2,
                "K": draws.array(-2, 2, d, d) / 2,
                "Q": draws.array(-2, 2, d, d) / 2,
                "layers": [
                    (draws.array(-3, 3, rows, columns) / 2, draws.array(-3, 3, rows) / 2)
                    for columns, rows in pairwise([d, *widths, 1])
                ],
            }


@dataclass(frozen=True)
class Rings:
    """Problem 2: build a transformer that accepts the words at given distances from a centre."""

    centre: tuple[int, ...]
    distances: tuple[int, ...]

    def task(self, word: Word) -> bool:
        """Is the word at one of the distances from the centre?"""
        distance = sum(a != c for a, c in zip(word, self.centre, strict=True))
        return distance in self.distances

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer is a small enough transformer for the task."""
        T = read_transformer(answer, len(self.centre), range(2), d=1, neurons=6)
        check_every_word(T, self.task, "Does the output come back down between the distances?")


def rings(student_id: str, course_key: str) -> Rings:
    """Draw a student's instance of Problem 2. No two of its distances are neighbours."""
    draws = Draws(student_id, course_key, "ps2-p2")
    n = 11
    centre = draws.integers(0, 1, n)
    apart = [(a, b, c) for a, b, c in combinations(range(1, n), 3) if a + 1 < b < c - 1]
    return Rings(centre, distances=draws.choice(apart))


def _matrix_cases(draws: Draws) -> Iterable[Case]:
    """The test inputs of `shattered_sets`, which are matrices of zeros and ones."""
    sizes = [(1, 2), (3, 2), (4, 3), (4, 3), (6, 4), (8, 4), (12, 5), (24, 6), (40, 6), (7, 40)]
    cases = [{"M": np.array([[0, 0], [0, 1], [1, 0], [1, 1]])}]
    cases += [{"M": draws.array(0, 1, *size)} for size in sizes]
    return cases


def _same_sets(result: Any, wanted: list[tuple[int, ...]]) -> bool:
    """Does the result list the wanted sets, whatever the order of the sets and their members?"""
    try:
        return sorted(map(sorted, result)) == sorted(map(sorted, wanted))
    except (TypeError, ValueError):
        return False


@dataclass(frozen=True)
class Crystals:
    """Problem 6: find points that are shattered by the polytopes with faces in these directions."""

    directions: tuple[tuple[int, ...], ...]

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless each point reaches beyond all the others in some direction."""
        m = len(self.directions)
        points = read_numbers(answer, (m, 3), f"a list of {m} points with 3 coordinates each")
        heights = points @ np.array(self.directions, dtype=object).T
        for j, point in enumerate(points):
            highest_of_others = np.delete(heights, j, axis=0).max(axis=0)
            if not (heights[j] > highest_of_others).any():
                coordinates = ", ".join(f"{x:g}" for x in to_floats(point))
                raise Mistake(
                    f"No crystal holds all the points except number {j + 1}, ({coordinates}). "
                    "In each of the directions, some other point reaches at least as far."
                )
        print(f"Verified: the {m} points receive all {2**m:,} labellings.")


def crystals(student_id: str, course_key: str) -> Crystals:
    """Draw a student's instance of Problem 6: 15 directions, of which two are nearly parallel."""
    draws = Draws(student_id, course_key, "ps2-p6")
    directions: list[tuple[int, ...]] = []
    while len(directions) < 14:
        direction = draws.integers(-9, 9, 3)
        if gcd(*direction) == 1 and direction not in directions:
            directions.append(direction)
    a, b, c = directions[0]
    if b == c == 0:  # a nudge along the first axis would not turn it
        directions.append((20 * a, 1, 0))
    else:
        directions.append((20 * a + 1, 20 * b, 20 * c))
    return Crystals(tuple(draws.shuffled(directions)))


FORWARD = CodeProblem(
    name="ps2-p1",
    function="forward",
    cases=_forward_cases,
    slips={
        "no h": "The MLP reads h plus the attention output, and h is missing.",
        "swapped": "K acts on the tokens' vectors and Q on h. They seem to be swapped.",
        "transposed": "The vectors are columns here: K v and Q h, not v K and h Q.",
        "scaled": "Definition 1 does not divide the scores by the square root of d.",
        "last ReLU": "There is no ReLU after the last layer.",
    },
    advice="Is the score of v the number <K v, Q h>? Does a ReLU follow each hidden layer?",
    read=float,
    same=close,
)
check_forward = FORWARD.check


SHATTERED_SETS = CodeProblem(
    name="ps2-p4",
    function="shattered_sets",
    cases=_matrix_cases,
    slips={
        "no empty set": "The empty set is shattered too: it has one labelling.",
        "maximal": "List every shattered set, not only those that cannot be extended.",
        "transposed": "The points are the columns, and the hypotheses are the rows.",
        "from 1": "Count the columns from 0.",
    },
    advice="List, once each, the sets of j columns on which the rows show 2^j different patterns.",
    read=lambda sets: list(map(tuple, sets)),
    same=_same_sets,
)
check_shattered_sets = SHATTERED_SETS.check
