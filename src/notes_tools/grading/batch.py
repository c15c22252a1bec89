"""Grading a class: all that was ever handed in, under today's roster and source."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from notes_lib.course import DEFAULT_KEY
from notes_tools.grading import memory
from notes_tools.grading.changes import changed_grades, points_by_problem
from notes_tools.grading.choosing import Job, choose, trust_anonymous_ids, trust_unnamed_files
from notes_tools.grading.editions import load_editions
from notes_tools.grading.entries import assign_entries, unlisted_uploads
from notes_tools.grading.gradebook import Course, handouts_used, locked, open_course, read_stored
from notes_tools.grading.jobs import run_jobs
from notes_tools.grading.matching import Index, match_uploads
from notes_tools.grading.naming import name_files
from notes_tools.grading.release import ProblemSet, find_source, load_problem_set
from notes_tools.grading.reports import write_reports
from notes_tools.grading.roster import Roster, read_roster
from notes_tools.grading.rows import Row, Run
from notes_tools.grading.sandbox import Caps
from notes_tools.grading.submissions import File, open_files
from notes_tools.grading.uploads import Upload, merged, reopened, uploads_in


@dataclass
class Report:
    problem_set: ProblemSet
    roster: Roster
    rows: list[Row] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ran: int = 0  # notebooks
    changes: list[str] = field(default_factory=list)  # of grades, since the last run
    exports: list[str] = field(default_factory=list)  # a line about each file for a platform


def grade_class(
    name: str | Path,
    submissions: Path,
    out: Path,
    roster: Path | None = None,
    key: str | None = None,
    caps: Caps = Caps(),  # noqa: B008 (frozen)
    jobs: int = 1,
    force: bool = False,
) -> Report:
    """Grade what is new or changed, and write every report."""
    _check_folders(submissions, out)
    source = find_source(name)
    with locked(out), open_files(submissions) as files:
        settings, runs = read_stored(out, source.stem)
        known = memory.loads(settings.get("memory"))
        problem_set = load_problem_set(
            source, settings.get("key", DEFAULT_KEY) if key is None else key
        )
        editions = load_editions(problem_set, handouts_used(out))
        warnings = _update_roster(known, roster)
        renamed = _update_uploads(known, runs, files, submissions, out, problem_set.name)
        matched, strays = match_uploads(known.uploads, known.roster)
        if not known.roster.students and any(upload.credited for upload in known.uploads):
            warnings.append(f"{out} was graded with a roster that it did not keep; give --roster")
        if not known.roster.students and any("participant" in u.owner.ids for u in known.uploads):
            warnings.append(
                "without --roster, a Moodle group's folder may pass for a student's, and no grade "
                "file is written for Moodle; give the assignment's grading worksheet"
            )
        if not matched:
            raise ValueError(f"there are no submissions in {submissions}")
        known.uploads = [upload for upload in known.uploads if upload not in strays]
        warnings += [f"{f} was ignored: it is no notebook and names no student" for f in strays]
        rows = [Row(submission.student) for submission in matched]
        work = [job for pair in zip(matched, rows, strict=True) if (job := choose(*pair, editions))]
        if problem_set.key != settings.get("key"):
            _check_key(work, problem_set.key)
        trust_anonymous_ids(work)
        trust_unnamed_files(work, problem_set.name)
        assign_entries(rows, runs, renamed)
        report = Report(problem_set, known.roster, rows, warnings)
        with open_course(out, problem_set, runs) as course:
            if known.reported is None:
                known.reported = {entry: points_by_problem(course.marks(entry)) for entry in runs}
            for upload in known.uploads:
                upload.keep(out)
                upload.open = None  # from now on the kept copy is read, which cannot change
            reopened(known.uploads, out)
            if known.source not in ("", str(source)):
                warnings.append(f"the last run's source was another file, {known.source}")
            known.source = str(source)
            warnings += course.adopt_source(known)
            private = [submissions, out, *([Path(known.roster.path)] if known.roster.path else [])]
            done, report.ran = run_jobs(work, course, editions, caps, private, jobs, force)
            for job in done:
                _describe(job, course)
            for row in rows:
                if "grader error" in row.troubles and row.entry in runs:
                    row.notes.append(f"the marks are those of {runs[row.entry].file}, from before")
                    row.marks = course.marks(row.entry)
            late = known.roster.late_ids()
            for row in rows:
                row.is_late |= bool(row.uploads) and row.student.id in late
            warnings += _class_warnings(rows, course)
            report.changes, known.reported = changed_grades(rows, runs, known.reported)
            report.exports = write_reports(rows, warnings, report.changes, known.roster, course)
            course.remember(known)
    return report


def _check_folders(submissions: Path, out: Path) -> None:
    source, target = submissions.resolve(), out.resolve()
    written = [target / folder for folder in ("submitted", "autograded", "feedback", "uploads")]
    is_ours = source.parent == target and source.name.startswith("feedback-")
    if is_ours or target.is_relative_to(source) or any(map(source.is_relative_to, written)):
        raise ValueError(f"--out {out} would write among the submissions; choose another folder")


def _update_roster(known: memory.Memory, path: Path | None) -> list[str]:
    if not path:
        return []
    roster, warnings = read_roster(path)
    warnings += roster.inherit(known.roster)
    known.roster = roster
    return warnings


def _update_uploads(
    known: memory.Memory,
    runs: dict[str, Run],
    files: list[File],
    source: Path,
    out: Path,
    name: str,
) -> dict[str, str]:
    """Add a download to the uploads. Returns the new path of each file that was renamed."""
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
    row.fill(run, course.marks(row.entry), course.problem_set.max_points)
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
        row.flag("key differs" if suffered else "", f"the {note}", f"Your {note}." * suffered)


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
