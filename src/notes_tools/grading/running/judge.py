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
        self.answers: set[str] = set()

    def __missing__(self, name: str) -> Any:
        if self._may_be_theirs(name):
            for value in self.gate.lookup(name):
                return value
        raise KeyError(name)

    def __contains__(self, name: Any) -> bool:
        if super().__contains__(name):
            return True
        return self._may_be_theirs(name) and self.gate.lookup(name) != ()

    def _may_be_theirs(self, name: str) -> bool:
        return name in self.answers or (name not in self.instructors and not name.startswith("_"))

    def __setitem__(self, name: str, value: Any) -> None:
        """A test may replace a function that the student's code calls, to see if it is used."""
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
        if name in self.answers or hasattr(builtins, name):
            self.gate.ask("forget", name)
        self.pop(name, None)

    def hand_over(self, names: list[str]) -> None:
        for name in names:
            if not inspect.ismodule(self.get(name)):
                self.pop(name, None)
                self.answers.add(name)


class Importer:
    """The instructor's modules come from their text, and a student's stay in their process."""

    def __init__(self, gate: Gate, sources: dict[str, str]) -> None:
        self.gate, self.sources, self.cell = gate, sources, ""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        path = Path(*name.split("."))
        is_named = re.search(rf"\b(import|from) +{re.escape(name)}\b", self.cell)
        is_students = is_named and (path.is_dir() or path.with_suffix(".py").exists())
        if name in self.sources or is_students:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's default will do."""

    def exec_module(self, module: ModuleType) -> None:
        def look_up(name: str) -> Any:
            for value in () if name[:2] == "__" else self.gate.lookup(name, module.__name__):
                return value
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        if module.__name__ in self.sources:
            exec(compile(self.sources[module.__name__], module.__name__, "exec"), vars(module))
        else:
            vars(module)["__getattr__"] = look_up


class Judge:
    def __init__(self, gate: Gate, shell: Shell, scope: dict[str, Any], scratch: Path) -> None:
        self.gate, self.shell, self.identity = gate, shell, scope["identity"]
        gate.trusted, gate.is_rehearsal = set(scope["trusted"] or ()), scope["trusted"] is None
        self.variables = Variables(gate, shell.user_ns, scope)
        self.unshared: dict[str, Any] = {}  # what visible tests have defined since the last answer
        shell.user_module, shell.user_ns = shell.prepare_user_module(user_ns=self.variables)
        sys.modules["__main__"] = shell.user_module
        self.importer, self.unsolved = Importer(gate, {}), scope["unsolved"]
        sys.meta_path[:] = [Importer(gate, scope["modules"]), *sys.meta_path, self.importer]
        sys.path_hooks.insert(0, functools.partial(_find_nothing_in, scratch))
        for module, name in [(inspect, "getsource"), (inspect, "signature")]:
            setattr(module, name, self._asking_the_owner(module, name))
        for module in (random, np.random):
            module.seed = self._seeding_both(module)  # type: ignore[attr-defined]

    def run(self, role: str, source: str, name: str, answers: list[str]) -> dict[str, Any]:
        """Run one step. Its role is that of the method which does it."""
        self.shell.start_output()
        self.variables.update(self.identity)
        self.gate.cell, self.importer.cell = name, source
        self.gate.is_unsolved = name.removesuffix(" hidden") in self.unsolved
        self.gate.is_doubtful &= role == "hidden"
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
        self._share(self.unshared)
        self.unshared = {}
        told = self.gate.ask("run", source)
        reply = {key: str(told.get(key, "")) for key in ("error", "message", "traceback")}
        is_known = told["outcome"] in ("passed", "out of memory")
        return reply | {"outcome": told["outcome"] if is_known else "failed"}

    def _instructor(self, source: str) -> dict[str, Any]:
        """The source's version of what the student's process has its own version of."""
        return self._attempt(source)[0]

    def _given(self, source: str) -> dict[str, Any]:
        """It runs in both processes, unless it uses the student's work: that happens once."""
        uses = self.gate.uses
        reply, made = self._attempt(source)
        self.unshared = {name: self.unshared[name] for name in self.unshared.keys() - made.keys()}
        if self.gate.uses == uses:
            shown = self.shell.output
            self.shell.start_output()
            if self._student(source)["outcome"] == "passed":
                self._pair_classes(made)
                plain = [pair for pair in made.items() if isinstance(pair[1], PLAIN)]
                with contextlib.suppress(Exception):
                    self.gate.ask("agree", tuple(plain))  # as random numbers may not
                made = {}
            shown.broken_cap = shown.broken_cap or self.shell.output.broken_cap
            self.shell.output = shown
        self._share(made)
        return reply

    def _test(self, source: str) -> dict[str, Any]:
        reply, made = self._attempt(source)
        self.unshared |= made
        self.gate.ask("end")
        return reply

    def _hidden(self, source: str) -> dict[str, Any]:
        lent = dict(self.gate.lent)
        self.gate.ask("fork")
        reply, _ = self._attempt(source)
        self.gate.ask("join")
        self.gate.lent = lent
        return reply

    def _attempt(self, source: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The reply, and the variables that the cell has set."""
        before = dict(self.variables)
        reply, last_value = self.shell.attempt(source)
        if isinstance(last_value, numbers.Real) and not isinstance(last_value, bool):
            reply["value"] = float(last_value)
        made = {
            name: value
            for name, value in self.variables.items()
            if before.get(name, before) is not value and name not in self.shell.user_ns_hidden
        }
        self.variables.answers -= made.keys()
        return reply, made

    def _share(self, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            with contextlib.suppress(Exception):
                self.gate.ask("define", name, value)

    def _pair_classes(self, made: dict[str, Any]) -> None:
        for name, value in made.items():
            if isinstance(value, type) and value.__module__ == "__main__":
                self.gate.ask("class", key := f"{self.gate.cell} {name}", name)
                self.gate.add_constants({key: value})

    def _asking_the_owner(self, module: ModuleType, name: str) -> Callable[..., Any]:
        function = getattr(module, name)

        def inspected(value: Any, **options: Any) -> Any:
            if isinstance(value, StandIn):
                return self.gate.ask("library", f"{module.__name__}:{name}", value)
            return function(value, **options)

        return inspected

    def _seeding_both(self, module: ModuleType) -> Callable[..., None]:
        seed = module.seed

        def seed_both(*arguments: Any, **keywords: Any) -> None:
            seed(*arguments, **keywords)
            self.gate.ask("library", f"{module.__name__}:seed", *arguments, *keywords.values())

        return seed_both


def _is_mock(value: Any) -> bool:
    return type(value).__module__ == "unittest.mock"


def _find_nothing_in(scratch: Path, folder: str) -> Any:
    """Even a cell that puts the student's folder on sys.path imports no code from it."""
    path = Path(folder).resolve()
    if not any(each.exists() and each.samefile(scratch) for each in [path, *path.parents]):
        raise ImportError  # which passes the folder on to Python's own finders
    return SimpleNamespace(find_spec=lambda *_: None)
