"""Imported models against PyTorch itself, in float64."""

import copy
import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from torch import nn

from notes_lib.pytorch import from_torch

N, D, LETTERS = 5, 8, range(1, 6)
WORDS = torch.tensor(np.random.default_rng(0).integers(1, 6, (6, N)))


@pytest.fixture(autouse=True)
def seeded_float64():
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    yield
    torch.set_default_dtype(torch.float32)


def scrambled(module):
    """Fresh norms and biases are ones and zeros, which would hide a slip."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(0.3 * torch.randn_like(parameter))
    return module


def assert_same(module, tolerance=1e-11, logit=lambda output: output.reshape(())):
    T = from_torch(module, N, LETTERS)
    own = copy.deepcopy(module).eval() if isinstance(module, nn.Module) else module
    with torch.no_grad():
        expected = [float(logit(own(word[None]))) for word in WORDS]
    assert len(set(expected)) > 1
    balls = [T.runner.ball(word, 128) for word in WORDS.tolist()]
    assert [float(ball) for ball in balls] == pytest.approx(expected, rel=tolerance, abs=tolerance)
    assert max(float(ball.rad()) for ball in balls) < 1e-20
    assert T.float_outputs(WORDS) == pytest.approx(expected, rel=tolerance, abs=tolerance)
    assert [T(word) for word in WORDS[:2]] == [value > 0 for value in expected[:2]]
    return T


class Classifier(nn.Module):
    """Embedding and learned positions, then `body(x, words, *parts)`, then a random linear form."""

    def __init__(self, body, *parts):
        super().__init__()
        self.embedding, self.positions = nn.Embedding(6, D), nn.Parameter(torch.randn(N, D))
        self.body, self.parts = body, nn.ModuleList(parts)
        self.form = nn.Parameter(torch.randn(20_000))

    def forward(self, words):
        results = self.body(self.embedding(words) + self.positions, words, *self.parts)
        results = results if isinstance(results, list) else [results]
        flat = torch.cat([result.reshape(len(words), -1) for result in results], dim=1)
        return flat @ self.form[: flat.shape[1]]


def encoder(layers=2, norm=None, **options):
    layer = nn.TransformerEncoderLayer(D, 2, 16, batch_first=True, **options)
    return scrambled(nn.TransformerEncoder(layer, layers, norm, enable_nested_tensor=False))


def causal():
    return nn.Transformer.generate_square_subsequent_mask(N, dtype=torch.float64)


STACKS = {
    "post-norm": lambda: Classifier(lambda x, _, net: net(x), encoder()),
    "pre-norm": lambda: Classifier(
        lambda x, _, net: net(x), encoder(3, nn.LayerNorm(D), norm_first=True, activation="gelu")
    ),
    "masks": lambda: Classifier(
        lambda x, words, net: [
            net(x, mask=causal()),
            net(x, causal(), is_causal=True),
            net(x, src_key_padding_mask=(words == 1) & (torch.arange(N) > 0)),
        ],
        encoder(1, bias=False),
    ),
    "sequence first": lambda: Classifier(
        lambda x, _, layer: layer(x.transpose(0, 1))[0], nn.TransformerEncoderLayer(D, 4, 8)
    ),
    "encoder and decoder": lambda: Classifier(
        lambda x, _, net: net(x, x.flip(1), tgt_mask=causal()),
        scrambled(nn.Transformer(D, 2, 1, 1, 8, batch_first=True)),
    ),
    "attention with its weights": lambda: Classifier(
        lambda x, _, layer: list(layer(x[:, :1], x, x)),
        scrambled(nn.MultiheadAttention(D, 2, batch_first=True, add_bias_kv=True)),
    ),
    "GRU": lambda: Classifier(lambda x, _, net: net(x)[0], nn.GRU(D, 3, batch_first=True)),
}


@pytest.mark.parametrize("name", STACKS)
def test_stock_layers(name):
    assert_same(STACKS[name]())


SMALL = {"vocab_size": 7, "pad_token_id": 0, "bos_token_id": 6, "eos_token_id": 6}
LLAMA = {
    "hidden_size": D,
    "intermediate_size": 12,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 16,
}
GROUPED = LLAMA | {"num_key_value_heads": 1, "head_dim": 4}
GPT2 = {"n_embd": D, "n_layer": 2, "n_head": 2, "n_positions": 8}
HUGGING_FACE = [
    ("gpt2", GPT2),
    ("gpt2", GPT2 | {"attn_implementation": "eager", "pad_token_id": None, "num_labels": 1}),
    ("llama", GROUPED),
    ("llama", GROUPED | {"attn_implementation": "eager", "pad_token_id": 1}),
    ("mistral", GROUPED | {"sliding_window": 3}),
    ("qwen3", GROUPED),
    ("gemma2", GROUPED | {"sliding_window": 3, "attn_implementation": "eager"}),
    ("gpt_neox", LLAMA | {"rotary_pct": 0.5}),
    ("opt", LLAMA | {"ffn_dim": 8, "word_embed_proj_dim": D}),
    ("bloom", {"hidden_size": D, "n_layer": 1, "n_head": 2}),
    ("bert", LLAMA),
]


@pytest.mark.parametrize("kind, options", HUGGING_FACE, ids=[kind for kind, _ in HUGGING_FACE])
@pytest.mark.sample("gpt2_0", "llama0", "bert")
def test_hugging_face_classifiers(kind, options):
    config = transformers.AutoConfig.for_model(kind, **SMALL | options)
    model = scrambled(transformers.AutoModelForSequenceClassification.from_config(config))

    def logit(output):
        *rejects, accepts = output.logits[0]
        return accepts - sum(rejects)

    # Most of these drop to float32 for their norms, rotations or softmax, whatever their dtype.
    assert_same(model.double(), 1e-11 if kind in ("gpt2", "bert") else 2e-5, logit)


def test_a_language_model_through_a_function_that_picks_its_logits():
    model = scrambled(transformers.GPT2LMHeadModel(transformers.GPT2Config(**SMALL | GPT2))).eval()
    with pytest.raises(ValueError, match=r"gives shape \(1, 5, 7\). Pick them out"):
        from_torch(model, N, LETTERS)
    assert_same(lambda words: model(words).logits[:, -1, :2], logit=lambda y: y[0, 1] - y[0, 0])


def applied(*parts, channels_first=False):
    def body(x, _, *parts):
        return [part(3 * (x.transpose(1, 2) if channels_first else x)) for part in parts]

    return Classifier(body, *map(scrambled, parts))


def test_activations():
    plain = "ReLU ReLU6 GELU SiLU Mish Tanh Sigmoid LogSigmoid SELU Softsign Hardswish GLU"
    options = [nn.GELU("tanh"), nn.LeakyReLU(0.3), nn.ELU(0.7), nn.CELU(0.6), nn.Softplus(2, 5)]
    options += [nn.Hardtanh(-0.5, 2), nn.PReLU(), nn.Softshrink(), nn.Threshold(0.2, -3)]
    options += [nn.Hardsigmoid(), nn.Tanhshrink(), nn.ReLU(inplace=True), nn.Dropout(0.5)]
    options += [nn.Softmax(1), nn.Softmin(-1), nn.LogSoftmax(-1)]
    assert_same(applied(*[getattr(nn, name)() for name in plain.split()], *options))


def test_norms():
    batch_norm = nn.BatchNorm1d(N)
    batch_norm(torch.randn(4, N, D))
    layer_norms = [nn.LayerNorm(D, 0.1), nn.LayerNorm([N, D]), nn.LayerNorm(D, 1e-5, False)]
    others = [nn.RMSNorm(D), nn.RMSNorm(D, 0.2), nn.GroupNorm(1, N), nn.GroupNorm(N, N, 0.3)]
    others.append(nn.InstanceNorm1d(N, affine=True))
    weight_norm = nn.utils.parametrizations.weight_norm(nn.Linear(D, 3))
    assert_same(applied(batch_norm, *layer_norms, *others, weight_norm))


def test_pooling_and_convolutions():
    pools = [nn.AdaptiveAvgPool1d(1), nn.AdaptiveMaxPool1d(1), nn.AvgPool1d(N), nn.MaxPool1d(2, 1)]
    convolutions = [nn.Conv1d(D, 4, 3, padding=1), nn.Conv1d(D, 4, 2, 2, 3, 2, 2, bias=False)]
    assert_same(applied(*pools, *convolutions, channels_first=True))


def positions(x, words):
    i, frequencies = torch.arange(N), torch.exp(torch.arange(0, D, 2) * (-math.log(1e4) / D))
    angles = i[:, None] * frequencies
    sinusoids = torch.empty(N, D)
    sinusoids[:, 0::2], sinusoids[:, 1::2] = angles.sin(), angles.cos()
    pairs = torch.view_as_complex(x.reshape(-1, N, D // 2, 2))
    rotated = torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles))
    alibi = -(2.0 ** -torch.arange(1.0, 2)) * (i[:, None] - i).abs()
    relative = x[:, 0][:, (i[:, None] - i).clamp(-2, 2) + 2]
    return [x + sinusoids, rotated, x[..., :N] + alibi, relative, x * torch.linspace(0, 1, D)]


def attentions(x, words):
    q, attend = x.unflatten(2, (4, 2)).transpose(1, 2), F.scaled_dot_product_attention
    seen = torch.ones(N, N, dtype=torch.bool).tril(-1)  # the first query sees nothing
    scores, least = x @ x.mT, torch.finfo(x.dtype).min
    return [
        attend(q, q.flip(2), q, is_causal=True),
        attend(q, q[:, :2], q[:, 2:], scale=0.3, enable_gqa=True),
        attend(q, q, q, seen),
        attend(q, q, q, seen.double().log()),
        attend(q[:, :, :2], q, q, is_causal=True),
        scores.masked_fill(seen, least).softmax(-1),
        (scores + seen * least).softmax(-1),
        torch.einsum("bij,bjd->bid", scores.masked_fill(seen, -math.inf).softmax(-1), x),
    ]


def reductions(x, words):
    kept = (words != 2)[..., None]
    return [
        *[x.mean(1), x.sum((1, 2)), x.max(1).values, x.min(-1, keepdim=True)[0], x.amax((1, 2))],
        *[x.var(1), x.std(-1, correction=0), x.logsumexp(1), x.prod(1), x.cumsum(1)],
        *[x.argmax(1), x.argmin(-1, keepdim=True), x.max(2).indices, x.norm(dim=1)],
        *[x.norm(p, 1) for p in (0, 3, -1, math.inf, -math.inf)],
        *[F.normalize(x, p=1, dim=-1), F.cosine_similarity(x, x.flip(1), dim=-1)],
        (x * kept).sum(1) / kept.sum(1).clamp(min=1),
        torch.stack([row.max() + row.min() + row.mean() + row.argmax() for row in x]),
    ]


def arithmetic(x, words):
    y, positive = x.flip(2), x.abs() + 0.1
    return [
        *[torch.add(x, y, alpha=0.3), torch.sub(x, y, alpha=2), torch.rsub(x, 1.5, alpha=3), -x],
        *[x / y, x // 0.7, torch.div(x, y, rounding_mode="trunc"), x % -0.7, x.fmod(0.7), 1 / y],
        *[x**2, x**3, x**-2, positive**y, 2**x, positive.sqrt(), positive.rsqrt(), x.expm1()],
        *[positive.log(), positive.log1p(), positive.log2(), positive.log10(), x.atan(), x.erf()],
        *[x.floor(), x.ceil(), x.trunc(), x.sign(), (3 * x).long(), x.relu().bool(), x.isnan()],
        *[x.maximum(y), x.minimum(y), x.clamp(min=y), x.clamp(1, -1), x.clamp(max=0.2)],
        *[x > y, x < 0.1, x.relu() >= 0, x.relu() <= 0, x.relu() == 0, x.relu() != 0],
        torch.stack([torch.addmm(m[0, :N], m, m.T, beta=0.5, alpha=-2) for m in x]),
        torch.baddbmm(x[..., :N], x, y.mT, beta=2, alpha=0.25),
        *[torch.lerp(x, y, 0.3), x.round(), x.tan(), x.sinh(), x.cosh()],
    ]


def integers(x, words):
    small, odd = words < 3, words % 2 == 1
    return [
        *[x, words / 3, words // 2, -words % 3, words**2, words.cumsum(1), words > 2.5],
        *[small & odd, small | odd, small ^ odd, ~small, small + odd, small.any(1), small.all(1)],
        *[small.logical_and(odd), small.logical_or(odd), small.logical_xor(odd), words.argmax(1)],
        *[F.one_hot(words, 6), words.sqrt(), (words * 100).to(torch.int8), words.double().mean(1)],
        words.new_zeros(len(words), 6).scatter_add(1, words, words),
        torch.searchsorted(torch.tensor([2, 4]), words, right=True),
    ]


def moves(x, words):
    places, edited = (words - 1)[..., None].expand(-1, -1, D), x.clone()
    edited[:, 0] = 0.1
    edited[:, 1:3] *= x[:, 3:]
    edited[:, [4, 2], [0, 1]] = x[:, 0, :2]
    edited[words == 2] = 7.0
    return [
        *[edited, x.gather(1, places), x[torch.arange(len(x)), words[:, 0] - 1], x.roll(2, 1)],
        *[x.repeat(1, 2, 1), x.repeat_interleave(2, 1), x.diagonal(1, 1, 2), x.tril(), x[:, ::2]],
        *[F.pad(x, (1, -2), value=0.3), *x.chunk(3, -1), *x.unbind(1), x.where(x > 0, 0.5)],
        *[x.index_select(1, torch.tensor([4, 0])), torch.cat([x[..., 0], words], 1)],
        *[x.scatter(1, places[:, :1], 2.5), x.scatter(1, places[:, :1], x), x.mT.contiguous()],
        *[torch.full_like(x, 0.1), x.unfold(1, 2, 2)],
    ]


BODIES = [positions, attentions, reductions, arithmetic, integers, moves]


@pytest.mark.parametrize("body", BODIES)
def test_operators(body):
    assert_same(Classifier(body))
