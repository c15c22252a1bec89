"""The search index. Sphinx's engine finds documents, so each place is given to it as a document."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish
from sphinx.transforms import SphinxTransform

from notes_lib.display import text
from notes_tools.site.elements import marked_text
from notes_tools.site.places import Place, all_places

_stem = cache(SearchEnglish({}).stem)
_COMMAND_OR_ACCENT = re.compile(r"\\[a-zA-Z]+|[\u0300-\u036f]")  # \alpha, or the accent of é
_WORD = re.compile(r"\d+(?:\.\d+)+|\w+")  # a number such as 6.1 is one word


def passages(node: nodes.Element, anchor: str = "") -> Iterator[tuple[str, str]]:
    """Yield each searchable passage under a node, as the anchor of its place and its text.

    A passage is a paragraph, a formula, a caption, a table's row, or a function's first line.
    Folded text is left out, so that no excerpt gives a solution away.
    """
    anchor = node["place"].anchor if "place" in node else anchor
    is_folded = node.get("tag") == "details" or node.get("design_component") == "dropdown"
    is_for_print = isinstance(node, addnodes.only) and node["expr"] == "latex"
    if is_folded or is_for_print:
        return
    if isinstance(node, nodes.literal_block):
        for line in re.findall(r"^def \w+\(.*", node.astext(), re.MULTILINE):
            yield anchor, f"`{line}`"
    elif isinstance(node, nodes.row):
        cells = map(marked_text, node.children)
        yield anchor, " · ".join(cell for cell in cells if cell)
    elif isinstance(node, nodes.paragraph | nodes.math_block) or node.get("tag") == "figcaption":
        yield anchor, marked_text(node)
        for term in node.findall(lambda part: isinstance(part, nodes.Inline) and "place" in part):
            yield term["place"].anchor, marked_text(node)
    else:
        for part in node.children:
            if isinstance(part, nodes.Element):
                yield from passages(part, anchor)


class CollectPassages(SphinxTransform):
    """Keep a page's passages, by the anchors of their places, until the index is written."""

    default_priority = 815  # when all places are known

    def apply(self, **_: object) -> None:
        found = defaultdict(list)
        for anchor, passage in passages(self.document):
            found[anchor].append(passage)
        self.env.metadata[self.env.docname]["passages"] = dict(found)


def stems(marked: str) -> set[str]:
    """Cut text into the stems of its words, just as `words` in search.js cuts a query.

    A function is also found by the parts of its name.
    """
    plain = _COMMAND_OR_ACCENT.sub("", unicodedata.normalize("NFKD", marked))
    words = _WORD.findall(plain.lower())
    parts = [part for word in words for part in word.split("_") if part]
    return set(map(_stem, words + parts))


def write_index(app: Sphinx, error: Exception | None) -> None:
    """Write search-places.js: a record for each place, and for each stem the places with it."""
    if error or app.builder.name != "html":
        return
    places = all_places(app.env)
    page_titles = {place.page: place.title for place in places if place.kind == "page"}
    records = []
    terms = defaultdict(list)
    for number, place in enumerate(places):
        said = app.env.metadata[place.page]["passages"].get(place.anchor, [])
        records.append(_record(app, place, page_titles.get(place.page, ""), said))
        all_text = " ".join([place.title, *place.aliases, *said])
        for stem in sorted(stems(all_text)):
            terms[stem].append(number)
    numbers = list(range(len(records)))
    engine = {"terms": terms, "titleterms": {}, "docnames": numbers, "titles": [], "filenames": []}
    index = {"records": records, **engine}
    script = f"Search.setIndex({json.dumps(index, separators=(',', ':'))})"
    Path(app.outdir, "search-places.js").write_text(script, encoding="utf-8")


def _record(app: Sphinx, place: Place, page_title: str, said: list[str]) -> dict[str, Any]:
    """Gather what search.js needs to rank a place and show it. `said` holds its passages."""
    address = app.builder.get_target_uri(place.page)
    if place.anchor:
        address += f"#{place.anchor}"
    return {
        "address": address,
        "kind": place.kind,
        "page": page_title,
        "title": list(text.pieces(place.title)),
        "names": [place.name, *place.aliases],
        "nickname": place.nickname,
        "passages": [list(text.pieces(passage)) for passage in said],
    }


def setup(app: Sphinx) -> None:
    app.add_transform(CollectPassages)
    app.connect("build-finished", write_index)
