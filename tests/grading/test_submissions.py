"""Listing files, and telling whose they are."""

import io
import zipfile
from pathlib import Path

import pytest

from notes_tools.grading.files import safe_file_name, safe_name
from notes_tools.grading.intake import submissions, uploads
from notes_tools.grading.intake.matching import Index, match_uploads
from notes_tools.grading.intake.naming import name_files
from notes_tools.grading.intake.roster import Roster, Student
from notes_tools.grading.intake.submissions import File, open_files

ROSTER = [
    Student("007", "Ada Lovelace", {"number": "007", "id": "41", "login": "ada"}),
    Student("41", "Müller, Zoë", {"number": "41", "id": "52"}),
    Student("8", "Wei Li", {"number": "8", "participant": "901"}),
    Student("9", "Wei Li", {"number": "9", "participant": "902"}),
    Student("10", "John von Neumann", {"number": "10"}),
]


def listed(files, students=()):
    named = name_files(files, Index(Roster(list(students)), []).find, "ps2")
    return uploads.uploads_in(named, Path())


def owners(paths, roster):
    files = [File(tuple(path.split("/")), 0, io.BytesIO) for path in paths]
    matched, _ = match_uploads(listed(files, roster), Roster(roster))
    return [each.student.id for each in matched if each.files]


@pytest.mark.parametrize(
    ("path", "owner", "without_roster"),
    [
        ("007.ipynb", "007", "007"),
        ("7.IPYNB", "007", "7"),
        ("ADA (1).ipynb", "007", "ADA"),
        ("007/my answers.ipynb", "007", "007"),
        ("007/ps2/ps2.ipynb", "007", "007"),
        ("41.ipynb", "41", "41"),
        ("submissions/007.ipynb", "007", "007"),
        ("lovelaceada_41_5550_ps2.ipynb", "007", "41"),
        ("müllerzoë_LATE_52_5551_ps2_1_2_final-1.ipynb", "41", "52"),
        ("vonneumannjohn_63_5552_ps2.ipynb", "10", "63"),
        ("Zoe Muller_900_assignsubmission_file_/ps2.ipynb", "41", "900"),
        ("Wei Li_902_assignsubmission_file/ps2.ipynb", "9", "902"),
        ("Participant_901_assignsubmission_file_ps2.ipynb", "8", "901"),
        ("Wei Li_903_assignsubmission_file/ps2.ipynb", "903", "903"),
        ("Team Heron_902_assignsubmission_file/ps2.ipynb", "902", "group-902-teamheron"),
        ("007_ps2.ipynb", "007", "007_ps2"),
        ("Grace Hopper_10_assignsubmission_file/ps2.ipynb", "10-unmatched", "10"),
    ],
)
def test_whose_file(path, owner, without_roster):
    assert owners([path], ROSTER) == [owner]
    assert owners([path], []) == [without_roster]


def test_a_wrapping_folder_is_told_from_one_students_folder():
    assert owners(["week 2/ada.ipynb", "week 2/bob.ipynb"], []) == ["ada", "bob"]
    assert owners(["ada/ps2.ipynb", "ada/ps2-final.ipynb"], []) == ["ada"]


def test_a_folder_of_downloads_is_not_one_student():
    paths = ["monday/lovelaceada_41_5550_ps2.ipynb", "late/müllerzoë_52_5551_ps2.ipynb"]
    assert owners(paths, []) == ["41", "52"]


def test_one_person_is_not_split_by_the_spelling_of_an_id():
    assert len(owners(["007.ipynb", "7 (1).ipynb", "007_proofs.png"], [])) == 1


def test_files_that_keep_the_handouts_name_are_not_one_person():
    paths = ["ps2.ipynb", "ps2 (1).ipynb", "PS2 - Copy.ipynb"]
    for roster in (ROSTER, []):
        assert sorted(owners(paths, roster)) == ["PS2 - Copy", "ps2", "ps2 (1)"]


def test_a_namesake_who_is_not_on_the_roster_is_not_merged():
    both = ["lovelaceada_41_1_ps2.ipynb", "lovelaceada_77_2_ps2.ipynb"]
    assert owners(both, ROSTER) == ["007", "77"]
    both = ["vonneumannjohn_63_1_ps2.ipynb", "vonneumannjohn_64_2_ps2.ipynb"]
    assert owners(both, ROSTER) == ["63", "64"]


@pytest.mark.parametrize("name", ["proof.html", "proof.svg", "proof.XHTML"])
def test_a_students_page_is_served_to_the_marker_as_text(name):
    assert safe_file_name(name) == f"{name}.txt"


def test_ids_that_differ_only_in_zeros_stay_apart():
    roster = [Student(each, "A", {"number": each}) for each in ["07", "7"]]
    assert owners(["7.ipynb"], roster) == ["7"]


def test_an_id_cannot_name_a_file_outside_the_output():
    names = {safe_name(each) for each in ["..", "../x", "a/b", "a_b", "<b>", "x" * 300]}
    assert len(names) == 6
    assert all(name[0] != "." and len(name) < 61 and not set("/<") & set(name) for name in names)


def zipped(tmp_path, name, size=1):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, b" " * size)
    return tmp_path / "all.zip"


@pytest.mark.parametrize("name", ["../a.ipynb", "a/../../a.ipynb", "/a.ipynb", "..\\a", "C:/a"])
def test_a_zip_that_leaves_its_folder_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="leaves the zip"), open_files(zipped(tmp_path, name)):
        pass


def test_sizes_are_limited_by_what_is_unpacked(tmp_path, monkeypatch):
    archive = zipped(tmp_path, "a.ipynb", size=10_001)
    monkeypatch.setattr(uploads, "MAX_NOTEBOOK_BYTES", 10_000)
    with open_files(archive) as files, pytest.raises(ValueError, match="it is over"):
        listed(files)[0].read()
    monkeypatch.setattr(submissions, "MAX_ZIP_BYTES", 10_000)
    with pytest.raises(ValueError, match="the limit is 10,000"), open_files(archive):
        pass


def test_a_link_to_a_classmates_file_is_not_followed(tmp_path):
    (tmp_path / "ada.ipynb").write_text("{}")
    (tmp_path / "bob.ipynb").symlink_to("ada.ipynb")
    with open_files(tmp_path) as files:
        ada, bob = listed(files)
        assert ada.read() == b"{}"
        with pytest.raises(ValueError, match="it is a link"):
            bob.read()
