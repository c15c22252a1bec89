"""A baseline for `verify` on a stock block: the same bounds, in their plainest form.

It takes one set of words at a time, in float64 with no allowance for rounding, and treats the
norm's ε roughly. So it proves nothing, and only shows what a simple search costs.

Most functions here take a matrix of `rows`, each of them a linear function of some vector in the
block, and give a lower bound of each on a set of words.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from _block_models import HEADS, Recipe, StockBlock
from numpy.typing import NDArray

EPSILON = 1e-5  # of a layer norm
SAMPLES = 48  # words of each set, which choose the centres, axes and slopes
GRID = 128  # intervals on which GELU is compared with a line
CURVATURE = 0.8  # at least the size of GELU's second derivative

Least = Callable[[NDArray], NDArray]
rng = np.random.default_rng(0)


def plus(x: NDArray) -> NDArray:
    return np.maximum(x, 0)


def minus(x: NDArray) -> NDArray:
    return np.minimum(x, 0)


def gelu(x: NDArray) -> NDArray:
    return torch.nn.functional.gelu(torch.from_numpy(x)).numpy()


def least_ratio(D: NDArray, low: NDArray, high: NDArray) -> NDArray:
    """The least value of D / p, for p in [low, high]."""
    return minus(D) / low + plus(D) / high


def chord(D_low: NDArray, D_high: NDArray, low: NDArray, high: NDArray) -> tuple[NDArray, NDArray]:
    """The slope and offset of a line below D / p, for D in [D_low, D_high] and p in [low, high]."""
    left = least_ratio(D_low, low, high)
    right = least_ratio(D_high, low, high)
    run = D_high - D_low
    slope = np.where(run > 1e-12, (right - left) / np.maximum(run, 1e-12), 1 / low)
    return slope, np.minimum(left - slope * D_low, right - slope * D_high)


def ranges(least: Least, rows: NDArray) -> tuple[NDArray, NDArray]:
    """A lower and an upper bound of each row."""
    found = least(np.vstack([rows, -rows]))
    return found[: len(rows)], -found[len(rows) :]


class Words:
    """The words with `allowed[i, a]` that the automaton `step[state, a]` takes from 0 to `end`."""

    def __init__(self, allowed: NDArray, step: NDArray | None = None, end: int = 0) -> None:
        self.allowed = allowed
        self.step = np.zeros((1, allowed.shape[1]), int) if step is None else step
        self.end = end
        self.ways = [np.arange(len(self.step)) == end]  # to the end, by position and state
        for row in allowed[::-1]:
            self.ways.insert(0, (self.ways[0][self.step] * row).sum(1, dtype=float))
        self.size = self.ways[0][0]

    def narrowed(self, i: int, letters: NDArray) -> "Words":
        allowed = self.allowed.copy()
        allowed[i] = False
        allowed[i, letters] = True
        return Words(allowed, self.step, self.end)

    def sample(self, count: int) -> NDArray:
        state = np.zeros(count, int)
        letters = []
        for row, ways in zip(self.allowed, self.ways[1:], strict=True):
            odds = (ways[self.step[state]] * row).cumsum(1)
            letters.append((odds <= rng.random((count, 1)) * odds[:, -1:]).sum(1))
            state = self.step[state, letters[-1]]
        return np.array(letters).T

    def least(self, cost: NDArray) -> NDArray:
        """The least sum of `cost[i, a, ...]` along a word, which is a shortest path."""
        if len(self.step) == 1:
            return sum(cost[i, row].min(0) for i, row in enumerate(self.allowed))
        best = np.full((len(self.step), *cost.shape[2:]), np.inf)
        best[self.end] = 0
        for i in reversed(range(len(cost))):
            letters = np.flatnonzero(self.allowed[i])
            best = (best[self.step[:, letters]] + cost[i, letters]).min(1)
        return best[0]


class Layer(NamedTuple):
    """The weights of a linear layer or of a layer norm."""

    weight: NDArray
    bias: NDArray

    @staticmethod
    def of(module: torch.nn.Module) -> "Layer":
        return Layer(module.weight.numpy(), module.bias.numpy())

    def linear(self, x: NDArray) -> NDArray:
        return x @ self.weight.T + self.bias

    def norm(self, x: NDArray) -> NDArray:
        x = x - x.mean(1, keepdims=True)
        return x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * self.weight + self.bias


class Trace(NamedTuple):
    """The vectors that the block computes, with a row for each word."""

    heads: NDArray
    z: NDArray  # after attention
    neurons: NDArray  # before their activation
    t: NDArray  # before the last norm
    logits: NDArray


class Block:
    """A stock block in float64. A head gives letter a at position i the weight `e[i, a, head]`."""

    def __init__(self, module: StockBlock, recipe: Recipe) -> None:
        layer = module.double().layer
        scores, values = (table.numpy() for table in module.tables())
        weights = np.exp(scores - scores.max(0))
        self.e = weights[:-1].reshape(recipe.n, recipe.letters, HEADS)
        self.v = values[:-1].reshape(*self.e.shape, -1)
        self.e_cls = weights[-1]
        self.v_cls = values[-1]
        projection = Layer.of(layer.self_attn.out_proj)
        self.mix = projection.weight.reshape(-1, *self.v_cls.shape)
        self.z0 = module.cls.numpy() + projection.bias
        self.norm_first = layer.norm_first
        self.first_norm = Layer.of(layer.norm2 if self.norm_first else layer.norm1)
        self.last_norm = Layer.of(module.last if self.norm_first else layer.norm2)
        self.up = Layer.of(layer.linear1)
        self.down = Layer.of(layer.linear2)
        self.out = Layer.of(module.out)
        self.activation = gelu if recipe.style == "gpt" else plus

    def run(self, words: NDArray) -> Trace:
        tokens = np.arange(len(self.e)), words
        e, v = self.e[tokens], self.v[tokens]
        sums = (e[..., None] * v).sum(1) + self.e_cls[:, None] * self.v_cls
        heads = sums / (e.sum(1) + self.e_cls)[..., None]
        z = self.z0 + np.einsum("dhk,bhk->bd", self.mix, heads)
        u = self.first_norm.norm(z)
        neurons = self.up.linear(u)
        t = (z if self.norm_first else u) + self.down.linear(self.activation(neurons))
        return Trace(heads, z, neurons, t, self.out.linear(self.last_norm.norm(t)))


class Attention:
    """Bounds on z. Each head's output is its value at the `centre`, plus a ratio D / p of sums."""

    def __init__(self, block: Block, words: Words, centre: NDArray) -> None:
        self.block = block
        self.words = words
        self.centre = centre
        self.low = (block.e_cls + words.least(block.e))[:, None]
        self.high = (block.e_cls - words.least(-block.e))[:, None]

    def least(self, rows: NDArray) -> NDArray:
        block = self.block
        least = self.words.least
        mix = np.einsum("fd,dhk->hkf", rows, block.mix)
        by_head = block.v.transpose(2, 0, 1, 3).reshape(HEADS, -1, block.v.shape[-1]) @ mix
        values = by_head.transpose(1, 0, 2).reshape(*block.e.shape, -1)
        value_cls = np.einsum("hk,hkf->hf", block.v_cls, mix)
        e, e_cls = block.e[..., None], block.e_cls[:, None]

        # All heads together: their chords add up to one sum.
        k = np.einsum("hk,hkf->hf", self.centre, mix)
        D = e * (values - k)
        D_cls = e_cls * (value_cls - k)
        D_low = D_cls + least(D)
        slope, offset = chord(D_low, D_cls - least(-D), self.low, self.high)
        together = (k + offset + slope * D_cls).sum(0) + least((slope * D).sum(2))

        # Each head alone: a mean is at least its least term, and a Newton step tightens that.
        is_allowed = self.words.allowed[:, :, None, None]
        floor = np.minimum(value_cls, np.where(is_allowed, values, np.inf).min((0, 1)))
        floor += plus(e_cls * (value_cls - floor) + least(e * (values - floor))) / self.high
        apart = np.maximum(floor, k + least_ratio(D_low, self.low, self.high)).sum(0)
        return rows @ block.z0 + np.maximum(together, apart)


class Norm:
    """Bounds on a layer norm, whose root lies between its tangent and that tangent plus `gap`."""

    def __init__(self, layer: Layer, least_input: Least, samples: NDArray) -> None:
        d = samples.shape[1]
        self.layer = layer
        self.least_input = least_input
        self.centring = np.eye(d) - 1 / d
        self.centre = samples.mean(0) @ self.centring
        self.root = np.sqrt(self.centre @ self.centre / d + EPSILON)
        self.tangent = self.centre / d / self.root
        self.constant = EPSILON / self.root

        lows, highs = ranges(least_input, np.vstack([self._axes(samples), self.tangent]))
        across = (np.maximum(-lows[:-1], highs[:-1]) ** 2).sum() / d + EPSILON  # a squared length
        bottom = lows[-1] + self.constant
        top = highs[-1] + self.constant
        self.low = max(bottom, np.sqrt(EPSILON))
        self.high = np.sqrt(max(top, -lows[-1]) ** 2 + across)
        self.gap = np.sqrt(bottom**2 + across) - bottom

    def least(self, rows: NDArray) -> NDArray:
        k, D, D_constant = self._deviation(rows)
        return k + least_ratio(self.least_input(D) + D_constant, self.low, self.high)

    def back(self, rows: NDArray) -> tuple[NDArray, NDArray]:
        """Rows on the norm's input, and constants, that lie below these rows on its output."""
        k, D, D_constant = self._deviation(rows)
        lows, highs = ranges(self.least_input, D)
        slope, offset = chord(lows + D_constant, highs + D_constant, self.low, self.high)
        return slope[:, None] * D, k + offset + slope * D_constant

    def least_times_root(self, rows: NDArray, constants: NDArray) -> NDArray:
        """A lower bound of (rows · output + constants) × the root, which has the same sign."""
        b = constants + rows @ self.layer.bias
        on_input = (rows * self.layer.weight) @ self.centring + np.outer(b, self.tangent)
        return self.least_input(on_input) + b * self.constant + minus(b) * self.gap

    def _axes(self, samples: NDArray) -> NDArray:
        """The samples' main axes, at right angles to the centre and to the all-ones vector."""
        across = self.centring - np.outer(self.centre, self.centre) / (self.centre @ self.centre)
        spread = samples - samples.mean(0) + 1e-9 * rng.normal(size=samples.shape)
        return np.linalg.svd(spread @ across).Vh[:-2]

    def _deviation(self, rows: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Each row is at least k + (D · input + a constant) / the root. Gives those three."""
        A = (rows * self.layer.weight) @ self.centring
        k = A @ self.centre / self.root
        D = A - np.outer(k, self.tangent)
        return k + rows @ self.layer.bias, D, -k * self.constant - plus(k) * self.gap


class Line(NamedTuple):
    slope: NDArray
    offset: NDArray


def relu_lines(low: NDArray, high: NDArray, samples: NDArray) -> tuple[Line, Line]:
    """A line below each neuron on its range, and one above."""
    slope = (plus(high) - plus(low)) / (high - low)
    usual_slope = np.where(low * high < 0, (samples > 0).mean(0), slope)
    return Line(usual_slope, np.zeros_like(low)), Line(slope, plus(low) - slope * low)


def gelu_lines(low: NDArray, high: NDArray, samples: NDArray) -> tuple[Line, Line]:
    """A line below each neuron on its range, and one above."""
    grid = np.linspace(low, high, GRID + 1)
    curve = gelu(grid)
    spare = CURVATURE * ((high - low) / GRID) ** 2 / 8
    slope = (curve[-1] - curve[0]) / (high - low)
    usual_slope = ((gelu(samples + 1e-4) - gelu(samples)) / 1e-4).mean(0)
    below = Line(usual_slope, (curve - usual_slope * grid).min(0) - spare)
    return below, Line(slope, (curve - slope * grid).max(0) + spare)


def seems_right(block: Block, words: Words, answer: int, trace: Trace) -> bool:
    """Do the bounds put this answer's logit above all others, on every word of the set?"""
    attention = Attention(block, words, trace.heads.mean(0))
    first_norm = Norm(block.first_norm, attention.least, trace.z)
    low, high = (bound + block.up.bias for bound in ranges(first_norm.least, block.up.weight))
    lines = gelu_lines if block.activation is gelu else relu_lines
    below, above = lines(low, np.maximum(high, low + 1e-9), trace.neurons)

    def least_on_t(rows: NDArray) -> NDArray:
        on_neurons = rows @ block.down.weight
        rising, falling = plus(on_neurons), minus(on_neurons)
        slopes = rising * below.slope + falling * above.slope
        constants = rising @ below.offset + falling @ above.offset
        constants += rows @ block.down.bias + slopes @ block.up.bias
        on_norm = slopes @ block.up.weight
        if block.norm_first:
            on_z, offsets = first_norm.back(on_norm)
            on_z += rows
        else:
            on_z, offsets = first_norm.back(on_norm + rows)
        return attention.least(on_z) + constants + offsets

    weight, bias = block.out
    others = np.arange(len(bias)) != answer
    last_norm = Norm(block.last_norm, least_on_t, trace.t)
    leads = last_norm.least_times_root(weight[answer] - weight[others], bias[answer] - bias[others])
    return leads.min() > 0


def halves(block: Block, words: Words, trace: Trace) -> list[Words]:
    """Split where the letters move z most, at the best cut along their main direction."""
    rows = list(enumerate(words.allowed))
    total = block.e_cls + sum(block.e[i, row].mean(0) for i, row in rows)
    pulls = (block.e / total)[..., None] * (block.v - trace.heads.mean(0))
    moves = pulls.reshape(*words.allowed.shape, -1) @ block.mix.reshape(len(block.mix), -1).T
    centred = {i: moves[i, row] - moves[i, row].mean(0) for i, row in rows if row.sum() > 1}
    i = max(centred, key=lambda i: (centred[i] ** 2).sum(1).max())

    along = centred[i] @ np.linalg.svd(centred[i], full_matrices=False).Vh[0]
    letters = np.flatnonzero(words.allowed[i])[np.argsort(along)]
    along.sort()
    cut = 1 + np.maximum(along[:-1] - along[0], along[-1] - along[1:]).argmin()
    return [words.narrowed(i, letters[:cut]), words.narrowed(i, letters[cut:])]


Cases = Iterator[tuple[Words, int]]  # sets that hold every word once, each with the task's answer


def comp_cases(everything: Words, letters: NDArray) -> Cases:
    yield everything.narrowed(0, letters[:1]), 1
    for j in letters[1:]:
        pointing = everything.narrowed(0, letters[[j]])
        yield pointing.narrowed(j, letters[1:]), 0
        yield pointing.narrowed(j, letters[:1]), 1


def ends_cases(everything: Words, letters: NDArray) -> Cases:
    for first in letters:
        beginning = everything.narrowed(0, letters[[first]])
        yield beginning.narrowed(-1, letters[letters != first]), 0
        yield beginning.narrowed(-1, letters[[first]]), 1


def majority_cases(everything: Words, letters: NDArray) -> Cases:
    n = len(everything.allowed)
    counting = np.minimum(np.arange(n + 1)[:, None] + letters, n)
    for ones in range(n + 1):
        yield Words(everything.allowed, counting, ones), int(2 * ones > n)


def maximum_cases(everything: Words, letters: NDArray) -> Cases:
    for top in letters:
        has_seen_top = np.array([letters == top, np.ones_like(letters)])
        yield Words(everything.allowed & (letters <= top), has_seen_top, 1), top


CASES = {
    "comp": comp_cases,
    "ends": ends_cases,
    "majority": majority_cases,
    "maximum": maximum_cases,
}


class Outcome(NamedTuple):
    status: str  # "correct", "wrong" or "undecided"
    sets: int
    share: float  # of all words, that the search has settled
    word: tuple[int, ...] | None = None


def search(module: StockBlock, recipe: Recipe, seconds: float) -> Outcome:
    """Search depth first, for at most so many seconds of CPU."""
    deadline = time.process_time() + seconds
    block = Block(module, recipe)
    everything = Words(np.ones((recipe.n, recipe.letters), bool))
    stack = list(CASES[recipe.task](everything, np.arange(recipe.letters)))
    assert np.isclose(sum(words.size for words, _ in stack), everything.size, rtol=1e-9)
    sets = 0
    share = 0.0
    while stack and time.process_time() < deadline:
        words, answer = stack.pop()
        if not words.size:
            continue
        sets += 1
        sample = words.sample(SAMPLES)
        trace = block.run(sample)
        is_wrong = trace.logits.argmax(1) != answer
        if is_wrong.any():
            return Outcome("wrong", sets, share, tuple(sample[is_wrong.argmax()].tolist()))
        if words.size == 1 or seems_right(block, words, answer, trace):
            share += words.size / everything.size
        else:
            stack += [(half, answer) for half in halves(block, words, trace)]
    return Outcome("undecided" if stack else "correct", sets, share)
