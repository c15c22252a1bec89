"""Give each Run fresh random numbers, unless the reader has asked for the same ones.

A run from the top seeds the two global generators anew, while a restored state would repeat itself.
"""

import functools
import random
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np


class GlobalGenerator:
    """A module's global random generator, which is seeded anew until the reader pins it.

    `pins` names the functions of `module` after which its draws must be repeatable.
    """

    def __init__(self, module: ModuleType, pins: list[str]) -> None:
        self.seed = module.seed
        self.is_pinned = False
        for name in pins:
            setattr(module, name, self._pinning(getattr(module, name)))

    def refresh(self) -> None:
        """Seed the generator from the system's randomness, unless it is pinned."""
        if not self.is_pinned:
            self.seed()

    def _pinning(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a function, so that a call to it pins the generator."""

        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            self.is_pinned = True
            return function(*arguments, **keywords)

        return wrapper


def global_generators() -> list[GlobalGenerator]:
    """Start to watch the global generators of Python and of NumPy, and return them."""
    return [
        GlobalGenerator(random, ["seed", "getstate", "setstate"]),
        GlobalGenerator(np.random, ["seed", "get_state", "set_state", "set_bit_generator"]),
    ]
