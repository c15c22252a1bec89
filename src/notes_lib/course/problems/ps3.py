"""Problem set 3: Theorems 1 and 2."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

from notes_lib.course.problems.certificates import read_mlp, read_numbers, read_word, reading, verb
from notes_lib.course.problems.checking import Case, Mistake, close
from notes_lib.course.problems.draws import Draws
from notes_lib.course.problems.functions import CodeProblem
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.tasks import sum2
from notes_lib.words import Word, as_word


@dataclass
class CountedTokens:
    """The function `token` of Problem 1, which gives a score and a vector, and counts its calls.

    Each attempt gets a copy, and so a fresh count.
    """

    table: dict[tuple[int, int], tuple[float, np.ndarray]]
    budget: int
    calls: int = 0

    def __call__(self, i: int, c: int) -> tuple[float, np.ndarray]:
        self.calls += 1
        if self.calls > self.budget:
            raise RuntimeError(f"more than {self.budget} calls to token: sum each side only once")
        if (i, c) not in self.table:
            raise ValueError(f"there is no letter {c} at position {i}; positions count from 1")
        score, vector = self.table[i, c]
        return score, vector.copy()

    def __repr__(self) -> str:
        rows = (f"{key} -> ({s}, {v.tolist()})" for key, (s, v) in self.table.items())
        return "a function: " + "; ".join(rows)


def _table_cases(draws: Draws) -> Iterable[Case]:
    """The test inputs of `attention_table`."""
    sizes = [(1, 1, 1, 1, 1), (1, 2, 2, 1, 1), (2, 1, 2, 3, 2), (3, 4, 9, 7, 3)]
    return [_table_case(draws, *size) for size in sizes]


def _table_case(draws: Draws, left: int, right: int, rows: int, columns: int, d: int) -> Case:
    """An input with `rows` prefixes of length `left`, and `columns` suffixes of length `right`."""
    table = {
        (i, c): (draws.integer(-4, 4) / 2, draws.array(-9, 9, d) / 2)
        for i in range(1, left + right + 1)
        for c in (1, 2)
    }
    return {
        "token": CountedTokens(table, budget=rows * left + columns * right),
        "prefixes": [draws.integers(1, 2, left) for _ in range(rows)],
        "suffixes": [draws.integers(1, 2, right) for _ in range(columns)],
    }


def _labelling_cases(draws: Draws) -> Iterator[Case]:
    """The test inputs of `labellings`: networks with delicate cases, and then random ones."""

    def case(neurons: Any, bias: int, points: Any) -> Case:
        return {
            "neurons": [tuple(map(Fraction, neuron)) for neuron in neurons],
            "bias": Fraction(bias),
            "points": list(map(Fraction, points)),
        }

    tent = [(1, 0, -1), (-1, 0, -1)]
    yield case([(1, 0, 1)], -1, [0, 1])
    yield case(tent, 1, [0, 2])
    yield case(tent, 1, [0, Fraction(1, 10**30), 1])
    yield case([(1, 0, 1), (-1, 0, 1)], 0, [0, 1])
    yield case(tent, 1, [0, 2 - Fraction(1, 10**30)])  # 11 arises only on a tiny open interval
    yield case([], 1, [0, 1])
    for count in (1, 2, 2, 3, 3, 3, 4, 4, 4, 5):
        neurons = [draws.integers(-4, 4, 3) for _ in range(count)]
        points = [Fraction(x, 2) for x in draws.integers(-6, 6, 4)]
        yield case(neurons, draws.integer(-3, 3), points)


def _same_labellings(result: Any, wanted: set[Word]) -> bool:
    """Does the result hold just the wanted labellings, in any order and with any repeats?"""
    try:
        return set(map(tuple, result)) == wanted
    except TypeError:
        return False


@dataclass(frozen=True)
class Successors:
    """Problem 5: reduce set intersection on k bits to finding a letter and its successor."""

    modulus: int
    factor: int
    shift: int
    k: int

    def successor(self, c: int) -> int:
        return (self.factor * c + self.shift) % self.modulus

    def task(self, word: Word) -> bool:
        """Does the word hold some letter together with that letter's successor?"""
        return not set(word).isdisjoint(map(self.successor, word))

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer's two lists of pairs of letters are a reduction."""
        with reading(answer, f"a pair (alice, bob) of lists of {self.k} pairs of letters"):
            alice, bob = answer
            if not len(alice) == len(bob) == self.k:
                raise ValueError(f"the lists have {len(alice)} and {len(bob)} pairs")
            choices = [as_word(pair, range(self.modulus), 2) for pair in (*alice, *bob)]
        # Two letters witness acceptance, so a reduction that fails does so with at most two ones.
        for count in range(3):
            for ones in combinations(range(2 * self.k), count):
                self._check_input(choices, ones)
        print(f"Verified for all pairs of {self.k}-bit vectors.")

    def _check_input(self, choices: list[Word], ones: tuple[int, ...]) -> None:
        """Check the reduction on one input: Alice's k bits and then Bob's, with 1 at `ones`.

        `choices[i]` holds the letters that are written when bit i is 0 and when it is 1.
        """
        word = tuple(
            if_one if i in ones else if_zero for i, (if_zero, if_one) in enumerate(choices)
        )
        alpha = [i + 1 for i in ones if i < self.k]
        beta = [i + 1 - self.k for i in ones if i >= self.k]
        share_a_one = not set(alpha).isdisjoint(beta)
        if self.task(word) == share_a_one:
            return
        if share_a_one:
            reason = "They share a 1, but no letter of the word has its successor in the word."
        else:
            c = next(c for c in word if self.successor(c) in word)
            reason = (
                f"They share no 1, but the word holds {c} and its successor {self.successor(c)}."
            )
        raise Mistake(
            f"Let alpha have its ones at {alpha} and beta at {beta}, counting from 1. {reason}"
        )


def successors(student_id: str, course_key: str) -> Successors:
    """Draw a student's instance of Problem 5."""
    draws = Draws(student_id, course_key, "ps3-p5")
    p = draws.choice([67, 73, 79, 97, 103, 109])
    factor = draws.choice([g for g in range(2, p) if _is_generator(g, p)])
    shift = draws.integer(1, p - 1)
    return Successors(p, factor, shift, k=(p - 3) // 3)


def _is_generator(g: int, p: int) -> bool:
    """Do the powers of g give every remainder but 0, modulo the prime p?"""
    powers = {pow(g, exponent, p) for exponent in range(p)}
    return len(powers) == p - 1


@dataclass(frozen=True)
class FivePoints:
    """Problem 6: find an MLP with one hidden layer whose shifts shatter these points."""

    points: tuple[int, ...]

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer's MLP and shifts give the points every labelling."""
        m = len(self.points)
        with reading(answer, "a pair (mlp, shifts)"):
            network, numbers = answer
        mlp = read_mlp(network, d=1, neurons=40)
        if len(mlp.layers) != 2:
            raise Mistake(f"The MLP has {len(mlp.layers) - 1} hidden layers, but may have one.")
        shifts = read_numbers(numbers, (2**m,), f"an MLP and a list of {2**m} shifts")
        labels = [self._labelling(mlp, shift) for shift in shifts]
        for missing in product((0, 1), repeat=m):
            if missing not in labels:
                twice = next(labelling for labelling in labels if labels.count(labelling) > 1)
                first, second, *_ = (j for j, other in enumerate(labels) if other == twice)
                raise Mistake(
                    f"Your shifts give {len(set(labels))} of the {2**m} labellings. None gives "
                    f"{missing}, while shifts[{first}] and shifts[{second}] both give {twice}. "
                    "An output of exactly 0 gives the label 0."
                )
        print(f"Verified: the {m} points receive all {2**m} labellings.")

    def _labelling(self, mlp: MLP, shift: Any) -> Word:
        """The label of each point x: 1 if the MLP is positive at x + shift, and otherwise 0."""
        return tuple(int(mlp([x + shift]) > 0) for x in self.points)


def five_points(student_id: str, course_key: str) -> FivePoints:
    """Draw a student's instance of Problem 6: a point in each of five stretches of length 200."""
    draws = Draws(student_id, course_key, "ps3-p6-points")
    return FivePoints(tuple(200 * j + draws.integer(1, 199) for j in range(5)))


@dataclass(frozen=True)
class FaintPair:
    """Problem 6 of the first handouts: a transformer for Sum2 that is wrong on very few words."""

    scores: tuple[tuple[int, ...], ...]  # [position - 1][letter + n]

    def transformer(self) -> OneLayerTransformer:
        """The transformer that the student must refute.

        A token's vector has +1 or -1 for its letter in one of n places, and then its score.
        """
        n = len(self.scores)
        identity = np.eye(n + 1, dtype=int)

        def encode(i: int, c: int) -> list[int]:
            signs = [0] * n
            if c != 0:
                signs[abs(c) - 1] = 1 if c > 0 else -1
            return [*signs, self.scores[i - 1][c + n]]

        # The output is the threshold minus the sum of |z_j| over the first n places.
        threshold = 1 - Fraction(1, 775)
        hidden = np.vstack([identity[:n], -identity[:n]]), [0] * (2 * n)
        output = [[-1] * (2 * n)], [threshold]
        mlp = MLP([hidden, output])
        return OneLayerTransformer(
            n, range(-n, n + 1), encode, h=identity[n], K=identity, Q=identity, mlp=mlp
        )

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the transformer and Sum2 differ on the answer, a word."""
        T = self.transformer()
        word = read_word(answer, T.alphabet, T.n)
        if T(word) == sum2(word):
            advice = "With no opposite pair and no 0, the output is the same on every word."
            if sum2(word):
                advice = "Every opposite pair, and every 0, pushes the output up. By how much?"
            raise Mistake(
                f"T {verb(T(word))} {list(word)}, and so does Sum2. "
                f"The output is {T.trace(word).output:.6f}. {advice}"
            )
        print("Verified: T and Sum2 disagree on this word.")


def faint_pair(student_id: str, course_key: str) -> FaintPair:
    """Draw a student's table of scores, for Problem 6 in the first edition of this set.

    `scores[i][n + c]` is the score of letter c at position i + 1, and most are 0, 1 or 2. The
    table hides one opposite pair, a faint letter and its loud partner, that attention all but
    misses. The other loud scores are there to drown that pair, and as decoys.
    """
    draws = Draws(student_id, course_key, "ps3-p6")
    n = 12
    loud = 4
    faint = -1
    scores = [list(draws.integers(0, 2, 2 * n + 1)) for _ in range(n)]
    letters = [c * draws.choice([-1, 1]) for c in draws.shuffled(range(1, n + 1))]
    quiet, partner, *others = draws.shuffled(range(n))
    for i in (quiet, partner, *others):
        letter = draws.choice(letters) * draws.choice([-1, 1])
        scores[i][n + letter] = loud
    for i in others:
        letter = draws.choice(letters[1:])
        scores[i][n + letter] = loud
    scores[partner][n + letters[0]] = loud
    scores[quiet][n - letters[0]] = faint
    return FaintPair(tuple(map(tuple, scores)))


ATTENTION_TABLE = CodeProblem(
    name="ps3-p1",
    function="attention_table",
    cases=_table_cases,
    slips={
        "from 1": "Bob's positions follow Alice's. They do not start again from 1.",
        "two averages": "Divide once, by p + q. The two sides do not weigh the same.",
        "uniform": "The tokens are not weighted by the exponentials of their scores.",
    },
    advice="Entry [i, j] belongs to prefix i and suffix j. Positions count from 1.",
    read=np.array,
    same=close,
)
check_attention_table = ATTENTION_TABLE.check


LABELLINGS = CodeProblem(
    name="ps3-p3",
    function="labellings",
    cases=_labelling_cases,
    slips={
        "between": "Some labellings arise at a single y, where an output is exactly 0. Try those.",
        "at": "Some labellings arise only strictly between two special values of y, or beyond all.",
        "weak": "An output of exactly 0 gives the label 0.",
    },
    advice="Where exactly can a label change? A grid of y misses narrow intervals and far ends.",
    read=lambda rows: set(map(tuple, rows)),
    same=_same_labellings,
)
check_labellings = LABELLINGS.check
