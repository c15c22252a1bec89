"""What happens inside `comp_transformer`'s MLP."""

from collections.abc import Sequence

from notes_lib import OneLayerTransformer


def fold_values(T: OneLayerTransformer, word: Sequence[int]) -> list[int]:
    """The value u that a `comp_transformer` holds before each fold, and after the last."""
    trace = T.trace(word)
    return [round(layer[0]) for layer in trace.preactivations[1:]] + [round(trace.output) + 1]
