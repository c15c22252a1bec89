"""Lay a graph out in layers, in Sugiyama's way: no edge points back, or passes through a box."""

from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise, product
from math import inf
from statistics import fmean

SWEEPS = 12
LANE = 0.2  # the room that a passing edge takes in a layer, where a box takes 1


@dataclass(eq=False)
class Slot:
    """Room in a layer for a box or, if it has no name, for an edge that passes."""

    layer: int
    name: str = ""
    at: float = 0  # its middle, across the layer
    neighbours: list["Slot"] = field(default_factory=list)

    @property
    def room(self) -> float:
        return 1 if self.name else LANE


def lay_out(parents: dict[str, list[str]]) -> tuple[list[Slot], list[list[Slot]]]:
    """A box for each name, and for each edge the slots from its parent to its child.

    >>> boxes, edges = lay_out({"a": [], "b": ["a"], "c": ["a", "b"]})
    >>> [box.layer for box in boxes], [len(edge) for edge in edges]
    ([0, 1, 2], [2, 3, 2])
    """
    depths = _depths(parents)
    boxes = {name: Slot(depths[name], name) for name in parents}
    edges = [_join(boxes[parent], boxes[name]) for name in parents for parent in parents[name]]
    groups = _connected_groups(list(boxes.values()))
    for group in groups:
        _arrange(group)
    _set_side_by_side(groups)
    return list(boxes.values()), edges


def _join(parent: Slot, child: Slot) -> list[Slot]:
    """Make an edge between two boxes: a chain of neighbours, with a slot in each layer between."""
    passing = [Slot(layer) for layer in range(parent.layer + 1, child.layer)]
    edge = [parent, *passing, child]
    for one, other in pairwise(edge):
        one.neighbours.append(other)
        other.neighbours.append(one)
    return edge


def _set_side_by_side(groups: list[list[Slot]]) -> None:
    """Shift each group across the layers, so that it starts one lane after the last one ends."""
    start = 0.0
    for group in groups:
        shift = start - min(slot.at - slot.room / 2 for slot in group)
        for slot in group:
            slot.at += shift
        start = max(slot.at + slot.room / 2 for slot in group) + LANE


def _depths(parents: dict[str, list[str]]) -> dict[str, int]:
    """Give each name a layer: after its parents or, if it has none, just before its first child."""
    depths: dict[str, int] = {}
    for name in TopologicalSorter(parents).static_order():
        depths[name] = max((depths[parent] + 1 for parent in parents[name]), default=0)
    roots = [name for name in parents if not parents[name]]
    for root in roots:
        children = [name for name in parents if root in parents[name]]
        depths[root] = min((depths[child] - 1 for child in children), default=0)
    return depths


def _connected_groups(slots: list[Slot]) -> list[list[Slot]]:
    """Gather the slots, with all that they are joined to, into groups with no edge between them."""
    groups: list[list[Slot]] = []
    for first in slots:
        if not any(first in group for group in groups):
            group = [first]
            for slot in group:  # which grows meanwhile
                group += [other for other in slot.neighbours if other not in group]
            groups.append(group)
    return groups


def _arrange(group: list[Slot]) -> None:
    """Place a group's slots across their layers, so that few edges cross.

    Sweeps go down and up the layers by turns. The result with the fewest crossings is kept,
    and of equals the latest.
    """
    depths = sorted({slot.layer for slot in group})
    layers = [[slot for slot in group if slot.layer == depth] for depth in depths]
    for layer in layers:
        _spread(layer, dict.fromkeys(layer, 0.0))
    fewest = inf
    best: dict[Slot, float] = {}
    for sweep in range(SWEEPS):
        _sweep(layers, downwards=sweep % 2 == 0)
        crossings = _crossings(group)
        if crossings <= fewest:
            fewest = crossings
            best = {slot: slot.at for slot in group}
    for slot, at in best.items():
        slot.at = at


def _sweep(layers: list[list[Slot]], downwards: bool) -> None:
    """Go through the layers, and move each slot towards its neighbours in the layer just passed."""
    step = 1 if downwards else -1
    for layer in layers[::step]:
        wanted = {}
        for slot in layer:
            passed = [other.at for other in slot.neighbours if other.layer == slot.layer - step]
            wanted[slot] = fmean(passed) if passed else slot.at
        _spread(layer, wanted)


def _spread(layer: list[Slot], wanted: dict[Slot, float]) -> None:
    """Put slots near where they want to be, without overlap."""
    layer.sort(key=wanted.__getitem__)
    least_gaps = [(one.room + other.room) / 2 for one, other in pairwise(layer)]
    packed = [0, *accumulate(least_gaps)]  # where the slots would be if they all touched
    slack = [wanted[slot] - at for slot, at in zip(layer, packed, strict=True)]
    for i, slot in enumerate(layer):
        # Neither term falls as i grows, so no slot comes nearer to the next than when packed.
        slot.at = packed[i] + (max(slack[: i + 1]) + min(slack[i:])) / 2


def _crossings(group: list[Slot]) -> int:
    """Count the pairs of edges that cross on their way from one layer to the next."""
    steps = [(slot, end) for slot in group for end in slot.neighbours if end.layer > slot.layer]
    count = 0
    for (start, end), (other_start, other_end) in product(steps, steps):
        if start.layer == other_start.layer and start.at < other_start.at and end.at > other_end.at:
            count += 1
    return count
