"""Affine functions of a block's variables, in which a coefficient that is 0 stays exactly 0."""

from dataclasses import dataclass

import numpy as np
from flint import arb

from notes_lib.model.block import Affine, Gate, Neurons, Norm, NotABlock, Stage
from notes_lib.model.curves import Curve
from notes_lib.model.enclosures import Enclosure, as_enclosure, concatenate
from notes_lib.pytorch.blocks.limits import MAX_COEFFICIENTS


def require_known(numbers: Enclosure) -> Enclosure:
    if not numbers.known.all():
        raise NotABlock("it computes a number that may be undefined, or is too large for float64")
    return numbers


def only(support: np.ndarray, numbers: Enclosure) -> Enclosure:
    """The numbers, with an exact 0 outside their support. None of them may be undefined."""
    require_known(numbers)
    return Enclosure(numbers.mid * support, numbers.rad * support)


def plus(x: Enclosure, y: Enclosure) -> Enclosure:
    return only(x.nonzero | y.nonzero, x + y)


def times(x: Enclosure, y: Enclosure) -> Enclosure:
    return only(x.nonzero & y.nonzero, x * y)


@dataclass(frozen=True)
class Forms:
    """One affine function in each row: first its bias for each reader, then its coefficients.

    Variables beyond the last column have the coefficient 0.
    """

    matrix: Enclosure

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> "Forms":
        if isinstance(rows, np.ndarray):
            _require_small(len(rows), self.width)
        return Forms(self.matrix[rows])

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def padded(self, width: int) -> Enclosure:
        if width == self.width:
            return self.matrix
        _require_small(len(self), width)
        return concatenate([self.matrix, np.zeros((len(self), width - self.width))], axis=1)

    def __neg__(self) -> "Forms":
        return Forms(-self.matrix)

    def __add__(self, other: "Forms") -> "Forms":
        width = max(self.width, other.width)
        return Forms(plus(self.padded(width), other.padded(width)))

    def __sub__(self, other: "Forms") -> "Forms":
        return self + -other

    def __mul__(self, factors: Enclosure | arb | int) -> "Forms":
        """Multiply all rows by one number, or each by its own."""
        numbers = Enclosure.of_ball(factors) if isinstance(factors, arb) else as_enclosure(factors)
        return Forms(times(self.matrix, numbers.reshape(-1, 1)))

    def combined(self, coefficients: Enclosure) -> "Forms":
        """One linear combination of the rows for each row of coefficients."""
        _require_small(coefficients.shape[0], self.width)
        left, right = (x.nonzero.astype(np.float32) for x in (coefficients, self.matrix))
        return Forms(only(left @ right > 0, coefficients @ self.matrix))

    def total(self) -> "Forms":
        return self.combined(Enclosure.exact(np.ones((1, len(self)))))

    def centred(self) -> "Forms":
        return self - self.total() * (1 / arb(len(self)))


def stacked(parts: list[Forms]) -> Forms:
    width = max(part.width for part in parts)
    _require_small(sum(map(len, parts)), width)
    return Forms(concatenate([part.padded(width) for part in parts], axis=0))


def assembled(parts: list[tuple[np.ndarray, Forms]]) -> Forms:
    """Put forms in order. Each part comes with the rows that it fills."""
    rows = np.concatenate([rows for rows, _ in parts])
    return stacked([forms for _, forms in parts])[np.argsort(rows)]


def _require_small(rows: int, columns: int) -> None:
    if rows * columns > MAX_COEFFICIENTS:
        raise NotABlock(
            f"a layer after attention needs more than {MAX_COEFFICIENTS:,} coefficients"
        )


class Variables:
    """The variables of a block that is being written down. A new stage gives its outputs."""

    def __init__(self, readers: int, from_heads: int) -> None:
        self.stages: list[Stage] = []
        self._readers = readers
        self._count = from_heads

    def named(self, variables: np.ndarray) -> Forms:
        """The forms that are just these variables."""
        width = self._readers + self._count
        _require_small(len(variables), width)
        matrix = np.zeros((len(variables), width))
        matrix[np.arange(len(variables)), self._readers + variables] = 1
        return Forms(Enclosure.exact(matrix))

    def constants(self, values: Enclosure) -> Forms:
        """The forms with these values, which have a row for each reader or one for all."""
        shape = values.shape[1], self._readers
        _require_small(*shape)
        return Forms(Enclosure(*(np.broadcast_to(x.T, shape) for x in (values.mid, values.rad))))

    def affine(self, forms: Forms) -> Affine:
        matrix = require_known(forms.padded(self._readers + self._count))
        return Affine(matrix[:, self._readers :], matrix[:, : self._readers].transpose())

    def neurons(self, x: Forms, curve: Curve) -> Forms:
        return self._outputs(Neurons(self.affine(x), curve), len(x))

    def gate(self, x: Forms, y: Forms) -> Forms:
        return self._outputs(Gate(self.affine(stacked([x, y]))), len(x))

    def norm(self, w: Forms, offset: float) -> Forms:
        return self._outputs(Norm(self.affine(w), offset), len(w))

    def _outputs(self, stage: Stage, count: int) -> Forms:
        self.stages.append(stage)
        self._count += count
        return self.named(np.arange(self._count - count, self._count))
