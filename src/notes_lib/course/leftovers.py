"""Which of a kernel's variables the marking would not have, since it runs the notebook afresh.

Each definition is recorded with the run of the cell that made it. It lapses when that run no
longer stands for a cell of the notebook, or when something that it was computed from has lapsed.
This module only watches: it changes no variable.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from notes_lib.course import saved
from notes_lib.course.statements import Statement, names_meant, place_of, statements_of

GIVEN = {"STUDENT_ID", "COURSE_KEY"}  # the marking sets these itself

FAILED = "is left over from before its cell failed. Mend that cell, and run it."
DROPPED = "is left over: its cell no longer defines it."
DELETED = "is left over from a cell that was deleted."
EDITED = "is left over: its cell has changed since it ran. Run that cell again."
BELOW = "comes from a cell below this check. Move that cell up, and save the notebook."
EARLIER = "has not been defined since the set-up cell ran. Run its cell, above this one."

Need = tuple[str, str | None]  # a name and the statement that defined it; None is never met


@dataclass
class Run:
    """One run of a cell."""

    cell_id: str | None = None  # some editors send none
    source: str | None = None  # None for all that ran before the watch began
    saved_version: int | None = None
    precedes_a_check: bool = False


@dataclass
class Definition:
    name: str
    run: Run
    statement: str = ""
    needs: frozenset[Need] = frozenset()
    mentions: frozenset[str] = frozenset()  # what its value may read when it is called
    is_current: bool = True  # the name still has this value
    lapse: str = ""  # why it no longer counts


@dataclass
class Running:
    """The cell that is running now."""

    run: Run
    before: dict[str, Any]
    info: Any = None  # IPython's description of it
    statements: list[Statement] = field(default_factory=list)


class Watch:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        unseen = Run()
        self.definitions = [Definition(name, unseen) for name in self._variables()]
        self.running: Running | None = Running(unseen, self._variables())
        self.deleted_cells: set[str] = set()
        shell.events.register("pre_run_cell", self._start)
        shell.events.register("post_run_cell", self._finish)

    def start_again(self) -> None:
        """The set-up cell is running, so the cells below it must define their names anew.

        A cell that ran since the last check may lie above the set-up cell, and is spared.
        """
        _, below = self._around_this_cell(saved.code())
        for each in self.definitions:
            if each.run.precedes_a_check or each.run.source in below:
                each.lapse = each.lapse or EARLIER

    def take_stock(self) -> dict[str, str]:
        """For a check or the score: each left-over name, with a sentence that says why it is."""
        code, version = saved.code(), saved.version()
        for each in self.definitions:
            run = each.run
            run.precedes_a_check = True
            is_saved_since = code and run.source is not None and run.saved_version != version
            if is_saved_since and run.source not in code:
                each.lapse = each.lapse or EDITED
        names = set(self._variables())
        if self.running:  # it is recorded only when it ends
            names -= self._changed(self.running)
            names.difference_update(*(each.defines for each in self.running.statements))
        met = self._met()
        left_over = {name: why for name in names if (why := self._why_left_over(name, met))}
        return {name: f"`{name}` {BELOW}" for name in self._defined_below(names, code)} | left_over

    def _defined_below(self, names: Iterable[str], code: list[str]) -> list[str]:
        above, below = self._around_this_cell(code)
        only_below = set(below) - set(above)
        return [
            name
            for name in names
            if (current := self._current(name))
            and all(each.run.source in only_below for each in current)
        ]

    def _around_this_cell(self, code: list[str]) -> tuple[list[str], list[str]]:
        """The saved cells above and below the running one. There are none if that is not saved."""
        here = self.running.run.source if self.running else None
        if here not in code:
            return [], []
        return code[: code.index(here)], code[code.index(here) + 1 :]

    def needs_of(self, names: Iterable[str]) -> set[Need]:
        """The standing definitions on which a use of these names may rest."""
        return self._needs(self._reachable(names)) & self._met()

    def lapsed(self, needs: Iterable[Need]) -> list[str]:
        return sorted(name for name, _ in set(needs) - self._met())

    def _start(self, info: Any) -> None:
        if self.running and not info.store_history and info.cell_id is None:
            return  # a magic such as %%capture runs its body as a cell within the cell
        run = Run(info.cell_id, info.raw_cell.strip(), saved.version())
        self.running = Running(run, self._variables(), info, self._statements(info))
        # JupyterLab repeats its list throughout a Run All, even if a deletion was undone.
        request = getattr(self.shell, "parent_header", None) or {}
        deleted = set(request.get("metadata", {}).get("deletedCells", ()))
        for each in self.definitions:
            if each.run.cell_id in deleted - self.deleted_cells:
                each.lapse = DELETED
            elif run.cell_id and each.run.cell_id == run.cell_id:
                each.lapse = DROPPED
        self.deleted_cells = deleted

    def _finish(self, result: Any) -> None:
        if result is not None and not result.info.raw_cell.strip():
            self._start(result.info)  # IPython announces only the end of an empty cell
        running = self.running
        if result is None or running is None or running.info not in (None, result.info):
            return
        self.running = None
        if not result.success:
            self._blame_failure(running.run)
        if running.info is not None:
            self._record(running, result.error_in_exec)

    def _blame_failure(self, run: Run) -> None:
        meant = names_meant(run.source or "")
        for each in self.definitions:
            # With no id to go by, a cell is known by the names that it is meant to define.
            has_ids = each.run.cell_id and run.cell_id
            is_same_cell = each.run.cell_id == run.cell_id if has_ids else each.name in meant
            if is_same_cell:
                each.lapse = FAILED

    def _record(self, running: Running, error: BaseException | None) -> None:
        changed = self._changed(running)
        stop = place_of(error) if error else (math.inf, 0)
        # A statement that fails in the marking takes the rest of its cell with it.
        needs: set[Need] = set()
        for statement in self._statements(running.info):  # `import *` is known only now
            met = self._met()
            needs |= {(name, None) for name in statement.reads if self._why_left_over(name, met)}
            called = set() if statement.is_def else statement.mentions
            needs |= self._needs(self._reachable(statement.reads | called))
            # A name can be given the value that it had, but `def` always makes a new one.
            defined = statement.defines & changed
            if statement.end <= stop:
                defined |= statement.defines - statement.functions
            mentions = statement.mentions | self._mentions(statement.reads)
            for name in defined - GIVEN:
                made = Definition(
                    name, running.run, statement.text, frozenset(needs), frozenset(mentions)
                )
                self._add(made, is_new_value=name in changed)
            if statement.end > stop:
                break
        # What `exec` or a `global` statement made. Changing a standing name does not define it.
        standing = {each.name for each in self.definitions if not each.lapse}
        for name in changed - standing:
            self._add(Definition(name, running.run, needs=frozenset(needs)), is_new_value=True)

    def _add(self, new: Definition, is_new_value: bool) -> None:
        self.definitions = [d for d in self.definitions if d.name != new.name or not d.lapse]
        for each in self._current(new.name):
            each.is_current = not is_new_value and each.run is not new.run
        self.definitions.append(new)

    def _why_left_over(self, name: str, met: set[Need]) -> str:
        current = self._current(name)
        if not current or any(not each.lapse and each.needs <= met for each in current):
            return ""
        if current[-1].lapse:
            return f"`{name}` {current[-1].lapse}"
        source = min(needed for needed, _ in current[-1].needs - met)
        if lapse := next((each.lapse for each in self._current(source) if each.lapse), ""):
            return f"`{name}` needs `{source}`, which {lapse}"
        return (
            f"`{name}` was computed with an earlier `{source}`. "
            f"Define `{source}` above it, and run all the cells."
        )

    def _met(self) -> set[Need]:
        return {(each.name, each.statement) for each in self.definitions if not each.lapse}

    def _current(self, name: str) -> list[Definition]:
        return [each for each in self.definitions if each.name == name and each.is_current]

    def _mentions(self, names: Iterable[str]) -> set[str]:
        return {read for name in names for each in self._current(name) for read in each.mentions}

    def _reachable(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        while new := self._mentions(found) - found:
            found |= new
        return found

    def _needs(self, names: Iterable[str]) -> set[Need]:
        needs: set[Need] = set()
        for name in names:
            if current := self._current(name):
                first = min(current, key=lambda each: bool(each.lapse))
                needs |= {(name, first.statement), *(() if first.lapse else first.needs)}
        return needs

    def _variables(self) -> dict[str, Any]:
        hidden = self.shell.user_ns_hidden.keys() | GIVEN
        return {name: value for name, value in self.shell.user_ns.items() if name not in hidden}

    def _changed(self, running: Running) -> set[str]:
        before, now = running.before, self._variables()
        return {name for name in now if name not in before or before[name] is not now[name]}

    def _statements(self, info: Any) -> list[Statement]:
        try:
            return statements_of(self.shell.transform_cell(info.raw_cell))
        except Exception:  # IPython has met the same error, and runs nothing
            return []
