from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from figures.arrangement import count_cells, labellings, switches
from notes_lib import MLP, OneLayerTransformer, comp_transformer
from notes_lib.bounds.counting import labelling_bound, layer_bound
from notes_lib.bounds.phi import phi

BUMP = MLP([([[1], [-1]], [-1, -1]), ([[-1, -1]], [1])])  # positive exactly when |z| < 2


def around(mlp, h=0):
    return OneLayerTransformer(2, [0, 1], lambda i, c: [c], h=[h], mlp=mlp)


def test_switches_by_hand():
    assert switches(BUMP) == [[-1, 1], [-2, 2]]
    flat_at_zero = MLP([([[2]], [-6]), ([[1]], [0])])
    assert switches(flat_at_zero) == [[3], [3]]


@pytest.mark.parametrize("m", range(1, 7))
def test_a_bump_gives_exactly_the_intervals(m):
    intervals = {
        tuple(int(i <= j < k) for j in range(m)) for i, k in product(range(m + 1), repeat=2)
    }
    assert labellings(around(BUMP), [(10 * j, 1) for j in range(m)]) == intervals


def test_a_labelling_that_lives_on_a_single_vertex_is_found():
    absolute_value = MLP([([[1], [-1]], [0, 0]), ([[1, 1]], [0])])
    assert labellings(around(absolute_value), [(0, 1), (0, 2)]) == {(0, 0), (1, 1)}
    # Zero at z = -1 and z = 1 only, so these two points are both rejected only at y = 0, q = 2.
    two_dips = MLP([*absolute_value.layers[:1], ([[1, 1], [-1, -1]], [-1, 1]), ([[1, 1]], [0])])
    assert (0, 0) in labellings(around(two_dips), [(3, 1), (-3, 1)])
    assert (0, 0) not in labellings(around(two_dips), [(1, 1), (-1, 1)])  # that needs q = 0


def test_a_correct_transformer_shatters():
    T = comp_transformer(3, blocks=1)
    assert len(labellings(T, [(T.encode(1, c)[0], 1) for c in (2, 3)])) == 4


@pytest.mark.parametrize("seed", range(8))
def test_count_lies_between_sampling_and_the_bounds(seed):
    rng = np.random.default_rng(seed)
    widths = [[1], [2], [3], [2, 2]][seed % 4]
    sizes = [1, *widths, 1]
    shapes = zip(sizes[1:], sizes, strict=False)
    mlp = MLP([(rng.integers(-4, 5, shape), rng.integers(-4, 5, shape[0])) for shape in shapes])
    T, m = around(mlp, h=Fraction(1, 2)), 4
    x, p = rng.integers(-9, 10, m), rng.integers(1, 5, m)
    points = list(zip(x, p, strict=True))
    y, q = rng.normal(0, 15, (20_000, 1)), rng.exponential(4, (20_000, 1))
    z = (0.5 + (x + y) / (p + q))[..., None]

    found = labellings(T, points)
    assert set(map(tuple, (mlp.float_outputs(z) > 0).tolist())) <= found
    assert len(found) <= labelling_bound(m, 1, widths)
    W, b = (part.astype(float) for part in mlp.layers[0])
    sampled_cells = len(np.unique((z @ W.T + b > 0).reshape(len(z), -1), axis=0))
    assert sampled_cells <= count_cells(T, points, 1) <= phi(2, m * widths[0])
    assert len(found) <= count_cells(T, points, len(widths) + 1) <= layer_bound(1, widths)(m)


def test_bad_input():
    with pytest.raises(ValueError, match="only if d = 1"):
        labellings(comp_transformer(4, blocks=2), [(0, 1)])
    with pytest.raises(ValueError, match="p > 0"):
        labellings(around(BUMP), [(0, 0)])
    with pytest.raises(ValueError, match="too large"):
        labellings(around(BUMP), [(j, 1) for j in range(500)])
