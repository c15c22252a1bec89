"""Each stage of a block, trapped between linear functions of its input on some boxes.

`below(rows)` gives rows and constants on the stage's input, which lie below `rows` on its output.
Floats choose the axes and the slopes from `samples[box, word]` of the input. Any choice is sound.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.block import Gate, Neurons, Norm, Stage
from notes_lib.model.enclosures import Enclosure
from notes_lib.verification.blocks.ratios import plane_below_ratio
from notes_lib.verification.blocks.rounded import SLACK, TINY

POINTS = 9  # at which a curve is evaluated, where it bends
MAX_SKEW = 0.01


class Input(Protocol):
    """What is known about a stage's input on each box."""

    def least(self, rows: NDArray) -> NDArray:
        """A lower bound on each row times the input."""

    def ranges(self) -> tuple[NDArray, NDArray]:
        """A lower and an upper bound on each entry of the input."""


def dot(rows: NDArray, vectors: NDArray) -> NDArray:
    """Multiply `rows[box, k]` by `vectors[box]`."""
    return (rows @ vectors[..., None])[..., 0]


class NormPlanes:
    """Lemma 14.9. With τ = unit·w, the divisor ρ lies between τ + `under` and τ + `over`.

    It also lies between `low` and `high`. These are columns, with an entry for each box.
    """

    def __init__(self, norm: Norm, input: Input, samples: NDArray) -> None:
        self.input = input
        axes = _main_axes(samples)
        self.unit = axes[:, 0]
        least, negated_most = np.hsplit(input.least(np.hstack([axes, -axes])), 2)
        reach = np.maximum(abs(least), abs(negated_most))
        least_tau = least[:, :1]
        across = (reach[:, 1:] ** 2).sum(axis=1, keepdims=True)
        longest = np.sqrt(reach[:, :1] ** 2 + across)
        gap = np.sqrt(least_tau**2 + across) - least_tau
        allowance = (_skew(axes) + 8 * SLACK) * longest + SLACK * norm.offset + TINY
        self.under = norm.offset - allowance
        self.over = norm.offset + gap + allowance
        self.low = least_tau + self.under
        self.high = longest + norm.offset + allowance

    def below(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        """With c for a row, c·w / ρ is k + D / ρ, where D = c·w − kρ.

        No entry of w exceeds ρ, and Σ|unit·w| ≤ 1.01ρ by Cauchy-Schwarz. So apart from the tilt,
        each term is at most a few times Σ|c|.
        """
        k = dot(rows, self.unit)
        D, constant = self.cleared(rows, -k)
        tilt, drop = plane_below_ratio(self.input.least(D) + constant, self.low, self.high)
        on_input = D / self.high[..., None] + tilt[..., None] * self.unit[:, None]
        allowance = 16 * SLACK * abs(rows).sum(axis=2)
        return on_input, k + constant / self.high + tilt * self.under - drop - allowance

    def cleared(self, rows: NDArray, constants: NDArray) -> tuple[NDArray, NDArray]:
        """Rows and constants on the input that lie below ρ times these on the output."""
        allowance = 8 * SLACK * (abs(rows).sum(axis=2) + abs(constants)) * self.high + TINY
        lowest = np.minimum(constants * self.under, constants * self.over)
        return rows + constants[..., None] * self.unit[:, None], lowest - allowance


def _main_axes(samples: NDArray) -> NDArray:
    """Nearly orthonormal rows for each box: along the samples' mean, and then their main axes."""
    mean = samples.mean(axis=1)
    unit = mean / np.linalg.norm(mean, axis=1, keepdims=True)
    across = samples - dot(samples, unit)[..., None] * unit[:, None]
    across /= np.linalg.norm(across, axis=(1, 2), keepdims=True) + TINY
    spread = across.swapaxes(1, 2) @ across + 2 * unit[:, :, None] * unit[:, None]
    axes = np.linalg.eigh(np.nan_to_num(spread)).eigenvectors.swapaxes(1, 2)[:, ::-1]
    return axes * np.where(dot(axes[:, :1], unit) < 0, -1, 1)[..., None]


def _skew(axes: NDArray) -> NDArray:
    """An η such that each vector's length is 1 ± η times its length in these axes; or NaN.

    The eigenvalues of QQᵀ, and so of QᵀQ, are within the largest row sum of |QQᵀ − I| of 1.
    """
    size = axes.shape[1]
    off = abs(axes @ axes.swapaxes(1, 2) - np.eye(size)).sum(axis=2).max(axis=1, keepdims=True)
    return np.where(off < MAX_SKEW, off + 2 * SLACK * size, np.nan)


class NeuronLines:
    """Each neuron lies above a line of slope `down`, and below a line of slope `up`."""

    def __init__(self, neurons: Neurons, input: Input, samples: NDArray) -> None:
        curve = neurons.curve
        low, high = input.ranges()
        # The curve is within `error` of the polygon through the points (x, y). A chord misses by
        # at most curvature·step² / 8 where the curve bends, and by twice the tail elsewhere.
        first, last = (np.clip(end, low, high) for end in (-curve.reach, curve.reach))
        bent = np.linspace(first, last, POINTS if curve.reach else 1)
        x = np.concatenate([[low], bent, [high]])
        y = curve(Enclosure.exact(x))
        step = abs(np.diff(bent, axis=0)).max(axis=0, initial=0)
        has_tail = (low < first) | (last < high)
        error = curve.curvature * step**2 / 8 + 2 * curve.tail * has_tail + y.rad.max(axis=0)
        error += 16 * SLACK * (np.maximum(abs(low), abs(high)) + 1 + error)

        mean, spread = samples.mean(axis=1), samples.std(axis=1) + 1e-6
        usual = np.array([mean - spread, mean + spread])
        self.down = _slope(usual, curve(Enclosure.exact(usual)).mid)
        self.up = _slope(x, y.mid)
        self.under = (y.mid - self.down * x).min(axis=0) - error
        self.over = (y.mid - self.up * x).max(axis=0) + error

    def below(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        plus, minus = np.maximum(rows, 0), np.minimum(rows, 0)
        on_input = plus * self.down[:, None] + minus * self.up[:, None]
        return on_input, dot(plus, self.under) + dot(minus, self.over) - TINY


def _slope(x: NDArray, y: NDArray) -> NDArray:
    """The slope from the first point to the last, kept between -2 and 2."""
    return np.fmin(np.fmax((y[-1] - y[0]) / (x[-1] - x[0]), -2), 2)


class GatePlanes:
    """If x is within r of a, and y within s of b, then xy is within rs of bx + ay − ab."""

    def __init__(self, gate: Gate, input: Input, samples: NDArray) -> None:
        ranges = Enclosure.between(*input.ranges())
        self.a, self.b = np.hsplit(ranges.mid, 2)
        r, s = np.hsplit(ranges.rad, 2)
        self.error = r * s + 8 * SLACK * (abs(self.a) + r) * (abs(self.b) + s) + TINY

    def below(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        on_input = np.concatenate([rows * self.b[:, None], rows * self.a[:, None]], axis=2)
        return on_input, -dot(rows, self.a * self.b) - dot(abs(rows), self.error) - TINY


Trapped = NormPlanes | NeuronLines | GatePlanes


def trapped(stage: Stage, input: Input, samples: NDArray) -> Trapped:
    match stage:
        case Norm():
            return NormPlanes(stage, input, samples)
        case Neurons():
            return NeuronLines(stage, input, samples)
        case Gate():
            return GatePlanes(stage, input, samples)
