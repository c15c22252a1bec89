"""Running submissions in parallel. Each is stored as it ends, so a run can be resumed."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from notes_lib.runtime import progress
from notes_tools.grading.answers.reading import Ungradable, attached_files, read_notebook
from notes_tools.grading.handouts.editions import Editions
from notes_tools.grading.intake.choosing import Job
from notes_tools.grading.reports.rows import Run
from notes_tools.grading.running.autograde import Autograder, UnfitSource
from notes_tools.grading.running.cells import Result
from notes_tools.grading.running.isolation import LIBRARY, PACKAGE
from notes_tools.grading.running.sandbox import Caps
from notes_tools.grading.store.gradebook import Course

# Any other code of the library or the grader may change a score.
NOT_SCORING = {"display", "reports", "platforms"}
FINDINGS = ["set_aside", "untouched", "elsewhere", "unknown", "dropped", "unsolved", "edition"]

Outcome = tuple[Result, bytes, dict[str, bytes]]  # with the files as they were submitted


def rules_digest(editions: Editions, caps: Caps) -> str:
    """Digest all that a score depends on, so that a corrected test or checker regrades everyone."""
    rules = hashlib.sha256(repr((editions.current.key, caps)).encode())
    for edition in [editions.current, *editions.earlier]:
        cells = [(cell.source, cell.metadata.get("nbgrader")) for cell in edition.master.cells]
        rules.update(json.dumps([cells, edition.solutions], sort_keys=True).encode())
    for folder in (LIBRARY, PACKAGE / "grading", PACKAGE / "solutions"):
        for path in sorted([*folder.rglob("*.py"), *folder.glob("course/**/*.json")]):
            if path.relative_to(folder).parts[0] not in NOT_SCORING:
                rules.update(path.read_bytes())
    return rules.hexdigest()


def run_jobs(
    work: list[Job], course: Course, grader: Autograder, jobs: int, force: bool
) -> tuple[list[Job], int]:
    """Grade and store what is new or changed, or with `force` everything, `jobs` at a time.

    Returns the jobs that now have a current result, and how many were run.
    """
    rules = rules_digest(grader.editions, grader.caps)
    pending = [job for job in work if force or not _is_done(job, course, rules)]
    title = f"Grading {grader.editions.current.name}"
    with ThreadPoolExecutor(jobs) as pool:
        try:
            finished = _as_finished(pool, lambda job: _grade(job, grader), pending, ahead=2 * jobs)
            for job, future in progress(finished, title, len(pending)):
                error = future.exception()
                if isinstance(error, UnfitSource):
                    raise error
                if error:  # one student's file must never stop the rest
                    why = error if isinstance(error, OSError) else repr(error)
                    job.row.flag("grader error", f"{job.file} was not graded: {why}")
                    continue
                result, data, files = future.result()
                course.save(job.row.entry, _run_of(job, result, rules), result, data, files)
        finally:
            grader.stop.set()
    return [job for job in work if _is_done(job, course, rules)], len(pending)


def _inputs(job: Job, rules: str) -> tuple[str, list[str], str]:
    """Return what a job's result depends on, as a Run's `digest`, `others` and `fingerprint`."""
    others = sorted({file.digest for file in job.others.values()})
    return job.file.digest, others, f"{rules} {job.instance_id} {sorted(job.others)}"


def _is_done(job: Job, course: Course, rules: str) -> bool:
    """Tell whether the course has a result for the same files under the same rules."""
    run = course.runs.get(job.row.entry)
    return (
        run is not None
        and (run.digest, run.others, run.fingerprint) == _inputs(job, rules)
        and course.path("autograded", job.row.entry).exists()
    )


def _grade(job: Job, grader: Autograder) -> Outcome:
    """Read a student's notebook and other files, and grade them."""
    data = job.file.read()
    notebook = read_notebook(data, grader.editions.current, *grader.editions.earlier)
    files = attached_files(notebook)
    for name, file in job.others.items():
        try:
            files[name] = file.read()
        except Ungradable:
            files[f"{name}.txt"] = f"This file is large; open {file.kept}\n".encode()
    result = grader.grade(notebook, job.instance_id, files, job.file.folder)
    return result, data, files


def _run_of(job: Job, result: Result, rules: str) -> Run:
    """Make the record of a finished job that the gradebook keeps."""
    digest, others, fingerprint = _inputs(job, rules)
    return Run(
        **vars(job.row.student),
        **{name: getattr(result, name) for name in FINDINGS},
        file=str(job.file),
        digest=digest,
        others=others,
        fingerprint=fingerprint,
        broken_caps=list(dict.fromkeys(result.broken_caps)),
        errors={cell: _kind_of(text) for cell, text in result.messages.items()},
    )


def _kind_of(message: str) -> str:
    """Name the kind of error in a cell's message. No answer counts as NotImplementedError."""
    return "NotImplementedError" if "no answer yet" in message else message.split(":")[0]


def _as_finished(
    pool: ThreadPoolExecutor, task: Callable[[Job], Outcome], jobs: list[Job], ahead: int
) -> Iterator[tuple[Job, Future[Outcome]]]:
    """Run the task on each job, and yield each job with its future as it ends.

    Unlike as_completed, it lets only `ahead` results exist at once, so memory stays flat.
    """
    waiting = iter(jobs)
    running: dict[Future[Outcome], Job] = {}
    while True:
        for job in itertools.islice(waiting, ahead - len(running)):
            running[pool.submit(task, job)] = job
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future
