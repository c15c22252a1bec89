"""A reader's own task, written as an automaton, and the cases that it gives."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from functools import reduce
from inspect import signature
from numbers import Number
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from notes_lib.tasks import answer_of, as_answer
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.case_words import random_word
from notes_lib.verification.parts import DEAD_END, Case, untied
from notes_lib.verification.side_effects import Snapshot
from notes_lib.words import Letter, WordLike, letters_of, shown

MAX_EDGES = 2**21  # positions × states × letters
MAX_COUNTED_LENGTH = 128
WORDS_TRIED = 4  # of each case
IMPURE = (
    "the automaton's answer depends on more than its state and the letters, so its cases prove "
    "nothing: is it random, or do its functions change a variable or a state?"
)


class Automaton:
    """A task that reads its word from left to right, which lets `verify` prune tasks that count.

    The state begins as `start`, each letter turns it into `step(state, letter)`, and the task's
    answer is `answer(state)` at the end. A state is a number, a string or a tuple. The result is a
    task: call it on a word.

    The words that end in one state form a case for `verify`, so keep in the state what the model
    is likely to keep track of. A proof assumes that equal states behave alike. `verify` refuses
    functions that it sees change a variable, and runs the task on four words of every case. That
    catches mistakes, but it cannot prove the assumption.

    >>> majority = Automaton(0, lambda lead, c: lead + 2 * c - 1, lambda lead: lead > 0)
    >>> majority([1, 0, 1]), majority("0110")
    (True, False)
    """

    def __init__(
        self, start: Hashable, step: Callable[[Any, Letter], Any], answer: Callable[[Any], int]
    ) -> None:
        _require_function(step, "step", "state", "letter")
        _require_function(answer, "answer", "state")
        self.start = _as_state(start)
        self.step = step
        self.answer = answer

    def __call__(self, word: WordLike) -> int:
        """The task's answer on one word. In a string, a digit stands for its number."""
        return self.answer(reduce(self.step, letters_of(word), self.start))


def _require_function(function: Any, name: str, *arguments: str) -> None:
    try:
        signature(function).bind(*arguments)
    except TypeError:
        raise ValueError(f"{name} must be a function of {' and '.join(arguments)}") from None
    except ValueError:  # a built-in function such as max has no signature
        return


def _as_state(state: Any) -> Hashable:
    """Refuse a state that could be changed in place."""
    if isinstance(state, tuple | frozenset):
        for item in state:
            _as_state(item)
    elif not isinstance(state, Number | np.generic | str | bytes | Enum | None):
        raise ValueError(
            f"a state must be a number, a string, or a tuple or frozenset of those, "
            f"not {shown(state):.80}"
        )
    return state


class _Node(NamedTuple):
    """Where some letters lead. The `tag` tells apart words that a model is likely to tell apart."""

    outer: int  # the state in the graph of the case that is being divided
    state: Any
    tag: tuple[str, int]


def automaton_cases(
    task: Automaton, within: Case, alphabet: Sequence[Letter], classes: int, budget: Budget
) -> Iterator[Case]:
    """Divide a case by the state in which the automaton ends."""
    random = Random(0)
    for box in untied(within):
        with _changing_nothing(task, budget):
            layers, ends = _unrolled(task, box, alphabet, budget)
        for end, node in enumerate(ends):
            budget.spend(sum(len(layer) * (2 + len(alphabet) // 4) for layer in layers) // 2)
            graph = _paths_to(end, len(ends), layers)
            case = box._replace(graph=graph)
            words = [random_word(case, alphabet, random) for _ in range(WORDS_TRIED)]
            budget.spend(WORDS_TRIED * len(graph) * (2 + len(alphabet) // 8))
            answers = set()
            for word in words:
                with _changing_nothing(task, budget):
                    answers.add(answer_of(task, word, classes))
            answer = as_answer(task.answer(node.state), classes, words[0])
            if answers != {answer}:
                raise ValueError(IMPURE)
            yield case._replace(answer=answer)


@contextmanager
def _changing_nothing(task: Automaton, budget: Budget) -> Iterator[None]:
    """Refuse an automaton whose functions are seen to change a variable within the block."""
    before = Snapshot(task)
    budget.spend(2 * len(before.values))
    yield
    if before.is_outdated():
        raise ValueError(IMPURE)


def _unrolled(
    task: Automaton, box: Case, alphabet: Sequence[Letter], budget: Budget
) -> tuple[list[list[list[int]]], list[_Node]]:
    """Number the nodes that the box's words reach. Gives each layer's edges, and the last nodes."""
    n = len(box.parts)
    place_of = {letter: place for place, letter in enumerate(alphabet)}
    is_counted = len(alphabet) == 2 and n <= MAX_COUNTED_LENGTH
    nodes = [_Node(0, task.start, ("count", 0))]
    layers = []
    for i, part in enumerate(box.parts):
        if n * len(nodes) * len(alphabet) > MAX_EDGES:
            raise GiveUp(
                f"the automaton has more than {MAX_EDGES:,} edges (positions × states × letters)",
                advice="Keep less in its state",
            )
        budget.spend(2 * len(nodes) * part.size)
        numbers: dict[_Node, int] = {}
        layer = [[DEAD_END] * len(alphabet) for _ in nodes]
        for node, edges in zip(nodes, layer, strict=True):
            places = [place_of[letter] for (letter,) in part.options]
            if box.graph is not None:
                places = [a for a in places if box.graph[i, node.outer, a] != DEAD_END]
            states = [_next_state(task, node.state, alphabet[a]) for a in places]
            is_stuck = len(places) > 1 and all(state == node.state for state in states)
            for a, state in zip(places, states, strict=True):
                outer = 0 if box.graph is None else int(box.graph[i, node.outer, a])
                tag = _next_tag(node.tag, i, is_stuck, a if is_counted else 0)
                edges[a] = numbers.setdefault(_Node(outer, state, tag), len(numbers))
        layers.append(layer)
        nodes = list(numbers)
    return layers, nodes


def _next_state(task: Automaton, state: Any, letter: Letter) -> Hashable:
    try:
        following = task.step(state, letter)
    except Exception as error:
        error.add_note(f"This happened in step({shown(state):.200}, {shown(letter)}).")
        raise
    return _as_state(following)


def _next_tag(tag: tuple[str, int], i: int, is_stuck: bool, ones: int) -> tuple[str, int]:
    """Note the position at which the automaton first got stuck, and until then count the ones.

    Dyck-1 then has a case for each place of the first error, and parity one for each count, even
    if their states say neither. Any tags are sound, since they only divide cases.
    """
    kind, number = tag
    if kind == "stuck":
        return tag
    return ("stuck", i) if is_stuck else ("count", number + ones)


def _paths_to(end: int, ends: int, layers: list[list[list[int]]]) -> NDArray:
    """The graph of the paths to one last node. Nodes with the same ways onward become one state."""
    state_of = [0 if node == end else DEAD_END for node in range(ends)]
    merged = []
    for layer in reversed(layers):
        onward = [*state_of, DEAD_END].__getitem__  # DEAD_END is -1, and so stays what it is
        states = {(DEAD_END,) * len(layer[0]): DEAD_END}
        state_of = [states.setdefault(tuple(map(onward, row)), len(states) - 1) for row in layer]
        merged.append(list(states)[1:])
    graph = np.full((len(layers), max(map(len, merged)), len(layers[0][0])), DEAD_END, np.int32)
    for i, rows in enumerate(reversed(merged)):
        graph[i, : len(rows)] = rows
    return graph
