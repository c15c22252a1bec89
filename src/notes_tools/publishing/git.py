"""Run git, either as the user has set it up or with none of their settings."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

AUTHOR = "notes-lib"
# The variables that steer git, such as GIT_DIR. Those that name a machine's certificates stay.
_SETTING = re.compile("GIT_(?!SSL_CA)|SSH_ASKPASS")


class GitFailure(ValueError):
    """A git command failed. The error's text is what git said."""


def git(folder: Path, *arguments: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Run git in a folder and return what it printed, or raise GitFailure."""
    if not shutil.which("git"):
        raise ValueError("this command needs git, which is not installed")
    result = subprocess.run(
        ["git", *arguments], cwd=folder, env=env, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise GitFailure(result.stderr.strip())
    return result.stdout.rstrip()


def without_settings() -> dict[str, str]:
    """An environment in which git has none of the user's settings, and speaks English."""
    env = {name: value for name, value in os.environ.items() if not _SETTING.match(name)}
    return env | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}


def commit_folder(folder: Path, branch: str, message: str) -> None:
    """Make a folder a repository of one commit, which therefore has no history to leak."""
    # With a fixed date, equal contents give an equal commit, and Binder keeps its image.
    identity = {"NAME": AUTHOR, "EMAIL": "", "DATE": "2000-01-01T00:00:00Z"}
    env = without_settings()
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_{field}": value for field, value in identity.items()}
    git(folder, "init", f"--initial-branch={branch}", env=env)
    git(folder, "add", "--all", "--force", env=env)
    git(folder, "commit", "--message", message, env=env)
