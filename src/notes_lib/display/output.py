"""How a display reaches its reader: one output, in several formats."""

from typing import Any

from notes_lib import runtime

# A description of the display, from which the book's build makes the web page and the PDF.
SITE_FORMAT = "application/vnd.notes-lib.site+json"
# What every frame of an explorer says. It is committed with the notebook, so nbval compares it.
FRAMES_FORMAT = "application/vnd.notes-lib.frames+json"
WIDGET_FORMAT = "application/vnd.jupyter.widget-view+json"


def view_of(widget: Any) -> dict[str, Any]:
    """The format that shows a widget. ipywidgets 7, which Colab has, has no method for it."""
    return {WIDGET_FORMAT: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}


def publish(plain: str, formats: dict[str, Any]) -> None:
    """Display the formats in a notebook or in the page. Anywhere else, print the plain text."""
    if runtime.page:
        runtime.page.publish(plain, formats.get(SITE_FORMAT))
    elif shell := runtime.shell():
        shell.display_pub.publish({"text/plain": plain, **formats})
    else:
        print(plain)
