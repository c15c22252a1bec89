"""The encoder-decoder Transformer of Vaswani et al. (2017), without dropout."""

from collections.abc import Callable
from typing import Any

import autograd.numpy as np

from notes_lib.networks.layers import (
    Array,
    feed_forward,
    layer_norm,
    linear,
    multi_head_attention,
    new_feed_forward,
    new_heads,
    new_linear,
    new_norm,
    positional_encoding,
    relu,
)
from notes_lib.networks.sequences import PAD
from notes_lib.networks.training import Parameters
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

__all__ = [
    "causal_mask",
    "decoder_layer",
    "embed",
    "encoder_layer",
    "new_decoder_layer",
    "new_encoder_layer",
    "new_transformer",
    "padding_mask",
    "transformer",
]

MAX_WEIGHTS = 10**8


def embed(table: Array, tokens: Array) -> Array:
    """Each token's row of the table, scaled, plus its position's encoding."""
    n = tokens.shape[-1]
    d = table.shape[-1]
    return table[tokens] * np.sqrt(d) + positional_encoding(n, d)


def causal_mask(n: int) -> Array:
    """The mask that lets position i look only at the positions up to i."""
    return np.tril(np.ones((n, n), dtype=bool))


def padding_mask(tokens: Array) -> Array:
    """The mask that hides <pad> from every head and every query."""
    return (tokens != PAD)[..., None, None, :]


def encoder_layer(
    layer: Parameters,
    X: Array,
    mask: Array = None,
    activation: Callable = relu,
) -> tuple[Array, Array]:
    """Self-attention, then the feed-forward layer. Gives the weights too."""
    first, second = layer["norms"]
    Z, weights = multi_head_attention(layer["self"], X, X, mask)
    X = layer_norm(first, X + Z)
    X = layer_norm(second, X + feed_forward(layer["ffn"], X, activation))
    return X, weights


def decoder_layer(
    layer: Parameters,
    Y: Array,
    memory: Array,
    own_mask: Array,
    source_mask: Array,
) -> tuple[Array, Array]:
    """Self-attention, cross-attention, then the feed-forward layer."""
    first, second, third = layer["norms"]
    Z, _ = multi_head_attention(layer["self"], Y, Y, own_mask)
    Y = layer_norm(first, Y + Z)
    Z, weights = multi_head_attention(layer["cross"], Y, memory, source_mask)
    Y = layer_norm(second, Y + Z)
    Y = layer_norm(third, Y + feed_forward(layer["ffn"], Y))
    return Y, weights


def transformer(
    net: Parameters, sources: Array, inputs: Array, causal: bool = True
) -> tuple[Array, Array]:
    """Each position's logits, and the top layer's weights on the source."""
    source_mask = padding_mask(sources)
    n = inputs.shape[-1]
    own_mask = causal_mask(n) if causal else padding_mask(inputs)
    X = embed(net["source embedding"], sources)
    for layer in net["encoder"]:
        X, _ = encoder_layer(layer, X, source_mask)
    Y = embed(net["target embedding"], inputs)
    for layer in net["decoder"]:
        Y, weights = decoder_layer(layer, Y, X, own_mask, source_mask)
    return linear(net["output"], Y), weights


def new_encoder_layer(rng: Any, d_model: int, heads: int, d_ff: int) -> Parameters:
    """Random weights for `encoder_layer`."""
    return {
        "self": new_heads(rng, d_model, heads),
        "ffn": new_feed_forward(rng, d_model, d_ff),
        "norms": [new_norm(d_model) for _ in range(2)],
    }


def new_decoder_layer(rng: Any, d_model: int, heads: int, d_ff: int) -> Parameters:
    """Random weights for a decoder layer: an encoder layer's, cross-attention and a third norm."""
    layer = new_encoder_layer(rng, d_model, heads, d_ff)
    norms = [*layer["norms"], new_norm(d_model)]
    return layer | {"cross": new_heads(rng, d_model, heads), "norms": norms}


def new_transformer(
    rng: Any, tokens: tuple[int, int], layers: int, d_model: int, heads: int, d_ff: int
) -> Parameters:
    """Random weights for `transformer`.

    `tokens` holds the sizes of the source and the target vocabulary.
    """
    layers = as_count(layers, "layers")
    d_model = as_count(d_model, "d_model")
    d_ff = as_count(d_ff, "d_ff")
    source_tokens, target_tokens = tokens
    # An encoder layer and a decoder layer have three attentions and two feed-forward parts in all.
    in_layers = layers * (3 * 4 * d_model**2 + 2 * 2 * d_model * d_ff)
    in_embeddings_and_output = d_model * (source_tokens + 2 * target_tokens)
    refuse_above(MAX_WEIGHTS, in_layers + in_embeddings_and_output, "weights")
    return {
        "source embedding": rng.normal(0, d_model**-0.5, (source_tokens, d_model)),
        "target embedding": rng.normal(0, d_model**-0.5, (target_tokens, d_model)),
        "encoder": [new_encoder_layer(rng, d_model, heads, d_ff) for _ in range(layers)],
        "decoder": [new_decoder_layer(rng, d_model, heads, d_ff) for _ in range(layers)],
        "output": new_linear(rng, d_model, target_tokens),
    }
