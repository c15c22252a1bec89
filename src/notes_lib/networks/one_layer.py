"""Training the model of Definition 1, with one hidden layer, on examples of a task.

We fix K = Q = I and learn h. Nothing is lost: the scores depend only on the vector K^T Q h, which
is now h itself, and the first bias can undo the h that is added to the MLP's input.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from notes_lib.bounds.reductions import reductions_for
from notes_lib.model.interface import Model, require_model
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import MAX_DIMENSION, OneLayerTransformer
from notes_lib.networks.training import adam, schedule
from notes_lib.runtime import progress
from notes_lib.tasks import comp
from notes_lib.words import WordLike, as_alphabet, as_count, as_tuple, letters_of

__all__ = [
    "accuracy",
    "comp_examples",
    "mixed_comp_examples",
    "palindrome_examples",
    "train_one_layer",
]

Examples = tuple[NDArray, NDArray]  # words, one in each row, and their answers
BATCH = 128
MAX_WIDTH = 10_000
PEAK_RATE = 0.015


def train_one_layer(
    words: Iterable[WordLike],
    answers: ArrayLike,
    alphabet: Sequence[int],
    *,
    d: int,
    width: int,
    steps: int = 3000,
    seed: int = 0,
) -> OneLayerTransformer:
    """Fit a transformer to the answers, by Adam on the logistic loss.

    A letter that never occurs at some position is encoded there by the zero vector.

    >>> words, answers = [(0, 0), (0, 1), (1, 0), (1, 1)], [False, True, True, False]
    >>> T = train_one_layer(words, answers, (0, 1), d=2, width=8, steps=300)
    >>> [T(word) for word in words]
    [False, True, True, False]
    """
    letters = _as_table(words)
    targets = _as_answers(answers, len(letters))
    alphabet = as_alphabet(alphabet)
    strangers = set(np.unique(letters).tolist()) - set(alphabet)
    if strangers:
        raise ValueError(f"the letter {min(strangers)} is not in the alphabet")
    d = as_count(d, "d", most=MAX_DIMENSION)
    width = as_count(width, "width", most=MAX_WIDTH)
    steps = as_count(steps, "steps")
    rng = _generator(seed)

    tokens, rows = _number_tokens(letters)
    n = letters.shape[1]
    parameters = {
        "E": rng.normal(size=(len(tokens), d)),
        "h": np.zeros(d),
        "W1": rng.normal(size=(width, d)) * np.sqrt(n / d),  # averaging shrinks by sqrt(n)
        "b1": np.zeros(width),
        "W2": rng.normal(size=width) / np.sqrt(width),
        "b2": np.zeros(1),
    }

    def batch_gradient(current: dict[str, NDArray]) -> dict[str, NDArray]:
        batch = rng.integers(len(rows), size=BATCH)
        return loss_gradient(current, rows[batch], targets[batch])

    descent = adam(batch_gradient, parameters, schedule(PEAK_RATE, steps))
    for parameters in progress(descent, "Training", steps):  # noqa: B007  (we keep the last)
        pass
    vectors = dict(zip(tokens, parameters["E"], strict=True))
    return OneLayerTransformer(
        n=n,
        alphabet=alphabet,
        encode=lambda i, c: vectors.get((i, c), np.zeros(d)),
        h=parameters["h"],
        K=np.eye(d),
        Q=np.eye(d),
        mlp=MLP([(parameters["W1"], parameters["b1"]), ([parameters["W2"]], parameters["b2"])]),
    )


def accuracy(T: Model, words: Iterable[WordLike], answers: ArrayLike) -> float:
    """The share of the words that T gets right in float64. This certifies nothing.

    >>> from notes_lib import palindrome_transformer
    >>> accuracy(palindrome_transformer(2), ["00", "01"], [True, True])
    0.5
    """
    require_model(T)
    accepted = T.float_outputs(words) > 0
    return float(np.mean(accepted == _as_answers(answers, len(accepted))))


def loss_gradient(
    parameters: dict[str, NDArray], rows: NDArray, targets: NDArray
) -> dict[str, NDArray]:
    """The gradient of the mean logistic loss. `rows` gives each token's row of the table E.

    It is written out because a sweep takes many small steps, where autograd's overhead dominates.
    """
    E, h, W1, b1, W2, b2 = (parameters[name] for name in ("E", "h", "W1", "b1", "W2", "b2"))
    scores = (E @ h)[rows]
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights = np.zeros((len(rows), len(E)))
    np.put_along_axis(weights, rows, powers / powers.sum(axis=1, keepdims=True), axis=1)
    attended = weights @ E
    hidden = np.maximum((h + attended) @ W1.T + b1, 0)
    belief = (1 + np.tanh((hidden @ W2 + b2) / 2)) / 2  # the logistic function, free of overflow

    by_output = (belief - targets) / len(rows)
    by_hidden = np.outer(by_output, W2) * (hidden > 0)
    by_z = by_hidden @ W1
    by_score = (weights * (by_z @ E.T - (by_z * attended).sum(axis=1, keepdims=True))).sum(axis=0)
    return {
        "E": weights.T @ by_z + np.outer(by_score, h),
        "h": by_z.sum(axis=0) + by_score @ E,
        "W1": by_hidden.T @ (h + attended),
        "b1": by_hidden.sum(axis=0),
        "W2": by_output @ hidden,
        "b2": by_output.sum(keepdims=True),
    }


def comp_examples(n: int, size: int, seed: int) -> Examples:
    """Draw `size` of Theorem 1's words uniformly, with their answers. Comp accepts half."""
    [reduction] = reductions_for(comp, n)
    size = as_count(size, "size")
    rng = _generator(seed)
    points = rng.integers(reduction.m, size=size)
    labellings = rng.random((size, reduction.m)) < 0.5
    words = np.hstack([reduction.alice[points], reduction.bob(labellings)])
    return words, labellings[np.arange(size), points]


def mixed_comp_examples(n: int, size: int, seed: int) -> Examples:
    """Draw `size` words over all n letters, with Comp's answers.

    Each word draws its own share of ones, and then a uniform pointer.
    """
    n = as_count(n, "the length n", least=2)
    size = as_count(size, "size")
    rng = _generator(seed)
    words = rng.integers(2, n + 1, size=(size, n))
    words[rng.random((size, n)) < rng.random((size, 1))] = 1
    words[:, 0] = rng.integers(1, n + 1, size=size)
    pointed_at = words[np.arange(size), words[:, 0] - 1]
    return words, pointed_at == 1


def palindrome_examples(n: int, size: int, seed: int) -> Examples:
    """Draw `size` palindromes, and spoil about half by flipping a letter. Gives the answers too."""
    if as_count(n, "the length n") < 2:
        raise ValueError(f"every word of length {n} is a palindrome; n must be 2 or more")
    size = as_count(size, "size")
    rng = _generator(seed)
    words = rng.integers(2, size=(size, n))
    words[:, n - n // 2 :] = words[:, : n // 2][:, ::-1]
    intact = rng.random(size) < 0.5
    paired_positions = np.flatnonzero(2 * np.arange(n) != n - 1)
    words[np.arange(size), rng.choice(paired_positions, size)] ^= ~intact
    return words, intact


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(as_count(seed, "seed", least=0))


def _as_table(words: Iterable[WordLike]) -> NDArray:
    """Check some words of one length, with integer letters, and give each a row."""
    if not hasattr(words, "shape"):
        rows = [letters_of(word) for word in as_tuple(words, "words")]
        if len(set(map(len, rows))) > 1:
            raise ValueError("the words must all have the same length")
        words = rows
    letters = np.asarray(words)
    if letters.ndim != 2 or letters.size == 0 or letters.dtype.kind not in "iu":
        raise ValueError("words must be a table of integer letters, with one word in each row")
    return letters


def _as_answers(answers: ArrayLike, words: int) -> NDArray:
    """Check that there are some words, and one answer for each."""
    if words == 0:
        raise ValueError("there are no words")
    targets = np.asarray(answers)
    if targets.shape != (words,) or not np.isin(targets, (0, 1)).all():
        raise ValueError(f"answers must be one 0 or 1 for each of the {words} words")
    return targets.astype(bool)


def _number_tokens(letters: NDArray) -> tuple[list[tuple[int, int]], NDArray]:
    """The (position, letter) pairs that occur, and the words as indices into that list."""
    tokens: list[tuple[int, int]] = []
    rows = np.empty(letters.shape, dtype=np.intp)
    for i, column in enumerate(letters.T):
        used, indices = np.unique(column, return_inverse=True)
        rows[:, i] = len(tokens) + indices
        tokens += [(i + 1, c) for c in used.tolist()]
    return tokens, rows
