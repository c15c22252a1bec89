"""The page's button "Change the drawing" can give the code of any figure."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from figures import composition
from notes_tools.site.runner.worker.drawing_code import drawing_code

MODULES = sorted(file.stem for file in Path(composition.__file__).parent.glob("[a-z]*.py"))


def test_every_figure_is_styled_and_has_code_that_replaces_it(monkeypatch):
    replaced = 0
    for module in (import_module(f"figures.{name}") for name in MODULES):
        for key, function in inspect.getmembers(module, inspect.isfunction):
            is_own = function.__module__ == module.__name__
            if is_own and function.__annotations__.get("return") is Figure:
                assert hasattr(function, "__wrapped__"), f"{key} lacks @style.styled"
                monkeypatch.setattr(module, key, function)
                names = {"__name__": "__main__"}
                exec(drawing_code(module.__name__, key), names)
                assert getattr(module, key) is not function
                assert set(names) == {"__name__", "__builtins__", "replace_drawing"}
                replaced += 1
    assert replaced > 60


def test_a_change_to_a_helper_shows_in_the_next_figure(monkeypatch):
    monkeypatch.setattr(composition, "pointers", composition.pointers)
    exec(drawing_code("figures.composition", "pointers").replace('"Alice"', '"Ada"'), {})
    assert "Ada" in [text.get_text() for text in composition.pointers([(2, 1)]).axes[0].texts]


def test_an_unknown_function_is_refused():
    with pytest.raises(ValueError, match="has no function 'gone'"):
        drawing_code("figures.composition", "gone")
