"""What a model is checked against: a task, on the words that count."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice, product

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.interface import Model, classes_of
from notes_lib.tasks import Task, answer_of, sum2
from notes_lib.verification.automata import Automaton, automaton_cases
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.case_words import size_of, words_of
from notes_lib.verification.cases import as_questions, known_cases
from notes_lib.verification.parts import Case, one_of, untied
from notes_lib.verification.questions import Questions, question_cases
from notes_lib.words import Word

LEFT_OUT = -1  # the answer on a word that does not count
WORDS_AT_ONCE = 512
MAX_TOKENS = 2**20  # positions × letters, for listing cases


class Goal:
    """The task's answers, word by word or case by case. `steps` is the cost of one.

    After `survey`, `regions` may hold the cases that `where` accepts. `size` is the number of
    words in them, or else of all words.
    """

    def __init__(self, T: Model, task: Task, where: Task | None = None) -> None:
        if where is not None and not callable(where):
            raise ValueError(f"where must be a task, which says if a word counts, not {where!r}")
        self.task = task
        self.where = where
        self.n = T.n
        self.alphabet = T.alphabet
        self.classes = classes_of(T)
        self.steps = (3 + T.n // 2) * (1 if where is None else 2)
        self.regions: list[Case] | None = None
        self.size = len(T.alphabet) ** T.n

    def try_task(self) -> None:
        """Let a task that cannot run on the model's words fail at once."""
        if self.where is None:
            known_cases(self.task, self.n, self.alphabet)  # which checks the letters
        self.truth((self.alphabet[0],) * self.n)

    def survey(self, budget: Budget) -> None:
        """List the cases of `where`. If it has none, or too many, it is asked word by word."""
        where = as_questions(self.where, self.n, self.alphabet)
        if isinstance(where, Questions | Automaton) and self.n * len(self.alphabet) <= MAX_TOKENS:
            with suppress(GiveUp), _blaming_where():
                cases = self._divided(self._everything(), where, 2, budget)
                self.regions = [case for case in cases if case.answer]
                self.size = sum(map(size_of, self.regions))

    @property
    def is_size_exact(self) -> bool:
        """Does each of the `size` words count?"""
        return self.where is None or self.regions is not None

    def truth(self, word: Word) -> int:
        """The task's answer, or LEFT_OUT. The task is not run on a word that does not count."""
        if self.where is not None:
            with _blaming_where():
                if not answer_of(self.where, word):
                    return LEFT_OUT
        return answer_of(self.task, word, self.classes)

    def truths(self, words: Sequence[Word]) -> NDArray:
        return np.array([self.truth(word) for word in words], dtype=int)

    def batches(self) -> Iterator[list[Word]]:
        """All the `size` words, some at a time."""
        words: Iterator[Word]
        if self.regions is None:
            words = product(self.alphabet, repeat=self.n)
        else:
            words = chain.from_iterable(words_of(case, self.alphabet) for case in self.regions)
        while batch := list(islice(words, WORDS_AT_ONCE)):
            yield batch

    def cases(self, budget: Budget, apart: bool = False) -> Iterator[Case] | None:
        """Cases that hold the words that count, or None if the task or `where` has no cases.

        Only those of Sum2 overlap, so it has none if they must lie `apart`.
        """
        if self.where is None and not (apart and self.task is sum2):
            cases = known_cases(self.task, self.n, self.alphabet)
            if cases is not None:
                return cases
        task = as_questions(self.task, self.n, self.alphabet)
        if isinstance(task, Questions | Automaton) and self.is_size_exact:
            return self._cases_of(task, budget)
        return None

    def _cases_of(self, task: Questions | Automaton, budget: Budget) -> Iterator[Case]:
        for region in [self._everything()] if self.regions is None else self.regions:
            yield from self._divided(region, task, self.classes, budget)

    def _everything(self) -> Case:
        return Case(True, [one_of(i, self.alphabet) for i in range(1, self.n + 1)])

    def _divided(
        self, case: Case, task: Questions | Automaton, classes: int, budget: Budget
    ) -> Iterator[Case]:
        """Divide a case into cases of this task."""
        if isinstance(task, Automaton):
            yield from automaton_cases(task, case, self.alphabet, classes, budget)
            return
        for found in question_cases(task, case, classes, budget):
            yield from [found] if found.graph is None else untied(found)


@contextmanager
def _blaming_where() -> Iterator[None]:
    """Say of an error that it came from `where`, which is a task too."""
    try:
        yield
    except Exception as error:
        error.add_note("The task in question is the one that was given as `where`.")
        raise
