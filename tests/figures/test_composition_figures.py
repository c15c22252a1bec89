import numpy as np

from figures import composition
from notes_lib import MLP, OneLayerTransformer


def test_cells_are_cut_and_labelled():
    # The points are accepted where y > 0 and where y > 8, so there are three upright cells.
    T = OneLayerTransformer(2, (0, 1), lambda i, c: [c], mlp=MLP([([[1]], [0])]))
    [ax] = composition.plane(T, [(np.array([0.0]), 1.0), (np.array([-8.0]), 1.0)]).axes
    left, right = composition.Y_RANGE
    centres = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert centres == {"00": left / 2, "10": 4, "11": (8 + right) / 2}


def test_the_plane_widens_to_hold_bobs_places():
    T = OneLayerTransformer(2, (0, 1), lambda i, c: [c], mlp=MLP([([[1]], [0])]))
    bobs = {"0": (np.array([-50.0]), 1.0), "1": (np.array([120.0]), 14.0)}
    plane, output = composition.plane_and_output(T, [(np.array([0.0]), 1.0)], bobs, "0").axes
    assert plane.viewLim.contains(-50, 1) and plane.viewLim.contains(120, 14)
    assert output.viewLim.contains(-25, -25)


def test_the_plane_names_what_it_cannot_show():
    T = OneLayerTransformer(2, (0, 1), lambda i, c: [c], mlp=MLP([([[1]], [0])]))
    figure = composition.plane(T, [(np.array([0.0]), 1.0), (np.array([-1000.0]), 1.0)])
    assert figure.get_supxlabel().endswith("label: 11")
    assert "out of view" in figure.axes[0].get_legend().get_texts()[1].get_text()


def test_a_table_marks_exactly_its_wrong_entries():
    table = np.array([[0, 0], [0, 1], [1, 1], [1, 1]], dtype=bool)
    left, right = composition.tables({"one error": table, "seven": ~table}).axes
    assert [text.get_position() for text in left.texts if "×" in text.get_text()] == [(1, 2)]
    assert len(right.patches) == 7
