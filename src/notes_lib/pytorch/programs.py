"""Running a traced model: on one word in balls, or on many in floats.

A program is {"floats": "float32" or "float64", "steps": [...]}. Step 0 is the word, of shape
(1, n). The last step is the logit, of shape (1,), or the logits of C >= 3 classes, of shape (1, C).
A step has an "op", its "arguments", and the "type" and "shape" of its result. An argument
{"step": k} is the result of step k. The types are "real", "complex", and PyTorch's names for
integers and booleans.
"""

import base64
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from flint import acb, arb

from notes_lib.model.certified import precision
from notes_lib.model.interface import Undecided
from notes_lib.pytorch import operators
from notes_lib.pytorch.operators import ARITHMETIC, MOVES, as_balls, unknown
from notes_lib.runtime import refuse_above

MAX_WEIGHTS = 2**22
MAX_VALUES = 2**25  # computed on the way from a word to its logit
MAX_PRODUCTS = 2**30
BATCH_FLOATS = 2**19  # a step's result on one batch then stays in the processor's cache

INEXACT = {"real", "complex"}
INTEGERS = {"bool", "uint8", "int8", "int16", "int32", "int64"}
Step = dict[str, Any]


class Work(NamedTuple):
    """How much a program computes for each word."""

    values: int  # real or complex entries that are computed
    moved: int  # entries that are only moved, or are integers
    products: int  # multiplications in products of matrices


class Runner:
    """Checks a program, and runs it. Steps that do not depend on the word are run only once.

    `weights` is the number of stored entries. `microseconds` estimates how long a word takes, first
    when it is certified and then in a batch of floats. Another arithmetic can use `run`, with the
    `steps`, the numbers of those that are `varying` with the word, their `types` and their `work`.
    `sources[k]` lists the steps that step k reads, and `last_use[j]` is the last to read step j.
    """

    def __init__(self, program: dict) -> None:
        self.steps: list[Step] = program["steps"]
        self.types = torch_types(program["floats"])
        self.sources = [list(sources(step["arguments"])) for step in self.steps]
        self.last_use = {j: k for k, used in enumerate(self.sources) for j in used}
        for step in self.steps[1:]:
            self._require_known(step)
        self.classes = _classes(self.steps[-1])
        self.varying = self._steps_that_vary()

        self.work = self._work()
        self.weights = sum(size_of(step) for step in self.steps if name_of(step) == "constant")
        self._require_small_enough(self.work)
        self.microseconds = self._estimate_microseconds(self.work)
        largest_result = max(size_of(self.steps[k]) for k in self.varying)
        self._batch_size = max(1, BATCH_FLOATS // largest_result)

        self._remembered: dict[Hashable, dict[int, Any]] = {}  # for each arithmetic
        self._exact: dict[int, np.ndarray] = {}  # the weights as balls, for every precision

    def ball(self, letters: Sequence[int], bits: int) -> arb:
        """A ball that contains the word's logit, in a program that gives one."""
        return self.balls(letters, bits).item()

    def balls(self, letters: Sequence[int], bits: int) -> np.ndarray:
        """A row of balls, one around each of the word's logits."""
        with precision(bits), np.errstate(all="ignore"):
            word = torch.tensor([letters], dtype=torch.int64, device="cpu")
            return as_balls(self.run(self.in_balls, word, bits)).ravel()

    def floats(self, words: np.ndarray) -> np.ndarray:
        """The logits of a table of words, each run as if it were alone in its batch.

        The shape is (words,), or (words, classes) for a program that gives several logits.
        """
        shape = (len(words), *self.steps[-1]["shape"][1:])
        if not len(words):
            return np.zeros(shape)
        run = torch.vmap(partial(self.run, self.in_torch, arithmetic="floats"))
        batches = torch.from_numpy(words)[:, None].split(self._batch_size)
        return torch.cat([run(batch) for batch in batches]).double().numpy().reshape(shape)

    def run(self, do: Callable[[Step, dict], Any], word: Any, arithmetic: Hashable) -> Any:
        """Compute each step with `do(step, arguments)`, and return the last one's result.

        Results that do not depend on the word are remembered for later runs in the same
        `arithmetic`, which is any name for what `do` does: balls use their number of bits. The
        other results are dropped after their last use.
        """
        fixed = self._remembered.setdefault(arithmetic, {})
        varying = {0: word}

        def result_of(j: int) -> Any:
            return varying[j] if j in varying else fixed[j]

        for k, step in enumerate(self.steps[1:], 1):
            if k not in fixed:
                results = varying if k in self.varying else fixed
                results[k] = perform(do, step, filled(step["arguments"], result_of))
            for j in self.sources[k]:
                if self.last_use[j] == k:
                    varying.pop(j, None)
        return result_of(k)

    def ancestors(self, steps: Iterable[int]) -> set[int]:
        """These steps, and all that they are computed from."""
        found = set(steps)
        for k in range(max(found, default=0), 0, -1):
            if k in found:
                found.update(self.sources[k])
        return found

    def in_torch(self, step: Step, arguments: dict) -> Any:
        """Compute one step with PyTorch itself, in the program's floats or in integers."""
        dtype = self.types[step["type"]]
        if step["op"] == "constant":
            return torch.from_numpy(stored_array(step)).to(dtype)
        return each_result(lambda tensor: tensor.to(dtype), call_operator(step, arguments, dtype))

    def in_balls(self, step: Step, arguments: dict) -> Any:
        """Compute one step in balls. A step on integers alone is exact, and is left to PyTorch."""
        if self.on_integers(step):
            return self.in_torch(step, arguments)
        if name_of(step) == "constant":
            result = self._stored_balls(step)
        elif name_of(step) in MOVES:
            result = _move(step, arguments)
        else:
            result = _calculate(step, arguments)
        return each_result(partial(self._as_type, step), result)

    def _stored_balls(self, step: Step) -> np.ndarray:
        """A constant step's entries as exact balls, which are made only once."""
        if id(step) not in self._exact:
            self._exact[id(step)] = as_balls(stored_array(step))
        return self._exact[id(step)]

    def _as_type(self, step: Step, result: Any) -> Any:
        """Check the shape of a result that was computed in balls, and give it the step's type.

        Balls stay as they are, whatever floats the module had. Integers become tensors.
        """
        array = np.asarray(result)
        if step["shape"] not in (None, list(array.shape)):
            raise RuntimeError(f"its result has shape {array.shape}, not {step['shape']}")
        if step["type"] == "complex":
            return np.asarray(np.frompyfunc(acb, 1, 1)(array))
        if array.size and isinstance(array.flat[0], acb):
            raise RuntimeError("it drops an imaginary part")
        if step["type"] == "real":
            return array
        if array.dtype == object and step["type"] == "bool":
            array = np.asarray(operators.differ(array, as_balls(0)))
        elif array.dtype == object:
            limits = torch.iinfo(self.types[step["type"]])
            whole = [_integer(x, limits) for x in np.ravel(operators.trunc(array))]
            array = np.array(whole, dtype=np.int64).reshape(array.shape)
        return torch.from_numpy(array).to(self.types[step["type"]])

    def _input_types(self, step: Step) -> set[str]:
        """The types of the results that a step reads, with "real" if it is also given a float."""
        types = {self.steps[j]["type"] for j in sources(step["arguments"])}
        for argument in step["arguments"].values():
            literal = filled(argument, result_of=lambda _: None)
            if isinstance(literal, float):
                types.add("real")
        return types

    def on_integers(self, step: Step) -> bool:
        """Does the step read and give nothing but integers and booleans?"""
        return not INEXACT & {step["type"], *self._input_types(step)}

    def _require_known(self, step: Step) -> None:
        """Refuse a step unless its operator is known, with these arguments and on these types."""
        name = name_of(step)
        input_types = self._input_types(step)
        if step["type"] not in self.types:
            raise unknown(f"aten.{name} with the type {step['type']}")
        if name == "constant":
            return
        if name == "getitem":
            self._require_known_item(step)
            return
        operators.require_known(name, step["arguments"], self.on_integers(step))
        if "complex" in {*input_types, step["type"]} and name not in operators.ON_COMPLEX:
            raise unknown(f"aten.{name} on complex numbers")
        # Given an integer dtype, PyTorch rounds the inputs first, and not the result.
        from_floats_to_integers = step["type"] in INTEGERS and INEXACT & input_types
        if from_floats_to_integers and name in ARITHMETIC and _takes_dtype(step):
            raise unknown(f"aten.{name} from floats to dtype={step['type']}")

    def _require_known_item(self, step: Step) -> None:
        """Refuse a step that picks any result but an operator's first, unless it is a split's."""
        source = self.steps[step["arguments"]["self"]["step"]]["op"]
        if step["arguments"]["index"] and not source.startswith("split_with_sizes."):
            raise unknown(f"aten.{source}, beyond its first result,")

    def _steps_that_vary(self) -> set[int]:
        """The numbers of the steps whose results depend on the word."""
        varying = {0}
        for k, used in enumerate(self.sources):
            if varying.intersection(used):
                varying.add(k)
        return varying

    def _work(self) -> Work:
        """Add up the work of the steps that are run again for each word."""
        values = moved = products = 0
        for k in self.varying:
            step = self.steps[k]
            if name_of(step) in MOVES or step["type"] in INTEGERS:
                moved += size_of(step)
            else:
                values += size_of(step)
            if "mat2" in step["arguments"]:
                right_factor = self.steps[step["arguments"]["mat2"]["step"]]
                products += size_of(step) * right_factor["shape"][-2]
        return Work(values, moved, products)

    def _require_small_enough(self, work: Work) -> None:
        for step in self.steps:
            refuse_above(MAX_VALUES, size_of(step), "values in one tensor")
        refuse_above(MAX_WEIGHTS, self.weights, "weights")
        refuse_above(MAX_VALUES, work.values, "values to compute for each word")
        refuse_above(MAX_PRODUCTS, work.products, "multiplications for each word")

    def _estimate_microseconds(self, work: Work) -> tuple[int, int]:
        """About how long a word takes when it is certified, and in a batch of floats."""
        certified = (
            60 * len(self.varying)
            + 2 * work.values
            + (work.moved + work.products) // 10
            + self.weights // 4
        )
        in_floats = 1 + (work.values + work.moved) // 800 + work.products // 20_000
        return certified, in_floats


def _classes(last: Step) -> int:
    """The number of answers that a program with this last step can give."""
    match last["shape"]:
        case [1]:
            return 2
        case [1, int(classes)] if classes >= 3:
            return classes
    raise ValueError(f"the program ends in the shape {last['shape']}, which is no word's logits")


def torch_types(floats: str) -> dict[str, torch.dtype]:
    """PyTorch's dtype for each type of step, in a program with these floats."""
    integers = {name: getattr(torch, name) for name in INTEGERS}
    if floats == "float64":
        return {"real": torch.float64, "complex": torch.complex128, **integers}
    return {"real": torch.float32, "complex": torch.complex64, **integers}


def name_of(step: Step) -> str:
    """The step's operator without its overload: "add" for "add.Tensor"."""
    return step["op"].partition(".")[0]


def size_of(step: Step) -> int:
    """The number of entries in the step's result. A list of results has no shape, and counts 1."""
    return math.prod(step["shape"] or [])


def sources(argument: Any) -> Iterator[int]:
    """The steps that an argument, or a list or dict of them, refers to."""
    if isinstance(argument, dict) and list(argument) == ["step"]:
        yield argument["step"]
    elif isinstance(argument, list | dict):
        parts = argument.values() if isinstance(argument, dict) else argument
        for part in parts:
            yield from sources(part)


def filled(argument: Any, result_of: Callable[[int], Any]) -> Any:
    """An argument, or a list or dict of them, with the results in place of the references."""
    if isinstance(argument, list):
        return [filled(part, result_of) for part in argument]
    if not isinstance(argument, dict):
        return argument
    if list(argument) == ["step"]:
        return result_of(argument["step"])
    if list(argument) == ["float"]:  # JSON has no infinity
        return float(argument["float"])
    return {key: filled(part, result_of) for key, part in argument.items()}


def stored_array(step: Step) -> np.ndarray:
    """Decode the array that a constant step holds."""
    entries = base64.b64decode(step["arguments"]["base64"])
    return np.frombuffer(entries, step["arguments"]["layout"]).reshape(step["shape"]).copy()


def perform(do: Callable[[Step, dict], Any], step: Step, arguments: dict) -> Any:
    """Compute a step with `do`, unless it only picks an item. A failure names the operator."""
    try:
        if step["op"] == "getitem":
            return arguments["self"][arguments["index"]]
        return do(step, arguments)
    except (IndexError, RuntimeError) as error:
        raise ValueError(f"the model fails in aten.{step['op']}: {error}") from error


def _operator(step: Step) -> Any:
    """PyTorch's own function for the step's operator."""
    name, overload = step["op"].split(".")
    return getattr(getattr(torch.ops.aten, name), overload)


def _takes_dtype(step: Step) -> bool:
    return any(argument.name == "dtype" for argument in _operator(step)._schema.arguments)


def call_operator(step: Step, arguments: dict, dtype: torch.dtype) -> Any:
    """Call PyTorch's own operator, and pass it `dtype` if it takes one."""
    if name_of(step) == "slice_scatter":
        # torch.vmap needs both ends within the axis, but an open end is traced as a huge integer.
        length = arguments["self"].shape[arguments["dim"]]
        start, end, _ = slice(arguments["start"], arguments["end"]).indices(length)
        arguments = arguments | {"start": start, "end": max(start, end)}
    if name_of(step) == "any" and arguments.get("dim") == []:
        return arguments["self"] != 0  # PyTorch then reduces no axis, but torch.vmap reduces all
    if _takes_dtype(step):
        return _operator(step)(**arguments, dtype=dtype)
    return _operator(step)(**arguments)


def each_result(function: Callable, result: Any) -> Any:
    """Apply a function to an operator's result, or to each of them if there are several."""
    return list(map(function, result)) if isinstance(result, list | tuple) else function(result)


def _calculate(step: Step, arguments: dict) -> Any:
    """Compute a step of ARITHMETIC, once its numbers have been made into balls."""
    for key, value in arguments.items():
        if value is not None and key not in operators.SETTINGS:
            arguments[key] = as_balls(value)
    if name_of(step) == "arange":
        arguments["length"] = step["shape"][0]
    return ARITHMETIC[name_of(step)](**arguments)


def _move(step: Step, arguments: dict) -> Any:
    """Compute a step of MOVES on balls, which PyTorch cannot hold.

    The entries are numbered, PyTorch moves the numbers, and the entries are looked up again.
    """
    pool: list[np.ndarray] = []

    def numbered(value: Any) -> Any:
        """Add a value's entries to the pool, and return their places there, in the same shape."""
        if isinstance(value, list):
            return [numbered(part) for part in value]
        start = sum(map(len, pool))
        pool.append(as_balls(value).ravel())
        if isinstance(value, int | float):
            return start
        return torch.arange(start, start + len(pool[-1])).reshape(value.shape)

    parameters = MOVES[name_of(step)].split()
    for key, value in arguments.items():
        if f"*{key}" in parameters:  # a star marks an argument that holds entries
            arguments[key] = numbered(value)
    entries = np.concatenate(pool) if len(pool) > 1 else pool[0]
    moved = call_operator(step, arguments, torch.int64)
    return each_result(lambda numbers: entries[numbers.numpy()], moved)


def _integer(ball: arb, limits: Any) -> int:
    """The one integer in the ball. Unless there is just one, within the limits, it is undecided."""
    whole = ball.unique_fmpz()
    if whole is None or not limits.min <= whole <= limits.max:
        raise Undecided(f"the model turns {ball.str(3)} into an integer")
    return int(whole)
