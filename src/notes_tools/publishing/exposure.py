"""Can a stranger read the solutions? We find out by trying to, with no password and no key."""

import re
import stat
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from notes_tools.publishing.git import GitFailure, git, without_settings

SETTING = "allow_public_solutions"

_SSH = re.compile(r"(?:ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/|(?:[^@/]+@)?([^:/]{2,}):(?!//)/?)(.+)")
_REFUSED = re.compile(r"could not read Username|repository '.*' not found|Authentication failed")

ADVICE = f"""\
Keep the course in a private repository, and publish to a second one:
  1. Make the course's repository private. Deleting the solutions is not enough: git remembers them.
  2. Create an empty public repository, and put its address in _config.yml, as repository: url.
If you teach in the open, set `{SETTING}: true` in _config.yml instead."""


def refuse_public_solutions(root: Path, target: str) -> None:
    """Look at the course's remotes, and at the repository that it is to be published in."""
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
        return f"https://{ssh[1] or ssh[2]}/{ssh[3]}"
    parts = urlsplit(address)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path)).resolve()
    if parts.netloc:
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return (root / address).resolve()


def is_public(place: str | Path) -> bool:
    """A folder is public if every user of its machine may enter it."""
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
    """In any commit of any branch."""
    searches = [
        ["--", "*coursework/source/*", "*notes_tools/solutions/*"],
        ["-S### BEGIN SOLUTION", "--", "*.ipynb"],
    ]
    log = ["log", "--all", "--full-history", "-1", "--format=%H"]
    return any(git(repository, *log, *search) for search in searches)


def _serves_solutions(place: str | Path) -> bool:
    with tempfile.TemporaryDirectory() as home:
        git(Path(home), "clone", "--mirror", "--", place, "copy", env=_as_a_stranger(home))
        return holds_solutions(Path(home, "copy"))


def _as_a_stranger(home: str) -> dict[str, str]:
    """An empty home has no .netrc, and with no program to ask, git cannot get a password."""
    patience = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "30"}
    return without_settings() | patience | {"HOME": home, "GIT_TERMINAL_PROMPT": "0"}
