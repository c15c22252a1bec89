"""Change a chapter's examples, one literal at a time, and run on as a reader would.

Each change must run to the chapter's end or meet a refusal: a ValueError from a `raise` of the
library or of the chapter. Any other error, a warning, or a mark outside its axes is a failure.
"""

import argparse
import ast
import contextlib
import io
import json
import linecache
import multiprocessing
import os
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from literals import edits
from matplotlib.collections import PathCollection

import notes_lib
from notes_lib import display
from notes_lib.display import pictures
from notes_lib.runtime import MODE_VARIABLE

LIBRARY = str(Path(notes_lib.__file__).parent)
FIGURES = str(Path(__file__).resolve().parents[2] / "book" / "figures")


def check_marks(figure):
    """Every dot, cross and star must lie within the limits of its axes."""
    for ax in figure.axes:
        marked = [line for line in ax.lines if line.get_marker() not in ("None", "")]
        marks = [line.get_xydata() for line in marked if line.get_transform() == ax.transData]
        marks += [dots.get_offsets() for dots in ax.collections if isinstance(dots, PathCollection)]
        places = np.vstack([np.empty((0, 2)), *marks])
        low, high = np.sort([ax.get_xlim(), ax.get_ylim()]).T
        hidden = places[((places < low - 1e-9) | (places > high + 1e-9)).any(axis=1)]
        assert not len(hidden), f"the mark at {hidden[0]} lies outside the axes"


def watch_displays(rng):
    """Check each figure that is shown, and move each explorer's controls once."""
    show, explore = display.show, display.explore

    def checked_show(figure, **wording):
        show(figure, **wording)
        check_marks(figure)

    def checked_explore(draw, /, *, caption, **controls):
        explore(draw, caption=caption, **controls)
        figure, sentence = draw(**{name: rng.choice(c.values) for name, c in controls.items()})
        checked_show(figure, caption=caption, alt=sentence)

    return {"show": checked_show, "explore": checked_explore}


def run(source, number, names):
    filename = f"<cell {number}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        exec(compile(source, filename, "exec"), names)


def mentioned(source):
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


class Chapter:
    """A chapter that has been run once, with the names that existed after each cell."""

    def __init__(self, path):
        cells = json.loads(path.read_text("utf-8"))["cells"]
        self.cells = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        self.names = {"__name__": "__main__"}
        self.states = [dict(self.names)]
        started = time.process_time()
        for number, source in enumerate(self.cells):
            run(source, number, self.names)
            self.names |= dict.fromkeys(["show", "explore"], lambda *args, **kwargs: None)
            self.states.append(dict(self.names))
        self.seconds = time.process_time() - started

    def run_from(self, first, changed, rng):
        """Run the changed cell and every later one that can notice. Others keep their values."""
        displays, stale = watch_displays(rng), set()
        self.names.clear()
        self.names |= self.states[rng.choice([first, -1])]  # some readers come back from the end
        for number in range(first, len(self.cells)):
            source = changed if number == first else self.cells[number]
            if number == first or self.reach(mentioned(source)) & stale:
                self.names |= displays
                before = dict(self.names)
                run(source, number, self.names)
                stale |= self.bound_by(number) | set(news(before, self.names))
            else:
                self.names |= news(self.states[number], self.states[number + 1])

    def bound_by(self, number):
        nodes = ast.walk(ast.parse(self.cells[number]))
        stored = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        return {node.id for node in stored} & set(self.states[number + 1])

    def reach(self, names):
        """The names, and those that the chapter's functions among them mention, and so on."""
        functions = [node for cell in self.cells for node in ast.parse(cell).body]
        functions = [node for node in functions if getattr(node, "name", None) in names]
        more = names.union(*(mentioned(ast.unparse(node)) for node in functions))
        return names if more == names else self.reach(more)


def news(before, after):
    changed = [name for name in after if name not in before or before[name] is not after[name]]
    return {name: after[name] for name in changed if name not in ("show", "explore")}


def outcome(chapter, number, changed, rng):
    warnings.simplefilter("error")
    try:
        chapter.run_from(number, changed, rng)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = frames[-1].filename.startswith((LIBRARY, FIGURES, "<cell"))
        refused = isinstance(error, ValueError) and ours and frames[-1].line.startswith("raise ")
        cells = [frame for frame in frames if frame.filename.startswith("<cell")]
        where = f" (at {cells[-1].line})" if cells else ""
        return "refused" if refused else "FAILED", f"{type(error).__name__}: {error}{where}"
    return "ran", ""


def in_a_fork(chapter, *change):
    """The outcome, found in a copy of this process, so that no change outlives its trial."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    allowed = int(30 + 4 * chapter.seconds)

    def trial():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (allowed, allowed + 1))
        kind, message = outcome(chapter, *change)
        results.put((kind, message[:500]))

    process = context.Process(target=trial)
    process.start()
    process.join()
    if process.exitcode == -signal.SIGXCPU:
        return "FAILED", f"still running after {allowed} CPU-seconds"
    return ("FAILED", f"exit code {process.exitcode}") if results.empty() else results.get()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", type=Path, nargs="+")
    parser.add_argument("--changes", type=int, help="for each chapter (default: every literal)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    os.environ[MODE_VARIABLE] = "live"
    pictures.LIVE_DPI = 40  # nobody looks at them
    total = Counter()
    for path in arguments.chapters:
        sys.path.insert(0, str(path.resolve().parent))  # as a kernel does
        chapter, rng = Chapter(path), random.Random(arguments.seed)
        cells = enumerate(chapter.cells)
        changes = [(number, *rng.choice(ways)) for number, cell in cells for ways in edits(cell)]
        chosen = sorted(rng.sample(changes, len(changes))[: arguments.changes])
        counts = Counter()
        for number, line, changed in chosen:
            kind, message = in_a_fork(chapter, number, changed, random.Random(changed))
            counts[kind] += 1
            if kind != "ran":
                edited = changed.splitlines()[line - 1].strip()
                print(f"{kind} in cell {number + 1}: {edited}\n    {message}", flush=True)
        print(f"{path.name}: {len(changes)} literals; {dict(counts)}", flush=True)
        total += counts
    print(f"{total.total()} changes: {dict(total)}")
    raise SystemExit(total["FAILED"] > 0 or not total)


if __name__ == "__main__":
    main()
