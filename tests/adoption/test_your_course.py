"""docs/your-course.md and the problems of docs/teaching.md, followed as they are written."""

import csv
import re
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language, fence="```"):
    text = (DOCS / page).read_text("utf-8")
    return re.findall(rf"^{fence}{language}\n(.*?)^{fence}$", text, re.DOTALL | re.MULTILINE)


class Instructor:
    """Has a wheel, Python and git, and two repositories on disk in the place of GitHub's."""

    def __init__(self, machine, wheel):
        self.machine, self.course = machine, machine.folder / "course"
        self.private, self.public = (machine.folder / name for name in ("private", "public"))
        self.words = {"PACKAGE": wheel, "PRIVATE": self.private, "PUBLIC": self.public.as_uri()}
        for repository in (self.private, self.public):
            machine.run("git", "init", "--bare", repository)
        for role in ("AUTHOR", "COMMITTER"):
            machine.variables |= {f"GIT_{role}_NAME": "Ada", f"GIT_{role}_EMAIL": "ada@invalid"}

    def filled(self, text):
        return re.sub("|".join(self.words), lambda word: str(self.words[word[0]]), text)

    def type(self, commands):
        resume = ". course-env/bin/activate\ncd course\n" if self.course.exists() else ""
        return self.machine.run("sh", "-ec", resume + self.filled(commands)).stdout

    def published(self, path):
        return self.machine.run("git", "show", path, cwd=self.public).stdout


@pytest.fixture(scope="module")
def instructor(new_environment, wheel, site):
    instructor = Instructor(new_environment("instructor"), wheel)
    start, release, publish, push = blocks("your-course.md", "sh")
    settings, contents = blocks("your-course.md", "yaml")
    instructor.type(start)
    config = instructor.course / "_config.yml"
    title, _, url = instructor.filled(settings).splitlines()
    config.write_text(re.sub("^title: .*", title, config.read_text()).replace('  url: ""', url))
    (instructor.course / "_toc.yml").write_text(contents)
    # Outputs are filed under a hash of the library, so these serve only an equal installation.
    shutil.copytree(site.parent / "outputs", instructor.course / "_build/outputs")
    instructor.type(release + publish + push)
    return instructor


def test_the_page_is_about_800_words():
    assert 700 <= len((DOCS / "your-course.md").read_text("utf-8").split()) <= 900


@pytest.mark.weekly
def test_the_course_is_published_with_its_handout_and_without_its_solutions(instructor):
    front = BeautifulSoup(instructor.published("gh-pages:book/index.html"), "html.parser")
    assert front.article.h1.text == "CS 281: Limits of attention#"
    assert "autumn" in instructor.published("gh-pages:book/problem-sets/ps2.html")
    assert "autumn" in instructor.published("student-edition:book/problem-sets/ps2.ipynb")
    search = ["git", "grep", "--quiet", "-F", "Of all points on the unit sphere"]
    instructor.machine.run(*search, "main", cwd=instructor.private)
    instructor.machine.run(*search, "gh-pages", "student-edition", cwd=instructor.public, status=1)


@pytest.mark.weekly
def test_the_course_runs_on_its_own_pinned_package(instructor):
    where = instructor.type("python -c 'import notes_tools; print(notes_tools.__file__)'")
    assert Path(where.strip()).is_relative_to(instructor.course / "src")
    pins = instructor.type("cat requirements.txt coursework/requirements.txt").split()
    installed = instructor.type("python -m pip freeze --exclude-editable").lower().split()
    assert {re.sub(r"[_.](?=.*==)", "-", package) for package in installed} <= set(pins)


@pytest.mark.weekly
def test_every_link_in_the_courses_manual_leads_to_a_file(instructor):
    for page in [instructor.course / "README.md", *instructor.course.glob("docs/*.md")]:
        prose = re.sub(r"(?s)(`+).*?\1", "", page.read_text("utf-8"))
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), (page.name, target)


ANSWERS = {
    "right": "len({tuple(row) for row in M[:, S]})",
    "memorised": "m + 1",
    "library": "len({tuple(row) for row in M[:, S]}) * notes_lib.palindrome([0])",
}


@pytest.mark.weekly
def test_added_problems_are_counted_released_and_graded(instructor):
    edit, release = blocks("teaching.md", "sh")[:2]
    problems = instructor.machine.folder / "problems.md"
    problems.write_text("\n" + "\n".join(blocks("teaching.md", "markdown", "````")))
    paste = f"import sys; open(sys.argv[1], 'a').write(open('{problems}').read())"
    instructor.machine.variables["EDITOR"] = f'{sys.executable} -c "{paste}"'
    instructor.type(edit + release)
    handout = nbformat.read(instructor.course / "book/problem-sets/ps2.ipynb", as_version=4)
    text = "\n".join(cell.source for cell in handout.cells)
    assert "It has ten problems, is worth 123 points" in text
    assert not re.search("reference|Rubric|combinations|new hypothesis", text)

    (uploads := instructor.course / "uploads").mkdir()
    [answer] = [cell for cell in handout.cells if "def most_labellings" in cell.source]
    for name, count in ANSWERS.items():
        answer.source = (
            "import itertools, notes_lib\ndef most_labellings(M, m):\n"
            f"    return max({count} for S in itertools.combinations(range(M.shape[1]), m))"
        )
        nbformat.write(handout, uploads / f"{name}.ipynb")
    instructor.type("notes-lib grade ps2 uploads --out marks/ps2 --key autumn --zero-untouched")
    rows = list(csv.DictReader((instructor.course / "marks/ps2/grades.csv").open()))
    points = {row["student_id"]: (row["p8"], row["max_score"]) for row in rows}
    assert points == {"right": ("10", "123"), "memorised": ("0", "123"), "library": ("0", "123")}
    assert "is never needed" in (instructor.course / "marks/ps2/rubric.html").read_text()
    assert "marks" not in instructor.type("git status --short")
