"""Figures for Chapter 2."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from figures.blocks import (
    ATTENTION,
    arrow,
    box,
    canvas,
    label,
    weight_scale,
    weight_table,
)
from figures.six_steps import number, vector
from notes_lib.display import style
from notes_lib.networks import attention
from notes_lib.networks.bert import Reading
from notes_lib.runtime import refuse_above


@style.styled
def steps_table(
    tokens: Sequence[str], X: Any, Q: Any, K: Any, V: Any, query: str, step: int
) -> Figure:
    """The table of one token's attention, filled in as far as `step`."""
    i = list(tokens).index(query)
    outputs, weights = attention(Q, K, V)
    products = K @ Q[i]
    root = np.sqrt(K.shape[1])
    rows = [
        (0, "vector x", map(vector, X)),
        (1, "1  query q", map(vector, Q)),
        (1, "    key k", map(vector, K)),
        (1, "    value v", map(vector, V)),
        (2, "2  q · k", map(number, products)),
        (3, f"3  divide by √{K.shape[1]}", map(number, products / root)),
        (4, "4  softmax", map(number, weights[i])),
        (5, "5  weight × value", map(vector, weights[i][:, None] * V)),
        (6, "6  sum z", [vector(outputs[i]) if j == i else "" for j in range(len(X))]),
    ]
    fig, ax = canvas(3.9)
    width = 4.3 / len(tokens)
    size = min(13, 40 / len(tokens))
    columns = 2.0 + width * (np.arange(len(tokens)) + 0.5)
    for x, token in zip(columns, tokens, strict=True):
        label(ax, (x, 3.65), token, weight="bold" if token == query else "normal", size=size)
    ax.plot([0.1, 6.3], [3.45, 3.45], color=style.INK, lw=0.8)
    for row, (stage, name, cells) in enumerate(rows):
        y = 3.24 - 0.37 * row
        if stage == step:
            ax.axhspan(y - 0.185, y + 0.185, 0.015, 0.985, color=ATTENTION, lw=0)
        label(ax, (0.2, y), name, ha="left", color=style.INK if stage <= step else style.GREY)
        if stage <= step:
            for x, cell in zip(columns, cells, strict=True):
                label(ax, (x, y), cell, size=size)
    box(ax, (columns[i], 2.87), "", size=(0.9, 0.3), fill="none")
    return fig


@style.styled
def scaling(unscaled: Mapping[int, float], scaled: Mapping[int, float]) -> Figure:
    """The mean largest attention weight against d_k."""
    fig, ax = style.figure(height=3.0)
    widths = sorted(scaled)
    ax.plot(widths, [unscaled[d] for d in widths], "o--", label="dot product alone")
    ax.plot(widths, [scaled[d] for d in widths], "s-", label=r"divided by $\sqrt{d_k}$")
    ax.set_xscale("log", base=2)
    ax.set_xticks(list(scaled), map(str, scaled))
    ax.set(xlabel="width of a key, $d_k$", ylabel="mean largest weight", ylim=(0, 1.03))
    ax.legend(loc="center right")
    return fig


@style.styled
def heads() -> Figure:
    """Multi-head attention at the base size, with the shape of each matrix."""
    fig, ax = canvas(4.3)
    box(ax, (3.2, 0.3), r"$\mathbf{X}$:  $n \times 512$", size=(5.9, 0.36), fill="white")
    for x, head in ((1.1, 1), (2.95, 2), (5.3, 8)):
        matrices = rf"$W^Q_{head},\ W^K_{head},\ W^V_{head}$"
        box(ax, (x, 1.05), matrices + "\n" + r"each $512 \times 64$", size=(1.7, 0.62))
        box(ax, (x, 1.8), "attention", size=(1.7, 0.36), fill=ATTENTION)
        box(ax, (x, 2.55), rf"$\mathbf{{Z}}_{head}$:  $n \times 64$", (1.6, 0.36), "white")
        arrow(ax, (x, 0.48), (x, 0.74))
        for offset in (-0.42, 0, 0.42):
            arrow(ax, (x + offset, 1.36), (x + offset, 1.62))
        arrow(ax, (x, 1.98), (x, 2.37))
    for y in (1.05, 1.8, 2.55):
        label(ax, (4.13, y), "· · ·")
    box(ax, (3.2, 2.55), "", size=(6.0, 0.54), fill="none", ls="--")
    arrow(ax, (3.2, 2.82), (3.2, 3.2))
    label(ax, (3.35, 3.0), r"side by side:  $n \times 512$", ha="left")
    box(ax, (3.2, 3.38), r"times $W^O$:  $512 \times 512$", size=(2.3, 0.36))
    arrow(ax, (3.2, 3.56), (3.2, 3.84))
    box(ax, (3.2, 4.02), r"output:  $n \times 512$", size=(5.9, 0.36), fill="white")
    return fig


@style.styled
def positions(encoding: Any) -> Figure:
    """Three columns of the encoding as waves, and all of it as a picture."""
    fig, (waves, table) = style.figure(2, 1, height=4.6, sharex=True, height_ratios=[1, 1.7])
    n, d = encoding.shape
    for pair, look in zip(sorted({0, d // 8, d // 4}), (".-", "--", ":"), strict=False):
        name = f"coordinate {2 * pair + 1}"
        waves.plot(range(1, n + 1), encoding[:, 2 * pair], look, lw=1.6, label=name)
    waves.set_ylabel("value")
    waves.legend(
        ncols=3,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        columnspacing=0.6,
        handlelength=1.3,
        handletextpad=0.3,
    )
    extent = (0.5, n + 0.5, d + 0.5, 0.5)
    image = table.imshow(encoding.T, cmap="cividis", extent=extent, aspect="auto", vmin=-1, vmax=1)
    table.set(xlabel="position $i$", ylabel="coordinate")
    table.locator_params(integer=True, nbins=6, steps=[1, 2, 5, 10])
    fig.colorbar(image, ax=table, label="value", ticks=[-1, 0, 1])
    return fig


@style.styled
def cost(lengths: Any, counts: Mapping[str, tuple[Any, Any]]) -> Figure:
    """For each kind of layer, the multiplications that mix positions, and all of them."""
    fig, ax = style.figure(height=3.4)
    looks = [(style.INK, "o"), (style.ACCEPT, "s")]
    for (name, (mixing, whole)), (colour, marker) in zip(counts.items(), looks, strict=False):
        look = {"color": colour, "marker": marker, "markersize": 4, "markevery": 2}
        ax.loglog(lengths, whole, "-", label=f"{name}, whole layer", **look)
        ax.loglog(lengths, mixing, "--", label=f"{name}, mixing only", **look)
    ax.set(xlabel="number of tokens $n$", ylabel="multiplications")
    ax.legend(loc="upper left")
    return fig


@style.styled
def one_head(readings: Sequence[Reading], layer: int, head: int, token: str = "it") -> Figure:
    """The weights that one token gives in one head. Layers and heads count from 1."""
    fig, axes = _panels(readings, height=4.0)
    for ax, reading in zip(axes, readings, strict=True):
        weights = reading.given_by(token, layer, head)
        bars = ax.barh(range(len(weights)), weights, color=style.AMBER)
        ax.bar_label(
            bars, [f"{w:.2f}" if w >= 0.04 else "" for w in weights], padding=3, size=style.SMALL
        )
        ax.set_yticks(range(len(weights)), reading.tokens, parse_math=False)
        ax.set(xlim=(0, 1), ylim=(len(weights) - 0.4, -0.6))
        ax.set_xlabel(f"weight given by “{token}”", parse_math=False)
    return fig


@style.styled
def one_layer(readings: Sequence[Reading], layer: int, token: str = "it") -> Figure:
    """The weights that one token gives in all heads of a layer."""
    fig, axes = _panels(readings, height=4.0)
    # Fixed margins, as working them out for so many labels would slow the explorer down.
    fig.set_layout_engine(None)
    fig.subplots_adjust(left=0.13, right=0.88, bottom=0.12, top=0.98, wspace=0.42)
    for ax, reading in zip(axes, readings, strict=True):
        weights = reading.heads_of(token, layer).T
        numbers = [str(head) if head % 2 else "" for head in range(1, weights.shape[1] + 1)]
        weight_table(ax, weights, reading.tokens, numbers)
        ax.set_xlabel("head")
    weight_scale(axes[-1], f"weight given by “{token}”")
    return fig


def _panels(readings: Sequence[Reading], height: float) -> tuple[Figure, Any]:
    longest = max(len(reading.tokens) for reading in readings)
    refuse_above(64, longest, "tokens to draw")
    fig, axes = style.figure(1, len(readings), max(height, longest / 5), squeeze=False)
    return fig, axes[0]


@style.styled
def all_heads(tired: Any, wide: Any, marked: Any) -> Figure:
    """Each head's weight on "animal" minus its weight on "street", in the two sentences."""
    fig, ax = style.figure(height=3.8)
    ax.add_artist(Rectangle((0, -1), 1, 1, color=style.PALE, lw=0, zorder=0))
    ax.axhline(0, color=style.GREY, lw=0.8)
    ax.axvline(0, color=style.GREY, lw=0.8)
    ax.scatter(tired[~marked], wide[~marked], s=14, color=style.INK, alpha=0.6, lw=0)
    ax.scatter(tired[marked], wide[marked], s=110, color=style.ACCEPT, marker="*")
    for layer, head in np.argwhere(marked):
        at = tired[layer, head] + 0.025, wide[layer, head]
        label(ax, at, f"layer {layer + 1}, head {head + 1}", ha="left", size=style.SMALL)
    label(ax, (0.88, -0.4), "leans the right way", ha="right", style="italic")
    ax.set(xlim=(-0.3, 0.9), ylim=(-0.7, 0.9))
    style.widen(ax)
    ax.set(xlabel="animal minus street, with “tired”", ylabel="animal minus street, with “wide”")
    return fig
