"""Hand Sphinx each chapter with fresh outputs. Chapters run in parallel, and only if they must."""

from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from notes_lib.display.output import SITE_FORMAT
from notes_tools.site import displays, folding, kernel
from notes_tools.site.cache import OutputCache
from notes_tools.site.messages import LINES_PER_CELL

UNEXECUTED_FOLDER = "problem-sets"  # their cells fail until a student has answered them


class ChapterError(SphinxError):
    category = "A chapter failed"


class Chapters:
    """The two steps of one build, which share a cache."""

    def run_outdated(self, app: Sphinx, env: BuildEnvironment, *_: object) -> list[str]:
        """Fill the cache, and name the pages that were last read with other outputs."""
        paths = {name: Path(env.doc2path(name)) for name in sorted(env.found_docs)}
        self.paths = {
            name: path
            for name, path in paths.items()
            if path.suffix == ".ipynb" and path.parent.name != UNEXECUTED_FOLDER
        }
        try:
            self.cache = OutputCache(Path(app.doctreedir).parent / "outputs", self.paths.values())
            count = len(self.cache.missing())
            for done, path in enumerate(self.cache.fill(), start=1):
                print(f"Ran {path.name} ({done} of {count})", flush=True)  # also in a quiet build
        except ValueError as error:
            raise ChapterError(str(error)) from None
        return [
            name
            for name, path in self.paths.items()
            if env.metadata[name].get("outputs") != self.cache.keys[path]
        ]

    def insert_outputs(self, app: Sphinx, name: str, source: list[str]) -> None:
        """Replace a chapter's source by its executed notebook, with the cells folded."""
        if name not in self.paths:
            return
        notebook = self.cache.executed(self.paths[name])
        opening = next(iter(kernel.code_cells(notebook)), None)
        parts = []
        for number, cell in enumerate(notebook.cells, start=1):
            pieces = folding.folded(cell, cell is opening) if cell.cell_type == "code" else [cell]
            parts += [(number, piece) for piece in pieces]
        notebook.cells = [part for _, part in parts]
        # So that a message counts the cells as the author's file has them.
        notebook.metadata.source_map = [number * LINES_PER_CELL for number, _ in parts]
        for cell in kernel.code_cells(notebook):
            for output in cell.outputs:
                if SITE_FORMAT in output.get("data", {}):
                    output.data = {"text/markdown": displays.as_markdown(output.data[SITE_FORMAT])}
        app.env.metadata[name]["outputs"] = self.cache.keys[self.paths[name]]
        source[0] = nbformat.writes(notebook)


def setup(app: Sphinx) -> None:
    chapters = Chapters()
    app.connect("env-get-outdated", chapters.run_outdated)
    app.connect("source-read", chapters.insert_outputs)
    app.setup_extension("notes_tools.site.runner.pages")
