"""Reading a student's certificate, and saying what is wrong with its form."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from notes_lib.course.problems.checking import Mistake, shown
from notes_lib.model.exact import exact_array
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.words import Word, all_words, as_word


def whose(student_id: str) -> str:
    """The sentence with which the set-up cell says whose instances follow."""
    if not str(student_id).strip():
        return "STUDENT_ID is blank, so these are practice instances. Fill it in to get your own."
    return f"These are the instances of {str(student_id).strip()}."


@contextmanager
def reading(answer: Any, what: str) -> Iterator[None]:
    """Turn a complaint about an answer's form into a message that says what was wanted."""
    if answer is None:
        raise Mistake(f"There is no answer yet. It should be {what}.")
    try:
        yield
    except (TypeError, ValueError) as error:
        raise Mistake(f"The answer should be {what}, but: {error}.") from None


def read_numbers(answer: Any, shape: tuple[int | None, ...], what: str) -> np.ndarray:
    """The answer as an array of exact numbers with this shape. `what` describes it in a message."""
    with reading(answer, what):
        return exact_array(answer, "it", shape)


def read_word(answer: Any, alphabet: Sequence[int] | None, n: int) -> Word:
    with reading(answer, f"a word of {n} letters"):
        return as_word(answer, alphabet, n)


def read_mlp(answer: Any, d: int, neurons: int) -> MLP:
    """A fresh copy of the answer, which must be an MLP within the budgets of inputs and neurons."""
    with reading(answer, "an MLP"):
        if not isinstance(answer, MLP):
            raise ValueError(f"it is {shown(answer)}")
        mlp = MLP(answer.layers)
    if mlp.inputs > d:
        raise Mistake(f"The dimension is {mlp.inputs}, but the budget is d = {d}.")
    if mlp.neurons > neurons:
        raise Mistake(f"The MLP has {mlp.neurons} neurons, but the budget is {neurons}.")
    return mlp


def read_transformer(
    answer: Any, n: int, alphabet: Sequence[int], d: int, neurons: int
) -> OneLayerTransformer:
    """A fresh copy of the answer on this alphabet. It must be a transformer within the budgets."""
    with reading(answer, f"a OneLayerTransformer with n = {n} and the letters {list(alphabet)}"):
        if not isinstance(answer, OneLayerTransformer):
            raise ValueError(f"it is {shown(answer)}")
        if answer.n != n:
            raise ValueError(f"it has n = {answer.n}")
        mlp = read_mlp(answer.mlp, d, neurons)
        table = [[answer.encode(i, c) for c in alphabet] for i in range(1, n + 1)]
        return OneLayerTransformer(n, alphabet, table, answer.h, answer.K, answer.Q, mlp)


def verb(accepts: bool) -> str:
    return "accepts" if accepts else "rejects"


def check_every_word(T: OneLayerTransformer, task: Callable[[Word], bool], advice: str) -> None:
    """Raise a `Mistake`, with the first wrong word, unless T agrees with the task on every word.

    `advice` is for a transformer that accepts too much.
    """
    words = list(all_words(T.alphabet, T.n))
    wrong = [word for word in words if T(word) != task(word)]
    if not wrong:
        print(f"Verified on all {len(words):,} words.")
        return
    word = wrong[0]
    trace = T.trace(word)
    if len(wrong) == len(words):
        advice = "Every answer is the opposite of the right one: check the output's sign."
    elif trace.output == 0:
        advice = "An output of exactly 0 rejects. Move the threshold."
    elif not trace.answer:
        advice = f"Attention averages: with equal scores, z is h plus the sum divided by {T.n}."
    raise Mistake(
        f"{advice}\nYour transformer is wrong on {len(wrong):,} of the {len(words):,} words. "
        f"It {verb(trace.answer)} {list(word)}, where z = {trace.z.tolist()} "
        f"and the output is {trace.output:.6g}."
    )
