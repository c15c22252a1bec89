"""The student's process. The judge trusts nothing here, since their code can change all of it."""

import asyncio
import base64
import operator
import os
import pickle
import signal
import sys
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from pkgutil import resolve_name
from typing import IO, Any, NoReturn

import numpy as np

from notes_tools.grading.running.boundary import Link, StandIn
from notes_tools.grading.running.shell import Shell, lines_of_cells

FINISHED = 70  # the exit code of a copy that has served the hidden tests
# For where the test expects plain data: what an object with each attribute stands for.
PLAIN_FORMS: dict[str, Callable[[Any], Any]] = {
    "__array__": np.asarray,
    "__index__": operator.index,
    "denominator": lambda ratio: Fraction(int(ratio.numerator), int(ratio.denominator)),
    "__float__": float,
    "casefold": str.__str__,
    "keys": dict,
    "isdisjoint": set,
    "__iter__": lambda items: tuple(items) if isinstance(items, tuple) else list(items),
}


class Student(Link):
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], shell: Shell, seconds: float):
        super().__init__(incoming, outgoing)
        self.shell, self.seconds = shell, seconds
        self.wants_plain_data = False

    def serve(self) -> NoReturn:
        sys.path.append("")  # last, so that a student's file does not shadow the library
        sys.modules["notes_tools.solutions"] = None  # type: ignore[assignment]
        signal.signal(signal.SIGPROF, lambda *_: self.shell.output.stop("timeout"))
        while True:
            self.serve_one()

    def on_begin(self, variables: tuple[tuple[str, str], ...]) -> None:
        self.stop_sharing(0)
        self.shell.user_ns.update(variables)
        self.shell.start_output()

    def on_run(self, source: str) -> dict[str, Any]:
        signal.setitimer(signal.ITIMER_PROF, self.seconds)
        outcome, _ = self.shell.attempt(source)
        signal.setitimer(signal.ITIMER_PROF, 0)
        return outcome

    def on_end(self) -> None:
        self.shell.events.trigger("post_execute")  # shows the figures that a test had drawn

    def on_lookup(self, name: str, module: str) -> tuple[Any, ...]:
        """The variable's value, if it has one."""
        variables = vars(import_module(module)) if module else self.shell.user_ns
        return (variables[name],) if name in variables else ()

    def on_define(self, name: str, value: Any) -> None:
        self.shell.user_ns[name] = value

    def on_forget(self, name: str) -> None:
        self.shell.user_ns.pop(name, None)

    def on_class(self, key: str, name: str) -> None:
        """Both ends have run the cell that defines this class."""
        self.add_constants({key: self.shell.user_ns[name]})

    def on_library(self, name: str, *arguments: Any) -> Any:
        return self.shell.context.copy().run(resolve_name(name), *arguments)

    def on_method(self, target: Any, name: str, arguments: tuple, keywords: tuple) -> Any:
        if name == "__await__":
            return self.shell.loop.run_until_complete(target)
        return self.shell.context.copy().run(super().on_method, target, name, arguments, keywords)

    on_getattr, on_setattr = getattr, setattr

    def on_fork(self) -> None:
        """Go on in a copy of this process, so that no hidden input is left to be printed later."""
        try:
            child = os.fork()
        except OSError:
            os.kill(os.getpid(), signal.SIGKILL)  # which counts as a fault of the machine
        if child == 0:
            # Collecting the inherited loop would unhook the parent's own.
            self.inherited, self.shell.loop = self.shell.loop, asyncio.new_event_loop()
            return
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == -signal.SIGKILL:
            os.kill(os.getpid(), signal.SIGKILL)
        if code != FINISHED:
            os._exit(1)
        self.stop_sharing(0)

    def on_join(self) -> NoReturn:
        """The parent's return from `on_fork` is the reply."""
        os._exit(FINISHED)

    def write_other(self, value: Any) -> Any:
        is_convertible = not callable(value) and not isinstance(value, StandIn)
        if self.wants_plain_data and is_convertible and type(value) is not np.ndarray:
            for attribute, plain in PLAIN_FORMS.items():
                if hasattr(type(value), attribute):
                    return self.write(plain(value))
        return super().write_other(value)

    def read_other(self, data: list[Any]) -> Any:
        match data:
            case ["module", name]:
                return import_module(name)
            case ["pickle", text]:  # the judge reads no such thing
                return pickle.loads(base64.b64decode(text))
            case ["class of", handle]:
                return type(self.lent[handle])
        return super().read_other(data)

    def write_remarks(self) -> Any:
        return self.shell.output.take()

    def read_remarks(self, remarks: Any) -> None:
        self.wants_plain_data = remarks

    def explained(self, error: BaseException) -> BaseException:
        vars(error)["student_lines"] = lines_of_cells(error)
        return error

    def give_up(self, error: Exception) -> NoReturn:
        os._exit(1)
