"""Public names, arguments, commands, flags and page addresses are promised for good.

public_surface.txt lists them. Running this file appends what is new, and never drops a line.
"""

import argparse
import ast
import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest
from sphinx_external_toc.parsing import parse_toc_yaml

from notes_lib import palindrome_transformer
from notes_lib.display.reference import arguments, members
from notes_tools import cli

ROOT = Path(__file__).parents[1]
RECORD = Path(__file__).with_name("public_surface.txt")
MODULES = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.glob("src/**/*.py")
    if re.search(r"^__all__\b", path.read_text(encoding="utf-8"), re.M)
)
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in map(import_module, MODULES)
    for name in module.__all__
}


def signature(name, thing):
    return f"{name}({', '.join(arguments(thing))})" if callable(thing) else name


def names():
    for name, thing in sorted(PUBLIC.items()):
        yield signature(name, thing)
        if inspect.isclass(thing):
            yield from (signature(f"{name}.{key}", item) for key, item in members(thing).items())
    attributes = sorted(key for key in vars(palindrome_transformer(2)) if key[0] != "_")
    yield from (f"notes_lib.OneLayerTransformer.{key}" for key in attributes)


def commands():
    (choices,) = [a for a in cli._parser()._actions if isinstance(a, argparse._SubParsersAction)]
    for command, parser in sorted(choices.choices.items()):
        actions = [action for action in parser._actions if action.dest != "help"]
        marks = {None: "{}", "?": "[{}]", "+": "{}...", "*": "[{}...]"}
        places = [marks[a.nargs].format(a.dest.upper()) for a in actions if not a.option_strings]
        yield " ".join(["notes-lib", command, *places])
        for action in actions:
            for flag in action.option_strings:
                value = "" if action.nargs == 0 else " VALUE"
                yield f"notes-lib {command} {flag}{value}" + " (required)" * action.required


def pages():
    return [f"{page}.html" for page in sorted(parse_toc_yaml(ROOT / "_toc.yml"))]


def surface():
    return [*names(), *commands(), *pages()]


def parameters(line):
    """The positional and the keyword-only parameters in a line, each as (name, default)."""
    found = ast.parse(f"def f({line.partition('(')[2]}: pass").body[0].args
    places = found.posonlyargs + found.args
    defaults = [None] * (len(places) - len(found.defaults)) + found.defaults + found.kw_defaults
    listed = [
        (parameter.arg, default and ast.unparse(default))
        for parameter, default in zip(places + found.kwonlyargs, defaults, strict=True)
    ]
    return listed[: len(places)], listed[len(places) :]


def extends(new, old):
    """Does every call that fits the old signature mean the same under the new one?"""
    name = old.partition("(")[0]
    if " " in name or not (old.endswith(")") and new.startswith(f"{name}(")):
        return new == old
    (places, keywords), (old_places, old_keywords) = parameters(new), parameters(old)
    added = {*places, *keywords} - {*old_places, *old_keywords}
    return (
        places[: len(old_places)] == old_places
        and set(old_keywords) <= {*places, *keywords}
        and all(default for _, default in added)
        and ("**" in new or "**" not in old)
    )


def record(file, lines):
    """Append the lines that the file lacks."""
    known = file.read_text("utf-8").splitlines()
    if not known:  # a shell's > has emptied it
        raise SystemExit(f"{file.name} is empty. Restore it from git, and run this without >")
    with file.open("a", encoding="utf-8") as end:
        end.writelines(f"{line}\n" for line in lines if line not in known)


@pytest.fixture(scope="module")
def promised():
    return set(RECORD.read_text("utf-8").splitlines())


def test_every_promise_is_kept(promised):
    today = surface()
    assert [old for old in sorted(promised) if not any(extends(new, old) for new in today)] == []


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("f(a, b=1, *, c=2, d=3)", True),
        ("f(a, b=1, d=3, *, c=2)", True),
        ("f(a, b=1, *, c=2, d)", False),
        ("f(a, d=3, b=1, *, c=2)", False),
        ("f(a, b=0, *, c=2)", False),
        ("f(a, b=1)", False),
        ("g(a, b=1, *, c=2)", False),
    ],
)
def test_a_signature_may_only_gain_optional_arguments(new, kept):
    assert extends(new, "f(a, b=1, *, c=2)") == kept


def test_recording_drops_no_line(tmp_path):
    file = tmp_path / "surface.txt"
    file.write_text("gone\nkept\n")
    record(file, ["kept", "new"])
    assert file.read_text() == "gone\nkept\nnew\n"
    file.write_text("")
    with pytest.raises(SystemExit, match="Restore it"):
        record(file, ["new"])


def test_nothing_becomes_public_by_accident(promised):
    assert sorted(set(surface()) - promised) == [], "if it is meant, run this file"


def test_each_public_name_has_a_docstring_and_an_example_there_or_in_the_book():
    code = [*ROOT.glob("book/[0-9]*.ipynb"), *ROOT.glob("book/figures/*.py")]
    in_the_book = set(re.findall(r"\w+", "".join(path.read_text("utf-8") for path in code)))
    lacking = []
    for name, thing in PUBLIC.items():
        if callable(thing):
            parts = [thing, *members(thing).values()] if inspect.isclass(thing) else [thing]
            examples = doctest.DocTestParser().get_examples(thing.__doc__ or "")
            is_shown = examples or name.rpartition(".")[2] in in_the_book
            if not (is_shown and all(part.__doc__ for part in parts)):
                lacking.append(name)
    assert lacking == []


def test_the_reference_page_lists_every_public_module():
    page = (ROOT / "book" / "reference.ipynb").read_text(encoding="utf-8")
    assert sorted(re.findall(r'reference\(\\"([\w.]+)\\"\)', page)) == MODULES


if __name__ == "__main__":
    record(RECORD, surface())
