"""The words of one case: how many there are, all of them, and one at random.

With a graph, the parts must be single positions in order, and allow every letter on its paths.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

import numpy as np

from notes_lib.verification.parts import DEAD_END, Case, count_words, word_of
from notes_lib.words import Letter, Word


def size_of(case: Case) -> int:
    if case.graph is None:
        return count_words(case.parts)
    ways = np.array([1, 0], dtype=object)  # the last entry is that of a DEAD_END
    for layer in case.graph[::-1]:
        ways = np.append(ways[layer].sum(axis=1), 0)
    return ways[0]


def words_of(case: Case, alphabet: Sequence[Letter]) -> Iterator[Word]:
    if case.graph is None:
        for options in product(*(part.options for part in case.parts)):
            yield word_of(case.parts, options)
        return
    graph = case.graph.tolist()
    waiting: list[tuple[Word, int]] = [((), 0)]
    while waiting:
        start, state = waiting.pop()
        if len(start) == len(graph):
            yield start
        else:
            edges = zip(alphabet, graph[len(start)][state], strict=True)
            waiting += [((*start, c), target) for c, target in edges if target != DEAD_END][::-1]


def random_word(case: Case, alphabet: Sequence[Letter], random: Random) -> Word:
    if case.graph is None:
        return word_of(case.parts, [random.choice(part.options) for part in case.parts])
    state = 0
    word = []
    for layer in case.graph:
        edges = layer[state].tolist()
        place = random.choice([a for a, target in enumerate(edges) if target != DEAD_END])
        word.append(alphabet[place])
        state = edges[place]
    return tuple(word)
