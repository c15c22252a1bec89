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
    Order,
    caps_of,
    check_folders,
    describe_run,
    remember_options,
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
        remember_options(known, order)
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
                _finish_job(job, course, order.zero_untouched)
            _finish_report(report, known, course)
    return report


def _finish_job(job: Job, course: Course, zero_untouched: bool) -> None:
    """Fill in a graded student's row, after giving 0 to their untouched answers if asked."""
    zeroed = course.zero_untouched(job.row.entry) if zero_untouched else []
    describe_job(job, course)
    if zeroed and job.row.awaiting:
        names = ", ".join(map(label, zeroed))
        job.row.notes.append(f"{names} got 0; if it is in an unmarked answer, mark it")


def _finish_report(report: Report, known: Memory, course: Course) -> None:
    """Add what concerns the whole class, write the reports, and store what they said."""
    finish_rows(report.rows, known, course)
    report.warnings += class_warnings(report.rows, course)
    report.changes, known.reported = changed_grades(report.rows, course.runs, known.reported or {})
    write_reports(report, known, course)
    course.remember(known)


def _choose_work(
    known: Memory, editions: Editions, order: Order, warnings: list[str]
) -> tuple[list[Row], list[Job]]:
    """Make a row for each student, and a job for each who has a notebook that can be graded."""
    matched, strays = match_uploads(known.uploads, known.roster)
    if not matched:
        raise ValueError(f"there are no submissions in {order.submissions}")
    if not known.roster.students:
        warnings += _warnings_without_roster(known.uploads, order.out)
    known.uploads = [upload for upload in known.uploads if upload not in strays]
    warnings += [f"{file} was ignored: it is no notebook and names no student" for file in strays]
    rows = [Row(submission.student) for submission in matched]
    work = []
    for submission, row in zip(matched, rows, strict=True):
        if job := choose(submission, row, editions):
            _note_if_download_is_older(job, order.submissions)
            work.append(job)
    trust_anonymous_ids(work)
    trust_unnamed_files(work, editions.current.name)
    return rows, work


def _warnings_without_roster(uploads: list[Upload], out: Path) -> list[str]:
    """Warn of what may go wrong with these uploads, given that there is no roster."""
    warnings = []
    if any(upload.credited for upload in uploads):
        warnings.append(f"{out} was graded with a roster that it did not keep; give --roster")
    if any("participant" in upload.owner.ids for upload in uploads):
        warnings.append(
            "without --roster, a Moodle group's folder may pass for a student's, and no grade "
            "file is written for Moodle; give the assignment's grading worksheet"
        )
    return warnings


def _note_if_download_is_older(job: Job, download: Path) -> None:
    """If a newer notebook is graded in place of this download's, say how to go back."""
    here = [each for each in job.row.uploads if each.source == str(download.resolve())]
    digests = {each.digest for each in here if each.is_notebook and not each.fault}
    is_from_elsewhere = bool(digests) and job.file.digest not in digests
    if is_from_elsewhere and "newest not graded" not in job.row.troubles:
        job.row.notes.append(f"to go back to this download's notebook, delete {job.file.kept}")


def _store_inputs(known: Memory, course: Course, warnings: list[str]) -> None:
    """Keep the uploads and the source in the course's folder, before anything is run."""
    if known.reported is None:  # then changes are told against the gradebook as it stands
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
    known: Memory, runs: dict[str, Run], files: list[File], order: Order, set_name: str
) -> dict[str, str]:
    """Add a download to the uploads. Returns the new path of each file that was renamed."""
    index = Index(known.roster, [])
    fresh = uploads_in(name_files(files, index.find, set_name), order.submissions)
    earlier = _earlier_uploads(known, runs, order.out, set_name)
    twins = _renamed_uploads(earlier, fresh, index)
    remaining = [upload for upload in earlier if upload not in twins]
    known.uploads = merged(remaining, fresh, is_zip=order.submissions.suffix.casefold() == ".zip")
    name_copies(known.uploads, order.out)
    return {old.path: twin.path for old, twin in twins.items()}


def _earlier_uploads(known: Memory, runs: dict[str, Run], out: Path, set_name: str) -> list[Upload]:
    """List the uploads of earlier runs that `out` still holds, whether remembered or not."""
    listed = {(upload.path, upload.digest) for upload in known.uploads}
    unlisted = [
        upload
        for upload in unlisted_uploads(out, set_name, runs)
        if (upload.path, upload.digest) not in listed
    ]
    return reopened(known.uploads, out) + unlisted


def _renamed_uploads(
    earlier: list[Upload], fresh: list[Upload], index: Index
) -> dict[Upload, Upload]:
    """Pair each earlier upload that has been renamed with the fresh one that it has become.

    The same content under a new path is not enough: a late student may hand in a classmate's file.
    """
    fresh_paths = {upload.path for upload in fresh}
    new_paths = fresh_paths - {upload.path for upload in earlier}
    by_digest = {upload.digest: upload for upload in fresh if upload.digest}
    still_there = [upload for upload in earlier if upload.path in fresh_paths]

    def was_renamed(old: Upload) -> bool:
        twin = by_digest.get(old.digest)
        if not twin or old.path in fresh_paths or twin.path not in new_paths:
            return False
        if index.roster.students:  # only a file that matched nobody needed a new name
            return not (old.credited or index.find(old.owner))
        is_same_class = any(set(old.downloads) & set(each.downloads) for each in still_there)
        return old.source == twin.source and is_same_class

    return {old: by_digest[old.digest] for old in earlier if was_renamed(old)}


def _check_key(work: list[Job], key: str) -> None:
    """Refuse the key if more submissions have another one: every certificate would fail."""
    keys = Counter(job.typed_key for job in work if job.typed_key is not None)
    if not keys:
        return
    [(common, count)] = keys.most_common(1)
    if count > keys[key]:
        raise ValueError(
            f"{count} of {len(work)} submissions were released with the course key {common!r}, "
            f"not {key!r}; nothing was graded. If that key is yours, give it with --key"
        )
