"""`notes-lib grade` against plain `nbgrader autograde`, on one class and at most two cores.

Every student hands in the reference solution, and both graders must give it the same points.
Usage: python benchmarks/grading.py [--size 100] [--set ps2]
"""

import argparse
import contextlib
import csv
import os
import shutil
import subprocess
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
from nbgrader.api import Gradebook
from nbgrader.utils import is_solution

from notes_tools.grading.handouts.release import find_source, load_source, student_version
from notes_tools.grading.handouts.roles import assign, grade_id
from notes_tools.grading.running.self_test import working_isolation


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    own_peak_bytes: int  # without the processes that run the notebooks


def busy_seconds() -> float:
    """Of the whole machine, so keep it idle. A parent is not told the time of a killed sandbox."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def measure(command: list[str], folder: Path) -> Cost:
    """Memory is the resident size of the whole process tree, sampled five times a second."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "OPENBLAS_NUM_THREADS": "1"}
    environment["NOTES_LIB_MODE"] = "check"
    cpu, start = busy_seconds(), time.monotonic()
    peak = own_peak = 0
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(process.pid)
                own_peak = max(own_peak, root.memory_info().rss)
                tree = [root, *root.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{(folder / 'log').read_text()[-2000:]}")
    cpu = busy_seconds() - cpu
    return Cost(time.monotonic() - start, cpu, peak, own_peak)


def make_class(source: Path, size: int, folder: Path) -> Path:
    """A course folder as nbgrader lays it out, which both graders read."""
    name = source.stem
    (folder / "source" / name).mkdir(parents=True)
    shutil.copy(source, folder / "source" / name)
    notebook = student_version(source)
    solutions = {grade_id(cell): cell.source for cell in load_source(source).cells}
    for cell in filter(is_solution, notebook.cells):
        cell.source = solutions[grade_id(cell)]
    for number in range(size):
        assign(notebook, "STUDENT_ID", f"s{number:03}")
        home = folder / "submitted" / f"s{number:03}" / name
        home.mkdir(parents=True)
        nbformat.write(notebook, home / f"{name}.ipynb")
    return folder


def ours(source: Path, folder: Path) -> tuple[Cost, dict[str, float]]:
    cost = measure(["notes-lib", "grade", str(source), "submitted", "--out", "out"], folder)
    with (folder / "out" / "grades.csv").open() as table:
        return cost, {row["student_id"]: float(row["score"]) for row in csv.DictReader(table)}


def theirs(source: Path, folder: Path) -> tuple[Cost, dict[str, float]]:
    lenient = "--ClearMarkScheme.enforce_metadata=False"
    measure(["nbgrader", "generate_assignment", source.stem, lenient], folder)  # not counted
    cost = measure(["nbgrader", "autograde", source.stem], folder)
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as gradebook:
        submissions = gradebook.assignment_submissions(source.stem)
        return cost, {each.student.id: each.score for each in submissions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="submissions (default: 100)")
    parser.add_argument("--set", default="ps2", help="the problem set (default: %(default)s)")
    arguments = parser.parse_args()
    source, size, few = find_source(arguments.set), arguments.size, max(2, arguments.size // 10)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as scratch:
        small, _ = ours(source, make_class(source, few, Path(scratch, "few")))
        folder = make_class(source, size, Path(scratch, "all"))
        fast, our_scores = ours(source, folder)
        slow, their_scores = theirs(source, folder)
    if our_scores != their_scores or len(our_scores) != size or not all(our_scores.values()):
        raise SystemExit(f"the graders disagree, or gave zeros:\n{our_scores}\n{their_scores}")
    print(
        f"| {source.stem} | Submissions | Seconds | CPU seconds each | Peak MB | Grader alone, MB |"
    )
    print("|---|---|---|---|---|---|")
    label = f"notes-lib grade ({working_isolation()})"
    for name, count, cost in [
        (label, few, small),
        (label, size, fast),
        ("nbgrader autograde", size, slow),
    ]:
        figures = (
            f"{cost.seconds:.1f} | {cost.cpu_seconds / count:.2f} | {cost.peak_bytes / 1e6:.0f}"
        )
        print(f"| {name} | {count} | {figures} | {cost.own_peak_bytes / 1e6:.0f} |")
    print(
        f"\nSpeed-up: {slow.seconds / fast.seconds:.1f} by the clock, "
        f"{slow.cpu_seconds / fast.cpu_seconds:.1f} in CPU time."
    )
    growth = fast.peak_bytes / small.peak_bytes
    own_growth = fast.own_peak_bytes / small.own_peak_bytes
    print(f"Memory from {few} to {size} submissions: times {growth:.2f} in all,")
    print(f"and times {own_growth:.2f} in the grader alone.")


if __name__ == "__main__":
    main()
