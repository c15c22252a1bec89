"""The block that is found in an imported model, against PyTorch and flint on every word."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from flint import arb
from torch import nn

from notes_lib.model.block import Neurons, NotABlock
from notes_lib.model.block_outputs import logits_of
from notes_lib.model.certified import precision
from notes_lib.pytorch import ImportedModel, from_torch
from notes_lib.pytorch.blocks import find_block

from . import block_zoo as zoo
from .block_zoo import LETTERS, N


def every_word(n=N, letters=LETTERS):
    """The words as places in the alphabet, and as letters."""
    places = np.array(list(itertools.product(range(len(letters)), repeat=n)))
    return places, torch.tensor(letters)[places]


def own_logits(module, words):
    with torch.no_grad():
        logits = module(words).reshape(len(words), -1).numpy()
    return logits[:, 1:] - logits[:, :1] if logits.shape[1] == 2 else logits


def same_block(module, n=N, letters=LETTERS, tolerance=1e-10):
    """Find the block, and check that it is the module."""
    T = from_torch(module, n, letters)
    block = find_block(T)
    places, words = every_word(n, letters)
    logits = logits_of(block, places)
    expected = own_logits(module, words)
    assert np.ptp(expected) > 1e-3
    assert logits.mid == pytest.approx(expected, abs=tolerance)
    assert logits.rad.max() < 1e-7
    with precision(128):
        for row in range(0, len(words), 16):
            balls = T.runner.balls(words[row].tolist(), 128)
            for ball, mid, rad in zip(balls, logits.mid[row], logits.rad[row], strict=True):
                assert arb(mid, rad).contains(ball)
    return block


def stages_of(block):
    return [s.curve.name if isinstance(s, Neurons) else type(s).__name__ for s in block.stages]


@pytest.mark.parametrize("name", zoo.BLOCKS)
@pytest.mark.sample("stock padding", "curve new gelu", "norm gain first", "definition 1")
def test_a_block_is_its_model(name):
    # Hugging Face's models drop to float32 for their norms, rotations or softmax.
    same_block(zoo.build(name), tolerance=2e-5 if name.startswith("hf") else 1e-10)


@pytest.mark.parametrize("name", ["attention only", "pre-norm", "hf gemma2", "hf bert"])
@pytest.mark.sample("attention only")
def test_classes(name):
    block = same_block(zoo.build(name, seed=1, outputs=5), tolerance=2e-5)
    assert block.logits.weights.shape[0] == 5


@pytest.mark.parametrize(
    "name, position, stages",
    [
        ("swiglu", N - 1, ["Norm", "SiLU", "Gate", "Norm"]),
        ("post-norm", None, ["Norm", "ReLU", "Norm"]),
        ("read early", 1, ["Norm", "GELU", "Norm"]),
        ("curve fast gelu", N - 1, ["Norm", "GELU", "Norm"]),
        ("curve erf gelu", N - 1, ["Norm", "GELU", "Norm"]),
        ("norm sqrt", N - 1, ["Norm", "GELU", "Norm"]),
        ("norm std", N - 1, ["Norm", "GELU", "Norm"]),
        ("parallel", N - 1, ["Norm"]),  # its MLP reads the last letter alone
    ],
)
@pytest.mark.sample("swiglu")
def test_a_block_has_its_models_sizes(name, position, stages):
    block = find_block(from_torch(zoo.build(name), N, LETTERS))
    readers = 1 if position is None else len(LETTERS)
    assert block.reading_position == position
    assert block.numerators.shape == (readers, N, len(LETTERS), zoo.HEADS, zoo.D // zoo.HEADS)
    assert stages_of(block) == stages
    assert block.weights.mid.max((1, 2)).min() >= 1 - 1e-9


def is_zero(numbers):
    return (numbers.mid == 0) & (numbers.rad == 0)


@pytest.mark.weekly
def test_what_is_not_read_has_the_coefficient_zero():
    block = find_block(from_torch(zoo.build("stock padding"), N, LETTERS))
    first, neurons, _ = block.stages
    assert is_zero(first.input.weights[-1]).all()  # the entry for ε
    read = ~is_zero(neurons.input.weights).all(0)
    assert read.tolist() == [False] * zoo.D + [True] * zoo.D + [False]
    assert is_zero(block.weights[0, 1:, 0]).all()  # the letter that pads


@pytest.mark.parametrize("last", [torch.softmax, torch.log_softmax])
@pytest.mark.parametrize("outputs", [2, 5])
@pytest.mark.weekly
def test_a_last_softmax_is_left_out(last, outputs):
    module = zoo.build("post-norm", outputs=outputs)
    block = find_block(from_torch(lambda words: last(module(words), -1), N, LETTERS))
    places, words = every_word()
    assert logits_of(block, places).mid == pytest.approx(own_logits(module, words))


@pytest.mark.weekly
def test_a_word_that_is_all_padding_is_left_undefined():
    padding = partial(zoo.stock, cls=None, masks=lambda words: {"src_key_padding_mask": words == 1})
    module = zoo.scrambled(padding, outputs=1)
    module.parts[1].activation_relu_or_gelu = 0  # PyTorch's fast path gives that word NaN
    block = find_block(from_torch(module, N, LETTERS))
    places, words = every_word()
    logits = logits_of(block, places)
    assert logits.known.ravel().tolist() == [False] + [True] * (len(words) - 1)
    assert logits.mid[1:] == pytest.approx(own_logits(module, words[1:]))


RANDOM = torch.Generator().manual_seed(0)
E, P, W, OUT = (
    torch.randn(shape, generator=RANDOM, dtype=torch.float64)
    for shape in [(8, 4), (N, 4), (4, 4), (4,)]
)
PLACES = torch.arange(N)


def tiny(
    before=lambda x, words: x,
    weigh=lambda scores, words: scores.softmax(-1),
    after=lambda z, x: z + x[:, -1],
):
    """One head that is read at the last letter, with one of its three parts changed."""

    def forward(words):
        x = before(F.embedding(words, E) + P[: words.shape[1]], words)
        scores = x[:, -1:] @ W @ x.transpose(1, 2) / 4
        return after((weigh(scores, words) @ x)[:, 0], x) @ OUT

    return forward


def before(function):
    return tiny(before=function)


def weigh(function):
    return tiny(weigh=function)


def after(function):
    return tiny(after=function)


def rms(z, epsilon=0.1):
    return (z.square().mean(-1, keepdim=True) + epsilon).sqrt()


def one_hot(words):
    return torch.zeros(*words.shape, 4, dtype=torch.float64).scatter(2, words[..., None], 1)


def by_moments(z, other):
    """A layer norm whose variance is E[z²] − E[other]²."""
    variance = (z * z).mean(-1, True) - other.mean(-1, True) ** 2
    return zoo.centred(z) / (variance + 9).sqrt()


def ignoring(scores):
    """Scores of the same shape that do not depend on the word."""
    return P[:, 0].expand(scores.shape)


UNUSUAL = {
    "variance by moments": after(lambda z, x: by_moments(z, z)),
    "inverse of an inverse": after(lambda z, x: z / (rms(z).reciprocal().reciprocal() + 1)),
    "normalize before attention": before(lambda x, words: F.normalize(x, dim=-1)),
    "zero scores": weigh(lambda s, words: (0 * s).softmax(-1)),
    "uniform attention": weigh(lambda s, words: torch.zeros(s.shape).double().softmax(-1)),
    "scores of positions": weigh(lambda s, words: ignoring(s).softmax(-1)),
    "scores of the reader": weigh(lambda s, words: E[words[:, -1:]].softmax(-1)),
    "fixed weights in a sum": lambda w: (P[:, :1].softmax(0) * E[w]).sum(1).relu() @ OUT,
    "fixed and moving heads": after(lambda z, x: (z + P[:, 0].softmax(0) @ x).relu()),
    "scatter": before(lambda x, words: x + one_hot(words)),
    "gather": before(lambda x, words: x + x.gather(2, words[..., None])),
    "index": before(
        lambda x, words: x + W[words, PLACES][..., None] + W.T[:, words].permute(1, 2, 0)
    ),
    "index_select": before(lambda x, w: x + E.index_select(0, w.flatten()).view(x.shape)),
    "pairs with the reader": before(lambda x, words: x + E[words + words[:, -1:]]),
    "reversed": before(lambda x, words: x.flip(1)),
    "two tokens of one letter": before(lambda x, words: torch.cat([x.sin(), x], 1)),
    "softmax in a token": before(lambda x, words: x.softmax(-1).cumsum(-1)),
    "positions that skip padding": before(lambda x, words: x + E[(words != 0).cumsum(1)]),
    "mask after softmax": weigh(lambda s, words: s.softmax(-1) * (words != 2)[:, None] * 3),
    "plain exp": weigh(lambda s, words: s.exp() / s.exp().sum(-1, keepdim=True)),
    "sharp": weigh(lambda s, words: (30 * s).softmax(-1)),
    "gated by the reader": after(lambda z, x: z * x[:, -1].sigmoid() / (2 + x[:, -1].cos())),
    "joined with the reader": after(
        lambda z, x: F.layer_norm(torch.cat([z, x[:, -1]], 1), [8])[:, 2:6]
    ),
    "norms of two groups": after(
        lambda z, x: F.rms_norm(z.view(-1, 2, 2), [2], eps=0.1).flatten(1)
    ),
    "norm of another vector": after(lambda z, x: z @ W / rms(z)),
    "norm of a flipped vector": after(lambda z, x: z.flip(1) / rms(z)),
    "mean of half": after(
        lambda z, x: (z - z[:, :2].mean(1, True)) / (z.var(1, keepdim=True) + 1).sqrt()
    ),
    "twice the mean": after(
        lambda z, x: z.sub(z.mean(1, True), alpha=2) / (z.var(1, keepdim=True) + 1).sqrt()
    ),
    "centred first": after(lambda z, x: zoo.centred(z) / (zoo.centred(z).std(1, keepdim=True) + 1)),
    "both epsilons": after(lambda z, x: z / (rms(z) * 3 + 0.5)),
    "switch of another": after(lambda z, x: z * z.flip(1).sigmoid()),
    "shifted switch": after(lambda z, x: z * (z + 1).sigmoid()),
    "falling switch": after(lambda z, x: z * (3 - (-2 * z).erf()) + z * (-z).tanh()),
    "large cubic": after(lambda z, x: z * (z + z * z * z).tanh()),
    "hardtanh": after(lambda z, x: F.hardtanh(z) + torch.minimum(z, z.flip(1)).maximum(x[:, -1])),
}


@pytest.mark.parametrize("name", UNUSUAL)
@pytest.mark.sample("scores of positions", "by moments", "gather", "mean of half", "shifted switch")
def test_unusual_blocks(name):
    same_block(UNUSUAL[name])


@pytest.mark.parametrize(
    "maker",
    [
        partial(zoo.gpt, weigh=lambda s, w: zoo.causal_softmax(ignoring(s), w)),
        partial(zoo.gpt, norm=partial(zoo.Function, lambda x: by_moments(x, x))),
    ],
    ids=["fixed scores", "variance by moments"],
)
@pytest.mark.weekly
def test_unusual_parts_in_a_whole_block(maker):
    same_block(zoo.scrambled(maker))


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.weekly
def test_short_words(n):
    same_block(after(lambda z, x: (z + x[:, -1]).relu() - z), n)


def two_layers(outputs):
    def forward(words, tokens, first, second, head):
        return head(second(first(tokens(words)))[:, -1])

    layers = zoo.encoder_layer(), zoo.encoder_layer()
    return zoo.Function(forward, zoo.Tokens(), *layers, nn.Linear(zoo.D, outputs))


def emptied(scores, words):
    """Looks like the guard for a query that sees nothing, but no token is masked."""
    return scores.softmax(-1).masked_fill((words == 1).all(-1)[:, None, None], 0)


def emptied_by_each(scores, words):
    """Looks like that guard too, but `any` along no axes tests each token by itself."""
    visible = ((words != 1) | (PLACES == N - 1))[:, None]
    weights = scores.masked_fill(~visible, -math.inf).softmax(-1)
    first = torch.ops.aten.any.dims(visible, [])[..., :1]
    return torch.where(~first, 0.0, weights)


def last_before_padding(x, words):
    return x + x[torch.arange(len(x)), (words != 1).sum(1) - 1][:, None]


TOKENS, LETTERS_MIXED = "read at more than one token", "more than its own letter"
REFUSED = {
    "two layers": (zoo.scrambled(two_layers), "it has a second attention layer"),
    "mean pooling": (zoo.scrambled(partial(zoo.gpt, read=lambda y: y.mean(1))), TOKENS),
    "another residual": (after(lambda z, x: z + x[:, 0]), TOKENS),
    "no attention": (lambda words: words.double().mean(1) - 2, "no softmax attention"),
    "token shift": (before(lambda x, words: x + x.roll(1, 1)), LETTERS_MIXED),
    "running sum": (before(lambda x, words: x.cumsum(1)), LETTERS_MIXED),
    "norm over tokens": (before(lambda x, words: F.layer_norm(x, [N, 4])), LETTERS_MIXED),
    "gathered tokens": (before(lambda x, w: x.gather(1, w[..., None].expand_as(x))), LETTERS_MIXED),
    "mask of a neighbour": (
        weigh(lambda s, w: (s - 9 * w.roll(1, 1)[:, None]).softmax(-1)),
        LETTERS_MIXED,
    ),
    "last before padding": (before(last_before_padding), "last token before the padding"),
    "emptied": (weigh(emptied), "replaces the attention weights"),
    "shuffled weights": (weigh(lambda s, words: s.softmax(-1).flip(-1)), "weighted sum of values"),
    "any along no axes": (weigh(emptied_by_each), "weighted sum of values"),
    "softplus": (after(lambda z, x: F.softplus(z)), "as softplus does"),
    "normalize": (after(lambda z, x: F.normalize(z)), "as F.normalize does"),
    "moments of two vectors": (after(lambda z, x: by_moments(z, z / 2)), "a vector's length"),
    "inverse that may be undefined": (
        after(lambda z, x: z / (z.square().sum(1, True).rsqrt().reciprocal() + 1)),
        "other than a vector's length",
    ),
    "sine": (after(lambda z, x: z.sin()), "it applies aten.sin after attention"),
    "rounding": (after(lambda z, x: z.div(0.1, rounding_mode="floor")), "aten.div"),
    "integers": (after(lambda z, x: (9 * z).long().double()), "after attention"),
    "negative epsilon": (after(lambda z, x: z / rms(z, -1e-9)), "other than a vector's length"),
    "1-norm": (after(lambda z, x: z / z.norm(1, 1, True)), "other than a vector's length"),
    "not squares": (after(lambda z, x: z * ((z * z.flip(1)).mean(1, True) + 99).rsqrt()), "rsqrt"),
    "close call": (
        before(lambda x, w: x + (w.double() / 10 >= 0.1)[..., None]),
        "too close to call",
    ),
    "undefined value": (
        before(lambda x, w: x + 0 * (w - 1.5).double().log()[..., None]),
        "undefined",
    ),
    "undefined gain": (after(lambda z, x: z + 0 * (z * math.inf)), "undefined"),
}


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.sample("no axes", "inverse", "token shift", "emptied", "close call")
def test_other_models_are_refused_with_the_reason(name):
    module, reason = REFUSED[name]
    T = from_torch(module, N, LETTERS)
    with pytest.raises(NotABlock, match=reason):
        find_block(T)


def with_unread(compute):
    """A block that also computes these numbers, which its logit does not read."""

    def forward(words):
        unread = compute(words).reshape(len(words), -1).double()
        return torch.cat([unread, tiny()(words)[:, None]], 1)[:, -1]

    return forward


def with_a_new_letter(module):
    """Import the module on letters that give no trouble, and then let it read the letter 4."""
    return ImportedModel(N, [1, 2, 3, 4], from_torch(module, N, LETTERS).program)


def rare(first, second):
    """1 for the letter 4 followed by the letter 2, and 0 otherwise."""
    return ((first == 4) & (second == 2)).long()


def blank(index):
    return torch.zeros(len(index), 3, dtype=torch.int64)


# Each is given a column of numbers, and works on the first value here but not on the second.
RISKS = {
    "embedding": (lambda i: F.embedding(i, E), 7, 8),
    "embedding below": (lambda i: F.embedding(i, E), 0, -1),
    "index": (lambda i: E[:, i].transpose(0, 1), 3, 4),
    "index below": (lambda i: E[i], -8, -9),
    "index_select": (lambda i: E.index_select(0, i.flatten()), 7, 8),
    "gather": (lambda i: blank(i).gather(1, i), 2, 3),
    "scatter": (lambda i: blank(i).scatter(1, i, 1), 0, -1),
    "scatter_add": (lambda i: blank(i).scatter_add(1, i, i), 2, 3),
    "index_put": (lambda i: blank(i).index_put([torch.arange(len(i))[:, None], i], i), -3, 3),
    "sorter": (lambda i: torch.searchsorted(i, i, sorter=i), 0, 1),
    "floor division": (lambda i: torch.div(7, i, rounding_mode="floor"), -1, 0),
    "remainder": (lambda i: (i + 7) % i, 1, 0),
    "fmod": (lambda i: (i + 7).fmod(i), 1, 0),
}


@pytest.mark.parametrize("name", RISKS)
@pytest.mark.sample("index below", "remainder")
def test_a_step_that_fails_on_some_word_is_refused_even_if_it_is_not_read(name):
    compute, good, bad = RISKS[name]
    module = with_unread(lambda w: compute(good + (bad - good) * rare(w[:, :1], w[:, 1:2])))
    T = with_a_new_letter(module)
    with pytest.raises((IndexError, RuntimeError)):
        module(torch.tensor([[4, 2, 1, 1]]))
    with pytest.raises(NotABlock, match="on some word the model fails"):
        find_block(T)
    assert find_block(ImportedModel(N, [1, 3, 4], T.program)).reading_position == N - 1


@pytest.mark.parametrize("pair", list(itertools.product(range(N), repeat=2)), ids=str)
@pytest.mark.sample("(0, 2)")
def test_a_failure_is_found_among_lookups_by_all_pairs_of_positions(pair):
    risky = torch.zeros(N, N, dtype=torch.int64)
    risky[pair] = 8
    last = 4 if pair[0] == pair[1] else 2
    module = with_unread(lambda w: E[risky * ((w[:, :, None] == 4) & (w[:, None] == last))])
    with pytest.raises(NotABlock, match="the index 8 is out of range"):
        find_block(with_a_new_letter(module))


@pytest.mark.parametrize(
    "compute, reason",
    [
        (lambda w: 7 // w.sum(1), "divides integers that depend on several letters"),
        (lambda w: blank(w).scatter_add(1, w.sum(1, True) % 3, w), "several letters at once"),
        (lambda w: ((w == 4) * -(2**63)).div(-1, rounding_mode="trunc"), "by -1"),
    ],
)
@pytest.mark.weekly
def test_a_step_that_is_not_known_to_work_is_refused(compute, reason):
    with pytest.raises(NotABlock, match=reason):
        find_block(with_a_new_letter(with_unread(compute)))


@pytest.mark.weekly
def test_a_block_does_not_depend_on_flints_precision():
    T = from_torch(after(lambda z, x: z / rms(z) / 3), N, LETTERS)
    with precision(2):
        block = find_block(T)
    assert logits_of(block, every_word()[0]).rad.max() < 1e-7


@pytest.mark.weekly
def test_large_tables_are_refused():
    T = from_torch(zoo.attention_only(2, letters=4096).double(), N, range(4096))
    with pytest.raises(NotABlock, match="more than 16,777,216 entries"):
        find_block(T)
