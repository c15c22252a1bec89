"""Choose the words on which a module is compared with its trace.

Random words alone would miss a path that the module takes only on padded or repetitive ones.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, count, cycle, product, zip_longest
from random import Random

from notes_lib.pytorch.programs import INTEGERS, Runner, name_of, size_of, stored_array

FEWEST_WORDS = 64
MOST_WORDS = 1024
MICROSECONDS = 500_000  # for all the words together, as estimated from the program
MOST_SPECIAL_LETTERS = 8

Word = list[int]


def trial_words(n: int, alphabet: Sequence[int], runner: Runner) -> list[tuple[int, ...]]:
    """All the words if they are few, and otherwise different words from each family in turn."""
    wanted = _affordable(runner)
    if len(alphabet) ** n <= wanted:
        return list(product(alphabet, repeat=n))
    families = Families(n, alphabet, _likely_padding(alphabet, runner))
    chosen: dict[tuple[int, ...], None] = {}
    words = families.in_turn()
    while len(chosen) < wanted:
        chosen[tuple(next(words))] = None
    return list(chosen)


def _affordable(runner: Runner) -> int:
    """How many words the module can be given, one at a time."""
    _, in_a_batch = runner.microseconds
    alone = 4 * len(runner.steps) + 4 * in_a_batch + runner.weights // 2000
    return min(max(MICROSECONDS // alone, FEWEST_WORDS), MOST_WORDS)


def _likely_padding(alphabet: Sequence[int], runner: Runner) -> list[int]:
    """The letters that the program names, and then the usual choices for padding."""
    named = []
    for step in runner.steps:
        if name_of(step) in ("eq", "ne"):
            named.append(step["arguments"]["other"])
        elif name_of(step) == "embedding":
            named.append(step["arguments"]["padding_idx"])
        elif name_of(step) == "constant" and step["type"] in INTEGERS and size_of(step) == 1:
            named.append(stored_array(step).item())
    candidates = [*named, 0, alphabet[0], alphabet[-1], 1]
    letters = dict.fromkeys(x for x in candidates if type(x) is int and x in alphabet)
    return list(letters)[:MOST_SPECIAL_LETTERS]


class Families:
    """Families of words of length n over two letters or more, each with its likeliest first."""

    def __init__(self, n: int, alphabet: Sequence[int], special: list[int]) -> None:
        self.n = n
        self.alphabet = alphabet
        self.special = special
        self.random = Random(0)
        others = self.random.sample(alphabet, min(len(alphabet), MOST_WORDS))
        self.letters = list(dict.fromkeys(special + others))
        inner = self.random.sample(range(1, n - 1), max(n - 2, 0))
        self.places = [0, n - 1, *inner]

    def in_turn(self) -> Iterator[Word]:
        """One word from each family that has any left, and so on for ever."""
        rounds = zip_longest(
            self.constant(),
            self.padded_on_the_right(),
            (word[::-1] for word in self.padded_on_the_right()),
            self.with_each_letter(),
            self.planted(),
            self.ordered(),
            (self.any_word() for _ in count()),
        )
        return filter(None, chain.from_iterable(rounds))

    def any_word(self) -> Word:
        return self.random.choices(self.alphabet, k=self.n)

    def constant(self) -> Iterator[Word]:
        return ([letter] * self.n for letter in self.letters)

    def padded_on_the_right(self) -> Iterator[Word]:
        """Words that end in a run of a special letter, of each length, and hold it nowhere else."""
        lengths = [1, *(place for place in self.places if place > 1)]
        for length, padding in product(lengths, self.special):
            others = [letter for letter in self.letters if letter != padding]
            yield self.random.choices(others, k=self.n - length) + [padding] * length

    def with_each_letter(self) -> Iterator[Word]:
        """Random words, in which each letter comes first, last, and somewhere."""
        for letter in self.letters:
            for place in 0, self.n - 1, self.random.randrange(self.n):
                word = self.any_word()
                word[place] = letter
                yield word

    def planted(self) -> Iterator[Word]:
        """Constant words with one letter changed, at each place over and over."""
        for place in cycle(self.places):
            background, letter = self.random.sample(self.letters, 2)
            word = [background] * self.n
            word[place] = letter
            yield word

    def ordered(self) -> Iterator[Word]:
        """Words that rise, that fall, and that read the same from both ends."""
        while True:
            yield sorted(self.any_word())
            yield sorted(self.any_word(), reverse=True)
            word = self.any_word()
            yield [word[min(i, self.n - 1 - i)] for i in range(self.n)]
