"""With the same weights, our NumPy models compute what PyTorch's do."""

import re
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import torch
from autograd.misc import flatten
from packaging.requirements import Requirement

from notes_lib.networks import attention, layers, recurrent, sequences, transformer
from notes_lib.networks.training import count_parameters

pytestmark = pytest.mark.filterwarnings("ignore:.*nested.tensor")


def jiggled(parameters, rng):
    """Biases start at zero and gains at one, which would hide a mix-up among them."""
    point, unflatten = flatten(parameters)
    return unflatten(point + rng.normal(0, 0.02, point.size))


def torch_state(net):
    """Our encoder and decoder, under the names and in the layout of torch.nn.Transformer."""
    state = {}

    def put(prefix, weight, bias):
        state[f"{prefix}weight"], state[f"{prefix}bias"] = torch.tensor(weight), torch.tensor(bias)

    for stack in ("encoder", "decoder"):
        for number, layer in enumerate(net[stack]):
            at = f"{stack}.layers.{number}"
            for ours, theirs in [("self", "self_attn"), ("cross", "multihead_attn")]:
                if heads := layer.get(ours):
                    roles = [heads[role] for role in ("query", "key", "value")]
                    weight = np.vstack([W.T for role in roles for W in role["W"]])
                    put(f"{at}.{theirs}.in_proj_", weight, np.ravel([role["b"] for role in roles]))
                    put(f"{at}.{theirs}.out_proj.", heads["output"]["W"].T, heads["output"]["b"])
            for i, linear in enumerate(layer["ffn"], start=1):
                put(f"{at}.linear{i}.", linear["W"].T, linear["b"])
            for i, norm in enumerate(layer["norms"], start=1):
                put(f"{at}.norm{i}.", norm["gain"], norm["bias"])
    return state


@pytest.mark.parametrize(
    ("depth", "d", "heads", "d_ff", "causal"),
    [(1, 32, 4, 64, True), (2, 12, 2, 7, True), (2, 12, 3, 7, False), (6, 512, 8, 2048, True)],
)
def test_the_transformer_matches_torch_with_its_masks(depth, d, heads, d_ff, causal):
    rng = np.random.default_rng(0)
    net = jiggled(transformer.new_transformer(rng, (11, 13), depth, d, heads, d_ff), rng)
    sources = np.array([[3, 4, 5, 6, 7, 8], [9, 10, 3, 0, 0, 0]])
    inputs = np.array([[1, 12, 4, 0, 0], [1, 5, 6, 7, 8]])

    peer = torch.nn.Transformer(
        d, heads, depth, depth, d_ff, 0.0, layer_norm_eps=layers.EPSILON, batch_first=True
    ).double()
    peer.encoder.norm = peer.decoder.norm = None  # PyTorch's addition to the 2017 model
    peer.load_state_dict(torch_state(net))  # strict: each of its parameters gets one of ours
    assert sum(p.numel() for p in peer.parameters()) == count_parameters(
        [net["encoder"], net["decoder"]]
    )
    future = torch.nn.Transformer.generate_square_subsequent_mask(5).isinf()
    decoded = peer(
        torch.tensor(transformer.embed(net["source embedding"], sources)),
        torch.tensor(transformer.embed(net["target embedding"], inputs)),
        tgt_mask=future if causal else None,
        src_key_padding_mask=torch.tensor(sources == 0),
        tgt_key_padding_mask=None if causal else torch.tensor(inputs == 0),
        memory_key_padding_mask=torch.tensor(sources == 0),
    )
    expected = decoded.detach().numpy() @ net["output"]["W"] + net["output"]["b"]

    logits, _ = transformer.transformer(net, sources, inputs, causal)
    assert np.abs(logits - expected).max() < 1e-9


def test_the_rnn_matches_torch():
    rng = np.random.default_rng(0)
    cell = jiggled(recurrent.new_cell(rng, 5, 7), rng)
    X, start = rng.normal(size=(3, 20, 5)), rng.normal(size=(3, 7))
    peer = torch.nn.RNN(5, 7, batch_first=True).double()
    state = {"weight_ih": cell["U"].T, "weight_hh": cell["W"].T}
    state |= {"bias_ih": cell["b"], "bias_hh": np.zeros(7)}
    peer.load_state_dict({f"{name}_l0": torch.tensor(array) for name, array in state.items()})
    expected, _ = peer(torch.tensor(X), torch.tensor(start[None]))
    assert np.abs(recurrent.rnn(cell, X, start) - expected.detach().numpy()).max() < 1e-12


def test_attention_matches_torch():
    rng = np.random.default_rng(0)
    arguments = [*rng.normal(size=(3, 2, 4, 6, 8)), transformer.causal_mask(6)]
    expected = torch.nn.functional.scaled_dot_product_attention(*map(torch.tensor, arguments))
    assert np.abs(attention(*arguments)[0] - expected.numpy()).max() < 1e-12


def test_the_loss_matches_torch():
    logits, targets = np.random.default_rng(0).normal(size=(2, 3, 5)), [[3, 2, 0], [4, 4, 2]]
    expected = torch.nn.functional.cross_entropy(
        torch.tensor(logits).transpose(1, 2), torch.tensor(targets), ignore_index=sequences.PAD
    )
    assert sequences.cross_entropy(logits, np.array(targets)) == pytest.approx(expected.item())


def test_the_pinned_versions_leave_room_for_torch():
    lock = (Path(__file__).parents[2] / "requirements-dev.txt").read_text()
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", lock, re.MULTILINE))
    needs = [Requirement(line) for name in ("torch", "sympy") for line in metadata.requires(name)]
    shared = [need for need in needs if need.name in pins and not need.marker]
    assert shared and [need for need in shared if pins[need.name] not in need.specifier] == []
