import pytest

from notes_tools.grading.intake.roster import read_roster

PLAIN = "student_id,name\n007,Zoë Müller\n12,Ada Lovelace\n"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (31)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Lovelace, Ada",41,0012,alovelace,A,9
"""


def read(tmp_path, content, id_column=""):
    path = tmp_path / "roster.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    roster, warnings = read_roster(path, id_column)
    return roster.students, warnings


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("cp1252"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\n\n,\n"),
        PLAIN.replace("student_id,name", " STUDENT ID , Full Name"),
        PLAIN.replace("007", '="007"'),
        PLAIN.replace("12,", "12.00,"),
        PLAIN.replace(",", ";").replace("12;", "12,00;"),
        "Theory of transformers, autumn\n\n" + PLAIN.replace(",", ";"),
        f"```\n{PLAIN}```\n",
        "sep=;\n" + PLAIN.replace(",", ";"),
        '"First name",Surname,"ID number","Email address"\nZoë,Müller,007,\nAda,Lovelace,12,\n',
    ],
)
def test_spellings_of_one_roster(tmp_path, content):
    students, _ = read(tmp_path, content)
    assert [(s.id, s.name) for s in students] == [("007", "Zoë Müller"), ("12", "Ada Lovelace")]


def test_a_student_answers_to_every_id_in_a_canvas_export(tmp_path):
    [ada], warnings = read(tmp_path, CANVAS)
    assert (ada.id, ada.name, warnings) == ("41", "Lovelace, Ada", [])
    assert all(map(ada.answers_to, ["41", "12", "ALovelace"]))
    assert not any(map(ada.answers_to, ["", "9", "A"]))


@pytest.mark.parametrize("posting", ["Manuelle Veröffentlichung", "手動投稿", "Manual\xa0Posting"])
def test_canvas_may_speak_any_language_above_the_students(tmp_path, posting):
    assert read(tmp_path, CANVAS.replace("Manual Posting", posting)) == read(tmp_path, CANVAS)


def test_a_repeated_row_is_named_and_counted_once(tmp_path):
    students, [warning] = read(tmp_path, PLAIN + "12,Ada Lovelace\n")
    assert len(students) == 2
    assert "line 4: duplicate id 12" in warning


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "12,Alan Turing\n", "line 4: duplicate id 12, also on line 3"),
        (PLAIN + ",Alan Turing\n", "line 4 has no id"),
        (PLAIN + "13,Turing, Alan\n", "line 4 has more fields"),
        (PLAIN + '13,"Turing\n14,Grace Hopper\n', "quote"),
        (PLAIN + "1.23E+11,Alan Turing\n", "rounded the id"),
        (PLAIN + "1E+11,Alan Turing\n", "line 4: a spreadsheet rounded the id 1E"),
        (PLAIN + "12.000,Alan Turing\n", "two ways"),
        (PLAIN + "N/A,Alan Turing\n", "line 4 has no id"),
        ("User ID,Student number,Name\n1,2,Ada\n", "both 'User ID' and 'Student number'"),
        ("007,Zoë\n", "no header with an id and a name"),
        ("", "no header"),
        ("id,name\n", "no students"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("nothing", ["N/A", "n/a", "#N/A", "-", "none", "TBD", "office@uni.test"])
def test_what_stands_in_for_an_address_is_no_id(tmp_path, nothing):
    students, _ = read(tmp_path, f"student_id,name,email\n1,Ada,{nothing}\n2,Bram,{nothing}\n")
    assert [student.ids for student in students] == [{"number": "1"}, {"number": "2"}]


def test_ids_with_letters_are_not_moodles(tmp_path):
    students, _ = read(tmp_path, "ID,Name,Mark,Credits\nCS101,Ada,,5\nCS102,Bram,,5\n")
    assert [student.ids for student in students] == [{"id": "CS101"}, {"id": "CS102"}]


def test_a_total_is_no_student(tmp_path):
    students, _ = read(tmp_path, "id,name,quiz\n7,Ada,3\nTotal,,3\n")
    assert [student.id for student in students] == ["7"]


@pytest.mark.parametrize("first", ["ID", "Identifier"])
@pytest.mark.parametrize("rest", ["Note", "Grade,Out of", "Status"])
@pytest.mark.parametrize("ids", [("student01", "student02"), ("student11", "student12")])
def test_numbered_ids_beside_a_grade_are_not_moodles(tmp_path, first, rest, ids):
    fields = ",9" if "," in rest else ""
    text = f"{first},Name,{rest}\n{ids[0]},Ada,{fields}\n{ids[1]},Bram,{fields}\n"
    assert tuple(student.id for student in read(tmp_path, text)[0]) == ids


@pytest.mark.parametrize("id", ["nan", "null", "None", "na"])
def test_an_id_may_be_a_word_for_nothing(tmp_path, id):
    students, _ = read(tmp_path, f"student_id,name,email\n{id},Nan,n@uni.test\nbo,Bo,b@uni.test\n")
    assert [student.id for student in students] == [id, "bo"]


def test_numbers_under_student_are_no_name(tmp_path):
    [ada], _ = read(tmp_path, "Student,First name,Last name,Email\n412,Ada,Quill,a@uni.test\n")
    assert ada.name == "Ada Quill" and ada.answers_to("412")
    [ada], _ = read(tmp_path, "Student,First name,Last name\n412,Ada,Quill\n")
    assert (ada.id, ada.name) == ("412", "Ada Quill")


def test_any_column_can_be_named_as_the_id(tmp_path):
    [ada], _ = read(tmp_path, "Badge;Nom;Email\nb7;Ada;a@uni.test\n", "badge")
    assert (ada.id, ada.answers_to("a@uni.test")) == ("b7", True)
    with pytest.raises(ValueError, match="line 2 has nothing under Badge"):
        read(tmp_path, "Badge,Name,Email\n,Ada,a@uni.test\n", "Badge")
