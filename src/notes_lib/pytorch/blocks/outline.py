"""Go back from the logits, to find the heads, what follows them, and the reading position."""

from dataclasses import dataclass

import numpy as np

from notes_lib.model.block import NotABlock
from notes_lib.pytorch.blocks.attention import Head, add_to_heads
from notes_lib.pytorch.blocks.dependence import Dependence
from notes_lib.pytorch.blocks.graph import Graph, Node

SEVERAL_TOKENS = "it is read at more than one token, as in mean pooling"
SEVERAL_LETTERS = "a token's key, value or mask depends on more than its own letter"


@dataclass(frozen=True)
class Outline:
    """The parts of a program that its logits need."""

    heads: list[Head]
    later: dict[int, Node]  # the mixed entries after the heads, by their step
    reading_position: int | None
    tabled: np.ndarray  # the other entries that those two read, in increasing order


def outline_of(graph: Graph) -> Outline:
    needed = np.zeros(graph.size, dtype=bool)
    needed[graph.outputs] = True
    heads: dict[bytes, Head] = {}
    later: dict[int, Node] = {}
    for k in reversed(range(len(graph.starts) - 1)):
        start, stop = graph.starts[k : k + 2]
        entries = start + np.flatnonzero(needed[start:stop])
        node = graph.node(entries[graph.dependence(entries).mixed])
        if node is None:
            continue
        needed[node.entries] = False
        if not add_to_heads(graph, node, heads):
            later[k] = node
            for key in node.operands:
                needed[node.read(key)] = True
    direct = graph.dependence(np.flatnonzero(needed))  # what goes past attention

    _require_one_layer(graph, list(heads.values()), list(later.values()))
    reading_position = _reading_position([head.tokens(graph) for head in heads.values()], direct)
    for head in heads.values():
        needed[head.entries()] = True
    return Outline(list(heads.values()), later, reading_position, np.flatnonzero(needed))


def _require_one_layer(graph: Graph, heads: list[Head], later: list[Node]) -> None:
    for head in heads:
        if head.tokens(graph).mixed.any():
            second = graph.follows_softmax(head.entries())
            raise NotABlock("it has a second attention layer" if second else SEVERAL_LETTERS)
    for node in later:
        if node.name == "_softmax" and not graph.follows_softmax(node.read("self")):
            raise NotABlock("it uses a softmax for something other than a weighted sum of values")


def _reading_position(heads: list[Dependence], direct: Dependence) -> int | None:
    """The one position that may go past attention, and on which all tokens may depend."""
    allowed = [tokens.shared_positions() for tokens in heads if tokens.pair.any()]
    if not all(allowed):
        raise NotABlock(SEVERAL_LETTERS)
    positions = np.unique([end[~direct.constant] for end in direct]).tolist()
    allowed += [{position} for position in positions]
    if not allowed:
        return None
    common = set.intersection(*allowed)
    if not common:
        raise NotABlock(SEVERAL_TOKENS if heads else "it has no softmax attention over the letters")
    return max(common)
