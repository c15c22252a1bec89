"""Grading a class: all that was ever handed in, under today's roster and source."""

import contextlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from notes_lib.course import DEFAULT_KEY
from notes_tools.grading.handouts.conventions import check_settings, course_folders
from notes_tools.grading.handouts.editions import Editions, load_editions
from notes_tools.grading.handouts.release import ProblemSet, find_source, load_problem_set
from notes_tools.grading.intake.choosing import (
    Job,
    choose,
    trust_anonymous_ids,
    trust_unnamed_files,
)
from notes_tools.grading.intake.matching import Index, match_uploads
from notes_tools.grading.intake.naming import name_files
from notes_tools.grading.intake.roster import read_roster
from notes_tools.grading.intake.submissions import File, open_files
from notes_tools.grading.intake.uploads import Upload, merged, name_copies, reopened, uploads_in
from notes_tools.grading.platforms.canvas import grade_column
from notes_tools.grading.reports.changes import changed_grades, points_by_problem
from notes_tools.grading.reports.rows import Row, Run
from notes_tools.grading.reports.writing import Report, write_reports
from notes_tools.grading.running.autograde import Autograder
from notes_tools.grading.running.isolation import NO_ISOLATION
from notes_tools.grading.running.jobs import run_jobs
from notes_tools.grading.running.sandbox import MB, Caps
from notes_tools.grading.running.self_test import working_isolation
from notes_tools.grading.store import memory
from notes_tools.grading.store.entries import assign_entries, student_of, unlisted_uploads
from notes_tools.grading.store.gradebook import (
    Course,
    course_path,
    handouts_used,
    locked,
    open_course,
    read_stored,
)
from notes_tools.grading.store.memory import Memory
from notes_tools.system import printable

REMEMBERED = ["timeout", "memory", "id_column", "grade_column"]


@dataclass
class Order:
    """The arguments of `notes-lib grade`. What is None is as it was in the last run."""

    problem_set: str
    submissions: Path
    out: Path
    roster: Path | None
    key: str | None
    timeout: int | None
    memory: int | None
    id_column: str | None
    grade_column: str | None
    jobs: int
    force: bool
    zero_untouched: bool
    no_isolation: bool


def grade_class(order: Order) -> Report:
    """Grade what is new or changed, and write every report."""
    _check_folders(order.submissions, order.out)
    isolation = NO_ISOLATION if order.no_isolation else working_isolation()
    with locked(order.out), open_files(order.submissions) as files:
        settings, runs = read_stored(order.out)
        known = memory.loads(settings.get("memory"))
        known.options |= {name: vars(order)[name] for name in REMEMBERED if vars(order)[name]}
        warnings: list[str] = []
        source = _source(order, settings.get("problem_set"), known, warnings)
        key = settings.get("key", DEFAULT_KEY) if order.key is None else order.key
        problem_set = load_problem_set(source, key)
        editions = load_editions(problem_set, handouts_used(order.out))
        warnings += check_settings(*course_folders(source), order.out)
        warnings += _update_roster(known, order)
        grade_column(known.roster, known.options.get("grade_column", ""), "")  # it may refuse
        renamed = _update_uploads(known, runs, files, order, problem_set.name)
        rows, work = _choose_work(known, editions, order, warnings)
        if key != settings.get("key"):
            _check_key(work, key)
        assign_entries(rows, runs, renamed)
        caps = _caps(known, isolation)
        report = Report(problem_set, rows, _facts(problem_set, known, caps), warnings)
        print(*map(printable, report.facts), sep="\n", flush=True)
        if order.no_isolation:
            warnings.append("student code ran without isolation, as --no-isolation allows")
        private = [order.submissions, order.out, Path(known.roster.path or order.out)]
        with open_course(order.out, problem_set, runs) as course:
            _store_inputs(known, course, warnings)
            grader = Autograder(editions, caps, private)
            done, report.ran = run_jobs(work, course, grader, order.jobs, order.force)
            for job in done:
                if order.zero_untouched:
                    course.zero_untouched(job.row.entry)
                _describe(job, course)
            _finish_rows(rows, known, course)
            warnings += _class_warnings(rows, course)
            report.changes, known.reported = changed_grades(rows, runs, known.reported or {})
            write_reports(report, known, course)
            course.remember(known)
    return report


def _source(order: Order, stored_name: str | None, known: Memory, warnings: list[str]) -> Path:
    """A set's name means the source that --out last had, from any folder. A path changes that."""
    name = order.problem_set
    is_path = Path(name).suffix == ".ipynb"
    if stored_name is None:
        return find_source(name)
    if (Path(name).stem != stored_name) if is_path else (name.casefold() != stored_name.casefold()):
        raise ValueError(f"{order.out} holds the marks for {stored_name}; choose another --out")
    if is_path:
        source = find_source(name)
        if known.source not in ("", str(source)):
            warnings.append(f"the last run's source was another file, {known.source}")
        return source
    copy = course_path(order.out.resolve(), "source", "", stored_name)
    source = next(filter(Path.is_file, [Path(known.source), copy]), None) or find_source(name)
    with contextlib.suppress(ValueError):
        if (other := find_source(name)).read_bytes() != source.read_bytes():
            warnings.append(f"the source stays {source}; to change to {other}, give that path")
    return source


def _caps(known: Memory, isolation: str) -> Caps:
    seconds = known.options.get("timeout", Caps.seconds)
    return Caps(isolation, seconds, known.options.get("memory", Caps.memory // MB) * MB)


def _facts(problem_set: ProblemSet, known: Memory, caps: Caps) -> list[str]:
    return [
        f"Source: {problem_set.path}",
        f"Key: {problem_set.key!r}. Roster: {known.roster.path or 'none'}.",
        f"Caps: {caps.seconds:g} s of CPU a cell, and {caps.memory // MB:,} MB of memory.",
        f"Isolation of student code: {caps.isolation}.",
    ]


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
    known.source = str(course.problem_set.path)
    warnings += course.adopt_source(known)


def _finish_rows(rows: list[Row], known: Memory, course: Course) -> None:
    late = known.roster.late_ids()
    for row in rows:
        if "grader error" in row.troubles and row.entry in course.runs:
            row.notes.append(f"the marks are those of {course.runs[row.entry].file}, from before")
            course.fill(row)
        if row.uploads and row.student.id in late:
            row.is_late = True


def _check_folders(submissions: Path, out: Path) -> None:
    source, target = submissions.resolve(), out.resolve()
    written = [target / folder for folder in ("submitted", "autograded", "feedback", "uploads")]
    is_ours = source.parent == target and source.name.startswith("feedback-")
    if is_ours or target.is_relative_to(source) or any(map(source.is_relative_to, written)):
        raise ValueError(f"--out {out} would write among the submissions; choose another folder")


def _update_roster(known: Memory, order: Order) -> list[str]:
    if not order.roster:
        if order.id_column:
            raise ValueError("--id-column needs the --roster whose column it names")
        return []
    roster, warnings = read_roster(order.roster, known.options.get("id_column", ""))
    if order.id_column and not roster.has_column(order.id_column):
        raise ValueError(f"{order.roster} has no column {order.id_column!r}, only {roster.header}")
    warnings += roster.inherit(known.roster)
    known.roster = roster
    return warnings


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


def _describe(job: Job, course: Course) -> None:
    row, run = job.row, course.runs[job.row.entry]
    current = replace(run, **vars(row.student), file=str(job.file))
    if current != run:
        course.name(row.entry, row.student)
        course.record(row.entry, current)
    course.fill(row)
    row.explain(run, course.problem_set.max_points)
    # Another id or key matters only to a student who attempted a problem and failed its test.
    suffered = any(
        run.errors.get(cell, "NotImplementedError") != "NotImplementedError"
        for cell in course.problem_set.max_points
    )
    if job.typed_id != job.instance_id:
        typed = f"the id {job.typed_id[:60]!r}" if job.typed_id else "no id"
        note = f"notebook gives {typed}; its problems were drawn for {job.instance_id!r}"
        told = f"Your {note}." if suffered else ""
        row.flag("id differs" if suffered and job.typed_id else "", f"the {note}", told)
    if job.typed_key not in (None, course.problem_set.key):
        note = f"notebook has the course key {str(job.typed_key)[:60]!r}, not this course's"
        told = f"Your {note}." if suffered else ""
        row.flag("key differs" if suffered else "", f"the {note}", told)


def _class_warnings(rows: list[Row], course: Course) -> list[str]:
    warnings = []
    if count := sum("id differs" in row.troubles for row in rows):
        warnings.append(
            f"{count} of {len(rows)} notebooks give an id that is not known to be their owner's, "
            "so their certificates may fail. That is right for a copy. If the ids are the "
            "students' own, give a --roster with a column of them (Canvas's gradebook export has "
            "one) and run again"
        )
    runs = {row.student.id: course.runs[row.entry] for row in rows if row.marks}
    for edition in sorted({run.edition for run in runs.values()} - {""}):
        ids = [id for id, run in runs.items() if run.edition == edition]
        who = "everyone" if len(ids) == len(runs) else ", ".join(ids)
        warnings.append(f"{who} answered an earlier handout, whose tests are in {edition}")
    if unsolved := sorted({cell for run in runs.values() for cell in run.unsolved}):
        warnings.append(
            f"the source's own solution fails {', '.join(unsolved)}; is the test right?"
        )
    if lacking := sorted({cell for run in runs.values() for cell in run.dropped + run.unknown}):
        names = ", ".join(lacking)[:300]
        warnings.append(
            f"notebooks have cells that the source lacks, and that earn nothing: {names}"
        )
    for entry in sorted(course.runs.keys() - {row.entry for row in rows if row.marks}):
        if any(mark.by_hand is not None for mark in course.marks(entry).values()):
            file = course.runs[entry].file
            warnings.append(f"the marks given by hand to {file}, under {entry}, no longer count")
    return warnings
