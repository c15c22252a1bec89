"""Figures for Chapter 4."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from notes_lib import MLP, OneLayerTransformer, comp, palindrome, sum2
from notes_lib.display import style
from notes_lib.model.traces import Trace

Word = Sequence[int]


@style.styled
def three_tasks(pointers: Word, numbers: Word, bits: Word) -> Figure:
    """A word for each task, with arcs between the letters that decide its answer."""
    fig, axes = style.figure(3, 1, height=4.6)
    n = len(bits)
    letters = list(enumerate(numbers, 1))
    opposite = [(i, j) for i, a in letters for j, b in letters if i <= j and a + b == 0]
    mirrored = [(i, n + 1 - i) for i in range(1, n // 2 + 1)]
    rows = [
        ("Comp: does the first letter point to a 1?", comp, pointers, [(1, pointers[0])]),
        ("Sum2: do two letters add up to 0?", sum2, numbers, opposite),
        ("Palindrome: does each letter equal its mirror image?", palindrome, bits, mirrored),
    ]
    for ax, (title, task, word, arcs) in zip(axes, rows, strict=True):
        _word_with_arcs(ax, word, arcs, arrow="-|>" if task is comp else "-")
        ax.set_title(f"{title} {'Yes' if task(word) else 'No'}.", loc="left")
    return fig


@style.styled
def pipeline() -> Figure:
    """The way from a word of three letters to the answer."""
    fig, ax = style.figure(height=4.2)
    ax.set(xlim=(0, 10), ylim=(0.5, 7.5))
    ax.axis("off")
    nodes = {
        "h": (9.3, 6, "$h$"),
        "attended": (5, 3.9, r"$\hat h = \lambda_1 v_1 + \lambda_2 v_2 + \lambda_3 v_3$"),
        "z": (5, 2.9, r"$z = h + \hat h$"),
        "mlp": (5, 1.9, r"$\mathcal{N}(z)$"),
        "answer": (5, 0.9, r"accept if $\mathcal{N}(z) > 0$"),
    }
    edges = [("attended", "z"), ("z", "mlp"), ("mlp", "answer")]
    for i, x in enumerate((2.7, 5, 7.3), 1):
        nodes[f"a{i}"] = (x, 7, f"$a_{i}$")
        nodes[f"v{i}"] = (x, 6, f"$v_{i} = E({i}, a_{i})$")
        edges += [(f"a{i}", f"v{i}"), (f"v{i}", "scores")]
    nodes["scores"] = (5, 4.9, r"scores $s_i$, then softmax weights $\lambda_i$")
    edges += [("scores", "attended"), ("h", "scores"), ("h", "z")]
    box = {"boxstyle": "round,pad=0.35", "facecolor": style.PALE, "edgecolor": style.GREY}
    texts = {
        name: ax.text(x, y, text, ha="center", va="center", bbox=box)
        for name, (x, y, text) in nodes.items()
    }
    for start, end in edges:
        arrow: dict[str, Any] = {"arrowstyle": "-|>", "color": style.INK}
        arrow |= {"patchA": texts[start].get_bbox_patch(), "patchB": texts[end].get_bbox_patch()}
        if start == "h":
            arrow["connectionstyle"] = "angle,angleA=-90,angleB=0,rad=8"
        target = (nodes[start][0], 5.1) if start.startswith("v") else nodes[end][:2]
        ax.annotate("", target, nodes[start][:2], arrowprops=arrow)
    for y, label in [(7, "word"), (6, "encode"), (4.4, "attend"), (2.9, "add"), (1.4, "decide")]:
        ax.text(0, y, label, va="center", color=style.GREY, style="italic")
    ax.text(9.0, 6.55, "output token", ha="center", color=style.GREY, style="italic")
    return fig


@style.styled
def hull(trace: Trace, path: np.ndarray) -> Figure:
    """The token vectors in the plane, the attention output, and the path along which it moves."""
    fig, ax = style.figure(height=3.1)
    fig.set_layout_engine(None)  # fixed margins draw twice as fast
    fig.subplots_adjust(left=0.1, right=0.99, bottom=0.17, top=0.98)
    ax.add_patch(Polygon(_convex_hull(trace.vectors), facecolor=style.PALE, edgecolor=style.GREY))
    ax.plot(*path.T, ":", color=style.INK)
    ax.scatter(*trace.vectors.T, s=20 + 500 * trace.weights, color=style.GREY, zorder=3)
    ax.plot(*trace.attended, "*", color=style.AMBER, mec=style.INK, markersize=17, zorder=4)
    ax.legend(ax.lines[-1:], ["attention output"], loc="center left", handletextpad=0)
    gap = " " if len(trace.vectors) <= 3 else "\n"
    for i, (vector, weight) in enumerate(zip(trace.vectors, trace.weights, strict=True), 1):
        shift = 23 if vector[1] > trace.vectors[:, 1].mean() else -25
        name = f"token {i}:{gap}{weight:.2f}"
        ax.annotate(name, vector, (0, shift), textcoords="offset points", ha="center", va="center")
    ax.margins(0.25, 0.4)
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.set(xlabel="first coordinate (position)", ylabel="second coordinate (letter)")
    return fig


def _convex_hull(points: np.ndarray) -> list[np.ndarray]:
    """The corners of the points' hull: its lower side from left to right, then its upper side."""
    ordered = sorted(points, key=tuple)
    corners = []
    for sweep in (ordered, ordered[::-1]):
        side: list[np.ndarray] = []
        for point in sweep:
            while len(side) > 1 and np.linalg.det([side[-1] - side[-2], point - side[-2]]) <= 0:
                side.pop()
            side.append(point)
        corners += side
    return corners


@style.styled
def word_points(traces: Mapping[str, Trace], mlp: MLP) -> Figure:
    """The MLP's input for each word, marked by the answer, and where its first neurons switch."""
    fig, ax = style.figure(height=3.3)
    for answer, label, look in _MARKS:
        points = [trace.z for trace in traces.values() if trace.answer == answer]
        ax.plot(*np.reshape(points, (-1, 2)).T, label=label, **look)
    names: dict[tuple[float, ...], list[str]] = {}
    for word, trace in traces.items():
        names.setdefault(tuple(trace.z.round(6)), []).append(word)
    for place, words in names.items():
        ax.annotate("\n".join(words), place, (8, 0), textcoords="offset points", va="center")
    ax.margins(0.15, 0.08)
    ax.set(
        xlim=ax.get_xlim(), ylim=ax.get_ylim(), xlabel="$z_1$, the centre of mass", ylabel="$z_2$"
    )
    W, b = mlp.layers[0]
    for w, bias in zip(np.array(W, dtype=float), map(float, b), strict=True):
        if w.any():
            foot = -bias * w / (w @ w)
            ax.axline(foot, foot + (-w[1], w[0]), color=style.GREY, dashes=(4, 3), zorder=0)
    ax.legend(loc="lower left")
    return fig


@style.styled
def exponents(lengths: np.ndarray, sizes: Mapping[str, np.ndarray]) -> Figure:
    """Each size, written as n to a power, against n."""
    fig, ax = style.figure()
    for (name, size), line in zip(sizes.items(), cycle(["-", "--", "-.", ":"]), strict=False):
        ax.semilogx(lengths, np.log(size) / np.log(lengths), line, label=name, linewidth=2)
    ax.set(xlabel="length $n$", ylabel=r"exponent: $\log(\mathrm{size})\,/\,\log n$", ylim=(0, 1))
    ax.legend(loc="upper right", ncols=2)
    return fig


@style.styled
def broken_line(T: OneLayerTransformer, traces: Sequence[Trace]) -> Figure:
    """The MLP of a one-dimensional transformer, with a mark at each word."""
    fig, ax = style.figure(height=2.9)
    fig.set_layout_engine(None)  # fixed margins draw twice as fast
    fig.subplots_adjust(left=0.14, right=0.99, bottom=0.18, top=0.98)
    grid = np.linspace(0, len(traces) - 1, 4 * len(traces) - 3)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    ax.plot(grid, T.mlp.float_outputs(grid[:, None]), color=style.INK)
    for answer, label, look in _MARKS:
        marked = [trace for trace in traces if trace.answer == answer]
        ax.plot([t.z[0] for t in marked], [t.output for t in marked], label=label, **look)
    ax.set(xlabel="z, the word's number", ylabel="output of the MLP", ylim=(-0.7, 1))
    ax.set_yticks([-0.5, 0, 0.5])
    ax.locator_params(axis="x", integer=True)
    ax.legend(loc="upper center", ncols=2)
    return fig


_MARKS: list[tuple[bool, str, dict[str, Any]]] = [
    (True, "accepted", {"marker": "o", "linestyle": "", "color": style.ACCEPT, "markersize": 8}),
    (False, "rejected", {"marker": "X", "linestyle": "", "color": style.INK, "markersize": 8}),
]


def _word_with_arcs(ax: Axes, word: Word, arcs: Sequence[tuple[int, int]], arrow: str) -> None:
    """Draw a word as a row of boxes, with an arc for each pair of positions in `arcs`."""
    linked = {i for arc in arcs for i in arc}
    for i, letter in enumerate(word, 1):
        colour = style.PALE if i in linked else "white"
        ax.add_patch(Rectangle((i - 0.4, 0), 0.8, 1, facecolor=colour, edgecolor=style.GREY))
        ax.text(i, 0.45, str(letter).replace("-", "−"), ha="center", va="center")
        ax.text(i, -0.15, str(i), ha="center", va="top", size=style.SMALL, color=style.GREY)
    for start, end in arcs:
        look = {"arrowstyle": arrow, "connectionstyle": "arc3,rad=-0.17", "linewidth": 1.8}
        if start == end:
            look["connectionstyle"] = "arc3,rad=-1"
        apart = 0.2 if start == end else 0
        ax.annotate(
            "", (end + apart, 1), (start - apart, 1), arrowprops=look | {"color": style.ACCEPT}
        )
    ax.text(0.45, -0.15, "position", ha="right", va="top", size=style.SMALL, color=style.GREY)
    ax.set(xlim=(0.45 - len(word) / 6, len(word) + 0.6), ylim=(-0.7, 2.2))
    ax.axis("off")
