"""Checking a student's function, and saying what is likely to be wrong with it."""

import copy
import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CodeType
from typing import Any

import numpy as np

from notes_lib.course.problems.guard import LibraryWatch
from notes_lib.course.problems.kinds import wrong_type

Case = Mapping[str, Any]  # a function's arguments, in order, by name

SHOWN_CHARACTERS = 700
VOTING_CASES = 5  # how many inputs are tried before a common mistake is blamed


class Mistake(AssertionError):
    """An answer that earns no points. The message is for the student."""

    def _render_traceback_(self) -> list[str]:
        """The lines that Jupyter shows in place of a traceback through the checker."""
        return [f"Not yet. {self}"]


def shown(value: Any) -> str:
    """A value as the student could type it, cut short if it is long."""
    text = _literal(value)
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + " ..."


def _literal(value: Any) -> str:
    """A value written as Python, in full. A function is given by its docstring, if it has one."""
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()})"
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, tuple) and len(value) == 1:
        return f"({_literal(value[0])},)"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))})"
    if inspect.isfunction(value) and value.__doc__:
        return f"a function: {value.__doc__}"
    return repr(value)


def failing_input(case: Case) -> str:
    """The part of a message that lists a case's arguments, one to a line."""
    return "The input was\n" + "\n".join(f"    {name} = {shown(case[name])}" for name in case)


def attempt(function: Any, case: Case) -> Any:
    """The function's result on a copy of the case, provided that it did the work itself."""
    if not callable(function):
        raise Mistake(f"The answer should be a function, but it is {shown(function)}.")
    # In the marking, the function lives in another process, and has to be watched there.
    watch = getattr(type(function), "watched_call", watched_call)
    arguments = copy.deepcopy(list(case.values()))
    result, objection, error = watch(function, arguments)
    if objection:
        raise Mistake(objection)
    if error:
        raise Mistake(f"Your function raised {error}\n{failing_input(case)}")
    if result is None:
        raise Mistake(f"Your function returned None. Is `return` missing?\n{failing_input(case)}")
    return result


def watched_call(function: Any, arguments: list[Any]) -> tuple[Any, str, str]:
    """Call a student's function while watching for calls to the library.

    Return its result, the reason why it earns nothing whatever its input, and a description of
    the error that it raised. Each text is empty if there is nothing to say.
    """
    watch = LibraryWatch(_code_of(argument) for argument in arguments if callable(argument))
    result = None
    failure = None
    try:
        with np.errstate(all="ignore"), watch:
            result = function(*arguments)
            if isinstance(result, Iterator):  # or its work would be done after the watch
                result = list(result)
    except MemoryError:
        raise
    except Exception as error:
        failure = error
    description = _described(failure) if failure else ""
    return result, _objection(watch, failure), description


def _code_of(function: Any) -> CodeType:
    """The code that runs when a function, or an object with `__call__`, is called."""
    if inspect.isfunction(function):
        return function.__code__
    return type(function).__call__.__code__


def _objection(watch: LibraryWatch, failure: Exception | None) -> str:
    """Why a watched call earns nothing whatever its input, or else an empty string."""
    if watch.called:
        return (
            f"Your function calls the library's {watch.called}, which earns nothing. "
            "Use only NumPy and Python's standard library."
        )
    if isinstance(failure, NotImplementedError):
        return "There is no answer yet: replace the line `raise NotImplementedError()`."
    if watch.interrupted and not failure:
        return "Your function changed Python's trace hook. Remove any breakpoint from it."
    return ""


def _described(error: Exception) -> str:
    """The error's type and message, with the last line of the student's code that it passed."""
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first frame is the checker's
    lines = [frame.line for frame in frames if frame.filename == frames[0].filename and frame.line]
    description = f"{type(error).__name__}: {error}"
    if lines:
        description += f"\nin the line `{lines[-1]}`"
    return description


def close(result: Any, wanted: Any) -> bool:
    """Are the two equal in shape, and equal up to the rounding errors of float64?"""
    try:
        array = np.array(result, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return False
    return array.shape == np.shape(wanted) and np.allclose(array, wanted, rtol=1e-7, atol=1e-8)


def equal(result: Any, wanted: Any) -> bool:
    """Are the two exactly equal? Lists, tuples and arrays count as the same kind of thing."""
    return _plain(result) == _plain(wanted)


def _plain(value: Any) -> Any:
    """The value with each list and array made a tuple, and each NumPy number a Python one."""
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
        if slip:
            return expected(**cases[number], slip=slip)
        return expected(**cases[number])

    compare(function, cases, result_of, slips, same, advice)


def compare(
    function: Any,
    cases: list[Case],
    result_of: Callable[[int, str], Any],
    slips: Mapping[str, str],
    same: Callable[[Any, Any], bool],
    advice: str,
) -> None:
    """Try a function on each case, and raise a `Mistake` at its first wrong result.

    `result_of(number, slip)` is the result of a common mistake on a case, or the right result if
    `slip` is empty. The message is `slips[slip]` if a slip is to blame, and otherwise `advice`.
    """

    def explains(slip: str, number: int) -> bool:
        """Does the function give this slip's result on the case?"""
        try:
            return same(attempt(function, cases[number]), result_of(number, slip))
        except Mistake:
            return False

    def advice_on(result: Any, number: int) -> str:
        """Name the slip that explains this wrong result and most nearby ones, if there is one."""
        suspects = [slip for slip in slips if same(result, result_of(number, slip))]
        if not suspects:
            return advice
        # On one small input two mistakes can agree by chance, so the next few inputs vote.
        voters = range(number, min(number + VOTING_CASES, len(cases)))
        votes = {slip: sum(explains(slip, voter) for voter in voters) for slip in suspects}
        likeliest = max(suspects, key=lambda slip: votes[slip])
        has_majority = 2 * votes[likeliest] > len(voters)
        return slips[likeliest] if has_majority else advice

    for number, case in enumerate(cases):
        result = attempt(function, case)
        wanted = result_of(number, "")
        if not same(result, wanted):
            raise wrong_result(case, result, wanted, advice_on(result, number), same)
    print(f"Correct on all {len(cases)} inputs.")


def wrong_result(
    case: Case, result: Any, wanted: Any, advice: str, same: Callable[[Any, Any], bool] = close
) -> Mistake:
    """The `Mistake` that shows an input, the wrong result and the right one.

    It opens with `advice`, unless the result has overflowed or has the wrong shape or type.
    """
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
    """Is the result a float, or an array of floats, with a NaN or an infinity in it?"""
    is_float = isinstance(result, float) or getattr(result, "dtype", None) == np.float64
    return is_float and not np.isfinite(result).all()
