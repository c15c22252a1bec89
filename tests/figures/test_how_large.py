import numpy as np

from figures.how_large import fold_digits, fold_values
from notes_lib import comp, comp_transformer
from notes_lib.words import all_words


def test_the_drawn_digits_spell_the_values_inside_the_network():
    T = comp_transformer(6, blocks=2)
    for first in T.alphabet:
        for rest in all_words([1, 2], 5):
            word = [first, *rest]
            V, *rows = fold_digits(T, word)
            assert [np.dot(row, [16, 4, 1]) for row in rows] == fold_values(T, word)
            assert (2 in V) == any(rows[-1]) == comp(word)
