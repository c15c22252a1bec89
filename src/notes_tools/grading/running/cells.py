"""Running a notebook's cells in a sandbox, and giving each test its points."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode, v4

from notes_tools.grading.handouts.roles import assign, grade_id, is_test
from notes_tools.grading.running.sandbox import MB, Caps, Reply, Sandbox, Step
from notes_tools.grading.running.steps import Script

ROUNDING = 1e-9  # of partial credit: a sum of thirds may come out just past the end


@dataclass
class Result:
    """The outcome of running one notebook."""

    notebook: NotebookNode  # as it was run, with outputs; it holds no hidden test
    points: dict[str, float | None] = field(default_factory=dict)  # None: awaiting marks
    messages: dict[str, str] = field(default_factory=dict)  # for each cell that failed
    broken_caps: list[str] = field(default_factory=list)
    trusted: set[str] = field(default_factory=set)  # see gate.Gate
    set_aside: dict[str, str] = field(default_factory=dict)  # a failed test, and what it missed
    untouched: list[str] = field(default_factory=list)  # empty answers, with nothing else to read
    elsewhere: list[str] = field(default_factory=list)  # empty, but there are other cells or files
    unknown: list[str] = field(default_factory=list)  # named cells that no handout has
    dropped: list[str] = field(default_factory=list)  # named cells that only another handout has
    unsolved: list[str] = field(default_factory=list)  # tests that the source's solution fails
    edition: str = ""  # the earlier source that it was run with, if any

    @property
    def status(self) -> str:
        """The run's troubles in one line, or "graded" if it had none."""
        troubles = list(dict.fromkeys(self.broken_caps))
        if self.set_aside:
            troubles.append("code set aside")
        if self.unknown:
            troubles.append("unknown cells")
        return "; ".join(troubles) or "graded"


def run_cells(
    notebook: NotebookNode, places: Sequence[int | None], script: Script, sandbox: Sandbox
) -> Result:
    """Run the notebook's code, fill in its outputs and score its tests; then close the sandbox.

    `places` gives each cell's place in the source, or None for one that the source lacks.
    """
    for variable, value in sandbox.scope["identity"].items():
        assign(notebook, variable, value)
    most = script.problem_set.max_points
    result = Result(notebook, {name: None if points else 0.0 for name, points in most.items()})
    placed = zip(notebook.cells, places, strict=True)
    code = [(cell, place) for cell, place in placed if cell.cell_type == "code"]
    with contextlib.closing(sandbox):
        for count, (cell, place) in enumerate(code, start=1):
            reply = _run_steps(list(script.steps(cell, place)), sandbox)
            name = grade_id(cell) or f"code cell {count}"
            cell.execution_count = count
            cell.outputs = _outputs(reply)
            result.trusted.update(reply.trusted)
            if reply.outcome != "passed":
                result.messages[name] = f"{reply.error}: {reply.message}"
            if reply.outcome not in ("passed", "failed"):
                result.broken_caps.append(reply.outcome)
            if is_test(cell):
                _award(result, name, reply, most[name])
    return result


def _run_steps(steps: list[Step], sandbox: Sandbox) -> Reply:
    """Run one cell's steps, and return the reply that stands for the cell.

    Hidden tests run only if the visible ones pass, and only their outcome and points are told.
    """
    reply = _worded(sandbox.run(steps[0]), "this cell", sandbox.caps)
    for step in steps[1:]:
        if step.role != "hidden":
            sandbox.run(step)
        elif reply.outcome == "passed":
            hidden = replace(sandbox.run(step), error="", text=reply.text, figures=reply.figures)
            reply = _worded(hidden, "the hidden tests", sandbox.caps)
    return reply


def _award(result: Result, name: str, reply: Reply, most: float) -> None:
    """Record a test's points, or why a marker must decide them.

    As in nbgrader, a test that ends in a number gives that many points.
    """
    if reply.outcome != "passed":
        result.points[name] = 0.0
    elif reply.is_doubtful:
        result.messages[name] = "Doubtful: it passed on the word of an object of the student's"
    elif reply.value is None or not most:
        result.points[name] = most
    elif -ROUNDING <= reply.value <= most + ROUNDING:
        result.points[name] = min(max(reply.value, 0.0), most)
    else:
        result.messages[name] = f"PartialCredit: {reply.value:g} is not from 0 to {most:g}"


def _worded(reply: Reply, subject: str, caps: Caps) -> Reply:
    """Give the reply a message about `subject`, if it did not pass and has no error to show."""
    if reply.outcome == "passed" or (reply.outcome == "failed" and reply.error):
        return reply
    what = {
        "failed": "did not pass, although the visible ones did",
        "timeout": f"ran out of time (the cap is {caps.seconds:g} s of CPU for a cell)",
        "out of memory": f"ran out of memory (the cap is {caps.memory // MB:,} MB)",
        "too many processes": f"started too many processes (the cap is {caps.processes})",
        "too much output": "printed or wrote more than is allowed",
    }.get(reply.outcome, "crashed Python")
    error = "Failed" if reply.outcome == "failed" else "Stopped"
    message = f"{subject} {what}."
    return replace(reply, error=error, message=message, traceback=f"{error}: {message}")


def _outputs(reply: Reply) -> list[NotebookNode]:
    """Turn a reply's text, figures and error into a notebook cell's outputs."""
    outputs = [v4.new_output("stream", text=reply.text)] if reply.text else []
    outputs += [v4.new_output("display_data", {"image/png": png}) for png in reply.figures]
    if reply.outcome != "passed":
        error = {"ename": reply.error, "evalue": reply.message}
        outputs.append(v4.new_output("error", traceback=reply.traceback.splitlines(), **error))
    return outputs
