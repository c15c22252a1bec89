"""Answer the page's requests: run a cell, redraw an explorer, or fetch a drawing's code."""

import builtins
import getpass
import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from notes_lib import runtime
from notes_lib.display.pictures import show_bare_figures

from .chance import global_generators
from .channel import Channel, Message, Stream
from .displays import Displays
from .drawing_code import drawing_code
from .imports import Finder
from .integers import widen_numpy
from .loop import Loop
from .shell import short_traceback, start_shell
from .undrawn import UNDRAWN, do_without_matplotlib

NOTEBOOK = Path("notebook.ipynb").resolve()


class Kernel:
    def __init__(
        self,
        receive: Callable[[], str],
        post: Callable[[str], None],
        fetch: Callable[[str, str], str],
        wheels: str,
    ) -> None:
        self.receive = receive
        widen_numpy()
        finder = Finder(json.loads(wheels), fetch)
        sys.meta_path.insert(0, finder)
        sys.dont_write_bytecode = False  # a restored state may have to import a package again
        self.channel = Channel(post)
        sys.stdout, sys.stderr = Stream("stdout", self.channel), Stream("stderr", self.channel)
        vars(builtins)["input"] = vars(getpass)["getpass"] = _no_input
        os.environ["JPY_SESSION_NAME"] = str(NOTEBOOK)
        os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
        os.environ["MPLCONFIGDIR"] = "/lib/matplotlib"  # where its cache outlives a restore
        warnings.filterwarnings("ignore", "tqdm:disabling monitor support")  # there are no threads
        self.generators = global_generators()
        self.shell = start_shell(self.channel)
        self.shell.loop_runner = Loop().run_cell
        show_bare_figures(self.shell)
        if not finder.can_draw:
            do_without_matplotlib(self.shell)
        runtime.page = self.displays = Displays(self.channel)

    def __call__(self) -> None:
        """Answer one request. Outputs are posted on the way, and the reply last."""
        arguments = json.loads(self.receive())
        actions: Message = {"run": self.run, "frame": self.displays.frame, "drawing": drawing_code}
        self.channel.begin()
        try:
            reply = {"value": actions[arguments.pop("action")](**arguments)}
        except BaseException as error:
            reply = {"error": short_traceback(error)}
        self.channel.send({"kind": "reply", **reply})

    def run(self, key: str, name: str, source: str, quiet: bool, notebook: str) -> Message:
        """Run a cell. `quiet` hides its last value, and `notebook` is a problem set's file."""
        if notebook:
            NOTEBOOK.write_text(notebook, "utf-8", "replace")  # its score looks for proofs
        for generator in self.generators:
            generator.refresh()
        self.displays.explorers = []
        UNDRAWN.is_owed = False
        self.shell.compile.cell_name = name
        self.shell.ast_node_interactivity = "none" if quiet else "last_expr"
        result = self.shell.run_cell(source, store_history=True, cell_id=key)
        if UNDRAWN.is_owed:
            self.channel.send({"kind": "undrawn"})
        error = result.error_in_exec
        return {
            "failed": not result.success,
            "missingName": error.name if isinstance(error, NameError) else None,
        }


def _no_input(prompt: object = "", stream: object = None) -> str:
    raise OSError("input() cannot ask in the page. Write the value into the cell instead.")
