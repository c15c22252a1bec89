"""Refuse a model whose one output has the same sign on every word, whatever its weights."""

import operator
from typing import Any

from torch import Tensor
from torch.fx import Graph, Node

# The operators' names, both before and after the compound ones are broken up.
PROBABILITIES = {"sigmoid", "softmax", "_softmax", "special_expit", "special_softmax"}
LOG_PROBABILITIES = {"log_sigmoid", "log_softmax", "_log_softmax", "special_log_softmax"}
POSITIVE = {"exp", "softplus"}
# Each entry of the result is an entry of the first argument, or lies between some of them.
PASSING_ON = {
    *("alias", "clone", "contiguous", "detach", "to", "_to_copy", "type_as"),
    *("flatten", "permute", "reshape", "squeeze", "t", "transpose", "unsqueeze", "view"),
    *("chunk", "gather", "index", "index_select", "narrow", "select", "slice", "split", "unbind"),
    *("amax", "amin", "mean"),
}
# What is known of a node's entries, and their sign.
SIGNS = {"probability": 1, "positive": 1, "log-probability": -1, "negative": -1}
FAULTS = {
    "probability": "a probability, which is always positive, so it would accept every word: "
    "leave out the last sigmoid or softmax, or subtract 0.5",
    "log-probability": "the logarithm of a probability, which is never positive, so it would "
    "reject every word: leave out the last logsigmoid or log_softmax, or return all the classes",
    "positive": "a number that is always positive, so it would accept every word: "
    "return the logit itself, or subtract your threshold",
    "negative": "a number that is never positive, so it would reject every word: "
    "return the logit itself, or subtract your threshold",
}


def require_both_signs(graph: Graph) -> None:
    """Refuse an exported graph whose output is a probability, its logarithm, or the like."""
    *_, output = graph.nodes
    logit = output.args[0][-1]  # any tensors that the model edits come before it
    if logit.meta["val"].ndim > 1:  # the logits of classes are compared with each other, not with 0
        return
    kind = _kind(logit, _edited(graph))
    if kind:
        raise ValueError(f"the model gives {FAULTS[kind]}")


def _edited(graph: Graph) -> set[Node]:
    """The nodes that lead to an edit in place. Their results may have changed since."""
    edited: set[Node] = set()
    for node in reversed(graph.nodes):
        schema = getattr(node.target, "_schema", None)
        is_opaque = node.op == "call_function" and schema is None and not _picks_item(node)
        if is_opaque or (schema and schema.is_mutable) or edited.intersection(node.users):
            edited.add(node)
    return edited


def _picks_item(node: Node) -> bool:
    return node.target is operator.getitem


def _kind(node: Any, edited: set[Node]) -> str | None:
    """The key of SIGNS that describes all of a node's entries, or None if none is known to."""
    if not isinstance(node, Node) or node.op != "call_function" or node in edited:
        return None
    if not _is_real(node):
        return None
    name = getattr(node.target, "__name__", "").partition(".")[0]
    if name in PROBABILITIES:
        return "probability"
    if name in LOG_PROBABILITIES:
        return "log-probability"
    if name in POSITIVE:
        return "positive"
    inner = _kind(node.args[0], edited) if node.args else None
    if inner is None or name in PASSING_ON or _picks_item(node):
        return inner
    if name == "log" and inner == "probability":
        return "log-probability"
    return {1: "positive", -1: "negative"}.get(SIGNS[inner] * _sign_of_factor(name, node))


def _is_real(node: Node) -> bool:
    """Is the node's result a tensor of floats, or a list of them?"""
    value = node.meta.get("val")
    tensors = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(x, Tensor) and x.is_floating_point() for x in tensors)


def _sign_of_factor(name: str, node: Node) -> int:
    """1 if the operator keeps the sign of its first argument, -1 if it flips it, and else 0."""
    if name in ("sum", "neg"):
        return 1 if name == "sum" else -1
    is_scaling = name in ("mul", "div") and not node.kwargs
    if is_scaling and isinstance(factor := node.args[1], int | float):
        return (factor > 0) - (factor < 0)
    return 0
