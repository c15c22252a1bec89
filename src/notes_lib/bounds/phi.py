"""The number Phi_D(m) = C(m, 0) + ... + C(m, D), exactly and as a ball.

It is the most patterns of m affine functions on R^D, and the most labellings of m points at VC
dimension D. A *ball* is a short float with a proved radius.
"""

from flint import arb, fmpz

MAX_EXACT_BITS = 10**6  # in a number that is written out
BALL_ACCURACY = 2**50


def phi(D: int, m: int) -> int:
    """Phi_D(m) = C(m, 0) + ... + C(m, D), exactly."""
    total = term = fmpz(1)
    for i in range(min(D, m)):
        term = term * (m - i) // (i + 1)  # from C(m, i) to C(m, i + 1)
        total += term
    return int(total)


def phi_ball(D: int, m: int) -> arb:
    """A ball around phi(D, m), summed from the last term down until the rest is negligible."""
    if m <= D:
        return arb(2) ** m
    size = +arb(m)  # the plus rounds a long integer to the working precision
    total = term = _binomial_ball(size, D)
    for i in range(D, 0, -1):
        ratio = i / (size - i + 1)  # C(m, i - 1) / C(m, i), which only shrinks from here
        if ratio < 1:
            rest = term * ratio / (1 - ratio)  # a geometric series bounds the other terms
            if rest * BALL_ACCURACY < total:
                return total.union(total + rest)
        term *= ratio
        total += term
    return total


def _binomial_ball(size: arb, D: int) -> arb:
    """A ball around C(size, D)."""
    if size < 2**52:
        return size.bin(D)
    # flint's own binomial loses all accuracy once size - D has to be rounded.
    return (size**D).union((size - D) ** D) / arb.fac_ui(D)
