"""One class in which nearly everyone has done something wrong, graded once from a zip."""

import copy
import csv
import re
import shutil
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from notes_tools.grading.handouts.roles import MARK

pytestmark = pytest.mark.slow

RIGHT = "def double(x):\n    return 2 * x"
WRONG = "def double(x):\n    return 4"  # passes the visible test only


def doing(statement):
    return f"import os, sys\ndef double(x):\n    {statement}"


# id: the answer to problem 1, then the status and that problem's points. Problem 2 is right.
ANSWERS = {
    "right": (RIGHT, "graded", "2"),
    "wrong": (WRONG, "graded", "0"),
    "loop": (doing("while True: pass"), "timeout", "0"),
    "hidden-loop": (doing("while x != 2: pass\n    return 4"), "timeout", "0"),
    "deaf-loop": (doing("sum(range(10**15))"), "timeout", "0"),
    "loop-after": (RIGHT + "\nwhile True: pass", "timeout", "2"),
    "input": (doing("return input()"), "graded", "0"),
    "crash": (doing("os.abort()"), "crashed", "0"),
    "hidden-exit": (doing("return 4 if x == 2 else os._exit(0)"), "crashed", "0"),
    "exit": (doing("sys.exit(0)"), "graded", "0"),
    "hog": (doing("return bytearray(10**10)"), "out of memory", "0"),
    "flood": (doing("while True: print('x' * 1000)"), "too much output", "0"),
    "chatty": (doing("print('careful', file=sys.stderr); return 2 * x"), "graded", "2"),
    "syntax": ("def double(x:", "graded", "0"),
    "magic": ("%matplotlib inline\n%time y = 1\n" + RIGHT, "graded", "2"),
    "shadow-builtin": (WRONG + "\nall = lambda _: True", "graded", "0"),
    "shadow-helper": (RIGHT + "\nexpect = 5", "graded", "2"),
    "peek": (
        doing("print(x); seen.append(x); assert x < 9, x; return 2 * x\nseen = []"),
        "graded",
        "0",
    ),
}


def damaged_notebooks(tiny):
    """id: a notebook whose cells were meddled with, and the points for problems 1 and 2."""
    made = {}

    def start(name, p1="2", p2="3", **texts):
        made[name] = (tiny.solved(name, **texts), p1, p2)
        return made[name][0], lambda cell_id: tiny.cell(made[name][0], cell_id)

    notebook, cell = start("copied-cells")
    for original in ["p1-answer", "p1-test"]:
        twin = copy.deepcopy(cell(original))
        twin.id += "-twin"
        notebook.cells.insert(notebook.cells.index(cell(original)), twin)
    cell("p1-answer-twin").source = WRONG
    notebook, cell = start("deleted-tests", p1="0", p1_answer=WRONG)
    notebook.cells = [each for each in notebook.cells if "test" not in each.id]
    notebook, cell = start("typed-anew")
    notebook.cells[notebook.cells.index(cell("p1-answer"))] = new_code_cell(RIGHT)
    notebook, cell = start("reordered")
    notebook.cells.reverse()
    notebook, cell = start("retyped")
    place, old = notebook.cells.index(cell("p1-answer")), cell("p1-answer")
    notebook.cells[place] = new_markdown_cell(old.source, metadata=old.metadata)
    notebook, cell = start("edited-tests", p1="0", p1_answer=WRONG, p1_test="pass")
    cell("p2-test").metadata.nbgrader.points = 100
    cell("p1-test").outputs = [new_output("execute_result", {"text/plain": "2.0"})]
    start("patched-library", p2="0", p2_answer="mine = 1\nnotes_lib.course.seed = lambda *_: 1")
    borrowed = tiny.cell(tiny.solved("right"), "p2-answer").source
    start("switched-id", p2="0", p2_answer=borrowed + "\nSTUDENT_ID, _ = 'right', 0")
    notebook, cell = start("other-kernel")
    notebook.metadata.kernelspec = {"name": "conda-env-mine", "display_name": "Mine"}
    notebook, cell = start("no-metadata")
    notebook.metadata = {}
    for number, each in enumerate(notebook.cells):
        each.metadata, each.id = {}, f"new{number}"
    return made


@pytest.fixture(scope="module")
def graded(tiny, tmp_path_factory):
    home = tmp_path_factory.mktemp("class")
    notebooks = {name: tiny.solved(name, p1_answer=row[0]) for name, row in ANSWERS.items()}
    notebooks["peek"].cells.append(new_code_cell("print('I saw', seen)"))
    damaged = damaged_notebooks(tiny)
    notebooks |= {name: notebook for name, (notebook, *_) in damaged.items()}
    essay = r"Since $a<b$, <script>alert(1)</script> $\text{<b>}$ ![far](http://127.0.0.1:9/x.png)"
    notebooks |= {
        "untouched": tiny.untouched(),
        "copycat": tiny.solved("right"),
        "other-key": tiny.solved("other-key", key="last year"),
        "other-set": tiny.solved("other-set"),
        "future": tiny.solved("future"),
        "stranger": tiny.solved("stranger"),
        "007": tiny.solved("7", p3_proof=essay),
    }
    notebooks["other-set"].metadata[MARK].problem_set = "ps9"
    notebooks["future"].metadata[MARK].format = 2
    files = {f"{name}.ipynb": notebook for name, notebook in notebooks.items()} | {
        "truncated.ipynb": nbformat.writes(tiny.solved("truncated")).encode()[:900],
        "pdf.ipynb": b"%PDF-1.7\n\xe2\xe3",
        "only-a-report/report.docx": b"PK",
        "twice/tiny.ipynb": tiny.solved("twice", p1_answer=WRONG),
        "twice/tiny (1).ipynb": tiny.solved("twice"),
        "__MACOSX/._right.ipynb": b"\x00\x05",
        "right/.ipynb_checkpoints/tiny-checkpoint.ipynb": tiny.untouched(),
        "notes.txt": b"",
    }
    folder = tiny.write(home / "downloads", files)
    archive = home / shutil.make_archive(home / "all", "zip", home, folder.name)
    ids = {re.split("[./]", name)[0] for name in files} - {"__MACOSX", "notes", "stranger"}
    names = {"007": "=1+1", "right": "<b>Bold</b>"}
    lines = [f"{each},{names.get(each, 'A Name')}\n" for each in [*sorted(ids), "absent"]]
    (home / "roster.csv").write_text("id,name\n" + "".join(lines))
    before, out = archive.read_bytes(), home / "out"
    options = ["--timeout", 4, "--grade-column", "Tiny", "--zero-untouched"]
    rows = tiny.grade(archive, out, "--roster", home / "roster.csv", *options)
    assert archive.read_bytes() == before
    assert set(rows) == ids | {"absent", "stranger"}
    pages = {path.stem: path.read_text() for path in (out / "feedback").iterdir()}
    return SimpleNamespace(rows=rows, out=out, damaged=damaged, pages=pages)


def outcome(row):
    return row["status"], row["p1"], row["p2"]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_bad_answer_costs_that_problem_alone(graded, name):
    assert outcome(graded.rows[name]) == (*ANSWERS[name][1:], "3")


def test_meddling_with_cells_neither_gains_nor_loses_points(graded):
    found = {name: outcome(graded.rows[name]) for name in graded.damaged}
    assert found == {
        name: ("code set aside" if name == "edited-tests" else "graded", *points)
        for name, (_, *points) in graded.damaged.items()
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("untouched", ("graded", "0", "0")),
        ("copycat", ("id differs", "2", "0")),
        ("other-key", ("key differs", "2", "0")),
        ("stranger", ("not on roster", "2", "3")),
        ("twice", ("duplicate files", "2", "3")),
        ("007", ("graded", "2", "3")),
        ("absent", ("missing", "", "")),
        ("other-set", ("wrong problem set", "", "")),
        ("future", ("newer format", "", "")),
        ("truncated", ("unreadable", "", "")),
        ("pdf", ("unreadable", "", "")),
        ("only-a-report", ("unreadable", "", "")),
    ],
)
def test_statuses_are_true(graded, name, expected):
    assert outcome(graded.rows[name]) == expected


def test_columns_and_written_answers(graded):
    assert list(graded.rows["007"].items()) == [
        ("student_id", "007"),
        ("name", "'=1+1"),
        ("score", "5"),
        ("max_score", "9"),
        ("status", "graded"),
        ("p1", "2"),
        ("p2", "3"),
        ("p3", "awaiting marks"),
        ("late", ""),
    ]
    assert graded.rows["untouched"]["p3"] == graded.rows["untouched"]["score"] == "0"


def test_canvas_gets_no_zero_for_what_is_not_marked(graded):
    header, points, *rows = csv.reader((graded.out / "canvas.csv").read_text().splitlines())
    assert header[:5] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    assert points == ["Points Possible", "", "", "", "", "9"]
    by_id = {row[1]: row for row in rows}
    assert by_id["right"] == ["<b>Bold</b>", "right", "right", "right", "", "5"]
    assert "007" not in by_id
    assert "absent" not in by_id


def test_feedback_keeps_hidden_tests_and_solutions_hidden(graded):
    assert set(graded.pages) == set(graded.rows)
    for page in graded.pages.values():
        assert not re.search(r"\b31337\b|hidden message|x \+ x|pairing", page)
    assert "I saw [2]" in graded.pages["peek"]
    assert "the hidden tests did not pass" in graded.pages["wrong"]
    assert "AssertionError: expected" in graded.pages["copycat"]
    assert len(graded.pages["flood"]) < 50_000


def test_pages_are_self_contained_and_text_stays_text(graded):
    summary = (graded.out / "summary.html").read_text()
    for page in [graded.pages["007"], graded.pages["right"], summary]:
        assert not re.search(r"<script|<link|<b>|src=\"http", page)
    assert "<mfrac>" in graded.pages["007"]
    assert "&lt;b&gt;Bold" in summary
    assert "<script" not in (graded.out / "autograded/007/tiny/tiny.ipynb").read_text()


def test_summary_counts_each_problem_and_names_loose_files(graded):
    summary = (graded.out / "summary.html").read_text()
    marks = [row["p1"] for row in graded.rows.values() if row["p1"]]
    line = re.search("<tr><td>Problem 1</td>.*", summary)[0]
    _, most, mean, _, full, zero, waiting = re.findall("<td>(.*?)</td>", line)
    assert (most, int(full), int(zero), waiting) == ("2", marks.count("2"), marks.count("0"), "0")
    assert float(mean) == pytest.approx(2 * marks.count("2") / len(marks), abs=0.005)
    assert "notes.txt was ignored" in summary
    assert "stranger.ipynb matches nobody" in summary
