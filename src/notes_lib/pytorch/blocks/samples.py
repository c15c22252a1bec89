"""Running only as much of a program as some of its steps need, on words of one or two letters."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch

from notes_lib.model.block import NotABlock
from notes_lib.pytorch import ImportedModel
from notes_lib.pytorch.batches import Batches, ModelFails
from notes_lib.pytorch.blocks.limits import MAX_TABLE_WORK, require_small_tables
from notes_lib.pytorch.programs import Step, filled, size_of

CHUNK_ENTRIES = 2**21  # in the results of all steps together
# A program must end in a logit, even if only its other steps are wanted.
ANY_LOGIT = {
    "op": "full.default",
    "arguments": {"size": [1], "fill_value": 0},
    "type": "int64",
    "shape": [1],
}


class Sampler:
    """A *sample* (a, b) is the word a a … a with b at some positions, such as the reading one."""

    def __init__(self, T: ImportedModel) -> None:
        require_small_tables(T.n * len(T.alphabet))
        self._model = T
        self.n = T.n
        self.letters = np.fromiter(T.alphabet, dtype=np.int64)
        self.steps: list[Step] = T.runner.steps
        self.varying: set[int] = T.runner.varying
        self._integers: dict[int, torch.Tensor] = {}

    def ancestors(self, steps: Iterable[int]) -> list[int]:
        """The word, these steps, and all that they are computed from, in order."""
        return sorted(self._model.runner.ancestors([0, *steps]))

    def results(
        self, steps: list[int], a: np.ndarray, b: np.ndarray, positions: np.ndarray | int | None
    ) -> Iterator[tuple[slice, list[Any]]]:
        """For one slice of the samples after another, the results of these steps."""
        kept = self.ancestors(steps)
        work = sum(size_of(self.steps[k]) for k in kept if k in self.varying)
        if work * len(a) > MAX_TABLE_WORK:
            raise NotABlock(f"its tables would take more than {MAX_TABLE_WORK:,} values to compute")
        batches = Batches(self._cut_down(kept))
        chunk = max(1, CHUNK_ENTRIES // work)
        for start in range(0, len(a), chunk):
            part = slice(start, start + chunk)
            words = np.repeat(a[part, None], self.n, axis=1)
            if positions is not None:
                words[:, np.ravel(positions)] = b[part, None]
            values = _sure_values(batches, words)
            yield part, [values[kept.index(k)] for k in steps]

    def integers(self, k: int) -> torch.Tensor:
        """The result of an integer step that is the same on all words."""
        if k not in self._integers:
            letter = self.letters[:1]
            [(_, [result])] = self.results([k], letter, letter, None)
            self._integers[k] = torch.tensor(result[0])
        return self._integers[k]

    def same_for_all_letters(self, k: int) -> np.ndarray:
        """For each entry of an integer step, is it the same on all the words a a … a?"""
        same, first = np.ones(size_of(self.steps[k]), dtype=bool), None
        for _, [result] in self.results([k], self.letters, self.letters, None):
            first = result[0] if first is None else first
            same &= (result == first).all(0).ravel()
        return same

    def _cut_down(self, kept: list[int]) -> ImportedModel:
        """The model whose program has only these steps."""
        references = {k: {"step": place} for place, k in enumerate(kept)}
        steps = [self.steps[k] for k in kept]
        steps = [s | {"arguments": filled(s["arguments"], references.__getitem__)} for s in steps]
        program = self._model.program | {"steps": [*steps, ANY_LOGIT]}
        return ImportedModel(self.n, self._model.alphabet, program)


def _sure_values(batches: Batches, words: np.ndarray) -> dict[int, Any]:
    try:
        trace = batches.trace(words)
    except ModelFails as error:
        raise NotABlock(f"on some word {error}") from error
    if trace.close:
        raise NotABlock("it compares or rounds numbers that are too close to call in float64")
    return trace.values
