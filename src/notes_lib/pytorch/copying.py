"""Make a private copy of the reader's model, whose output has one standard form."""

import copy
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any

import torch
from torch import Tensor, nn

from notes_lib.model.closures import with_own_variables
from notes_lib.pytorch.programs import MAX_WEIGHTS
from notes_lib.runtime import refuse_above


class Logit(nn.Module):
    """A model whose output, in any of the usual forms, is made one logit or a row of them."""

    def __init__(self, model: Callable, parts: Sequence[nn.Module] = ()) -> None:
        super().__init__()
        self.model = model
        self.parts = nn.ModuleList(parts)  # the modules that a function uses, for the exporter

    def forward(self, words: Tensor) -> Tensor:
        """One logit for each word, or a row of them if there are three classes or more.

        From two logits, (reject, accept), it is their difference.
        """
        output = _unwrapped(self.model(words))
        count = len(words)
        if isinstance(output, Tensor) and not output.is_complex():
            if output.shape == (count, 2):
                logits = output if output.is_floating_point() else output.double()
                return logits[:, 1] - logits[:, 0]
            is_lone_number = output.shape == () and count == 1
            if output.shape in [(count,), (count, 1)] or is_lone_number:
                return output.reshape(count)
            if output.ndim == 2 and len(output) == count and output.shape[1] >= 3:
                return output
        found = (
            f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        )
        raise Refusal(
            f"the model must give one logit for each word, or one for each class, but for a "
            f"batch of {count} it gives {found}. Pick them out, as in "
            "lambda words: model(words).logits[:, -1]"
        )


def _unwrapped(output: Any) -> Any:
    """Take a model's logits out of a dict, an object with `logits`, or a sequence of one item."""
    if isinstance(output, Mapping):
        output = output.get("logits", output)
    output = getattr(output, "logits", output)
    if isinstance(output, tuple | list) and len(output) == 1:
        return output[0]
    return output


class Refusal(ValueError):
    """Raised by our checks while the model runs, so it is no failure of the model itself."""


def own_logit(model: Any) -> Logit:
    """Wrap a private copy of the model as a `Logit`, so that the reader's own stays as it is.

    A function or a method is made again around copies of the modules that it names.
    """
    if isinstance(model, type):
        raise ValueError(f"the model must be an instance, as in {model.__name__}(...), not a class")
    if not callable(model):
        raise ValueError(f"the model must be a torch.nn.Module or a function, not {model!r:.80}")
    copies: dict[int, nn.Module] = {}

    def own(value: Any) -> Any:
        """The one copy of a module. Any other value is returned as it is."""
        if isinstance(value, nn.Module) and id(value) not in copies:
            copies[id(value)] = _own_copy(value)
        return copies.get(id(value), value)

    if isinstance(model, MethodType):
        model = MethodType(model.__func__, own(model.__self__))
    elif isinstance(model, FunctionType):
        model = with_own_variables(model, own)
    else:
        return Logit(own(model))
    return Logit(model, list(copies.values()))


def _own_copy(model: nn.Module) -> nn.Module:
    """A deep copy of the module, on the CPU, in evaluation mode and ready to be traced."""
    _require_weights_to_copy(model)
    # A result that training left behind on the module, such as attention weights, has no deep copy.
    kept = torch.utils._pytree.tree_leaves([vars(part) for part in model.modules()])
    results = [x for x in kept if isinstance(x, Tensor) and not x.is_leaf]
    already_copied = {id(result): result.detach().clone() for result in results}
    try:
        model = copy.deepcopy(model, already_copied).cpu().eval()
    except (TypeError, RuntimeError) as error:
        raise ValueError(f"the model cannot be copied: {first_line(error)}") from error
    for part in model.modules():
        if hasattr(getattr(part, "config", None), "use_cache"):
            part.config.use_cache = False
        if isinstance(part, nn.TransformerEncoder | nn.TransformerDecoder):
            part.register_forward_pre_hook(_use_mask_as_given, with_kwargs=True)
    return model


def _require_weights_to_copy(model: nn.Module) -> None:
    """Refuse a module whose weights are too many, or have no values yet."""
    tensors = [*model.parameters(), *model.buffers()]
    if any(nn.parameter.is_lazy(tensor) for tensor in tensors):
        raise ValueError("the model has lazy layers without weights yet: run it once first")
    refuse_above(MAX_WEIGHTS, sum(tensor.numel() for tensor in tensors), "weights")
    if any(tensor.is_meta for tensor in tensors):
        raise ValueError("the model is on the meta device, so it has no weights to copy")


def _use_mask_as_given(stack: nn.Module, args: tuple, kwargs: dict) -> tuple:
    """Add the hint "not causal" to a call of PyTorch's encoder or decoder that gives no hint.

    Without one, the stack branches on whether its mask is causal, to no other effect.
    """
    if isinstance(stack, nn.TransformerEncoder):
        hint, hint_place = "is_causal", 3
    else:
        hint, hint_place = "tgt_is_causal", 6
    if len(args) > hint_place:  # it is given by position
        return args, kwargs
    return args, kwargs | {hint: bool(kwargs.get(hint))}


def first_line(error: Exception) -> str:
    """The first line of an error's message, or the name of its type if it has no message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
