"""Problem set 5: the right results, and those of the common slips."""

import numpy as np

from notes_lib.bounds.counting import Bound, largest_allowed


def psi(layers: list, h: np.ndarray, on: list, slip: str = "") -> list[int]:
    """List the slopes and the constant of the network with fixed gates, or what a slip gives."""

    def frozen(z: np.ndarray) -> int:
        """Compute the output, with each neuron held on or off."""
        for (W, b), gates in zip(layers, [*on, True], strict=True):
            if slip == "all on":
                z = W @ z + b
            elif slip == "late bias":
                z = gates * (W @ z) + b
            else:
                z = gates * (W @ z + b)
        return int(z[0])

    origin = 0 * h if slip == "no h" else h
    slopes = [frozen(origin + step) - frozen(origin) for step in np.eye(len(h), dtype=int)]
    return [*slopes, frozen(origin)]


def most_points(d: int, widths: list[int], kinks: int, slip: str = "") -> int:
    """Find the largest number of points that the count of regions allows, or a slip's answer."""
    dimension = d if slip == "full d" else min(d, widths[0])
    cuts_per_neuron = 1 if slip == "no kinks" else kinks
    cuts = [width * cuts_per_neuron for width in widths]
    if slip != "no output":
        cuts.append(1)
    most = largest_allowed(Bound(dimension + 1, tuple(cuts)))
    return most + 1 if slip == "first failure" else most
