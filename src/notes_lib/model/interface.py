"""What every model offers, whether it is Definition 1, Chapter 11's or imported from PyTorch."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from notes_lib.words import Letter, WordLike

# The limits of `refute` and `verify`.
MAX_SEARCH_LENGTH = 100_000
MAX_STEPS = 25_000_000


class Undecided(ValueError):
    """The error of a model that cannot settle the sign of its output on a word, as in a tie.

    A `OneLayerTransformer` never raises it. Other models do, in place of an answer.

    >>> issubclass(Undecided, ValueError)
    True
    """


class Costs(NamedTuple):
    """The steps that one word takes. A step is about a microsecond, estimated and never timed."""

    certified: int  # for T(word)
    in_floats: int  # as one of a batch, in T.float_outputs


@runtime_checkable
class Model(Protocol):
    """A model of the words of length `n` over `alphabet`."""

    n: int
    alphabet: Sequence[Letter]

    @property
    def costs(self) -> Costs:
        """The steps that one word takes, with which a search plans its work."""

    def __call__(self, word: WordLike) -> int:
        """Is the output positive over the real numbers? Raises Undecided if it cannot tell.

        A model with an attribute `classes` of 3 or more gives the place of its largest output.
        """

    def float_outputs(self, words: Iterable[WordLike]) -> np.ndarray:
        """The outputs on many words at once, in floats. Their signs are not certified."""


def require_model(T: Any) -> None:
    if not isinstance(T, Model):
        raise ValueError(
            "T must be a OneLayerTransformer or another model of this library, not a "
            f"{type(T).__name__}; a PyTorch module goes through from_torch first"
        )


def classes_of(T: Model) -> int:
    """The number of answers that the model can give. False and True count as 0 and 1."""
    return getattr(T, "classes", 2)


def answer_by(T: Model, word: WordLike) -> int:
    """The model's certified answer. Anything else, such as None, is refused, not taken for no."""
    answer = T(word)
    if answer not in range(classes_of(T)):
        raise ValueError(f"a model must answer True or False, or raise Undecided; got {answer!r}")
    return bool(answer) if classes_of(T) == 2 else answer


def guessed_outputs(T: Model, words: Sequence[WordLike] | np.ndarray) -> np.ndarray:
    """The model's outputs in floats, to guide a search. Where floats fail, the guess is 0."""
    try:
        with np.errstate(all="ignore"):
            return np.nan_to_num(T.float_outputs(words))
    except ValueError:  # the weights overflow float64
        return np.zeros(len(words))
