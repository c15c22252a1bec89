"""An instructor may hand out our handout and grade it with nbgrader alone."""

import os
import shutil
import subprocess
import sys
import sysconfig

import nbformat
import pytest
from nbgrader.api import Gradebook

from notes_tools.grading.handouts.release import find_source, load_source, student_version
from notes_tools.grading.handouts.roles import assign, grade_id


@pytest.mark.slow
@pytest.mark.weekly
def test_nbgrader_autograde_takes_a_handout_with_its_score_cell(tiny, tmp_path):
    shutil.copytree(find_source("ps1").parent, tmp_path / "source/ps1")
    shutil.rmtree(tmp_path / "source/ps1/earlier")
    notebook = student_version("ps1")
    solutions = {grade_id(cell): cell.source for cell in load_source("ps1").cells}
    for cell in notebook.cells:
        if grade_id(cell) in ("p2-answer", "p4-answer"):
            cell.source = solutions[grade_id(cell)]
    assign(notebook, "STUDENT_ID", "ada")
    tiny.write(tmp_path, {"submitted/ada/ps1/ps1.ipynb": nbformat.writes(notebook)})
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for step in ("generate_assignment", "autograde"):
        command = [sys.executable, "-m", "nbgrader", step, "ps1"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as gradebook:
        assert gradebook.find_submission("ps1", "ada").score == 28
