"""Small models with one attention layer that are read at one token, by name.

`build(name, seed, outputs)` gives a module in float64 with scrambled weights, which maps words of
N letters from LETTERS to one logit, to (reject, accept), or to one logit for each class.
"""

import math
import warnings
from functools import partial

import torch
import torch.nn.functional as F
from torch import nn

from notes_lib.model.random import random_transformer
from notes_lib.pytorch import to_torch

N, D, HEADS, WIDTH = 4, 8, 2, 12
LETTERS = range(1, 4)
VOCABULARY = 7  # 0 pads, and 6 is [CLS]


def build(name, seed=0, outputs=2, noise=0.3):
    """Definition 1 has one logit, whatever `outputs` is."""
    return scrambled(BLOCKS[name], seed, outputs, noise)


def scrambled(maker, seed=0, outputs=2, noise=0.3):
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.manual_seed(seed)
            module = maker(outputs).double().eval()
            for parameter in module.parameters():  # ones and zeros would hide a slip
                parameter.add_(noise * torch.randn_like(parameter))
    finally:
        torch.set_default_dtype(before)
    return module


class Function(nn.Module):
    """The module that computes `function(x, *parts)`."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


class Tokens(nn.Module):
    """Letters and their positions, with a [CLS] token put in before the position `cls`."""

    def __init__(self, cls=None, positions="learned"):
        super().__init__()
        self.letters = nn.Embedding(VOCABULARY, D)
        self.places = nn.Parameter(torch.randn(N, D))
        self.token = nn.Parameter(torch.randn(D))
        self.cls, self.positions = cls, positions

    def forward(self, words):
        x = self.letters(words)
        if self.positions == "learned":
            x = x + self.places
        if self.positions == "sinusoidal":
            x = x * math.sqrt(D) + torch.cat([angles(N, D).sin(), angles(N, D).cos()], -1)
        if self.cls is None:
            return x
        token = self.token.expand(len(words), 1, D)
        return torch.cat([x[:, : self.cls], token, x[:, self.cls :]], 1)


def angles(length, width):
    frequencies = 100 ** -(torch.arange(0, width, 2, dtype=torch.float64) / width)
    return torch.arange(length)[:, None] * frequencies


def encoder_layer(**options):
    return nn.TransformerEncoderLayer(D, HEADS, WIDTH, 0.0, batch_first=True, **options)


def stock(outputs, cls=N, read=-1, positions="learned", masks=lambda words: {}, **options):
    def forward(words, tokens, layer, last, head):
        return head(last(layer(tokens(words), **masks(words))[:, read]))

    last = nn.LayerNorm(D) if options.get("norm_first") else nn.Identity()
    parts = Tokens(cls, positions), encoder_layer(**options), last, nn.Linear(D, outputs)
    return Function(forward, *parts)


def causal(words):
    return {"src_mask": torch.ones(N, N, dtype=torch.bool).triu(1)}


def padded(words):
    """The letter 1 pads, and [CLS] comes first."""
    return {"src_key_padding_mask": F.pad(words == 1, (1, 0))}


class Attention(nn.Module):
    """Hand-written heads. `weigh(scores, words)` gives the weights, and `turn` rotates."""

    def __init__(self, weigh, turn=lambda x: x):
        super().__init__()
        self.project, self.output = nn.Linear(D, 3 * D), nn.Linear(D, D)
        self.weigh, self.turn = weigh, turn

    def forward(self, x, words):
        parts = self.project(x).split(D, dim=-1)
        q, k, v = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        scores = self.turn(q) @ self.turn(k).transpose(-1, -2) / math.sqrt(D // HEADS)
        return self.output((self.weigh(scores, words) @ v).transpose(1, 2).flatten(2))


def distances():
    return torch.arange(N)[:, None] - torch.arange(N)


def causal_softmax(scores, words, fill=-math.inf):
    return scores.masked_fill(distances() < 0, fill).softmax(-1)


def padding_softmax(scores, words, fill):
    hidden = (words == 1) & (torch.arange(N) > 0)
    return scores.masked_fill(hidden[:, None, None], fill).softmax(-1)


def alibi_in_a_window(scores, words):
    slopes = 2.0 ** -torch.arange(1, HEADS + 1)
    hidden = (distances() < 0) | (distances() > 1)
    return (scores - slopes[:, None, None] * distances() - 1e9 * hidden).softmax(-1)


def relative(scores, words):
    return (scores + (torch.arange(2 * N) ** 2 % 5 / 2)[distances() + N]).softmax(-1)


def hand_written_softmax(scores, words):
    scores = scores.masked_fill(distances() < 0, -math.inf)
    powers = (scores - scores.max(-1, keepdim=True).values).exp()
    return powers / powers.sum(-1, keepdim=True)


def softmax_without_nan(scores, words):
    """As in TransformerLens."""
    weights = causal_softmax(scores, words)
    return torch.where(weights.isnan(), torch.zeros_like(weights), weights)


def rotary(x):
    first, second = x.chunk(2, -1)
    cos, sin = angles(N, x.size(-1)).cos(), angles(N, x.size(-1)).sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


def complex_rotary(x):
    turns = angles(N, x.size(-1))
    pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)).contiguous())
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(turns), turns)).flatten(-2)


def centred(x):
    return x - x.mean(-1, keepdim=True)


NORMS = {
    "sqrt": lambda x: centred(x) / (centred(x).pow(2).mean(-1, keepdim=True) + 1e-2).sqrt(),
    "var": lambda x: centred(x) * torch.rsqrt(x.var(-1, keepdim=True, unbiased=False) + 1e-2),
    "std": lambda x: centred(x) / (x.std(-1, keepdim=True) + 1e-2),
    "rms": lambda x: x * ((x * x).mean(-1, keepdim=True) + 1e-2) ** -0.5,
    "length": lambda x: x / (x.norm(dim=-1, keepdim=True) / math.sqrt(D) + 1e-2),
    "gain first": lambda x: (
        (1 + torch.arange(D) / 8) * centred(x) / (x.std(-1, keepdim=True) + 0.1)
    ),
    "not centred": lambda x: x / (x.var(-1, keepdim=True) + 1e-2).sqrt(),
    "reciprocal": lambda x: x * (1 / (1e-2 + x.square().sum(-1, keepdim=True) / D) ** 0.5),
}
CURVES = {
    "leaky": nn.LeakyReLU(0.1),
    "tanh gelu": nn.GELU("tanh"),
    "new gelu": lambda x: 0.5 * x * (1 + torch.tanh(0.7978845608 * (x + 0.044715 * x.pow(3)))),
    "fast gelu": lambda x: 0.5 * x * (1 + torch.tanh(x * 0.7978845608 * (1 + 0.044715 * x * x))),
    "erf gelu": lambda x: x * 0.5 * (1 + torch.erf(x / math.sqrt(2))),
    "quick gelu": lambda x: x * torch.sigmoid(1.702 * x),
    "silu": F.silu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "squared relu": lambda x: torch.relu(x) ** 2,
    "clamp": lambda x: x.clamp(min=0),
    "abs": torch.abs,
}


def mlp(curve=F.gelu, depth=1):
    layers = [nn.Linear(D, WIDTH), Function(curve)]
    for _ in range(depth - 1):
        layers += [nn.Linear(WIDTH, WIDTH), Function(curve)]
    return nn.Sequential(*layers, nn.Linear(WIDTH, D))


def gated_mlp(curve):
    def forward(x, gate, up, down):
        return down(curve(gate(x)) * up(x))

    return Function(forward, nn.Linear(D, WIDTH), nn.Linear(D, WIDTH), nn.Linear(WIDTH, D))


def gpt(outputs, weigh=causal_softmax, turn=lambda x: x, norm=None, feed=mlp, **options):
    """A block in the style of nanoGPT, which computes the logits of every position."""
    parallel, read = options.get("parallel", False), options.get("read", lambda y: y[:, -1])

    def forward(words, tokens, attention, feed, first, second, last, head):
        x = tokens(words)
        attended = x + attention(first(x), words)
        return read(head(last(attended + feed(second(x if parallel else attended)))))

    norms = [nn.LayerNorm(D) if norm is None else norm() for _ in range(3)]
    return Function(
        forward, Tokens(), Attention(weigh, turn), feed(), *norms, nn.Linear(D, outputs)
    )


def attention_only(outputs, letters=VOCABULARY, n=N, d=D):
    """The model of Gross et al.: one head, and neither a norm nor an MLP."""

    def forward(words, embed, places, Q, K, V, O, unembed):  # noqa: E741
        x = embed(words) + places.weight
        scores = Q(x) @ K(x).transpose(1, 2) / math.sqrt(d)
        scores = scores.masked_fill(torch.ones(n, n, dtype=torch.bool).triu(1), -math.inf)
        return unembed(x + O(scores.softmax(-1) @ V(x)))[:, -1]

    maps = [nn.Linear(d, width, bias=False) for width in (d, d, d, d, outputs)]
    return Function(forward, nn.Embedding(letters, d), nn.Embedding(n, d), *maps)


def by_tables(outputs):
    """Looks up each token's scores and values, and multiplies them entry by entry."""

    def forward(words, scores, values, feed, head):
        rows = words + VOCABULARY * torch.arange(N)
        weights = scores(rows).softmax(1)[..., None]
        z = (weights * values(rows).unflatten(-1, (HEADS, -1))).sum(1).flatten(1)
        return head(z + feed(z))

    tables = nn.Embedding(N * VOCABULARY, HEADS), nn.Embedding(N * VOCABULARY, D)
    return Function(forward, *tables, mlp(F.relu), nn.Linear(D, outputs))


def with_torch_attention(outputs):
    """The weights are asked for, so PyTorch does not use scaled_dot_product_attention."""

    def forward(words, tokens, before, attention, head):
        x = before(tokens(words))
        return head(attention(x[:, 1:2], x, x)[0][:, 0])

    attention = nn.MultiheadAttention(D, HEADS, batch_first=True, add_bias_kv=True)
    return Function(forward, Tokens(), mlp(F.softplus), attention, nn.Linear(D, outputs))


def definition_1(outputs):
    seed = int(torch.randint(2**30, ()))
    with warnings.catch_warnings(action="ignore"):
        return to_torch(random_transformer(N, LETTERS, d=3, widths=[5, 4], seed=seed))


def hugging_face(outputs, kind, head="CausalLM", **options):
    import transformers

    tokens = {"vocab_size": VOCABULARY, "pad_token_id": 0, "bos_token_id": 6, "eos_token_id": 6}
    config = transformers.AutoConfig.for_model(kind, **tokens, num_labels=outputs, **options)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config)
    if head == "CausalLM":
        return Function(lambda words, model: model(words).logits[:, -1, :outputs], model)
    if head == "MaskedLM":  # the letter 1 pads, except at the start
        return Function(
            lambda words, model: model(words, shown(words)).logits[:, 0, :outputs], model
        )
    return Function(lambda words, model: model(words).logits, model)


def shown(words):
    return ((words != 1) | (torch.arange(N) == 0)).long()


LLAMA = {
    "hidden_size": D,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": HEADS,
    "max_position_embeddings": 16,
}
GROUPED = LLAMA | {"num_key_value_heads": 1, "head_dim": 4}
GPT2 = {"n_embd": D, "n_layer": 1, "n_head": HEADS, "n_positions": 8, "n_inner": WIDTH}
EAGER = {"attn_implementation": "eager"}
CLASSIFIER = {"head": "SequenceClassification"}
HUGGING_FACE = {
    "gpt2": ("gpt2", GPT2),
    "gpt2 classifier": ("gpt2", GPT2 | EAGER | CLASSIFIER),
    "llama": ("llama", GROUPED),
    "llama classifier": ("llama", GROUPED | EAGER | CLASSIFIER),
    "mistral": ("mistral", GROUPED | {"sliding_window": 3}),
    "qwen3": ("qwen3", GROUPED),
    "gemma2": ("gemma2", GROUPED | EAGER | {"sliding_window": 3}),
    "gpt_neox": ("gpt_neox", LLAMA | {"rotary_pct": 0.5}),
    "opt": ("opt", LLAMA | CLASSIFIER | {"ffn_dim": WIDTH, "word_embed_proj_dim": D}),
    "bloom": ("bloom", {"hidden_size": D, "n_layer": 1, "n_head": HEADS}),
    "bert": ("bert", LLAMA | CLASSIFIER),
    "bert padding": ("bert", LLAMA | {"head": "MaskedLM"}),
}

BLOCKS = {
    "post-norm": stock,
    "pre-norm": partial(stock, norm_first=True, activation="gelu"),
    "cls in the middle": partial(stock, cls=2, read=2, positions="sinusoidal", bias=False),
    "stock causal": partial(stock, cls=None, masks=causal),
    "stock padding": partial(stock, cls=0, read=0, masks=padded),
    "read at a letter": partial(stock, cls=None, read=1, positions=None),
    "nanogpt": gpt,
    "read early": partial(gpt, read=lambda y: y[:, 1]),
    "parallel": partial(gpt, parallel=True),
    "deep": partial(gpt, feed=partial(mlp, F.relu, depth=3)),
    "swiglu": partial(gpt, feed=partial(gated_mlp, F.silu), norm=partial(nn.RMSNorm, D, 1e-3)),
    "geglu": partial(gpt, feed=partial(gated_mlp, F.gelu)),
    "glu": partial(gpt, feed=partial(gated_mlp, torch.sigmoid)),
    "rotary": partial(gpt, turn=rotary),
    "complex rotary": partial(gpt, turn=complex_rotary),
    "alibi": partial(gpt, weigh=alibi_in_a_window),
    "relative": partial(gpt, weigh=relative),
    "padding -inf": partial(gpt, weigh=partial(padding_softmax, fill=-math.inf)),
    "padding -1e9": partial(gpt, weigh=partial(padding_softmax, fill=-1e9)),
    "padding least": partial(gpt, weigh=partial(padding_softmax, fill=torch.finfo(float).min)),
    "hand-written softmax": partial(gpt, weigh=hand_written_softmax),
    "softmax without nan": partial(gpt, weigh=softmax_without_nan),
    "read first": partial(gpt, read=lambda y: y[:, 0]),
    "log_softmax": partial(gpt, read=lambda y: y.log_softmax(-1)[:, -1]),
    "attention only": attention_only,
    "tables": by_tables,
    "torch attention": with_torch_attention,
    "definition 1": definition_1,
    **{f"norm {k}": partial(gpt, norm=partial(Function, norm)) for k, norm in NORMS.items()},
    **{f"curve {k}": partial(gpt, feed=partial(mlp, curve)) for k, curve in CURVES.items()},
    **{
        f"hf {name}": partial(hugging_face, kind=kind, **options)
        for name, (kind, options) in HUGGING_FACE.items()
    },
}
