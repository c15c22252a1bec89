"""Copy a Python function together with the variables that it reads."""

import dis
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

Replace = Callable[[Any], Any]


def with_own_variables(function: Callable, replace: Replace = lambda value: value) -> Callable:
    """Copy a function, so that a later assignment to one of its variables does not reach it.

    `replace` is applied to its closure, its defaults and the globals that it reads. Any callable
    that is not a plain function is returned as it is.
    """
    if not isinstance(function, FunctionType):
        return function
    read = {op.argval for op in dis.get_instructions(function) if op.opname == "LOAD_GLOBAL"}
    scope = {name: replace(x) if name in read else x for name, x in function.__globals__.items()}
    cells = tuple(_copy_of_cell(cell, replace) for cell in function.__closure__ or ())
    defaults = tuple(map(replace, function.__defaults__ or ()))
    copy = FunctionType(function.__code__, scope, None, defaults, cells)
    keyword_defaults = function.__kwdefaults__ or {}
    copy.__kwdefaults__ = {name: replace(x) for name, x in keyword_defaults.items()}
    return copy


def _copy_of_cell(cell: CellType, replace: Replace) -> CellType:
    """Copy a closure's variable. One that has no value yet stays without one."""
    try:
        value = cell.cell_contents
    except ValueError:
        return CellType()
    return CellType(replace(value))
