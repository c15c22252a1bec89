"""A student's files reach their code under the names and in the folders that they gave them."""

import io

import pytest

pytestmark = pytest.mark.slow
MODULE = "def double(x): return 2 * x"


def points(tiny, tmp_path, *downloads):
    for day, files in enumerate(downloads, start=1):
        rows = tiny.grade(tiny.zip(tmp_path / f"{day}.zip", files, day), tmp_path / "out")
    [row] = rows.values()
    return row["p1"]


def test_canvas_renames_a_second_upload(tiny, tmp_path):
    notebook = tiny.solved("41", p1_answer="from mybeam import double")
    first = {"ada_41_1_tiny.ipynb": notebook, "ada_41_2_mybeam.py": "double = abs"}
    second = {"ada_41_3_tiny-1.ipynb": notebook, "ada_41_4_mybeam-1.py": MODULE}
    assert points(tiny, tmp_path, first, second) == "2"


def test_a_name_of_the_students_own_may_end_in_a_number(tiny, tmp_path):
    answer = "double = lambda x: x * int(open('k.txt').read()) // int(open('k-1.txt').read())"
    files = {"ada_41_1_tiny.ipynb": tiny.solved("41", p1_answer=answer)}
    assert points(tiny, tmp_path, files | {"ada_41_2_k.txt": "6", "ada_41_3_k-1.txt": "3"}) == "2"


@pytest.mark.parametrize("is_zipped", [False, True])
def test_folders_and_odd_names_are_kept(tiny, tmp_path, is_zipped):
    answer = "open('../data/a,b.html'); import mine.a, mine.b.c; from mine.b.c import double"
    files = {"work/tiny.ipynb": tiny.solved("ada", p1_answer=answer), "data/a,b.html": "<p>"}
    files |= {"work/mine/a.py": "", "work/mine/__init__.py": "", "work/mine/b/c.py": MODULE}
    download = {f"ada/{name}": content for name, content in files.items()}
    if is_zipped:
        download = {"ada.zip": tiny.zip(io.BytesIO(), files).getvalue()}
    assert points(tiny, tmp_path, download) == "2"
    assert (tmp_path / "out/autograded/ada/tiny/handed-in/data/a_b.html.txt").exists()
