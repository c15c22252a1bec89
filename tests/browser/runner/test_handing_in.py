"""A problem set's download: its name, what the grader makes of it, and the reminder to take it."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from notes_tools.grading.intake.naming import owner_of

IDS = [
    *["Zoë O'Neil", "a.b@uni.test", "007", "12345678901234567890", "李雷", "ada_b", "ps2"],
    *[
        "2024/17",
        'a\\b:*?"<>|%',
        ".hidden",
        "dot.",
        "a..b",
        "a  b",
        "~a",
        "con",
        "a=2Fb",
        "a\u200db",
    ],
    *["ab_12_34_cd", "ab_12_text.html", "Ada_9_assignsubmission_file", "a.ipynb", "a.zip"],
    *["ab (1)", "ab copy", "ab - Copy", "ab-Copy1", "ab (replaced)", "ab-replaced"],
]

# One of the check's inputs has 40 columns, so its rows need more than 32 bits.
SHATTERED_SETS = """from itertools import combinations
def shattered_sets(M):
    rows = [int(row) for row in M @ 2 ** np.arange(M.shape[1])]
    sizes = range(len(rows).bit_length())
    sets = [S for size in sizes for S in combinations(range(M.shape[1]), size)]
    return [S for S in sets if len({r & sum(2**j for j in S) for r in rows}) == 2 ** len(S)]"""


@pytest.fixture
def reader(read, address):
    with read(f"{address}book/problem-sets/ps2.html") as reader:
        yield reader


def test_the_file_as_it_is_gets_the_score_that_the_page_showed(
    reader, certificates, grade, tmp_path
):
    reader.page.get_by_label("Student id").press_sequentially("ab123")
    for key, text in certificates.items():
        reader.write(key, text)
    assert "30 of the 54" in reader.run("score")
    path = reader.save(tmp_path)
    assert path.name == "ab123.ipynb"
    assert grade(tmp_path) == [("ab123", "30", "graded")]
    path = path.rename(tmp_path / "ps2.ipynb")  # as the first release named it
    shutil.copy(path, tmp_path / "cd456.ipynb")
    assert [row[1] for row in grade(tmp_path)] == ["0", "0"]  # the certificates are ab123's alone
    (tmp_path / "cd456.ipynb").unlink()
    assert grade(tmp_path) == [("ps2", "30", "graded")]


@pytest.mark.weekly
def test_the_grader_reads_any_id_back_from_the_name(reader, tmp_path):
    for student in IDS:
        reader.page.get_by_label("Student id").fill(student)
        reader.page.wait_for_timeout(120)  # Chromium drops downloads beyond ten a second
        stem = reader.save(tmp_path).stem
        for copy in ("", " (1)", "(2)", " (replaced)", " (replaced) (1)"):
            owner = owner_of((f"{stem}{copy}.ipynb",))
            assert (owner.id, list(owner.ids)) == (student, ["file"])
        assert owner_of((f"lovelaceada_41_5550_{stem}.ipynb",)).id == "41"


@pytest.mark.parametrize(
    "code, name, said",
    [
        ("STUDENT_ID = 'old'\nSTUDENT_ID = 12345678901234567891", "12345678901234567891", ""),
        ('STUDENT_ID = " "', "ps2", "no student id"),
        ('STUDENT_ID = "ab" + "123"', "ps2", "written plainly"),
        ("STUDENT_ID = ab123", "ps2", "written plainly"),
        (f'STUDENT_ID = "{"/" * 70}"', "ps2", "so long an id"),
    ],
    ids=["twice", "blank", "computed", "unquoted", "long"],
)
@pytest.mark.sample("twice", "blank")
def test_the_name_is_the_id_that_python_has_or_the_page_says_why_not(
    reader, tmp_path, code, name, said
):
    reader.paste("student-id", code)
    assert reader.save(tmp_path).stem == name
    alerts = reader.dock.get_by_role("alert").all_inner_texts()
    assert [said in alert for alert in alerts] == ([True] if said else [])


def test_the_themes_button_gives_the_work_even_before_the_editor_has_come(reader):
    with reader.page.expect_download() as started, reader.slow_editor():
        reader.page.get_by_label("Student id").press_sequentially("ab123")
        reader.page.locator(".btn-download-source-button").dispatch_event("click")
    assert started.value.suggested_filename == "ab123.ipynb"
    assert "ab123" in started.value.path().read_text(encoding="utf-8")


def test_work_that_is_not_downloaded_says_so_and_asks_for_lasting_storage(reader, tmp_path):
    reader.page.evaluate("""() => {
      const persist = navigator.storage.persist.bind(navigator.storage);
      window.asked = 0;
      navigator.storage.persist = () => (window.asked++, persist());
    }""")
    reminder = reader.dock.get_by_text("has not been downloaded")
    reader.edit("p3-proof")
    assert not reminder.is_visible()
    reader.page.keyboard.type("Clear.")
    assert reader.page.evaluate("asked") == 1
    expect(reminder).to_be_in_viewport()
    reader.reload()
    expect(reminder).to_be_visible()
    other = reader.second_tab()
    other.save(tmp_path)
    expect(reminder).to_be_hidden()
    reader.reload()
    assert not reminder.is_visible()
    reader.write("p5-proof", "So.")
    expect(reminder).to_be_visible()


@pytest.mark.weekly
def test_running_an_answer_runs_its_check_with_wide_integers(reader):
    reader.run("p4-answer", SHATTERED_SETS)
    assert reader.output("p4-test").endswith("Problem 4: 12 of 12 points.")
    assert reader.output("p6-test") == ""
    assert "12 of the 54" in reader.run("score")
    assert "Download my work" in reader.output("score")
    said = reader.page.locator("#your-score").inner_text()
    assert not re.search(r"(?i)\bsave|restart|run all", said)

    assert "SyntaxError" in reader.run("p4-answer", SHATTERED_SETS.replace("(M):", "(M)"))
    assert reader.output("p4-test").endswith("Problem 4: 0 of 12 points.")
    assert "So far: 0 of the 54" in reader.run("score")
