"""Running a traced model: on one word in balls, or on many in floats.

A program is {"floats": "float32" or "float64", "steps": [...]}. Step 0 is the word, of shape
(1, n), and the last step is the logit. A step has an "op", its "arguments", and the "type" and
"shape" of its result. An argument {"step": k} is the result of step k. The types are "real",
"complex", and PyTorch's names for integers and booleans.
"""

import base64
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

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


class Runner:
    """Checks a program, and runs it. Steps that do not depend on the word are run only once."""

    def __init__(self, program: dict) -> None:
        self._steps: list[Step] = program["steps"]
        self._types = {"real": torch.float32, "complex": torch.complex64}
        if program["floats"] == "float64":
            self._types = {"real": torch.float64, "complex": torch.complex128}
        self._types |= {name: getattr(torch, name) for name in INTEGERS}
        self._sources = [list(sources(step["arguments"])) for step in self._steps]
        self._last_use = {j: k for k, used in enumerate(self._sources) for j in used}
        self._varying = {0}
        for k, step in enumerate(self._steps[1:], 1):
            self._require_known(step)
            if self._varying.intersection(self._sources[k]):
                self._varying.add(k)
        self._remembered: dict[int | None, dict[int, Any]] = {}  # by precision; None for floats
        self._exact: dict[int, np.ndarray] = {}  # the weights as balls, for every precision
        self._measure()

    def ball(self, letters: Sequence[int], bits: int) -> arb:
        """A ball that contains the word's logit."""
        with precision(bits), np.errstate(all="ignore"):
            word = torch.tensor([letters], dtype=torch.int64, device="cpu")
            return as_balls(self._run(self._in_balls, word, bits)).item()

    def floats(self, words: np.ndarray) -> np.ndarray:
        """The logits of a table of words, each run as if it were alone in its batch."""
        if not len(words):
            return np.zeros(0)
        run = torch.vmap(partial(self._run, self._in_torch, bits=None))
        batches = torch.from_numpy(words)[:, None].split(self._batch)
        return torch.cat([run(batch).reshape(-1) for batch in batches]).double().numpy()

    def _run(self, do: Callable[[Step, dict], Any], word: torch.Tensor, bits: int | None) -> Any:
        fixed, values = self._remembered.setdefault(bits, {}), {0: word}
        for k, step in enumerate(self._steps[1:], 1):
            if k not in fixed:
                arguments = filled(
                    step["arguments"], lambda j: (values if j in values else fixed)[j]
                )
                try:
                    result = (_pick if step["op"] == "getitem" else do)(step, arguments)
                except (IndexError, RuntimeError) as error:
                    raise ValueError(f"the model fails in aten.{step['op']}: {error}") from error
                (values if k in self._varying else fixed)[k] = result
            for j in self._sources[k]:
                if self._last_use[j] == k:
                    values.pop(j, None)
        return (values if k in values else fixed)[k]

    def _in_torch(self, step: Step, arguments: dict) -> Any:
        dtype = self._types[step["type"]]
        if step["op"] == "constant":
            return torch.from_numpy(stored_array(step)).to(dtype)
        return _each_result(lambda tensor: tensor.to(dtype), _call(step, arguments, dtype))

    def _in_balls(self, step: Step, arguments: dict) -> Any:
        if self._on_integers(step):
            return self._in_torch(step, arguments)
        name = step["op"].partition(".")[0]
        if name == "constant":
            if id(step) not in self._exact:
                self._exact[id(step)] = as_balls(stored_array(step))
            result = self._exact[id(step)]
        elif name in MOVES:
            result = _move(step, MOVES[name].split(), arguments)
        else:
            numbers = {key for key, value in arguments.items() if value is not None}
            arguments |= {key: as_balls(arguments[key]) for key in numbers - operators.SETTINGS}
            if name == "arange":
                arguments["length"] = step["shape"][0]
            result = ARITHMETIC[name](**arguments)
        return _each_result(partial(self._as_type, step), result)

    def _as_type(self, step: Step, result: Any) -> Any:
        """Balls stay as they are, whatever floats the module had. Integers become tensors."""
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
            limits = torch.iinfo(self._types[step["type"]])
            whole = [_integer(x, limits) for x in np.ravel(operators.trunc(array))]
            array = np.array(whole, dtype=np.int64).reshape(array.shape)
        return torch.from_numpy(array).to(self._types[step["type"]])

    def _input_types(self, step: Step) -> set[str]:
        types = {self._steps[j]["type"] for j in sources(step["arguments"])}
        literals = [filled(value, int) for value in step["arguments"].values()]
        return types | {"real" for value in literals if isinstance(value, float)}

    def _on_integers(self, step: Step) -> bool:
        return not INEXACT & {step["type"], *self._input_types(step)}

    def _require_known(self, step: Step) -> None:
        name, types = step["op"].partition(".")[0], self._input_types(step)
        if step["type"] not in self._types:
            raise unknown(f"aten.{name} with the type {step['type']}")
        if name == "getitem":
            source = self._steps[step["arguments"]["self"]["step"]]["op"]
            if step["arguments"]["index"] and not source.startswith("split_with_sizes."):
                raise unknown(f"aten.{source}, beyond its first result,")
        elif name != "constant":
            operators.require_known(name, step["arguments"], self._on_integers(step))
            if "complex" in {*types, step["type"]} and name not in operators.ON_COMPLEX:
                raise unknown(f"aten.{name} on complex numbers")
            rounds_first = step["type"] in INTEGERS and INEXACT & types and name in ARITHMETIC
            if rounds_first and _takes_dtype(step):
                raise unknown(f"aten.{name} from floats to dtype={step['type']}")

    def _measure(self) -> None:
        sizes = [math.prod(step["shape"] or []) for step in self._steps]
        self.weights = values = products = moved = 0
        for k, (step, size) in enumerate(zip(self._steps, sizes, strict=True)):
            name = step["op"].partition(".")[0]
            refuse_above(MAX_VALUES, size, "values in one tensor")
            if name == "constant":
                self.weights += size
            elif k in self._varying and (name in MOVES or step["type"] in INTEGERS):
                moved += size
            elif k in self._varying:
                values += size
            if k in self._varying and "mat2" in step["arguments"]:
                products += size * self._steps[step["arguments"]["mat2"]["step"]]["shape"][-2]
        refuse_above(MAX_WEIGHTS, self.weights, "weights")
        refuse_above(MAX_VALUES, values, "values to compute for each word")
        refuse_above(MAX_PRODUCTS, products, "multiplications for each word")
        self._batch = max(1, BATCH_FLOATS // max(sizes[k] for k in self._varying))
        # About how long a word takes, certified and in a batch of floats.
        self.microseconds = (
            60 * len(self._varying) + 2 * values + (moved + products) // 10 + self.weights // 4,
            1 + (values + moved) // 800 + products // 20_000,
        )


def sources(argument: Any) -> Iterator[int]:
    """The steps that an argument, or a list or dict of them, refers to."""
    if isinstance(argument, dict) and list(argument) == ["step"]:
        yield argument["step"]
    elif isinstance(argument, list | dict):
        for part in argument.values() if isinstance(argument, dict) else argument:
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
    entries = base64.b64decode(step["arguments"]["base64"])
    return np.frombuffer(entries, step["arguments"]["layout"]).reshape(step["shape"]).copy()


def _pick(step: Step, arguments: dict) -> Any:
    return arguments["self"][arguments["index"]]


def _operator(step: Step) -> Any:
    name, overload = step["op"].split(".")
    return getattr(getattr(torch.ops.aten, name), overload)


def _takes_dtype(step: Step) -> bool:
    return any(argument.name == "dtype" for argument in _operator(step)._schema.arguments)


def _call(step: Step, arguments: dict, dtype: torch.dtype) -> Any:
    return _operator(step)(**arguments, **{"dtype": dtype} if _takes_dtype(step) else {})


def _each_result(function: Callable, result: Any) -> Any:
    return list(map(function, result)) if isinstance(result, list | tuple) else function(result)


def _move(step: Step, parameters: list[str], arguments: dict) -> Any:
    """Number the entries, let PyTorch move the numbers, and look the entries up again."""
    pool: list[np.ndarray] = []

    def numbered(value: Any) -> Any:
        if isinstance(value, list):
            return [numbered(part) for part in value]
        start = sum(map(len, pool))
        pool.append(as_balls(value).ravel())
        if isinstance(value, int | float):
            return start
        return torch.arange(start, start + len(pool[-1])).reshape(value.shape)

    arguments |= {key: numbered(arguments[key]) for key in arguments if f"*{key}" in parameters}
    entries = np.concatenate(pool) if pool[1:] else pool[0]
    moved = _call(step, arguments, torch.int64)
    return _each_result(lambda numbers: entries[numbers.numpy()], moved)


def _integer(ball: arb, limits: Any) -> int:
    whole = ball.unique_fmpz()
    if whole is None or not limits.min <= whole <= limits.max:
        raise Undecided(f"the model turns {ball.str(3)} into an integer")
    return int(whole)
