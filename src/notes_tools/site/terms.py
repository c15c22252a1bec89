"""The index: the terms of terms.md, each at the place that defines it, and the statements."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish
from sphinx.transforms import SphinxTransform

from notes_tools.site.contents import TERMS, chapter_number
from notes_tools.site.elements import as_html, lineage
from notes_tools.site.places import Place, all_places, mark, places_on, slug

_ENTRY = re.compile(r'^- \[(?P<term>.+?)\]\((?P<file>\S+)(?: "(?P<words>.+)")?\)', re.MULTILINE)
_stem = SearchEnglish({}).stem


def listed_terms(file: Path) -> Iterator[tuple[str, str, str]]:
    """For each line `- [term](page "words")`: the term, the page's name and the page's words."""
    for entry in _ENTRY.finditer(file.read_text(encoding="utf-8")):
        yield entry["term"], PurePosixPath(entry["file"]).stem, entry["words"] or entry["term"]


def _stems(words: str) -> str:
    return " ".join(map(_stem, re.findall(r"\w+", words.casefold())))


class FindTerms(SphinxTransform):
    default_priority = 810  # when the other places are known

    def apply(self, **_: object) -> None:
        page = self.env.docname
        file = Path(self.env.doc2path(page)).with_name(TERMS)
        if not file.is_file():
            return
        self.env.note_dependency(str(file))
        for term, stem, words in listed_terms(file):
            if stem == PurePosixPath(page).name and (home := self.defining(_stems(words))):
                if "place" not in home:
                    mark(home, Place(page, slug(f"term {term}"), "term", term, term))
                    places_on(self.env, page).append(home["place"])
                home["place"].aliases.append(term)
                self.add_to_printed_index(home, term)

    def defining(self, stems: str) -> nodes.Element | None:
        """The best of the places that are named for some words, or set them in bold or italics."""
        choices: list[tuple[int, nodes.Element]] = []
        for node in self.document.findall(nodes.Element):
            if (place := node.get("place")) and _stems(place.nickname or place.name) == stems:
                rank = 0 if "definition" in node["classes"] else 3 if place.nickname else 5
                choices.append((rank, node))
            if isinstance(node, nodes.strong | nodes.emphasis) and _stems(node.astext()) == stems:
                boxes = [box for box in lineage(node) if "place" in box]
                choices += [(1, box) for box in boxes if "definition" in box["classes"]]
                choices.append((4 if node.astext().endswith(".") else 2, node))  # 4: a heading
        return min(choices, key=lambda choice: choice[0])[1] if choices else None

    def add_to_printed_index(self, home: nodes.Element, term: str) -> None:
        entry = addnodes.index(entries=[("single", term, home["place"].anchor, "", None)])
        entry["inline"] = True
        paragraph = home.parent if isinstance(home, nodes.Inline) else None
        (paragraph or home.next_node(nodes.paragraph)).append(entry)


class ListIndexInContents(SphinxTransform):
    """_toc.yml can name only files, and the index is made by the build."""

    default_priority = 870

    def apply(self, **_: object) -> None:
        trees = list(self.document.findall(addnodes.toctree))
        if self.env.docname == self.config.root_doc and trees:
            trees[-1]["entries"].append((None, "genindex"))


def fill_index_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if name != "genindex":
        return
    places = all_places(app.env)
    pages = {place.page: place for place in places if place.kind == "page"}

    def entry(label: str, place: Place) -> dict[str, str]:
        address = f"{app.builder.get_relative_uri(name, place.page)}#{place.anchor}"
        where = place.name if place.kind == "statement" else pages[place.page].name
        kind = "" if place.kind == "section" else "previewed"
        return {"label": as_html(label), "address": address, "where": where, "class": kind}

    defined = [p for p in places if p.kind != "source" and chapter_number(p.page)]
    terms = [entry(term, place) for place in defined for term in place.aliases]
    terms.sort(key=lambda term: term["label"].casefold())
    statements = [place for place in places if place.kind == "statement"]
    functions = sorted((p for p in places if p.kind == "function"), key=lambda p: p.name.casefold())
    context["terms"] = [
        (k, list(run)) for k, run in groupby(terms, lambda t: t["label"][0].upper())
    ]
    context["statements"] = [
        (pages[page].title, [entry(place.title, place) for place in run])
        for page, run in groupby(statements, lambda place: place.page)
    ]
    context["functions"] = [entry(f"`{place.name}`", place) for place in functions]


def setup(app: Sphinx) -> None:
    app.add_transform(FindTerms)
    app.add_transform(ListIndexInContents)
    app.connect("html-page-context", fill_index_page)
