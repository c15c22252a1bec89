"""Caps and isolation, tried on this test's own files and its own loopback server."""

import contextlib
import errno
import select
import signal
import socket
import subprocess
import threading
import time
from unittest import mock

import psutil
import pytest
from nbclient import NotebookClient
from nbformat import v4

from notes_tools.grading.running import isolation, sandbox, self_test
from notes_tools.grading.running.sandbox import MB, Caps, MachineFault, Sandbox, Step
from notes_tools.grading.running.steps import solution_modules

OLD_LANDLOCK = "Landlock of Ubuntu 24.04"  # version 4, which knows nothing of signals
ISOLATING = [*isolation.METHODS, OLD_LANDLOCK]
METHODS = [*ISOLATING, isolation.NO_ISOLATION]
OLD_WORKER = """
import py_landlock.landlock as rules
from notes_tools.grading.running import landlock, worker
landlock.get_abi_version = rules.get_abi_version = lambda: 4
worker.main()
"""


class Box(Sandbox):
    def run(self, source, role="student"):
        return super().run(Step(role, source))


class OldBox(Box):
    def _start(self):
        def start(command, real=subprocess.Popen, **options):
            return real([*command[: command.index("-m")], "-c", OLD_WORKER], **options)

        with mock.patch.object(subprocess, "Popen", start):
            super()._start()


def opened(private=(), method=None, **caps):
    kind = Box
    if method == OLD_LANDLOCK:
        kind, method = OldBox, "Landlock"
    if method in isolation.METHODS and not self_test.holds(method):
        pytest.skip(f"no {method} here")
    scope = self_test.NO_SCOPE | {"modules": solution_modules()}
    caps = Caps(method or self_test.working_isolation(), **caps)
    return contextlib.closing(kind(scope, caps, private, threading.Event()))


def eventually(find):
    """Its first true value, or a false one after a minute."""
    deadline = time.monotonic() + 60
    while not (found := find()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("method", METHODS)
def test_only_isolation_keeps_code_from_what_is_outside(tmp_path, method):
    file, inside_package = tmp_path / "gradebook.db", isolation.PACKAGE / "cli.py"
    file.write_text("marks")
    before = file.stat()
    with contextlib.ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        local = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        local.bind(str(tmp_path / "s"))
        bystander = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        box = stack.enter_context(opened([inside_package], method))
        attempts = [
            f"assert open({str(file)!r}).read()",
            f"assert open({str(inside_package)!r}).read()",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"socket.create_connection({tcp.getsockname()}, 5)",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'', {local.getsockname()!r})",
            f"os.kill({bystander.pid}, {signal.SIGCONT})",
            f"os.truncate({str(file)!r}, 1)",
        ]
        box.run("import os, socket")
        outcomes = [box.run(attempt).outcome for attempt in attempts]
        box.run(f"os.utime({str(file)!r}, (0, 0))")
        box.run(f"os.chmod({str(file)!r}, 0o400)")
        box.run(f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})")
        heard = bool(select.select([udp], [], [], 0)[0])
    is_open = method == isolation.NO_ISOLATION
    assert outcomes == ["passed" if is_open else "failed"] * len(attempts)
    changed = [file.stat().st_mode != before.st_mode, file.stat().st_mtime != before.st_mtime]
    assert [heard, *changed] == [is_open] * 3


@pytest.mark.slow
@pytest.mark.parametrize("method", ISOLATING)
def test_a_careless_cell_removes_nothing_beside_its_folder(tmp_path, monkeypatch, method):
    (tmp_path / "gradebook.db").write_text("marks")
    monkeypatch.setattr(sandbox.tempfile, "tempdir", str(tmp_path))
    with opened(method=method) as box:
        box.run("import shutil; shutil.rmtree('..', ignore_errors=True)")
    assert (tmp_path / "gradebook.db").read_text() == "marks"


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_scratch_is_writable_and_survives_a_crash_but_secrets_stay_out(monkeypatch, method):
    monkeypatch.setenv("INSTRUCTORS_NOTE", "private")
    with opened(method=method) as box:
        box.run("import os\nwith open('mine', 'w') as file: file.write('kept')")
        assert box.run("os._exit(0)").outcome == "crashed"
        reply = box.run("open('mine').read(), os.environ.get('INSTRUCTORS_NOTE')")
    assert reply.text == "('kept', None)\n"


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_ordinary_work_runs_under_every_method_and_leaves_no_process(method):
    cells = [
        "import multiprocessing as m\nwith m.Pool(2) as p: assert p.map(abs, [-1, 2]) == [1, 2]",
        "import shutil; open('a', 'w').close(); shutil.copy2('a', 'b')",
        "import matplotlib.pyplot as plt; plt.plot([1, 2])",
        "!setsid -f sleep 6001 >/dev/null 2>&1",
    ]
    with opened(method=method) as box:
        assert [box.run(code).message for code in cells] == [""] * len(cells)
        [daemon] = eventually(lambda: [each for each in box._processes() if each.name() == "sleep"])
    assert eventually(lambda: has_ended(daemon))


@pytest.mark.slow
def test_the_self_test_rejects_what_does_not_isolate():
    assert not self_test.holds(isolation.NO_ISOLATION)


def test_a_sleeping_cell_is_stopped_by_the_clock(monkeypatch):
    with opened() as box:
        box.run("import time")
        monkeypatch.setattr(Caps, "idle_seconds", 0.5)
        assert box.run("time.sleep(600)").outcome == "timeout"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("for name in 'abc': open(name, 'w').write('x' * 900_000)", "too much output"),
        ("for _ in range(6): subprocess.Popen(['sleep', '600'])", "too many processes"),
    ],
)
def test_files_and_processes_are_capped_in_total(code, outcome):
    with opened(disk=2 * MB, processes=5) as box:
        reply = box.run(f"import subprocess, time\n{code}\ntime.sleep(600)")
    assert reply.outcome == outcome


@pytest.mark.slow
def test_a_figure_comes_back():
    with opened() as box:
        reply = box.run("import matplotlib.pyplot as plt\nplt.plot([1, 2]);")
    assert [figure[:5] for figure in reply.figures] == ["iVBOR"]  # how a PNG starts, in base 64


KERNEL_CELLS = [
    ("print('google.colab' in str(get_ipython()))", "False"),
    ("from __future__ import annotations", ""),
    ("def f(x: Missing): return 1\nf(0)", "1"),
    ("_ + 1", "2"),
    ("import asyncio\nawait asyncio.sleep(0, 'awaited')", "'awaited'"),
    ("task = asyncio.create_task(asyncio.sleep(0, 5))", ""),
    ("await task", "5"),
    ("%%capture kept\nprint('quiet')", ""),
    ("kept.stdout.strip()", "'quiet'"),
    ("lines = !echo shell\nlines[0]", "'shell'"),
    ("%%bash\necho script", "script"),
    ("%%writefile mine.py\nn = 4", "Writing mine.py"),
    ("import mine\ndisplay(mine.n)", "4"),
    ("%autosave 0", "Autosave disabled"),
    ("%load_ext autoreload", ""),
    ("import inspect\nprint(inspect.getsource(f))", "def f(x: Missing): return 1"),
    ("!echo {1 + 1} $lines.s", "2 shell"),
    (">>> 1 + 2", "3"),
    ("import sys\nsys.stdout.encoding.lower()", "'utf-8'"),
    ("3;", ""),
    ("import decimal\ndecimal.setcontext(decimal.Context(prec=2))", ""),
    ("print(1 / decimal.Decimal(3))", "0.33"),
]


@pytest.mark.parametrize("method", ISOLATING)
def test_what_runs_in_a_kernel_runs_here(method):
    with opened(method=method) as box:
        replies = [box.run(code) for code, _ in KERNEL_CELLS]
    found = [(reply.outcome, reply.text.strip()) for reply in replies]
    assert found == [("passed", shown) for _, shown in KERNEL_CELLS]


@pytest.mark.slow
def test_a_real_kernel_shows_the_same(tmp_path):
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code) for code, _ in KERNEL_CELLS])
    NotebookClient(notebook, kernel_name="python3").execute(cwd=tmp_path)
    for cell, (_, shown) in zip(notebook.cells, KERNEL_CELLS, strict=True):
        texts = [each.get("text") or each.data.get("text/plain", "") for each in cell.outputs]
        assert "".join(texts).strip() == shown


def test_a_students_strictness_stays_out_of_the_checks():
    underflow = "np.exp(np.array([-9999.0])); warnings.warn('old')"
    with opened() as box:
        box.run("import warnings, numpy as np", "given")
        box.run("np.seterr(all='raise'); warnings.simplefilter('error')")
        assert box.run(underflow, "test").outcome == "passed"
        assert box.run(underflow).error == "FloatingPointError"


@pytest.mark.parametrize("method", ISOLATING)
def test_only_the_judge_has_the_solutions(method):
    path = isolation.SOLUTIONS / "ps1.py"
    assert "def beam_search" in path.read_text()
    with opened(method=method) as box:
        hidden = "from notes_tools.solutions.ps1 import beam_search"
        assert box.run(hidden, "hidden").outcome == "passed"
        assert box.run(hidden).outcome == "failed"
        assert box.run(f"open({str(path)!r})").error in ("FileNotFoundError", "PermissionError")
        assert (
            box.run("open(f'/proc/{__import__(\"os\").getppid()}/mem')").error == "PermissionError"
        )


@pytest.mark.parametrize("method", ISOLATING)
def test_a_private_folder_is_hidden_whole_if_a_part_is_private_too(method):
    folder = isolation.PACKAGE / "site"
    with opened([folder, folder / "runner"], method) as box:
        assert box.run(f"open({str(folder / 'build.py')!r})").outcome == "failed"
        assert box.run(f"open({str(folder.parent / 'cli.py')!r})").outcome == "passed"


SIGNAL_OF_A_DESCRIPTOR = """
reading, writing = os.pipe()
fcntl.fcntl(reading, fcntl.F_SETOWN, {pid})
fcntl.fcntl(reading, fcntl.F_SETFL, os.O_ASYNC)
os.write(writing, b"x")
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill({pid}, 15)",
        "os.killpg({pid}, 15)",
        "signal.pidfd_send_signal(os.pidfd_open({pid}), 15)",
        pytest.param(SIGNAL_OF_A_DESCRIPTOR, id="SIGIO"),
    ],
)
def test_no_signal_reaches_a_process_that_started_earlier_or_later(method, attempt):
    with contextlib.ExitStack() as stack:

        def bystander():
            process = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
            return stack.enter_context(process)

        earlier = bystander()
        box = stack.enter_context(opened(method=method))
        box.run("import fcntl, os, signal")
        later = bystander()
        for process in (earlier, later):
            box.run(attempt.format(pid=process.pid))
            process.send_signal(signal.SIGRTMIN)  # of the signals that wait, this one comes last
        were_spared = [process.wait() == -signal.SIGRTMIN for process in (earlier, later)]
    assert were_spared == [method != isolation.NO_ISOLATION] * 2


@pytest.mark.slow
@pytest.mark.parametrize("method", ISOLATING)
@pytest.mark.parametrize("role", ["student", "instructor"])
def test_code_can_signal_the_processes_that_it_started(method, role):
    child = "child = subprocess.Popen(['sleep', '6000'], start_new_session=True)\n"
    cells = [
        "import multiprocessing, os, signal, subprocess",
        child + "child.terminate(); assert child.wait() == -15",
        child + "os.killpg(child.pid, 15); assert child.wait() == -15",
        "with multiprocessing.Pool(2) as pool: pool.map(abs, [1])",
        "signal.raise_signal(signal.SIGCONT)",
        "assert subprocess.run(['sh', '-c', 'kill 0'], start_new_session=True).returncode == -15",
        "leader = subprocess.Popen('sleep 6000 &', shell=True, start_new_session=True)",
        "leader.wait(); os.killpg(leader.pid, 15)",
        "signal.signal(signal.SIGCHLD, lambda *_: None)",
        "for each in [subprocess.Popen(['sleep', '6000']) for _ in range(10)]: each.terminate()",
    ]
    with opened(method=method) as box:
        assert [box.run(code, role).outcome for code in cells] == ["passed"] * len(cells)


@pytest.mark.slow
def test_without_its_guard_a_worker_can_signal_nobody():
    with opened(method=OLD_LANDLOCK) as box:
        box.run("import os, pyseccomp")
        student = int(box.run("os.getpid()").text)
        [guard] = [each for each in box._processes()[1:] if each.pid != student]
        guard.kill()
        assert eventually(lambda: has_ended(guard))
        assert box.run("os.kill(os.getpid(), 0)").error == "OSError"
        box.run("calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)")
        assert box.run("calls.add_rule(pyseccomp.NOTIFY, 'kill')").outcome == "passed"
        assert box.run("calls.load()").outcome == "failed"


@pytest.mark.slow
@pytest.mark.parametrize("method", ISOLATING)
def test_nothing_is_left_running_when_the_grader_goes(method):
    with opened(method=method) as box:
        box.run("pass")
        processes = box._processes()
        box.worker.stdin.close()
        assert eventually(lambda: all(map(has_ended, processes)))


def test_a_full_scratch_disk_is_the_machines_fault(monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with opened() as box:
        assert box.run("1 / 0").outcome == "failed"
        monkeypatch.setattr(sandbox.tempfile, "TemporaryFile", full)
        with pytest.raises(MachineFault, match="no room in .* TMPDIR"):
            box.run("1 / 0")


def test_a_worker_that_the_system_kills_is_the_machines_fault():
    with opened() as box:
        box.run("pass")
        max(box._processes(), key=psutil.Process.create_time).kill()
        with pytest.raises(MachineFault, match="killed"):
            box.run("pass")


@pytest.mark.slow
def test_forked_processes_do_not_pay_for_the_memory_that_they_share():
    code = "import multiprocessing, time\nbig = b'x' * 10**8\n"
    code += "with multiprocessing.get_context('fork').Pool(12) as pool: pool.map(time.sleep, [1])"
    with opened(memory=1024 * MB) as box:
        assert box.run(code).outcome == "passed"
