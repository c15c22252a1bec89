"""What must hold of a commit before it is published: its handouts are current, and nbval passes."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from nbformat import NotebookNode

from notes_lib.course import DEFAULT_KEY
from notes_lib.runtime import MODE_VARIABLE
from notes_tools.grading.handouts.release import key_of, student_version
from notes_tools.grading.handouts.roles import MARK
from notes_tools.grading.handouts.slips import refuse_slips
from notes_tools.site.contents import Book
from notes_tools.site.execution import UNEXECUTED_FOLDER
from notes_tools.site.kernel import ONE_THREAD, read_notebook
from notes_tools.site.messages import cell_of
from notes_tools.system import default_workers, without_colours

NBVAL = ["-m", "pytest", "--nbval", "--nbval-current-env", "--noconftest", "--exitfirst", "--quiet"]
IGNORED = Path(__file__).with_name("nbval.cfg")
NO_CODE_CELLS = 5  # pytest's status when it finds nothing to run


def sources_of_sets(book: Book) -> dict[str, Path]:
    """For each handout among the pages, its source, if the course has that."""
    sources = {}
    for page in book.pages:
        if page.endswith(".ipynb") and MARK in read_notebook(book.root / page).metadata:
            name = Path(page).stem
            sources[page] = book.root / "coursework" / "source" / name / f"{name}.ipynb"
    return {page: source for page, source in sources.items() if source.is_file()}


def refuse_stale_handouts(book: Book) -> None:
    """Refuse a handout that its source does not give: students would be graded on another set."""
    sources = sources_of_sets(book)
    keys = {page: key_of(book.root / page) for page in sources}
    own_key = next((key for key in keys.values() if key != DEFAULT_KEY), DEFAULT_KEY)
    for page, source in sources.items():
        handout = read_notebook(book.root / page)
        key = keys[page]
        if key == DEFAULT_KEY and own_key != DEFAULT_KEY:
            key = own_key
            fault = "does not have your course key yet"
        elif _questions(handout) != _questions(student_version(source, key)):
            fault = "is not what its source gives"
        else:
            refuse_slips(page, handout)
            continue
        command = ["release", source.stem, "--out", Path(page).parent.as_posix(), "--key", key]
        raise ValueError(
            f"{page} {fault}, so nothing was published. Run\n  notes-lib {shlex.join(command)}\n"
            "and commit. If the set is not ready, take it out of _toc.yml."
        )


def _questions(handout: NotebookNode) -> list[tuple[str, object, object]]:
    return [
        (cell.source, cell.get("attachments"), cell.metadata.get("nbgrader", {}).get("points"))
        for cell in handout.cells
    ]


def run_nbval(book: Book, variables: Mapping[str, str]) -> None:
    """Run nbval on every chapter, and on each set's source in the place of its blank handout."""
    pages = [book.root / page for page in book.pages if page.endswith(".ipynb")]
    notebooks = [page for page in pages if page.parent.name != UNEXECUTED_FOLDER]
    notebooks += sources_of_sets(book).values()
    env = {**os.environ, **variables, **ONE_THREAD, MODE_VARIABLE: "check"}
    pool = ThreadPoolExecutor(default_workers())
    try:
        jobs = [
            pool.submit(_check, path.relative_to(book.root), book.root, env) for path in notebooks
        ]
        for done, job in enumerate(as_completed(jobs), start=1):
            print(f"Checked {job.result().name} ({done} of {len(jobs)})", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)


def _check(notebook: Path, root: Path, env: Mapping[str, str]) -> Path:
    """Run nbval on one notebook and give its path back, or raise a ValueError with the report."""
    command = [sys.executable, *NBVAL, f"--nbval-sanitize-with={IGNORED}", notebook.as_posix()]
    result = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    if result.returncode not in (0, NO_CODE_CELLS):
        said = without_colours(result.stdout + result.stderr).strip()
        raise ValueError(
            f"{notebook}{_failed_cell(root / notebook, said)} fails nbval, so nothing was "
            f"published.\n\n{said}\n\n"
            f"Mend the cell. If its new output is right, run `notes-lib refresh {notebook}`. "
            "Then commit."
        )
    return notebook


def _failed_cell(notebook: Path, report: str) -> str:
    """Name the cell that nbval's report blames. nbval counts only the code cells, from 0."""
    found = re.search(r"::Cell (\d+)", report)
    if not found:
        return ""
    cells = enumerate(read_notebook(notebook).cells, start=1)
    numbers = [number for number, cell in cells if cell.cell_type == "code"]
    return cell_of(notebook, numbers[int(found[1])])
