"""Small transformers that each drop one assumption of Definition 1. Proved in Chapter 11."""

from fractions import Fraction

import numpy as np
from flint import arb

from notes_lib.constructions.palindromes import coefficient
from notes_lib.model.encoding import formula
from notes_lib.model.general import GeneralTransformer, Head, Layer
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

__all__ = [
    "lookup_transformer",
    "many_head_transformer",
    "sine_transformer",
    "two_head_palindrome_transformer",
    "two_layer_comp_transformer",
    "two_layer_sum2_transformer",
]

MAX_LENGTH = 512
HALF = Fraction(1, 2)


def _as_length(n: int) -> int:
    n = as_count(n, "the length n")
    refuse_above(MAX_LENGTH, n, "letters")
    return n


def matrix(d: int, entries: dict[tuple[int, int], int]) -> np.ndarray:
    """The d x d matrix with these {(row, column): value}, counted from 1, and zeros elsewhere."""
    result = np.zeros((d, d), dtype=object)
    for (row, column), value in entries.items():
        result[row - 1, column - 1] = value
    return result


def identity(d: int) -> np.ndarray:
    return np.eye(d, dtype=int)


def lookup_transformer(n: int) -> GeneralTransformer:
    """Comp with d = 4 and no neurons, because token 1 asks the query.

    >>> T = lookup_transformer(3)
    >>> T([2, 1, 3]), T([2, 3, 1])
    (True, False)
    """
    n = _as_length(n)

    @formula(lookup_transformer, n)
    def encode(i: int, c: int) -> list[int]:
        return [i, i * i, c, c == 1]

    query = matrix(4, {(1, 3): 4, (2, 1): -2})  # (4 a_1, -2, 0, 0), as token 1 has i = 1
    layer = Layer([Head(K=identity(4), Q=query, V=identity(4))])
    return GeneralTransformer(n, range(1, n + 1), encode, None, [layer], ([0, 0, 0, 1], -HALF))


def two_layer_comp_transformer(n: int) -> GeneralTransformer:
    """Comp with d = 5 and no neurons: one layer fetches the first letter, and
    the next follows it.

    >>> T = two_layer_comp_transformer(3)
    >>> T([2, 1, 3]), T([2, 3, 1])
    (True, False)
    """
    n = _as_length(n)

    @formula(two_layer_comp_transformer, n)
    def encode(i: int, c: int) -> list[int]:
        pointer = (n + 1) * c if i == 1 else 0
        return [i, i * i, pointer, c == 1, 0]

    fetch = Head(K=matrix(5, {}), Q=matrix(5, {}), V=matrix(5, {(3, 3): 1}))
    query = matrix(5, {(1, 3): 4, (2, 5): -2})
    follow = Head(K=identity(5), Q=query, V=identity(5))
    layers = [Layer([fetch]), Layer([follow])]
    h = [0, 0, 0, 0, 1]
    output = ([0, 0, 0, 1, 0], -HALF)
    return GeneralTransformer(
        n, range(1, n + 1), encode, h, layers, output, output_is_key=True
    )  # fmt: skip


def two_layer_sum2_transformer(n: int) -> GeneralTransformer:
    """Sum2 with d = 6 and one neuron per token: each token seeks its opposite, then all report.

    >>> T = two_layer_sum2_transformer(3)
    >>> T([3, -3, 1]), T([3, -2, 1])
    (True, False)
    """
    n = _as_length(n)
    tau = (4 * n).bit_length()  # so e^tau > 2^tau > 4n

    @formula(two_layer_sum2_transformer, n)
    def encode(i: int, c: int) -> list[int]:
        return [c, c * c, 0, 1, 0, 0]  # the letter, its square, is output, is input, mu, report

    query = tau * matrix(6, {(1, 1): -4, (2, 4): -2, (3, 2): 2, (3, 4): -1})
    seek = Head(K=identity(6), Q=query, V=matrix(6, {(5, 4): 1}))
    report = ([[0, 0, -1, 0, 1, 0]], [-HALF], [[0], [0], [0], [0], [0], [1]])
    collect = Head(K=matrix(6, {}), Q=matrix(6, {}), V=matrix(6, {(6, 6): n + 1}))
    layers = [Layer([seek], report), Layer([collect])]
    h = [0, 0, 1, 0, 0, 0]
    output = ([0, 0, 0, 0, 0, 1], Fraction(-3, 20))
    return GeneralTransformer(n, range(-n, n + 1), encode, h, layers, output, output_is_key=True)


def sine_transformer(n: int) -> GeneralTransformer:
    """Comp with d = 2 and one neuron, whose activation is the sine.

    >>> T = sine_transformer(3)
    >>> T([2, 1, 3]), T([2, 3, 1])
    (True, False)
    """
    n = _as_length(n)

    @formula(sine_transformer, n)
    def encode(i: int, c: int) -> list[arb | int]:
        if i > 1:
            return [n * 2**i if c == 1 else 0, 0]
        p = arb(n * 2**c - (n - 1))  # makes the softmax denominator n 2^c
        numerator = 5 if c == 1 else 1
        return [n * arb(numerator) / (2 * p), p.log()]

    layer = Layer([Head(K=identity(2), Q=identity(2), V=identity(2))])
    return GeneralTransformer(
        n, range(1, n + 1), encode, [0, 1], [layer], ([-1, 0], 0), activation=arb.sin_pi
    )


def two_head_palindrome_transformer(n: int) -> GeneralTransformer:
    """Palindromes with two heads, d = 3 and no neurons.

    >>> T = two_head_palindrome_transformer(4)
    >>> T("0110"), T("0111")
    (True, False)
    """
    n = _as_length(n)
    k = n // 2
    C = 2 * n

    @formula(two_head_palindrome_transformer, n)
    def encode(i: int, c: int) -> list[arb | Fraction]:
        term = c * coefficient(i, n, Fraction(2))
        weight = 2 + arb(term.numerator) / term.denominator
        return [weight.log(), 1 / (n * weight), n * term / C**2]

    reciprocal = Head(K=identity(3), Q=identity(3), V=matrix(3, {(2, 2): 1}))
    tangent = Head(K=matrix(3, {}), Q=matrix(3, {}), V=matrix(3, {(3, 3): 1}))
    output = ([0, -1, -1], Fraction(1, C) + Fraction(1, 4**k * C**3))
    return GeneralTransformer(n, [0, 1], encode, [1, 0, 0], [Layer([reciprocal, tangent])], output)


def many_head_transformer(n: int) -> GeneralTransformer:
    """Comp with n heads, d = 4 and no neurons: head j reads token j only if a_1 = j.

    >>> T = many_head_transformer(3)
    >>> T([2, 1, 3]), T([2, 3, 1])
    (True, False)
    """
    n = _as_length(n)
    tau = (4 * n * n).bit_length()

    @formula(many_head_transformer, n)
    def encode(i: int, c: int) -> list[int]:
        """The coefficients of the token's score, as a polynomial in j, and then its value."""
        if i == 1:
            return [2 * c * c - 1, -4 * c, 2, c == 1]
        return [-i * i, 2 * i, -1, c == 1]

    queries = [tau * matrix(4, {(1, 1): 1, (2, 1): j, (3, 1): j * j}) for j in range(1, n + 1)]
    heads = [Head(K=identity(4), Q=query, V=identity(4)) for query in queries]
    output = ([0, 0, 0, 1], -HALF)
    return GeneralTransformer(n, range(1, n + 1), encode, [1, 0, 0, 0], [Layer(heads)], output)
