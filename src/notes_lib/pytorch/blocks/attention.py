"""Recognise the sums in which the weights of a softmax multiply values."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from notes_lib.pytorch.blocks.dependence import Dependence
from notes_lib.pytorch.blocks.graph import Graph, Node

MOST_FACTORS = 8


@dataclass
class Head:
    """One row of scores, with the sums that it weighs. Each array has an entry for each token.

    The sum that gives the entry `outputs[c]` has the product of `factors[c]` as its values. Where
    all entries of some row in `visible` are false, the model may put something else in its place.
    With no `scores`, the weights are among the factors, and the products are simply added up.
    """

    scores: np.ndarray | None
    outputs: list[int] = field(default_factory=list)
    factors: list[list[np.ndarray]] = field(default_factory=list)
    visible: dict[bytes, np.ndarray] = field(default_factory=dict)

    def entries(self) -> np.ndarray:
        """All that the head reads, with a column for each token."""
        values = [factor for factors in self.factors for factor in factors]
        scores = [] if self.scores is None else [self.scores]
        return np.stack([*scores, *values, *self.visible.values()])

    def tokens(self, graph: Graph) -> Dependence:
        return graph.dependence(self.entries()).joined(0)


class Softmax(NamedTuple):
    """Rows of weights, by their scores. See `Head` for `visible`."""

    scores: np.ndarray
    visible: np.ndarray | None = None


def add_to_heads(graph: Graph, node: Node, heads: dict[bytes, Head]) -> bool:
    """If the node's entries are outputs of attention, enter them in `heads` and return True."""
    keys = {"mm": ["self", "mat2"], "bmm": ["self", "mat2"], "sum": ["self"]}.get(node.name)
    if keys is None:
        return False
    factors = _factors(graph, [node.rows(key) for key in keys])
    for place, factor in enumerate(factors):
        if softmax := _softmax(graph, factor):
            values = factors[:place] + factors[place + 1 :]
            for row, scores in enumerate(softmax.scores):
                head = heads.setdefault(scores.tobytes(), Head(scores))
                head.outputs.append(node.entries[row])
                head.factors.append([value[row] for value in values])
                if softmax.visible is not None:
                    head.visible[softmax.visible[row].tobytes()] = softmax.visible[row]
            return True
    return _add_to_fixed_heads(graph, node, np.stack(factors), heads)


def _add_to_fixed_heads(
    graph: Graph, node: Node, factors: np.ndarray, heads: dict[bytes, Head]
) -> bool:
    """Do the same for attention whose weights have tables, as when the scores ignore the word.

    All such sums over the same tokens make one head. Its value is right whatever the factors are.
    """
    tokens = graph.dependence(factors).joined(0)
    if node.type != "real" or tokens.mixed.any() or not graph.softmaxes_before(factors):
        return False
    for row, entry in enumerate(node.entries):
        key = b"fixed" + tokens.first[row].tobytes() + tokens.last[row].tobytes()
        head = heads.setdefault(key, Head(None))
        head.outputs.append(entry)
        head.factors.append(list(factors[:, row]))
    return True


def _factors(graph: Graph, factors: list[np.ndarray]) -> list[np.ndarray]:
    """Take a product apart, as far as its factors are mixed."""
    whole: list[np.ndarray] = []
    while factors and len(factors) + len(whole) < MOST_FACTORS:
        factor = factors.pop()
        if product := graph.mixed_node(factor, "mul"):
            factors += [product["self"], product["other"]]
        else:
            whole.append(factor)
    return whole + factors


def _softmax(graph: Graph, weights: np.ndarray) -> Softmax | None:
    """Read each row of entries as all the weights of one softmax, in order."""
    if choice := graph.mixed_node(weights, "where"):
        return _guarded(graph, choice)
    if quotient := graph.mixed_node(weights, "div"):
        return _hand_written(graph, quotient)
    first = graph.mixed_node(weights[:, :1], "_softmax")
    if first is None or len(first.shape) == 1:
        return None
    axis = range(1, len(first.shape))[first.settings["dim"]]
    stride = math.prod(first.shape[axis + 1 :])
    whole_rows = first.entries + stride * np.arange(first.shape[axis])
    if first.places[axis].any() or not np.array_equal(weights, whole_rows):
        return None
    return Softmax(first.rows("self")[:, 0])


def _guarded(graph: Graph, choice: Node) -> Softmax | None:
    """A softmax that is replaced where it is undefined, as a block's head then is too."""
    inner = _softmax(graph, choice["other"])
    test = graph.node(choice["condition"], "isnan")
    if test and np.array_equal(test["self"], choice["other"]):
        return inner
    visible = _none_of(graph, choice["condition"])
    if visible is None or inner is None or inner.visible is not None:
        return None
    return Softmax(inner.scores, visible)


def _hand_written(graph: Graph, quotient: Node) -> Softmax | None:
    """Read e / sum(e) as a softmax, where e is exp(scores) or exp(scores − max(scores))."""
    powers = graph.node(quotient["self"], "exp")
    terms = _reduced(graph, quotient["other"], "sum")
    if quotient.settings.get("rounding_mode") or powers is None or terms is None:
        return None
    if not np.array_equal(terms, powers.entries):
        return None
    shifted = graph.mixed_node(powers["self"], "sub")
    if shifted and graph.is_number(shifted["alpha"], 1):
        compared = _reduced(graph, shifted["other"], "amax")
        if compared is not None and np.array_equal(compared, shifted["self"]):
            return Softmax(compared)
    return Softmax(powers["self"])


def _none_of(graph: Graph, conditions: np.ndarray) -> np.ndarray | None:
    """The booleans, one for each token, of which the condition of each row says that none holds."""
    negation = graph.node(conditions, "logical_not") or graph.node(conditions, "bitwise_not")
    if negation is None or negation.type != "bool":
        return None
    return _reduced(graph, negation["self"], "any")


def _reduced(graph: Graph, results: np.ndarray, name: str) -> np.ndarray | None:
    """If each row repeats one result of this reduction, the equally long rows that it reduces."""
    node = graph.node(results[:, 0], name)
    if node is None or (results != results[:, :1]).any():
        return None
    if name != "any" and node.type != "real":
        return None
    rows = node.rows("self")
    return rows if rows.shape == results.shape else None
