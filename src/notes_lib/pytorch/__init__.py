"""To and from PyTorch, which is imported only when it is first needed.

A verdict on an imported model is about its *program*: a list of operators on copied weights.

Making the program. importing.py traces (tracing.py, rewrites.py) a copy of a module (copying.py).
That the two agree is tested on trial words (trial_words.py, tolerance.py), and is not proved.
omissions.py and signs.py refuse what would go wrong in silence.
An operator whose whole result goes unused is left out, and so is any error that it would raise.

Running it, on which "correct" rests. operators.py says what each operator means over the reals.
programs.py runs one word in balls, and batches.py many in enclosures, with batch_operators.py,
batch_moves.py and exact_cases.py. The folder blocks/ reads one attention layer as a `Block`.

Besides, batch_costs.py estimates times, and definition.py holds the module that `to_torch` gives.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, TypeGuard

import numpy as np

from notes_lib.model.general import PRECISIONS
from notes_lib.model.interface import Costs, Undecided
from notes_lib.model.transformer import OneLayerTransformer, require_transformer
from notes_lib.words import WordLike, as_alphabet, as_count, as_indices, as_word, shown


def from_torch(
    model: Callable, n: int, alphabet: Iterable[int], classes: int | None = None
) -> "ImportedModel":
    """A copy of a PyTorch module, in evaluation mode, whose answers are certified.

    `model` maps a (batch, n) tensor of letters to one logit for each word, which accepts the word
    if it is positive, or to two, (reject, accept), or to one for each of three classes or more.
    Logits that could be one for each position are refused, unless `classes` states their number.

    What is certified is the function that the weights define over the real numbers, and float32
    may not match that. An unknown operator, a model too large, or a trace that differs from the
    module by more than rounding on a trial word, is a ValueError.

    >>> import torch
    >>> majority = from_torch(lambda words: words.float().mean(1) - 0.5, n=4, alphabet=[0, 1])
    >>> majority("0111"), majority("0110")
    (True, False)
    """
    n = as_count(n, "the length n")
    letters = _as_integers(alphabet)
    if classes is not None:
        classes = as_count(classes, "the number of classes")
    return _module("importing").checked_import(model, n, letters, classes, ImportedModel)


def to_torch(T: OneLayerTransformer, dtype: Any = None) -> Any:
    """Definition 1 as a trainable PyTorch module, in float64 unless another `dtype` is given.

    It maps a (batch, n) tensor of letters to the outputs; letters that are not integers are given
    by their places in the alphabet. The module rounds, so its answers are not certified: in
    float32, `palindrome_transformer(30)` rejects most palindromes.

    >>> import torch
    >>> from notes_lib import comp_transformer
    >>> (to_torch(comp_transformer(3))(torch.tensor([[2, 1, 3], [2, 3, 1]])) > 0).tolist()
    [True, False]
    """
    require_transformer(T)
    return _module("definition").OneLayerModule(T, dtype)


class ImportedModel:
    """A PyTorch module's weights and operators, as `from_torch` gives them.

    Like the library's own models, it has `n` and `alphabet`, and `verify`, `refute` and
    `save_model` take it. `program` lists its operators as plain data, and `runner` runs them.

    `classes` is the number of possible answers. It is 2 for a module with one logit or two, whose
    answers are True and False. With more logits, the answer is the number of the largest, from 0.

    >>> T = from_torch(lambda words: words.float().mean(1) - 0.5, n=4, alphabet=[0, 1])
    >>> T("0111"), T.float_outputs(["0111", "0001"]).tolist()
    (True, [0.25, -0.25])
    >>> import torch
    >>> commonest = from_torch(lambda words: torch.eye(3)[words].sum(1), n=4, alphabet=range(3))
    >>> commonest.classes, commonest("2021"), commonest.float_outputs(["2021"]).tolist()
    (3, 2, [[1.0, 1.0, 2.0]])
    """

    def __init__(self, n: int, alphabet: Iterable[int], program: dict) -> None:
        self.n = as_count(n, "the length n")
        self.alphabet = _as_integers(alphabet)
        self.program = program
        self.runner = _module("programs").Runner(program)
        self.classes: int = self.runner.classes

    @property
    def costs(self) -> Costs:
        """Estimate the microseconds that one word takes, `certified` and `in_floats`.

        `verify` spends its budget by these numbers.
        """
        return Costs(*self.runner.microseconds)

    def __call__(self, word: WordLike) -> Any:
        """The answer over the real numbers. Raises `Undecided` if it cannot tell.

        With two classes, it is whether the logit is positive. With more, it is the number of the
        largest logit, and of the first in a tie, as `torch.argmax` gives it.
        """
        letters = as_word(word, self.alphabet, self.n)
        for bits in PRECISIONS:
            try:
                return _answer(self.runner.balls(letters, bits))
            except Undecided as error:
                cause = str(error)
        raise Undecided(f"{bits:,} bits do not settle the answer on {shown(letters)}: {cause}")

    def float_outputs(self, words: Iterable[WordLike]) -> np.ndarray:
        """The logits of many words at once, in floats, which are not certified.

        The shape is (words,) for two classes, and (words, classes) for more.
        """
        letters = self.alphabet
        places = as_indices(words, letters, self.n)
        if isinstance(letters, range):  # which may be too long to list
            return self.runner.floats(letters.start + letters.step * places)
        return self.runner.floats(np.array(letters, dtype=np.int64)[places])

    def __reduce__(self) -> tuple:
        return ImportedModel, (self.n, self.alphabet, self.program)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):  # the program was traced and checked for these
            raise AttributeError(f"{name} cannot be changed: call from_torch again")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        classes = f", classes={self.classes}" if self.classes > 2 else ""
        return f"ImportedModel(n={self.n}{classes}, weights={self.runner.weights})"


def answers_by_program(T: Any) -> TypeGuard[ImportedModel]:
    """Is T imported, with the answers of its program? A subclass may answer otherwise."""
    return isinstance(T, ImportedModel) and type(T).__call__ is ImportedModel.__call__


def _answer(logits: np.ndarray) -> bool | int:
    """The answer that balls around a word's logits give. If they leave it open, it is undecided."""
    if any(logit.is_nan() for logit in logits):
        raise Undecided("it may be undefined")
    if len(logits) > 1:
        return _module("operators").first_largest(logits)
    (logit,) = logits
    if logit > 0 or logit <= 0:  # both are false if the ball leaves the question open
        return logit > 0
    raise Undecided(f"its logit is {logit.str(3)}" if logit.is_finite() else "it may be undefined")


def is_token_id(letter: Any) -> bool:
    return type(letter) is int and abs(letter) < 2**62


def _as_integers(alphabet: Iterable[int]) -> Any:
    """Check an alphabet whose letters must all fit in a tensor of integers."""
    letters = as_alphabet(alphabet)
    to_check = (letters[0], letters[-1]) if isinstance(letters, range) else letters
    for letter in to_check:
        if not is_token_id(letter):
            raise ValueError(
                f"a module reads a tensor of integers, which cannot hold the letter {shown(letter)}"
                ": give the token ids as the alphabet"
            )
    return letters


def _module(name: str) -> Any:
    """Import one of this package's modules, or say how to install the PyTorch that it needs."""
    try:
        import_module("torch")
    except ModuleNotFoundError as error:
        advice = 'in the folder of the notes, run pip install ".[torch]"'
        raise ModuleNotFoundError(f"this needs PyTorch: {advice}") from error
    return import_module(f"{__name__}.{name}")
