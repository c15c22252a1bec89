"""Train each model of Part I from several seeds, and check every threshold that a chapter prints.

Usage: python benchmarks/seeds.py [SEEDS]
"""

import os
import random
import sys
from collections import defaultdict
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # read when NumPy is first imported
sys.path.insert(0, str(Path(__file__).parents[1] / "book"))

from figures import french, reversal  # noqa: E402
from notes_lib.networks.sequences import exact_match, forced_match  # noqa: E402
from notes_lib.runtime import progress  # noqa: E402

SENTENCE = "the small white mouse follows a black cat"

Claim = tuple[str, str, float]  # what is measured, "≥" or "≤", and the threshold


def measure(seed: int) -> dict[Claim, float]:
    plain, attentive = reversal.train(False, seed), reversal.train(True, seed)
    masked, unmasked = french.train(seed), french.train(seed, causal=False)
    test = french.batch(french.sample("test", 1000, random.Random(1)))
    worst = min(reversal.accuracy(attentive, n) for n in reversal.LENGTHS)
    translated = french.translate(masked, SENTENCE) == french.reference(SENTENCE)
    return {
        ("Seq2seq, 4 digits", "≥", 0.9): reversal.accuracy(plain, 4),
        ("Seq2seq, 12 digits", "≤", 0.4): reversal.accuracy(plain, 12),
        ("With attention, worst of 3 to 12 digits", "≥", 0.9): worst,
        ("With attention, 24 digits", "≤", 0.4): reversal.accuracy(attentive, 24),
        ("Weight on the mirrored digit", "≥", 0.8): reversal.mirror_weight(attentive, 12),
        ("Transformer, exact match", "≥", 0.95): exact_match(masked, test),
        ("Transformer, the chapter's sentence", "≥", 1): translated,
        ("No mask, given the target", "≥", 0.95): forced_match(unmasked, test),
        ("No mask, on its own", "≤", 0.25): exact_match(unmasked, test),
    }


def main(seeds: int = 5) -> int:
    results = defaultdict(list)
    for seed in progress(range(seeds), "Seeds"):
        for claim, value in measure(seed).items():
            results[claim].append(value)
    print("| Measure | Threshold | Lowest | Highest | Seeds that meet it |\n|---|---|---|---|---|")
    misses = 0
    for (name, sign, target), values in results.items():
        met = sum(value >= target if sign == "≥" else value <= target for value in values)
        misses += seeds - met
        extremes = f"{min(values):.3f} | {max(values):.3f}"
        print(f"| {name} | {sign} {target} | {extremes} | {met} of {seeds} |")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
