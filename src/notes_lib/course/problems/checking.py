"""Checking a student's function, and saying what is likely to be wrong with it."""

import copy
import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from notes_lib.course.problems.guard import LibraryWatch
from notes_lib.course.problems.kinds import wrong_type

Case = Mapping[str, Any]  # a function's arguments, in order, by name

SHOWN_CHARACTERS = 700


class Mistake(AssertionError):
    """An answer that earns no points. The message is for the student."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback through the checker."""
        return [f"Not yet. {self}"]


def shown(value: Any) -> str:
    """A value as the student could type it, cut short if it is long."""
    text = _literal(value)
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + " ..."


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()})"
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if inspect.isfunction(value) and value.__doc__:
        return f"a function: {value.__doc__}"
    return repr(value)


def failing_input(case: Case) -> str:
    return "The input was\n" + "\n".join(f"    {name} = {shown(case[name])}" for name in case)


def attempt(function: Any, case: Case) -> Any:
    """The function's result on a copy of the case, provided that it did the work itself."""
    if not callable(function):
        raise Mistake(f"The answer should be a function, but it is {shown(function)}.")
    # In the marking, the function lives in another process, and has to be watched there.
    watch = getattr(type(function), "watched_call", watched_call)
    result, objection, error = watch(function, copy.deepcopy(list(case.values())))
    if objection:
        raise Mistake(objection)
    if error:
        raise Mistake(f"Your function raised {error}\n{failing_input(case)}")
    if result is None:
        raise Mistake(f"Your function returned None. Is `return` missing?\n{failing_input(case)}")
    return result


def watched_call(function: Any, arguments: list[Any]) -> tuple[Any, str, str]:
    """The result; why the call earns nothing, whatever its input; and the error that it raised."""
    given = [f if inspect.isfunction(f) else type(f).__call__ for f in arguments if callable(f)]
    watch = LibraryWatch(f.__code__ for f in given)
    result, objection, failure = None, "", None
    try:
        with np.errstate(all="ignore"), watch:
            result = function(*arguments)
            if isinstance(result, Iterator):  # or its work would be done after the watch
                result = list(result)
    except MemoryError:
        raise
    except Exception as error:
        failure = error
    if watch.called:
        objection = (
            f"Your function calls the library's {watch.called}, which earns nothing. "
            "Use only NumPy and Python's standard library."
        )
    elif isinstance(failure, NotImplementedError):
        objection = "There is no answer yet: replace the line `raise NotImplementedError()`."
    elif watch.interrupted and not failure:
        objection = "Your function changed Python's trace hook. Remove any breakpoint from it."
    return result, objection, _described(failure) if failure else ""


def _described(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [frame.line for frame in frames if frame.filename == frames[0].filename and frame.line]
    return f"{type(error).__name__}: {error}" + (f"\nin the line `{lines[-1]}`" if lines else "")


def close(result: Any, wanted: Any) -> bool:
    """Equal in shape, and equal up to the rounding errors of float64."""
    try:
        array = np.array(result, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return False
    return array.shape == np.shape(wanted) and np.allclose(array, wanted, rtol=1e-7, atol=1e-8)


def equal(result: Any, wanted: Any) -> bool:
    """Exactly equal. Lists, tuples and arrays count as the same kind of thing."""
    return _plain(result) == _plain(wanted)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


def check_function(
    function: Any,
    cases: Iterable[Case],
    expected: Callable[..., Any],
    slips: Mapping[str, str],
    same: Callable[[Any, Any], bool] = equal,
    advice: str = "",
) -> None:
    """Compare a function with `expected(**case)` on each case.

    `expected(**case, slip=name)` is the result of a common mistake, and `slips[name]` says what
    the mistake is. `advice` is given when none of them explains the result.
    """
    cases = list(cases)

    def result_of(number: int, slip: str) -> Any:
        return expected(**cases[number], **({"slip": slip} if slip else {}))

    compare(function, cases, result_of, slips, same, advice)


def compare(
    function: Any,
    cases: list[Case],
    result_of: Callable[[int, str], Any],
    slips: Mapping[str, str],
    same: Callable[[Any, Any], bool],
    advice: str,
) -> None:
    """`result_of(number, slip)` is a slip's result on a case; with no slip, the right result."""

    def explains(slip: str, number: int) -> bool:
        try:
            return same(attempt(function, cases[number]), result_of(number, slip))
        except Mistake:
            return False

    for number, case in enumerate(cases):
        result, wanted = attempt(function, case), result_of(number, "")
        if not same(result, wanted):
            # On one small input two mistakes can agree by chance, so the next few inputs vote.
            nearby = range(len(cases))[number : number + 5]
            suspects = [slip for slip in slips if same(result, result_of(number, slip))]
            votes = {slip: sum(explains(slip, other) for other in nearby) for slip in suspects}
            if votes and 2 * max(votes.values()) > len(nearby):
                advice = slips[max(votes, key=votes.__getitem__)]
            raise wrong_result(case, result, wanted, advice, same)
    print(f"Correct on all {len(cases)} inputs.")


def wrong_result(
    case: Case, result: Any, wanted: Any, advice: str, same: Callable[[Any, Any], bool] = close
) -> Mistake:
    if _has_overflowed(result):
        advice = (
            "The result has nan or inf. Does exp overflow, or give only zeros? "
            "In each softmax, first subtract the largest of its own scores."
        )
    elif type(result) is np.ndarray and result.ndim and np.isscalar(wanted):
        advice = "Return one number, not an array."
    elif type(result) is type(wanted) is np.ndarray and result.shape != wanted.shape:
        advice = f"The result has shape {result.shape}, but needs shape {wanted.shape}."
    elif complaint := wrong_type(result, wanted, same):
        advice = complaint
    return Mistake(
        f"{advice}\n{failing_input(case)}\n"
        f"Your function gave\n    {shown(result)}\nbut the answer is\n    {shown(wanted)}"
    )


def _has_overflowed(result: Any) -> bool:
    is_float = isinstance(result, float) or getattr(result, "dtype", None) == np.float64
    return is_float and not np.isfinite(result).all()
