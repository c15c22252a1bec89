"""Prove that no step of a program fails on any word, even in an entry that the logits do not read.

The shapes are the same for all words. So a known operator can only fail on some words and not on
others if it is given an index out of range, or if it divides integers.
"""

from collections.abc import Callable, Iterator

import numpy as np

from notes_lib.model.block import NotABlock
from notes_lib.pytorch.blocks.dependence import Dependence
from notes_lib.pytorch.blocks.limits import require_small_tables
from notes_lib.pytorch.blocks.samples import Sampler
from notes_lib.pytorch.programs import INTEGERS, Step, name_of, sources

DIVISIONS = {"div", "remainder", "fmod"}
MASKS = {"bool", "uint8"}
SEVERAL_LETTERS = (
    "it picks entries by several letters at once, as in finding the last token before the padding"
)


class Failures:
    """`require_none(step)` raises `NotABlock` unless the step works on every word.

    `dependence(j)` says what the entries of step j depend on.
    """

    def __init__(self, sampler: Sampler, dependence: Callable[[int], Dependence]) -> None:
        self._sampler, self._steps, self._dependence = sampler, sampler.steps, dependence

    def require_none(self, step: Step) -> None:
        for j, allowed in self._indices(step):
            self._require_in_range(step, j, allowed)
        if name_of(step) in DIVISIONS and step["type"] in INTEGERS:
            self._require_quotient(step)

    def _indices(self, step: Step) -> list[tuple[int, range]]:
        """The steps that this one uses as indices, each with the values that PyTorch allows."""
        arguments = step["arguments"]

        def number(key: str) -> int:
            return arguments[key]["step"]

        def shape(key: str) -> list[int]:
            return self._steps[number(key)]["shape"] or [1]

        match name_of(step):
            case "embedding":
                return [(number("indices"), range(shape("weight")[0]))]
            case "gather" | "index_select" | "scatter" | "scatter_add":
                return [(number("index"), range(shape("self")[arguments["dim"]]))]
            case "searchsorted" if arguments["sorter"]:
                return [(number("sorter"), range(shape("sorted_sequence")[-1]))]
            case "index" | "index_put":
                return list(self._by_axis(arguments["indices"], shape("self")))
        return []

    def _by_axis(self, indices: list, shape: list[int]) -> Iterator[tuple[int, range]]:
        """The same for x[indices], where an index may count from the end, or be a fixed mask."""
        axis = 0
        for index in indices:
            if index is None:
                axis += 1
            elif self._steps[index["step"]]["type"] in MASKS:
                if not self._dependence(index["step"]).constant.all():
                    raise NotABlock(SEVERAL_LETTERS)
                axis += len(self._steps[index["step"]]["shape"])
            else:
                yield index["step"], range(-shape[axis], shape[axis])
                axis += 1

    def _require_in_range(self, step: Step, j: int, allowed: range) -> None:
        if j not in self._sampler.varying:  # the import has tried this index
            return
        for values in self._all_values(j, SEVERAL_LETTERS):
            outside = values[(values < allowed.start) | (values >= allowed.stop)]
            if outside.size:
                raise _fails(step, f"the index {outside[0]} is out of range")

    def _require_quotient(self, step: Step) -> None:
        """Refuse a divisor of 0, and the one quotient that overflows, which may crash PyTorch."""
        if self._may_be(step, "other", 0):
            raise _fails(step, "it divides an integer by 0")
        least = np.iinfo(step["type"]).min
        if least < 0 and self._may_be(step, "other", -1) and self._may_be(step, "self", least):
            raise NotABlock(f"it may divide the integer {least} by -1")

    def _may_be(self, step: Step, key: str, number: int) -> bool:
        """Is an entry of this argument the number on some word, once it has the step's type?"""
        argument = step["arguments"][key]
        j = next(sources(argument), None)
        reason = "it divides integers that depend on several letters at once"
        batches = [np.array(argument)] if j is None else self._all_values(j, reason)
        return any((values.astype(step["type"]) == number).any() for values in batches)

    def _all_values(self, j: int, reason: str) -> Iterator[np.ndarray]:
        """Step j's results on enough words that each entry takes every value that it can.

        If an entry depends on more than two positions, the model is refused with this reason.
        """
        found, letters = self._dependence(j), self._sampler.letters
        if found.mixed.any():
            raise NotABlock(reason)
        a = b = letters
        if found.pair.any():
            require_small_tables(len(letters) ** 2)
            a, b = (grid.ravel() for grid in np.meshgrid(letters, letters))
        for positions in _separating(found, self._sampler.n):
            for _, [result] in self._sampler.results([j], a, b, positions):
                yield result


def _separating(found: Dependence, n: int) -> list[np.ndarray | None]:
    """Sets of positions, such that each pair has one end within some set and the other outside.

    Two positions differ in some bit. But often all pairs share an end, and then that is enough.
    """
    if not found.pair.any():
        return [None]
    if shared := found.shared_positions():
        return [np.array([min(shared)])]
    return [np.flatnonzero(np.arange(n) >> bit & 1) for bit in range((n - 1).bit_length())]


def _fails(step: Step, cause: str) -> NotABlock:
    return NotABlock(f"on some word the model fails in aten.{step['op']}: {cause}")
