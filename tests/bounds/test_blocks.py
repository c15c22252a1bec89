"""Chapter 13's bounds, against tables computed apart from the library, and brute force."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import mpmath
import numpy as np
import pytest
from flint import fmpq, fmpq_mpoly_ctx

from notes_lib import MLP, OneLayerTransformer, comp, max_shattered, palindrome, sum2
from notes_lib.bounds.counting import labelling_bits, labelling_bound
from notes_lib.bounds.reductions import comp_word
from notes_lib.bounds.sizes import accuracy_ceiling, fails_from
from notes_lib.bounds.split_vc import split_vc_dimension

POINTS = {  # (heads, d, width): Definition 1, then kappa = 1, 2 and 3
    (1, 1, 2): (11, 45, 48, 49),
    (1, 8, 32): (135, 239, 249, 255),
    (2, 8, 32): (135, 287, 298, 305),
    (4, 64, 256): (1251, 2318, 2392, 2436),
    (8, 512, 2048): (11727, 20538, 21098, 21425),
    (12, 768, 3072): (18100, 32280, 33117, 33607),
    (32, 4096, 11008): (105048, 191469, 195868, 198438),
    (96, 12288, 49152): (344882, 644509, 657612, 665270),
}
CEILINGS = {  # d: per mille at n = 64, 256, 1024 and 4096, for Definition 1 and for pre-norm
    1: [(809, 966), (673, 771), (595, 647), (551, 579)],
    2: [(918, 1000), (744, 826), (632, 680), (570, 596)],
    8: [(1000, 1000), (915, 997), (745, 799), (636, 663)],
}


@pytest.mark.parametrize(("heads", "d", "width"), POINTS)
def test_the_table_of_points(heads, d, width):
    plain, one, two, three = POINTS[heads, d, width]
    found = [
        max_shattered(d, [width], heads=heads, norm=norm, gated=gated)
        for gated, norm in product([False, True], ["post", "pre"])
    ]
    assert (max_shattered(d, [width]), found) == (plain, [one, two, two, three])
    assert three <= (d + heads) * (2 * math.log2(3 * width * heads**2) + 31)  # Corollary 13.7


@pytest.mark.parametrize("widths", [[], [1], [3, 5], [2, 2, 2]])
@pytest.mark.parametrize(("d", "heads"), [(2, 2), (30, 1), (9, 3)])
def test_the_search_agrees_with_a_scan(d, heads, widths):
    r = d + heads

    def bits(count, degree):
        return count if count < r else 1 + r * mpmath.log(2 * mpmath.e * count * degree / r, 2)

    found = max_shattered(d, widths, heads=heads, norm="pre")
    room = [
        sum(bits(2 * m * w, 2 * heads) for w in widths) + bits(8 * m, 8 * heads) >= m
        for m in range(found + 50)
    ]
    assert room == [True] * (found + 1) + [False] * 49


@pytest.mark.parametrize("d", CEILINGS)
def test_the_table_of_ceilings(d):
    found = [
        tuple(math.ceil(1000 * accuracy_ceiling(n - 1, d, [4 * d], norm=x)) for x in (None, "pre"))
        for n in (64, 256, 1024, 4096)
    ]
    assert found == CEILINGS[d]


def exact_ceiling(m, labellings):
    near = [Fraction(sum(math.comb(m, i) for i in range(t + 1)), 2**m) for t in range(m)]
    return 1 - Fraction(sum(max(0, 1 - labellings * share) for share in near), m)


@pytest.mark.parametrize("m", [1, 2, 7, 20, 63, 150])
@pytest.mark.parametrize("widths", [[], [1], [4]])
def test_the_ceiling_is_rounded_up(m, widths):
    exact = exact_ceiling(m, labelling_bound(m, 1, widths))
    assert 0 <= Fraction(accuracy_ceiling(m, 1, widths)) - exact < 1e-9


@pytest.mark.parametrize(("m", "d"), [(63, 1), (255, 2)])
def test_the_ceiling_for_a_block(m, d):
    r = d + 1
    count = 4 * (2 * math.e * 8 * m * d * 2 / r) ** r * (2 * math.e * 8 * m * 8 / r) ** r
    expected = exact_ceiling(m, Fraction(count))
    assert accuracy_ceiling(m, d, [4 * d], norm="pre") == pytest.approx(expected, abs=1e-9)


def test_the_formula_is_the_best_accuracy_of_any_labellings_of_three_points():
    for size in range(1, 9):
        errors = min(
            sum(min((delta ^ g).bit_count() for g in chosen) for delta in range(8))
            for chosen in combinations(range(8), size)
        )
        assert 1 - Fraction(errors, 24) == exact_ceiling(3, size)


def test_the_majority_transformer_meets_the_formula_and_stays_under_the_ceiling():
    m = 7
    T = OneLayerTransformer(
        m + 1, range(1, m + 2), lambda i, c: [(i > 1) * (3 - 2 * c)], mlp=MLP([([[1]], [0])])
    )
    words = [comp_word(j + 1, delta) for j in range(m) for delta in product((0, 1), repeat=m)]
    share = Fraction(sum(T(word) == comp(word) for word in words), len(words))
    assert share == exact_ceiling(m, 2) < accuracy_ceiling(m, 1, []) < 1


def positive(A, C, square):
    """Lemma 13.5: is A + C sqrt(square) positive?"""
    gap = A * A - C * C * square
    return (A > 0 and C > 0) or (A > 0 and gap > 0) or (C > 0 and -gap > 0)


def test_one_root():
    for A, C, root in product(range(-6, 7), range(-3, 4), range(1, 4)):
        assert positive(A, C, root**2) == (A + C * root > 0)


@pytest.mark.parametrize(("heads", "pre", "gated"), list(product([1, 2], [0, 1], [0, 1])))
def test_the_proofs_polynomials_have_its_degree_and_decide_the_block(heads, pre, gated):
    """Follow Theorem 13.6 with exact polynomials, the root being one more variable."""
    rng, d, half = np.random.default_rng(0), 2, fmpq(1, 2)
    ring = fmpq_mpoly_ctx.get(("v", d + heads + 1), "lex")
    variables = np.fromiter(ring.gens(), object)
    rho, no_rho = variables[-1:], {ring.names()[-1]: 0}
    weights = [[1, -2], [1, -1], [2, 1], [1, 3], [-1, 2], [1, -1], [2, 3]]
    x, shift, gain, into, gate, out, read = np.array(weights, dtype=object)

    def dot(a, b):  # an array of one entry, since NumPy takes a bare polynomial for a list
        return (a * b).sum(keepdims=True)

    def attend(bob):
        return x + bob[:d], 1 + bob[d + np.arange(d) % heads]

    def block(bob):
        z = np.divide(*attend(bob))
        u = gain * z / math.sqrt(z @ z / d + 0.5) + shift
        t = (z if pre else u) + out * max(into @ u + 1, 0) * (gate @ u + 1 if gated else 1)
        return into @ u + 1 > 0, read @ t / math.sqrt(t @ t / d + 0.5) + 1 > 0

    sums, totals = attend(variables)
    R = totals[:heads].prod(keepdims=True)
    Z = sums * (R / totals)
    (square,) = dot(Z, Z) / d + R * R * half
    rho_u = gain * Z + shift * rho

    def parts(expression):
        found = [ring.constant(0), ring.constant(0)]
        for power in range(expression.degrees()[-1] + 1):
            found[power % 2] += expression.subs(no_rho) * square ** (power // 2)
            expression = (expression - expression.subs(no_rho)) / rho[0]
        return found

    tests = {}
    for on in (0, 1):
        fed = out * on * (dot(into, rho_u) + rho) * (dot(gate, rho_u) + rho if gated else 1)
        scale = rho ** (1 + gated)
        T, U = (Z * scale + fed * R, scale * R) if pre else (rho_u * (scale / rho) + fed, scale)
        X, Y = dot(read, T), dot(T, T) / d + U * U * half
        tests[on] = parts(*X), parts(*(Y - X * X))
    degrees = [(A * A - C * C * square).total_degree() for A, C in tests[1]]
    assert max(degrees) == 4 * (1 + pre + gated) * heads
    answers = set()
    for _ in range(60):
        bob = np.concatenate([rng.integers(-9, 10, d), rng.integers(1, 5, heads)])
        on, answer = block(bob)
        at = [*map(fmpq, bob.tolist()), fmpq(0)]
        assert answer == any(positive(A(*at), C(*at), square(*at)) for A, C in tests[int(on)])
        answers.add(answer)
    assert len(answers) == 2


def induction(word):
    first = word.index(word[-1])
    return first < len(word) - 1 and word[first + 1] == 1


def test_a_task_of_ones_own():
    assert split_vc_dimension(induction, 7, range(4), positions=[5, 1, 3]).dimension >= 3
    size = {"d": 8, "widths": [32], "heads": 2, "norm": "post"}
    assert fails_from(induction, **size, points=lambda n: (n - 1) // 2) == 2 * 288 + 1
    assert fails_from(comp, **size) == fails_from(comp, **size, points=lambda n: n - 1) == 289


@pytest.mark.parametrize("keyword", [{"heads": 1}, {"gated": False}])
def test_any_keyword_gives_the_bound_for_a_block(keyword):
    for bound in (
        partial(max_shattered, 16, [64]),
        partial(labelling_bits, 1000, 16, [64]),
        partial(accuracy_ceiling, 1000, 16, [64]),
        partial(fails_from, sum2, 16, [64]),
    ):
        assert bound() < bound(**keyword) == bound(norm="post")


def test_the_linear_bound_for_sum2_is_not_claimed_for_a_block():
    assert fails_from(sum2, 1000, [2], norm="post") == max_shattered(1000, [2], norm="post") + 1


def test_the_best_chosen_split_is_the_best_split():
    splits = [s for size in (1, 2, 3) for s in combinations(range(1, 5), size)]
    each = [split_vc_dimension(induction, 4, range(3), positions=s) for s in splits]
    assert [found.positions for found in each] == splits
    assert max(each).dimension == split_vc_dimension(induction, 4, range(3)).dimension


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: max_shattered(8, [4], norm=True), '"post" or "pre"'),
        (lambda: max_shattered(8, [4], norm="layer"), '"post" or "pre"'),
        (lambda: max_shattered(8, [4], gated="no"), "True or False"),
        (lambda: max_shattered(8, [4, 4], gated=True), "one hidden layer"),
        (lambda: max_shattered(2, [4], heads=3), "cannot share"),
        (lambda: max_shattered(2, [4], heads=0), "heads must be"),
        (lambda: max_shattered(10**9, [4], heads=2), "the limit is"),
        (lambda: accuracy_ceiling(10**9, 1, [4]), "the limit is"),
        (lambda: fails_from(palindrome, 1, [2]), "give `points`"),
        (lambda: fails_from(palindrome, 1, [2], points=lambda n: 1), "no bound"),
        (lambda: fails_from(comp, 1, [2], points=5), "function of n"),
        (lambda: fails_from(comp, 1, [2], points=lambda n: n / 2), "whole number"),
        (lambda: fails_from(comp, 1, [2], points=lambda n: n * (n % 2 == 0)), "never fall"),
        (lambda: split_vc_dimension(comp, 2, [1, 2], positions=[1, 2]), "each player"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
