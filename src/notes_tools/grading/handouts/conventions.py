"""Refusing what an nbgrader source or course can ask for and this grader does not do."""

import re
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from notes_tools.grading.handouts.roles import grade_id

PATCHABLE = r"__main__\.\w+|builtins\.(input|print)|sys\.std(out|err)"
REFUSED_CODE = {
    r"^\s*#.*\bAUTOTEST\b": "AUTOTEST lines are not expanded; write the assertions out",
    r"file *= *sys\.stderr|sys\.stderr\.write": "writing to stderr fails no test here; use assert",
    r"\bdoctest\.\w+\(": "doctest cannot see a student's functions; write the assertions out",
    r"\b(simplefilter|filterwarnings)\(.error": "a warning in a student's code is no error here",
    rf"(?<!def )\bpatch(\.object)?\((?!\s*.({PATCHABLE})['\"])": (
        "a patch reaches a student's code only for a name in __main__, input, print or sys.stdout"
    ),
    r"^\s*%run\b|\brunpy\b|spec_from_file_location": (
        "running a file would put a student's code in the judge's process; import it by its name"
    ),
}
SETTING = re.compile(r"^\s*c\.(\w+\.\w+)", re.MULTILINE)
REFUSED_SETTINGS = {
    r".*delimeter": "use the usual BEGIN and END lines, or the handout would keep the secrets",
    r"LateSubmissionPlugin\..*|AssignLatePenalties\..*": (
        "no penalty is computed; enter each one in the gradebook as late_submission_penalty"
    ),
    r"CourseDirectory\.db_url": "marks are read from gradebook.db alone",
}


def check_source(path: Path, source: NotebookNode) -> None:
    """Refuse a source that is not Python, or whose own code would not work in this grader."""
    language = source.metadata.get("kernelspec", {}).get("language", "python")
    if language.casefold() != "python":
        raise ValueError(f"{path}: its language is {language}, and only Python is graded")
    for cell in source.cells:
        is_instructors = cell.cell_type == "code" and grade_id(cell) and not is_solution(cell)
        if not is_instructors:
            continue
        for pattern, why in REFUSED_CODE.items():
            if re.search(pattern, cell.source, re.MULTILINE):
                raise ValueError(f"{path}, cell {grade_id(cell)}: {why}")


def check_settings(*folders: Path) -> list[str]:
    """Read each folder's nbgrader_config.py, and return a warning about what it sets.

    A setting on which grades or secrets depend is refused instead.
    """
    warnings = []
    paths = dict.fromkeys(folder / "nbgrader_config.py" for folder in folders)
    for path in filter(Path.exists, paths):
        settings = set(SETTING.findall(path.read_text("utf-8", "replace")))
        settings.discard("CourseDirectory.root")
        for setting in settings:
            for pattern, why in REFUSED_SETTINGS.items():
                if re.fullmatch(pattern, setting):
                    raise ValueError(f"{path} sets {setting}, which notes-lib cannot honour: {why}")
        if settings:
            warnings.append(f"{path}: notes-lib does not use {', '.join(sorted(settings))}")
    return warnings


def course_folders(source: Path) -> list[Path]:
    """List the root of the nbgrader course if the source lies in one, as source/ps2/ps2.ipynb."""
    return [source.parents[2]] if source.parent.parent.name == "source" else []
