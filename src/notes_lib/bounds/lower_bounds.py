"""`lower_bound`: which of the book's theorems applies to a given model, and what it says."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from notes_lib.bounds.claims import USUAL_ALPHABETS, Claim, Letters, as_letters
from notes_lib.bounds.counting import max_shattered
from notes_lib.bounds.reductions import has_proof
from notes_lib.bounds.sizes import fails_from, length_with_more_than
from notes_lib.bounds.wiring import BlockSizes, NotCovered, sizes_of
from notes_lib.model.block import NotABlock
from notes_lib.model.general import GeneralTransformer
from notes_lib.model.interface import Model, classes_of, require_model
from notes_lib.model.transformer import is_definition_1
from notes_lib.pytorch import ImportedModel, answers_by_program
from notes_lib.tasks import Task, alphabet_of, comp, palindrome, require_task, sum2
from notes_lib.words import Letter, as_alphabet, shown


@dataclass(frozen=True)
class LowerBound:
    """What `lower_bound` found. It prints as its `text`.

    `fails_from` is the length from which all models of this size err, or None if none is proved.

    >>> LowerBound(None, "No theorem applies.")
    No theorem applies.
    """

    fails_from: int | None
    text: str

    def __repr__(self) -> str:
        return self.text


def lower_bound(
    T: Model,
    task: Task,
    *,
    points: Callable[[int], int] | None = None,
    alphabet: Iterable[Letter] | Letters | None = None,
) -> LowerBound:
    """Find the length from which every model of T's size and wiring errs on the task.

    The result prints the sizes that were read from T, the theorem and what was assumed, or says
    why no theorem applies. Its `fails_from` is that length, or None. A `OneLayerTransformer` gets
    Chapter 10's bounds, and an imported model gets Theorem 13.6 if the proof covers its wiring.

    For a task other than `comp` and `sum2`, give `points` and perhaps `alphabet`, as for
    `fails_from`. If T is read at a token of the word, your proof must give that token to Bob and
    hold its letter still. A claim that is false at a small length is a ValueError, but one that
    passes has not been proved. Without `alphabet`, it is tried on T's letters.

    >>> from notes_lib import comp, comp_transformer, palindrome, palindrome_transformer
    >>> lower_bound(comp_transformer(3), comp).fails_from
    42
    >>> lower_bound(palindrome_transformer(4), palindrome)
    No theorem applies: palindrome never shatters two points, and Theorem 3 computes it.
    """
    require_model(T)
    require_task(task)
    if points is None and alphabet is not None:
        raise ValueError("`alphabet` gives the letters for `points`, so give that too")
    try:
        size = _size_of(T)
        if points is None:
            return _by_the_book(T, task, size)
        return _by_a_claim(T, Claim(task, points, size.reading), alphabet, size)
    except NotCovered as reason:
        return LowerBound(None, f"No theorem applies: {reason}.")


class _Size(NamedTuple):
    """What was read from a model."""

    description: str
    theorem: str
    most: int  # no model of this size shatters more points
    reading: int | None  # as in a Claim


def _size_of(T: Model) -> _Size:
    """Read a model, or raise NotCovered."""
    if classes_of(T) > 2:
        raise NotCovered("the model has more than two classes, and the theorems are about two")
    if is_definition_1(T):
        found = f"a transformer of Definition 1 with d = {T.d} and {_neurons(T.mlp.widths)}"
        return _Size(found, "Theorems 10.3 and 10.4", max_shattered(T.d, T.mlp.widths), None)
    if answers_by_program(T):
        return _size_of_block(T)
    if type(T) is GeneralTransformer:
        raise NotCovered(
            "this is Chapter 11's wider model, which can escape the bounds; "
            "they are read from a OneLayerTransformer or from a model of from_torch"
        )
    raise NotCovered(f"a {type(T).__name__} computes its answers in a way that cannot be read")


def _size_of_block(T: ImportedModel) -> _Size:
    from notes_lib.pytorch.blocks import find_block  # imported late, since it needs PyTorch

    try:
        block = find_block(T)
    except NotABlock as reason:
        raise NotCovered(f"the model was not recognised as one block, since {reason}") from None
    sizes = sizes_of(block)
    norm = "pre" if sizes.is_pre_norm else "post"
    most = max_shattered(sizes.d, sizes.widths, heads=sizes.heads, norm=norm, gated=sizes.gated)
    reading = -1 if block.reading_position == T.n - 1 else block.reading_position
    return _Size(_describe(sizes), "Theorem 13.6", most, reading)


def _by_the_book(T: Model, task: Task, size: _Size) -> LowerBound:
    """The bound for comp or sum2, whose points the book provides."""
    if task is palindrome:
        raise NotCovered("palindrome never shatters two points, and Theorem 3 computes it")
    if not has_proof(task):
        raise NotCovered(
            "no shattered set is known for this task; if you have proved one, give `points`"
        )
    short, proof = _points_short_of_n(task, size.reading)
    _require_letters(T, alphabet_of(task, T.n))
    length = _with_room_to_read(size.most + 1 + short, size.reading)
    count = f"n - {short}" if short else "n"
    reasons = [
        _limit(size),
        f"At these lengths, {task.__name__} shatters {count} points ({proof}).",
    ]
    if is_definition_1(T) and (sooner := fails_from(task, T.d, T.mlp.widths)) < length:
        length = sooner
        reasons = ["By Theorem 10.9, sum2 needs at least floor(n / 2) / 88 - 1 neurons."]
    lines = [
        f"Every model of this size errs on {task.__name__} at each length from n = {length:,} on.",
        _found(size),
        *reasons,
        _assumed(f"the letters {'1' if task is comp else '-n'} to n"),
        _about_this_one(T, length, "it errs on some word"),
    ]
    return LowerBound(length, "\n".join(lines))


def _points_short_of_n(task: Task, reading: int | None) -> tuple[int, str]:
    """How far short of n the task's shattered points fall at this reading, and the proof."""
    if reading is None:
        return (1, "Lemma 6.3") if task is comp else (0, "Proposition 7.3")
    if task is sum2:  # no letter is -n, so the letter n changes no answer
        return 1, "Proposition 7.3 on the other positions, with the reading token held at n"
    if reading == 0:
        raise NotCovered(
            "the model is read at the first token, which holds comp's pointer, and a small model "
            "that is read there computes comp at every length (Proposition 11.2)"
        )
    return 2, "as in Exercise 6.5, with the reading token held at 2"


def _by_a_claim(
    T: Model, claim: Claim, alphabet: Iterable[Letter] | Letters | None, size: _Size
) -> LowerBound:
    """The bound that follows if the reader's number of points is right."""
    length = _with_room_to_read(length_with_more_than(size.most, claim), size.reading)
    if alphabet is None and has_proof(claim.task):
        alphabet = partial(alphabet_of, claim.task)
    if alphabet is None:
        reached = claim.check(_alphabets_within(T))
    else:
        letters = as_letters(alphabet)
        reached = claim.check([letters])
        claim.require_room(length, letters)
        _require_letters(T, as_alphabet(letters(T.n)))
    tried = f"It held when tried up to n = {reached}" if reached else "It could not be tried"
    lines = [
        f"If your count of points is right, every model of this size errs on the task at each "
        f"length from n = {length:,} on.",
        _found(size),
        _limit(size),
        f"You claim {shown(claim.at(length))} at n = {length:,}. {tried}; the proof is yours.",
        _assumed("all the letters of your proof, which may be more than this model's"),
        _about_this_one(T, length, "it errs if your count holds over its own letters"),
    ]
    return LowerBound(length, "\n".join(lines))


def _alphabets_within(T: Model) -> list[Letters]:
    """Alphabets to try at small lengths, each of which T can read at its own length."""
    usual = [letters for letters in USUAL_ALPHABETS if not _missing(T.alphabet, letters(T.n))]
    own = T.alphabet
    return [*usual, lambda n: own[:n], lambda n: own[: 2 * n], lambda n: own]


def _missing(alphabet: Sequence[Letter], needed: Iterable[Letter]) -> list[Letter]:
    known = alphabet if isinstance(alphabet, range) else set(alphabet)
    return [letter for letter in needed if letter not in known]


def _require_letters(T: Model, needed: Iterable[Letter]) -> None:
    """Claim nothing for a model with fewer letters, on which the task may be easy."""
    if missing := _missing(T.alphabet, needed):
        raise NotCovered(
            f"at n = {T.n:,} the task has the letter {shown(missing[0])}, and the model has not"
        )


def _with_room_to_read(length: int, reading: int | None) -> int:
    """The length, raised if need be so that a word has the reading token's position."""
    return max(length, (reading or 0) + 1)


def _neurons(widths: list[int]) -> str:
    return f"ReLU layers of the widths {widths}" if widths else "no neurons"


def _describe(sizes: BlockSizes) -> str:
    heads = "one head" if sizes.heads == 1 else f"{sizes.heads} heads"
    norms = ["no norm", "one norm", "two norms"][sizes.norms]
    kind = "a pre-norm block" if sizes.is_pre_norm else "a block"
    neurons = f"gated {_neurons(sizes.widths)}" if sizes.gated else _neurons(sizes.widths)
    values = f"values of d = {sizes.d} coordinates in all"
    return f"{kind} with {heads} and {values}, whose output meets {neurons} and {norms}"


def _found(size: _Size) -> str:
    if size.reading is None:
        place = "an extra token"
    else:
        place = "the last token" if size.reading == -1 else f"position {size.reading + 1}"
    return f"Found: {size.description}, read at {place}."


def _limit(size: _Size) -> str:
    points = "one point" if size.most == 1 else f"{size.most:,} points"
    return f"By {size.theorem}, it shatters at most {points}, whatever its weights."


def _assumed(letters: str) -> str:
    return (
        "Assumed: arithmetic is exact, and a model for another length has the same sizes, wiring "
        f"and reading token, and reads {letters}."
    )


def _about_this_one(T: Model, length: int, conclusion: str) -> str:
    if T.n >= length:
        return f"This model has n = {T.n:,}, so {conclusion}."
    return f"This model has n = {T.n:,}, so the bound does not say whether it is right. Try verify."
