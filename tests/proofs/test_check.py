"""proofs/check.py fails on what Coq alone lets pass."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROOFS = Path(__file__).parents[2] / "proofs"
PROOF = """From OneLayer Require Import Definitions Statements.
Lemma helper : double 2 = 4. Proof. reflexivity. Qed.
Theorem lemma_1 : Lemma_1. Proof. exact helper. Qed.
"""
TINY = {
    "Definitions.v": "(* Doubling *)\nDefinition double n := n + n.\n",
    "Statements.v": "From OneLayer Require Import Definitions.\n"
    "(* Lemma 1 *)\nDefinition Lemma_1 := double 2 = 4.\n",
    "Proof.v": PROOF,
}


def check(folder, *options, **settings):
    command = [sys.executable, folder / "check.py", *options]
    return subprocess.run(command, capture_output=True, text=True, **settings)


def edit(file, old, new):
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))


def complaint(run):
    assert run.returncode == 1 and "Proved" not in run.stdout and "Traceback" not in run.stderr
    return run.stderr


@pytest.fixture
def real(tmp_path):
    return shutil.copytree(PROOFS, tmp_path / "proofs")


@pytest.fixture(scope="module")
def checked_tiny(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    (folder := root / "proofs").mkdir()
    shutil.copy(PROOFS / "check.py", folder)
    for name, text in TINY.items():
        (folder / name).write_text(text)
    run = check(folder, "--record")
    assert (run.returncode, run.stderr) == (0, "") and "Proved (1):\n  Lemma_1" in run.stdout
    return root


@pytest.fixture
def tiny(checked_tiny, tmp_path):
    """A development of one lemma, with the compiled files of a successful check still there."""
    return shutil.copytree(checked_tiny, tmp_path / "my book") / "proofs"


@pytest.mark.weekly
def test_a_lemma_admitted_deep_in_the_real_proofs_fails(real):
    edit(real / "Phi.v", "Proof. induction 1; simpl; lia. Qed.", "Admitted.")
    assert complaint(check(real)).split(":")[1].split() == ["Phi.Phi_more_dimensions"]


@pytest.mark.parametrize(
    ("file", "old", "new", "block"),
    [
        ("Definitions.v", "(net T) z > 0", "(net T) z >= 0", "The transformer"),
        ("Definitions.v", "(a (a 1) = 1)", "(a 1 = 1)", "The three tasks"),
        ("Definitions.v", "Scope R_scope", "Scope nat_scope", "Every notion"),
        ("Statements.v", "INR m) - 2.", "INR m) - 3.", "Theorem 10.5"),
        ("Statements.v", "T Comp /\\ small T", "T Comp /\\ False", "Theorem 1\n"),
        ("Statements.v", "(* End *)", "(* End *)\nDefinition More := True.", "End"),
    ],
)
def test_an_unrecorded_change_to_the_real_files_fails_and_is_named(real, file, old, new, block):
    edit(real / file, old, new)
    message = complaint(check(real))
    assert f"{file}: {block}" in message and message.count(".v: ") == 1


@pytest.mark.parametrize(
    ("addition", "named"),
    [
        ("Lemma unused : False. Admitted.", "Proof.unused"),
        ("Axiom wish : False.", "Proof.wish"),
        ("Axiom classic : False.", "Proof.classic"),
        ("Module Inner. Parameter wish : False. End Inner.", "Inner.wish"),
        ("Section S. Variable n : nat. Lemma gap : n = 0. Admitted. End S.", "Proof.gap"),
        ("Require Import JMeq. Definition borrowed := @JMeq_eq.", "eq_rect_eq"),
        ("Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n.", "Proof.loop"),
    ],
)
def test_an_assumption_fails_even_if_no_theorem_uses_it(tiny, addition, named):
    (tiny / "Proof.v").write_text(PROOF + addition + "\n")
    message = complaint(check(tiny))
    assert "assumed without proof" in message and named in message


def test_recording_does_not_excuse_an_admitted_theorem(tiny):
    edit(tiny / "Proof.v", "exact helper. Qed.", "Admitted.")
    assert "Proof.lemma_1" in complaint(check(tiny, "--record"))


def test_a_proof_of_something_else_fails(tiny):
    edit(tiny / "Proof.v", "Lemma_1. Proof. exact helper.", "True. Proof. exact I.")
    assert "Lemma_1" in complaint(check(tiny))


def test_a_deleted_proof_fails_although_it_was_once_compiled(tiny):
    (tiny / "Proof.v").unlink()
    assert "no file proves lemma_1" in complaint(check(tiny))


def test_a_file_that_is_gone_cannot_be_imported_from_the_last_build(tiny):
    (tiny / "Proof.v").unlink()
    (tiny / "User.v").write_text("From OneLayer Require Proof. Definition lemma_1 := Proof.helper.")
    assert "Coq rejects User.v" in complaint(check(tiny))


def test_a_deleted_statement_fails(tiny):
    edit(tiny / "Statements.v", "(* Lemma 1 *)\nDefinition Lemma_1 := double 2 = 4.\n", "")
    assert "Statements.v: Lemma 1" in complaint(check(tiny))


def test_a_wrong_proof_fails_with_its_place(tiny):
    edit(tiny / "Proof.v", "double 2 = 4", "double 2 = 5")
    assert 'Proof.v", line 2' in complaint(check(tiny))


def test_a_change_that_coq_accepts_passes_only_once_it_is_recorded(tiny):
    edit(tiny / "Definitions.v", "n + n", "n * n")
    assert "Definitions.v: Doubling" in complaint(check(tiny))
    assert check(tiny, "--record").returncode == 0
    assert check(tiny).returncode == 0


def test_files_saved_on_windows_pass_and_nothing_is_left_beside_them(tiny):
    before = sorted(tiny.iterdir())
    for file in [*tiny.glob("*.v"), tiny / "record.txt"]:
        file.write_text(file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert check(tiny).returncode == 0
    assert sorted(tiny.iterdir()) == before


def test_without_coq_it_says_how_to_install_it(tiny):
    assert "apt-get install" in complaint(check(tiny, env={"PATH": str(tiny)}))
