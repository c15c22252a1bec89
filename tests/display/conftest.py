from types import SimpleNamespace

import pytest

from notes_lib import runtime


@pytest.fixture
def displayed(monkeypatch):
    """displayed(mode, call) is the one output that the call makes under a kernel in that mode."""

    def capture(mode, call):
        outputs = []
        shell = SimpleNamespace(display_pub=SimpleNamespace(publish=outputs.append))
        monkeypatch.setenv(runtime.MODE_VARIABLE, mode)
        monkeypatch.setattr(runtime, "shell", lambda: shell)
        call()
        if "application/vnd.jupyter.widget-view+json" in outputs[0] and len(outputs) == 2:
            assert "notes-still" in outputs.pop()["text/html"]  # it stands in for a dead widget
        (bundle,) = outputs
        return bundle

    return capture
