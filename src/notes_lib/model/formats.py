"""Binary floating-point formats, emulated exactly with rational numbers."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from numbers import Real

from notes_lib.model.certified import exp_bounds
from notes_lib.model.exact import Rational, as_rational
from notes_lib.runtime import refuse_above
from notes_lib.words import as_count

__all__ = ["FORMATS", "as_format"]

MAX_SIGNIFICAND_BITS = 100_000
MAX_EXPONENT_BITS = 20
MAX_SCORE_GAP = 100_000  # e^(-gap) is held as a fraction, of about 1.44 gap bits


@dataclass(frozen=True)
class FloatFormat:
    """A format laid out as in IEEE 754, with subnormals and rounding to nearest, ties to even.

    `significand_bits` counts the leading 1. Without `exponent_bits` the exponent is unlimited.
    Overflow is a ValueError, so there is no infinity or NaN.

    >>> FloatFormat(significand_bits=3).round(0.3)
    Fraction(5, 16)
    """

    significand_bits: int
    exponent_bits: int | None = None

    def __post_init__(self) -> None:
        limits = {"significand_bits": MAX_SIGNIFICAND_BITS, "exponent_bits": MAX_EXPONENT_BITS}
        if self.exponent_bits is None:
            del limits["exponent_bits"]
        for field, limit in limits.items():
            count = as_count(getattr(self, field), field, least=2)
            refuse_above(limit, count, field.replace("_", " "))
            object.__setattr__(self, field, count)

    @property
    def bits(self) -> int:
        """The bits that store one number. The sign takes the place of the implied leading 1."""
        if self.exponent_bits is None:
            raise ValueError("a format with an unlimited exponent has no fixed number of bits")
        return self.significand_bits + self.exponent_bits

    def round(self, value: Rational | float) -> Fraction:
        """The nearest number of the format."""
        exact = as_rational(value, "the number to round")
        if exact == 0:
            return Fraction(0)
        step = self._step(self._exponent(exact))
        # Whether exact / step is whole, without the cost of making that fraction.
        on_the_grid = exact.numerator * step.denominator % (exact.denominator * step.numerator) == 0
        rounded = Fraction(exact) if on_the_grid else round(exact / step) * step
        if self.exponent_bits is not None and self._exponent(rounded) > self._max_exponent:
            raise ValueError(
                f"overflow: a value of about 2^{self._exponent(rounded)} does not fit in {self}"
            )
        return rounded

    def round_exp(self, exponent: Rational | float) -> Fraction:
        """e^exponent, correctly rounded, for an exponent of at most 0."""
        exponent = as_rational(exponent, "the exponent")
        if exponent > 0:
            raise ValueError("the exponent must be at most 0: subtract the largest score first")
        if exponent == 0:
            return Fraction(1)
        if self.exponent_bits is not None and exponent < -self._max_exponent - self.bits:
            return Fraction(0)
        refuse_above(MAX_SCORE_GAP, -int(exponent), "as a gap between scores in this format")
        bits = self.significand_bits + 32
        while True:  # ends, as e^exponent is irrational, and so is never a tie
            low, high = map(self.round, exp_bounds(exponent, bits))
            if low == high:
                return low
            bits *= 2

    def to_bits(self, value: Rational | float) -> str:
        """The stored form of the rounded value: sign, exponent, fraction."""
        width = self.bits - 1  # without the sign
        rounded = self.round(value)
        exponent = self._exponent(rounded)
        # The leading 1 of a normal number carries into the exponent field.
        field = (exponent + self._max_exponent - 1) << (self.significand_bits - 1)
        significand = int(abs(rounded) / self._step(exponent))
        sign = "1" if rounded < 0 else "0"
        return f"{sign}{field + significand:0{width}b}"

    def from_bits(self, stored: str) -> Fraction:
        """The number that a string of bits stores: the inverse of `to_bits`."""
        if not isinstance(stored, str) or len(stored) != self.bits or set(stored) - {"0", "1"}:
            raise ValueError(f"{self} stores a number as {self.bits} bits, not as {stored!r}")
        leading_one = 1 << (self.significand_bits - 1)
        field, fraction = divmod(int(stored[1:], 2), leading_one)
        step = self._step(max(field, 1) - self._max_exponent)
        magnitude = (fraction + (leading_one if field else 0)) * step
        return self.round(-magnitude if stored[0] == "1" else magnitude)

    @property
    def _max_exponent(self) -> int:
        return 2 ** (self.bits - self.significand_bits - 1) - 1

    def _exponent(self, value: Rational) -> int:
        """floor(log2 |value|), raised to the smallest exponent that the format has."""
        top, bottom = abs(value.numerator), value.denominator
        exponent = top.bit_length() - bottom.bit_length()
        if top << max(-exponent, 0) < bottom << max(exponent, 0):  # |value| < 2^exponent
            exponent -= 1
        if self.exponent_bits is None:
            return exponent
        least = 1 - self._max_exponent
        return max(exponent, least) if value else least

    def _step(self, exponent: int) -> Fraction:
        """The distance between neighbouring numbers that have this exponent."""
        return _power_of_two(exponent + 1 - self.significand_bits)

    def __str__(self) -> str:
        return next((name for name, known in FORMATS.items() if known == self), repr(self))


@lru_cache(maxsize=1024)
def _power_of_two(exponent: int) -> Fraction:
    return Fraction(2) ** exponent


FORMATS = {
    "bfloat16": FloatFormat(8, 8),
    "float16": FloatFormat(11, 5),
    "float32": FloatFormat(24, 8),
    "float64": FloatFormat(53, 11),
}

FormatLike = str | int | FloatFormat


def as_format(fmt: FormatLike) -> FloatFormat:
    """A format from its name, or from a number of significand bits (with unlimited exponent).

    >>> as_format("float16").bits, list(FORMATS)
    (16, ['bfloat16', 'float16', 'float32', 'float64'])
    """
    if isinstance(fmt, FloatFormat):
        return fmt
    if isinstance(fmt, Real):
        return FloatFormat(fmt)
    if not isinstance(fmt, str) or fmt not in FORMATS:
        raise ValueError(
            f"unknown format {fmt!r}: use {', '.join(map(repr, FORMATS))} or a number of bits"
        )
    return FORMATS[fmt]
