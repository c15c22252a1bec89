"""What nbgrader lets a source or a gradebook say is honoured, or refused by name."""

import contextlib
import csv
import subprocess
import sys
from datetime import datetime, timedelta

import pytest
from nbformat.v4 import new_markdown_cell
from nbgrader.api import Gradebook

from notes_tools.grading.handouts.release import release, student_version

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def course(tiny, tmp_path):
    """Ada has 5 automatic points and a proof."""
    folder = tiny.write(tmp_path / "in", {"ada/tiny.ipynb": tiny.solved("ada", p3_proof="Mine")})
    tiny.grade(folder, tmp_path / "out", "--grade-column", "Tiny")
    return folder, tmp_path / "out"


@contextlib.contextmanager
def adas_notebook(out):
    with Gradebook(f"sqlite:///{out / 'gradebook.db'}") as book:
        yield book.find_submission_notebook("tiny", "tiny", "ada")
        book.db.commit()


def set_mark(out, points):
    """As a script does: unlike formgrader, it sets nothing else."""
    with adas_notebook(out) as notebook:
        next(grade for grade in notebook.grades if grade.name == "p3-proof").manual_score = points


@pytest.mark.slow
@pytest.mark.parametrize(("penalty", "score"), [(2.5, 6.5), (20, 0)])
def test_penalty_and_extra_credit_give_the_score_that_nbgrader_exports(
    tiny, course, penalty, score
):
    out = course[1]
    set_mark(out, 3)
    with adas_notebook(out) as notebook:
        notebook.late_submission_penalty, notebook.grades[0].extra_credit = penalty, 1
    ours = float(tiny.grade(*course, "--force")["ada"]["score"])
    subprocess.run([sys.executable, "-m", "nbgrader", "export", "--to=all.csv"], cwd=out)
    [theirs] = csv.DictReader((out / "all.csv").read_text().splitlines())
    assert ours == float(theirs["score"]) == float(tiny.table(out / "canvas.csv")[2][-1]) == score
    assert f"late penalty of {penalty}" in (out / "feedback/ada.html").read_text()


@pytest.mark.parametrize("steps", [[4], [None, 3]])
def test_a_mark_entered_through_the_api_confirms_a_recheck(tiny, course, steps):
    set_mark(course[1], 3)
    assert tiny.grade(*course)["ada"]["status"] == "graded"
    tiny.write(course[0], {"ada/tiny.ipynb": tiny.solved("ada", p3_proof="Better")}, 2 * 10**9)
    assert tiny.grade(*course)["ada"]["status"] == "recheck marks"
    for points in steps:
        set_mark(course[1], points)
    assert tiny.grade(*course)["ada"]["status"] == "graded"


def test_a_due_date_a_timestamp_and_an_extension_decide_lateness(tiny, course):
    tiny.write(course[0], {"ada/timestamp.txt": "2027-03-02 09:00:00.000000 UTC\n"})
    with adas_notebook(course[1]) as notebook:
        notebook.assignment.assignment.duedate, notebook.flagged = datetime(2027, 3, 1), True
    assert tiny.grade(*course)["ada"]["late"] == "yes"
    assert "flagged in formgrader" in (course[1] / "summary.html").read_text()
    with adas_notebook(course[1]) as notebook:
        notebook.assignment.extension = timedelta(days=2)
    assert tiny.grade(*course)["ada"]["late"] == ""


def test_a_task_is_marked_by_hand_and_its_scheme_stays_private(tiny, course, tmp_path):
    marks = {"grade_id": "p4-task", "task": True, "points": 6, "locked": True, "schema_version": 3}
    task = new_markdown_cell(
        "Be tidy.\n=== BEGIN MARK SCHEME ===\nShort lines.\n=== END MARK SCHEME ===",
        metadata={"nbgrader": marks | {"grade": False, "solution": False}},
    )
    source = tiny.edited_source(tmp_path / "new", lambda notebook: notebook.cells.append(task))
    assert tiny.grade(*course, "--zero-untouched", source=source)["ada"]["p4"] == "awaiting marks"
    tiny.mark(course[1], "ada", 5, "Neat.", cell="p4-task")
    assert tiny.grade(*course, source=source)["ada"]["score"] == "10"
    page = (course[1] / "feedback/ada.html").read_text()
    assert "Neat." in page and "Short lines" not in page
    assert "Short lines" in (course[1] / "rubric.html").read_text()


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("### AUTOTEST double(2)", "p1-test: AUTOTEST"),
        ("### HASHED AUTOTEST double(2)", "p1-test: AUTOTEST"),
        ("print('wrong', file=sys.stderr)", "stderr"),
        ("assert not doctest.testmod().failed", "doctest"),
        ("with patch('numpy.sort') as sort: double(1)", "a patch reaches"),
        ("warnings.simplefilter('error')", "no error here"),
        ("%run mine.py", "import it"),
    ],
)
def test_a_source_that_would_be_misread_is_refused(tiny, tmp_path, test, message):
    source = tiny.edited_source(tmp_path, lambda nb: tiny.cell(nb, "p1-test").update(source=test))
    with pytest.raises(ValueError, match=message):
        release(source, tmp_path / "handout")


def test_another_language_is_refused(tiny, tmp_path):
    kernel = {"name": "ir", "display_name": "R", "language": "R"}
    source = tiny.edited_source(tmp_path, lambda nb: nb.metadata.update(kernelspec=kernel))
    with pytest.raises(ValueError, match="language is R"):
        release(source, tmp_path / "handout")


def test_settings_are_refused_or_named(tiny, course, tmp_path, capsys):
    config = course[1] / "nbgrader_config.py"
    config.write_text("# c.AssignLatePenalties.plugin_class = 'x'\nc.Execute.timeout = 5")
    tiny.grade(*course)
    assert "does not use Execute.timeout." in capsys.readouterr().err
    config.write_text("c.LateSubmissionPlugin.penalty_method = 'zero'")
    with pytest.raises(ValueError, match="sets LateSubmissionPlugin.penalty_method"):
        tiny.grade(*course)
    files = {"source/tiny/tiny.ipynb": tiny.path.read_bytes()}
    files["nbgrader_config.py"] = "c.ClearHiddenTests.begin_test_delimeter = 'SECRET'"
    with pytest.raises(ValueError, match="would keep the secrets"):
        release(tiny.write(tmp_path / "course", files) / "source/tiny/tiny.ipynb", tmp_path)


def test_the_students_own_score_shows_partial_credit(tiny, tmp_path):
    def edit(source):
        begin = "\nfrom notes_lib.course import scoring\nscoring.begin(STUDENT_ID)"
        tiny.cell(source, "setup").source += begin
        tiny.cell(source, "p1-test").source = "sum(double(x) == 2 * x for x in (0, 1))"

    notebook = student_version(tiny.edited_source(tmp_path, edit))
    tiny.cell(notebook, "p1-answer").source = "double = abs"
    program = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "Problem 1: 1 of 2 points" in printed and "So far: 1 of the 5" in printed
