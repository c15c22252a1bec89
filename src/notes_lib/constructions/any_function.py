"""Any task in one dimension, given a neuron for each word (Proposition 4.3)."""

from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.tasks import answer_of
from notes_lib.words import Letter, Word, all_words, as_alphabet, as_count

__all__ = ["interpolate"]

MAX_WORDS = 2**16


def function_transformer(
    task: Callable[[Word], bool], n: int, alphabet: Iterable[Letter]
) -> OneLayerTransformer:
    """A transformer with d = 1 for any task, with one neuron for each word but the last.

    The task is called with tuples. There may be at most 65,536 words.

    >>> T = function_transformer(lambda word: sum(word) % 2 == 1, n=3, alphabet=[0, 1])
    >>> T("010"), T("011"), T.mlp.neurons
    (True, False, 7)
    """
    n = as_count(n, "the length n")
    letters = as_alphabet(alphabet)
    # Word number j spells j in base len(letters), with its lowest digit first.
    answers = [answer_of(task, word[::-1]) for word in all_words(letters, n, MAX_WORDS)]
    return OneLayerTransformer(
        n=n,
        alphabet=letters,
        encode=lambda i, letter: [n * letters.index(letter) * len(letters) ** (i - 1)],
        mlp=interpolate([answer - Fraction(1, 2) for answer in answers]),
    )


def interpolate(heights: list[Fraction]) -> MLP:
    """The broken line through (j, heights[j]). Neuron j bends it at z = j."""
    slopes = np.diff(np.array(heights))
    bends = np.diff(slopes, prepend=0)
    if len(bends) == 0:
        return MLP([([[0]], heights)])
    hidden = ([[1]] * len(bends), -np.arange(len(bends)))
    return MLP([hidden, ([bends], heights[:1])])
