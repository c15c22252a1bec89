"""Edit a chapter as text, and refresh the outputs that are committed with it."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from nbformat import NotebookNode

from notes_lib.display.output import FRAMES_FORMAT
from notes_lib.files import write_file
from notes_tools.site import kernel
from notes_tools.site.folding import is_quiz

# Nothing here depends on the machine, so a refresh changes a notebook only if an output changed.
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
VIEW_STATE = {"collapsed", "execution", "jupyter", "scrolled", "trusted"}  # JupyterLab adds these
COMMITTED_FORMATS = {"text/plain", "text/html", "text/markdown", "text/latex", FRAMES_FORMAT}


def refresh(path: Path) -> None:
    """Run a notebook and store its text outputs. If a cell fails, the file is left as it was."""
    notebook = kernel.read_notebook(path)
    before = path.read_bytes()
    kernel.run(notebook, path, "check")
    if path.read_bytes() != before:
        raise ValueError(f"{path} was changed while it ran, so it is left as it is")
    for cell in kernel.code_cells(notebook):
        _tidy(cell)
    _write(notebook, path)


def _tidy(cell: NotebookNode) -> None:
    """Leave in a code cell only what is committed, and fold its code if it is to be hidden."""
    cell.metadata = {k: v for k, v in cell.metadata.items() if k not in VIEW_STATE}
    if is_quiz(cell) or "hide-input" in cell.metadata.get("tags", []):
        cell.metadata["jupyter"] = {"source_hidden": True}
    for output in cell.outputs:
        if "data" in output:
            output.data = {k: v for k, v in output.data.items() if k in COMMITTED_FORMATS}
            output.metadata = {}


def edit(path: Path) -> None:
    """Open a notebook, old or new, as MyST text in $EDITOR. Then merge the text and refresh."""
    if path.suffix != ".ipynb":
        raise ValueError(f"{path} is not a notebook: its name must end in .ipynb")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}")
    _edit_as_text(path)  # this saves before anything runs, so a cell that fails loses nothing
    if importlib.util.find_spec("ruff"):
        subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", "--", path], check=False)
    try:
        refresh(path)
    except ValueError as error:
        raise ValueError(f"{error}\nYour text is saved in {path}; edit it again.") from None


def _edit_as_text(path: Path) -> None:
    """Let the author edit a draft of the notebook, and save it. After a failure the draft stays."""
    old = kernel.read_notebook(path) if path.exists() else _blank()
    draft = Path(tempfile.mkdtemp(prefix="notes-lib-"), path.stem + ".md")
    draft.write_text(jupytext.writes(old, "md:myst"), encoding="utf-8")
    try:
        _open_editor(draft)
        new = jupytext.reads(draft.read_text(encoding="utf-8"), "md:myst")
        if not new.cells:
            raise ValueError("the text is empty")
        _write(combine_inputs_with_outputs(new, old, "md:myst"), path)
    except Exception as error:
        raise ValueError(f"{path} is unchanged: {error}\nYour text is in {draft}") from error
    shutil.rmtree(draft.parent)


def _blank() -> NotebookNode:
    """Make a new notebook that holds only a title."""
    return nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_markdown_cell("# Title")], metadata=nbformat.from_dict(METADATA)
    )


def _open_editor(draft: Path) -> None:
    """Open a file in the author's editor, and wait until that ends."""
    status = subprocess.run([*_editor_command(), draft], check=False).returncode
    if status != 0:
        raise ValueError(f"the editor ended with status {status}")


def _editor_command() -> list[str]:
    """Return the words of $EDITOR, or the system's usual editor if that is not set."""
    editor = os.environ.get("EDITOR")
    if os.name == "posix":
        return shlex.split(editor or "vi")
    # This way of splitting keeps the backslashes of a Windows path, but also its quotation marks.
    return [word.strip('"') for word in shlex.split(editor or "notepad", posix=False)]


def _write(notebook: NotebookNode, path: Path) -> None:
    """Save a notebook, with METADATA in the place of its own."""
    notebook.metadata = nbformat.from_dict(METADATA)
    write_file(path, nbformat.writes(notebook) + "\n")
