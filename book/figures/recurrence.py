"""Figures for Chapter 1."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from figures import reversal
from figures.blocks import (
    ATTENTION,
    arrow,
    box,
    canvas,
    label,
    weight_scale,
    weight_table,
)
from notes_lib.display import style
from notes_lib.networks.sequences import Model

ENCODER_AT = (0.45, 1.3, 2.15)
DECODER_AT = (3.4, 4.25, 5.1, 5.95)


@style.styled
def unrolled(tokens: Sequence[str]) -> Figure:
    """An RNN drawn once for each token."""
    fig, ax = canvas(1.9)
    gap = max(5.6 / max(len(tokens), 1), 0.8)
    ax.set_xlim(0, 0.8 + gap * len(tokens))
    box(ax, (0.4, 1.5), r"$\mathbf{r}_0$", fill="white")
    for i, token in enumerate(tokens, start=1):
        x = 0.4 + gap * i
        box(ax, (x, 1.5), rf"$\mathbf{{r}}_{{{i}}}$")
        box(ax, (x, 0.75), rf"$\mathbf{{x}}_{{{i}}}$", fill="white")
        label(ax, (x, 0.17), token, parse_math=False)
        arrow(ax, (x - gap + 0.25, 1.5), (x - 0.25, 1.5), width=2)
        arrow(ax, (x, 0.93), (x, 1.32))
        arrow(ax, (x, 0.3), (x, 0.57))
        label(ax, (x - gap / 2, 1.68), "$W$")
        label(ax, (x + 0.15, 1.1), "$U$")
    return fig


@style.styled
def fading(influence: Mapping[float, Sequence[float]]) -> Figure:
    """For each norm of W, how far each state moves when the first token is changed."""
    fig, ax = style.figure(height=3.0)
    for (norm, distances), dashes in zip(influence.items(), cycle(style.DASHES), strict=False):
        positions = range(1, len(distances) + 1)
        ax.semilogy(positions, distances, dashes, lw=2, label=rf"$\rho = {norm}$")
    ax.set(xlabel="position $i$", ylabel="distance of the states")
    ax.legend()
    return fig


@style.styled
def seq2seq() -> Figure:
    """The encoder-decoder reversing 314, with one vector between its halves."""
    fig, ax = canvas(2.3)
    _two_chains(ax)
    for x, token in zip(DECODER_AT, ("4", "1", "3", "<end>"), strict=True):
        arrow(ax, (x, 1.38), (x, 1.8))
        label(ax, (x, 1.97), token, weight="bold")
    label(ax, (2.0, 1.97), "the only message")
    ax.plot([2.3, 2.72], [1.83, 1.3], color=style.GREY, lw=0.8)
    return fig


@style.styled
def seq2seq_with_attention() -> Figure:
    """The same network at its second output step, where it looks back at the digit 1."""
    fig, ax = canvas(3.1)
    _two_chains(ax)
    box(ax, (1.3, 2.35), r"context $\mathbf{c}_2$", size=(2.2, 0.36), fill=ATTENTION)
    for j, (x, width) in enumerate(zip(ENCODER_AT, (0.8, 3.5, 0.8), strict=True), start=1):
        arrow(ax, (x, 1.38), (x, 2.15), width=width)
        label(ax, (x + 0.25, 1.75), rf"$\lambda_{{2{j}}}$")
    x = DECODER_AT[1]
    arrow(ax, (x - 0.12, 1.38), (x - 0.12, 1.75), (2.65, 1.75), colour=style.GREY)
    label(ax, (3.4, 1.9), "sets the weights", size=style.SMALL)
    box(ax, (x, 2.35), "logits", size=(0.7, 0.36), fill="white")
    arrow(ax, (2.4, 2.35), (x - 0.35, 2.35))
    arrow(ax, (x + 0.08, 1.38), (x + 0.08, 2.17))
    arrow(ax, (x, 2.53), (x, 2.8))
    label(ax, (x, 2.93), "1", weight="bold")
    return fig


def _two_chains(ax: Axes) -> None:
    halves = [
        (ENCODER_AT, ("3", "1", "4"), "", style.ALICE, "encoder (Alice)"),
        (DECODER_AT, ("<start>", "4", "1", "3"), "'", style.BOB, "decoder (Bob)"),
    ]
    for places, tokens, prime, colour, name in halves:
        for i, (x, token) in enumerate(zip(places, tokens, strict=True), start=1):
            box(ax, (x, 1.2), rf"$\mathbf{{r}}{prime}_{i}$", fill="white", edge=colour, lw=2)
            arrow(ax, (x, 0.7), (x, 1.0))
            label(ax, (x, 0.56), token)
            if i > 1:
                arrow(ax, (x - 0.6, 1.2), (x - 0.26, 1.2))
        label(ax, (sum(places) / len(places), 0.2), name, color=colour, weight="bold")
    arrow(ax, (ENCODER_AT[-1] + 0.26, 1.2), (DECODER_AT[0] - 0.27, 1.2), width=2.5)


@style.styled
def accuracy(curves: Mapping[str, Mapping[int, float]]) -> Figure:
    """Each model's exact match against the length of the string."""
    fig, ax = style.figure()
    for (name, curve), look in zip(curves.items(), cycle(["o--", "s-", "^:"]), strict=False):
        ax.plot(list(curve), list(curve.values()), look, label=name)
        ax.set_xticks(list(curve))
    ax.set(xlabel="number of digits $n$", ylabel="test strings reversed exactly")
    ax.set_ylim(-0.04, 1.04)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower left")
    return fig


@style.styled
def reversing(plain: Model, attentive: Model, digits: str) -> Figure:
    """What both networks write for the digits, and where the second one looks."""
    fig, ax = style.figure(height=max(4.4, 0.22 * len(digits)))
    fig.set_layout_engine(None)  # fixed margins draw twice as fast
    fig.subplots_adjust(left=0.09, right=0.87, bottom=0.12, top=0.83)
    lines = [f"{'right answer':16}{digits[::-1]}"]
    for name, model in (("one vector", plain), ("with attention", attentive)):
        written = reversal.run(model, digits)
        lines.append(f"{name:16}{written}  ({'right' if written == digits[::-1] else 'wrong'})")
    size = min(style.SMALL, 720 / max(map(len, lines)))  # a long string must still fit
    fig.text(0.02, 0.85, "\n".join(lines), family="monospace", size=size)
    weight_table(ax, reversal.alignment(attentive, digits), digits[::-1], digits)
    ax.set(xlabel="digit read, from first to last", ylabel="digit to write, first at the top")
    weight_scale(ax, "attention weight")
    return fig
