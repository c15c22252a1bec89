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


@dataclass(frozen=True)
class Caps:
    """Time is counted on the CPU, so that a busy machine costs no student any points."""

    isolation: str  # one of isolation.METHODS, or NO_ISOLATION
    seconds: float = 20  # for a cell, and again for its hidden tests
    memory: int = 2048 * MB
    output: int = 10**6  # characters from a cell
    disk: int = 100 * MB
    processes: int = 32

    @property
    def idle_seconds(self) -> float:
        """For a cell that sleeps or waits."""
        return 2 * self.seconds + 20

    @property
    def total_seconds(self) -> float:
        """Computing and waiting together, for a whole submission."""
        return 10 * self.idle_seconds


@dataclass(frozen=True)
class Step:
    role: str  # "student", "given", "instructor", "test" or "hidden"; see judge.Judge
    source: str
    name: str = ""  # the same for every student
    answers: Sequence[str] = ()  # the variables that are the student's from now on


@dataclass
class Reply:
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
    """As when the method of isolation is not allowed here."""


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
        self.scope, self.caps, self.stop = scope, caps, stop
        self.files, self.folder = files or {}, folder
        self.private = {p.resolve() for p in [*private, *isolation.SECRETS] if p.exists()}
        self.seconds_left = caps.total_seconds
        self.history: list[Step] = []
        self.own_processes = 0  # the judge, and those that isolate it
        self.worker: subprocess.Popen[bytes] | None = None

    def run(self, step: Step) -> Reply:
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
        self.scratch = tempfile.TemporaryDirectory(prefix="notes-lib-", ignore_cleanup_errors=True)
        scratch = Path(self.scratch.name)
        self._check_disk()
        (scratch / self.folder).mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            write_file(scratch / name, data)
        self.worker = isolation.start_worker(self.caps.isolation, scratch, self.private)
        settings = vars(self.caps) | {"lifetime": int(2 * self.caps.total_seconds)}
        settings |= {"shown": isolation.shown_folders(), "private": list(map(str, self.private))}
        if self._ask(settings | {"folder": self.folder}).outcome != "passed":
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

    def _send(self, message: dict[str, Any]) -> None:
        assert self.worker and self.worker.stdin
        with contextlib.suppress(BrokenPipeError):  # reading the reply will find the worker gone
            self.worker.stdin.write(json.dumps(message).encode() + b"\n")
            self.worker.stdin.flush()

    def _ask(self, request: dict[str, Any], role: str = "") -> Reply:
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
        """The reply, or the cap broken by a worker that did not stop by itself."""
        assert self.worker and self.worker.stdout
        runs = 2 if role == "given" else 1  # once in each process
        copies = 2 if role == "hidden" else 1  # of the student's process
        pipe, line = self.worker.stdout.fileno(), b""
        first_cpu = last_cpu = None
        idle = 0.0
        while not line.endswith(b"\n"):
            if self.stop.is_set():
                raise CancelledError
            if select.select([pipe], [], [], POLL_SECONDS)[0]:
                line += (chunk := os.read(pipe, MB))
                if not chunk or len(line) > REPLY_BYTES:
                    return b"", "crashed"
                continue
            processes = self._processes()
            cpu, running = _activity(processes)
            if first_cpu is None or last_cpu is None:
                first_cpu = last_cpu = cpu
            # Waiting for a busy machine's CPU is not idling.
            idle += (waited := 0 if running else POLL_SECONDS)
            self.seconds_left -= max(waited, cpu - last_cpu)
            last_cpu = cpu
            if self._has_too_many(processes):
                return b"", "too many processes"
            if cpu - first_cpu > runs * self.caps.seconds + 1:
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
        """By the system, that is. Bubblewrap reports a signal as 128 plus its number."""
        assert self.worker
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.worker.wait(2) in (-signal.SIGKILL, 128 + signal.SIGKILL)
        return False

    def _check_disk(self, message: str = "") -> None:
        """A student who kept within the cap must not pay for a full disk."""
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
        assert self.worker
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self.worker.pid)
            return [root, *root.children(recursive=True)]
        return []

    def _disk_usage(self) -> int:
        with contextlib.suppress(OSError):  # files come and go meanwhile
            return sum(path.lstat().st_size for path in Path(self.scratch.name).rglob("*"))
        return 0

    def close(self) -> None:
        if self.worker is None:
            return
        for process in self._processes()[1:]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if self.caps.isolation == "bubblewrap":  # let it collect its child, or that is a zombie
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.worker.wait(2)
        with contextlib.suppress(OSError):
            os.killpg(self.worker.pid, signal.SIGKILL)
        with contextlib.suppress(OSError), self.worker:  # closes its pipes and waits for it
            self.worker = None
        self.scratch.cleanup()


def _without_student(step: Step) -> Step:
    """What is left of a step that broke a cap. No student may make the judge miss a given cell."""
    return replace(step, role="instructor", source=step.source if step.role == "given" else "")


def _activity(processes: list[psutil.Process]) -> tuple[float, bool]:
    """Their CPU seconds so far, and whether any of them wants the CPU now."""
    cpu, running = 0.0, False
    for process in processes:
        with contextlib.suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
            running |= process.status() == psutil.STATUS_RUNNING
    return cpu, running


def _uses_more_memory(processes: list[psutil.Process], limit: int) -> bool:
    """Forked processes share most of their pages. Counting those once is slow, so it comes last."""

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
