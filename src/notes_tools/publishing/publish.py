"""`notes-lib publish`: check a commit, and push its website and its student edition."""

import base64
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from notes_tools.publishing import checks, exposure
from notes_tools.publishing.edition import write_edition
from notes_tools.publishing.git import AUTHOR, GitFailure, commit_folder, git
from notes_tools.site.build import build_site
from notes_tools.site.contents import Book, read_book
from notes_tools.site.repository import EDITION_BRANCH, Repository, find_repository

SITE_BRANCH = "gh-pages"
TOKEN_VARIABLE = "EDITION_TOKEN"
BRANCHES = (EDITION_BRANCH, SITE_BRANCH)
MAX_LISTED_CHANGES = 10


def publish(root: Path, matplotlib: str = "") -> Repository:
    """Publish the last commit of the course in `root`. A refusal changes nothing anywhere."""
    token = os.environ.pop(TOKEN_VARIABLE, "").strip()  # so that no cell inherits it
    book = read_book(root.resolve())
    _require_commit(book.root)
    repository = find_repository(book.root, book.repository_url)
    with tempfile.TemporaryDirectory(prefix="notes-lib-") as scratch:
        target = Target(_settled_address(book, repository), token, Path(scratch, "target"))
        target.connect()
        if not book.config.get(exposure.SETTING) and not exposure.is_public(target.place):
            print(f"{target.place} is private. Students can use it only once you make it public.")
        copy = _copy_of_commit(book.root, Path(scratch, "course"), repository)
        variables = {"PYTHONPATH": str(copy.root / "src")}  # the package that students will get
        checks.refuse_stale_handouts(copy)
        edition = Path(scratch, "edition")
        write_edition(copy.root, edition)
        checks.run_nbval(copy, variables)
        site = build_site(copy.root, matplotlib, variables).parent
        commit_folder(site, SITE_BRANCH, "Write the website")
        print(f"Pushing to {target.place}", flush=True)
        target.replace({EDITION_BRANCH: edition, SITE_BRANCH: site})
    return repository


def _require_commit(root: Path) -> None:
    """Raise ValueError unless the folder is a git repository with every change committed."""
    if not (root / ".git").exists():
        raise ValueError(f"{root} is no git repository. Run `git init` there, and commit its files")
    if changes := git(root, "status", "--short").splitlines():
        if len(changes) > MAX_LISTED_CHANGES:
            changes = [*changes[:MAX_LISTED_CHANGES], "..."]
        listed = "\n".join(changes)
        raise ValueError(f"only a commit is published. Commit these changes first:\n{listed}")


def _settled_address(book: Book, repository: Repository) -> str:
    """Decide where to push, and refuse if strangers could read the solutions.

    Only a course that is taught in the open skips that check, and may go to its own repository.
    """
    is_open = book.config.get(exposure.SETTING, False)
    if not isinstance(is_open, bool):
        raise ValueError(f"{exposure.SETTING} in _config.yml must be true or false, with no quotes")
    address = _configured_address(book, repository)
    if not is_open:
        exposure.refuse_public_solutions(book.root, address)
    elif not address and "origin" in git(book.root, "remote").split():
        address = _address_of_origin(book.root)
    if not address:
        raise ValueError(
            "there is nowhere to publish. Create an empty public repository, and put its address "
            "in _config.yml, as repository: url"
        )
    return address


def _configured_address(book: Book, repository: Repository) -> str:
    """Return the address that _config.yml gives to push to, or "" if it gives none."""
    if not book.repository_url:
        return ""
    if book.repository_url.startswith(("git@", "ssh://")):
        return book.repository_url  # as it is written, so that git uses the author's key
    return repository.url


def _address_of_origin(root: Path) -> str:
    """Return where the remote `origin` pushes to. A folder is given by its whole path."""
    origin = git(root, "remote", "get-url", "--push", "origin")
    folder = root / origin
    return str(folder) if folder.exists() else origin


def _copy_of_commit(root: Path, folder: Path, repository: Repository) -> Book:
    """Clone the last commit into `folder`, and return the book that is there.

    The copy has no ignored file and nothing of an earlier build, apart from cached outputs.
    """
    git(root, "clone", "--", root, folder)
    git(folder, "config", "remote.origin.url", repository.url)
    if (root / "_build" / "outputs").is_dir():
        shutil.copytree(root / "_build" / "outputs", folder / "_build" / "outputs")
    return read_book(folder)


@dataclass
class Target:
    """The repository that students read, and a folder from which to talk to it."""

    address: str
    token: str
    folder: Path

    @property
    def place(self) -> str | Path:
        """The address without any password."""
        return exposure.public_form(self.address, self.folder)

    def connect(self) -> None:
        """Find out before the long checks that a push would be allowed, and would erase no work."""
        git(self.folder.parent, "init", "--bare", self.folder)
        self._ask("push", "--dry-run", self.address, f":refs/heads/{AUTHOR}-check")
        # With the star, a branch that does not exist yet is no error.
        wanted = [f"refs/heads/{branch}*:refs/old/{branch}*" for branch in BRANCHES]
        self._ask("fetch", self.address, *wanted)
        for branch in BRANCHES:
            if self._authors(branch) - {AUTHOR}:
                raise ValueError(
                    f"the branch {branch} of {self.place} has commits that notes-lib did not make, "
                    "and publishing would erase them. Rename or delete that branch, "
                    "or choose another repository"
                )

    def replace(self, repositories: dict[str, Path]) -> None:
        """Overwrite each named branch with the branch of that name in its local repository.

        All the branches change or none does, and none if someone has pushed since `connect`.
        """
        for branch, repository in repositories.items():
            git(self.folder, "fetch", repository, f"{branch}:{branch}")
        leases = [f"--force-with-lease={b}:{self._old_commit(b)}" for b in repositories]
        self._ask("push", "--atomic", *leases, self.address, *repositories)

    def _old_commit(self, branch: str) -> str:
        """Return the commit that `connect` found on a branch, or "" if there was no such branch."""
        return git(self.folder, "for-each-ref", "--format=%(objectname)", f"refs/old/{branch}")

    def _authors(self, branch: str) -> set[str]:
        """Name the authors of all the commits that `connect` found on a branch."""
        commit = self._old_commit(branch)
        if not commit:
            return set()
        return set(git(self.folder, "log", "--format=%an", commit).split("\n"))

    def _ask(self, *arguments: str) -> None:
        """Run a git command that talks to the repository, with the token if there is one."""
        env = dict(os.environ)
        if self.token:  # in the environment, since every user can see a command's arguments
            secret = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
            env["GIT_CONFIG_COUNT"] = "1"
            env["GIT_CONFIG_KEY_0"] = "http.extraHeader"
            env["GIT_CONFIG_VALUE_0"] = f"Authorization: Basic {secret}"
        try:
            git(self.folder, *arguments, env=env)
        except GitFailure as failure:
            raise ValueError(
                f"could not push to {self.place}, so nothing was published.\n{failure}\n"
                "The repository must exist, and you must be allowed to write to it. "
                f"A workflow needs the secret {TOKEN_VARIABLE} for that; see docs/your-course.md"
            ) from None
