"""The tree of boxes that `verify` visits, recorded so that it can be drawn."""

from contextlib import closing, suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.transformer import OneLayerTransformer, require_transformer
from notes_lib.tasks import Task
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.cases import cases_of
from notes_lib.verification.pruning import Search
from notes_lib.verification.shares import Shares

__all__ = ["search_tree"]

MAX_CASES = 512
MAX_STEPS = 500_000


def search_tree(T: OneLayerTransformer, task: Task) -> list[int]:
    """The tree of boxes that `verify` visits, as the number of each box's parent; -1 for a case.

    A child comes after its parent. The record ends at the first word that is not proved right, or
    when the tree is too large.
    """
    require_transformer(T)
    parents: list[int] = []

    class Recorded(Search):
        def branch(self, boxes: NDArray, low: NDArray, high: NDArray) -> NDArray:
            children = super().branch(boxes, low, high)
            for parent, child in zip(np.repeat(boxes, 2, axis=0), children, strict=True):
                numbers[child.tobytes()] = len(parents)
                parents.append(numbers[parent.tobytes()])
            return children

    with closing(Budget(MAX_STEPS)) as budget, suppress(GiveUp):
        cases = cases_of(task, T.n, T.alphabet, budget)
        if cases is None:
            raise ValueError("only comp, sum2, palindrome and Questions have a search tree")
        listed = list(islice(cases, MAX_CASES))
        search = Recorded(Shares(T, budget), listed, budget)
        numbers = {box.tobytes(): k for k, box in enumerate(search.stack[::-1])}
        parents += [-1] * len(listed)
        next(search.suspects(), None)
    return parents
