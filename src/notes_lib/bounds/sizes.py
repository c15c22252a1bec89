"""The bounds, put as questions about a task: how many neurons, up to what n, how often right?"""

from collections.abc import Callable, Iterable

from flint import arb

from notes_lib.bounds.claims import Claim, Letters, as_letters, usual_alphabets
from notes_lib.bounds.counting import (
    Bound,
    as_widths,
    bounds_for,
    fewest_neurons,
    largest_allowed,
    least_with,
)
from notes_lib.bounds.reductions import require_proof
from notes_lib.runtime import refuse_above
from notes_lib.tasks import Task, comp, sum2
from notes_lib.words import Letter, as_count

__all__ = ["accuracy_ceiling", "fails_from", "neurons_needed"]

BITS_PER_COMPARISON = 88  # Theorem 10.9: intersection on k bits takes k / 88 comparisons
MAX_LENGTH = 10**15
MAX_CEILING_POINTS = 10**6


def _unshattered(task: Task) -> int:
    """How far short of n points the task's reduction falls: Comp shatters n - 1, and Sum2 n."""
    require_proof(task)
    return 1 if task is comp else 0


def sum2_linear_bound(n: int) -> int:
    """The neurons that Sum2 needs by Theorem 10.9: the least N with N + 1 >= floor(n / 2) / 88."""
    return max(0, (n // 2 - 1) // BITS_PER_COMPARISON)


def neurons_needed(task: Task, n: int) -> int:
    """No transformer with fewer neurons computes `comp` or `sum2` at length n, at any d or depth.

    >>> from notes_lib import comp, sum2
    >>> neurons_needed(comp, 1024), neurons_needed(sum2, 10**6)
    (45, 5681)
    """
    n = as_count(n, "the length n")
    by_counting = fewest_neurons(n - _unshattered(task))
    return max(by_counting, sum2_linear_bound(n)) if task is sum2 else by_counting


def fails_from(
    task: Task,
    d: int,
    widths: Iterable[int],
    *,
    heads: int | None = None,
    norm: str | None = None,
    gated: bool | None = None,
    points: Callable[[int], int] | None = None,
    alphabet: Iterable[Letter] | Letters | None = None,
) -> int:
    """From this length on, every transformer of the given size errs on some word of the task.

    It may well fail at shorter lengths too. `heads`, `norm` and `gated` are as in `max_shattered`.
    To have the sizes read from a model, use `lower_bound`.

    For `comp` and `sum2` the answer is read at an extra token. For any other task or reading, give
    `points(n)`: the number of points that you have proved to be shattered at length n
    (Theorem 7.4). It must never fall as n grows, and it may be 0 where you claim nothing. The
    result is about transformers that read all the letters of your proof.

    The claim is tried at the lengths up to 8 that have at most 8,192 words, and is refused if it
    is false there. **A claim that passes has not been proved**, nor checked for another reading.
    `alphabet` is your proof's letters, as a list or a function of n. Without it, the claim must
    hold over one of 0..1, 0..3, 1..n, 0..n-1 and -n..n.

    >>> from notes_lib import comp, sum2
    >>> fails_from(comp, d=1, widths=[2]), fails_from(sum2, d=1, widths=[2])
    (13, 12)
    >>> fails_from(comp, 8, [32], heads=2, norm="pre", points=lambda n: n - 2)  # at the last token
    301
    >>> fails_from(lambda w: w[0] == w[1], 1, [2], points=lambda n: n - 1, alphabet="abc")
    Traceback (most recent call last):
    ValueError: points(3) is 2, but the task shatters fewer at n = 3, over the letters 'a', 'b', 'c'
    """
    widths = as_widths(widths)
    bounds = bounds_for(d, widths, heads, norm, gated)
    most = largest_allowed(*bounds)
    if points is not None:
        claim = Claim(task, points, may_read_strings=True)
        length = length_with_more_than(most, claim)
        alphabets = usual_alphabets(task) if alphabet is None else [as_letters(alphabet)]
        claim.check(alphabets)
        if len(alphabets) == 1:
            claim.require_room(length, alphabets[0])
        return length
    if alphabet is not None:
        raise ValueError("`alphabet` gives the letters for `points`, so give that too")
    try:
        by_counting = most + 1 + _unshattered(task)
    except ValueError as error:
        raise ValueError(f"{error}. For a task of your own, give `points`") from None
    if task is sum2 and isinstance(bounds[0], Bound):  # Theorem 10.9 is about Definition 1 alone
        comparisons = sum(widths) + 1
        return min(by_counting, 2 * (BITS_PER_COMPARISON * comparisons + 1))
    return by_counting


def length_with_more_than(most: int, claim: Claim) -> int:
    """The least n at which the claim is of more than `most` points."""

    def too_many(n: int) -> bool:
        if n > MAX_LENGTH:
            raise ValueError(f"no bound: points(n) is at most {most} up to n = {MAX_LENGTH:,}")
        return claim.at(n) > most

    first = least_with(too_many, 2)
    for n in range(first, first + 100):  # a formula that holds only for even n, say
        if not too_many(n):
            raise ValueError(f"points(n) must never fall, but it does between n = {first} and {n}")
    return first


def accuracy_ceiling(
    m: int,
    d: int,
    widths: Iterable[int],
    *,
    heads: int | None = None,
    norm: str | None = None,
    gated: bool | None = None,
) -> float:
    """No transformer of this size is right more often on a task's m shattered points.

    This is Theorem 13.9, rounded up: the point and the labelling are uniformly random. For Comp,
    m is n - 1. `heads`, `norm` and `gated` are as in `max_shattered`.

    >>> round(accuracy_ceiling(1023, d=1, widths=[4]), 2)
    0.59
    """
    m = as_count(m, "m")
    refuse_above(MAX_CEILING_POINTS, m, "points")
    labellings = min(bound.ball(m).upper() for bound in bounds_for(d, widths, heads, norm, gated))
    errors = arb(0)
    near = arb(0)
    shell = labellings / arb(2) ** m  # bounds the share of labellings at distance exactly t
    for t in range(m):
        near += shell  # bounds the share of labellings within distance t of an available one
        if not near < 1:
            break
        errors += 1 - near
        shell = shell * (m - t) / (t + 1)
    return min(1.0, float((1 - errors / m).upper()))
