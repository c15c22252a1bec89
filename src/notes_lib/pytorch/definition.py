"""Definition 1 as a PyTorch module."""

import warnings

import numpy as np
import torch
from torch import Tensor, nn

from notes_lib.model.exact import to_floats
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.pytorch import is_token_id


class OneLayerModule(nn.Module):
    """The parameters are E, of shape (n, letters, d), then h, K, Q, and the MLP's lists W and b."""

    def __init__(self, T: OneLayerTransformer, dtype: torch.dtype | None = None) -> None:
        super().__init__()
        dtype = torch.float64 if dtype is None else dtype
        if not (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
            raise ValueError(f"dtype must be a type of floats such as torch.float32, not {dtype!r}")
        rounded = []

        def parameter(exact: np.ndarray) -> nn.Parameter:
            floats = torch.tensor(to_floats(exact)).to(dtype)
            if not floats.isfinite().all():
                raise ValueError(f"a weight is too large for {dtype}")
            rounded.append(floats.flatten().tolist() != exact.ravel().tolist())
            return nn.Parameter(floats)

        self.E, self.h, self.K, self.Q = map(parameter, (T.encoding.table(), T.h, T.K, T.Q))
        self.W = nn.ParameterList(parameter(W) for W, _ in T.mlp.layers)
        self.b = nn.ParameterList(parameter(b) for _, b in T.mlp.layers)
        ids = T.alphabet if all(map(is_token_id, T.alphabet)) else range(len(T.alphabet))
        letters, places = torch.tensor(ids).sort()
        self.register_buffer("letters", letters)
        self.register_buffer("places", places)
        if any(rounded):
            message = f"some weights were rounded to {dtype}, so the module may answer differently"
            warnings.warn(message, stacklevel=3)

    def forward(self, words: Tensor) -> Tensor:
        vectors = self._encode(words)
        weights = torch.softmax(vectors @ self.K.T @ (self.Q @ self.h), dim=-1)
        values = self.h + (weights[..., None] * vectors).sum(dim=-2)
        for W, b in zip(self.W, self.b, strict=True):
            outputs = values @ W.T + b
            values = torch.relu(outputs)
        return outputs[..., 0]

    def _encode(self, words: Tensor) -> Tensor:
        n = len(self.E)
        if words.shape[-1:] != (n,):
            raise ValueError(f"the words have shape {tuple(words.shape)}, but need (batch, {n})")
        ranks = torch.searchsorted(self.letters, words.contiguous())
        ranks = ranks.clamp(max=len(self.letters) - 1)
        if not torch.compiler.is_compiling() and (strange := self.letters[ranks] != words).any():
            raise ValueError(f"letter {words[strange][0].item()} is not in the alphabet")
        return self.E[torch.arange(n, device=words.device), self.places[ranks]]
