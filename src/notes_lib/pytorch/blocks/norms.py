"""Recognise the length of a vector, as hand-written norms compute it."""

from dataclasses import dataclass, replace

import numpy as np
from flint import arb

from notes_lib.pytorch.blocks.graph import Graph, Node
from notes_lib.pytorch.blocks.tables import Tables

EXPONENTS = {"sqrt": 0.5, "rsqrt": -0.5, "reciprocal": -1}


@dataclass(frozen=True)
class Length:
    """The number scale·(√(|w|² + epsilon) + offset) ** power. With the power 2 there is no offset.

    The vector w is that of the `entries`, less their mean if they are `centred`.
    """

    entries: np.ndarray
    centred: bool
    power: int
    scale: arb
    epsilon: arb = arb(0)
    offset: arb = arb(0)

    def times(self, factor: arb) -> "Length":
        return replace(self, scale=self.scale * factor)

    def plus(self, number: arb) -> "Length | None":
        share = number / self.scale
        if not (share >= 0 and share.is_finite()) or self.power not in (1, 2):
            return None
        if self.power == 2:
            return replace(self, epsilon=self.epsilon + share)
        return replace(self, offset=self.offset + share)

    def to_the(self, exponent: float) -> "Length | None":
        power = self.power * exponent
        if power not in (1, -1) or not self.scale > 0:
            return None
        if self.power == -1 and not (self.epsilon > 0 or self.offset > 0):
            return None  # it is undefined at w = 0, which the length itself is not
        return replace(self, power=int(power), scale=self.scale ** arb(exponent))


class Lengths:
    def __init__(self, graph: Graph, tables: Tables) -> None:
        self._graph, self._tables = graph, tables

    def find(self, entry: np.ndarray) -> Length | None:
        """Read one entry, in an array of its own, as a length."""
        node = self._graph.mixed_node(entry)
        if node is None or node.settings.get("rounding_mode"):
            return None
        match node.name:
            case "sum" | "mean":
                return self._sum_of_squares(node)
            case "var":
                return self._variance(node)
            case "sub" if self._tables.number(node["alpha"]) == 1:
                return self._variance_by_moments(node)
            case "linalg_vector_norm" if self._tables.number(node["ord"]) == 2:
                return Length(node.rows("self")[0], False, 1, arb(1))
            case "sqrt" | "rsqrt" | "reciprocal":
                inner = self.find(node["self"])
                return inner and inner.to_the(EXPONENTS[node.name])
            case "pow":
                inner, exponent = self.find(node["self"]), self._tables.number(node["exponent"])
                exponents = [x for x in EXPONENTS.values() if exponent == x]
                return inner.to_the(exponents[0]) if inner and exponents else None
            case "add" if self._tables.number(node["alpha"]) == 1:
                return self._with_number(node)
            case "mul" | "div":
                return self._with_number(node)
        return None

    def places(self, entries: np.ndarray, length: Length) -> np.ndarray | None:
        """Where these entries are in the length's vector w, if they all surely are."""
        x, row = self._uncentred(entries)
        w, w_row = (length.entries,) * 2 if length.centred else self._uncentred(length.entries)
        same = x[:, None] == w
        return same.argmax(1) if np.array_equal(row, w_row) and same.any(1).all() else None

    def _uncentred(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Write the entries as earlier ones less the mean of one row, or else of an empty row."""
        difference = self._graph.mixed_node(entries, "sub")
        if difference and self._graph.is_number(difference["alpha"], 1):
            means = np.unique(difference["other"])
            row = self._averaged(means) if len(means) == 1 else None
            if row is not None:
                return difference["self"], row
        return entries, entries[:0]

    def _averaged(self, entry: np.ndarray) -> np.ndarray | None:
        """The row whose mean this one entry is."""
        if mean := self._graph.mixed_node(entry, "mean"):
            return mean.rows("self")[0]
        quotient = self._graph.mixed_node(entry, "div")
        if quotient is None or quotient.settings.get("rounding_mode"):
            return None
        total = self._graph.mixed_node(quotient["self"], "sum")
        row = None if total is None else total.rows("self")[0]
        return (
            row if row is not None and self._graph.is_number(quotient["other"], len(row)) else None
        )

    def _with_number(self, node: Node) -> Length | None:
        """A length plus, times or over a number, or a number plus, times or over a length."""
        left, right = (self._tables.number(node[key]) for key in ("self", "other"))
        number = left if right is None else right
        inner = None if number is None else self.find(node["other" if right is None else "self"])
        if inner is None or number is None:
            return None
        if node.name == "add":
            return inner.plus(number)
        if node.name == "mul":
            return inner.times(number)
        if right is not None:
            return None if number.contains(0) else inner.times(1 / number)
        inverse = inner.to_the(-1)
        return inverse and inverse.times(number)

    def _squared(self, entries: np.ndarray) -> np.ndarray | None:
        """The entries whose squares these are."""
        squares = self._graph.mixed_node(entries, "pow") or self._graph.mixed_node(entries, "mul")
        if squares is None:
            return None
        if squares.name == "pow":
            is_square = self._tables.number(squares["exponent"]) == 2
        else:
            left, right = (self._uncentred(squares[key]) for key in ("self", "other"))
            is_square = all(map(np.array_equal, left, right))
        return squares["self"] if is_square else None

    def _sum_of_squares(self, node: Node) -> Length | None:
        row = self._squared(node.rows("self")[0])
        if row is None:
            return None
        return Length(row, False, 2, 1 / arb(len(row) if node.name == "mean" else 1))

    def _variance_by_moments(self, difference: Node) -> Length | None:
        """Read E[x²] − E[x]²."""
        squares, mean = self._averaged(difference["self"]), self._squared(difference["other"])
        if squares is None or mean is None:
            return None
        row, averaged = self._squared(squares), self._averaged(mean)
        if row is None or averaged is None or not np.array_equal(row, averaged):
            return None
        return self._spread(row, arb(len(row)))

    def _variance(self, node: Node) -> Length | None:
        row = node.rows("self")[0]
        correction = self._tables.number(node["correction"]) if "correction" in node.operands else 1
        if correction is None or not correction < len(row):
            return None
        return self._spread(row, arb(len(row)) - correction)

    def _spread(self, row: np.ndarray, divisor: arb) -> Length:
        """The sum of the squared distances from the row's mean, over the divisor."""
        has_mean_0 = np.array_equal(*self._uncentred(row))
        return Length(row, not has_mean_0, 2, 1 / divisor)
