"""Add the decks to a build of the website, and link to them from its pages."""

import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from notes_tools.site import cutting, vendor
from notes_tools.site.contents import chapter_number, read_book
from notes_tools.site.slides.decks import FOLDER, HERE, write_decks


class DeckFailure(SphinxError):
    category = "The slides could not be built"


def _chapters(env: BuildEnvironment) -> list[str]:
    return sorted(page for page in env.found_docs if chapter_number(page))


def _decks(env: BuildEnvironment) -> dict[Path, str]:
    """Return the file and the text of each deck, as `find_decks` last settled them."""
    return getattr(env, "decks", {})


def find_decks(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Settle which decks there will be, and name the pages whose link to them is out of date."""
    if app.builder.name != "html":
        return []
    try:
        decks = cutting.decks(read_book(Path(app.srcdir)))
        if decks:
            vendor.npm_packages(HERE)
    except vendor.Unreachable as error:
        decks = {}
        print(f"The site will have no slides, since {error}", flush=True)
        print("Build it again when this machine is online.", flush=True)
    except ValueError as error:
        raise DeckFailure(str(error)) from None
    changed = decks.keys() != _decks(env).keys()
    env.decks = decks  # type: ignore[attr-defined]
    return [env.config.root_doc, *_chapters(env)] if changed else []


def add_button(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add a Slides button to a chapter that has a deck. The front page's leads to all the decks."""
    decks = {source.stem for source in _decks(app.env)}
    deck = Path(name).name
    if name == app.config.root_doc and decks:
        deck = "index"
    elif not (chapter_number(name) and deck in decks):
        return
    button = {
        "type": "link",
        "url": context["pathto"](f"{FOLDER}/{deck}.html", resource=True),
        "text": "Slides",
        "label": "slides-button",
        "tooltip": "Slides for a lecture",
        "icon": "",
    }
    context["header_buttons"].insert(0, button)


def write(app: Sphinx, error: Exception | None) -> None:
    """Write the decks into the finished site. If there are none, remove any of an earlier build."""
    if error or app.builder.name != "html":
        return
    site = Path(app.outdir)
    sources = _decks(app.env)
    if not sources:
        if (site / FOLDER / "reveal").exists():
            shutil.rmtree(site / FOLDER)
        return
    try:
        write_decks(
            sources,
            site,
            _chapters(app.env),
            vendor.npm_packages(HERE) / "reveal.js",
            book_title=app.config.html_title,
            front_page=app.config.root_doc,
            mathjax=app.config.mathjax_path,
        )
    except ValueError as fault:
        raise DeckFailure(str(fault)) from None


def setup(app: Sphinx) -> None:
    app.connect("env-updated", find_decks)
    app.connect("html-page-context", add_button, priority=900)  # once the theme has its own
    app.connect("build-finished", write)
