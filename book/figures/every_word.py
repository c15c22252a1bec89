"""Figures for Chapter 14, Right on every word."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from notes_lib.display import style

Prefix = tuple[int, ...]
LOOKS: dict[str, dict[str, Any]] = {
    "right": {"facecolor": to_rgba(style.ACCEPT, 0.35), "edgecolor": "white"},
    "wrong": {"facecolor": style.PURPLE, "edgecolor": style.INK, "hatch": "//"},
}
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}


@style.styled
def blind_spot(tested: NDArray, ones: NDArray, wrong: NDArray) -> Figure:
    """By the number of ones in a word: how many test words there are, and the rate of errors."""
    fig, (top, bottom) = style.figure(2, 1, height=4.4, sharex=True)
    counts = np.arange(max(tested.max(), ones.max()) + 1)
    top.bar(counts, np.bincount(tested, minlength=len(counts)), color=style.GREY, log=True)
    top.set(ylabel="test words", ylim=(0.5, None))
    rates = [100 * wrong[ones == k].mean() if (ones == k).any() else 0 for k in counts]
    bottom.bar(counts, rates, **LOOKS["wrong"])
    bottom.set(xlabel="letters 1 in the word", ylabel="wrong, %", ylim=(0, max(1, *rates) * 1.05))
    bottom.xaxis.set_major_locator(MaxNLocator(13, integer=True))
    return fig


@style.styled
def tree(
    boxes: Mapping[Prefix, str], n: int, bounds: Mapping[Prefix, tuple] | None = None
) -> Figure:
    """Each box above its words. A closed box covers all that lies under it."""

    def place(prefix: Prefix) -> tuple[float, int]:
        left = sum(c / 2**i for i, c in enumerate(prefix, 1))
        return left + 0.5 / 2 ** len(prefix), len(prefix)

    fig, ax = style.figure(height=4)
    nodes = {prefix[:k] for prefix in boxes for k in range(len(prefix) + 1)}
    edges = [(place(prefix[:-1]), place(prefix)) for prefix in nodes if prefix]
    ax.add_collection(LineCollection(edges, colors=style.INK, linewidths=1, zorder=2))
    for status, look in LOOKS.items():
        spans = [(*place(p), 0.5 / 2 ** len(p)) for p, found in boxes.items() if found == status]
        blocks = [
            [(x - half, y), (x + half, y), (x + half, n + 0.5), (x - half, n + 0.5)]
            for x, y, half in spans
        ]
        ax.add_collection(PolyCollection(blocks, linewidths=0.7, **look))
    size = 6 if len(boxes) < 60 else 3
    ax.plot(*zip(*map(place, boxes), strict=True), "o", color=style.INK, ms=size, zorder=3)
    if wrong := [place(prefix)[0] for prefix, found in boxes.items() if found == "wrong"]:
        ax.plot(wrong, [n + 0.8] * len(wrong), "^", color=style.PURPLE, mec=style.INK, ms=9)
    for prefix, (least, most) in (bounds or {}).items():
        if len(prefix) <= 3:  # deeper boxes are too narrow for a label
            label = f"[{float(least):.3g}, {float(most):.3g}]".replace("-", "−")
            offset = (0, 10) if boxes[prefix] == "open" else (0, -18)
            where = {"xytext": offset, "textcoords": "offset points", "ha": "center"}
            ground = {"fc": "white", "ec": "none", "pad": 1} if offset[1] > 0 else None
            ax.annotate(label, place(prefix), size=style.SMALL, bbox=ground, **where)
    ax.set_xticks([1 / 8, 3 / 8, 5 / 8, 7 / 8], ["00…", "01…", "10…", "11…"])
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlim=(0, 1), ylim=(n + (1.1 if wrong else 0.5), -0.3))
    ax.set(xlabel="all words, in dictionary order", ylabel="letters fixed")
    names = {"right": "proved right", "wrong": "proved wrong"}
    handles = [Patch(label=names[s], **LOOKS[s]) for s in names if s in boxes.values()]
    ax.legend(handles=handles, ncols=2, **ABOVE)
    return fig


@style.styled
def two_lines(low: float, high: float, slope: float, gap: float) -> Figure:
    """The ReLU on an interval, between two parallel lines."""
    fig, ax = style.figure(height=3.4)
    u = np.array(sorted([low, high, min(max(0, low), high)]), dtype=float)
    below, above = float(slope) * u, float(slope) * u + float(gap)
    ax.fill_between(u, below, above, color=style.PALE)
    ax.plot(u, above, "--", color=style.PURPLE, lw=2, label="τu + g")
    ax.plot(u, np.maximum(u, 0), color=style.INK, lw=2.5, label="ReLU(u)")
    ax.plot(u, below, "-.", color=style.ACCEPT, lw=2, label="τu")
    ax.set(xlabel="the neuron's input u", ylabel="its value")
    ax.legend(loc="upper left")
    return fig


@style.styled
def forest(parents: Sequence[int]) -> Figure:
    """A tree for each case, with the leaves evenly spaced."""
    # Index -1, the parent of the cases, is one more entry at the end of each array.
    leaves = np.zeros(len(parents) + 1)
    depth = np.full(len(parents) + 1, -1)
    for box in reversed(range(len(parents))):
        leaves[box] = max(1, leaves[box])
        leaves[parents[box]] += leaves[box]
    free = np.zeros(len(leaves))  # where the next child of each box starts
    x = np.zeros(len(leaves))
    for box, parent in enumerate(parents):
        free[box] = free[parent]
        depth[box] = depth[parent] + 1
        x[box] = free[box] + leaves[box] / 2
        free[parent] += leaves[box]
    fig, ax = style.figure(height=4)
    edges = [((x[p], depth[p]), (x[box], depth[box])) for box, p in enumerate(parents) if p >= 0]
    ax.add_collection(LineCollection(edges, colors=style.INK, linewidths=0.5))
    closed = sorted(set(range(len(parents))) - set(parents))
    cases = [box for box, parent in enumerate(parents) if parent < 0]
    ax.plot(x[cases], depth[cases], "s", color=style.INK, ms=5, label="a case")
    ax.plot(x[closed], depth[closed], "o", color=style.ACCEPT, ms=3, label="a box not split")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="boxes not split, counted from the left", ylabel="splits")
    ax.set_ylim(depth.max() + 1, -0.7)
    ax.legend(ncols=2, markerscale=1.6, **ABOVE)
    return fig


@style.styled
def work(verdicts: Mapping[str, Mapping[int, Any]]) -> Figure:
    """The steps that `verify` takes at each length. A cross is an undecided search."""
    fig, ax = style.figure()
    for (name, found), look in zip(verdicts.items(), cycle(["o-", "s--", "^-."])):
        ax.semilogy(list(found), [v.steps for v in found.values()], look, ms=5, label=name)
    open_ = [
        (n, v.steps) for f in verdicts.values() for n, v in f.items() if v.status == "undecided"
    ]
    if open_:
        ax.plot(*zip(*open_, strict=True), "X", color=style.PURPLE, ms=12, label="undecided")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="length n", ylabel="steps")
    ax.legend(loc="upper left")
    return fig


@style.styled
def ratio_and_norm(low: float, high: float, least: float, across: float) -> Figure:
    """Lemma 14.8 for ζ = 0, and Lemma 14.9. Both p and t run from `low` to `high`."""
    fig, (top, bottom) = style.figure(2, 1, height=6)
    p = t = np.linspace(low, high, 50)
    for x in least, 0, -least:
        [curve] = top.plot(p, x / p, color=style.INK, lw=2.5)
        below = x / high + least * (high - p) / (low * high)
        [line] = top.plot(p, below, "-.", color=style.ACCEPT, lw=2)
        name = f"x = {x:g}".replace("-", "−")
        top.annotate(name, (high, x / high), (6, -4), textcoords="offset points", size=style.SMALL)
    top.set(xlabel="the denominator p", ylabel="the ratio", xlim=(low, high + (high - low) / 6))
    top.legend([curve, line], ["x / p", "its lower bound"], ncols=2, **ABOVE)

    gap = np.hypot(low, across) - low
    bottom.fill_between(t, t, np.hypot(t, across), color=style.PALE, ec=style.INK, label="|w|")
    bottom.plot(t, t, "-.", color=style.ACCEPT, lw=2, label="t")
    bottom.plot(t, t + gap, "--", color=style.PURPLE, lw=2, label="t + g")
    bottom.set(xlabel="the component t", ylabel="the length", xlim=top.get_xlim())
    bottom.legend(ncols=3, **ABOVE)
    return fig
