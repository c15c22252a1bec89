"""The program that grades one notebook: a JSON request a line in, a reply a line out.

It imports the libraries once and then splits into the judge and the student's process. Only after
that is the judge told of any test or solution.
"""

import builtins
import contextlib
import gc
import getpass
import json
import os
import resource
from pathlib import Path
from typing import IO, Any, NoReturn

from notes_tools.grading.running.gate import Gate
from notes_tools.grading.running.judge import Judge
from notes_tools.grading.running.process import PR_SET_CHILD_SUBREAPER, PR_SET_DUMPABLE, set_process
from notes_tools.grading.running.shell import start_shell
from notes_tools.grading.running.student import Student

CORES_SHOWN = 8


def no_input(*_: object, **__: object) -> NoReturn:
    raise EOFError("input() cannot be used: nobody is at the keyboard during grading")


def pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def confine(settings: dict[str, Any], scratch: Path) -> None:
    """Isolate and cap this process as the settings say, before any student's code runs."""
    if settings["isolation"] == "Landlock":
        from notes_tools.grading.running import landlock

        landlock.confine(scratch, settings["shown"], settings["private"])
    for limit, value in [
        (resource.RLIMIT_AS, settings["memory"]),
        (resource.RLIMIT_FSIZE, settings["disk"]),
        (resource.RLIMIT_CPU, settings["lifetime"]),
        (resource.RLIMIT_CORE, 0),
    ]:
        with contextlib.suppress(ValueError, OSError):  # macOS refuses some; the grader watches too
            resource.setrlimit(limit, (value, value))
    builtins.input = getpass.getpass = no_input
    # On a large machine a plain Pool() would break the cap on processes.
    cores = min(os.cpu_count() or 1, CORES_SHOWN)
    os.cpu_count = os.process_cpu_count = lambda: cores  # type: ignore[attr-defined]


def main() -> None:
    """Confine this process, fork the student's from it, and then serve as the judge."""
    requests, replies = _take_standard_streams()
    settings = json.loads(requests.readline())
    scratch = Path.cwd()
    confine(settings, scratch)
    os.chdir(scratch / settings["folder"])
    shell = start_shell(settings["output"])
    set_process(PR_SET_DUMPABLE, 0)  # no other process may read or trace the judge
    set_process(PR_SET_CHILD_SUBREAPER, 1)  # or a daemon would outlive the grading

    from_judge, to_student = pipe()
    from_student, to_judge = pipe()
    gc.freeze()  # or each collection would copy the pages that the two processes share
    child = os.fork()
    if child == 0:
        for stream in (requests, replies, to_student, from_student):
            stream.close()
        set_process(PR_SET_DUMPABLE, 1)
        Student(from_judge, to_judge, shell, settings["seconds"]).serve()
    from_judge.close()
    to_judge.close()

    print(json.dumps({"outcome": "passed"}), file=replies, flush=True)
    gate = Gate(from_student, to_student, shell, child)
    scope = json.loads(requests.readline())
    judge = Judge(gate, shell, scope, scratch)
    for line in requests:
        reply = judge.run(**json.loads(line))
        print(json.dumps(reply), file=replies, flush=True)


def _take_standard_streams() -> tuple[IO[str], IO[str]]:
    """Return private copies of stdin and stdout, and point the standard streams at nothing."""
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "w")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    return requests, replies


if __name__ == "__main__":
    main()
