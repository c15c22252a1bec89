"""Tasks to verify against: a table of answers in other forms, and random ones."""

from notes_lib import Automaton, Questions


def asking_as_little_as_possible(answers, order):
    """A table of answers as questions, which stop once the words that are left agree."""

    @Questions
    def task(ask, n):
        left = list(answers)
        for i in order:
            if len({answers[word] for word in left}) > 1:
                letter = ask(i)
                left = [word for word in left if word[i - 1] == letter]
        return answers[left[0]]

    return task


def remembering_little(answers):
    """A table of answers as an automaton, whose state is the answers on all ways to go on."""
    words = sorted(answers)
    letters = sorted({word[0] for word in words})

    def step(onward, letter):
        size = len(onward) // len(letters)
        return onward[letters.index(letter) * size :][:size]

    return Automaton(tuple(map(answers.get, words)), step, lambda onward: onward[0])


def random_answers(rng, classes, count):
    """So many answers, which are not all the same."""
    answers = [*rng.sample(range(classes), 2), *rng.choices(range(classes), k=count - 2)]
    return rng.sample(answers, count)


def random_automaton(rng, n, alphabet, classes):
    """In some the last state is a trap, and in some the state also holds the position."""
    states = rng.randint(2, 5)
    period = rng.choice([1, 1, n])
    moves = {
        (i, state, c): ((i + 1) % period, rng.randrange(states))
        for i in range(period)
        for state in range(states)
        for c in alphabet
    }
    if rng.random() < 0.4:
        moves |= {(i, states - 1, c): (i, states - 1) for i in range(period) for c in alphabet}
    answers = random_answers(rng, classes, states)
    return Automaton((0, 0), lambda state, c: moves[*state, c], lambda state: answers[state[1]])


def random_questions(rng, n, alphabet, classes):
    """Up to three questions, each about up to three positions that depend on the replies."""

    def tree(depth):
        positions = rng.choices(range(1, n + 1), k=rng.randint(1, 3))
        factors = rng.choices(range(1, 5), k=len(positions))
        replies = rng.randint(2, 3)
        answers = random_answers(rng, classes, replies)
        branches = [tree(depth - 1) if depth and rng.random() < 0.6 else a for a in answers]

        def test(*letters):
            return sum(f * c for f, c in zip(factors, letters, strict=True)) % 5 % replies

        return lambda ask: follow(branches[ask(*positions, test=test)], ask)

    def follow(branch, ask):
        return branch(ask) if callable(branch) else branch

    root = tree(2)
    return Questions(lambda ask, n: root(ask))
