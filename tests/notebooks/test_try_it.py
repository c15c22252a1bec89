"""The table try_it.toml matches the book's boxes. A browser test performs its entries."""

import ast
import re
import tomllib
from functools import cache
from pathlib import Path

import pytest

from notes_tools.site.kernel import read_notebook

BOOK = Path(__file__).parents[2] / "book"
ENTRIES = tomllib.loads(Path(__file__).with_name("try_it.toml").read_text("utf-8"))["box"]
LISTED = sorted({(entry["chapter"], entry["box"]) for entry in ENTRIES})

OPENING = re.compile(r"^:class:.*\btry\b|\{\w+\} Try it", re.M)
BOX = re.compile(r"^:::\{admonition\} Try it\n:class: try\n(.*?)^:::$", re.M | re.S)
REPLACEMENTS = [
    re.compile(r"`(?P<old>[^`]+)` to `(?P<new>[^`]+)`"),
    re.compile(r"`(?P<new>[^`]+)` in place of `(?P<old>[^`]+)`"),
]

each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda e: f"{e['chapter']}-{e['box']}")


@cache
def cells_of(chapter):
    return {cell.id: cell for cell in read_notebook(BOOK / f"{chapter}.ipynb").cells}


def edited(entry):
    """The new source of each cell that the entry changes."""
    sources = {}
    for edit in entry["edits"]:
        source = sources.get(edit["cell"], cells_of(entry["chapter"])[edit["cell"]].source)
        assert source.count(edit["old"]) == 1, edit
        sources[edit["cell"]] = source.replace(edit["old"], edit["new"])
    return sources


def words_and_edits(chapter, box):
    [words] = BOX.findall(cells_of(chapter)[box].source)
    entries = [entry for entry in ENTRIES if (entry["chapter"], entry["box"]) == (chapter, box)]
    return words, [edit for entry in entries for edit in entry["edits"]]


def places(quoted, code):
    """Where the quotation stands in the code, but not as a part of a longer name or number."""
    return list(re.finditer(rf"(?<![\w.-]){re.escape(quoted)}(?![\w.])", code))


def replaces(edit, old, new):
    """Whether the edit does nothing but put `new` in one place where `old` stood."""
    before = edit["old"]
    results = [before[: at.start()] + new + before[at.end() :] for at in places(old, before)]
    return edit["new"] in results


def test_the_table_lists_exactly_the_boxes():
    pages = sorted(BOOK.glob("*.ipynb"))
    cells = [(path.stem, cell) for path in pages for cell in cells_of(path.stem).values()]
    assert sorted((page, cell.id) for page, cell in cells if OPENING.search(cell.source)) == LISTED


@each_entry
def test_the_edits_apply_and_are_run(entry):
    assert set(entry) - {"unchanged", "refused"} == {"chapter", "box", "edits", "run", "says"}
    cells, sources = cells_of(entry["chapter"]), edited(entry)
    for cell, source in sources.items():
        assert ast.dump(ast.parse(source)) != ast.dump(ast.parse(cells[cell].source))
    above = list(cells)[: list(cells).index(entry["box"])]
    code_above = [cell for cell in above if cells[cell].cell_type == "code"]
    assert entry["run"] == [cell for cell in code_above if cell in entry["run"]]
    assert sources and set(sources) <= set(entry["run"])


@each_entry
def test_the_answer_is_not_printed_before_the_edit(entry):
    cells = cells_of(entry["chapter"])
    outputs = [output for cell in entry["run"] for output in cells[cell].outputs]
    printed = "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)
    assert entry["says"]
    assert all(answer in printed for answer in entry["says"]) == entry.get("unchanged", False)


def test_all_that_a_box_quotes_is_in_its_edits_or_is_a_name_in_their_cells():
    checked = 0
    for chapter, box in LISTED:
        words, edits = words_and_edits(chapter, box)
        code = "\n".join(cells_of(chapter)[edit["cell"]].source for edit in edits)
        names = set(re.findall(r"[A-Za-z_]\w*", code))
        for quoted in set(re.findall(r"`([^`]+)`", words)) - names:
            gains = [len(places(quoted, e["new"])) - len(places(quoted, e["old"])) for e in edits]
            assert any(gains), f"no edit of {chapter}, {box} adds or removes {quoted}"
            checked += 1
    assert checked > 20


def test_a_replacement_that_a_box_spells_out_is_what_its_edit_does():
    checked = 0
    for chapter, box in LISTED:
        words, edits = words_and_edits(chapter, box)
        for named in (found for pattern in REPLACEMENTS for found in pattern.finditer(words)):
            # There is none for "Set `k` to `6`", where the first quotation names a variable.
            for edit in (edit for edit in edits if places(named["old"], edit["old"])):
                assert replaces(edit, named["old"], named["new"]), (chapter, named[0])
                checked += 1
    assert checked > 5
