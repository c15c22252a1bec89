"""Boxes, arrows and tables of weights, from which the figures of Part I are drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox, TransformedBbox

from notes_lib.display import style

Point = tuple[float, float]

# One tint for each kind of part. Every box is labelled too.
ATTENTION = "#FBE3B0"
FEED_FORWARD = "#C4E8DD"
WEIGHTS = LinearSegmentedColormap.from_list("weights", ["white", style.AMBER, style.INK])


def canvas(height: float) -> tuple[Figure, Axes]:
    """A blank figure whose coordinates are inches."""
    fig = Figure(figsize=(style.WIDTH, height))
    ax = fig.add_axes((0, 0, 1, 1), xlim=(0, style.WIDTH), ylim=(0, height))
    ax.set_axis_off()
    return fig, ax


def label(ax: Axes, at: Point, text: str, **look: Any) -> None:
    look = {"ha": "center", "va": "center", "color": style.INK} | look
    ax.text(*at, text, **look)


def box(
    ax: Axes,
    centre: Point,
    text: str,
    size: Point = (0.5, 0.36),
    fill: str = style.PALE,
    edge: str = style.INK,
    **look: Any,
) -> None:
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    shape = "round,pad=0,rounding_size=0.06"
    ax.add_artist(FancyBboxPatch(corner, *size, boxstyle=shape, fc=fill, ec=edge, **look))
    label(ax, centre, text)


def arrow(ax: Axes, *points: Point, colour: str = style.INK, width: float = 1.1) -> None:
    """A line through the points, with a head at the last."""
    if len(points) > 2:
        ax.plot(*zip(*points[:-1], strict=True), color=colour, lw=width)
    head: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "shrinkA": 0, "shrinkB": 0}
    ax.add_artist(FancyArrowPatch(points[-2], points[-1], color=colour, lw=width, **head))


def weight_table(
    ax: Axes, weights: Any, rows: Sequence[str], columns: Sequence[str], rotation: int = 0
) -> Any:
    """Attention weights on a fixed scale from 0 to 1. Returns the image."""
    # The names are plain text, because ticks would take half of an explorer's time to redraw.
    look: dict[str, Any] = {"textcoords": "offset points", "parse_math": False}
    look["size"] = style.SMALL
    for j, name in enumerate(columns):
        place: dict[str, Any] = {"xycoords": ax.get_xaxis_transform(), "ha": "center", "va": "top"}
        ax.annotate(name, (j, 0), (0, -4), rotation=rotation, **place, **look)
    for i, name in enumerate(rows):
        place = {"xycoords": ax.get_yaxis_transform(), "ha": "right", "va": "center"}
        ax.annotate(name, (0, i), (-4, 0), **place, **look)
    ax.set(xticks=[], yticks=[])
    ax.xaxis.labelpad = 20 + 4 * max(map(len, columns)) if rotation else 20
    ax.yaxis.labelpad = 12 + 8 * max(map(len, rows))
    ax.spines[:].set(visible=True, color=style.GREY)
    return ax.imshow(weights, cmap=WEIGHTS, vmin=0, vmax=1, aspect="auto", interpolation="nearest")


def weight_scale(ax: Axes, name: str = "") -> None:
    """The key to `weight_table`'s colours, to the right of the table."""
    table = ax.get_position()
    figure = ax.figure
    strip = Bbox.from_bounds(table.x1 + 0.02, table.y0, 0.02, table.height)
    shades = np.linspace(1, 0, 64)[:, None]
    image = BboxImage(TransformedBbox(strip, figure.transFigure), cmap=WEIGHTS)
    image.set_data(shades)
    figure.add_artist(image)
    figure.text(strip.x1 + 0.01, strip.y0, "0", va="bottom", size=style.SMALL)
    figure.text(strip.x1 + 0.01, strip.y1, "1", va="top", size=style.SMALL)
    figure.text(
        strip.x1 + 0.03,
        table.y0 + table.height / 2,
        name,
        rotation=90,
        va="center",
        parse_math=False,
    )
