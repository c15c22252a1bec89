"""Where to cut a box of a block. This only guides the search, so it is done in plain floats."""

import numpy as np
from numpy.typing import NDArray

from notes_lib.model.block import Norm
from notes_lib.verification.blocks.rounded import RoundedBlock
from notes_lib.verification.boxes import Boxes


def effects(
    block: RoundedBlock, boxes: Boxes, shares: NDArray, frequencies: NDArray, readers: NDArray
) -> NDArray:
    """For each box and slot, what the first neurons get from a usual word that takes this slot.

    Each other part holds its slots in the mixture `frequencies[box, slot]`. If the block has no
    neurons, the logits stand in for them.
    """
    flat = shares.reshape(*shares.shape[:2], -1)
    is_elsewhere = boxes.part_of != np.arange(len(boxes.widths))[:, None]
    other_parts = (is_elsewhere * frequencies[:, None]) @ flat
    sums = (flat + other_parts[:, boxes.part_of]).reshape(shares.shape)
    inputs = block.guess(sums[..., :-1] / sums[..., -1:], readers)
    pairs = zip([*block.stages, None], inputs, strict=True)
    return np.nan_to_num(next(values for stage, values in pairs if not isinstance(stage, Norm)))


def cut(boxes: Boxes, box: int, effects: NDArray) -> tuple[int, list[int]]:
    """The part with the most outlying option, and the numbers of its set's two tightest halves."""
    lengths = boxes.lengths[box]
    is_member = boxes.part_of == np.arange(len(lengths))[:, None]
    is_member &= np.arange(len(effects)) < (boxes.starts + lengths)[:, None]
    centred = effects - (is_member @ effects / lengths[:, None])[boxes.part_of]
    can_move = is_member.any(axis=0) & (lengths[boxes.part_of] > 1)
    outlier = np.where(can_move, np.nan_to_num((centred**2).sum(axis=1)), -1).argmax()

    part = int(boxes.part_of[outlier])
    along = centred[is_member[part]] @ centred[outlier]
    options = boxes.options[box, is_member[part]][np.argsort(along)].tolist()
    along.sort()
    place = 1 + np.maximum(along[:-1] - along[0], along[-1] - along[1:]).argmin()
    return part, [boxes.sets.number(options[:place]), boxes.sets.number(options[place:])]
