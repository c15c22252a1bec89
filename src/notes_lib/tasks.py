"""The paper's three tasks. Each maps a word to True (accept) or False (reject)."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from notes_lib.words import Word, WordLike, as_count, as_word, letters_of, shown

__all__ = ["alphabet_of"]

Task = Callable[..., int]  # True or False, or the number of a class


def comp(word: WordLike) -> bool:
    """Is φ(φ(1)) = 1, where the word lists φ(1), ..., φ(n)? Its letters are 1, ..., n.

    >>> comp([2, 1, 3]), comp([2, 3, 1])
    (True, False)
    """
    letters = letters_of(word)
    a = as_word(letters, alphabet_of(comp, len(letters)))
    phi = dict(enumerate(a, start=1))
    return phi[phi[1]] == 1


def sum2(word: WordLike, m: int | None = None) -> bool:
    """Do two entries sum to zero? They may be the same entry, so a single 0 is enough.

    The letters are -m, ..., m, or any integers if m is not given. Theorem 2 takes m = n.

    >>> sum2([3, -3, 1]), sum2([3, -2, 1]), sum2([3, 0, 1])
    (True, False, True)
    """
    alphabet = None
    if m is not None:
        m = as_count(m, "m", least=0)
        alphabet = range(-m, m + 1)
    entries = set(as_word(word, alphabet))
    return any(-entry in entries for entry in entries)


def palindrome(word: WordLike) -> bool:
    """Does the binary word read the same in both directions?

    >>> palindrome("0110"), palindrome([0, 1, 1])
    (True, False)
    """
    letters = as_word(word, range(2))
    return letters == letters[::-1]


def alphabet_of(task: Task, n: int) -> range:
    """The letters that the theorems allow for a task at length n.

    >>> alphabet_of(comp, 3), alphabet_of(sum2, 3)
    (range(1, 4), range(-3, 4))
    """
    n = as_count(n, "the length n")
    alphabets: dict[Task, range] = {
        comp: range(1, n + 1),
        sum2: range(-n, n + 1),
        palindrome: range(2),
    }
    if task not in alphabets:
        raise ValueError(f"the task must be comp, sum2 or palindrome, not {task!r}")
    return alphabets[task]


def require_task(task: Any) -> None:
    if not callable(task):
        raise ValueError(f"a task is a function from a word to True or False, not {shown(task)}")


def answer_of(task: Callable[[Word], Any], word: Word, classes: int = 2) -> int:
    """The answer of a reader's own task: True or False or, with more classes, one of them."""
    require_task(task)
    try:
        answer = task(word)
    except Exception as error:
        error.add_note(f"The task raised this on the word {shown(word):.200}.")
        raise
    return as_answer(answer, classes, word)


def as_answer(answer: Any, classes: int, word: Word) -> int:
    """Check what a task gave on a word. A tensor with one entry counts, but an array does not."""
    is_array = isinstance(answer, np.ndarray) and answer.ndim > 0
    if not is_array and prod(getattr(answer, "shape", ())) == 1 and answer in range(classes):
        if classes == 2:
            return bool(answer)
        if not isinstance(answer.item() if hasattr(answer, "item") else answer, bool):
            return int(answer)  # a yes or no is more likely the task of another model
    allowed = "True or False" if classes == 2 else f"a class from 0 to {classes - 1}"
    raise ValueError(f"a task must answer {allowed}, but on {shown(word)} it gave {shown(answer)}")
