"""Setting Linux's options for a process, and waiting for one to end."""

import ctypes
import os
import sys

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36


def set_process(option: int, value: int) -> None:
    """Set one of prctl's options for this process. On other systems than Linux, do nothing."""
    if sys.platform == "linux" and ctypes.CDLL(None).prctl(option, value, 0, 0, 0):
        raise OSError(f"prctl refused the option {option}")


def exit_code_of(child: int) -> int:
    """Wait for a child to end, and return its exit code, or minus the signal that ended it."""
    _, status = os.waitpid(child, 0)
    return os.waitstatus_to_exitcode(status)
