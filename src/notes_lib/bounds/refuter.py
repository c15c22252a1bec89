"""Theorems 1 and 2 as a search: find a word that a given transformer gets wrong."""

from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import NDArray

from notes_lib.bounds.counting import max_shattered
from notes_lib.bounds.proof_search import search_proof
from notes_lib.bounds.reductions import (
    MOST_POINTS,
    Reduction,
    has_proof,
    missing_letters,
    reductions_for,
)
from notes_lib.model.interface import (
    MAX_SEARCH_LENGTH,
    MAX_STEPS,
    Model,
    Undecided,
    answer_by,
    classes_of,
    require_model,
)
from notes_lib.model.transformer import OneLayerTransformer, is_definition_1, require_transformer
from notes_lib.runtime import refuse_above
from notes_lib.tasks import Task
from notes_lib.verification.verifier import verify
from notes_lib.words import as_count

__all__ = ["Counterexample", "refute", "shattering_table"]

CLOSE_CALL_TOKENS = 500_000  # the default `close_calls` is this many tokens' worth of words


@dataclass(frozen=True)
class Counterexample:
    """A word, the transformer's certified answer on it, and the task's answer, which differs.

    >>> Counterexample(word=(2, 1), answer=False, truth=True).word
    (2, 1)
    """

    word: tuple[int, ...]
    answer: bool | int
    truth: bool | int


def shattering_table(T: OneLayerTransformer, task: Task) -> NDArray:
    """The certified answers of T on the paper's words for `task`, which is comp or sum2.

    Columns are Alice's points. Rows are the labellings that Bob asks for, from 0...0 to 1...1,
    so each row of a correct transformer is its own number in binary. At most 20 points.

    >>> from notes_lib import comp, comp_transformer
    >>> shattering_table(comp_transformer(3), comp).astype(int).tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    require_transformer(T)
    reduction = _reductions(T, task)[0]
    refuse_above(MOST_POINTS, reduction.m, "points in a table of all labellings")
    rows = []
    for batch in search_proof(T, reduction):
        is_proved = batch.certain & is_definition_1(T)  # for a subclass, floats only guess
        for row, column in np.argwhere(~is_proved):
            batch.answers[row, column] = answer_by(T, batch.word(row, column))
        rows.append(batch.answers)
    return np.vstack(rows)


def refute(
    T: Model,
    task: Task,
    *,
    seed: int = 0,
    samples: int = 256,
    close_calls: int | None = None,
) -> Counterexample | None:
    """Look among the proofs' words for one that T gets wrong. See also `verify`.

    A word that is returned has been certified with `T(word)`. **None never means that T is
    correct**, since the proofs use few of all the words; a printed line says what was tried.

    The words pair each of m points with a labelling: m = n - 1 for comp, and m = n for sum2
    (whose n // 2 points from the paper are tried as well). Up to m = 20 all labellings are tried.
    Beyond that, `samples` of them are drawn at random from `seed`. Floats settle a word only if a
    bound on their error proves them right. The other words are close calls and go to `T(word)`,
    at most `close_calls` of them (by default 500,000 / n).

    **Guarantee.** If m > `max_shattered(T.d, T.mlp.widths)`, a wrong word exists. Both limits are
    then lifted, and the search ends only with such a word. A random labelling fails to give one
    with probability at most `labelling_bound(m, T.d, T.mlp.widths) / 2**m`.

    **Other models**, such as Chapter 11's and those of `from_torch`, have no guarantee. Their
    floats have no bound on the error, and the search is cut to about a minute's work.
    **Other tasks** than comp and sum2 have no words of a proof, and are handed to `verify`. So
    are models with three or more classes.

    >>> from notes_lib import comp
    >>> from notes_lib.model.random import random_transformer
    >>> T = random_transformer(30, range(1, 31), d=1, widths=[2], seed=0)
    >>> word = refute(T, comp).word
    >>> T(word) == comp(word)
    False
    """
    require_model(T)
    seed = as_count(seed, "seed", least=0)
    samples = as_count(samples, "samples", least=0)
    if close_calls is None:
        close_calls = _default_close_calls(T)
    close_calls = as_count(close_calls, "close_calls", least=0)
    if not has_proof(task) or classes_of(T) > 2:
        return _by_verify(T, task, seed)

    tried = 0
    passed_over = 0
    ties = 0
    # Another model's floats may look wrong on most words, though T(word) is right on them.
    calls_left = inf if is_definition_1(T) else close_calls + 1 + _default_close_calls(T)
    for reduction in reversed(_reductions(T, task)):
        must_fail = is_definition_1(T) and reduction.m > max_shattered(T.d, T.mlp.widths)
        most = inf if is_definition_1(T) else 1 + MAX_STEPS // (reduction.m * T.costs.in_floats)
        draws = inf if must_fail else samples
        for batch in search_proof(T, reduction, most=most, samples=draws, seed=seed):
            to_settle = batch.close_calls
            if not must_fail:
                to_settle = min(to_settle, close_calls)
                close_calls -= to_settle
            for word in batch.suspects(to_settle):
                if calls_left == 0:
                    print("No error found, but the model's floats misled the search. Try verify.")
                    return None
                calls_left -= 1
                try:
                    answer = answer_by(T, word)
                except Undecided:
                    ties += 1
                    continue
                if answer != task(word):
                    return Counterexample(word, answer, truth=not answer)
            tried += batch.labellings.size
            passed_over += batch.close_calls - to_settle
    _report_nothing_found(tried - passed_over - ties, passed_over, ties)
    return None


def _default_close_calls(T: Model) -> int:
    """As many calls of T(word) as take a few seconds."""
    if is_definition_1(T):
        return CLOSE_CALL_TOKENS // T.n
    return MAX_STEPS // 4 // T.costs.certified


def _by_verify(T: Model, task: Task, seed: int) -> Counterexample | None:
    """Look for a wrong word with `verify`, and print its verdict if it finds none."""
    verdict = verify(T, task, seed=seed)
    if verdict.word is None:
        print(f"No error found. The verdict of verify is {verdict}.")
        return None
    assert verdict.answer is not None and verdict.truth is not None
    return Counterexample(verdict.word, verdict.answer, verdict.truth)


def _reductions(T: Model, task: Task) -> list[Reduction]:
    """The task's families of words at T's length. Refuses a model that cannot read them."""
    refuse_above(MAX_SEARCH_LENGTH, T.n, "letters")
    reductions = reductions_for(task, T.n)
    missing = missing_letters(task, T.n, T.alphabet)
    if missing:
        raise ValueError(
            f"{task.__name__} at n = {T.n} uses the letter {min(missing)}, "
            "which is not in the transformer's alphabet"
        )
    return reductions


def _report_nothing_found(decided: int, passed_over: int, ties: int) -> None:
    """Print what was tried. A notebook shows nothing for None, which would look like a pass."""
    print(
        f"No error in {decided:,} words of the proof. That does not show that the model is correct."
    )
    if passed_over:
        print(f"Another {passed_over:,} were left undecided; raise close_calls to try them.")
    if ties:
        print(f"On another {ties:,}, the model cannot settle its sign.")
