from types import SimpleNamespace

import pytest

from notes_lib import runtime


@pytest.fixture
def displayed(monkeypatch):
    """displayed(mode, call) is the first output that the call makes under a kernel in that mode."""

    def capture(mode, call):
        outputs = []
        shell = SimpleNamespace(display_pub=SimpleNamespace(publish=outputs.append))
        monkeypatch.setenv(runtime.MODE_VARIABLE, mode)
        monkeypatch.setattr(runtime, "shell", lambda: shell)
        call()
        return outputs[0]

    return capture
