from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from figures.staircase import staircase_partition

numbers = st.lists(st.integers(-6, 6), max_size=14)


@given(numbers, numbers)
def test_every_pair_lies_in_one_rectangle_with_its_answer(alice, bob):
    cells = [
        (i, j, piece.answer)
        for piece in staircase_partition(alice, bob)
        for i, j in product(piece.rows, piece.columns)
    ]
    truth = [(i, j, a + b > 0) for (i, a), (j, b) in product(enumerate(alice), enumerate(bob))]
    assert sorted(cells) == truth


def test_cost_of_the_full_staircase_grows_but_stays_under_the_constant():
    def cost(size):
        pieces = staircase_partition(range(size), range(0, -size, -1))
        return sum(piece.area**0.52 for piece in pieces) / (size * size) ** 0.52

    costs = [cost(size) for size in (4, 33, 256, 2001)]
    assert costs == sorted(costs)
    assert 5 < costs[-1] < 52
