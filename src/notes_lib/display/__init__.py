"""Figures, explorers and quizzes that work in JupyterLab, on the website and in the PDF."""

from notes_lib.display.boards import try_words
from notes_lib.display.carried import PACKAGE, carry_modules
from notes_lib.display.controls import Choice, Slider
from notes_lib.display.counts import draw_counts
from notes_lib.display.explorers import explore
from notes_lib.display.facts import text_says
from notes_lib.display.listings import source
from notes_lib.display.pictures import show, show_bare_figures
from notes_lib.display.quizzes import quiz
from notes_lib.runtime import shell

__all__ = [
    "Choice",
    "Slider",
    "draw_counts",
    "explore",
    "quiz",
    "show",
    "source",
    "text_says",
    "try_words",
]

if shell():
    show_bare_figures(shell())
    shell().register_magic_function(carry_modules, "cell", PACKAGE)
