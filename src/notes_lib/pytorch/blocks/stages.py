"""Write what follows attention as a block's stages.

An entry is turned into an affine form only when another one asks for it. So the inner steps of a
norm or an activation, which is recognised from its last step, leave no variables behind.
"""

from collections.abc import Iterator

import numpy as np
from flint import arb

from notes_lib.model.block import NotABlock
from notes_lib.model.curves import GELU, RELU, SIGMOID
from notes_lib.model.enclosures import Enclosure
from notes_lib.pytorch.blocks.activations import Activations, Switch
from notes_lib.pytorch.blocks.forms import Forms, Variables, assembled, require_known, stacked
from notes_lib.pytorch.blocks.graph import CONVERSION, Graph, Node
from notes_lib.pytorch.blocks.norms import Length, Lengths
from notes_lib.pytorch.blocks.outline import Outline
from notes_lib.pytorch.blocks.tables import Tables
from notes_lib.pytorch.operators import GELU_CUBIC

ONE = Enclosure.exact([[1.0]])


class Writer:
    """`forms(entries)` adds to `variables` whatever stages the entries need."""

    def __init__(
        self, graph: Graph, outline: Outline, tables: Tables, readers: int, coordinates: int
    ) -> None:
        self.variables = Variables(readers, max(1, len(outline.heads)) * coordinates)
        self._graph, self._tables, self._later = graph, tables, outline.later
        self._activations, self._lengths = Activations(graph, tables), Lengths(graph, tables)
        self._variable_of = {
            entry: h * coordinates + c
            for h, head in enumerate(outline.heads)
            for c, entry in enumerate(head.outputs)
        }
        self._written: dict[int, Forms] = {}
        self._units: dict[int, Forms] = {}

    def forms(self, entries: np.ndarray) -> Forms:
        mixed = self._graph.dependence(entries).mixed
        steps = np.where(mixed, self._graph.steps_of(entries), -1)
        return assembled([(rows, self._of_step(k, entries[rows])) for k, rows in _groups(steps)])

    def _of_step(self, k: int, entries: np.ndarray) -> Forms:
        """The forms of some mixed entries of step k or, if k is -1, of entries that have tables."""
        if k == -1:
            return self.variables.constants(self._values(entries))
        if k not in self._later:
            return self.variables.named(np.array([self._variable_of[e] for e in entries]))
        node = self._later[k]
        if k not in self._written:
            self._written[k] = self._of_node(node)
        return self._written[k][np.searchsorted(node.entries, entries)]

    def _values(self, entries: np.ndarray) -> Enclosure:
        """The values of entries that are not mixed, with a row for each reader or one for all."""
        return require_known(self._tables.read(entries)[:, 0])

    def _constants(self, entries: np.ndarray) -> Enclosure | None:
        if not self._graph.dependence(entries).constant.all():
            return None
        return self._values(entries.ravel()).reshape(entries.shape)

    def _number(self, node: Node, key: str) -> arb:
        number = self._tables.number(node[key])
        if number is None:
            raise _unknown(node)
        return number

    def _of_node(self, node: Node) -> Forms:
        if node.type != "real" or node.settings.get("rounding_mode"):
            raise _unknown(node)

        def operand(key: str = "self") -> Forms:
            return self.forms(node[key])

        match node.name:
            case name if name == CONVERSION:
                return operand()
            case "neg":
                return -operand()
            case "add":
                return operand() + self._times(node["other"], node["alpha"])
            case "sub":
                return operand() - self._times(node["other"], node["alpha"])
            case "mul" | "div":
                return self._product(node)
            case "pow" if self._number(node, "exponent") == 2:
                return self.variables.gate(operand(), operand())
            case "mm" | "bmm":
                return self._sums_of_products(node, "self")
            case "addmm":
                products = self._sums_of_products(node, "mat1") * self._number(node, "alpha")
                return products + self._times(node["self"], node["beta"])
            case "sum" | "mean":
                rows = node.rows("self")
                sums = self._combinations(rows, Enclosure.exact(np.ones(rows.shape)))
                return sums if node.name == "sum" else sums * (1 / arb(rows.shape[1]))
            case "native_layer_norm":
                return self._layer_norm(node)
            case "where":
                raise NotABlock("after attention it picks between two formulas, as softplus does")
        return self._curve(node)

    def _curve(self, node: Node) -> Forms:
        """The operators that are made of one curve."""

        def x() -> Forms:
            return self.forms(node["self"])

        neurons = self.variables.neurons
        match node.name:
            case "relu":
                return neurons(x(), RELU)
            case "leaky_relu":
                slope = self._number(node, "negative_slope")
                return neurons(x(), RELU) * (1 - slope) + x() * slope
            case "abs":
                return neurons(x(), RELU) * 2 - x()
            case "maximum":
                return self._larger(x(), self.forms(node["other"]))
            case "minimum":
                return -self._larger(-x(), -self.forms(node["other"]))
            case "clamp":
                return self._clamped(node, "min", "max")
            case "hardtanh":
                return self._clamped(node, "min_val", "max_val")
            case "sigmoid":
                return neurons(x(), SIGMOID)
            case "tanh":
                return neurons(x() * 2, SIGMOID) * 2 - self.variables.constants(ONE)
            case "gelu" if node.settings["approximate"] == "none":
                return neurons(x(), GELU)
            case "gelu":
                slope = 2 * (2 / arb.pi()).sqrt()
                if curve := Switch(False, slope, slope * GELU_CUBIC).curve():
                    return neurons(x() * slope, curve) * (1 / slope)
        raise _unknown(node)

    def _larger(self, x: Forms, y: Forms) -> Forms:
        return self.variables.neurons(x - y, RELU) + y

    def _clamped(self, node: Node, least: str, most: str) -> Forms:
        x = self.forms(node["self"])
        if least in node.operands:
            x = self._larger(x, self.forms(node[least]))
        if most in node.operands:
            x = -self._larger(-x, -self.forms(node[most]))
        return x

    def _times(self, left: np.ndarray, right: np.ndarray) -> Forms:
        for x, factors in (left, right), (right, left):
            if self._graph.is_number(factors, 1):
                return self.forms(x)
            if (constants := self._constants(factors)) is not None:
                return self.forms(x) * constants
        return self.variables.gate(self.forms(left), self.forms(right))

    def _product(self, node: Node) -> Forms:
        """A product or a quotient, which may be the last step of an activation or of a norm."""
        if found := self._activations.find(node.entries):
            x = self.forms(found.x)
            neurons = self.variables.neurons(x * found.inner, found.curve)
            return neurons * found.outer + x * found.linear
        left, right = node["self"], node["other"]
        if node.name == "mul":
            norm = self._over_length(left, right, -1) or self._over_length(right, left, -1)
            return norm or self._times(left, right)
        if self._graph.dependence(right).mixed.any():
            if norm := self._over_length(left, right, 1):
                return norm
            if self._graph.mixed_node(right, "clamp"):
                raise NotABlock("after attention it clamps a divisor, as F.normalize does")
            raise NotABlock("after attention it divides by something other than a vector's length")
        inverses = require_known(1 / self._values(right))
        if inverses.shape[0] == 1:
            return self.forms(left) * inverses
        return self.variables.gate(self.forms(left), self.variables.constants(inverses))

    def _sums_of_products(self, node: Node, left_key: str) -> Forms:
        left, right = node.rows(left_key), node.rows("mat2")
        for rows, coefficients in (left, right), (right, left):
            if (constants := self._constants(coefficients)) is not None:
                return self._combinations(rows, constants)
        raise NotABlock("after attention it multiplies two matrices that both depend on the word")

    def _combinations(self, rows: np.ndarray, coefficients: Enclosure) -> Forms:
        """For each row of entries, the sum of their products with a row of coefficients."""
        groups = _equal_rows(rows)
        return assembled([(g, self.forms(rows[g[0]]).combined(coefficients[g])) for g in groups])

    def _layer_norm(self, node: Node) -> Forms:
        rows, parts = node.rows("row"), []
        width, epsilon = rows.shape[1], self._number(node, "eps")
        if not epsilon >= 0:
            raise NotABlock("the ε of a layer norm is negative")
        for group in _equal_rows(rows):
            length = Length(rows[group[0]], True, 1, arb(1), epsilon * width)
            places = (node["input"][group, None] == length.entries).argmax(1)
            parts.append((group, self._unit_vector(length)[places]))
        x = assembled(parts) * arb(width).sqrt()
        if "weight" in node.operands:
            gains = self._constants(node["weight"])
            x = self.variables.gate(x, self.forms(node["weight"])) if gains is None else x * gains
        return x + self.forms(node["bias"]) if "bias" in node.operands else x

    def _over_length(self, entries: np.ndarray, factors: np.ndarray, power: int) -> Forms | None:
        """The entries over the factors (power 1) or times them (power -1), if that is a norm."""
        factors, sizes = self._without_gains(factors)
        lengths = []
        for factor, group in _groups(factors):
            length = self._lengths.find(np.array([factor]))
            if length is None or length.power != power:
                return None
            lengths.append((factor, group, length))
        entries, gains = self._without_gains(entries)
        parts = []
        for factor, group, length in lengths:
            if factor not in self._units:
                self._units[factor] = self._unit_vector(length)
            quotients = self._quotients(entries[group], length, self._units[factor])
            parts.append((group, quotients * (1 / length.scale if power == 1 else length.scale)))
        return assembled(parts) * (gains / sizes if power == 1 else gains * sizes)

    def _without_gains(self, entries: np.ndarray) -> tuple[np.ndarray, Enclosure]:
        """Write the entries as earlier ones times constants."""
        if node := self._graph.mixed_node(entries, "mul"):
            for key, other in ("self", "other"), ("other", "self"):
                if (gains := self._constants(node[other])) is not None:
                    earlier, more = self._without_gains(node[key])
                    return earlier, gains * more
        return entries, Enclosure.exact(np.ones(len(entries)))

    def _unit_vector(self, length: Length) -> Forms:
        """Add the stage that divides (w, √ε) by √(|w|² + ε) + offset. A zero ε is left out."""
        w = self.forms(length.entries)
        w = w.centred() if length.centred else w
        if not length.epsilon.is_zero():
            w = stacked([w, self.variables.constants(ONE) * length.epsilon.sqrt()])
        if length.offset.is_zero():
            return self.variables.norm(w, 0.0)
        offset = float(length.offset)  # the quotient is the same if w is rounded along with it
        if not offset > 0:
            raise NotABlock("the ε of a norm is too small for float64")
        return self.variables.norm(w * (offset / length.offset), offset)

    def _quotients(self, entries: np.ndarray, length: Length, unit_vector: Forms) -> Forms:
        """The entries over √(|w|² + ε) + offset."""
        places = self._lengths.places(entries, length)
        if places is not None:
            return unit_vector[places]
        if length.epsilon.is_zero():
            raise NotABlock("after attention it divides one vector by the length of another")
        inverses = unit_vector[np.full(len(entries), -1)] * length.epsilon.rsqrt()
        return self.variables.gate(self.forms(entries), inverses)


def _unknown(node: Node) -> NotABlock:
    return NotABlock(f"it applies aten.{node.name} after attention")


def _groups(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each key, with the places where it stands."""
    for key in np.unique(keys).tolist():
        yield key, np.flatnonzero(keys == key)


def _equal_rows(rows: np.ndarray) -> list[np.ndarray]:
    """The numbers of the rows, in groups of equal ones."""
    groups: dict[bytes, list[int]] = {}
    for number, row in enumerate(rows):
        groups.setdefault(row.tobytes(), []).append(number)
    return [np.array(group) for group in groups.values()]
