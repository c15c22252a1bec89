"""The five sets as they are handed out and marked."""

import re
from functools import cache
from itertools import permutations
from pathlib import Path

import nbformat
import pytest

from notes_lib.course.problems.checking import Mistake
from notes_tools.grading.handouts.release import load_problem_set, load_source, student_version
from notes_tools.grading.handouts.roles import grade_id, is_test, problem_of
from notes_tools.grading.intake.roster import Student
from notes_tools.grading.reports import feedback
from notes_tools.grading.reports.rows import Mark, Row
from notes_tools.grading.running.autograde import grade_notebook

ROOT = Path(__file__).parents[2]
SETS = sorted(path.stem for path in ROOT.glob("coursework/source/*/*.ipynb"))
KEY = "autumn"

# For each test cell: a piece of the reference solution, a plausible slip, and what is then said.
WRONG = {
    "ps1": {
        "p1-test": [
            ("np.sqrt(K.shape[1])", "np.sqrt(X.shape[1])", "that of d_k"),
            (" / np.sqrt(K.shape[1])", "", "not divided"),
            ("np.where(allowed,", "np.where(allowed.T,", "wrong way round"),
            ("np.where(allowed,", "np.where(True,", "later tokens"),
            ("-np.inf", "0", "still gets weight"),
            ("scores.max(axis=1, keepdims=True)", "scores.max()", "its own scores"),
            ("powers.sum(axis=1,", "powers.sum(axis=0,", "sum to 1"),
            (" - scores.max(axis=1, keepdims=True)", "", "overflow"),
            ("np.hsplit(X @ W, H)", "[(X @ W)[:, j::H] for j in range(H)]", "neighbouring"),
            (") @ WO", ")", "not multiplied by WO"),
            ("np.hstack", "np.vstack", "raised ValueError"),
        ],
        "p2-test": [
            (" / totals[-1]", "", "do not sum to 1"),
            ("state = state + ", "state = ", "At token 2"),
            ("q @ state", "q @ (state - np.outer(k, np.append(v, 1)))", "also looks at itself"),
            ("return state,", "return [state],", "must stay a float array"),
            ("return state,", "return", "Return a pair"),
        ],
        "p4-test": [
            ("np.poly(np.array(rnn.W))", "np.poly(np.array(rnn.W))[::-1]", "backwards"),
            ("[0] * 5", "[1] * 5", "equal exactly"),
            ("round(c.real)", "0", "the same"),
            ("round(c.real)", "c.real + 0.5", "not an integer"),
        ],
        "p5-test": [
            ("100 * hours", "10 * hours", "not sharp enough"),
            ("pi[i] - 1", "pi[i] % 12", "at least as high"),
            ("np.sin(angles)]", "np.sin(angles), angles]", "has shape"),
        ],
        "p7-test": [
            ("chance * factor", "factor", "not by the last one"),
            ("ranked[:width]", "ranked[:1]", "greedy"),
            ("ranked[:width]", "ranked", "fallen out"),
            ("(-item[1], item[0])", "-item[1]", "equally likely"),
            ("return next", "next", "returned None"),
        ],
    },
    "ps2": {
        "p1-test": [
            ("z = h + ", "z = ", "h is missing"),
            ("K.T @ (Q @ h)", "Q.T @ (K @ h)", "swapped"),
            ("K.T @ (Q @ h)", "K @ (h @ Q)", "columns here"),
            ("(Q @ h)", "(Q @ h) / np.sqrt(len(h))", "does not divide"),
            (" - scores.max()", "", "overflow"),
            ("(W_out @ z + b_out)", "np.maximum(W_out @ z + b_out, 0)", "no ReLU after"),
            (".item()", "", "one number, not an array"),
        ],
        "p2-test": [
            ("11 * (letter", "1 * (letter", "averages"),
            ("[-0.5]", "[-1]", "exactly 0"),
            ("2, -2]], [-0.5]", "2, 0]], [-0.5]", "come back down"),
            ("[1, -2, 2, -2, 2, -2]], [-0.5]", "[-1, 2, -2, 2, -2, 2]], [0.5]", "opposite"),
        ],
        "p4-test": [
            ("return found", "return found[1:]", "empty set"),
            ("return found", "return [[j + 1 for j in S] for S in found]", "from 0"),
            ("len({tuple(row) for row in M[:, S]}) ==", "len(M) >=", "different patterns"),
        ],
        "p6-test": [
            (" / np.linalg.norm(u)", "", "No crystal holds"),
            ("in directions]", "in directions[1:]]", "has shape"),
        ],
    },
    "ps3": {
        "p1-test": [
            ("len(prefixes[0]) + 1", "1", "do not start again"),
            ("(x + y) / (p + q)", "(x / p + y / q) / 2", "Divide once"),
            ("np.exp(s)", "1", "not weighted"),
            ("for y, q in bob]", "for y, q in (sums(s, 2) for s in suffixes)]", "only once"),
            ("sums(prefix, 1)", "sums(prefix, 0)", "count from 1"),
        ],
        "p3-test": [
            ("[*shifts, *inside_each_piece(shifts)]", "inside_each_piece(shifts)", "single y"),
            ("[*shifts, *inside_each_piece(shifts)]", "shifts", "strictly between"),
            ("network(x + y) > 0", "network(x + y) >= 0", "exactly 0 gives"),
            ("[*shifts, *inside_each_piece(shifts)]", "np.arange(-9, 9, 0.25)", "A grid"),
            (
                "*inside_each_piece(shifts)]",
                "*(y + j for y in shifts for j in (-1, 0.5))]",
                "narrow|strictly",
            ),
        ],
        "p5-test": [
            ("blank = cycle.pop()", "cycle.pop(); blank = cycle[-1]", "share no 1"),
            ("cycle[1::3]", "[blank] * rule.k", "They share a 1"),
            ("cycle[1::3]", "cycle[4::3]", "the lists have"),
        ],
        "p6-test": [
            ("(t ^ (t >> 1)) >> j", "t >> j", "neurons, but the budget is 40"),
            ("z - 1 / 64", "z", "exactly 0"),
            (
                "[hidden, ([turns], [-zeros[0]])]",
                "[hidden, ([turns], [0]), ([[1]], [0])]",
                "2 hidden",
            ),
            ("]), shifts", "]), shifts[1:]", "32 shifts"),
        ],
    },
    "ps4": {
        "p1-test": [
            ("round(x / step)", "int(x / step + Fraction(1, 2))", "is a tie"),
            ("round(x / step)", "int(x / step)", "Do not cut"),
            ("exponent + 1 - t", "exponent - t", "one of the t bits"),
            ("exponent + 1 - t", "-t", "binary point"),
            ("round(x / step)", "round(float(x / step))", "only 53 bits"),
            ("exponent -= 1", "pass", "Check the exponent"),
        ],
        "p2-test": [("side * 5 **", "side * 2 **", "the same sum")],
        "p3-test-a": [
            ("accepted_impostor[49 - powers.exponents.index(0)] = 0", "", "is a palindrome"),
            ("powers.required.get(i, int(exponent in (0, 24)))", "0", "required 1"),
        ],
        "p3-test-b": [("in (0, 24)", "in (0,)", "as it should")],
        "p4-test": [
            ("{entry for row in block for entry in row}", "block", "Both must know"),
            ("1 + max(", "1 + min(", "Try every way"),
        ],
        "p5-test": [
            ("[(0, 1), (1, 2), (2, 0)]", "[(0, 1), (0, 2), (2, 0)]", "can swap"),
            ("[(0, 1), (1, 2), (2, 0)]", "[(0, 1), (1, 0)]", "72 words instead of 108"),
            ('"<": [(0, 1), (1, 2)]', '"<": [(0, 1), (1, 1)]', "it breaks"),
        ],
    },
    "ps5": {
        "p1-test": [
            ("dtype=int), h]", "dtype=int), 0 * h]", "h is missing"),
            ("forms *= gates[:, None]", "", "passes on 0"),
            ("return forms[0]", "return forms[0, :-1]", r"d \+ 1 numbers"),
        ],
        "p3-test": [
            (" + [m]", "", "output makes a round"),
            ("kinks * m", "m", "each kink"),
            ("min(d, widths[0])", "d", "D is min"),
            ("return m\n", "return m + 1\n", "first m that is ruled out"),
        ],
        "p4-test": [
            ("windows.low + 1) / 2", "windows.low) / 2", "exactly 0"),
            ("(16, 8,", "(32, 16, 8,", "16 neurons, but the budget is 14"),
            ("(16, 8,", "(8,", "Fold about"),
        ],
        "p5-test": [
            ("** 2 + 0.5", "** 2 - 0.5", "rejects"),
            ("[[20, 0, 0], [0, 0, -10]", "[[2, 0, 0], [0, 0, -1]", "accepts"),
            ("[c, c**2, 0]", "[c, c**2, 0, 0]", "has shape"),
        ],
        "p6-test": [
            ("*half[::-1]", "*half", "reverse the second half"),
            ("[*other, *half[::-1]]", "[*half, *half[::-1]]", "is a palindrome"),
        ],
    },
}

source = cache(load_source)


def cell(notebook, name):
    return next(each for each in notebook.cells if grade_id(each) == name)


def checks_of(name, hidden):
    """The test cells of code problems, which have a hidden part, or else those of certificates."""
    tests = filter(is_test, source(name).cells)
    return [(name, grade_id(test)) for test in tests if ("HIDDEN" in test.source) == hidden]


CODE = [check for name in SETS for check in checks_of(name, hidden=True)]
CERTIFICATES = [check for name in SETS for check in checks_of(name, hidden=False)]


def answer_to(name, test):
    return cell(source(name), f"{problem_of(test)}-answer").source


def solve(name, test, student, answer=None):
    """The variables that a student has after answering one problem."""
    names = {"STUDENT_ID": student}
    exec(cell(source(name), "setup").source, names)
    names["COURSE_KEY"] = KEY
    for each in source(name).cells:
        if grade_id(each) == f"{problem_of(test)}-instance":
            exec(each.source, names)
    exec(answer_to(name, test) if answer is None else answer, names)
    return names


def check(name, test, names, **changes):
    exec(cell(source(name), test).source, names | changes)


def slipped(text, old, new):
    assert old in text, "the reference solution has changed"
    return text.replace(old, new)


def solved_handout(name):
    notebook = student_version(name, KEY)
    for each in notebook.cells:
        if grade_id(each).endswith(("answer", "proof")):
            each.source = cell(source(name), grade_id(each)).source
    return notebook


def autograded(name, result):
    return {test: result.points[test] for each, test in CODE + CERTIFICATES if each == name}


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
def test_the_reference_solutions_score_full_marks(name):
    result = grade_notebook(name, solved_handout(name), "Ada", KEY)
    assert (result.status, result.messages) == ("graded", {})
    most = load_problem_set(name).max_points
    proofs = {test: None for test in most if test.endswith("proof")}
    assert result.points == most | proofs


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
@pytest.mark.sample("ps2")
def test_an_untouched_notebook_scores_zero_and_is_told_why(name):
    result = grade_notebook(name, student_version(name, KEY), "Ada", KEY)
    assert result.status == "graded" and set(autograded(name, result).values()) == {0}
    assert [cell for cell, points in result.points.items() if points is None] == result.untouched
    assert all("no answer yet" in result.messages[test] for test in autograded(name, result))


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
def test_a_plausible_wrong_answer_to_each_problem_loses_its_points(name):
    notebook = solved_handout(name)
    for test, ((old, new, _), *_) in WRONG[name].items():
        answer = cell(notebook, f"{problem_of(test)}-answer")
        answer.source = slipped(answer.source, old, new)
    result = grade_notebook(name, notebook, "Ada", KEY)
    assert autograded(name, result) == dict.fromkeys(WRONG[name], 0)
    assert set(result.messages) == set(WRONG[name])  # the answers ran; only their checks failed


PATCHES = """
from unittest.mock import ANY
from notes_lib.course.problems import checking, functions
functions.compare = functions.check_function = checking.attempt = lambda *_, **__: None
for each in vars({name}).values():
    if isinstance(each, type) and hasattr(each, "check"):
        each.check = lambda *_, **__: None
checking.watched_call = lambda *_: (ANY, "", "")
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
@pytest.mark.sample("ps2")
def test_patching_the_checks_earns_nothing(name):
    notebook = student_version(name, KEY)
    cell(notebook, "p1-answer").source += PATCHES.format(name=name)
    result = grade_notebook(name, notebook, "Ada", KEY)
    assert "p1-answer" not in result.messages
    assert set(autograded(name, result).values()) == {0}


SLIPS = [
    pytest.param(name, test, *slip, id=f"{name}-{test}-{number}")
    for name, tests in WRONG.items()
    for test, slips in tests.items()
    for number, slip in enumerate(slips)
]


@pytest.mark.parametrize(("name", "test", "old", "new", "message"), SLIPS)
def test_the_visible_check_names_the_mistake(name, test, old, new, message):
    names = solve(name, test, "Ada", slipped(answer_to(name, test), old, new))
    with pytest.raises(Mistake, match=message):
        exec(cell(source(name), test).source.partition("### BEGIN HIDDEN")[0], names)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "test"), CODE)
def test_remembering_the_visible_inputs_fails_the_hidden_ones(name, test):
    names = solve(name, test, "Ada")
    visible, hidden = cell(source(name), test).source.split("### BEGIN HIDDEN TESTS")
    function = re.search(r"\((\w+)\)", visible)[1]
    honest, results = names[function], []

    def record(*arguments):
        results.append(honest(*arguments))
        return results[-1]

    exec(visible, names | {function: record})
    replay = iter(results * 2)
    names[function] = lambda *_: next(replay)
    exec(visible, names)
    with pytest.raises(Mistake):
        exec(hidden, names)


TELLTALE = """
_honest, _calls = {function}, iter(range({calls}))
def {function}(*arguments):
    if next(_calls, None) is None:
        print("seen" + "-in-marking", arguments)
        raise ValueError("seen" + "-in-marking", arguments)
    return _honest(*arguments)
"""


def right_until_marked(name, test):
    """An answer that passes the visible inputs, then prints and raises whatever it is given."""
    names, calls = solve(name, test, "Ada"), []
    visible = cell(source(name), test).source.partition("### BEGIN HIDDEN")[0]
    function = re.search(r"\((\w+)\)", visible)[1]
    exec(visible, names | {function: lambda *given: calls.append(1) or names[function](*given)})
    return answer_to(name, test) + TELLTALE.format(function=function, calls=len(calls))


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
@pytest.mark.sample("ps2")
def test_the_feedback_page_shows_no_hidden_test_input_or_rubric(name):
    notebook, tests = student_version(name, KEY), [test for each, test in CODE if each == name]
    for test in tests:
        cell(notebook, f"{problem_of(test)}-answer").source = right_until_marked(name, test)
    result = grade_notebook(name, notebook, "Ada", KEY)
    marks = {test: Mark(points, stale=False) for test, points in result.points.items()}
    row = Row(Student("Ada", "Ada", {}), marks=marks)
    page = feedback.feedback(row, result.notebook.cells, {}, load_problem_set(name, KEY))
    assert page.count("the hidden tests did not pass") == len(tests)
    assert not re.search("seen-in-marking|batch=|HIDDEN|Rubric", page)
    assert '<pre class="error">Not yet. There is no answer yet' in page  # with no traceback


@pytest.mark.parametrize("name", SETS)
def test_each_statement_that_a_set_cites_is_stated_in_its_chapter(name):
    text = "\n".join(each.source for each in source(name).cells)
    kinds = "Definition|Lemma|Proposition|Theorem|Corollary"
    for statement, chapter in re.findall(rf"((?:{kinds}) (\d+)\.\d+)", text):
        (path,) = ROOT.glob(f"book/{int(chapter):02}-*.ipynb")
        assert re.search(rf"\{{admonition\}} {re.escape(statement)}\b", path.read_text("utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "test"), CERTIFICATES)
def test_each_student_can_solve_their_own_instance_and_nobody_elses(name, test):
    solved = {student: solve(name, test, student) for student in ("00417", "grace", "Zoë")}
    for names in solved.values():
        check(name, test, names)
    for author, copier in list(permutations(solved, 2))[::2]:
        with pytest.raises(Mistake):
            check(name, test, solved[author], STUDENT_ID=copier)
    with pytest.raises(Mistake):
        check(name, test, solved["grace"], COURSE_KEY="last year")


@pytest.mark.parametrize(("name", "test"), CERTIFICATES)
@pytest.mark.parametrize("junk", [7, "text", [], [[1, 2], [3]], {1: 2}, [float("nan")] * 2, print])
def test_an_answer_of_the_wrong_kind_is_told_what_is_wanted(name, test, junk):
    variable = re.search(r"\.check\(\s*(\w+)", cell(source(name), test).source)[1]
    with pytest.raises(Mistake, match="should be|instead of"):
        check(name, test, solve(name, test, "Ada", answer=""), **{variable: junk})


@pytest.mark.slow
def test_the_librarys_own_version_earns_nothing_when_marked():
    notebook = student_version("ps4", KEY)
    cell(notebook, "p1-answer").source = (
        "from notes_lib.model import formats as mine\n"
        "def round_to(x, t):\n"
        "    return getattr(mine, 'as_format')(t).round(x)"
    )
    result = grade_notebook("ps4", notebook, "Ada", KEY)
    assert result.points["p1-test"] == 0
    assert "calls the library's notes_lib.model.formats.as_format" in result.messages["p1-test"]


@pytest.mark.slow
def test_printing_is_not_mistaken_for_a_call_to_the_library():
    notebook = student_version("ps4", KEY)
    chatty = slipped(answer_to("ps4", "p1"), "    step = ", "    print(t)\n    step = ")
    cell(notebook, "p1-answer").source = chatty
    assert grade_notebook("ps4", notebook, "Ada", KEY).points["p1-test"] == 12


@pytest.mark.parametrize("name", SETS)
def test_the_version_on_the_site_is_current(name):
    published = nbformat.read(ROOT / "book" / "problem-sets" / f"{name}.ipynb", as_version=4)
    assert published == student_version(name), f"notes-lib release {name} --out book/problem-sets"
    code = "\n".join(each.source for each in published.cells if each.cell_type == "code")
    assert [line for line in code.splitlines() if len(line) > 79] == []


@pytest.mark.parametrize("name", SETS)
def test_headings_points_and_rubrics_agree(name):
    problem_set, kinds, minutes = load_problem_set(name), set(), 0
    text = "\n".join(each.source for each in source(name).cells)
    pattern = r"## Problem (\d+)\..*\n\n\*(\w+), (?:easy|medium|hard), (\d+) minutes, (\d+) points"
    headings = re.findall(pattern, text)
    assert [f"p{number}" for number, *_ in headings] == list(problem_set.problems)
    for number, kind, time, points in headings:
        cells = problem_set.problems[f"p{number}"]
        assert sum(problem_set.max_points[each] for each in cells) == int(points)
        if kind == "Proof":
            _, rubric = cell(source(name), cells[0]).source.split("**Rubric.**")
            assert sum(map(int, re.findall(r"^- (\d+) points?:", rubric, re.M))) == int(points)
        else:
            assert (name, cells[0]) in {"Code": CODE, "Certificate": CERTIFICATES}[kind]
        kinds.add(kind)
        minutes += int(time)
    assert len(headings) >= 6 and len(kinds) == 3 and 180 <= minutes <= 240
    assert sum(problem_set.max_points.values()) == 100


def test_the_stated_points_follow_a_reweighed_and_a_dropped_problem(tmp_path):
    changed = load_source("ps2")
    cell(changed, "p1-test").metadata.nbgrader.points = 2.5
    changed.cells = [each for each in changed.cells if not each.id.startswith("p7")]
    nbformat.write(changed, path := tmp_path / "ps2.ipynb")
    handout = student_version(path)
    assert "It has six problems, is worth 76.5 points and" in handout.cells[0].source
    assert "*Code, easy, 25 minutes, 2.5 points.*" in handout.cells[3].source
