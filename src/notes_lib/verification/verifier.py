"""The three ways to a verdict: prune, try every word, or hunt."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from notes_lib.bounds.proof_search import search_proof
from notes_lib.bounds.reductions import Reduction, reductions_within
from notes_lib.model.interface import (
    MAX_SEARCH_LENGTH,
    MAX_STEPS,
    Model,
    Undecided,
    answer_by,
    guessed_outputs,
    require_model,
)
from notes_lib.model.transformer import is_definition_1
from notes_lib.runtime import refuse_above
from notes_lib.tasks import Task, answer_of, sum2
from notes_lib.verification import verdict
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.cases import cases_of
from notes_lib.verification.hunting import hunt
from notes_lib.verification.parts import Case, count_words
from notes_lib.verification.pruning import Search
from notes_lib.verification.shares import Shares
from notes_lib.verification.verdict import Verdict
from notes_lib.words import Word, as_count

MOST_CASES_AT_ONCE = 512
MOST_PARTS_AT_ONCE = 2**20
WORDS_AT_ONCE = 256
SUSPECTS_PER_BATCH = 16
HUNTING_ROUNDS = 400  # a batch is sized so that the budget pays for about so many
STEPS_PER_BATCH = 500


def verify(T: Model, task: Task, *, max_steps: int = MAX_STEPS, seed: int = 0) -> Verdict:
    """Prove T right on every word of its length and alphabet, or find a word that it gets wrong.

    The result's `status` is "correct", which is a proof over the real numbers; or "wrong", with a
    `word` that `T(word)` has certified; or "undecided". At least `covered` words are proved right,
    after `steps` steps. Floats guide the search and decide nothing. The task gets each word as a
    tuple of letters, and its answer must depend on nothing else.

    For a `OneLayerTransformer` the search prunes, if the task is comp, sum2, palindrome or made
    with `Questions`. For any other model or function it tries all words, if the steps allow.
    Failing that it hunts, among the proofs' words, samples drawn from `seed`, and neighbours of
    the words with the least margin. The default `max_steps` takes up to about a minute, plus the
    time of a slow task. An interrupt ends the search as "undecided".

    >>> from notes_lib import comp, comp_transformer, palindrome, palindrome_transformer
    >>> verify(comp_transformer(12), comp)
    correct: proved for every word, 8,916,100,448,256 in all
    >>> verify(palindrome_transformer(2), lambda word: word == (0, 0))
    wrong: the model accepts (1, 1), and the task rejects it
    """
    require_model(T)
    seed = as_count(seed, "seed", least=0)
    max_steps = as_count(max_steps, "max_steps")
    refuse_above(MAX_SEARCH_LENGTH, T.n, "letters")
    answer_of(task, (T.alphabet[0],) * T.n)  # so that a task which cannot run fails at once
    with closing(Budget(max_steps)) as budget:
        return _Job(T, task, budget).run(seed)


class _WrongWord(Exception):
    """Carries a wrong word, and the model's answer on it, out of the search."""

    def __init__(self, word: Word, is_accepted: bool) -> None:
        self.word = word
        self.is_accepted = is_accepted


class _Job:
    """One call of `verify`, and how far it has come."""

    def __init__(self, T: Model, task: Task, budget: Budget) -> None:
        self.T = T
        self.task = task
        self.budget = budget
        self.costs = T.costs
        self.task_cost = 3 + T.n // 2  # the steps for one of the task's answers
        self.total = len(T.alphabet) ** T.n
        self.covered = 0  # words proved right
        self.unsettled = 0  # words on which the model raised Undecided
        self.hunted = 0  # words tried in floats

    def run(self, seed: int) -> Verdict:
        """Try to prove the model right, and failing that, hunt for a wrong word."""
        try:
            reason = self._prove()
            if reason is None:
                return verdict.correct(self.total, self.budget.spent)
            with suppress(GiveUp):  # a hunt goes on until the budget is spent
                self._hunt(seed)
        except KeyboardInterrupt:
            reason = "interrupted"
        except _WrongWord as found:
            return verdict.wrong(found.word, found.is_accepted, self.covered, self.budget.spent)
        return verdict.undecided(reason, self.covered, self.total, self.hunted, self.budget.spent)

    def _prove(self) -> str | None:
        """Prove T right on every word and give None, or else give the reason why that failed."""
        T = self.T
        self.budget.kept_back = self.budget.limit // 8  # for the hunt
        cases = cases_of(self.task, T.n, T.alphabet, self.budget)
        try:
            if not is_definition_1(T):
                self._certify_every_word()
            elif cases is None:
                self._require_affordable(
                    self.task_cost + self.costs.in_floats,
                    advice=" (a task made with Questions would prune)",
                )
                self._try_every_word(Shares(T, self.budget))
            else:
                self._prune(Shares(T, self.budget), cases)
        except GiveUp as stop:
            return str(stop)
        finally:
            self.budget.kept_back = 0
        if self.unsettled:
            return f"the model cannot settle its sign on {self.unsettled:,} of the words"
        return None

    def _prune(self, shares: Shares, cases: Iterator[Case]) -> None:
        """Prove the cases by branch and bound, some at a time."""
        at_once = max(1, min(MOST_CASES_AT_ONCE, MOST_PARTS_AT_ONCE // self.T.n))
        while some := list(islice(cases, at_once)):
            self.budget.spend(len(some) * (5 + self.T.n // 4))
            search = Search(shares, some, self.budget)
            try:
                for word in search.suspects():
                    self._certify(word)
            finally:  # also if the search is cut short
                sizes = [count_words(some[k][1]) for k in search.closed_cases()]
                if self.task is sum2:  # its cases overlap, so their sizes must not be added
                    self.covered = max([self.covered, *sizes])
                else:
                    self.covered += sum(sizes)

    def _try_every_word(self, shares: Shares) -> None:
        """Prove each word by itself: from its shares, or with T(word) if those cannot tell."""
        cost = self.task_cost + self.costs.in_floats * shares.slowness
        words = product(self.T.alphabet, repeat=self.T.n)
        while some := list(islice(words, WORDS_AT_ONCE)):
            self.budget.spend(len(some) * cost)
            least, most = shares.outputs_of(some)
            truths = [answer_of(self.task, word) for word in some]
            is_proved = np.where(truths, least > 0, most <= 0)
            for word, proved in zip(some, is_proved.tolist(), strict=True):
                self._count(is_right=proved or self._certify(word))

    def _certify_every_word(self) -> None:
        """Call T(word) on every word, for a model whose weights the search cannot read."""
        T = self.T
        self._require_affordable(4 * (self.task_cost + self.costs.in_floats) + self.costs.certified)
        if self.costs.in_floats < self.costs.certified // 4:  # then floats find an error sooner
            self._margins(np.array(list(product(range(len(T.alphabet)), repeat=T.n))))
        for word in product(T.alphabet, repeat=T.n):
            self._count(is_right=self._certify(word))

    def _require_affordable(self, steps_per_word: int, advice: str = "") -> None:
        """Give up unless the budget pays this much for every word."""
        if self.total * steps_per_word > self.budget.left:
            raise GiveUp(f"the words are too many to try one by one{advice}")

    def _count(self, is_right: bool) -> None:
        """Count one more word as proved right, or else as unsettled."""
        if is_right:
            self.covered += 1
        else:
            self.unsettled += 1

    def _hunt(self, seed: int) -> None:
        """Look for a wrong word in floats, until the budget is spent."""
        T = self.T
        steps_per_round = self.budget.left // HUNTING_ROUNDS
        batch = int(np.clip(steps_per_round // (self.costs.in_floats + self.task_cost), 8, 1024))
        rounds = hunt(self._margins, T.n, len(T.alphabet), batch, np.random.default_rng(seed))
        next(rounds)  # one round of samples is enough to find a common error
        if self.covered + self.unsettled == self.total:
            return
        self._try_words_of_proofs(seed)
        for _ in rounds:
            pass

    def _try_words_of_proofs(self, seed: int) -> None:
        """Spend about half of the remaining budget on the words of Theorem 1 or 2."""
        reductions = reductions_within(self.task, self.T.n, self.T.alphabet)
        half = self.budget.left // 2
        for reduction in reductions:
            self._try_words_of(reduction, half // len(reductions), seed)

    def _try_words_of(self, reduction: Reduction, steps: int, seed: int) -> None:
        """Search one family of words, and stop after the batch in which `steps` are spent."""
        per_labelling = reduction.m * self.costs.in_floats
        if per_labelling > self.budget.left:
            return
        end = self.budget.spent + steps
        most = max(1, steps // per_labelling)
        for batch in search_proof(self.T, reduction, most=most, seed=seed):
            self.budget.spend(batch.labellings.size * self.costs.in_floats)
            for word in batch.suspects(most_close_calls=SUSPECTS_PER_BATCH):
                self._certify(word)
            self.hunted += batch.labellings.size
            if self.budget.spent >= end:
                return

    def _margins(self, numbers: NDArray) -> NDArray:
        """The float outputs on some words, negated where the task says no.

        A word is a row of places in the alphabet. Those that look most wrong are certified.
        """
        cost = self.costs.in_floats + 3 * self.task_cost
        self.budget.spend(STEPS_PER_BATCH + len(numbers) * cost)
        words = [tuple(map(self.T.alphabet.__getitem__, row)) for row in numbers.tolist()]
        signs = np.where([answer_of(self.task, word) for word in words], 1, -1)
        margins = signs * guessed_outputs(self.T, words)
        suspects = min(SUSPECTS_PER_BATCH, (margins <= 0).sum())
        for k in np.argsort(margins, kind="stable")[:suspects]:
            self._certify(words[k])
        self.hunted += len(words)
        return margins

    def _certify(self, word: Word) -> bool:
        """Is T certainly right on the word? If it is certainly wrong, the search ends."""
        cost = self.costs.certified + self.task_cost
        # The last suspect is certified for whatever is left, even if that is less than its cost.
        self.budget.spend(min(cost, max(1, self.budget.left)))
        try:
            answer = answer_by(self.T, word)
        except Undecided:
            return False
        if answer != answer_of(self.task, word):
            raise _WrongWord(word, answer)
        return True
