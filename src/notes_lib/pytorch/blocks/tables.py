"""The values of entries that depend on the reading letter and on at most one other.

Such an entry has the same value on any word as on the sample with those two letters.
"""

import numpy as np
from flint import arb

from notes_lib.model.block import NotABlock
from notes_lib.model.enclosures import Enclosure, as_enclosure
from notes_lib.pytorch.batch_operators import Complex
from notes_lib.pytorch.blocks.graph import Graph
from notes_lib.pytorch.blocks.limits import require_small_tables
from notes_lib.pytorch.blocks.samples import Sampler

# What an entry depends on, as two bits.
NOTHING, LETTER, READER, BOTH = range(4)


class Tables:
    """Computes the values of some entries, all at once, and looks them up later."""

    def __init__(
        self, graph: Graph, sampler: Sampler, reading_position: int | None, entries: np.ndarray
    ) -> None:
        self._graph, self._sampler, self._reading_position = graph, sampler, reading_position
        kinds = self._kinds(entries)
        self._entries = {kind: entries[kinds == kind] for kind in (BOTH, LETTER, READER, NOTHING)}
        self._tables = {kind: self._table(kind, own) for kind, own in self._entries.items()}

    def read(self, entries: np.ndarray) -> Enclosure:
        """Their values, in the shape (readers or 1, letters or 1, entries)."""
        kinds = self._kinds(entries)
        mid = np.empty((*self._shape(np.bitwise_or.reduce(kinds)), len(entries)))
        rad = np.empty_like(mid)
        for kind in np.flatnonzero(np.bincount(kinds)).tolist():
            chosen = kinds == kind
            columns = np.searchsorted(self._entries[kind], entries[chosen])
            if not np.array_equal(self._entries[kind][columns], entries[chosen]):
                raise KeyError("an entry has no table")
            values = self._tables[kind][..., columns]
            mid[..., chosen], rad[..., chosen] = values.mid, values.rad
        return Enclosure(mid, rad)

    def number(self, entries: np.ndarray) -> arb | None:
        """The one real constant that all these entries are, if they surely are one."""
        if not self._graph.dependence(entries).constant.all():
            return None
        one_entry = (entries == entries[0]).all()
        values = self.read(entries[:1] if one_entry else entries)
        mid, rad = values.mid.flat[0], values.rad.flat[0]
        equal = one_entry or ((values.mid == mid) & (values.rad == 0)).all()
        return arb(float(mid), float(rad)) if equal and values.known.all() else None

    def _kinds(self, entries: np.ndarray) -> np.ndarray:
        found = self._graph.dependence(entries)
        first, last = (end == self._reading_position for end in found)
        return READER * (first | last) + LETTER * ~(found.constant | (first & last))

    def _shape(self, kind: int) -> tuple[int, int]:
        letters = len(self._sampler.letters)
        return letters if kind & READER else 1, letters if kind & LETTER else 1

    def _table(self, kind: int, entries: np.ndarray) -> Enclosure:
        """The values of some entries of one kind, which are in increasing order."""
        shape = self._shape(kind)
        require_small_tables(shape[0] * shape[1] * len(entries))
        mid = np.empty((shape[0] * shape[1], len(entries)))
        rad = np.zeros_like(mid)
        owners = self._graph.steps_of(entries)
        for column in np.flatnonzero(owners < 0):
            number = Enclosure.exact(self._graph.numbers[entries[column]])
            mid[:, column], rad[:, column] = number.mid, number.rad
        steps = np.unique(owners[owners >= 0]).tolist()
        if steps:
            b, a = self._sampler.letters[np.indices(shape).reshape(2, -1)]
            for part, results in self._sampler.results(steps, a, b, self._reading_position):
                for k, result in zip(steps, results, strict=True):
                    columns = slice(*np.searchsorted(owners, [k, k + 1]))
                    values = _picked(result, entries[columns] - self._graph.starts[k])
                    mid[part, columns], rad[part, columns] = values.mid, values.rad
        return Enclosure(mid, rad).reshape(*shape, len(entries))


def _picked(result: Enclosure | Complex | np.ndarray, places: np.ndarray) -> Enclosure:
    """For each word, some entries of a step's result."""
    if isinstance(result, Complex):
        raise NotABlock("it computes with complex numbers after attention")
    values = as_enclosure(result)
    return values.reshape(values.shape[0], -1)[:, places]
