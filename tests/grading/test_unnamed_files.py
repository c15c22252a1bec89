"""A file that has only the set's name is never graded in silence on the instances of that name."""

import pytest

pytestmark = pytest.mark.usefixtures("in_process")


def scores(tiny, tmp_path, files):
    rows = tiny.grade(tiny.write(tmp_path / "class", files), tmp_path / "out")
    return {student: (row["score"], row["status"]) for student, row in rows.items()}


@pytest.mark.parametrize("stem", ["tiny", "Tiny (1)", "tiny-replaced", "tiny (replaced)"])
def test_the_typed_id_stands_in(tiny, tmp_path, stem):
    found = scores(tiny, tmp_path, {f"{stem}.ipynb": tiny.solved("ada")})
    assert list(found.values()) == [("5", "graded")]


def test_with_no_id_or_a_classmates_it_is_held_back(tiny, tmp_path):
    ada = tiny.solved("ada")
    files = {"ada.ipynb": ada, "tiny.ipynb": ada, "tiny (1).ipynb": tiny.solved("")}
    assert scores(tiny, tmp_path, files) == {
        "ada": ("5", "graded"),
        "tiny": ("2", "no id; id differs"),
        "tiny (1)": ("2", "no id"),
    }


def test_a_students_own_folder_still_names_them(tiny, tmp_path):
    files = {"bob/tiny.ipynb": tiny.solved("ada")}
    assert scores(tiny, tmp_path, files) == {"bob": ("2", "id differs")}
