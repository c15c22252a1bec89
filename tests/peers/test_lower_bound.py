"""`lower_bound` on PyTorch modules, whose sizes are known from how they were built."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from notes_lib import comp, from_torch, max_shattered, refute, sum2, verify
from notes_lib.bounds.lower_bounds import lower_bound

N, D, HEADS, WIDTH = 4, 8, 2, 12


class Encoder(nn.Module):
    """Stock layers over the letters from -N to N. With `cls`, an extra token comes first."""

    def __init__(self, read=-1, cls=False, layers=1, outputs=1, pad=None, last=None, **options):
        super().__init__()
        torch.manual_seed(0)
        self.read, self.cls, self.pad = read, cls, pad
        self.letters = nn.Embedding(2 * N + 2, D)
        self.places = nn.Parameter(torch.randn(N + cls, D))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(D, HEADS, WIDTH, batch_first=True, **options)
            for _ in range(layers)
        )
        self.head = nn.Sequential(last or nn.Identity(), nn.Linear(D, outputs))

    def forward(self, words):
        words = F.pad(words, (1, 0), value=N + 1) if self.cls else words
        x = self.letters(words + N) + self.places
        for layer in self.layers:
            x = layer(x, src_key_padding_mask=None if self.pad is None else words == self.pad)
        return self.head(x.mean(1) if self.read is None else x[:, self.read])


def bound_of(module, task=comp, alphabet=range(-N, N + 1), **claim):
    return lower_bound(from_torch(module, N, alphabet), task, **claim)


def most(norm="post", **options):
    return max_shattered(D, [WIDTH], heads=HEADS, norm=norm, **options)


@pytest.mark.sample("last", "first")
@pytest.mark.parametrize(
    "options, place, comp_short, sum2_short",
    [
        ({"cls": True, "read": 0, "pad": 0}, "an extra token", 1, 0),
        ({"outputs": 2}, "the last token", 2, 1),
        ({"read": 1}, "position 2", 2, 1),
        ({"read": 0}, "position 1", None, 1),
    ],
    ids=["extra", "last", "second", "first"],
)
def test_the_points_depend_on_where_the_answer_is_read(options, place, comp_short, sum2_short):
    T = from_torch(Encoder(**options), N, range(-N, N + 1))
    assert lower_bound(T, comp).fails_from == (comp_short and most() + 1 + comp_short)
    bound = lower_bound(T, sum2)
    assert bound.fails_from == most() + 1 + sum2_short
    for part in place, "2 heads", "d = 8", "[12]", "two norms", "Theorem 13.6":
        assert part in str(bound)


def test_pre_norm():
    bound = bound_of(Encoder(norm_first=True, last=nn.LayerNorm(D)))
    assert bound.fails_from == most("pre") + 3 and "pre-norm" in str(bound)


class Gated(nn.Module):
    """A pre-norm block whose values have fewer coordinates than its residual stream."""

    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(2 * N + 1, HEADS + D)
        self.output, self.up = nn.Linear(D, 20), nn.Linear(20, 2 * WIDTH)
        self.down, self.head = nn.Linear(WIDTH, 20), nn.Linear(20, 1)

    def forward(self, words):
        scores, values = self.tokens(words + N).split([HEADS, D], -1)
        heads = (scores.softmax(1)[..., None] * values.unflatten(-1, (HEADS, -1))).sum(1)
        z = self.output(heads.flatten(1))
        gate, value = self.up(F.rms_norm(z, [20], eps=1e-5)).chunk(2, -1)
        return self.head(z + self.down(gate.relu() * value))


def test_gating_and_the_width_of_the_values():
    assert bound_of(Gated()).fails_from == most("pre", gated=True) + 2


@pytest.mark.sample("GELU", "second")
@pytest.mark.parametrize(
    "reason, options",
    [
        ("GELU", {"activation": "gelu"}),
        ("second attention layer", {"layers": 2}),
        ("not recognised as one block", {"read": None}),
        ("more than two classes", {"outputs": 3}),
        ("3 norms", {"last": nn.LayerNorm(D)}),
        ("after its block's last norm", {"last": nn.ReLU()}),
    ],
)
def test_why_no_theorem_applies(reason, options):
    bound = bound_of(Encoder(**options))
    assert bound.fails_from is None and reason in str(bound)


def test_a_claim_is_tried_with_the_reading_token_held_still():
    T = from_torch(Encoder(), N, range(1, N + 1))

    def recurs(word):
        return word[0] in word[1:]

    assert lower_bound(T, recurs, points=lambda n: n - 2).fails_from == most() + 3
    with pytest.raises(ValueError, match="held still"):
        lower_bound(T, recurs, points=lambda n: n - 1)


class Counter(nn.Module):
    """One head with values of one coordinate, and nothing after it."""

    def __init__(self, n):
        super().__init__()
        torch.manual_seed(0)
        self.tokens = nn.Embedding(n + 1, 2)

    def forward(self, words):
        scores, values = self.tokens(words).unbind(-1)
        return (scores.softmax(1) * values).sum(1)


@pytest.mark.weekly
def test_a_model_that_is_said_to_err_does():
    T = from_torch(Counter(40), 40, range(1, 41))
    assert "so it errs on some word" in str(lower_bound(T, comp))
    assert verify(T, comp).status == "wrong"


@pytest.mark.weekly
def test_refute_hands_a_model_with_classes_to_verify():
    module = Encoder(outputs=3).double().eval()
    T = from_torch(module, N, range(1, N + 1))
    with pytest.raises(ValueError, match="must answer a class from 0 to 2"):
        refute(T, comp)
    found = refute(T, lambda word: int(comp(word)))
    assert found.answer == module(torch.tensor([found.word])).argmax() != found.truth
    assert found.truth == comp(found.word)
