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
_NUMBERED = re.compile(rf"(?:{STATEMENTS}|Exercise) {NUMBER}\b")  # Lemma 6.1
_SOURCE = re.compile(r"(?P<name>.+ \(\d{4}[a-z]?\))\.")  # Hahn (2020).

# Kinds of place that are short enough to be shown beside a link to them.
PREVIEWED = {"statement", "exercise", "figure", "explorer", "source", "term", "function"}


@dataclass
class Place:
    """Something in the book that a link can lead to, such as a lemma, a figure or a page."""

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
    """Return the list of a page's places that Sphinx keeps. A caller may add to it."""
    return env.metadata[page].setdefault("places", [])


def all_places(env: BuildEnvironment) -> list[Place]:
    """List every place in the book, page by page, in the order of the table of contents."""

    def from_page(page: str) -> list[Place]:
        below = [place for part in env.toctree_includes.get(page, []) for place in from_page(part)]
        return places_on(env, page) + below

    return from_page(env.config.root_doc)


def slug(name: str) -> str:
    """Turn a name into an anchor: "Lemma 6.1" becomes "lemma-6-1"."""
    return nodes.make_id(name.replace("–", "-"))


def mark(node: nodes.Element, place: Place) -> None:
    """Make a node the home of a place: it carries the place, and has its anchor as an id."""
    node["place"] = place
    if place.anchor and place.anchor not in node["ids"]:
        node["ids"].insert(0, place.anchor)


def place_around(node: nodes.Node) -> Place | None:
    """Find the nearest place whose home holds this node."""
    return next((outer["place"] for outer in lineage(node) if "place" in outer), None)


def link(builder: Builder, page: str, place: Place, *content: nodes.Node) -> nodes.reference:
    """A link from a page to a place."""
    reference = make_refnode(builder, page, place.page, place.anchor, list(content))
    if place.kind in PREVIEWED:
        reference["classes"].append("previewed")
    return reference


class FindPlaces(SphinxTransform):
    """Mark the places on a page, and keep the list of them for the other pages."""

    default_priority = 800  # after the quotation marks have been curled

    def apply(self, **_: object) -> None:
        self.page = self.env.docname
        self.last_result = ""  # what a box that says only "Proof" proves
        self.stem = PurePosixPath(self.page).name
        self.gather_library_entries()
        found: dict[str, Place] = {}
        for node in list(self.document.findall(nodes.Element)):
            if "place" in node:  # a display's two forms share one place
                place = node["place"]
                mark(node, found.setdefault(place.anchor, place))
                continue
            place = self.recognise(node)
            if place and place.anchor not in found:
                found[place.anchor] = place
                mark(node, place)
        self.env.metadata[self.page]["places"] = list(found.values())

    def gather_library_entries(self) -> None:
        """Make a place of each function's heading in a cell's output, with the text under it.

        A heading there opens no section. Going backwards, an entry ends where the next begins.
        """
        for heading in reversed(list(self.document.findall(nodes.rubric))):
            is_only_code = [type(part) for part in heading] == [nodes.literal]
            if not (heading["ids"] and is_only_code):
                continue
            output = heading.parent
            start = output.index(heading)
            parts = [part for part in output[start:] if "place" not in part]
            entry = nodes.container("", *parts, classes=["library-entry"])
            output[start : start + len(parts)] = [entry]
            name = heading.astext()
            anchor = heading["ids"].pop()
            mark(entry, Place(self.page, anchor, "function", name, name))

    def recognise(self, node: nodes.Element) -> Place | None:
        """Make the place that a node is, if it is a section, a named box or a source."""
        if isinstance(node, nodes.section):
            return self.section(node)
        if isinstance(node, nodes.admonition):
            return self.box(marked_text(node[0]))
        if isinstance(node, nodes.list_item) and self.stem == "bibliography":
            return self.source(node)
        return None

    def section(self, node: nodes.section) -> Place:
        """Make a section's place. The first section stands for the whole page."""
        title = marked_text(node[0])
        is_top_level = isinstance(node.parent, nodes.document)
        if is_top_level and node is self.document.next_node(nodes.section):
            number = chapter_number(self.page)
            name = f"Chapter {number}" if number else title
            return Place(self.page, "", "page", name, title)
        return Place(self.page, node["ids"][0], "section", title, title)

    def box(self, title: str) -> Place | None:
        """Make the place of a box, if its title says it is a proof, a statement or an exercise."""
        if title.startswith("Proof"):
            return self.proof(title)
        numbered = _NUMBERED.match(title)
        if not numbered:
            return None
        name = numbered[0]
        if title.startswith(RESULTS):
            self.last_result = name
        kind = "exercise" if title.startswith("Exercise") else "statement"
        return Place(self.page, self.free_anchor(name), kind, name, title)

    def proof(self, title: str) -> Place | None:
        """Make the place of a proof, which proves what its title names, or else the last result."""
        named = _NUMBERED.search(title)
        about = named[0] if named else self.last_result
        if not about:
            return None
        name = f"Proof of {about}"
        return Place(self.page, self.free_anchor(name), "proof", name, name, about=about)

    def source(self, item: nodes.list_item) -> Place | None:
        """Make the place of an entry of the bibliography, which starts as in **Hahn (2020).**"""
        lead = item.next_node(nodes.strong)
        found = _SOURCE.fullmatch(marked_text(lead)) if lead else None
        if not found:
            return None
        name = found["name"]
        aliases = []
        # An entry that has a section to itself, as the paper has, answers to its title too.
        if len(item.parent) == 1:
            section = item.parent.parent
            aliases.append(marked_text(section[0]))
        return Place(self.page, self.free_anchor(name), "source", name, name, aliases)

    def free_anchor(self, name: str) -> str:
        """Choose the anchor for a name. A heading with the same words keeps the plain one."""
        anchor = slug(name)
        return f"{anchor}-box" if anchor in self.document.ids else anchor


class WriteAddresses(SphinxPostTransform):
    """Give places a permalink on the web, and a label in LaTeX, whose writer ignores most ids."""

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
        """Put a LaTeX label at the start of a place's first paragraph."""
        home = node.next_node(nodes.paragraph, include_self=True) or node
        label = rf"\phantomsection\label{{\detokenize{{{place.page}:{place.anchor}}}}}"
        home.insert(0, latex(label))

    def permalink(self, node: nodes.Element, place: Place) -> None:
        """End a place's first title, caption or paragraph with a # that links to the place."""
        heading = node.next_node(_can_hold_permalink)
        says = f"Link to {place.name}"
        heading += element(
            "a", nodes.Text("#"), class_="headerlink", href=f"#{place.anchor}", aria_label=says
        )


def _can_hold_permalink(node: nodes.Node) -> bool:
    is_caption = isinstance(node, nodes.Element) and node.get("tag") == "figcaption"
    return is_caption or isinstance(node, nodes.title | nodes.rubric | nodes.paragraph)


def rewrite_if_places_moved(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Name every page for Sphinx to write again, if any place has changed since the last build.

    A page that was not read again may link to a place that has come or gone.
    """
    places = all_places(env)
    moved = places != getattr(env, "places_last_written", None)
    env.places_last_written = places  # type: ignore[attr-defined]
    return sorted(env.found_docs) if moved else []


def setup(app: Sphinx) -> None:
    app.add_transform(FindPlaces)
    app.add_post_transform(WriteAddresses)
    app.connect("env-updated", rewrite_if_places_moved)
