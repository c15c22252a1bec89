"""The encoding E(i, letter) as a value: a model never gives two different vectors for one token.

A reader's function is read into a table at once, and then let go. If the table would be too large,
tokens are read as they are needed, from a copy of the function with its variables fixed. A token
whose vector changes all the same is an error.
"""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from itertools import product
from typing import Any

import numpy as np

from notes_lib.model.closures import with_own_variables
from notes_lib.model.exact import Rational, as_rational, exact_array, freeze
from notes_lib.model.packed import Packed
from notes_lib.runtime import progress, refuse_above
from notes_lib.words import Letter, shown

MAX_READ_AT_ONCE = 2**18  # entries of E
MAX_TABLE = 2**22


@dataclass(frozen=True)
class Formula:
    """The `encode` of `construction(*arguments)`, which never changes and so needs no table."""

    construction: Callable
    arguments: tuple
    function: Callable[[int, Letter], Any]
    bound: int | None = None  # no entry is larger in absolute value

    def __call__(self, i: int, letter: Letter) -> Any:
        return self.function(i, letter)

    def __reduce__(self) -> tuple:
        return formula_of, (self.construction, self.arguments)


def formula(construction: Callable, *arguments: Any, bound: int | None = None) -> Callable:
    """Mark an `encode` as the library's own, with the call that makes it again."""
    return partial(Formula, construction, arguments, bound=bound)


def formula_of(construction: Callable, arguments: Sequence) -> Formula:
    """Make a formula again, by building the model that it belongs to."""
    return construction(*arguments).encoding.formula


class Encoding:
    """The exact vectors of `encode`, which is a function or a table of shape (n, letters, d).

    `entry(value, name)` checks one coordinate, and gives its exact value. A table from a file may
    be `Packed`, and is then unpacked as its tokens are needed.
    """

    def __init__(
        self, n: int, alphabet: Sequence[Letter], d: int, encode: Any, entry: Callable = as_rational
    ) -> None:
        self.n = n
        self.alphabet = alphabet
        self.d = d
        self.formula = encode if isinstance(encode, Formula) else None
        self._entry = entry
        self._shape = (n, len(alphabet), d)
        self._size = n * len(alphabet) * d
        self._encode = encode
        self._table: np.ndarray | None = None
        self.packed = encode if isinstance(encode, Packed) else None
        self._digests: dict[tuple[int, Letter], bytes] = {}  # of the vectors read without a table
        name = f"the encoding table (the model has d = {d})"
        if self.packed:
            if self.packed.numerators.shape != self._shape:
                raise ValueError(f"{name} needs shape {self._shape}")
        elif not callable(encode):
            self._keep(exact_array(encode, name, self._shape, entry))
        elif self._size <= MAX_READ_AT_ONCE and not self.formula:
            self._keep(self._tabulate(self._read))
        else:
            self(1, alphabet[0])  # so that a function which cannot run fails here
            # Otherwise all the models that a loop builds would get the loop's last value.
            self._encode = with_own_variables(encode)

    def __call__(self, i: int, letter: Letter) -> np.ndarray:
        """The vector of a token that is known to be one of the model's."""
        if self._table is not None:
            return self._table[i - 1, self.alphabet.index(letter)]
        if self.packed:
            return self.packed.exact((i - 1, self.alphabet.index(letter)))
        vector = self._read(i, letter)
        if not self.formula:
            self._require_unchanged(i, letter, vector)
        return vector

    def table(self) -> np.ndarray:
        """All the vectors, in a read-only array of shape (n, letters, d)."""
        if self._table is None and self.packed:
            self._keep(self.packed.exact())
        if self._table is not None:
            return self._table
        refuse_above(MAX_TABLE, self._size, "entries in the encoding's table")
        return self._tabulate(self)

    def __reduce__(self) -> tuple:
        encode = self.formula or self.packed or self.table()
        return Encoding, (self.n, self.alphabet, self.d, encode, self._entry)

    def __deepcopy__(self, memo: dict) -> "Encoding":
        return self

    def _keep(self, table: np.ndarray) -> None:
        """Answer from this table from now on, and let go of what the reader gave."""
        self._table = table
        self._encode = None

    def _tabulate(self, read: Callable[[int, Letter], np.ndarray]) -> np.ndarray:
        """A read-only table of `read(i, letter)` for every token."""
        table = np.empty(self._shape, dtype=object)
        tokens = product(range(self.n), enumerate(self.alphabet))
        for row, (place, letter) in progress(tokens, "tokens", self.n * len(self.alphabet)):
            table[row, place] = read(row + 1, letter)
        freeze(table)
        return table

    def _read(self, i: int, letter: Letter) -> np.ndarray:
        """Call `encode` on one token, and check that it gives d exact numbers."""
        call = f"encode({i}, {shown(letter)})"
        try:
            vector = self._encode(i, letter)
        except Exception as error:
            error.add_note(f"This happened in {call}.")
            raise
        name = f"{call} (the model needs vectors of length d = {self.d})"
        return exact_array(vector, name, (self.d,), self._entry)

    def _require_unchanged(self, i: int, letter: Letter, vector: np.ndarray) -> None:
        """Refuse a vector that differs from the first one that was read for this token."""
        plain = [x.as_integer_ratio() if isinstance(x, Rational) else x for x in vector]
        digest = blake2b(pickle.dumps(plain), digest_size=8).digest()
        if self._digests.setdefault((i, letter), digest) != digest:
            raise ValueError(
                f"encode({i}, {shown(letter)}) has changed its answer. With more than "
                f"{MAX_READ_AT_ONCE:,} entries it is read as needed, so it must not be random or "
                "read data that changes; or pass a table of shape (n, letters, d)"
            )
