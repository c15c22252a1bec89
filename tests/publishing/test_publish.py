"""`notes-lib publish`, on a course of one page, against bare repositories on disk."""

import base64
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import nbformat
import pytest
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from notes_tools.cli import main
from notes_tools.publishing.publish import Target
from notes_tools.site.notebooks import METADATA

ROOT = Path(__file__).parents[2]
SOURCE = "coursework/source/ps1/ps1.ipynb"
IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@invalid", "-c", "commit.gpgsign=0"]


def git(folder, *arguments):
    command = ["git", *IDENTITY, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


class Course:
    """Its origin is private, and its edition goes to a public repository."""

    def __init__(self, root, host):
        self.root, self.host = root, host
        self.private, self.public = self.repository("private", 0o700), self.repository("public")
        for name in (SOURCE, ".gitignore", "_config.yml"):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, root / name)
        (root / "_toc.yml").write_text("format: jb-book\nroot: book/page\n")
        (root / "book").mkdir()
        git(root, "init", "--initial-branch=main")
        git(root, "remote", "add", "origin", self.private)
        self.write_page("print(1 + 1)", "2\n")
        self.configure(repository={"url": self.public.as_uri()})

    def repository(self, name, mode=0o755):
        git(self.host, "init", "--bare", name)
        (self.host / name).chmod(mode)
        return self.host / name

    def write_page(self, code, printed):
        cell = new_code_cell(code, execution_count=1, outputs=[new_output("stream", text=printed)])
        notebook = new_notebook(cells=[new_markdown_cell("# Page"), cell], metadata=METADATA)
        nbformat.write(notebook, self.root / "book/page.ipynb")
        self.commit()

    def configure(self, **settings):
        config = yaml.safe_load((self.root / "_config.yml").read_bytes())
        (self.root / "_config.yml").write_text(yaml.safe_dump(config | settings))
        self.commit()

    def commit(self):
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "--message", "Change")

    def publish(self):
        return main(["publish", str(self.root)])


@pytest.fixture
def course(tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as host:  # pytest's own folders are private
        Path(host).chmod(0o755)
        yield Course(tmp_path, Path(host))


@pytest.fixture
def refusal(course, capfd):
    """What `publish` says as it stops. It must leave every repository as it was."""

    def branches():
        return [git(each, "for-each-ref") for each in sorted(course.host.iterdir())]

    def said():
        before = branches()
        assert course.publish() == 1
        assert branches() == before
        return capfd.readouterr().err

    return said


@pytest.mark.slow
def test_it_publishes_the_commit_alone_and_keeps_no_history(course, refusal):
    (course.root / ".git/info/exclude").write_text("exam.txt")
    (course.root / "book/exam.txt").write_text("ignored")
    for number in (2, 3):
        course.write_page(f"print({number} ** 20)", f"{number**20}\n")
        assert course.publish() == 0
        assert str(number**20) in git(course.public, "show", "gh-pages:book/page.html")
        assert str(number**20) in git(course.public, "show", "student-edition:book/page.ipynb")
    assert len(git(course.public, "rev-list", "--all").split()) == 2
    objects = git(course.public, "rev-list", "--all", "--objects")
    assert ".nojekyll" in objects
    assert not [name for name in ("exam.txt", "coursework", "solutions") if name in objects]
    course.write_page("print(4 ** 20)", "stale\n")
    said = refusal()
    assert 'page.ipynb, cell 2 (it starts "print(4 ** 20)") fails nbval' in said
    assert "notes-lib refresh book/page.ipynb" in said


@pytest.mark.slow
@pytest.mark.weekly
def test_one_setting_allows_teaching_in_the_open(course, refusal):
    git(course.root, "remote", "set-url", "origin", course.public)
    git(course.root, "push", "origin", "main")
    course.configure(repository={"url": ""})
    assert "Keep the course in a private repository" in refusal()
    course.configure(allow_public_solutions="false")
    assert "must be true or false" in refusal()
    course.write_page("print(object())", "<object object at 0x1>\n")  # as a plot's value has
    course.configure(allow_public_solutions=True)
    assert course.publish() == 0
    assert git(course.public, "branch").split() == ["gh-pages", "main", "student-edition"]


def test_a_public_origin_stops_it_before_anything_is_there(course, refusal):
    course.private.chmod(0o755)
    assert f"anyone can read {course.private}" in refusal()


@pytest.mark.parametrize("name", [SOURCE, "old/backup.ipynb"])
def test_solutions_in_the_history_of_the_public_repository_stop_it(course, refusal, name):
    git(course.root, "checkout", "--orphan", "mistake")
    (course.root / name).parent.mkdir(exist_ok=True)
    (course.root / SOURCE).rename(course.root / name)
    course.commit()
    (course.root / name).unlink()
    course.commit()
    git(course.root, "push", course.public, "mistake")
    git(course.root, "checkout", "main")
    assert f"anyone can read {course.public}" in refusal()


def test_any_other_public_remote_that_has_them_stops_it(course, refusal):
    git(course.root, "remote", "add", "mirror", mirror := course.repository("mirror"))
    git(course.root, "push", "mirror", "main")
    assert f"anyone can read {mirror}" in refusal()


@contextmanager
def serving(folder, status=None):
    """A web server for the repositories. With a status, it gives that to whoever has no token."""
    tokens = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            if status is None or self.headers["Authorization"]:
                return super().do_GET()
            self.send_response(status)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", tokens
        server.shutdown()


@pytest.mark.parametrize(
    "status, message",
    [
        (None, "anyone can read"),
        (401, "nowhere to publish"),  # which is the next check
        (404, "nowhere to publish"),
        (403, "could not find out whether"),
        (503, "could not find out whether"),
    ],
)
def test_a_server_is_asked_without_the_instructors_password(course, refusal, status, message):
    course.configure(repository={"url": ""})
    git(course.private, "update-server-info")
    with serving(course.host, status) as (host, tokens):
        git(course.root, "remote", "set-url", "origin", f"http://ada:secret@{host}/private")
        said = refusal()
    assert message in said and "secret" not in said
    assert set(tokens) == {None}


def test_the_token_goes_to_the_public_repository_and_into_no_message(course, tmp_path):
    with serving(course.host, 401) as (host, tokens), pytest.raises(ValueError) as error:
        Target(f"http://{host}/absent", "t0ken-42", tmp_path / "scratch").connect()
    encoded = base64.b64encode(b"x-access-token:t0ken-42").decode()
    assert set(tokens) == {f"Basic {encoded}"}
    said = str(error.value)
    assert "must exist" in said and "t0ken-42" not in said and encoded not in said


def test_a_branch_with_someones_own_work_is_not_erased(course, refusal):
    git(course.root, "checkout", "--orphan", "gh-pages")
    git(course.root, "rm", "-rf", "coursework")
    course.commit()
    git(course.root, "push", course.public, "gh-pages")
    git(course.root, "checkout", "main")
    assert "publishing would erase them" in refusal()


def test_only_a_commit_is_published(course, refusal):
    (course.root / "book/new.md").write_text("# New")
    assert "book/new.md" in refusal()
    shutil.rmtree(course.root / ".git")
    assert "git init" in refusal()


@pytest.mark.slow
def test_a_set_must_be_released_and_pass_nbval(course, refusal):
    toc = "format: jb-book\nroot: book/page\nchapters: [file: book/problem-sets/ps1]"
    (course.root / "_toc.yml").write_text(toc)
    source = course.root / SOURCE
    out = ["--out", str(course.root / "book/problem-sets"), "--key", "autumn"]
    assert main(["release", str(source), *out]) == 0
    stock = source.read_text()
    source.write_text(stock.replace("Problem 2.", "Problem 2. Changed."))
    course.commit()
    assert "notes-lib release ps1 --out book/problem-sets --key autumn" in refusal()
    source.write_text(stock.replace("### BEGIN SOLUTION", "### BEGIN SOLUTION\\n    1 / 0", 1))
    course.commit()
    assert re.search(f"{SOURCE}, cell .* fails nbval", refusal())


def test_a_set_that_was_listed_but_not_released_with_the_key_stops_it(course, refusal):
    shutil.copytree(ROOT / "coursework/source/ps2", course.root / "coursework/source/ps2")
    for name, key in [("ps1", "my key"), ("ps2", "public")]:
        assert main(["release", name, "--out", str(course.root / "book"), "--key", key]) == 0
    (course.root / "_toc.yml").write_text("root: book/ps1\nchapters: [file: book/ps2]")
    course.commit()
    assert "release ps2 --out book --key 'my key'" in refusal()


def test_the_workflow_leaves_the_pushing_to_the_command():
    workflow = yaml.safe_load((ROOT / ".github/workflows/publish.yml").read_bytes())
    [job] = workflow["jobs"].values()
    assert workflow["permissions"] == {"contents": "read"} and "permissions" not in job
    assert [step["run"] for step in job["steps"] if "secrets" in str(step)] == ["notes-lib publish"]
