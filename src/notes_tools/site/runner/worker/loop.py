"""An event loop that lives wholly in Python's memory, so that a snapshot holds all of it.

Pyodide's own loop keeps its timers in JavaScript, where they would outlive a restored state.
"""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any


class Loop(asyncio.BaseEventLoop):
    """An event loop with timers and no sockets.

    As in a kernel, it counts as running while any cell does.
    """

    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        vars(asyncio)["run"] = asyncio.runners.run  # Pyodide has put its own there
        asyncio._set_running_loop(self)

    def run_cell(self, cell: Coroutine[Any, Any, Any]) -> Any:
        """Run a cell that uses `await` to its end. The loop must first count as stopped."""
        asyncio._set_running_loop(None)
        try:
            return self.run_until_complete(cell)
        finally:
            asyncio._set_running_loop(self)

    def select(self, timeout: float | None) -> list[Any]:
        """Sleep until the next timer is due. This is where asyncio would wait for sockets."""
        if timeout is None:
            raise RuntimeError("this `await` would wait for ever: no task or timer is left")
        time.sleep(timeout)
        return []

    def _process_events(self, events: list[Any]) -> None:
        """Do nothing, since no socket has events."""

    def _write_to_self(self) -> None:
        """Do nothing, since no other thread can have to wake the loop."""
