"""A set that is handed out today may be run after any upgrade, so the names it uses stay."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

from notes_lib.course import scoring
from notes_tools.grading.handouts.release import load_source

SOURCES = sorted(Path(__file__).parents[2].glob("coursework/source/*/*.ipynb"))

# Only ever add to these. If a test fails, undo the change that broke it.
CHECKS = {
    "ps1": "check_causal_attention check_linear_step check_beam_search",
    "ps2": "check_forward check_shattered_sets",
    "ps3": "check_attention_table check_labellings",
    "ps4": "check_round_to check_protocol_cost",
    "ps5": "check_psi check_most_points",
}
INSTANCES = {
    "ps1.linear_rnn": "check W u state",
    "ps1.pointers": "check pi",
    "ps2.rings": "check centre distances",
    "ps2.crystals": "check directions",
    "ps3.successors": "check modulus factor shift k successor",
    "ps3.five_points": "check points",
    "ps3.faint_pair": "check transformer",
    "ps4.anagrams": "check left shifts",
    "ps4.shuffled_powers": "check exponents required transformer",
    "ps4.constraints": "check rules broken",
    "ps5.windows": "check period low high",
    "ps5.partners": "check partner",
    "ps5.fingerprint": "check gamma",
}
CHECK_NAMES = [f"{module}.{name}" for module, names in CHECKS.items() for name in names.split()]
ATTRIBUTES = [f"{draw}.{name}" for draw, names in INSTANCES.items() for name in names.split()]
PINNED = {*CHECKS, *CHECK_NAMES, *INSTANCES, *ATTRIBUTES, "certificates.whose"}


def find(dotted):
    module, name = dotted.split(".")
    return getattr(importlib.import_module(f"notes_lib.course.problems.{module}"), name)


def names_used(path):
    """In code, solutions and prose, also through a variable that holds an instance."""
    text = "\n".join(cell.source for cell in load_source(path).cells)
    used = set()
    imports = re.findall(r"from notes_lib\.course\.problems\.?(\w*) import (.+)", text)
    for module, names in imports:
        used |= {f"{module}.{name}".lstrip(".") for name in names.split(", ")}
    for variable, draw in re.findall(r"^(\w+) = (ps\d+\.\w+)\([^()]*\)$", text, re.M):
        used |= {f"{draw}.{name}" for name in re.findall(rf"\b{variable}\.(\w+)", text)}
    for draw, name in re.findall(r"\b(ps\d+\.\w+)(?:\([^()]*\)(\.\w+))?", text):
        used |= {draw, draw + name}
    return used


def test_every_name_that_a_set_uses_is_pinned():
    used = set().union(*map(names_used, SOURCES))
    assert used - PINNED == set()
    assert {"ps1.pointers.pi", "ps4.constraints.broken"} <= used


@pytest.mark.parametrize("name", CHECK_NAMES)
def test_a_check_takes_a_function_and_perhaps_a_batch(name):
    for options in ({}, {"batch": "marking autumn"}):
        with pytest.raises(AssertionError, match="returned None"):
            find(name)(lambda *_: None, **options)


@pytest.mark.parametrize("draw", INSTANCES)
def test_an_instance_keeps_its_attributes(draw):
    instance = find(draw)("ada", "autumn")
    assert [name for name in INSTANCES[draw].split() if not hasattr(instance, name)] == []
    options = {"is_palindrome": True} if draw == "ps4.shuffled_powers" else {}
    inspect.signature(instance.check).bind("answer", **options)


def test_the_calls_that_a_handout_makes_for_its_score_stay():
    inspect.signature(scoring.begin).bind("ada")
    inspect.signature(scoring.check).bind("6", points=16)
    inspect.signature(scoring.report).bind(checks={"1": 12}, proofs={"2": 12})


def test_the_set_up_cell_can_say_whose_instances_these_are():
    assert "ada" in find("certificates.whose")("ada")
