"""What the statements of a notebook's cell read and define, judged from their code."""

import ast
import dis
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from types import CodeType

LOADS = ("LOAD_NAME", "LOAD_GLOBAL")
MAGICS_THAT_RUN_CODE = ("time", "capture", "prun")

Place = tuple[int, int]  # a line and a column


@dataclass
class Statement:
    """One top-level statement of a cell, with the global names that it reads and defines."""

    text: str  # without comments or layout
    end: Place
    is_def: bool = False
    reads: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)  # read by the functions that it holds
    defines: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)  # the names after `def` and `class`


def statements_of(python: str) -> list[Statement]:
    """The statements of a cell, as far as Python can compile them."""
    found = []
    with warnings.catch_warnings(action="ignore"):  # the cell's own run gives them
        try:
            for node in ast.parse(python).body:
                found += _statements_in(node)
        except (SyntaxError, ValueError, RecursionError):
            pass
    return found


def _statements_in(node: ast.stmt) -> list[Statement]:
    """Describe one statement or, if it is a magic such as %%time, the statements that it runs."""
    end = (node.end_lineno or 0, node.end_col_offset or 0)
    body = _code_run_by_magic(node)
    if body is not None:
        return [replace(inner, end=end) for inner in statements_of(body)]

    code = compile(ast.Module([node], []), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    reads, defines = _names_in(code)
    statement = Statement(
        text=ast.dump(node),
        end=end,
        is_def=isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef),
        defines=defines | _imported_by_star(node),
    )
    if "NameError" not in reads:  # or it is ready for a name to be missing
        statement.reads = reads
    for inner in _nested(code):
        inner_reads, _ = _names_in(inner)
        statement.mentions |= inner_reads
        statement.functions.add(inner.co_qualname)
    return [statement]


def _code_run_by_magic(node: ast.stmt) -> str | None:
    """The Python that a magic such as %%time runs, or None if the statement is no such magic."""
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant(magic), *_, ast.Constant(str(body))],
            )
        ) if magic in MAGICS_THAT_RUN_CODE:
            return body
    return None


def _imported_by_star(node: ast.stmt) -> set[str]:
    """The names that `from module import *` defines. None are known until the module is loaded."""
    match node:
        case ast.ImportFrom(str(module), [ast.alias("*")]):
            variables = getattr(sys.modules.get(module), "__dict__", {})
            public = [name for name in variables if not name.startswith("_")]
            return set(variables.get("__all__", public))
    return set()


def _names_in(code: CodeType) -> tuple[set[str], set[str]]:
    """The names that the code reads before it has set them, and those that it sets."""
    reads: set[str] = set()
    defines: set[str] = set()
    for step in dis.get_instructions(code):
        if step.opname in LOADS and step.argval not in defines:
            reads.add(step.argval)
        elif step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            defines.add(step.argval)
    return reads, defines


def _nested(code: CodeType) -> Iterator[CodeType]:
    """The code of every function and class that is defined inside this code, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def globals_read(code: CodeType) -> list[str]:
    """The global names that the code itself reads, in order and with repeats."""
    return [step.argval for step in dis.get_instructions(code) if step.opname in LOADS]


def place_of(error: BaseException) -> Place:
    """Where in the cell the error arose."""
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.name == "<module>":
            return frame.lineno or 0, frame.colno or 0
    return 0, 0


def names_meant(source: str) -> set[str]:
    """The names that a cell seems written to define, even if it is not valid Python."""
    pattern = r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))"
    return {defined or assigned for defined, assigned in re.findall(pattern, source, re.MULTILINE)}
