"""Whether a `Block` is wired as the proof of Theorem 13.6 needs, and the sizes that it counts.

The proof follows the heads' outputs z through a norm u, ReLU layers, a gate and a last norm, any of
which may be missing. What it needs is this. Once the earlier neurons are fixed as on or off, the
input of a layer or of the gate is affine in u. What comes after them may read z as well, which is
pre-norm. If there is a last norm, the answer reads nothing else.
"""

from typing import NamedTuple

import numpy as np

from notes_lib.model.block import Affine, Block, Gate, Neurons, Norm, Stage


class NotCovered(Exception):
    """No theorem of the book applies. The message says why."""


class BlockSizes(NamedTuple):
    """A block, as Theorem 13.6 sees it."""

    d: int  # the coordinates of all the heads' values
    heads: int
    widths: list[int]
    norms: int
    is_pre_norm: bool
    gated: bool


def sizes_of(block: Block) -> BlockSizes:
    """Read the sizes of a block with one logit, or raise NotCovered."""
    *_, heads, coordinates = block.numerators.shape
    d = heads * coordinates
    for stage in block.stages:
        _require_algebraic(stage)
    _require_a_token_for_each_head(block)
    middle = list(block.stages)
    first_norm = middle.pop(0) if middle and isinstance(middle[0], Norm) else None
    last_norm = middle.pop() if middle and isinstance(middle[-1], Norm) else None
    norms = sum(isinstance(stage, Norm) for stage in block.stages)
    if norms > 2:
        raise NotCovered(f"the model has {norms} norms after attention, and a block has two")
    if any(isinstance(stage, Norm) for stage in middle):
        raise NotCovered("the model has a hidden layer or a norm after its block's last norm")
    if first_norm and any(_reads_any(stage.input, d) for stage in middle):
        raise NotCovered("the model's neurons read the heads past the first norm")
    if last_norm:
        earlier = block.logits.weights.shape[1] - _width(last_norm)
        if _reads_any(block.logits, earlier):
            raise NotCovered("the model's answer reads more than the last norm")
    gated = bool(middle) and isinstance(middle[-1], Gate)
    hidden = middle[:-1] if gated else middle
    if any(isinstance(stage, Gate) for stage in hidden) or (gated and len(hidden) != 1):
        raise NotCovered("the model has products that are not the gate of a single hidden layer")
    residual = last_norm.input if last_norm else block.logits
    is_pre_norm = first_norm is not None and _reads_any(residual, d)
    return BlockSizes(d, heads, list(map(_width, hidden)), norms, is_pre_norm, gated)


def _require_algebraic(stage: Stage) -> None:
    """Refuse a stage whose cuts the proof cannot turn into zeros of its polynomials."""
    if isinstance(stage, Neurons) and stage.curve.name != "ReLU":
        raise NotCovered(
            f"the model has smooth neurons ({stage.curve.name}), and Theorem 13.6 is about ReLU; "
            "Exercise 13.5 shows what a margin would give"
        )
    if isinstance(stage, Norm) and stage.offset:
        raise NotCovered("a norm of the model adds its ε outside the root, unlike Definition 13.1")


def _require_a_token_for_each_head(block: Block) -> None:
    """Lemma 13.3 needs positive denominators, so some position must be seen with every letter."""
    if not np.any(block.weights.nonzero.all(axis=2), axis=1).all():
        raise NotCovered("on some word, the model's mask leaves a head no token (Lemma 13.3)")


def _width(stage: Stage) -> int:
    """The number of a stage's inputs, which for all but a gate is that of its outputs."""
    return stage.input.weights.shape[0]


def _reads_any(affine: Affine, count: int) -> bool:
    """May the map depend on one of the first `count` variables? Only an exact 0 says no."""
    return bool(affine.weights[:, :count].nonzero.any())
