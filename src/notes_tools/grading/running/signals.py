"""Keeping signals among a worker's own processes, on kernels whose Landlock cannot.

A seccomp filter sees only the number of the target, and that says nothing about whose it is: the
numbers wrap around. So the filter holds each call until a guard has looked the target up.
"""

import contextlib
import ctypes
import errno
import functools
import os
import signal
from collections.abc import Callable
from typing import NoReturn

import psutil
import pyseccomp as seccomp

from notes_tools.grading.running.process import PR_SET_PDEATHSIG, set_process

CALLS_WITH_A_TARGET = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open"
# These name the process that gets a descriptor's SIGIO: F_SETOWN(_EX), FIOSETOWN and SIOCSPGRP.
OWNER_COMMANDS = [("fcntl", 8), ("fcntl", 15), ("ioctl", 0x8901), ("ioctl", 0x8902)]
LET_THROUGH = 1  # SECCOMP_USER_NOTIF_FLAG_CONTINUE


def start_guard() -> None:
    """Start a guard, so that this process and its descendants can signal only each other.

    Call it before Landlock is applied, which then keeps them from tracing the guard.
    """
    calls = seccomp.SyscallFilter(seccomp.ALLOW)
    deny = seccomp.ERRNO(errno.EPERM)
    for name in CALLS_WITH_A_TARGET.split():
        calls.add_rule(seccomp.NOTIFY, name)
    for name, command in OWNER_COMMANDS:
        calls.add_rule(deny, name, seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, command))
    calls.load()
    listener = seccomp._libseccomp.seccomp_notify_fd(calls._filter)  # it has no public name
    worker = psutil.Process()
    if os.fork() == 0:
        _guard(calls, listener, worker)
    os.close(listener)  # whoever holds it can let a call through
    vars(os).update(kill=_retried(os.kill), killpg=_retried(os.killpg))


def _guard(calls: seccomp.SyscallFilter, listener: int, worker: psutil.Process) -> NoReturn:
    """Allow or refuse each held call, until the worker ends. Without a guard, all are refused."""
    try:
        set_process(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.closerange(0, listener)  # the worker's pipes must end when the worker does
        while os.getppid() == worker.pid:
            with contextlib.suppress(OSError):  # the caller may have gone meanwhile
                call = calls.receive_notify()
                target = ctypes.c_int(call.syscall_args[0]).value
                if _is_ours(target, worker):
                    error, flags = 0, LET_THROUGH
                else:
                    error, flags = -errno.ESRCH, 0  # as under bubblewrap, which hides outsiders
                calls.respond_notify(seccomp.NotificationResponse(error, flags, call.id, 0))
    finally:
        os._exit(0)


def _is_ours(target: int, worker: psutil.Process) -> bool:
    """Tell whether a signal's target is the worker or a descendant, or the group of one.

    A negative target is a group, and 0 is the caller's group. The worker began a session of its
    own, so no outsider can be in a group with one of ours.
    """
    if target == 0:
        return True
    for process in [worker, *worker.children(recursive=True)]:
        with contextlib.suppress(ProcessLookupError):
            if target in (process.pid, -os.getpgid(process.pid)):
                return True
    return False


def _retried(send: Callable[[int, int], None]) -> Callable[[int, int], None]:
    """Wrap a function that sends a signal, so that it tries again when interrupted.

    A signal to the caller can cut short its wait for the guard, before anything is sent.
    """

    @functools.wraps(send)
    def retried(target: int, number: int) -> None:
        while True:
            with contextlib.suppress(InterruptedError):
                return send(target, number)

    return retried
