"""`release` on sources with the slips that an instructor makes."""

import nbformat
import pytest

from notes_tools.grading.handouts.release import key_of, load_source, release


@pytest.fixture
def source():
    return load_source("ps2")


def cell(notebook, name):
    return next(each for each in notebook.cells if each.id == name)


def released(source, folder):
    nbformat.write(source, folder / "ps2.ipynb")
    return release(folder / "ps2.ipynb", folder / "out").read_text("utf-8")


@pytest.mark.parametrize("marker", ["hidden tests", "HIDDEN TEST", "HIDDEN_TESTS", " HIDDEN TESTS"])
def test_a_misspelt_marker_is_refused(source, tmp_path, marker):
    test = cell(source, "p1-test")
    test.source = test.source.replace("HIDDEN TESTS", marker)
    with pytest.raises(ValueError, match="cell 6: .* would hide nothing"):
        released(source, tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_rubric_in_a_cell_of_its_own_is_refused(source, tmp_path):
    source.cells.append(nbformat.v4.new_markdown_cell("**Rubric.**\n\n- 3 points: the trick."))
    with pytest.raises(ValueError, match="would see this rubric"):
        released(source, tmp_path)


def test_a_model_proof_without_its_metadata_is_refused(source, tmp_path):
    del cell(source, "p3-proof").metadata["nbgrader"]
    with pytest.raises(ValueError, match="Problem 3 states its points"):
        released(source, tmp_path)


def test_a_picture_stays_in_a_question_and_not_in_a_model_proof(source, tmp_path):
    for name, content in [("p3-question", "c2hvd24="), ("p3-proof", "c2VjcmV0")]:
        cell(source, name).source += "\n\n![A picture](attachment:my%20image.png)"
        cell(source, name).attachments = {"my image.png": {"image/png": content}}
    handout = released(source, tmp_path)
    assert "c2hvd24=" in handout and "c2VjcmV0" not in handout


def test_releasing_again_keeps_the_key_unless_another_is_given(tmp_path):
    keys = [key_of(release("ps2", tmp_path, key)) for key in (None, "autumn", None, "public")]
    assert keys == ["public", "autumn", "autumn", "public"]
