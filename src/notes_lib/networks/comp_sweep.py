"""Chapter 12's sweep: training on Comp across lengths and dimensions.

Each size that passes on the words of the proof is then trained on all letters, and verified.
The results ship as data/comp_sweep.csv and data/comp_verdicts.csv. To remake them, which takes
some minutes:

    python -m notes_lib.networks.comp_sweep
"""

import csv
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from notes_lib.bounds.refuter import refute
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.networks.one_layer import (
    accuracy,
    comp_examples,
    mixed_comp_examples,
    train_one_layer,
)
from notes_lib.runtime import progress
from notes_lib.tasks import alphabet_of, comp
from notes_lib.verification.verifier import verify

__all__ = ["DIMENSIONS", "Run", "load_runs", "load_verdicts"]

RESULTS = Path(__file__).parent / "data" / "comp_sweep.csv"
VERDICTS = RESULTS.with_name("comp_verdicts.csv")
LENGTHS = (4, 8, 16, 32, 64, 128)
DIMENSIONS = (1, 2, 4, 8, 16, 32)
SEEDS = (0, 1, 2)
NEURONS_PER_DIMENSION = 4
STEPS = 3000
TRAINING_WORDS = 50_000
TEST_WORDS = 10_000
TEST_SEED_OFFSET = 1000  # so that the test words are not the training words


class Run(NamedTuple):
    """The outcome of training one transformer on Comp, with length n and dimension d."""

    n: int
    d: int
    seed: int
    accuracy: float  # on 10,000 fresh draws from the words of Theorem 1
    refuted: bool


def run(n: int, d: int, seed: int) -> Run:
    """Train on the words of Theorem 1, test on fresh ones, and hand the transformer to `refute`."""
    T = _trained(comp_examples(n, TRAINING_WORDS, seed), n, d, seed)
    score = accuracy(T, *comp_examples(n, TEST_WORDS, seed + TEST_SEED_OFFSET))
    refuted = refute(T, comp) is not None
    return Run(n, d, seed, round(score, 4), refuted)


def verdict(n: int, d: int, seed: int) -> str:
    """Train on words with all letters, and return the status that `verify` gives the result."""
    T = _trained(mixed_comp_examples(n, TRAINING_WORDS, seed), n, d, seed)
    return verify(T, comp).status


def _trained(examples: tuple[Any, Any], n: int, d: int, seed: int) -> OneLayerTransformer:
    """A transformer of dimension d, trained on words of Comp and their labels."""
    width = NEURONS_PER_DIMENSION * d
    alphabet = alphabet_of(comp, n)
    return train_one_layer(*examples, alphabet, d=d, width=width, steps=STEPS, seed=seed)


def load_runs() -> list[Run]:
    """The results that ship with the package."""
    return [
        Run(int(n), int(d), int(seed), float(score), refuted == "True")
        for n, d, seed, score, refuted in _read(RESULTS)
    ]


def load_verdicts() -> dict[tuple[int, int, int], str]:
    """The shipped `verdict` for each (n, d, seed)."""
    return {(int(n), int(d), int(seed)): status for n, d, seed, status in _read(VERDICTS)}


def remake() -> None:
    """Run the whole sweep, and only then replace the shipped results."""
    grid = list(product(LENGTHS, DIMENSIONS, SEEDS))
    runs = [run(*cell) for cell in progress(grid, "Sweep")]
    passed = {(run.n, run.d) for run in runs if not run.refuted}
    again = [(n, d, seed) for n, d, seed in grid if (n, d) in passed]
    verdicts = [(*cell, verdict(*cell)) for cell in progress(again, "All letters")]
    _write(RESULTS, [Run._fields, *runs])
    _write(VERDICTS, [("n", "d", "seed", "status"), *verdicts])


def _read(path: Path) -> list[list[str]]:
    """The rows of a CSV file, without its header."""
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def _write(path: Path, rows: list[tuple]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    remake()
