"""Modules with three logits or more, whose answer is a class."""

import copy
import pickle

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from notes_lib import verify
from notes_lib.model.interface import Undecided
from notes_lib.pytorch import ImportedModel, from_torch
from notes_lib.storage import load_model, save_model
from notes_lib.words import all_words

WORDS = torch.tensor(list(all_words(range(3), 3)))


def classifier(classes, *ending):
    torch.manual_seed(1)
    layers = [nn.Embedding(3, 4), nn.Flatten(), nn.Linear(12, 8), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(8, classes, bias=False), *ending).double()


@pytest.mark.parametrize("ending", [nn.Identity(), nn.Softmax(-1), nn.LogSoftmax(-1)], ids=str)
@pytest.mark.sample("LogSoftmax")
def test_the_class_is_that_of_the_largest_logit(ending):
    module = classifier(5, ending)
    T, logits = from_torch(module, 3, range(3)), module(WORDS).detach()
    answers = [T(word) for word in WORDS]
    assert T.classes == 5 and "classes=5" in repr(T)
    assert answers == logits.argmax(1).tolist() and len(set(answers)) > 2
    assert {type(answer) for answer in answers} == {int}
    assert T.float_outputs(WORDS) == pytest.approx(logits.numpy(), abs=1e-13)
    assert T.float_outputs([]).shape == (0, 5)


@pytest.mark.parametrize("logits", [1, 2])
def test_one_logit_or_two_give_two_classes(logits):
    T = from_torch(classifier(logits), 3, range(3), classes=2)
    assert T.classes == 2 and type(T("012")) is bool
    assert T.float_outputs(WORDS).shape == (27,)


def test_an_exact_tie_goes_to_the_first_class():
    def counts(words):
        return F.one_hot(words, 4).sum(1).float().masked_fill(torch.arange(4) == 3, -torch.inf)

    T = from_torch(counts, 3, range(3))
    assert [T(word) for word in WORDS] == counts(WORDS).argmax(1).tolist()


def test_a_class_that_no_precision_settles_is_an_error():
    def model(words):
        x = words.double()
        return torch.stack([x[:, 0] / 3 * 3, x[:, 0], (x[:, 1] * 5 - 1).log()], 1)

    T = from_torch(model, 2, range(3))
    assert T("11") == 2  # only the winner has to be told from the others
    for word, cause in {"21": "largest of several numbers near 2", "00": "undefined"}.items():
        with pytest.raises(Undecided, match=cause):
            T(word)


def test_classes_are_copied_pickled_and_saved(tmp_path):
    T = from_torch(classifier(4), 3, range(3))
    save_model(T, tmp_path / "T.json")
    for twin in copy.deepcopy(T), pickle.loads(pickle.dumps(T)), load_model(tmp_path / "T.json"):
        assert twin.classes == 4
        assert [twin(word) for word in WORDS] == [T(word) for word in WORDS]
        assert twin.float_outputs(WORDS).tolist() == T.float_outputs(WORDS).tolist()
    with pytest.raises(AttributeError, match="classes cannot be changed"):
        T.classes = 2
    cut_short = T.program | {"steps": T.program["steps"][:2]}
    with pytest.raises(ValueError, match="no word's logits"):
        ImportedModel(3, range(3), cut_short)


PER_POSITION = {
    "fixed length": lambda words: words * torch.tensor([1.0, 2, 3]),
    "with a CLS token": lambda words: F.pad(words * 1.0, (1, 0)),
}


@pytest.mark.parametrize("name", PER_POSITION)
def test_a_logit_for_each_position_is_a_class_only_on_request(name):
    model = PER_POSITION[name]
    count = model(WORDS).shape[1]
    with pytest.raises(ValueError, match=f"one for each position.*classes={count}"):
        from_torch(model, 3, range(3))
    T = from_torch(model, 3, range(3), classes=count)
    assert [T(word) for word in WORDS] == model(WORDS).argmax(1).tolist()


@pytest.mark.parametrize(
    "module, classes, cause",
    [
        (classifier(4), 5, "classes is 5, but the model's logits tell 4 classes apart"),
        (classifier(4), "4", "the number of classes"),
        (classifier(4, nn.Softmax(0)), None, "other words in its batch"),
    ],
    ids=["count", "type", "axis"],
)
def test_a_slip_about_classes_names_its_cause(module, classes, cause):
    with pytest.raises(ValueError, match=cause):
        from_torch(module, 3, range(3), classes)


def test_a_disagreement_in_any_logit_is_refused():
    def model(words):
        return torch.eye(4)[words].sum(1) + torch.eye(4)[3] * (type(words) is torch.Tensor) / 100

    with pytest.raises(ValueError, match="gives 0.01, but its trace 0,"):
        from_torch(model, 3, range(3))


@pytest.mark.parametrize("form", [bool, torch.tensor])
def test_a_task_of_yes_or_no_is_refused_for_three_classes(form):
    T = from_torch(lambda words: F.one_hot(words[:, 0], 3).double(), 2, range(3))
    assert verify(T, lambda word: torch.tensor(word[0])) == "correct"
    with pytest.raises(ValueError, match="a class from 0 to 2, but on .* it gave .*False"):
        verify(T, lambda word: form(word[0] == 1))
