"""What `verify` answers, and the sentences in which it says so."""

from dataclasses import astuple, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Literal, get_args

from notes_lib.verification.referee import WrongWord
from notes_lib.verification.tally import Counts
from notes_lib.words import Word

MAX_WRITTEN_OUT = 10**15

Status = Literal["correct", "wrong", "undecided"]


@dataclass(frozen=True, eq=False)
class Verdict:
    """What `verify` found. It prints as its `status` and then its `summary`.

    `status` is "correct", "wrong" or "undecided", and the verdict is equal to it. `word` is a
    certified wrong word, or None; the model's `answer` on it is not the task's, which is `truth`.
    At least `covered` words are proved right, and the search took `steps` steps.

    `wrong_words` is a pair of proved bounds, (least, most), on the number of wrong words. `counts`
    gives, for each answer of the task, the words that are proved `right`, proved `wrong` or still
    `open`; under None are those that the search did not reach. `floats_differ_on` is a word on
    which an imported model was seen to answer otherwise in floats than over the reals, or None.

    >>> from notes_lib import palindrome, palindrome_transformer, verify
    >>> verdict = verify(palindrome_transformer(4), palindrome)
    >>> verdict == "correct", verdict.word, verdict.covered, verdict.wrong_words
    (True, None, 16, (0, 0))
    """

    status: Status
    word: Word | None
    covered: int
    steps: int
    summary: str
    answer: int | None = None
    truth: int | None = None
    wrong_words: tuple[int, int] | None = None
    counts: dict[int | None, Counts] | None = None
    floats_differ_on: Word | None = None

    def __repr__(self) -> str:
        return f"{self.status}: {self.summary}"

    def __bool__(self) -> bool:
        raise TypeError('a verdict has three values; write verdict.status == "correct"')

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Verdict):
            return astuple(self) == astuple(other)
        if isinstance(other, bool | str) and other not in get_args(Status):
            raise ValueError(f'a verdict is "correct", "wrong" or "undecided", never {other!r}')
        return self.status == other

    def __hash__(self) -> int:
        return hash(self.status)


def on_proof(total: int, is_limited: bool) -> str:
    """The summary for a model that is right on all the `total` words that count."""
    return f"proved for every word{' that counts' if is_limited else ''}, {_count(total)} in all"


def on_wrong_word(wrong: WrongWord, classes: int) -> str:
    if classes > 2:
        return f"the model gives {wrong.word} the class {wrong.answer}, and the task {wrong.truth}"
    if wrong.answer:
        return f"the model accepts {wrong.word}, and the task rejects it"
    return f"the model rejects {wrong.word}, and the task accepts it"


def on_wrong_words(least: int, most: int, total: int, is_total_known: bool) -> str:
    """The sentence that bounds the number of wrong words."""
    if least == most:
        return f"It is wrong on exactly {least:,} of {_total(total, is_total_known)}"
    return (
        f"It is wrong on at least {_count(least, ROUND_FLOOR)} and at most "
        f"{_count(most, ROUND_CEILING)} of {_total(total, is_total_known)}"
    )


def on_progress(covered: int, total: int, is_total_known: bool, hunted: int) -> str:
    """The sentence that says how far a search came which found no proof and no wrong word."""
    proved = f"Proved for {_count(covered, ROUND_FLOOR)} of {_total(total, is_total_known)}"
    if not hunted:
        return proved
    return f"{proved}; a hunt in floats among {hunted:,} different words certified no wrong one"


def on_floats(word: Word, floats: str) -> str:
    return f"That is over the real numbers: in {floats}, the model answered otherwise on {word}"


def _total(words: int, is_known: bool) -> str:
    if is_known:
        return f"{_count(words)} words"
    return f"at most {_count(words, ROUND_CEILING)} words that count"


def _count(words: int, rounding: str = ROUND_HALF_EVEN) -> str:
    """A number of words in digits or, if it is very large, as a power of ten."""
    if words < MAX_WRITTEN_OUT:
        return f"{words:,}"
    rounded = Context(prec=2, rounding=rounding, Emax=10**9).create_decimal(words)
    digits, exponent = f"{rounded:.1e}".split("e+")
    return f"about {digits} × 10^{exponent}"
