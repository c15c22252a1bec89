"""What stands for Matplotlib on a site that has none, so that a cell which draws can still print.

It takes any instruction to draw. Asked for a number, a truth value or a loop, it refuses.
"""

import dis
import sys
from collections.abc import Iterator
from importlib.abc import Loader
from types import ModuleType
from typing import Any, NoReturn

from notes_lib.display import style


class Undrawn:
    is_owed = False  # something was drawn, and the reader has not yet been told that it is lost

    def __getattr__(self, name: str) -> "Undrawn":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: object, **__: object) -> "Undrawn":
        self.is_owed = True
        return self

    def __iter__(self) -> Iterator["Undrawn"]:
        """As many axes as the line that asks has names for."""
        caller = sys._getframe(1)
        step = next(s for s in dis.get_instructions(caller.f_code) if s.offset == caller.f_lasti)
        if step.opname != "UNPACK_SEQUENCE":
            self._refuse()
        return iter([self] * step.argval)

    def __repr__(self) -> str:
        return "<not drawn: this site has no Matplotlib>"

    def __instancecheck__(self, thing: object) -> bool:
        return thing is self

    def _absorb(self, *_: object) -> "Undrawn":
        return self

    def _refuse(self, *_: object) -> NoReturn:
        raise ModuleNotFoundError(
            "this line needs an answer from Matplotlib, which this site lacks"
        )

    __getitem__ = __setitem__ = __enter__ = _absorb
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _absorb
    __bool__ = __len__ = __float__ = __index__ = _refuse
    __eq__: Any = _refuse
    __hash__ = object.__hash__

    def __exit__(self, *_: object) -> None:
        pass


UNDRAWN = Undrawn()


class UndrawnLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = UNDRAWN.__getattr__


def do_without_matplotlib(shell: Any) -> None:
    """Stand in for the helpers that only draw, and that would ask Matplotlib questions."""
    vars(style).update(figure=UNDRAWN, widen=UNDRAWN)
    shell.register_magic_function(lambda line: None, "line", "matplotlib")
