"""Problem set 5: beyond the paper."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq

from notes_lib.constructions.palindromes import near_zero
from notes_lib.course.problems.certificates import read_mlp, read_word, reading, verb
from notes_lib.course.problems.checking import Case, Mistake
from notes_lib.course.problems.draws import Draws
from notes_lib.course.problems.functions import CodeProblem
from notes_lib.model.certified import sign, to_fmpq
from notes_lib.model.exact import Rational, as_rational, exact_array
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.tasks import palindrome
from notes_lib.words import Word

Term = tuple[Rational, Rational]  # (s, c) stands for c e^s

WINDOW_COUNT = 60


def _psi_cases(draws: Draws) -> Iterator[Case]:
    """The test inputs of `psi`. In each hidden layer, one neuron is off."""
    for d, widths in [(1, []), (1, [2]), (2, [2]), (2, [3, 2]), (3, [4, 4, 3])] * 3:
        yield {
            "layers": [
                (draws.array(-3, 3, rows, columns), draws.array(-3, 3, rows))
                for columns, rows in pairwise([d, *widths, 1])
            ],
            "h": draws.array(1, 3, d),
            "on": [np.array(draws.shuffled(j > 0 for j in range(width))) for width in widths],
        }


def _size_cases(draws: Draws) -> Iterable[Case]:
    """The test inputs of `most_points`: five fixed sizes of network, and three random ones."""
    sizes = [(1, [1], 1), (1, [2], 2), (5, [2], 1), (2, [4, 4], 3), (64, [256], 2)]
    for layers in (1, 2, 3):
        widths = list(draws.integers(1, 12, layers))
        d = draws.integer(1, 12)
        kinks = draws.integer(1, 5)
        sizes.append((d, widths, kinks))
    return ({"d": d, "widths": widths, "kinks": kinks} for d, widths, kinks in sizes)


@dataclass(frozen=True)
class Windows:
    """Problem 4: build a small MLP that accepts one window of integers in each period."""

    period: int
    low: int
    high: int

    def task(self, z: int) -> bool:
        return self.low <= z % self.period <= self.high

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer is a small enough MLP that is right on each input."""
        mlp = read_mlp(answer, d=1, neurons=14)
        inputs = range(WINDOW_COUNT * self.period)
        for z in inputs:
            output = mlp([z])
            if (output > 0) != self.task(z):
                advice = "Fold about the middle of a window, or of the gap between two windows."
                if output == 0:
                    advice = "An output of exactly 0 rejects. Move the threshold."
                raise Mistake(
                    f"{advice}\nYour MLP {verb(output > 0)} z = {z}, whose remainder is "
                    f"{z % self.period}. Its output is {output}."
                )
        print(f"Verified on all {len(inputs):,} inputs.")


def windows(student_id: str, course_key: str) -> Windows:
    """Draw a student's instance of Problem 4."""
    draws = Draws(student_id, course_key, "ps5-p4")
    period = draws.integer(20, 50)
    low, high = sorted(draws.shuffled(range(1, period - 1))[:2])
    return Windows(period, low, high)


@dataclass(frozen=True)
class Partners:
    """Problem 5: build a transformer in which token 1 asks whether its partner is in the word."""

    n: int
    partner: dict[int, int]

    def task(self, word: Word) -> bool:
        """Does the partner of the first letter occur later in the word?"""
        return self.partner[word[0]] in word[1:]

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer's transformer is right on every word."""
        with reading(answer, "a tuple (encode, K, Q, w, b) with d = 3"):
            encode, K, Q, w, b = answer
            E = [self._vectors_at(i, encode) for i in range(1, self.n + 1)]
            K = exact_array(K, "K", (3, 3))
            Q = exact_array(Q, "Q", (3, 3))
            w = exact_array(w, "w", (3,))
            b = as_rational(b, "b")
        for first, v_1 in E[0].items():
            query = Q @ v_1
            # The output times the softmax denominator is a sum with one term for each token.
            terms = []
            for vectors in E:
                terms.append({c: (K @ v @ query, w @ (v_1 + v) + b) for c, v in vectors.items()})
            self._check_words_from(first, terms)
        print(f"Verified for all {len(self.partner)}^{self.n} words.")

    def _vectors_at(self, i: int, encode: Any) -> dict[int, np.ndarray]:
        """The exact vector that the student's `encode` gives each letter at position i."""
        return {c: exact_array(encode(i, c), f"encode({i}, {c})", (3,)) for c in self.partner}

    def _check_words_from(self, first: int, terms: list[dict[int, Term]]) -> None:
        """Check the words that begin with `first`, given each letter's term at each position.

        A word is accepted if the sum of its terms is positive.
        """
        for word in self._hardest_words(first, terms):
            own_terms = [row[c] for row, c in zip(terms, word, strict=True)]
            accepted = _sign(own_terms) > 0
            if accepted != self.task(word):
                raise Mistake(
                    f"Your transformer {verb(accepted)} {list(word)}, where the partner of "
                    f"{first} is {self.partner[first]}. Token 1 is a key too: does it lose "
                    "to one partner, and win against all the other letters together?"
                )

    def _hardest_words(self, first: int, terms: list[dict[int, Term]]) -> Iterator[Word]:
        """Yield a few words that begin with `first`. If the model is right on these, it is right
        on every word that begins so.

        A word is accepted if its terms have a positive sum. So these are the word without the
        partner that has the highest sum, and for each place of the partner, the lowest sum.
        """
        partner = self.partner[first]
        ranked = [_by_size(row) for row in terms[1:]]
        without_partner = [[c for c in letters if c != partner] for letters in ranked]
        highest = [letters[-1] for letters in without_partner]
        yield first, *highest  # which must be rejected
        lowest = [letters[0] for letters in ranked]
        for i in range(len(lowest)):
            yield first, *lowest[:i], partner, *lowest[i + 1 :]  # which must be accepted


def _by_size(terms: dict[int, Term]) -> list[int]:
    """The letters in the order of their terms' exact values, lowest first."""

    def compare(a: int, b: int) -> int:
        score, factor = terms[b]
        return _sign([terms[a], (score, -factor)])

    return sorted(terms, key=cmp_to_key(compare))


def _sign(terms: list[Term]) -> int:
    """The exact sign of the sum of c e^s over the terms (s, c)."""
    factors: dict[fmpq, fmpq] = defaultdict(fmpq)
    for score, factor in terms:
        factors[to_fmpq(score)] += to_fmpq(factor)
    return sign({score: factor for score, factor in factors.items() if factor})


def partners(student_id: str, course_key: str) -> Partners:
    """Draw a student's instance of Problem 5."""
    letters = Draws(student_id, course_key, "ps5-p5").shuffled(range(1, 13))
    return Partners(10, dict(enumerate(letters, start=1)))


@dataclass(frozen=True)
class Fingerprint:
    """Problem 6: find a word that fools a transformer for palindromes with random coefficients."""

    gamma: tuple[int, ...]

    def transformer(self) -> OneLayerTransformer:
        """The transformer that accepts a word if its two halves, weighted by gamma, cancel."""
        gamma = [*self.gamma, *(-value for value in reversed(self.gamma))]
        mlp = near_zero(Fraction(1, 2 * len(gamma)))
        return OneLayerTransformer(len(gamma), range(2), lambda i, c: [c * gamma[i - 1]], mlp=mlp)

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer is an accepted word that is no palindrome."""
        T = self.transformer()
        word = read_word(answer, range(2), T.n)
        text = "".join(map(str, word))
        if palindrome(word):
            raise Mistake(f"{text} is a palindrome, and T accepts every palindrome, as it should.")
        if not T(word):
            total = sum(T.encode(i, c)[0] for i, c in enumerate(word, start=1))
            raise Mistake(
                f"T rejects {text}, as it should: its vectors sum to {total}, not to 0. "
                "Did you reverse the second half?"
            )
        print("Verified: T accepts this word, which is no palindrome.")


def fingerprint(student_id: str, course_key: str) -> Fingerprint:
    """Draw a student's instance of Problem 6."""
    draws = Draws(student_id, course_key, "ps5-p6")
    return Fingerprint(gamma=draws.integers(1, 2**30, count=40))


PSI = CodeProblem(
    name="ps5-p1",
    function="psi",
    cases=_psi_cases,
    slips={
        "no h": "h is missing from the last coefficient: the MLP reads h + (x + y) / (p + q).",
        "all on": "A neuron that is off passes on 0, whatever its input.",
        "late bias": "A neuron that is off loses its bias as well.",
    },
    advice="Return d + 1 numbers: the coefficients of x, then that of p, which holds the biases.",
    read=list,
)
check_psi = PSI.check


MOST_POINTS = CodeProblem(
    name="ps5-p3",
    function="most_points",
    cases=_size_cases,
    slips={
        "no output": "The output makes a round of cuts too: the factor Phi_D(m) is missing.",
        "no kinks": "Each neuron cuts once for each kink.",
        "full d": "D is min(d, w_1) + 1: the first layer may see fewer than d dimensions.",
        "first failure": "This is the first m that is ruled out. Return the last one that is not.",
    },
    advice="Phi_D has D + 1 terms. Use Python's integers: floats and NumPy's integers overflow.",
    read=int,
)
check_most_points = MOST_POINTS.check
