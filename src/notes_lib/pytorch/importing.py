"""Import a model: trace a copy of it, and check on trial words that the trace is the model."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

from notes_lib.pytorch.copying import Logit, Refusal, first_line, own_logit
from notes_lib.pytorch.tolerance import unexplained
from notes_lib.pytorch.tracing import Trace, traced
from notes_lib.pytorch.trial_words import trial_words
from notes_lib.runtime import refuse_above
from notes_lib.words import shown

MAX_LENGTH = 2048
BATCH_SIZE = 8
TRIAL_LETTERS = 128
FAST_PATH_REMEDY = (
    "PyTorch's attention layers have a fast path, which treats padding in another way: call "
    "torch.backends.mha.set_fastpath_enabled(False), both here and wherever you run the model. "
    "If no query has all its keys masked, giving TransformerEncoder enable_nested_tensor=False "
    "is enough"
)


def checked_import(
    model: Any, n: int, alphabet: Sequence[int], classes: int | None, build: Callable
) -> Any:
    """Trace a model, and return `build(n, alphabet, program)` once it has passed every check."""
    refuse_above(MAX_LENGTH, n, "letters in a word")
    random = Random(0)
    ends = [alphabet[0], alphabet[-1]] if isinstance(alphabet, range) else alphabet
    words = torch.tensor([random.choices(alphabet, k=n) for _ in range(2 * BATCH_SIZE)])
    # The trials must not draw on the reader's random numbers.
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        module = own_logit(model)
        with register_module_forward_pre_hook(_require_not_learning):
            _try_letters(module, n, [min(ends), max(ends)])
        trace = traced(module, words[:1])
        T = build(n, alphabet, trace.program)
        _try_letters(module, n, alphabet[:TRIAL_LETTERS])
        _require_repeatable(module, words[:1])
        _require_agreement(module, trace, torch.tensor(trial_words(n, alphabet, T.runner)))
        _require_words_apart(module, trace, words)
        _require_classes(module, words[0], T.classes, classes)
    return T


def _require_not_learning(part: nn.Module, _: tuple) -> None:
    """Refuse to run a module that is in training mode and has buffers, which it could change.

    The copies are in evaluation mode, so such a module is the reader's own.
    """
    if part.training and [*part.buffers(recurse=False)]:
        raise Refusal(
            f"a {type(part).__name__} is in training mode, and could not be copied because the "
            "function reaches it indirectly: call .eval() on the module first"
        )


def _try_letters(module: Logit, n: int, letters: Sequence[int]) -> None:
    """Run the module on each letter repeated n times."""
    for letter in letters:
        _alone(module, torch.full((n,), letter))


def _alone(module: Logit, word: Tensor) -> Tensor:
    """The module's output on a batch of one word. Any failure is explained as a ValueError."""
    try:
        return module(word[None].clone()).double()
    except Refusal:
        raise
    except Exception as error:
        letters = word.tolist()
        if len(set(letters)) == 1:
            culprit = f"the word of length {len(letters)} that repeats the letter {letters[0]}"
        else:
            culprit = f"the word {shown(letters)}"
        explanation = "; ".join([first_line(error), *_hints(module, error)])
        raise ValueError(f"the model itself fails on {culprit}: {explanation}") from error


def _hints(module: Logit, error: Exception) -> Iterator[str]:
    """Remarks on the likely causes of an error that the module raised on a word."""
    if isinstance(error, IndexError):
        for name, part in module.named_modules():
            if isinstance(part, nn.Embedding):
                yield f"its embedding {name} has the rows 0 to {part.num_embeddings - 1}"
    if "to_padded_tensor" in str(error):  # the word is all padding
        yield FAST_PATH_REMEDY


def _require_repeatable(module: Logit, word: Tensor) -> None:
    """Refuse a model that does not give exactly the same logit each time that it reads the word."""
    logits = [module(word.clone()).double() for _ in range(BATCH_SIZE)]
    first = logits[0]
    if not all(torch.allclose(logit, first, rtol=0, atol=0, equal_nan=True) for logit in logits):
        raise ValueError("the model gives one word different logits: it is random, or has a state")


def _require_agreement(module: Logit, trace: Trace, words: Tensor) -> None:
    """Refuse the model if, on any of the words, rounding cannot explain how its trace differs.

    Each word is run alone, since a module may choose its path by looking at the whole batch.
    """
    own = torch.cat([_alone(module, word) for word in words]).numpy()
    disagreement = unexplained(trace, words.numpy(), own)
    if disagreement is None:
        return
    word, by_module, by_trace = disagreement
    has_attention = any(isinstance(part, nn.MultiheadAttention) for part in module.modules())
    if has_attention and torch.backends.mha.get_fastpath_enabled():
        remedy = FAST_PATH_REMEDY
    else:
        remedy = "Write it with PyTorch's operators alone, and edit no tensor through another name"
    raise ValueError(
        f"on {shown(word)} the model gives {by_module:.7g}, but its trace {by_trace:.7g}, which "
        f"rounding cannot explain, so it takes another path when traced. {remedy}"
    )


def _require_words_apart(module: Logit, trace: Trace, words: Tensor) -> None:
    """Refuse a model unless a word's logit depends on that word alone.

    The trace is of one word, so it would miss anything else.
    """
    for size in 2, BATCH_SIZE:
        try:
            logits = _in_two_batches(module, words, size)
        except (ValueError, RuntimeError):
            return  # it takes one word at a time, as GPT-2's classifier does without a pad token
        if not torch.allclose(*logits, rtol=1e-5, atol=1e-6, equal_nan=True):
            raise ValueError(
                "a word's logit depends on the other words in its batch: "
                "does a layer lack batch_first=True?"
            )
    batch = words[:BATCH_SIZE]
    together = module(batch.clone()).double().numpy()
    if unexplained(trace, batch.numpy(), together) is not None:
        raise ValueError(
            "a word's logit depends on its place in the batch, or on the batch's size: "
            "are the positions added along the batch's axis, as in pe[: x.size(0)]?"
        )


def _require_classes(module: Logit, word: Tensor, found: int, declared: int | None) -> None:
    """Refuse a number of classes that is not the declared one, or may be a number of positions."""
    if declared is not None and declared != found:
        raise ValueError(
            f"classes is {declared}, but the model's logits tell {found} classes apart"
        )
    if declared or found == 2:
        return
    if found == len(word) or _grows_with_length(module, word, found):
        raise ValueError(
            f"the model gives {found} logits for {len(word)} letters, which may be one for each "
            "position. If so, pick one, as in lambda words: model(words)[:, -1]. If they are "
            f"classes, say so with classes={found}"
        )


def _grows_with_length(module: Logit, word: Tensor, logits: int) -> bool:
    """Does the module give another number of logits on a word with one letter less?"""
    try:
        return _alone(module, word[:-1]).numel() != logits
    except ValueError:  # it takes one length only
        return False


def _in_two_batches(module: Logit, words: Tensor, size: int) -> list[Tensor]:
    """The logits of one word in the middle of two batches of this size, among different words."""
    middle = size // 2
    batch = words[:size].clone()
    other = words[-size:].clone()
    other[middle] = batch[middle]
    return [module(rows)[middle].double() for rows in (batch, other)]
