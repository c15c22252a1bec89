"""The look that all figures share. Matplotlib is loaded only when something is drawn."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "ACCEPT",
    "ALICE",
    "AMBER",
    "BOB",
    "DASHES",
    "GREY",
    "INK",
    "MARKERS",
    "PALE",
    "PURPLE",
    "SKY",
    "SMALL",
    "WIDTH",
    "figure",
    "styled",
    "widen",
]

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# The Okabe-Ito palette, which stays distinct without colour vision.
ALICE = "#D55E00"
BOB = "#0072B2"
ACCEPT = "#009E73"
PURPLE = "#CC79A7"
AMBER = "#E69F00"
SKY = "#56B4E9"
INK = "#222222"
GREY = "#767676"
PALE = "#E6E6E6"

WIDTH = 6.4  # inches
SMALL = 12  # points: the least size that is legible when that width is a phone's

SETTINGS: dict[Any, Any] = {
    "font.size": 13,
    "axes.titlesize": 13,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # Alice's and Bob's colours are left out, so that they never appear by accident.
    "axes.prop_cycle": f"cycler(color={[INK, ACCEPT, PURPLE, AMBER, SKY]})",
    "figure.facecolor": "white",  # its own background, so that it reads in the dark theme
}


DASHES = ("-", "--", ":", "-.")
MARKERS = "os^Dv"


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Let a function draw with the book's settings, and leave the reader's own as they were."""

    @functools.wraps(draw)
    def with_settings(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        import matplotlib.figure

        with matplotlib.rc_context(SETTINGS):
            drawn = draw(*args, **kwargs)
        if isinstance(drawn, matplotlib.figure.Figure):  # so that the page can offer this code
            vars(drawn).update(drawn_in=draw.__module__, drawn_by=draw.__name__)
        return drawn

    return with_settings


@styled
def figure(
    rows: int = 1, columns: int = 1, height: float = 3.4, **subplots: Any
) -> tuple[Figure, Any]:
    """Make a figure of the book's width, and give it with its axes, as `pyplot.subplots` does.

    It is not registered with pyplot, so nothing has to close it.
    """
    from matplotlib.figure import Figure

    fig = Figure(figsize=(WIDTH, height), layout="constrained")
    axes = fig.subplots(rows, columns, **subplots)
    for ax in fig.axes:  # ticks are made late, when the settings no longer apply
        ax.tick_params(which="both", labelsize=SMALL)
    return fig, axes


def widen(ax: Any, margin: float = 0.06) -> None:
    """Push out each limit of the axes that would hide something already drawn."""
    for axis, (least, most) in [("x", ax.dataLim.intervalx), ("y", ax.dataLim.intervaly)]:
        low, high = getattr(ax, f"get_{axis}lim")()
        room = margin * (max(high, most) - min(low, least))
        if least < low:
            low = least - room
        if most > high:
            high = most + room
        ax.set(**{f"{axis}lim": (low, high)})
