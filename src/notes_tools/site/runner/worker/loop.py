"""An event loop that lives wholly in Python's memory, so that a snapshot holds all of it.

Pyodide's own loop keeps its timers in JavaScript, where they would outlive a restored state.
"""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any


class Loop(asyncio.BaseEventLoop):
    """It has timers and no sockets. As in a kernel, it counts as running while any cell does."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        vars(asyncio)["run"] = asyncio.runners.run  # Pyodide has put its own there
        asyncio._set_running_loop(self)

    def run_cell(self, cell: Coroutine[Any, Any, Any]) -> Any:
        asyncio._set_running_loop(None)
        try:
            return self.run_until_complete(cell)
        finally:
            asyncio._set_running_loop(self)

    def select(self, timeout: float | None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("this `await` would wait for ever: no task or timer is left")
        time.sleep(timeout)
        return []

    def _process_events(self, events: list[Any]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass
