import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flint import arb

from notes_lib import MLP, OneLayerTransformer, comp, comp_transformer, palindrome, storage, sum2
from notes_lib.model.general import GeneralTransformer, Head, Layer
from notes_lib.model.random import random_transformer
from notes_lib.storage import load_model, save_model
from notes_lib.words import all_words

STORED = Path(__file__).with_name("stored") / "1"  # written by version 1, and never to be rewritten
STORED_2 = STORED.with_name("2")
IDENTITY = MLP([([[1]], [0])])


def logarithms(activation=arb.sin):
    layer = Layer([Head([[1]], [[0.5]], [[2]])], ([[1], [-1]], [0, 1], [[1, Fraction(1, 3)]]))
    return GeneralTransformer(
        2, [1, 2, 3], lambda i, c: [i * arb(c).log()], [1], [layer], ([1], -1), True, activation
    )


def reopened(T, folder):
    save_model(T, folder / "T.json")
    return load_model(folder / "T.json")


@pytest.mark.parametrize(
    "T",
    [
        *(make(3) for name, make in storage.CONSTRUCTIONS.items() if "random" not in name),
        random_transformer(2, ["(", "é", 0.5, (1, "1"), None], 2, [3], seed=4),
        logarithms(),
    ],
    ids=repr,
)
def test_a_saved_model_is_the_same_model(T, tmp_path):
    twin, words = reopened(T, tmp_path), list(all_words(T.alphabet, T.n))[:40]
    assert (type(twin), twin.n, twin.alphabet) == (type(T), T.n, T.alphabet)
    assert [twin(word) for word in words] == [T(word) for word in words]
    assert twin.float_outputs(words).tolist() == T.float_outputs(words).tolist()


def test_every_digit_is_kept(tmp_path):
    weights = [0.1, Fraction(-1, 3), 10**5000, Fraction(1, 7**9000)]
    T = OneLayerTransformer(1, range(4), [[[w] for w in weights]], mlp=IDENTITY)
    assert [reopened(T, tmp_path).encode(1, c)[0] for c in range(4)] == weights
    with pytest.raises(ValueError, match="read-only"):
        reopened(IDENTITY, tmp_path).layers[0][0][0, 0] = 2


@pytest.mark.slow
def test_the_largest_construction_is_saved_without_its_table(tmp_path):
    T = comp_transformer(20_000)
    assert reopened(T, tmp_path).encode(1, 12_345).tolist() == T.encode(1, 12_345).tolist()


@pytest.mark.parametrize(
    "name, task",
    [
        *[(name, comp) for name in ("comp", "lookup", "many_head", "sine", "two_layer_comp")],
        *[(name, sum2) for name in ("sum2", "two_layer_sum2")],
        *[(name, palindrome) for name in ("palindrome", "two_head_palindrome")],
        ("majority", lambda word: word.count("a") > 1),
    ],
)
def test_a_file_of_version_1_still_solves_its_task(name, task):
    T = load_model(STORED / f"{name}.json")
    assert all(T(word) == task(word) for word in all_words(T.alphabet, T.n))


def test_a_file_of_version_1_still_has_its_weights():
    assert load_model(STORED / "mlp.json")([3]) == 3 * Fraction(0.1) + Fraction(1, 3)
    assert load_model(STORED / "random.json").encode(2, 1).tolist() == [-0.5, -0.515625]
    output = load_model(STORED / "logarithms.json").run([2, 3]).output
    assert output == pytest.approx(logarithms().run([2, 3]).output, abs=1e-15)


def with_table(entries):
    table = np.array(entries, dtype=object).reshape(len(entries) // 20, 20, 1)
    return OneLayerTransformer(len(table), range(20), table, mlp=IDENTITY)


@pytest.mark.parametrize(
    "entry",
    [
        *(-128, 128, 2**15, 2**24 + 1, 2**31, 2**53 - 1, 2**53 + 1, -(10**400), 1e300),
        *(0.5, 0.1, 2.0**-149, 2.0**-150, 5e-324, Fraction(3, 2**1074), Fraction(3, 2**1075)),
        *(Fraction(-1, 3), Fraction(1, 2**53 - 1), Fraction(1, 2**53 + 1), Fraction(2**53 + 1, 2)),
    ],
    ids=lambda entry: str(entry)[:20],
)
def test_every_digit_of_a_large_array_is_kept(entry, tmp_path):
    entries = [entry, *(k % 100 for k in range(299))]
    twin = reopened(reopened(with_table(entries), tmp_path), tmp_path)
    assert twin.encode(1, 0)[0] == entry
    assert pickle.loads(pickle.dumps(twin)).encoding.table().ravel().tolist() == entries
    mlp = reopened(MLP([([entries], [0])]), tmp_path)
    assert mlp.layers[0][0].tolist() == [entries]


@pytest.mark.parametrize("dtype, size", [(np.int8, 1), (np.float32, 4), (np.float64, 8)])
def test_a_large_table_is_stored_and_opened_as_machine_numbers(dtype, size, tmp_path):
    entries = np.random.default_rng(0).normal(0, 20, 20_000).astype(dtype).tolist()
    T = with_table(entries)
    twin, word = reopened(T, tmp_path), [7] * T.n
    assert (tmp_path / "T.json").stat().st_size < 1000 + len(entries) * size * 4 / 3
    assert twin.encoding.packed.numerators.itemsize == size
    assert twin.rational_output(word) == T.rational_output(word)


def packed_in_every_layout():
    """The model in stored/2/packed.json."""
    k = np.arange(17 * 17).reshape(17, 17)
    table = [[[Fraction(i - c, 1 + j) for j in range(17)] for c in range(4)] for i in range(4)]
    mlp = MLP([(k / 10, [1] * 17), (k / 4, [0] * 17), (k**3, [0] * 17), ([[1] * 17], [-1])])
    return OneLayerTransformer(4, range(4), table, None, k % 3, k, mlp)


def test_a_file_of_version_2_still_has_its_weights():
    def weights(T):
        layers = [array for layer in T.mlp.layers for array in layer]
        return [array.tolist() for array in (T.encoding.table(), T.h, T.K, T.Q, *layers)]

    assert weights(load_model(STORED_2 / "packed.json")) == weights(packed_in_every_layout())


@pytest.mark.parametrize(
    "part, change, cause",
    [
        ("numerators", {"layout": "|O"}, "is missing or unknown"),
        ("numerators", {"base64": "AAAAAA=="}, "cannot reshape"),
        ("divisors", {"shape": [16, 17]}, "differ in shape"),
        ("divisors", {"shape": [], "base64": "AA=="}, "at least 1"),
        ("divisors", {"shape": [], "layout": "<f4", "base64": "AADAfw=="}, "NaN"),
    ],
)
def test_a_damaged_array_names_its_cause(part, change, cause, tmp_path):
    data = json.loads((STORED_2 / "packed.json").read_bytes())
    data["model"]["encoding"][part] |= change
    (tmp_path / "T.json").write_text(json.dumps(data))
    with pytest.raises(ValueError, match=f"damaged: .*{cause}"):
        load_model(tmp_path / "T.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_again(encoding, tmp_path):
    text = json.dumps(json.loads((STORED / "majority.json").read_bytes()), indent=2)
    (tmp_path / "T.json").write_text(text, encoding, newline="\r\n")
    assert load_model(tmp_path / "T.json")("aba")


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ('"version": 1', '"version": 3', "has version 3, but .* reads the versions 1 to 2"),
        ('"format"', '"cells"', "not written by save_model"),
        ("}}\n", "", "cut short"),
        ('"comp_transformer"', '"eval"', "'eval' is missing or unknown"),
        ('"mlp"', '"MLP"', "'mlp' is missing"),
        ('"n": "3"', '"n": "three"', "damaged"),
        ('"n": "3"', '"n": "4"', "damaged: .* does not fit"),
    ],
)
def test_a_bad_file_names_its_cause(old, new, cause, tmp_path):
    (tmp_path / "T.json").write_text((STORED / "comp.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=cause):
        load_model(tmp_path / "T.json")


@pytest.mark.parametrize(
    "T, cause", [(logarithms(lambda x: x), "is not data"), ("T.json", "of type str")]
)
def test_what_cannot_be_saved_spares_the_earlier_file(T, cause, tmp_path):
    save_model(IDENTITY, tmp_path / "T.json")
    with pytest.raises(ValueError, match=cause):
        save_model(T, tmp_path / "T.json")
    assert load_model(tmp_path / "T.json")([2]) == 2
