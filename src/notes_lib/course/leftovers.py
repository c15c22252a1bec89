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
    """The record that one run of a cell gave a name its value."""

    name: str
    run: Run
    statement: str = ""
    needs: frozenset[Need] = frozenset()
    mentions: frozenset[str] = frozenset()  # what its value may read when it is called
    is_current: bool = True  # the name still has this value
    lapse: str = ""  # why it no longer counts

    def lapse_if_standing(self, why: str) -> None:
        """Stop counting for this reason, unless there is already another."""
        if not self.lapse:
            self.lapse = why


@dataclass
class Running:
    """The cell that is running now."""

    run: Run
    before: dict[str, Any]  # the variables when it started
    info: Any = None  # IPython's description of it
    statements: list[Statement] = field(default_factory=list)


class Watch:
    """Follows the cells that an IPython shell runs, and records what each of them defines."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        unseen = Run()
        self.definitions = [Definition(name, unseen) for name in self._variables()]
        self.running: Running | None = Running(unseen, self._variables())
        self.deleted_cells: set[str] = set()
        shell.events.register("pre_run_cell", self._start)
        shell.events.register("post_run_cell", self._finish)

    def start_again(self) -> None:
        """Make the definitions from below the set-up cell lapse, because that cell is running.

        A cell that ran since the last check may lie above the set-up cell, and is spared.
        """
        _, below = self._around_this_cell(saved.code())
        for each in self.definitions:
            if each.run.precedes_a_check or each.run.source in below:
                each.lapse_if_standing(EARLIER)

    def take_stock(self) -> dict[str, str]:
        """Find each left-over name, with a sentence that says why it is left over.

        This is called for each check and for the score, so every run so far precedes a check.
        """
        code = saved.code()
        self._lapse_edited_cells(code)
        for each in self.definitions:
            each.run.precedes_a_check = True

        names = self._recorded_names()
        left_over = {name: f"`{name}` {BELOW}" for name in self._defined_below(names, code)}
        met = self._met()
        for name in names:
            if why := self._why_left_over(name, met):
                left_over[name] = why
        return left_over

    def _lapse_edited_cells(self, code: list[str]) -> None:
        """Make a definition lapse if a save since its run no longer holds the code that ran."""
        version = saved.version()
        for each in self.definitions:
            run = each.run
            is_saved_since = code and run.source is not None and run.saved_version != version
            if is_saved_since and run.source not in code:
                each.lapse_if_standing(EDITED)

    def _recorded_names(self) -> set[str]:
        """The variables, except those of the running cell, which is recorded only when it ends."""
        names = set(self._variables())
        if self.running:
            names -= self._changed(self.running)
            for statement in self.running.statements:
                names -= statement.defines
        return names

    def _defined_below(self, names: Iterable[str], code: list[str]) -> list[str]:
        """Those of the names whose values come only from saved cells below the running one."""
        above, below = self._around_this_cell(code)
        only_below = set(below) - set(above)
        found = []
        for name in names:
            sources = {each.run.source for each in self._current(name)}
            if sources and sources <= only_below:
                found.append(name)
        return found

    def _around_this_cell(self, code: list[str]) -> tuple[list[str], list[str]]:
        """The saved cells above and below the running one. There are none if that is not saved."""
        here = self.running.run.source if self.running else None
        if here not in code:
            return [], []
        place = code.index(here)
        return code[:place], code[place + 1 :]

    def needs_of(self, names: Iterable[str]) -> set[Need]:
        """The standing definitions on which a use of these names may rest."""
        return self._needs(self._reachable(names)) & self._met()

    def lapsed(self, needs: Iterable[Need]) -> list[str]:
        """The names of those needs whose definitions no longer stand."""
        return sorted(name for name, _ in set(needs) - self._met())

    def _start(self, info: Any) -> None:
        """Note that a cell is about to run. IPython calls this."""
        if self.running and not info.store_history and info.cell_id is None:
            return  # a magic such as %%capture runs its body as a cell within the cell
        run = Run(info.cell_id, info.raw_cell.strip(), saved.version())
        self.running = Running(run, self._variables(), info, self._statements(info))
        self._lapse_replaced_runs(run)

    def _lapse_replaced_runs(self, run: Run) -> None:
        """Make a definition lapse if its cell was just deleted, or is the one that runs again."""
        request = getattr(self.shell, "parent_header", None) or {}
        deleted = set(request.get("metadata", {}).get("deletedCells", ()))
        # JupyterLab repeats its list throughout a Run All, even if a deletion was undone.
        newly_deleted = deleted - self.deleted_cells
        self.deleted_cells = deleted
        for each in self.definitions:
            if each.run.cell_id in newly_deleted:
                each.lapse = DELETED
            elif run.cell_id and each.run.cell_id == run.cell_id:
                each.lapse = DROPPED

    def _finish(self, result: Any) -> None:
        """Record what the running cell did, now that it has ended. IPython calls this."""
        if result is None:
            return
        if not result.info.raw_cell.strip():
            self._start(result.info)  # IPython announces only the end of an empty cell
        running = self.running
        if running is None or running.info not in (None, result.info):
            return
        self.running = None
        if not result.success:
            self._blame_failure(running.run)
        if running.info is not None:
            self._record(running, result.error_in_exec)

    def _blame_failure(self, run: Run) -> None:
        """Make the earlier definitions of a cell lapse, because this run of it has failed."""
        meant = names_meant(run.source or "")
        for each in self.definitions:
            if each.run.cell_id and run.cell_id:
                is_same_cell = each.run.cell_id == run.cell_id
            else:  # with no id to go by, a cell is known by the names that it is meant to define
                is_same_cell = each.name in meant
            if is_same_cell:
                each.lapse = FAILED

    def _record(self, running: Running, error: BaseException | None) -> None:
        """Add a definition for each name that a cell set before it ended or raised `error`."""
        changed = self._changed(running)
        stop = place_of(error) if error else (math.inf, 0)
        # A statement that fails in the marking takes the rest of its cell with it, so needs add up.
        needs: frozenset[Need] = frozenset()
        for statement in self._statements(running.info):  # `import *` is known only now
            has_finished = statement.end <= stop
            needs |= self._needs_to_run(statement)
            mentions = frozenset(statement.mentions | self._mentions(statement.reads))
            defined = statement.defines & changed
            if has_finished:
                # A name can be given the value that it had, but `def` always makes a new one.
                defined |= statement.defines - statement.functions
            for name in defined - GIVEN:
                made = Definition(name, running.run, statement.text, needs, mentions)
                self._add(made, is_new_value=name in changed)
            if not has_finished:
                break
        # What `exec` or a `global` statement made. Changing a standing name does not define it.
        standing = {each.name for each in self.definitions if not each.lapse}
        for name in changed - standing:
            self._add(Definition(name, running.run, needs=needs), is_new_value=True)

    def _needs_to_run(self, statement: Statement) -> set[Need]:
        """What a statement rests on. If it reads a left-over name, that need is never met."""
        met = self._met()
        never_met = {(name, None) for name in statement.reads if self._why_left_over(name, met)}
        called = set() if statement.is_def else statement.mentions
        return self._needs(self._reachable(statement.reads | called)) | never_met

    def _add(self, new: Definition, is_new_value: bool) -> None:
        """Record a definition, and forget the lapsed ones of the same name.

        One from another run stays current beside it if the name's value has not changed.
        """
        self.definitions = [
            each for each in self.definitions if each.name != new.name or not each.lapse
        ]
        for each in self._current(new.name):
            if is_new_value or each.run is new.run:
                each.is_current = False
        self.definitions.append(new)

    def _why_left_over(self, name: str, met: set[Need]) -> str:
        """A sentence on why the marking would not have this value, or "" if it would have it."""
        current = self._current(name)
        if not current or any(not each.lapse and each.needs <= met for each in current):
            return ""
        latest = current[-1]
        if latest.lapse:
            return f"`{name}` {latest.lapse}"
        source = min(needed for needed, _ in latest.needs - met)
        for each in self._current(source):
            if each.lapse:
                return f"`{name}` needs `{source}`, which {each.lapse}"
        return (
            f"`{name}` was computed with an earlier `{source}`. "
            f"Define `{source}` above it, and run all the cells."
        )

    def _met(self) -> set[Need]:
        """The needs that are met: the name and statement of each definition that stands."""
        return {(each.name, each.statement) for each in self.definitions if not each.lapse}

    def _current(self, name: str) -> list[Definition]:
        """The definitions that gave the name the value that it has now, oldest first."""
        return [each for each in self.definitions if each.name == name and each.is_current]

    def _mentions(self, names: Iterable[str]) -> set[str]:
        """The names that the values of these names may read when they are called."""
        mentioned: set[str] = set()
        for name in names:
            for each in self._current(name):
                mentioned |= each.mentions
        return mentioned

    def _reachable(self, names: Iterable[str]) -> set[str]:
        """These names, and all that calling their values may read, directly or not."""
        found = set(names)
        while new := self._mentions(found) - found:
            found |= new
        return found

    def _needs(self, names: Iterable[str]) -> set[Need]:
        """A current definition of each name, with all that it needs in turn if it still stands."""
        needs: set[Need] = set()
        for name in names:
            current = self._current(name)
            standing = [each for each in current if not each.lapse]
            if standing:
                needs.add((name, standing[0].statement))
                needs |= standing[0].needs
            elif current:
                needs.add((name, current[0].statement))
        return needs

    def _variables(self) -> dict[str, Any]:
        """The notebook's variables, without IPython's own and those that the marking sets."""
        hidden = self.shell.user_ns_hidden.keys() | GIVEN
        return {name: value for name, value in self.shell.user_ns.items() if name not in hidden}

    def _changed(self, running: Running) -> set[str]:
        """The names that are new, or stand for another object, since the cell started."""
        before = running.before
        now = self._variables()
        return {name for name in now if name not in before or before[name] is not now[name]}

    def _statements(self, info: Any) -> list[Statement]:
        """The statements of the cell that `info` describes, with its magics turned into Python."""
        try:
            return statements_of(self.shell.transform_cell(info.raw_cell))
        except Exception:  # IPython has met the same error, and runs nothing
            return []
