"""Settings and fixtures shared by the tests and by nbval."""

import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from notes_lib.runtime import MODE_VARIABLE
from notes_tools.site.runner import drawing_wheels

ROOT = Path(__file__).parent
MARKED_FOLDERS = {"adoption", "peers", "proofs"}
MARKED_FIXTURES = {"browser", "site"}
# `make test` has no torch, so tests/peers runs the doctests of the first. The second is a script.
collect_ignore = ["src/notes_lib/pytorch", "tests/notebooks/change_examples.py"]

# The kernels that nbval starts inherit these.
os.environ[MODE_VARIABLE] = "check"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

# No test downloads the browser's Matplotlib. An address stands for what `make book` has fetched.
MATPLOTLIB = os.environ.get(drawing_wheels.VARIABLE) or drawing_wheels.NONE
if drawing_wheels.is_address(MATPLOTLIB):
    MATPLOTLIB = str(drawing_wheels.download_folder())
os.environ[drawing_wheels.VARIABLE] = MATPLOTLIB

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_itemcollected(item):
    """Mark a test by its folder and by the fixtures that it needs, so that none is forgotten."""
    folders = set(item.path.relative_to(ROOT).parts)
    for name in MARKED_FOLDERS & folders | MARKED_FIXTURES & set(getattr(item, "fixturenames", ())):
        item.add_marker(name)


def pytest_generate_tests(metafunc):
    """Run a test that is marked `chapters` on each."""
    if marker := metafunc.definition.get_closest_marker("chapters"):
        paths = sorted(ROOT.glob("book/[0-9]*.ipynb"))
        if marker.kwargs.get("front_page", True):
            paths.append(ROOT / "book" / "index.ipynb")
        metafunc.parametrize("chapter", paths, ids=[path.stem for path in paths])


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """Of a test that is marked `sample`, leave the cases that it does not name to the week."""
    cases = yield
    if isinstance(cases, list) and cases and (sample := cases[0].get_closest_marker("sample")):
        for name in sample.args:
            is_there = any(name in case.callspec.id for case in cases)
            assert is_there, f"{cases[0].originalname} has no case {name!r} for its sample"
        for case in cases:
            if not any(name in case.callspec.id for name in sample.args):
                case.add_marker("weekly")
    return cases


class FailEverySkip:
    """A plugin, since this file's own hooks miss a skip in a folder's conftest.py."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        report = yield
        if report.skipped:
            report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr}"
        return report

    pytest_make_collect_report = pytest_runtest_makereport


def pytest_configure(config):
    if os.environ.get("CI") == "true":
        config.pluginmanager.register(FailEverySkip())


@pytest.fixture(scope="session")
def site():
    """The folder of the built website. It is built once, with the cache that `make book` uses."""
    from notes_tools.site.build import build_site

    build = ROOT / "_build"
    build.mkdir(exist_ok=True)
    this_run = os.environ.get("PYTEST_XDIST_TESTRUNUID")
    with FileLock(build / "tests.lock"):  # parallel workers share the first one's build
        stamp = build / "tests.stamp"
        if not (this_run and stamp.exists() and stamp.read_text() == this_run):
            build_site(ROOT)
            stamp.write_text(this_run or "")
    return build / "html"


@pytest.fixture(scope="session")
def browser():
    """Chromium: the system's, or else Playwright's own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        installed = filter(None, map(shutil.which, ["chromium", "google-chrome"]))
        program = next(installed, playwright.chromium.executable_path)
        if not Path(program).exists():
            pytest.skip("Chromium is missing: install it, or run `playwright install chromium`")
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
