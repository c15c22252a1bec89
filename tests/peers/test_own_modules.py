"""Modules as a researcher might hand them over, and the way back from Definition 1."""

import copy
import doctest
import pickle
import random
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from notes_lib import (
    MLP,
    OneLayerTransformer,
    comp,
    comp_transformer,
    palindrome_transformer,
    pytorch,
    verify,
)
from notes_lib.model.definition import transformer_output
from notes_lib.model.interface import Undecided
from notes_lib.model.random import random_transformer
from notes_lib.pytorch import from_torch, operators, to_torch
from notes_lib.storage import load_model, save_model
from notes_lib.words import all_words

WORDS = torch.tensor(list(all_words(range(3), 3)))


class Bag(nn.Module):
    """An embedding, any function of its (batch, n, 4) result, and the mean."""

    def __init__(self, middle=lambda x: x, outputs=1):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.middle = nn.Embedding(3, 4), middle
        self.head = nn.Linear(4, outputs)

    def forward(self, words):
        self.seen = self.middle(self.embedding(words))
        return self.head(self.seen.mean(1))


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: m.forward, lambda m: lambda w: m(w)])
def test_a_module_in_training_is_copied_and_left_as_it_was(wrap):
    module = Bag(nn.Sequential(nn.BatchNorm1d(3), nn.Dropout(0.5)), outputs=2)
    module(WORDS).sum().backward()
    before, state = copy.deepcopy(module.state_dict()), torch.get_rng_state()
    T = from_torch(wrap(module), 3, range(3))
    assert module.training and torch.equal(state, torch.get_rng_state())
    assert all(torch.equal(before[name], value) for name, value in module.state_dict().items())
    logits = module.eval()(WORDS).detach()
    module.head.weight.data.neg_()
    assert T.float_outputs(WORDS) == pytest.approx(logits[:, 1] - logits[:, 0], abs=1e-6)
    assert [T(word) for word in WORDS] == logits.argmax(1).bool().tolist()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_short_floats_are_weights_like_any_other(dtype):
    module = Bag(nn.GELU()).to(dtype)
    T, expected = from_torch(module, 3, range(3)), module.double()(WORDS)[:, 0].tolist()
    assert T.float_outputs(WORDS) == pytest.approx(expected, abs=1e-6)
    assert float(T.runner.ball(WORDS[5].tolist(), 64)) == pytest.approx(expected[5], abs=1e-14)


def test_the_answer_is_that_of_the_real_numbers():
    one, hair = torch.tensor(1.0), torch.tensor(1e-30)

    def model(words):
        return words[:, 0] * (one + hair) - words[:, 1]

    assert model(torch.tensor([[1, 1]])) == 0
    assert from_torch(model, 2, [0, 1])([1, 1]) is True


def test_attention_divides_by_the_true_square_root():
    def model(words):
        x = words.double().view(-1, 1, 3, 1).expand(-1, -1, -1, 2)
        weights = (x @ x.mT / 2**0.5).softmax(-1)  # the float is above the root
        return (F.scaled_dot_product_attention(x, x, x) - weights @ x)[:, 0, 0, 0]

    assert Fraction(2**0.5) ** 2 > 2
    assert from_torch(model, 3, [0, 1])([1, 0, 0]) is True


def test_what_no_precision_settles_is_an_error():
    def model(words):
        x = words.double()
        tie, undefined = x[:, 0] / 3 * 3 - x[:, 0], (1 - x[:, 1]).log().sign() + 2
        decision = (x[:, 2] / 3 * 3 > 1).double()
        return tie + (x[:, 1] > 0) * undefined + decision

    T = from_torch(model, 3, range(3))
    assert T("000") is False and T("002") is True
    for word, cause in {"100": "logit is", "020": "undefined", "001": "compares"}.items():
        with pytest.raises(Undecided, match=cause):
            T(word)


def test_tied_places_do_not_hinder_max_pooling():
    module = Bag(lambda x: x.exp().max(1, keepdim=True).values)
    assert from_torch(module, 3, range(3))("111") == bool(module(torch.ones(1, 3).long()) > 0)


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        return x + self.calls.add_(1)


@pytest.mark.parametrize(
    "middle, cause",
    [
        (lambda x: x if x.sum() > 0 else -x, "branches on the value of a tensor"),
        (lambda x: x * x.max().item(), "a Python number from a tensor's values"),
        (lambda x: x + x[x > 0].sum(), "makes a size"),
        (lambda x: torch.tensor(np.tanh(x.numpy())), "cannot be traced"),
        (lambda x: x.abs().lgamma(), "aten.lgamma is not known"),
        (lambda x: x.sort(1).values, "aten.sort is not known"),
        (lambda x: x.view(torch.int32).float(), "aten.view is not known"),
        (lambda x: x + x.sum(dtype=torch.int64), "aten.sum from floats to dtype=int64"),
        (lambda x: x.logical_not().float(), "aten.logical_not on floats"),
        (lambda x: x.index_put([torch.tensor([0])], x[0], True), "accumulate=True"),
        (lambda x: F.avg_pool1d(x, 3, 1, 1), "avg_pool.d is not known"),
        (lambda x: F.dropout(x, 0.5), "aten.(native_dropout|bernoulli) is not known"),
        (lambda x: F.scaled_dot_product_attention(x, x, x, dropout_p=0.1), "dropout_p=0.1"),
        (lambda x: x + random.random(), "it is random"),
        (lambda x: x - x.mean(0) / 2, "depends on the other words in its batch"),
        (nn.TransformerEncoderLayer(4, 1, 4), "batch_first=True"),
        (lambda x: x + torch.arange(50.0)[: x.size(0), None, None], "its place in the batch"),
        (lambda x: x / len(x) * 9, "the batch's size"),
        (lambda x: x + 9 * torch.compiler.is_compiling(), "another path when traced"),
        (Counting(), "changes model.middle.calls as it runs"),
    ],
)
def test_what_cannot_be_certified_is_refused_by_name(middle, cause, capfd):
    with pytest.raises(ValueError, match=cause):
        from_torch(Bag(middle), 3, range(3))
    assert capfd.readouterr() == ("", "")


def test_a_module_that_cannot_be_copied_is_not_trained_by_the_trials():
    models = {"best": Bag(nn.BatchNorm1d(3))}
    with pytest.raises(ValueError, match=r"^a BatchNorm1d is in training mode.*\.eval\(\)"):
        from_torch(lambda words: models["best"](words), 3, range(3))
    assert models["best"].middle.num_batches_tracked == 0
    logits = models["best"].eval()(WORDS).detach()[:, 0]
    T = from_torch(lambda words: models["best"](words), 3, range(3))
    assert T.float_outputs(WORDS) == pytest.approx(logits, abs=1e-6)


def test_tensors_serve_as_an_alphabet_and_as_one_answer():
    T = from_torch(lambda words: words[:, 0] - 0.5, 2, torch.arange(3))
    assert verify(T, lambda word: torch.tensor(word)[0] > 0).covered == 9
    with pytest.raises(ValueError, match="must answer True or False"):
        verify(T, lambda word: torch.tensor(word) > 0)


def test_a_new_argument_of_a_known_operator_is_refused():
    with pytest.raises(ValueError, match="aten.relu with leak is not known"):
        operators.require_known("relu", {"self": None, "leak": 0.1}, on_integers=False)


def diverged():
    module = Bag()
    module.head.bias.data[0] = torch.nan
    return module


@pytest.mark.parametrize(
    "make, n, alphabet, cause",
    [
        (Bag, 3, range(1, 4), "letter 3.*embedding model.embedding has the rows 0 to 2"),
        (Bag, 3, [0, -1, 1], "letter -1"),
        (Bag, 3, "ab", "give the token ids"),
        (Bag, 3, [0, 10**5000], "cannot hold the letter about"),
        (Bag, 10**9, range(3), "letters in a word; the limit is 2,048"),
        (lambda: Bag, 3, range(3), "must be an instance, as in Bag"),
        (lambda: Bag().state_dict(), 3, range(3), "must be a torch.nn.Module or a function"),
        (lambda: Bag().embedding, 3, range(3), r"one for each class.*shape \(1, 3, 4\)"),
        (lambda: lambda words: (words[:, 0], words), 3, range(3), "it gives tuple"),
        (lambda: nn.Sequential(Bag(), nn.Sigmoid()), 3, range(3), "gives a probability"),
        (lambda: nn.Embedding(10**6, 10**4, device="meta"), 3, range(3), "10,000,000,000 weights"),
        (lambda: Bag().to("meta"), 3, range(3), "meta device"),
        (lambda: Bag(nn.LazyLinear(4)), 3, range(3), "lazy layers"),
        (
            lambda: Bag(lambda x: (x @ x.mT).exp().sin().cos() ** 2 / 3 % 2 * 5 @ x + 1 / 7),
            2048,
            [0],
            "",
        ),
        (diverged, 3, range(3), "head.bias contains NaN"),
    ],
)
def test_bad_arguments_name_their_cause(make, n, alphabet, cause):
    with pytest.raises(ValueError, match=cause or "values to compute for each word; the limit"):
        from_torch(make(), n, alphabet)


def test_an_imported_model_copies_pickles_and_saves(tmp_path):
    T = from_torch(Bag(lambda x: x.masked_fill(x > 1, -torch.inf).exp()), 3, [2, 0, 1])
    save_model(T, tmp_path / "T.json")
    for twin in copy.deepcopy(T), pickle.loads(pickle.dumps(T)), load_model(tmp_path / "T.json"):
        assert twin.float_outputs(WORDS).tolist() == T.float_outputs(WORDS).tolist()
        assert [twin(word) for word in WORDS] == (T.float_outputs(WORDS) > 0).tolist()
    assert T.float_outputs([]).shape == (0,)
    with pytest.raises(ValueError, match="letter 3 at position 2"):
        T.float_outputs(np.array([[0, 3, 0]]))
    text = (tmp_path / "T.json").read_text()
    (tmp_path / "T.json").write_text(text.replace("exp.default", "from_file.default"))
    with pytest.raises(ValueError, match="aten.from_file is not known"):
        load_model(tmp_path / "T.json")


def test_an_imported_model_stored_by_version_1_still_opens():
    T = load_model(Path(__file__).parents[1] / "model" / "stored" / "1" / "imported.json")
    assert [T(word) for word in WORDS] == [comp(word + 1) for word in WORDS]


@pytest.mark.parametrize("alphabet", [range(3), [7, -2, 0], "abc"])
@pytest.mark.parametrize("widths", [[], [4, 3]])
def test_definition_1_as_a_module(alphabet, widths):
    T = random_transformer(3, alphabet, 3, widths, seed=3)
    words = list(all_words(alphabet, 3))
    outputs = to_torch(T)(WORDS if alphabet == "abc" else torch.tensor(words))
    h, K, Q = (weights.astype(float) for weights in (T.h, T.K, T.Q))

    def E(i, c):
        return T.encode(i, c).astype(float)

    expected = [transformer_output(word, E, h, K, Q, T.mlp.layers) for word in words]
    assert outputs.tolist() == pytest.approx(expected, abs=1e-13)


def test_there_and_back_again():
    T = from_torch(to_torch(comp_transformer(3)), 3, range(1, 4))
    assert [T(word + 1) for word in WORDS] == [comp(word + 1) for word in WORDS]


def test_the_module_trains():
    module = to_torch(random_transformer(3, range(3), 2, [8]))
    module(WORDS).sum().backward()
    assert all(parameter.grad.any() for parameter in module.parameters())


def test_float32_loses_palindromes_and_says_so():
    with pytest.warns(UserWarning, match="rounded to torch.float32"):
        module = to_torch(palindrome_transformer(30), torch.float32)
    halves = torch.tensor(np.random.default_rng(0).integers(2, size=(500, 15)))
    assert (module(torch.cat([halves, halves.flip(1)], 1)) > 0).float().mean() < 0.5


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: to_torch(Bag()), "must be a OneLayerTransformer"),
        (lambda: to_torch(comp_transformer(3), "float32"), "such as torch.float32"),
        (lambda: to_torch(comp_transformer(20_000)), "the limit is 4,194,304"),
        (lambda: to_torch(comp_transformer(3))(WORDS), "letter 0 is not in the alphabet"),
        (lambda: to_torch(comp_transformer(2))(WORDS), r"need \(batch, 2\)"),
        (
            lambda: to_torch(OneLayerTransformer(1, [0], [[[10**400]]], mlp=MLP([([[1]], [0])]))),
            "large",
        ),
    ],
)
def test_a_bad_export_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_without_torch_the_error_names_the_extra():
    script = "import sys; sys.modules['torch'] = None; import notes_lib.pytorch as p\n"
    run = subprocess.run(
        [sys.executable, "-c", script + "p.from_torch(len, 1, [0])"], capture_output=True, text=True
    )
    assert 'pip install ".[torch]"' in run.stderr


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "own-model.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    assert doctest.testmod(pytorch).failed == 0
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["T"]([2, 1, 3, 4]) == (names["T"].float_outputs([[2, 1, 3, 4]])[0] > 0)
