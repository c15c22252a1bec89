"""Problem set 3: the right results, and those of the common slips."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from notes_lib.course.problems.ps3 import CountedTokens
from notes_lib.words import Word


def attention_table(
    token: CountedTokens, prefixes: list[Word], suffixes: list[Word], slip: str = ""
) -> np.ndarray:
    """Tabulate the attended vector of each prefix with each suffix, or what a slip gives."""

    def average(tokens: list[tuple[int, int]]) -> np.ndarray:
        scores, vectors = zip(*(token.table[key] for key in tokens), strict=True)
        return np.average(vectors, axis=0, weights=None if slip == "uniform" else np.exp(scores))

    def entry(prefix: Word, suffix: Word) -> np.ndarray:
        hers = list(enumerate(prefix, start=1))
        his_first_position = 1 if slip == "from 1" else len(prefix) + 1
        his = list(enumerate(suffix, start=his_first_position))
        return (average(hers) + average(his)) / 2 if slip == "two averages" else average(hers + his)

    return np.array([[entry(prefix, suffix) for suffix in suffixes] for prefix in prefixes])


def labellings(neurons: list, bias: Fraction, points: list, slip: str = "") -> set[Word]:
    """Find every way that a ReLU network labels the points as they slide, or what a slip gives.

    Each point x is labelled 1 if the output at x + y is positive, and the shift y is any number.
    """

    def output(z: Fraction) -> Fraction:
        return bias + sum(u * max(omega * z + b, 0) for omega, b, u in neurons)

    # The output's sign can change only at a kink, or at the zero of one of its straight pieces.
    special = {-b / omega for omega, b, _ in neurons if omega} | {Fraction(0)}
    for low, high in pairwise(_padded(special)):
        if rise := output(high) - output(low):
            special.add(low - output(low) * (high - low) / rise)
    shifts = _padded({z - x for z in special for x in points})
    between = [(low + high) / 2 for low, high in pairwise(shifts)]
    if slip == "at":
        shifts = [y for y in shifts if any(output(x + y) == 0 for x in points)]
    tried = {"between": between, "at": shifts}.get(slip, shifts + between)

    def label(z: Fraction) -> int:
        return int(output(z) >= 0 if slip == "weak" else output(z) > 0)

    return {tuple(label(x + y) for x in points) for y in tried}


def _padded(values: set[Fraction]) -> list[Fraction]:
    """Sort the values, with one more added beyond each end."""
    return [min(values) - 1, *sorted(values), max(values) + 1]
