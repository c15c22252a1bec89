"""A whole problem set in the browser, from the first keystroke to the grader's table."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from notes_tools.cli import main
from notes_tools.grading.handouts.release import load_source, student_version
from notes_tools.grading.handouts.roles import assigned, stamp
from notes_tools.grading.running.autograde import grade_notebook

ROOT = Path(__file__).parents[3]
SETS = sorted(path.stem for path in ROOT.glob("book/problem-sets/*.ipynb"))
PROOF = "Since $a_1 < b_1$ and <b>so</b> on,\n\n$$\n\\sum_i a_i * b_i * c_i > 0.\n$$"

INSTANCES = f"""import hashlib, importlib, inspect, json
from dataclasses import astuple
for name in {SETS}:
    module = importlib.import_module("notes_lib.course.problems." + name)
    for draw in vars(module).values():
        if inspect.isfunction(draw) and draw.__module__ == module.__name__:
            if list(inspect.signature(draw).parameters) == ["student_id", "course_key"]:
                ids = [f"s{{number}}" for number in range(100)] + ["Zoë", "007", 2**40]
                drawn = json.dumps([astuple(draw(student, "autumn")) for student in ids])
                print(name, draw.__name__, hashlib.sha256(drawn.encode()).hexdigest())"""


def answers(name):
    """The instructor's solution for each cell that a student fills in."""
    source = nbformat.read(ROOT / "coursework" / "source" / name / f"{name}.ipynb", as_version=4)
    return {
        cell.id: re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", cell.source)
        for cell in source.cells
        if cell.metadata.get("nbgrader", {}).get("solution")
    }


def handout(name, folder):
    assert main(["release", name, "--out", str(folder), "--key", "autumn"]) == 0
    return nbformat.read(folder / f"{name}.ipynb", as_version=4)


def load(reader, content, name="mine.ipynb"):
    data = content if isinstance(content, bytes) else nbformat.writes(content).encode()
    with reader.page.expect_file_chooser() as chooser:
        reader.page.get_by_role("button", name="Load a notebook").click()
    chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": data})
    return reader.dock.get_by_role("alert").filter(has_text=name).inner_text()


def score(reader):
    found = re.search(r"So far: (\d+) of the (\d+) points", reader.run("score"))
    return int(found[1]), int(found[2])


@pytest.mark.weekly
def test_a_set_done_in_the_page_gets_the_same_points_from_the_grader(
    read, address, grade, tmp_path
):
    url, solutions = f"{address}book/problem-sets/ps2.html", answers("ps2")
    with read(url) as reader:
        reader.page.get_by_label("Student id").press_sequentially('Zoë "7"')
        reader.page.get_by_label("Course key").press_sequentially("autumn")
        reader.paste("p1-answer", solutions["p1-answer"])
        reader.paste("p2-answer", solutions["p2-answer"])
        reader.write("p4-answer", "def shattered_sets(M:")  # the run goes past it
        reader.write("p6-answer", solutions["p6-answer"])
        reader.write("p3-proof", r"So $x^{2$ and $\{1$.")
        preview = reader.cell("p3-proof").locator(".run-preview")
        expect(preview.locator(".run-slip")).to_have_text("Unmatched brace in x^{2", timeout=60_000)
        reader.write("p3-proof", PROOF)
        expect(preview.locator("mjx-container")).to_have_count(2, timeout=120_000)
        assert "<b>so</b>" in preview.inner_text()

        tab = reader.page.context.new_page()
        reader.page.close()
        tab.goto(url)
        reader = type(reader)(tab)
        expect(tab.get_by_label("Student id")).to_have_value('Zoë "7"', timeout=120_000)
        points, out_of = score(reader)
        assert 0 < points < out_of
        assert re.search(r"Proofs still empty.*: 5, 7\.", reader.output("score"))
        notebook = nbformat.read(reader.save(tmp_path), as_version=4)

    ((student, given, _),) = grade(tmp_path, "--key=autumn")
    assert (student, float(given)) == ('Zoë "7"', points)
    assert assigned(notebook, "STUDENT_ID") == 'Zoë "7"'

    with read(url) as elsewhere:
        assert "Loaded" in load(elsewhere, notebook)
        assert elsewhere.page.get_by_label("Course key").input_value() == "autumn"
        assert elsewhere.code("p3-proof") == PROOF
        assert "not been downloaded" not in elsewhere.dock.inner_text()
        assert elsewhere.download("Download my work") == notebook


@pytest.mark.parametrize("name", SETS)
@pytest.mark.sample("ps1")
def test_the_solutions_earn_full_points_in_the_page(read, address, tmp_path, name):
    notebook, solutions = handout(name, tmp_path), answers(name)
    for cell in notebook.cells:
        cell.source = solutions.get(cell.id, cell.source).replace('ID = ""', 'ID = "ada"')
    with read(f"{address}book/problem-sets/{name}.html") as reader:
        load(reader, notebook)
        points, out_of = score(reader)
        assert points == out_of > 0, reader.output("score")
        if name == SETS[0]:  # while Python is up: the instances of all sets
            native = subprocess.check_output([sys.executable, "-c", INSTANCES], text=True).strip()
            assert len(native.splitlines()) >= 12
            reader.paste("student-id", INSTANCES)
            assert reader.run("student-id") == native


def test_loading_loses_nothing_and_refuses_the_wrong_file(read, address, tmp_path):
    notebook = handout("ps2", tmp_path)
    ids = [cell.id for cell in notebook.cells]
    notebook.cells[ids.index("p1-answer")].source = "from_file = 1\r\nwindows = 2"
    notebook.cells[ids.index("p3-question")].source += "\n\nA proof in the wrong cell."
    notebook.cells.insert(ids.index("p1-answer"), new_code_cell("def helper(): pass"))
    notebook.cells.append(new_markdown_cell(r"[a](javascript:x) ![](//x.test/a) $\href{a}{b}$"))
    with read(f"{address}book/problem-sets/ps2.html") as reader:
        reader.write("p1-answer", "typed_here = 1")
        assert "not a whole Jupyter notebook" in load(reader, b"%PDF-1.7", "a.ipynb")
        assert "it is ps1" in load(reader, handout("ps1", tmp_path), "b.ipynb")
        assert "none of its cells" in load(reader, b'{"cells": []}', "c.ipynb")
        assert reader.code("p1-answer") == "typed_here = 1"

        reader.page.on("dialog", lambda dialog: dialog.accept())
        with reader.page.expect_download() as replaced:
            load(reader, b"\xef\xbb\xbf" + nbformat.writes(notebook).encode())
        assert "typed_here = 1" in Path(replaced.value.path()).read_text(encoding="utf-8")
        assert replaced.value.suggested_filename == "ps2 (replaced).ipynb"
        reader.reload()
        assert reader.earlier("p1-answer") == ["typed_here = 1"]
        assert reader.page.locator(".run-preview :is(img, a[href^=javascript])").count() == 0
        saved = reader.download("Download my work")
        nbformat.validate(saved)
        texts = [cell.source for cell in saved.cells]
        assert {cell.source.replace("\r", "") for cell in notebook.cells} <= set(texts)
        assert texts[texts.index("def helper(): pass") + 1].startswith("from_file")
        assert "no student id" in reader.dock.inner_text()

        load(reader, handout("ps2", tmp_path), "blank.ipynb")
        reader.page.get_by_role("button", name="cells that are gone").click()
        assert "def helper(): pass" in reader.page.locator(".run-earlier pre").all_text_contents()


def test_an_earlier_editions_handout_brings_only_the_students_work(read, address, tmp_path):
    today, older = handout("ps2", tmp_path), handout("ps2", tmp_path)
    for cell in older.cells:
        cell.source += "\n# as an earlier edition had it"
    stamp(older)
    for notebook in (today, older):
        next(cell for cell in notebook.cells if cell.id == "p1-answer").source = "mine = 1"
    with read(f"{address}book/problem-sets/ps2.html") as reader:
        load(reader, older)
        saved = [c.source for c in reader.download("Download my work").cells if c.id != "install"]
        assert saved == [cell.source for cell in today.cells]


@pytest.mark.parametrize("has_digests", [False, True])  # the first release wrote none
@pytest.mark.sample("False")
def test_a_handout_with_a_replaced_problem_keeps_its_points(read, address, has_digests):
    released = ROOT / "coursework" / "source" / "ps3" / "earlier" / "1" / "ps3.ipynb"
    notebook = student_version(released, "autumn")
    if not has_digests:
        del notebook.metadata.notes_lib_course["cells"]
    for cell, solved in zip(notebook.cells, load_source(released).cells, strict=True):
        cell.source = solved.source if cell.id.endswith("answer") else cell.source
        cell.source = cell.source.replace('ID = ""', 'ID = "ada"')
    with read(f"{address}book/problem-sets/ps3.html") as reader:
        assert "Its Problem 6 is not this page's" in load(reader, notebook)
        saved = reader.download("Download my work")
    points = [grade_notebook("ps3", each, "ada", "autumn").points for each in (notebook, saved)]
    assert points[0] == points[1] and points[1]["p6-test"] == 16
