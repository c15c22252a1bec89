"""Can a stranger read the solutions? We find out by trying to, with no password and no key."""

import re
import stat
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from notes_tools.publishing.git import GitFailure, git, without_settings

SETTING = "allow_public_solutions"

_SSH = re.compile(
    r"(?:ssh://(?:[^@/]+@)?(?P<host>[^:/]+)(?::\d+)?/"  # ssh://git@example.org:22/
    r"|(?:[^@/]+@)?(?P<short_host>[^:/]{2,}):(?!//)/?)"  # git@example.org: but not the drive C:
    r"(?P<path>.+)"
)
# What git says when a repository is private, or does not exist.
_REFUSED = re.compile(r"could not read Username|repository '.*' not found|Authentication failed")

ADVICE = f"""\
Keep the course in a private repository, and publish to a second one:
  1. Make the course's repository private. Deleting the solutions is not enough: git remembers them.
  2. Create an empty public repository, and put its address in _config.yml, as repository: url.
If you teach in the open, set `{SETTING}: true` in _config.yml instead."""


def refuse_public_solutions(root: Path, target: str) -> None:
    """Raise ValueError if anyone can read the solutions, or could after the next push.

    It looks at the course's remotes, and at `target`, where the course is to be published.
    """
    addresses = [(name, url) for name in git(root, "remote").split() for url in _urls(root, name)]
    for name, address in dict.fromkeys([*addresses, ("", target)]):
        if not address:
            continue
        place = public_form(address, root)
        if not is_public(place):
            continue
        will_get_them = name == "origin" and holds_solutions(root)  # with the next push
        if will_get_them or _serves_solutions(place):
            raise ValueError(
                f"anyone can read {place}, and with it the solutions. Nothing was published.\n"
                + ADVICE
            )


def _urls(root: Path, remote: str) -> list[str]:
    """List the addresses that a remote fetches from and pushes to."""
    fetching = git(root, "remote", "get-url", "--all", remote)
    pushing = git(root, "remote", "get-url", "--all", "--push", remote)
    return [*fetching.splitlines(), *pushing.splitlines()]


def public_form(address: str, root: Path) -> str | Path:
    """The address that a stranger would try, or else a folder on this machine.

    >>> public_form("git@example.org:ada/course.git", Path())
    'https://example.org/ada/course.git'
    >>> public_form("https://ada:token@example.org/ada/course", Path())
    'https://example.org/ada/course'
    """
    if ssh := _SSH.fullmatch(address):
        host = ssh["host"] or ssh["short_host"]
        return f"https://{host}/{ssh['path']}"
    parts = urlsplit(address)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path)).resolve()
    if parts.netloc:
        without_login = parts.netloc.rpartition("@")[2]
        return parts._replace(netloc=without_login).geturl()
    return (root / address).resolve()


def is_public(place: str | Path) -> bool:
    """Can a stranger read this repository?

    An address is tried with no password. A folder is public if every user may enter it.
    """
    if isinstance(place, Path):
        folders = [place, *place.parents]
        return place.is_dir() and all(each.stat().st_mode & stat.S_IXOTH for each in folders)
    with tempfile.TemporaryDirectory() as home:
        try:
            git(Path(home), "ls-remote", "--", place, env=_as_a_stranger(home))
        except GitFailure as failure:
            if _REFUSED.search(str(failure)):
                return False
            raise ValueError(
                f"could not find out whether {place} is private, so nothing was published.\n"
                f"{failure}\nTry again when it can be reached. To publish without this check, "
                f"set `{SETTING}: true` in _config.yml."
            ) from None
    return True


def holds_solutions(repository: Path) -> bool:
    """Are there solutions in any commit of any branch?"""
    searches = [
        ["--", "*coursework/source/*", "*notes_tools/solutions/*"],
        ["-S### BEGIN SOLUTION", "--", "*.ipynb"],
    ]
    log = ["log", "--all", "--full-history", "-1", "--format=%H"]
    return any(git(repository, *log, *search) for search in searches)


def _serves_solutions(place: str | Path) -> bool:
    """Does a stranger who clones this repository get solutions?"""
    with tempfile.TemporaryDirectory() as home:
        git(Path(home), "clone", "--mirror", "--", place, "copy", env=_as_a_stranger(home))
        return holds_solutions(Path(home, "copy"))


def _as_a_stranger(home: str) -> dict[str, str]:
    """Make an environment in which git has no credentials, given an empty folder as its home.

    An empty home has no .netrc, and with no program to ask, git cannot get a password.
    """
    patience = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "30"}
    return without_settings() | patience | {"HOME": home, "GIT_TERMINAL_PROMPT": "0"}
