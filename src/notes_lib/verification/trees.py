"""The tree of boxes that `verify` visits, recorded so that it can be drawn."""

from contextlib import closing, suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.transformer import OneLayerTransformer, require_transformer
from notes_lib.tasks import Task
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.goal import Goal
from notes_lib.verification.kinds import DefinitionOne
from notes_lib.verification.referee import Referee, Refuted
from notes_lib.verification.search import Search
from notes_lib.verification.shares import NotPruned

__all__ = ["search_tree"]

MAX_CASES = 512
MAX_STEPS = 500_000


def search_tree(T: OneLayerTransformer, task: Task) -> list[int]:
    """The tree of boxes that `verify` visits, as the number of each box's parent; -1 for a case.

    A child comes after its parent. The record ends at the first wrong word, or
    when the tree is too large.
    """
    require_transformer(T)
    parents: list[int] = []

    class Recorded(Search):
        def branch(self, rows: NDArray, parts: NDArray, halves: NDArray) -> NDArray:
            children = super().branch(rows, parts, halves)
            for parent, child in zip(np.repeat(rows, 2, axis=0), children, strict=True):
                numbers[child.tobytes()] = len(parents)
                parents.append(numbers[parent.tobytes()])
            return children

    goal = Goal(T, task)
    with closing(Budget(MAX_STEPS)) as budget, suppress(GiveUp, NotPruned, Refuted):
        cases = goal.cases(budget)
        if cases is None:
            raise ValueError(
                "only comp, sum2, palindrome, Questions and an Automaton have a search tree"
            )
        bound = DefinitionOne(T, budget).bound(list(islice(cases, MAX_CASES)))
        numbers = {box.tobytes(): k for k, box in enumerate(bound.sets.whole)}
        parents += [-1] * len(numbers)
        Recorded(bound, Referee(T, goal, budget, is_counting=False)).run()
    return parents
