"""The code behind a figure, which the page's button "Change the drawing" puts into its cell."""

import ast
import textwrap
from importlib.util import find_spec
from pathlib import Path


def drawing_code(module: str, function: str) -> str:
    """Python code that replaces `function` in `module`, such as "figures.model", by a copy.

    It holds the function and all that this uses from its file, inside one more function, so that
    no name of the chapter is overwritten.
    """
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise ValueError(f"there is no module {module}")
    text = Path(spec.origin).read_text(encoding="utf-8")
    statements = _needed_for(function, ast.parse(text).body)
    if not statements:
        raise ValueError(f"{module} has no function {function!r}")
    package, _, name = module.rpartition(".")
    body = _text_of(statements, text.splitlines())
    body += f"\nfrom {package} import {name} as module\n\nmodule.{function} = {function}\n"
    return (
        f"def replace_drawing():  # from {module.replace('.', '/')}.py\n"
        f"{textwrap.indent(body, '    ')}\n\nreplace_drawing()\n"
    )


def _needed_for(name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that define a name, those that define what they use, and so on."""
    names = {name}
    while True:
        kept = [statement for statement in statements if _defined(statement) & names]
        more = names.union(*map(_used, kept))
        if more == names:
            return kept
        names = more


def _text_of(statements: list[ast.stmt], lines: list[str]) -> str:
    """The statements as the file has them, each after an empty line if it has one there."""
    text = ""
    for statement in statements:
        decorators = getattr(statement, "decorator_list", [])
        first = min(node.lineno for node in [statement, *decorators])
        if text and not lines[first - 2].strip():
            text += "\n"
        text += "\n".join(lines[first - 1 : statement.end_lineno]) + "\n"
    return text


def _defined(statement: ast.stmt) -> set[str]:
    """The names that a statement at the top of a module binds."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Import(names) | ast.ImportFrom(names=names):
            return {(alias.asname or alias.name).partition(".")[0] for alias in names}
    names_set = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in names_set if isinstance(node.ctx, ast.Store)}


def _used(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
