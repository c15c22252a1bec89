"""Figures for Chapter 12."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from figures.composition import draw_word
from notes_lib.display import style
from notes_lib.networks.comp_sweep import Run

EXISTS = to_rgba(style.ACCEPT, 0.25)
IMPOSSIBLE = to_rgba(style.PURPLE, 0.25)


@style.styled
def four_ramps(u: NDArray, values: NDArray, cases: Mapping[str, Sequence[int]]) -> Figure:
    """The function of Proposition 12.1, once for each place at which the pointer may point."""
    fig, axes = style.figure(len(cases), 1, height=4.8, sharex=True)
    for ax, (title, inputs) in zip(axes, cases.items(), strict=True):
        heights = np.interp(inputs, u, values)
        ax.plot(u, values, color=style.INK)
        ax.plot(inputs, heights, "o", color=style.BOB, ms=7)
        for name, *place in zip(("00", "01", "10", "11"), inputs, heights, strict=False):
            above = {"xytext": (3, 7), "textcoords": "offset points", "ha": "center"}
            ax.annotate(name, place, color=style.BOB, weight="bold", **above)
        ax.set(ylim=(values.min() - 0.3, values.max() + 0.8), ylabel="ψ(u)")
        ax.locator_params(integer=True)
        ax.set_title(title, loc="left", color=style.ALICE)
    axes[-1].set_xlabel("the coordinate u")
    return fig


@style.styled
def frontier(
    best: Sequence[Run], fails_from: Mapping[int, int], proved: Collection[tuple[int, int]] = ()
) -> Figure:
    """The best run of each size, over the regions where weights exist and where none can."""
    dimensions, failing = np.array(list(fails_from.items())).T
    fig, ax = style.figure(height=5)
    left, right = 2.7, 760
    ax.fill_betweenx(dimensions, 1, 2 * dimensions, color=EXISTS, lw=0)
    ax.fill_betweenx(dimensions, failing, right, color=IMPOSSIBLE, lw=0)
    ax.plot(2 * dimensions, dimensions, color=style.ACCEPT)
    ax.plot(failing, dimensions, "--", color=style.PURPLE)
    stars = [run for run in best if (run.n, run.d) in proved]
    for runs, marker, size, name in [
        (stars, "*", 12, "success"),
        ([run for run in best if not run.refuted and run not in stars], "o", 7, "passed"),
        ([run for run in best if run.refuted], "x", 7, "every run refuted"),
    ]:
        if runs:
            places = [run.n for run in runs], [run.d for run in runs]
            ax.plot(*places, marker, c=style.INK, ms=size, label=name)
    for run in best:
        percent = f"{100 * run.accuracy:.{2 if 0.995 < run.accuracy < 1 else 0}f}"
        above = {
            "xytext": (0, 7),
            "textcoords": "offset points",
            "ha": "center",
            "size": style.SMALL,
        }
        ax.annotate(percent, (run.n, run.d), **above)
    for n, d, name in [(6.5, 22.5, "weights exist"), (44, 5.9, "open"), (310, 2.8, "impossible")]:
        ax.text(n, d, name, ha="center", va="center", weight="bold")
    ax.set(
        xscale="log",
        yscale="log",
        xlim=(left, right),
        ylim=(0.85, max(dimensions[-1], 1.4 * max(r.d for r in best))),
    )
    ax.set(xlabel="length n", ylabel="dimension d, with 4d neurons")
    for axis, ticks in [(ax.xaxis, 2 ** np.arange(2, 10)), (ax.yaxis, 2 ** np.arange(6))]:
        axis.set_ticks(ticks, [str(tick) for tick in ticks])
        axis.set_minor_locator(NullLocator())
    ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return fig


@style.styled
def one_dimension(runs: Sequence[Run], built: int, failing: int) -> Figure:
    """Accuracy against length for one size of transformer, with the two proved regions."""
    fig = Figure(figsize=(style.WIDTH, 3.4))
    ax = fig.add_axes((0.13, 0.17, 0.84, 0.71))
    ax.tick_params(labelsize=style.SMALL)
    left, right = 0.5, 10.5  # the axis shows log n, which draws faster than a log scale
    regions = [
        (left, np.log2(built), EXISTS, "exist"),
        (np.log2(built), np.log2(failing), "white", "open"),
        (np.log2(failing), right, IMPOSSIBLE, "impossible"),
    ]
    for start, end, colour, name in regions:
        ax.axvspan(start, end, color=colour, lw=0)
        ax.text(min((start + end) / 2, 9.7), 106, name, ha="center", weight="bold")
    ax.axhline(50, color=style.GREY, ls=":")
    ax.text(0.6, 51.5, "guessing", color=style.GREY, size=style.SMALL)
    for refuted, marker in [(False, "o"), (True, "x")]:
        chosen = [run for run in runs if run.refuted == refuted]
        places = [np.log2(run.n) for run in chosen]
        ax.plot(places, [100 * run.accuracy for run in chosen], marker, color=style.INK, ms=6)
    ax.set_xticks(range(1, 11), [str(2**power) for power in range(1, 11)])
    ax.set(xlim=(left, right), ylim=(45, 104), xlabel="length n", ylabel="test words right, %")
    return fig


@style.styled
def margins(signed_outputs: NDArray, word: Sequence[int] = (), answer: bool = False) -> Figure:
    """How far each word is on the right side of 0, and one word that is on the wrong side."""
    fig, (top, bottom) = style.figure(
        2, 1, height=5, height_ratios=[2, 1.15], gridspec_kw={"hspace": 0.1}
    )
    step = (np.ptp(signed_outputs) or 1) / 60
    edges = step * np.arange(signed_outputs.min() // step, signed_outputs.max() // step + 2)
    wrong = signed_outputs <= 0
    top.hist(signed_outputs[~wrong], edges, color=EXISTS, log=True, label="right")
    name = f"wrong: {wrong.sum():,} of {wrong.size:,}"
    top.hist(signed_outputs[wrong], edges, color=style.PURPLE, hatch="//", log=True, label=name)
    top.axvline(0, color=style.INK, lw=1)
    top.set(xlabel="the MLP's output, negated where Comp rejects", ylabel="words")
    top.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    if not len(word):
        bottom.remove()
        return fig
    draw_word(bottom, word, hers=1, links=[(1, word[0])], arrow=True)
    said = "accepts" if answer else "rejects"
    bottom.set_title(f"The pointer finds a {word[word[0] - 1]}, but the transformer {said}")
    return fig


@style.styled
def survival(curves: Mapping[str, tuple[Sequence[int], Sequence[float]]]) -> Figure:
    """The bound on the chance of surviving one random labelling, against the length."""
    fig, ax = style.figure(height=3.2)
    for (name, (lengths, chances)), dashes in zip(curves.items(), cycle(("-", "--", "-."))):
        ax.semilogy(lengths, chances, dashes, lw=2, label=name)
    ax.set(xlabel="length n", ylabel="chance of no error, at most", ylim=(1e-9, 3))
    ax.legend(loc="lower left")
    return fig


@style.styled
def trap(mismatches: NDArray, accepted: Mapping[str, NDArray]) -> Figure:
    """The share of words that each model accepts, by how many mirror pairs differ."""
    fig, ax = style.figure()
    counts = np.arange(mismatches.max() + 1)
    ax.axvspan(-0.5, 1.5, color=style.PALE, lw=0)
    ax.text(0.5, 106, "tested", ha="center", weight="bold")
    ax.text((counts[-1] + 2) / 2, 106, "untested: should be 0", ha="center", weight="bold")
    looks = zip(accepted.items(), (-0.19, 0.19), (style.PURPLE, style.SKY), ("//", ""), strict=True)
    for (name, answers), offset, colour, hatch in looks:
        shares = [100 * answers[mismatches == count].mean() for count in counts]
        ax.bar(counts + offset, shares, 0.38, color=colour, hatch=hatch, label=name)
    ax.set(xticks=counts, xlim=(-0.5, counts[-1] + 0.5), ylim=(0, 116))
    ax.set(xlabel="mirror pairs that differ", ylabel="words accepted, %")
    ax.legend(loc="upper right", bbox_to_anchor=(1, 0.88))
    return fig
