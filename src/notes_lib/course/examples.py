"""The check for a function problem of your own."""

from collections.abc import Iterable
from typing import Any

from notes_lib.course.problems.checking import Case, close, compare, equal

__all__ = ["check_examples"]


def check_examples(
    function: Any,
    examples: Iterable[tuple[Case, Any]],
    advice: str = "The result is wrong.",
    exact: bool = True,
) -> None:
    """Check a student's function on pairs of arguments and the right result.

    The arguments are a dict, in the function's order. A failure shows `advice` and the input. As in
    the book's own sets, a function that calls `notes_lib` fails. With `exact=False`, numbers and
    arrays may differ by rounding errors.

    >>> check_examples(sum, [({"word": [0, 1, 1]}, 2), ({"word": []}, 0)])
    Correct on all 2 inputs.
    """
    pairs = list(examples)
    if not pairs or not all(len(pair) == 2 and isinstance(pair[0], dict) for pair in pairs):
        raise ValueError('give at least one example, each a pair such as ({"word": [0, 1]}, 1)')
    cases = [case for case, _ in pairs]
    results = [result for _, result in pairs]
    same = equal if exact else close
    compare(function, cases, lambda number, slip: results[number], {}, same, advice)
