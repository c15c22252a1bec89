"""Build the book's website or its PDF, with every warning an error."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from notes_tools.site import messages
from notes_tools.site.contents import Book, read_book
from notes_tools.site.runner import drawing_wheels

RECORD = "_build/pages.txt"  # the pages of the last build, if it succeeded
SPHINX_FOLDERS = (".doctrees", "figures", "html", "jupyter_execute", "latex")

LATEXMK = ["latexmk", "-g", "-xelatex", "-interaction=nonstopmode", "-halt-on-error", "book.tex"]

# Errors, and two ways in which TeX loses text and calls that a success: a character that the font
# lacks, and a page that runs 50 points or more over its foot.
TEX_PROBLEM = re.compile(
    r"^(?:! |l\.\d+ |Missing character|Overfull \\vbox \((?:[5-9]\d|\d{3})).*", re.MULTILINE
)


def build_site(root: Path, matplotlib: str = "", variables: dict[str, str] | None = None) -> Path:
    """Build the website, and return its front page.

    `matplotlib` is where the browser's Matplotlib is: a folder of wheels, an address, or "none".
    The default is Pyodide's distribution. `variables` are added to the build's environment.
    """
    book = read_book(root.resolve())
    place = drawing_wheels.settle(matplotlib)  # a mistake shows now, not after the chapters ran
    _jupyter_book(book, "html", {**(variables or {}), drawing_wheels.VARIABLE: place})
    return root / "_build" / "html" / "index.html"


def build_pdf(root: Path) -> Path:
    """Build the PDF, and return its path."""
    for program in ("latexmk", "xelatex"):
        if not shutil.which(program):
            raise ValueError(f"the PDF needs {program}, which comes with TeX Live and MiKTeX")
    _jupyter_book(read_book(root.resolve()), "latex", variables={})
    return _typeset(root / "_build" / "latex")


def _typeset(folder: Path) -> Path:
    """Turn the folder's book.tex into a PDF, or raise ValueError with TeX's complaints."""
    print("Typesetting with XeLaTeX...", flush=True)
    result = subprocess.run(LATEXMK, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    log = folder / "book.log"
    said = log.read_bytes() if log.exists() else result.stderr
    problems = TEX_PROBLEM.findall(said.decode(errors="replace"))
    if result.returncode or problems:
        raise ValueError("\n".join([f"XeLaTeX failed; see {log}", *dict.fromkeys(problems)]))
    return folder / "book.pdf"


def _jupyter_book(book: Book, builder: str, variables: dict[str, str]) -> None:
    """Run Jupyter Book in a process of its own, and print its warnings in plain words.

    `builder` is "html" or "latex", and `variables` are added to the process's environment.
    """
    _forget_other_contents(book)
    command = [sys.executable, "-P", "-m", "notes_tools.site.sphinx_run", str(book.root), builder]
    environment = os.environ | variables | {"PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, encoding="utf-8"
    ) as run:
        said = set()  # a fault of the contents is found again for each page
        for line in run.stderr or []:
            is_repeated_warning = line in said and line.startswith(str(book.root))
            if not is_repeated_warning:
                print(messages.plain(line.rstrip(), book), file=sys.stderr, flush=True)
            said.add(line)
    if run.returncode:
        # The next build starts afresh. Sphinx would not repeat its warning about an unchanged
        # page, and would keep a file that it copied although we refused it.
        (book.root / RECORD).unlink()
        raise ValueError("the build failed; see the messages above")


def _forget_other_contents(book: Book) -> None:
    """Delete the last build, unless it succeeded and had the same pages as this one.

    Sphinx deletes nothing, so a page that was dropped would stay on the site.
    """
    build = book.root / "_build"
    pages = "\n".join(book.pages).encode()
    record = book.root / RECORD
    if record.exists() and record.read_bytes() == pages:
        return
    for name in SPHINX_FOLDERS:
        shutil.rmtree(build / name, ignore_errors=True)
    build.mkdir(exist_ok=True)
    record.write_bytes(pages)
