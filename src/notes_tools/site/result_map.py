"""Which result rests on which: read from what the proofs cite, and drawn in the place of a box."""

from dataclasses import dataclass
from itertools import pairwise

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from notes_tools.site.elements import element, inline, latex
from notes_tools.site.graph_layout import Slot, lay_out
from notes_tools.site.mentions import mentions
from notes_tools.site.places import RESULTS, Place, all_places, link, slug

Graph = dict[str, list[str]]  # for each result, those that it rests on
Point = tuple[float, float]

WIDTH, HEIGHT = 112, 56  # of a result's box, in pixels


def dependencies(places: list[Place]) -> Graph:
    """A proof rests on the results that it names, if their own proofs are behind it.

    What it says of a later result is a remark, so there is no cycle.
    """
    results = [p.name for p in places if p.kind == "statement" and p.name.startswith(RESULTS)]
    graph: Graph = {name: [] for name in results}
    proofs = [place for place in places if place.kind == "proof" and place.about in graph]
    unproved = {proof.about for proof in proofs}
    for proof in proofs:
        graph[proof.about] = [name for name in results if name in set(proof.cites) - unproved]
        unproved.discard(proof.about)
    return graph


def foundations(graph: Graph, name: str) -> Graph:
    """The part of the graph that a result rests on, with the result itself."""
    below = {name}.union(*(foundations(graph, parent) for parent in graph[name]))
    return {result: graph[result] for result in graph if result in below}


@dataclass
class Drawing:
    """A graph in pixels. Layers run downwards, or else to the right."""

    graph: Graph
    downwards: bool

    def __post_init__(self) -> None:
        self.boxes, self.edges = lay_out(self.graph)
        corners = [self.point(box, 1) for box in self.boxes]
        corners += [self.point(slot, 1) for edge in self.edges for slot in edge]
        self.width = max(x for x, _ in corners) + (WIDTH / 2 + 3 if self.downwards else 2)
        self.height = max(y for _, y in corners) + (2 if self.downwards else HEIGHT / 2 + 4)

    def point(self, slot: Slot, side: int = 0) -> Point:
        """The middle of a slot, or of the side where edges come in (-1) or go out (1)."""
        if self.downwards:
            return slot.at * (WIDTH + 6), slot.layer * (HEIGHT + 32) + (side + 1) * HEIGHT / 2
        return slot.layer * (WIDTH + 42) + (side + 1) * WIDTH / 2, slot.at * (HEIGHT + 8)

    def curves(self, edge: list[Slot]) -> tuple[Point, list[tuple[Point, Point, Point]]]:
        """An edge's start, and its cubic Bézier pieces."""
        stops = [self.point(slot, side) for slot in edge for side in (-1, 1)][1:-1]
        pieces = []
        for (x, y), (u, v) in pairwise(stops):
            middle = (x + u) / 2, (y + v) / 2
            if self.downwards:
                pieces.append(((x, middle[1]), (u, middle[1]), (u, v)))
            else:
                pieces.append(((middle[0], y), (middle[0], v), (u, v)))
        return stops[0], pieces


class DrawMaps(SphinxPostTransform):
    """A box of class `map` gets the path to the result in its title, or else the whole map."""

    default_priority = 7

    def run(self, **_: object) -> None:
        boxes = [box for box in self.document.findall(nodes.admonition) if "map" in box["classes"]]
        places = all_places(self.env)
        self.graph = dependencies(places)
        self.results = {place.name: place for place in places if place.kind == "statement"}
        self.proved = {place.about for place in places if place.kind == "proof"}
        self.page = self.env.docname
        draw = self.for_print if self.app.builder.format == "latex" else self.for_web
        for box in boxes:
            goals = [name for *_, name in mentions(box[0].astext())]
            cited = {name for parents in self.graph.values() for name in parents}
            joined = {name: on for name, on in self.graph.items() if on or name in cited}
            if goals and goals[0] not in self.graph:
                box.replace_self(nodes.paragraph("", f"{goals[0]} is not in this course."))
            elif goals:
                box.replace_self(draw(Drawing(foundations(self.graph, goals[0]), downwards=True)))
            elif joined:
                box.replace_self([draw(Drawing(joined, downwards=False)), self.in_words(joined)])
            else:
                box.replace_self(nodes.paragraph("", "No proof here cites another result."))

    def linked(self, name: str, *content: nodes.Node) -> nodes.reference:
        return link(self.app.builder, self.page, self.results[name], *content)

    def styles(self, name: str) -> list[str]:
        return ["papers"] * ("." not in name) + ["quoted"] * (name not in self.proved)

    def for_web(self, drawing: Drawing) -> nodes.Element:
        picture = element("svg", width=drawing.width, height=drawing.height, aria_hidden="true")
        for edge in drawing.edges:
            start, pieces = drawing.curves(edge)
            path = f"M{_pairs(start)}" + "".join(f"C{_pairs(*piece)}" for piece in pieces)
            head = "m-3,-5l3,5l3,-5" if drawing.downwards else "m-5,-3l5,3l-5,3"
            picture += element("path", d=path + head, data_result=slug(edge[-1].name))
        size = f"width: {drawing.width:.0f}px; height: {drawing.height:.0f}px"
        sheet = element("div", picture, style=size)
        for box in drawing.boxes:
            nickname = element("small", *inline(self.results[box.name].nickname))
            label = self.linked(box.name, nodes.Text(box.name + " "), nickname)
            # On the whole map a preview would cover the path that lights up.
            label["classes"] = label["classes"] * drawing.downwards + self.styles(box.name)
            x, y = drawing.point(box)
            sheet += element(
                "div",
                label,
                style=f"left: {x - WIDTH / 2:.0f}px; top: {y - HEIGHT / 2:.0f}px; "
                f"width: {WIDTH}px; height: {HEIGHT}px",
                data_result=slug(box.name),
                data_rests_on=" ".join(map(slug, foundations(self.graph, box.name))),
            )
        return element("div", sheet, class_="result-map")

    def for_print(self, drawing: Drawing) -> nodes.Element:
        parts: list[nodes.Node] = [latex(r"\begin{resultmap}")]
        for edge in drawing.edges:
            start, pieces = drawing.curves(edge)
            curve = "".join(
                " .. controls ({}) and ({}) .. ({})".format(*map(_pairs, p)) for p in pieces
            )
            parts.append(latex(rf"\draw[edge] ({_pairs(start)}){curve};"))
        for box in drawing.boxes:
            styles = ", ".join(["result", *self.styles(box.name)])
            parts += [
                latex(rf"\node[{styles}] at ({_pairs(drawing.point(box))}) {{"),
                self.linked(box.name, nodes.Text(box.name)),
                *[latex(r"\\"), *inline(self.results[box.name].nickname), latex("};")],
            ]
        return nodes.paragraph("", "", *parts, latex(r"\end{resultmap}"))

    def in_words(self, graph: Graph) -> nodes.Element:
        """The same arrows, for a reader who cannot see the picture."""
        items = nodes.bullet_list(classes=["simple"])
        for name in filter(graph.get, graph):
            line = nodes.paragraph("", "", self.linked(name, *inline(self.results[name].title)))
            for i, parent in enumerate(graph[name]):
                joint = " rests on " if i == 0 else ", " if graph[name][i + 1 :] else " and "
                line += [nodes.Text(joint), self.linked(parent, nodes.Text(parent))]
            line += nodes.Text(".")
            items += nodes.list_item("", line)
        return items


def _pairs(*points: Point) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)


def setup(app: Sphinx) -> None:
    app.add_post_transform(DrawMaps)
