"""Turn a figure into a picture with a caption. Matplotlib is imported only when there is one."""

from __future__ import annotations

import base64
import html
import io
import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from notes_lib import runtime
from notes_lib.display import text
from notes_lib.display.output import SITE_FORMAT, publish
from notes_lib.runtime import mode

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL import Image

PIXELS_PER_INCH = 100  # the size on the page
SITE_DPI = 200  # twice that, to be sharp on a phone and in print
LIVE_DPI = 150  # a live explorer trades some sharpness for speed


def show(figure: Figure, *, caption: str, alt: str) -> None:
    """Display a figure. The caption says what to see, and the alt text what is drawn.

    >>> from matplotlib.figure import Figure
    >>> show(Figure(), caption="Nothing happens at $n = 0$.", alt="A blank figure.")
    Figure: Nothing happens at $n = 0$.
    """
    caption = text.checked(caption, "caption")
    alt = text.checked(alt, "alt")
    if not is_figure(figure):
        raise ValueError(f"show needs a matplotlib Figure, not {type(figure).__name__}")
    formats: dict[str, object] = {}
    if mode() == "site":
        picture = site_picture(figure, alt, vector=True)
        formats[SITE_FORMAT] = {"kind": "figure", "caption": caption, "picture": picture}
    elif runtime.page:
        formats[SITE_FORMAT] = {"kind": "figure", "caption": caption, "figure": figure, "alt": alt}
    elif mode() == "live":
        formats["text/html"] = live_picture(figure, alt) + live_caption(caption)
    else:
        render(figure, PIXELS_PER_INCH)  # some mistakes, such as bad mathtext, only show now
    publish(f"Figure: {caption}", formats)


def is_figure(value: object) -> bool:
    from matplotlib.figure import Figure

    return isinstance(value, Figure)


def show_bare_figures(shell: Any) -> None:
    """Let a cell that ends with a figure show it. IPython does so only once pyplot has drawn."""

    def png(figure: Figure) -> tuple[str, dict[str, int]]:
        return live_png(figure), {"width": size_on_page(figure)[0]}

    formatter = shell.display_formatter.formatters["image/png"]
    formatter.for_type_by_name("matplotlib.figure", "Figure", png)


def size_on_page(figure: Figure) -> list[int]:
    return [round(inches * PIXELS_PER_INCH) for inches in figure.get_size_inches()]


def render(figure: Figure, dpi: int) -> Image.Image:
    """The figure's pixels. Unlike savefig, this draws the figure only once."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    if figure.canvas.manager is not None:
        from matplotlib import pyplot  # loaded already: it made this figure

        pyplot.close(figure)  # or the notebook would show it a second time
    original_dpi = figure.dpi
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(dpi)
    try:
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    finally:
        figure.set_dpi(original_dpi)


def site_picture(figure: Figure, alt: str, vector: bool = False) -> dict[str, object]:
    """A small, sharp PNG with its size on the page, and if asked the files to download."""
    width, height = size_on_page(figure)
    png = _base64_png(_with_palette(render(figure, SITE_DPI)), compress_level=7)
    files = {"vector": _vector_files(figure)} if vector else {}
    return {"png": png, "width": width, "height": height, "alt": text.as_plain(alt), **files}


def live_png(figure: Figure) -> str:
    """A PNG in base64 that is quick to make."""
    return _base64_png(render(figure, LIVE_DPI), compress_level=1)


def live_picture(figure: Figure, alt: str) -> str:
    """An <img> element for a notebook."""
    png = live_png(figure)
    return (
        f'<img src="data:image/png;base64,{png}" alt="{html.escape(text.as_plain(alt))}" '
        f'width="{size_on_page(figure)[0]}" style="max-width: 100%">'
    )


def live_caption(caption: str) -> str:
    return f'<p style="max-width: 640px; line-height: 1.5">{text.as_html(caption)}</p>'


def _vector_files(figure: Figure) -> dict[str, str]:
    """The figure as PDF and SVG in base64, the same on every run.

    The PDF has Type 42 fonts, since publishers refuse the default Type 3.
    """
    import matplotlib

    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on the dates in TeX's fonts
    files = {}
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "notes"}):
        for kind, date in [("pdf", "CreationDate"), ("svg", "Date")]:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=SITE_DPI, metadata={date: None})
            files[kind] = base64.b64encode(buffer.getvalue()).decode("ascii")
    return files


def _with_palette(image: Image.Image) -> Image.Image:
    """Keep 256 colours, which makes the file about a third of the size.

    Pillow's own quantisers merge the neighbouring shades of a heat map, and tint the white.
    """
    from PIL import Image

    counted = sorted(image.getcolors(image.width * image.height) or [], reverse=True)
    colours = np.array([colour for _, colour in counted], dtype=np.int32)
    distance = np.full(len(colours), np.inf)  # from each colour to the nearest one that is kept
    nearest = np.zeros(len(colours), dtype=np.uint8)
    kept = []
    for slot in range(min(256, len(colours))):
        # First the commonest colours, then each time the colour that is worst served.
        kept.append(colours[slot if slot < 64 else distance.argmax()])
        to_new = ((colours - kept[-1]) ** 2).sum(axis=1)
        nearest[to_new < distance] = slot
        distance = np.minimum(distance, to_new)
    slots = np.zeros((256, 256, 256), dtype=np.uint8)
    slots[tuple(colours.T)] = nearest
    small = Image.fromarray(slots[tuple(np.moveaxis(np.asarray(image), 2, 0))])
    small.putpalette(np.ravel(kept).tolist())
    return small


def _base64_png(image: Image.Image, compress_level: int) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=compress_level)
    return base64.b64encode(buffer.getvalue()).decode("ascii")
