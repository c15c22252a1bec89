"""The reference page's entries, made from the docstrings each time that the page is run."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pprint import pformat
from typing import Any

from notes_lib.display.output import publish
from notes_lib.runtime import mode

LINE_WIDTH = 72  # a longer signature gets a line for each argument


def reference(module_name: str) -> None:
    """Display a module's public names. Only the module's name is committed with the notebook."""
    module = import_module(module_name)
    top = import_module("notes_lib")
    names = [name for name in module.__all__ if module is top or name not in top.__all__]
    things = {name: getattr(module, name) for name in names}
    entries = [_entry(name, thing) for name, thing in things.items() if callable(thing)]
    constants = [_constant(name, thing) for name, thing in things.items() if not callable(thing)]
    if constants:
        entries.insert(0, "```python\n" + "\n".join(constants) + "\n```")
    formats = {} if mode() == "check" else {"text/markdown": "\n\n".join(entries)}
    publish(f"The public names of {module_name}.", formats)


def members(cls: type) -> dict[str, Any]:
    """The public methods and properties of a class."""
    return {
        name: member
        for name, member in inspect.getmembers(cls)
        if (name == "__call__" or not name.startswith("_"))
        and (inspect.isfunction(member) or isinstance(member, property | cached_property))
    }


def arguments(function: Any) -> list[str]:
    """A function's arguments as a caller sees them: with defaults, without types or `self`."""
    listed: list[str] = []
    if inspect.isclass(function) and issubclass(function, Exception):
        return ["message"]  # Python knows no signature for it
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(a[0] == "*" for a in listed):
            listed.append("*")
        text = str(parameter.replace(annotation=parameter.empty))
        text = re.sub(r"<object object at \w+>", "...", text)  # a default that means "not given"
        text = re.sub(r"<function (\w+) at \w+>", r"\1", text)
        if parameter.kind is parameter.POSITIONAL_ONLY:
            listed = [*listed[:-1], text, "/"]
        elif text != "self":
            listed.append(text)
    return listed


def _constant(name: str, value: Any) -> str:
    """An assignment that gives a constant its value."""
    start = f"{name} = "
    text = pformat(value, width=LINE_WIDTH, sort_dicts=False)
    return start + text.replace("\n", "\n" + " " * len(start))


def _entry(name: str, thing: Any) -> str:
    """Markdown for a function or a class: its signature, its docstring and any members."""
    listed = arguments(thing)
    signature = f"{name}({', '.join(listed)})"
    if len(signature) > LINE_WIDTH:
        signature = f"{name}(\n" + "".join(f"    {argument},\n" for argument in listed) + ")"
    parts = [f"### `{name}`", f"```python\n{signature}\n```", *_paragraphs(thing)]
    if inspect.isclass(thing):
        parts += [_member(*item) for item in members(thing).items()]
    return "\n\n".join(parts)


def _member(name: str, member: Any) -> str:
    """An item of a Markdown list, for a method or a property."""
    call = f"({', '.join(arguments(member))})" if inspect.isfunction(member) else ""
    text = "\n\n".join(_paragraphs(member))
    return f"- **`.{name}{call}`** {text}".replace("\n", "\n  ")


def _paragraphs(thing: Any) -> list[str]:
    """The paragraphs of a docstring as Markdown, with its examples in fences."""
    return [
        f"```python\n{paragraph}\n```" if paragraph.startswith(">>>") else paragraph
        for paragraph in (inspect.getdoc(thing) or "").split("\n\n")
    ]
