"""The book's own chapters, in the page."""

import gzip
import tomllib
from pathlib import Path

import pytest

TRY_IT = tomllib.loads((Path(__file__).parents[2] / "notebooks/try_it.toml").read_text("utf-8"))
TASK, WEIGHTS = "7d49db56", "bd7a7271"  # in Chapter 14's workbench
# What a cell prints, and an explorer's sentence. Captions do not count.
WORDS = r"""(all) => all.map((part) => {
  if (part.matches(".output")) return part.textContent;
  return part.matches(".explorer") ? part.dataset.plain.split("\nAt ").at(-1) : "";
}).join("\n")"""


def try_it(reader, entry):
    """Do what a box says, and return the text of the runs. Then put the cells back."""
    cells = dict(zip(reader.keys, reader.described, strict=True))
    sources = {}
    for edit in entry["edits"]:
        now = {key: sources.get(key, cell["source"]) for key, cell in cells.items()}
        (key,) = [k for k in cells if cells[k]["id"] == edit["cell"] and edit["old"] in now[k]]
        sources[key] = now[key].replace(edit["old"], edit["new"])
    for key, source in sources.items():
        reader.paste(key, source)
    said = ""
    for id in entry["run"]:
        parts = [key for key, cell in cells.items() if cell["id"] == id]
        reader.run(parts[0])
        ending = "It ended in an error." if id == entry.get("refused") else "Done."
        assert reader.wait(parts[0]) == ending, reader.output(parts[0])
        for key in parts:
            assert "may be out of date" not in reader.notes(key)
            said += reader.cell(key).locator(".cell_output > *").evaluate_all(WORDS)
    for key in sources:
        reader.press(key, "Reset this cell")
    return said


@pytest.mark.chapters()
def test_a_chapter_prints_its_outputs(chapter, run_chapter):
    with run_chapter(chapter) as reader:
        assert reader.page.locator(".run-note").all_text_contents() == []


@pytest.mark.chapters(front_page=False)
@pytest.mark.sample("05-vc-dimension")
def test_a_chapter_answers_each_try_it(chapter, run_chapter):
    entries = [entry for entry in TRY_IT["box"] if entry["chapter"] == chapter.stem]
    assert entries
    with run_chapter(chapter) as reader:
        for entry in entries:
            said = try_it(reader, entry)
            assert [answer for answer in entry["says"] if answer not in said] == [], said


@pytest.mark.weekly
def test_the_workbench_trains_nothing_unless_it_uses_a_name_from_above(read, address):
    with read(f"{address}book/14-every-word.html") as reader:
        ran = reader.page.locator(".runnable:has(.run-text)")
        assert reader.run(WEIGHTS).startswith("correct") and ran.count() == 2
        assert "NameError" in reader.run(TASK, "mistyped_name") and ran.count() == 2
        assert reader.run(TASK, "trained.n, length") == "(12, 12)" and ran.count() > 10


def test_a_first_view_loads_only_the_buttons(read, address):
    with read(f"{address}book/06-composition.html") as reader:
        page = reader.page
        sizes = {response.url: len(gzip.compress(response.body())) for response in page.fetched}
        ours = sum(size for url, size in sizes.items() if "/_static/run." in url)
        ours += len(gzip.compress(page.locator("#runner-page").text_content().encode()))
        assert not [url for url in sizes if "_runner" in url]
        assert 0 < ours < 0.1 * (sum(sizes.values()) - ours)
        runs = page.get_by_role("button", name="Run", exact=True, include_hidden=True)
        assert runs.count() == page.locator(".cell_input").count()
        assert not page.locator(".cell_input").first.is_visible()  # the imports
