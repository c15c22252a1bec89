"""An import agrees with the module as it runs under eval() and no_grad(), or is refused."""

import cProfile
import sys
from contextlib import suppress

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from flint import arb
from torch import nn
from torch.compiler import is_exporting

from notes_lib.model.interface import Undecided
from notes_lib.pytorch import from_torch, operators
from notes_lib.pytorch.trial_words import trial_words
from notes_lib.words import all_words

pytestmark = pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")


class Net(nn.Module):
    """Letters and positions, then `body(x, words)`, then a linear head on the mean."""

    def __init__(self, body=lambda x, words: x, n=3, letters=3, outputs=1):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.positions = nn.Embedding(letters, 4), nn.Parameter(torch.randn(n, 4))
        self.body, self.head = body, nn.Linear(4, outputs)

    def forward(self, words):
        return self.head(self.body(self.embedding(words) + self.positions, words).mean(1))


class Padded(nn.Module):
    """A stock encoder that masks the letter `pad`, behind a CLS token if it has one."""

    def __init__(self, pad, cls=True, pool=lambda x: x.mean(1), **options):
        super().__init__()
        layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.stack = nn.TransformerEncoder(layer, 1, **options)
        self.pad, self.cls, self.pool = pad, cls, pool

    def forward(self, x, words):
        hidden = words == self.pad
        if self.cls:
            x, hidden = F.pad(x, (0, 0, 1, 0), value=0.5), F.pad(hidden, (1, 0))
        return self.pool(self.stack(x, src_key_padding_mask=hidden))[:, None]


def assert_agrees(model, n=3, letters=3):
    T = from_torch(model, n, range(letters))
    words = torch.tensor(list(all_words(range(letters), n)))
    own = model.eval() if isinstance(model, nn.Module) else model
    with torch.no_grad():
        expected = [own(word[None]).item() for word in words]
    assert T.float_outputs(words) == pytest.approx(expected, abs=1e-5)
    balls = [T.runner.ball(word, 64) for word in words[::5].tolist()]
    assert list(map(float, balls)) == pytest.approx(expected[::5], abs=1e-5)


@pytest.fixture
def no_fast_path():
    torch.backends.mha.set_fastpath_enabled(False)
    yield
    torch.backends.mha.set_fastpath_enabled(True)


@pytest.mark.parametrize("n, letters, pad", [(3, 6, 0), (12, 5000, 1234)], ids=["few", "many"])
@pytest.mark.sample("many")
def test_a_stack_that_zeroes_its_padding_is_refused(n, letters, pad):
    with pytest.raises(ValueError, match="rounding cannot explain.*enable_nested_tensor=False"):
        from_torch(Net(Padded(pad), n, letters), n, range(letters))


@pytest.mark.parametrize(
    "options", [{"enable_nested_tensor": False}, {"pool": lambda x: x[:, 0]}], ids=["told", "cls"]
)
@pytest.mark.sample("told")
def test_a_stack_that_keeps_or_never_reads_its_padding_agrees(options):
    assert_agrees(Net(Padded(0, **options), letters=6), letters=6)


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.sample("False")
def test_a_stack_that_is_undefined_on_padding_alone_is_refused(nested):
    with pytest.raises(ValueError, match=r"set_fastpath_enabled\(False\)"):
        from_torch(Net(Padded(0, cls=False, enable_nested_tensor=nested)), 3, range(3))


@pytest.mark.weekly
def test_any_stack_agrees_without_the_fast_path(no_fast_path):
    assert_agrees(Net(Padded(0, cls=False)))


def untraced(trigger, size):
    """A body that adds `size` on some words, in a way that the exporter cannot see."""

    def body(x, words):
        if type(x) is not torch.Tensor:
            return x
        return x + size * torch.tensor(list(map(trigger, words.tolist())))[:, None, None]

    return body


TRIGGERS = {
    "constant": lambda word: word == [17] * 10,
    "suffix": lambda word: word[3:] == [0] * 7 and word[2] != 0,
    "prefix": lambda word: word[:4] == [29] * 4 and word[4] != 29,
    "last letter": lambda word: word[-1] == 13 and len(set(word)) > 3,
    "planted": lambda word: word.count(word[0]) == 9 and word[6] != word[0],
    "sorted": lambda word: word == sorted(word) and len(set(word)) > 6,
    "mirrored": lambda word: word == word[::-1] and len(set(word)) > 3,
}


@pytest.mark.parametrize("name", TRIGGERS)
@pytest.mark.sample("suffix")
def test_a_small_disagreement_on_rare_words_is_refused(name):
    with pytest.raises(ValueError, match="rounding cannot explain"):
        from_torch(Net(untraced(TRIGGERS[name], 1e-3), 10, 30), 10, range(30))


@pytest.mark.parametrize(
    "dtype, size",
    [(torch.float64, 1e-11), (torch.float32, 1e-4), (torch.float16, 0.05), (torch.bfloat16, 0.5)],
    ids=str,
)
@pytest.mark.sample("float64")
def test_finer_floats_explain_less(dtype, size):
    def body(x, words):
        return x + size * (type(x) is torch.Tensor and words.tolist() == [[2, 0, 1]])

    with pytest.raises(ValueError, match=r"on \[2, 0, 1\] the model gives"):
        from_torch(Net(body).to(dtype), 3, range(3))


def test_the_trial_words_are_distinct_and_within_the_alphabet():
    runner = from_torch(lambda words: (words == 40).sum(1) - 1, 1, [40]).runner
    for n, alphabet in (1, range(0, 10**12, 5)), (2, range(50)), (11, [40, -3]), (300, [7, 40, 9]):
        words = trial_words(n, alphabet, runner)
        assert len(set(words)) == 1024 and (40,) * n in words
        assert all(len(word) == n and all(x in alphabet for x in word) for word in words)


class Sharp(nn.Module):
    def __init__(self, sharpness):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.layer.self_attn.in_proj_weight.data[:8] *= sharpness

    def forward(self, x, words):
        return self.layer(x)


@pytest.mark.parametrize("sharpness", [1, 10, 100])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
@pytest.mark.sample("bfloat16-100")
def test_honest_rounding_is_no_reason_to_refuse(dtype, sharpness):
    model = Net(Sharp(sharpness), 6).to(dtype).eval()
    T = from_torch(model, 6, range(3))
    word = [0, 1, 2, 2, 1, 0]
    expected = model.double()(torch.tensor([word])).item()
    assert float(T.runner.ball(word, 128)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
@pytest.mark.sample("float32")
def test_a_comparison_that_rounding_decides_is_imported(dtype):
    def model(words):
        return (words[:, 0].to(dtype) / 10 >= 0.1).to(dtype) - 0.5

    assert model(torch.tensor([[1]])) > 0
    assert from_torch(model, 1, range(3))([1]) is False  # the float 0.1 is above a tenth


def assigns_data(x, words):
    x.data = x.masked_fill(words[..., None] == 99, -30.0)  # no trial word could show it
    return x


def asks_if_compiling(x, words):
    return x if torch.compiler.is_compiling() else x + (words[..., None] == 99)


def asks_if_exporting(x, words):
    return x if is_exporting() else x + (words[..., None] == 99)


def hides_a_branch(x, words):
    with suppress(Exception):
        return -x if words.sum() == 99 else x
    return x


def hides_numpy(x, words):
    with suppress(Exception):
        np.asarray(x)[words.numpy() == 99] = 0
    return x


class Clipping(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(4))

    def forward(self, x, words):
        self.gain.data.clamp_(max=0.5)
        return x * self.gain


@pytest.mark.parametrize(
    "body, cause",
    [
        (assigns_data, r"assigns to a tensor's \.data"),
        (asks_if_compiling, r"calls is_compiling\(\) in asks_if_compiling"),
        (asks_if_exporting, r"calls is_exporting\(\)"),
        (hides_a_branch, "branches on the value of a tensor"),
        (hides_numpy, "into a NumPy array"),
        (Clipping(), "changes model.body.gain as it runs"),
    ],
)
def test_what_the_export_would_drop_is_refused_by_name(body, cause):
    with pytest.raises(ValueError, match=cause):
        from_torch(Net(body), 3, range(3))


def test_edits_through_another_name_are_kept():
    def body(x, words):
        x.data[:, 0].mul_(2)
        x.detach()[:, 1] += 1
        F.dropout(x, 0.5, training=False).sub_(x.data.flip(1))
        torch.dropout(x, 0.0, train=True).tanh_()
        return x * (2 + torch.jit.is_tracing())

    assert_agrees(Net(body))


@pytest.mark.weekly
def test_a_profiler_outlasts_an_import():
    with cProfile.Profile() as profiler:
        with pytest.raises(ValueError, match="is_compiling"):
            from_torch(Net(asks_if_compiling), 3, range(3))
        assert sys.version_info >= (3, 12) or sys.getprofile() is profiler


def test_a_hook_that_calls_numpy_gets_a_remedy_that_works():
    model, seen = Net(), []
    hook = model.head.register_forward_hook(lambda _, x, y: seen.append(y.detach().numpy()))
    with pytest.raises(ValueError, match="remove the hook"):
        from_torch(model, 3, range(3))
    hook.remove()
    model.head.register_forward_hook(lambda _, x, y: -y)
    assert_agrees(model)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("part", ["whole", "head"])
@pytest.mark.sample("whole")
def test_a_scripted_module_gets_a_remedy(part):
    model = nn.Sequential(nn.Embedding(3, 4), nn.Flatten(), nn.Linear(12, 1))
    if part == "whole":
        model = torch.jit.script(model)
    else:
        model[2] = torch.jit.script(model[2])
    with pytest.raises(ValueError, match="as it was before torch.jit.script"):
        from_torch(model, 3, range(3))


ONE_SIGN = {
    "log_softmax": (lambda y: y.log_softmax(-1)[:, 1], "logarithm of a probability"),
    "logsigmoid": (lambda y: F.logsigmoid(y[:, :1]), "logarithm of a probability"),
    "log of softmax": (lambda y: y.softmax(-1).log()[:, 1:], "logarithm of a probability"),
    "slice": (lambda y: y.softmax(-1)[:, 1:].double(), "a probability"),
    "in place": (lambda y: y[:, :1].clone().sigmoid_(), "a probability"),
    "unbind": (lambda y: y.softmax(-1).unbind(1)[1], "a probability"),
    "percent": (lambda y: 100 * y.sigmoid().mean(1), "always positive"),
    "exp": (lambda y: y.log_softmax(-1).exp()[:, 1], "always positive"),
    "softplus": (lambda y: -F.softplus(y[:, 0]), "never positive"),
}


@pytest.mark.parametrize("name", ONE_SIGN)
@pytest.mark.sample("log_softmax", "logsigmoid", "slice")
def test_an_output_of_one_sign_is_refused(name):
    ending, cause = ONE_SIGN[name]
    model = Net(outputs=2)
    with pytest.raises(ValueError, match=cause):
        from_torch(lambda words: ending(model(words)), 3, range(3))


def shifted_in_place(y):
    probabilities = y.softmax(-1)
    probabilities[:, 1] -= 0.5
    return probabilities[:, 1]


BOTH_SIGNS = {
    "softmax": lambda y: y.softmax(-1),
    "log_softmax": lambda y: y.log_softmax(-1),
    "threshold": lambda y: y.softmax(-1)[:, 1] - 0.5,
    "in place": shifted_in_place,
    "whole part": lambda y: (2 * y.softmax(-1)[:, 1]).long(),
}


@pytest.mark.parametrize("name", BOTH_SIGNS)
@pytest.mark.sample("log_softmax", "in place")
def test_probabilities_that_are_compared_are_imported(name):
    def logits(words):
        return torch.stack([words[:, 0] + 0.5, words[:, 1] * 1.0], 1)

    T = from_torch(lambda words: BOTH_SIGNS[name](logits(words)), 2, range(3))
    assert all(T(word) == (word[1] > word[0]) for word in all_words(range(3), 2))


def test_assignments_to_open_slices():
    def body(x, words):
        shifted, turned = torch.zeros(len(x), 3, 4), torch.empty_like(x)
        shifted[:, 1:] = x[:, :-1]
        shifted[:, -1:] *= 2
        shifted[:, -9:-2] = x[:, 1:2]
        shifted[:, 2:1] = x[:, :0]
        shifted[:, -1, -1] = x[:, 0, 0]
        cos, sin = torch.arange(3.0).cos()[:, None], torch.arange(3.0).sin()[:, None]
        turned[..., 0::2] = x[..., 0::2] * cos - x[..., 1::2] * sin
        turned[..., 1::2] = x[..., 0::2] * sin + x[..., 1::2] * cos
        return shifted * turned

    assert_agrees(Net(body))


@pytest.mark.parametrize("size", [2, 64])
@pytest.mark.parametrize("entry", ["nan", "inf"])
def test_zero_times_an_undefined_entry_is_undefined(size, entry):
    zeros, other = (operators.as_balls(np.full((size, size), x)) for x in (0, 1))
    other[1, 0] = arb(entry)
    multiply, is_finite = operators.ARITHMETIC["mm"], np.vectorize(arb.is_finite)
    assert is_finite(multiply(zeros, other)).tolist() == is_finite(zeros @ other).tolist()
    assert is_finite(multiply(other, zeros)).tolist() == is_finite(other @ zeros).tolist()
    assert not multiply(zeros, other)[0, 0].is_finite()


def test_an_undefined_value_reaches_the_answer_through_a_zero_matrix():
    def model(words):
        logarithms = (words - 1.0).log()[..., None].expand(-1, 64, 64)
        return (torch.zeros(64, 64) @ logarithms).sum((1, 2)) + 1

    T = from_torch(model, 1, [0, 2])
    assert T([2]) is True
    with pytest.raises(Undecided, match="undefined"):
        T([0])


def test_a_module_that_is_a_keyword_only_default_is_copied():
    module = nn.Sequential(nn.Embedding(3, 4), nn.Dropout(0.5), nn.Flatten(), nn.Linear(12, 1))
    T = from_torch(lambda words, *, net=module: net(words), 3, range(3))
    assert module.training
    expected = module.eval()(torch.tensor([[2, 0, 1]])).item()
    assert T.float_outputs([[2, 0, 1]]) == pytest.approx([expected], abs=1e-6)
