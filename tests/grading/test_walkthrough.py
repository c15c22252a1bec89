"""docs/grading.md, followed as it is written."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def enter_the_marks(out):
    text = (ROOT / "docs/grading.md").read_text("utf-8")
    marks = re.findall(r"^\| (\w+), \w+ \| (\d) \| (\d+) \|(.*)\|$", text, re.MULTILINE)
    with Gradebook(f"sqlite:///{out / 'gradebook.db'}") as book:
        ids = {student.last_name: student.id for student in book.students}
        for name, problem, points, comment in marks:
            place = f"p{problem}-proof", "ps2", "ps2", ids[name]
            book.find_grade(*place).manual_score = int(points)
            book.find_comment(*place).manual_comment = comment.strip()
            book.db.commit()


@pytest.mark.slow
def test_the_sample_class_gets_the_grades_that_the_page_shows(tmp_path):
    shutil.copytree(ROOT / "coursework", tmp_path / "coursework")
    environment = os.environ | {"PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    out = tmp_path / "marks/ps2"

    def run(command):
        return subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=environment, text=True
        )

    release, grade, collect = blocks("grading.md", "sh")
    run(release)
    assert "SOLUTION" not in (tmp_path / "handout/ps2.ipynb").read_text()
    assert "awaiting marks: 9" in run(grade)
    enter_the_marks(out)
    assert "Notebooks run: 0" in run(collect)
    written = [(out / name).read_text() for name in ("grades.csv", "canvas.csv")]
    assert written == blocks("grading.md", "csv")
    assert "<strong>(b)</strong> is missing" in (out / "feedback/41.html").read_text()
    assert (out / "feedback-canvas.zip").exists()

    [penalty] = blocks("grading-reference.md", "python")
    subprocess.run([sys.executable, "-c", penalty], cwd=out, check=True)
    assert "42: 42 -> 32" in run(collect)
