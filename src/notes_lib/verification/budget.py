"""The budget of a search. It counts steps, never seconds, so that a search repeats anywhere."""

from notes_lib.runtime import progress


class GiveUp(Exception):
    """A method can go no further. The message says why."""


class Budget:
    """The steps spent so far, and a progress bar. A step is roughly a microsecond's work."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0
        self.kept_back = 0  # steps that may not be spent for now
        self._bar = (percent for percent in progress(range(100), "Verifying"))
        self._shown = next(self._bar)

    @property
    def left(self) -> int:
        return self.limit - self.kept_back - self.spent

    def spend(self, steps: int) -> None:
        """Pay for work before it is done, or give up if too few steps are left."""
        if steps > self.left:
            raise GiveUp(f"{self.limit:,} steps were not enough")
        self.spent += steps
        while self._shown < min(99, 100 * self.spent // self.limit):
            self._shown = next(self._bar)

    def close(self) -> None:
        self._bar.close()
