"""Many sets of words at a time, and the least that a sum over the positions can be on each.

`options[box]` lists the options that a box allows, part after part, and may repeat some. A place
in that list is a *slot*. An array of costs has an axis of boxes, one of slots, and any others.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.parts import DEAD_END


def boxes_of(sets: OptionSets, rows: NDArray) -> "Boxes":
    """The boxes that are stored as these rows."""
    return Boxes(sets, rows) if sets.graphs is None else CutBoxes(sets, rows)


class Boxes:
    """Boxes whose parts are filled independently, so that a sum is least when each term is."""

    def __init__(self, sets: OptionSets, rows: NDArray) -> None:
        self.sets = sets
        self.rows = rows
        self.cases = rows[:, 0]
        self.numbers = rows[:, 1:]  # of the sets
        self.answers = sets.answers[self.cases]
        self.lengths = sets.length[self.numbers]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, is_kept: NDArray) -> "Boxes":
        return self if is_kept.all() else type(self)(self.sets, self.rows[is_kept])

    @cached_property
    def widths(self) -> NDArray:
        """The number of slots of each part."""
        return self.lengths.max(axis=0, initial=1)

    @cached_property
    def starts(self) -> NDArray:
        """The first slot of each part. Parts of one width lie together, for NumPy's sake."""
        order = np.argsort(self.widths, kind="stable")
        starts = np.empty_like(order)
        starts[order] = self.widths[order].cumsum() - self.widths[order]
        return starts

    @cached_property
    def part_of(self) -> NDArray:
        """The part that each slot belongs to."""
        order = np.argsort(self.starts)
        return np.repeat(order, self.widths[order])

    @cached_property
    def options(self) -> NDArray:
        ranks = np.arange(len(self.part_of)) - self.starts[self.part_of]
        return self.sets.members[self.numbers[:, self.part_of], ranks]

    def steps(self, sums: int, calls: int) -> int:
        """The cost of finding so many least sums on each box, in so many calls."""
        return 40 * calls + sums * self.options.size // 700

    def choices(self) -> NDArray:
        """The ways to choose options in each box, roughly if they are many."""
        with np.errstate(over="ignore"):
            return self.lengths.prod(axis=1, dtype=float)

    def sizes(self) -> NDArray:
        """The number of words in each box, or 0 if its case is not counted."""
        return self.sets.size[self.numbers].prod(axis=1) * self.sets.counted[self.cases]

    def listed(self) -> tuple[NDArray, NDArray]:
        """Every choice in these boxes, which must be small: its box, and its options."""
        counts = self.lengths.prod(axis=1)
        owners = np.repeat(np.arange(len(self)), counts)
        index = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        strides = self.lengths.cumprod(axis=1) // self.lengths
        ranks = index[:, None] // strides[owners] % self.lengths[owners]
        return owners, self.sets.members[self.numbers[owners], ranks]

    def least(self, costs: NDArray) -> NDArray:
        """For each box, the least total cost of a word.

        Rounded addition is monotone. So in floats, this is at most each word's rounded total.
        """
        return self._total(np.minimum, costs)

    def most(self, costs: NDArray) -> NDArray:
        """For each box, the largest total cost of a word."""
        return self._total(np.maximum, costs)

    def cheapest(self, costs: NDArray) -> NDArray:
        """For `costs[box, slot, k]`, the slots `[box, k, part]` of a word with the least total."""
        slots = np.empty((len(self), len(self.widths), costs.shape[2]), dtype=np.intp)
        for parts in self._groups:
            slots[:, parts] = self._by_part(costs, parts).argmin(axis=2) + self.starts[parts, None]
        return slots.swapaxes(1, 2)

    def cheapest_word(self, costs: NDArray) -> NDArray:
        """For `costs[box, slot]`, the options `[box, part]` of a word with the least total."""
        return self.options_at(self.cheapest(costs[:, :, None]))[:, 0]

    def options_at(self, slots: NDArray) -> NDArray:
        """The options in `slots[box, k, part]`."""
        return self.options[np.arange(len(self))[:, None, None], slots]

    @cached_property
    def _groups(self) -> list[NDArray]:
        return [np.flatnonzero(self.widths == width) for width in np.unique(self.widths)]

    def _total(self, extreme: np.ufunc, costs: NDArray) -> NDArray:
        by_group = (extreme.reduce(self._by_part(costs, parts), axis=2) for parts in self._groups)
        return reduce(np.add, (terms.sum(axis=1) for terms in by_group))

    def _by_part(self, costs: NDArray, parts: NDArray) -> NDArray:
        """The costs of a group of parts, with an axis of parts and one of their slots."""
        start = self.starts[parts[0]]
        width = self.widths[parts[0]]
        group = costs[:, start : start + len(parts) * width]
        return group.reshape(len(self), len(parts), width, *costs.shape[2:])


class _Layer(NamedTuple):
    """The edges of one position, as arrays `[box, state, k]`.

    An edge that is not `live` is on no word of the box. It copies a live one, if its state has any.
    """

    live: NDArray
    slots: NDArray
    targets: NDArray


class CutBoxes(Boxes):
    """Boxes that are cut down by their cases' graphs, so that a least sum is a shortest path.

    Some may be empty. Only `choices`, `sizes` and `listed` mean anything for those.
    """

    def steps(self, sums: int, calls: int) -> int:
        edges = sum(layer.live.size for layer in self._layers)
        return super().steps(sums, calls) + 12 * len(self._layers) * calls + sums * edges // 900

    def choices(self) -> NDArray:
        with np.errstate(over="ignore"):
            return self._paths(np.ones(self.options.shape))

    def sizes(self) -> NDArray:
        return self._paths(self.sets.weights[self.options]) * self.sets.counted[self.cases]

    def listed(self) -> tuple[NDArray, NDArray]:
        owners = np.arange(len(self))
        states = np.zeros_like(owners)
        chosen = np.zeros((len(self), 0), dtype=np.intp)
        for live, slots, targets in self._layers:
            paths, k = np.nonzero(live[owners, states])
            edge = owners[paths], states[paths], k
            owners, states = owners[paths], targets[edge]
            chosen = np.column_stack([chosen[paths], self.options[owners, slots[edge]]])
        return owners, chosen

    def least(self, costs: NDArray) -> NDArray:
        [from_the_start] = deque(self._distances(costs), maxlen=1)
        return from_the_start[:, 0]

    def most(self, costs: NDArray) -> NDArray:
        return -self.least(-costs)

    def cheapest(self, costs: NDArray) -> NDArray:
        box = np.arange(len(self))[:, None]
        sums = np.arange(costs.shape[2])
        states = np.zeros((len(self), len(sums)), dtype=np.intp)
        path = []
        for layer, onward in zip(self._layers, [*self._distances(costs)][-2::-1], strict=True):
            slots, targets = layer.slots[box, states], layer.targets[box, states]
            totals = costs[box[..., None], slots, sums[:, None]]
            totals = totals + onward[box[..., None], targets, sums[:, None]]
            best = box, sums, totals.argmin(axis=2)
            path.append(slots[best])
            states = targets[best]
        return np.stack(path, axis=2)

    def _distances(self, costs: NDArray) -> Iterator[NDArray]:
        """From the end back to the start, the least cost `[box, state]` of a way to the end."""
        box = np.arange(len(self))[:, None, None]
        costs = np.ascontiguousarray(costs)
        distances = np.zeros_like(costs[:, :1])
        yield distances
        for _, slots, targets in reversed(self._layers):
            totals = costs[box, slots]
            totals += distances[box, targets]
            distances = totals.min(axis=2)
            yield distances

    def _paths(self, weights: NDArray) -> NDArray:
        """The number of words in each box, if each slot stands for `weights[box, slot]` letters."""
        box = np.arange(len(self))[:, None, None]
        ways = np.ones_like(weights[:, :1])
        for live, slots, targets in reversed(self._layers):
            ways = np.where(live, weights[box, slots] * ways[box, targets], 0).sum(axis=2)
        return ways[:, 0]

    @cached_property
    def _layers(self) -> list[_Layer]:
        assert self.sets.graphs is not None
        box = np.arange(len(self))[:, None, None]
        graph = self.sets.graph_of[self.cases][box]
        states = np.arange(self.sets.graphs.shape[2])[:, None]
        places = self.sets.places[self.options]
        alive = np.ones((len(self), 1), dtype=bool)
        layers = []
        for i in reversed(range(len(self.widths))):
            ranks = np.arange(self.widths[i])
            edges = self.sets.graphs[graph, i, states, places[:, None, self.starts[i] + ranks]]
            is_edge = (edges != DEAD_END) & (edges < alive.shape[1])
            edges = np.where(is_edge, edges, 0)
            live = is_edge & alive[box, edges] & (ranks < self.lengths[:, i, None, None])
            used = 1 + np.flatnonzero(live.any(axis=(0, 2))).max(initial=0)  # the rest are dead
            live, edges = live[:, :used], edges[:, :used]
            copied = np.where(live, ranks, live.argmax(axis=2, keepdims=True))
            targets = np.take_along_axis(edges, copied, axis=2)
            layers.append(_Layer(live, self.starts[i] + copied, targets))
            alive = live.any(axis=2)
        return layers[::-1]
