"""Build the book's website or its PDF, with every warning an error."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from notes_tools.site.runner import drawing_wheels

JUPYTER_BOOK = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]

# Errors, and two ways in which TeX loses text and calls that a success: a character that the font
# lacks, and a page that runs 50 points or more over its foot.
TEX_PROBLEM = re.compile(
    r"^(?:! |l\.\d+ |Missing character|Overfull \\vbox \((?:[5-9]\d|\d{3})).*", re.MULTILINE
)


def build_site(root: Path, matplotlib: str = "") -> Path:
    """Build the website, and return its front page.

    `matplotlib` is where the browser's Matplotlib is: a folder of wheels, an address, or "none".
    The default is Pyodide's distribution.
    """
    _require_book(root)
    place = drawing_wheels.settle(matplotlib)  # a mistake shows now, not after the chapters ran
    _jupyter_book(root, "html", {drawing_wheels.VARIABLE: place})
    return root / "_build" / "html" / "index.html"


def build_pdf(root: Path) -> Path:
    """Build the PDF, and return it."""
    for program in ("latexmk", "xelatex"):
        if not shutil.which(program):
            raise ValueError(f"the PDF needs {program}, which comes with TeX Live and MiKTeX")
    _require_book(root)
    _jupyter_book(root, "latex", {})
    folder = root / "_build" / "latex"
    print("Typesetting with XeLaTeX...", flush=True)
    command = [
        "latexmk",
        "-g",
        "-xelatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "book.tex",
    ]
    result = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    log = folder / "book.log"
    said = log.read_bytes() if log.exists() else result.stderr
    problems = TEX_PROBLEM.findall(said.decode(errors="replace"))
    if result.returncode or problems:
        raise ValueError("\n".join([f"XeLaTeX failed; see {log}", *dict.fromkeys(problems)]))
    return folder / "book.pdf"


def _require_book(root: Path) -> None:
    for name in ("_config.yml", "_toc.yml"):
        if not (root / name).is_file():
            raise ValueError(
                f"{root} holds no book: {name} is missing. `notes-lib init` writes one"
            )


def _jupyter_book(root: Path, builder: str, variables: dict[str, str]) -> None:
    options = ["--builder", builder, "-W", "-n", "--keep-going", "--quiet"]
    command = [*JUPYTER_BOOK, "build", str(root.resolve()), *options]
    if subprocess.run(command, env={**os.environ, **variables}).returncode:
        # Sphinx would not read an unchanged page again, and so would not repeat its warning.
        shutil.rmtree(root / "_build" / ".doctrees", ignore_errors=True)
        raise ValueError("the build failed; see the messages above")
