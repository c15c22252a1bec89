"""The three ways to a verdict: prune, try every word, or hunt."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import product

import numpy as np

from notes_lib.model.interface import MAX_SEARCH_LENGTH, MAX_STEPS, Model, require_model
from notes_lib.model.transformer import is_definition_1
from notes_lib.pytorch import ImportedModel
from notes_lib.runtime import refuse_above
from notes_lib.tasks import Task
from notes_lib.verification import verdict
from notes_lib.verification.boxes import boxes_of
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.goal import Goal
from notes_lib.verification.hunting import Hunt, every_word
from notes_lib.verification.kinds import DefinitionOne, OneBlock, read
from notes_lib.verification.option_sets import OptionSets
from notes_lib.verification.parts import LEFT_OUT, Case
from notes_lib.verification.questions import Questions
from notes_lib.verification.referee import CLOSE_CALL, Referee, Refuted
from notes_lib.verification.search import Search
from notes_lib.verification.tally import Tally, add
from notes_lib.verification.verdict import Verdict
from notes_lib.words import as_count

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
    goal.truth((T.alphabet[0],) * T.n)  # so that a task which cannot run fails at once
    with closing(Budget(max_steps)) as budget:
        return _Job(Referee(T, goal, budget, is_counting=count), seed).run()


class _Job:
    """One call of `verify`. `obstacle` says why it has no proof, until it has been through all."""

    def __init__(self, referee: Referee, seed: int) -> None:
        self.referee = referee
        self.T = referee.T
        self.goal = referee.goal
        self.budget = referee.budget
        self.hunt = Hunt(referee, seed)
        self.all_words = len(self.T.alphabet) ** self.T.n
        self.obstacle: GiveUp | None = GiveUp("interrupted", advice="")

    def run(self) -> Verdict:
        """Try to prove the model right, and failing that, hunt for a wrong word."""
        with suppress(Refuted, KeyboardInterrupt):
            try:
                self._go_through_all()
                self.obstacle = None
            except GiveUp as obstacle:
                self.obstacle = obstacle
            if self.obstacle and self.referee.wrong is None:
                with suppress(GiveUp):  # a hunt goes on until the budget is spent
                    self.hunt.go_on()
        return self._verdict()

    def _go_through_all(self) -> None:
        """Settle every word that counts, by pruning or else one by one."""
        cases = self.goal.cases(self.budget, apart=self.referee.is_counting)
        share_of_hunt = self.budget.limit // 8
        with self.budget.keeping_back(share_of_hunt):
            self.referee.sieves, pruner, why_not = read(self.T, self.budget)
        one_by_one = self.all_words * self.goal.steps + self._steps_to_certify(self.all_words)
        fits = one_by_one <= self.budget.left
        reserve = one_by_one if fits else share_of_hunt
        if not is_definition_1(self.T):
            self._look_in_floats(reserve)

        if pruner is None or cases is None:
            if not fits:
                raise self._too_many_words(why_not, one_by_one)
        else:
            try:
                with self.budget.keeping_back(reserve):
                    return self._prune(pruner, cases)
            except GiveUp:
                if not fits:
                    raise
        self._try_every_word()

    def _steps_to_certify(self, words: int) -> int:
        sieves = self.referee.sieves
        return sieves[0].steps(words) if sieves else words * self.T.costs.certified

    def _look_in_floats(self, reserve: int) -> None:
        """Floats find an error sooner than certain arithmetic, and may answer otherwise than it."""
        kept_back = max(reserve, self.budget.left - self.budget.limit // 4)
        try:
            with self.budget.keeping_back(kept_back), suppress(GiveUp):
                self.hunt.look()
        except Refuted:
            if not self.referee.is_counting:
                raise

    def _prune(self, pruner: DefinitionOne | OneBlock, cases: Iterator[Case]) -> None:
        """Settle the cases by branch and bound, some at a time."""
        for some in self._in_groups(pruner.divided(cases)):
            left_out = [case for case in some if case.answer == LEFT_OUT]
            if left_out:
                sets = OptionSets(left_out, self.T.alphabet, lambda i, letter: 0, self.budget)
                add(self.referee.tally.listed, sets.answers, boxes_of(sets, sets.whole).sizes())
            kept = [case for case in some if case.answer != LEFT_OUT]
            if kept:
                Search(pruner.bound(kept), self.referee).run()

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
        yield group

    def _try_every_word(self) -> None:
        """Settle each word by itself. If that is cut short, the better count is kept."""
        referee = self.referee
        by_pruning = referee.tally
        referee.tally = Tally(self.all_words)
        words = product(self.T.alphabet, repeat=self.T.n)
        try:
            for places in every_word(len(self.T.alphabet), self.T.n):
                self.budget.spend(len(places) * self.goal.steps)
                self._settle([next(words) for _ in places], places)
        finally:
            referee.tally = min(referee.tally, by_pruning, key=lambda tally: tally.open)

    def _settle(self, words: list[tuple], places: np.ndarray) -> None:
        referee = self.referee
        truths = self.goal.truths(words)
        sizes = np.ones(len(words), dtype=int)
        add(referee.tally.listed, truths, sizes)
        kept = np.flatnonzero(truths != LEFT_OUT)
        answers = np.full(len(kept), CLOSE_CALL)
        if referee.sieves and kept.size:
            self.budget.spend(referee.sieves[0].steps(kept.size))
            answers = referee.sieves[0].answers(places[kept])
        referee.settle(truths[kept], answers, sizes[kept], lambda k: words[kept[k]])

    def _too_many_words(self, why_not_pruned: str, steps: int) -> GiveUp:
        """Say why nothing could be proved, and what would help."""
        reason = "the words are too many to try one by one"
        if why_not_pruned:
            reason += f", and the model is not pruned, because {why_not_pruned}"
            advice = "Try shorter words or fewer letters"
        elif self.goal.where is None:
            advice = "Write the task as Questions or as an Automaton, which can be pruned"
        else:
            advice = "Write both the task and `where` as Questions or as an Automaton"
        if steps < MOST_STEPS_TO_SUGGEST:
            advice += f", or pass max_steps={2 * steps + self.budget.spent:_}"
        return GiveUp(reason, advice)

    def _verdict(self) -> Verdict:
        referee = self.referee
        tally, wrong = referee.tally, referee.wrong
        if tally.total == 0:
            raise ValueError("where accepts no word of the model, so there is nothing to verify")
        is_proved = not (self.obstacle or wrong or referee.ties or tally.wrong.total())
        covered = tally.total if is_proved else tally.right.total()
        bounds = max(tally.wrong.total(), int(wrong is not None)), tally.total - covered
        status: verdict.Status = "correct" if is_proved else "wrong" if wrong else "undecided"
        sentences = self._sentences(status, covered, bounds)
        differing = None
        if isinstance(self.T, ImportedModel):
            if wrong:
                self.hunt.compare(wrong.word, wrong.answer)
            if differing := self.hunt.other_answer:
                sentences.append(verdict.on_floats(differing, self.T.program["floats"]))
        word, answer, truth = wrong or (None, None, None)
        summary = ". ".join(filter(None, sentences))
        steps = self.budget.spent
        counts = tally.by_answer()
        return Verdict(
            status, word, covered, steps, summary, answer, truth, bounds, counts, differing
        )

    def _sentences(self, status: str, covered: int, bounds: tuple[int, int]) -> list[str]:
        referee = self.referee
        total = referee.tally.total
        is_limited = self.goal.where is not None
        is_total_known = not is_limited or None not in referee.tally.by_answer()
        if status == "correct":
            return [verdict.on_proof(total, is_limited)]
        if referee.wrong:
            sentences = [verdict.on_wrong_word(referee.wrong, self.goal.classes)]
            if referee.is_counting:
                sentences.append(verdict.on_wrong_words(*bounds, total, is_total_known))
                sentences.append(self.obstacle.advice if self.obstacle else "")
            return sentences
        progress = verdict.on_progress(covered, total, is_total_known, self.hunt.words_tried())
        reason, advice = self._reason_and_advice()
        return [reason, progress, advice]

    def _reason_and_advice(self) -> tuple[str, str]:
        ties = self.referee.ties
        if ties or not self.obstacle:
            at_least = "at least " if self.obstacle else ""
            return (
                f"the model cannot settle its sign on {at_least}{len(ties):,} of the words, such "
                f"as {next(iter(ties))}",
                "Move its threshold off the tie, or leave such words out with `where`",
            )
        advice = self.obstacle.advice
        if advice == "Raise max_steps" and isinstance(self.goal.task, Questions):
            advice += ", or, if the task counts, write it as an Automaton"
        return str(self.obstacle), advice
