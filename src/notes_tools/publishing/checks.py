"""What must hold of a commit before it is published: its handouts are current, and nbval passes."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from notes_lib.course import DEFAULT_KEY
from notes_lib.runtime import MODE_VARIABLE
from notes_tools.grading.handouts.release import student_version
from notes_tools.grading.handouts.roles import MARK, assigned
from notes_tools.site.contents import Book
from notes_tools.site.execution import UNEXECUTED_FOLDER
from notes_tools.site.kernel import ONE_THREAD, read_notebook
from notes_tools.system import default_workers

NBVAL = ["-m", "pytest", "--nbval", "--nbval-current-env", "--noconftest", "--exitfirst", "--quiet"]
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
    """Students would answer one set, and be graded on another."""
    for page, source in sources_of_sets(book).items():
        handout = nbformat.read(book.root / page, as_version=4)
        key = str(assigned(handout, "COURSE_KEY") or DEFAULT_KEY)
        if _questions(handout) != _questions(student_version(source, key)):
            option = "" if key == DEFAULT_KEY else ", with its --key"
            raise ValueError(
                f"{page} is not what its source gives, so nothing was published. Run\n"
                f"  notes-lib release {source.stem} --out {Path(page).parent.as_posix()}\n"
                f"and commit{option}. If the set is not ready, take it out of _toc.yml."
            )


def _questions(handout: NotebookNode) -> list[tuple[str, object, object]]:
    return [
        (cell.source, cell.get("attachments"), cell.metadata.get("nbgrader", {}).get("points"))
        for cell in handout.cells
    ]


def run_nbval(book: Book, variables: Mapping[str, str]) -> None:
    """On every chapter, and on each set's source in the place of its unanswered handout."""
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
    command = [sys.executable, *NBVAL, "-p", "no:cacheprovider", notebook.as_posix()]
    result = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
    if result.returncode not in (0, NO_CODE_CELLS):
        said = re.sub(r"\x1b\[[0-9;]*m", "", result.stdout + result.stderr).strip()
        raise ValueError(
            f"{notebook} fails nbval, so nothing was published.\n\n{said}\n\n"
            f"Mend the cell. If its new output is right, run `notes-lib refresh {notebook}`. "
            "Then commit."
        )
    return notebook
