"""Models as files. A file is JSON and holds data only, so opening one runs nobody's code.

Exact numbers are strings such as "-3/64", since JSON's own numbers are usually read as floats.
Since version 2, a large array is `Packed` if it can be, and its bytes are written in base 64.
"""

import base64
import json
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from flint import arb, fmpq

from notes_lib.constructions import composition, escapes, palindromes, sum2
from notes_lib.files import write_file
from notes_lib.model.certified import to_fmpq
from notes_lib.model.encoding import Encoding, Formula, formula_of
from notes_lib.model.general import GeneralTransformer, Head, Layer, ball_parts
from notes_lib.model.mlp import MLP
from notes_lib.model.packed import LAYOUTS, Packed, pack
from notes_lib.model.random import random_transformer
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.pytorch import ImportedModel
from notes_lib.words import shown

FORMAT = "notes-lib model"
VERSION = 2
MOST_LISTED = 256  # entries of an array; up to here it stays readable

# All the code that a file may name.
CONSTRUCTIONS: dict[str, Any] = {
    construction.__name__: construction
    for construction in [
        composition.comp_transformer,
        palindromes.palindrome_transformer,
        sum2.sum2_transformer,
        random_transformer,
        escapes.lookup_transformer,
        escapes.many_head_transformer,
        escapes.sine_transformer,
        escapes.two_head_palindrome_transformer,
        escapes.two_layer_comp_transformer,
        escapes.two_layer_sum2_transformer,
    ]
}
ACTIVATIONS = {
    name: getattr(arb, name)
    for name in ("sin", "cos", "sin_pi", "cos_pi", "tanh", "atan", "erf", "exp", "log")
}
# Each kind of object, with the attributes that its constructor takes, in order.
KINDS: dict[type, str] = {
    MLP: "layers",
    OneLayerTransformer: "n alphabet encoding h K Q mlp",
    GeneralTransformer: "n alphabet encoding h layers output output_is_key activation",
    Layer: "heads feed_forward",
    Head: "K Q V",
    ImportedModel: "n alphabet program",
}
MODELS = (MLP, OneLayerTransformer, GeneralTransformer, ImportedModel)


def save_model(T: Any, path: str | PathLike) -> None:
    """Write a transformer, an imported model or an MLP to a file, with every weight exact.

    >>> import tempfile
    >>> from notes_lib import palindrome_transformer
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(palindrome_transformer(4), f"{folder}/T.json")
    ...     load_model(f"{folder}/T.json")("0110")
    True
    """
    if type(T) not in MODELS:
        kind = type(T).__name__
        raise ValueError(f"save_model takes a model of the library, not one of type {kind}")
    text = json.dumps({"format": FORMAT, "version": VERSION, "model": to_data(T)})
    write_file(Path(path), text + "\n")


def load_model(path: str | PathLike) -> Any:
    """The model that `save_model` wrote, in this release or in any earlier one.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(MLP([([[0.5]], [1])]), f"{folder}/mlp.json")
    ...     load_model(f"{folder}/mlp.json")([3])
    Fraction(5, 2)
    """
    content = Path(path).read_bytes()
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not a saved model, or is cut short: {error}") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved model: it was not written by save_model")
    if data.get("version") not in range(1, VERSION + 1):
        found = shown(data.get("version"))
        raise ValueError(
            f"{path} has version {found}, but this notes-lib reads the versions 1 to {VERSION}"
        )
    try:
        model = from_data(data["model"])
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {cause}") from None
    if not isinstance(model, MODELS):
        raise ValueError(f"{path} is damaged: it holds no model")
    return model


def to_data(value: Any) -> Any:
    """A model, or a part of one, as JSON's lists and dicts."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | np.integer | Fraction):
        return str(to_fmpq(value if isinstance(value, Fraction) else int(value)))
    if isinstance(value, np.ndarray) and value.size > MOST_LISTED and (packed := pack(value)):
        return to_data(packed)
    if isinstance(value, Packed):
        parts = {"numerators": _to_bytes(value.numerators), "divisors": _to_bytes(value.divisors)}
        return {"kind": "packed", **parts}
    if isinstance(value, list | np.ndarray):
        return [to_data(item) for item in value]
    if isinstance(value, Encoding):
        if value.formula is None:
            return to_data(value.packed or value.table())
        name = value.formula.construction.__name__
        return {"kind": "formula", "of": name, "arguments": to_data(list(value.formula.arguments))}
    for kind, names in KINDS.items():
        if isinstance(value, kind):
            parts = {name: to_data(getattr(value, name)) for name in names.split()}
            return {"kind": kind.__name__, **parts}
    if isinstance(value, str | float | dict):  # a letter, or an imported model's program
        return {"kind": "plain", "value": value}
    if isinstance(value, tuple):
        return {"kind": "tuple", "value": to_data(list(value))}
    if isinstance(value, range):
        return {"kind": "range", "value": to_data([value.start, value.stop, value.step])}
    if isinstance(value, arb):
        return {"kind": "ball", "value": to_data(ball_parts(value))}
    if any(value is activation for activation in ACTIVATIONS.values()):
        return {"kind": "activation", "name": value.__name__}
    raise ValueError(
        f"{shown(value)} is not data, so it cannot be saved. A letter may be a number, a string or "
        f"a tuple, and an activation one of flint's arb.{', arb.'.join(ACTIVATIONS)}"
    )


def from_data(data: Any) -> Any:
    """The model, or the part of one, that `to_data` wrote. Only the library's constructors run."""
    if isinstance(data, str):
        number = fmpq(data)  # unlike Python, flint reads any number of digits
        return int(number.p) if number.q == 1 else Fraction(int(number.p), int(number.q))
    if isinstance(data, list):
        return [from_data(item) for item in data]
    if not isinstance(data, dict):
        return data
    match data["kind"]:
        case "formula":
            return formula_of(CONSTRUCTIONS[data["of"]], from_data(data["arguments"]))
        case "packed":
            return _packed_from(data).exact()
        case "plain":
            return data["value"]
        case "tuple":
            return tuple(from_data(data["value"]))
        case "range":
            return range(*from_data(data["value"]))
        case "ball":
            return arb(*from_data(data["value"]))
        case "activation":
            return ACTIVATIONS[data["name"]]
    return _object_from(data)


def _object_from(data: dict[str, Any]) -> Any:
    """Build an object of one of the KINDS from its stored parts."""
    kind = {kind.__name__: kind for kind in KINDS}[data["kind"]]
    parts = {name: _part_from(name, data[name]) for name in KINDS[kind].split()}
    encoding = parts.get("encoding")
    if isinstance(encoding, Formula):
        made = encoding.construction(*encoding.arguments)
        if (made.n, made.alphabet) != (parts["n"], parts["alphabet"]):
            raise ValueError("its construction does not fit its n and alphabet")
    return kind(*parts.values())


def _part_from(name: str, data: Any) -> Any:
    """One part of an object. An encoding stays packed, since a word needs few of its entries."""
    if name == "encoding" and isinstance(data, dict) and data["kind"] == "packed":
        return _packed_from(data)
    return from_data(data)


def _packed_from(data: dict[str, Any]) -> Packed:
    return Packed(_from_bytes(data["numerators"]), _from_bytes(data["divisors"]))


def _to_bytes(array: np.ndarray) -> dict[str, Any]:
    text = base64.b64encode(array.tobytes()).decode()
    return {"layout": array.dtype.str, "shape": list(array.shape), "base64": text}


def _from_bytes(data: dict[str, Any]) -> np.ndarray:
    if data["layout"] not in LAYOUTS:
        raise KeyError(data["layout"])
    content = base64.b64decode(data["base64"], validate=True)
    return np.frombuffer(content, data["layout"]).reshape(data["shape"])
