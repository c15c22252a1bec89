"""A program as a graph of single entries, each with the positions that it depends on.

Every entry that a step computes gets a number, and so does every plain number among the arguments.
A step that only moves entries is run on their numbers, and leaves no trace in the graph.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from notes_lib.model.block import NotABlock
from notes_lib.pytorch.blocks.dependence import AFTER, BEFORE, Dependence, together
from notes_lib.pytorch.blocks.failures import Failures
from notes_lib.pytorch.blocks.limits import MAX_ENTRIES, require_small_tables
from notes_lib.pytorch.blocks.samples import Sampler
from notes_lib.pytorch.blocks.wiring import Operands, operands_of
from notes_lib.pytorch.operators import MOVES, SETTINGS
from notes_lib.pytorch.programs import (
    INTEGERS,
    Step,
    call_operator,
    filled,
    name_of,
    size_of,
    sources,
)

CONVERSION = "_to_copy"  # stands for any move that changes the type of an entry
FILLING = -1  # stands for a plain number that a move fills in


@dataclass(frozen=True)
class Node:
    """Some entries that one step computes."""

    name: str
    type: str
    settings: dict[str, Any]
    entries: np.ndarray
    operands: Operands
    shape: tuple[int, ...]  # of the step's result, after a first axis of size 1
    places: tuple[np.ndarray, ...]  # of the entries in that shape

    def rows(self, key: str) -> np.ndarray:
        """For each entry, the row of entries that it reads from this argument."""
        operand = self.operands[key]
        length = operand.shape[-1]
        require_small_tables(self.entries.size * length)
        return np.broadcast_to(operand, (*self.shape, length))[self.places]

    def __getitem__(self, key: str) -> np.ndarray:
        """For each entry, the one entry that it reads from this argument."""
        return self.rows(key).squeeze(-1)

    def read(self, key: str) -> np.ndarray:
        """All that the entries read from this argument, with each row of its operand just once."""
        operand = self.operands[key]
        operand = np.expand_dims(operand, tuple(range(len(self.shape) + 1 - operand.ndim)))
        used = np.zeros(operand.shape[:-1], dtype=bool)
        used[tuple(map(np.mod, self.places, used.shape))] = True  # an axis of size 1 is broadcast
        return operand[used]


class Graph:
    """The entries of a program: first its plain `numbers`, then step k's from `starts[k]` on.

    The `outputs` are the entries that are its logits.
    """

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._steps = sampler.steps
        self._originals = _originals(self._steps)
        self._literals = _literals(self._steps)
        self.numbers = [number for _, number in self._literals.values()]
        sizes = [size_of(step) for step in self._steps]
        self.starts = np.cumsum([len(self.numbers), *sizes])
        self.size = int(self.starts[-1])
        if self.size > MAX_ENTRIES:
            raise NotABlock(f"its tensors have more than {MAX_ENTRIES:,} entries for each word")
        self._first = np.full(self.size, AFTER, dtype=np.int16)
        self._last = np.full(self.size, BEFORE, dtype=np.int16)
        self._computed: dict[int, tuple[str, dict, Operands]] = {}
        self._results: dict[int, np.ndarray] = {}
        failures = Failures(sampler, lambda j: self.dependence(self._result(j)))

        word = self._own(0)
        self._first[word] = self._last[word] = np.arange(word.size)
        for k in sorted(sampler.varying - {0}):
            is_list = self._steps[k]["shape"] is None  # which waits until an item is picked
            if self._originals[k] == k and not is_list:
                failures.require_none(self._steps[k])
                self._results[k] = self._read(k)
        self.outputs = self._result(len(self._steps) - 1).ravel()
        self._results.clear()

    def dependence(self, entries: np.ndarray) -> Dependence:
        return Dependence(self._first[entries], self._last[entries])

    def steps_of(self, entries: np.ndarray) -> np.ndarray:
        """The step that computes each entry, or -1 for a plain number."""
        return np.searchsorted(self.starts, entries, side="right") - 1

    def is_number(self, entries: np.ndarray, number: float) -> bool:
        """Are all the entries this plain number?"""
        entry = entries.flat[0]
        is_plain = entry < len(self.numbers) and (entries == entry).all()
        return bool(is_plain and self.numbers[entry] == number)

    def node(self, entries: np.ndarray, name: str | None = None) -> Node | None:
        """The entries as a node, if one step computes them all from the word, by this operator."""
        if not entries.size:
            return None
        k, other = self.steps_of(np.array([entries.min(), entries.max()])).tolist()
        if k != other or k not in self._computed:
            return None
        found, settings, operands = self._computed[k]
        if name not in (None, found):
            return None
        shape = (1, *self._steps[k]["shape"])
        places = np.unravel_index((entries - self.starts[k]).ravel(), shape)
        places = tuple(axis.reshape(entries.shape) for axis in places)
        return Node(found, self._steps[k]["type"], settings, entries, operands, shape, places)

    def mixed_node(self, entries: np.ndarray, name: str | None = None) -> Node | None:
        """The same, if the entries are also real and mixed. Tables are never looked into."""
        node = self.node(entries, name)
        is_mixed = node and node.type == "real" and self.dependence(entries).mixed.all()
        return node if is_mixed else None

    def follows_softmax(self, entries: np.ndarray) -> bool:
        """Does a softmax over several positions come before these entries, or give them?"""
        softmaxes = self.softmaxes_before(entries[self.dependence(entries).mixed])
        return any(self.dependence(self._own(k)).mixed.any() for k in softmaxes)

    def softmaxes_before(self, entries: np.ndarray) -> list[int]:
        """The steps with a softmax that come before these entries, or give them."""
        steps = np.unique(self.steps_of(entries))
        earlier = self._sampler.ancestors(steps[steps >= 0].tolist())
        return [k for k in earlier if name_of(self._steps[k]) == "_softmax"]

    def _own(self, k: int) -> np.ndarray:
        numbers = np.arange(self.starts[k], self.starts[k + 1], dtype=np.int32)
        return numbers.reshape(self._steps[k]["shape"])

    def _result(self, k: int) -> np.ndarray:
        k = self._originals[k]
        return self._results[k] if k in self._results else self._own(k)

    def _read(self, k: int) -> np.ndarray:
        """The entries of step k's result. Those that are new are entered in the graph."""
        step, item = self._steps[k], None
        if step["op"] == "getitem":
            item = step["arguments"]["index"]
            step = self._steps[step["arguments"]["self"]["step"]]
        name = name_of(step)
        if name in MOVES:
            carried, steering = _roles(step)
            if all(self._is_constant(j) for j in steering):
                moved = self._move(k, step, item)
                if all(self._steps[j]["type"] == step["type"] for j in carried):
                    return moved
                return self._enter(k, CONVERSION, {}, {"self": moved[..., None]})
        arguments = filled(step["arguments"], self._result)
        for key, number in _numbers(step).items():
            arguments[key] = np.array(self._literals[repr(number)][0], dtype=np.int32)
        settings = {key: value for key, value in arguments.items() if key in SETTINGS}
        return self._enter(k, name, settings, operands_of(name, arguments, self._steps[k]["shape"]))

    def _enter(self, k: int, name: str, settings: dict, operands: Operands) -> np.ndarray:
        """Give step k entries of its own, and work out what they depend on."""
        self._computed[k] = name, settings, operands
        own = slice(self.starts[k], self.starts[k + 1])
        found = together(self.dependence(operand).joined(-1) for operand in operands.values())
        shape = self._steps[k]["shape"]
        self._first[own], self._last[own] = (np.broadcast_to(end, shape).ravel() for end in found)
        found = Dependence(self._first[own], self._last[own])
        if name == "_softmax" and (found.first < found.last).any():
            # Attention is attention, even in the rows where a mask leaves it one position or two.
            found.first[:], found.last[:] = BEFORE, AFTER
        if self._steps[k]["type"] in INTEGERS and found.single.any():
            # Such as the test for a padding token that is not in the alphabet.
            fixed = found.single & self._sampler.same_for_all_letters(k)
            found.first[fixed], found.last[fixed] = AFTER, BEFORE
        return self._own(k)

    def _is_constant(self, k: int) -> bool:
        return bool(self.dependence(self._result(k)).constant.all())

    def _move(self, k: int, step: Step, item: int | None) -> np.ndarray:
        """Let PyTorch move the entries' numbers. What it fills in are new constants."""
        parameters = MOVES[name_of(step)].split()
        arguments, fills = {}, False
        for key, value in step["arguments"].items():
            if f"*{key}" not in parameters:
                arguments[key] = filled(value, self._sampler.integers)
            elif any(True for _ in sources(value)):
                arguments[key] = filled(value, lambda j: torch.from_numpy(self._result(j)))
            else:
                arguments[key], fills = FILLING, True
        result = call_operator(step, arguments, torch.int32)
        moved = (result if item is None else result[item]).numpy()
        return np.where(moved == FILLING, self._own(k), moved) if fills else moved


def _roles(move: Step) -> tuple[list[int], list[int]]:
    """The steps whose entries a move carries, and those that say where to."""
    parameters = MOVES[name_of(move)].split()
    arguments = move["arguments"]
    carried = [value for key, value in arguments.items() if f"*{key}" in parameters]
    steering = [value for key, value in arguments.items() if key in parameters]
    return list(sources(carried)), list(sources(steering))


def _originals(steps: list[Step]) -> list[int]:
    """For each step, the first that does the same. What is computed twice then has one number."""
    originals: list[int] = []
    first: dict[str, int] = {}
    for k, step in enumerate(steps):
        arguments = filled(step["arguments"], lambda j: {"step": originals[j]})
        is_stored = step["op"] == "constant"
        originals.append(
            k if is_stored else first.setdefault(repr(step | {"arguments": arguments}), k)
        )
    return originals


def _numbers(step: Step) -> dict[str, float]:
    """The plain numbers that a step computes with, by their keys."""
    arguments = filled(step["arguments"], result_of=lambda _: None)
    numbers = {key: value for key, value in arguments.items() if isinstance(value, int | float)}
    return {key: number for key, number in numbers.items() if key not in SETTINGS}


def _literals(steps: list[Step]) -> dict[str, tuple[int, float]]:
    """Each plain number of the program with its entry, by its repr, which NaN also equals."""
    numbers = {repr(number): number for step in steps for number in _numbers(step).values()}
    return {text: (entry, number) for entry, (text, number) in enumerate(numbers.items())}
