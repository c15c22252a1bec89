"""Random cases, with tied parts or with a graph, and their words by plain enumeration."""

from itertools import product

import numpy as np

from notes_lib.verification.parts import DEAD_END, Case, Part

KINDS = ["free", "tied", "graph"]


def random_case(rng, kind, n, letters, answer=0, fixed=None):
    """A case that may be empty if it has a graph. The position `fixed`, from 1, has one letter."""
    groups = [(i,) for i in range(1, n + 1)]
    if kind == "tied":
        cuts = np.flatnonzero(rng.random(n - 1) < 0.5) + 1
        groups = [tuple(group.tolist()) for group in np.split(rng.permutation(n) + 1, cuts)]
    share = rng.choice([0.3, 0.6, 1] if kind != "graph" else [0.7, 1])
    parts = []
    for group in groups:
        options = list(product(range(letters), repeat=len(group)))
        if fixed in group:
            letter = rng.integers(letters)
            options = [option for option in options if option[group.index(fixed)] == letter]
        order = rng.permutation(len(options))[: max(1, rng.binomial(len(options), share))]
        parts.append(Part(group, [options[k] for k in order]))
    return Case(answer, parts, random_graph(rng, n, letters) if kind == "graph" else None)


def random_graph(rng, n, letters):
    """It has states that cannot be reached, and states from which no way leads on."""
    states = rng.integers(1, 4)
    graph = rng.integers(states, size=(n, states, letters), dtype=np.int32)
    graph[-1] = 0
    graph[rng.random(graph.shape) < 0.3] = DEAD_END
    return graph


def words_in(case):
    """The words of a case whose letters are their own places in the alphabet."""
    positions = [i for part in case.parts for i in part.positions]
    choices = product(*(part.options for part in case.parts))
    words = [tuple(c for _, c in sorted(zip(positions, sum(x, ()), strict=True))) for x in choices]
    return [word for word in words if case.graph is None or is_path(word, case.graph)]


def is_path(places, graph):
    state = 0
    for layer, place in zip(graph, places, strict=True):
        state = layer[state, place]
        if state == DEAD_END:
            return False
    return True
