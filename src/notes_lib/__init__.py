"""The library behind the lecture notes *What One Attention Layer Cannot Do*."""

from notes_lib.bounds.counting import max_shattered
from notes_lib.bounds.lower_bounds import lower_bound
from notes_lib.bounds.refuter import refute
from notes_lib.bounds.vc import vc_dimension
from notes_lib.constructions.any_function import function_transformer
from notes_lib.constructions.composition import comp_transformer
from notes_lib.constructions.palindromes import palindrome_transformer
from notes_lib.constructions.sum2 import sum2_transformer
from notes_lib.model.formats import FloatFormat
from notes_lib.model.interface import Undecided
from notes_lib.model.mlp import MLP
from notes_lib.model.transformer import OneLayerTransformer
from notes_lib.pytorch import ImportedModel, from_torch, to_torch
from notes_lib.storage import load_model, save_model
from notes_lib.tasks import comp, palindrome, sum2
from notes_lib.verification.automata import Automaton
from notes_lib.verification.questions import Questions
from notes_lib.verification.verdict import Verdict
from notes_lib.verification.verifier import verify

__all__ = [
    "MLP",
    "Automaton",
    "FloatFormat",
    "ImportedModel",
    "OneLayerTransformer",
    "Questions",
    "Undecided",
    "Verdict",
    "comp",
    "comp_transformer",
    "from_torch",
    "function_transformer",
    "load_model",
    "lower_bound",
    "max_shattered",
    "palindrome",
    "palindrome_transformer",
    "refute",
    "save_model",
    "sum2",
    "sum2_transformer",
    "to_torch",
    "vc_dimension",
    "verify",
]
