"""The messages that Python sends to the page, and the streams that `print` writes to."""

import io
import json
import time
from collections.abc import Callable
from typing import Any

# The limits for one run of one cell.
MAX_CHARACTERS = 1_000_000
MAX_DISPLAYS = 200
# After so many writes in so many seconds, text is gathered.
BURST_WRITES = 50
BURST_SECONDS = 0.1

Message = dict[str, Any]


class Channel:
    """Post a cell's outputs to the page, in order and within the limits.

    Text goes out at once, unless a loop prints so fast that it would swamp the page.
    """

    def __init__(self, post: Callable[[str], None]) -> None:
        self.post = post
        self.kind = ""
        self.gathered: list[str] = []
        self.begin()

    def begin(self) -> None:
        """Start the counts afresh, for a new run or after the output has been cleared."""
        self.characters = self.displays = self.writes = 0
        self.counted_since = time.monotonic()

    def send(self, message: Message) -> None:
        """Post a message, after any text that is waiting."""
        self.flush()
        self.post(json.dumps(message))

    def display(self, message: Message) -> None:
        """Send a message that counts against the cell's limit of displays."""
        self.displays += 1
        if self.displays > MAX_DISPLAYS:
            raise ValueError(f"too many displays: one cell may show {MAX_DISPLAYS} in the page")
        self.send(message)

    def clear(self, wait: bool) -> None:
        """Have the page clear the cell's output: now or, with `wait`, when more arrives."""
        self.send({"kind": "clear", "wait": wait})
        self.begin()

    def write(self, kind: str, text: str) -> None:
        """Send text of a kind ("stdout", "stderr" or "value"), as far as the cell's limit allows.

        In a burst of writes it is gathered, to be sent later in one message.
        """
        room = MAX_CHARACTERS - self.characters
        if room < 0:
            return
        if kind != self.kind or kind == "value":
            self.flush()
        self.kind = kind
        self.gathered.append(text[:room])
        self.characters += len(text)
        if len(text) > room:
            limit = f"one cell may print {MAX_CHARACTERS:,} characters"
            self.send({"kind": "error", "text": f"The rest is too long to show: {limit}."})
        if time.monotonic() - self.counted_since > BURST_SECONDS:
            self.counted_since = time.monotonic()
            self.writes = 0
        self.writes += 1
        if self.writes <= BURST_WRITES:
            self.flush()

    def flush(self) -> None:
        """Post the text that has been gathered, as one message."""
        if text := "".join(self.gathered):
            self.post(json.dumps({"kind": self.kind, "text": text}))
        self.gathered.clear()


class Stream(io.TextIOBase):
    """A stand-in for sys.stdout or sys.stderr, which writes to the channel."""

    encoding = "UTF-8"

    def __init__(self, kind: str, channel: Channel) -> None:
        self.kind = kind
        self.channel = channel

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.channel.write(self.kind, text)
        return len(text)
