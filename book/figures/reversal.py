"""The task of Chapter 1: read a string of digits, and write it backwards."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from notes_lib.networks.recurrent import new_seq2seq, seq2seq, seq2seq_with_attention
from notes_lib.networks.sequences import (
    Model,
    Vocabulary,
    exact_match,
    fit,
    greedy_decode,
    sample_part,
    shift_right,
)
from notes_lib.networks.training import schedule
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

DIGITS = Vocabulary("0123456789")
LENGTHS = range(3, 13)  # those seen in training
LONGEST = 100
BATCH_SIZE = 32
MAX_STEPS = 20_000


def sample(part: str, count: int, n: int, rng: random.Random) -> list[str]:
    """Strings of n digits from the training, validation or test part."""
    n = as_count(n, "the length", least=2)  # ten strings are too few to share among three parts
    refuse_above(LONGEST, n, "digits")
    return sample_part(part, count, lambda: str(rng.randrange(10**n)).zfill(n))


def example(n: int) -> str:
    """One test string of n digits, always the same."""
    return sample("test", 1, n, random.Random(n))[0]


def batch(strings: Sequence[str]) -> tuple[NDArray, NDArray]:
    """The strings and their reversals, as rows of token numbers."""
    sources = DIGITS.encode(strings)
    targets = DIGITS.encode([string[::-1] for string in strings], end=True)
    return sources, targets


def train(attend: bool, seed: int = 0, d: int = 24, steps: int = 800) -> Model:
    """Train a recurrent encoder-decoder, with attention or without, to reverse strings.

    Each step sees a batch of fresh training strings of one random length.
    """
    refuse_above(MAX_STEPS, steps, "training steps")
    net = new_seq2seq(np.random.default_rng(seed), len(DIGITS), d, attend)
    rng = random.Random(seed)
    return fit(
        Model(seq2seq_with_attention if attend else seq2seq, net),
        next_batch=lambda: batch(sample("training", BATCH_SIZE, rng.choice(LENGTHS), rng)),
        rates=schedule(peak=0.008, steps=steps),
    )


def accuracy(model: Model, n: int) -> float:
    """The share of 300 test strings of length n that the model reverses without a mistake."""
    return exact_match(model, batch(sample("test", 300, n, random.Random(n))))


def run(model: Model, digits: str) -> str:
    """The string that the network writes when it reads these digits."""
    written = greedy_decode(model, _sources(digits), limit=len(digits) + 3)
    return "".join(DIGITS.decode(written[0]))


def alignment(model: Model, digits: str) -> NDArray:
    """The model's attention weights as it is led through the right reversal of the digits.

    Row i holds the weights on the source when the i-th digit of the reversal is due.
    """
    sources = _sources(digits)
    targets = sources[:, ::-1]
    _, weights = model(sources, shift_right(targets))
    if weights is None:
        raise ValueError("this model has no attention, and so no alignment")
    return weights[0]


def mirror_weight(model: Model, n: int) -> float:
    """The mean weight on the digit that is due, over 50 test strings of length n."""
    strings = sample("test", 50, n, random.Random(n))
    on_due_digits = [np.fliplr(alignment(model, string)).diagonal() for string in strings]
    return float(np.mean(on_due_digits))


def _sources(digits: str) -> NDArray:
    """Check a string of digits, and encode it as a batch of one row."""
    if not isinstance(digits, str):
        raise ValueError(f'the digits must be a string such as "314", not {digits!r}')
    refuse_above(LONGEST, len(digits), "digits")
    return DIGITS.encode([digits])
