"""Counts, letters and words: the one place that reads them and says what is wrong with them.

A public function passes its arguments through these once, at the door. Each `as_...` returns
the plain value, or raises a ValueError that names the cause.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import islice, product
from numbers import Integral, Real
from typing import Any

import numpy as np

from notes_lib.runtime import refuse_above

__all__ = ["all_words", "as_count", "as_word"]

Letter = Any  # usually an int, or a string such as "("; anything hashable will do
Word = tuple[Letter, ...]
WordLike = Iterable[Letter]

MAX_WORDS = 2**22
MAX_ITEMS = 2**22  # in any list that a caller passes
MAX_RANGE = sys.maxsize // 2 + 1  # len() fails on a much longer range; 2^30 in a browser
MAX_SHOWN_BITS = 200
MAX_SHOWN_LETTERS = 6


def as_count(value: Any, name: str, least: int = 1, most: int | None = None) -> int:
    """Check a whole number from `least` to `most`, such as a length, a width or a position.

    >>> as_count(4, "a position", most=3)
    Traceback (most recent call last):
    ValueError: a position must be a whole number from 1 to 3, not 4
    """
    if isinstance(value, Integral):
        count = int(value)
        if count >= least and (most is None or count <= most):
            return count
    allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise ValueError(f"{name} must be a whole number {allowed}, not {shown(value)}")


def as_tuple(items: Any, name: str) -> tuple[Any, ...]:
    """The items of a list or an iterator. An endless one is refused before it fills the memory."""
    try:
        iterator = iter(items)
    except TypeError:
        raise ValueError(f"{name} must be a list or the like, not {shown(items)}") from None
    listed = tuple(islice(iterator, MAX_ITEMS + 1))
    if len(listed) > MAX_ITEMS:
        raise ValueError(f"too large: the limit for {name} is {MAX_ITEMS:,} items")
    return listed


def as_alphabet(letters: Any) -> Sequence[Letter]:
    """Check that the letters are distinct. A range stays a range, however long."""
    if _is_array(letters):
        letters = letters.tolist()
    if not isinstance(letters, Iterable):
        raise ValueError(f"an alphabet lists its letters, as in range(1, 5); got {shown(letters)}")
    if isinstance(letters, range) and letters:
        size = letters.index(letters[-1]) + 1  # len() could overflow
        refuse_above(MAX_RANGE, size, "letters in the alphabet")
        return letters
    alphabet = tuple(map(_plain, as_tuple(letters, "an alphabet")))
    if not alphabet:
        raise ValueError("the alphabet is empty")
    try:
        distinct = set(alphabet)
    except TypeError as error:
        raise ValueError(f"a letter is a number, a string or a tuple ({error})") from None
    if len(distinct) < len(alphabet):
        raise ValueError("the alphabet repeats a letter")
    return alphabet


def letters_of(word: Any) -> Word:
    """Read a list, tuple, array or string as a tuple of letters. Every word is read here.

    In a string, a digit stands for its number, and any other character for itself. The reading
    does not depend on an alphabet, since a task has none and must see what its model sees.
    """
    if _is_array(word):
        if len(word.shape) != 1:
            raise ValueError(f"a word has one axis, but this array has shape {tuple(word.shape)}")
        word = word.tolist()
    if isinstance(word, str):
        word = [int(char) if char.isdecimal() else char for char in word]
    if not isinstance(word, Iterable) or isinstance(word, Set | Mapping):
        raise ValueError(f"a word is a list, tuple, array or string, not {type(word).__name__}")
    return tuple(map(_plain, as_tuple(word, "a word")))


def as_word(word: WordLike, alphabet: Sequence[Letter] | None = None, n: int | None = None) -> Word:
    """Read a word, and check its length and its letters. With no alphabet, they are integers.

    >>> as_word("0110"), as_word("(1)", alphabet=["(", ")", 1])
    ((0, 1, 1, 0), ('(', 1, ')'))
    """
    letters = letters_of(word)
    if n is not None and len(letters) != n:
        raise ValueError(f"the word has length {len(letters)}, but n = {shown(n)}")
    for position, letter in enumerate(letters, 1):
        if not _is_in(letter, alphabet):
            raise _unknown_letter(letter, alphabet, position)
    return letters


def as_letter(letter: Letter, alphabet: Sequence[Letter], position: int) -> Letter:
    """Check one letter of the alphabet. The position is for the message."""
    letter = _plain(letter)
    if not _is_in(letter, alphabet):
        raise _unknown_letter(letter, alphabet, position)
    return letter


def as_indices(words: Iterable[WordLike], alphabet: Sequence[Letter], n: int) -> np.ndarray:
    """A batch of words as a table with a row for each: every letter's place in the alphabet."""
    if isinstance(words, str):
        raise ValueError(f"this takes a list of words; for one word, write [{words!r}]")
    rows: Any = words if _is_array(words) else as_tuple(words, "words")
    with suppress(ValueError):  # reading word by word, below, finds the cause
        table = np.asarray(rows)
        if table.dtype.kind in "iub" and table.shape[1:] == (n,):  # look each letter up once
            letters = np.unique(table)
            places = [alphabet.index(int(letter)) for letter in letters]
            return np.array(places, dtype=np.intp)[letters.searchsorted(table)]
    places = [alphabet.index(c) for word in rows for c in as_word(word, alphabet, n)]
    return np.array(places, dtype=np.intp).reshape(-1, n)


def all_words(alphabet: Iterable[Letter], n: int, limit: int = MAX_WORDS) -> Iterator[Word]:
    """Every word of length n, in dictionary order. More than `limit` words are refused.

    >>> list(all_words([0, 1], 2))
    [(0, 0), (0, 1), (1, 0), (1, 1)]
    """
    letters = as_alphabet(alphabet)
    n = as_count(n, "n", least=0)
    # The exponent is capped so that an absurd n is refused without computing the power.
    refuse_above(limit, len(letters) ** min(n, 1000), f"words of length {shown(n)}")
    refuse_above(MAX_ITEMS, n, "letters in a word")
    return product(letters, repeat=n)


def shown(value: Any) -> str:
    """A value as an error message quotes it. Python refuses to print a very long integer."""
    if isinstance(value, int) and value.bit_length() > MAX_SHOWN_BITS:
        sign = "-" if value < 0 else ""
        return f"about {sign}2^{value.bit_length() - 1}"
    try:
        return repr(value)
    except ValueError:
        return f"a {type(value).__name__} too long to print"


def _is_array(value: Any) -> bool:
    """Is this a NumPy array or a PyTorch tensor?"""
    return hasattr(value, "shape") and hasattr(value, "tolist")


def _plain(letter: Letter) -> Letter:
    """Turn a NumPy scalar, a boolean or a float such as 2.0 into the plain value it stands for."""
    if type(letter) is int:
        return letter
    if isinstance(letter, np.generic):
        letter = letter.item()
    if isinstance(letter, Real) and letter % 1 == 0:
        return int(letter)  # type: ignore[call-overload]
    return letter


def _is_in(letter: Letter, alphabet: Sequence[Letter] | None) -> bool:
    """Is this plain letter in the alphabet? None stands for all the integers."""
    if alphabet is None:
        return type(letter) is int
    if isinstance(alphabet, range):  # a range is slow to deny what is not an integer
        return type(letter) is int and letter in alphabet
    return not isinstance(letter, np.ndarray) and letter in alphabet


def _unknown_letter(letter: Letter, alphabet: Sequence[Letter] | None, position: int) -> ValueError:
    culprit = f"letter {shown(letter)} at position {position}"
    if alphabet is None:
        return ValueError(f"{culprit} is not an integer")
    message = f"{culprit} is not in the alphabet {_as_set(alphabet)}"
    if type(letter) is int and _is_in(shown(letter), alphabet):
        message += ". In a string a digit is a number; for its characters, pass list(word)"
    return ValueError(message)


def _as_set(alphabet: Sequence[Letter]) -> str:
    """The alphabet in braces, with dots in the middle of a long one."""
    if len(alphabet[: MAX_SHOWN_LETTERS + 1]) <= MAX_SHOWN_LETTERS:
        listed = [shown(letter) for letter in alphabet]
    else:
        listed = [shown(alphabet[0]), shown(alphabet[1]), "...", shown(alphabet[-1])]
    return "{" + ", ".join(listed) + "}"
