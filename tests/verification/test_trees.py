from collections import Counter

import pytest

from notes_lib import comp, comp_transformer
from notes_lib.verification.trees import search_tree


def test_a_tree_has_a_root_for_each_case_and_two_children_for_each_split():
    parents = search_tree(comp_transformer(9), comp)
    children = Counter(parents)
    assert children.pop(-1) == 2 * 9 - 1 and set(children.values()) == {2}
    assert all(parent < box for box, parent in enumerate(parents))


def test_a_plain_function_has_no_tree():
    with pytest.raises(ValueError, match="Questions"):
        search_tree(comp_transformer(3), lambda word: True)
