"""The three ways to a verdict: prune, try every word, or hunt."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from itertools import compress

import numpy as np

from notes_lib.model.interface import MAX_SEARCH_LENGTH, MAX_STEPS, Model, require_model
from notes_lib.model.transformer import is_definition_1
from notes_lib.runtime import refuse_above
from notes_lib.tasks import Task
from notes_lib.verification.budget import Budget, GiveUp, OutOfSteps
from notes_lib.verification.goal import LEFT_OUT, WORDS_AT_ONCE, Goal
from notes_lib.verification.hunting import Hunt
from notes_lib.verification.kinds import DefinitionOne, OneBlock, read
from notes_lib.verification.parts import Case
from notes_lib.verification.questions import Questions
from notes_lib.verification.referee import Referee, Refuted
from notes_lib.verification.report import report
from notes_lib.verification.search import Search
from notes_lib.verification.tally import Tally, add
from notes_lib.verification.verdict import Verdict
from notes_lib.words import Word, as_count

MOST_CASES_AT_ONCE = 512
MOST_ENTRIES_AT_ONCE = 2**22  # four for each part of a case, and one for each edge of its graph
MOST_STEPS_TO_SUGGEST = 10**11  # about a day


def verify(
    T: Model,
    task: Task,
    *,
    max_steps: int = MAX_STEPS,
    seed: int = 0,
    where: Task | None = None,
    count: bool = False,
) -> Verdict:
    """Prove T right on every word of its length and alphabet, or find a word that it gets wrong.

    The result's `status` is "correct", which is a proof over the real numbers; or "wrong", with a
    `word` that `T(word)` has certified; or "undecided", with advice. The task gets each word as a
    tuple of letters, and gives True or False, or the class if the model has three or more. Its
    answer must depend on nothing else.

    `where` is a second task, and only the words that it accepts count. With `count=True` the search
    goes on past the first wrong word, and bounds how many there are.

    The search prunes a `OneLayerTransformer`, or an imported model with one attention layer that
    is read at one token, if the task is comp, sum2, palindrome, `Questions` or an `Automaton`.
    Otherwise, or if that fails, it tries all words, if the steps allow. Failing that it hunts in
    floats, among the proofs' words, samples drawn from `seed`, and neighbours of the words with the
    least margin. The default `max_steps` takes up to about a minute, plus the time of a slow task.
    An interrupt ends the search with what is known so far.

    >>> from notes_lib import comp, comp_transformer, palindrome, palindrome_transformer
    >>> verify(comp_transformer(12), comp)
    correct: proved for every word, 8,916,100,448,256 in all
    >>> verify(palindrome_transformer(2), lambda word: word == (0, 0))
    wrong: the model accepts (1, 1), and the task rejects it
    >>> verify(palindrome_transformer(6), lambda word: True, count=True).wrong_words
    (56, 56)
    >>> verify(palindrome_transformer(6), lambda word: True, where=palindrome)
    correct: proved for every word that counts, 8 in all
    """
    require_model(T)
    seed = as_count(seed, "seed", least=0)
    max_steps = as_count(max_steps, "max_steps")
    if count not in (False, True):
        raise ValueError(f"count must be True or False, not {count!r}")
    refuse_above(MAX_SEARCH_LENGTH, T.n, "letters")
    goal = Goal(T, task, where)
    goal.try_task()
    with closing(Budget(max_steps)) as budget:
        return _Job(Referee(T, goal, budget, is_counting=count), seed).run()


class _Job:
    """One call of `verify`."""

    def __init__(self, referee: Referee, seed: int) -> None:
        self.referee = referee
        self.T = referee.T
        self.goal = referee.goal
        self.budget = referee.budget
        self.hunt = Hunt(referee, seed)
        self.eighth = self.budget.limit // 8

    def run(self) -> Verdict:
        """Try to prove the model right, and failing that, hunt for a wrong word."""
        obstacle: GiveUp | None = GiveUp("interrupted", advice="")
        with suppress(Refuted, KeyboardInterrupt):
            try:
                self._go_through_all()
                obstacle = None
            except GiveUp as error:
                obstacle = error
            if obstacle and self.referee.wrong is None:
                with suppress(GiveUp):  # a hunt goes on until the budget is spent
                    self.hunt.go_on()
        return report(self.referee, self.hunt, obstacle)

    def _go_through_all(self) -> None:
        """Settle every word that counts, by pruning or else one by one."""
        with self.budget.keeping_back(4 * self.eighth):
            self.goal.survey(self.budget)
        self.referee.tally = Tally(self.goal.size)
        cases = self.goal.cases(self.budget, apart=self.referee.is_counting)
        with self.budget.keeping_back(self.eighth):
            self.referee.sieves, pruner, why_not = read(self.T, self.budget)

        # If the words can be tried one by one, nothing else may eat the steps that this takes.
        one_by_one = self.goal.size * self.goal.steps + self._steps_to_certify()
        fits = one_by_one <= self.budget.left
        for_close_calls = (self.budget.left - one_by_one) // 4
        reserve = one_by_one + for_close_calls if fits else self.eighth
        if not is_definition_1(self.T):
            self._look_in_floats(reserve)
        if pruner is not None and cases is not None:
            try:
                with self.budget.keeping_back(reserve):
                    return self._prune(pruner, cases)
            except GiveUp as error:
                if not fits:
                    raise self._with_more_advice(error) from None
        elif not fits and not self._may_be_few():
            raise self._too_many_words(why_not, one_by_one)
        with self.budget.keeping_back(0 if fits else self.eighth):
            self._try_every_word()

    def _steps_to_certify(self) -> int:
        if not self.referee.sieves:
            return self.goal.size * self.T.costs.certified
        batches, rest = divmod(self.goal.size, WORDS_AT_ONCE)
        sieve = self.referee.sieves[0]
        return batches * sieve.steps(WORDS_AT_ONCE) + sieve.steps(rest)

    def _may_be_few(self) -> bool:
        """Can `where` be asked about every word? It may then leave few enough to certify."""
        steps = self.goal.size * self.goal.steps
        return not self.goal.is_size_exact and steps < self.budget.left - self.eighth

    def _look_in_floats(self, reserve: int) -> None:
        """Floats find an error sooner than certain arithmetic, and may answer otherwise than it."""
        kept_back = max(reserve, self.budget.left - 2 * self.eighth)
        with self.budget.keeping_back(kept_back), suppress(GiveUp), self._unless_counting():
            self.hunt.look()

    def _unless_counting(self) -> AbstractContextManager:
        """A wrong word ends a hunt. Within this block, it ends nothing else if we are counting."""
        return suppress(Refuted) if self.referee.is_counting else nullcontext()

    def _prune(self, pruner: DefinitionOne | OneBlock, cases: Iterator[Case]) -> None:
        """Settle the cases by branch and bound, some at a time."""
        for some in self._in_groups(pruner.divided(cases)):
            Search(pruner.bound(some), self.referee).run(self._hunt_on_the_side)

    def _hunt_on_the_side(self) -> None:
        """Give an eighth of the steps to the hunt, since a block's search can be long."""
        if not is_definition_1(self.T) and self.referee.wrong is None:
            with self._unless_counting():
                self.hunt.keep_up(self.budget.spent // 8)

    def _in_groups(self, cases: Iterator[Case]) -> Iterator[list[Case]]:
        group: list[Case] = []
        largest = 0
        for case in cases:
            self.budget.spend(5 + self.T.n // 4)
            group.append(case)
            largest = max(largest, 4 * self.T.n + (0 if case.graph is None else case.graph.size))
            if len(group) >= min(MOST_CASES_AT_ONCE, MOST_ENTRIES_AT_ONCE // largest):
                yield group
                group = []
        if group:
            yield group

    def _try_every_word(self) -> None:
        """Settle each word by itself. If that is cut short, the better count is kept."""
        referee = self.referee
        by_pruning = referee.tally
        referee.tally = Tally(self.goal.size)
        try:
            for words in self.goal.batches():
                self.budget.spend(len(words) * self.goal.steps)
                self._settle(words)
        finally:
            referee.tally = min(referee.tally, by_pruning, key=lambda tally: tally.open)

    def _settle(self, words: list[Word]) -> None:
        referee = self.referee
        truths = self.goal.truths(words)
        ones = np.ones(len(words), dtype=int)
        add(referee.tally.listed, truths, ones)
        counts = truths != LEFT_OUT
        kept = list(compress(words, counts))
        answers = referee.sift(kept, referee.sieves[:1])
        referee.settle(truths[counts], answers, ones[counts], kept.__getitem__)

    def _with_more_advice(self, error: GiveUp) -> GiveUp:
        has_many_cases = isinstance(self.goal.task, Questions) and self.referee.tally.unlisted
        if isinstance(error, OutOfSteps) and has_many_cases:
            error.advice += ". If the task counts letters, write it as an Automaton"
        return error

    def _too_many_words(self, why_not_pruned: str, steps: int) -> GiveUp:
        """Say why nothing could be proved, and what would help."""
        reason = "the words are too many to try one by one"
        if why_not_pruned:
            reason += f", and the model is not pruned, because {why_not_pruned}"
            advice = "Try shorter words or fewer letters"
        elif self.goal.is_size_exact:
            advice = "Write the task as Questions or as an Automaton, which can be pruned"
        else:
            advice = "Write `where` as an Automaton, or as Questions that have few cases"
        if steps < MOST_STEPS_TO_SUGGEST:
            advice += f", or pass max_steps={2 * steps + self.budget.spent:_}"
        return GiveUp(reason, advice)
