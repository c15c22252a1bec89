"""A model with one attention layer, read at one token, in the form that `verify` prunes.

The *variables* are the heads' outputs, side by side, and then the outputs of each stage in turn.
A stage reads affine functions of all the variables before it, so residual connections, gains and
biases need no stages of their own. Every number is an enclosure of the real one.

If the reading token is a position of the word, its letter changes the query and the residual. So
tables and biases have a first axis of *readers*: one for each letter, or else just one.
"""

from dataclasses import dataclass

from notes_lib.model.curves import Curve
from notes_lib.model.enclosures import Enclosure


class NotABlock(Exception):
    """A model is not of this form. The message says why: "it has a second attention layer"."""


@dataclass(frozen=True)
class Affine:
    """The map from the variables x so far to `weights @ x + bias[reader]`."""

    weights: Enclosure  # (outputs, variables so far)
    bias: Enclosure  # (readers, outputs)


@dataclass(frozen=True)
class Norm:
    """Gives w / (|w| + offset), where w is the input. The root of a norm's ε is one entry of w."""

    input: Affine
    offset: float = 0.0  # not negative; for a norm that adds its ε outside the root


@dataclass(frozen=True)
class Neurons:
    """Applies the curve to each entry of the input."""

    input: Affine
    curve: Curve


@dataclass(frozen=True)
class Gate:
    """Multiplies the first half of the input by the second half, entry by entry."""

    input: Affine


Stage = Norm | Neurons | Gate


@dataclass(frozen=True)
class Block:
    """Head h gives Σ numerators[reader, i, a_i, h] / Σ weights[reader, i, a_i, h], summed over i.

    A token's weight is e^score, times one factor for each reader and head that makes the largest
    about 1, and its numerator is that weight times its value. A masked token has the weight 0.
    Tokens that are the same in all words, such as [CLS], are counted in with the first position.
    Positions count from 0, and a letter is its place in the alphabet.
    """

    reading_position: int | None  # None for an extra token
    weights: Enclosure  # (readers, n, letters, heads)
    numerators: Enclosure  # (readers, n, letters, heads, coordinates of a head)
    stages: tuple[Stage, ...]
    logits: Affine  # one output, which accepts if it is positive, or one for each class
