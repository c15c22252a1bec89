"""The outputs of each chapter, kept until anything that they could depend on changes."""

import hashlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import metadata
from pathlib import Path

import nbformat
from nbformat import NotebookNode

import notes_lib
from notes_lib.files import write_file
from notes_tools.site import kernel
from notes_tools.system import default_workers, library_requirements, visible_files

LIBRARY = Path(notes_lib.__file__).parent


class OutputCache:
    """Outputs are filed under a hash of the code cells, the library, the data and the versions.

    Prose is not part of the hash, so a change of wording runs nothing.
    """

    def __init__(self, folder: Path, chapters: Iterable[Path]) -> None:
        self.folder = folder
        chapters = list(chapters)
        checks = LIBRARY / "course" / "problems"  # only the problem sets import these
        library = [file for file in visible_files(LIBRARY) if checks not in file.parents]
        shared = _versions() + _digest(LIBRARY, library)
        homes = {chapter.parent for chapter in chapters}
        data = {home: _digest(home, _data_files(home)) for home in homes}
        self.notebooks = {path: kernel.read_notebook(path) for path in chapters}
        self.keys = {}
        for path, notebook in self.notebooks.items():
            code = [
                (cell.source, cell.metadata.get("tags")) for cell in kernel.code_cells(notebook)
            ]
            inputs = json.dumps([shared, data[path.parent], code])
            self.keys[path] = f"{path.stem}-{hashlib.sha256(inputs.encode()).hexdigest()[:20]}"

    def missing(self) -> list[Path]:
        return [path for path in self.keys if not self._entry(path).exists()]

    def fill(self) -> Iterator[Path]:
        """Run the missing chapters, one on each core, and yield each as it ends."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for entry in set(self.folder.glob("*.json")) - set(map(self._entry, self.keys)):
            entry.unlink()
        pool = ThreadPoolExecutor(default_workers())  # a thread only waits for its kernel
        try:
            for job in as_completed([pool.submit(self._run, path) for path in self.missing()]):
                yield job.result()
        finally:
            pool.shutdown(cancel_futures=True)

    def executed(self, path: Path) -> NotebookNode:
        notebook = self.notebooks[path]
        outputs = json.loads(self._entry(path).read_text(encoding="utf-8"))
        for cell, cell_outputs in zip(kernel.code_cells(notebook), outputs, strict=True):
            cell.outputs = nbformat.from_dict(cell_outputs)
        return notebook

    def _entry(self, path: Path) -> Path:
        return self.folder / f"{self.keys[path]}.json"

    def _run(self, path: Path) -> Path:
        notebook = self.notebooks[path]
        kernel.run(notebook, path, "site")
        outputs = [cell.outputs for cell in kernel.code_cells(notebook)]
        write_file(self._entry(path), json.dumps(outputs))
        return path


def _data_files(folder: Path) -> Iterator[Path]:
    """The files beside or below a chapter that are not pages, such as its modules and data."""
    return (path for path in visible_files(folder) if path.suffix not in (".ipynb", ".md"))


def _digest(root: Path, files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        digest.update(path.relative_to(root).as_posix().encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _versions() -> str:
    """The versions of Python and of the packages that the library needs."""
    names = [re.split(r"[^\w.-]", line)[0] for line in library_requirements()]
    return str([sys.version_info[:3], *map(metadata.version, names)])
