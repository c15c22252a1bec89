"""What the statements of a notebook's cell read and define, judged from their code."""

import ast
import dis
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType

LOADS = ("LOAD_NAME", "LOAD_GLOBAL")
MAGICS_THAT_RUN_CODE = ("time", "capture", "prun")

Place = tuple[int, int]  # a line and a column


@dataclass
class Statement:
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
                found += _described(node)
        except (SyntaxError, ValueError, RecursionError):
            pass
    return found


def _described(node: ast.stmt) -> list[Statement]:
    statement = Statement(
        text=ast.dump(node),
        end=(node.end_lineno or 0, node.end_col_offset or 0),
        is_def=isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef),
    )
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant(magic), *_, ast.Constant(str(body))],
            )
        ) if magic in MAGICS_THAT_RUN_CODE:
            inside = statements_of(body)
            for each in inside:
                each.end = statement.end
            return inside
        case ast.ImportFrom(str(module), [ast.alias("*")]):
            names = getattr(sys.modules.get(module), "__dict__", {})
            statement.defines = set(names.get("__all__", [n for n in names if n[0] != "_"]))
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code = compile(ast.Module([node], []), "<cell>", "exec", flags)
    reads, defines = _names_in(code)
    statement.defines |= defines
    if "NameError" not in reads:  # or it is ready for a name to be missing
        statement.reads = reads
    for inner in _nested(code):
        statement.mentions |= _names_in(inner)[0]
        statement.functions.add(inner.co_qualname)
    return [statement]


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
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def globals_read(code: CodeType) -> list[str]:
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
