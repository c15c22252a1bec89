"""Figures for Chapter 7."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from figures.composition import ACCEPTED, draw_word
from figures.labels import bits
from notes_lib.bounds.reductions import all_labellings
from notes_lib.display import style
from notes_lib.runtime import refuse_above


@style.styled
def bits_to_word(alpha: str, beta: str, word: Sequence[int]) -> Figure:
    """Two bit vectors above the word that they become, with an arc for each opposite pair."""
    fig = Figure(figsize=(style.WIDTH, 2.9))
    ax = fig.add_axes((0.02, 0.02, 0.96, 0.96))
    k = len(alpha)
    pairs = [(i, k + i) for i in range(1, k + 1) if word[i - 1] + word[k + i - 1] == 0]
    draw_word(ax, word, hers=k, links=pairs)
    for start, name, vector, colour in [(0, "α", alpha, style.ALICE), (k, "β", beta, style.BOB)]:
        ax.text(start + (k + 1) / 2, 3.35, name, ha="center", size=14, color=colour)
        for i, bit in enumerate(vector, start + 1):
            look = {"boxstyle": "circle", "fc": colour if bit == "1" else "white", "ec": colour}
            ink = "white" if bit == "1" else style.INK
            ax.text(i, 2.75, bit, ha="center", va="center", c=ink, weight="bold", bbox=look)
            ax.plot([i, i], [2.35, 1.05], ":", color=style.GREY, lw=1, zorder=0)
    ax.set_ylim(-1.5, 3.9)
    return fig


@style.styled
def unit_columns(matrix: NDArray) -> Figure:
    """The answers for all pairs of bit vectors, and the columns of the unit vectors alone."""
    k = len(matrix).bit_length() - 1
    names = [bits(row) for row in all_labellings(k)]
    units = [2**j for j in reversed(range(k))]
    refuse_above(5, k, "bits to draw all the pairs of")
    fig, axes = style.figure(
        1, 2, height=1.6 + 0.27 * 2**k, width_ratios=[2**k, k + 0.5], sharey=True
    )
    shades = ListedColormap([to_rgba("white"), ACCEPTED])
    for ax, columns in zip(axes, [list(range(2**k)), units], strict=True):
        ax.imshow(matrix[:, columns], cmap=shades, vmin=0, vmax=1, aspect="auto")
        for (row, column), answer in np.ndenumerate(matrix[:, columns]):
            ax.text(column, row, f"{answer:d}", ha="center", va="center", size=min(13, 250 / 2**k))
        for place in (columns.index(unit) for unit in units):
            frame = Rectangle((place - 0.46, -0.46), 0.92, 2**k - 0.08, fill=False)
            ax.add_patch(frame).set(edgecolor=style.ALICE, linewidth=2)
        ax.set_xticks(
            range(len(columns)), [names[column] for column in columns], rotation=90 if k > 3 else 0
        )
        ax.set_xlabel("Alice's α", color=style.ALICE)
        ax.spines[:].set_visible(True)
    axes[0].set_yticks(range(2**k), names)
    axes[0].set_ylabel("Bob's β", color=style.BOB)
    axes[0].set_title("all pairs")
    axes[1].set_title("unit vectors")
    return fig


@style.styled
def attention(named: Mapping[str, tuple[Sequence[int], NDArray]], hers: int) -> Figure:
    """The attention weight of each letter, for some words."""
    fig, axes = style.figure(1, len(named), height=2.8, sharey=True, squeeze=False)
    for ax, (title, (word, weights)) in zip(axes.flat, named.items(), strict=True):
        colours = [style.ALICE] * hers + [style.BOB] * (len(word) - hers)
        ax.bar(range(len(word)), weights, color=colours)
        ax.axvline(hers - 0.5, color=style.GREY, ls=":")
        ax.set_xticks(range(len(word)), [str(letter).replace("-", "−") for letter in word])
        ax.set(title=title, xlabel="Alice's letters, then Bob's", ylim=(0, 1))
    axes[0, 0].set_ylabel("attention weight")
    return fig


@style.styled
def three_questions(named: Mapping[str, tuple[Sequence[int], int, tuple[int, int]]]) -> Figure:
    """For each reduction: a word, how many letters Alice holds, and the pair that answers her."""
    fig, axes = style.figure(len(named), 1, height=1.85 * len(named))
    for ax, (title, (word, hers, link)) in zip(axes, named.items(), strict=True):
        draw_word(ax, word, hers, [link])
        ax.set_title(title, loc="left")
    return fig


@style.styled
def one_question(
    j: int,
    delta: Sequence[int],
    for_comp: Sequence[int],
    by_halves: Sequence[int],
    by_token: Sequence[int],
) -> Figure:
    """The words with which the three reductions ask for bit j of delta."""
    k = len(by_halves) // 2
    stored = bits(delta)
    return three_questions(
        {
            f"Comp: n − 1 points, here δ = {stored[:-1]}": (for_comp, 1, (1, j + 1)),
            f"Sum2, the paper's words: n/2 points, here δ = {stored[:k]}": (
                by_halves,
                k,
                (j, k + j),
            ),
            f"Sum2, one token: n points, here δ = {stored}": (by_token, 1, (1, j + 1)),
        }
    )
