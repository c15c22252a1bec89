"""Run, Stop and Reset, on a site without Matplotlib."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def shared_reader(read, small):
    """One page for all these tests, because Python takes seconds to start."""
    with read(small, viewport={"width": 390, "height": 800}) as reader:
        yield reader


@pytest.fixture
def reader(shared_reader):
    yield shared_reader
    for key in shared_reader.keys:
        if shared_reader.cell(key).get_by_role("button", name="Reset this cell").count():
            shared_reader.press(key, "Reset this cell")


def test_run_takes_care_of_the_cells_above_and_can_be_repeated(reader):
    built = reader.output("later")
    assert [reader.run("later") for _ in range(2)] == [built, built] == ["[[1, 2, 49], [3, 4]]"] * 2
    assert reader.run("power").startswith("1024")  # though a later cell has rebound `base`


def test_an_edit_marks_what_is_below_until_it_is_run_or_reset(reader):
    reader.run("later")
    reader.write("spare", "base = 3")
    assert [bool(reader.notes(key)) for key in ("base", "quiz:display", "power", "later")] == [
        0,
        0,
        1,
        1,
    ]
    assert reader.run("power") == "59049"
    assert reader.notes("power") == "" and "out of date" in reader.notes("later")
    reader.press("spare", "Reset this cell")
    assert reader.notes("later") == reader.notes("power") == "" and reader.output("power") == "1024"
    reader.press("spare", "Undo the reset")
    reader.press("power", "Update")
    reader.wait("power")
    assert reader.output("power") == "59049"


def test_without_matplotlib_an_explorer_shows_its_new_sentences(reader):
    explorer = reader.cell("power:display")
    reader.run("power")
    assert reader.notes("power:display") == "" and explorer.locator("img").count() == 3
    reader.write("base", "base = 3")
    reader.run("later")  # which rebinds the base that the explorer reads
    assert "no picture" in reader.notes("power:display")
    assert "Binder" in reader.notes("power:display")
    assert explorer.locator("img").count() == 0
    explorer.get_by_role("slider").press("End")
    expect(explorer.locator(".frame mjx-assistive-mml")).to_have_text("27", timeout=60_000)


def test_without_matplotlib_a_cell_still_prints_and_invents_no_answer(reader):
    code = "%matplotlib inline\nimport matplotlib.pyplot as plt\nfig, (a, b) = plt.subplots(2)\n"
    assert reader.run("spare", code + "print(base)") == "2"
    assert "cannot draw" in reader.notes("spare")
    for question in ("for ax in fig.axes: pass", "if a.lines: pass", "a.get_xlim() == (0, 1)"):
        reader.paste("spare", code + question)
        assert "which this site lacks" in reader.run("spare")


@pytest.mark.parametrize(
    ("code", "said"),
    [("1/0", "It ended in an error."), ("1/2", "It ran, but its figure, below, failed.")],
)
def test_the_status_tells_a_failed_cell_from_its_failed_figure(reader, code, said):
    reader.write("power", code)
    reader.press("power", "Run")
    assert reader.wait("power") == said


def test_an_error_is_a_short_traceback_and_stops_the_run(reader):
    reader.write("spare", "def f(n):\n    return f(n - 1) if n else Slider([1], label='x')\nf(50)")
    reader.press("later", "Run")
    assert reader.wait("later") == "Not run: cell 4, above, failed."
    assert reader.output("spare").splitlines() == [
        "In cell 4, line 3:",
        "    f(50)",
        "In cell 4, line 2:",
        "    return f(n - 1) if n else Slider([1], label='x')",
        "ValueError: the control 'x' needs between 2 and 1,000 values",
    ]


@pytest.mark.parametrize(
    "code, said",
    [
        ("x = (", "SyntaxError: '(' was never closed"),
        ("!ls", "needs Binder or JupyterLab"),
        ("import asyncio\nawait asyncio.Future()", "would wait for ever"),
        ("import numpy as np\nnp.random.geometric(1e-15)", "less than 2**31"),
        ("import numpy as np\nnp.random.default_rng().choice(2**40, 2, False)", "less than 2**31"),
        ("import numpy as np\nnp.arange(3).take(np.array([2**32]))", "less than 2**31"),
        ("input()", "cannot ask in the page"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def f(): f()\nf()", "RecursionError"),
        ("[0] * 10**9", "MemoryError"),
        ("import torch", "No module named 'torch'"),
        ("print('θ₁ 😀', '\\udc80')", "θ₁ 😀"),
        ("from tqdm import tqdm\nsum(tqdm(range(5)))", "5/5"),
        ("{'b', 'a'}", "{'a', 'b'}"),
    ],
)
def test_what_a_curious_reader_types(reader, code, said):
    assert said in reader.run("spare", code)


def test_output_is_never_markup(reader):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
    code = f"""class Sly:
    __repr__ = _repr_html_ = lambda self: {markup!r}
print(Sly())
display(Sly())
raise ValueError(Sly())"""
    assert reader.run("spare", code).count(markup) == 3
    assert reader.cell("spare").locator(".cell_output :is(img, script)").count() == 0


def test_the_keyboard_is_enough(reader):
    keys = reader.page.keyboard
    reader.cell("opening").get_by_role("button", name="Edit").press("Enter")
    keys.type("for k in (1, 2):\nprint(k)\n")  # the editor indents
    keys.press("Shift+Tab")
    keys.press("Shift+Enter")
    assert reader.wait("opening") == "Done." and reader.output("opening") == "1\n2"
    keys.press("Escape")
    keys.press("Tab")
    assert reader.page.evaluate("document.activeElement.textContent") == "Run"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_it_is_accessible_fits_a_phone_and_prints_no_controls(reader, theme):
    page = reader.page
    page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
    reader.run("spare", "def f(): return 'a' * 300  # long\nprint(f())\n1 / 0")
    # With preload, axe fetches the style sheets again, some from the wrong folder.
    found = Axe().run(page, ".bd-article", {"preload": False}).response["violations"]
    assert [v["id"] for v in found if v["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.emulate_media(media="print")
    visible = page.locator(".bd-article :is(.run-bar, .run-note) button:visible").count()
    page.emulate_media(media="screen")
    assert visible == 0


@pytest.mark.weekly
def test_long_work_shows_progress_and_an_endless_loop_can_be_stopped(reader):
    loop = """from notes_lib.runtime import progress
for step in progress(range(10**9), "Training"):
    print(step)"""
    reader.write("spare", loop)
    reader.press("later", "Run")
    reader.cell("spare").get_by_text("too long to show").wait_for()
    reader.dock.get_by_text("Training: 0%").wait_for()
    reader.write("later", "'typed meanwhile'")
    reader.dock.get_by_role("button", name="Stop").click()
    assert reader.wait("later") == "Stopped." and reader.code("spare") == loop
    reader.press("spare", "Reset this cell")
    assert reader.run("later") == "'typed meanwhile'"


@pytest.mark.weekly
def test_a_failed_download_says_so_and_the_next_run_works(reader):
    reader.run("spare", "import os\nos._exit(1)")  # so that Python has to be fetched again
    assert "crashed" in reader.wait("spare")
    assert reader.page.problems == []  # before this test adds its own, and clears them
    context = reader.page.context
    context.route("**/numpy-*", lambda route: route.fulfill(status=404))
    reader.run("base")
    assert "new edition" in reader.wait("base")
    context.unroute("**/numpy-*")
    assert reader.run("base", "6 * 7") == "42"
    reader.page.problems.clear()  # the browser's own report of the 404
