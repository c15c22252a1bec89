"""NumPy's indices and counts, with 64 bits as on a desktop.

The build has widened the default integer (wide_numpy.py). Indices are as wide as a pointer
inside NumPy, so here they are widened as they come out, and narrowed as they go in.
"""

import ctypes
import functools
import gc
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.random
import numpy.strings

Function = Callable[..., Any]

NARROW = np.dtype(np.intp)
LARGEST = np.iinfo(NARROW).max
TOO_LARGE = "in the page, an index or a count must be less than 2**31"
TYPE_NAMES: dict[str, Any] = dict.fromkeys(["int_", "intp", "long"], np.int64)
TYPE_NAMES |= dict.fromkeys(["uint", "uintp", "ulong"], np.uint64)

# NumPy's compiled functions. Those that it writes in Python follow from them.
GIVE_INDICES = {
    np.ndarray: "argmax argmin argpartition argsort nonzero searchsorted",
    np: "bincount count_nonzero lexsort ravel_multi_index unravel_index where",
    np.strings: "count find index rfind rindex str_len",
    np.random.RandomState: "binomial choice geometric hypergeometric logseries multinomial "
    "negative_binomial permutation poisson random_integers tomaxint zipf",
}
# The calls in which one of those gives the caller's own values, which keep their type.
GIVES_VALUES: dict[str, Callable[[tuple], bool]] = {
    "where": lambda arguments: len(arguments) > 1,
    "choice": lambda arguments: _has_narrow_array(arguments[1:2]),
    "permutation": lambda arguments: _has_narrow_array(arguments[1:2]),
}
CUT_OFF = ("geometric", "negative_binomial")  # these give LARGEST for any larger draw
# The position and the keyword of the argument that holds indices or counts.
TAKE_INDICES = {
    (np.ndarray, "choose"): (0, ""),
    (np.ndarray, "put"): (1, "indices"),
    (np.ndarray, "repeat"): (1, "repeats"),
    (np.ndarray, "searchsorted"): (3, "sorter"),
    (np.ndarray, "take"): (1, "indices"),
    (np.ufunc, "reduceat"): (2, "indices"),
    (np, "bincount"): (0, ""),
    (np.random.RandomState, "binomial"): (1, "n"),
}


def widen_numpy() -> None:
    """Change NumPy in place, so that its indices, counts and integer type names have 64 bits."""
    # These generators write C's `long` straight into arrays that they make with np.long.
    vars(np.random.mtrand)["np"] = SimpleNamespace(**vars(np))
    for (owner, name), (position, keyword) in TAKE_INDICES.items():
        _replace(owner, name, _taking_wide(getattr(owner, name), position, keyword))
    for owner, names in GIVE_INDICES.items():
        for name in names.split():
            _replace(owner, name, _giving_wide(getattr(owner, name), name))
    _replace(np.random.Generator, "choice", _guarded_choice(np.random.Generator.choice))
    for name, wide in TYPE_NAMES.items():
        _replace(np, name, wide)
    np.sctypeDict.update(TYPE_NAMES, int=np.int64)
    implied = sys.modules["numpy._core.arrayprint"]._typelessdata  # an array's repr omits these
    implied[implied.index(NARROW.type)] = np.int64


def _replace(owner: Any, name: str, new: Any) -> None:
    """Set an attribute of NumPy or of one of its types, and the copies that its modules hold."""
    old = getattr(owner, name)
    if isinstance(owner, type):  # a compiled type refuses setattr
        (attributes,) = gc.get_referents(vars(owner))
        attributes[name] = new
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] != "numpy":
            continue
        held: Any = vars(module).get(name)
        if held is old:
            vars(module)[name] = new
        elif isinstance(owner, type) and isinstance(getattr(held, "__self__", None), owner):
            vars(module)[name] = getattr(held.__self__, name)  # such as np.random.poisson


def _wide(result: Any) -> Any:
    """Convert a result of the narrow type to int64, also inside a tuple, and leave any other."""
    if isinstance(result, tuple):
        return tuple(map(_wide, result))
    if isinstance(result, np.ndarray | np.generic) and result.dtype == NARROW:
        return result.astype(np.int64)
    return result


def _has_narrow_array(arguments: tuple) -> bool:
    return any(isinstance(each, np.ndarray) and each.dtype == NARROW for each in arguments)


def _narrow(indices: Any) -> Any:
    """Convert wide integers to the type that NumPy indexes with, or raise OverflowError.

    Anything that is no wide integer, or no collection of them, is returned as it is.
    """
    if not isinstance(indices, list | tuple | np.ndarray | np.integer):
        return indices
    array = np.asanyarray(indices)
    if array.dtype.kind not in "iu" or np.can_cast(array.dtype, NARROW):
        return indices
    narrow = array.astype(NARROW)
    if (narrow != array).any():
        raise OverflowError(TOO_LARGE)
    return narrow


def _giving_wide(function: Function, name: str) -> Function:
    """Wrap NumPy's function of this name, so that the indices or counts it gives have 64 bits."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        if name in GIVES_VALUES and GIVES_VALUES[name](arguments):
            return result
        if name in CUT_OFF and np.any(result == LARGEST):
            raise OverflowError(TOO_LARGE)
        return _wide(result)

    return wrapper


def _taking_wide(function: Function, position: int, keyword: str) -> Function:
    """Wrap a function, so that it takes indices of 64 bits at this position or keyword."""

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        if position < len(arguments):
            indices = _narrow(arguments[position])
            arguments = (*arguments[:position], indices, *arguments[position + 1 :])
        elif keyword in keywords:
            keywords[keyword] = _narrow(keywords[keyword])
        return function(*arguments, **keywords)

    return wrapper


def _guarded_choice(choice: Function) -> Function:
    """Wrap `Generator.choice`, so that it refuses to draw without replacement from a huge range.

    It would count through the numbers with 32 bits, and might never end.
    """

    @functools.wraps(choice)
    def wrapper(
        rng: Any, a: Any, size: Any = None, replace: bool = True, *rest: Any, **keywords: Any
    ) -> Any:
        if not replace and isinstance(a, int | np.integer) and a > LARGEST:
            raise OverflowError(f"{TOO_LARGE}. Use rng.integers, and drop the repeats")
        return choice(rng, a, size, replace, *rest, **keywords)

    return wrapper
