"""How many labellings a block with heads, norms and gating can give to m points (chapter 13)."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from flint import arb


def warren(polynomials: int, degree: int, r: int) -> arb:
    """Theorem 13.4: the most patterns of that many polynomials in r variables."""
    if polynomials < r:
        return arb(2) ** polynomials
    return 2 * (2 * arb.const_e() * polynomials * degree / r) ** r


@dataclass(frozen=True)
class BlockBound:
    """Theorem 13.6, for a block in which Bob has D numbers."""

    D: int
    heads: int
    widths: tuple[int, ...]
    kappa: int

    def ball(self, m: int) -> arb:
        """A ball around the bound on the labellings of m points."""
        hidden = (
            warren(2 * m * width, 2 * self.heads, self.D) ** times
            for width, times in Counter(self.widths).items()
        )
        output = warren(8 * m, 4 * self.kappa * self.heads, self.D)
        return math.prod(hidden, start=output)

    def allows(self, m: int) -> bool:
        """Whether there is room for all 2^m labellings. A call too close to make counts as yes."""
        return not self.ball(m) < arb(2) ** m


def block_bound(
    d: int, widths: Sequence[int], heads: int, norm: str | None, gated: bool
) -> BlockBound:
    """Check the description of a block, and give Theorem 13.6's bound for it."""
    if norm not in (None, "post", "pre"):
        raise ValueError(f'norm must be None, "post" or "pre", not {norm!r}')
    if gated not in (False, True):
        raise ValueError(f"gated must be True or False, not {gated!r}")
    if gated and len(widths) != 1:
        raise ValueError(f"a gated block has one hidden layer, but widths lists {len(widths)}")
    if heads > d:
        raise ValueError(f"{heads} heads cannot share d = {d} coordinates")
    kappa = 1
    if norm == "pre":
        kappa += 1
    if gated:
        kappa += 1
    return BlockBound(d + heads, heads, tuple(widths), kappa)
