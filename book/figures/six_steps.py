"""The six steps of attention in words, for Chapter 2's explorer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from notes_lib.networks import attention


def describe_step(tokens: Sequence[str], Q: Any, K: Any, V: Any, query: str, step: int) -> str:
    """What one step does for the token `query`."""
    if step not in range(1, 7):
        raise ValueError(f"the steps are 1 to 6, so there is no step {step!r}")
    i = list(tokens).index(query)
    outputs, weights = attention(Q, K, V)
    products = K @ Q[i]
    root = np.sqrt(K.shape[1])
    sentences = [
        f"Every token gets a query, a key and a value. The query of “{query}” is {vector(Q[i])}.",
        f"That query meets each key, and the dot products are {_list(products)}.",
        f"Dividing by {number(root)} gives the scores {_list(products / root)}.",
        f"Softmax turns the scores into the weights {_list(weights[i])}.",
        f"Each value is multiplied by its weight. “{tokens[weights[i].argmax()]}” counts most.",
        f"The sum {vector(outputs[i])} is the output for “{query}”.",
    ]
    return sentences[step - 1]


def number(value: float) -> str:
    return f"{round(float(value), 2) + 0.0:g}"


def vector(values: Any) -> str:
    return f"({_list(values)})"


def _list(values: Any) -> str:
    return ", ".join(map(number, values))
