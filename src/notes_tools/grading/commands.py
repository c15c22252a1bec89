"""`notes-lib release` and `notes-lib grade`. The heavy imports wait until one of them runs."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from notes_lib.course import DEFAULT_KEY
from notes_tools.system import default_workers, printable

if TYPE_CHECKING:
    from notes_tools.grading.reports.writing import Report

SET_HELP = "ps1 to ps5, or the path of a source notebook"
LARGEST_NUMBER = 10**6  # that an option takes
INTERRUPTED = 130  # a shell's exit code for Ctrl+C


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    _add_release(subparsers)
    _add_grade(subparsers)


def _add_release(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    about = "write the students' version of a problem set"
    release = subparsers.add_parser("release", help=about, description=about)
    release.add_argument("problem_set", metavar="SET", help=SET_HELP)
    release.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets SET.ipynb")
    release.add_argument(
        "--key",
        help="any text; with the student's id it draws the problems "
        f"(default: that of the handout in DIR, or else {DEFAULT_KEY})",
    )
    release.set_defaults(run=_release, extra="course")


def _add_grade(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    about = "grade a class's notebooks; run it again to resume, or to pick up marks given by hand"
    grade = subparsers.add_parser("grade", help=about, description=about)
    add = grade.add_argument
    add("problem_set", metavar="SET", help=SET_HELP)
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    add("--out", type=Path, required=True, metavar="DIR", help="gets grades, feedback, gradebook")
    add("--jobs", type=_at_least(1), default=default_workers(), metavar="N", help="run N at once")
    add("--force", action="store_true", help="run unchanged notebooks again too")
    add("--zero-untouched", action="store_true", help="give 0 to the answers listed as untouched")
    add("--no-isolation", action="store_true", help="let student code reach your files and network")
    add = grade.add_argument_group("options that DIR remembers").add_argument
    add("--roster", type=Path, metavar="FILE.csv", help="the class")
    add("--key", help=f"the key given to release (default: {DEFAULT_KEY})")
    add("--id-column", metavar="HEADER", help="the roster's column of ids")
    add("--grade-column", metavar="HEADER", help="the platform's assignment that the upload fills")
    add("--timeout", type=_at_least(1), metavar="SECONDS", help="CPU time for a cell (default: 20)")
    add("--memory", type=_at_least(512), metavar="MB", help="for a notebook (default: 2048)")
    grade.set_defaults(run=_grade, extra="course")


def _at_least(least: int) -> Callable[[str], int]:
    """Make a parser for an option that takes a whole number, `least` or more."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= LARGEST_NUMBER:
            raise argparse.ArgumentTypeError(
                f"give a whole number from {least} to {LARGEST_NUMBER}"
            )
        return int(text)

    return parse


def _release(arguments: argparse.Namespace) -> int:
    """Run `notes-lib release`, and return its exit code."""
    from notes_tools.grading.handouts.release import key_of, release

    path = release(arguments.problem_set, arguments.out, arguments.key)
    key = arguments.key or key_of(path)
    print(f"Wrote {path} with the course key {key!r}.")
    if key == DEFAULT_KEY:
        print("That is the website's key too. Choose your own with --key to get new problems.")
    else:
        print("Give the same --key to notes-lib grade.")
    return 0


def _grade(arguments: argparse.Namespace) -> int:
    """Run `notes-lib grade`, and return its exit code."""
    if os.name != "posix":
        raise ValueError("grading needs Linux to cap and isolate student code; on Windows, use WSL")
    from notes_tools.grading.batch import grade_class
    from notes_tools.grading.orders import Order

    order = Order(**{each.name: getattr(arguments, each.name) for each in fields(Order)})
    try:
        report = grade_class(order)
    except KeyboardInterrupt:
        _warn("interrupted; what was graded is saved, and the same command resumes")
        return INTERRUPTED
    _print_report(report, arguments.out)
    has_failed = any("grader error" in row.troubles for row in report.rows)
    return 1 if has_failed else 0


def _print_report(report: "Report", out: Path) -> None:
    """Print how the class did, who has notes, which grades changed, and what to do next."""
    from notes_tools.grading.reports.summary import problem_statistics, status_counts

    rows = report.rows
    print(f"Notebooks run: {report.ran}.\n")
    for first, *rest in problem_statistics(rows, report.problem_set):
        print(f"{first:<11}", *(f"{field:>10}" for field in rest))
    print(f"\n{status_counts(rows)}")
    for row in rows:
        if row.troubles or row.notes:
            print(printable(f"  {row.student.id}: " + ". ".join([row.progress, *row.notes])))
    print(f"\nGrades changed by this run: {len(report.changes) or 'none'}.", flush=True)
    for change in report.changes:
        print(printable(f"  {change}"), flush=True)
    for warning in report.warnings:
        _warn(warning)
    _print_next_steps(report, out)


def _print_next_steps(report: "Report", out: Path) -> None:
    """Say where the reports are, what to upload, and what is still to be marked."""
    rows = report.rows
    print(f"\nIn {out}: grades.csv, summary.html, rubric.html and feedback/.")
    waiting = sum(len(row.awaiting) for row in rows)
    if report.exports:
        print("To upload, once marking is done:" if waiting else "To upload:")
    for line in report.exports:
        print(f"  {line}")
    if waiting:
        print(
            f"\nAnswers awaiting marks: {waiting}; summary.html lists them. Start `jupyter lab` in"
        )
        print("that folder and open Nbgrader > Formgrader; then run this command again.")
    if untouched := sum(len(row.untouched) for row in rows):
        print(f"Of these, {untouched} look untouched. --zero-untouched gives them 0.")


def _warn(text: str) -> None:
    print(f"Warning: {printable(text)}.", file=sys.stderr)
