"""A block's variables and logits on many words at once, in enclosures."""

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.block import Affine, Block, Gate, Neurons, Norm, Stage
from notes_lib.model.elementary import sqrt
from notes_lib.model.enclosures import Enclosure, concatenate


def logits_of(block: Block, words: NDArray) -> Enclosure:
    """The logits of some words, each of which is a row of places in the alphabet."""
    readers = readers_of(block, words)
    tokens = readers[:, None], np.arange(words.shape[1]), words
    numerators = block.numerators[tokens].sum(1)
    denominators = block.weights[tokens].sum(1)
    variables = (numerators / denominators[..., None]).reshape(len(words), -1)
    for stage in block.stages:
        outputs = _outputs(stage, _apply(stage.input, variables, readers))
        variables = concatenate([variables, outputs], axis=1)
    return _apply(block.logits, variables, readers)


def readers_of(block: Block, words: NDArray) -> NDArray:
    """For each word, the row of the block's tables that its reading token picks."""
    if block.reading_position is None:
        return np.zeros(len(words), dtype=np.intp)
    return words[:, block.reading_position]


def _apply(affine: Affine, variables: Enclosure, readers: NDArray) -> Enclosure:
    return variables @ affine.weights.transpose() + affine.bias[readers]


def _outputs(stage: Stage, inputs: Enclosure) -> Enclosure:
    match stage:
        case Norm():
            return inputs / (sqrt((inputs * inputs).sum(1, keepdims=True)) + stage.offset)
        case Neurons():
            return stage.curve(inputs)
        case Gate():
            half = inputs.shape[1] // 2
            return inputs[:, :half] * inputs[:, half:]
