"""What a worker may see, and the command and the environment that start it."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import notes_lib
from notes_lib.runtime import MODE_VARIABLE

PACKAGE = Path(__file__).resolve().parents[2]
LIBRARY = Path(notes_lib.__file__).resolve().parent
SOLUTIONS = PACKAGE / "solutions"
SECRETS = [SOLUTIONS, PACKAGE / "coursework"]  # a wheel has the second, with a solved sample class
METHODS = ["bubblewrap", "Landlock"]  # in the order in which they are tried
HOME = "/notebook"  # the scratch folder, as bubblewrap shows it
NO_ISOLATION = "none"
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache"]


def _installed_folders() -> list[str]:
    """List where libraries are, without the folders on sys.path that are someone's workplace."""
    return [entry for entry in sys.path if Path(entry).name.endswith("-packages")]


def shown_folders() -> list[str]:
    """List what a worker may read: the system, Python and this project's packages."""
    return [*SYSTEM, sys.base_prefix, sys.prefix, *_installed_folders(), str(PACKAGE), str(LIBRARY)]


def bubblewrap(scratch: Path, private: Iterable[Path]) -> list[str]:
    """Make the start of a command that sees only the shown folders, and writes in `scratch`."""
    shown = shown_folders()
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
    command += ["--new-session", "--as-pid-1", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev"]
    command += ["--bind", str(scratch), HOME, "--bind", str(scratch), "/dev/shm"]
    # Not if Python imports from there: a student could put a module beside the package.
    if not any(Path(name).is_relative_to("/tmp") for name in shown):
        command += ["--bind", str(scratch), "/tmp"]
    for name in shown:
        command += ["--ro-bind-try", name, name]
    command += _covering(private, shown)
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", HOME]


def _covering(private: Iterable[Path], shown: list[str]) -> list[str]:
    """Make bubblewrap's options that hide private paths in shown folders, as a wheel's sources."""
    options = []
    for path in sorted(private, reverse=True):
        for folder in map(Path, shown):
            if folder.resolve() in path.parents:
                inside = str(folder / path.relative_to(folder.resolve()))
                if path.is_dir():
                    options += ["--tmpfs", inside, "--remount-ro", inside]
                else:
                    options += ["--ro-bind", os.devnull, inside]
    return options


@functools.cache
def _font_lists() -> list[Path]:
    """Find the files in which Matplotlib lists this machine's fonts."""
    import matplotlib.font_manager  # builds the list, if this machine has none yet

    return list(Path(matplotlib.get_cachedir()).glob("fontlist-*.json"))


def start_worker(method: str, scratch: Path, private: Iterable[Path]) -> subprocess.Popen[bytes]:
    """Start a worker in `scratch`, inside bubblewrap if that is the method of isolation."""
    command = [sys.executable, "-P", "-s", "-m", "notes_tools.grading.running.worker"]
    home = str(scratch)
    if method == "bubblewrap":
        command = bubblewrap(scratch, private) + command
        home = HOME
    for font_list in _font_lists():  # or every submission that plots would scan the fonts again
        if not os.path.lexists(scratch / font_list.name):
            shutil.copy(font_list, scratch)
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=scratch,
        env=_environment(home),
        start_new_session=True,
    )


def _environment(home: str) -> dict[str, str]:
    """Make a worker's variables. The instructor's own may hold secrets, so none is passed on."""
    return dict.fromkeys(["HOME", "TMPDIR", "MPLCONFIGDIR", "IPYTHONDIR"], home) | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([*_installed_folders(), str(PACKAGE.parent)]),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",  # or each thread would reserve 64 MB of the memory cap
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PIP_NO_INDEX": "1",  # or a %pip install would wait for the network
        "NBGRADER_EXECUTION": "autograde",
        MODE_VARIABLE: "check",
    }
