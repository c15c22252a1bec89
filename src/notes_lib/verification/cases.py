"""The paper's three tasks as lists of cases, which hold every word between them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from operator import eq

from notes_lib.tasks import Task, alphabet_of, comp, palindrome, sum2
from notes_lib.verification.parts import Case, Part, one_of
from notes_lib.verification.questions import Questions
from notes_lib.words import Letter, shown


def comp_cases(n: int, alphabet: Sequence[int]) -> Iterator[Case]:
    """The cases of Comp: the first letter is j, and the letter at j is 1 or it is not."""
    free = [one_of(i, alphabet) for i in range(1, n + 1)]
    for j, answer in product(alphabet, (True, False)):
        parts = [one_of(1, [j]), *free[1:]]
        letters_at_j = [c for (c,) in parts[j - 1].options if (c == 1) == answer]
        if letters_at_j:
            parts[j - 1] = one_of(j, letters_at_j)
            yield Case(answer, parts)


def palindrome_cases(n: int, alphabet: Sequence[int]) -> Iterator[Case]:
    """The cases of Palindrome: all mirror pairs agree, or pair k is the first that does not."""
    pairs = [(i, n + 1 - i) for i in range(1, n // 2 + 1)]
    any_two = list(product(alphabet, repeat=2))
    unequal = [(a, b) for a, b in any_two if a != b]
    same = [Part(pair, [(c, c) for c in alphabet]) for pair in pairs]
    free = [Part(pair, any_two) for pair in pairs]
    middle = [one_of(n // 2 + 1, alphabet)] if n % 2 == 1 else []
    yield Case(True, same + middle)
    if unequal:
        for k, pair in enumerate(pairs):
            yield Case(False, [*same[:k], Part(pair, unequal), *free[k + 1 :], *middle])


def sum2_cases(n: int, alphabet: Sequence[int]) -> Iterator[Case]:
    """The cases of Sum2. They overlap, so only the first is counted."""
    for k, (answer, parts) in enumerate(_sum2_boxes(n, alphabet)):
        yield Case(answer, parts, counted=k == 0)


def _sum2_boxes(n: int, alphabet: Sequence[int]) -> Iterator[tuple[bool, list[Part]]]:
    """A word has a 0, or an opposite pair, or each letter with one sign."""
    letters = set(alphabet)
    positions = range(1, n + 1)
    paired = [c for c in alphabet if c != 0 and -c in letters]
    unpaired = [c for c in alphabet if -c not in letters]
    free = {i: one_of(i, alphabet) for i in positions}
    if 0 in letters:
        for i in positions:
            yield True, [one_of(i, [0]) if k == i else free[k] for k in positions]
    if paired:
        for i, j in combinations(positions, 2):
            opposite = Part((i, j), [(c, -c) for c in paired])
            yield True, [opposite, *(free[k] for k in positions if k not in (i, j))]
    for signed in product(*[(c, -c) for c in paired if c > 0]):
        options = [(c,) for c in (*signed, *unpaired)]
        if options:
            yield False, [Part((i,), options) for i in positions]


KNOWN_CASES = [(comp, comp_cases), (sum2, sum2_cases), (palindrome, palindrome_cases)]


def known_cases(task: Task, n: int, alphabet: Sequence[Letter]) -> Iterator[Case] | None:
    """The cases of one of the paper's tasks on the words of length n, or None for another task."""
    for known, cases in KNOWN_CASES:
        if task is known:
            for c in _strange_letters(task, n, alphabet):
                raise ValueError(
                    f"the model has the letter {shown(c)}, and {task.__name__} at n = {n} "
                    "has not; write a task that answers on every word of the model"
                )
            return cases(n, alphabet)
    return None


def as_questions(task: Task | None, n: int, alphabet: Sequence[Letter]) -> Task | None:
    """Comp or Palindrome as `Questions`, which can divide the cases of `where`. Others stay."""
    for known, questions in (comp, _ask_comp), (palindrome, _ask_palindrome):
        if task is known and not _strange_letters(known, n, alphabet):
            return Questions(questions)
    return task


def _ask_comp(ask: Callable, n: int) -> bool:
    return ask(ask(1), test=lambda c: c == 1)


def _ask_palindrome(ask: Callable, n: int) -> bool:
    return all(ask(i, n + 1 - i, test=eq) for i in range(1, n // 2 + 1))


def _strange_letters(task: Task, n: int, alphabet: Sequence[Letter]) -> list[Letter]:
    """Letters of a model's alphabet on which the task has no answer, if there are any."""
    to_check = (alphabet[0], alphabet[-1]) if isinstance(alphabet, range) else alphabet
    return [
        c for c in to_check if not (type(c) is int and (task is sum2 or c in alphabet_of(task, n)))
    ]
