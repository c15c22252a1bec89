"""Decide whether rounding can explain the gap between a module's outputs and its trace's.

No fixed tolerance will do, since sharp attention magnifies an error, and a comparison may flip.
So the trace is run in the module's own floats, and then again with every operand moved by about as
much as rounding moves it. A gap is explained if those runs move that word's output nearly as far.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from notes_lib.pytorch.operators import MOVES
from notes_lib.pytorch.programs import (
    INEXACT,
    Runner,
    Step,
    call_operator,
    each_result,
    name_of,
    stored_array,
)
from notes_lib.pytorch.tracing import Trace

SHAKEN_RUNS = 24
MARGIN = 3  # how many times the movement in one of those runs a gap may be
LONG_SUM = 16  # units of rounding that a long sum may lose, in float32 or in float64


class Disagreement(NamedTuple):
    word: list[int]
    by_module: float
    by_trace: float


def unexplained(trace: Trace, words: np.ndarray, own: np.ndarray) -> Disagreement | None:
    """A word on which rounding cannot explain the module's `own` output, or None."""
    own = own.reshape(len(words), -1)
    # A fused operator may keep in float32 what the trace rounds to shorter floats, or overflows.
    runners = [Rounding(trace, widened=False), Rounding(trace, widened=True)]
    for runner in runners:
        is_open = ~_explained(runner, words, own)
        words, own = words[is_open.any(1)], own[is_open.any(1)]
        if not len(words):
            return None
    by_trace = runner.outputs(words[:1], shaken=False)[0]
    worst = np.argmax(is_open[is_open.any(1)][0])
    return Disagreement(words[0].tolist(), own[0, worst], by_trace[worst])


def _explained(runner: "Rounding", words: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each of the module's outputs, can rounding have taken it there from the runner's?"""
    plain = runner.outputs(words, shaken=False)
    explained = np.isclose(own, plain, rtol=runner.last_error, atol=0, equal_nan=True)
    for _ in range(SHAKEN_RUNS):
        rows = np.flatnonzero(~explained.all(1))
        if not len(rows):
            break
        shaken = runner.outputs(words[rows], shaken=True)
        with np.errstate(all="ignore"):  # infinities and NaN explain only their like
            gap = abs(own[rows] - plain[rows])
            reach = MARGIN * abs(shaken - plain[rows])
        explained[rows] |= np.isfinite(reach) & (gap <= reach)
        explained[rows] |= np.isclose(own[rows], shaken, rtol=0, atol=0, equal_nan=True)
    return explained


class Rounding(Runner):
    """Runs a trace in the module's own floats or, if `widened`, in the program's."""

    def __init__(self, trace: Trace, widened: bool) -> None:
        super().__init__(trace.program)
        self.widened = widened
        self.dtypes = {
            id(step): dtype for step, dtype in zip(self.steps, trace.dtypes, strict=True)
        }
        self.rounding = {id(self.steps[k]) for k in self.varying if _rounds(self.steps[k])}
        self.last_error = _relative_error(trace.dtypes[-1])
        self.random = np.random.default_rng(0)
        self.shaken = False

    def outputs(self, words: np.ndarray, shaken: bool) -> np.ndarray:
        """A row of logits for each word. If `shaken`, operands are moved anew on every call."""
        self.shaken = shaken
        return self.floats(words).reshape(len(words), -1)

    def in_torch(self, step: Step, arguments: dict) -> Any:
        own_dtype = self.dtypes[id(step)]
        dtype = self.types[step["type"]] if self.widened else own_dtype
        if step["op"] == "constant":
            return torch.from_numpy(stored_array(step)).to(dtype)
        if self.shaken and id(step) in self.rounding:
            error = _relative_error(own_dtype)
            arguments = {key: self._moved(value, error) for key, value in arguments.items()}
        return each_result(lambda tensor: tensor.to(dtype), call_operator(step, arguments, dtype))

    def _moved(self, x: Any, error: float) -> Any:
        """Change each entry of a tensor of floats at random, by up to this share of it.

        Small whole numbers stay, since they are letters, counts and masks, which come out exact.
        """
        if not (isinstance(x, Tensor) and x.is_floating_point()):
            return x
        shares = torch.from_numpy(self.random.uniform(-error, error, tuple(x.shape)))
        moved = (x.double() * (1 + shares)).to(x.dtype)
        is_exact = (x == x.round()) & (x.abs() < error**-0.5)
        return torch.where(is_exact | ~moved.isfinite(), x, moved)


def _rounds(step: Step) -> bool:
    """May the step round? Of those that only move entries, a cast may."""
    return step["type"] in INEXACT and (name_of(step) not in MOVES or name_of(step) == "_to_copy")


def _relative_error(dtype: torch.dtype) -> float:
    """How far one operator may err. Shorter floats than float32 are added up in float32."""
    if not (dtype.is_floating_point or dtype.is_complex):
        return 0
    unit = torch.finfo(dtype).eps
    return max(unit, LONG_SUM * min(unit, torch.finfo(torch.float32).eps))
