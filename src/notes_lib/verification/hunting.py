"""The hunt for a wrong word in floats. It proves nothing, and has its suspects certified."""

from collections.abc import Iterator
from itertools import islice
from random import Random

import numpy as np
from numpy.typing import NDArray

from notes_lib.bounds.proof_search import search_proof
from notes_lib.bounds.reductions import Reduction, reductions_within
from notes_lib.model.interface import guessed_outputs
from notes_lib.pytorch import ImportedModel
from notes_lib.verification.case_words import random_word
from notes_lib.verification.goal import LEFT_OUT, WORDS_AT_ONCE
from notes_lib.verification.local_search import local_search, varied_words
from notes_lib.verification.referee import CLOSE_CALL, Referee, Refuted
from notes_lib.words import Word, as_indices

FIRST_LOOK = 128  # words
HEAD_START = 100_000  # steps, so that a short proof pays nothing for a hunt on the side
MOST_SAMPLES = 1024
SUSPECTS_PER_BATCH = 16
ROUNDS = 400  # a batch is sized so that the budget pays for about so many
STEPS_PER_BATCH = 500


class Hunt:
    """`other_answer` is a word on which floats were seen to answer otherwise than the reals."""

    def __init__(self, referee: Referee, seed: int) -> None:
        self.referee = referee
        self.T = referee.T
        self.goal = referee.goal
        self.budget = referee.budget
        self.seed = seed
        self.other_answer: Word | None = None
        self.has_seen_all = False
        self._steps_per_word = self.T.costs.in_floats + self.goal.steps
        self._rng = np.random.default_rng(seed)
        self._multipliers = self._rng.spawn(1)[0].integers(2**63, size=self.T.n)
        self._fingerprints = [np.zeros(0, dtype=np.int64)]
        self._side_rounds = self._rounds(FIRST_LOOK)
        self._spent_on_the_side = HEAD_START

    def words_tried(self) -> int:
        """The number of different words that count and were tried. Two may share a fingerprint."""
        return len(np.unique(np.concatenate(self._fingerprints)))

    def look(self) -> None:
        """Try every word if the budget pays for that, and otherwise one round of samples."""
        if self.has_seen_all:
            return
        batches = 1 + self.goal.size // WORDS_AT_ONCE
        if self.goal.size * self._steps_per_word + batches * STEPS_PER_BATCH > self.budget.left:
            next(self._rounds(FIRST_LOOK))
            return
        for words in self.goal.batches():
            self._margins(words, as_indices(words, self.T.alphabet, self.T.n))
        self.has_seen_all = True

    def keep_up(self, steps: int) -> None:
        """Hunt until about so many steps have gone to this method in all."""
        while not self.has_seen_all and self._spent_on_the_side < steps:
            before = self.budget.spent
            next(self._side_rounds)
            self._spent_on_the_side += self.budget.spent - before

    def go_on(self) -> None:
        """Hunt until every word has been tried, or the budget is spent."""
        self.look()
        if self.has_seen_all:
            return
        if self.goal.classes == 2 and self.goal.where is None:
            reductions = reductions_within(self.goal.task, self.T.n, self.T.alphabet)
            half = self.budget.left // 2
            for reduction in reductions:
                self._try_words_of(reduction, half // len(reductions))
        for _ in self._rounds(MOST_SAMPLES):
            pass

    def compare(self, word: Word, answer: int) -> None:
        """Note whether floats give this word another answer than the certified one."""
        self._compare(word, answer, self._logits([word])[0])

    def _rounds(self, most: int) -> Iterator[None]:
        batch = int(np.clip(self.budget.limit // ROUNDS // self._steps_per_word, 8, most))
        letters = len(self.T.alphabet)
        return local_search(self._samples, lambda: self._drawn(batch), letters, self._rng)

    def _drawn(self, size: int) -> NDArray:
        """Random words. If it is known which words count, they are drawn from those."""
        alphabet, regions = self.T.alphabet, self.goal.regions
        if not regions:
            return varied_words(self.T.n, len(alphabet), size, self._rng)
        random = Random(int(self._rng.integers(2**63)))
        words = [random_word(case, alphabet, random) for case in random.choices(regions, k=size)]
        return as_indices(words, alphabet, self.T.n)

    def _try_words_of(self, reduction: Reduction, steps: int) -> None:
        """Search the words of Theorem 1 or 2, and stop after the batch that spends `steps`."""
        per_labelling = reduction.m * self.T.costs.in_floats
        if per_labelling > self.budget.left:
            return
        end = self.budget.spent + steps
        most = max(1, steps // per_labelling)
        hers = self._fingerprints_of(reduction.alice, slice(reduction.alice.shape[1]))
        for batch in search_proof(self.T, reduction, most=most, seed=self.seed):
            self.budget.spend(batch.labellings.size * self.T.costs.in_floats)
            suspects = list(islice(batch.suspects(SUSPECTS_PER_BATCH), 2 * SUSPECTS_PER_BATCH))
            self._certify(suspects, self.goal.truths(suspects))
            letters = reduction.bob(batch.labellings)
            his = self._fingerprints_of(letters, slice(-letters.shape[1], None))
            self._fingerprints.append(np.add.outer(his, hers).ravel())
            if self.budget.spent >= end:
                return

    def _fingerprints_of(self, letters: NDArray, positions: slice) -> NDArray:
        """What some positions add to a word's fingerprint, for each row of letters."""
        return as_indices(letters, self.T.alphabet, letters.shape[1]) @ self._multipliers[positions]

    def _samples(self, places: NDArray) -> NDArray:
        self.budget.spend(2 * len(places) * self.goal.steps)  # for drawing and sorting them
        words = [tuple(map(self.T.alphabet.__getitem__, row)) for row in places.tolist()]
        return self._margins(words, places)

    def _margins(self, words: list[Word], places: NDArray) -> NDArray:
        """By how much the task's answer leads on each word. The worst are certified."""
        self.budget.spend(STEPS_PER_BATCH + len(places) * self._steps_per_word)
        truths = self.goal.truths(words)
        kept = np.flatnonzero(truths != LEFT_OUT)  # the model may well fail on the others
        margins = np.full(len(words), np.inf)
        if kept.size:
            margins[kept] = self._try([words[k] for k in kept], truths[kept])
            self._fingerprints.append(places[kept] @ self._multipliers)
        return margins

    def _try(self, words: list[Word], truths: NDArray) -> NDArray:
        logits = self._logits(words)
        is_truth = np.arange(logits.shape[1]) == truths[:, None]
        with np.errstate(all="ignore"):
            margins = logits[is_truth] - np.where(is_truth, -np.inf, logits).max(axis=1)
        order = np.argsort(margins, kind="stable")
        suspects = order[(logits.argmax(axis=1) != truths)[order]][:SUSPECTS_PER_BATCH]
        self._certify([words[k] for k in suspects], truths[suspects], logits[suspects])
        return margins

    def _logits(self, words: list[Word]) -> NDArray:
        """A row of logits in floats for each word. A lone output is compared with 0."""
        # An imported model's floats are reported, so no guess may stand in for them.
        is_imported = isinstance(self.T, ImportedModel)
        outputs = self.T.float_outputs(words) if is_imported else guessed_outputs(self.T, words)
        if outputs.ndim == 2:
            return outputs
        return np.column_stack([np.zeros(len(words)), np.nan_to_num(outputs)])

    def _certify(self, words: list[Word], truths: NDArray, logits: NDArray | None = None) -> None:
        """Settle some suspects. A wrong one ends the hunt."""
        referee = self.referee
        for k, sieved in enumerate(referee.sift(words, referee.sieves)):
            answer = referee.answer(words[k], sieved)
            if answer == CLOSE_CALL:
                continue
            if logits is not None:
                self._compare(words[k], answer, logits[k])
            if answer != truths[k]:
                referee.accuse(words[k])
            if referee.wrong is not None:
                raise Refuted

    def _compare(self, word: Word, answer: int, logits: NDArray) -> None:
        if self.other_answer is None and logits.argmax() != answer:
            self.other_answer = word
