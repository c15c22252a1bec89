"""A rounded transformer as a one-way protocol (Chapter 9).

Alice reads the first letters and sends the d + 1 registers. Bob reads the rest and answers.
Both know the transformer and the format; nothing but the string of bits passes between them.
"""

from notes_lib.model.formats import FormatLike, as_format
from notes_lib.model.rounded import accumulate, read_out
from notes_lib.model.transformer import OneLayerTransformer, require_transformer
from notes_lib.words import Word, WordLike, as_word

__all__ = ["alice_message", "bob_answer"]


def alice_message(T: OneLayerTransformer, letters: WordLike, fmt: FormatLike) -> str:
    """The registers after the first letters of a word, as (d + 1)P bits in a format of P bits.

    >>> from notes_lib import palindrome_transformer
    >>> alice_message(palindrome_transformer(4, base=2), "11", "float16")
    '00111110000000000100000000000000'
    """
    fmt = as_format(fmt)
    registers = accumulate(T, _part_of_word(T, letters), fmt)
    return "".join(fmt.to_bits(register) for register in registers)


def bob_answer(T: OneLayerTransformer, message: str, letters: WordLike, fmt: FormatLike) -> bool:
    """The rounded transformer's answer, from Alice's message and the last letters of the word.

    >>> from notes_lib import palindrome_transformer
    >>> T = palindrome_transformer(4, base=2)
    >>> message = alice_message(T, "01", "float16")
    >>> bob_answer(T, message, "10", "float16"), bob_answer(T, message, "11", "float16")
    (True, False)
    """
    fmt = as_format(fmt)
    letters = _part_of_word(T, letters)
    P = fmt.bits
    length = (T.d + 1) * P
    if not isinstance(message, str) or len(message) != length or set(message) - {"0", "1"}:
        raise ValueError(f"the message must be a string of (d + 1)P = {length} zeros and ones")
    registers = [fmt.from_bits(message[i : i + P]) for i in range(0, length, P)]
    registers = accumulate(T, letters, fmt, start=T.n - len(letters) + 1, registers=registers)
    return read_out(T, registers, fmt) > 0


def _part_of_word(T: OneLayerTransformer, letters: WordLike) -> Word:
    """Check one player's letters, of which there may be up to n."""
    require_transformer(T)
    part = as_word(letters, T.alphabet)
    if len(part) > T.n:
        raise ValueError(f"a player holds {len(part)} letters, but the whole word has n = {T.n}")
    return part
