"""What all encoder-decoders share: special tokens, the loss, greedy decoding and training."""

import textwrap
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import autograd.numpy as np
from autograd.tracer import getval

from notes_lib.networks.layers import Array
from notes_lib.networks.training import Parameters, adam, gradient_at
from notes_lib.runtime import progress

__all__ = [
    "Model",
    "Vocabulary",
    "exact_match",
    "fit",
    "forced_match",
    "greedy_decode",
    "part_of",
    "sample_part",
    "shift_right",
]

SPECIAL = ("<pad>", "<start>", "<end>")
PAD, START, END = range(3)
STEPS_BETWEEN_TESTS = 50

Batch = tuple[Array, Array]  # sources and targets, one row of token numbers for each sentence
# (parameters, sources, decoder inputs) -> (logits, the weights given to the source's tokens)
Forward = Callable[[Parameters, Array, Array], tuple[Array, Array]]


class Vocabulary:
    """Numbers the tokens of one language, after the three special ones."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(dict.fromkeys(words))
        self.tokens = SPECIAL + self.words
        self._numbers = {word: self.tokens.index(word) for word in self.words}

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, sentences: Sequence[Sequence[str]], end: bool = False) -> Array:
        """A row of token numbers for each sentence, padded to the length of the longest.

        With `end`, each sentence is followed by <end>.
        """
        ending = [END] if end else []
        rows = [self._row(sentence) + ending for sentence in sentences]
        longest = max(map(len, rows))
        # autograd's np.array would visit the numbers one by one.
        return np.asarray([row + [PAD] * (longest - len(row)) for row in rows])

    def decode(self, row: Array) -> list[str]:
        """The tokens before the first <end>."""
        numbers = [*row, END]
        return [self.tokens[number] for number in numbers[: numbers.index(END)]]

    def _row(self, sentence: Sequence[str]) -> list[int]:
        """The number of each word. An empty sentence or an unknown word is a ValueError."""
        if len(sentence) == 0:
            raise ValueError(f"the sentence is empty.\n{self._listing()}")
        try:
            return [self._numbers[word] for word in sentence]
        except KeyError as unknown:
            raise ValueError(f"unknown word {unknown}.\n{self._listing()}") from None

    def _listing(self) -> str:
        return textwrap.fill(f"The vocabulary is: {', '.join(sorted(self.words))}.")


def part_of(sentence: str) -> str:
    """Which data a sentence belongs to. A checksum decides, so the three parts never overlap."""
    tenth = zlib.crc32(sentence.encode()) % 10
    if tenth == 0:
        return "test"
    if tenth == 1:
        return "validation"
    return "training"


def sample_part(part: str, count: int, draw: Callable[[], str]) -> list[str]:
    """Draw sentences until `count` of them, not necessarily different, lie in the part."""
    if part not in ("training", "validation", "test"):
        raise ValueError(f"the part must be training, validation or test, not {part!r}")
    sentences: list[str] = []
    while len(sentences) < count:
        sentence = draw()
        if part_of(sentence) == part:
            sentences.append(sentence)
    return sentences


def shift_right(targets: Array) -> Array:
    """The decoder's input in training: <start>, then all of the target but its last token."""
    return np.hstack([np.full((len(targets), 1), START), targets[:, :-1]])


def cross_entropy(logits: Array, targets: Array) -> Array:
    """The mean of -ln(probability of the right token), with padding left out."""
    logits = logits - np.max(getval(logits), axis=-1, keepdims=True)
    log_probabilities = logits - np.log(np.sum(np.exp(logits), axis=-1, keepdims=True))
    one_hot = np.eye(logits.shape[-1])[targets]
    right = one_hot * (targets != PAD)[..., None]
    return -np.sum(right * log_probabilities) / np.sum(right)


@dataclass(frozen=True, repr=False)
class Model:
    """A forward pass together with its parameters."""

    forward: Forward
    parameters: Parameters

    def __call__(self, sources: Array, inputs: Array) -> tuple[Array, Array]:
        """The logits for the decoder's inputs, and the attention weights on the sources."""
        return self.forward(self.parameters, sources, inputs)

    def __repr__(self) -> str:
        return "<encoder-decoder>"


def greedy_decode(model: Model, sources: Array, limit: int) -> Array:
    """Append the likeliest token, until all rows end or reach `limit`."""
    written = np.full((len(sources), 1), START)
    while written.shape[1] <= limit and not (written == END).any(axis=1).all():
        logits, _ = model(sources, written)
        written = np.column_stack([written, logits[:, -1].argmax(axis=-1)])
    return written[:, 1:]


def exact_match(model: Model, batch: Batch) -> float:
    """The share of sentences that greedy decoding gets wholly right, <end> included."""
    sources, targets = batch
    written = greedy_decode(model, sources, limit=targets.shape[1])
    missing = targets.shape[1] - written.shape[1]
    padded = np.hstack([written, np.full((len(written), missing), PAD)])
    return _share_right(padded, targets)


def forced_match(model: Model, batch: Batch) -> float:
    """The share of sentences that are wholly right when the decoder is fed the shifted target.

    That is its input in training. In `exact_match` it is fed its own output.
    """
    sources, targets = batch
    logits, _ = model(sources, shift_right(targets))
    return _share_right(logits.argmax(axis=-1), targets)


def _share_right(written: Array, targets: Array) -> float:
    """The share of rows that equal their targets wherever the target is not padding."""
    is_right = (written == targets) | (targets == PAD)
    return float(is_right.all(axis=1).mean())


def loss(parameters: Parameters, forward: Forward, batch: Batch) -> Array:
    """The cross-entropy on a batch, when the decoder is fed the shifted target."""
    sources, targets = batch
    logits, _ = forward(parameters, sources, shift_right(targets))
    return cross_entropy(logits, targets)


def fit(
    model: Model,
    next_batch: Callable[[], Batch],
    rates: Sequence[float],
    good_enough: Callable[[Model], bool] | None = None,
) -> Model:
    """Train the model with Adam, on a fresh batch for each learning rate, and return the result.

    Now and then `good_enough(model)`, if it is given, is asked whether to stop early.
    """
    forward = model.forward

    def gradient(parameters: Parameters) -> Parameters:
        return gradient_at(parameters, partial(loss, forward=forward, batch=next_batch()))

    steps = adam(gradient, model.parameters, rates)
    for step, parameters in enumerate(progress(steps, "Training", len(rates)), start=1):
        model = Model(forward, parameters)
        if good_enough and step % STEPS_BETWEEN_TESTS == 0 and good_enough(model):
            break
    return model
