"""Problem set 1: attention and the Transformer."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from flint import arb

from notes_lib.course.problems.certificates import read_word, reading
from notes_lib.course.problems.checking import (
    Case,
    Mistake,
    attempt,
    close,
    failing_input,
    shown,
    wrong_result,
)
from notes_lib.course.problems.draws import Draws, trials
from notes_lib.course.problems.functions import CodeProblem
from notes_lib.model.certified import precision, to_fmpq
from notes_lib.model.exact import exact_array
from notes_lib.words import Word

Model = Callable[[Word], list[Fraction]]  # from a prefix to the next token's probabilities
History = list[tuple[np.ndarray, np.ndarray]]  # the key and the value of each token so far

TOKENS_IN_A_SEQUENCE = 8


def _attention_cases(draws: Draws) -> Iterator[Case]:
    """The test inputs of `causal_attention`. The last two have scores that overflow exp."""
    ordinary = [(2, 2, 1, 2), (3, 2, 1, 2), (2, 4, 2, 2), (1, 2, 2, 2), (5, 6, 3, 2), (4, 6, 2, 2)]
    huge = [(3, 2, 1, 200), (6, 4, 2, 200)]
    for n, d, H, largest in ordinary + huge:
        weights = {name: draws.array(-2, 2, d, d) / 2 for name in ("WQ", "WK", "WV", "WO")}
        X = draws.array(-largest, largest, n, d) / 2
        yield {"X": X, **weights, "H": H}


def check_linear_step(function: Any, batch: str = "visible") -> None:
    """Check a step of linear attention by feeding it several sequences, one token at a time."""
    draws = trials(batch, "ps1-p2")
    shapes = [(2, 1), (2, 2), (2, 2), (3, 4)]
    states = [np.zeros((d_k, d_v + 1)) for d_k, d_v in shapes]
    histories: list[History] = [[] for _ in shapes]
    # The sequences take turns, so a history that is kept outside the state gets mixed up.
    for _ in range(TOKENS_IN_A_SEQUENCE):
        for which, (d_k, d_v) in enumerate(shapes):
            q = draws.array(1, 8, d_k) / 2
            k = draws.array(1, 8, d_k) / 2
            v = draws.array(-9, 9, d_v) / 2
            case = {"state": states[which], "q": q, "k": k, "v": v}
            states[which], output = _take_step(function, case, state_shape=(d_k, d_v + 1))
            histories[which].append((k, v))
            _check_output(output, case, histories[which])
    print(f"Correct on all {len(shapes)} sequences.")


def _take_step(function: Any, case: Case, state_shape: tuple[int, int]) -> tuple[np.ndarray, Any]:
    """The new state and the output that the student's function gives, if their form is right."""
    result = attempt(function, case)
    if not (isinstance(result, tuple | list) and len(result) == 2):
        raise Mistake(f"Return a pair (state, output), not {shown(result)}.")
    state, output = result
    if type(state) is not np.ndarray or state.shape != state_shape or state.dtype != float:
        raise Mistake(
            f"The state must stay a float array of shape {state_shape}, "
            f"but it became {shown(state)}.\n{failing_input(case)}"
        )
    return state, output


def _check_output(output: Any, case: Case, history: History) -> None:
    """Raise a `Mistake` unless the output is the query's linear attention over the history."""
    K = np.array([k for k, _ in history])
    V = np.array([v for _, v in history])
    weights = K @ case["q"]
    total = weights @ V
    wanted = total / weights.sum()
    if close(output, wanted):
        return
    if close(output, total):
        advice = "The weights do not sum to 1. The spare column is for the denominator."
    elif len(history) == 1:
        advice = "A token also looks at itself, so update the state before you read it."
        if isinstance(output, np.ndarray):
            output = np.nan_to_num(output)  # or 0 / 0 would be blamed on an overflow
    else:
        advice = "Does the state hold all that later queries need? Nothing else is kept."
    raise wrong_result(case, output, wanted, f"At token {len(history)}: {advice}")


@dataclass(frozen=True)
class LinearRNN:
    """Problem 4: find two words that leave the recurrence r -> r W + letter u in the same state."""

    W: tuple[tuple[int, ...], ...]
    u: tuple[int, ...]

    def state(self, word: Any) -> list[int]:
        """The exact state after reading the word."""
        W = np.array(self.W, dtype=object)
        u = np.array(self.u, dtype=object)
        r = np.zeros(len(u), dtype=object)
        for letter in read_word(word, None, len(u) + 1):
            r = r @ W + letter * u
        return r.tolist()

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless the answer is two different words with the same final state."""
        with reading(answer, "a pair of words"):
            first, second = answer
        first, second = (read_word(word, None, len(self.u) + 1) for word in (first, second))
        if first == second:
            raise Mistake("The two words are the same.")
        if self.state(first) != self.state(second):
            advice = "The states must be equal exactly. Are your vectors rows, with W on the right?"
            if self.state(first[::-1]) == self.state(second[::-1]):
                advice = "The words are backwards: the first letter meets the highest power of W."
            raise Mistake(
                f"{advice}\n{list(first)} ends in {self.state(first)}, "
                f"but {list(second)} ends in {self.state(second)}."
            )
        print("Verified: the two words end in the same state.")


def linear_rnn(student_id: str, course_key: str) -> LinearRNN:
    """Draw a student's instance of Problem 4."""
    draws = Draws(student_id, course_key, "ps1-p4")
    d = 4
    W = tuple(draws.integers(-5, 5, d) for _ in range(d))
    u = draws.integers(1, 5, d)
    return LinearRNN(W, u)


@dataclass(frozen=True)
class Pointers:
    """Problem 5: find queries and keys in the plane that make each token i attend to pi[i]."""

    pi: dict[int, int]

    def check(self, answer: Any) -> None:
        """Raise a `Mistake` unless (Q, K) makes each token i give pi[i] a weight above 0.99."""
        n = len(self.pi)
        with reading(answer, f"a pair (Q, K) of arrays of shape ({n}, 2)"):
            Q, K = answer
            Q = exact_array(Q, "Q", (n, 2))
            K = exact_array(K, "K", (n, 2))
        for i, products in enumerate(Q @ K.T, start=1):
            target = self.pi[i] - 1
            weight, is_enough = _weight(products, target)
            if not is_enough:
                advice = _why_too_little(products, target)
                raise Mistake(
                    f"Token {i} gives token {self.pi[i]} the weight {weight:.4f}. {advice}"
                )
        print(f"Verified: all {n} weights are above 0.99.")


def _why_too_little(products: np.ndarray, target: int) -> str:
    """Say why a query, with these products with the keys, gives key `target` too little weight."""
    highest = max(products)
    rivals = [j for j, value in enumerate(products) if j != target and value == highest]
    if rivals:
        return f"Its score for token {rivals[0] + 1} is at least as high."
    return "That is its highest score, but the softmax is not sharp enough."


def _weight(products: np.ndarray, target: int) -> tuple[float, bool]:
    """The weight at `target` in softmax(products / sqrt(2)), and whether it is above 0.99.

    The precision doubles until that is certain. By Lindemann-Weierstrass it never equals 0.99.
    """
    gaps = [to_fmpq(value - products[target]) for value in products]
    bits = 64
    while True:
        with precision(bits):
            weight = 1 / sum((arb(gap) / arb(2).sqrt()).exp() for gap in gaps)
            percentage = weight * 100
            if percentage > 99 or percentage < 99:  # a ball around 99 is neither
                return float(weight), percentage > 99
        bits *= 2


def pointers(student_id: str, course_key: str) -> Pointers:
    """Draw a student's instance of Problem 5."""
    targets = Draws(student_id, course_key, "ps1-p5").shuffled(range(1, 13))
    return Pointers(dict(enumerate(targets, start=1)))


def _beam_cases(draws: Draws) -> Iterable[Case]:
    """The test inputs of `beam_search`: random language models, and then one with a tie."""
    sizes = [(2, 1, 1), (2, 2, 1), *[(2, 2, 2)] * 8, *[(3, 3, 2)] * 12, *[(3, 5, 3)] * 6]
    cases = [
        {"model": _random_model(draws, tokens, length), "length": length, "width": width}
        for tokens, length, width in sizes
    ]
    # Random models seldom tie, and a mistake must not wait for the hidden inputs to show.
    tied = _language_model({(): (2, 3), (0,): (3, 1), (1,): (1, 1)})
    cases.append({"model": tied, "length": 2, "width": 2})
    return cases


def _random_model(draws: Draws, tokens: int, length: int) -> Model:
    """A language model with random probabilities after each prefix shorter than `length`."""
    counts = {
        prefix: draws.integers(1, 9, tokens)
        for size in range(length)
        for prefix in product(range(tokens), repeat=size)
    }
    return _language_model(counts)


def _language_model(counts: dict[Word, tuple[int, ...]]) -> Model:
    """The model whose probabilities after each prefix are in proportion to that prefix's counts."""
    table = {prefix: [Fraction(c, sum(row)) for c in row] for prefix, row in counts.items()}

    def model(prefix: Word) -> list[Fraction]:
        return list(table[tuple(prefix)])

    rows = (f"{prefix} -> {' '.join(map(str, row))}" for prefix, row in table.items())
    model.__doc__ = "; ".join(rows)  # a failed check shows this as the input
    return model


CAUSAL_ATTENTION = CodeProblem(
    name="ps1-p1",
    function="causal_attention",
    cases=_attention_cases,
    slips={
        "no mask": "A token looks at later tokens. Their scores should be -inf.",
        "backwards": "The mask is the wrong way round: token i looks at the tokens j <= i.",
        "late mask": "The weights no longer sum to 1. Apply the mask before the softmax.",
        "zero mask": "A score of 0 still gets weight. The later tokens' scores should be -inf.",
        "unscaled": "The scores are not divided by the square root of d_k.",
        "scaled by d": "The scores are divided by the root of d. It should be that of d_k = d / H.",
        "interleaved": "A head takes d_k neighbouring columns, not every H-th one.",
        "no WO": "The heads' outputs are not multiplied by WO.",
    },
    advice="Does each row of each head's weights sum to 1?",
    read=np.array,
    same=close,
)
check_causal_attention = CAUSAL_ATTENTION.check


BEAM_SEARCH = CodeProblem(
    name="ps1-p7",
    function="beam_search",
    cases=_beam_cases,
    slips={
        "ties": "Two prefixes are equally likely here. Prefer the first in dictionary order.",
        "greedy": "This is the greedy sentence. Keep `width` prefixes at each step.",
        "last": "Rank a prefix by the product of all its probabilities, not by the last one.",
        "sum": "The probabilities along a prefix are multiplied, not added.",
        "unpruned": "This sentence should have fallen out of the beam. Keep `width` in all.",
    },
    advice="Do you keep the likeliest prefixes, with ties in dictionary order, as tuples?",
    read=tuple,
)
check_beam_search = BEAM_SEARCH.check
