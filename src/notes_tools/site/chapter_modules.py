"""The modules in the folder `figures` beside a notebook, which its page and its download carry."""

import ast
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from notes_lib.display.carried import PACKAGE, heading
from notes_tools.system import read_text, visible_files

OPENING = f"""\
%%{PACKAGE}  # The code that draws this chapter's figures. Run this cell before the others.
# To change a figure, edit its function here. Then run this cell, and the figure's cell, again.
"""


def modules_in(home: Path) -> dict[str, str]:
    """The code of every module that the notebooks in `home` have, by its file's name from there."""
    files = [file for file in visible_files(home / PACKAGE) if file.suffix == ".py"]
    return {file.relative_to(home).as_posix(): read_text(file) for file in files}


def carrying_cell(notebook: NotebookNode, home: Path) -> NotebookNode | None:
    """A folded cell with the modules that the notebook needs, or None if it needs none."""
    as_python = TransformerManager().transform_cell  # a cell may hold magics
    cells = [as_python(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    needed = _needed_by(cells, modules_in(home))
    if not needed:
        return None
    sections = [heading(file) + code.strip() for file, code in needed.items()]
    folded = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # for JupyterLab, and Colab
    return new_code_cell(OPENING + "\n" + "\n\n\n".join(sections), id=PACKAGE, metadata=folded)


def _needed_by(cells: Iterable[str], modules: dict[str, str]) -> dict[str, str]:
    """The modules that the cells import, directly or not. Each comes after those it imports."""
    needed: dict[str, str] = {}
    seen: set[str] = set()

    def visit(code: str, package: str) -> None:
        for name in _imported_names(code, package):
            for file in _possible_files(name):
                if file in modules and file not in seen:
                    seen.add(file)
                    visit(modules[file], package=".".join(file.split("/")[:-1]))
                    needed[file] = modules[file]

    for cell in cells:
        visit(cell, package="")
    return needed


def _imported_names(code: str, package: str) -> Iterator[str]:
    """The dotted names that some code imports, anywhere in it. Broken code imports nothing."""
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or node.level == 0):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _possible_files(name: str) -> Iterator[str]:
    """The files that importing a dotted name may run, starting from the outermost package."""
    parts = name.split(".")
    for length in range(1, len(parts) + 1):
        stem = "/".join(parts[:length])
        yield f"{stem}/__init__.py"
        yield f"{stem}.py"
