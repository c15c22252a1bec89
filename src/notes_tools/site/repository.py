"""Where the book's student edition is published."""

import os
import re
import subprocess
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import quote, urlsplit

EDITION_BRANCH = "student-edition"
PORTABLE_FOLDER = "portable"  # the edition's copies of the pages, for editors without MyST
WHEEL = f"notes_lib-{metadata.version('notes-lib')}-py3-none-any.whl"  # the site has it

# HTTPS and SSH addresses. Only the owner and the name are kept, never a token in the address.
_GITHUB = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?github\.com(?::\d+)?[:/](?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


@dataclass(frozen=True)
class Repository:
    """The repository that students read, and the addresses that follow from its own."""

    url: str = ""  # empty while it is not known

    @property
    def is_on_github(self) -> bool:
        return bool(_GITHUB.fullmatch(self.url))

    @property
    def requirement(self) -> str:
        """What pip installs the edition from, or "" while the repository is not known."""
        return f"git+{self.url}@{EDITION_BRANCH}" if self.url else ""

    @property
    def pages_address(self) -> str:
        """Where GitHub serves the site, unless it has a domain of its own."""
        found = _GITHUB.fullmatch(self.url)
        if not found:
            return ""
        owner, name = found["name"].split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}/" if name.lower() == host else f"https://{host}/{name}/"

    def address_of(self, page: str) -> str:
        """Where a page's portable copy can be read, if anywhere."""
        if not self.is_on_github:
            return ""
        return f"{self.url}/blob/{EDITION_BRANCH}/{PORTABLE_FOLDER}/{quote(page)}"


def find_repository(root: Path, url: str = "") -> Repository:
    """Find the repository for the book in `root`, by an address with no password in it.

    The `url` comes from _config.yml. Without one, it is the book's own, if that is on GitHub.
    """
    address = url or _own_address(root.resolve())
    if match := _GITHUB.fullmatch(address):
        return Repository(f"https://github.com/{match['name']}")
    if not url:
        return Repository()
    parts = urlsplit(url)
    if parts.scheme not in ("https", "file") or not parts.path.strip("/"):
        raise ValueError("repository: url in _config.yml must be a repository's https:// address")
    host = parts.netloc.rpartition("@")[2] or "localhost"  # older pip needs a host for a file too
    path = quote(parts.path.rstrip("/"), safe="/%")
    return Repository(f"{parts.scheme}://{quote(host, safe=':')}{path}")


def _own_address(root: Path) -> str:
    """Ask GitHub Actions, or else git, for the address of the book's own repository, if any."""
    # The workflow publishes from the top of a repository. A copy in a folder is not there.
    if not (root / "requirements.txt").is_file():
        return ""
    env = os.environ
    if "GITHUB_REPOSITORY" in env and Path(env.get("GITHUB_WORKSPACE", root)).resolve() == root:
        return f"https://github.com/{env['GITHUB_REPOSITORY']}"
    if not (root / ".git").exists():
        return ""
    command = ["git", "config", "remote.origin.url"]
    try:
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
