"""Gradient descent with Adam (Kingma and Ba, 2015), for any model written with `autograd.numpy`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from autograd import grad

from notes_lib.words import as_count

__all__ = ["count_parameters", "schedule"]

Parameters = Any  # an array, or nested dicts, lists and tuples of arrays

# Adam keeps two running averages. Each step keeps one share of the old, and adds one of the new.
MEAN_KEPT, MEAN_ADDED = 0.9, 0.1
SQUARE_KEPT, SQUARE_ADDED = 0.98, 0.02
LEAST_SPREAD = 1e-9  # prevents a division by zero


def flatten(parameters: Parameters) -> tuple[np.ndarray, Callable[[Any], Parameters]]:
    """All the numbers as one vector, and the function that puts such a vector back into shape.

    autograd's own `flatten` walks the whole nest again at every level, which slows training.
    """
    arrays = list(_arrays(parameters))
    ends = np.cumsum([array.size for array in arrays])

    def unflatten(point: Any) -> Parameters:
        pieces = (
            point[end - array.size : end].reshape(array.shape)
            for array, end in zip(arrays, ends, strict=True)
        )
        return _nested_like(parameters, pieces)

    return np.concatenate([array.ravel() for array in arrays]), unflatten


def gradient_at(parameters: Parameters, loss: Callable[[Parameters], Any]) -> Parameters:
    """The gradient of the loss at these parameters, nested as they are.

    It is the same as `grad(loss)(parameters)`, but autograd has only one vector to follow.
    """
    point, unflatten = flatten(parameters)
    flat_gradient = grad(lambda point: loss(unflatten(point)))
    return unflatten(flat_gradient(point))


def _arrays(nest: Parameters) -> Iterator[np.ndarray]:
    """Each array in the nest, with a dict's entries in the order of their keys."""
    if isinstance(nest, dict):
        nest = [nest[key] for key in sorted(nest)]
    if isinstance(nest, list | tuple):
        for part in nest:
            yield from _arrays(part)
    else:
        yield np.asarray(nest)


def _nested_like(nest: Parameters, arrays: Iterator[Any]) -> Parameters:
    """A nest of the same form as `nest`, filled from `arrays`. This undoes `_arrays`."""
    if isinstance(nest, dict):
        return {key: _nested_like(nest[key], arrays) for key in sorted(nest)}
    if isinstance(nest, list | tuple):
        return type(nest)(_nested_like(part, arrays) for part in nest)
    return next(arrays)


def adam(
    gradient: Callable[[Parameters], Parameters], parameters: Parameters, rates: Iterable[float]
) -> Iterator[Parameters]:
    """Take one step for each learning rate, and yield the parameters after each step.

    `gradient` draws its own batch. The caller stops early by leaving the loop.
    """
    point, unflatten = flatten(parameters)
    mean, mean_square = np.zeros_like(point), np.zeros_like(point)
    for step, rate in enumerate(rates, start=1):
        slope, _ = flatten(gradient(parameters))
        length = np.linalg.norm(slope)
        if not np.isfinite(length):
            raise ValueError(f"the gradient is not finite at step {step}; lower the learning rate")
        slope = slope / max(1.0, length)  # one wild batch must not undo the rest
        mean = MEAN_KEPT * mean + MEAN_ADDED * slope
        mean_square = SQUARE_KEPT * mean_square + SQUARE_ADDED * slope**2
        # Both averages start at zero, and the divisors correct for that.
        spread = np.sqrt(mean_square / (1 - SQUARE_KEPT**step))
        point = point - rate * mean / (1 - MEAN_KEPT**step) / (spread + LEAST_SPREAD)
        parameters = unflatten(point)
        yield parameters


def schedule(peak: float, steps: int) -> list[float]:
    """Learning rates that rise to `peak` over a tenth of the steps, then fall towards zero."""
    steps = as_count(steps, "the number of training steps")
    rise = max(1, steps // 10)
    rates = []
    for step in range(steps):
        rising = (step + 1) / rise
        falling = (steps - step) / (steps - rise + 1)
        rates.append(peak * min(rising, falling))
    return rates


def count_parameters(parameters: Parameters) -> int:
    """How many numbers training can change."""
    point, _ = flatten(parameters)
    return int(point.size)
