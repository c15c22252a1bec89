"""The last word on single words, and the record of what a call of `verify` has found."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.enclosures import Enclosure
from notes_lib.model.interface import Model, Undecided, answer_by
from notes_lib.verification.budget import Budget
from notes_lib.verification.goal import LEFT_OUT, Goal
from notes_lib.verification.tally import Tally, add
from notes_lib.words import Word, as_indices, shown

CLOSE_CALL = -2  # in the place of an answer that is left open
TIE_COST = 8  # a tie is tried at every precision, which takes about so many times as long


class Sieve(Protocol):
    """Certifies many words at a time, and leaves the close calls."""

    def steps(self, words: int) -> int:
        """The cost of so many words."""

    def answers(self, words: NDArray) -> NDArray:
        """The model's answer, or CLOSE_CALL, for each row of places in the alphabet."""


def certain_answers(logits: Enclosure) -> NDArray:
    """The answer, or CLOSE_CALL, for each row of logits. A lone logit accepts if positive."""
    low, high = logits.low, logits.high
    if logits.shape[1] == 1:
        answers = np.select([low[:, 0] > 0, high[:, 0] <= 0], [1, 0], CLOSE_CALL)
    else:
        rows, best = np.arange(len(low)), logits.mid.argmax(axis=1)
        high[rows, best] = -np.inf
        answers = np.where(low[rows, best] > high.max(axis=1), best, CLOSE_CALL)
    return np.where(logits.known.all(axis=1), answers, CLOSE_CALL)


class WrongWord(NamedTuple):
    word: Word
    answer: int  # the model's
    truth: int  # the task's


class Refuted(Exception):
    """Ends the search at a wrong word."""


class Referee:
    """`wrong` is the first wrong word, and `ties` holds those whose answer cannot be settled."""

    def __init__(self, T: Model, goal: Goal, budget: Budget, is_counting: bool) -> None:
        self.T = T
        self.goal = goal
        self.budget = budget
        self.is_counting = is_counting
        self.sieves: Sequence[Sieve] = []  # the quickest first
        self.tally = Tally(goal.size)
        self.wrong: WrongWord | None = None
        self.ties: dict[Word, None] = {}  # a set that keeps its order
        self._cost = T.costs.certified + goal.steps
        self._certified = lru_cache(maxsize=4096)(self._certify)

    def answer(self, word: Word, sieved: int = CLOSE_CALL) -> int:
        """The model's answer, from a sieve or else from T(word). It is CLOSE_CALL only in a tie."""
        return self._certified(word) if sieved == CLOSE_CALL else sieved

    def sift(self, words: list[Word], sieves: Sequence[Sieve]) -> NDArray:
        """The answers that these sieves give, each on the close calls of the one before."""
        answers = np.full(len(words), CLOSE_CALL)
        for sieve in sieves:
            close = np.flatnonzero(answers == CLOSE_CALL)
            if close.size:
                self.budget.spend(sieve.steps(close.size))
                places = as_indices([words[k] for k in close], self.T.alphabet, self.T.n)
                answers[close] = sieve.answers(places)
        return answers

    def accuse(self, word: Word) -> None:
        """Confirm with T(word) that a word is wrong, and end the search unless it is counting."""
        if self.wrong is not None:
            return
        answer = self._certified(word)
        if answer == CLOSE_CALL:
            return
        truth = self.goal.truth(word)
        if truth in (answer, LEFT_OUT):
            raise ValueError(
                f"the task or the model gave two different answers on {shown(word):.200}: "
                "is it random, or does it change a variable?"
            )
        self.wrong = WrongWord(word, answer, truth)
        if not self.is_counting:
            raise Refuted

    def settle(
        self, truths: NDArray, answers: NDArray, sizes: NDArray, word: Callable[[int], Word]
    ) -> None:
        """Count words on which the first sieve gave `answers`. `word(k)` stands for `sizes[k]`."""
        self._record(truths, answers, sizes, word)
        close = np.flatnonzero(answers == CLOSE_CALL).tolist()
        words = [word(k) for k in close]
        for k, letters, sieved in zip(close, words, self.sift(words, self.sieves[1:]), strict=True):
            answer = np.array([self.answer(letters, sieved)])
            self._record(truths[[k]], answer, sizes[[k]], [letters].__getitem__)

    def _record(
        self, truths: NDArray, answers: NDArray, sizes: NDArray, word: Callable[[int], Word]
    ) -> None:
        is_right = answers == truths
        is_wrong = ~is_right & (answers != CLOSE_CALL)
        add(self.tally.right, truths[is_right], sizes[is_right])
        if is_wrong.any():
            add(self.tally.wrong, truths[is_wrong], sizes[is_wrong])
            self.accuse(word(int(is_wrong.argmax())))

    def _certify(self, word: Word) -> int:
        self._pay(self._cost)
        try:
            return answer_by(self.T, word)
        except Undecided:
            self.ties[word] = None
            self._pay(TIE_COST * self._cost)
            return CLOSE_CALL

    def _pay(self, steps: int) -> None:
        """Spend steps. The last word is certified for whatever is left, even if that is less."""
        self.budget.spend(min(steps, max(1, self.budget.left)))
