"""Fresh luck for each Run, unless the reader has asked for the same.

A run from the top seeds the two global generators anew, while a restored state would repeat itself.
"""

import functools
import random
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np


class GlobalGenerator:
    """`pins` names the functions of `module` after which its draws must be repeatable."""

    def __init__(self, module: ModuleType, pins: list[str]) -> None:
        self.seed = module.seed
        self.is_pinned = False
        for name in pins:
            setattr(module, name, self._pinning(getattr(module, name)))

    def refresh(self) -> None:
        if not self.is_pinned:
            self.seed()

    def _pinning(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            self.is_pinned = True
            return function(*arguments, **keywords)

        return wrapper


def global_generators() -> list[GlobalGenerator]:
    return [
        GlobalGenerator(random, ["seed", "getstate", "setstate"]),
        GlobalGenerator(np.random, ["seed", "get_state", "set_state", "set_bit_generator"]),
    ]
