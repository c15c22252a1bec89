"""A transformer of Definition 1 as an object: its checked weights, and the ways to evaluate them.

The formula itself is in definition.py. The answer over the real numbers is found in certified.py.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any, TypeGuard

import numpy as np
from flint import fmpq

from notes_lib.model import rounded
from notes_lib.model.certified import ScaledMLP
from notes_lib.model.encoding import Encoding
from notes_lib.model.exact import exact_array, freeze, to_floats
from notes_lib.model.formats import FormatLike
from notes_lib.model.interface import Costs
from notes_lib.model.mlp import MLP
from notes_lib.model.tokens import Token
from notes_lib.model.traces import Trace, trace_of
from notes_lib.runtime import progress, refuse_above
from notes_lib.words import Letter, WordLike, as_alphabet, as_count, as_indices, as_letter, as_word

MAX_DIMENSION = 1_000  # K and Q are stored in full
MAX_REMEMBERED = 2**21  # entries of E
TOKEN_OVERHEAD = 8  # a remembered token takes as much room as this many more entries
MAX_SCORED = 2**20  # tokens searched for the top score


class OneLayerTransformer:
    """A transformer of Definition 1. Calling it on a word gives its answer over the real numbers.

    `encode` is a function (position, letter) -> vector, with positions counted from 1, or a table
    of shape (n, letters, d). `h`, `K` and `Q` are zero if left out, which makes attention uniform.
    Weights may be ints, Fractions or floats, and cannot be changed afterwards. A function with at
    most 262,144 entries is read at once. A larger one is read as its tokens are needed, so it must
    not be random, or read an array that changes later.

    The attributes `n`, `d`, `alphabet`, `encoding`, `h`, `K`, `Q` and `mlp` hold the parts, and `u`
    is the vector KᵀQh of Proposition 4.1. `encoding.table()` lists all the vectors.

    >>> majority = OneLayerTransformer(
    ...     n=4, alphabet=[0, 1], encode=lambda i, c: [c], mlp=MLP([([[1]], [-0.5])])
    ... )
    >>> majority("0111"), majority("0110"), majority.trace("0111").output
    (True, False, 0.25)
    """

    def __init__(
        self,
        n: int,
        alphabet: Iterable[Letter],
        encode: Callable[[int, Letter], Any] | np.ndarray | list,
        h: Any = None,
        K: Any = None,
        Q: Any = None,
        mlp: MLP | None = None,
    ) -> None:
        if not isinstance(mlp, MLP):
            raise ValueError(f"mlp must be an MLP([(W, b), ...]), not {type(mlp).__name__}")
        self.n = as_count(n, "the length n")
        self.alphabet = as_alphabet(alphabet)
        self.mlp = mlp
        self.d = d = mlp.inputs
        refuse_above(MAX_DIMENSION, d, "dimensions")
        self.h = self._weights(h, "h", (d,))
        self.K = self._weights(K, "K", (d, d))
        self.Q = self._weights(Q, "Q", (d, d))
        self.u = self.K.T @ (self.Q @ self.h)  # <Kv, Qh> = <v, u>
        freeze(self.u)
        self.encoding = Encoding(self.n, self.alphabet, d, encode)
        self._scaled_mlp = ScaledMLP(mlp)
        self._tokens: dict[tuple[int, Letter], Token] = {}

    def __call__(self, word: WordLike) -> bool:
        """Does the transformer accept the word, with infinite precision?"""
        return self._scaled_mlp.is_positive([token.summand for token in self._read(word)])

    def encode(self, i: int, letter: Letter) -> np.ndarray:
        """The exact vector E(i, letter)."""
        return self._checked_token(i, letter).vector

    def score(self, i: int, letter: Letter) -> Fraction:
        """The exact score <K E(i, letter), Q h>."""
        return self._checked_token(i, letter).score

    @cached_property
    def top_score(self) -> Fraction:
        """The largest score of any letter at any position."""
        if not self.u.any():
            return Fraction(0)
        count = self.n * len(self.alphabet)
        refuse_above(MAX_SCORED, count, "tokens (positions times letters) to score")
        highest_possible = None
        formula = self.encoding.formula
        if formula and formula.bound:
            highest_possible = formula.bound * sum(abs(self.u))
        top = self.score(1, self.alphabet[0])
        for i, letter in progress(product(range(1, self.n + 1), self.alphabet), "tokens", count):
            top = max(top, Fraction(self.encoding(i, letter) @ self.u))
            if top == highest_possible:
                break
        return top

    @property
    def costs(self) -> Costs:
        """Estimate the microseconds that one word takes, `certified` and `in_floats`.

        `verify` spends its budget by these numbers.
        """
        weights = sum(W.size for W, _ in self.mlp.layers)
        return Costs(
            certified=50 + self.n * (4 + self.d // 4) + weights // 8,
            in_floats=1 + (self.n * self.d + weights) // 200,
        )

    def trace(self, word: WordLike) -> Trace:
        """The word's `vectors`, `scores`, `weights`, `attended`, `z`, `preactivations`, `output`
        and `answer`. Each number is computed exactly and only then turned into a float."""
        return trace_of(self._read(word), self._scaled_mlp)

    def rational_output(self, word: WordLike) -> Fraction:
        """The MLP's exact output, on a word whose tokens all have the same score."""
        tokens = self._read(word)
        if len({token.score for token in tokens}) > 1:
            raise ValueError("the scores differ, so the attention weights are irrational")
        output, _ = self._scaled_mlp.formal_values([token.summand for token in tokens])[-1]
        scaled = sum(output.values(), fmpq(0))
        return Fraction(int(scaled.p), int(scaled.q)) / self.n

    def float_outputs(self, words: Iterable[WordLike]) -> np.ndarray:
        """The MLP's outputs on many words at once, in float64. Their signs are not certified."""
        places = as_indices(words, self.alphabet, self.n)
        # The two sums of softmax are kept relative to each word's top score so far, so that
        # nothing overflows.
        top = np.full(len(places), -np.inf)
        numerator = np.zeros((len(places), self.d))
        denominator = np.zeros(len(places))
        for i, column in enumerate(places.T, 1):
            vectors, scores = self._float_tokens(i, column)
            new_top = np.maximum(top, scores)
            shrink = np.exp(top - new_top)
            weights = np.exp(scores - new_top)
            numerator = shrink[:, None] * numerator + weights[:, None] * vectors
            denominator = shrink * denominator + weights
            top = new_top
        return self.mlp.float_outputs(to_floats(self.h) + numerator / denominator[:, None])

    def rounded_output(self, word: WordLike, fmt: FormatLike) -> Fraction:
        """The MLP's output when every operation is rounded; the word is accepted if it is positive.

        `fmt` is "bfloat16", "float16", "float32", "float64", a number of significand bits or a
        FloatFormat. Tokens are summed from left to right, the division follows, and each neuron
        adds its bias last. Overflow, or underflow of every attention weight, is a ValueError.
        """
        registers = rounded.accumulate(self, as_word(word, self.alphabet, self.n), fmt)
        return rounded.read_out(self, registers, fmt)

    def __repr__(self) -> str:
        return f"OneLayerTransformer(n={self.n}, d={self.d}, widths={self.mlp.widths})"

    def __getstate__(self) -> dict:
        return vars(self) | {"_tokens": {}, "_scaled_mlp": None}  # flint's objects do not pickle

    def __setstate__(self, state: dict) -> None:
        vars(self).update(state, _scaled_mlp=ScaledMLP(state["mlp"]))
        freeze(self.h, self.K, self.Q, self.u)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):  # remembered tokens would go stale
            raise AttributeError(f"{name} cannot be changed: build a new OneLayerTransformer")
        super().__setattr__(name, value)

    def _weights(self, values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
        """Check h, K or Q, which is zero if it is None."""
        if values is None:
            values = np.zeros(shape, dtype=int)
        return exact_array(values, f"{name} (the MLP takes d = {self.d} inputs)", shape)

    def _read(self, word: WordLike) -> list[Token]:
        """Check a word, and give its tokens."""
        letters = as_word(word, self.alphabet, self.n)
        return [self._token(i, letter) for i, letter in enumerate(letters, 1)]

    def _checked_token(self, i: int, letter: Letter) -> Token:
        i = as_count(i, "a position", most=self.n)
        return self._token(i, as_letter(letter, self.alphabet, i))

    def _token(self, i: int, letter: Letter) -> Token:
        """The token of a letter at position i. Tokens are remembered until they are too many."""
        token = self._tokens.get((i, letter))
        if token is None:
            if len(self._tokens) * (self.d + TOKEN_OVERHEAD) > MAX_REMEMBERED:
                self._tokens.clear()
            token = Token(self.encoding(i, letter), self.h, self.u)
            self._tokens[i, letter] = token
        return token

    def _float_tokens(self, i: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors and the scores at position i, of the letters at these places."""
        used, which = np.unique(places, return_inverse=True)
        tokens = [self._token(i, self.alphabet[place]) for place in used.tolist()]
        rows = np.array([token.floats for token in tokens]).reshape(-1, self.d + 1)
        if not np.isfinite(rows).all():
            raise ValueError(f"a token at position {i} overflows float64; use T(word)")
        return rows[which, :-1], rows[which, -1]


def require_transformer(T: Any) -> None:
    if not isinstance(T, OneLayerTransformer):
        raise ValueError(f"T must be a OneLayerTransformer, not of type {type(T).__name__}")


def is_definition_1(T: Any) -> TypeGuard[OneLayerTransformer]:
    """Do T's answers follow from its weights by Definition 1? A subclass may answer otherwise."""
    return type(T).__call__ is OneLayerTransformer.__call__
