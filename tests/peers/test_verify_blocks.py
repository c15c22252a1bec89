"""`verify` on every kind of imported block, against PyTorch in float64 on all words."""

import random
from itertools import product
from statistics import mode

import numpy as np
import pytest
import torch

from notes_lib import Questions, verify
from notes_lib.pytorch import from_torch
from notes_lib.verification.hunting import Hunt

from ..verification.audit import audited, check_exact_counts
from ..verification.random_tasks import (
    asking_as_little_as_possible,
    random_automaton,
    random_questions,
)
from . import block_zoo as zoo
from .block_zoo import LETTERS, N

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WORDS = list(product(LETTERS, repeat=N))
CLEAR = 1e-4  # far above rounding, even where Hugging Face's models drop to float32


def model_and_answers(name, outputs):
    """The first of the builder's models whose answers are mixed, and all clear in floats."""
    for seed in range(200):
        module = zoo.build(name, seed, outputs)
        with torch.no_grad():
            logits = module(torch.tensor(WORDS)).reshape(len(WORDS), -1).numpy()
        if logits.shape[1] == 1:
            logits = np.hstack([np.zeros_like(logits), logits])
        answers = logits.argmax(axis=1)
        leads = np.diff(np.sort(logits))[:, -1]
        if leads.min() > CLEAR and np.bincount(answers).max() < 0.9 * len(WORDS):
            return from_torch(module, N, LETTERS), dict(zip(WORDS, answers.tolist(), strict=True))
    pytest.fail("no model gives mixed answers")


@pytest.mark.parametrize("outputs", [2, 3])
@pytest.mark.parametrize("name", zoo.BLOCKS)
@pytest.mark.sample("stock padding-2", "swiglu-3")
def test_verdicts_agree_with_pytorch(name, outputs, monkeypatch):
    T, answers = model_and_answers(name, outputs)
    rng = random.Random(name)
    monkeypatch.setattr(Hunt, "look", lambda hunt: None)  # it would find a fault before the bound
    order = rng.sample(range(1, N + 1), N)
    fault = rng.choice(WORDS)
    faulty = answers | {fault: (answers[fault] + 1) % T.classes}
    makers = rng.sample([random_automaton, random_questions], 2)
    unrelated = makers[0](rng, N, LETTERS, T.classes)
    commonest = mode(answers.values())
    with audited(answers) as boxes:
        proved = verify(T, asking_as_little_as_possible(answers, order))
        refuted = verify(T, asking_as_little_as_possible(faulty, order))
        for task in unrelated, Questions(lambda ask, n: commonest):
            check_exact_counts(verify(T, task, count=True), answers, task)
    assert (proved.status, proved.covered) == ("correct", len(WORDS))
    assert (refuted.status, refuted.word) == ("wrong", fault)
    assert (refuted.answer, refuted.truth) == (answers[fault], faulty[fault])
    assert boxes["right"] > 0 and boxes["wrong"] > 0

    # Left as it is, the search tries boxes as small as these word by word.
    unrelated = makers[1](rng, N, LETTERS, T.classes)
    check_exact_counts(verify(T, unrelated, count=True), answers, unrelated)
