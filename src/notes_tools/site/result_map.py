"""Which result rests on which: read from what the proofs cite, and drawn in the place of a box."""

from dataclasses import dataclass
from itertools import pairwise

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from notes_tools.site.elements import element, inline, latex
from notes_tools.site.graph_layout import Slot, lay_out
from notes_tools.site.mentions import names_in
from notes_tools.site.places import RESULTS, Place, all_places, link, slug

Graph = dict[str, list[str]]  # for each result, those that it rests on
Point = tuple[float, float]

WIDTH, HEIGHT = 112, 56  # of a result's box, in pixels
# Pixels between two boxes, to the right and downwards, for layers that run in each direction.
GAPS_DOWNWARDS = (6, 32)
GAPS_RIGHTWARDS = (42, 8)
# Pixels to spare at the right and at the foot of a drawing.
MARGINS_DOWNWARDS = (3, 2)
MARGINS_RIGHTWARDS = (2, 4)
ARROW_DOWN = "m-3,-5l3,5l3,-5"  # the head of an arrow, as the end of an SVG path
ARROW_RIGHT = "m-5,-3l5,3l-5,3"

# How far through a box its edges come in and go out.
ENTRY, MIDDLE, EXIT = 0.0, 0.5, 1.0


def dependencies(places: list[Place]) -> Graph:
    """Map each result to those that it rests on: the ones that its proof names.

    To name a result whose own proof comes later is only a remark, so there is no cycle.
    """
    results = [p.name for p in places if p.kind == "statement" and p.name.startswith(RESULTS)]
    graph: Graph = {name: [] for name in results}
    proofs = [place for place in places if place.kind == "proof" and place.about in graph]
    unproved = {proof.about for proof in proofs}
    for proof in proofs:
        used = set(proof.cites) - unproved
        graph[proof.about] = [name for name in results if name in used]
        unproved.discard(proof.about)
    return graph


def foundations(graph: Graph, name: str) -> Graph:
    """The part of the graph that a result rests on, with the result itself."""
    below = {name}.union(*(foundations(graph, parent) for parent in graph[name]))
    return {result: graph[result] for result in graph if result in below}


def _without_lone_results(graph: Graph) -> Graph:
    """Leave out the results that rest on none, and on which none rests."""
    cited = {name for parents in graph.values() for name in parents}
    return {name: parents for name, parents in graph.items() if parents or name in cited}


@dataclass
class Drawing:
    """A graph in pixels. Layers run downwards, or else to the right."""

    graph: Graph
    downwards: bool

    def __post_init__(self) -> None:
        """Lay the graph out, and measure the width and the height that it takes."""
        self.boxes, self.edges = lay_out(self.graph)
        slots = self.boxes + [slot for edge in self.edges for slot in edge]
        exits = [self.point(slot, EXIT) for slot in slots]
        right = max(x for x, _ in exits)
        foot = max(y for _, y in exits)
        # An exit is in the middle of a box's side, so half of that side lies beyond it.
        if self.downwards:
            margin_x, margin_y = MARGINS_DOWNWARDS
            self.width = right + (WIDTH / 2 + margin_x)
            self.height = foot + margin_y
        else:
            margin_x, margin_y = MARGINS_RIGHTWARDS
            self.width = right + margin_x
            self.height = foot + (HEIGHT / 2 + margin_y)

    def point(self, slot: Slot, through: float = MIDDLE) -> Point:
        """Return the pixel at a slot's MIDDLE, or where edges have their ENTRY or EXIT."""
        if self.downwards:
            gap_x, gap_y = GAPS_DOWNWARDS
            x = slot.at * (WIDTH + gap_x)
            y = slot.layer * (HEIGHT + gap_y) + through * HEIGHT
        else:
            gap_x, gap_y = GAPS_RIGHTWARDS
            x = slot.layer * (WIDTH + gap_x) + through * WIDTH
            y = slot.at * (HEIGHT + gap_y)
        return x, y

    def curves(self, edge: list[Slot]) -> tuple[Point, list[tuple[Point, Point, Point]]]:
        """Return an edge's start, and its cubic Bézier pieces: two control points and an end."""
        stops = [self.point(slot, through) for slot in edge for through in (ENTRY, EXIT)]
        stops = stops[1:-1]  # from the parent's exit to the child's entry
        pieces = []
        for (x, y), (next_x, next_y) in pairwise(stops):
            end = (next_x, next_y)
            if self.downwards:
                halfway = (y + next_y) / 2
                pieces.append(((x, halfway), (next_x, halfway), end))
            else:
                halfway = (x + next_x) / 2
                pieces.append(((halfway, y), (halfway, next_y), end))
        return stops[0], pieces


class DrawMaps(SphinxPostTransform):
    """Replace each box of class `map` by a drawing of which results rest on which."""

    default_priority = 7

    def run(self, **_: object) -> None:
        boxes = [box for box in self.document.findall(nodes.admonition) if "map" in box["classes"]]
        places = all_places(self.env)
        self.graph = dependencies(places)
        self.results = {place.name: place for place in places if place.kind == "statement"}
        self.proved = {place.about for place in places if place.kind == "proof"}
        self.page = self.env.docname
        for box in boxes:
            in_title = names_in(box[0].astext())
            box.replace_self(self.path_to(in_title[0]) if in_title else self.whole_map())

    def path_to(self, goal: str) -> list[nodes.Element]:
        """Draw one result with all that it rests on, or say that the course has dropped it."""
        if goal not in self.graph:
            return [nodes.paragraph("", f"{goal} is not in this course.")]
        return [self.draw(Drawing(foundations(self.graph, goal), downwards=True))]

    def whole_map(self) -> list[nodes.Element]:
        """Draw every result that is joined to another, and then say the same in words."""
        joined = _without_lone_results(self.graph)
        if not joined:
            return [nodes.paragraph("", "No proof here cites another result.")]
        return [self.draw(Drawing(joined, downwards=False)), self.in_words(joined)]

    def draw(self, drawing: Drawing) -> nodes.Element:
        if self.app.builder.format == "latex":
            return self.for_print(drawing)
        return self.for_web(drawing)

    def linked(self, name: str, *content: nodes.Node) -> nodes.reference:
        """Make a link from this page to the result with this name."""
        return link(self.app.builder, self.page, self.results[name], *content)

    def styles(self, name: str) -> list[str]:
        """Name the styles of a result's box, which map.css and notes.sty both define."""
        styles = []
        if "." not in name:  # the paper's own results have no chapter in their number
            styles.append("papers")
        if name not in self.proved:
            styles.append("quoted")
        return styles

    def for_web(self, drawing: Drawing) -> nodes.Element:
        """Draw a map in HTML: a picture of the arrows, with a box for each result laid over it."""
        size = f"width: {drawing.width:.0f}px; height: {drawing.height:.0f}px"
        boxes = [self.box_for_web(drawing, box) for box in drawing.boxes]
        sheet = element("div", _arrows_as_svg(drawing), *boxes, style=size)
        return element("div", sheet, class_="result-map")

    def box_for_web(self, drawing: Drawing, box: Slot) -> nodes.Element:
        """Make a result's box: a link to it, at its position, which lists what it rests on."""
        nickname = element("small", *inline(self.results[box.name].nickname))
        label = self.linked(box.name, nodes.Text(box.name + " "), nickname)
        is_whole_map = not drawing.downwards
        if is_whole_map:
            label["classes"] = []  # a preview would cover the path that lights up
        label["classes"] += self.styles(box.name)
        x, y = drawing.point(box)
        return element(
            "div",
            label,
            style=f"left: {x - WIDTH / 2:.0f}px; top: {y - HEIGHT / 2:.0f}px; "
            f"width: {WIDTH}px; height: {HEIGHT}px",
            data_result=slug(box.name),
            data_rests_on=" ".join(map(slug, foundations(self.graph, box.name))),
        )

    def for_print(self, drawing: Drawing) -> nodes.Element:
        """Draw a map in TikZ: the arrows, and then a linked box for each result."""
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
                latex(r"\\"),
                *inline(self.results[box.name].nickname),
                latex("};"),
            ]
        return nodes.paragraph("", "", *parts, latex(r"\end{resultmap}"))

    def in_words(self, graph: Graph) -> nodes.Element:
        """List what each result rests on in a sentence, for a reader who cannot see the map."""
        items = nodes.bullet_list(classes=["simple"])
        for name, parents in graph.items():
            if not parents:
                continue
            line = nodes.paragraph("", "", self.linked(name, *inline(self.results[name].title)))
            for i, parent in enumerate(parents):
                if i == 0:
                    joint = " rests on "
                elif i < len(parents) - 1:
                    joint = ", "
                else:
                    joint = " and "
                line += [nodes.Text(joint), self.linked(parent, nodes.Text(parent))]
            line += nodes.Text(".")
            items += nodes.list_item("", line)
        return items


def _arrows_as_svg(drawing: Drawing) -> nodes.Element:
    """Draw a map's edges as SVG arrows, each marked with the result that it points at."""
    picture = element("svg", width=drawing.width, height=drawing.height, aria_hidden="true")
    head = ARROW_DOWN if drawing.downwards else ARROW_RIGHT
    for edge in drawing.edges:
        start, pieces = drawing.curves(edge)
        path = f"M{_pairs(start)}" + "".join(f"C{_pairs(*piece)}" for piece in pieces)
        picture += element("path", d=path + head, data_result=slug(edge[-1].name))
    return picture


def _pairs(*points: Point) -> str:
    """Write points in whole pixels, as in "10,20 30,40"."""
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)


def setup(app: Sphinx) -> None:
    app.add_post_transform(DrawMaps)
