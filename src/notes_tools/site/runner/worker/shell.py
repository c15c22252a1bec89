"""IPython's shell, with its outputs sent to the page in place of a terminal."""

import base64
import traceback
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .channel import Channel, Message

MAX_STEPS = 4  # of a traceback
MAX_ERROR_CHARACTERS = 2000
PICTURES = ("image/png", "image/jpeg", "image/svg+xml")
TYPESET = ("text/markdown", "text/latex")


class Compiler(CachingCompiler):
    """IPython's compiler, but a traceback calls a cell by the name that the page gave it."""

    cell_name = "cell"

    def __init__(self) -> None:
        super().__init__()
        self.flags = 0  # a terminal's would call an open bracket "incomplete input", and no more

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<{self.cell_name}>"


class LastValue(DisplayHook):
    """Show a cell's last value as any other display, with no "Out[1]:" before it."""

    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.display_pub.publish(format_dict, md_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        """Send a display to the page. Plain text counts as printed, unless it may be updated."""
        transient = options.get("transient") or {}
        message: Message = {
            "kind": "value",
            "plain": data.get("text/plain", ""),
            "id": transient.get("display_id"),
            "isUpdate": options.get("update", False),
        }
        message |= _rich_form(data, metadata or {})
        if message["kind"] == "value" and message["id"] is None:
            self.shell.channel.write("value", message["plain"])
        else:
            self.shell.channel.display(message)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.channel.clear(wait)


class Shell(InteractiveShell):
    """IPython's shell, which reports errors briefly to the page, and runs no system command."""

    channel: Channel

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Send the page a short traceback of the given error, or of the one being handled."""
        error = self._get_exc_info(exc_tuple)[1]
        self.channel.send({"kind": "error", "text": short_traceback(error)})

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, exception: Any, *_: Any, **__: Any) -> Message:
        """Record only an error's name, since the page keeps no history to hold a traceback."""
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}

    def system(self, cmd: str, *_: Any, **__: Any) -> NoReturn:
        raise UsageError("a browser has no shell and no pip. This line needs Binder or JupyterLab.")

    getoutput = system

    def enable_gui(self, gui: str | None = None) -> None:
        """Do nothing. `%matplotlib inline` calls this, and needs no window."""

    def ask_exit(self) -> NoReturn:
        raise SystemExit


def start_shell(channel: Channel) -> Shell:
    config = Config()
    config.HistoryManager.enabled = False  # its database needs a thread
    config.InteractiveShell.update(colors="nocolor", display_page=True)
    shell = Shell.instance(
        config=config,
        compiler_class=Compiler,
        displayhook_class=LastValue,
        display_pub_class=Publisher,
    )
    shell.channel = channel
    return shell


def _rich_form(data: dict[str, Any], metadata: dict[str, Any]) -> Message:
    """Return a message's fields for a display's picture, or else its Markdown or maths, if any.

    HTML is never shown, since it could act on the page.
    """
    for kind in PICTURES:
        if kind in data:
            width = metadata.get(kind, {}).get("width")
            return {"kind": "image", "src": _data_url(kind, data[kind]), "width": width}
    for kind in TYPESET:
        if kind in data:
            return {"kind": "markdown", "source": data[kind]}
    return {}


def _data_url(kind: str, picture: str | bytes) -> str:
    """Put a picture into a data: address. One given as text is in base64 already, or is SVG."""
    if isinstance(picture, str) and kind == "image/svg+xml":
        picture = picture.encode()
    encoded = picture if isinstance(picture, str) else base64.b64encode(picture).decode()
    return f"data:{kind};base64,{encoded}"


def short_traceback(error: BaseException) -> str:
    """The last few lines of the reader's cells that led to the error, and what it says."""
    steps = traceback.extract_tb(error.__traceback__)
    lines = [
        f"In {step.filename.strip('<>')}, line {step.lineno}:\n    {step.line}\n"
        for step in steps
        if step.filename.startswith("<cell")
    ]
    distinct = list(dict.fromkeys(lines))  # a recursion repeats its lines
    said = "".join(traceback.format_exception_only(error))
    return "".join(distinct[-MAX_STEPS:]) + said[:MAX_ERROR_CHARACTERS].rstrip()
