"""The `notes-lib` command. Each subcommand imports what it needs only when it runs."""

import argparse
import re
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from notes_tools.grading.commands import add_commands

INTERRUPTED = 130  # the status by which shells report Ctrl+C


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand that the arguments name, and return the exit status."""
    arguments = _parser().parse_args(argv)
    try:
        for extra in (arguments.extra or "").split():
            _require(extra)
        return arguments.run(arguments) or 0
    except (ValueError, OSError) as error:
        print(f"notes-lib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    """Describe the subcommands. Each sets `run`, its function, and `extra`, the extras it needs."""
    parser = argparse.ArgumentParser(
        prog="notes-lib", description="Build, edit and teach What One Attention Layer Cannot Do."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    init = commands.add_parser("init", help="write a course of your own to a folder")
    init.add_argument("folder", type=Path, help="files that it holds already are left alone")
    init.set_defaults(run=_init, extra=None)

    build = commands.add_parser("build", help="build the website, or the PDF")
    _add_folder(build)
    build.add_argument("--pdf", action="store_true", help="build the PDF; needs XeLaTeX")
    _add_matplotlib(build)
    build.set_defaults(run=_build, extra="book")

    serve = commands.add_parser("serve", help="serve the built website, so that its cells can run")
    _add_folder(serve)
    serve.add_argument("--port", type=int, default=8000, help="default: 8000")
    serve.set_defaults(run=_serve, extra=None)

    about = "check the last commit, and push its website and student edition, with no solutions"
    publish = commands.add_parser("publish", help=about, description=about)
    _add_folder(publish)
    _add_matplotlib(publish)
    publish.set_defaults(run=_publish, extra="book course")

    edition = commands.add_parser("edition", help="write the student edition, with no solutions")
    edition.add_argument("out", type=Path, help="a new folder, which becomes a git repository")
    edition.add_argument("--book", type=Path, default=Path(), help="default: this folder")
    edition.set_defaults(run=_edition, extra="course")

    edit = commands.add_parser("edit", help="edit a chapter as text in $EDITOR, then refresh it")
    edit.add_argument("notebook", type=Path, help="an old or a new .ipynb file")
    edit.set_defaults(run=_edit, extra="book")

    refresh = commands.add_parser("refresh", help="run chapters and store their text outputs")
    refresh.add_argument("notebooks", type=Path, nargs="+", metavar="notebook")
    refresh.set_defaults(run=_refresh, extra="book")

    add_commands(commands)
    return parser


def _add_folder(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", type=Path, nargs="?", default=Path(), help="default: this one")


def _add_matplotlib(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--matplotlib",
        default="",
        metavar="PLACE",
        help="where the page's Matplotlib comes from: a folder of wheels, an address, or `none` "
        "for figures that do not redraw. Default: Pyodide's distribution, if it can be reached",
    )


def _require(extra: str) -> None:
    """Stop if an extra is missing, with the command that adds it.

    The command names the extra's packages. This project is not on PyPI, so its own name there
    could be anyone's.
    """
    missing = [f'"{needed}"' for needed in _requirements_of(extra) if not _is_installed(needed)]
    if missing:
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        command = f"{python} -m pip install {' '.join(missing)}"
        raise ValueError(f"this command needs the extra [{extra}]. Add it with:\n  {command}")


def _requirements_of(extra: str) -> list[str]:
    """List what one of this package's extras needs on this operating system."""
    requirements = []
    for line in metadata.requires("notes-lib") or []:
        requirement, _, marker = line.partition(";")
        is_for_linux = "linux" in marker
        if is_for_linux and sys.platform != "linux":
            continue
        if re.search(f"extra == ['\"]{extra}['\"]", marker):
            requirements.append(requirement.strip())
    return requirements


def _is_installed(requirement: str) -> bool:
    """Is any version of the requirement's package installed?"""
    package = re.split(r"[^\w.-]", requirement)[0]  # "nbval" of "nbval>=0.11"
    try:
        metadata.version(package)
    except metadata.PackageNotFoundError:
        return False
    return True


def _init(arguments: argparse.Namespace) -> None:
    from notes_tools.publishing.scaffold import init

    written, kept = init(arguments.folder)
    print(
        f"Wrote {len(written)} files to {arguments.folder}, and kept {len(kept)} that were there."
    )
    print("It holds the solutions, so keep its repository private. The next steps are in")
    print(arguments.folder / "docs" / "your-course.md")


def _build(arguments: argparse.Namespace) -> None:
    from notes_tools.site.build import build_pdf, build_site

    if arguments.pdf:
        built = build_pdf(arguments.folder)
    else:
        built = build_site(arguments.folder, arguments.matplotlib)
    print(f"Built {built}")


def _serve(arguments: argparse.Namespace) -> None:
    from notes_tools.site.serving import serve

    serve(arguments.folder, arguments.port)


def _edition(arguments: argparse.Namespace) -> None:
    from notes_tools.publishing.edition import EDITION_BRANCH, write_edition

    write_edition(arguments.book, arguments.out)
    print(f"Wrote the student edition to {arguments.out}, on the branch {EDITION_BRANCH}.")
    print("`notes-lib publish` checks every cell, and then pushes it with the website.")


def _publish(arguments: argparse.Namespace) -> None:
    from notes_tools.publishing.publish import EDITION_BRANCH, SITE_BRANCH, publish

    repository = publish(arguments.folder, arguments.matplotlib)
    print(f"Published the website as {SITE_BRANCH}, and the student edition as {EDITION_BRANCH}.")
    if repository.is_on_github:
        print(f"Once {repository.url}/settings/pages names the branch {SITE_BRANCH},")
        print(f"GitHub serves the site at {repository.pages_address}")


def _edit(arguments: argparse.Namespace) -> None:
    from notes_tools.site.notebooks import edit

    edit(arguments.notebook)
    print(f"Saved and refreshed {arguments.notebook}")


def _refresh(arguments: argparse.Namespace) -> None:
    from notes_tools.site.notebooks import refresh

    for path in arguments.notebooks:
        refresh(path)
        print(f"Refreshed {path}")
