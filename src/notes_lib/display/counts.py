"""The picture of how many words a model gets wrong."""

from __future__ import annotations

from math import log10
from typing import TYPE_CHECKING, Any

from notes_lib.display import style
from notes_lib.verification.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROUND = -0.5  # the logarithm at which a bar starts, so that a single word shows
MOST_LABELS = 10


@style.styled
def draw_counts(verdict: Verdict) -> Figure:
    """Draw, for each answer of the task, its words and the proved bounds on the wrong ones.

    The verdict is best made with `count=True`. The scale is logarithmic, since errors may be rare.

    >>> from notes_lib import palindrome_transformer, verify
    >>> verdict = verify(palindrome_transformer(6), lambda word: word[0] == 1, count=True)
    >>> [label.get_text() for label in draw_counts(verdict).axes[0].get_xticklabels()]
    ['reject', 'accept']
    """
    from matplotlib.ticker import MaxNLocator

    if not isinstance(verdict, Verdict) or not verdict.counts:
        raise ValueError("draw_counts takes the verdict of verify(T, task, count=True)")
    counts = verdict.counts.values()
    fig, ax = style.figure()
    places = range(len(counts))

    def bars(label: str, words: list[int], **look: Any) -> None:
        heights = [log10(number) - GROUND if number else 0 for number in words]
        ax.bar(places, heights, bottom=GROUND, label=label, ec=style.GREY, lw=0.5, **look)

    bars("all", [sum(c) for c in counts], color=style.PALE)
    if any(c.open for c in counts):
        bars("perhaps wrong", [c.wrong + c.open for c in counts], color="white", hatch="///")
    bars("proved wrong", [c.wrong for c in counts], color=style.PURPLE)
    step = 1 + (len(counts) - 1) // MOST_LABELS
    ax.set_xticks(places[::step], list(map(_name, verdict.counts))[::step])
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_formatter("$10^{{{x:.0f}}}$")
    ax.set(xlabel="the task's answer", ylabel="words")
    ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
    return fig


def _name(answer: int | None) -> str:
    if answer is None:
        return "not known"
    if isinstance(answer, bool):
        return "accept" if answer else "reject"
    return str(answer)
