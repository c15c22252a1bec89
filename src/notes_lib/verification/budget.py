"""The budget of a search. It counts steps, never seconds, so that a search repeats anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from notes_lib.runtime import progress


class GiveUp(Exception):
    """A method can go no further. The message says why, and `advice` what the reader could try."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(reason)
        self.advice = advice


class OutOfSteps(GiveUp):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"{limit:,} steps were not enough", advice="Raise max_steps, or try shorter words"
        )


class Budget:
    """The steps spent so far, and a progress bar. A step is roughly a microsecond's work."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0
        self._kept_back = 0
        self._bar = (percent for percent in progress(range(100), "Verifying"))
        self._shown = next(self._bar)

    @property
    def left(self) -> int:
        return self.limit - self._kept_back - self.spent

    def spend(self, steps: int) -> None:
        """Pay for work before it is done, or give up if too few steps are left."""
        if steps > self.left:
            raise OutOfSteps(self.limit)
        self.spent += steps
        while self._shown < min(99, 100 * self.spent // self.limit):
            self._shown = next(self._bar)

    @contextmanager
    def keeping_back(self, steps: int) -> Iterator[None]:
        """Leave so many steps for later, whatever is done within the block."""
        self._kept_back += steps
        try:
            yield
        finally:
            self._kept_back -= steps

    def close(self) -> None:
        self._bar.close()
