"""Give an address to everything that a reader may look up, from the name that the text gives it."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment
from sphinx.transforms import SphinxTransform
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

from notes_tools.site.contents import chapter_number
from notes_tools.site.elements import element, latex, lineage, marked_text

RESULTS = ("Theorem", "Lemma", "Proposition", "Corollary")
STATEMENTS = "|".join([*RESULTS, "Definition", "Example", "Remark"])
NUMBER = r"\d+(?:\.\d+)?"
_NUMBERED = re.compile(rf"(?:{STATEMENTS}|Exercise) {NUMBER}\b")
_SOURCE = re.compile(r"(.+ \(\d{4}[a-z]?\))\.")

# Kinds of place that are short enough to be shown beside a link to them.
PREVIEWED = {"statement", "exercise", "figure", "explorer", "source", "term", "function"}


@dataclass
class Place:
    page: str
    anchor: str
    kind: str  # one of PREVIEWED, or page, section, proof or quiz
    name: str  # what the text calls it: "Lemma 6.1"
    title: str  # with $maths$: "Lemma 6.1 (the split)"
    aliases: list[str] = field(default_factory=list)
    about: str = ""  # the name of the statement that a proof proves
    cites: list[str] = field(default_factory=list)  # the names that it mentions

    @property
    def nickname(self) -> str:
        """What stands in brackets after a statement's number."""
        found = re.fullmatch(r" \((.*)\)", self.title.removeprefix(self.name))
        return found[1] if found and self.kind == "statement" else ""


def places_on(env: BuildEnvironment, page: str) -> list[Place]:
    return env.metadata[page].setdefault("places", [])


def all_places(env: BuildEnvironment) -> list[Place]:
    """Page by page, in the order of the table of contents."""

    def from_page(page: str) -> list[Place]:
        below = [place for part in env.toctree_includes.get(page, []) for place in from_page(part)]
        return places_on(env, page) + below

    return from_page(env.config.root_doc)


def slug(name: str) -> str:
    return nodes.make_id(name.replace("–", "-"))


def mark(node: nodes.Element, place: Place) -> None:
    """Make the node the place's home."""
    node["place"] = place
    if place.anchor and place.anchor not in node["ids"]:
        node["ids"].insert(0, place.anchor)


def place_around(node: nodes.Node) -> Place | None:
    return next((outer["place"] for outer in lineage(node) if "place" in outer), None)


def link(builder: Builder, page: str, place: Place, *content: nodes.Node) -> nodes.reference:
    """A link from a page to a place."""
    reference = make_refnode(builder, page, place.page, place.anchor, list(content))
    reference["classes"] += ["previewed"] if place.kind in PREVIEWED else []
    return reference


class FindPlaces(SphinxTransform):
    default_priority = 800  # after the quotation marks have been curled

    def apply(self, **_: object) -> None:
        self.page, self.statement = self.env.docname, ""
        self.stem = PurePosixPath(self.page).name
        self.gather_library_entries()
        found: dict[str, Place] = {}
        for node in list(self.document.findall(nodes.Element)):
            place = node.get("place") or self.recognise(node)
            if place and ("place" in node or place.anchor not in found):
                mark(node, found.setdefault(place.anchor, place))
        self.env.metadata[self.page]["places"] = list(found.values())

    def gather_library_entries(self) -> None:
        """A heading in a cell's output opens no section, so what follows it is gathered here."""
        for heading in reversed(list(self.document.findall(nodes.rubric))):
            if heading["ids"] and [type(part) for part in heading] == [nodes.literal]:
                output, start = heading.parent, heading.parent.index(heading)
                parts = [part for part in output[start:] if "place" not in part]
                entry = nodes.container("", *parts, classes=["library-entry"])
                output[start : start + len(parts)] = [entry]
                name = heading.astext()
                mark(entry, Place(self.page, heading["ids"].pop(), "function", name, name))

    def recognise(self, node: nodes.Element) -> Place | None:
        if isinstance(node, nodes.section):
            return self.section(node)
        if isinstance(node, nodes.admonition):
            return self.box(marked_text(node[0]))
        if isinstance(node, nodes.list_item) and self.stem == "bibliography":
            return self.source(node)
        return None

    def section(self, node: nodes.section) -> Place:
        title = marked_text(node[0])
        if isinstance(node.parent, nodes.document) and node is self.document.next_node(type(node)):
            number = chapter_number(self.page)
            return Place(self.page, "", "page", f"Chapter {number}" if number else title, title)
        return Place(self.page, node["ids"][0], "section", title, title)

    def box(self, title: str) -> Place | None:
        named = _NUMBERED.search(title)
        if title.startswith("Proof") and (about := named[0] if named else self.statement):
            name = f"Proof of {about}"
            return Place(self.page, self.free(name), "proof", name, name, about=about)
        if not named or named.start():
            return None
        kind = "exercise" if title.startswith("Exercise") else "statement"
        if title.startswith(RESULTS):
            self.statement = named[0]
        return Place(self.page, self.free(named[0]), kind, named[0], title)

    def source(self, item: nodes.list_item) -> Place | None:
        """An entry of the bibliography starts with its name in bold: **Hahn (2020).**"""
        lead = item.next_node(nodes.strong)
        found = lead and _SOURCE.fullmatch(marked_text(lead))
        if not found:
            return None
        # An entry that has a section to itself, as the paper has, answers to its title too.
        aliases = [marked_text(item.parent.parent[0])] if len(item.parent) == 1 else []
        return Place(self.page, self.free(found[1]), "source", found[1], found[1], aliases)

    def free(self, name: str) -> str:
        """A heading with the same words keeps the address that Sphinx gave it."""
        return slug(name) + ("-box" if slug(name) in self.document.ids else "")


class WriteAddresses(SphinxPostTransform):
    """A permalink on the web, and a label in LaTeX, whose writer ignores most nodes' ids."""

    default_priority = 450  # once it is settled which of a display's two forms stays

    def run(self, **_: object) -> None:
        for node in list(self.document.findall(nodes.Element)):
            if "place" not in node or isinstance(node, nodes.section | nodes.figure):
                continue
            if self.app.builder.format == "latex":
                self.label(node, node["place"])
            elif node["place"].kind != "term":
                self.permalink(node, node["place"])

    def label(self, node: nodes.Element, place: Place) -> None:
        home = node.next_node(nodes.paragraph, include_self=True) or node
        home.insert(
            0, latex(rf"\phantomsection\label{{\detokenize{{{place.page}:{place.anchor}}}}}")
        )

    def permalink(self, node: nodes.Element, place: Place) -> None:
        heading = node.next_node(
            lambda part: (
                isinstance(part, nodes.title | nodes.rubric | nodes.paragraph)
                or isinstance(part, nodes.Element)
                and part.get("tag") == "figcaption"
            )
        )
        says = f"Link to {place.name}"
        heading += element(
            "a", nodes.Text("#"), class_="headerlink", href=f"#{place.anchor}", aria_label=says
        )


def rewrite_if_places_moved(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """A page that was not read again may link to a place that has come or gone."""
    places = all_places(env)
    moved = places != getattr(env, "places_last_written", None)
    env.places_last_written = places  # type: ignore[attr-defined]
    return sorted(env.found_docs) if moved else []


def setup(app: Sphinx) -> None:
    app.add_transform(FindPlaces)
    app.add_post_transform(WriteAddresses)
    app.connect("env-updated", rewrite_if_places_moved)
