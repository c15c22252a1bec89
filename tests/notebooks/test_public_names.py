"""A downloaded chapter outlives its release, so its code may use only the names that are kept."""

import ast
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

from notes_tools.site.kernel import code_cells, read_notebook

BOOK = Path(__file__).parents[2] / "book"


def library_names(code):
    """What the code imports from notes_lib, and what it takes from the modules among that."""
    nodes = list(ast.walk(ast.parse(code)))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("notes_lib"):
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        if isinstance(node, ast.Import):
            assert "notes_lib" not in ast.unparse(node), "write `from notes_lib import ...`"
    modules = {key for key, name in imported.items() if isinstance(resolve_name(name), ModuleType)}
    yield from (name for key, name in imported.items() if key not in modules)
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in modules:
                yield f"{imported[owner]}.{name}"


def private_names(code):
    def is_public(name):
        module, _, item = name.rpartition(".")
        return item in getattr(resolve_name(module), "__all__", [])

    return sorted({name for name in library_names(code) if not is_public(name)})


def test_a_private_name_is_noticed():
    code = "from notes_lib import comp, words as w\nfrom notes_lib.tasks import answer_of\n"
    assert private_names(code + "w.as_word, w.shown") == [
        "notes_lib.tasks.answer_of",
        "notes_lib.words.shown",
    ]


def test_the_chapters_and_their_modules_use_only_public_names():
    code = {path.name: path.read_text("utf-8") for path in BOOK.glob("figures/*.py")}
    for path in [*BOOK.glob("[0-9]*.ipynb"), BOOK / "index.ipynb"]:
        code[path.name] = "\n".join(cell.source for cell in code_cells(read_notebook(path)))
    assert {name: found for name, text in code.items() if (found := private_names(text))} == {}
