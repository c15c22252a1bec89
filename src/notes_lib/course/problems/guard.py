"""Noticing when a student's function hands its work to the library.

The watch is on the code that runs, not on names, so an alias, a wrapper, a reloaded module or a new
thread changes nothing. It cannot notice source that was copied, or work done in another process.
"""

import inspect
import sys
import threading
from collections.abc import Iterable
from types import CodeType, FrameType

LIBRARY_PREFIXES = ("notes_lib.", "notes_tools.solutions")


class LibraryWatch:
    """Watches a `with` block for calls to the library.

    `called` becomes the name of the first function of the library that runs, and `interrupted`
    says whether the block replaced the watch's trace hook. `allowed` holds the code of the
    functions that a problem hands to the student.
    """

    def __init__(self, allowed: Iterable[CodeType] = ()) -> None:
        self.allowed = set(allowed)
        self.called: str | None = None
        self.interrupted = False

    def __enter__(self) -> "LibraryWatch":
        self._hook_before = sys.gettrace()
        self._thread_hook_before = threading.gettrace()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        self.interrupted = sys.gettrace() != self._on_call
        sys.settrace(self._hook_before)
        threading.settrace(self._thread_hook_before)

    def _on_call(self, frame: FrameType, *_: object) -> None:
        """Note the function that is starting, if it is the first forbidden one of the library."""
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            return  # the garbage collector may close an old one at any moment
        module = str(frame.f_globals.get("__name__"))
        in_library = module.startswith(LIBRARY_PREFIXES) and module != __name__
        if in_library and self.called is None and frame.f_code not in self.allowed:
            self.called = f"{module}.{frame.f_code.co_qualname}"
