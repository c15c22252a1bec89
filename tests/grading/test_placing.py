"""Nothing that a student wrote disappears, and nothing of the handout passes for theirs."""

import copy
import functools
import json
import random
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from notes_tools.grading.answers.reading import read_notebook
from notes_tools.grading.answers.rebuild import rebuild
from notes_tools.grading.handouts.editions import load_editions
from notes_tools.grading.handouts.release import load_problem_set
from notes_tools.grading.handouts.roles import (
    ADDED,
    FOR_MARKER,
    assign,
    grade_id,
    has_tag,
    is_written,
)
from notes_tools.grading.reports.layout import shown_cell
from notes_tools.grading.running.autograde import grade_notebook

pytestmark = pytest.mark.usefixtures("in_process")
SETS = ["ps2", *(pytest.param(f"ps{n}", marks=pytest.mark.slow) for n in (1, 3, 4, 5))]


@functools.cache
def editions_of(name):
    return load_editions(load_problem_set(name, "autumn"))


def rebuilt(name, notebook):
    editions = editions_of(name)
    submitted = read_notebook(json.dumps(notebook).encode(), editions.current, *editions.earlier)
    return rebuild(submitted, editions.of(submitted), editions.other_handouts, {})


def named(notebook, name):
    return next(cell for cell in notebook.cells if grade_id(cell) == name)


def strip(cell):
    cell.metadata = {}
    cell.pop("id", None)


def meddle(cells, draw):
    at = draw.randrange(len(cells) - 1)
    cell = cells[at]
    match draw.choice(["move", "split", "merge", "merge", "retype", "strip", "copy"]):
        case "move":
            cells.insert(draw.randrange(len(cells)), cells.pop(at))
        case "split":
            lines, twin = cell.source.split("\n"), copy.deepcopy(cell)
            cut = draw.randint(0, len(lines))
            cell.source, twin.source = "\n".join(lines[:cut]), "\n".join(lines[cut:])
            cells.insert(at + 1, twin)
            draw.choice([strip, id])(draw.choice([cell, twin]))
        case "merge":
            text = cell.source + draw.choice(["\n", "\n\n"]) + cells[at + 1].source
            del cells[at + draw.randrange(2)]
            cells[at].source = text
        case "retype":
            cell.cell_type = draw.choice(["code", "markdown", "raw"])
        case "strip":
            strip(cell)
        case "copy":
            cells.insert(draw.randrange(len(cells)), copy.deepcopy(cell))


def write_somewhere(cells, draw, sentinel):
    at = draw.randrange(len(cells))
    text = draw.choice(["{}", "# {}", "So {} holds.", "{} = 1"]).format(sentinel)
    if draw.random() < 0.3:
        cell = {"cell_type": draw.choice(["code", "markdown", "raw"]), "source": text}
        cells.insert(at, nbformat.from_dict(cell | {"metadata": {}}))
        return
    lines = cells[at].source.split("\n")
    line = draw.randrange(len(lines))
    lines[line] = draw.choice([f"{lines[line]} {text}", f"{text}\n{lines[line]}"])
    cells[at].source = "\n".join(lines)


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 400), marks=pytest.mark.slow)])
def test_every_sentinel_reaches_the_marker(seeds):
    editions = editions_of("ps2")
    for seed in seeds:
        draw = random.Random(seed)
        notebook = copy.deepcopy(draw.choice([editions.current, *editions.earlier]).released)
        sentinels = [f"sentinel{number}x" for number in range(draw.randint(1, 4))]
        for sentinel in sentinels:
            write_somewhere(notebook.cells, draw, sentinel)
        for _ in range(draw.randrange(12)):
            meddle(notebook.cells, draw)
        if seed % 5 == 0:
            list(map(strip, notebook.cells))
        result = rebuilt("ps2", notebook)
        shown = [cell for cell in result.notebook.cells if not has_tag(cell, FOR_MARKER)]
        assert [s for s in sentinels if not any(s in cell.source for cell in shown)] == [], seed
        added = "".join(cell.source for cell in shown if has_tag(cell, ADDED))
        assert not (result.untouched and "sentinel" in added and seed % 5), seed


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("stripped", [False, True])
def test_no_handout_of_any_edition_raises_an_alarm(name, stripped):
    editions = editions_of(name)
    assert editions.earlier
    for edition in [editions.current, *editions.earlier]:
        notebook = copy.deepcopy(edition.released)
        assign(notebook, "STUDENT_ID", "ada")
        assign(notebook, "COURSE_KEY", "another")
        if stripped:
            notebook.metadata = {}
            list(map(strip, notebook.cells))
        assert editions.of(read_notebook(json.dumps(notebook).encode(), edition)) is edition
        result = rebuilt(name, notebook)
        placed = result.placed
        assert placed.unplaced + placed.unknown + placed.dropped + placed.set_aside == []
        assert result.untouched == list(map(grade_id, filter(is_written, edition.released.cells)))
        assert not any(has_tag(cell, ADDED) for cell in result.notebook.cells)


def test_merging_and_splitting_the_questions_is_no_text():
    notebook = copy.deepcopy(editions_of("ps2").current.released)
    ids = [cell.id for cell in notebook.cells]
    question = notebook.cells[at := ids.index("p5-question")]
    first, question.source = question.source.split("\n\n", 1)
    notebook.cells.insert(at, new_markdown_cell(first))
    named(notebook, "p3-proof").source += (
        "\n\n" + notebook.cells.pop(ids.index("p4-question")).source
    )
    assert rebuilt("ps2", notebook).untouched == ["p3-proof", "p5-proof", "p7-proof"]


def test_proofs_at_the_end_leave_no_zero():
    notebook = copy.deepcopy(editions_of("ps2").current.released)
    notebook.cells.append(new_markdown_cell("Problem 3: the weights sum to one."))
    result = rebuilt("ps2", notebook)
    cells = result.notebook.cells
    assert result.untouched == []
    assert "the weights sum" in cells[cells.index(named(result.notebook, "p3-proof")) - 1].source


def graded(tiny, notebook):
    result = grade_notebook(tiny.path, notebook, "ada")
    nbformat.validate(result.notebook)
    return result, named(result.notebook, "p3-proof")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\\end{aligned}\n$$", "\\end{aligned}\n$$\n\nMINE"),
        ("Prove that\n", "Prove that\n\nMINE\n"),
    ],
)
def test_a_proof_typed_into_the_question_is_the_answer(tiny, old, new):
    notebook, mine = tiny.solved("ada"), "By induction,\n\n$$\nn\n$$"
    question = tiny.cell(notebook, "q3")
    question.source = question.source.replace(old, new.replace("MINE", mine))
    result, proof = graded(tiny, notebook)
    assert (proof.source, result.points["p3-proof"]) == (mine, None)


@pytest.mark.parametrize("make", [new_code_cell, new_markdown_cell, new_raw_cell])
@pytest.mark.parametrize("place", [0, 5, 99])
def test_text_anywhere_keeps_an_empty_proof_from_a_zero(tiny, make, place):
    notebook = tiny.solved("ada")
    notebook.cells.insert(place, make("# Pair them."))
    result, _ = graded(tiny, notebook)
    assert result.points == {"p1-test": 2, "p2-test": 3, "p3-proof": None}
    assert result.untouched == []


def test_an_empty_proof_awaits_marks_and_is_listed(tiny):
    emptied, deleted = tiny.solved("ada", p3_proof=" "), tiny.untouched()
    in_a_comment = tiny.solved("ada", p1_answer=f"{tiny.double}\n# pair them")
    del deleted.cells[-1]
    for notebook in (emptied, deleted, in_a_comment):
        result, _ = graded(tiny, notebook)
        assert (result.points["p3-proof"], result.untouched) == (None, ["p3-proof"])


@pytest.mark.parametrize(
    "bundle",
    [
        {"image/png": "QUJD\n", "text/plain": "<Image>"},
        {"image/jpeg": "QUJD"},
        {"text/html": '<img src="data:image/png;base64,QUJD">'},
    ],
)
@pytest.mark.parametrize("place", [4, 99])
def test_a_scan_that_a_code_cell_showed_reaches_the_marker(tiny, bundle, place):
    notebook = tiny.solved("ada")
    outputs = [nbformat.v4.new_output("display_data", bundle)]
    notebook.cells.insert(place, new_code_cell("Image('scan.png')", outputs=outputs))
    result, _ = graded(tiny, notebook)
    assert "".join(map(shown_cell, result.notebook.cells)).count(";base64,QUJD") == 1
    assert (result.points["p1-test"], result.untouched) == (2, [])


def test_a_comparison_is_shown_as_typed_and_no_tag_survives(tiny):
    _, proof = graded(tiny, tiny.solved("ada", p3_proof="If x<y and `u<v` then $a<b$ <script>"))
    assert "x&lt;y and <code>u&lt;v</code>" in shown_cell(proof)
    assert "$a< b$" in proof.source and not re.search("<[a-z]", proof.source)


PHOTO = "QUJD" * 550_000  # 1.6 MB


@pytest.mark.parametrize(
    ("text", "attached"),
    [
        ("![](attachment:my%20page.png)", "my page.png"),
        ('<img src="attachment:p.png" width="400">', "p.png"),
        ("<center><IMG width=3\nsrc='attachment:p.png'/></center>", "p.png"),
        ("![image.png](data:image/png;base64,PHOTO)", None),
        ('<img src="data:image/png;base64,PHOTO">', None),
        ('<img src="data:image/png;base64,QUJD\nPHOTO">', None),
        ("data:image/png;base64,PHOTO\nThat is my proof.", None),
        ("![][image1]\n\n[image1]: <data:image/png;base64,PHOTO>", None),
    ],
)
def test_a_photo_is_shown_however_it_was_put_in(tiny, text, attached):
    notebook = tiny.solved("ada", p3_proof=text.replace("PHOTO", PHOTO))
    if attached:
        notebook.cells[-1].attachments = {attached: {"image/png": PHOTO}}
    result, proof = graded(tiny, notebook)
    page = shown_cell(proof)
    assert result.points["p1-test"] == 2
    assert page.count("QUJD" * 9 + '"') == page.count('<img src="data:image/png;base64,QUJD') == 1
    assert len(page) < len(PHOTO) + 500


def test_two_photos_of_one_name_both_stay(tiny):
    notebook = tiny.solved("ada")
    for data in ["AAAA", "BBBB"]:
        photo = {"image.png": {"image/png": data}}
        notebook.cells.append(new_markdown_cell("![](attachment:image.png)", attachments=photo))
    page = shown_cell(graded(tiny, notebook)[1])
    assert "base64,AAAA" in page and "base64,BBBB" in page


def test_a_line_that_markdown_would_hide_is_shown(tiny):
    _, proof = graded(tiny, tiny.solved("ada", p3_proof="[1]: Sauer\n\n<!-- Shelah -->"))
    assert "Sauer" in shown_cell(proof) and "Shelah" in shown_cell(proof)


@pytest.mark.parametrize(
    "edit",
    [
        lambda setup: f"from operator import mul\n{setup}",
        lambda setup: f"{setup}\nfrom operator import mul",
        lambda setup: setup.replace("COURSE_KEY", "from operator import mul\nCOURSE_KEY"),
    ],
)
def test_an_import_in_a_locked_cell_runs(tiny, edit):
    setup = edit(tiny.cell(tiny.untouched(), "setup").source)
    result, _ = graded(
        tiny, tiny.solved("ada", setup=setup, p1_answer="double = lambda x: mul(2, x)")
    )
    assert (result.status, result.points["p1-test"]) == ("graded", 2)


@pytest.mark.parametrize(("kept", "lost"), [("p1-test", "p1-answer"), ("p1-answer", "q1")])
def test_an_answer_merged_with_a_neighbour_runs(tiny, kept, lost):
    notebook = tiny.solved("ada")
    pair = [cell for cell in notebook.cells if cell.id in (kept, lost)]
    tiny.cell(notebook, kept).source = "\n\n".join(cell.source for cell in pair)
    notebook.cells.remove(tiny.cell(notebook, lost))
    result, _ = graded(tiny, notebook)
    assert (result.status, result.points["p1-test"]) == ("graded", 2)


@pytest.mark.parametrize("where", ["markdown", "below the check", "in the check", "edited check"])
def test_the_status_says_when_code_was_set_aside_and_points_were_lost(tiny, where):
    notebook = tiny.solved("ada", p1_answer="")
    test = tiny.cell(notebook, "p1-test")
    match where:
        case "markdown":
            notebook.cells.append(new_markdown_cell(f"```python\n{tiny.double}\n```"))
        case "below the check":
            notebook.cells.append(new_code_cell(tiny.double))
        case "in the check":
            test.source += f"\n{tiny.double}"
        case "edited check":
            test.source = "twice = lambda x: 2 * x\nexpect(twice(2), 4)"
    result, _ = graded(tiny, notebook)
    assert (result.status, list(result.set_aside)) == ("code set aside", ["p1-test"])


def test_a_question_reworded_after_release_is_not_the_students_text(tiny, tmp_path):
    def reword(source):
        tiny.cell(source, "q3").source += " Mind the sign."
        tiny.cell(source, "p1-test").source = "expect(double(3), 6)"

    result = grade_notebook(tiny.edited_source(tmp_path, reword), tiny.solved("ada"), "ada")
    assert result.points == {"p1-test": 2, "p2-test": 3, "p3-proof": None}
    assert result.untouched == ["p3-proof"]
