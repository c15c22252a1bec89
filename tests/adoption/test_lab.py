"""Every page in JupyterLab, in an environment like Binder's, in Chromium.

No image is built. repo2docker writes its Dockerfile, and that file's pip commands are run on top
of the version of JupyterLab that the image would have.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from notes_lib.display.output import FRAMES_FORMAT
from notes_lib.display.text import as_plain
from notes_tools.grading.handouts.release import load_source
from notes_tools.site.chapter_modules import carrying_cell
from notes_tools.site.notebooks import METADATA

ROOT = Path(__file__).parents[2]
CHAPTERS, PROBLEM_SETS, PROSE_PAGES = (
    sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob(f"book/{pattern}"))
    for pattern in ("*.ipynb", "problem-sets/*.ipynb", "*.md")
)
PATIENCE = 600  # seconds; it only has to end what hangs

MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, double_inline=True)
NUMBERED = r"[A-Z][a-z]+ \d+(?:\.\d+)?"
RAW = re.compile(
    r".{0,30}(?:\$|\\[(\[a-zA-Z]|:::|`|\*\*|\]\(|Unknown (?:Directive|Role)|ing widget).{0,30}"
)

SERVER = {
    "ServerApp": {"ip": "127.0.0.1", "allow_root": True},
    "LabApp": {
        "open_browser": False,
        "expose_app_in_browser": True,
        # Otherwise the server would ask the internet for news, updates and extensions.
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
}


@pytest.fixture(scope="module")
def dockerfile(repository):
    options = ["--no-build", "--user-id=1000", "--user-name=jovyan"]
    command = [sys.executable, "-m", "repo2docker", *options, repository]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def image(repository):
    """The versions of the packages that Binder's image has before it reads the repository."""
    python = (repository / "runtime.txt").read_text().strip().removeprefix("python-")
    lock = files("repo2docker.buildpacks.conda") / f"environment.py-{python}-linux-64.lock"
    return dict(re.findall(r"/([\w.-]+)-([\w.]+)-\w+\.(?:conda|tar\.bz2)", lock.read_text()))


@pytest.fixture(scope="module")
def binder(new_environment, repository, dockerfile, image):
    environment = new_environment("binder", prefix=repository / ".venv")
    environment.install(f"jupyterlab=={image['jupyterlab']}")
    for arguments in re.findall(r"^RUN \S+/bin/pip install (.*)", dockerfile, re.M):
        arguments = shlex.split(arguments.replace("--no-cache-dir", ""))
        environment.run("pip", "install", *arguments, cwd=repository)
    (environment.folder / "config").mkdir()
    (environment.folder / "config" / "jupyter_config.json").write_text(json.dumps(SERVER))
    return environment


@contextmanager
def serving(environment, repository, *command, **variables):
    """Run a command that starts JupyterLab, and give the server's address and token."""
    runtime = environment.folder / "data" / "runtime"
    older = set(runtime.glob("jpserver-*.json"))

    def records():
        return set(runtime.glob("jpserver-*.json")) - older

    log = environment.folder / f"{command[0]}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=repository,
            env=environment.variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        # The server may announce itself before it has written its record.
        while not (text := "".join(map(Path.read_text, records()))).endswith("}"):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield json.loads(text)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(PATIENCE)


@pytest.fixture(scope="module")
def server(binder, repository):
    # On Binder the repository is the home folder, so Jupyter reads the settings in its .jupyter.
    settings = str(repository / ".jupyter")
    with serving(binder, repository, "jupyter", "lab", JUPYTER_CONFIG_PATH=settings) as record:
        yield record


@pytest.fixture(scope="module")
def context(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 1400})
    context.set_default_timeout(PATIENCE * 1000)
    expect.set_options(timeout=60_000)
    context.add_init_script(path=Path(__file__).with_name("lab.js"))
    yield context
    context.close()


@contextmanager
def opened(context, server, path):
    """A notebook, opened at the address that its Binder button leads to."""
    page = context.new_page()
    page.problems = []

    def refuse(route):
        page.problems.append(f"request to {route.request.url}")
        route.abort()

    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
    page.goto(f"{server['url']}lab/tree/{path}?reset&token={server['token']}")
    page.wait_for_function("path => lab.isReady(path)", arg=path)
    page.evaluate("jupyterapp.restored.then(() => {})")
    try:
        yield page
        assert page.problems == []
    finally:
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        page.close()


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def faults(source, shown, repository):
    """How what JupyterLab shows differs from what the Markdown source asks for."""
    # Without their fences, the contents of directives are plain Markdown.
    blocks = MARKDOWN.parse(re.sub(r"^:{3,}(?:\{\w+\})?|^:class:.*", "\n", source, flags=re.M))
    kinds = [token.type for block in blocks for token in block.children or [block]]
    formulas = sum(kind.startswith("math") for kind in kinds)
    found = [("raw", text) for text in RAW.findall(shown["prose"])]
    found += [("maths", text) for text in shown["broken"]]
    if shown["formulas"] != formulas:
        found.append(("maths", f"{shown['formulas']} of {formulas} formulas in: {source[:60]}"))
    numbers = [match[0] for title in shown["titles"] if (match := re.match(NUMBERED, title))]
    if numbers != re.findall(rf"\{{admonition\}} ({NUMBERED})", source):
        found.append(("number", shown["titles"]))
    if len(shown["links"]) != kinds.count("link_open"):
        found.append(("link", f"{len(shown['links'])} links in: {source[:60]}"))
    for link in map(urlsplit, shown["links"]):
        # A link is relative to the page until JupyterLab rewrites it. Both forms open the file.
        file = repository / re.sub("^/(files|lab/tree)/", "", unquote(link.path))
        if link.hostname == "127.0.0.1" and not file.is_file():
            found.append(("link", link.path))
    return found


def notebook_faults(page, notebook, repository):
    found = []
    for cell, shown in zip(notebook.cells, page.evaluate("lab.readCells()"), strict=True):
        found += faults(cell.source if cell.cell_type == "markdown" else "", shown, repository)
        usual = ("stdout", "stderr", "display_data", "execute_result")  # stderr: progress bars
        found += [("error", output) for output in shown["outputs"] if output not in usual]
        plain = [output.get("data", {}).get("text/plain", "") for output in cell.get("outputs", [])]
        if shown["pictures"] != sum(text.startswith(("Figure:", "Explorer:")) for text in plain):
            found.append(("picture", cell.source[-200:]))
    return found


def move_explorer(page, explorer, frames):
    """Move each control one step, and wait for the frame that is committed for that position."""
    controls = explorer.locator(".noUi-handle, .widget-toggle-buttons").all()
    pictures = {explorer.locator("img").get_attribute("src")}
    for control in controls:
        index, size = setting(control)
        step = 1 if index + 1 < size else -1
        if control.get_attribute("role") == "slider":
            control.press("ArrowRight" if step > 0 else "ArrowLeft")
        else:
            control.locator("button").nth(index + step).press("Enter")
        page.wait_for_function(
            "([control, index]) => lab.setting(control)[0] === index",
            arg=[control.element_handle(), index + step],
        )
        frame = 0
        for index, size in map(setting, controls):
            frame = frame * size + index
        page.wait_for_function(
            "([box, frame]) => frame.endsWith(': ' + box.querySelector('img')?.alt)",
            arg=[explorer.element_handle(), as_plain(frames[frame])],
            timeout=60_000,
        )
        pictures.add(explorer.locator("img").get_attribute("src"))
        shown = explorer.evaluate("box => lab.read(box.closest('.jp-Cell'))")
        assert RAW.findall(shown["prose"]) + shown["broken"] == []
    assert len(pictures) > 1, frames[0]


def setting(control):
    return control.evaluate("control => lab.setting(control)")


def test_repo2docker_installs_the_requirements_on_the_python_of_runtime_txt(dockerfile, image):
    assert re.search(r'^RUN \S+/bin/pip install .*-r "requirements.txt"', dockerfile, re.M)
    assert "ARG REPO_DIR=${HOME}" in dockerfile
    # repo2docker writes the "." and "-" of a file's name as "-2e" and "-2d".
    major, minor, _ = image["python"].split(".")
    assert f"environment-2epy-2d{major}-2e{minor}-2d" in dockerfile


def test_binder_keeps_its_jupyterlab_and_gets_no_grader(binder, image):
    packages = binder.packages()
    assert packages["jupyterlab"] == image["jupyterlab"]
    assert "notes-lib" in packages and "nbgrader" not in packages
    extensions = re.sub(r"\x1b\[\d+m", "", binder.run("jupyter", "labextension", "list").stderr)
    for name in ("jupyterlab-myst", "jupyterlab-manager"):
        assert re.search(rf"{name} v\S+ enabled OK", extensions), extensions


@pytest.mark.parametrize("path", CHAPTERS)
@pytest.mark.sample("07-sum2")
def test_a_chapter_runs_and_reads_well_and_its_explorers_redraw(context, server, repository, path):
    notebook = nbformat.read(repository / path, as_version=4)
    with opened(context, server, path) as page:
        run_all(page)
        assert notebook_faults(page, notebook, repository) == []
        for index, cell in enumerate(notebook.cells):
            data = [output.get("data", {}) for output in cell.get("outputs", [])]
            for place, frames in enumerate(d[FRAMES_FORMAT] for d in data if FRAMES_FORMAT in d):
                page.evaluate("index => lab.reveal(index)", index)
                node = page.locator(f".jp-Cell[data-windowed-list-index='{index}']")
                move_explorer(page, node.locator(".widget-vbox").nth(place), frames)


@pytest.mark.parametrize("path", PROBLEM_SETS)
@pytest.mark.weekly
def test_a_problem_set_reads_well(context, server, repository, path):
    with opened(context, server, path) as page:
        notebook = nbformat.read(repository / path, as_version=4)
        assert notebook_faults(page, notebook, repository) == []


@pytest.mark.weekly
def test_a_link_opens_each_prose_page_typeset(context, server, repository):
    cells = [new_markdown_cell(f"[Open]({path})") for path in PROSE_PAGES]
    nbformat.write(new_notebook(cells=cells, metadata=METADATA), repository / "links.ipynb")
    with opened(context, server, "links.ipynb") as page:
        for index, path in enumerate(PROSE_PAGES):
            page.locator(".jp-Notebook .myst a").nth(index).click()
            page.wait_for_function("path => lab.panel.context.path === path", arg=path)
            shown = page.evaluate("lab.read(lab.panel.node)")
            assert faults((repository / path).read_text(), shown, repository) == [], path
            page.get_by_role("tab", name="links.ipynb").click()


@pytest.mark.weekly
def test_each_kind_of_fault_would_be_found(context, server, repository):
    cells = [
        new_markdown_cell(":::{no-such-directive}\nText\n:::"),
        new_markdown_cell(r"A formula: $\nosuchmacro$."),
        new_markdown_cell("A [link](nowhere.ipynb)."),
        new_markdown_cell(":::{admonition} Lemma 7.1\nText\n:::"),
        new_code_cell("1 / 0"),
    ]
    notebook = new_notebook(cells=cells, metadata=METADATA)
    nbformat.write(notebook, repository / "faults.ipynb")
    notebook.cells[3].source = notebook.cells[3].source.replace("7.1", "7.2")
    with opened(context, server, "faults.ipynb") as page:
        run_all(page)
        kinds = {kind for kind, _ in notebook_faults(page, notebook, repository)}
    assert kinds == {"raw", "maths", "link", "number", "error"}


def cell_at(page, index):
    page.evaluate("index => lab.reveal(index).then(() => {})", index)
    return page.locator(f".jp-Cell[data-windowed-list-index='{index}']")


def output_of(page, index):
    return cell_at(page, index).locator(".jp-OutputArea")


def press(page, index, *keys):
    """Press keys in a cell's editor, starting at its top."""
    cell_at(page, index).locator(".cm-content").focus()
    for key in ("Control+Home", *keys):
        page.keyboard.press(key)


@pytest.mark.weekly
def test_the_score_counts_nothing_that_is_left_over(context, server, repository):
    notebook = nbformat.read(repository / "book/problem-sets/ps3.ipynb", as_version=4)
    at = [cell.id for cell in notebook.cells].index("p3-answer")
    solution = next(cell for cell in load_source("ps3").cells if cell.id == "p3-answer").source
    notebook.cells[at].source = "def labellings(*case):\n    return helper(*case)"
    notebook.cells.insert(at, new_code_cell(solution.replace("def labellings", "def helper")))
    nbformat.write(notebook, repository / "mine.ipynb")
    helper, answer, check, score = at, at + 1, at + 2, len(notebook.cells) - 1
    with opened(context, server, "mine.ipynb") as page:
        run_all(page)
        expect(output_of(page, score)).to_contain_text("So far: 16 of")
        press(page, answer, "End", "Backspace")
        run_all(page)
        expect(output_of(page, score)).to_contain_text("So far: 0 of")
        expect(output_of(page, check)).to_contain_text("left over from before its cell failed")
        press(page, answer, "End", ":", "Shift+Enter", "Shift+Enter")
        expect(output_of(page, check)).to_contain_text("16 of 16")
        press(page, helper, "Escape", "d", "d")
        press(page, check - 1, "Shift+Enter")
        expect(output_of(page, check - 1)).to_contain_text("a cell that was deleted")


EXPLORER = """\
def draw(alpha):
    return figures.bits_to_word(alpha, "1", (2, -2)), f"Alice has {alpha}."
explore(draw, caption="Move it.", alpha=Slider(["0", "1"], label="Bit"))"""


def write_chapter(path):
    """As it would be downloaded, with its modules in the second cell."""
    cells = [
        "from notes_lib.display import *",
        "from figures import sum2 as figures\n"
        'show(figures.bits_to_word("1", "1", (2, -2)), caption="A pair.", alt="A word.")',
        EXPLORER,
    ]
    notebook = new_notebook(cells=[new_code_cell(code) for code in cells], metadata=METADATA)
    notebook.cells.insert(1, carrying_cell(notebook, path.parent / "book"))
    nbformat.write(notebook, path)


@pytest.mark.weekly
def test_a_drawing_is_changed_in_the_folded_cell_of_a_download(context, server, repository):
    write_chapter(repository / "drawing.ipynb")
    with opened(context, server, "drawing.ipynb") as page:
        run_all(page)
        picture = output_of(page, 2).locator("img")
        original = picture.get_attribute("src")
        page.locator(".jp-InputPlaceholder").get_by_text("The code that draws").click()
        press(page, 1, "Control+End", "Enter", "Home")
        page.keyboard.type('style.INK = "green"')
        page.keyboard.press("Shift+Enter")
        page.keyboard.press("Shift+Enter")
        expect(picture).not_to_have_attribute("src", original)


@pytest.mark.weekly
def test_a_saved_explorer_reopens_as_its_first_frame(context, server, repository):
    write_chapter(repository / "saved.ipynb")
    with opened(context, server, "saved.ipynb") as page:
        run_all(page)
        expect(output_of(page, 3).get_by_role("slider")).to_be_visible()
        expect(output_of(page, 3).locator("img:visible")).to_have_count(1)
        page.evaluate("lab.panel.context.save()")
    with opened(context, server, "saved.ipynb") as page:
        output = output_of(page, 3)
        expect(output).to_contain_text("model not found")  # JupyterLab has given up on the widget
        expect(output.get_by_text("model not found")).to_be_hidden()
        expect(output.get_by_text("For its controls, run")).to_be_visible()
        expect(output.get_by_alt_text("Alice has 0.")).to_be_visible()
        run_all(page)
        expect(output.get_by_role("slider")).to_be_visible()
        expect(output.get_by_text("For its controls, run")).to_be_hidden()


@pytest.mark.weekly
def test_make_lab_serves_the_front_page(binder, context, repository):
    # Binder's environment lies in .venv, so make finds the packages there and the test is quick.
    with serving(binder, repository, "make", "lab", f"PYTHON={sys.executable}") as server:
        assert Path(server["root_dir"]).resolve() == repository.resolve()
        with opened(context, server, "book/index.ipynb") as page:
            run_all(page)
            notebook = nbformat.read(repository / "book" / "index.ipynb", as_version=4)
            assert notebook_faults(page, notebook, repository) == []
            viewer = "jupyterapp.docRegistry.defaultWidgetFactory('page.md').name"
            assert page.evaluate(viewer) == "Markdown Preview"
