"""Finding a kind of isolation that works here. It may be installed and yet not allowed."""

import contextlib
import functools
import socket
import tempfile
import threading

from notes_tools.grading.running import isolation
from notes_tools.grading.running.sandbox import Caps, DidNotStart, Sandbox, Step

NO_SCOPE: dict = {"identity": {}, "modules": {}}
NO_SCOPE |= dict.fromkeys(["instructors", "functions", "trusted", "unsolved"], ())


def working_isolation() -> str:
    """Return the first method of isolation that holds on this machine, or raise ValueError."""
    for method in isolation.METHODS:
        if holds(method):
            return method
    raise ValueError(
        "student code cannot be isolated here, so none was run. On Linux, install bubblewrap, or "
        "use a kernel with Landlock (6.2 or later) and libseccomp. Elsewhere, grade in a Linux "
        "virtual machine. To let student code reach your files and the network, give --no-isolation"
    )


@functools.cache
def holds(method: str) -> bool:
    """Can code write a file of its own, and yet reach neither a file nor a socket of ours?"""
    sandbox = Sandbox(NO_SCOPE, Caps(method), [], threading.Event())
    with (
        contextlib.suppress(FileNotFoundError, DidNotStart),
        tempfile.NamedTemporaryFile() as file,
        socket.create_server(("127.0.0.1", 0)) as server,
        contextlib.closing(sandbox),
    ):
        outcomes = {
            "import os, socket; open('mine', 'w').close()": "passed",
            f"open({file.name!r})": "failed",
            f"os.truncate({file.name!r}, 0)": "failed",
            f"os.remove({file.name!r})": "failed",
            f"socket.create_connection({server.getsockname()}, 5)": "failed",
        }
        return all(
            sandbox.run(Step("student", code)).outcome == expected
            for code, expected in outcomes.items()
        )
    return False
