"""Grading a class: all that was ever handed in, under today's roster and source."""

from collections import Counter
from pathlib import Path

from notes_lib.course import DEFAULT_KEY
from notes_tools.grading.handouts.conventions import check_settings, course_folders
from notes_tools.grading.handouts.editions import Editions, load_editions
from notes_tools.grading.handouts.release import load_problem_set
from notes_tools.grading.handouts.roles import label
from notes_tools.grading.intake.choosing import (
    Job,
    choose,
    trust_anonymous_ids,
    trust_unnamed_files,
)
from notes_tools.grading.intake.matching import Index, match_uploads
from notes_tools.grading.intake.naming import name_files
from notes_tools.grading.intake.submissions import File, open_files
from notes_tools.grading.intake.uploads import Upload, merged, name_copies, reopened, uploads_in
from notes_tools.grading.orders import (
    REMEMBERED,
    Order,
    caps_of,
    check_folders,
    describe_run,
    source_of,
    update_roster,
)
from notes_tools.grading.platforms.canvas import grade_column
from notes_tools.grading.reports.changes import changed_grades, points_by_problem
from notes_tools.grading.reports.findings import class_warnings, describe_job, finish_rows
from notes_tools.grading.reports.rows import Row, Run
from notes_tools.grading.reports.writing import Report, write_reports
from notes_tools.grading.running.autograde import Autograder
from notes_tools.grading.running.isolation import NO_ISOLATION
from notes_tools.grading.running.jobs import run_jobs
from notes_tools.grading.running.self_test import working_isolation
from notes_tools.grading.store import memory
from notes_tools.grading.store.entries import assign_entries, student_of, unlisted_uploads
from notes_tools.grading.store.gradebook import (
    Course,
    handouts_used,
    locked,
    open_course,
    read_stored,
)
from notes_tools.grading.store.memory import Memory
from notes_tools.system import printable


def grade_class(order: Order) -> Report:
    """Grade what is new or changed, and write every report."""
    check_folders(order.submissions, order.out)
    isolation = NO_ISOLATION if order.no_isolation else working_isolation()
    with locked(order.out), open_files(order.submissions) as files:
        settings, runs = read_stored(order.out)
        known = memory.loads(settings.get("memory"))
        known.options |= {name: vars(order)[name] for name in REMEMBERED if vars(order)[name]}
        warnings: list[str] = []
        source = source_of(order, settings.get("problem_set"), known, warnings)
        key = settings.get("key", DEFAULT_KEY) if order.key is None else order.key
        problem_set = load_problem_set(source, key)
        editions = load_editions(problem_set, handouts_used(order.out))
        warnings += check_settings(*course_folders(source), order.out)
        warnings += update_roster(known, order)
        grade_column(known.roster, known.options.get("grade_column", ""), "")  # it may refuse
        renamed = _update_uploads(known, runs, files, order, problem_set.name)
        rows, work = _choose_work(known, editions, order, warnings)
        if key != settings.get("key"):
            _check_key(work, key)
        assign_entries(rows, runs, renamed)
        caps = caps_of(known, isolation)
        report = Report(problem_set, rows, describe_run(problem_set, known, caps), warnings)
        print(*map(printable, report.facts), sep="\n", flush=True)
        if order.no_isolation:
            warnings.append("student code ran without isolation, as --no-isolation allows")
        private = [order.submissions, order.out, Path(known.roster.path or order.out)]
        with open_course(order.out, problem_set, runs) as course:
            _store_inputs(known, course, warnings)
            grader = Autograder(editions, caps, private)
            done, report.ran = run_jobs(work, course, grader, order.jobs, order.force)
            for job in done:
                zeroed = course.zero_untouched(job.row.entry) if order.zero_untouched else []
                describe_job(job, course)
                if zeroed and job.row.awaiting:
                    names = ", ".join(map(label, zeroed))
                    job.row.notes.append(f"{names} got 0; if it is in an unmarked answer, mark it")
            finish_rows(rows, known, course)
            warnings += class_warnings(rows, course)
            report.changes, known.reported = changed_grades(rows, runs, known.reported or {})
            write_reports(report, known, course)
            course.remember(known)
    return report


def _choose_work(
    known: Memory, editions: Editions, order: Order, warnings: list[str]
) -> tuple[list[Row], list[Job]]:
    """A row for each student, and a job for each who has a notebook that can be graded."""
    matched, strays = match_uploads(known.uploads, known.roster)
    if not matched:
        raise ValueError(f"there are no submissions in {order.submissions}")
    if not known.roster.students and any(upload.credited for upload in known.uploads):
        warnings.append(f"{order.out} was graded with a roster that it did not keep; give --roster")
    if not known.roster.students and any("participant" in u.owner.ids for u in known.uploads):
        warnings.append(
            "without --roster, a Moodle group's folder may pass for a student's, and no grade "
            "file is written for Moodle; give the assignment's grading worksheet"
        )
    known.uploads = [upload for upload in known.uploads if upload not in strays]
    warnings += [f"{file} was ignored: it is no notebook and names no student" for file in strays]
    rows = [Row(submission.student) for submission in matched]
    work = [job for pair in zip(matched, rows, strict=True) if (job := choose(*pair, editions))]
    for job in work:
        here = [each for each in job.row.uploads if each.source == str(order.submissions.resolve())]
        digests = {each.digest for each in here if each.is_notebook and not each.fault}
        if (
            digests
            and job.file.digest not in digests
            and "newest not graded" not in job.row.troubles
        ):
            job.row.notes.append(f"to go back to this download's notebook, delete {job.file.kept}")
    trust_anonymous_ids(work)
    trust_unnamed_files(work, editions.current.name)
    return rows, work


def _store_inputs(known: Memory, course: Course, warnings: list[str]) -> None:
    if known.reported is None:
        known.reported = {
            entry: points_by_problem(Row(student_of(run), marks=course.marks(entry)))
            for entry, run in course.runs.items()
        }
    for upload in known.uploads:
        upload.keep(course.out)
        upload.open = None  # from now on the kept copy is read, which cannot change
    reopened(known.uploads, course.out)
    if course.problem_set.path != course.path("source").resolve():
        known.source = str(course.problem_set.path)
    else:
        known.source = ""  # the folder's own copy, wherever the folder goes
    warnings += course.adopt_source(known)


def _update_uploads(
    known: Memory, runs: dict[str, Run], files: list[File], order: Order, name: str
) -> dict[str, str]:
    """Add a download to the uploads. Returns the new path of each file that was renamed."""
    source, out = order.submissions, order.out
    index = Index(known.roster, [])
    fresh = uploads_in(name_files(files, index.find, name), source)
    listed = {(upload.path, upload.digest) for upload in known.uploads}
    unlisted = [u for u in unlisted_uploads(out, name, runs) if (u.path, u.digest) not in listed]
    earlier = reopened(known.uploads, out) + unlisted
    paths, by_digest = {u.path for u in fresh}, {u.digest: u for u in fresh if u.digest}
    new = {u.path for u in fresh} - {u.path for u in earlier}

    def was_renamed(old: Upload) -> bool:
        """Not merely copied: a late student may hand in a classmate's file."""
        twin = by_digest.get(old.digest)
        if not twin or old.path in paths or twin.path not in new:
            return False
        if known.roster.students:
            return not (old.credited or index.find(old.owner))
        is_same_class = any(
            set(old.downloads) & set(u.downloads) for u in earlier if u.path in paths
        )
        return old.source == twin.source and is_same_class

    renamed = {old.path: by_digest[old.digest].path for old in earlier if was_renamed(old)}
    earlier = [upload for upload in earlier if not was_renamed(upload)]
    known.uploads = merged(earlier, fresh, is_zip=source.suffix.casefold() == ".zip")
    name_copies(known.uploads, out)
    return renamed


def _check_key(work: list[Job], key: str) -> None:
    """Under the wrong key every certificate would fail, so stop before anything is written."""
    keys = Counter(job.typed_key for job in work if job.typed_key is not None)
    for common, count in keys.most_common(1):
        if count > keys[key]:
            raise ValueError(
                f"{count} of {len(work)} submissions were released with the course key {common!r}, "
                f"not {key!r}; nothing was graded. If that key is yours, give it with --key"
            )
