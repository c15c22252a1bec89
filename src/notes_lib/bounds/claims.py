"""Trying a reader's claim that a task shatters `points(n)` points, at lengths that can be listed.

The claim is the assumption of Theorem 7.4: for some split of the positions, Alice has that many
fillings to which Bob can give every labelling. A small length can refute it, and none can prove it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from notes_lib.bounds.reductions import has_proof
from notes_lib.bounds.vc import ShatterSearch
from notes_lib.tasks import Task, alphabet_of, answer_of, palindrome, require_task
from notes_lib.words import Letter, Word, as_alphabet, as_count, shown

Letters = Callable[[int], Iterable[Letter]]  # the alphabet at each length

MAX_WORDS = 2**13  # of one length
MAX_LENGTH = 8
MAX_STEPS = 500_000  # of the search at one length
USUAL_ALPHABETS: list[Letters] = [
    lambda n: range(2),
    lambda n: range(1, n + 1),
    lambda n: range(n),
    lambda n: range(4),
    lambda n: range(-n, n + 1),
]


def as_letters(alphabet: Iterable[Letter] | Letters) -> Letters:
    """Read an alphabet that is a list, or a function from the length to a list."""
    if callable(alphabet):
        return alphabet
    letters = as_alphabet(alphabet)
    return lambda n: letters


def usual_alphabets(task: Task) -> list[Letters]:
    """The alphabets to try for a task whose own was not given."""
    if has_proof(task):
        return [lambda n: alphabet_of(task, n)]
    return USUAL_ALPHABETS


class Trial(NamedTuple):
    """How a claim fared over one alphabet."""

    reached: int  # the longest length at which it was seen to hold, or 0
    fault: str | None = None  # why it does not hold at a later one
    has_run: bool = True  # False if the fault is an error in the task


@dataclass(frozen=True)
class Claim:
    """The task shatters `points(n)` points at every length n.

    `reading` is the index in the word of the token that reads the answer, with -1 for the last,
    or None for an extra token. Bob must hold that position, with one letter in all the words.
    With `may_read_strings`, a task that makes nothing of tuples is given strings.
    """

    task: Task
    points: Callable[[int], int]
    reading: int | None = None
    may_read_strings: bool = False

    def __post_init__(self) -> None:
        require_task(self.task)
        if not callable(self.points):
            raise ValueError(
                f"points must be a function of n, as in lambda n: n // 2, not {shown(self.points)}"
            )

    def at(self, n: int) -> int:
        """The number of points that is claimed for length n."""
        return as_count(self.points(n), f"points({n})", least=0)

    def check(self, alphabets: Sequence[Letters]) -> int:
        """Refuse the claim unless one of the alphabets bears it out at small lengths.

        The result is the longest length at which it was seen to hold, or 0 if there was none.
        """
        if self.task is palindrome:  # however slowly the claim grows
            raise ValueError("palindrome never shatters two points, and Theorem 3 computes it")
        trials = []
        for alphabet in alphabets:
            trial = self._try(alphabet)
            # Nearly every task shatters one point, so it takes two to speak for an alphabet.
            if not trial.fault and trial.reached and self.at(trial.reached) >= 2:
                return trial.reached
            trials.append(trial)
        failed = [trial for trial in trials if trial.fault]
        if not any(trial.has_run for trial in failed) and len(failed) < len(trials):
            return max(trial.reached for trial in trials if not trial.fault)
        message = max(failed, key=lambda trial: (trial.has_run, trial.reached)).fault
        if len(alphabets) > 1:
            message = (
                f"{message}. No other usual alphabet bore the claim out either; "
                "if your proof uses other letters, give them as `alphabet`"
            )
        raise ValueError(message)

    def require_room(self, n: int, alphabet: Letters) -> None:
        """Refuse the claim if at length n Bob has fewer fillings than there are labellings."""
        m, letters = self.at(n), len(as_alphabet(alphabet(n)))
        if m > (n - 1) * (letters - 1).bit_length():
            raise ValueError(
                f"points({n}) is {shown(m)}, but with {letters:,} letters and at most {n - 1:,} "
                "positions, Bob cannot write that many labels"
            )

    def _try(self, alphabet: Letters) -> Trial:
        """Try one length after another, until the claim fails or the work grows too large."""
        reached = 0
        for n in range(max(2, (self.reading or 0) + 1), MAX_LENGTH + 1):
            m = self.at(n)
            if m == 0:
                continue
            letters = as_alphabet(alphabet(n))
            if len(letters) ** n > MAX_WORDS:
                break
            where = f"at n = {n}, over the letters {_listed(letters)}"
            try:
                answers = self._answers(n, letters)
            except Exception as error:  # these may be letters for which the task was not written
                return Trial(reached, f"the task cannot be run {where}: {error!r}", has_run=False)
            search = ShatterSearch(MAX_STEPS)
            try:
                is_true = any(search.largest(table, at_least=m) for table in self._splits(answers))
            except ValueError:  # the search ran out of steps
                break
            if not is_true:
                held = "" if self.reading is None else " with the reading token's letter held still"
                fault = f"points({n}) is {shown(m)}, but the task shatters fewer{held} {where}"
                return Trial(reached, fault)
            reached = n
        return Trial(reached)

    def _answers(self, n: int, letters: Sequence[Letter]) -> np.ndarray:
        """The task's answer on every word, in an array with one axis for each position."""

        def table(task: Task) -> np.ndarray:
            answers = [answer_of(task, word) for word in product(letters, repeat=n)]
            return np.array(answers).reshape((len(letters),) * n)

        def on_string(word: Word) -> Any:
            return self.task("".join(map(str, word)))

        if not self.may_read_strings or any(len(str(letter)) != 1 for letter in letters):
            return table(self.task)
        try:
            answers = table(self.task)
        except (TypeError, AttributeError):
            return table(on_string)
        if answers.any() and not answers.all():
            return answers
        try:
            return table(on_string)
        except Exception:  # so it reads tuples, and is constant
            return answers

    def _splits(self, answers: np.ndarray) -> Iterable[np.ndarray]:
        """A matrix for each split, with Alice's fillings as its columns and Bob's as its rows."""
        cubes = [answers] if self.reading is None else np.moveaxis(answers, self.reading, 0)
        free = cubes[0].ndim
        for size, cube in product(range(1, free), cubes):
            for alice in combinations(range(free), size):
                yield np.moveaxis(cube, alice, range(size)).reshape(len(cube) ** size, -1).T


def _listed(letters: Sequence[Letter]) -> str:
    """A few letters in full, or the first and the last of many."""
    if len(letters) > 4:
        return f"{shown(letters[0])}, ..., {shown(letters[-1])}"
    return ", ".join(map(shown, letters))
