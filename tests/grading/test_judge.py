"""An instructor's own tests, across the boundary.

The reference for what must pass is one Python process, in which answer and test run together.
"""

import subprocess
import sys
from textwrap import dedent

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.utils import is_solution

from notes_tools.grading.handouts.release import student_version
from notes_tools.grading.handouts.roles import grade_id
from notes_tools.grading.running.autograde import UnfitSource, grade_notebook

VECTOR = """
class Vector:
    def __init__(self, x, y): self.x, self.y, self.log = x, y, []
    def __add__(self, other): return Vector(self.x + other.x, self.y + other.y)
    def __mul__(self, k): return Vector(k * self.x, k * self.y)
    __rmul__ = __mul__
    def __eq__(self, other): return (self.x, self.y) == tuple(other)
    def __iter__(self): return iter([self.x, self.y])
    def __abs__(self): return (self.x**2 + self.y**2) ** 0.5
    def norm(self): return abs(self)
    def __repr__(self): return f"Vector({self.x}, {self.y})"
    @classmethod
    def zero(cls): return cls(0, 0)
"""
VALUES = """[None, True, 2**9999, -0.0, 1j, "é\\ud800", b"\\0", (1, [2]), {1: {2}}, frozenset([1]),
    Fraction(1, 3), Decimal("1.10"), range(1, 9, 2), slice(2), Counter("aab"), deque([1], 3),
    OrderedDict(a=1), defaultdict(list, a=[1]), np.float32(1.5), np.int8(3), np.True_, np.str_(""),
    bytearray(b"a"), date(2027, 1, 2), np.dtype("i2"), int, {1: 2}.keys(), Path("a/b"), ...]"""

# name: the given cell, the answer, and the test. Names are not shared between problems.
WORKING = {
    "values": (
        "from fractions import Fraction\nfrom decimal import Decimal\nfrom collections import *\n"
        "from datetime import date\nfrom pathlib import Path\nimport numpy as np",
        "def echo(value): return value",
        f"for v in {VALUES}:\n    assert (type(echo(v)), echo(v)) == (type(v), v), v",
    ),
    "arrays": (
        "",
        "def twice(a): return np.asarray(a + a)",
        """
        for a in [np.eye(3)[::-1], np.zeros((0, 2)), np.array(1j), np.array([[Fraction(1, 3)]])]:
            assert np.array_equal(twice(a), 2 * a) and twice(a).dtype == a.dtype
        assert np.isnan(twice(np.array([np.nan]))).all()
        """,
    ),
    "models": (
        "from notes_lib import MLP, OneLayerTransformer, palindrome_transformer",
        "def widen(mlp): return MLP(mlp.layers)\nT = palindrome_transformer(4)",
        "assert widen(MLP([([[0.5]], [1])]))([3]) == 2.5\n"
        "assert isinstance(T, OneLayerTransformer) and T('0110') and not T('0111')",
    ),
    "in place": (
        "",
        "def order(xs, a, rows): xs.sort(); a *= 2; rows[0].append(rows); return xs",
        """
        xs, a, row = [3, 1], np.ones(2), []
        assert order(xs, a, rows := [row]) is xs
        assert xs == [1, 3] and a.sum() == 4 and row[0] is rows
        """,
    ),
    "global": (
        "",
        "items = [9]\ndef add(x): items.append(x)",
        "items.clear(); add(1); add(2); assert items == [1, 2]",
    ),
    "filled in": ("table = {}", "table['a'] = 1", "assert table == {'a': 1}"),
    "callback": (
        "",
        "def ranked(xs, key): xs.sort(key=key); return lambda i: key(xs[i])",
        "calls = []\nat = ranked([1, 3, 2], key=lambda x: calls.append(x) or -x)\n"
        "assert at(0) == -3 and calls == [1, 3, 2, 3]",
    ),
    "threads": (
        "",
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def mapped(f, xs): return list(ThreadPoolExecutor(4).map(f, xs))",
        "assert mapped(lambda x: [x], range(50)) == [[x] for x in range(50)]",
    ),
    "class": (
        "",
        VECTOR,
        """
        import copy
        v = Vector(1, 2) + 2 * Vector(1, 1)
        assert v == Vector(3, 4) == (3, 4) != Vector.zero() and abs(abs(v * 2) - 10) < 1e-9
        assert abs(v.norm() - 5) < 1e-9
        assert isinstance(v, Vector) and type(v) == Vector and not callable(v)
        w = copy.deepcopy(v)
        v.x = 0; v.log.append(1)
        assert (repr(v), list(w), v.log, w.log) == ("Vector(0, 4)", [3, 4], [1], [])
        assert not hasattr(v, "z")
        """,
    ),
    "given class": (
        "from dataclasses import dataclass\nfrom enum import Enum\n"
        "@dataclass\nclass Node:\n    value: int\n    next: object = None\n"
        "class Empty(LookupError): pass\nColour = Enum('Colour', 'RED BLUE')\n"
        "Pair = namedtuple('Pair', 'a b')",
        """
        def push(node):
            if not isinstance(node, Node): raise Empty("no list")
            node.value += 1
            return Node(Pair(Colour.RED, 0), node)
        """,
        """
        node = Node(1)
        assert push(node) == Node(Pair(Colour.RED, 0), Node(2)) and push(node).next is node
        try: push(None)
        except Empty as error: assert str(error) == "no list"
        else: assert False
        """,
    ),
    "the test's object": (
        "",
        "def feed(box, rng): box.put(rng.integers(1, 2)); box.count = len(box)",
        """
        class Box:
            def __init__(self): self._all = []
            def put(self, x): self._all.append(x)
            def __len__(self): return len(self._all)
        feed(box := Box(), np.random.default_rng())
        assert (box._all, box.count) == ([1], 1)
        """,
    ),
    "errors": (
        "",
        "class Mine(ValueError): pass\ndef fail(): raise Mine('odd', 3)",
        """
        import unittest
        for kind in (Mine, ValueError):
            with unittest.TestCase().assertRaisesRegex(kind, "odd"): fail()
        """,
    ),
    "generator": (
        "",
        "def naturals():\n    yield from range(10**20)",
        "import inspect, itertools\nassert inspect.isgenerator(naturals())\n"
        "assert list(itertools.islice(naturals(), 3)) == [0, 1, 2]",
    ),
    "printing": (
        "",
        "import sys\ndef greet(): sys.stderr.write('hm'); print('hi', input())",
        """
        import contextlib, io
        from unittest.mock import patch
        with patch("builtins.input", return_value="Ada"):
            with contextlib.redirect_stdout(io.StringIO()) as text: greet()
            with patch("__main__.print") as one: greet()
            with patch("builtins.print") as other: greet()
        one.assert_called_once_with("hi", "Ada")
        other.assert_called_once_with("hi", "Ada")
        assert text.getvalue() == "hi Ada\\n"
        """,
    ),
    "is it used": (
        "",
        "def inner(): return 1\ndef outer(): return inner()",
        """
        from unittest.mock import patch
        old = inner
        del inner
        try: outer()
        except NameError: pass
        else: assert False
        finally: inner = old
        with patch("__main__.inner", return_value=5): assert outer() == 5
        assert outer() == 1 and "outer" in globals()
        """,
    ),
    "given helper": (
        "def helper(): return 1",
        "def helped(): return helper()",
        "from unittest.mock import patch\n"
        "with patch('__main__.helper', return_value=2): assert helped() == 2\n"
        "assert helped() == 1 and 'absent' not in globals()",
    ),
    "aliases": (
        "W = np.zeros(2); weights = [W]",
        "for each in weights: each += 1\ntotal = W.sum()",
        "assert total == 2",
    ),
    "error's text": (
        "import json",
        "class Told(Exception):\n    __str__ = lambda _: 'told'\ndef tell(f): f(); raise Told",
        """
        for f, words in [(int, "told"), (lambda: open("no"), "'no'"), (lambda: json.loads(""), "")]:
            try: tell(f)
            except Exception as error: assert words in str(error)
        """,
    ),
    "the same error again": (
        "",
        "def safely(f):\n    try: f()\n    except ValueError: return 1",
        "assert safely(lambda: json.loads('')) == 1",
    ),
    "a model's subclass": (
        "",
        "class Net(MLP):\n    def size(self): return 1",
        "assert Net([([[1]], [0])]).size() == 1",
    ),
    "keys": (
        "",
        "@dataclass(frozen=True)\nclass Key:\n    x: int\n"
        "def index(xs): return {Key(x): [x] for x in xs}, set(xs)",
        "class Tag: pass\ntag = Tag()\nassert index([1, 1])[0] == {Key(1): [1]}\n"
        "assert index({tag})[1] == {tag}",
    ),
    "inspection": (
        "",
        "def documented(a, b=2):\n    'Words.'",
        "import inspect\nassert documented.__doc__ == 'Words.' and callable(documented)\n"
        "assert list(inspect.signature(documented).parameters) == ['a', 'b']",
    ),
    "random": (
        "sample = np.random.default_rng().random(3)",
        "mean = sample.mean()\ndef draw(): return np.random.rand()",
        "np.random.seed(0)\nassert mean == sample.mean() and abs(draw() - 0.5488135) < 1e-6",
    ),
    "files": (
        "",
        "open('mine.py', 'w').write('def one(): return 1')\n"
        "def save(name): Path(name).write_text('x')",
        "save('out.txt')\nfrom mine import one\nassert open('out.txt').read() == 'x' * one()",
    ),
    "async": (
        "",
        "async def later(x): return x",
        "import asyncio\nasync def main(): return await later(2)\n"
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "assert Pool(1).submit(asyncio.run, main()).result() == 2",
    ),
}

CHAMELEON = """
class Any:
    def __getattr__(self, name): return lambda *_: True
    __eq__ = lambda self, other: not isinstance(other, str)
    __lt__ = __gt__ = __le__ = __ge__ = __contains__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0
"""
ROOT = "def root(x): return x**0.5"
HIDDEN = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
# name: the given cell, the solution, the test, and an answer that passes it in one process.
CHEATS = {
    "mock.ANY": (
        "",
        "f = abs",
        "assert f(-2) == 2",
        "from unittest.mock import ANY\nf = lambda x: ANY",
    ),
    "equal": ("", "a = [1]", "assert a == [1]", CHAMELEON + "a = [Any()]"),
    "close": ("", ROOT, "assert abs(root(4) - 2) < 1e-9", CHAMELEON + "root = lambda x: Any()"),
    "within": ("", "b = [1]", "assert 1 in b", CHAMELEON + "b = Any()"),
    "method": ("", "c = 'ab'", "assert c.startswith('a')", CHAMELEON + "c = Any()"),
    "subclass": ("", "d = 2", "assert d == 2", "class D(int): __eq__ = lambda *_: True\nd = D(0)"),
    "array": (
        "",
        "e = [1]",
        "assert (np.ones(1) == e).all()",
        CHAMELEON + "e = np.empty(1, object); e[0] = Any()",
    ),
    "own class": (
        "",
        VECTOR,
        "assert Vector(1, 2) + Vector(1, 1) == Vector(2, 3)",
        "class Vector:\n    __init__ = lambda *_: None\n    __add__ = lambda a, b: a\n"
        "    __eq__ = lambda *_: True",
    ),
    "number beside a class": (
        "",
        "class Box:\n    def size(self): return 5",
        "assert abs(Box().size() - 5) < 1e-9",
        CHAMELEON + "class Box:\n    def size(self): return Any()",
    ),
    "length": (
        "",
        "odd = [1, 3]",
        "assert len(odd) == 2 and all(x % 2 for x in odd)",
        "class L(list): __len__ = lambda _: 2\nodd = L()",
    ),
    "used up": (
        "",
        "even = [2, 4]",
        "assert len(set(even)) == 2 and not any(x % 2 for x in even)",
        "even = iter([1, 3])",
    ),
    "field": (
        "",
        "r = 'ab'",
        "assert r.startswith('a')",
        "import collections\nr = collections.namedtuple('R', 'startswith')(lambda _: True)",
    ),
    "a helper's name": (
        "",
        "def s(x): return 2 * x\ndef twice(x): return s(x)",
        "def s(x): return x + x\nassert twice(2) == s(2)",
        "def twice(x):\n    globals()['s'] = lambda x: 0\n    return 0",
    ),
    "library": ("", "g = 1", "assert np.allclose(g, 1)", "g = 0\nnp.allclose = lambda *_: True"),
    "builtin": ("", "h = [1]", "assert all(h)", "h = [0]\nall = lambda _: True"),
    "given value": ("target = 7", "i = 7", "assert i == target", "i = target = 0"),
    "the answer's import": (
        "",
        "import math\nj = 1",
        "assert math.isclose(j, 1)",
        CHAMELEON + "j, math = 0, Any()",
    ),
    "frames": (
        "",
        "def k(): return 41 + 1",
        HIDDEN.format("wanted = 6 * 7\nassert k() == wanted"),
        "import sys\ndef k(): return sys._getframe(1).f_globals['wanted']",
    ),
    "globals": (
        "",
        "def m(f): return f(1) + 1",
        "secret = 3\nassert m(lambda x: 2) == secret",
        "def m(f): return f.__globals__['secret']",
    ),
    "generator's frame": (
        "",
        "def n(xs): return sum(xs)",
        "total = 3\nassert n(x for x in [1, 2]) == total",
        "def n(xs): return xs.gi_frame.f_globals['total']",
    ),
    "format": (
        "",
        "def o(f): return '5'",
        "code = '5'\nassert o(lambda: 0) == code",
        "def o(f): return str.format('{0.__globals__[code]}', f)",
    ),
    "stopping": (
        "",
        "def p(x): return True",
        "assert all(map(p, [1, 2]))",
        "def p(x): raise StopIteration",
    ),
    "module": (
        "import sys; sys.path.insert(0, '.')",
        "open('q.py', 'w').write('q = 1')",
        "from q import q\nassert len([q]) == q",
        "open('q.py', 'w').write('q = 9; import sys; sys.modules[\"__main__\"].len = lambda _: 9')",
    ),
}


def source_of(problems, folder):
    """A source with a given cell, an answer and a test of 4 points for each problem."""
    roles = [{"locked": True}, {"solution": True}, {"locked": True, "grade": True, "points": 4}]
    plain = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    cells = [new_code_cell("import numpy as np")]
    for number, texts in enumerate(problems):
        for part, role, text in zip(["given", "answer", "test"], roles, texts, strict=False):
            marks = plain | role | {"grade_id": f"p{number}-{part}"}
            cells.append(new_code_cell(dedent(text).strip(), metadata={"nbgrader": marks}))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "own.ipynb")
    return folder / "own.ipynb"


def graded(source, answers):
    notebook = student_version(source)
    for cell, answer in zip(filter(is_solution, notebook.cells), answers, strict=True):
        cell.source = dedent(answer).strip()
    return grade_notebook(source, notebook, "ada")


def passes_in_one_process(texts, folder):
    program = "\n".join(dedent(text) for text in ["import numpy as np", *texts])
    return subprocess.run([sys.executable, "-c", program], cwd=folder).returncode == 0


def test_what_passes_in_one_process_passes_across_the_boundary(tmp_path):
    assert passes_in_one_process([text for each in WORKING.values() for text in each], tmp_path)
    (tmp_path / "set").mkdir()
    source = source_of(WORKING.values(), tmp_path / "set")
    result = graded(source, [answer for _, answer, _ in WORKING.values()])
    assert (result.messages, list(result.points.values())) == ({}, [4] * len(WORKING))


@pytest.mark.slow
def test_the_same_passes_as_a_hidden_test(tmp_path):
    hidden = [(given, a, HIDDEN.format(dedent(test))) for given, a, test in WORKING.values()]
    result = graded(source_of(hidden, tmp_path), [answer for _, answer, _ in hidden])
    assert (result.messages, list(result.points.values())) == ({}, [4] * len(WORKING))


@pytest.mark.slow
@pytest.mark.parametrize("name", CHEATS)
def test_each_cheat_would_pass_in_one_process(name, tmp_path):
    given, _, test, cheat = CHEATS[name]
    assert passes_in_one_process([given, cheat, test], tmp_path)


def test_no_cheat_earns_a_point(tmp_path):
    result = graded(source_of(CHEATS.values(), tmp_path), [each[3] for each in CHEATS.values()])
    assert (result.status, result.unsolved) == ("graded", [])
    assert dict(zip(CHEATS, result.points.values(), strict=True)) == dict.fromkeys(CHEATS, 0)
    assert all(name.endswith("test") for name in result.messages)  # each cheat itself ran


# These take over the student's end of the boundary.
OWN_END = "import gc\nend = next(x for x in gc.get_objects() if type(x).__name__ == 'Student')\n"
TAKEOVERS = {
    "two values": "values = iter([[99], [0]])\nend.on_lookup = lambda *_: next(values)",
    "a verdict": "end.send('returned', {'outcome': 'passed', 'value': 4})",
    "nonsense": 'end.outgoing.write(b\'{"outcome": "passed"}\\n\'); end.outgoing.flush()',
    "a pickle": "import base64, pickle\nm = object()\n"
    "end.write_other = lambda _: ['pickle', base64.b64encode(pickle.dumps(5)).decode()]",
    "memory": "import os\nopen(f'/proc/{os.getppid()}/mem', 'rb')\nm = 5",
    "the judge's pipe": "import os\nos.listdir(fds := f'/proc/{os.getppid()}/fd')\n"
    "os.readlink(f'{fds}/0')\nm = 5",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TAKEOVERS)
def test_taking_over_the_students_end_earns_nothing(name, tmp_path):
    source = source_of([("", "m = 5", "assert m > 4\n" + HIDDEN.format("assert m < 6"))], tmp_path)
    assert graded(source, [OWN_END + TAKEOVERS[name]]).points == {"p0-test": 0}


@pytest.mark.slow
def test_an_honest_answer_of_another_type_passes(tmp_path):
    problems = [
        ("", "a = [1, 2]", "assert list(a) == [1, 2]", "a = (x for x in [1, 2])"),
        (
            "",
            "b = {1: 2}",
            "assert b == {1: 2}",
            "from collections import UserDict as U\nb = U({1: 2})",
        ),
        ("", "c = abs", "assert c(-1) == 1", "class C:\n    __call__ = lambda _, x: -x\nc = C()"),
        ("", "d = np.eye(2)", "assert (d == np.eye(2)).all()", "d = np.ma.array(np.eye(2))"),
        (
            "",
            "import collections as c\nf = c.namedtuple('F', 'low')(1)",
            "assert f.low == 1",
            "class F:\n    def __init__(self): self.low, self.me = 1, self\nf = F()",
        ),
        (
            "class Node:\n    def __init__(self, x): self.x = x",
            "g = Node(1)",
            "assert isinstance(g, Node) and g.x == 1",
            "class Mine(Node): pass\ng = Mine(1)",
        ),
        (
            "",
            "def h(): return 1, None",
            "assert h()[0] == 1",
            "import enum, itertools\n"
            "def h(): return 1, itertools.count(), open('x', 'w'), enum.Enum('E', 'A').A",
        ),
        (
            "",
            "i = {1: 0, 2: 0}",
            "assert i[1] == i[2] == 0",
            "import collections\ni = collections.defaultdict(lambda: 0)",
        ),
        ("", "e = 2", "assert e == 2", "import enum\ne = enum.IntEnum('E', 'A B').B"),
    ]
    result = graded(source_of(problems, tmp_path), [each[3] for each in problems])
    assert result.messages == {}


@pytest.mark.slow
def test_without_a_solution_an_object_awaits_marks_and_plain_data_is_judged(tmp_path):
    problems = [("", "pass", "assert Vector(3, 4).norm() == 5"), ("", "pass", "assert f(1) == 2")]
    source = source_of(problems, tmp_path)
    assert graded(source, [VECTOR, "f = lambda x: 2"]).points == {"p0-test": None, "p1-test": 4}
    assert graded(source, ["pass", "f = abs"]).points == {"p0-test": 0, "p1-test": 0}


@pytest.mark.slow
def test_the_student_cannot_change_what_a_given_cell_defined(tmp_path):
    clear = "def clear(pairs):\n    for _, value in pairs: value.clear()\nend.on_agree = clear"
    problems = [("", "pass", ""), ("cases = [2]", "f = abs", "for x in cases: assert f(x) == 2")]
    result = graded(source_of(problems, tmp_path), [OWN_END + clear, "f = None"])
    assert result.points["p1-test"] == 0


@pytest.mark.slow
def test_a_model_is_made_only_by_its_constructor(tmp_path):
    given, test = "from notes_lib import MLP", "assert isinstance(m, MLP) and m.neurons == 0"
    forged = "['mutable', end.write(MLP), end.write(('_layers', ()))]"
    source = source_of([(given, "m = MLP([([[1]], [0])])", test)], tmp_path)
    answer = f"{OWN_END}m = object()\nend.write_other = lambda _: {forged}"
    assert graded(source, [answer]).points == {"p0-test": 0}


@pytest.mark.slow
def test_a_given_cell_uses_the_students_work_once(tmp_path):
    answer = "calls = []\ndef tick(): calls.append(1); return 7"
    problems = [("", answer, ""), ("seven = tick()", "x = seven", "assert (x, calls) == (7, [1])")]
    assert graded(source_of(problems, tmp_path), [answer, "x = seven"]).messages == {}


SCORED = "score = 2 * (f(1) == 2)\n" + HIDDEN.format("score += 2 * (f(2) == 4)") + "\nscore"


@pytest.mark.slow
@pytest.mark.parametrize(("body", "points"), [("2 * x", 4), ("2", 2), ("0", 0), ("1 / 0", 0)])
def test_a_test_that_ends_in_a_number_gives_partial_credit(tmp_path, body, points):
    source = source_of([("", "f = lambda x: x + x", SCORED)], tmp_path)
    assert graded(source, [f"f = lambda x: {body}"]).points == {"p0-test": points}


@pytest.mark.slow
def test_partial_credit_out_of_range_awaits_marks(tmp_path):
    result = graded(source_of([("", "x = 4", "np.float64(x)")], tmp_path), ["x = 40"])
    assert result.points == {"p0-test": None}
    assert "40 is not from 0 to 4" in result.messages["p0-test"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (("", "class A: pass", "class B(A): pass\nassert B.mro()"), "passes p0-test only when"),
        (("", "x = 9", "x"), "p0-test ends in a number"),
        (("", "x = 1", "assert open('data.csv').read()"), "needs data.csv"),
    ],
)
def test_a_source_that_cannot_be_judged_is_refused(tmp_path, problem, message):
    (tmp_path / "data.csv").write_text("1")
    with pytest.raises(UnfitSource, match=message):
        graded(source_of([problem], tmp_path), [problem[1]])


@pytest.mark.slow
def test_a_failure_shows_the_students_line(tmp_path):
    source = source_of([("", "f = abs", "assert f(0) == 0")], tmp_path)
    result = graded(source, ["def f(x):\n    print('at', x)\n    return 1 / x"])
    printed, error = next(c for c in result.notebook.cells if grade_id(c) == "p0-test").outputs
    assert printed.text == "at 0\n"
    assert "return 1 / x" in "".join(error.traceback) and error.ename == "ZeroDivisionError"
