"""The judge's end of the boundary: what the student's code may see, and how far it is believed."""

import base64
import builtins
import contextlib
import io
import os
import pickle
import re
import signal
import sys
import types
from collections.abc import Iterator
from typing import IO, Any, NoReturn

import numpy as np

from notes_tools.grading.running import boundary
from notes_tools.grading.running.boundary import REPLIES, Link, StandIn, forwarded
from notes_tools.grading.running.process import exit_code_of
from notes_tools.grading.running.shell import OverLimit, Shell

PRIVATE = re.compile(r"_|(gi|cr|ag)_(frame|code)")  # attributes that lead to the judge's variables
CALLS = ("method", "library", "getattr", "setattr", "run")  # requests that run a student's code
USES = ("method", "getattr", "setattr")  # requests that use an object of the student's
KEEPING_VARIABLES = ("lookup", "begin", "end", "fork")  # after these, what was looked up holds
FACTORY = "factory"  # in Link.reading, while the factory of a defaultdict is read
UNTRUSTED = "untrusted "  # before a class's name, so that each trust has its own stand-ins
MOCKABLE = ("input", "print")
DISGUISES = {"function": types.FunctionType, "generator": types.GeneratorType}


class Gate(Link):
    """The judge's link, which lets a test use a student's object only at the places in `trusted`.

    Those are the places where the source's own solution gave an object. Anywhere else a test gets
    plain data, or a stand-in that does nothing. Only a function that the student's code passes to
    one of the test's can always be called.
    """

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], shell: Shell, student: int):
        super().__init__(incoming, outgoing)
        self.shell = shell
        self.student = student  # the id of their process
        self.trusted: set[str] = set()
        self.is_rehearsal = False  # then `trusted` is being collected
        self.cell = ""  # the name of the one that is running
        self.request = ""  # the one that awaits its reply
        self.place = ""  # the cell, and the variable or instruction, that the request is for
        self.fate = ""  # how the student's process ended, once it has
        self.values: dict[tuple[str, str], tuple[Any, ...]] = {}  # what `lookup` has found
        # If the solution fails a test, any object is let in there, but a pass is then doubtful.
        self.is_unsolved = self.is_doubtful = False
        self.uses = 0  # of the student's variables and objects
        self.builtins = {name: getattr(builtins, name) for name in MOCKABLE}

    def lookup(self, name: str, module: str = "") -> tuple[Any, ...]:
        """Return a variable of the student's in a tuple, which is empty if they have none.

        It is read once, and again only after the student's code has had a turn.
        """
        if (name, module) not in self.values:
            self.values[name, module] = tuple(self.ask("lookup", name, module))
        self.uses += len(self.values[name, module])
        return self.values[name, module]

    def ask(self, request: str, *arguments: Any) -> Any:
        """Make a request of the student's process, noting from which place in the test it comes."""
        outer = self.place, self.request
        where = arguments[0] if request == "lookup" else _calling_place()
        self.place = f"{self.cell} {where}"
        self.request = request
        if request in USES:
            self.uses += 1
        try:
            with self._mocked_builtins(request):
                return super().ask(request, *arguments)
        except StopIteration as error:
            if request == "method" and arguments[1] == "__next__":
                raise
            raise RuntimeError("the code raised StopIteration") from error  # or it would end a map
        finally:
            self.place, self.request = outer
            if request not in KEEPING_VARIABLES:
                self.values.clear()

    @contextlib.contextmanager
    def _mocked_builtins(self, request: str) -> Iterator[None]:
        """While a student's method runs, give it any `input` or `print` that the test patched."""
        names = MOCKABLE if request == "method" else ()
        mocked = [name for name in names if getattr(builtins, name) is not self.builtins[name]]
        for name in mocked:
            super().ask("define", name, getattr(builtins, name))
        try:
            yield
        finally:
            for name in mocked:
                super().ask("forget", name)

    def read_changes(self, changes: list[Any]) -> None:
        """Apply changes to shared values, but only those made by running a student's code."""
        if changes and self.request not in CALLS:
            raise ValueError("only a call can change what it was given")
        super().read_changes(changes)

    def read_form(self, form: list[Any]) -> list[Any]:
        self.reading.append(FACTORY)  # of a defaultdict, which has to be callable
        parts = super().read_form(form)
        self.reading.pop()
        return parts

    def read_other(self, data: list[Any]) -> Any:
        """Read an object of the student's as a stand-in that can do only what this place allows."""
        match data:
            case ["mine", handle, name, methods]:
                if not self._admit(name):
                    name = UNTRUSTED + name
                    methods = self._untrusted_methods().intersection(methods)
                return super().read_other(["mine", handle, name, methods])
        return super().read_other(data)

    def _admit(self, class_name: str) -> bool:
        """Decide whether the object being read is trusted, and record what follows from that."""
        if self.is_rehearsal and self.reading[-1] != FACTORY:
            self.trusted.add(self.place)
        if self.place in self.trusted:
            return True
        if self.is_unsolved and class_name != "function":
            self.is_doubtful = True
            return True
        return False

    def _untrusted_methods(self) -> set[str]:
        """List the special methods that the object being read keeps if it is not trusted."""
        may_be_called = self.is_unsolved or self.reading[-1] not in REPLIES
        return {"__repr__", "__call__"} if may_be_called else {"__repr__"}

    def stand_in_class(self, name: str, methods: frozenset[str], **more: Any) -> type:
        """Make a class of stand-ins for a student's objects; an untrusted one has no attributes."""
        is_trusted = not name.startswith(UNTRUSTED)
        name = name.removeprefix(UNTRUSTED)
        more["watched_call"] = staticmethod(self._watched_call)
        if name in DISGUISES:
            more["__class__"] = DISGUISES[name]
        if not is_trusted:
            more["__getattr__"] = _no_attribute
        if "__eq__" in methods:
            more |= {"__eq__": _equals, "__hash__": forwarded("__hash__")}
        if "__await__" in methods:
            more["__await__"] = lambda self: _awaited(self).__await__()
        return super().stand_in_class(name, methods, **more)

    def _watched_call(self, function: StandIn, arguments: list[Any]) -> Any:
        """Have the library's `watched_call` call a student's function, in their process."""
        watch = "notes_lib.course.problems.checking:watched_call"
        return self.ask("library", watch, function, arguments)

    def write_other(self, value: Any) -> Any:
        """Write an object of the test's: a module by name, a library's as a copy, the rest lent."""
        kind = type(value)
        if issubclass(kind, types.ModuleType):
            return ["module", value.__name__]
        if kind is type and issubclass(value, StandIn):
            return ["class of", next(handle for handle, its in self.stand_ins if its is value)]
        # A library's object goes as a copy: its methods, such as DataFrame.eval, can run code.
        is_function = callable(value) and kind not in (np.ufunc, np.poly1d)
        is_own = is_function or kind.__module__ == "__main__"
        if not is_own and not isinstance(value, StandIn | Iterator | io.IOBase):
            with contextlib.suppress(Exception):
                return ["pickle", base64.b64encode(pickle.dumps(value)).decode()]
        is_object = not callable(value) and not isinstance(value, StandIn)
        if is_object and self.request in ("define", "agree"):
            return None  # no test has offered it, and through its attributes it could be changed
        return super().write_other(value)

    def methods_of(self, value: Any) -> set[str]:
        """List the special methods of a test's object that the student's code may call.

        A function can be called and nothing more, so its table or its count stays hidden.
        """
        methods = super().methods_of(value)
        return methods & {"__call__", "__instancecheck__"} if callable(value) else methods

    def on_method(self, target: Any, name: str, arguments: tuple, keywords: tuple) -> Any:
        if name not in self.methods_of(self._lent(target)):
            raise TypeError(f"the test's {type(target).__name__} has no {name}")
        return super().on_method(target, name, arguments, keywords)

    def on_getattr(self, target: Any, name: str) -> Any:
        """Give the student's code an attribute of a test's object, unless it is private."""
        is_closed = callable(self._lent(target)) or PRIVATE.match(name)
        if is_closed and name not in ("__name__", "__qualname__", "__doc__"):
            raise AttributeError(f"{name} is not open to the code under test")
        return getattr(target, name)

    def on_setattr(self, target: Any, name: str, value: Any) -> None:
        """Let the student's code set a public attribute of a test's object, but no method."""
        is_method = callable(getattr(type(self._lent(target)), name, None))
        if is_method or callable(target) or PRIVATE.match(name):
            raise AttributeError(f"{name} is not open to the code under test")
        setattr(target, name, value)

    def _lent(self, target: Any) -> Any:
        """Return the target, or raise TypeError if no test has lent it to the student's code.

        Otherwise the student could name a class, or have str.format walk through attributes.
        """
        if id(target) not in self.lent:
            raise TypeError("that is not an object of the test's")
        return target

    def write_remarks(self) -> Any:
        """Tell the student's process whether plain data is wanted here."""
        return not (self.is_rehearsal or self.is_unsolved or self.place in self.trusted)

    def read_remarks(self, remarks: Any) -> None:
        """Show what the student's code has printed and drawn, and note any cap that it broke."""
        text, figures, broken_cap, error_text = remarks
        for figure in figures:
            self.shell.output.show({"image/png": figure})
        with contextlib.suppress(OverLimit):  # it is noted; here it would put the ends out of step
            for stream, written in [(sys.stdout, text), (sys.stderr, error_text)]:
                if written:
                    stream.write(written)
        if broken_cap in ("timeout", "too much output"):
            self.shell.output.broken_cap = broken_cap

    def give_up(self, error: Exception) -> NoReturn:
        """End the student's process and stop the cell. If the system killed it, that is a fault."""
        if not self.fate:
            os.kill(self.student, signal.SIGABRT)
            code = exit_code_of(self.student)
            self.fate = "fault" if code == -signal.SIGKILL else "crashed"
        self.shell.output.stop("out of memory" if isinstance(error, MemoryError) else self.fate)


def _calling_place() -> str:
    """Name the instruction, in a test or in a library that it uses, that reached across."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename in (__file__, boundary.__file__):
        frame = frame.f_back
    return f"{frame.f_code.co_name} {frame.f_lineno} {frame.f_lasti}"


def _no_attribute(stand_in: StandIn, name: str) -> NoReturn:
    kind = type(stand_in).__name__
    raise AttributeError(f"the test wants plain data here, and does not ask a {kind} for {name}")


def _equals(stand_in: StandIn, other: Any) -> Any:
    """Compare a student's object with a value, by the object's own `__eq__`.

    An object that equals anything, even a text that it has never seen, is made to equal nothing.
    """
    equals = forwarded("__eq__")
    with contextlib.suppress(Exception):
        if equals(stand_in, os.urandom(8).hex()) is True:
            return False
    return equals(stand_in, other)


async def _awaited(stand_in: StandIn) -> Any:
    return forwarded("__await__")(stand_in)
