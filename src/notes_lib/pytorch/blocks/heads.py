"""A block's tables of weights and numerators."""

from collections.abc import Iterable, Iterator

import numpy as np

from notes_lib.model.block import NotABlock
from notes_lib.model.elementary import exp
from notes_lib.model.enclosures import TINY, Enclosure
from notes_lib.pytorch.blocks.attention import Head
from notes_lib.pytorch.blocks.dependence import Dependence
from notes_lib.pytorch.blocks.forms import only, plus, require_known, times
from notes_lib.pytorch.blocks.tables import Tables
from notes_lib.pytorch.exact_cases import is_infinite, where

FAR = 1000  # exp(-FAR) is less than TINY


class HeadTables:
    """Fills in the `weights` and `numerators` of a `Block`, head by head."""

    def __init__(self, shape: tuple[int, ...], reading_position: int | None) -> None:
        """The shape is that of the numerators."""
        self._reading_position = reading_position
        self._weights = np.zeros((2, *shape[:-1]))  # midpoints and radii
        self._numerators = np.zeros((2, *shape))

    @property
    def weights(self) -> Enclosure:
        return Enclosure(*self._weights)

    @property
    def numerators(self) -> Enclosure:
        return Enclosure(*self._numerators)

    def fill_with_no_head(self) -> None:
        """A block has at least one head. This one gives 0 on every word."""
        self._weights[0] = 1

    def fill(self, h: int, head: Head, tokens: Dependence, tables: Tables) -> None:
        if head.scores is None:  # a sum is the mean of its terms, each times their number
            count = len(tokens.first)
            weights = Enclosure.exact(np.ones((1, 1, count)))
            start = weights * count
        else:
            start = weights = _head_weights(head.scores, head.visible.values(), tables)
        positions = np.where(tokens.first == self._reading_position, tokens.last, tokens.first)
        rounds = list(_rounds(np.where(tokens.constant, 0, positions)))
        _add_up(self._weights[..., h], weights, rounds)
        for c, factors in enumerate(head.factors):
            numerators = start
            for factor in factors:
                numerators = times(numerators, tables.read(factor))
            _add_up(self._numerators[..., h, c], numerators, rounds)


def _head_weights(entries: np.ndarray, guards: Iterable[np.ndarray], tables: Tables) -> Enclosure:
    """The weights for these scores. See `Head.visible` for the guards."""
    scores = tables.read(entries)
    masked = is_infinite(scores) & (scores.mid < 0)
    for visible in guards:
        shown = tables.read(visible)
        if not (masked | (abs(shown.mid) > shown.rad)).all():
            raise NotABlock("it replaces the attention weights on some words")
    return _weights(scores, masked)


def _weights(scores: Enclosure, masked: np.ndarray) -> Enclosure:
    """e^score, divided by about the largest for each reader."""
    largest = scores.mid.max((1, 2), keepdims=True)
    largest = np.where(np.isfinite(largest), largest, 0)
    scores = require_known(where(masked, Enclosure.exact(largest), scores))
    # A mask may add the least of all floats, and only a fraction of that leaves room for a radius.
    far = (scores * 0.25 - Enclosure.exact(largest) * 0.25).high < -FAR / 4
    near = exp(where(far, Enclosure.exact(0.0), scores - largest))
    return only(~masked, where(far, Enclosure(TINY, TINY), near))


def _rounds(positions: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Deal out the tokens, with their positions, so that no position comes twice in a round."""
    left = np.arange(len(positions))
    while len(left):
        distinct, places = np.unique(positions[left], return_index=True)
        yield left[places], distinct
        left = np.delete(left, places)


def _add_up(
    table: np.ndarray, terms: Enclosure, rounds: list[tuple[np.ndarray, np.ndarray]]
) -> None:
    """Write the sums of the tokens' terms at their positions, as midpoints and radii."""
    terms = terms.transpose(0, 2, 1)
    for number, (tokens, positions) in enumerate(rounds):
        total = terms[:, tokens]
        if number:
            total = plus(total, Enclosure(*table[:, :, positions]))
        table[0][:, positions], table[1][:, positions] = total.mid, total.rad
