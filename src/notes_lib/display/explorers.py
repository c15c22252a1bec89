"""Explorers: live widgets under a kernel, and the same frames drawn in advance for the site."""

from __future__ import annotations

import html
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from notes_lib import runtime
from notes_lib.display import pictures, text
from notes_lib.display.controls import Control, Slider
from notes_lib.display.output import FRAMES_FORMAT, SITE_FORMAT, publish, view_of
from notes_lib.runtime import mode, refuse_above

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FRAMES = 200

# A widget dies with its kernel, and JupyterLab then shows an error in its place. So the next output
# is a still picture, and these rules show exactly one of the two. Other editors show the widget.
STILL_STYLE = """<style>
.notes-still,
.jp-OutputArea-child:has(.widget-vbox) + .jp-OutputArea-child:has(.notes-still),
.jp-OutputArea-child:not(:has(.widget-vbox)):has(+ .jp-OutputArea-child .notes-still) {
  display: none;
}
.jp-OutputArea-child .notes-still { display: block; }
</style>"""

Draw = Callable[..., tuple["Figure", str]]
Position = Sequence[int]  # for each control, the index of its value


def explore(draw: Draw, /, *, caption: str, **controls: Control) -> None:
    """Display a figure with one or two controls.

    `draw` takes each control's value by name. It returns the figure and a sentence that says what
    the figure shows.

    >>> from matplotlib.figure import Figure
    >>> from notes_lib.display import Slider
    >>> def draw(n):
    ...     return Figure(), f"There are {2**n} words."
    >>> explore(draw, caption="Raise $n$.", n=Slider(range(1, 9), label="Length n", value=3))
    Explorer: Raise $n$.
    At n = 3: There are 8 words.
    """
    explorer = _Explorer(draw, text.checked(caption, "caption"), controls)
    figure, sentence = explorer.frame(explorer.start)
    plain = f"Explorer: {explorer.caption}\nAt {explorer.name(explorer.start)}: {sentence}"
    formats: dict[str, Any] = {}
    if mode() == "site":
        formats[SITE_FORMAT] = _for_site(explorer)
    elif mode() == "check":
        pictures.render(figure, pictures.PIXELS_PER_INCH)
        formats[FRAMES_FORMAT] = [
            f"{explorer.name(at)}: {explorer.frame(at)[1]}" for at in explorer.positions()
        ]
    elif runtime.page:
        drawing = {"first": (figure, sentence), "frame": explorer.frame}
        formats[SITE_FORMAT] = {**_description(explorer), **drawing}
    elif runtime.shell():
        picture = pictures.live_picture(figure, sentence)
        publish(plain, view_of(_widget(explorer, picture, sentence)))
        publish("", {"text/html": _still(explorer, picture, sentence)})
        return
    publish(plain, formats)


@dataclass
class _Explorer:
    draw: Draw
    caption: str
    controls: dict[str, Control]

    def __post_init__(self) -> None:
        for name, control in self.controls.items():
            if not isinstance(control, Control):
                raise ValueError(f"{name} must be a Slider or a Choice, not {control!r}")
        if len(self.controls) not in (1, 2):
            raise ValueError(f"an explorer has one or two controls, not {len(self.controls)}")
        self.start = tuple(control.start for control in self.controls.values())

    def positions(self) -> list[Position]:
        """Every position of the controls, with the last control moving fastest."""
        sizes = [len(control.values) for control in self.controls.values()]
        refuse_above(MAX_FRAMES, math.prod(sizes), "frames to draw in advance")
        return list(itertools.product(*map(range, sizes)))

    def name(self, position: Position) -> str:
        """The controls' values as text, such as "n = 3, base = 2"."""
        settings = zip(self.controls.items(), position, strict=True)
        return ", ".join(f"{name} = {control.names[i]}" for (name, control), i in settings)

    def frame(self, position: Position) -> tuple[Figure, str]:
        """Draw the figure for one position of the controls, and give it with its sentence."""
        settings = zip(self.controls.items(), position, strict=True)
        try:
            result = self.draw(**{name: control.values[i] for (name, control), i in settings})
        except Exception as error:
            error.add_note(f"while drawing the frame {self.name(position)}")
            raise
        if not (isinstance(result, tuple) and len(result) == 2 and pictures.is_figure(result[0])):
            raise ValueError("draw must return a pair: a matplotlib Figure and a sentence")
        return result[0], text.checked(result[1], "the sentence that draw returns")


def _description(explorer: _Explorer) -> dict[str, Any]:
    """Describe the explorer's caption and controls, as the website needs them."""
    return {
        "kind": "explorer",
        "caption": explorer.caption,
        "controls": [
            {"slider": isinstance(c, Slider), "label": c.label, "names": c.names, "start": c.start}
            for c in explorer.controls.values()
        ],
    }


def _for_site(explorer: _Explorer) -> dict[str, Any]:
    """Describe the explorer with all its frames drawn. Only the first gets files to download."""
    positions = explorer.positions()
    frames = []
    for position in positions:
        figure, sentence = explorer.frame(position)
        picture = pictures.site_picture(figure, sentence, vector=position == explorer.start)
        frames.append({"sentence": sentence, "picture": picture})
    return {**_description(explorer), "start": positions.index(explorer.start), "frames": frames}


def _still(explorer: _Explorer, picture: str, sentence: str) -> str:
    """The first frame as HTML, which stands in for the widget when its kernel has gone."""
    parts = [
        "<p><em>This is the explorer's first frame. For its controls, run the cells up to this "
        "one.</em></p>",
        pictures.live_caption(explorer.caption),
        picture,
        pictures.live_caption(sentence),
    ]
    return f'<div class="notes-still">{"".join(parts)}</div>{STILL_STYLE}'


def _widget(explorer: _Explorer, first_picture: str, sentence: str) -> Any:
    """The explorer as a widget, which draws a new frame whenever a control moves."""
    import ipywidgets  # only here, so that the site's build creates no widget

    inputs = []
    rows = []
    for control in explorer.controls.values():
        options = [text.as_plain(name) for name in control.names]
        if isinstance(control, Slider):
            widget = ipywidgets.SelectionSlider(options=options, index=control.start)
            widget.layout.width = "420px"
        else:
            widget = ipywidgets.ToggleButtons(options=options, index=control.start)
            widget.style.button_width = "auto"
        inputs.append(widget)
        rows.append(ipywidgets.HBox([ipywidgets.HTMLMath(text.as_html(control.label)), widget]))
    picture = ipywidgets.HTML(first_picture)
    said = ipywidgets.HTMLMath(pictures.live_caption(sentence))

    def redraw(_change: object) -> None:
        try:
            figure, sentence = explorer.frame([widget.index for widget in inputs])
            picture.value = pictures.live_picture(figure, sentence)
            said.value = pictures.live_caption(sentence)
        except Exception as error:
            # JupyterLab hides a callback's traceback in its log, so say it where the reader looks.
            picture.value = f"<pre>{html.escape(f'{type(error).__name__}: {error}')}</pre>"
            said.value = ""
            raise

    for widget in inputs:
        widget.observe(redraw, "index")
    caption = ipywidgets.HTMLMath(pictures.live_caption(explorer.caption))
    return ipywidgets.VBox([caption, *rows, picture, said])
