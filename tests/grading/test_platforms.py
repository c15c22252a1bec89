"""From each platform's download to the files that go back, read by the platform's own rules."""

import io
import re
import zipfile

import nbformat
import pytest

from notes_tools.grading.intake.roster import read_roster

pytestmark = pytest.mark.usefixtures("in_process")

CANVAS_EXPORT = """Student,ID,SIS User ID,SIS Login ID,Section,Problem Set 2 (77)
    Points Possible,,,,,9.00
"Quill, Ada",41,S1,aquill,A,
"Vosk, Bram",42,S2,bvosk,A,
"Fenn, Orla",45,S5,ofenn,A,0
"Wren, Dov",46,S6,dwren,A,EX
"""
WORKSHEETS = {
    "English": """Identifier,Full name,Email address,Status,Grade,Maximum Grade,\
Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments
Participant 901,Ada Quill,a@uni.test,Submitted for grading - 2 hours late,,9.00,Yes,\
"Monday, 1 March 2027, 9:00 AM",-,Seen
Participant 902,Ivo Brandle,i@uni.test,Submitted - Extension until: 3 March 2027,,9.00,Yes,-,-,
Participant 903,Ivo Brandle,j@uni.test,No submission - Overdue by: 2 days,7.00,9.00,Yes,-,-,
""",
    "German": """ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Änderbar,\
Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar
Teilnehmer/in901,Ada Quill,a@uni.test,Abgegeben - 2 Stunden zu spät,,"9,00",Ja,-,-,
Teilnehmer/in902,Ivo Brandle,i@uni.test,Abgegeben,,"9,00",Ja,-,-,
Teilnehmer/in903,Ivo Brandle,j@uni.test,Keine Abgabe,,"9,00",Ja,-,-,
""",
    "Japanese": """識別子,氏名,メールアドレス,ステータス,評点,最大評点,変更可能,\
最終更新日時 (提出),最終更新日時 (評定),コメント
参加者901,Ada Quill,a@uni.test,提出済み - 2 時間 遅く,,9.00,Yes,2027年 03月 1日 09:00,-,
参加者902,Ivo Brandle,i@uni.test,提出済み,,9.00,Yes,-,-,
参加者903,Ivo Brandle,j@uni.test,未提出,,9.00,Yes,-,-,
""",
    "blind": """Identifiant,Statut,Note,Note maximale,Modifiable,\
Modifié (travail),Modifié (note),Commentaire
Participant 901,Remis - 2 heures en retard,,"9,00",Oui,-,-,
Participant 902,Remis,,"9,00",Oui,-,-,
Participant 903,Pas de travail,,"9,00",Oui,-,-,
""",
}


@pytest.fixture
def grade(tiny, tmp_path):
    def run(files, roster, *options):
        (tmp_path / "class.csv").write_text(roster, encoding="utf-8-sig")
        download = tiny.zip(tmp_path / "download.zip", files)
        return tiny.grade(download, tmp_path / "out", "--roster", tmp_path / "class.csv", *options)

    return run


def test_no_file_for_canvas_can_erase_a_grade(tiny, tmp_path, grade):
    out = tmp_path / "out"
    files = {
        "quillada_41_5550_tiny.ipynb": tiny.solved("S1", p3_proof="Mine"),
        "voskbram_LATE_42_5551_my_3_tries.ipynb": tiny.solved("S2", p3_proof="His"),
        "wrendov_46_5552_tiny.ipynb": tiny.solved("S6"),
        "stranger_77_5553_tiny.ipynb": tiny.solved("77"),
    }

    def imported(*options):
        grade(files, CANVAS_EXPORT, *options)
        tables = {path.name: tiny.table(path) for path in out.glob("canvas*.csv")}
        assert all(row[4:] == ["Section", "Problem Set 2 (77)"] for row, *_ in tables.values())
        return {name: {row[1]: row[5:] for row in rows[2:]} for name, rows in tables.items()}

    assert imported() == {}
    assert (
        "--grade-column. The roster has &#x27;Problem Set 2" in (out / "summary.html").read_text()
    )
    assert imported("--grade-column", "problem set 2") == {"canvas.csv": {}}
    tiny.mark(out, "41", 3.5, "**Good**, but\nx<y <b>")
    tiny.mark(out, "46", 1)  # who is excused
    assert imported() == {"canvas.csv": {"41": ["8.5"]}}
    tiny.mark(out, "42", 0)
    assert imported() == {"canvas.csv": {"41": ["8.5"], "42": ["5"]}}
    with zipfile.ZipFile(out / "feedback-canvas.zip") as archive:
        assert archive.namelist() == list(files)[:3]
        returned = nbformat.reads(archive.read("quillada_41_5550_tiny.ipynb").decode(), 4)
    nbformat.validate(returned)
    assert "8.5 of 9 points" in returned.cells[0].source
    assert "> **Good**, but\n> x<y <b>" in returned.cells[0].source
    assert "31337" not in nbformat.writes(returned)
    page = (out / "feedback/41.html").read_text()
    assert "<strong>Good</strong>, but\nx&lt;y &lt;b&gt;" in page
    assert not re.search(r"p\d-(proof|test)|href=", page)


@pytest.mark.slow
@pytest.mark.parametrize(
    "other", ["quillada_41_5551_proofs.pdf", "quillada_41_5549_photo.jpg", "quillada_41_text.html"]
)
def test_a_file_beside_the_notebook_is_at_the_markers_hand(tiny, tmp_path, grade, other):
    files = {"quillada_41_5550_tiny.ipynb": tiny.solved("S1"), other: b"the proofs"}
    assert grade(files, CANVAS_EXPORT)["41"]["p3"] == "awaiting marks"
    folder = tmp_path / "out/autograded/41/tiny"
    note = nbformat.read(folder / "tiny.ipynb", 4).cells[-2].source
    assert (folder / re.search(r"\]\((.*?)\)", note)[1]).read_bytes() == b"the proofs"
    assert "For the marker" not in (tmp_path / "out/feedback/41.html").read_text()


@pytest.mark.slow
def test_a_notebook_is_graded_under_any_name_and_in_any_zip(tiny, grade):
    def zipped(files):
        return tiny.zip(io.BytesIO(), files).getvalue()

    def notebook(id):
        return tiny.solved(str(id))

    packings = {
        "tiny.ipynb.json": notebook,
        "tiny.json": notebook,
        "tiny": notebook,
        "tiny.txt": lambda id: nbformat.writes(notebook(id)).encode("utf-16"),
        "tiny.zip": lambda id: zipped({"work/tiny.ipynb": notebook(id), "__MACOSX/._t": "x"}),
        "tiny.ipynb.zip": lambda id: zipped({"a.zip": zipped({"tiny.ipynb": notebook(id)})}),
        "tiny.ipynb": lambda id: zipped({"tiny.ipynb": notebook(id)}),
    }
    files = {
        f"s_{id}_9{id}_{name}": pack(id) for id, (name, pack) in enumerate(packings.items(), 1)
    }
    files["s_8_98_tiny.py"] = "double = 2"
    rows = grade(files, "Student,ID\n" + "".join(f"S,{id}\n" for id in range(1, 9)))
    found = [(row["score"], row["status"], row["p3"]) for row in rows.values()]
    assert found == [("5", "graded", "awaiting marks")] * 7 + [("0", "unreadable", "")]


def moodle_reads(path):
    """The participant's number, as importziplib.php finds it."""
    _, number, kind, plugin, *_ = path.split("/")[0].split("_", 4)
    assert (kind, plugin) == ("assignsubmission", "file")
    return int(number)


@pytest.mark.parametrize("language", WORKSHEETS)
def test_moodles_worksheet_goes_back_filled_in(tiny, tmp_path, grade, language):
    ada, ivo = ["Participant"] * 2 if language == "blind" else ["Ada Quill", "Ivo Brandle"]
    files = {
        f"{ada}_901_assignsubmission_file/tiny.ipynb": tiny.solved("901"),
        f"{ivo}_902_assignsubmission_file_tiny.ipynb": tiny.solved("902", p3_proof="Unmarked"),
    }
    rows = grade(files, WORKSHEETS[language], "--zero-untouched").values()
    assert [(row["score"], row["status"], row["late"]) for row in rows] == [
        ("5", "graded", "yes"),
        ("5", "graded", ""),
        ("0", "missing", ""),
    ]
    assert next(iter(rows))["name"] == ("" if language == "blind" else "Ada Quill")
    header, first, *_ = [row[:-1] for row in tiny.table(tmp_path / "class.csv")]
    header[0] = header[0].removeprefix("\ufeff")
    first[-5] = "5"
    assert tiny.table(tmp_path / "out/moodle-worksheet.csv") == [header, first]
    assert not (tmp_path / "out/moodle.csv").exists()
    with zipfile.ZipFile(tmp_path / "out/feedback-moodle.zip") as archive:
        assert list(map(moodle_reads, archive.namelist())) == [901, 902]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Identifier,Status,Grade,Maximum Grade\nParticipant 901,Submitted,,100\n", ""),
        ("ID,Vollständiger Name,Status,Bewertung\nTeilnehmer/in901,Ada,abgegeben,\n", "Ada"),
        (
            "Identificador,Nombre completo,Estado,Calificación\nParticipante901,Ada,Enviado,\n",
            "Ada",
        ),
        ("ID,Volledige naam,Status,Cijfer\nDeelnemer 901,Ada,Ingestuurd,\n", "Ada"),
        (
            "Идентификатор,Полное имя,Статус,Оценка,Максимум\nУчастник901,Ada,Отправлено,,100\n",
            "Ada",
        ),
    ],
)
def test_a_worksheet_with_few_columns(tmp_path, text, name):
    (tmp_path / "class.csv").write_text(text, encoding="utf-8")
    [student] = read_roster(tmp_path / "class.csv")[0].students
    assert (student.name, student.ids) == (name, {"participant": "901"})


def test_with_blind_marking_an_id_that_nobody_else_typed_counts(tiny, grade):
    typed = {901: "ada", 902: "ivo", 903: "ivo"}
    files = {f"Participant_{n}_assignsubmission_file/a.ipynb": tiny.solved(typed[n]) for n in typed}
    rows = grade(files, WORKSHEETS["blind"]).values()
    assert [row["status"] for row in rows] == ["graded", "id differs", "id differs"]


def test_a_pdf_dropped_into_a_cell_is_a_file_for_the_marker(tiny, tmp_path, grade):
    notebook = tiny.solved("S1", p3_proof="![](attachment:proof.pdf)")
    notebook.cells[-1].attachments = {"proof.pdf": {"application/pdf": "JVBERg=="}}
    grade({"S1.ipynb": notebook}, CANVAS_EXPORT)
    [file] = (tmp_path / "out/autograded/41/tiny").glob("*/*.pdf")
    assert file.read_bytes() == b"%PDF"
    assert file.name in file.parent.with_name("tiny.ipynb").read_text()


def test_moodles_gradebook_gets_one_kind_of_id_and_only_final_grades(tiny, tmp_path, grade):
    export = "First name,Last name,ID number,Email address\nAda,Quill,S1,a@uni.test\n"
    export += "Ivo,Brandle,,i@uni.test\nDov,Wren,S3,d@uni.test\nOrla,Fenn,S4,o@uni.test\n"
    files = {
        "Ada Quill_901_assignsubmission_file/tiny.ipynb": tiny.solved("S1"),
        "Ivo Brandle_902_assignsubmission_file/tiny.ipynb": tiny.solved("i@uni.test"),
        "Dov Wren_903_assignsubmission_file/tiny.ipynb": tiny.solved("S3", p3_proof="Unmarked"),
        "A Stranger_904_assignsubmission_file/tiny.ipynb": tiny.solved("904"),
    }
    grade(files, export, "--zero-untouched")
    assert tiny.table(tmp_path / "out/moodle.csv") == [
        ["Email address", "tiny"],
        ["a@uni.test", "5"],
        ["i@uni.test", "5"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "roster",
    [
        WORKSHEETS["English"],
        "Identifier,Status,Group,Grade,Maximum Grade\nParticipant 902,Submitted,Team Heron,,9\n",
        "ID number,Name\n902,Ivo Brandle\n",
    ],
)
def test_a_groups_number_is_no_students(tiny, tmp_path, grade, roster):
    rows = grade({"Team Heron_902_assignsubmission_file/a.ipynb": tiny.solved("902")}, roster)
    *enrolled, group = rows.values()
    assert {row["status"] for row in enrolled} == {"missing"}
    assert "not on roster" in group["status"]
    assert not (tmp_path / "out/feedback-moodle.zip").exists()


@pytest.mark.parametrize(
    ("names", "held"),
    [(["Team Heron"], 1), (["Blue Herons", "Ivo Brandle"], 2), (["Ivo Brandle"], 0)],
)
def test_without_a_roster_a_group_is_no_student_either(tiny, tmp_path, capsys, names, held):
    files = {f"{name}_902_assignsubmission_file/a.ipynb": tiny.solved("902") for name in names}
    rows = tiny.grade(tiny.zip(tmp_path / "a.zip", files), tmp_path / "out")
    assert sorted(row["name"] for row in rows.values()) == names
    assert sum("not on roster" in row["status"] for row in rows.values()) == held
    assert ("902" in rows) == (tmp_path / "out/feedback-moodle.zip").exists() == (not held)
    assert "group's folder may pass" in "".join(capsys.readouterr())


def test_proofs_sent_late_in_a_file_of_their_own_are_late(tiny, grade):
    files = {"quillada_41_1_a.ipynb": tiny.solved("S1"), "quillada_LATE_41_2_b.pdf": b"%PDF"}
    assert grade(files, CANVAS_EXPORT)["41"]["late"] == "yes"


def test_gradescopes_export_is_matched_through_its_metadata(tiny, grade):
    metadata = """submission_21:
  :submitters:
  - {':name': Ada Quill, ':sid': 0017, ':email': a@uni.test}
  :created_at: 2027-03-01 09:00:00.000000000 Z
submission_22:
  :submitters:
  - :name: Ivo Brandle
    :sid:
    :email: i@uni.test
  - :name: Dov Wren
    :sid: '19'
    :email: d@uni.test
"""
    files = {
        "assignment_7_export/submission_metadata.yml": metadata,
        "assignment_7_export/submission_21/tiny.ipynb": tiny.solved("0017"),
        "assignment_7_export/submission_22/tiny.ipynb": tiny.solved("19"),
    }
    roster = "First Name,Last Name,SID,Email,Lateness (H:M:S)\nAda,Quill,0017,a@uni.test,00:00:00\n"
    roster += "Ivo,Brandle,18,i@uni.test,01:30:00\nDov,Wren,19,d@uni.test,01:30:00\nO,Fenn,21,,\n"
    found = {id: (r["score"], r["status"], r["late"]) for id, r in grade(files, roster).items()}
    assert found == {
        "0017": ("5", "graded", ""),
        "18": ("5", "graded", "yes"),
        "19": ("5", "graded", "yes"),
        "21": ("0", "missing", ""),
    }


@pytest.mark.parametrize("title", ["tiny", "Tiny"])
def test_the_assignment_named_as_the_set_needs_no_option(tiny, tmp_path, grade, title, capsys):
    export = f"Student,ID,Section,Quiz (3),{title} (8)\nPoints Possible,,,5,20.00\nAda,41,A,EX,\n"
    grade({"ada_41_5_tiny.ipynb": tiny.solved("41")}, export, "--zero-untouched")
    header, _, ada = tiny.table(tmp_path / "out/canvas.csv")
    assert (header[-1], ada[-1]) == (f"{title} (8)", "5")
    assert "in Canvas is out of 20.00, but tiny is out of 9" in capsys.readouterr().err


def test_a_grade_column_that_the_roster_lacks_stops_the_command(tiny, tmp_path, grade):
    with pytest.raises(ValueError, match=r"'Quiz' must name one of .*'Problem Set 2 \(77\)'"):
        grade({"S1.ipynb": tiny.solved("S1")}, CANVAS_EXPORT, "--grade-column", "Quiz")
    assert not (tmp_path / "out").exists()


def test_a_class_keeps_to_moodles_worksheet(tiny, tmp_path, grade, capsys):
    files = {"Ada Quill_901_assignsubmission_file/tiny.ipynb": tiny.solved("S1")}
    export = "First name,Last name,ID number,Email address\nAda,Quill,S1,a@uni.test\n"
    written = []
    for roster in (export, WORKSHEETS["English"], export):
        grade(files, roster, "--zero-untouched")
        written.append([path.name for path in tmp_path.glob("out/moodle*.csv")])
    assert written == [["moodle.csv"], ["moodle-worksheet.csv"], []]
    warnings = capsys.readouterr().err
    assert "clear the overrides" in warnings and "give that as --roster again" in warnings


@pytest.mark.parametrize("name", ["2pac", "12345"])
def test_a_canvas_name_may_start_with_a_digit(tiny, grade, name):
    rows = grade({f"{name}_41_5550_tiny.ipynb": tiny.solved("S1")}, CANVAS_EXPORT)
    assert (rows["41"]["score"], rows["41"]["status"]) == ("5", "graded")


def test_the_id_column_is_remembered(tiny, grade):
    files = {"quillada_41_5550_tiny.ipynb": tiny.solved("aquill")}
    for options in (["--id-column", "sis login id"], []):
        assert grade(files, CANVAS_EXPORT, *options)["aquill"]["score"] == "5"
    with pytest.raises(ValueError, match="has no column 'Badge'"):
        grade(files, CANVAS_EXPORT, "--id-column", "Badge")
