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
PICTURES = ("image/png", "image/jpeg", "image/svg+xml")
TYPESET = ("text/markdown", "text/latex")


class Compiler(CachingCompiler):
    cell_name = "cell"

    def __init__(self) -> None:
        super().__init__()
        self.flags = 0  # a terminal's would call an open bracket "incomplete input", and no more

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<{self.cell_name}>"


class LastValue(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.display_pub.publish(format_dict, md_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        """Pictures, Markdown and maths are shown. HTML is not, since it could act on the page."""
        channel = self.shell.channel
        message: Message = {"kind": "value", "plain": data.get("text/plain", "")}
        message["id"] = (options.get("transient") or {}).get("display_id")
        message["isUpdate"] = options.get("update", False)
        if kind := next((kind for kind in PICTURES if kind in data), None):
            width = (metadata or {}).get(kind, {}).get("width")
            message |= {"kind": "image", "src": _data_url(kind, data[kind]), "width": width}
        elif kind := next((kind for kind in TYPESET if kind in data), None):
            message |= {"kind": "markdown", "source": data[kind]}
        if message["kind"] == "value" and message["id"] is None:
            channel.write("value", message["plain"])
        else:
            channel.display(message)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.channel.clear(wait)


class Shell(InteractiveShell):
    channel: Channel

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        error = self._get_exc_info(exc_tuple)[1]
        self.channel.send({"kind": "error", "text": short_traceback(error)})

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, exception: Any, *_: Any, **__: Any) -> Message:
        """IPython would lay out a whole traceback for a history that the page does not keep."""
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}

    def system(self, cmd: str, *_: Any, **__: Any) -> NoReturn:
        raise UsageError("a browser has no shell and no pip. This line needs Binder or JupyterLab.")

    getoutput = system

    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` calls this, and needs no window."""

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


def _data_url(kind: str, picture: str | bytes) -> str:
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
    said = "".join(traceback.format_exception_only(error))[:2000].rstrip()
    return "".join(list(dict.fromkeys(lines))[-MAX_STEPS:]) + said
