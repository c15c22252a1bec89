"""Run a notebook in a fresh kernel."""

import os
import tempfile
from pathlib import Path
from typing import Any

from jupyter_client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, reads

from notes_lib.runtime import MODE_VARIABLE
from notes_tools.system import read_text, without_colours

CELL_TIMEOUT = 900  # seconds; generous, since it only has to end a cell that hangs

# Chapters run side by side, and their matrices are too small to gain from threads.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def read_notebook(path: Path) -> NotebookNode:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    try:
        return reads(read_text(path), as_version=4)
    except Exception as error:  # nbformat raises many kinds, depending on what is wrong
        raise ValueError(f"{path} is not a notebook: {error}") from error


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


class _Manager(AsyncKernelManager):
    """A kernel manager whose clients queue any number of messages."""

    def client(self, **options: Any) -> AsyncKernelClient:  # type: ignore[override]
        made = super().client(**options)
        made.context.rcvhwm = 0  # no limit; ZeroMQ drops the messages that a full queue refuses
        return made


def new_client(notebook: NotebookNode, sockets: Path, **options: Any) -> NotebookClient:
    """Make a client that runs the notebook in a kernel of this very Python.

    It gets all output, however far it lags behind. `sockets` is a folder for the kernel's sockets.
    """
    # With no kernel directories, it makes no difference what else is registered.
    manager = _Manager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if os.name == "posix":  # kernels that start together can pick the same TCP port
        manager.transport = "ipc"
        manager.ip = str(sockets / "kernel")
    return NotebookClient(
        notebook,
        km=manager,
        timeout=CELL_TIMEOUT,
        startup_timeout=CELL_TIMEOUT,
        iopub_timeout=CELL_TIMEOUT,
        raise_on_iopub_timeout=True,
        **options,
    )


def run(notebook: NotebookNode, path: Path, mode: str) -> None:
    """Fill in the outputs of the notebook from `path`, or raise ValueError if a cell fails."""
    with tempfile.TemporaryDirectory() as sockets:
        client = new_client(
            notebook,
            Path(sockets),
            record_timing=False,
            coalesce_streams=True,
            store_widget_state=False,
            resources={"metadata": {"path": str(path.parent)}},
        )
        try:
            client.execute(cleanup_kc=True, env={**os.environ, **ONE_THREAD, MODE_VARIABLE: mode})
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            said = without_colours(str(error))
            raise ValueError(f"{path} did not run to its end.\n{said}") from None
