"""The output network of Definition 1."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from notes_lib.model.exact import exact_array, freeze, to_floats
from notes_lib.words import as_tuple

Layer = tuple[np.ndarray, np.ndarray]


class MLP:
    """A ReLU network with one output, given as a list of (W, b) pairs.

    Each W has shape (outputs, inputs). There is a ReLU between layers and none after the last.
    Weights may be ints, Fractions or floats; a float stands for its exact binary value.

    >>> absolute_value = MLP([([[1], [-1]], [0, 0]), ([[1, 1]], [0])])
    >>> absolute_value([-0.75]), absolute_value.widths, absolute_value.neurons
    (Fraction(3, 4), [2], 2)
    """

    def __init__(self, layers: Iterable[tuple[Any, Any]]) -> None:
        checked: list[Layer] = []
        for number, layer in enumerate(as_tuple(layers, "the MLP's layers"), 1):
            if not isinstance(layer, list | tuple) or len(layer) != 2:
                raise ValueError(f"layer {number} of the MLP must be a pair (W, b)")
            inputs = len(checked[-1][0]) if checked else None
            W = exact_array(layer[0], f"W of layer {number}", (None, inputs))
            checked.append((W, exact_array(layer[1], f"b of layer {number}", (len(W),))))
        if not checked:
            raise ValueError("an MLP needs at least one layer (W, b)")
        outputs = len(checked[-1][0])
        if outputs != 1:
            raise ValueError(f"an MLP has one output, but its last layer has {outputs}")
        self._layers = tuple(checked)

    @property
    def layers(self) -> list[Layer]:
        """The (W, b) pairs, as read-only arrays of exact numbers."""
        return list(self._layers)

    @property
    def inputs(self) -> int:
        """The dimension of the input."""
        return self._layers[0][0].shape[1]

    @property
    def widths(self) -> list[int]:
        """The number of neurons in each hidden layer."""
        return [len(b) for _, b in self._layers[:-1]]

    @property
    def neurons(self) -> int:
        """The number of ReLUs. The output is not one of them."""
        return sum(self.widths)

    def __call__(self, z: Any) -> Fraction:
        """The exact output on one vector."""
        values = exact_array(z, "the MLP's input", (self.inputs,))
        return Fraction(_forward(self._layers, values)[0])

    def float_outputs(self, Z: Any) -> np.ndarray:
        """The outputs in float64, on an array whose last axis holds the input vectors."""
        try:
            Z = np.asarray(Z, dtype=float)
        except (TypeError, ValueError, OverflowError):
            raise ValueError("the inputs must be a rectangular array of floats") from None
        if not np.isfinite(Z).all():
            raise ValueError("the inputs contain NaN or infinity")
        if Z.shape[-1:] != (self.inputs,):
            raise ValueError(f"the inputs have shape {Z.shape}, but need (..., {self.inputs})")
        return _forward(self._float_layers, Z)[..., 0]

    @cached_property
    def _float_layers(self) -> tuple[Layer, ...]:
        return tuple((to_floats(W), to_floats(b)) for W, b in self._layers)

    def __setstate__(self, state: dict) -> None:
        vars(self).update(state)
        freeze(*(array for layer in self._layers for array in layer))

    def __repr__(self) -> str:
        return f"MLP(inputs={self.inputs}, widths={self.widths})"


def _forward(layers: tuple[Layer, ...], values: np.ndarray) -> np.ndarray:
    """Apply the layers to the last axis of `values`, with a ReLU after all but the last."""
    *hidden, (W_out, b_out) = layers
    for W, b in hidden:
        values = np.maximum(values @ W.T + b, 0)
    return values @ W_out.T + b_out
