"""What `verify` answers, and the sentences in which it says so."""

from dataclasses import dataclass, field
from math import log10
from typing import Literal

from notes_lib.words import Word

MAX_WRITTEN_OUT = 10**15


@dataclass(frozen=True)
class Verdict:
    """What `verify` found. It prints as its `status` and then its `summary`.

    `status` is "correct", "wrong" or "undecided". `word` is a certified wrong word, or None. At
    least `covered` words are proved right, and the search took `steps` steps.

    >>> from notes_lib import palindrome, palindrome_transformer, verify
    >>> verdict = verify(palindrome_transformer(4), palindrome)
    >>> verdict.status, verdict.word, verdict.covered
    ('correct', None, 16)
    """

    status: Literal["correct", "wrong", "undecided"]
    word: Word | None
    covered: int
    steps: int
    summary: str = field(compare=False)

    def __repr__(self) -> str:
        return f"{self.status}: {self.summary}"

    def __bool__(self) -> bool:
        raise TypeError('a verdict has three values; write verdict.status == "correct"')


def correct(total: int, steps: int) -> Verdict:
    """The verdict on a model that is proved right on all its `total` words."""
    return Verdict("correct", None, total, steps, f"proved for every word, {_count(total)} in all")


def wrong(word: Word, is_accepted: bool, covered: int, steps: int) -> Verdict:
    """The verdict on a model whose answer on `word` is certified, and is not the task's."""
    if is_accepted:
        summary = f"the model accepts {word}, and the task rejects it"
    else:
        summary = f"the model rejects {word}, and the task accepts it"
    return Verdict("wrong", word, covered, steps, summary)


def undecided(reason: str, covered: int, total: int, hunted: int, steps: int) -> Verdict:
    """The verdict of a search that ended, for this reason, with no proof and no wrong word."""
    summary = (
        f"{reason}. Proved for {_count(covered)} of {_count(total)} words; "
        f"a hunt in floats found no error in {hunted:,} tries"
    )
    return Verdict("undecided", None, covered, steps, summary)


def _count(words: int) -> str:
    """A number of words in digits or, if it is very large, as a power of ten."""
    if words < MAX_WRITTEN_OUT:
        return f"{words:,}"
    exponent, fraction = divmod(log10(words), 1)
    return f"about {10**fraction:.1f} × 10^{int(exponent)}"
