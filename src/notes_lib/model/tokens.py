"""A token's vector, and what each kind of arithmetic makes of it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from notes_lib.model.certified import Summand
from notes_lib.model.exact import to_float, to_floats


@dataclass
class Token:
    """A token of a transformer with these h and u. Each form is made when it is first needed."""

    vector: np.ndarray
    h: np.ndarray
    u: np.ndarray

    @cached_property
    def score(self) -> Fraction:
        """The exact score <v, u> (Proposition 4.1)."""
        return Fraction(self.vector @ self.u)

    @cached_property
    def summand(self) -> Summand:
        """Its share of the MLP's input, for a certified answer."""
        return Summand(self.score, self.h + self.vector)

    @cached_property
    def floats(self) -> np.ndarray:
        """The vector and then the score, in float64."""
        return np.append(to_floats(self.vector), to_float(self.score))
