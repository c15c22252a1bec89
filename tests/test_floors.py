"""The library is built in floors, and a floor imports only from itself and from those below."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import notes_lib

PACKAGE = Path(notes_lib.__file__).parent
FLOORS = [
    {"runtime", "files"},
    {"words"},
    {"tasks"},
    {"model"},
    {"constructions", "pytorch"},
    {"bounds", "storage"},
    {"verification"},
    {"bounds.refuter"},  # `refute` hands a task without a proof to `verify`
    {"__init__"},  # `from notes_lib import ...` gathers names from all the floors below
    {"networks"},
    {"display"},
    {"course"},
]
LEVEL = {part: level for level, floor in enumerate(FLOORS) for part in floor}
PRESENTATION = {"matplotlib", "IPython", "ipywidgets", "sphinx"}


def imported_by(source, package):
    """The dotted names that the source imports, inside functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def part_of(name):
    """The entry of FLOORS to which a dotted name inside the library belongs."""
    parts = [part for part in LEVEL if f"{name}.".startswith(f"{part}.")]
    return max(parts, key=len, default="__init__")


def is_allowed(part, name):
    """May a module in this part of the library import this name?"""
    top, _, rest = name.partition(".")
    if top == "notes_lib":
        return part_of(rest) == part or LEVEL[part_of(rest)] < LEVEL[part]
    if top in PRESENTATION:
        return LEVEL[part] >= LEVEL["display"]
    return top not in ("notes_tools", "figures")


def test_late_relative_and_upward_imports_are_caught():
    source = "import notes_tools.cli, matplotlib, re\ndef f():\n    from .. import display, words"
    refused = [n for n in imported_by(source, "notes_lib.model") if not is_allowed("model", n)]
    assert refused == ["notes_tools.cli", "matplotlib", "notes_lib.display"]


def test_the_library_imports_only_downwards():
    on_disk = {path.stem for path in PACKAGE.iterdir()} - {"__pycache__", "py"}
    assert on_disk <= set(LEVEL), "give the new part a floor"
    refused = []
    for file in PACKAGE.rglob("*.py"):
        path = file.relative_to(PACKAGE)
        part = part_of(".".join(path.with_suffix("").parts))
        names = imported_by(file.read_bytes(), ".".join(["notes_lib", *path.parent.parts]))
        refused += [f"{path} imports {name}" for name in names if not is_allowed(part, name)]
    assert refused == []


def private_names(tree):
    """The private names that a module defines, and those that it takes from something else."""
    defined, taken = set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                defined.add(name)
            case ast.Attribute(_, name, ast.Store()):
                defined.add(name)
            case ast.Attribute(_, name) | ast.alias(name):
                taken.add(name)
    return [{name for name in names if re.match("_[^_]", name)} for names in (defined, taken)]


def test_no_module_reads_a_private_name_of_another():
    files = [*PACKAGE.rglob("*.py"), *PACKAGE.with_name("notes_tools").rglob("*.py")]
    names = {file: private_names(ast.parse(file.read_bytes())) for file in files}
    ours = set().union(*(defined for defined, _ in names.values()))
    ours -= {"_replace", "_render_traceback_"}  # public in a named tuple, and in IPython
    foreign = {file: (taken - defined) & ours for file, (defined, taken) in names.items()}
    assert {file.name: found for file, found in foreign.items() if found} == {}


def test_importing_the_library_loads_no_drawing_or_grading():
    script = "import sys, notes_lib.networks, notes_lib.course; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "notes_lib.course" in loaded
    assert loaded & {*PRESENTATION, "nbgrader", "torch"} == set()
