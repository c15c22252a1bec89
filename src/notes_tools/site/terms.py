"""The index: the terms of terms.md, each at the place that defines it, and the statements."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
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

# A line of terms.md, as in: - [attention head](04-model.ipynb "heads")
_ENTRY = re.compile(r'^- \[(?P<term>.+?)\]\((?P<file>\S+)(?: "(?P<words>.+)")?\)', re.MULTILINE)
_stem = SearchEnglish({}).stem


class Rank(IntEnum):
    """The ways in which a page may define a term, from the best to the worst."""

    NAME_OF_DEFINITION = auto()
    STRESSED_IN_DEFINITION = auto()
    STRESSED_IN_TEXT = auto()
    NICKNAME_OF_STATEMENT = auto()
    RUN_IN_HEADING = auto()  # bold or italic words that end in a full stop
    NAME_OF_OTHER_PLACE = auto()


def listed_terms(file: Path) -> Iterator[tuple[str, str, str]]:
    """For each line `- [term](page "words")`: the term, the page's name and the page's words."""
    for entry in _ENTRY.finditer(file.read_text(encoding="utf-8")):
        yield entry["term"], PurePosixPath(entry["file"]).stem, entry["words"] or entry["term"]


def _stems(words: str) -> str:
    """Reduce words to their stems, so that "Attention heads" equals "attention head"."""
    return " ".join(map(_stem, re.findall(r"\w+", words.casefold())))


class FindTerms(SphinxTransform):
    """Mark where a page defines each of the terms that terms.md lists for it."""

    default_priority = 810  # when the other places are known

    def apply(self, **_: object) -> None:
        page = self.env.docname
        file = Path(self.env.doc2path(page)).with_name(TERMS)
        if not file.is_file():
            return
        self.env.note_dependency(str(file))
        for term, stem, words in listed_terms(file):
            if stem != PurePosixPath(page).name:
                continue
            home = self.defining(_stems(words))
            if not home:
                continue
            if "place" not in home:
                mark(home, Place(page, slug(f"term {term}"), "term", term, term))
                places_on(self.env, page).append(home["place"])
            home["place"].aliases.append(term)
            self.add_to_printed_index(home, term)

    def defining(self, stems: str) -> nodes.Element | None:
        """Find the node that defines the words with these stems: the first of the best Rank."""
        choices = list(self.candidates(stems))
        if not choices:
            return None
        _, best = min(choices, key=lambda choice: choice[0])
        return best

    def candidates(self, stems: str) -> Iterator[tuple[Rank, nodes.Element]]:
        """Yield, with its Rank, each node that is named for some words or that stresses them."""
        for node in self.document.findall(nodes.Element):
            place = node.get("place")
            if place and _stems(place.nickname or place.name) == stems:
                if "definition" in node["classes"]:
                    yield Rank.NAME_OF_DEFINITION, node
                elif place.nickname:
                    yield Rank.NICKNAME_OF_STATEMENT, node
                else:
                    yield Rank.NAME_OF_OTHER_PLACE, node
            if isinstance(node, nodes.strong | nodes.emphasis) and _stems(node.astext()) == stems:
                for box in lineage(node):
                    if "place" in box and "definition" in box["classes"]:
                        yield Rank.STRESSED_IN_DEFINITION, box
                if node.astext().endswith("."):
                    yield Rank.RUN_IN_HEADING, node
                else:
                    yield Rank.STRESSED_IN_TEXT, node

    def add_to_printed_index(self, home: nodes.Element, term: str) -> None:
        """Put an entry for the PDF's index into the paragraph where a term is defined."""
        entry = addnodes.index(entries=[("single", term, home["place"].anchor, "", None)])
        entry["inline"] = True
        is_in_paragraph = isinstance(home, nodes.Inline)
        paragraph = home.parent if is_in_paragraph else home.next_node(nodes.paragraph)
        paragraph.append(entry)


class ListIndexInContents(SphinxTransform):
    """Add the index to the end of the contents. _toc.yml cannot, since it names only files."""

    default_priority = 870

    def apply(self, **_: object) -> None:
        trees = list(self.document.findall(addnodes.toctree))
        if self.env.docname == self.config.root_doc and trees:
            trees[-1]["entries"].append((None, "genindex"))


def fill_index_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Give the index's template its three lists: the terms, the statements and the functions."""
    if name != "genindex":
        return
    places = all_places(app.env)
    pages = {place.page: place for place in places if place.kind == "page"}

    def entry(label: str, place: Place) -> dict[str, str]:
        """Describe one line of the index, which links the label to the place."""
        address = f"{app.builder.get_relative_uri(name, place.page)}#{place.anchor}"
        where = place.name if place.kind == "statement" else pages[place.page].name
        kind = "" if place.kind == "section" else "previewed"
        return {"label": as_html(label), "address": address, "where": where, "class": kind}

    defined = [p for p in places if p.kind != "source" and chapter_number(p.page)]
    terms = [entry(term, place) for place in defined for term in place.aliases]
    terms.sort(key=lambda term: term["label"].casefold())
    statements = [place for place in places if place.kind == "statement"]
    functions = [place for place in places if place.kind == "function"]
    functions.sort(key=lambda place: place.name.casefold())
    by_initial = groupby(terms, lambda term: term["label"][0].upper())
    context["terms"] = [(initial, list(run)) for initial, run in by_initial]
    context["statements"] = [
        (pages[page].title, [entry(place.title, place) for place in run])
        for page, run in groupby(statements, lambda place: place.page)
    ]
    context["functions"] = [entry(f"`{place.name}`", place) for place in functions]


def setup(app: Sphinx) -> None:
    app.add_transform(FindTerms)
    app.add_transform(ListIndexInContents)
    app.connect("html-page-context", fill_index_page)
