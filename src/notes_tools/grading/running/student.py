"""The student's process. The judge trusts nothing here, since their code can change all of it."""

import asyncio
import base64
import contextlib
import itertools
import operator
import os
import pickle
import signal
import sys
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from pkgutil import resolve_name
from types import FunctionType, SimpleNamespace
from typing import IO, Any, NoReturn

import numpy as np

from notes_lib.storage import MODELS
from notes_tools.grading.running.boundary import Link, StandIn, class_member
from notes_tools.grading.running.process import exit_code_of
from notes_tools.grading.running.shell import CELL_FILE, Output, Shell, lines_of_cells
from notes_tools.grading.running.values import Values

MAX_ITEMS = 10**6  # taken from an iterator, which may be endless
FINISHED = 70  # the exit code of a copy that has served the hidden tests
# For where the test expects plain data: what an object with each attribute stands for.
PLAIN_FORMS: dict[str, Callable[[Any], Any]] = {
    "__array__": np.asarray,
    "tolist": lambda matrix: matrix.tolist(),
    "__index__": operator.index,
    "denominator": lambda ratio: Fraction(int(ratio.numerator), int(ratio.denominator)),
    "__float__": float,
    "__complex__": complex,
    "casefold": str.__str__,
    "keys": dict,
    "isdisjoint": set,
    "__len__": lambda items: tuple(items) if isinstance(items, tuple) else list(items),
    "__next__": lambda items: list(itertools.islice(items, MAX_ITEMS)),
    "__dict__": lambda record: SimpleNamespace(**vars(record)),
}


class Student(Link):
    """The student's end of the boundary, which serves the judge's requests."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], shell: Shell, seconds: float):
        super().__init__(incoming, outgoing)
        self.shell = shell
        self.seconds = seconds  # of CPU, for a cell
        self.wants_plain_data = False  # as the judge's last message said
        self.errors = Output(0)  # stands for sys.stderr
        self.given_classes: list[type] = []
        self.plain_forms: dict[int, tuple[Any, Any]] = {}  # each beside its object

    def serve(self) -> NoReturn:
        """Answer the judge's requests until the process is ended."""
        sys.path.append("")  # last, so that a student's file does not shadow the library
        sys.modules["notes_tools.solutions"] = None  # type: ignore[assignment]
        signal.signal(signal.SIGPROF, lambda *_: self.shell.output.stop("timeout"))
        while True:
            self.serve_one()

    def on_begin(self, variables: tuple[tuple[str, str], ...]) -> None:
        """Prepare for a new cell: share nothing, set these variables, and start new outputs."""
        self.stop_sharing(0)
        self.shell.user_ns.update(variables)
        self.shell.start_output()
        sys.stderr = self.errors = Output(self.shell.output_limit)

    def on_run(self, source: str) -> dict[str, Any]:
        """Run a cell under the cap on CPU time, and return its reply."""
        signal.setitimer(signal.ITIMER_PROF, self.seconds)
        outcome, _ = self.shell.attempt(source)
        signal.setitimer(signal.ITIMER_PROF, 0)
        return outcome

    def on_end(self) -> None:
        self.shell.events.trigger("post_execute")  # shows the figures that a test had drawn

    def on_lookup(self, name: str, module: str) -> tuple[Any, ...]:
        """Return a variable of the notebook or of a module in a tuple, empty if there is none."""
        variables = vars(import_module(module)) if module else self.shell.user_ns
        return (variables[name],) if name in variables else ()

    def on_define(self, name: str, value: Any) -> None:
        self.shell.user_ns[name] = value

    def on_agree(self, variables: tuple[tuple[str, Any], ...]) -> None:
        """Take the judge's value where it differs. An equal one may have other names, and stays."""
        for name, value in variables:
            with contextlib.suppress(TypeError):  # it holds more than plain data
                if Values().write(value) != Values().write(self.shell.user_ns.get(name)):
                    self.shell.user_ns[name] = value

    def on_forget(self, name: str) -> None:
        self.shell.user_ns.pop(name, None)

    def on_class(self, key: str, name: str) -> None:
        """Record that the class `name` is the judge's class `key`: both ran the cell with it."""
        self.add_constants({key: self.shell.user_ns[name]})
        self.given_classes.insert(0, self.shell.user_ns[name])

    def on_library(self, name: str, *arguments: Any) -> Any:
        """Call a library's function, named as module:function, in this process."""
        return self.shell.context.copy().run(resolve_name(name), *arguments)

    def on_method(self, target: Any, name: str, arguments: tuple, keywords: tuple) -> Any:
        if name == "__await__":
            return self.shell.loop.run_until_complete(target)
        return self.shell.context.copy().run(super().on_method, target, name, arguments, keywords)

    on_getattr = getattr
    on_setattr = setattr

    def on_fork(self) -> None:
        """Go on in a copy of this process, so that no hidden input is left to be printed later."""
        try:
            child = os.fork()
        except OSError:
            os.kill(os.getpid(), signal.SIGKILL)  # which counts as a fault of the machine
        if child == 0:
            # Collecting the inherited loop would unhook the parent's own.
            self.inherited = self.shell.loop
            self.shell.loop = asyncio.new_event_loop()
            return
        code = exit_code_of(child)
        if code == -signal.SIGKILL:
            os.kill(os.getpid(), signal.SIGKILL)
        if code != FINISHED:
            os._exit(1)
        self.stop_sharing(0)

    def on_join(self) -> NoReturn:
        """End the copy that `on_fork` made. The parent's return from there is the reply."""
        os._exit(FINISHED)

    def write(self, value: Any) -> Any:
        """Write a value. A tuple or a model with the student's own methods is lent if it may be."""
        is_own = isinstance(value, (tuple, *MODELS)) and id(type(value)) not in self.names
        if is_own and not self.wants_plain_data and _has_own_methods(value):
            return self.write_other(value)
        return super().write(value)

    def write_other(self, value: Any) -> Any:
        """Write an object in its plain form if that is wanted and it has one, or else lend it."""
        is_convertible = not callable(value) and not isinstance(value, StandIn)
        if not (self.wants_plain_data and is_convertible) or type(value) is np.ndarray:
            return super().write_other(value)
        plain = self._plain_form(value)
        return super().write_other(value) if plain is None else self.write(plain)

    def _plain_form(self, value: Any) -> Any:
        """Return the plain data that an object stands for, or None if there is none.

        It is made once in a message, so that an object which refers to itself has an end.
        """
        if id(value) not in self.plain_forms:
            plain = self._as_given_class(value)
            if plain is None:
                plain = _as_data(value)
            self.plain_forms[id(value)] = value, plain
        _, plain = self.plain_forms[id(value)]
        return plain

    def _as_given_class(self, value: Any) -> Any:
        """Copy an object into the given class that its own extends or redefines, or return None."""
        lineage = [kind.__name__ for kind in type(value).__mro__]
        for kind in self.given_classes:
            if kind.__name__ in lineage:
                with contextlib.suppress(TypeError):
                    twin: Any = object.__new__(kind)
                    twin.__dict__.update(vars(value))
                    return twin if self.is_mutable(twin) else None
        return None

    def read_other(self, data: list[Any]) -> Any:
        """Read what only the judge sends: a module, a pickled copy, or a lent object's class."""
        match data:
            case ["module", name]:
                return import_module(name)
            case ["pickle", text]:  # the judge reads no such thing
                return pickle.loads(base64.b64decode(text))
            case ["class of", handle]:
                return type(self.lent[handle])
        return super().read_other(data)

    def write_remarks(self) -> Any:
        """Tell the judge what was printed and drawn since the last message, and any broken cap."""
        text, figures, broken_cap = self.shell.output.take()
        error_text, _, other_cap = self.errors.take()
        return text, figures, broken_cap or other_cap, error_text

    def read_remarks(self, remarks: Any) -> None:
        self.wants_plain_data = remarks
        self.plain_forms.clear()

    def explained(self, error: BaseException) -> BaseException:
        """Attach to an error its text and the student's lines, which the judge could not get."""
        vars(error).update(student_lines=lines_of_cells(error), own_text=str(error))
        return error

    def give_up(self, error: Exception) -> NoReturn:
        os._exit(1)


def _as_data(value: Any) -> Any:
    """Convert an object by the first of PLAIN_FORMS that works for it, or return None."""
    for attribute, plain in PLAIN_FORMS.items():
        if class_member(value, attribute) is not None:
            with contextlib.suppress(Exception):
                return plain(value)
    return None


def _has_own_methods(value: Any) -> bool:
    """Does the value's class have a method that was written in a cell of the notebook?"""
    members = [member for kind in type(value).__mro__ for member in vars(kind).values()]
    functions = [each for each in members if isinstance(each, FunctionType)]
    return any(CELL_FILE.match(function.__code__.co_filename) for function in functions)
