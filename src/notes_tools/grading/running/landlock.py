"""Isolation that needs neither root nor namespaces: Landlock for files, seccomp for the rest."""

import _multiprocessing
import ctypes
import errno
import mmap
import multiprocessing
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyseccomp as seccomp
from py_landlock import AccessFs, Landlock, get_abi_version

DEVICES = ["/dev/null", "/dev/zero", "/dev/urandom"]
# With seccomp(), code could put a guard of its own in the place of the one in `signals`.
DENIED = "socket io_uring_setup keyctl add_key shmget msgget semget mq_open setpriority seccomp"
# Landlock lets these reach any file. Copying a file makes such calls, so they must not fail.
IGNORED = """chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat
    utimensat setxattr fsetxattr lsetxattr removexattr fremovexattr lremovexattr"""
FIRST_ABI_WITH_SIGNALS = 6
SOCKET_TYPE_MASK = 0xF  # the other bits of that argument are flags
CAPABILITIES_VERSION = 0x20080522
LIBC = ctypes.CDLL(None)


def confine(scratch: Path, shown: list[str], private: list[str]) -> None:
    """Let this process and its children write only in `scratch`, and read only what is shown."""
    if get_abi_version() < FIRST_ABI_WITH_SIGNALS:
        from notes_tools.grading.running import signals  # or every worker would load psutil

        signals.start_guard()
    _restrict_files(scratch, [Path(name).resolve() for name in shown], list(map(Path, private)))
    _restrict_calls()
    _drop_capabilities()
    _keep_semaphores_in_memory()


def _drop_capabilities() -> None:
    header = (ctypes.c_uint32 * 2)(CAPABILITIES_VERSION, 0)  # 0 is this process
    empty_sets = (ctypes.c_uint32 * 6)()
    if LIBC.capset(header, empty_sets):
        raise OSError("root's privileges could not be dropped")


def _restrict_files(scratch: Path, shown: list[Path], private: list[Path]) -> None:
    """Apply Landlock's rules: write in `scratch`, and read what is shown and not private."""
    rules = Landlock(strict=False)  # the self-test decides whether this kernel's rules suffice
    rules.add_path_rule(scratch, access=~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK))
    rules.add_path_rule(*DEVICES, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    for path in filter(Path.exists, shown):
        if path.is_dir():
            rules.add_path_rule(path, access=AccessFs.READ_DIR)
        inside = [each for each in private if path in each.parents]
        rules.add_path_rule(*_without(path, inside), access=AccessFs.READ_FILE | AccessFs.EXECUTE)
    rules.apply()


def _without(path: Path, private: list[Path]) -> Iterator[Path]:
    """Yield paths that together cover all of `path` but the private ones.

    Landlock can only allow, so a private path is left out by listing all that is beside it.
    """
    if path in private:
        return
    if not any(path in each.parents for each in private):
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _without(child, private)


def _restrict_calls() -> None:
    """Deny or ignore the system calls that could reach past Landlock."""
    calls = seccomp.SyscallFilter(seccomp.ALLOW)
    deny = seccomp.ERRNO(errno.EPERM)
    ignore = seccomp.ERRNO(0)
    for names, action in [(DENIED, deny), (IGNORED, ignore)]:
        for name in names.split():
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:  # libseccomp knows it
                calls.add_rule(action, name)
    # One of a pair of datagram sockets could still write to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        calls.add_rule(
            deny, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, SOCKET_TYPE_MASK, kind)
        )
    calls.add_rule(deny, "prlimit64", seccomp.Arg(0, seccomp.NE, 0))  # on another process
    calls.load()


def _keep_semaphores_in_memory() -> None:
    """Make multiprocessing keep its locks in shared memory that has no name.

    They would otherwise be files in /dev/shm, which belongs to the whole machine.
    """
    named: Any = _multiprocessing.SemLock
    memories = []

    def unnamed(kind: int, value: int, most: int, *_: object) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        memories.append(memory)  # or it would be unmapped
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        LIBC.sem_init(ctypes.c_void_p(address), 1, value)
        return named._rebuild(address, kind, most, None)

    vars(unnamed)["SEM_VALUE_MAX"] = named.SEM_VALUE_MAX
    vars(_multiprocessing)["SemLock"] = unnamed
    multiprocessing.set_start_method("fork")
