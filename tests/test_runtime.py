import io
import sys
from itertools import count
from types import SimpleNamespace

import pytest

from notes_lib import runtime


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_is_drawn_on_a_terminal_and_not_in_a_file(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(runtime, "time", SimpleNamespace(monotonic=count().__next__))
    monkeypatch.delenv(runtime.MODE_VARIABLE, raising=False)
    assert list(runtime.progress(range(9), "Adding")) == list(range(9))
    assert ("Adding" in stream.getvalue()) == is_terminal
