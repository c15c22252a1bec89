"""Compound operators, written in terms of known ones. Each takes PyTorch's own arguments.

PyTorch has such a rule for most operators. These are the ones that it keeps whole, or whose rule
would put a rounded constant in the place of a real number. NotImplemented keeps an operator whole.
"""

import math
from typing import Any

import torch
from torch import Tensor

from notes_lib.pytorch.operators import unknown

aten = torch.ops.aten


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Scaled dot-product attention, with its usual factor left as an exact 1 / sqrt(d_k)."""
    if dropout_p:
        raise unknown(f"aten.scaled_dot_product_attention with dropout_p={dropout_p}")
    if enable_gqa:  # several heads of queries share one head of keys and values
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    factor = query.new_full((), query.size(-1)).rsqrt() if scale is None else scale
    scores = query * factor @ key.transpose(-1, -2)
    if is_causal:
        allowed = query.new_ones(scores.shape[-2:], dtype=torch.bool).tril()
        scores = scores.masked_fill(~allowed, -math.inf)
    if attn_mask is None:
        return scores.softmax(-1) @ value
    if attn_mask.dtype == torch.bool:
        hidden = ~attn_mask
        scores = scores.masked_fill(~attn_mask, -math.inf)
    else:
        hidden = attn_mask == -math.inf
        scores = scores + attn_mask.to(scores.dtype)
    weights = scores.softmax(-1)
    looks_nowhere = hidden.all(-1, keepdim=True)  # such a query receives 0
    return weights.masked_fill(looks_nowhere, 0) @ value


def batch_norm(
    input: Tensor, weight: Any, bias: Any, mean: Any, var: Any, momentum: float, eps: float
) -> tuple:
    """Normalise each channel by a given mean and variance. PyTorch expects two more results."""
    channels_last = (input.movedim(1, -1) - mean) * (var + eps).rsqrt()
    return _affine(channels_last, weight, bias, input), input.new_empty(0), input.new_empty(0)


def group_norm(
    input: Tensor, weight: Any, bias: Any, N: int, C: int, HxW: int, group: int, eps: float
) -> tuple:
    """Normalise each group of channels, and return that with the means and the 1 / deviations."""
    groups = input.reshape(N, group, -1)
    mean = groups.mean(-1)
    rstd = (groups.var(-1, correction=0) + eps).rsqrt()
    standard = ((groups - mean[..., None]) * rstd[..., None]).reshape(input.shape)
    return _affine(standard.movedim(1, -1), weight, bias, input), mean, rstd


def instance_norm(
    input: Tensor, weight: Any, bias: Any, training: bool, momentum: float, eps: float
) -> tuple:
    """Normalise each channel by its own mean and variance.

    This is batch norm without stored statistics, which is how PyTorch writes instance norm.
    """
    rows = input.transpose(0, 1).flatten(1)
    return batch_norm(input, weight, bias, rows.mean(1), rows.var(1, correction=0), momentum, eps)


def _affine(channels_last: Tensor, weight: Any, bias: Any, like: Tensor) -> Tensor:
    """Scale and shift each channel, move the channels back to axis 1, and take `like`'s dtype."""
    factor = 1 if weight is None else weight
    shift = 0 if bias is None else bias
    scaled = channels_last * factor + shift
    return scaled.movedim(-1, 1).to(like.dtype).contiguous()


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = (1,),
    padding: Any = (0,),
    dilation: Any = (1,),
    groups: int = 1,
) -> Tensor:
    """A convolution along the last axis, as a sum of products over each window."""
    padded = torch.nn.functional.pad(input, [padding[0]] * 2)
    windows = _windows(padded, weight.size(-1), stride[0], dilation[0])
    grouped_windows = windows.unflatten(-3, (groups, -1))
    grouped_weight = weight.unflatten(0, (groups, -1))
    # The axes: g group, i input channel, o output channel, n window, k place in the window.
    sums = torch.einsum("...gink,goik->...gon", grouped_windows, grouped_weight)
    return sums.flatten(-3, -2) + (0 if bias is None else bias[:, None])


def _windows(x: Tensor, size: int, stride: int, dilation: int = 1) -> Tensor:
    """Cut the last axis into windows. It becomes two: the window, and the place within it."""
    starts = torch.arange(0, x.size(-1) - dilation * (size - 1), stride)
    return x[..., starts[:, None] + dilation * torch.arange(size)]


def _pool(combine: Any) -> Any:
    """Make the rewrite of a pooling operator, which applies `combine` to each window."""

    def pool(x: Tensor, kernel_size: list, stride: Any = (), *options: Any) -> Any:
        if options:  # padding and the like; PyTorch leaves out those at their defaults
            return NotImplemented
        size = kernel_size[0]
        step = stride[0] if stride else size
        return combine(_windows(x, size, step), -1)

    return pool


def index_put(x: Tensor, indices: list, values: Tensor, accumulate: bool = False) -> Any:
    """Rewrite x[mask] = value in a form whose shapes do not depend on the mask."""
    mask, *others = indices
    if others or accumulate or mask.dtype != torch.bool or values.numel() != 1:
        return NotImplemented
    new_axes = [None] * (x.ndim - mask.ndim)
    return torch.where(mask[(..., *new_axes)], values.reshape(()), x)


def _with_place(extreme: Any, place: Any) -> Any:
    """Make the rewrite of max or min along an axis, which finds the value and its place apart.

    A tie between places is then no obstacle, unless the model uses the place.
    """
    return lambda x, dim, keepdim=False: (extreme(x, dim, keepdim), place(x, dim, keepdim))


largest = _with_place(torch.amax, torch.argmax)


def adaptive_avg_pool1d(x: Tensor, size: list) -> Any:
    """Pooling down to one entry is a mean. Any other size is kept whole."""
    return x.mean(-1, keepdim=True) if size == [1] else NotImplemented


def adaptive_max_pool1d(x: Tensor, size: list) -> Any:
    """Pooling down to one entry is a maximum, with its place. Any other size is kept whole."""
    return largest(x, -1, keepdim=True) if size == [1] else NotImplemented


REWRITES = {
    aten.scaled_dot_product_attention.default: attention,
    aten._native_batch_norm_legit_no_training.default: batch_norm,
    aten._native_batch_norm_legit.no_stats: instance_norm,
    aten.native_group_norm.default: group_norm,
    aten.conv1d.default: conv1d,
    aten.avg_pool1d.default: _pool(torch.mean),
    aten.max_pool1d.default: _pool(torch.amax),
    aten.adaptive_avg_pool1d.default: adaptive_avg_pool1d,
    aten.adaptive_max_pool1d.default: adaptive_max_pool1d,
    aten.index_put.default: index_put,
    aten.max.dim: largest,
    aten.min.dim: _with_place(torch.amin, torch.argmin),
    aten.max.default: lambda x: x.amax(),
    aten.min.default: lambda x: x.amin(),
    aten.isinf.default: lambda x: x.abs() == math.inf,
}
