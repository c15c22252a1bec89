"""Theorem 3: one dimension and two neurons recognise palindromes (Chapter 8)."""

from fractions import Fraction

from notes_lib.model.encoding import formula
from notes_lib.model.exact import as_rational
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

__all__ = ["coefficient", "near_zero"]

MAX_LENGTH = 20_000  # the n coefficients have about n digits each
MAX_BITS = 200_000  # in base^n


def palindrome_transformer(n: int, base: int | Fraction | float = 10) -> OneLayerTransformer:
    """A transformer for palindromes of length n, with d = 1 and two neurons, for any base ≥ 2.

    >>> T = palindrome_transformer(4)
    >>> T("0110"), T("0100")
    (True, False)
    """
    n = as_count(n, "the length n")
    B = Fraction(as_rational(base, "the base"))
    refuse_above(MAX_LENGTH, n, "letters")
    if B < 2:
        raise ValueError(f"the base must be at least 2, not {base}")
    refuse_above(MAX_BITS, n * B.numerator.bit_length(), "bits in the n-th power of the base")

    @formula(palindrome_transformer, n, B)
    def encode(i: int, letter: int) -> list[Fraction]:
        return [letter * coefficient(i, n, B)]

    mlp = near_zero(threshold=B ** (1 - n // 2) / (2 * n))
    return OneLayerTransformer(n, range(2), encode, mlp=mlp)


def coefficient(i: int, n: int, B: Fraction) -> Fraction:
    """1, 1/B, 1/B², ... from the left end, their negatives from the right,
    and 0 in the middle."""
    mirror = n + 1 - i
    if i == mirror:
        return Fraction(0)
    return B ** (1 - i) if i < mirror else -(B ** (1 - mirror))


def near_zero(threshold: Fraction) -> MLP:
    """threshold - ReLU(z) - ReLU(-z), which is positive exactly when |z| < threshold."""
    return MLP([([[1], [-1]], [0, 0]), ([[-1, -1]], [threshold])])
