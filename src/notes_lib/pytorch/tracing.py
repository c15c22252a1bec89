"""Turn a PyTorch module into a program, by way of torch.export."""

import base64
import logging
import math
import operator
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from notes_lib.pytorch.copying import Logit, Refusal, first_line
from notes_lib.pytorch.omissions import BRANCHES, require_blind_to_tracing, watching
from notes_lib.pytorch.operators import unknown
from notes_lib.pytorch.programs import MAX_WEIGHTS, Step
from notes_lib.pytorch.rewrites import REWRITES
from notes_lib.pytorch.signs import require_both_signs
from notes_lib.runtime import refuse_above

# Where a tensor is kept does not change its value, and its type is noted with the step.
PLACEMENT = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}
CHANGES_OF_STATE = {"BUFFER_MUTATION", "PARAMETER_MUTATION"}

Stored = dict[str, tuple[Tensor, str]]  # by a node's name: its tensor, and the model's name for it


class Trace(NamedTuple):
    """A program, and the dtype that the module gave to the result of each of its steps."""

    program: dict
    dtypes: list[torch.dtype]


def traced(module: Logit, word: Tensor) -> Trace:
    """Trace the module on one word, and break its compound operators into simple ones."""
    require_blind_to_tracing(module, word.clone())
    with _exporting(module), watching():
        exported = torch.export.export(module, (word.clone(),), strict=False)
    require_both_signs(exported.graph)  # while logsigmoid and softplus are still whole
    with _exporting(module):
        exported = exported.run_decompositions(_rules())
    require_both_signs(exported.graph)  # now that edits in place and autocast are written out
    return _as_trace(exported)


def _rules() -> Any:
    """PyTorch's own rules for compound operators, with ours in the place of some."""
    rules = torch.export.default_decompositions()
    rules.update(REWRITES)
    return rules


@contextmanager
def _exporting(module: Logit) -> Iterator[None]:
    """Keep the exporter quiet within the block, and explain its failure as a ValueError."""
    try:
        with _quiet():
            yield
    except Refusal:
        raise
    except GuardOnDataDependentSymNode as error:
        raise ValueError(BRANCHES) from error
    except Exception as error:
        if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
            raise ValueError(
                "a TorchScript module cannot be traced: import the module as it was before "
                "torch.jit.script or torch.jit.trace, with the weights from its state_dict()"
            ) from error
        raise ValueError(f"the model cannot be traced: {first_line(error)}") from error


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


def _as_trace(exported: Any) -> Trace:
    """Write an exported module as a program."""
    signature = exported.graph_signature
    specs = signature.output_specs
    changed = [spec.target for spec in specs if spec.kind.name in CHANGES_OF_STATE]
    if changed:
        raise ValueError(f"the model changes {changed[0]} as it runs, so it is not one function")
    by_name = {node.name: node for node in exported.graph.nodes}
    word = by_name[signature.user_inputs[0]]
    logit = by_name[signature.user_outputs[0]]
    nodes = _needed_nodes(list(exported.graph.nodes), word, logit)

    tensors = _stored_tensors(exported)
    weights = [tensors[node.name][0] for node in nodes if node.name in tensors]
    refuse_above(MAX_WEIGHTS, sum(tensor.numel() for tensor in weights), "weights")

    places = {node: k for k, node in enumerate(nodes)}
    steps = [{"op": "word", "arguments": {}, **_result(word)}]
    steps += [_step(node, places, tensors) for node in nodes[1:]]
    dtypes = [_first_result(node).dtype for node in nodes]
    floats = "float64" if torch.float64 in dtypes else "float32"
    return Trace({"floats": floats, "steps": steps}, dtypes)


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
    tensor = _first_result(node)
    if not isinstance(tensor, Tensor) or not all(type(size) is int for size in tensor.shape):
        raise ValueError(
            f"the operator {node.target} makes a size or a Python number from a tensor's values, "
            "so no one trace covers every word; write it with a mask or torch.where"
        )
    shape = list(tensor.shape) if tensor is node.meta["val"] else None
    return {"type": _type_name(tensor), "shape": shape}


def _first_result(node: Node) -> Any:
    """The exporter's stand-in for a node's result, or for the first of them if it has several."""
    value = node.meta.get("val")
    return value[0] if isinstance(value, list | tuple) else value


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
