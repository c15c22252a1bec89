"""The parts of a Transformer. Vectors are rows, and any leading axes are a batch."""

from collections.abc import Callable
from typing import Any

import autograd.numpy as np
from autograd.tracer import getval

from notes_lib.networks.checks import checked_inputs
from notes_lib.networks.training import Parameters
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

__all__ = [
    "feed_forward",
    "layer_norm",
    "linear",
    "multi_head_attention",
    "new_feed_forward",
    "new_heads",
    "new_norm",
    "side_by_side",
    "softmax",
]

Array = Any  # a NumPy array, or autograd's stand-in for one while a gradient is being taken

EPSILON = 1e-12  # keeps layer norm defined on a constant row; the value is BERT's
MAX_ENCODING_ENTRIES = 10**7


def softmax(scores: Array) -> Array:
    """Turn each row into weights that sum to 1. A score of -inf gets the weight 0."""
    top = np.max(getval(scores), axis=-1, keepdims=True)
    if not np.all(np.isfinite(top)):
        raise ValueError("softmax needs the largest score of each row to be finite")
    powers = np.exp(scores - top)  # the shift cancels below, and prevents overflow
    return powers / np.sum(powers, axis=-1, keepdims=True)


def attention(
    Q: Array,
    K: Array,
    V: Array,
    mask: Array = None,
) -> tuple[Array, Array]:
    """Scaled dot-product attention: the output, and the weights that made it.

    `mask[i, j]` is True where query i may look at key j. A query that may look
    nowhere is a ValueError.

    >>> output, weights = attention([[0.0]], [[1.0], [2.0]], [[10.0], [20.0]])
    >>> output.tolist(), weights.tolist()
    ([[15.0]], [[0.5, 0.5]])
    """
    Q, K, V, mask = checked_inputs(Q, K, V, mask)
    scores = Q @ np.swapaxes(K, -1, -2) / np.sqrt(K.shape[-1])
    if mask is not None:
        scores = scores + np.where(mask, 0, -np.inf)
    weights = softmax(scores)
    return weights @ V, weights


def multi_head_attention(
    heads: Parameters, X: Array, memory: Array, mask: Array = None
) -> tuple[Array, Array]:
    """The rows of X look at those of `memory`: X itself in self-attention."""
    X, memory = X[..., None, :, :], memory[..., None, :, :]  # axis for heads
    Q = linear(heads["query"], X)
    K = linear(heads["key"], memory)
    V = linear(heads["value"], memory)
    Z, weights = attention(Q, K, V, mask)
    return linear(heads["output"], side_by_side(Z)), weights


def side_by_side(Z: Array) -> Array:
    """Concatenate the heads: (..., H, n, d_k) becomes (..., n, H * d_k)."""
    Z = np.swapaxes(Z, -2, -3)
    return np.reshape(Z, (*Z.shape[:-2], -1))


def linear(layer: Parameters, X: Array) -> Array:
    """Apply a linear layer to each row x, which gives xW + b."""
    return X @ layer["W"] + layer["b"]


def relu(X: Array) -> Array:
    return X * (getval(X) > 0)  # cheaper to differentiate than np.maximum


def feed_forward(layers: Parameters, X: Array, activation: Callable = relu) -> Array:
    """Apply two linear layers to each row, with the activation between them."""
    first, second = layers
    return linear(second, activation(linear(first, X)))


def layer_norm(norm: Parameters, X: Array) -> Array:
    """Give each row mean 0 and variance 1, and then apply the learnt gain and bias."""
    centred = X - np.mean(X, axis=-1, keepdims=True)
    variance = np.mean(centred * centred, axis=-1, keepdims=True)
    return centred / np.sqrt(variance + EPSILON) * norm["gain"] + norm["bias"]


def positional_encoding(length: int, d_model: int) -> Array:
    """Encode each position as a row, with a sine and a cosine at each frequency.

    The first row has the angle 0. An odd `d_model` ends on a sine.

    >>> positional_encoding(2, 4).round(2).tolist()
    [[0.0, 1.0, 0.0, 1.0], [0.84, 0.54, 0.01, 1.0]]
    """
    length = as_count(length, "length", least=0)
    d_model = as_count(d_model, "d_model")
    refuse_above(MAX_ENCODING_ENTRIES, max(length, 1) * d_model, "entries in the encoding")
    columns = np.arange(d_model)
    frequencies = 10000.0 ** (-2 * (columns // 2) / d_model)
    angles = np.outer(np.arange(length), frequencies)
    return np.where(columns % 2 == 0, np.sin(angles), np.cos(angles))


def new_linear(rng: Any, inputs: int, outputs: int) -> Parameters:
    """A linear layer with random weights, which keeps its outputs about as large as its inputs."""
    return {"W": rng.normal(0, inputs**-0.5, (inputs, outputs)), "b": np.zeros(outputs)}


def new_heads(rng: Any, d_model: int, heads: int) -> Parameters:
    """Random weights for multi-head attention. `["query"]["W"][0]` is the first head's W^Q."""
    d_model = as_count(d_model, "d_model")
    heads = as_count(heads, "heads")
    if d_model % heads:
        raise ValueError(f"the width {d_model} is not divisible by the number of heads, {heads}")
    d_k = d_model // heads
    projections = {
        role: {
            "W": rng.normal(0, d_model**-0.5, (heads, d_model, d_k)),
            "b": np.zeros((heads, 1, d_k)),
        }
        for role in ("query", "key", "value")
    }
    return projections | {"output": new_linear(rng, d_model, d_model)}


def new_feed_forward(rng: Any, d_model: int, d_ff: int) -> Parameters:
    """Random weights for `feed_forward`, with `d_ff` neurons."""
    return [new_linear(rng, d_model, d_ff), new_linear(rng, d_ff, d_model)]


def new_norm(d_model: int) -> Parameters:
    """The starting parameters of layer norm: a gain of 1 and a bias of 0."""
    return {"gain": np.ones(d_model), "bias": np.zeros(d_model)}
