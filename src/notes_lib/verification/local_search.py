"""A local search for a wrong word, when no proof is in reach. A word is a row of letter numbers."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

GENERATIONS = 12  # before the search starts again from new samples
CHILDREN_PER_PARENT = 16


def local_search(
    margins_of: Callable[[NDArray], NDArray],
    draw: Callable[[], NDArray],
    letters: int,
    rng: np.random.Generator,
) -> Iterator[None]:
    """Hand batches of words to `margins_of` without end, and pause after each.

    A batch comes from `draw`, or is made by mutating the words with the least margin so far.
    """
    while True:
        words = draw()
        batch = len(words)
        margins = margins_of(words)
        yield
        for _ in range(GENERATIONS):
            closest = np.argsort(margins, kind="stable")[: 1 + batch // CHILDREN_PER_PARENT]
            parents = words[closest]
            children = _mutated(parents[np.arange(batch) % len(parents)], letters, rng)
            margins = np.concatenate([margins[closest], margins_of(children)])
            words, first = np.unique(np.vstack([parents, children]), axis=0, return_index=True)
            margins = margins[first]
            yield


def varied_words(n: int, letters: int, size: int, rng: np.random.Generator) -> NDArray:
    """Draw uniform words, and words that uniform draws miss: lopsided, mirrored or sorted ones."""
    words = rng.integers(letters, size=(size, n))
    kind = np.arange(size) % 8
    is_lopsided = kind % 4 == 1
    is_mirrored = kind % 4 == 2
    is_sorted = kind == 3

    # A lopsided word has one favourite letter, at a random share of its positions.
    is_chosen = rng.random((size, n)) < rng.random((size, 1))
    favourites = rng.integers(letters, size=(size, 1))
    words = np.where(is_chosen & is_lopsided[:, None], favourites, words)
    words[is_mirrored, n - n // 2 :] = words[is_mirrored, : n // 2][:, ::-1]
    words[is_sorted] = np.sort(words[is_sorted], axis=1)
    return words


def _mutated(words: NDArray, letters: int, rng: np.random.Generator) -> NDArray:
    """Change each word in place, at its random positions i and j, in one of four ways.

    It gets a new letter at i, or at i and its mirror image; or i and j swap; or i copies j.
    """
    size, n = words.shape
    rows = np.arange(size)
    kind = rng.integers(5, size=size)
    is_single = kind < 2  # twice as likely as each of the others
    is_mirrored = kind == 2
    is_swap = kind == 3

    i, j = rng.integers(n, size=(2, size))
    j = np.select([is_single, is_mirrored], [i, n - 1 - i], default=j)
    new = np.where(is_single | is_mirrored, rng.integers(letters, size=size), words[rows, j])
    words[rows, j] = np.where(is_swap, words[rows, i], new)
    words[rows, i] = new
    return words
