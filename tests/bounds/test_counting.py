import math
from itertools import count, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notes_lib.bounds.counting import (
    fewest_neurons,
    labelling_bound,
    largest_allowed,
    layer_bound,
    max_shattered,
    tree_bound,
)
from notes_lib.bounds.phi import phi, phi_ball

dimensions = st.integers(1, 5)
architectures = st.lists(st.integers(1, 6), min_size=1, max_size=3)


def plain_phi(D, m):
    return sum(math.comb(m, i) for i in range(D + 1))


def plain_bounds(m, d, widths):
    D = min(d, widths[0]) + 1
    layer = plain_phi(D, m) * math.prod(plain_phi(D, m * w) for w in widths)
    return layer, plain_phi(D, m * (2 ** (sum(widths) + 1) - 1))


@pytest.mark.parametrize(
    ("d", "width", "by_layers", "by_tree"),
    [
        (1, 1, 13, 8),
        (1, 2, 16, 11),
        (1, 4, 19, 17),
        (1, 32, 27, 77),
        (2, 4, 30, 26),
        (8, 32, 135, 354),
        (64, 256, 1251, 17318),
    ],
)
def test_table_of_both_bounds(d, width, by_layers, by_tree):
    assert largest_allowed(layer_bound(d, [width])) == by_layers
    assert largest_allowed(tree_bound(d, [width])) == by_tree
    assert max_shattered(d, [width]) == min(by_layers, by_tree)


@pytest.mark.parametrize(
    ("d", "width", "m"), [(512, 2048, 11727), (768, 3072, 18100), (12288, 49152, 344882)]
)
def test_balls_agree_with_integers_at_real_sizes(d, width, m):
    assert max_shattered(d, [width]) == m
    bound = layer_bound(d, [width])
    assert bound(m) >= 2**m
    assert bound(m + 1) < 2 ** (m + 1)


@given(dimensions, architectures)
def test_exactly_the_m_up_to_the_answer_pass(d, widths):
    answer = max_shattered(d, widths)
    passing = [m for m in range(2 * answer + 20) if min(plain_bounds(m, d, widths)) >= 2**m]
    assert passing == list(range(answer + 1))


@given(st.integers(0, 200), dimensions, architectures)
def test_labelling_bound_is_the_least_of_three(m, d, widths):
    bound = labelling_bound(m, d, widths)
    assert type(bound) is int
    assert bound == min(2**m, *plain_bounds(m, d, widths))


def test_the_larger_bound_is_never_written_out():
    m = 10**12
    assert labelling_bound(m, 64, [10**7]) == plain_phi(65, m) * plain_phi(65, m * 10**7)


def test_without_neurons_bob_only_sets_a_threshold():
    assert [labelling_bound(m, 9, []) for m in range(6)] == [1, 2, 3, 4, 5, 6]
    assert max_shattered(9, []) == 1


def test_phi_counts_subsets():
    for D, m in product(range(8), repeat=2):
        assert phi(D, m) == sum(sum(bits) <= D for bits in product([0, 1], repeat=m))


@given(st.integers(1, 40), st.integers(0, 100) | st.integers(0, 2**200))
def test_ball_holds_the_integer_tightly(D, m):
    ball = phi_ball(D, m)
    assert ball.contains(plain_phi(D, m))
    assert ball.rel_accuracy_bits() > 30


def test_fewest_neurons_against_a_plain_search():
    def passes(m, N, w):
        mixed = plain_phi(w + 1, m * w) * plain_phi(w + 1, m * (2 ** (N - w + 1) - 1))
        return min(mixed, plain_phi(w + 1, m * (2 ** (N + 1) - 1))) >= 2**m

    for m in range(2, 130):
        least = next(N for N in count(1) if any(passes(m, N, w) for w in range(1, N + 1)))
        assert fewest_neurons(m) == least


def test_fewest_neurons_table_and_closed_form():
    assert [fewest_neurons(n - 1) for n in (1, 2, 64, 256, 1024, 4096)] == [0, 0, 6, 16, 45, 106]
    for m in (2, 50, 999, 10**5):
        assert fewest_neurons(m) >= 2 * math.sqrt(m) - 2 * math.log2(math.e * m) - 2


def test_widths_may_be_an_iterator():
    assert max_shattered(1, iter([2])) == 11


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: max_shattered(0, [2]), "d must be"),
        (lambda: max_shattered(1.5, [2]), "d must be"),
        (lambda: max_shattered(1, 4), "widths must list"),
        (lambda: max_shattered(1, [2, 0]), "each width"),
        (lambda: max_shattered(1, [10**30]), "too large"),
        (lambda: max_shattered(10**7, [10**7]), "too large"),
        (lambda: labelling_bound(-1, 1, [2]), "m must be"),
        (lambda: labelling_bound(10**7, 12288, [49152] * 96), "too large"),
        (lambda: fewest_neurons(10**30), "too large"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_two_to_a_huge_number_of_points_is_never_computed():
    m = 10**18
    assert labelling_bound(m, 1, []) == m + 1
    with pytest.raises(ValueError, match="points; the limit is"):
        labelling_bound(10**100, 1, [2])
