"""What a page's download menu gives: the portable copy, and the library that it needs."""

import json
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from notes_tools.site.contents import read_book
from notes_tools.site.library_wheel import library_wheel
from notes_tools.site.portable import portable_text
from notes_tools.site.repository import WHEEL, Repository


def offer_library(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add the library's wheel to the download menu of a notebook's page."""
    if context.get("page_source_suffix") != ".ipynb":
        return
    button = {
        "type": "link",
        "url": context["pathto"](f"_sources/{WHEEL}", 1),
        "text": "Library",
        "tooltip": "Download notes_lib, which the notebook needs",
        "icon": "fas fa-code",
        "label": "download-library-button",
    }
    for group in context["header_buttons"]:
        if group.get("label") == "download-buttons":
            group["buttons"].append(button)


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    """Write the library's wheel, and put each page's portable copy in the place of its source."""
    if error or app.builder.name != "html":
        return
    book = read_book(Path(app.srcdir))
    folder = Path(app.outdir, "_sources")
    folder.mkdir(exist_ok=True)
    (folder / WHEEL).write_bytes(library_wheel())
    for page in book.pages:
        download = folder / page
        if not download.exists():  # the site does not show its sources
            continue
        try:
            text = portable_text(book, page, Repository(app.config.edition_url))
        except ValueError:  # reported when the page was read
            continue
        download.write_bytes(text.encode())
        # From disk a browser will neither save a linked file nor fetch it, but it runs a script.
        script = f"document.currentScript.contents = {json.dumps(text)};\n"
        download.with_name(f"{download.name}.js").write_bytes(script.encode())


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("html-page-context", offer_library, priority=900)
    app.connect("build-finished", write_downloads, priority=400)
    app.add_js_file("downloads.js", loading_method="defer")
    return {"parallel_read_safe": True, "parallel_write_safe": True}
