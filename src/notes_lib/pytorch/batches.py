"""Running a traced model on many words at once, with rigorous bounds on all rounding.

It encloses the same real function as `Runner.balls`, at a few times the cost of plain floats.
batch_operators.py does the arithmetic, and batch_moves.py moves entries about.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from flint import acb

from notes_lib.model.certified import precision
from notes_lib.model.enclosures import Enclosure, as_enclosure, concatenate
from notes_lib.pytorch import ImportedModel, batch_moves, batch_operators
from notes_lib.pytorch.batch_costs import nanoseconds
from notes_lib.pytorch.batch_moves import (
    IN_ORDER,
    VIEWS,
    Value,
    as_numbers,
    reshaped,
    shape_of,
    with_rank,
)
from notes_lib.pytorch.batch_operators import ARITHMETIC, BITS, UNKNOWN, ZERO, Complex
from notes_lib.pytorch.exact_cases import Choice, where
from notes_lib.pytorch.operators import MOVES, SETTINGS
from notes_lib.pytorch.programs import (
    INEXACT,
    Step,
    each_result,
    filled,
    name_of,
    perform,
    size_of,
    stored_array,
)

CHUNK_ENTRIES = 2**16  # in one step's result, so that it stays in the processor's cache
MAX_CHUNK_ENTRIES = 2**24  # in the results of all steps together


class Trace(NamedTuple):
    """Every step's result on some words, by the step's number.

    A value has a first axis of words and then the step's shape. That axis may have length 1 if all
    words share the value. It is an Enclosure for a real step, a Complex with the enclosures `real`
    and `imag` for a complex one, and otherwise an array. A step with several results has a list.

    `close` holds only the steps that turned reals into booleans or integers and met a close call.
    It marks the entries that are guesses, and nothing computed from those can be trusted. Any
    other close call, as in a floor, gives an unknown entry, as an undefined value does.
    """

    values: dict[int, Any]
    close: dict[int, np.ndarray]


class Batches:
    """Certifies many words of an imported model at once.

    Words are the rows of an int64 array of letters. `logits` encloses their logits, and `trace`
    gives every step's result. `microseconds` estimates what `logits` takes for each of many words.

    >>> from notes_lib.pytorch import from_torch
    >>> T = from_torch(lambda words: words.float().mean(1) - 0.5, n=4, alphabet=[0, 1])
    >>> logits = Batches(T).logits(np.array([[0, 1, 1, 1], [0, 1, 1, 0]]))
    >>> (logits.low > 0).tolist(), (logits.high <= 0).tolist()
    ([[True], [False]], [[False], [True]])
    """

    def __init__(self, T: ImportedModel) -> None:
        self._runner = T.runner
        self._steps: list[Step] = self._runner.steps
        self._on_integers = {id(step) for step in self._steps if self._runner.on_integers(step)}
        self._shared = self._shared_values()
        self._to_run = [k for k in range(1, len(self._steps)) if k not in self._shared]

        sizes = [size_of(self._steps[k]) for k in self._runner.varying]
        self._chunk = max(1, min(CHUNK_ENTRIES // max(sizes), MAX_CHUNK_ENTRIES // sum(sizes)))
        costs = (
            nanoseconds(self._steps, self._steps[k], self._shared, self._chunk)
            for k in self._to_run
        )
        self.microseconds = sum(costs) / 1000

    def logits(self, words: np.ndarray) -> Enclosure:
        """Enclose the logits, in the shape (words, 1), or (words, classes).

        They are unknown for a word that meets a close call or an undefined value, or on which the
        model fails. Ask `T(word)` about such a word.
        """
        nothing = np.zeros((0, size_of(self._steps[-1])))
        starts = range(0, len(words), self._chunk)
        chunks = [self._chunk_logits(words[start : start + self._chunk]) for start in starts]
        return concatenate([nothing, *chunks], axis=0)

    def trace(self, words: np.ndarray) -> Trace:
        """Every step's result on a few words. If the model fails on one, that is a ValueError."""
        trace = self._start(words)
        for _ in self._run(trace):
            pass
        return trace

    def _chunk_logits(self, words: np.ndarray) -> Enclosure:
        """Enclose the logits of one chunk. If the model fails, halve it to find the words."""
        trace = self._start(words)
        count = size_of(self._steps[-1])
        try:
            for k in self._run(trace):
                for j in self._runner.sources[k]:
                    if self._runner.last_use[j] == k:
                        trace.values.pop(j, None)
        except ModelFails:
            if len(words) == 1:
                return Enclosure.exact(np.full((1, count), math.nan))
            return concatenate(list(map(self._chunk_logits, np.array_split(words, 2))), axis=0)
        logits = as_enclosure(reshaped(trace.values[len(self._steps) - 1], [count]))
        unsure = np.zeros((len(words), count), dtype=bool)
        for close in trace.close.values():
            unsure |= close.reshape(len(close), -1).any(1, keepdims=True)
        return where(unsure, UNKNOWN, logits)

    def _start(self, words: np.ndarray) -> Trace:
        return Trace({0: words[:, None], **self._shared}, {})

    def _run(self, trace: Trace) -> Iterator[int]:
        """Add each remaining step's result to the trace, and then yield its number."""
        for k in self._to_run:
            self._add_step(k, trace)
            yield k

    @np.errstate(all="ignore")
    def _add_step(self, k: int, trace: Trace) -> None:
        step = self._steps[k]
        arguments = filled(step["arguments"], trace.values.__getitem__)
        try:
            result = self._compute(step, arguments)
            if step["shape"] is not None:
                result = self._as_type(step, result)
        except (IndexError, RuntimeError) as error:
            raise ModelFails(f"the model fails in aten.{step['op']}: {error}") from error
        if isinstance(result, Choice):
            if result.close.any():
                trace.close[k] = reshaped(result.close, step["shape"])
            result = result.values
        trace.values[k] = result if step["shape"] is None else reshaped(result, step["shape"])

    def _compute(self, step: Step, arguments: dict) -> Any:
        """Compute one step, apart from giving the result its type and shape."""
        name = name_of(step)
        if name == "constant":
            return _from_array(stored_array(step)[None])
        if name == "getitem":
            return arguments["self"][arguments["index"]]
        if name in IN_ORDER or name in VIEWS:
            return batch_moves.view(step, arguments)
        if id(step) in self._on_integers:
            if name == "embedding":
                _require_rows(arguments["weight"], arguments["indices"])
            return batch_moves.for_each_word(partial(self._runner.in_torch, step), arguments)
        if name in MOVES:
            return batch_moves.move(step, arguments)
        return _calculate(name, arguments)

    def _as_type(self, step: Step, result: Any) -> Any:
        """Give a result the step's type. From reals to integers, that makes a Choice."""
        kind = step["type"]
        if isinstance(result, Choice):
            return result
        if isinstance(result, Complex):
            if kind != "complex":
                raise RuntimeError("it drops an imaginary part")
            return result
        if kind in INEXACT:
            real = as_enclosure(result)
            return real if kind == "real" else batch_operators.as_complex(real)
        if isinstance(result, np.ndarray):
            return result.astype(kind, copy=False)
        return batch_operators.differ(result, ZERO) if kind == "bool" else _integers(result, kind)

    def _shared_values(self) -> dict[int, Any]:
        """The results of the steps that do not depend on the word, as far as they are sure.

        Those that compute with reals are left to flint, which is sharper and keeps more exact.
        """
        fixed = [k for k in range(len(self._steps)) if k not in self._runner.varying]
        computed = {k for k in fixed if self._computes_with_reals(self._steps[k])}
        balls = self._balls(computed)
        trace = Trace({}, {})
        for k in fixed:
            if k in computed:
                if k in balls:
                    trace.values[k] = each_result(_from_balls, balls[k])
            elif all(j in trace.values for j in self._runner.sources[k]):
                self._add_step(k, trace)
        return trace.values

    def _computes_with_reals(self, step: Step) -> bool:
        only_moves = name_of(step) in MOVES and step["type"] in INEXACT
        only_holds = step["op"] in ("constant", "getitem")
        return not (only_moves or only_holds or id(step) in self._on_integers)

    def _balls(self, wanted: set[int]) -> dict[int, Any]:
        """Compute some fixed steps and their sources in balls, but none that meets a close call."""
        balls: dict[int, Any] = {}
        with precision(BITS), np.errstate(all="ignore"):
            for k in sorted(self._runner.ancestors(wanted)):
                if all(j in balls for j in self._runner.sources[k]):
                    arguments = filled(self._steps[k]["arguments"], balls.__getitem__)
                    with suppress(ValueError):
                        balls[k] = perform(self._runner.in_balls, self._steps[k], arguments)
        return balls


class ModelFails(ValueError):
    """PyTorch refuses a step on some word, as when an index is out of range."""


def _require_rows(table: np.ndarray, indices: np.ndarray) -> None:
    """Check an embedding's indices. Beyond a word's own table, torch.vmap reads the next word's."""
    if ((indices < 0) | (indices >= table.shape[1])).any():
        raise IndexError("an index is out of range")


def _calculate(name: str, arguments: dict) -> Any:
    """Compute a step of ARITHMETIC, once its numbers are enclosures with equally many axes."""
    numbers = {
        key: as_numbers(x) for key, x in arguments.items() if x is not None and key not in SETTINGS
    }
    rank = max(1, *(len(shape_of(x)) - 1 for x in numbers.values()))
    aligned = {key: with_rank(x, rank) for key, x in numbers.items()}
    return ARITHMETIC[name](**arguments | aligned)


def _integers(x: Enclosure, kind: str) -> Choice:
    """Round towards zero. An entry that is not sure, or does not fit, is a close call."""
    whole = batch_operators.trunc(x).mid
    limits = np.iinfo(kind)
    fits = (float(limits.min) <= whole) & (whole < float(limits.max + 1))
    return Choice(np.where(fits, whole, 0).astype(kind), ~fits)


def _from_array(array: np.ndarray) -> Value:
    if array.dtype.kind == "c":
        return Complex(Enclosure.exact(array.real), Enclosure.exact(array.imag))
    return Enclosure.exact(array) if array.dtype.kind == "f" else array


def _from_balls(result: Any) -> Value:
    """A result of the ball interpreter as a value that all words share."""
    if isinstance(result, torch.Tensor):
        return result.numpy()[None]
    balls = result[None]
    if not any(isinstance(ball, acb) for ball in balls.flat[:1]):
        return Enclosure.of_ball(balls)
    real, imag = np.frompyfunc(lambda z: (z.real, z.imag), 1, 2)(balls)
    return Complex(Enclosure.of_ball(real), Enclosure.of_ball(imag))
