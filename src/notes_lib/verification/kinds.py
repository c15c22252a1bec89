"""The kinds of model that `verify` can read. Each is a `Sieve`, and the first two also prune."""

from collections.abc import Iterable, Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.block import Block, NotABlock
from notes_lib.model.block_outputs import logits_of
from notes_lib.model.enclosures import require_ieee_arithmetic
from notes_lib.model.interface import Model
from notes_lib.model.transformer import OneLayerTransformer, is_definition_1
from notes_lib.pytorch import ImportedModel, answers_by_program
from notes_lib.verification.blocks.bound import BlockBound
from notes_lib.verification.blocks.rounded import RoundedBlock
from notes_lib.verification.budget import Budget
from notes_lib.verification.integer_bound import IntegerBound
from notes_lib.verification.parts import Case, by_letter_at
from notes_lib.verification.referee import Sieve, certain_answers
from notes_lib.verification.shares import NotPruned, Shares


class DefinitionOne:
    """Definition 1, in integers."""

    def __init__(self, T: OneLayerTransformer, budget: Budget) -> None:
        self.T = T
        self.budget = budget
        self.shares = Shares(T, budget)
        self._in_floats = T.costs.in_floats

    def steps(self, words: int) -> int:
        return words * self._in_floats * self.shares.slowness

    def answers(self, words: NDArray) -> NDArray:
        rows = self.shares.rows[np.arange(self.T.n), words]
        return self.shares.answers_from(self.shares.table[rows].sum(axis=1))

    def divided(self, cases: Iterable[Case]) -> Iterator[Case]:
        return iter(cases)

    def bound(self, cases: list[Case]) -> IntegerBound:
        return IntegerBound(self.shares, cases, self.T.alphabet, self.budget)


class OneBlock:
    """One attention layer that is read at one token, in floats with a bound on their error."""

    def __init__(self, T: Model, block: Block, budget: Budget) -> None:
        self.T = T
        self.budget = budget
        self.block = block
        self.rounded = RoundedBlock(block)

    def steps(self, words: int) -> int:
        return self.rounded.steps(words)

    def answers(self, words: NDArray) -> NDArray:
        return certain_answers(logits_of(self.block, words))

    def divided(self, cases: Iterable[Case]) -> Iterator[Case]:
        """Divide the cases, so that the reading token is the same on all words of each."""
        position = self.block.reading_position
        for case in cases:
            yield from [case] if position is None else by_letter_at(position + 1, case)

    def bound(self, cases: list[Case]) -> BlockBound:
        return BlockBound(self.rounded, self, cases, self.T.alphabet, self.budget)


class AnyProgram:
    """Any imported model, run on a batch of words in floats with a bound on their error."""

    def __init__(self, T: ImportedModel) -> None:
        from notes_lib.pytorch.batches import Batches  # which needs PyTorch

        self.T = T
        self.batches = Batches(T)

    def steps(self, words: int) -> int:
        return ceil(words * self.batches.microseconds)

    def answers(self, words: NDArray) -> NDArray:
        letters = [self.T.alphabet[place] for place in words.ravel().tolist()]
        return certain_answers(self.batches.logits(np.reshape(letters, words.shape)))


class Reading(NamedTuple):
    """What `verify` makes of a model."""

    sieves: list[Sieve]  # the quickest first
    pruner: DefinitionOne | OneBlock | None
    why_not: str = ""  # it is not pruned


def read(T: Model, budget: Budget) -> Reading:
    """Find out what kind of model T is. A subclass may answer otherwise, so it is of no kind."""
    if is_definition_1(T):
        try:
            definition = DefinitionOne(T, budget)
        except NotPruned as reason:
            return Reading([], None, str(reason))
        return Reading([definition], definition)
    if answers_by_program(T):
        from notes_lib.pytorch.blocks import find_block  # which needs PyTorch

        require_ieee_arithmetic()
        try:
            block = OneBlock(T, find_block(T), budget)
        except NotABlock as reason:
            return Reading([AnyProgram(T)], None, str(reason))
        return Reading([block, AnyProgram(T)], block)
    return Reading([], None, "it is neither Definition 1 nor imported from PyTorch")
