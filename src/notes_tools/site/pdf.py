"""Rearrange the book for print: parts, open proofs and exercises, and no folded code."""

from pathlib import Path

import matplotlib
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import texescape

from notes_tools.site.elements import latex

STYLE = Path(__file__).parent / "templates" / "notes.sty"
# Matplotlib brings these fonts along, so the PDF needs no more from the system than Sphinx does.
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
FONT_FILES = ["Sans", "SansMono", "SansMono-Bold", "SansMono-Oblique", "SansMono-BoldOblique"]


class ArrangeForPrint(SphinxPostTransform):
    default_priority = 500
    formats = ("latex",)

    def run(self, **_: object) -> None:
        self.drop_folded_code()
        self.unbox_long_admonitions()
        self.run_in_dropdown_titles()
        self.drop_empty_paragraphs()
        self.flatten_front_page()
        self.add_parts()

    def drop_folded_code(self) -> None:
        for part in list(self.document.findall(nodes.container)):
            if "cell_input" in part["classes"] and "tag_hide-input" in part.parent["classes"]:
                part.parent.remove(part)

    def unbox_long_admonitions(self) -> None:
        """Take each proof and exercise out of its box, and set it under a small heading."""
        for box in list(self.document.findall(nodes.admonition)):
            if {"proof", "exercise"} & set(box["classes"]):
                title, *body = box.children
                box.replace_self(nodes.container("", nodes.rubric("", "", *title.children), *body))

    def run_in_dropdown_titles(self) -> None:
        """Start a hint or a solution with its name in bold, and not with a heading."""
        for part in self.document.findall(nodes.container):
            if part.get("design_component") == "dropdown" and part["has_title"]:
                title = part.pop(0)
                if not isinstance(part[0], nodes.paragraph):
                    part.insert(0, nodes.paragraph())
                part[0][:0] = [nodes.strong("", f"{title.astext()}."), nodes.Text(" ")]

    def drop_empty_paragraphs(self) -> None:
        """Remove the empty paragraphs in tables, which would make an empty cell two lines high."""
        for paragraph in list(self.document.findall(nodes.paragraph)):
            if not paragraph.children and isinstance(paragraph.parent, nodes.entry):
                paragraph.parent.remove(paragraph)

    def flatten_front_page(self) -> None:
        """Turn the front page's sections into text under small headings, or each is a chapter."""
        front_page = self.document.next_node(nodes.section)
        for section in [child for child in front_page if isinstance(child, nodes.section)]:
            title, *body = section.children
            section.replace_self([nodes.rubric("", "", *title.children), *body])

    def add_parts(self) -> None:
        """Start a LaTeX part at the first page under each caption of _toc.yml."""
        trees = self.env.tocs[self.config.root_doc].findall(addnodes.toctree)
        captions = {tree["includefiles"][0]: tree["caption"] for tree in trees if tree["caption"]}
        for page in list(self.document.findall(addnodes.start_of_file)):
            if caption := captions.get(page["docname"]):
                heading = [latex(r"\part{"), nodes.inline("", caption), latex("}")]
                page.insert(0, nodes.container("", *heading))


def add_style(app: Sphinx, config: Config) -> None:
    """Have Sphinx copy our LaTeX style and its fonts to the folder where the PDF is typeset."""
    fonts = [FONTS / f"DejaVu{name}.ttf" for name in FONT_FILES]
    config.latex_additional_files = [*config.latex_additional_files, *map(str, [STYLE, *fonts])]


def escape_title(app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
    """Escape the book's title for LaTeX. Jupyter Book hands it over with any & or % as it is."""
    texescape.init()
    title = texescape.escape(app.config.html_title, app.config.latex_engine)
    app.config.latex_documents = [
        tuple(title if part == app.config.html_title else part for part in document)
        for document in app.config.latex_documents
    ]


def setup(app: Sphinx) -> None:
    app.connect("config-inited", add_style)
    app.connect("env-before-read-docs", escape_title)
    app.add_post_transform(ArrangeForPrint)
