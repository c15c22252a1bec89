"""How fast `refute` gets through the proof's words, and in how much memory.

A transformer with d = 2 and width 4 is refuted by the first batch, which would time nothing. So the
first three rows do the search's work without stopping: every answer, its error bound, and
T(word) for each close call. Each row runs in a process of its own.
"""

import io
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout

from notes_lib import comp, comp_transformer, refute, sum2
from notes_lib.bounds.proof_search import search_proof
from notes_lib.bounds.reductions import comp_reduction
from notes_lib.bounds.refuter import shattering_table
from notes_lib.model.random import random_transformer
from notes_lib.tasks import alphabet_of

SAMPLES = 2000


def small(n, task=comp):
    return random_transformer(n, alphabet_of(task, n), 2, [4], 0)


def complete(n):
    return f"{shattering_table(small(n), comp).size:,}"


def sample(n):
    T = small(n)
    words = 0
    for batch in search_proof(T, comp_reduction(n), samples=SAMPLES):
        for row, column in zip(*(~batch.certain).nonzero(), strict=True):
            T(batch.word(row, column))
        words += batch.labellings.size
    return f"{words:,}"


def first_error(n, task):
    assert refute(small(n, task), task) is not None
    return "to the first error"


def survivor(n):
    with redirect_stdout(io.StringIO()):
        assert refute(comp_transformer(n), comp) is None
    return f"{(n - 1) * 2 ** (n - 1):,}"


def measure(job, *arguments):
    start = time.process_time()
    words = job(*arguments)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return words, seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


JOBS = [
    ("Complete family, n = 20, d = 2, width 4", complete, 20),
    (f"{SAMPLES:,} random labellings, n = 200", sample, 200),
    (f"{SAMPLES:,} random labellings, n = 2,000", sample, 2000),
    ("`refute`, Comp, n = 200", first_error, 200, comp),
    ("`refute`, Comp, n = 2,000", first_error, 2000, comp),
    ("`refute`, Sum2, n = 2,000", first_error, 2000, sum2),
    ("`refute` on the correct `comp_transformer(20)`", survivor, 20),
]

if __name__ == "__main__":
    print("| Job | Words | CPU seconds | Peak MB |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, *job in JOBS:
            words, seconds, megabytes = pool.submit(measure, *job).result()
            print(f"| {name} | {words} | {seconds:.2f} | {megabytes:.0f} |")
