"""BERT's attention weights, computed by the encoder of chapter 3 from the published parameters.

The parameters are those of google-bert/bert-base-uncased (Devlin et al., 2019; Apache-2.0).
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from notes_lib.networks.layers import Array, layer_norm
from notes_lib.networks.training import Parameters
from notes_lib.networks.transformer import encoder_layer
from notes_lib.runtime import progress, refuse_above

__all__ = ["Reading", "read", "stored"]

REPOSITORY = "google-bert/bert-base-uncased"
LAYERS = HEADS = 12
LONGEST = 256  # BERT itself reads 512 tokens, but the weights on those would fill 300 MB

DATA = Path(__file__).parent / "data" / "bert_attention.npz"
SENTENCES = {
    ending: f"The animal didn't cross the street because it was too {ending}."
    for ending in ("tired", "wide")
}


class Unavailable(RuntimeError):
    """The optional packages are missing, or the parameters cannot be downloaded."""


@dataclass(frozen=True, repr=False)
class Reading:
    """A sentence's tokens, and the weights in the order layer, head, query, key."""

    tokens: list[str]
    weights: Array

    def position(self, token: str) -> int:
        """The index of the token's first occurrence."""
        if token.lower() not in self.tokens:
            raise ValueError(f"{token!r} is not one of the tokens: {' '.join(self.tokens)}")
        return self.tokens.index(token.lower())

    def weight(self, query: str, key: str) -> Array:
        """What `query` gives to `key`, with a row for each layer and a column for each head."""
        return self.weights[:, :, self.position(query), self.position(key)]

    def heads_of(self, query: str, layer: int) -> Array:
        """What `query` gives to each token, with a row for each head. Layers count from 1."""
        layer_index = _index("layer", layer, len(self.weights))
        return self.weights[layer_index, :, self.position(query)]

    def given_by(self, query: str, layer: int, head: int) -> Array:
        """What `query` gives to each token in one head. Heads count from 1 too."""
        heads = self.heads_of(query, layer)
        return heads[_index("head", head, len(heads))]

    def __repr__(self) -> str:
        return f"<BERT on: {' '.join(self.tokens)}>"


def _index(name: str, number: int, count: int) -> int:
    """The index, from 0, of a layer or head that is numbered from 1 to `count`."""
    if number not in range(1, count + 1):
        raise ValueError(f"the {name} must be from 1 to {count}, not {number!r}")
    return number - 1


def stored(ending: str) -> Reading:
    """The reading that ships with the notes, for the ending "tired" or "wide"."""
    if ending not in SENTENCES:
        raise ValueError(f'the stored endings are "tired" and "wide", not {ending!r}')
    with np.load(DATA) as data:
        tokens = data[f"{ending}_tokens"].tolist()
        weights = data[f"{ending}_weights"].astype(float)
    return Reading(tokens, weights)


def read(sentence: str) -> Reading:
    """Run BERT on any sentence. This needs the `bert` extra, and 440 MB downloaded once."""
    if not isinstance(sentence, str) or not sentence.strip():
        raise ValueError(f"the sentence must be a string that is not empty, not {sentence!r}")
    try:
        import huggingface_hub  # noqa: F401
        import tokenizers  # noqa: F401
        from safetensors import safe_open
    except ImportError as error:
        raise Unavailable(
            f'{error.name} is missing. In the repository, run: pip install -e ".[bert]"'
        ) from None
    tokens, numbers = tokenize(_download("tokenizer.json"), sentence)
    refuse_above(LONGEST, len(tokens), "tokens")
    with safe_open(_download("model.safetensors"), framework="numpy") as file:
        return Reading(tokens, encode(file.get_tensor, numbers))


def tokenize(path: str, sentence: str) -> tuple[list[str], list[int]]:
    """The sentence's tokens and their numbers, by the rules in a tokenizer.json file."""
    from tokenizers import Tokenizer

    rules: Any = Tokenizer.from_file(path)
    if hasattr(rules, "compile"):  # tokenizers 1.x; transformers still needs 0.x
        compiled = rules.compile()
        return compiled.tokenize(sentence), list(compiled.encode(sentence).ids)
    encoding = rules.encode(sentence)
    return encoding.tokens, encoding.ids


def encode(tensor: Any, tokens: Sequence[int]) -> Array:
    """Run BERT's encoder on token numbers, and return the attention weights of every layer.

    `tensor(name)` fetches one of the published arrays.
    """
    word, position, segment = (
        tensor(f"bert.embeddings.{kind}_embeddings.weight")
        for kind in ("word", "position", "token_type")
    )
    X = word[list(tokens)].astype(float) + position[: len(tokens)] + segment[0]
    X = layer_norm(_norm(tensor, "bert.embeddings"), X)
    weights = []
    for number in progress(range(LAYERS), "Layers"):
        X, heads = encoder_layer(_layer(tensor, number), X, activation=gelu)
        weights.append(heads)
    return np.array(weights)


def gelu(X: Array) -> Array:
    """Apply the GELU, BERT's smooth relative of the ReLU, to each entry."""
    return X * (1 + np.vectorize(math.erf)(X / math.sqrt(2))) / 2


def _layer(tensor: Any, number: int) -> Parameters:
    """One published layer, rearranged for `encoder_layer`."""
    prefix = f"bert.encoder.layer.{number}"

    def dense(name: str) -> Parameters:
        return {"W": tensor(f"{prefix}.{name}.weight").T, "b": tensor(f"{prefix}.{name}.bias")}

    def by_head(name: str) -> Parameters:
        return {
            key: np.stack(np.hsplit(np.atleast_2d(array), HEADS))
            for key, array in dense(f"attention.self.{name}").items()
        }

    heads = {role: by_head(role) for role in ("query", "key", "value")}
    return {
        "self": heads | {"output": dense("attention.output.dense")},
        "ffn": [dense("intermediate.dense"), dense("output.dense")],
        "norms": [_norm(tensor, f"{prefix}.{name}") for name in ("attention.output", "output")],
    }


def _norm(tensor: Any, prefix: str) -> Parameters:
    """The published parameters of one layer norm, under the names that `layer_norm` uses."""
    return {"gain": tensor(f"{prefix}.LayerNorm.gamma"), "bias": tensor(f"{prefix}.LayerNorm.beta")}


@cache
def _download(name: str) -> str:
    """The local path of one of BERT's files, which is downloaded unless it is in the cache."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    path = try_to_load_from_cache(REPOSITORY, name)
    if isinstance(path, str):
        return path
    try:
        return hf_hub_download(REPOSITORY, name)  # it shows its own progress bar
    except Exception as error:  # the hub's releases disagree on the class of a network error
        raise Unavailable(
            f"cannot download {name} of {REPOSITORY} ({type(error).__name__}). Are you offline? "
            "The first run needs the network and 440 MB of disk; later runs need no network."
        ) from error


def remake() -> None:
    """Run BERT on the stored sentences, and write the data file that ships with the notes."""
    arrays: dict[str, Any] = {}
    for ending, sentence in SENTENCES.items():
        reading = read(sentence)
        arrays[f"{ending}_tokens"] = np.array(reading.tokens)
        arrays[f"{ending}_weights"] = reading.weights.astype(np.float32)
    np.savez_compressed(DATA, **arrays)


def summary(reading: Reading, token: str) -> str:
    """For each layer, the largest weight that any head sends from `token` to another word."""
    query = reading.position(token)
    keys = [j for j, key in enumerate(reading.tokens) if j != query and _is_word(key)]
    if not keys:
        raise ValueError(f"the sentence has no word but {token!r} to look at")
    lines = ["layer  head  weight  on"]
    for layer, heads in enumerate(reading.weights[:, :, query, keys], start=1):
        head, key = np.unravel_index(heads.argmax(), heads.shape)
        lines.append(f"{layer:5} {head + 1:5} {heads.max():7.2f}  {reading.tokens[keys[key]]}")
    return "\n".join(lines)


def _is_word(token: str) -> bool:
    """Is the token a word or part of one, and so neither punctuation nor one of BERT's markers?"""
    return token not in ("[CLS]", "[SEP]") and any(map(str.isalnum, token))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, which prints where a token looks, or writes the data file again."""
    parser = argparse.ArgumentParser("python -m notes_lib.networks.bert", description=__doc__)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("sentence", nargs="?", help="a sentence of your own, in quotes")
    job.add_argument("--remake", action="store_true", help="write the shipped data file again")
    parser.add_argument("--token", default="it", help='the token that looks (default: "it")')
    options = parser.parse_args(arguments)
    try:
        if options.remake:
            remake()
            print(f"Wrote {DATA}")
        else:
            print(summary(read(options.sentence), options.token))
    except (Unavailable, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
