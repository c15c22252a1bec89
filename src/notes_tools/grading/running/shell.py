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
SHOWN_FIGURES, FIGURE_BYTES = 4, 500_000
CELL_FILE = re.compile(r"<ipython-input-\d+-\w+>")


class OverLimit(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


class Output(io.StringIO):
    """What one cell shows. It stands for both sys.stdout and sys.stderr."""

    encoding = "utf-8"

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.room = limit
        self.figures: list[str] = []
        self.broken_cap = ""  # kept here, because a magic such as %%capture swallows OverLimit

    def stop(self, cap: str) -> NoReturn:
        self.broken_cap = self.broken_cap or cap
        raise OverLimit(cap)

    def write(self, text: str) -> int:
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
        """The text and the figures since the last call, and any broken cap."""
        taken, self.figures = (self.getvalue(), self.figures, self.broken_cap), []
        self.truncate(self.seek(0))
        return taken

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """The text is still to be read."""

    def show(self, bundle: dict[str, Any]) -> None:
        if png := bundle.get("image/png"):
            text = base64.b64encode(png).decode() if isinstance(png, bytes) else str(png)
            if len(self.figures) < SHOWN_FIGURES and len(text) <= FIGURE_BYTES:
                self.figures.append(text)
        elif words := bundle.get("text/markdown") or bundle.get("text/plain"):
            print(str(words)[:SHOWN_CHARACTERS])


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        Shell.instance().output.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """Feedback keeps everything."""


class LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        """There is no Out[1] in feedback."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        Shell.instance().output.show(format_dict)


class Shell(InteractiveShell):
    output, output_limit = Output(0), 0
    context = contextvars.copy_context()  # one for all cells: NumPy and decimal keep settings in it

    def enable_gui(self, gui: str | None = None) -> None:
        """Figures are drawn inline, which needs no event loop."""

    def system(self, command: str) -> None:
        """IPython's own `!` needs a terminal, which isolated code cannot open."""
        print(self.getoutput(command, split=False, depth=1), end="")

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def find_magic(self, magic_name: str, magic_kind: Any = "line") -> Any:
        """A kernel's few extra magics are slow to import, so they wait until one is missed."""
        if super().find_magic(magic_name, magic_kind) is None:
            from ipykernel.zmqshell import KernelMagics

            self.register_magics(KernelMagics)
        return super().find_magic(magic_name, magic_kind)

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """`attempt` reports a cell's error, more briefly and far faster."""

    showsyntaxerror = showindentationerror = showtraceback

    @functools.cached_property
    def loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.new_event_loop()

    def start_output(self) -> None:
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
    config = Config()
    config.HistoryManager.enabled = False  # its thread would not survive a fork
    config.InteractiveShell.display_page = True
    config.InteractiveShell.colors = "nocolor"
    shell = Shell.instance(config=config, display_pub_class=Publisher, displayhook_class=LastValue)
    shell.output_limit = output_limit
    sys.path[:] = filter(None, sys.path)
    return shell


def lines_of_cells(error: BaseException) -> str:
    """The lines of the notebook that led to the error, in this process and then the student's."""
    frames = traceback.extract_tb(error.__traceback__)
    in_cells = [frame for frame in frames if CELL_FILE.match(frame.filename)]
    lines = CELL_FILE.sub("<cell>", "".join(traceback.format_list(in_cells[-8:])))
    return lines + str(vars(error).get("student_lines", ""))


def _explained(error: BaseException) -> str:
    if hasattr(error, "_render_traceback_"):  # a check's message needs no traceback
        return "\n".join(error._render_traceback_() or [str(error)])
    last = "".join(traceback.format_exception_only(error))
    return lines_of_cells(error) + CELL_FILE.sub("<cell>", last)
