"""A transformer with several layers and heads, for the escapes of chapter 11.

It is evaluated in ball arithmetic, at a precision that doubles until the output's sign is certain.
Exponentials nest from the second layer on, and we have no exact test for a tie between those. So,
unlike `OneLayerTransformer`, this model can raise `Undecided`.
"""

import copyreg
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat

from notes_lib.model.certified import precision, to_fmpq
from notes_lib.model.encoding import Encoding
from notes_lib.model.exact import as_rational, exact_array, freeze, to_float, to_floats
from notes_lib.model.interface import Costs, Undecided
from notes_lib.words import (
    Letter,
    WordLike,
    as_alphabet,
    as_count,
    as_indices,
    as_letter,
    as_word,
    shown,
)

__all__ = ["GeneralTransformer"]

PRECISIONS = (64, 256, 1024, 4096)
BATCH_SCORES = 2**20


@dataclass(frozen=True)
class Head:
    """Token u scores token v by <K v, Q u>, and receives the weighted average of the V v."""

    K: Any
    Q: Any
    V: Any


@dataclass(frozen=True)
class Layer:
    """Each token adds what its heads receive. Then, if there are neurons, it adds theirs."""

    heads: Sequence[Head]
    feed_forward: tuple[Any, Any, Any] | None = None  # (W, b, U) stands for U ReLU(W u + b)


@dataclass(frozen=True)
class Run:
    """One word's way through the model, in floats. Only `answer` is certified."""

    weights: list[list[np.ndarray]]  # [layer][head][query, key]; the last layer has one query
    z: np.ndarray
    output: float
    answer: bool


class GeneralTransformer:
    """Layers of attention, then the output <w, z> + b, where z is the reading token's last vector.

    The reading token is an extra token with vector `h`, placed first, or token 1 if `h` is None.
    The extra token is a key too only if `output_is_key`. `activation` is applied to the output.
    `encode` may return balls, such as `arb.pi()`, for real numbers that are not rational.
    It is read as a OneLayerTransformer's is, at the highest precision.
    """

    def __init__(
        self,
        n: int,
        alphabet: Iterable[Letter],
        encode: Callable[[int, Letter], Sequence[Any]],
        h: Any,
        layers: Sequence[Layer],
        output: tuple[Any, Any],
        output_is_key: bool = False,
        activation: Callable[[arb], arb] | None = None,
    ) -> None:
        self.n = as_count(n, "the length n")
        self.alphabet = as_alphabet(alphabet)
        self.output_is_key = bool(output_is_key)
        self.activation = activation
        w = exact_array(output[0], "the output's weights", (None,))
        self.output = (w, as_rational(output[1], "the output's bias"))
        self.d = len(w)
        self.h = None if h is None else exact_array(h, "h", (self.d,))
        self._first_key = 0 if output_is_key or h is None else 1
        self.layers = [self._checked(layer) for layer in layers]
        with precision(PRECISIONS[-1]):
            self.encoding = Encoding(self.n, self.alphabet, self.d, encode, as_real)

    def encode(self, i: int, letter: Letter) -> list[Any]:
        """The vector E(i, letter)."""
        i = as_count(i, "a position", most=self.n)
        letter = as_letter(letter, self.alphabet, i)
        if self.encoding.formula:
            return list(self.encoding(i, letter))
        with precision(PRECISIONS[-1]):  # a reader's function must give the same ball each time
            return list(self.encoding(i, letter))

    @property
    def neurons(self) -> int:
        """The neurons that one token passes through, counting an activation on the output."""
        relus = sum(len(layer.feed_forward[1]) for layer in self.layers if layer.feed_forward)
        return relus if self.activation is None else relus + 1

    @property
    def costs(self) -> Costs:
        """Estimate the microseconds that one word takes, `certified` and `in_floats`.

        `verify` spends its budget by these numbers. The factors are rough costs of one operation.
        """
        tokens = self.n + 1  # with the reading token
        d = self.d
        heads = [len(layer.heads) for layer in self.layers]
        # In the last layer only the reading token asks a query. In the others, every token does.
        scores = tokens**2 * sum(heads[:-1]) + tokens * sum(heads[-1:])
        for_heads = sum(heads) * (6 * d * d + tokens * d)
        for_tokens = (3 * d + 15 + 2 * self.neurons) * tokens
        return Costs(
            certified=3 * scores + for_heads + for_tokens,
            in_floats=1 + (scores + tokens * d * (1 + sum(heads))) // 100,
        )

    def __call__(self, word: WordLike) -> bool:
        """Is the output positive over the real numbers? Raises Undecided if it cannot tell."""
        return self.run(word).answer

    def run(self, word: WordLike) -> Run:
        """The word's attention `weights`, last vector `z`, `output` and certified `answer`."""
        letters = as_word(word, self.alphabet, self.n)
        for bits in PRECISIONS:
            with precision(bits):
                weights, z, output = self._forward(letters)
            if output > 0 or output <= 0:  # both are false if the ball leaves the question open
                return Run(weights, z, float(output), output > 0)
        raise Undecided(f"{bits:,} bits do not settle the answer on {shown(letters)}")

    def float_outputs(self, words: Iterable[WordLike]) -> np.ndarray:
        """The outputs on many words at once, in float64. Their signs are not certified."""
        places = as_indices(words, self.alphabet, self.n)
        if len(places) == 0:
            return np.zeros(0)
        tokens = np.empty((*places.shape, self.d))
        with precision(PRECISIONS[0]):
            for i, column in enumerate(places.T):
                used, which = np.unique(column, return_inverse=True)
                vectors = [self.encode(i + 1, self.alphabet[place]) for place in used.tolist()]
                tokens[:, i] = to_floats(np.array(vectors, dtype=object))[which]
            batches = np.array_split(tokens, 1 + len(tokens) * self.n**2 // BATCH_SCORES)
            with np.errstate(all="ignore"):
                outputs = np.concatenate([self._float_forward(batch) for batch in batches])
            if self.activation:
                outputs = np.array([float(self.activation(arb(x))) for x in outputs.tolist()])
        return outputs

    def __setstate__(self, state: dict) -> None:
        vars(self).update(state, layers=[])
        self.layers = [self._checked(layer) for layer in state["layers"]]
        freeze(self.output[0])
        if self.h is not None:
            freeze(self.h)

    def __repr__(self) -> str:
        heads = [len(layer.heads) for layer in self.layers]
        return f"GeneralTransformer(n={self.n}, d={self.d}, heads={heads}, neurons={self.neurons})"

    def _checked(self, layer: Layer) -> Layer:
        """The layer with exact, read-only weights, whose shapes fit the dimension d."""
        square = (self.d, self.d)
        heads = [
            Head(*(exact_array(getattr(head, name), name, square) for name in "KQV"))
            for head in layer.heads
        ]
        if layer.feed_forward is None:
            return Layer(heads)
        W, b, U = layer.feed_forward
        W = exact_array(W, "W", (None, self.d))
        b = exact_array(b, "b", (len(W),))
        U = exact_array(U, "U", (self.d, len(W)))
        return Layer(heads, (W, b, U))

    def _forward(self, letters: Sequence[Letter]) -> tuple[list, np.ndarray, arb]:
        """Run the model in balls. Gives the attention weights, z, and a ball around the output."""
        vectors = [self.encode(i, c) for i, c in enumerate(letters, 1)]
        tokens = _balls(vectors if self.h is None else [self.h, *vectors])  # a row for each token
        all_weights = []
        for depth, layer in enumerate(self.layers, 1):
            keys = arb_mat(tokens.tolist()[self._first_key :])
            queries = arb_mat(tokens.tolist()[:1]) if depth == len(self.layers) else tokens
            weights = [_attention(head, queries, keys) for head in layer.heads]
            tokens = queries
            for head, weight in zip(layer.heads, weights, strict=True):
                tokens = tokens + weight * keys * _balls(head.V.T)
            if layer.feed_forward:
                tokens = tokens + _feed_forward(tokens, *layer.feed_forward)
            all_weights.append([_floats(weight) for weight in weights])
        w, bias = self.output
        output = (tokens * _balls(w[:, None]))[0, 0] + _ball(bias)
        if self.activation:
            output = self.activation(output)
        return all_weights, _floats(tokens)[0], output

    def _float_forward(self, tokens: np.ndarray) -> np.ndarray:
        """Run the model in floats, up to its activation, on an array of shape (words, n, d)."""
        if self.h is not None:
            tokens = np.insert(tokens, 0, to_floats(self.h), axis=1)
        for depth, layer in enumerate(self.layers, 1):
            keys = tokens[:, self._first_key :]
            if depth == len(self.layers):
                tokens = tokens[:, :1]  # only the reading token goes on
            queries = tokens
            for head in layer.heads:
                K, Q, V = map(to_floats, (head.K, head.Q, head.V))
                scores = queries @ Q.T @ K @ keys.swapaxes(1, 2)
                weights = np.exp(scores - scores.max(axis=2, keepdims=True))
                tokens = tokens + weights @ keys @ V.T / weights.sum(axis=2, keepdims=True)
            if layer.feed_forward:
                W, b, U = map(to_floats, layer.feed_forward)
                tokens = tokens + np.maximum(tokens @ W.T + b, 0) @ U.T
        return tokens[:, 0] @ to_floats(self.output[0]) + to_float(self.output[1])


def as_real(value: Any, name: str) -> Any:
    """An exact number, or a ball around a real one."""
    if not isinstance(value, arb):
        return as_rational(value, name)
    if not value.is_finite():
        raise ValueError(f"{name} contains {value}: NaN and infinity are not allowed")
    return value


def ball_parts(ball: arb) -> tuple[tuple[int, ...], ...]:
    """The midpoint and the radius, each as (mantissa, exponent), from which `arb` makes a ball."""
    return tuple(tuple(map(int, part.man_exp())) for part in (ball.mid(), ball.rad()))


copyreg.pickle(arb, lambda ball: (arb, ball_parts(ball)))  # flint cannot pickle its balls


def _attention(head: Head, queries: arb_mat, keys: arb_mat) -> arb_mat:
    """One head's attention weights, with a row for each query and a column for each key."""
    scores = queries * _balls(head.Q.T) * (keys * _balls(head.K.T)).transpose()
    rows = []
    for row in scores.tolist():
        exponentials = [score.exp() for score in row]  # balls cannot overflow
        total = sum(exponentials)
        rows.append([exponential / total for exponential in exponentials])
    return arb_mat(rows)


def _feed_forward(tokens: arb_mat, W: np.ndarray, b: np.ndarray, U: np.ndarray) -> arb_mat:
    """U ReLU(W u + b) for each row u. ReLU is written as (x + |x|) / 2, which suits a ball."""
    inside = tokens * _balls(W.T) + _balls([b] * tokens.nrows())
    active = arb_mat([[(x + abs(x)) / 2 for x in row] for row in inside.tolist()])
    return active * _balls(U.T)


def _ball(value: Any) -> arb:
    return value if isinstance(value, arb) else arb(to_fmpq(as_rational(value, "a vector")))


def _balls(rows: Iterable[Iterable[Any]]) -> arb_mat:
    return arb_mat([[_ball(value) for value in row] for row in rows])


def _floats(balls: arb_mat) -> np.ndarray:
    return np.array([[float(ball) for ball in row] for row in balls.tolist()])
