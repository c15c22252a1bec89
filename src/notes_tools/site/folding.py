"""Recognise imports and the calls that display something, and fold them away on the site."""

import ast

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from notes_lib.display.output import SITE_FORMAT

# A quiz's source gives the answer away. The others would print their caption a second time.
SITE_TAGS = {"quiz": "remove-input", "show": "hide-input", "explore": "hide-input"}
PROMPTS = {"code_prompt_show": "Show the imports", "code_prompt_hide": "Hide the imports"}
PART = "notes_lib_part"  # in a cell's metadata: the id of the cell that it was cut from, and why


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError:  # IPython's magics are not Python
        return []


def closing_calls(source: str) -> tuple[list[str], int]:
    """The display calls that end a cell, and the number of lines of other code before them."""
    statements = _statements(source)
    names: list[str] = []
    while statements:
        match statements[-1]:
            case ast.Expr(ast.Call(ast.Name(name)), col_offset=0) if name in SITE_TAGS:
                names.insert(0, name)
                statements.pop()
            case _:
                break
    return names, _last_line(statements)


def _last_line(statements: list[ast.stmt]) -> int:
    """The number of the line on which the statements end, or 0 if there are none."""
    if not statements:
        return 0
    return statements[-1].end_lineno or 0


def is_quiz(cell: NotebookNode) -> bool:
    names, lines_before = closing_calls(cell.source)
    return "quiz" in names and lines_before == 0


def folded(cell: NotebookNode, opening: bool = False) -> list[NotebookNode]:
    """An executed cell as the site shows it: its own code, and then its display calls, folded.

    A cell of nothing but imports is folded too, as are the imports that head the `opening` cell.
    """
    lines = cell.source.split("\n")
    tags = cell.metadata.get("tags", [])
    statements = _statements(cell.source)
    rest = [s for s in statements if not isinstance(s, ast.Import | ast.ImportFrom)]
    if "remove-input" in tags or "remove-cell" in tags:
        return [cell]
    if statements and not rest and not cell.outputs:
        return [_imports(cell, lines, role="")]
    if "hide-input" in tags:
        return [cell]
    heading = statements[: statements.index(rest[0])] if opening and rest else []
    end = _last_line(heading)
    if heading and end < rest[0].lineno:
        code = _part(cell, lines[end:], "", cell.outputs, cell.metadata)
        return [_imports(cell, lines[:end], role="imports"), *_with_calls_folded(code)]
    return _with_calls_folded(cell)


def _with_calls_folded(cell: NotebookNode) -> list[NotebookNode]:
    """Cut the display calls that end a cell, with their outputs, into a folded cell."""
    names, lines_before = closing_calls(cell.source)
    displays = [i for i, out in enumerate(cell.outputs) if SITE_FORMAT in out.get("data", {})]
    if not names or len(displays) < len(names):
        return [cell]
    lines = cell.source.split("\n")
    first_output = displays[-len(names)] if lines_before else 0
    metadata = {"tags": [SITE_TAGS["quiz" if "quiz" in names else names[0]]]}
    calls = _part(cell, lines[lines_before:], "display", cell.outputs[first_output:], metadata)
    if lines_before == 0:
        return [calls]
    return [
        _part(cell, lines[:lines_before], "", cell.outputs[:first_output], cell.metadata),
        calls,
    ]


def _imports(cell: NotebookNode, lines: list[str], role: str) -> NotebookNode:
    return _part(cell, lines, role, [], {"tags": ["hide-input", "imports"], "mystnb": PROMPTS})


def _part(
    cell: NotebookNode, lines: list[str], role: str, outputs: list[NotebookNode], metadata: dict
) -> NotebookNode:
    """A new cell with some of this one's lines, which records where it was cut from, and why."""
    whole = cell.metadata.get(PART, {}).get("of", cell.get("id"))
    metadata = {**metadata, PART: {"of": whole, "role": role}}
    return new_code_cell("\n".join(lines).strip(), outputs=outputs, metadata=metadata)
