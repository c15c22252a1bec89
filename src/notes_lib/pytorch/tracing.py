"""Turn a PyTorch module into a program, and check that the program is the module."""

import base64
import copy
import dis
import logging
import math
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from random import Random
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.nn.modules.module import register_module_forward_pre_hook

from notes_lib.pytorch.operators import unknown
from notes_lib.pytorch.programs import MAX_WEIGHTS, Step
from notes_lib.pytorch.rewrites import REWRITES
from notes_lib.runtime import refuse_above

MAX_LENGTH = 2048
TRIAL_WORDS = 8
TRIAL_LETTERS = 128
# Where a tensor is kept does not change its value, and its type is noted with the step.
PLACEMENT = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}
# How the names begin of operators that only pass numbers on, and of those that give probabilities.
PASSING_ON = ("aten.view", "aten.squeeze", "aten.select.", "aten._to_copy")
PROBABILITIES = ("aten.sigmoid", "aten._softmax")

Stored = dict[str, tuple[Tensor, str]]  # by a node's name: its tensor, and the model's name for it


def checked_import(model: Any, n: int, alphabet: Sequence[int], build: Callable) -> Any:
    """Trace a model, and return `build(n, alphabet, program)` once it has passed every check."""
    refuse_above(MAX_LENGTH, n, "letters in a word")
    random = Random(0)
    ends = [alphabet[0], alphabet[-1]] if isinstance(alphabet, range) else alphabet
    words = torch.tensor([random.choices(alphabet, k=n) for _ in range(2 * TRIAL_WORDS)])
    # The trials must not draw on the reader's random numbers.
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        module = _own_logit(model)
        with register_module_forward_pre_hook(_require_not_learning):
            _try_letters(module, n, [min(ends), max(ends)])
        exported = _exported(module, words[:1].clone())
        program, epsilon = _program(exported)
        T = build(n, alphabet, program)
        _try_letters(module, n, alphabet[:TRIAL_LETTERS])
        _require_words_apart(module, words, epsilon)
        _require_agreement(T, module, words[:TRIAL_WORDS], epsilon)
    return T


class Logit(nn.Module):
    """A model whose output, in any of the usual forms, is made one number for each word."""

    def __init__(self, model: Callable, parts: Sequence[nn.Module] = ()) -> None:
        super().__init__()
        self.model = model
        self.parts = nn.ModuleList(parts)  # the modules that a function uses, for the exporter

    def forward(self, words: Tensor) -> Tensor:
        """One logit for each word. From two, (reject, accept), it is their difference."""
        output = _unwrapped(self.model(words))
        count = len(words)
        if isinstance(output, Tensor) and not output.is_complex():
            if output.shape == (count, 2):
                logits = output if output.is_floating_point() else output.double()
                return logits[:, 1] - logits[:, 0]
            is_lone_number = output.shape == () and count == 1
            if output.shape in [(count,), (count, 1)] or is_lone_number:
                return output.reshape(count)
        found = (
            f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        )
        raise Refusal(
            f"the model must give one logit or two for each word, but for {count} it gives "
            f"{found}. Pick them out, as in lambda words: model(words).logits[:, -1, :2]"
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


def _own_logit(model: Any) -> Logit:
    """Wrap a private copy of the model as a `Logit`, so that the reader's own stays as it is.

    A function or a method is made again around copies of the modules that it names.
    """
    if not callable(model) or isinstance(model, type):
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
        model = _rebuilt(model, own)
    else:
        return Logit(own(model))
    return Logit(model, list(copies.values()))


def _rebuilt(function: FunctionType, replace: Callable[[Any], Any]) -> FunctionType:
    """A copy of the function, with `replace` applied to its globals, closure and defaults.

    Only the globals that it reads are replaced, and the defaults of keyword-only arguments are not.
    """
    read = {op.argval for op in dis.get_instructions(function) if op.opname == "LOAD_GLOBAL"}
    scope = {name: replace(x) if name in read else x for name, x in function.__globals__.items()}
    cells = tuple(CellType(replace(cell.cell_contents)) for cell in function.__closure__ or ())
    defaults = tuple(map(replace, function.__defaults__ or ()))
    rebuilt = FunctionType(function.__code__, scope, None, defaults, cells)
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt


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
        raise ValueError(f"the model cannot be copied: {_first_line(error)}") from error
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


def _require_not_learning(part: nn.Module, _: tuple) -> None:
    """Refuse to run a module that is in training mode and has buffers, which it could change.

    The copies are in evaluation mode, so such a module is the reader's own.
    """
    if part.training and [*part.buffers(recurse=False)]:
        raise Refusal(
            f"a {type(part).__name__} is in training mode, and could not be copied because the "
            "function reaches it indirectly: call .eval() on the module first"
        )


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


def _try_letters(module: Logit, n: int, letters: Sequence[int]) -> None:
    """Run the module on each letter repeated n times, and explain any failure as a ValueError."""
    for letter in letters:
        try:
            module(torch.full((1, n), letter))
        except Refusal:
            raise
        except Exception as error:
            explanation = "; ".join([_first_line(error), *_hints(module, error)])
            raise ValueError(
                f"the model itself fails on the letter {letter}, in a word of length {n}: "
                f"{explanation}"
            ) from error


def _hints(module: Logit, error: Exception) -> Iterator[str]:
    """Remarks on the likely causes of an error that the module raised on a word."""
    if isinstance(error, IndexError):
        for name, part in module.named_modules():
            if isinstance(part, nn.Embedding):
                yield f"its embedding {name} has the rows 0 to {part.num_embeddings - 1}"
    if "to_padded_tensor" in str(error):  # the word is all padding
        yield "give TransformerEncoder enable_nested_tensor=False"


def _exported(module: Logit, word: Tensor) -> Any:
    """Trace the module on one word, and break its compound operators into simple ones."""
    try:
        with _quiet():
            exported = torch.export.export(module, (word,), strict=False)
            rules = torch.export.default_decompositions()
            rules.update(REWRITES)
            return exported.run_decompositions(rules)
    except GuardOnDataDependentSymNode as error:
        raise ValueError(
            "the model branches on the value of a tensor, so no one trace covers every word; "
            "write the branch with torch.where"
        ) from error
    except Exception as error:
        raise ValueError(f"the model cannot be traced: {_first_line(error)}") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence logs, warnings and stderr within the block.

    The exporter prints pages about its own workings, whether it fails or not.
    """
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(before)


def _program(exported: Any) -> tuple[dict, float]:
    """The program for an exported module, and the rounding error of the coarsest floats in it."""
    signature = exported.graph_signature
    changed = list(signature.buffers_to_mutate.values())
    if changed:
        raise ValueError(f"the model changes {changed[0]} as it runs, so it is not one function")
    by_name = {node.name: node for node in exported.graph.nodes}
    word = by_name[signature.user_inputs[0]]
    logit = by_name[signature.user_outputs[0]]
    nodes = _needed_nodes(list(exported.graph.nodes), word, logit)

    tensors = _stored_tensors(exported)
    weights = [tensors[node.name][0] for node in nodes if node.name in tensors]
    refuse_above(MAX_WEIGHTS, sum(tensor.numel() for tensor in weights), "weights")
    _require_logit(logit)

    places = {node: k for k, node in enumerate(nodes)}
    steps = [{"op": "word", "arguments": {}, **_result(word)}]
    steps += [_step(node, places, tensors) for node in nodes[1:]]
    dtypes = _float_types(nodes)
    floats = "float64" if torch.float64 in dtypes else "float32"
    epsilon = max((torch.finfo(dtype).eps for dtype in dtypes), default=0)
    return {"floats": floats, "steps": steps}, epsilon


def _needed_nodes(nodes: list[Node], word: Node, logit: Node) -> list[Node]:
    """The word, and then the other nodes that the logit depends on, in the graph's order."""
    needed = {logit}
    for node in reversed(nodes):
        if node in needed:
            needed.update(node.all_input_nodes)
    needed.discard(word)
    others = [node for node in nodes if node in needed and node.op != "get_attr"]
    return [word, *others]


def _stored_tensors(exported: Any) -> Stored:
    """The weights, buffers and constants that the graph takes as inputs."""
    tensors = {**exported.state_dict, **exported.constants}
    specs = [spec for spec in exported.graph_signature.input_specs if spec.target]
    return {spec.arg.name: (tensors[spec.target], spec.target) for spec in specs}


def _float_types(nodes: list[Node]) -> set[torch.dtype]:
    """The floating-point dtypes of those nodes whose result is one tensor."""
    results = [node.meta["val"] for node in nodes]
    return {x.dtype for x in results if isinstance(x, Tensor) and x.is_floating_point()}


def _require_logit(node: Node) -> None:
    """Refuse a model whose output comes straight from a sigmoid or a softmax."""
    while str(node.target).startswith(PASSING_ON):
        node = node.args[0]
    if str(node.target).startswith(PROBABILITIES):
        raise ValueError(
            "the model gives a probability, which is always positive, so it would accept every "
            "word: leave out the last sigmoid or softmax, or subtract 0.5"
        )


def _step(node: Node, places: dict[Node, int], tensors: Stored) -> Step:
    """One node of the graph as a step of the program. `places` gives each node's step number."""
    op, arguments = _operation(node, tensors)
    result = _result(node)
    op, arguments = _simplified(op, arguments, result)
    plain = {name: _plain(value, places) for name, value in arguments.items()}
    return {"op": op, "arguments": plain, **result}


def _operation(node: Node, tensors: Stored) -> tuple[str, dict[str, Any]]:
    """The name of a node's operator, and its arguments by name."""
    if node.op == "placeholder":
        return "constant", _as_data(*tensors[node.name])
    if node.target is operator.getitem:
        results, index = node.args
        return "getitem", {"self": results, "index": index}
    if getattr(node.target, "namespace", None) == "aten":
        return node.target.__name__, _named_arguments(node)
    raise unknown(getattr(node.target, "__name__", str(node.target)))


def _simplified(op: str, arguments: dict[str, Any], result: dict) -> tuple[str, dict[str, Any]]:
    """Replace an operator that is concerned with memory by one that gives the same values."""
    if op == "view.default":  # the same, but it does not mind how a tensor lies in memory
        return "reshape.default", {"self": arguments["self"], "shape": arguments["size"]}
    if op == "copy.default":  # nothing is left of the tensor that is written over
        return "expand.default", {"self": arguments["src"], "size": result["shape"]}
    if op.startswith("empty") and result["type"] == "real":  # undefined until it is written to
        return "full.default", {"size": result["shape"], "fill_value": math.nan}
    return op, arguments


def _named_arguments(node: Node) -> dict[str, Any]:
    """Every argument by its name, with the defaults filled in."""
    parameters = node.target._schema.arguments
    named = {parameter.name: parameter.default_value for parameter in parameters}
    by_position = dict(zip(named, node.args, strict=False))
    named |= by_position | node.kwargs
    return {name: value for name, value in named.items() if name not in PLACEMENT}


def _plain(value: Any, places: dict[Node, int]) -> Any:
    """An argument as data that JSON can hold. A node becomes a reference to its step."""
    if isinstance(value, Node):
        return {"step": places[value]}
    if isinstance(value, list | tuple):
        return [_plain(part, places) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, int | float | str):
        return value
    raise ValueError(f"an operator's argument {value!r} is not known")


def _result(node: Node) -> dict[str, Any]:
    """The "type" and "shape" of a node's result. A list has its first item's type, and no shape."""
    value = node.meta.get("val")
    several = isinstance(value, list | tuple)
    tensor = value[0] if several else value
    if not isinstance(tensor, Tensor) or not all(type(size) is int for size in tensor.shape):
        raise ValueError(
            f"the operator {node.target} makes a size or a Python number from a tensor's values, "
            "so no one trace covers every word; write it with a mask or torch.where"
        )
    shape = None if several else list(tensor.shape)
    return {"type": _type_name(tensor), "shape": shape}


def _type_name(tensor: Tensor) -> str:
    """What a program calls the tensor's type: "real", "complex", or a name such as "int64"."""
    if tensor.is_floating_point():
        return "real"
    if tensor.is_complex():
        return "complex"
    return str(tensor.dtype).removeprefix("torch.")


def _as_data(tensor: Tensor, name: str) -> dict[str, str]:
    """The arguments of the constant step that holds this tensor. `name` is for the messages."""
    if type(tensor) not in (Tensor, nn.Parameter) or tensor.layout != torch.strided:
        raise ValueError(f"{name} is not a plain dense tensor")
    if tensor.isnan().any():
        raise ValueError(f"{name} contains NaN")
    if tensor.is_floating_point() and tensor.itemsize < torch.float32.itemsize:
        tensor = tensor.float()  # NumPy lacks most of the narrower floats
    array = tensor.numpy(force=True)
    return {"layout": array.dtype.str, "base64": base64.b64encode(array.tobytes()).decode()}


def _require_words_apart(module: Logit, words: Tensor, epsilon: float) -> None:
    """Refuse a model unless a word's logit depends on that word alone.

    The trace is of one word, so it would miss anything else.
    """
    _require_repeatable(module, words[:1])
    for size in 2, TRIAL_WORDS:
        try:
            logits = _in_two_batches(module, words, size)
        except (ValueError, RuntimeError):
            return  # it takes one word at a time, as GPT-2's classifier does without a pad token
        if not torch.allclose(*logits, rtol=1e-5, atol=1e-6, equal_nan=True):
            raise ValueError(
                "a word's logit depends on the other words in its batch: "
                "does a layer lack batch_first=True?"
            )
    _require_same_as_alone(module, words[:TRIAL_WORDS], epsilon)


def _require_repeatable(module: Logit, word: Tensor) -> None:
    """Refuse a model that does not give exactly the same logit each time that it reads the word."""
    logits = [module(word.clone()).double() for _ in range(TRIAL_WORDS)]
    first = logits[0]
    if not all(torch.allclose(logit, first, rtol=0, atol=0, equal_nan=True) for logit in logits):
        raise ValueError("the model gives one word different logits: it is random, or has a state")


def _in_two_batches(module: Logit, words: Tensor, size: int) -> list[Tensor]:
    """The logits of one word in the middle of two batches of this size, among different words."""
    middle = size // 2
    batch = words[:size].clone()
    other = words[-size:].clone()
    other[middle] = batch[middle]
    return [module(rows)[middle].double() for rows in (batch, other)]


def _require_same_as_alone(module: Logit, batch: Tensor, epsilon: float) -> None:
    """Refuse a model unless most words get about the same logit in the batch as on their own."""
    together = module(batch.clone()).double().numpy()
    alone = _one_by_one(module, batch)
    if _close(together, alone, epsilon).mean() <= 0.5:
        raise ValueError(
            "a word's logit depends on its place in the batch, or on the batch's size: "
            "are the positions added along the batch's axis, as in pe[: x.size(0)]?"
        )


def _one_by_one(module: Logit, words: Tensor) -> np.ndarray:
    """The module's logit for each word, in a batch of its own."""
    return torch.cat([module(word[None].clone()) for word in words]).double().numpy()


def _close(logits: np.ndarray, own: np.ndarray, epsilon: float) -> np.ndarray:
    """For each logit, is it near enough to the module's own for rounding to explain the gap?

    `epsilon` is the rounding error of the module's floats.
    """
    scale = 1 + np.abs(own[np.isfinite(own)]).max(initial=0)
    tolerance = max(epsilon**0.5, 1e-3) * scale
    return np.isclose(logits, own, rtol=0, atol=tolerance, equal_nan=True)


def _require_agreement(T: Any, module: Logit, words: Tensor, epsilon: float) -> None:
    """Refuse the traced model T unless it gives most words about the logit that the module does.

    A module can tell that it is being traced. Rounding alone seldom moves most logits far.
    """
    own = _one_by_one(module, words)
    traced = T.float_outputs(words.numpy())
    close = _close(traced, own, epsilon)
    if close.mean() <= 0.5:
        k = close.argmin()
        raise ValueError(
            f"on {words[k].tolist()} the model gives {own[k]:.4g}, but its trace {traced[k]:.4g}. "
            "It takes another path when traced, as TransformerEncoder does with padding unless "
            "enable_nested_tensor=False; or rounding swamps it, and then import model.double()"
        )


def _first_line(error: Exception) -> str:
    """The first line of an error's message, or the name of its type if it has no message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
