"""The judge: it runs the instructor's cells, in a process where no student's code has run."""

import builtins
import contextlib
import functools
import inspect
import numbers
import random
import re
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from notes_tools.grading.running.boundary import StandIn
from notes_tools.grading.running.gate import Gate
from notes_tools.grading.running.shell import OverLimit, Shell
from notes_tools.grading.running.values import FROZEN, MUTABLE

PLAIN = (numbers.Number, str, *FROZEN, *MUTABLE)


class Variables(dict):
    """The instructor's variables. Any other name is looked up in the student's process."""

    def __init__(self, gate: Gate, initial: dict[str, Any], scope: dict[str, Any]) -> None:
        super().__init__(initial)
        self.gate = gate
        self.instructors = {*scope["instructors"], *dir(builtins)}
        self.functions = set(scope["functions"])  # that the students are asked to write
        self.answers: set[str] = set()  # the names that have been handed over to the student

    def __missing__(self, name: str) -> Any:
        if self._may_be_theirs(name) and (found := self.gate.lookup(name)):
            return found[0]
        raise KeyError(name)

    def __contains__(self, name: Any) -> bool:
        if super().__contains__(name):
            return True
        return self._may_be_theirs(name) and self.gate.lookup(name) != ()

    def _may_be_theirs(self, name: str) -> bool:
        """Is the name one of the student's answers, or a public one that is not taken?"""
        return name in self.answers or (name not in self.instructors and not name.startswith("_"))

    def __setitem__(self, name: str, value: Any) -> None:
        """Set a variable, and the student's too if it replaces a function that they may call.

        A test may do that to see whether the function is used.
        """
        is_theirs = name in self.functions and name in self.answers
        is_builtin = hasattr(builtins, name) and callable(value)
        old_and_new = self.get(name), value  # mock.patch sets a Mock, and then the original again
        is_patched = all(map(callable, old_and_new)) and any(map(_is_mock, old_and_new))
        if is_theirs or is_builtin or is_patched:
            self.gate.ask("define", name, value)
        if is_theirs and isinstance(value, StandIn):  # it is being put back
            self.pop(name, None)
        else:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        """Delete a variable, and the student's too if it is an answer or hides a builtin."""
        if name in self.answers or hasattr(builtins, name):
            self.gate.ask("forget", name)
        self.pop(name, None)

    def hand_over(self, names: list[str]) -> None:
        """Forget these variables, other than modules, so that tests get the student's values."""
        for name in names:
            if not inspect.ismodule(self.get(name)):
                self.pop(name, None)
                self.answers.add(name)


class Importer:
    """Imports the instructor's modules from their text, and a student's as mere fronts.

    A front has no code of the student's: it looks each attribute up in their process.
    """

    def __init__(self, gate: Gate, sources: dict[str, str]) -> None:
        self.gate = gate
        self.sources = sources  # the text of each of the instructor's modules
        self.cell = ""  # the text of the cell that is running

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Claim a module of the instructor's, or a student's file that the running cell imports."""
        path = Path(*name.split("."))
        is_named = re.search(rf"\b(import|from) +{re.escape(name)}\b", self.cell)
        is_students = is_named and (path.is_dir() or path.with_suffix(".py").exists())
        if name in self.sources or is_students:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make the empty module."""

    def exec_module(self, module: ModuleType) -> None:
        """Run an instructor's module, or make a student's look its attributes up remotely."""

        def look_up(name: str) -> Any:
            if not name.startswith("__") and (found := self.gate.lookup(name, module.__name__)):
                return found[0]
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        if module.__name__ in self.sources:
            exec(compile(self.sources[module.__name__], module.__name__, "exec"), vars(module))
        else:
            vars(module)["__getattr__"] = look_up


class Judge:
    """Runs a notebook's steps, each in this process, in the student's or in both."""

    def __init__(self, gate: Gate, shell: Shell, scope: dict[str, Any], scratch: Path) -> None:
        """Set up this process so that its variables and imports can reach the student's."""
        self.gate = gate
        self.shell = shell
        self.identity = scope["identity"]
        self.unsolved = scope["unsolved"]
        self.unshared: dict[str, Any] = {}  # what visible tests have defined since the last answer
        gate.is_rehearsal = scope["trusted"] is None
        gate.trusted = set(scope["trusted"] or ())

        self.variables = Variables(gate, shell.user_ns, scope)
        shell.user_module, shell.user_ns = shell.prepare_user_module(user_ns=self.variables)
        sys.modules["__main__"] = shell.user_module

        # The instructor's modules come before those installed, and a student's come last.
        self.importer = Importer(gate, {})
        sys.meta_path[:] = [Importer(gate, scope["modules"]), *sys.meta_path, self.importer]
        sys.path_hooks.insert(0, functools.partial(_find_nothing_in, scratch))

        for name in ("getsource", "signature"):
            setattr(inspect, name, self._asking_the_owner(inspect, name))
        for module in (random, np.random):
            module.seed = self._seeding_both(module)  # type: ignore[attr-defined]

    def run(self, role: str, source: str, name: str, answers: list[str]) -> dict[str, Any]:
        """Run one step by the method named for its role, and return the fields of its Reply."""
        self.shell.start_output()
        self.variables.update(self.identity)
        self.gate.cell = name
        self.importer.cell = source
        self.gate.is_unsolved = name.removesuffix(" hidden") in self.unsolved
        if role != "hidden":  # a doubt about the visible tests carries over to the hidden ones
            self.gate.is_doubtful = False
        try:
            if role not in ("hidden", "instructor"):
                self.gate.values.clear()
                self.gate.stop_sharing(0)
                self.gate.ask("begin", tuple(self.identity.items()))
            reply = getattr(self, f"_{role}")(source)
        except (OverLimit, Exception):  # the student's process is not what it should be
            reply = {"outcome": "crashed"}
        self.variables.hand_over(answers)
        output = self.shell.output
        return reply | {
            "outcome": output.broken_cap or reply["outcome"],
            "text": output.shown,
            "figures": output.figures,
            "trusted": sorted(self.gate.trusted),
            "is_doubtful": self.gate.is_doubtful,
            "is_alive": not self.gate.fate,
        }

    def _student(self, source: str) -> dict[str, Any]:
        """Run a cell in the student's process, after giving it what the tests have defined."""
        self._share(self.unshared)
        self.unshared = {}
        told = self.gate.ask("run", source)
        reply = {key: str(told.get(key, "")) for key in ("error", "message", "traceback")}
        is_known = told["outcome"] in ("passed", "out of memory")
        return reply | {"outcome": told["outcome"] if is_known else "failed"}

    def _instructor(self, source: str) -> dict[str, Any]:
        """Run code in this process alone; the student's has its own version of it."""
        reply, _ = self._attempt(source)
        return reply

    def _given(self, source: str) -> dict[str, Any]:
        """Run a given cell here, and then in the student's process too.

        If it used the student's work, or fails there, they get the variables that it set instead.
        """
        uses = self.gate.uses
        reply, made = self._attempt(source)
        self.unshared = {name: self.unshared[name] for name in self.unshared.keys() - made.keys()}
        used_their_work = self.gate.uses != uses
        if used_their_work or not self._repeat_for_student(source, made):
            self._share(made)
        return reply

    def _repeat_for_student(self, source: str, made: dict[str, Any]) -> bool:
        """Run a given cell in the student's process, with no output, and tell whether it passed.

        `made` are the variables that it set here, with which theirs are then made to agree.
        """
        shown = self.shell.output
        self.shell.start_output()
        has_passed = self._student(source)["outcome"] == "passed"
        if has_passed:
            self._pair_classes(made)
            plain = [(name, value) for name, value in made.items() if isinstance(value, PLAIN)]
            with contextlib.suppress(Exception):
                self.gate.ask("agree", tuple(plain))  # as random numbers may not
        shown.broken_cap = shown.broken_cap or self.shell.output.broken_cap
        self.shell.output = shown
        return has_passed

    def _test(self, source: str) -> dict[str, Any]:
        """Run a visible test here. The student gets its variables before their next cell."""
        reply, made = self._attempt(source)
        self.unshared |= made
        self.gate.ask("end")
        return reply

    def _hidden(self, source: str) -> dict[str, Any]:
        """Run hidden tests here, against a copy of the student's process that is then ended."""
        lent = dict(self.gate.lent)
        self.gate.ask("fork")
        reply, _ = self._attempt(source)
        self.gate.ask("join")
        self.gate.lent = lent
        return reply

    def _attempt(self, source: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Run code in this process. Returns the reply, and the variables that the code has set."""
        before = dict(self.variables)
        reply, last_value = self.shell.attempt(source)
        if isinstance(last_value, numbers.Real) and not isinstance(last_value, bool):
            reply["value"] = float(last_value)
        made = {
            name: value
            for name, value in self.variables.items()
            if (name not in before or before[name] is not value)
            and name not in self.shell.user_ns_hidden
        }
        self.variables.answers -= made.keys()
        return reply, made

    def _share(self, variables: dict[str, Any]) -> None:
        """Define these variables in the student's process, skipping any that cannot be sent."""
        for name, value in variables.items():
            with contextlib.suppress(Exception):
                self.gate.ask("define", name, value)

    def _pair_classes(self, made: dict[str, Any]) -> None:
        """Make each class that a given cell defined in both processes count as one class."""
        for name, value in made.items():
            if isinstance(value, type) and value.__module__ == "__main__":
                key = f"{self.gate.cell} {name}"
                self.gate.ask("class", key, name)
                self.gate.add_constants({key: value})

    def _asking_the_owner(self, module: ModuleType, name: str) -> Callable[..., Any]:
        """Wrap a module's function so that for a stand-in it runs in the student's process."""
        function = getattr(module, name)

        def inspected(value: Any, **options: Any) -> Any:
            if isinstance(value, StandIn):
                return self.gate.ask("library", f"{module.__name__}:{name}", value)
            return function(value, **options)

        return inspected

    def _seeding_both(self, module: ModuleType) -> Callable[..., None]:
        """Wrap a module's `seed` so that it seeds the student's process too."""
        seed = module.seed

        def seed_both(*arguments: Any, **keywords: Any) -> None:
            seed(*arguments, **keywords)
            self.gate.ask("library", f"{module.__name__}:seed", *arguments, *keywords.values())

        return seed_both


def _is_mock(value: Any) -> bool:
    return type(value).__module__ == "unittest.mock"


def _find_nothing_in(scratch: Path, folder: str) -> Any:
    """Act as an import hook that finds no module in the student's scratch folder.

    So even a cell that puts that folder on sys.path imports no code from it.
    """
    path = Path(folder).resolve()
    if not any(each.exists() and each.samefile(scratch) for each in [path, *path.parents]):
        raise ImportError  # which passes the folder on to Python's own finders
    return SimpleNamespace(find_spec=lambda *_: None)
