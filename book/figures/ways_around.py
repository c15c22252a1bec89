"""Figures for Chapter 11, Ways around the bound."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from notes_lib.display import style
from notes_lib.model.general import GeneralTransformer

SHADES = LinearSegmentedColormap.from_list("weight", ["white", style.INK])


def _signed(letters: Sequence[int]) -> list[str]:
    return [str(letter).replace("-", "−") for letter in letters]


@style.styled
def lookup(T: GeneralTransformer, word: Sequence[int]) -> Figure:
    """The scores and the attention weights that token 1 gives out."""
    weights = T.run(word).weights[0][0][0]
    positions = np.arange(1, T.n + 1)
    fig, (top, bottom) = style.figure(2, 1, height=4, sharex=True, height_ratios=[2, 3])
    scores = np.log(np.maximum(weights / weights.max(), 1e-300))  # a far weight underflows
    top.plot(positions, scores, "o-", color=style.INK, ms=4)
    top.set(ylim=(-2.2 * (T.n - 1) ** 2 - 1, 1 + T.n**2 / 8), ylabel="Score, less\nthe top score")
    is_one = np.array(word) == 1
    bottom.bar(positions[is_one], weights[is_one], color=style.ACCEPT, label="letter 1")
    others = {"color": "white", "edgecolor": style.GREY, "hatch": "///", "label": "other letters"}
    bottom.bar(positions[~is_one], weights[~is_one], **others)
    bottom.set_xticks(positions, [f"{i}\n{c}" for i, c in enumerate(word, 1)])
    bottom.set(ylim=(0, 1.15), yticks=[0, 0.5, 1], ylabel="Attention weight")
    bottom.set_xlabel("Position, and the letter there")
    bottom.legend(loc="upper center", ncols=2, borderaxespad=0)
    for ax in (top, bottom):
        ax.axvline(word[0], ymax=0.85, color=style.ALICE, ls=":", zorder=0)
    return fig


def _heat_map(ax: Axes, weights: np.ndarray) -> AxesImage:
    ax.spines[:].set_visible(True)
    rows, columns = weights.shape
    ax.hlines(np.arange(1, rows) - 0.5, -0.5, columns - 0.5, color=style.PALE, lw=1)
    ax.vlines(np.arange(1, columns) - 0.5, -0.5, rows - 0.5, color=style.PALE, lw=1)
    return ax.imshow(weights, cmap=SHADES, vmin=0, vmax=1, aspect="auto")


@style.styled
def partners(T: GeneralTransformer, word: Sequence[int]) -> Figure:
    """The first layer of the two-layer Sum2 transformer: who looks where, and who reports."""
    weights = T.run(word).weights[0][0][1:]
    fig, (left, right) = style.figure(1, 2, height=3.7, sharey=True, width_ratios=[2, 1])
    fig.colorbar(_heat_map(left, weights), ax=left, location="top", label="Attention weight")
    left.set_xticks(range(T.n + 1), ["out", *_signed(word)])
    left.set_yticks(range(T.n), _signed(word))
    left.set(xlabel="The token that is looked at", ylabel="The token that looks")
    right.barh(range(T.n), weights[:, 1:].sum(axis=1), color=style.ACCEPT)
    right.axvline(0.5, color=style.INK, ls="--")
    right.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel=r"Weight $\mu$ on the word")
    return fig


@style.styled
def sine_wave(T: GeneralTransformer, rest: Sequence[int]) -> Figure:
    """Where each first letter lands on the sine, when the other letters are `rest`."""
    runs = {c: T.run([c, *rest]) for c in range(2, T.n + 1)}
    end = int(max(run.z[0] for run in runs.values())) + 2
    z = np.linspace(0, end, min(40 * end, 20_000))
    fig, ax = style.figure(height=2.9)
    strips = [(odd, 1) for odd in range(1, end, 2)]
    ax.broken_barh(strips, (-1.7, 3.3), color=style.ACCEPT, alpha=0.15, lw=0)
    ax.axhline(0, color=style.GREY, lw=0.8)
    ax.plot(z, -np.sin(np.pi * z), color=style.INK, lw=1.2)
    for c, run in runs.items():
        ax.plot(run.z[0], run.output, "o", color=style.ALICE, ms=8)
        label_at = (run.z[0], 1.35 if run.answer else -1.45)
        ax.annotate(
            f"$a_1 = {c}$",
            (run.z[0], run.output),
            label_at,
            ha="center",
            va="center",
            color=style.ALICE,
            arrowprops={"arrowstyle": "-", "color": style.ALICE},
        )
    ax.set(
        xlim=(0, end), ylim=(-1.7, 1.6), xticks=range(0, end + 1, 1 + end // 17), yticks=[-1, 0, 1]
    )
    ax.set(xlabel="$z_1$", ylabel=r"Output $-\sin(\pi z_1)$")
    return fig


@style.styled
def tangent(C: float, sums: Sequence[float]) -> Figure:
    """The curve 1 / (C + u) and its tangent at 0, and their difference at the given signals."""
    at = np.array(sums, dtype=float)
    u = np.linspace(-0.7 * C, 0.9 * C, 200)
    near = np.linspace(1.1 * at.min(), 1.1 * at.max(), 200)

    def gap(u: np.ndarray) -> np.ndarray:
        return 1 / (C + u) - (1 / C - u / C**2)

    fig, (left, right) = style.figure(1, 2, height=3)
    left.plot(u, 1 / (C + u), color=style.PURPLE, lw=2, label="curve, from head 1")
    left.plot(u, 1 / C - u / C**2, color=style.INK, ls="--", label="tangent, from head 2")
    left.set(xlabel="Signal $\\sigma$", ylabel="Value")
    left.legend(handlelength=1.4, borderaxespad=0)
    right.plot(near, gap(near), color=style.GREY, lw=1)
    right.plot(at[at != 0], gap(at[at != 0]), "x", color=style.INK, label="other words")
    right.plot(0, 0, "o", color=style.ACCEPT, ms=8, label="palindromes")
    right.set(xlabel="Signal $\\sigma$", ylabel="Curve minus tangent")
    right.legend(handlelength=1, borderaxespad=0)
    return fig


@style.styled
def heads(T: GeneralTransformer, word: Sequence[int]) -> Figure:
    """Each head's attention weights in a one-layer transformer."""
    weights = np.vstack(T.run(word).weights[0])
    fig, ax = style.figure(height=3.3)
    fig.colorbar(_heat_map(ax, weights), label="Attention weight")
    ax.set_xticks(range(T.n), [f"{i}\n{c}" for i, c in enumerate(word, 1)])
    ax.set_yticks(range(len(weights)), [str(j) for j in range(1, len(weights) + 1)])
    ax.set(xlabel="Position, and the letter there", ylabel="Head")
    return fig
