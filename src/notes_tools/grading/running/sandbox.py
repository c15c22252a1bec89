"""Running one student's cells under caps, and carrying on after a cell that breaks one."""

import contextlib
import errno
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from notes_lib.files import write_file
from notes_tools.grading.running import isolation

MB = 2**20
REPLY_BYTES = 4 * MB
POLL_SECONDS = 0.25
SPARE_CPU_SECONDS = 1  # past the cap, in which a worker can stop by itself
EXIT_SECONDS = 2  # to wait for a worker that is ending


@dataclass(frozen=True)
class Caps:
    """The limits on a student's code.

    Time is counted on the CPU, so that a busy machine costs no student any points.
    """

    isolation: str  # one of isolation.METHODS, or NO_ISOLATION
    seconds: float = 20  # for a cell, and again for its hidden tests
    memory: int = 2048 * MB
    output: int = 10**6  # characters from a cell
    disk: int = 100 * MB
    processes: int = 32

    @property
    def idle_seconds(self) -> float:
        """The time for which a cell may sleep or wait."""
        return 2 * self.seconds + 20

    @property
    def total_seconds(self) -> float:
        """The time for a whole submission, computing and waiting together."""
        return 10 * self.idle_seconds


@dataclass(frozen=True)
class Step:
    """One piece of code for the judge to run. A cell is one step or several."""

    role: str  # "student", "given", "instructor", "test" or "hidden"; see judge.Judge
    source: str
    name: str = ""  # the same for every student
    answers: Sequence[str] = ()  # the variables that are the student's from now on


@dataclass
class Reply:
    """What came of running a step."""

    outcome: str  # "passed", "failed", or the status that names a broken cap
    text: str = ""
    error: str = ""
    message: str = ""
    traceback: str = ""
    figures: list[str] = field(default_factory=list)
    value: float | None = None  # the number that the instructor's cell ended in
    trusted: list[str] = field(default_factory=list)  # see gate.Gate
    is_doubtful: bool = False
    is_alive: bool = True  # can the student's process go on?


class MachineFault(OSError):
    """The grading machine failed, so the student must not be given a score."""


class DidNotStart(MachineFault):
    """The worker did not start, as when the method of isolation is not allowed here."""


class Sandbox:
    """A worker and its scratch folder. A lost worker is replaced, and its good cells run again."""

    def __init__(
        self,
        scope: dict[str, Any],
        caps: Caps,
        private: Sequence[Path],
        stop: threading.Event,
        files: Mapping[str, bytes] | None = None,
        folder: str = ".",
    ) -> None:
        """`scope` is for the judge. The notebook runs in `folder`, among the `files`."""
        self.scope = scope
        self.caps = caps
        self.stop = stop
        self.files = files or {}
        self.folder = folder
        self.private = {path.resolve() for path in [*private, *isolation.SECRETS] if path.exists()}
        self.seconds_left = caps.total_seconds
        self.history: list[Step] = []  # what a new worker must run to catch up
        self.own_processes = 0  # the judge, and those that isolate it
        self.worker: subprocess.Popen[bytes] | None = None

    def run(self, step: Step) -> Reply:
        """Run a step, in a new worker if there is none, unless the submission's time is spent."""
        if self.worker is None and self.seconds_left > 0:
            self._start()
        if self.worker is None or self.seconds_left <= 0:
            return Reply("timeout")
        reply = self._ask(vars(step), step.role)
        if step.role != "hidden":
            is_good = reply.outcome in ("passed", "failed")
            self.history.append(step if is_good else _without_student(step))
        return reply

    def _start(self) -> None:
        """Start a worker in a new scratch folder, and run the steps so far in it again."""
        scratch = self._new_scratch()
        self.worker = isolation.start_worker(self.caps.isolation, scratch, self.private)
        if self._ask(self._settings()).outcome != "passed":
            if self.seconds_left <= 0:
                return
            raise DidNotStart("Python did not start under these caps")
        self.own_processes = len(self._processes()) - 1
        self._send(self.scope)
        for number, step in enumerate(self.history):
            self._ask(vars(step), step.role)
            if self.worker is None:  # the cell was harmless only the first time
                self.history[number] = _without_student(step)
                return self._start()

    def _new_scratch(self) -> Path:
        """Make the folder that a worker may write in, with the student's files in it."""
        self.scratch = tempfile.TemporaryDirectory(prefix="notes-lib-", ignore_cleanup_errors=True)
        scratch = Path(self.scratch.name)
        self._check_disk()
        (scratch / self.folder).mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            write_file(scratch / name, data)
        return scratch

    def _settings(self) -> dict[str, Any]:
        """Make a worker's first message, which tells it how to confine itself."""
        return vars(self.caps) | {
            "lifetime": int(2 * self.caps.total_seconds),
            "shown": isolation.shown_folders(),
            "private": list(map(str, self.private)),
            "folder": self.folder,
        }

    def _send(self, message: dict[str, Any]) -> None:
        assert self.worker and self.worker.stdin
        with contextlib.suppress(BrokenPipeError):  # reading the reply will find the worker gone
            self.worker.stdin.write(json.dumps(message).encode() + b"\n")
            self.worker.stdin.flush()

    def _ask(self, request: dict[str, Any], role: str = "") -> Reply:
        """Send a request and return its reply. A worker that cannot go on is closed."""
        self._send(request)
        line, broken = self._wait(role)
        if not broken and role == "student" and self._has_too_many(self._processes()):
            broken = "too many processes"  # or the next test would be blamed for them
        reply = Reply(broken, is_alive=False) if broken else Reply(**json.loads(line))
        if reply.outcome == "fault" or (broken == "crashed" and self._was_killed()):
            raise MachineFault("the system killed Python or would not start it; is memory short?")
        if reply.outcome != "passed":
            self._check_disk(reply.message)
        if not reply.is_alive or reply.outcome == "out of memory":  # which may still be full
            self.close()
        return reply

    def _wait(self, role: str) -> tuple[bytes, str]:
        """Watch the worker until it replies. Returns the reply's line, or else the broken cap."""
        assert self.worker and self.worker.stdout
        runs = 2 if role == "given" else 1  # once in each process
        copies = 2 if role == "hidden" else 1  # of the student's process
        pipe = self.worker.stdout.fileno()
        line = b""
        first_cpu = last_cpu = None
        idle = 0.0
        while not line.endswith(b"\n"):
            if self.stop.is_set():
                raise CancelledError
            readable, _, _ = select.select([pipe], [], [], POLL_SECONDS)
            if readable:
                chunk = os.read(pipe, MB)
                line += chunk
                if not chunk or len(line) > REPLY_BYTES:
                    return b"", "crashed"
                continue
            processes = self._processes()
            cpu, running = _activity(processes)
            if first_cpu is None or last_cpu is None:
                first_cpu = last_cpu = cpu
            # Waiting for a busy machine's CPU is not idling.
            waited = 0 if running else POLL_SECONDS
            idle += waited
            self.seconds_left -= max(waited, cpu - last_cpu)
            last_cpu = cpu
            if self._has_too_many(processes):
                return b"", "too many processes"
            if cpu - first_cpu > runs * self.caps.seconds + SPARE_CPU_SECONDS:
                return b"", "timeout"
            if idle > runs * self.caps.idle_seconds or self.seconds_left <= 0:
                return b"", "timeout"
            if _uses_more_memory(processes, self.caps.memory * copies):
                return b"", "out of memory"
            if self._disk_usage() > self.caps.disk:
                return b"", "too much output"
        return line, ""

    def _has_too_many(self, processes: list[psutil.Process]) -> bool:
        return len(processes) - self.own_processes > self.caps.processes

    def _was_killed(self) -> bool:
        """Did the system kill the worker? Bubblewrap reports a signal as 128 plus its number."""
        assert self.worker
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.worker.wait(EXIT_SECONDS) in (-signal.SIGKILL, 128 + signal.SIGKILL)
        return False

    def _check_disk(self, message: str = "") -> None:
        """Raise MachineFault if the disk is full although the student kept within the cap.

        `message` is that of the cell's error, which may itself say that there was no room.
        """
        allowance = self.caps.disk - self._disk_usage()
        try:
            if os.strerror(errno.ENOSPC) in message:
                is_full = shutil.disk_usage(self.scratch.name).free < allowance
            else:
                with tempfile.TemporaryFile(dir=Path(self.scratch.name).parent) as probe:
                    probe.write(bytes(MB))
                is_full = False
        except OSError:
            is_full = allowance > 0
        if is_full:
            folder = Path(self.scratch.name).parent
            raise MachineFault(f"there is no room in {folder}; free some, or set TMPDIR")

    def _processes(self) -> list[psutil.Process]:
        """List the worker's process and then all its descendants, or none if it has gone."""
        assert self.worker
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self.worker.pid)
            return [root, *root.children(recursive=True)]
        return []

    def _disk_usage(self) -> int:
        """Count the bytes in the scratch folder."""
        with contextlib.suppress(OSError):  # files come and go meanwhile
            return sum(path.lstat().st_size for path in Path(self.scratch.name).rglob("*"))
        return 0

    def close(self) -> None:
        """Kill the worker and all that it started, and delete its scratch folder."""
        if self.worker is None:
            return
        for process in self._processes()[1:]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if self.caps.isolation == "bubblewrap":  # let it collect its child, or that is a zombie
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.worker.wait(EXIT_SECONDS)
        with contextlib.suppress(OSError):
            os.killpg(self.worker.pid, signal.SIGKILL)
        with contextlib.suppress(OSError), self.worker:  # closes its pipes and waits for it
            self.worker = None
        self.scratch.cleanup()


def _without_student(step: Step) -> Step:
    """Reduce a step that broke a cap to the part that a new worker's judge must still run.

    No student may make the judge miss a given cell.
    """
    source = step.source if step.role == "given" else ""
    return replace(step, role="instructor", source=source)


def _activity(processes: list[psutil.Process]) -> tuple[float, bool]:
    """Return the processes' CPU seconds so far, and whether any of them wants the CPU now."""
    cpu = 0.0
    running = False
    for process in processes:
        with contextlib.suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])  # user and system, its own and its children's
            if process.status() == psutil.STATUS_RUNNING:
                running = True
    return cpu, running


def _uses_more_memory(processes: list[psutil.Process], limit: int) -> bool:
    """Tell whether the processes together use more memory than the limit.

    Forked processes share most of their pages. Counting those once is slow, so it comes last.
    """

    def total(size: Callable[[psutil.Process], int]) -> int:
        sizes = []
        for process in processes:
            with contextlib.suppress(psutil.Error):
                sizes.append(size(process))
        return sum(sizes)

    def share(process: psutil.Process) -> int:
        with contextlib.suppress(psutil.AccessDenied, AttributeError):  # only Linux tells
            return process.memory_full_info().pss
        return process.memory_info().rss

    return total(lambda process: process.memory_info().rss) > limit and total(share) > limit
