"""No grade changes by accident, as downloads, rosters and sources come and go."""

import copy
import itertools
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell

pytestmark = [pytest.mark.usefixtures("in_process"), pytest.mark.slow]
WRONG = "double = abs"


def scores(rows):
    return {id: (row["score"], row["status"]) for id, row in rows.items()}


@pytest.fixture
def roster(tmp_path):
    def write(text):
        (tmp_path / "class.csv").write_text(text)
        return "--roster", tmp_path / "class.csv"

    return write


@pytest.mark.parametrize("order", ["old new old", "new old"])
@pytest.mark.parametrize(
    ("first", "second", "days"),
    [
        ("quillada_41_5550_tiny.ipynb", "quillada_LATE_41_6001_tiny-1.ipynb", (9, 2)),
        ("Ada_41_assignsubmission_file/a.ipynb", "Ada_41_assignsubmission_file/a.ipynb", (1, 2)),
        ("quillada_41_5550_tiny.ipynb", "41.ipynb", (1, 2)),
    ],
)
def test_the_newest_upload_stands(tiny, tmp_path, order, first, second, days):
    downloads = {
        "old": tiny.zip(tmp_path / "a.zip", {first: tiny.solved("41", p1_answer=WRONG)}, days[0]),
        "new": tiny.zip(tmp_path / "b.zip", {second: tiny.solved("41")}, days[1]),
    }
    for name in order.split():
        rows = tiny.grade(downloads[name], tmp_path / "out")
    assert scores(rows) == {"41": ("5", "graded")}
    assert rows["41"]["late"] == "yes" * ("LATE" in second)


def test_a_fresh_copy_of_an_old_folder_is_still_old(tiny, tmp_path):
    old = {"ada.ipynb": tiny.solved("ada", p1_answer=WRONG)}
    for day, files in enumerate([old, {"ada.ipynb": tiny.solved("ada")}, old], start=1):
        folder = tiny.write(tmp_path / str(day), files, modified=10**9 + day)
        rows = tiny.grade(folder, tmp_path / "out")
    assert rows["ada"]["score"] == "5"
    assert "delete uploads/ada-2/ada.ipynb" in (tmp_path / "out/summary.html").read_text()


def test_a_damaged_resubmission_is_named_and_can_be_withdrawn(tiny, tmp_path):
    out, good = tmp_path / "out", tiny.zip(tmp_path / "a.zip", {"ada.ipynb": tiny.solved("ada")})
    tiny.grade(good, out)
    rows = tiny.grade(tiny.zip(tmp_path / "b.zip", {"ada (1).ipynb": "{"}, day=2), out)
    assert scores(rows) == {"ada": ("5", "newest not graded")}
    next(out.glob("uploads/ada-2/ada (1).ipynb")).unlink()
    assert scores(tiny.grade(good, out)) == {"ada": ("5", "graded")}


def test_each_run_prints_its_source_and_what_it_changed(tiny, tmp_path, capsys):
    files = {"ada.ipynb": tiny.solved("ada", p1_answer=WRONG), "bob.ipynb": tiny.solved("bob")}
    tiny.grade(tiny.zip(tmp_path / "a.zip", files), tmp_path / "out")
    late = tiny.zip(tmp_path / "b.zip", {"ada.ipynb": tiny.solved("ada")}, day=2)
    capsys.readouterr()
    tiny.grade(late, tmp_path / "out")
    printed = capsys.readouterr().out
    assert f"Source: {tiny.path}" in printed
    assert "changed by this run: 1.\n  ada: 3 -> 5 (Problem 1: 0 -> 2)\n" in printed
    tiny.grade(late, tmp_path / "out")
    assert "changed by this run: none" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("newcomer", "address"),
    [("Cleo Tarn", "N/A"), ("Cleo Tarn", "office@uni.test"), ("Ada Quill", "N/A")],
)
def test_a_newcomer_inherits_nothing(tiny, tmp_path, roster, address, newcomer):
    first = tiny.write(tmp_path / "first", {"411.ipynb": tiny.solved("411", p3_proof="Mine")})
    late = tiny.write(tmp_path / "late", {"414.ipynb": tiny.solved("414")})
    week = "student_id,name,email\n{},{},{}\n414,Dov Wren,dov@uni.test\n"
    tiny.grade(first, tmp_path / "out", *roster(week.format(411, "Ada Quill", address)))
    rows = tiny.grade(late, tmp_path / "out", *roster(week.format(413, newcomer, address)))
    assert scores(rows) == {
        "413": ("0", "missing"),
        "414": ("5", "graded"),
        "411": ("5", "not on roster"),
    }


def test_a_corrected_number_is_the_same_person(tiny, tmp_path, roster):
    folder, out = tiny.write(tmp_path / "in", {"411.ipynb": tiny.solved("411")}), tmp_path / "out"
    for number in (411, 4110):
        rows = tiny.grade(folder, out, *roster(f"student_id,name,email\n{number},Ada,a@uni.test\n"))
    assert scores(rows) == {"4110": ("5", "graded")}


def test_a_number_in_another_column_is_another_person(tiny, tmp_path, roster):
    folder, out = tiny.write(tmp_path / "in", {"41.ipynb": tiny.solved("41")}), tmp_path / "out"
    tiny.grade(folder, out, *roster("student_id,ID,name\n41,52,Zoë Marsh\n7,41,Ada Quill\n"))
    rows = tiny.grade(folder, out, *roster("student_id,ID,name\n7,41,Ada Quill\n"))
    assert scores(rows) == {"7": ("0", "missing"), "41": ("5", "not on roster")}


def test_the_roster_is_remembered(tiny, tmp_path, roster):
    export = "Student,ID,SIS User ID\n'Quill',41,S1\nBrandle,44,S4\nFenn,45,S5\n"
    first = tiny.zip(tmp_path / "a.zip", {"quill_41_5550_tiny.ipynb": tiny.solved("S1")})
    late = tiny.zip(tmp_path / "b.zip", {"brandle_LATE_44_6002_tiny.ipynb": tiny.solved("S4")})
    tiny.grade(first, tmp_path / "out", *roster(export))
    (tmp_path / "class.csv").unlink()
    rows = tiny.grade(late, tmp_path / "out")
    assert scores(rows) == {"41": ("5", "graded"), "44": ("5", "graded"), "45": ("0", "missing")}


def test_marks_stay_with_one_row_through_every_order_of_rosters(tiny, tmp_path, roster):
    rosters = [
        "Identifier,Full name\nParticipant 901,Ada Quill\n",
        "First name,Last name,ID number,Email address\nAda,Quill,S1,ada@uni.test\n",
        "Identifier,Status,Grade,Maximum Grade\nParticipant 901,Submitted,,9\n",
    ]
    work = {"Ada Quill_901_assignsubmission_file/a.ipynb": tiny.solved("S1", p3_proof="Mine")}
    download, out = tiny.zip(tmp_path / "a.zip", work), tmp_path / "out"
    tiny.grade(download, out)
    tiny.mark(out, "901", 3)
    for text in itertools.chain(rosters, reversed(rosters)):
        [row] = tiny.grade(download, out, *roster(text)).values()
        assert row["p3"] == "3"


def test_a_renamed_file_takes_its_marks_along(tiny, tmp_path, roster):
    folder = tiny.write(tmp_path / "in", {"final.ipynb": tiny.solved("7", p3_proof="Mine")})
    tiny.grade(folder, tmp_path / "out", *roster("id,name\n7,Ada\n"))
    tiny.mark(tmp_path / "out", "final", 4)
    (folder / "final.ipynb").rename(folder / "7.ipynb")
    assert scores(tiny.grade(folder, tmp_path / "out")) == {"7": ("9", "graded")}


def test_a_late_copy_takes_nothing_from_the_original(tiny, tmp_path):
    work, out = tiny.solved("ada", p3_proof="Mine"), tmp_path / "out"
    tiny.grade(tiny.zip(tmp_path / "all.zip", {"ada.ipynb": work}), out)
    tiny.mark(out, "ada", 4)
    rows = tiny.grade(tiny.zip(tmp_path / "all.zip", {"bob.ipynb": work}, day=2), out)
    assert scores(rows) == {"ada": ("9", "graded"), "bob": ("2", "id differs")}


@pytest.fixture
def marked(tiny, tmp_path):
    """Ada's proof has 3 points and a comment. The download is of Bob's work alone."""
    out = tmp_path / "out"
    tiny.grade(
        tiny.zip(tmp_path / "a.zip", {"ada.ipynb": tiny.solved("ada", p3_proof="Mine")}), out
    )
    tiny.mark(out, "ada", 3, "Good.")
    return tiny.zip(tmp_path / "b.zip", {"bob.ipynb": tiny.solved("bob")}), out


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"p1_answer": WRONG}, "graded"),
        ({"p3_proof": "Mine\n"}, "graded"),
        ({"p3_proof": "Better"}, "recheck marks"),
        ({"file": "proofs.pdf"}, "recheck marks"),
    ],
)
def test_marks_are_rechecked_only_if_their_answer_changed(tiny, tmp_path, marked, change, status):
    texts = {"p3_proof": "Mine"} | change
    files = {f"ada/{texts.pop('file')}": b"%PDF"} if "file" in texts else {}
    files["ada/tiny.ipynb"] = tiny.solved("ada", **texts)
    row = tiny.grade(tiny.zip(tmp_path / "c.zip", files, day=2), marked[1])["ada"]
    assert (row["status"], row["p3"]) == (status, "3")
    assert "recheck" not in (marked[1] / "feedback/ada.html").read_text()


@pytest.mark.parametrize(("mark", "worth"), [(41, 4), (-1, 4), (3, 0), (3, 2)])
def test_a_mark_out_of_range_is_named_and_not_exported(tiny, tmp_path, marked, capsys, mark, worth):
    def reweigh(source):
        tiny.cell(source, "p3-proof").metadata.nbgrader.points = worth

    tiny.mark(marked[1], "ada", mark)
    source = tiny.edited_source(tmp_path / "new", reweigh)
    rows = tiny.grade(*marked, "--grade-column", "Tiny", "--zero-untouched", source=source)
    assert rows["ada"]["status"] == "mark out of range"
    assert f"Problem 3 is marked {mark} out of {worth}" in capsys.readouterr().out
    assert [row[2] for row in tiny.table(marked[1] / "canvas.csv")[2:]] == ["bob"]


def without(*ids):
    return lambda source: source.update(cells=[c for c in source.cells if c.id not in ids])


def test_a_problem_is_dropped_for_all_and_other_marks_stay(tiny, tmp_path, marked):
    source = tiny.edited_source(tmp_path / "new", without("q2", "p2-given", "p2-answer", "p2-test"))
    rows = tiny.grade(*marked, source=source)
    assert list(rows["ada"].values())[2:] == ["5", "6", "graded", "2", "3", ""]
    assert list(rows["bob"].values())[2:] == ["2", "6", "graded", "2", "awaiting marks", ""]
    page = (marked[1] / "feedback/ada.html").read_text()
    assert "Good." in page and "Copy your own number" not in page


def test_a_dropped_problems_marks_come_back_with_it(tiny, tmp_path, marked):
    source = tiny.edited_source(tmp_path / "new", without("q3", "p3-proof"))
    assert scores(tiny.grade(*marked, source=source))["ada"] == ("5", "graded")
    assert scores(tiny.grade(*marked))["ada"] == ("8", "graded")
    assert "Good." in (marked[1] / "feedback/ada.html").read_text()


@pytest.mark.parametrize(("proof", "status"), [("Mine", "graded"), ("Better", "recheck marks")])
def test_a_restored_mark_is_rechecked_if_its_answer_changed(tiny, tmp_path, marked, proof, status):
    source = tiny.edited_source(tmp_path / "new", without("q3", "p3-proof"))
    notebook = tiny.solved("ada", p3_proof=proof, p1_answer=tiny.double + " + 0")
    late = tiny.zip(tmp_path / "c.zip", {"ada.ipynb": notebook}, day=2)
    tiny.grade(*marked, source=source)
    tiny.grade(late, marked[1], source=source)
    tiny.grade(late, marked[1], "--force", source=source)
    assert scores(tiny.grade(*marked))["ada"] == ("8", status)
    tiny.mark(marked[1], "ada", 3)
    assert scores(tiny.grade(*marked, "--force"))["ada"] == ("8", "graded")


def test_a_mark_for_a_proof_in_comments_is_rechecked_if_they_change(tiny, tmp_path):
    def hand_in(day, words):
        notebook = tiny.solved("ada", p1_answer=f"{tiny.double}\n# Proof: {words}")
        download = tiny.zip(tmp_path / f"{day}.zip", {"ada.ipynb": notebook}, day)
        return scores(tiny.grade(download, tmp_path / "out"))

    hand_in(1, "clear")
    tiny.mark(tmp_path / "out", "ada", 1)
    assert hand_in(2, "pair them") == {"ada": ("6", "recheck marks")}


def test_new_points_reach_students_who_are_not_in_the_download(tiny, tmp_path, marked):
    def reweigh(source):
        tiny.cell(source, "p1-test").metadata.nbgrader.points = 10

    row = tiny.grade(*marked, source=tiny.edited_source(tmp_path / "new", reweigh))["ada"]
    assert (row["score"], row["max_score"], row["p3"]) == ("16", "17", "3")


def test_cells_that_the_source_lacks_are_named_and_join_no_proof(tiny, tmp_path, capsys):
    notebook = tiny.solved("ada", p3_proof="Mine")
    extra = copy.deepcopy(tiny.cell(notebook, "p1-test"))
    extra.id = extra.metadata.nbgrader.grade_id = "p8-test"
    extra.source = "expect(8, 8)"
    notebook.cells += [new_markdown_cell("## Problem 8"), extra]
    rows = tiny.grade(tiny.write(tmp_path / "in", {"ada.ipynb": notebook}), tmp_path / "out")
    assert scores(rows) == {"ada": ("5", "unknown cells")}
    assert "the source has no p8-test" in capsys.readouterr().out
    cells = nbformat.read(tmp_path / "out/autograded/ada/tiny/tiny.ipynb", 4).cells
    proof, _, question, test = (cell.source for cell in cells[-4:])
    assert (proof, question, test) == ("Mine", "## Problem 8", "expect(8, 8)")


def test_an_earlier_edition_is_run_with_its_own_tests(tiny, tmp_path):
    def replace(source):
        tiny.cell(source, "q1").source = "## Problem 1\nWrite `double`, which now triples."
        tiny.cell(source, "p1-test").source = "expect(double(2), 6)"
        tiny.cell(source, "p1-test").metadata.nbgrader.points = 7

    source = tiny.edited_source(tmp_path / "new", replace)
    tiny.write(tmp_path / "new", {"earlier/1/tiny.ipynb": tiny.path.read_bytes()})
    folder = tiny.write(tmp_path / "in", {"ada.ipynb": tiny.solved("ada")})
    assert scores(tiny.grade(folder, tmp_path / "out", source=source)) == {"ada": ("10", "graded")}


def test_a_set_that_cannot_start_is_a_grader_error_and_is_tried_again(tiny, tmp_path, monkeypatch):
    def needs_a_module(source):
        tiny.cell(source, "setup").source += "\nimport a_late_module"

    source = tiny.edited_source(tmp_path / "new", needs_a_module)
    folder, out = tiny.write(tmp_path / "in", {"ada.ipynb": tiny.solved("ada")}), tmp_path / "out"
    rows = tiny.grade(folder, out, "--grade-column", "Tiny", source=source, exit_code=1)
    assert rows["ada"]["status"] == "grader error"
    assert tiny.table(out / "canvas.csv")[2:] == []
    monkeypatch.setitem(sys.modules, "a_late_module", sys)
    assert scores(tiny.grade(folder, out, source=source)) == {"ada": ("5", "graded")}


def test_nbgraders_own_export_keeps_its_columns(tiny, marked, roster):
    tiny.grade(*marked, *roster('id,name\nada,"Quill, Ada, Jr."\nbob,Bob\n'))
    subprocess.run([sys.executable, "-m", "nbgrader", "export", "--to=all.csv"], cwd=marked[1])
    header, *rows = tiny.table(marked[1] / "all.csv")
    [ada] = [dict(zip(header, row, strict=True)) for row in rows if "ada" in row]
    assert (ada["last_name"], ada["first_name"], ada["score"]) == ("Quill", "Ada Jr.", "8.0")


def test_an_edited_roster_is_read_again_and_pages_follow_its_ids(tiny, tmp_path, roster):
    files = {"Ada_8_assignsubmission_file/a.ipynb": tiny.solved("1")}
    files["Bram_9_assignsubmission_file/a.ipynb"] = tiny.solved("2")
    folder, out = tiny.write(tmp_path / "in", files), tmp_path / "out"
    tiny.grade(folder, out, *roster("id,name,email\n1,Ada,a@uni.test\n2,Bram,b@uni.test\n"))
    roster("id,name,email\n2,Ada,a@uni.test\n3,Bram,b@uni.test\n")
    assert [row["name"] for row in tiny.grade(folder, out).values()] == ["Ada", "Bram"]
    assert sorted(path.name for path in out.glob("feedback/*")) == ["2.html", "3.html"]
    assert "feedback for Ada" in (out / "feedback/2.html").read_text()


def test_a_zero_for_an_untouched_answer_is_rechecked_and_can_be_given_again(tiny, tmp_path):
    def hand_in(day, comment, *options):
        notebook = tiny.solved("ada", p1_answer=f"{tiny.double}  # {comment}")
        download = tiny.zip(tmp_path / f"{day}.zip", {"ada.ipynb": notebook}, day)
        return tiny.grade(download, tmp_path / "out", *options)["ada"]["status"]

    assert hand_in(1, "twice", "--zero-untouched") == "graded"
    assert hand_in(2, "pair them") == "recheck marks"
    assert hand_in(2, "pair them", "--zero-untouched") == "graded"
