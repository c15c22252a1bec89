"""The trained one-layer models that blocks.py verifies, and their training.

Training does not repeat across machines, so the weights are stored in models/. To train a model
again and replace its file, run `python benchmarks/_block_models.py NAME [--steps N] [--seed N]`.
"""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FOLDER = Path(__file__).parent / "models"
D = 32
HEADS = 4
WIDTH = 128
BATCH = 256
TEST_WORDS = 20_000

Examples = tuple[Tensor, Tensor]  # words, whose letters count from 0, and their classes


class Recipe(NamedTuple):
    """A model's task and shape, and how it is trained. `draw(count, n, letters)` gives examples."""

    task: str
    n: int
    letters: int
    classes: int
    style: str  # "bert" is post-norm with ReLU, "gpt" pre-norm with GELU, "bare" attention alone
    draw: Callable[[int, int, int], Examples]
    steps: int = 3000

    @property
    def words(self) -> int:
        return self.letters**self.n


class StockBlock(nn.Module):
    """One `nn.TransformerEncoderLayer`, read at a CLS token that follows the word."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        is_gpt = recipe.style == "gpt"
        self.letters = nn.Embedding(recipe.letters, D)
        self.places = nn.Embedding(recipe.n, D)
        self.cls = nn.Parameter(torch.randn(D))
        self.layer = nn.TransformerEncoderLayer(
            D,
            HEADS,
            WIDTH,
            dropout=0,
            activation="gelu" if is_gpt else "relu",
            batch_first=True,
            norm_first=is_gpt,
        )
        self.last = nn.LayerNorm(D) if is_gpt else nn.Identity()
        self.out = nn.Linear(D, recipe.classes)

    def forward(self, words: Tensor) -> Tensor:
        tokens = self.letters(words) + self.places.weight
        tokens = torch.cat([tokens, self.cls.expand(len(words), 1, -1)], dim=1)
        return self.out(self.last(self.layer(tokens)[:, -1]))

    def tables(self) -> tuple[Tensor, Tensor]:
        """Each head's score and value for each (position, letter), and last for the CLS token."""
        layer = self.layer
        tokens = (self.places.weight[:, None] + self.letters.weight).flatten(0, 1)
        tokens = torch.cat([tokens, self.cls[None]])
        if layer.norm_first:
            tokens = layer.norm1(tokens)
        attention = layer.self_attn
        projected = functional.linear(tokens, attention.in_proj_weight, attention.in_proj_bias)
        queries, keys, values = projected.view(len(tokens), 3, HEADS, -1).unbind(1)
        return (keys * queries[-1]).sum(-1) / math.sqrt(D // HEADS), values

    def from_tables(self, words: Tensor) -> Tensor:
        """The same logits as `forward`, but sooner, from the row of the CLS token alone."""
        layer = self.layer
        scores, values = self.tables()
        rows = words + torch.arange(words.shape[1]) * len(self.letters.weight)
        rows = functional.pad(rows, (0, 1), value=len(values) - 1)
        heads = (scores[rows].softmax(1)[..., None] * values[rows]).sum(1)
        z = self.cls + layer.self_attn.out_proj(heads.flatten(1))

        def mlp(u: Tensor) -> Tensor:
            return layer.linear2(layer.activation(layer.linear1(u)))

        if layer.norm_first:
            return self.out(self.last(z + mlp(layer.norm2(z))))
        u = layer.norm1(z)
        return self.out(layer.norm2(u + mlp(u)))


class BareAttention(nn.Module):
    """One head with no MLP or norm, read at the last token, as in Gross et al., Compact proofs."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.letters = nn.Embedding(recipe.letters, D)
        self.places = nn.Embedding(recipe.n, D)
        self.query = nn.Linear(D, D, bias=False)
        self.key = nn.Linear(D, D, bias=False)
        self.value = nn.Linear(D, D, bias=False)
        self.mix = nn.Linear(D, D, bias=False)
        self.out = nn.Linear(D, recipe.classes, bias=False)
        for weights in self.parameters():
            nn.init.normal_(weights, std=0.8 / math.sqrt(D))

    def forward(self, words: Tensor) -> Tensor:
        tokens = self.letters(words) + self.places.weight
        last = tokens[:, -1:]
        scores = self.query(last) @ self.key(tokens).transpose(1, 2) / math.sqrt(D)
        head = scores.softmax(-1) @ self.value(tokens)
        return self.out(last + self.mix(head))[:, 0]

    def from_tables(self, words: Tensor) -> Tensor:
        """The same logits as `forward`, but sooner, with all products of weights taken first."""
        tokens = self.places.weight[:, None] + self.letters.weight
        lasts = tokens[-1]
        tokens = tokens.flatten(0, 1)
        scores = self.query(lasts) @ self.key(tokens).T / math.sqrt(D)
        rows = words + torch.arange(words.shape[1]) * len(lasts)
        weights = scores[words[:, -1:], rows].softmax(-1)
        votes = self.out(self.mix(self.value(tokens)))
        logits = functional.embedding_bag(rows, votes, per_sample_weights=weights, mode="sum")
        return logits + self.out(lasts)[words[:, -1]]


def biased_coins(count: int, n: int, power: int = 1) -> Tensor:
    """Rows of n coins. Each row has a bias of its own, so that extreme words are common."""
    return torch.rand(count, n) < torch.rand(count, 1) ** power


def draw_comp(count: int, n: int, letters: int) -> Examples:
    is_one = biased_coins(count, n)
    is_one[:, 0] = False
    words = torch.where(is_one, 0, torch.randint(letters, (count, n)))
    return words, (words[torch.arange(count), words[:, 0]] == 0).long()


def draw_majority(count: int, n: int, letters: int) -> Examples:
    words = biased_coins(count, n).long()
    return words, (2 * words.sum(1) > n).long()


def draw_ends(count: int, n: int, letters: int) -> Examples:
    repeated = torch.randint(letters, (count, 1))
    words = torch.randint(letters, (count, n))
    words = torch.where(biased_coins(count, n, power=2), repeated, words)
    words[:, -1] = torch.where(torch.rand(count) < 0.4, words[:, 0], words[:, -1])
    return words, (words[:, 0] == words[:, -1]).long()


def draw_maximum(count: int, n: int, letters: int) -> Examples:
    ceilings = torch.randint(1, letters + 1, (count, 1))
    skews = torch.exp(2 * torch.randn(count, 1))
    words = (torch.rand(count, n) ** skews * ceilings).long().clamp(max=letters - 1)
    return words, words.amax(1)


def draw_uniform_maximum(count: int, n: int, letters: int) -> Examples:
    words = torch.randint(letters, (count, n))
    return words, words.amax(1)


RECIPES = {
    "comp-8-gpt": Recipe("comp", 8, 8, 2, "gpt", draw_comp),
    "majority-31-bert": Recipe("majority", 31, 2, 2, "bert", draw_majority),
    "comp-12-bert": Recipe("comp", 12, 12, 2, "bert", draw_comp),
    "ends-16-bert": Recipe("ends", 16, 10, 2, "bert", draw_ends),
    "majority-63-gpt": Recipe("majority", 63, 2, 2, "gpt", draw_majority),
    "ends-12-gpt": Recipe("ends", 12, 10, 2, "gpt", draw_ends),
    "maximum-10-gpt": Recipe("maximum", 10, 32, 32, "gpt", draw_maximum),
    "maximum-4-bare": Recipe("maximum", 4, 64, 64, "bare", draw_uniform_maximum),
}


def untrained(recipe: Recipe) -> StockBlock | BareAttention:
    return BareAttention(recipe) if recipe.style == "bare" else StockBlock(recipe)


def load(name: str) -> StockBlock | BareAttention:
    module = untrained(RECIPES[name])
    with np.load(FOLDER / f"{name}.npz") as stored:
        module.load_state_dict({key: torch.from_numpy(stored[key]) for key in stored})
    return module.eval().requires_grad_(False)


def save(name: str, module: nn.Module) -> None:
    weights = {key: tensor.numpy() for key, tensor in module.state_dict().items()}
    np.savez_compressed(FOLDER / f"{name}.npz", **weights)


def train(recipe: Recipe, steps: int) -> StockBlock | BareAttention:
    module = untrained(recipe)
    optimizer = torch.optim.AdamW(module.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=5e-3, total_steps=steps)
    for _ in range(steps):
        words, classes = recipe.draw(BATCH, recipe.n, recipe.letters)
        optimizer.zero_grad()
        functional.cross_entropy(module.from_tables(words), classes).backward()
        optimizer.step()
        schedule.step()
    return module.eval().requires_grad_(False)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a model, and replace its stored weights.")
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    recipe = RECIPES[options.name]

    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    module = train(recipe, options.steps or recipe.steps)
    words, classes = recipe.draw(TEST_WORDS, recipe.n, recipe.letters)
    errors = int((module(words).argmax(1) != classes).sum())
    print(f"{options.name} errs on {errors:,} of {TEST_WORDS:,} test words")
    save(options.name, module)


if __name__ == "__main__":
    main()
