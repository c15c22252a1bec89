"""Small random blocks, each with its real numbers and an evaluator that shares no code with it.

The real numbers are flint's, with BITS bits, which is far finer than any allowance of the bound.
A *fuzzy* block has wide enclosures, and its real numbers lie at their very ends.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import arb

from notes_lib.model import curves
from notes_lib.model.block import Affine, Block, Gate, Neurons, Norm
from notes_lib.model.certified import precision
from notes_lib.model.enclosures import Enclosure

BITS = 500
CUBIC = 2.0**-6

reals = np.vectorize(lambda x: arb(float(x)), otypes=[object])
midpoints = np.vectorize(arb.mid, otypes=[object])


def sigmoid(x):
    return 1 / (1 + (-x).exp())


CURVES = {
    curves.RELU: lambda x: (x + abs(x)) / 2,
    curves.GELU: lambda x: x * (-x / arb(2).sqrt()).erfc() / 2,
    curves.SILU: lambda x: x * sigmoid(x),
    curves.SIGMOID: sigmoid,
    curves.swish(Enclosure.exact(CUBIC)): lambda x: x * sigmoid(x + CUBIC * x * x * x),
}
LAYOUTS = {  # after a ">", a stage or the logits read only the stage before
    "no stages": "logits",
    "no norm": "neurons logits",
    "only a norm": "norm >logits",
    "post-norm": "norm >neurons norm >logits",
    "pre-norm": "norm >neurons logits",
    "three norms": "norm >neurons norm >norm >logits",
    "gated": "norm >neurons gate norm >logits",
    "only a gate": "gate logits",
    "deep": "neurons >neurons >neurons logits",
    "past the norm": "neurons norm logits",
}


class Values(NamedTuple):
    """What a block computes, with a row for each word in lexicographic order. NaN is undefined."""

    heads: np.ndarray
    inputs: list  # of each stage
    outputs: list
    logits: np.ndarray  # two or more: a lone logit has a 0 before it
    divisors: np.ndarray  # of the last stage if it is a norm, or else ones


class RandomBlock:
    """`block` encloses the real numbers from which `values` are computed, on all the `words`."""

    def __init__(self, seed, n=None, letters=None, classes=None):
        self.rng = rng = np.random.default_rng(seed)
        sizes = self._pick([(1, 5), (2, 6), (3, 3), (3, 4), (4, 2), (4, 3), (6, 2)])
        self.n, self.letters = (n, letters) if n else sizes
        self.classes = classes or self._pick([2, 2, 2, 3, 4, 5])
        self.words = list(product(range(self.letters), repeat=self.n))
        self.layout = list(LAYOUTS)[seed % len(LAYOUTS)]
        self.is_whole = rng.random() < 0.15  # small integers give exact ties
        position = self._pick([None, int(rng.integers(self.n))]) if self.n > 1 else None
        self.readers = np.array([0 if position is None else w[position] for w in self.words])
        with precision(BITS):
            self._build(position)

    def with_logit_moved(self, answer, change):
        """The block in which this answer's logit is larger by a real number."""
        logits = self.block.logits
        changes = np.zeros(logits.bias.shape[1], dtype=object)
        if self.classes == 2:
            changes[0] = change if answer else -change
        else:
            changes[answer] = change
        moved = Enclosure.of_ball(reals(logits.bias.mid) + changes)
        bias = Enclosure(moved.mid, np.nextafter(moved.rad + logits.bias.rad, np.inf))
        return replace(self.block, logits=Affine(logits.weights, bias))

    def _pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def _draw(self, *shape):
        if self.is_whole:
            return self.rng.integers(-2, 3, shape).astype(float)
        return self.rng.normal(size=shape)

    def _build(self, position):
        weights, numerators, heads, size = self._attention(1 + self.readers.max())
        self._map_fuzz = self._pick([0, 0, 0, 1e-9, 1e-3])
        self._variables = heads
        self._sizes = np.full(heads.shape[1], size)
        stages, inputs, outputs = [], [], []
        reads_from = 0
        divisors = reals(np.ones(len(self.words)))
        *kinds, last = LAYOUTS[self.layout].split()
        for kind in kinds:
            make = getattr(self, f"_{kind.lstrip('>')}")
            stage, input, output, size = make(reads_from if kind.startswith(">") else 0)
            reads_from = len(self._sizes)
            stages.append(stage)
            inputs.append(input)
            outputs.append(midpoints(output))
            self._variables = np.hstack([self._variables, outputs[-1]])
            self._sizes = np.append(self._sizes, np.full(output.shape[1], size))
        if stages and isinstance(stages[-1], Norm):
            divisors = lengths(inputs[-1]) + stages[-1].offset
        affine, logits = self._logits(reads_from if last.startswith(">") else 0)
        self.block = Block(position, weights, numerators, tuple(stages), affine)
        self.values = Values(heads, inputs, outputs, logits, divisors)

    def _attention(self, readers):
        """The enclosed tables, the heads' real outputs, and roughly how large those are."""
        rng = self.rng
        heads, width = rng.integers(1, 4), rng.integers(1, 3)
        shape = readers, self.n, self.letters, heads
        variety = self._pick([1, 1, 1, 0.1, 0.1, 1e-3, 1e-8, 0])  # among a position's letters
        size = self._pick([1, 1, 1, 1, 1, 1e-3, 1e6, 1e-15, 1e12])
        self.score_range = self._pick([0, 1, 1, 5, 5, 50, 400, 2000])
        scores = variety * rng.random(shape) + (1 - variety) * rng.random(shape)[:, :, :1]
        values = variety * self._draw(*shape, width) + self._draw(readers, self.n, 1, heads, width)
        if rng.random() < 0.2:  # two letters are the same
            scores[:, :, 0], values[:, :, 0] = scores[:, :, -1], values[:, :, -1]
        scores -= scores.max(axis=(1, 2), keepdims=True)
        weights = np.vectorize(arb.exp)(reals(scores * self.score_range))
        if rng.random() < 0.25:
            is_masked = rng.random(shape) < 0.4
            is_masked[:, rng.integers(self.n)] &= rng.random() < 0.1  # then a head may be 0 / 0
            weights[is_masked] = arb(0)
        fuzz = self._pick([0, 0, 0, 1e-9, 1e-3])
        enclosed_numerators, numerators = self._enclosed(weights[..., None] * (size * values), fuzz)
        enclosed_weights, weights = self._enclosed(weights, fuzz)
        tokens = self.readers[:, None], np.arange(self.n), np.array(self.words)
        outputs = numerators[tokens].sum(axis=1) / weights[tokens].sum(axis=1)[..., None]
        outputs = midpoints(outputs.reshape(len(self.words), -1))
        return enclosed_weights, enclosed_numerators, outputs, size

    def _enclosed(self, numbers, fuzz):
        """An enclosure of about these numbers, and real numbers that lie in it."""
        enclosure = Enclosure.of_ball(numbers)
        if not fuzz:
            return enclosure, numbers
        rad = enclosure.rad + fuzz * abs(enclosure.mid)
        keeps_its_sign = abs(enclosure.mid) > 2 * rad
        moves = self.rng.choice([-1.0, 1.0], rad.shape) * rad * keeps_its_sign
        return Enclosure(enclosure.mid, rad), reals(enclosure.mid) + moves

    def _random_map(self, outputs, reads_from, scale):
        weights = self._draw(outputs, len(self._sizes)) / self._sizes
        weights[:, :reads_from] = 0
        bias = self._draw(1 + self.readers.max(), outputs) * self._pick([0, 1, 1, 4, 4])
        return scale * weights, scale * bias

    def _applied(self, weights, bias):
        """The enclosed map, and its real values on each word."""
        enclosed_weights, weights = self._enclosed(reals(weights), self._map_fuzz)
        enclosed_bias, bias = self._enclosed(reals(bias), self._map_fuzz)
        values = midpoints(self._variables @ weights.T + bias[self.readers])
        return Affine(enclosed_weights, enclosed_bias), values

    def _norm(self, reads_from):
        kind = self._pick(["layer", "layer", "rms", "offset", "bare"])
        scale = self._pick([1, 1, 1, 1, 1e-4, 1e5])
        weights, bias = self._random_map(self.rng.integers(1, 5), reads_from, scale)
        if kind == "layer":
            weights -= weights.mean(axis=0)
            bias -= bias.mean(axis=1, keepdims=True)
        epsilon = scale * self._pick([1e-6, 3e-3, 0.3, 2])
        if kind in ("layer", "rms"):
            weights = np.pad(weights, [(0, 1), (0, 0)])
            bias = np.pad(bias, [(0, 0), (0, 1)], constant_values=epsilon)
        offset = epsilon if kind == "offset" else 0.0
        affine, w = self._applied(weights, bias)
        return Norm(affine, offset), w, w / (lengths(w) + offset)[:, None], 1

    def _neurons(self, reads_from):
        curve = self._pick(list(CURVES))
        scale = self._pick([0.25, 1, 1, 1, 4, 16, 1e-9, 1e4])
        affine, x = self._applied(*self._random_map(self.rng.integers(1, 5), reads_from, scale))
        size = 1 if curve is curves.SIGMOID else scale
        return Neurons(affine, curve), x, np.vectorize(CURVES[curve])(x), size

    def _gate(self, reads_from):
        half = self.rng.integers(1, 4)
        scale = self._pick([1, 1, 1, 1e-5, 1e3])
        affine, x = self._applied(*self._random_map(2 * half, reads_from, scale))
        return Gate(affine), x, x[:, :half] * x[:, half:], scale**2

    def _logits(self, reads_from):
        outputs = 1 if self.classes == 2 else self.classes
        weights, bias = self._random_map(outputs, reads_from, 1)
        affine, logits = self._applied(weights, bias)
        if outputs == 1:
            logits = np.hstack([reals(np.zeros(logits.shape)), logits])
        return affine, logits


def lengths(rows):
    return np.vectorize(arb.sqrt)((rows * rows).sum(axis=1))


def leads_of(logits, answer):
    """By how much an answer's logit is above all the others, on each word."""
    return np.array([row[answer] - max(np.delete(row, answer)) for row in logits])
