"""Fail the build on a formula that the reader's browser would show as an error."""

import json
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils import get_source_line
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from notes_tools.site import vendor

LOGGER = logging.getLogger(__name__)
SCRIPT = Path(__file__).with_name("typeset.cjs")
QUOTED_LENGTH = 40  # characters of a formula that a message quotes
REMEDY = (
    "Correct it. If your editor has a macro that MathJax lacks, define it earlier on the page, "
    r"as in $\newcommand{\R}{\mathbb R}$. A dollar sign is written \$"
)


class Formulas:
    """The formulas of the pages that this build has read, each with its line."""

    def __init__(self) -> None:
        self.pages: dict[str, dict[str, int | None]] = {}

    def collect(self, app: Sphinx, doctree: nodes.document) -> None:
        """Note each formula of the page just read, with the line where it first stands."""
        lines: dict[str, int | None] = {}
        for formula in doctree.findall(_is_formula):
            _, line = get_source_line(formula)
            lines.setdefault(_as_on_the_page(formula), line)
        self.pages[app.env.docname] = lines

    def check(self, app: Sphinx, env: BuildEnvironment) -> None:
        """Have MathJax set all the collected formulas, and warn of each that it cannot."""
        if not any(self.pages.values()):
            return
        pages = [list(lines) for lines in self.pages.values()]
        errors = _errors(pages, app.config.mathjax3_config or {})
        for (name, lines), of_page in zip(self.pages.items(), errors, strict=True):
            for (tex, line), error in zip(lines.items(), of_page, strict=True):
                if error:
                    start = " ".join(tex.split())[:QUOTED_LENGTH]
                    message = f"MathJax cannot set `{start}`: {error}. {REMEDY}"
                    LOGGER.warning(message, location=(name, line))


def _is_formula(node: nodes.Node) -> bool:
    return isinstance(node, nodes.math | nodes.math_block)


def _as_on_the_page(formula: nodes.Element) -> str:
    """Return the TeX that the browser gets: Sphinx puts a display of several lines into `split`."""
    tex = formula.astext()
    if isinstance(formula, nodes.math_block) and not formula.get("nowrap") and r"\\" in tex:
        return rf"\begin{{split}}{tex}\end{{split}}"
    return tex


def _errors(pages: list[list[str]], settings: dict[str, Any]) -> list[list[str]]:
    """Run MathJax under Node on each page's formulas, and return each one's error, if any."""
    mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax"
    with tempfile.TemporaryDirectory() as folder:
        formulas = Path(folder, "formulas.json")
        errors = Path(folder, "errors.json")
        formulas.write_text(json.dumps({"settings": settings, "pages": pages}))
        vendor.node([SCRIPT], MATHJAX=str(mathjax), FORMULAS=str(formulas), ERRORS=str(errors))
        return json.loads(errors.read_bytes())


def setup(app: Sphinx) -> None:
    formulas = Formulas()
    app.connect("doctree-read", formulas.collect)
    app.connect("env-updated", formulas.check)
