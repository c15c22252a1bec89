"""What `verify` says about imported models: floats, words that count, classes and advice."""

import re
from itertools import product

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from notes_lib import Automaton, Questions, from_torch, palindrome, verify


class Encoder(nn.Module):
    """Stock layers that are read at an extra token. The letter 0 is masked as padding."""

    def __init__(self, n, letters, layers=1, outputs=1):
        super().__init__()
        torch.manual_seed(0)
        self.letters, self.places = (
            nn.Embedding(letters + 1, 8),
            nn.Parameter(torch.randn(n + 1, 8)),
        )
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(8, 2, 16, batch_first=True) for _ in range(layers)
        )
        self.out = nn.Linear(8, outputs)

    def forward(self, words):
        words = F.pad(words, (1, 0), value=len(self.letters.weight) - 1)
        x = self.letters(words) + self.places
        for layer in self.layers:
            x = layer(x, src_key_padding_mask=words == 0)
        return self.out(x[:, 0])


def own_answers(module, words):
    with torch.no_grad():
        logits = module.double().eval()(torch.tensor(words))
    answers = logits[:, 0] > 0 if logits.shape[1] == 1 else logits.argmax(1)
    return dict(zip(words, answers.tolist(), strict=True))


@pytest.mark.parametrize(
    ("decide", "letter", "in_reals"),
    [(lambda w: w / 10 >= 0.1, 1, False), (lambda w: (w * 0.7).long() >= 7, 10, False)],
    ids=["comparison", "cast"],
)
@pytest.mark.sample("comparison")
def test_a_verdict_says_that_floats_answer_otherwise(decide, letter, in_reals):
    def module(words):
        return decide(words)[:, 0].float() - 0.5

    T = from_torch(module, 1, [letter])
    assert (T([letter]), bool(module(torch.tensor([[letter]])) > 0)) == (in_reals, not in_reals)
    for answer, status in (in_reals, "correct"), (not in_reals, "wrong"):
        verdict = verify(T, lambda word, answer=answer: answer)
        assert (verdict.status, verdict.floats_differ_on) == (status, (letter,))
        assert f"in float32, the model answered otherwise on ({letter},)" in str(verdict)


@pytest.mark.weekly
def test_a_module_that_only_its_floats_get_wrong():
    n = 18
    weights = torch.tensor([10.0**-i for i in range(n // 2)], dtype=torch.float64)
    weights = torch.cat([weights, -weights.flip(0)]).float()

    def module(words):
        return 1e-9 - (words * weights).cumsum(1)[:, -1].abs().add(1).sub(1)

    verdict = verify(from_torch(module, n, [0, 1]), palindrome)
    word = verdict.floats_differ_on
    assert verdict.status == "correct"
    assert bool(module(torch.tensor([word])) > 0) != palindrome(word)


@pytest.mark.parametrize("n", [6, 8], ids=["4096", "65536"])
@pytest.mark.sample("4096")
def test_two_layers_are_settled_when_the_words_are_few(n):
    module = Encoder(n, letters=4, layers=2)
    T = from_torch(module, n, range(4))
    answers = own_answers(module, list(product(range(4), repeat=n)))
    verdict = verify(T, answers.get)
    assert (verdict.status, verdict.covered, verdict.floats_differ_on) == ("correct", 4**n, None)
    planted = (3, 1, 2, 2, 1, 3, 0, 2)[:n]
    answers[planted] = not answers[planted]
    assert verify(T, answers.get).word == planted


def test_an_undecided_verdict_says_why_and_what_to_try():
    module = Encoder(6, letters=4, layers=2)
    T = from_torch(module, 6, range(4))
    answers = own_answers(module, list(product(range(4), repeat=6)))
    verdict = verify(T, answers.get, max_steps=110_000)
    assert "not pruned, because it has a second attention layer" in str(verdict)
    assert "among 4,096 different words" in str(verdict)
    [advised] = re.findall(r"max_steps=([\d_]+)", str(verdict))
    assert verify(T, answers.get, max_steps=int(advised)) == "correct"


def is_well_formed(word):
    return list(word) == sorted(word, key=lambda c: c == 0)


WELL_FORMED = {
    "function": is_well_formed,
    "automaton": Automaton(
        "letters",
        lambda s, c: "padding" if c == 0 and s != "bad" else s if s == "letters" else "bad",
        lambda s: s != "bad",
    ),
    "questions": Questions(
        lambda ask, n: is_well_formed([ask(i, test=bool) for i in range(1, n + 1)])
    ),
}


def test_only_the_words_that_count_are_judged_and_the_class_is_shown():
    module = Encoder(5, letters=3, outputs=4)
    T = from_torch(module, 5, range(3))
    answers = own_answers(module, list(filter(is_well_formed, product(range(3), repeat=5))))
    for where in WELL_FORMED.values():
        verdict = verify(T, answers.__getitem__, where=where)  # which fails on any other word
        assert str(verdict) == "correct: proved for every word that counts, 63 in all"
    planted = 2, 1, 0, 0, 0
    given = answers[planted]
    answers[planted] = truth = (given + 1) % 4
    verdict = verify(T, answers.__getitem__, where=WELL_FORMED["automaton"], count=True)
    assert (verdict.word, verdict.answer, verdict.truth) == (planted, given, truth)
    assert f"the class {given}, and the task {truth}. It is wrong on exactly 1 of 63" in str(
        verdict
    )
    with pytest.raises(ValueError, match=r"a class from 0 to 3, but on .* it gave 4"):
        verify(T, lambda word: 4)
