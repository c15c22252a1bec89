"""A case: a set of words that share an answer, and that are chosen part by part."""

from collections.abc import Sequence
from math import prod

from notes_lib.words import Letter, Word


class Part:
    """Some positions, counted from 1, and the ways to fill them."""

    def __init__(self, positions: tuple[int, ...], options: Sequence[Word]) -> None:
        self.positions = positions
        self.options = options
        self.size = len(options)


Case = tuple[bool, list[Part]]  # the answer on every word that takes one option from each part


def one_of(i: int, letters: Sequence[Letter]) -> Part:
    """The part in which position i holds any of these letters."""
    return Part((i,), [(letter,) for letter in letters])


def count_words(parts: Sequence[Part]) -> int:
    """The number of words that take one option from each part."""
    return prod([part.size for part in parts])


def word_of(parts: Sequence[Part], options: Sequence[Word]) -> Word:
    """The word that fills each part with the option that is given for it."""
    letters: dict[int, Letter] = {}
    for part, option in zip(parts, options, strict=True):
        letters.update(zip(part.positions, option, strict=True))
    return tuple(letters[i] for i in sorted(letters))
