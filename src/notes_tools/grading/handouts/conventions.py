"""What an nbgrader source or course can ask for and this grader does not do. Each is named."""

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
    language = source.metadata.get("kernelspec", {}).get("language", "python")
    if language.casefold() != "python":
        raise ValueError(f"{path}: its language is {language}, and only Python is graded")
    for cell in source.cells:
        for pattern, why in REFUSED_CODE.items():
            is_instructors = cell.cell_type == "code" and grade_id(cell) and not is_solution(cell)
            if is_instructors and re.search(pattern, cell.source, re.MULTILINE):
                raise ValueError(f"{path}, cell {grade_id(cell)}: {why}")


def check_settings(*folders: Path) -> list[str]:
    """Refuse a setting on which grades or secrets depend. Returns a warning about any others."""
    warnings = []
    for path in filter(Path.exists, dict.fromkeys(f / "nbgrader_config.py" for f in folders)):
        settings = set(SETTING.findall(path.read_text("utf-8", "replace"))) - {
            "CourseDirectory.root"
        }
        for setting in settings:
            for pattern, why in REFUSED_SETTINGS.items():
                if re.fullmatch(pattern, setting):
                    raise ValueError(f"{path} sets {setting}, which notes-lib cannot honour: {why}")
        if settings:
            warnings.append(f"{path}: notes-lib does not use {', '.join(sorted(settings))}")
    return warnings


def course_folders(source: Path) -> list[Path]:
    """The root of the nbgrader course, if the source lies in one, as source/ps2/ps2.ipynb."""
    return [source.parents[2]] if source.parent.parent.name == "source" else []
