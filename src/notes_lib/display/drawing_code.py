"""The code behind a figure, as text that a reader can put in a cell, change and run."""

import ast
import html
import textwrap
from pathlib import Path

from notes_lib.display.replacements import PACKAGE

FOLDER = Path(__file__).with_name("figures")
# A small button under a gap, so that it is not read as the caption's last line.
OFFER_STYLE = (
    "display: list-item; cursor: pointer; width: fit-content; margin: 0.8em 0 0.4em; "
    "padding: 0.1em 0.7em; border: 1px solid #999; border-radius: 4px; "
    "font-size: 0.85em; line-height: 1.6"
)


def drawing_code(module: str, function: str) -> str:
    """Plain Python that replaces `function` in the figure module `module`, until its cell ends.

    It holds the function and all that this uses from its file, inside one more function, so that
    no name of the chapter is overwritten. The file is only read, so this needs no Matplotlib.
    """
    text = (FOLDER / f"{module}.py").read_text(encoding="utf-8")
    lines, statements = text.splitlines(), ast.parse(text).body
    if not any(function in _defined(statement) for statement in statements):
        raise ValueError(f"{PACKAGE}.{module} has no function {function!r}")
    needed: set[str] = set()
    wanted = {function}
    while wanted != needed:
        needed = wanted
        kept = [statement for statement in statements if _defined(statement) & needed]
        wanted = needed.union(*map(_used, kept))
    body = ""
    for statement in kept:
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        gap = "\n" if body and not lines[first - 2].strip() else ""
        body += gap + "\n".join(lines[first - 1 : statement.end_lineno]) + "\n"
    body += f"\nfrom {PACKAGE} import {module} as module\n\nmodule.{function} = {function}\n"
    return (
        f"def replace_drawing():  # from notes_lib/display/figures/{module}.py\n"
        f"{textwrap.indent(body, '    ')}\n\nreplace_drawing()\n"
    )


def folded_drawing_code(figure: object) -> str:
    """HTML for a notebook: the code of a figure that the library drew, and otherwise nothing."""
    package, _, module = getattr(figure, "drawn_in", "").rpartition(".")
    if package != PACKAGE:
        return ""
    code = html.escape(drawing_code(module, figure.drawn_by))  # type: ignore[attr-defined]
    # A browser does not copy the last line break, so there is one to spare.
    return (
        f'<details><summary style="{OFFER_STYLE}">Change this drawing</summary>'
        "<p>Click the code to select it, and copy it to the top of this cell. "
        "Then change it and run the cell. Delete it to get the book's drawing back.</p>"
        f'<pre style="user-select: all; max-height: 24em; overflow: auto">{code}\n</pre>'
        "</details>"
    )


def _defined(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Import(names) | ast.ImportFrom(names=names):
            return {(alias.asname or alias.name).partition(".")[0] for alias in names}
    names_set = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in names_set if isinstance(node.ctx, ast.Store)}


def _used(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
