"""The messages that Python sends to the page, and the streams that `print` writes to."""

import io
import json
import time
from collections.abc import Callable
from typing import Any

MAX_CHARACTERS, MAX_DISPLAYS = 1_000_000, 200  # for one run of one cell
BURST, PAUSE = 50, 0.1  # after so many writes in so many seconds, text is gathered

Message = dict[str, Any]


class Channel:
    """Text goes out at once, unless a loop prints so fast that it would swamp the page."""

    def __init__(self, post: Callable[[str], None]) -> None:
        self.post = post
        self.kind = ""
        self.gathered: list[str] = []
        self.begin()

    def begin(self) -> None:
        self.characters = self.displays = self.writes = 0
        self.counted_since = time.monotonic()

    def send(self, message: Message) -> None:
        self.flush()
        self.post(json.dumps(message))

    def display(self, message: Message) -> None:
        self.displays += 1
        if self.displays > MAX_DISPLAYS:
            raise ValueError(f"too many displays: one cell may show {MAX_DISPLAYS} in the page")
        self.send(message)

    def clear(self, wait: bool) -> None:
        self.send({"kind": "clear", "wait": wait})
        self.begin()

    def write(self, kind: str, text: str) -> None:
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
        if time.monotonic() - self.counted_since > PAUSE:
            self.counted_since, self.writes = time.monotonic(), 0
        self.writes += 1
        if self.writes <= BURST:
            self.flush()

    def flush(self) -> None:
        if text := "".join(self.gathered):
            self.post(json.dumps({"kind": self.kind, "text": text}))
        self.gathered.clear()


class Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, kind: str, channel: Channel) -> None:
        self.kind, self.channel = kind, channel

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self.channel.write(self.kind, text)
        return len(text)
