"""Batches of words in enclosures, against flint's balls at every step."""

import copy
import doctest
import math
import operator
import runpy
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from flint import acb, arb
from torch import nn

from notes_lib.model.certified import precision
from notes_lib.model.enclosures import Enclosure, require_ieee_arithmetic
from notes_lib.pytorch import (
    ImportedModel,
    batch_operators,
    batches,
    exact_cases,
    from_torch,
    operators,
)
from notes_lib.pytorch.batches import Batches
from notes_lib.pytorch.programs import sources
from notes_lib.words import all_words

zoo = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("test_from_torch.py"))))
seeded_float64 = zoo.seeded_float64
N, D, LETTERS, WORDS = zoo.N, zoo.D, zoo.LETTERS, zoo.WORDS.numpy()[:3]
BITS = 200
MARK = 0.03125  # a number that no model here uses otherwise


def steps_in_balls(T, word):
    """Each step's result on one word, by its number. Steps that only pick an item are left out."""
    numbers = {id(step): k for k, step in enumerate(T.runner.steps)}
    results = {}

    def noting(step, arguments):
        results[numbers[id(step)]] = T.runner.in_balls(step, arguments)
        return results[numbers[id(step)]]

    with precision(BITS), np.errstate(all="ignore"):
        T.runner.run(noting, torch.from_numpy(word[None]), arithmetic=noting)
    return results


def agrees(value, row, balls):
    """Does a step's value, on the word in this row, agree with flint's?"""
    if isinstance(value, list):
        return all(agrees(part, row, own) for part, own in zip(value, balls, strict=True))
    if isinstance(value, batch_operators.Complex):
        real, imag = np.frompyfunc(lambda z: (acb(z).real, acb(z).imag), 1, 2)(balls)
        return agrees(value.real, row, real) and agrees(value.imag, row, imag)
    own = value[row if value.shape[0] > 1 else 0]
    if not isinstance(own, Enclosure):
        return np.array_equal(own, balls.numpy())
    assert own.shape == np.shape(balls)
    entries = zip(own.mid.flat, own.rad.flat, np.ravel(balls), strict=True)
    with precision(BITS):
        return all(entry_agrees(*entry) for entry in entries)


def entry_agrees(mid, rad, ball):
    if math.isinf(mid) and rad == 0:
        return ball == mid
    if not math.isfinite(mid + rad):
        return True
    return ball.is_finite() and not abs(ball - mid) > rad


def assert_every_step_enclosed(T, words=WORDS):
    """Compare all steps but those that follow from a close call."""
    trace = Batches(T).trace(words)
    for row, word in enumerate(words):
        guessed = {k for k, close in trace.close.items() if close[row].any()}
        for k, step in enumerate(T.runner.steps):
            if guessed.intersection(sources(step["arguments"])):
                guessed.add(k)
        for k, balls in steps_in_balls(T, word).items():
            assert k in guessed or agrees(trace.values[k], row, balls), T.runner.steps[k]


def assert_certified(module, radius):
    T = from_torch(module, N, LETTERS)
    assert_every_step_enclosed(T)
    for words in WORDS, WORDS[:1]:
        logits = Batches(T).logits(words)
        assert logits.rad.max() < radius
        for row, word in enumerate(words.tolist()):
            assert agrees(logits, row, T.runner.balls(word, BITS))


def blurred(body, offset):
    """A model whose input to `body` is rounded coarsely, so that errors come near their radii."""
    module = zoo.Classifier(lambda x, words: body(x + MARK - MARK, words))
    program = copy.deepcopy(from_torch(module, N, LETTERS).program)
    marked = [step for step in program["steps"] if step["arguments"].get("other") == MARK]
    assert len(marked) == 2
    for step in marked:
        step["arguments"]["other"] = offset
    return ImportedModel(N, LETTERS, program)


def signs(T, words):
    """1 or 0 for each word whose logit is settled, and otherwise None."""
    logits = Batches(T).logits(np.array(words))[:, 0]
    return np.where(logits.low > 0, 1, np.where(logits.high <= 0, 0, None)).tolist()


def test_every_operator_has_its_counterpart():
    assert set(batch_operators.ARITHMETIC) == set(operators.ARITHMETIC) - {"arange"}


def test_the_example_in_the_docstring():
    assert doctest.testmod(batches) == (0, 4)


@pytest.mark.parametrize(
    "name, operation",
    [("add", operator.add), ("multiply", operator.mul), ("divide", operator.truediv)]
    + [("matmul", operator.matmul)],
)
def test_a_result_of_radius_0_is_exact(name, operation):
    short = [1, -1, 3, 0.5, 2.0**-12, 2.0**26 + 1, 2.0**40, 2.0**53]
    others = [0.1, 1 / 3, float(np.float32(0.1)), 1 + 2.0**-52, 1e-200, 5e-324, 1e300]
    rng, fractions = np.random.default_rng(0), np.frompyfunc(Fraction, 1, 1)
    mids = rng.choice(3 * short + others, (2, 1000, 2, 2))
    rads = abs(mids) * rng.choice([0, 2.0**-70], mids.shape, p=[0.9, 0.1])
    with np.errstate(all="ignore"):
        z = getattr(exact_cases, name)(*map(Enclosure, mids, rads))
    exact = z.rad == 0
    assert exact.sum() > 100
    assert (operation(*(fractions(mids) + fractions(rads)))[exact] == z.mid[exact]).all()


@pytest.mark.parametrize("name", ["_softmax", "amax", "argmax"])
def test_operators_on_rows_hold_at_the_corners_of_wide_enclosures(name):
    rng = np.random.default_rng(0)
    x = Enclosure(rng.normal(0, 2, (200, 3)), 10 ** rng.uniform(-7, 0.5, (200, 3)))
    with np.errstate(all="ignore"):
        y = batch_operators.ARITHMETIC[name](x, dim=-1)
    for sides in all_words([-1, 1], 3):
        corner = torch.from_numpy(x.mid + (1 - 1e-6) * x.rad * sides)
        values = getattr(corner, name.lstrip("_"))(-1).numpy().reshape(200, -1)
        if name == "argmax":
            assert (y.close | (y.values == values)).all() and y.close.mean() < 0.5
        else:
            assert ((y.low <= values) & (values <= y.high)).all()


@pytest.mark.parametrize("name", zoo.STACKS)
@pytest.mark.sample("masks")
def test_stock_layers(name):
    assert_certified(zoo.STACKS[name](), radius=1e-2 if name == "pre-norm" else 1e-4)


@pytest.mark.parametrize("kind, options", zoo.HUGGING_FACE, ids=[k for k, _ in zoo.HUGGING_FACE])
@pytest.mark.weekly
def test_hugging_face_classifiers(kind, options):
    config = transformers.AutoConfig.for_model(kind, **zoo.SMALL | options)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    assert_certified(zoo.scrambled(model).double(), radius=1e-4)


def activations(x, words):
    plain = "ReLU ReLU6 GELU SiLU Mish Tanh Sigmoid LogSigmoid SELU Softsign Hardswish GLU"
    layers = [getattr(nn, name)() for name in plain.split()]
    layers += [nn.GELU("tanh"), nn.LeakyReLU(0.3), nn.ELU(0.7), nn.Softplus(2, 5)]
    layers += [nn.Softmax(1), nn.LogSoftmax(-1)]
    return [layer(3 * x) for layer in layers] + [(30 * x).softmax(-1), (400 * x).log_softmax(1)]


def norms(x, words):
    functional = nn.functional
    return [
        functional.layer_norm(x, [D], eps=0.1),
        functional.layer_norm(x, [N, D]),
        torch.stack([functional.layer_norm(rows, [D], rows[0], rows[1]) for rows in x]),
        functional.rms_norm(x, [D]),
        functional.group_norm(x, N),
    ]


def lone_numbers(x, words):
    first = [rows[0, 0].abs() for rows in x]
    results = [[2**y, y.sum(0), y.cumsum(0), y.sin(), y**2.5] for y in first]
    return torch.stack([torch.stack(row) for row in results])


def rotations(x, words):
    turns = torch.polar(x[..., :4].abs(), x[..., 4:])
    return torch.view_as_real(torch.cat([turns * turns.flip(1), turns * x[..., :4]], 1))


BODIES = [*zoo.BODIES, activations, norms, lone_numbers, rotations]


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.sample("positions", "integers", "moves")
def test_operators(body):
    assert_certified(zoo.Classifier(body), radius=1e-6)


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("offset", [2.0**30, 2.0**42], ids=["narrow", "wide"])
@pytest.mark.sample("narrow-reductions", "narrow-arithmetic", "wide-attentions")
def test_operators_pass_on_the_errors_in_their_inputs(body, offset):
    assert_every_step_enclosed(blurred(body, offset), WORDS[:2])


def test_classes_and_chunks(monkeypatch):
    monkeypatch.setattr(batches, "CHUNK_ENTRIES", 100)
    T = from_torch(nn.Sequential(nn.Embedding(3, 4), nn.Flatten(), nn.Linear(12, 5)), 3, range(3))
    words = np.array(list(all_words(range(3), 3)))
    logits = Batches(T).logits(words)
    assert logits.shape == (27, 5)
    assert logits.rad.max() < 1e-13
    assert all(agrees(logits, k, T.runner.balls(words[k].tolist(), BITS)) for k in range(27))
    assert Batches(T).logits(words[:0]).shape == (0, 5)


EXACT = {
    "count": lambda words: (words == 1).float().sum(1) > 2,
    "equal": lambda words: (words.float() == 0).sum(1) - 2,
    "mean": lambda words: words.float().mean(1) - 0.5,
    "product": lambda words: (words.double() * 0.5).cumsum(1) @ torch.tensor([1, -1, 0.25, 0]),
    "floor": lambda words: (words.double().sum(1) / 2).floor() % 2,
    "first largest": lambda words: words.float().argmax(1) - 1,
    "mask": lambda words: ((1 - words.double()) * -1e300 == -1e300).sum(1) - 2,
}


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.sample("count", "mean", "product")
def test_ties_between_exact_numbers_are_settled(name):
    words = list(all_words([0, 1], 4))
    expected = EXACT[name](torch.tensor(words)) > 0
    assert signs(from_torch(EXACT[name], 4, [0, 1]), words) == expected.tolist()


def nearly(words):
    """A word's first letter, but no longer exactly."""
    return words[:, 0].double().sqrt() ** 2


# Each of these is in doubt, or undefined, just when the first letter is 2.
DOUBTFUL = {
    "comparison": lambda words: (nearly(words) > 2) + 1.0,
    "bool": lambda words: (nearly(words) - 2).bool() + 1.0,
    "floor": lambda words: (nearly(words) / 2).floor() + 1,
    "cast": lambda words: torch.ones(2)[(nearly(words) / 2).long()],
    "argmax": lambda words: torch.stack([nearly(words), 2 + 0.0 * words[:, 0]]).argmax(0) + 1,
    "tie in round": lambda words: (words[:, 0] / 4).round() + 1,
    "division": lambda words: (1 / (words[:, 0] - 2)).tanh() + 2,
    "root": lambda words: ((words[:, 0] - 2).abs() - 0.5).sqrt() * 0 + 1,
    "hidden row": lambda words: (words[:, :1] - 2.0).abs().log().softmax(1) - 0.5,
}


def imported_on_odd_letters(model):
    """Import a model on letters that give no trouble, and then let it read the letter 2."""
    return ImportedModel(2, [1, 2, 3], from_torch(model, 2, [1, 3]).program)


@pytest.mark.parametrize("name", DOUBTFUL)
@pytest.mark.sample("comparison", "cast", "root")
def test_only_the_word_in_doubt_is_unknown(name):
    T = imported_on_odd_letters(DOUBTFUL[name])
    assert signs(T, [[1, 1], [2, 1], [3, 2]]) == [1, None, 1]


def test_a_trace_marks_the_entries_that_are_guesses():
    T = imported_on_odd_letters(lambda words: (words.double().sqrt() ** 2 > 2).sum(1))
    (close,) = Batches(T).trace(np.array([[1, 2], [3, 3]])).close.values()
    assert close.tolist() == [[[False, True]], [[False, False]]]


def test_only_the_word_on_which_the_model_fails_is_unknown():
    T = imported_on_odd_letters(lambda words: torch.ones(2)[(1 - words[:, 0] % 2) * 5])
    words = [[1, 1], [3, 1], [2, 1], [3, 2], [1, 3]]
    assert signs(T, words) == [1, 1, None, 1, 1]
    with pytest.raises(ValueError, match="the model fails in aten.index"):
        Batches(T).trace(np.array(words))


def test_a_lookup_in_a_words_own_integers_does_not_reach_those_of_the_next():
    def model(words):
        rows = (1 - words[:, 0] % 2) * words.numel() + 2 * torch.arange(len(words))
        return nn.functional.embedding(rows, words.reshape(-1, 1)).double()

    assert signs(imported_on_odd_letters(model), [[2, 1], [3, 1]]) == [None, 1]


def test_any_along_no_axes_reduces_none():
    T = imported_on_odd_letters(lambda w: (torch.ops.aten.any.dims(w > 1, []) * w).sum(1) - 3.5)
    words = [[1, 3], [2, 2], [3, 3]]
    assert signs(T, words) == [0, 1, 1]
    assert T.float_outputs(words).tolist() == [-0.5, 0.5, 2.5]


def test_flushing_tiny_floats_to_zero_is_refused():
    try:
        if not torch.set_flush_denormal(True):
            pytest.skip("this processor cannot flush")
        with pytest.raises(ValueError, match=r"set_flush_denormal\(False\)"):
            require_ieee_arithmetic()
    finally:
        torch.set_flush_denormal(False)
    require_ieee_arithmetic()


def test_a_function_may_name_a_variable_that_has_no_value_yet():
    def model(words):
        return words.double().sum(1) - 3 if words.ndim == 2 else later

    assert signs(from_torch(model, 2, [1, 3]), [[3, 1]]) == [1]
    later = None


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.sample("dtype0")
def test_padding_that_sees_nothing_does_not_spoil_the_other_rows(dtype):
    def body(x, words):
        seen = torch.ones(N, N).tril() * (words > 1)[:, None]
        seen[:, -1, -1] = 1
        mask = (1 - seen) * torch.finfo(dtype).min
        for _ in range(2):
            x = nn.functional.layer_norm((x @ x.mT + mask).softmax(-1) @ x + x, [D])
        return x[:, -1]

    T = from_torch(zoo.Classifier(body), N, LETTERS)
    word = [1, 1, 4, 1, 3]
    logits = Batches(T).logits(np.array([word]))
    assert logits.rad.max() < 1e-9
    assert arb(logits.mid.item(), logits.rad.item()).contains(T.runner.ball(word, 2000))
