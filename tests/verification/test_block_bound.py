"""The bound for blocks against brute force in flint, on random boxes of random blocks.

`verify` tries small boxes word by word, which would hide the bound, so these tests call it. Each
line and plane is checked on every word, since the slack of one step can hide a fault in another.
"""

from collections import Counter

import numpy as np
import pytest

from notes_lib.model.block import Affine, Block, NotABlock
from notes_lib.model.certified import precision
from notes_lib.model.enclosures import Enclosure
from notes_lib.verification.blocks import backwards, bound, stages
from notes_lib.verification.blocks.rounded import RoundedBlock
from notes_lib.verification.boxes import boxes_of
from notes_lib.verification.budget import Budget
from notes_lib.verification.parts import Case, one_of

from .random_blocks import BITS, LAYOUTS, RandomBlock, leads_of, reals
from .random_cases import KINDS, random_case, words_in

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def in_many_bits():
    with precision(BITS):
        yield


@pytest.fixture
def seen(monkeypatch):
    """What the latest call of `examine` worked with: its `Backwards`, with each stage's `Input`."""
    seen = {}

    class Watched(backwards.Backwards):
        def __init__(self, *arguments):
            seen.update(backwards=self, inputs=[])
            super().__init__(*arguments)

    def trapped(stage, input, samples):
        seen["inputs"].append(input)
        return stages.trapped(stage, input, samples)

    monkeypatch.setattr(bound, "Backwards", Watched)
    monkeypatch.setattr(backwards, "trapped", trapped)
    return seen


def choose_by_noise(monkeypatch, rng):
    """Replace each k, axis and slope by noise: some near the floats' choice, and some wild."""
    main_axes, slope = stages._main_axes, stages._slope

    def noisy_axes(samples):
        axes = main_axes(samples)
        noise = rng.uniform(-1, 1, axes.shape)
        turned = np.linalg.qr(axes + 0.3 * noise).Q
        skewed = axes + noise * 1e-3
        stretched = axes * rng.uniform(0.996, 1.004, (*axes.shape[:2], 1))
        choices = [skewed, skewed, stretched, stretched, turned, -turned, axes * 0.3, noise]
        return choices[rng.integers(len(choices))]

    def noisy_slope(x, y):
        return np.clip(slope(x, y) + rng.choice([0.01, 3]) * rng.normal(size=x[0].shape), -2, 2)

    class NoisyHeads(bound.Heads):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            spread = rng.choice([1e-3, 1, 1e30, np.nan], p=[0.4, 0.4, 0.1, 0.1])
            self.samples = self.samples * rng.normal(1, spread, self.samples.shape)
            self.rounds = rng.choice([0, 0, 1, 3])

    monkeypatch.setattr(stages, "_main_axes", noisy_axes)
    monkeypatch.setattr(stages, "_slope", noisy_slope)
    monkeypatch.setattr(bound, "Heads", NoisyHeads)


def examined(block, cases):
    """The cases as boxes, and for each whether the bound calls it right, and whether wrong."""
    alphabet = range(block.weights.shape[2])
    judge = bound.BlockBound(RoundedBlock(block), None, cases, alphabet, Budget(10**15))
    boxes = boxes_of(judge.sets, judge.sets.whole)
    found = judge.examine(boxes)
    wrong = np.zeros(len(cases), dtype=bool)
    wrong[~found.right] = found.wrong
    return boxes, found.right, wrong


def some_cases(model, kind):
    """Up to three cases of two words or more, since the search bounds no others."""
    rng, position = model.rng, model.block.reading_position
    fixed = None if position is None else position + 1
    cases = []
    for answer in rng.integers(model.classes, size=30).tolist():
        case = random_case(rng, kind, model.n, model.letters, answer, fixed)
        if len(words_in(case)) > 1 and len(cases) < 3:
            cases.append(case)
    return cases


def rows_of(model, words):
    return np.ravel_multi_index(np.transpose(words), [model.letters] * model.n)


def is_defined(model, case):
    return all(x.is_finite() for x in model.values.logits[rows_of(model, words_in(case))].flat)


def assert_below(rows, inputs, constants, truths):
    """Wherever it is a number, rows·input + constant is at most the truth, on each word."""
    assert not (constants == np.inf).any()
    is_known = np.isfinite(rows).all(axis=1) & np.isfinite(constants)
    if is_known.any():
        lower = inputs @ reals(rows[is_known]).T + constants[is_known]
        assert not (lower > truths[:, is_known]).any()


def assert_at_most(bounds, truths):
    assert_below(np.zeros((len(bounds), 1)), truths[:, :1], bounds, truths)


def random_rows(rng, boxes, size):
    """The same for each box: every coordinate and its negative, and some mixtures."""
    rows = np.vstack([np.eye(size), -np.eye(size), rng.normal(size=(3, size))])
    return np.tile(rows, (boxes, 1, 1))


@np.errstate(all="ignore")
def check_heads(model, heads, boxes, words):
    """On each word, the costs of its options and the constant add up to less than the row."""
    rows = random_rows(model.rng, len(boxes), model.values.heads.shape[1])
    costs, constants = heads.sum_below(rows)
    least = heads.least(rows)
    owners, chosen = boxes.listed()
    for box, indices in words.items():
        choices = chosen[owners == box]
        listed = rows_of(model, [boxes.sets.word(box, choice) for choice in choices])
        assert sorted(listed) == sorted(indices)
        is_taken = boxes.options[box] == choices[:, boxes.part_of]
        is_taken &= (
            np.arange(is_taken.shape[1]) < (boxes.starts + boxes.lengths[box])[boxes.part_of]
        )
        truths = model.values.heads[listed] @ reals(rows[box]).T
        assert_below(costs[box].T, reals(is_taken), constants[box], truths)
        assert_at_most(least[box], truths)


@np.errstate(all="ignore")
def check_stage(model, k, planes, input, boxes, words):
    inputs, outputs = model.values.inputs[k], model.values.outputs[k]
    low, high = input.ranges()
    on_input = random_rows(model.rng, len(boxes), inputs.shape[1])[:, -3:]
    least = input.least(on_input)
    on_output = random_rows(model.rng, len(boxes), outputs.shape[1])
    rows, constants = planes.below(on_output)
    for box, indices in words.items():
        x, y = inputs[indices], outputs[indices]
        assert_at_most(low[box], x)
        assert_at_most(-high[box], -x)
        assert_at_most(least[box], x @ reals(on_input[box]).T)
        assert_below(rows[box], x, constants[box], y @ reals(on_output[box]).T)


@np.errstate(all="ignore")
def check_leads(model, steps, boxes, words):
    """A bound is on a lead, or on the lead times the last norm's divisor, which has its sign."""
    winners, losers = np.nonzero(1 - np.eye(model.classes))
    rows, constants = steps.leads(*(np.tile(x, (len(boxes), 1)) for x in (winners, losers)))
    least = steps.least_on_heads(rows, constants)
    values = model.values
    for box, indices in words.items():
        truths = values.logits[indices][:, winners] - values.logits[indices][:, losers]
        cleared = truths * values.divisors[indices, None]
        if LAYOUTS[model.layout].endswith("norm >logits"):
            truths = cleared
        elif model.is_whole:  # then the logits may read the norm alone by chance
            truths = np.maximum(truths, cleared)
        assert_below(rows[box], values.heads[indices], constants[box], truths)
        assert_at_most(least[box], truths)


def check_sizes(model, block, indices):
    """The allowances for rounding are multiples of these."""
    values = model.values
    variables = np.hstack([values.heads, *values.outputs])
    assert_at_most(-block.sizes, -abs(variables[indices]))
    for affine, inputs in zip(block.maps, [*values.inputs, values.logits], strict=True):
        assert_at_most(-affine.size, -abs(inputs[indices]))


def check_every_bound(model, cases, seen):
    boxes, right, wrong = examined(model.block, cases)
    words = {}
    for box, case in enumerate(cases):
        if is_defined(model, case):
            words[box] = rows_of(model, words_in(case))
            leads = leads_of(model.values.logits[words[box]], case.answer)
            assert not right[box] or min(leads) > 0
            assert not wrong[box] or max(leads) < 0
        else:
            assert not right[box] and not wrong[box]
    steps = seen["backwards"]
    for indices in words.values():
        check_sizes(model, steps.block, indices)
    check_heads(model, steps.heads, boxes, words)
    for k, (planes, input) in enumerate(zip(steps.stages, seen["inputs"], strict=True)):
        check_stage(model, k, planes, input, boxes, words)
    check_leads(model, steps, boxes, words)


def check_thresholds(model, case):
    """Put one word just past the threshold, or on it. Gives what is proved on the safe side."""
    leads = leads_of(model.values.logits[rows_of(model, words_in(case))], case.answer)
    least, most = min(leads), max(leads)

    def verdicts(change):
        _, [right], [wrong] = examined(model.with_logit_moved(case.answer, change), [case])
        return right, wrong

    for past in 0, 10.0 ** -model.rng.integers(3, 14):
        right, _ = verdicts(-least - past)
        _, wrong = verdicts(-most + past)
        assert not right and not wrong
    room = (most - least) / 2 + 0.05
    right, _ = verdicts(-least + room)
    _, wrong = verdicts(-most - room)
    return Counter(boxes=1, right=int(right), wrong=int(wrong))


def check_blocks(seeds, seen):
    """Gives the number of boxes that got thresholds, and of those proved right and proved wrong."""
    proved = Counter()
    for seed in seeds:
        model = RandomBlock(seed)
        cases = some_cases(model, KINDS[seed % len(KINDS)])
        try:
            if cases:
                check_every_bound(model, cases, seen)
            if cases and is_defined(model, cases[0]):
                proved += check_thresholds(model, cases[0])
        except NotABlock as refusal:
            assert "above 2^100" in str(refusal)
        except Exception as error:
            error.add_note(f"The block has the seed {seed} and the layout {model.layout!r}.")
            raise
    return proved


def seeds_from(first, quick, thousands):
    """A few seeds for every change, and then some thousands in groups."""
    starts = range(first + quick, first + quick + 1000 * thousands, 250)
    groups = [pytest.param(range(start, start + 250), id=str(start)) for start in starts]
    return [pytest.param(range(first, first + quick), id="quick"), *groups]


@pytest.mark.parametrize("seeds", seeds_from(0, quick=40, thousands=2))
@pytest.mark.sample("quick")
def test_bounds_hold_on_random_blocks(seeds, seen):
    proved = check_blocks(seeds, seen)
    assert proved["boxes"] > 0.8 * len(seeds)
    assert min(proved["right"], proved["wrong"]) > 0.4 * proved["boxes"]


@pytest.mark.parametrize("seeds", seeds_from(10_000, quick=20, thousands=1))
@pytest.mark.sample("quick")
def test_bounds_hold_whatever_the_floats_choose(seeds, seen, monkeypatch):
    choose_by_noise(monkeypatch, np.random.default_rng(seeds[0]))
    proved = check_blocks(seeds, seen)
    assert min(proved["right"], proved["wrong"]) > 0.1 * proved["boxes"]


@pytest.mark.parametrize("exponent, is_proved", [(-700, True), (-900, False), (-1070, False)])
def test_weights_that_drown_in_their_radius_prove_nothing(exponent, is_proved):
    """The midpoints give the output 1, but a numerator below the radius may really be negative."""
    table = Enclosure(np.full((1, 1, 2, 1), 2.0**exponent), 2.0**-850)
    logits = Affine(Enclosure.exact([[1.0]]), Enclosure.exact([[0.0]]))
    block = Block(None, table, table[..., None], (), logits)
    _, [right], [wrong] = examined(block, [Case(1, [one_of(1, [0, 1])])])
    assert (right, wrong) == (is_proved, False)
