"""The recurrent network, and the two encoder-decoders that are made of it."""

from typing import Any

import autograd.numpy as np

from notes_lib.networks.layers import Array, linear, new_linear, softmax
from notes_lib.networks.training import Parameters
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

__all__ = ["new_cell", "new_seq2seq", "read_both", "rnn", "seq2seq", "seq2seq_with_attention"]

EMBEDDING_WIDTH = 16
MAX_STATE = 1024


def rnn(cell: Parameters, X: Array, state: Array) -> Array:
    """The state after each row of X."""
    inputs = X @ cell["U"] + cell["b"]
    states = []
    for i in range(X.shape[-2]):
        state = np.tanh(state @ cell["W"] + inputs[..., i, :])
        states.append(state[..., None, :])
    return np.concatenate(states, axis=-2)


def read_both(
    net: Parameters,
    sources: Array,
    inputs: Array,
) -> tuple[Array, Array]:
    """The encoder's states, then the decoder's, which start from its last."""
    blank = np.zeros((len(sources), net["encoder"]["W"].shape[0]))
    encoded = rnn(net["encoder"], net["embedding"][sources], blank)
    decoded = rnn(net["decoder"], net["embedding"][inputs], encoded[:, -1])
    return encoded, decoded


def seq2seq(net: Parameters, sources: Array, inputs: Array) -> tuple[Array, None]:
    """Each position's logits, from the decoder's state alone. There are no attention weights."""
    _, decoded = read_both(net, sources, inputs)
    return linear(net["output"], decoded), None


def seq2seq_with_attention(
    net: Parameters,
    sources: Array,
    inputs: Array,
) -> tuple[Array, Array]:
    """Each position's logits, and its attention weights on the source."""
    encoded, decoded = read_both(net, sources, inputs)
    scores = decoded @ net["score"] @ np.swapaxes(encoded, -1, -2)
    weights = softmax(scores)
    contexts = weights @ encoded
    return linear(net["output"], decoded) + contexts @ net["context"], weights


def new_cell(rng: Any, inputs: int, d: int) -> Parameters:
    """Random weights for an RNN with a state of d numbers.

    W starts as an orthogonal matrix, which neither shrinks nor stretches the state.
    """
    W, _ = np.linalg.qr(rng.normal(size=(d, d)))
    U = rng.normal(0, inputs**-0.5, (inputs, d))
    return {"U": U, "W": W, "b": np.zeros(d)}


def new_seq2seq(rng: Any, tokens: int, d: int, attend: bool) -> Parameters:
    """Random weights for `seq2seq` or, if `attend`, for `seq2seq_with_attention`."""
    d = as_count(d, "d")
    refuse_above(MAX_STATE, d, "numbers in the state")
    net = {
        # Small embeddings keep tanh near its linear range. Larger ones train far less reliably.
        "embedding": rng.normal(0, 0.2, (tokens, EMBEDDING_WIDTH)),
        "encoder": new_cell(rng, EMBEDDING_WIDTH, d),
        "decoder": new_cell(rng, EMBEDDING_WIDTH, d),
        "output": new_linear(rng, d, tokens),
    }
    if attend:
        net["score"] = np.zeros((d, d))
        net["context"] = new_linear(rng, d, tokens)["W"]
    return net
