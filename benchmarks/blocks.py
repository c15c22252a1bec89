"""`verify` on imported transformers, beside a simple search and plain float64 PyTorch.

Usage: python benchmarks/blocks.py [TABLE or ROW ...] [--limit SECONDS] [--max-steps STEPS]

The tables are `pruning`, `every-word` and `counting`, and a row goes by its first cell. Each method
runs on each row in a fresh process, on one core. Times are CPU seconds. Those of `verify` are for
the whole call and leave out `from_torch`, which has a column of its own. The peak memory is that of
the whole process, so it includes PyTorch and `from_torch`. PyTorch runs under `no_grad`, at the
best of several batch sizes. The script stops at a wrong word or a count that float64 disputes.
"""

import os

# The libraries read these as they load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import Any, NamedTuple

import _simple_pruning
import torch
from _block_models import RECIPES, load
from torch import Tensor, nn

from notes_lib import Automaton, Questions, comp, from_torch, verify
from notes_lib.model.interface import MAX_STEPS

BATCH_SIZES = [16, 64, 256, 1024, 4096]
SECONDS_PER_BATCH_SIZE = 0.3
YEAR = 365.25 * 24 * 3600

Network = Callable[[Tensor], Tensor]


@Questions
def same_ends(ask: Callable, n: int) -> bool:
    first = ask(1)
    return ask(n, test=lambda last: last == first)


TASKS = {
    "comp": comp,
    "ends": same_ends,
    "majority": Automaton(0, lambda lead, c: lead + 2 * c - 1, lambda lead: lead > 0),
    "maximum": Automaton(0, max, lambda top: top),
}


class Size(NamedTuple):
    n: int
    letters: int
    d: int


ENCODERS = {"n8-d16": Size(8, 4, 16), "n16-d32": Size(16, 2, 32)}


class Encoder(nn.Module):
    """A stock encoder of two layers with seeded random weights, read at the first token."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.letters = nn.Embedding(size.letters, size.d)
        self.places = nn.Embedding(size.n, size.d)
        layer = nn.TransformerEncoderLayer(size.d, 4, 4 * size.d, batch_first=True)
        self.layers = nn.TransformerEncoder(layer, 2)
        self.out = nn.Linear(size.d, 2)
        self.eval()

    def forward(self, words: Tensor) -> Tensor:
        return self.out(self.layers(self.letters(words) + self.places.weight)[:, 0])


class Run(NamedTuple):
    """What a job gave, its CPU seconds, and the peak memory of its process so far."""

    result: Any
    seconds: float
    megabytes: float


def measured(job: Callable, *arguments: Any, **options: Any) -> Run:
    start = time.process_time()
    result = job(*arguments, **options)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Run(result, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def in_a_process(job: Callable, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def all_words(n: int, letters: int) -> Tensor:
    return torch.cartesian_prod(*[torch.arange(letters)] * n)


@torch.no_grad()
def answers_of(network: Network, words: Tensor, batch: int) -> Tensor:
    return torch.cat([network(some).argmax(1) for some in words.split(batch)])


def best_batch(network: Network, n: int, letters: int) -> tuple[float, int]:
    """The least seconds that a word takes at any batch size, and that size."""

    def seconds_per_word(batch: int) -> float:
        words = torch.randint(letters, (batch, n))
        answers_of(network, words, batch)  # to warm up
        times: list[float] = []
        while sum(times) < SECONDS_PER_BATCH_SIZE:
            times.append(measured(answers_of, network, words, batch).seconds)
        return sum(times) / len(times) / batch

    return min((seconds_per_word(batch), batch) for batch in BATCH_SIZES)


def alphabet_of(name: str) -> range:
    """Comp's letters count from 1, but those of every module count from 0."""
    recipe = RECIPES[name]
    first = 1 if recipe.task == "comp" else 0
    return range(first, first + recipe.letters)


def confirm_wrong(name: str, places: list[int]) -> None:
    """Stop unless the module, in float64, errs on the word with these places in the alphabet."""
    word = tuple(alphabet_of(name)[place] for place in places)
    answer = int(load(name).double()(torch.tensor([places])).argmax())
    if answer == TASKS[RECIPES[name].task](word):
        sys.exit(f"{name} was said to be wrong on {word}, but in float64 it is right")


def by_verify(name: str, max_steps: int, count: bool = False) -> tuple[float, Run]:
    """The seconds of `from_torch`, and the run of `verify`."""
    recipe = RECIPES[name]
    module = load(name)
    alphabet = alphabet_of(name)
    imported = measured(from_torch, lambda w: module(w - alphabet.start), recipe.n, alphabet)
    run = measured(verify, imported.result, TASKS[recipe.task], max_steps=max_steps, count=count)
    if run.result == "wrong":
        confirm_wrong(name, [alphabet.index(letter) for letter in run.result.word])
    return imported.seconds, run


def by_simple_search(name: str, limit: float) -> Run:
    run = measured(_simple_pruning.search, load(name), RECIPES[name], limit)
    if run.result.status == "wrong":
        confirm_wrong(name, list(run.result.word))
    return run


def extrapolated_seconds(name: str) -> float:
    recipe = RECIPES[name]
    seconds, _ = best_batch(load(name).double(), recipe.n, recipe.letters)
    return seconds * recipe.words


def pruning_row(name: str, options: argparse.Namespace) -> dict[str, str]:
    words = RECIPES[name].words
    importing, ours = in_a_process(by_verify, name, options.max_steps)
    simple = in_a_process(by_simple_search, name, options.limit)
    verdict, outcome = ours.result, simple.result
    return {
        "Words": f"{words:.2g}",
        "Verdict": status_cell(verdict.status, verdict.covered / words),
        **verify_cells(importing, ours),
        "Simple search": status_cell(outcome.status, outcome.share),
        "Its sets": f"{outcome.sets:,}",
        "Its CPU s": f"{simple.seconds:.1f}",
        "Its peak MB": f"{simple.megabytes:.0f}",
        "Simple / `verify`": speed_up_cell(simple, ours),
        "All words in float64, extrapolated": time_cell(in_a_process(extrapolated_seconds, name)),
    }


def encoder_by_pytorch(size: Size) -> tuple[int, Run]:
    """The best batch size, and a run on all words that gives their answers."""
    module = Encoder(size).double()
    _, batch = best_batch(module, size.n, size.letters)
    words = all_words(size.n, size.letters)
    return batch, measured(lambda: answers_of(module, words, batch).tolist())


def encoder_by_verify(size: Size, answers: list[int], max_steps: int) -> tuple[float, Run]:
    """The seconds of `from_torch`, and a run of `verify` on a task that looks up these answers."""
    table = dict(zip(product(range(size.letters), repeat=size.n), answers, strict=True))
    imported = measured(from_torch, Encoder(size), size.n, range(size.letters))
    run = measured(verify, imported.result, lambda word: table[word] == 1, max_steps=max_steps)
    return imported.seconds, run


def every_word_row(name: str, options: argparse.Namespace) -> dict[str, str]:
    size = ENCODERS[name]
    batch, plain = in_a_process(encoder_by_pytorch, size)
    importing, ours = in_a_process(encoder_by_verify, size, plain.result, options.max_steps)
    verdict = ours.result
    words = len(plain.result)
    return {
        "Words": f"{words:,}",
        "Verdict": status_cell(verdict.status, verdict.covered / words),
        **verify_cells(importing, ours),
        "Float64, CPU s": f"{plain.seconds:.2f}",
        "Its batch": f"{batch:,}",
        "`verify` / float64": f"{ours.seconds / plain.seconds:.1f}" if verdict == "correct" else "",
    }


def count_by_pytorch(name: str, from_tables: bool) -> Run:
    """Count the words on which the model, in float64, does not give the maximum."""
    recipe = RECIPES[name]
    module = load(name).double()
    network = module.from_tables if from_tables else module
    _, batch = best_batch(network, recipe.n, recipe.letters)
    rests = all_words(recipe.n - 1, recipe.letters)

    def wrong_words(first: int) -> int:
        words = nn.functional.pad(rests, (1, 0), value=first)
        return int((answers_of(network, words, batch) != words.amax(1)).sum())

    return measured(lambda: sum(map(wrong_words, range(recipe.letters))))


def counting_row(name: str, options: argparse.Namespace) -> dict[str, str]:
    importing, ours = in_a_process(by_verify, name, options.max_steps, True)
    plain = in_a_process(count_by_pytorch, name, False)
    tabulated = in_a_process(count_by_pytorch, name, True)
    least, most = ours.result.wrong_words
    if not least <= plain.result == tabulated.result <= most:
        sys.exit(f"the counts differ: {least} to {most}, {plain.result} and {tabulated.result}")
    return {
        "Words": f"{RECIPES[name].words:,}",
        "Wrong words, proved": f"{least:,}" if least == most else f"{least:,} to {most:,}",
        **verify_cells(importing, ours),
        "Wrong words in float64": f"{plain.result:,}",
        "Last row only, CPU s": f"{plain.seconds:.1f}",
        "From tables, CPU s": f"{tabulated.seconds:.1f}",
    }


def verify_cells(importing: float, run: Run) -> dict[str, str]:
    return {
        "`verify`, CPU s": f"{run.seconds:.2f}",
        "Million steps": f"{run.result.steps / 1e6:.2f}",
        "Peak MB": f"{run.megabytes:.0f}",
        "`from_torch`, CPU s": f"{importing:.1f}",
    }


def status_cell(status: str, share: float) -> str:
    return f"{100 * share:.3g}% settled" if status == "undecided" else status


def speed_up_cell(simple: Run, ours: Run) -> str:
    """The ratio of the times. It is a lower bound if only `verify` has come to an end."""
    if ours.result == "undecided":
        return ""
    ratio = f"{simple.seconds / ours.seconds:.1f}"
    return f"over {ratio}" if simple.result.status == "undecided" else ratio


def time_cell(seconds: float) -> str:
    for unit, length in ("years", YEAR), ("days", 24 * 3600), ("hours", 3600):
        if seconds >= 2 * length:
            return f"{float(f'{seconds / length:.2g}'):,.10g} {unit}"
    return f"{seconds / 60:.0f} minutes"


def print_table(names: list[str], row_of: Callable[[str], dict[str, str]]) -> None:
    for name in names:
        cells = {"Model": f"`{name}`", **row_of(name)}
        if name == names[0]:
            print("|", " | ".join(cells), "|")
            print("|---" * len(cells) + "|")
        print("|", " | ".join(cells.values()), "|", flush=True)
    print()


TABLES = {
    "pruning": (pruning_row, [name for name in RECIPES if RECIPES[name].style != "bare"]),
    "every-word": (every_word_row, list(ENCODERS)),
    "counting": (counting_row, ["maximum-4-bare"]),
}


def main() -> None:
    known = [*TABLES, *RECIPES, *ENCODERS]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("chosen", nargs="*", default=TABLES, help=f"any of {', '.join(known)}")
    parser.add_argument("--limit", type=float, default=200, help="seconds for the simple search")
    parser.add_argument("--max-steps", type=int, default=MAX_STEPS, help="the budget of verify")
    options = parser.parse_args()
    if unknown := set(options.chosen).difference(known):
        parser.error(f"there is no table or row {min(unknown)}; choose from {', '.join(known)}")
    for table, (row_of, names) in TABLES.items():
        chosen = [name for name in names if table in options.chosen or name in options.chosen]
        if chosen:
            print_table(chosen, partial(row_of, options=options))


if __name__ == "__main__":
    main()
