"""The figure on the front page."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from notes_lib.display import style


@style.styled
def neuron_bars(sizes: Mapping[str, tuple[int, int]]) -> Figure:
    """For each task, the neurons that are proved necessary and the neurons that are enough."""
    fig, ax = style.figure(height=2.6)
    needed, enough = zip(*sizes.values(), strict=True)
    ax.barh(list(sizes), needed, 0.6, color=style.INK, label="proved necessary", zorder=2)
    bars = ax.barh(list(sizes), enough, 0.6, color=style.PALE, ec=style.INK, label="proved enough")
    labels = [f"{low:,}" if low == high else f"{low:,} to {high:,}" for low, high in sizes.values()]
    ax.bar_label(bars, labels, padding=4)
    ax.set(xscale="log", xlim=(1, 2e10), xlabel="neurons")
    ax.set_xticks([1, 100, 10**4, 10**6], ["1", "100", "10,000", "1,000,000"])
    ax.minorticks_off()
    ax.invert_yaxis()
    ax.legend(loc="upper right", borderaxespad=0)
    return fig
