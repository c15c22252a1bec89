"""Catch what torch.export would leave out of a trace in silence, at the moment that it happens."""

import cProfile
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.overrides import TorchFunctionMode

from notes_lib.pytorch.copying import Logit, Refusal

# These answer True under the exporter only. torch.jit.is_tracing answers False there too.
TESTS_FOR_TRACING = {
    "torch": {"is_compiling", "is_exporting", "is_fx_tracing"},
    "transformers": {"is_torchdynamo_compiling", "is_torchdynamo_exporting", "is_tracing"},
}
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

SET_DATA: Any = Tensor.data.__set__
GET_DATA: Any = Tensor.data.__get__
TO_NUMPY = (Tensor.numpy, Tensor.__array__)
DROPOUTS = (F.dropout, F.dropout1d, F.dropout2d, F.dropout3d, F.alpha_dropout)
BRANCHES = (
    "the model branches on the value of a tensor, so no one trace covers every word; "
    "write the branch with torch.where"
)


def require_blind_to_tracing(module: Logit, word: Tensor) -> None:
    """Refuse a model whose own code asks whether it is being traced.

    Libraries ask all the time, to skip checks and shortcuts, so the trial words must cover those.
    """
    questions = []

    def note(frame: FrameType, event: str, _: Any) -> None:
        name, caller = frame.f_code.co_name, frame.f_back
        is_test = event == "call" and name in TESTS_FOR_TRACING.get(_package(frame), ())
        if is_test and caller and not _in_a_library(caller):
            questions.append(f"{name}() in {caller.f_code.co_qualname}")

    with _profiling(note):
        module(word)
    if questions:
        raise ValueError(
            f"the model calls {questions[0]}, so it may take another path when traced: "
            "remove the call, and keep the branch that you want certified"
        )


def _package(frame: FrameType) -> str:
    """The name of the package whose code runs in the frame."""
    return frame.f_globals.get("__name__", "").partition(".")[0]


def _in_a_library(frame: FrameType) -> bool:
    """Does the frame run the code of an installed package, which the reader cannot change?"""
    is_installed = not LIBRARY_FOLDERS.isdisjoint(Path(frame.f_code.co_filename).parts)
    return is_installed or _package(frame) in {"notes_lib", *TESTS_FOR_TRACING}


@contextmanager
def _profiling(note: Callable) -> Iterator[None]:
    """Report each call within the block to `note`, and then give any profiler its place back."""
    before = sys.getprofile()
    sys.setprofile(note)
    try:
        yield
    finally:
        if isinstance(before, cProfile.Profile):
            before.enable()
        else:
            sys.setprofile(before)


@contextmanager
def watching() -> Iterator[None]:
    """Watch a model while it is traced within the block, and raise the first refusal.

    That happens even if the model's own code has caught the error and gone on.
    """
    watch = Watch()
    try:
        with watch:
            yield
    finally:
        if watch.refusals:
            raise watch.refusals[0]


class Watch(TorchFunctionMode):
    """Sees each call that a model makes to PyTorch, and mends or refuses those that trace badly."""

    def __init__(self) -> None:
        super().__init__()
        self.refusals: list[Refusal] = []

    def __torch_function__(
        self, function: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if function == SET_DATA:
            raise self._refusal(
                "the model assigns to a tensor's .data, which torch.export leaves out: "
                "write x = ... in place of x.data = ..."
            )
        if function == GET_DATA:  # the exporter loses track of .data, but follows its twin
            return args[0].detach()
        if _is_idle_dropout(function, args, kwargs):
            # The exporter would copy the tensor, and so lose a later edit in place.
            return args[0] if args else kwargs["input"]
        try:
            return function(*args, **kwargs)
        except GuardOnDataDependentSymNode as error:
            raise self._refusal(BRANCHES) from error
        except RuntimeError as error:
            if function not in TO_NUMPY:
                raise
            raise self._refusal(
                "the model, or a hook on it, turns a tensor into a NumPy array, as .numpy() does, "
                "and that cannot be traced: remove the hook first, or use PyTorch's operators"
            ) from error

    def _refusal(self, message: str) -> Refusal:
        """Make a refusal, and remember it."""
        self.refusals.append(Refusal(message))
        return self.refusals[-1]


def _is_idle_dropout(function: Callable, args: tuple, kwargs: dict) -> bool:
    """Is this a call of dropout that drops nothing? PyTorch then returns the very same tensor."""
    if function in DROPOUTS:
        return not (kwargs["training"] and kwargs["p"])
    if function is torch.dropout:
        named = dict(zip(["input", "p", "train"], args, strict=False)) | kwargs
        return not (named["train"] and named["p"])
    return False
