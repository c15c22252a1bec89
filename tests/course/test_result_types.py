"""A result of the wrong type is told so, and a wrong value of a good type is not."""

import numpy as np
import pytest

from notes_lib.course.problems import ps1, ps2, ps3, ps4, ps5
from notes_lib.course.problems.checking import Mistake
from notes_lib.course.problems.functions import CodeProblem

PROBLEMS = [
    each
    for module in (ps1, ps2, ps3, ps4, ps5)
    for each in vars(module).values()
    if isinstance(each, CodeProblem)
]


def advice(check, result):
    with pytest.raises(Mistake) as mistake:
        check(lambda *_: result)
    return str(mistake.value).splitlines()[0]


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.name)
@pytest.mark.parametrize(("result", "named"), [("text", "a string"), (object(), "an object")])
def test_every_code_problem_names_the_type(problem, result, named):
    assert f"wrong type: it is {named}, not a" in advice(problem.check, result)


@pytest.mark.parametrize(
    ("check", "result", "said"),
    [
        (ps3.check_labellings, {"00", "01", "11"}, "is a string, not a tuple"),
        (ps3.check_labellings, {("0", "0"), ("0", "1")}, "is a string, not a number"),
        (ps3.check_labellings, [0, 1, 3], "0 is a number, not a tuple"),
        (ps3.check_labellings, 3, "it is a number, not a set"),
        (ps2.check_shattered_sets, [(), 0, 1], "0 is a number, not a tuple"),
        (ps1.check_beam_search, {0}, "it is a set, not a tuple"),
        (ps1.check_beam_search, ((0,), 0.5), "(0,) is a tuple, not a number"),
        (ps2.check_forward, [1.0], "it is a list, not a number"),
        (ps5.check_psi, {0: 1}, "it is a dict, not a list"),
        (ps1.check_linear_step, (np.zeros((2, 2)), "text"), "it is a string, not an array"),
    ],
)
def test_the_part_at_fault_is_named(check, result, said):
    assert said in advice(check, result)


@pytest.mark.parametrize(
    ("problem", "result"),
    [
        (ps3.LABELLINGS, [[True, np.True_]]),
        (ps3.LABELLINGS, np.array([[1, 0]])),
        (ps3.LABELLINGS, set()),
        (ps2.SHATTERED_SETS, {frozenset([7])}),
        (ps4.PROTOCOL_COST, np.int64(99)),
    ],
)
def test_a_type_that_could_pass_is_not_blamed(problem, result):
    assert advice(problem.check, result) == problem.advice
