"""Tell each notebook's web page what its cells are, and where Python is."""

import json
import posixpath
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util.typing import ExtensionMetadata

from notes_tools.site import vendor
from notes_tools.site.chapter_modules import modules_in
from notes_tools.site.folding import PART
from notes_tools.site.runner import drawing_wheels, python_files

RECORD = "runner"  # the entry in a page's metadata
SCRIPTS = ("run.keys.js", "run.moved.js", "run.texts.js", "run.plain.js", "run.js")


class RuntimeFailure(SphinxError):
    category = "The in-page runner could not be built"


def mark_cells(app: Sphinx, name: str, source: list[str]) -> None:
    """Give each cell that a reader may change a class, by which the page's script finds it."""
    if Path(app.env.doc2path(name)).suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], as_version=4)
    cells: list[dict[str, Any]] = []
    order = []
    for number, cell in enumerate(notebook.cells):
        part = cell.metadata.pop(PART, {})
        order.append(part.get("of") or cell.get("id") or f"cell-{number}")
        if cell.get("id") == "score-heading":  # a page saves as the reader types
            cell.source = cell.source.replace("Save the notebook, and run", "Run")
        if cell.cell_type == "code" or cell.metadata.get("nbgrader", {}).get("solution"):
            cells.append(_description(cell, order[-1], part.get("role", "")))
            _mark(cell, f"run-{len(cells) - 1}")
    if any(not cell.get("hidden") for cell in cells):
        is_set = any("nbgrader" in cell.metadata for cell in notebook.cells)
        page = {"name": name, "cells": cells, "isProblemSet": is_set}
        app.env.metadata[name][RECORD] = {**page, "order": order if is_set else []}
    source[0] = nbformat.writes(notebook)


def _description(cell: NotebookNode, whole: str, role: str) -> dict[str, Any]:
    """Describe a cell to the page. `whole` is the id of the cell that it was cut from."""
    tags = cell.metadata.get("tags", [])
    grading = cell.metadata.get("nbgrader", {})
    flags = {
        "hidden": "remove-input" in tags or "remove-cell" in tags,
        "mayFail": "raises-exception" in tags,
        "standsAlone": "stands-alone" in tags,
        "locked": grading.get("locked") or cell.metadata.get("editable") is False,
        "isAnswer": grading.get("solution"),
        "isCheck": grading.get("grade") and not grading.get("solution"),
    }
    described = {"id": whole, "role": role, "type": cell.cell_type, "source": cell.source}
    return described | {flag: True for flag, value in flags.items() if value}


def _mark(cell: NotebookNode, tag: str) -> None:
    """Give the cell's element a class: by a tag if it is code, and else by a container."""
    if cell.cell_type == "code":
        cell.metadata["tags"] = [*cell.metadata.get("tags", []), tag]
    else:
        fence = "`" * 9  # longer than any inside
        cell.source = f"{fence}{{container}} written tag-{tag}\n{cell.source}\n{fence}"


def write_runtime(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Put Python into the site, and name the pages that were last written for another runtime."""
    pages = [name for name in env.found_docs if RECORD in env.metadata[name]]
    if app.builder.name != "html" or not pages:
        return []
    before = getattr(env, "runner_manifest", None)
    manifest = None
    try:
        homes = sorted(set(map(posixpath.dirname, pages)))
        modules = {home: modules_in(Path(app.srcdir, home)) for home in homes}
        drawing = drawing_wheels.find(drawing_wheels.settle(""))
        manifest = python_files.write(Path(app.outdir), drawing, modules)
    except vendor.Unreachable as error:
        python_files.remove(Path(app.outdir))
        print(f"The site will have no Run buttons, since {error}", flush=True)
        print("Build it again when this machine is online.", flush=True)
    except ValueError as error:
        raise RuntimeFailure(str(error)) from None
    env.runner_manifest = manifest  # type: ignore[attr-defined]
    return pages if manifest != before else []


def add_runner(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Give a notebook's page the description of its cells, and the scripts that run them."""
    page = app.env.metadata.get(name, {}).get(RECORD)
    manifest = getattr(app.env, "runner_manifest", None)
    if page and manifest:
        runtime = dict(manifest)
        own_modules = runtime.pop("modules")[posixpath.dirname(name)]
        runtime["atStart"] = [*runtime["atStart"], own_modules]
        data = json.dumps({**page, "runtime": runtime}, separators=(",", ":"))
        body = data.replace("<", "\\u003c")  # so that no cell's text can end the element
        app.add_js_file(None, body=body, type="application/json", id="runner-page")
        for script in SCRIPTS:  # ahead of MathJax, which is large, and of the theme's shortcuts
            app.add_js_file(script, loading_method="defer", priority=100)
        app.add_css_file("run.css", priority=910)


def add_folder(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, str(Path(__file__).with_name("static"))]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", add_folder)
    app.connect("source-read", mark_cells, priority=900)  # after the cells have been folded
    app.connect("env-updated", write_runtime)
    # After the filter for unused scripts, which would search the cells' text for their names.
    app.connect("html-page-context", add_runner, priority=950)
    return {"env_version": 3, "parallel_read_safe": False, "parallel_write_safe": True}
