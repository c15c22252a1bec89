"""What a model is checked against: a task, on the words that count."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.interface import Model, classes_of
from notes_lib.tasks import Task, answer_of, sum2
from notes_lib.verification.automata import Automaton, automaton_cases
from notes_lib.verification.budget import Budget
from notes_lib.verification.cases import as_questions, known_cases
from notes_lib.verification.parts import LEFT_OUT, Case, one_of, untied
from notes_lib.verification.questions import Questions, question_cases
from notes_lib.words import Word


class Goal:
    """The task's answers, word by word or case by case. `steps` is the cost of one."""

    def __init__(self, T: Model, task: Task, where: Task | None = None) -> None:
        if where is not None and not callable(where):
            raise ValueError(f"where must be a task, which says if a word counts, not {where!r}")
        self.task = task
        self.where = where
        self.n = T.n
        self.alphabet = T.alphabet
        self.classes = classes_of(T)
        self.steps = (3 + T.n // 2) * (1 if where is None else 2)

    def truth(self, word: Word) -> int:
        """The task's answer, or LEFT_OUT. The task is not run on a word that does not count."""
        if self.where is not None and not answer_of(self.where, word):
            return LEFT_OUT
        return answer_of(self.task, word, self.classes)

    def truths(self, words: Sequence[Word]) -> NDArray:
        return np.array([self.truth(word) for word in words], dtype=int)

    @staticmethod
    def is_error(answer: int, truth: int) -> bool:
        return truth not in (answer, LEFT_OUT)

    def cases(self, budget: Budget, apart: bool = False) -> Iterator[Case] | None:
        """Cases that hold every word between them, or None if the task or `where` is a function.

        Only those of Sum2 overlap, so it has none if they must lie `apart`.
        """
        if self.where is None and not (apart and self.task is sum2):
            cases = known_cases(self.task, self.n, self.alphabet)
            if cases is not None:
                return cases
        task = as_questions(self.task, self.n, self.alphabet)
        where = as_questions(self.where, self.n, self.alphabet)
        if isinstance(task, Questions | Automaton) and isinstance(
            where, Questions | Automaton | None
        ):
            return self._cases_of(task, where, budget)
        return None

    def _cases_of(
        self, task: Questions | Automaton, where: Questions | Automaton | None, budget: Budget
    ) -> Iterator[Case]:
        everything = Case(True, [one_of(i, self.alphabet) for i in range(1, self.n + 1)])
        regions = [everything] if where is None else self._divided(everything, where, 2, budget)
        for region in regions:
            if region.answer:
                yield from self._divided(region, task, self.classes, budget)
            else:
                yield region._replace(answer=LEFT_OUT)

    def _divided(
        self, case: Case, task: Questions | Automaton, classes: int, budget: Budget
    ) -> Iterator[Case]:
        """Divide a case into cases of this task."""
        if isinstance(task, Automaton):
            yield from automaton_cases(task, case, self.alphabet, classes, budget)
            return
        for found in question_cases(task, case, classes, budget):
            yield from [found] if found.graph is None else untied(found)
