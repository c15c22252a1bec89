"""The bookkeeping of a search: options and sets of options, numbered so that NumPy can hold them.

Options that the model cannot tell apart share a number, and so do equal sets. Option 0 adds
nothing, and set 0, which holds it alone, pads short rows.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.budget import Budget
from notes_lib.verification.parts import DEAD_END, Case, Part, word_of
from notes_lib.words import Letter, Word

Look = tuple[tuple[int, ...], int]  # an Option without its weight


class Option(NamedTuple):
    tokens: tuple[int, ...]  # the rows of the model's table that it adds up
    place: int  # of its letter in the alphabet, if a graph must be told; or else 0
    weight: int  # the ways to fill its part that it stands for


class OptionSets:
    """The options and sets of some cases. `token(i, letter)` gives a row of the model's table.

    A *box* allows a set of options in each part of a case. It is stored as a row of numbers: that
    of its case, and then those of its sets. `whole` has such a row for each whole case.

    For each set, `members` lists its options, padded by repeating the first, `length` counts them,
    and `size` adds up their weights.
    """

    def __init__(
        self,
        cases: list[Case],
        alphabet: Sequence[Letter],
        token: Callable[[int, Letter], int],
        budget: Budget,
    ) -> None:
        self.cases = cases
        self.answers = np.array([case.answer for case in cases], dtype=int)
        self.counted = np.array([int(case.counted) for case in cases], dtype=object)
        self.graphs, self.graph_of = _stacked_graphs(cases)
        self._budget = budget
        self._token = token
        self._place_of = None if self.graphs is None else {c: a for a, c in enumerate(alphabet)}
        self._options = {Option((), 0, 1): 0}
        self._sets = {frozenset([0]): 0}
        self._new_sets = [frozenset([0])]
        # Neighbouring cases, and neighbouring positions, are often much alike.
        self._look_of = lru_cache(2**12)(self._look)
        self._numbers_of = lru_cache(16)(self._numbers)
        self._options_of = cache(self._numbered_options)

        set_of = cache(lambda part: self.number(self._options_of(part)))
        self.whole = np.zeros((len(cases), 1 + max(len(case.parts) for case in cases)), np.int32)
        for k, case in enumerate(cases):
            self.whole[k, : 1 + len(case.parts)] = [k, *map(set_of, case.parts)]
        self.options = list(self._options)
        self.places = np.array([option.place for option in self.options])
        self.weights = np.array([option.weight for option in self.options], dtype=object)
        self.members = np.zeros((0, max(map(len, self._sets))), dtype=np.intp)
        self.length = np.zeros(0, dtype=np.intp)
        self.size = np.zeros(0, dtype=object)
        self.tabulate()

    def number(self, options: Iterable[int]) -> int:
        """The number of the set of these options. Call `tabulate` before looking it up."""
        members = frozenset(options)
        if members not in self._sets:
            self._sets[members] = len(self._sets)
            self._new_sets.append(members)
        return self._sets[members]

    def tabulate(self) -> None:
        """Add the new sets to `members`, `length` and `size`."""
        sets = [sorted(members) for members in self._new_sets]
        self._new_sets = []
        if sets:
            longest = self.members.shape[1]
            self.members = np.vstack([self.members, [s + s[:1] * (longest - len(s)) for s in sets]])
            self.length = np.append(self.length, [len(s) for s in sets])
            self.size = np.append(self.size, np.array([sum(self.weights[s]) for s in sets], object))

    def sizes_of(self, cases: NDArray, chosen: NDArray) -> NDArray:
        """The number of words that each row of `chosen` options stands for, as in `Boxes.sizes`."""
        if (self.weights == 1).all():
            return self.counted[cases]
        return self.weights[chosen].prod(axis=1) * self.counted[cases]

    def word(self, case: int, chosen: NDArray) -> Word:
        """A word of a case that takes the options with the `chosen` numbers."""
        parts = self.cases[case].parts
        pairs = zip(parts, chosen.tolist(), strict=False)  # the rest is padding
        return word_of(parts, [self._options_of(part)[number] for part, number in pairs])

    def _numbered_options(self, part: Part) -> dict[int, Word]:
        """For each number among a part's options, the first option that has it."""
        self._budget.spend(2 + len(part.options) // 4)
        looks = tuple([self._look_of(part.positions, letters) for letters in part.options])
        return {number: part.options[k] for number, k in self._numbers_of(looks, part.weight)}

    def _numbers(self, looks: tuple[Look, ...], weight: int) -> list[tuple[int, int]]:
        """For each distinct look, the number of its option, and where it first occurs."""
        first = {look: k for k, look in reversed([*enumerate(looks)])}
        options = {look: Option(*look, times * weight) for look, times in Counter(looks).items()}
        known = self._options
        return [(known.setdefault(o, len(known)), first[look]) for look, o in options.items()]

    def _look(self, positions: tuple[int, ...], letters: Word) -> Look:
        """All that the model and the graph can tell about an option."""
        place = self._place_of[letters[0]] if self._place_of else 0
        return tuple(map(self._token, positions, letters)), place


def _stacked_graphs(cases: list[Case]) -> tuple[NDArray | None, NDArray]:
    """The distinct graphs in one array, and each case's place in it. All have one, or none has."""
    distinct = {id(case.graph): case.graph for case in cases if case.graph is not None}
    if not distinct:
        return None, np.zeros(len(cases), dtype=np.intp)
    shape = np.max([graph.shape for graph in distinct.values()], axis=0)
    graphs = np.full((len(distinct), *shape), DEAD_END, np.int32)
    for padded, graph in zip(graphs, distinct.values(), strict=True):
        padded[:, : graph.shape[1]] = graph
    places = {key: k for k, key in enumerate(distinct)}
    return graphs, np.array([places[id(case.graph)] for case in cases])
