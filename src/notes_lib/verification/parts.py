"""A case: a set of words that share an answer, and that are chosen part by part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from numpy.typing import NDArray

from notes_lib.words import Letter, Word

DEAD_END = -1


class Part:
    """Some positions, counted from 1, and the ways to fill them.

    An option that stands for several, on which the model answers alike, has a `weight` above 1.
    """

    def __init__(self, positions: tuple[int, ...], options: Sequence[Word], weight: int = 1):
        self.positions = positions
        self.options = options
        self.weight = weight
        self.size = len(options) * weight


class Case(NamedTuple):
    """The words that take one option from each part, and the task's answer on all of them.

    A `graph` cuts them down to those that spell a path through it from state 0. After i letters,
    the letter at place a of the alphabet leads from state s to `graph[i, s, a]`, or to a DEAD_END.

    A case that may share words with another is not `counted`, so that no word is counted twice.
    """

    answer: int
    parts: list[Part]
    graph: NDArray | None = None
    counted: bool = True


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


def untied(case: Case) -> Iterator[Case]:
    """Divide a case into cases whose parts are single positions, in order."""
    waiting = [case.parts]
    while waiting:
        parts = waiting.pop()
        tied = next((part for part in parts if len(part.positions) > 1), None)
        if tied is None:
            yield case._replace(parts=sorted(parts, key=lambda part: part.positions))
        else:
            others = [part for part in parts if part is not tied]
            waiting += [[*others, *pair] for pair in _without_first_tie(tied)]


def _without_first_tie(part: Part) -> Iterator[tuple[Part, Part]]:
    """Divide a part into products: of some first letters, and of the options that follow each."""
    rests: dict[Letter, list[Word]] = defaultdict(list)
    for first, *rest in part.options:
        rests[first].append(tuple(rest))
    firsts: dict[tuple[Word, ...], list[Letter]] = defaultdict(list)
    for first, following in rests.items():
        firsts[tuple(following)].append(first)
    for options, letters in firsts.items():
        yield one_of(part.positions[0], letters), Part(part.positions[1:], options)


def by_letter_at(i: int, case: Case) -> Iterator[Case]:
    """Divide a case by the letter at position i."""
    k = next(k for k, part in enumerate(case.parts) if i in part.positions)
    part = case.parts[k]
    groups: dict[Letter, list[Word]] = defaultdict(list)
    for option in part.options:
        groups[option[part.positions.index(i)]].append(option)
    for options in groups.values():
        narrowed = Part(part.positions, options)
        yield case._replace(parts=[*case.parts[:k], narrowed, *case.parts[k + 1 :]])
