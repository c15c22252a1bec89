"""Run `jupyter-book build ROOT -W -n --keep-going`, but end a failure with no traceback."""

import sys
from pathlib import Path

from jupyter_book.sphinx import build_sphinx
from sphinx.util.console import nocolor


def main(root: Path, builder: str) -> int:
    """Build the book in `root` as "html" or "latex", and return the exit status."""
    nocolor()
    failure = build_sphinx(
        root,
        root / "_build" / builder,
        noconfig=True,
        path_config=root / "_config.yml",
        confoverrides={
            "external_toc_path": (root / "_toc.yml").as_posix(),
            "latex_individualpages": False,
            "nitpicky": True,
        },
        builder=builder,
        warningiserror=True,
        keep_going=True,
        quiet=True,
    )
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
