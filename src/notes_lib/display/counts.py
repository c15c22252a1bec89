"""The picture of how many words a model gets wrong."""

from __future__ import annotations

from collections.abc import Iterable
from math import log10
from typing import TYPE_CHECKING, Any

from notes_lib.display import style
from notes_lib.verification.tally import Counts
from notes_lib.verification.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LABELS = 10  # of answers


@style.styled
def draw_counts(verdict: Verdict) -> Figure:
    """Draw, for each answer of the task, its words and the proved bounds on the wrong ones.

    The verdict is best made with `count=True`. The scale is logarithmic, since errors may be rare.

    >>> from notes_lib import palindrome_transformer, verify
    >>> verdict = verify(palindrome_transformer(6), lambda word: word[0] == 1, count=True)
    >>> [label.get_text() for label in draw_counts(verdict).axes[0].get_yticklabels()]
    ['reject', 'accept']
    """
    if not isinstance(verdict, Verdict) or not verdict.counts:
        raise ValueError("draw_counts takes the verdict of verify(T, task, count=True)")
    counts = verdict.counts.values()
    rows = range(len(counts))
    fig, ax = style.figure(height=min(2 + 0.4 * len(rows), 6))
    powers = int(log10(max(map(sum, counts)))) + 1
    stride = 1 + powers // 7
    zero = -stride  # no words at all are drawn one tick to the left of one word

    def mark(label: str, words: Iterable[int], marker: str, **look: Any) -> list[float]:
        places = [log10(number) if number else zero for number in words]
        ax.plot(places, rows, marker, label=label, ms=min(9, 3 + 60 / len(rows)), **look)
        return places

    if None not in verdict.counts:  # or else more words may have each answer
        mark("all", map(sum, counts), "|", color=style.INK, mew=2, zorder=3)
    least = mark("proved wrong", (c.wrong for c in counts), "o", color=style.PURPLE)
    if any(c.open for c in counts):
        possible = _most_wrong(verdict.counts)
        most = mark("perhaps wrong", possible, "o", color=style.PURPLE, mfc="white", zorder=1.5)
        ax.hlines(rows, least, most, color=style.PURPLE, zorder=1)
    step = 1 + (len(rows) - 1) // MOST_LABELS
    ax.set_yticks(rows[::step], list(map(_name, verdict.counts))[::step])
    ticks = range(0, powers + 1, stride)
    ax.set_xticks([zero, *ticks], ["0", *(f"$10^{{{power}}}$" for power in ticks)])
    ax.grid(color=style.PALE)
    ax.set(xlabel="words", ylabel="the task's answer", axisbelow=True)
    ax.set(xlim=(1.3 * zero, powers + 0.3 * stride), ylim=(len(rows) - 0.4, -0.6))
    fig.legend(ncols=3, loc="outside upper center", columnspacing=1, handletextpad=0)
    return fig


def _most_wrong(counts: dict[int | None, Counts]) -> list[int]:
    """For each answer, how many words may be wrong. A word that is not listed may have any."""
    unlisted = counts[None].open if None in counts else 0
    return [c.wrong + c.open + (0 if a is None else unlisted) for a, c in counts.items()]


def _name(answer: int | None) -> str:
    if answer is None:
        return "not known"
    if isinstance(answer, bool):
        return "accept" if answer else "reject"
    return str(answer)
