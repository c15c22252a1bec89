"""Labellings and binary words as strings, such as "011"."""

from collections.abc import Iterable
from typing import SupportsInt

from notes_lib.words import all_words


def bits(labels: Iterable[SupportsInt]) -> str:
    return "".join(str(int(label)) for label in labels)


def bit_strings(length: int) -> list[str]:
    """All strings of this many bits, counting upwards."""
    return [bits(word) for word in all_words([0, 1], length, limit=2**16)]
