"""How long batches.py takes for a word, estimated from a program's sizes alone."""

import math
from typing import Any

from notes_lib.model.enclosures import Enclosure
from notes_lib.pytorch.batch_moves import IN_ORDER, VIEWS
from notes_lib.pytorch.batch_operators import BY_FLINT, QUICK_POWERS, as_number
from notes_lib.pytorch.operators import ARITHMETIC
from notes_lib.pytorch.programs import INEXACT, Step, filled, name_of, size_of, sources

# Nanoseconds for each entry of the largest value that a step reads from the word or gives.
VIEW, ORDINARY, IN_FLINT = 0.1, 2.5, 4000.0
DEARER = {
    **dict.fromkeys(["exp", "expm1", "sigmoid", "sqrt", "rsqrt", "div", "reciprocal"], 6.0),
    **dict.fromkeys(["gelu", "erf", "tanh", "elu", "sinh", "cosh", "var", "cumsum"], 12.0),
    **dict.fromkeys(["maximum", "minimum", "clamp", "hardtanh", "amax", "amin", "prod"], 12.0),
    **dict.fromkeys(["native_layer_norm", "_softmax", "_log_softmax"], 18.0),
    **dict.fromkeys(["log", "log1p", "log2", "log10"], 35.0),
    **dict.fromkeys([*BY_FLINT, "polar"], IN_FLINT),
}
PRODUCT = 0.09  # for each multiplication in a product of matrices
MATRICES = 150  # for each pair of matrices, if the word has its own on both sides
# These are paid once for a whole chunk of words.
CALL_OF_VIEW, OTHER_CALL = 8_000, 60_000
SHARED_ENTRY = 4.0


def nanoseconds(steps: list[Step], step: Step, shared: dict[int, Any], chunk: int) -> float:
    """One word's share of a step's time. `shared` holds the values that all words share."""
    name = name_of(step)
    if name in IN_ORDER or name in VIEWS or name == "getitem":
        return VIEW * size_of(step) + CALL_OF_VIEW / chunk
    read = list(sources(step["arguments"]))
    size = max([size_of(step), *(size_of(steps[j]) for j in read if j not in shared)])
    shared_size = sum(size_of(steps[j]) for j in read if j in shared)
    time = size * _for_each_entry(step, shared) + (OTHER_CALL + SHARED_ENTRY * shared_size) / chunk
    if "mat2" in step["arguments"]:
        right = step["arguments"]["mat2"]["step"]
        *stack, inner, _ = steps[right]["shape"]
        time += PRODUCT * size_of(step) * inner
        time += MATRICES * stack[0] if stack else 0
    return time


def _for_each_entry(step: Step, shared: dict[int, Any]) -> float:
    name = name_of(step)
    if name not in ARITHMETIC or step["type"] not in INEXACT:
        return ORDINARY
    if name in ("pow", "linalg_vector_norm"):
        p = filled(step["arguments"]["exponent" if name == "pow" else "ord"], shared.get)
        p = as_number(p) if isinstance(p, Enclosure) else p
        quick = QUICK_POWERS if name == "pow" else {0, 1, 2, -1, -2, math.inf, -math.inf}
        return 2 * ORDINARY if isinstance(p, int | float) and p in quick else IN_FLINT
    return DEARER.get(name, ORDINARY)
