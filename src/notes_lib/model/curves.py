"""The activations that a block may have, with what `verify` must know to trap one between lines."""

from collections.abc import Callable
from dataclasses import dataclass

from notes_lib.model.elementary import gelu, relu, sigmoid
from notes_lib.model.enclosures import Enclosure

MAX_CUBIC = 0.02


@dataclass(frozen=True)
class Curve:
    """A function f with |f(x)| ≤ |x| + 1, which bends only between -reach and reach.

    There, |f''| is at most `curvature`. On either side, f is within `tail` of a straight line.
    """

    name: str
    function: Callable[[Enclosure], Enclosure]
    reach: float
    curvature: float
    tail: float

    def __call__(self, x: Enclosure) -> Enclosure:
        return self.function(x)


def swish(cubic: Enclosure) -> Curve:
    """x·sigmoid(x + cubic·x³), which is the GELU's approximation by tanh, rescaled."""
    if not (cubic.mid >= cubic.rad and cubic.high <= MAX_CUBIC):
        raise ValueError(f"the cubic term must be from 0 to {MAX_CUBIC}")
    return Curve(
        "GELU", lambda x: x * sigmoid(x + x * x * x * cubic), reach=8, curvature=0.51, tail=0.003
    )


RELU = Curve("ReLU", relu, reach=0, curvature=0, tail=0)
GELU = Curve("GELU", gelu, reach=4, curvature=0.8, tail=0.00013)
SILU = Curve("SiLU", lambda x: x * sigmoid(x), reach=8, curvature=0.51, tail=0.003)
SIGMOID = Curve("sigmoid", sigmoid, reach=8, curvature=0.1, tail=0.00034)
