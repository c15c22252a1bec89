"""These tests install the project as its users do, so they need a package index and minutes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from notes_lib.runtime import MODE_VARIABLE

ROOT = Path(__file__).parents[2]


class Environment:
    """A new virtual environment, with a home of its own for Jupyter's settings."""

    def __init__(self, folder, prefix=None):
        self.folder, self.prefix = folder, prefix or folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", self.prefix], check=True)
        ours = (MODE_VARIABLE, "PYTHONPATH", "JUPYTER", "GITHUB_", "MAKE")
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith(ours)} | {
            "PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.defpath}",
            "IPYTHONDIR": str(folder / "ipython"),
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "PIP_NO_COMPILE": "0",  # pip reads this 0 as "do not compile", which halves its time
        }

    def run(self, *command, cwd=None, status=0):
        result = subprocess.run(
            command,
            cwd=cwd or self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=3600,
        )
        assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
        return result

    def install(self, *arguments):
        """With uv, which links files from its cache where pip would take a minute to copy them."""
        uv = [sys.executable, "-m", "uv", "pip", "install", "--system-certs"]
        self.run(*uv, "--python", self.prefix, *arguments)

    def packages(self):
        lines = self.run("pip", "list", "--format=freeze").stdout.lower().replace("_", "-").split()
        return dict(line.split("==") for line in lines)


@pytest.fixture(scope="session")
def new_environment(tmp_path_factory):
    return lambda name, prefix=None: Environment(tmp_path_factory.mktemp(name), prefix)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository that holds the working tree, uncommitted changes and all."""
    copy = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@invalid", "-c", "commit.gpgsign=0"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        subprocess.run(["git", *step], cwd=copy, check=True, capture_output=True)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", repository]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (file,) = folder.glob("*.whl")
    return file
