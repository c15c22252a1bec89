"""Cut from each page what a link to one of its places shows. previews.js loads it when asked."""

import copy
import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

from notes_tools.site.places import PREVIEWED, places_on

LEFT_OUT = "details, .headerlink, .controls, .frame[hidden]"


def excerpt(home: Tag) -> str:
    """A place's markup, without its solutions and controls. For a term, the whole paragraph."""
    is_term = home.name in ("em", "strong")
    if is_term and home.parent:
        home = home.parent
    part = copy.copy(home)
    for unwanted in part.select(LEFT_OUT):
        unwanted.extract()
    for tag in [part, *part.select("[id]")]:
        tag.attrs.pop("id", None)
    if part.name == "li":
        part.name = "div"
    return str(part)


def write_previews(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Write beside a page a file with the excerpt of each of its previewed places.

    It is a script, not JSON: a page opened from a folder may load scripts but may not fetch.
    """
    if not doctree:  # a page that Sphinx makes up, such as the index
        return
    anchors = [place.anchor for place in places_on(app.env, name) if place.kind in PREVIEWED]
    if not anchors:
        return
    page = BeautifulSoup(context["body"], "html.parser")
    homes = {tag["id"]: tag for tag in page.find_all(id=True)}
    excerpts = {anchor: excerpt(homes[anchor]) for anchor in anchors if anchor in homes}
    file = Path(app.outdir, f"{name}.previews.js")
    file.parent.mkdir(parents=True, exist_ok=True)
    script = f"document.currentScript.previews = {json.dumps(excerpts)};"
    file.write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", write_previews)
