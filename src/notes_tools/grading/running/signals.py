"""Keeping signals among a worker's own processes, on kernels whose Landlock cannot.

A seccomp filter sees only the number of the target, and that says nothing about whose it is: the
numbers wrap around. So the filter holds each call until a guard has looked the target up.
"""

import contextlib
import ctypes
import errno
import os
import signal
from typing import NoReturn

import psutil
import pyseccomp as seccomp

from notes_tools.grading.running.process import PR_SET_PDEATHSIG, set_process

CALLS_WITH_A_TARGET = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open"
# These name the process that gets a descriptor's SIGIO: F_SETOWN(_EX), FIOSETOWN and SIOCSPGRP.
OWNER_COMMANDS = [("fcntl", 8), ("fcntl", 15), ("ioctl", 0x8901), ("ioctl", 0x8902)]
LET_THROUGH = 1  # SECCOMP_USER_NOTIF_FLAG_CONTINUE


def start_guard() -> None:
    """From now on this process and its descendants can signal only each other.

    Call it before Landlock is applied, which then keeps them from tracing the guard.
    """
    calls, deny = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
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


def _guard(calls: seccomp.SyscallFilter, listener: int, worker: psutil.Process) -> NoReturn:
    """Answer until the worker ends. Without a guard, every signal is refused."""
    try:
        set_process(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.closerange(0, listener)  # the worker's pipes must end when the worker does
        while os.getppid() == worker.pid:
            with contextlib.suppress(OSError):  # the caller may have gone meanwhile
                call = calls.receive_notify()
                error = _objection(ctypes.c_int(call.syscall_args[0]).value, worker)
                flags = 0 if error else LET_THROUGH
                calls.respond_notify(seccomp.NotificationResponse(-error, flags, call.id, 0))
    finally:
        os._exit(0)


def _objection(target: int, worker: psutil.Process) -> int:
    """The error that a signal to `target` gets, or 0. A negative target is that leader's group."""
    try:
        process = psutil.Process(abs(target))
        is_ours = worker in [process, *process.parents()]
    except psutil.Error:
        return errno.ESRCH
    return 0 if is_ours else errno.EPERM
