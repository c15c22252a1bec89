"""Figures for Chapter 5. A filled dot is a point labelled 1, a hollow dot one labelled 0."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import cycle, pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from figures.labels import bits
from notes_lib.display import style
from notes_lib.runtime import refuse_above

Labelling = tuple[int, ...]
Points = Sequence[Sequence[float]]

ACCEPTED = "#BFE7DC"  # style.ACCEPT, lightened so that dots and text stand out on it


@style.styled
def intervals(points: Sequence[float], found: Mapping[Labelling, Sequence[float]]) -> Figure:
    """Every labelling of points on a line, each with an interval that gives it, if one does."""
    refuse_above(6, len(points), "points to draw all the labellings of")
    fig, ax = style.figure(height=1.1 + 0.28 * 2 ** len(points))
    labellings = list(product((0, 1), repeat=len(points)))
    for row, labelling in enumerate(labellings):
        if labelling in found:
            left, right = found[labelling]
            ax.barh(row, right - left, 0.62, left, color=ACCEPTED, edgecolor=style.ACCEPT)
        else:
            ax.axhspan(row - 0.42, row + 0.42, color=style.PALE)
            ax.text(max(points) + 0.12, row, "no interval", va="center", weight="bold")
        _dots(ax, [(x, row) for x in points], labelling)
    ax.set_yticks(range(len(labellings)), map(bits, labellings))
    ax.set(xticks=points, xlabel="point $x$", ylabel="labelling")
    ax.set(
        xlim=(min(points) - 0.9, max(points) + 0.3 * len(points) + 0.1),
        ylim=(len(labellings) - 0.4, -0.6),
    )
    return fig


@style.styled
def half_planes(
    points: Points,
    found: Mapping[Labelling, np.ndarray],
    missed: Sequence[tuple[Labelling, Points]],
) -> Figure:
    """Three points under all eight labellings, beside labellings of four that are missed."""
    fig, axes = style.figure(2, 4 + (len(missed) + 1) // 2, height=3.1)
    everything = np.vstack([points, *(four for _, four in missed)])
    room = np.ptp(everything, axis=0).max() / 4
    left, bottom = everything.min(axis=0) - room
    right, top = everything.max(axis=0) + room
    across, up = np.meshgrid([left, right], [bottom, top])
    for ax, (labelling, y) in zip(axes[:, :4].flat, found.items(), strict=True):
        value = np.tensordot(y, [np.ones((2, 2)), across, up], axes=1)
        ax.contourf(across, up, value, levels=[0, np.abs(value).max() + 1], colors=[ACCEPTED])
        if value.min() < 0 < value.max():
            ax.contour(across, up, value, levels=[0], colors=[style.ACCEPT])
        _dots(ax, points, labelling)
        ax.set_title(bits(labelling))
    for ax in axes[:, 4:].T.flat[len(missed) :]:
        ax.set_visible(False)
    for ax, (labelling, four) in zip(axes[:, 4:].T.flat, missed, strict=False):
        _hulls(ax, four, labelling)
        ax.set_title("impossible" if len(missed) <= 2 else "never", size=style.SMALL, weight="bold")
        ax.set_facecolor(style.PALE)
    for ax in axes.flat:
        ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], aspect="equal")
        ax.spines[:].set(visible=True, color=style.GREY)
    fig.supxlabel("first coordinate", size=style.SMALL)
    fig.supylabel("second coordinate", size=style.SMALL)
    return fig


@style.styled
def four_points(points: Points, mu: Sequence[int]) -> Figure:
    """The labelling that a linear dependence forbids, and the place where its two sides meet."""
    fig, ax = style.figure(height=3.6)
    fig.set_layout_engine(None)  # fixed margins draw twice as fast
    fig.subplots_adjust(left=0.12, right=0.99, bottom=0.15, top=0.98)
    _hulls(ax, points, tuple(int(weight > 0) for weight in mu))
    meeting = np.average(points, axis=0, weights=np.maximum(mu, 0))
    ax.plot(*meeting, "o", ms=19, mfc="none", mec=style.PURPLE, mew=2)
    offsets = [(0, -24), (12, -4), (0, 9), (-2, 13)]  # away from the lines, wherever point 4 is
    for number, (point, offset) in enumerate(zip(points, offsets, strict=True), start=1):
        ax.annotate(str(number), point, offset, textcoords="offset points", ha="center")
    ax.set(xlim=(-11, 17), ylim=(-4, 13), aspect="equal")
    style.widen(ax, margin=0.12)
    ax.locator_params(nbins=6, steps=[1, 5, 10])
    ax.set(xlabel="first coordinate", ylabel="second coordinate")
    return fig


@style.styled
def induction_step(
    rows: Collection[Labelling], short: Collection[Labelling], twins: Collection[Labelling]
) -> Figure:
    """The rows of a matrix, each counted once: as a short row, or as the second of two twins."""
    ordered = sorted(rows)
    m = len(ordered[0])
    if m < 2:
        raise ValueError("covering the last point must leave one, so take at least two")
    height = 1 + 0.27 * len(rows)
    fig, axes = style.figure(1, 3, height, sharey=True, width_ratios=[m, m - 1, m - 1])
    is_second = [row[-1] == 1 and row[:-1] in twins for row in ordered]
    panels = [
        (f"{len(rows)} rows", dict(enumerate(ordered))),
        (
            f"= {len(short)} short rows",
            {i: r[:-1] for i, r in enumerate(ordered) if not is_second[i]},
        ),
        (f"+ {len(twins)} twin rows", {i: r[:-1] for i, r in enumerate(ordered) if is_second[i]}),
    ]
    for ax, (title, placed) in zip(axes, panels, strict=True):
        width = max(map(len, placed.values()), default=m - 1)
        cells = np.full((len(ordered), width), np.nan)
        for i, row in placed.items():
            cells[i] = row
            for j, entry in enumerate(row):
                ax.text(j, i, str(entry), ha="center", va="center")
        ax.imshow(cells, cmap=ListedColormap(["#F4F4F4", ACCEPTED]), aspect="auto")
        for i in range(1, len(ordered)):
            if not is_second[i]:
                ax.axhline(i - 0.5, color=style.GREY, lw=0.8)
        ax.set_xticks(range(width), map(str, range(1, width + 1)))
        ax.set(title=title, xlabel="point", yticks=[])
    axes[0].axvline(len(ordered[0]) - 1.5, color=style.INK, ls="--")
    axes[0].set_ylabel("labelling")
    return fig


@style.styled
def growth(sizes: Sequence[int], counts: Mapping[str, Sequence[int]]) -> Figure:
    """Growth functions on a logarithmic scale, under the line 2^m."""
    fig, ax = style.figure(height=3.6)
    ax.plot(sizes, [2**m for m in sizes], "--", color=style.GREY, label="all $2^m$ labellings")
    for (name, values), marker in zip(counts.items(), cycle(style.MARKERS), strict=False):
        ax.plot(sizes, values, marker=marker, label=name)
    ax.set_yscale("log", base=2)
    ticks = [4**i for i in range(sizes[-1] // 2 + 1)]
    ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.set(xticks=sizes, xlabel="number of points $m$", ylabel="labellings")
    ax.legend(loc="upper left", reverse=True)
    return fig


@style.styled
def parameter_line(points: Sequence[float], radius: float) -> Figure:
    """For each point, the values of y that accept it; their ends cut the line into pieces."""
    fig, ax = style.figure(height=1.3 + 0.35 * len(points))
    cuts = sorted({x + side * radius for x in points for side in (-1, 1)})
    ends = [cuts[0] - 1, *cuts, cuts[-1] + 1]
    for row, x in enumerate(points):
        ax.barh(row, 2 * radius, 0.6, x - radius, color=ACCEPTED, edgecolor=style.ACCEPT)
    for cut in cuts:
        ax.axvline(cut, color=style.GREY, ls=":")
    for left, right in pairwise(ends):
        y = (left + right) / 2
        labelling = [int(abs(x - y) < radius) for x in points]
        narrow = (right - left) / (ends[-1] - ends[0]) < 0.027 * len(points)
        look = {"ha": "center", "va": "center", "rotation": 90 if narrow else 0}
        ax.text(y, -1.1, bits(labelling), weight="bold", **look)
    ax.set_yticks(range(-1, len(points)), ["labelling", *(f"accepts {x}" for x in points)])
    ax.set(xlim=(ends[0], ends[-1]), ylim=(len(points) - 0.4, -1.8), xlabel="parameter $y$")
    return fig


@style.styled
def wave(curve: Callable[[np.ndarray], np.ndarray], points: Sequence[int]) -> Figure:
    """A curve, and the labelling that it gives: 1 where it is below zero."""
    fig, ax = style.figure(height=2.8)
    fig.set_layout_engine(None)  # fixed margins draw twice as fast
    fig.subplots_adjust(left=0.11, right=0.99, bottom=0.19, top=0.98)
    x = np.linspace(0, max(points) + 1, 30 * (max(points) + 1))
    ax.fill_between(x, np.minimum(curve(x), 0), color=ACCEPTED, lw=0)
    ax.plot(x, curve(x), color=style.GREY)
    ax.axhline(0, color=style.INK, lw=0.8)
    heights = curve(np.array(points))
    _dots(ax, list(zip(points, heights, strict=True)), heights < 0)
    ax.set(xlim=(0, x[-1]), ylim=(-1.2, 1.2), xticks=points, yticks=[-1, 0, 1])
    ax.set(xlabel="point x", ylabel="sin(πxy)")
    return fig


def _dots(ax: Axes, points: Points, labelling: Sequence[int] | np.ndarray) -> None:
    across, up = np.transpose(points)
    fill = [style.INK if label else "white" for label in labelling]
    ax.scatter(across, up, s=60, c=fill, edgecolors=style.INK, linewidths=1.3, zorder=3)


def _hulls(ax: Axes, points: Points, labelling: Labelling) -> None:
    """The convex hull of each side. A side has at most three points, so any order will do."""
    for label, colour, dashes in [(0, style.GREY, "--"), (1, style.ACCEPT, "-")]:
        side = [point for point, own in zip(points, labelling, strict=True) if own == label]
        ax.add_patch(Polygon(side, closed=len(side) > 2, fill=False, ec=colour, ls=dashes, lw=1.8))
    _dots(ax, points, labelling)
