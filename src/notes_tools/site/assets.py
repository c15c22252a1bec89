"""What each web page loads: the book's own style, and none of the scripts that it does not use."""

import html
import json
import re
from pathlib import Path
from typing import Any

from fontTools import subset
from fontTools.ttLib import TTFont
from sphinx.application import Sphinx
from sphinx.config import Config

HERE = Path(__file__).parent
STYLES = ["notes", "statements", "cells", "displays", "places", "overflow", "print"]
SCRIPTS = ["maths", "explorers", "previews", "overflow", "enlarge", "drawers", "print"]
OCCASIONAL = {"<word-board": "boards", 'class="result-map"': "map"}  # by the markup that needs them

UNUSED = re.compile(
    "thebe|togglebutton|toggleHint|toggleOpen|design-tabs"
    r"|fontawesome\.js"  # half a megabyte compressed; write_icon_font takes its place
    r"|searchtools|searchindex|language_data",  # only the search page searches
    re.IGNORECASE,
)

ROOT_PAGE = """<!DOCTYPE html>
<meta charset="utf-8">
<link rel="icon" href="_static/favicon.svg">
<meta http-equiv="refresh" content="0; url={page}">
<title>{title}</title>
<a href="{page}">{title}</a>
"""


def add_folders(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, str(HERE / "static")]
    config.templates_path = [*config.templates_path, str(HERE / "templates")]


def drop_unused_files(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    def used(asset: Any) -> bool:
        return not UNUSED.search(f"{asset.filename} {asset.attributes.get('body', '')}")

    def without_unused_scripts(markup: str) -> str:
        script = r"<script[^>]*></script>"
        return re.sub(script, lambda tag: "" if UNUSED.search(tag[0]) else tag[0], markup)

    context["without_unused_scripts"] = without_unused_scripts
    for kind in ("script_files", "css_files"):
        context[kind][:] = filter(used, context[kind])


def add_files_for_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    for markup, stem in OCCASIONAL.items():
        if markup in context.get("body", ""):
            app.add_css_file(f"{stem}.css", priority=900)
            app.add_js_file(f"{stem}.js", loading_method="defer")


def provide_mathjax(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Sphinx loads MathJax only on a page whose source has maths. maths.js may need it on any."""
    if name in ("genindex", "search") or 'class="math' in context.get("body", ""):
        app.env.domaindata["math"]["has_equations"][name] = True
    settings = json.dumps(app.config.mathjax3_config or {})
    context["mathjax"] = {"path": app.config.mathjax_path, "config": settings}


def escape_printed_title(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """The theme repeats a page's title for printouts, and would read it as HTML."""
    context["pagetitle"] = html.escape(context.get("pagetitle", ""))


def write_icon_font(app: Sphinx, error: Exception | None) -> None:
    """Cut the theme's icon font down to the icons that the pages, scripts and styles name."""
    if error or app.builder.format != "html":
        return
    site, static = Path(app.outdir), Path(app.outdir, "_static")
    users = [*site.rglob("*.html"), *static.glob("scripts/*-theme.js")]
    names = {name for file in users for name in re.findall(r"fa-[a-z-]+", _read(file))}
    styles = "".join(map(_read, static.glob("styles/*.css")))
    icons = {ord(icon) for icon in re.findall("[\ue000-\uf8ff]", styles)}
    for selector, code in re.findall(r'(?<=\})([^{}]*)\{content:"\\([0-9a-f]+)"', styles):
        named = set(re.findall(r"fa-[a-z0-9-]+", selector))
        if not named or named & names:
            icons.add(int(code, 16))
    font = TTFont(next(static.rglob("fa-solid-900.ttf")), recalcTimestamp=False)
    subsetter = subset.Subsetter()
    subsetter.populate(unicodes=icons)
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(static / "icons.woff")


def write_root_page(app: Sphinx, error: Exception | None) -> None:
    """Jupyter Book's own redirect names no icon, so browsers ask for one outside the site."""
    if error or app.builder.name != "html" or app.config.root_doc == "index":
        return
    page, title = html.escape(f"{app.config.root_doc}.html"), html.escape(app.config.html_title)
    text = ROOT_PAGE.format(page=page, title=title)
    Path(app.outdir, "index.html").write_text(text, encoding="utf-8")


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.githubpages")  # or GitHub would not serve _static
    app.connect("config-inited", add_folders)
    app.connect("html-page-context", drop_unused_files, priority=900)
    app.connect("html-page-context", escape_printed_title, priority=900)
    app.connect("build-finished", write_icon_font)
    app.connect("build-finished", write_root_page)
    app.connect("html-page-context", provide_mathjax, priority=400)  # before Sphinx decides
    app.connect("html-page-context", add_files_for_page)
    for name in STYLES:
        app.add_css_file(f"{name}.css", priority=900)
    for name in SCRIPTS:
        app.add_js_file(f"{name}.js", loading_method="defer")
