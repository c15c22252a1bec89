"""The book's figures, explorers and progress bars, as messages to the page.

notes_lib finds this object as `runtime.page`.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

from notes_lib.display import pictures, text

from .channel import Channel, Message
from .imports import FIGURES
from .undrawn import UNDRAWN


class Displays:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.explorers: list[Callable[..., Any]] = []

    def publish(self, plain: str, shown: Message | None) -> None:
        message: Message = {"kind": "other", "plain": plain}
        if shown and shown["kind"] == "figure":
            message |= {"kind": "figure", "picture": _picture(shown["figure"], shown["alt"])}
            message["caption"] = list(text.pieces(shown["caption"]))
        elif shown and shown["kind"] == "explorer":
            message |= {"kind": "explorer", **_frame(*shown["first"])}
            message["caption"] = list(text.pieces(shown["caption"]))
            message["controls"] = list(map(_control, shown["controls"]))
            message["number"] = len(self.explorers)
            self.explorers.append(shown["frame"])
        self.channel.display(message)

    def frame(self, number: int, position: list[int]) -> Message:
        return _frame(*self.explorers[number](position))

    def progress(self, items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        total = len(items) if total is None and isinstance(items, Sized) else total
        told = time.monotonic()
        for done, item in enumerate(items):
            if time.monotonic() - told > 0.25:
                told = time.monotonic()
                self.channel.send(
                    {"kind": "progress", "label": label, "done": done, "total": total}
                )
            yield item


def _frame(figure: Any, sentence: str) -> Message:
    return {"picture": _picture(figure, sentence), "sentence": list(text.pieces(sentence))}


def _picture(figure: Any, alt: str) -> Message | None:
    """Describe a figure to the page, with the function that drew it. None if it was not drawn."""
    if figure is UNDRAWN:
        UNDRAWN.is_owed = False
        return None
    width, height = pictures.size_on_page(figure)
    picture = {"png": pictures.live_png(figure), "width": width, "height": height}
    if getattr(figure, "drawn_in", "").startswith(FIGURES):
        picture["drawing"] = {"module": figure.drawn_in, "function": figure.drawn_by}
    return {**picture, "alt": text.as_plain(alt)}


def _control(control: Message) -> Message:
    names = [list(text.pieces(name)) for name in control["names"]]
    return {**control, "label": list(text.pieces(control["label"])), "names": names}
