"""A fragment of English, its French, and a Transformer that learns one from the other."""

import random
import re
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from notes_lib.networks.sequences import (
    Model,
    Vocabulary,
    fit,
    forced_match,
    greedy_decode,
    sample_part,
)
from notes_lib.networks.training import schedule
from notes_lib.networks.transformer import new_transformer, transformer
from notes_lib.runtime import refuse_above

BATCH_SIZE = 32
MAX_STEPS = 20_000
VALIDATION_SIZE = 400
MAX_WORDS = 50  # in a sentence to translate

MASCULINE, FEMININE = 0, 1
NOUNS = {
    "cat": ("chat", MASCULINE),
    "dog": ("chien", MASCULINE),
    "fox": ("renard", MASCULINE),
    "horse": ("cheval", MASCULINE),
    "rabbit": ("lapin", MASCULINE),
    "cow": ("vache", FEMININE),
    "frog": ("grenouille", FEMININE),
    "goat": ("chèvre", FEMININE),
    "hen": ("poule", FEMININE),
    "mouse": ("souris", FEMININE),
}
# Each of these has a masculine and a feminine form.
ARTICLES = {"the": ("le", "la"), "a": ("un", "une")}
QUALITIES = {"small": ("petit", "petite"), "big": ("gros", "grosse"), "pretty": ("joli", "jolie")}
COLOURS = {
    "black": ("noir", "noire"),
    "white": ("blanc", "blanche"),
    "green": ("vert", "verte"),
    "grey": ("gris", "grise"),
}
VERBS = {"sees": "voit", "follows": "suit", "finds": "trouve", "watches": "regarde"}

ENGLISH = Vocabulary([*ARTICLES, *QUALITIES, *COLOURS, *NOUNS, *VERBS])
FRENCH = Vocabulary(
    [form for forms in (ARTICLES | QUALITIES | COLOURS).values() for form in forms]
    + [noun for noun, _ in NOUNS.values()]
    + list(VERBS.values())
)


def noun_phrases() -> dict[str, str]:
    """Every English noun phrase, with its French.

    A phrase is an article, an optional quality, an optional colour and a noun. In French the
    colour comes last, and all agree in gender.
    """
    left_out = {"": ("", "")}
    qualities = QUALITIES | left_out
    colours = COLOURS | left_out
    phrases = {}
    for noun, article, quality, colour in product(NOUNS, ARTICLES, qualities, colours):
        french_noun, gender = NOUNS[noun]
        english = [article, quality, colour, noun]
        french = [
            ARTICLES[article][gender],
            qualities[quality][gender],
            french_noun,
            colours[colour][gender],
        ]
        phrases[_joined(english)] = _joined(french)
    return phrases


def _joined(words: list[str]) -> str:
    return " ".join(word for word in words if word)


PHRASES = noun_phrases()


def reference(sentence: str) -> str:
    """The right translation, by rule. The network never sees this function."""
    words = words_of(sentence)
    for i, verb in enumerate(words):
        subject, obj = " ".join(words[:i]), " ".join(words[i + 1 :])
        if verb in VERBS and subject in PHRASES and obj in PHRASES:
            return f"{PHRASES[subject]} {VERBS[verb]} {PHRASES[obj]}"
    raise ValueError(
        f"{sentence!r} is outside the grammar, which is phrase, verb, phrase; "
        "a phrase is an article, an optional quality, an optional colour and a noun"
    )


def sample(part: str, count: int, rng: random.Random) -> list[str]:
    """English sentences from the training, validation or test part of the language."""
    phrases, verbs = list(PHRASES), list(VERBS)

    def draw() -> str:
        return f"{rng.choice(phrases)} {rng.choice(verbs)} {rng.choice(phrases)}"

    return sample_part(part, count, draw)


def batch(sentences: Sequence[str]) -> tuple[NDArray, NDArray]:
    """The English sentences and their right translations, as rows of token numbers."""
    sources = ENGLISH.encode([words_of(sentence) for sentence in sentences])
    targets = FRENCH.encode([reference(sentence).split() for sentence in sentences], end=True)
    return sources, targets


def train(
    seed: int = 0,
    layers: int = 1,
    d_model: int = 32,
    heads: int = 4,
    causal: bool = True,
    steps: int = 1000,
) -> Model:
    """Train until 99.5% of the validation sentences are right, for at most `steps` steps."""
    refuse_above(MAX_STEPS, steps, "training steps")
    sizes = len(ENGLISH), len(FRENCH)
    d_ff = 2 * d_model
    net = new_transformer(np.random.default_rng(seed), sizes, layers, d_model, heads, d_ff)
    rng = random.Random(seed)
    validation = batch(sample("validation", VALIDATION_SIZE, rng))
    return fit(
        Model(partial(transformer, causal=causal), net),
        next_batch=lambda: batch(sample("training", BATCH_SIZE, rng)),
        rates=schedule(peak=0.005, steps=steps),
        good_enough=lambda model: forced_match(model, validation) >= 0.995,
    )


def translate(model: Model, sentence: str) -> str:
    """The network's French for a sentence. Any known words are allowed, grammatical or not."""
    words = words_of(sentence)
    refuse_above(MAX_WORDS, len(words), "words in the sentence")
    written = greedy_decode(model, ENGLISH.encode([words]), limit=len(words) + 5)
    return " ".join(FRENCH.decode(written[0]))


def words_of(sentence: str) -> list[str]:
    """The words in lower case, without punctuation."""
    if not isinstance(sentence, str):
        raise ValueError(f"a sentence must be a string, not {type(sentence).__name__}")
    return re.findall(r"[^\s.,;:!?'\"‘’“”()]+", sentence.lower())
