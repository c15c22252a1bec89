"""IPython's own shell, with what it would show in Jupyter collected instead."""

import asyncio
import base64
import contextvars
import functools
import io
import re
import sys
import traceback
from typing import Any, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from traitlets.config import Config

SHOWN_CHARACTERS = 20_000
SHOWN_FIGURES = 4
SHOWN_FRAMES = 8  # of a traceback
FIGURE_BYTES = 500_000
CELL_FILE = re.compile(r"<ipython-input-\d+-\w+>")


class OverLimit(BaseException):
    """Stops a cell that has broken a cap.

    It is not an Exception, so that a student's `except Exception` does not swallow it.
    """


class Output(io.StringIO):
    """What one cell shows. It stands for both sys.stdout and sys.stderr."""

    encoding = "utf-8"

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.room = limit
        self.figures: list[str] = []
        self.broken_cap = ""  # kept here, because a magic such as %%capture swallows OverLimit

    def stop(self, cap: str) -> NoReturn:
        """Stop the cell for breaking a cap, and remember the first cap that it broke."""
        self.broken_cap = self.broken_cap or cap
        raise OverLimit(cap)

    def write(self, text: str) -> int:
        """Keep as much of the text as there is room for, and stop the cell if that is not all."""
        super().write(text[: max(self.room, 0)])
        self.room -= len(text)
        if self.room < 0:
            self.stop("too much output")
        return len(text)

    @property
    def shown(self) -> str:
        text = self.getvalue()
        is_long = len(text) > SHOWN_CHARACTERS
        return text[:SHOWN_CHARACTERS] + "\n[output cut here]\n" if is_long else text

    def take(self) -> tuple[str, list[str], str]:
        """Remove and return the text and the figures so far, with any broken cap."""
        text = self.getvalue()
        figures = self.figures
        self.seek(0)
        self.truncate()
        self.figures = []
        return text, figures, self.broken_cap

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stay open, since the text is still to be read."""

    def show(self, bundle: dict[str, Any]) -> None:
        """Keep a displayed value's picture if there is room; if it has none, print its text."""
        if png := bundle.get("image/png"):
            text = base64.b64encode(png).decode() if isinstance(png, bytes) else str(png)
            if len(self.figures) < SHOWN_FIGURES and len(text) <= FIGURE_BYTES:
                self.figures.append(text)
        elif words := bundle.get("text/markdown") or bundle.get("text/plain"):
            print(str(words)[:SHOWN_CHARACTERS])


class Publisher(DisplayPublisher):
    """Sends what `display` shows to the cell's output."""

    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        Shell.instance().output.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """Clear nothing, since feedback keeps everything."""


class LastValue(DisplayHook):
    """Sends the value of a cell's last expression to the cell's output."""

    def write_output_prompt(self) -> None:
        """Write nothing, since feedback has no Out[1]."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        Shell.instance().output.show(format_dict)


class Shell(InteractiveShell):
    """An IPython shell that runs cells as a kernel does, and keeps what they show in `output`."""

    output = Output(0)
    output_limit = 0
    context = contextvars.copy_context()  # one for all cells: NumPy and decimal keep settings in it

    def enable_gui(self, gui: str | None = None) -> None:
        """Do nothing: figures are drawn inline, which needs no event loop."""

    def system(self, command: str) -> None:
        """Run a `!` command and print its output.

        IPython's own way needs a terminal, which isolated code cannot open.
        """
        print(self.getoutput(command, split=False, depth=1), end="")

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def find_magic(self, magic_name: str, magic_kind: Any = "line") -> Any:
        """Find a magic. A kernel's extra ones are slow to import, so they wait until needed."""
        if super().find_magic(magic_name, magic_kind) is None:
            from ipykernel.zmqshell import KernelMagics

            self.register_magics(KernelMagics)
        return super().find_magic(magic_name, magic_kind)

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """Show nothing: `attempt` reports a cell's error, more briefly and far faster."""

    showsyntaxerror = showindentationerror = showtraceback

    @functools.cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.new_event_loop()

    def start_output(self) -> None:
        """Begin a new output, and send all that is printed to it."""
        sys.stdout = sys.stderr = self.output = Output(self.output_limit)

    def attempt(self, source: str) -> tuple[dict[str, Any], Any]:
        """Run a cell inside an event loop, as a kernel does. Returns a reply and the last value."""

        async def run() -> ExecutionResult:
            python = self.transform_cell(source)
            if not self.should_run_async(source, transformed_cell=python):
                return self.run_cell(source, store_history=True)
            result = await self.run_cell_async(source, store_history=True, transformed_cell=python)
            self.events.trigger("post_execute")
            return result

        try:
            task = self.loop.create_task(run(), context=self.context)
            result = self.loop.run_until_complete(task)
            result.raise_error()
        except MemoryError:
            return {"outcome": "out of memory"}, None
        except BaseException as error:
            reply = {"outcome": "failed", "error": type(error).__name__[:100]}
            texts = {"message": str(error), "traceback": _explained(error)}
            return reply | {key: text[:SHOWN_CHARACTERS] for key, text in texts.items()}, None
        return {"outcome": "passed"}, result.result


def start_shell(output_limit: int) -> Shell:
    """Make the process's one shell, and take the current folder off the import path."""
    config = Config()
    config.HistoryManager.enabled = False  # its thread would not survive a fork
    config.InteractiveShell.display_page = True
    config.InteractiveShell.colors = "nocolor"
    shell = Shell.instance(config=config, display_pub_class=Publisher, displayhook_class=LastValue)
    shell.output_limit = output_limit
    sys.path[:] = filter(None, sys.path)
    return shell


def lines_of_cells(error: BaseException) -> str:
    """Format the notebook's lines that led to the error, in this process and then the student's."""
    frames = traceback.extract_tb(error.__traceback__)
    in_cells = [frame for frame in frames if CELL_FILE.match(frame.filename)]
    lines = "".join(traceback.format_list(in_cells[-SHOWN_FRAMES:]))
    return CELL_FILE.sub("<cell>", lines) + str(vars(error).get("student_lines", ""))


def _explained(error: BaseException) -> str:
    """Write the traceback that a student sees: the lines of cells, and then the error."""
    if hasattr(error, "_render_traceback_"):  # a check's message needs no traceback
        return "\n".join(error._render_traceback_() or [str(error)])
    last = "".join(traceback.format_exception_only(error))
    return lines_of_cells(error) + CELL_FILE.sub("<cell>", last)
