"""A reader's own task, written as questions about the word, and the cases that they give."""

import sys
from collections.abc import Callable, Hashable, Iterator
from functools import update_wrapper
from inspect import signature
from itertools import product
from numbers import Integral
from random import Random
from typing import Any, NamedTuple

import numpy as np

from notes_lib.tasks import as_answer
from notes_lib.verification.budget import Budget, GiveUp
from notes_lib.verification.parts import Case, Part, count_words, word_of
from notes_lib.verification.side_effects import Snapshot
from notes_lib.words import Letter, Word, WordLike, as_count, letters_of, shown

MAX_OPTIONS = 2**14  # in one part
RANDOM_WORDS = 2  # of each case, on which the task is run, besides the first word and the last
STEPS_PER_TEST = 3
IMPURE = (
    "the task depends on more than the replies to ask, so its cases prove nothing: "
    "is it random, or does it or one of its tests change a variable?"
)


class Questions:
    """A task that reads its word by asking questions, which lets `verify` prune.

    It decorates a function of `ask` and the length `n`. `ask(i)` gives the letter at position i,
    counted from 1. `ask(i, j, test=f)` gives only `f(letter i, letter j)`, for any number of
    positions. Each sequence of replies is one case for `verify`, so ask for no more than you need.
    The result is a task: call it on a word.

    A proof assumes that equal replies lead to the same answer. `verify` runs a test on all the
    letters that could stand there, so a test must give a value, and change and raise nothing.
    `verify` refuses a test that it sees change a variable, and runs the task on up to four words
    of every case. That catches mistakes, but it cannot prove the assumption.

    >>> @Questions
    ... def same_ends(ask, n):
    ...     return ask(1, n, test=lambda first, last: first == last)
    >>> same_ends([3, 1, 3]), same_ends([3, 1, 2])
    (True, False)
    """

    def __init__(self, function: Callable[[Callable[..., Any], int], int]) -> None:
        try:
            signature(function).bind("ask", "n")
        except TypeError:
            raise ValueError("Questions takes a function of ask and n: def task(ask, n)") from None
        update_wrapper(self, function)
        self._function = function

    def __reduce__(self) -> str | tuple[type, tuple[object]]:
        """Pickle the task. As a decorator it has taken its function's name, and goes by that."""
        name = getattr(self, "__name__", "")
        is_decorated = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_decorated else (Questions, (self._function,))

    def __call__(self, word: WordLike) -> int:
        """The task's answer on one word. In a string, a digit stands for its number."""
        return self._answer_on(letters_of(word))

    def _answer_on(self, letters: Word) -> int:
        def reply(positions: tuple[int, ...], test: Callable) -> Any:
            return _as_reply(test(*[letters[i - 1] for i in positions]), test)

        return self._answer(len(letters), reply)

    def _answer(self, n: int, reply: Callable[[tuple[int, ...], Callable], Any]) -> int:
        """Run the function at length n, with `reply(positions, test)` answering its questions."""

        def ask(*positions: int, test: Callable[..., Any] | None = None) -> Any:
            for i in positions:
                if callable(i):
                    raise ValueError("ask takes a position; a function goes in as test=...")
                as_count(i, "a position", most=n)
            if not positions or (test is None and len(positions) > 1):
                raise ValueError("ask takes one position, or several positions and test=...")
            return reply(positions, test or _the_letter)

        answer = self._function(ask, n)
        if isinstance(answer, bool | np.bool_):
            return bool(answer)
        if not isinstance(answer, Integral):
            raise ValueError(
                f"a task must answer True or False, or a class, but it gave {shown(answer)}"
            )
        return int(answer)


def _the_letter(letter: Letter) -> Letter:
    return letter


def _as_reply(value: Any, test: Callable) -> Any:
    """Refuse None, since a test that gives nothing is being run for what it changes."""
    if value is None and test is not _the_letter:
        raise ValueError(
            "a test gave None, but it must give its reply and change nothing, or else the task "
            "depends on more than the replies to ask; to read a letter, write ask(i)"
        )
    return value


class _Reply(NamedTuple):
    """What a test can say, and the part that holds just the letters of which it says that."""

    value: Any
    part: Part


Script = list[_Reply]  # the replies to a task's first questions


def question_cases(task: Questions, within: Case, classes: int, budget: Budget) -> Iterator[Case]:
    """Divide a case by the sequence of replies. Every word gives some sequence, so none is lost."""
    free = dict(sorted((i, part) for part in within.parts for i in part.positions))
    n = len(free)
    waiting: list[Script] = [[]]
    random = Random(0)
    while waiting:
        run = _Run(waiting.pop(), dict(free), budget)
        answer = task._answer(n, run.reply)
        run.require_faithful()
        parts = list(dict.fromkeys(run.part_at.values()))
        for word in _varied_words(parts, random):
            budget.spend(run.asked + n // 4)
            if task._answer_on(word) != answer:
                raise ValueError(IMPURE)
        waiting += run.branches
        yield Case(as_answer(answer, classes, word), parts, within.graph)


def _varied_words(parts: list[Part], random: Random) -> list[Word]:
    """The first word of a case, its last, and some at random, without repeats."""
    choices = [[part.options[0] for part in parts]]
    if any(part.size > 1 for part in parts):
        choices.append([part.options[-1] for part in parts])
        choices += [[random.choice(part.options) for part in parts] for _ in range(RANDOM_WORDS)]
    return list(dict.fromkeys(word_of(parts, choice) for choice in choices))


class _Run:
    """One run of a task on a set of words, which each reply narrows.

    It replies from the script. Past the script's end, it gives the first reply that is possible,
    and notes in `branches` a script for each of the others.
    """

    def __init__(self, script: Script, part_at: dict[int, Part], budget: Budget) -> None:
        self.script = script
        self.part_at = part_at  # for each position, the part that it belongs to
        self.budget = budget
        self.asked = 0
        self.branches: list[Script] = []
        self.errors: list[BaseException] = []

    def reply(self, positions: tuple[int, ...], test: Callable) -> Any:
        """Answer a question. An error on the way is noted, since the task may catch it."""
        try:
            self.budget.spend(STEPS_PER_TEST)
            if self.asked == len(self.script):
                self._extend_script(positions, test)
            return self._follow_script(positions, test)
        except BaseException as error:
            self.errors.append(error)
            raise

    def require_faithful(self) -> None:
        """Refuse a run in which the task hid an error, or stopped before its script ended."""
        if self.errors:  # what the task made of the error need not hold for the whole case
            self.errors[0].add_note("The task caught this. Catch errors inside a test, not around.")
            raise self.errors[0]
        if self.asked < len(self.script):
            raise ValueError(IMPURE)

    def _extend_script(self, positions: tuple[int, ...], test: Callable) -> None:
        """Add the first reply to a new question, and make a branch of each other reply."""
        parts = list(dict.fromkeys(self.part_at[i] for i in positions))
        before = Snapshot(test)
        first, *others = _possible_replies(parts, positions, test)
        if before.is_outdated():
            raise ValueError(IMPURE)
        self.budget.spend(STEPS_PER_TEST * count_words(parts))
        self.branches += [[*self.script, other] for other in others]
        self.script.append(first)

    def _follow_script(self, positions: tuple[int, ...], test: Callable) -> Any:
        """Give the script's next reply, after checking that it is a reply to this question."""
        value, part = self.script[self.asked]
        example = dict(zip(part.positions, part.options[0], strict=True))
        if not example.keys() >= set(positions) or test(*map(example.get, positions)) != value:
            raise ValueError(IMPURE)
        self.asked += 1
        self.part_at.update(dict.fromkeys(part.positions, part))
        return value


def _possible_replies(parts: list[Part], asked: tuple[int, ...], test: Callable) -> list[_Reply]:
    """Join the parts into one, and sort its options by what the test says of them."""
    if count_words(parts) > MAX_OPTIONS:
        raise GiveUp(
            f"the questions tie more than {MAX_OPTIONS:,} choices of letters together",
            advice="Ask about fewer positions at a time, or write the task as an Automaton",
        )
    positions = tuple(i for part in parts for i in part.positions)
    groups: dict[Any, list[Word]] = {}
    for choice in product(*(part.options for part in parts)):
        letters = sum(choice, ())
        value = _as_reply(test(*(letters[positions.index(i)] for i in asked)), test)
        if not isinstance(value, Hashable):
            raise ValueError(f"a test must give a number, string or tuple, not {shown(value)}")
        groups.setdefault((value, type(value)), []).append(letters)  # 1 == True, but is not True
    return [_Reply(value, Part(positions, options)) for (value, _), options in groups.items()]
