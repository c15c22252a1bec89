"""What `verify` answers."""

from dataclasses import astuple, dataclass
from typing import Literal, get_args

from notes_lib.verification.tally import Counts
from notes_lib.words import Word

Status = Literal["correct", "wrong", "undecided"]


@dataclass(frozen=True, eq=False)
class Verdict:
    """What `verify` found. It prints as its `status` and then its `summary`.

    `status` is "correct", "wrong" or "undecided", and the verdict is equal to it. `word` is a
    certified wrong word, or None; the model's `answer` on it is not the task's, which is `truth`.
    At least `covered` words are proved right, and the search took `steps` steps.

    `wrong_words` is a pair of proved bounds, (least, most), on the number of wrong words, which
    `count=True` makes tight. `counts` gives, for each answer of the task, the words that are proved
    `right`, proved `wrong` or still `open`; under None are those whose answer was not listed.
    `floats_differ_on` is a word on which an imported model was seen to answer otherwise in floats
    than over the real numbers, or None.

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
