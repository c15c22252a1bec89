"""Recognise x times a sigmoid, tanh or erf of x, in whatever order it is multiplied out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import arb

from notes_lib.model.curves import GELU, SILU, Curve, swish
from notes_lib.model.enclosures import Enclosure
from notes_lib.pytorch.blocks.graph import Graph, Node
from notes_lib.pytorch.blocks.tables import Tables

HIGHEST_DEGREE = 3


class Switch(NamedTuple):
    """The function sigmoid(slope·x + cubic·x³) or, if it is `normal`, Φ(slope·x)."""

    normal: bool
    slope: arb
    cubic: arb

    def curve(self) -> Curve | None:
        """The curve f with x·switch(x) = f(slope·x) / slope, if there is one."""
        if self.slope.contains(0):
            return None
        if self.cubic.is_zero():
            return GELU if self.normal else SILU
        if self.normal:
            return None
        try:
            return swish(Enclosure.of_ball(self.cubic / self.slope**3))
        except ValueError:
            return None


Terms = dict[tuple[int, int], arb]


@dataclass(frozen=True)
class Polynomial:
    """The sum of terms[i, j]·xⁱ·switch(x)ʲ, for each of the entries x. A constant has none."""

    terms: Terms
    x: np.ndarray | None = None
    switch: Switch | None = None

    def scaled(self, factor: arb) -> "Polynomial":
        return Polynomial({key: c * factor for key, c in self.terms.items()}, self.x, self.switch)


class Activation(NamedTuple):
    """The function outer·curve(inner·x) + linear·x of each of the entries x."""

    x: np.ndarray
    curve: Curve
    inner: arb
    outer: arb
    linear: arb


class Activations:
    def __init__(self, graph: Graph, tables: Tables) -> None:
        self._graph, self._tables = graph, tables
        self._polynomials: dict[bytes, Polynomial] = {}

    def find(self, entries: np.ndarray) -> Activation | None:
        found = self._polynomial(entries)
        if found.x is None or found.switch is None or found.terms.keys() - {(1, 0)} != {(1, 1)}:
            return None
        curve, slope = found.switch.curve(), found.switch.slope
        if curve is None:
            return None
        linear = found.terms.get((1, 0), arb(0))
        return Activation(found.x, curve, slope, found.terms[1, 1] / slope, linear)

    def _polynomial(self, entries: np.ndarray) -> Polynomial:
        """The entries as a polynomial in earlier ones or, failing that, in themselves."""
        key = entries.astype(np.int64).tobytes()
        if key not in self._polynomials:
            number, node = self._tables.number(entries), self._graph.mixed_node(entries)
            found = self._expanded(node) if node else None
            if number is not None:
                found = Polynomial({(0, 0): number})
            self._polynomials[key] = found or _itself(entries)
        return self._polynomials[key]

    def _expanded(self, node: Node) -> Polynomial | None:
        def operand(key: str) -> Polynomial:
            return self._polynomial(node[key])

        def number(key: str) -> arb | None:
            return self._tables.number(node[key])

        match node.name:
            case "neg":
                return operand("self").scaled(arb(-1))
            case "add" | "sub" if (alpha := number("alpha")) is not None:
                factor = alpha if node.name == "add" else -alpha
                return _sum(operand("self"), operand("other").scaled(factor))
            case "mul":
                return _product(operand("self"), operand("other"))
            case "div" if not node.settings.get("rounding_mode"):
                divisor = number("other")
                if divisor is not None and not divisor.contains(0):
                    return operand("self").scaled(1 / divisor)
            case "pow" if number("exponent") == 2:
                return _product(operand("self"), operand("self"))
            case "pow" if number("exponent") == 3:
                square = _product(operand("self"), operand("self"))
                return square and _product(square, operand("self"))
            case "sigmoid" | "tanh" | "erf":
                inside = operand("self")
                is_odd = inside.switch is None and inside.terms.keys() <= {(1, 0), (3, 0)}
                return _switched(node.name, inside if is_odd else _itself(node["self"]))
        return None


def _itself(entries: np.ndarray) -> Polynomial:
    return Polynomial({(1, 0): arb(1)}, entries)


def _switched(name: str, odd: Polynomial) -> Polynomial:
    """Apply a function, by tanh u = 2·sigmoid(2u) − 1 and erf u = 2·Φ(√2·u) − 1."""
    factor = {"sigmoid": arb(1), "tanh": arb(2), "erf": arb(2).sqrt()}[name]
    slope, cubic = (factor * odd.terms.get((degree, 0), arb(0)) for degree in (1, 3))
    terms = {(0, 1): arb(1)} if name == "sigmoid" else {(0, 1): arb(2), (0, 0): arb(-1)}
    return Polynomial(terms, odd.x, Switch(name == "erf", slope, cubic))


def _sum(p: Polynomial, q: Polynomial) -> Polynomial | None:
    terms = [*p.terms.items(), *q.terms.items()]
    if {key for key, _ in terms} == {(0, 0), (1, 0)}:
        return None  # x + c is the better variable, since its cube has one term
    return _collected(terms, p, q)


def _product(p: Polynomial, q: Polynomial) -> Polynomial | None:
    terms = [
        ((i + k, j + m), c * d) for (i, j), c in p.terms.items() for (k, m), d in q.terms.items()
    ]
    return _collected(terms, p, q)


def _collected(
    terms: list[tuple[tuple[int, int], arb]], p: Polynomial, q: Polynomial
) -> Polynomial | None:
    """Add up terms that come from p and q, if those have one x and at most one switch."""
    if p.x is not None and q.x is not None and not np.array_equal(p.x, q.x):
        return None
    if (p.switch and q.switch) or any(degree > HIGHEST_DEGREE for (degree, _), _ in terms):
        return None
    total: Terms = {}
    for key, coefficient in terms:
        total[key] = total.get(key, arb(0)) + coefficient
    kept = {key: coefficient for key, coefficient in total.items() if not coefficient.is_zero()}
    return Polynomial(kept, q.x if p.x is None else p.x, p.switch or q.switch)
