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
    def method(self: StandIn, /, *arguments: Any, **keywords: Any) -> Any:
        return self._link.ask("method", self, name, arguments, tuple(keywords.items()))

    return method


class Link(Values):
    """One end of the boundary. The request `x` is served by the other end's method `on_x`."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        super().__init__()
        self.incoming, self.outgoing, self.lock = incoming, outgoing, threading.RLock()
        self.reading: list[str] = []  # kinds of message; to fill a set, a reader asks for hashes
        self.lent: dict[int, Any] = {}
        self.classes: dict[tuple[str, frozenset[str]], type] = {}
        self.stand_ins: dict[tuple[int, type], StandIn] = {}

    def ask(self, request: str, *arguments: Any) -> Any:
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
            self.reading.append(kind := message["kind"])
            self.read_changes(message["changes"])
            value = self.read(message["value"])
            self.read_remarks(message["remarks"])
            self.reading.pop()
        except Exception as error:
            self.give_up(error)
        if kind in REPLIES:
            return kind, value
        try:
            self.send("returned", getattr(self, f"on_{kind}")(*value))
        except BaseException as error:
            self.send("raised", self.explained(error))
        if kind not in LASTING:
            self.stop_sharing(shared)
        return None

    def send(self, kind: str, value: Any) -> None:
        shared, last_seen = len(self.shared), list(self.last_seen)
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
        if issubclass(type(value), StandIn):
            return ["yours", value._handle]
        self.lent[id(value)] = value
        return ["mine", id(value), type(value).__name__, sorted(self.methods_of(value))]

    def read_other(self, data: list[Any]) -> Any:
        match data:
            case ["yours", handle]:
                return self.lent[handle]
            case ["mine", int(handle), name, methods]:
                key = name, METHODS.intersection(methods)
                kind = self.classes[key] = self.classes.get(key) or self.stand_in_class(*key)
                if (handle, kind) not in self.stand_ins:
                    self.stand_ins[handle, kind] = kind()
                    object.__setattr__(self.stand_ins[handle, kind], "_handle", handle)
                return self.stand_ins[handle, kind]
        return super().read_other(data)

    def methods_of(self, value: Any) -> set[str]:
        """The special methods that the other end may call."""
        return {name for name in METHODS if class_member(value, name)}

    def stand_in_class(self, name: str, methods: frozenset[str], **more: Any) -> type:
        members = {method: forwarded(method) for method in methods}
        doc = property(lambda stand_in: stand_in.__getattr__("__doc__"))
        more |= {"_link": self, "__slots__": (), "__doc__": doc}
        return type(name, (StandIn,), members | more)

    def on_method(self, target: Any, name: str, arguments: tuple, keywords: tuple) -> Any:
        return class_member(target, name)(target, *arguments, **dict(keywords))

    def on_copy(self, target: Any, is_deep: bool) -> Any:
        return copy.deepcopy(target) if is_deep else copy.copy(target)

    def write_remarks(self) -> Any:
        """What goes with every message."""
        raise NotImplementedError

    def read_remarks(self, remarks: Any) -> None:
        raise NotImplementedError

    def explained(self, error: BaseException) -> BaseException:
        """An error of this end, as the other is to get it."""
        return error

    def give_up(self, error: Exception) -> NoReturn:
        """The other end has gone, or has sent nonsense."""
        raise NotImplementedError


def class_member(value: Any, name: str) -> Any:
    """As Python finds a special method: in the class, and not in the class's own class."""
    return next((vars(base)[name] for base in type(value).__mro__ if name in vars(base)), None)
