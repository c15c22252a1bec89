"""Figures in the page. `make test-figures` runs this file, which needs NOTES_LIB_MATPLOTLIB."""

import os

import pytest
from playwright.sync_api import expect

from notes_tools.cli import main
from notes_tools.site.runner.drawing_wheels import NONE, VARIABLE

DRAWN = "img[src^='data:image/png']"
COLOURS = """async (image) => {
  await image.decode();
  const context = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, image.naturalWidth, image.naturalHeight);
  return new Set(new Uint32Array(data.buffer)).size;
}"""


@pytest.fixture(scope="session", autouse=True)
def place():
    assert os.environ[VARIABLE] != NONE, f"set {VARIABLE} to a folder or an address"
    return os.environ[VARIABLE]


def move(explorer):
    """By keyboard, to a neighbouring frame."""
    control = explorer.locator("[type=range], :checked").first
    at_end = control.evaluate("input => input.value === input.max")
    control.press("ArrowLeft" if at_end else "ArrowRight")
    explorer.locator(".frames[aria-busy=false]").wait_for()


@pytest.mark.chapters()
def test_every_figure_draws_and_every_explorer_redraws(chapter, run_chapter):
    with run_chapter(chapter) as reader:
        for figure in reader.page.locator(".runnable figure:is(.still, .explorer)").all():
            assert figure.locator(DRAWN).evaluate(COLOURS) > 10
        for explorer in reader.page.locator(".runnable figure.explorer").all():
            before = explorer.locator(".frame").inner_html()
            move(explorer)
            assert explorer.locator(".frame").inner_html() != before
            assert explorer.locator(DRAWN).evaluate(COLOURS) > 10


def test_figures_follow_the_edited_code(read, served, write_small_book, tmp_path, place):
    assert main(["build", str(write_small_book(tmp_path)), "--matplotlib", place]) == 0
    with served(tmp_path) as address, read(f"{address}book/small.html") as reader:
        asked = []
        reader.page.context.on("request", lambda request: asked.append(request.url))
        reader.run("later")
        assert any("numpy" in url for url in asked)
        assert not any("/matplotlib-" in url for url in asked)

        reader.write("base", "base = 5")
        reader.run("later")  # which rebinds the base that the explorer reads
        explorer = reader.cell("power:display").locator("figure")
        move(explorer)
        assert explorer.locator(DRAWN).get_attribute("alt") == "It is 25."
        assert any("/matplotlib-" in url for url in asked)
        expect(explorer.locator(".frame mjx-container")).to_have_count(1)

        reader.write("later", "while True: pass")
        reader.press("later", "Run")
        reader.press("later", "Stop")
        move(explorer)
        assert explorer.locator(DRAWN).get_attribute("alt") == "It is 125."

        for code in [
            "style.figure()[0]",
            "import matplotlib.pyplot as p\np.plot([1, 3])\np.show()",
        ]:
            assert "<Figure size" in reader.run("later", code)
            assert reader.cell("later").locator(DRAWN).evaluate(COLOURS) > 10


def test_a_drawing_can_be_changed_and_put_back(read, address):
    with read(f"{address}book/06-composition.html") as reader:
        key = next(key for key in reader.keys if key.endswith(":display"))
        image = reader.cell(key).locator(DRAWN)
        reader.run(key)
        original = image.get_attribute("src")
        reader.press(key, "Change the drawing")
        reader.cell(key).get_by_text("replace_drawing").first.wait_for()
        cells = {cell.id: cell.source for cell in reader.download().cells}
        source = cells[key.removesuffix(":display")]
        source = source[source.index("def replace_drawing") :]
        reader.paste(key, source.replace("return fig", "fig.suptitle('Mine'); return fig"))
        reader.run(key)
        assert image.get_attribute("src") != original
        reader.press(key, "Reset this cell")
        reader.run(key)
        assert image.get_attribute("src") == original


def test_run_on_a_cell_redraws_the_figure_under_it(read, address):
    with read(f"{address}book/08-palindromes.html") as reader:
        cell, figure = "800d45ed", "f6ae3612:display"
        source = reader.described[reader.keys.index(cell)]["source"]
        pictures = set()
        for bases in ("[10, 3]", "[10, 3, 2, 1]"):
            reader.paste(cell, source.replace("[10, 3, 2]", bases))
            reader.run(cell)
            pictures.add(reader.cell(figure).locator(DRAWN).get_attribute("src"))
        assert len(pictures) == 2 and reader.notes(figure) == ""
