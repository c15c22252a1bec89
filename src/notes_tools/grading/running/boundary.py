"""Calls between the judge's process and the student's. Either may call while it waits.

Plain data is copied. Anything else stays where it is, and the other end gets a stand-in.
"""

import copy
import json
import threading
from collections.abc import Callable
from typing import IO, Any, NoReturn

from notes_tools.grading.running.values import Values

ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow and or xor lshift rshift"
OTHERS = """call iter next len getitem setitem delitem contains reversed repr str format hash bool
    int float index array eq ne lt le gt ge neg pos abs invert round enter exit await instancecheck
    subclasscheck"""
METHODS = frozenset(
    [f"__{name}__" for name in OTHERS.split()]
    + [f"__{side}{name}__" for name in ARITHMETIC.split() for side in ("", "r", "i")]
)
REPLIES = ("returned", "raised")
LASTING = ("lookup", "getattr")  # what these return stays shared until the cell ends


class StandIn:
    """An object of the other process. Each class there has a subclass of this one here."""

    __slots__ = ("_handle",)
    _link: "Link"

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__array", "_handle")):  # NumPy would follow an address of theirs
            raise AttributeError(name)
        return self._link.ask("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._link.ask("setattr", self, name, value)

    def __deepcopy__(self, memo: object = None) -> Any:
        return self if callable(self) else self._link.ask("copy", self, True)

    def __copy__(self) -> Any:
        return self if callable(self) else self._link.ask("copy", self, False)


def forwarded(name: str) -> Callable[..., Any]:
    """Make a stand-in's special method, which calls the real object's in the other process."""

    def method(self: StandIn, /, *arguments: Any, **keywords: Any) -> Any:
        return self._link.ask("method", self, name, arguments, tuple(keywords.items()))

    return method


class Link(Values):
    """One end of the boundary. The request `x` is served by the other end's method `on_x`."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        super().__init__()
        self.incoming = incoming
        self.outgoing = outgoing
        self.lock = threading.RLock()
        self.reading: list[str] = []  # kinds of message; to fill a set, a reader asks for hashes
        self.lent: dict[int, Any] = {}  # by handle: the objects that have a stand-in over there
        self.classes: dict[tuple[str, frozenset[str]], type] = {}
        self.stand_ins: dict[tuple[int, type], StandIn] = {}

    def ask(self, request: str, *arguments: Any) -> Any:
        """Send a request, and return or raise its reply. Meanwhile, serve the other end's."""
        with self.lock:
            shared = len(self.shared)
            self.send(request, arguments)
            while (reply := self.serve_one()) is None:
                pass
            if request not in LASTING:
                self.stop_sharing(shared)
        kind, value = reply
        if kind == "raised":
            raise value
        return value

    def serve_one(self) -> tuple[str, Any] | None:
        """Take a message. Answer it if it is a request, and return it if it is a reply."""
        shared = len(self.shared)
        try:
            message = json.loads(self.incoming.readline())
            kind = message["kind"]
            self.reading.append(kind)
            self.read_changes(message["changes"])
            value = self.read(message["value"])
            self.read_remarks(message["remarks"])
            self.reading.pop()
        except Exception as error:
            self.give_up(error)
        if kind in REPLIES:
            return kind, value
        try:
            handler = getattr(self, f"on_{kind}")
            self.send("returned", handler(*value))
        except BaseException as error:
            self.send("raised", self.explained(error))
        if kind not in LASTING:
            self.stop_sharing(shared)
        return None

    def send(self, kind: str, value: Any) -> None:
        """Send one message, with the changes to shared values and this end's remarks."""
        shared = len(self.shared)
        last_seen = list(self.last_seen)
        try:
            changes = [] if self.reading else self.write_changes()
            message = {"kind": kind, "changes": changes, "value": self.write(value)}
            line = json.dumps(message | {"remarks": self.write_remarks()})
        except BaseException:  # nothing was sent, so nothing has become shared
            self.stop_sharing(shared)
            self.last_seen = last_seen
            raise
        try:
            self.outgoing.write(line.encode() + b"\n")
            self.outgoing.flush()
        except OSError as error:
            self.give_up(error)

    def write_other(self, value: Any) -> Any:
        """Write an object as a handle: a stand-in's own, or a new one under which it is lent."""
        if issubclass(type(value), StandIn):
            return ["yours", value._handle]
        self.lent[id(value)] = value
        return ["mine", id(value), type(value).__name__, sorted(self.methods_of(value))]

    def read_other(self, data: list[Any]) -> Any:
        """Read a handle as the object that this end lent, or as a stand-in for the other's."""
        match data:
            case ["yours", handle]:
                return self.lent[handle]
            case ["mine", int(handle), name, methods]:
                return self._stand_in(handle, name, METHODS.intersection(methods))
        return super().read_other(data)

    def _stand_in(self, handle: int, class_name: str, methods: frozenset[str]) -> StandIn:
        """Return the stand-in for an object of the other end's, the same one each time."""
        if (class_name, methods) not in self.classes:
            self.classes[class_name, methods] = self.stand_in_class(class_name, methods)
        kind = self.classes[class_name, methods]
        if (handle, kind) not in self.stand_ins:
            stand_in = kind()
            object.__setattr__(stand_in, "_handle", handle)
            self.stand_ins[handle, kind] = stand_in
        return self.stand_ins[handle, kind]

    def methods_of(self, value: Any) -> set[str]:
        """List the value's special methods that the other end may call."""
        return {name for name in METHODS if class_member(value, name)}

    def stand_in_class(self, name: str, methods: frozenset[str], **more: Any) -> type:
        """Make a class of stand-ins that forwards these methods, and has `more` as members."""
        members = {method: forwarded(method) for method in methods}
        doc = property(lambda stand_in: stand_in.__getattr__("__doc__"))
        more |= {"_link": self, "__slots__": (), "__doc__": doc}
        return type(name, (StandIn,), members | more)

    def on_method(self, target: Any, name: str, arguments: tuple, keywords: tuple) -> Any:
        """Call a special method of an object that was lent."""
        return class_member(target, name)(target, *arguments, **dict(keywords))

    def on_copy(self, target: Any, is_deep: bool) -> Any:
        return copy.deepcopy(target) if is_deep else copy.copy(target)

    def write_remarks(self) -> Any:
        """Return what this end has to say with every message."""
        raise NotImplementedError

    def read_remarks(self, remarks: Any) -> None:
        raise NotImplementedError

    def explained(self, error: BaseException) -> BaseException:
        """Prepare an error of this end to be sent to the other."""
        return error

    def give_up(self, error: Exception) -> NoReturn:
        """Stop, because the other end has gone or has sent nonsense."""
        raise NotImplementedError


def class_member(value: Any, name: str) -> Any:
    """Find a member as Python finds a special method: in the value's class and its bases only."""
    return next((vars(base)[name] for base in type(value).__mro__ if name in vars(base)), None)
