"""`verify` and `refute` on PyTorch models, and the lines of Chapter 14 that no cell runs."""

import re
from copy import deepcopy
from pathlib import Path

import pytest

from notes_lib import comp, from_torch, refute, verify
from notes_tools.site.kernel import read_notebook

torch = pytest.importorskip("torch")
CHAPTER = Path(__file__).parents[2] / "book" / "14-every-word.ipynb"


def test_the_story_goes_from_a_perfect_score_and_a_wrong_word_to_a_proof():
    text = "\n".join(cell.source for cell in read_notebook(CHAPTER).cells)
    [code] = re.findall(r"```python\n(import torch\n.*?)```", text, re.S)
    until_first, rest = code.split("train(model, steps=800)")
    names = {}
    exec(until_first, names)
    model, word = names["model"], names["first"].word
    assert ((model(names["test_words"]) > 0) == names["test_answers"]).all()
    logit = deepcopy(model).double()(torch.tensor([word]))
    assert bool(logit > 0) != (sum(word) > 20)

    exec("train(model, steps=800)" + rest, names)
    assert (names["second"].status, names["second"].covered) == ("correct", 2**41)
    assert f"{2**41:,} words" in text


class Lookup(torch.nn.Module):
    """Comp, but for the one word that `flaw` spells."""

    def __init__(self, flaw):
        super().__init__()
        self.register_buffer("flaw", torch.tensor(flaw))
        self.scale = torch.nn.Parameter(torch.tensor(0.3))

    def forward(self, words):
        places = torch.arange(1, words.shape[1] + 1)
        found = ((words[:, :1] == places) & (words == 1)).any(dim=1)
        return self.scale * ((found != (words == self.flaw).all(dim=1)).float() - 0.5)


def test_an_imported_model_is_proved_when_its_words_are_few():
    assert verify(from_torch(Lookup([0, 0, 0]), 3, [1, 2, 3]), comp).status == "correct"


def test_one_wrong_word_of_the_proof_is_found_in_an_imported_model():
    flaw = (7, 2, 1, 1, 2, 2, 1, 2, 1, 1, 2, 1)
    T = from_torch(Lookup(flaw), 12, range(1, 13))
    assert refute(T, comp).word == verify(T, comp).word == flaw
