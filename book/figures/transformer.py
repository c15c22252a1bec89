"""Figures for Chapter 3."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from figures import french
from figures.blocks import (
    ATTENTION,
    FEED_FORWARD,
    arrow,
    box,
    canvas,
    label,
    weight_scale,
    weight_table,
)
from notes_lib.display import style
from notes_lib.networks.layers import softmax
from notes_lib.networks.sequences import Model, greedy_decode, shift_right

PART = (2.2, 0.34)  # the size of a sublayer's box


@style.styled
def architecture() -> Figure:
    """The whole Transformer, read from the top down, halfway through a translation."""
    fig, ax = canvas(6.9)
    left, right = 1.6, 4.8
    for x, name, words in ((left, "Encoder", "a black cat"), (right, "Decoder", "<start> un chat")):
        label(ax, (x, 6.7), name, weight="bold")
        label(ax, (x, 6.38), words, style="italic")
        arrow(ax, (x, 6.25), (x, 6.02))
        box(ax, (x, 5.85), "embedding + position", PART)
    encoder = [("self-attention", ATTENTION), ("feed-forward", FEED_FORWARD)]
    decoder = [("masked self-attention", ATTENTION), ("cross-attention", ATTENTION), encoder[1]]
    bottom = _stack(ax, left, encoder, side=-1)
    box(
        ax, (left, bottom - 0.65), "memory: one vector\nfor each source token", (2.2, 0.56), "white"
    )
    arrow(ax, (left, bottom), (left, bottom - 0.37))
    arrow(ax, (2.7, bottom - 0.65), (3.2, bottom - 0.65), (3.2, 3.85), (3.7, 3.85), width=2)
    label(ax, (3.07, 3.3), "keys and values", rotation=90, size=style.SMALL)
    bottom = _stack(ax, right, decoder, side=1)
    arrow(ax, (right, bottom), (right, 1.3))
    box(ax, (right, 1.13), "linear, then softmax", PART)
    arrow(ax, (right, 0.96), (right, 0.7))
    label(ax, (right, 0.55), "un  chat  noir", style="italic")
    label(ax, (right, 0.25), "the next token, at each position", size=style.SMALL)
    return fig


def _stack(ax: Axes, x: float, sublayers: Sequence[tuple[str, str]], side: int) -> float:
    """One layer in its frame, with the residual paths on one side. Returns where it ends."""
    y = 5.68
    for row, (name, fill) in enumerate(sublayers):
        centre = 5.0 - 1.15 * row
        arrow(ax, (x, y), (x, centre + 0.17))
        box(ax, (x, centre), name, PART, fill)
        arrow(ax, (x, centre - 0.17), (x, centre - 0.38))
        box(ax, (x, centre - 0.52), "add, then layer norm", (PART[0], 0.28), "white")
        outside = x + side * 1.24
        fork, join = centre + 0.35, centre - 0.52
        arrow(ax, (x, fork), (outside, fork), (outside, join), (x + side * 1.1, join))
        y = centre - 0.66
    top, bottom = 5.48, y - 0.14
    frame = (x + side * 0.08, (top + bottom) / 2)
    box(ax, frame, "", (2.6, top - bottom), "none", style.GREY, ls="--")
    label(ax, (x + side * 0.75, bottom - 0.13), "6 such layers", size=style.SMALL)
    return y


@style.styled
def masks(causal: Any, target: Sequence[str], padding: Any, source: Sequence[str]) -> Figure:
    """Which keys each of the decoder's queries may see, in its two kinds of attention."""
    fig, axes = style.figure(
        1, 2, height=max(3.1, 1.4 + 0.3 * len(target)), width_ratios=[len(target), len(source)]
    )
    panels = [("causal mask", causal, target), ("padding mask", padding, source)]
    for ax, (title, mask, keys) in zip(axes, panels, strict=True):
        allowed = np.broadcast_to(np.squeeze(mask), (len(target), len(keys)))
        image = weight_table(ax, allowed, target, keys, rotation=45)
        image.set_cmap(ListedColormap([style.PALE, ATTENTION]))
        for (row, column), seen in np.ndenumerate(allowed):
            label(ax, (column, row), "s" if seen else "−∞", style="italic" if seen else "normal")
        ax.set(title=title, xlabel="key", ylabel="query")
    return fig


@style.styled
def next_token(model: Model, sentence: str, step: int) -> Figure:
    """One step of greedy decoding: where the heads look, and the five likeliest tokens."""
    source = french.words_of(sentence)
    tokens = french.FRENCH.tokens
    sources = french.ENGLISH.encode([source])
    inputs = shift_right(greedy_decode(model, sources, limit=step))
    logits, all_weights = model(sources, inputs)
    probabilities = softmax(logits[0, -1])
    weights = all_weights[0, :, -1]
    written = " ".join(tokens[number] for number in inputs[0])

    fig, (looks, bars) = style.figure(1, 2, height=max(3.7, 0.3 * len(source)))
    # Fixed margins, so that nothing jumps between frames.
    fig.set_layout_engine(None)
    fig.subplots_adjust(left=0.15, right=0.95, bottom=0.15, top=0.78, wspace=1.05)
    likeliest = np.argsort(-probabilities)[:5]
    heading = f"{written}  →  {tokens[likeliest[0]]}"
    fig.text(0.02, 0.97, textwrap.fill(heading, 56), va="top", size=style.SMALL, weight="bold")
    weight_table(looks, weights.T, source, [str(h + 1) for h in range(len(weights))])
    looks.set(xlabel="head", title="cross-attention")
    weight_scale(looks)
    names = [tokens[number] for number in likeliest]
    bars.barh(names, probabilities[likeliest], color=[style.ACCEPT] + [style.GREY] * 4)
    least = min(1e-5, probabilities[likeliest].min() / 3)
    bars.set(xscale="log", xlim=(least, 1), xlabel="probability (log scale)", title="next token")
    bars.set_xticks([1e-4, 1e-2, 1], ["10⁻⁴", "10⁻²", "1"])
    bars.minorticks_off()
    bars.invert_yaxis()
    return fig


@style.styled
def cheating(results: Mapping[str, tuple[float, float]]) -> Figure:
    """Each model's exact match when it is given the shifted target, and on its own."""
    fig, ax = style.figure(height=2.8)
    looks = [("given the shifted target", style.PALE, "//"), ("on its own", style.ACCEPT, "")]
    for k, (name, colour, hatch) in enumerate(looks):
        shares = [pair[k] for pair in results.values()]
        places = np.arange(len(results)) + 0.36 * k - 0.18
        bars = ax.barh(places, shares, 0.32, label=name, color=colour, hatch=hatch, ec=style.INK)
        ax.bar_label(bars, [f"{share:.1%}" for share in shares], padding=4)
    ax.set_yticks(range(len(results)), list(results))
    ax.set(xlim=(0, 1.2), xticks=[0, 0.5, 1], xlabel="test sentences wholly right")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    fig.legend(ncols=2, loc="outside upper center")
    return fig


@style.styled
def one_layer() -> Figure:
    """What is left of the Transformer in Definition 1."""
    fig, ax = canvas(3.7)
    for x, i in ((0.55, "1"), (1.45, "2"), (2.85, "n")):
        label(ax, (x, 3.5), f"$a_{i}$")
        arrow(ax, (x, 3.36), (x, 3.08))
        box(ax, (x, 2.9), f"$v_{i}$", fill="white")
        arrow(ax, (x, 2.72), (x, 2.28))
    label(ax, (2.15, 2.9), "· · ·")
    label(ax, (3.0, 3.24), "$v_i = E(i, a_i)$", ha="left")
    box(ax, (1.7, 2.1), "one head, with $K$ and $Q$", (2.9, 0.36), ATTENTION)
    label(ax, (5.3, 3.26), "the output token")
    box(ax, (5.3, 2.9), "$h$", fill="white")
    arrow(ax, (5.3, 2.1), (3.15, 2.1))
    label(ax, (4.2, 2.24), "the only query", size=style.SMALL)
    arrow(ax, (5.3, 2.72), (5.3, 1.3), (2.4, 1.3))
    label(ax, (4.2, 1.44), "residual", size=style.SMALL)
    arrow(ax, (1.7, 1.92), (1.7, 1.48))
    label(ax, (1.88, 1.7), r"$\hat h$")
    box(ax, (1.7, 1.3), r"$z = h + \hat h$", (1.4, 0.36), "white")
    arrow(ax, (1.7, 1.12), (1.7, 0.68))
    box(ax, (1.7, 0.5), r"MLP $\mathcal{N}$", (1.4, 0.36), FEED_FORWARD)
    arrow(ax, (2.4, 0.5), (3.2, 0.5))
    label(ax, (3.3, 0.5), r"accept if $\mathcal{N}(z) > 0$", ha="left")
    return fig
