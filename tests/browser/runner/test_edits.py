"""Edits are kept, whatever happens to the page or to its storage. No test here starts Python."""

from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

KEY = "notes-lib:edits:/book/small"
# What a released site stored. Never change this file; add another for a new version.
VERSION_1 = Path(__file__).with_name("edits-version-1.json").read_text(encoding="utf-8")


def store(reader, text):
    reader.page.evaluate("([key, text]) => localStorage.setItem(key, text)", [KEY, text])
    reader.reload()


def stored(reader):
    return reader.page.evaluate("key => localStorage.getItem(key)", KEY)


def sources(notebook):
    nbformat.validate(notebook)
    return {cell.id: cell.source for cell in notebook.cells}


def test_edits_survive_a_reload_and_are_downloaded(read, small, small_book):
    original = sources(nbformat.read(small_book / "book" / "small.ipynb", as_version=4))
    with read(small) as reader:
        reader.write("base", "base = 3  # </script> θ")
        reader.write("power:display", "draw(2)")
        reader.reload()
        assert reader.code("base") == "base = 3  # </script> θ"
        assert "out of date" in reader.notes("base")
        power = original["power"].rpartition("\n")[0] + "\n\ndraw(2)"
        edited = {"base": "base = 3  # </script> θ", "power": power}
        assert sources(reader.download()).items() >= (original | edited).items()
        with reader.page.expect_download() as started:
            reader.page.locator(".btn-download-source-button").dispatch_event("click")
        assert sources(nbformat.read(started.value.path(), 4)).items() >= edited.items()
        for key in ("base", "power:display"):
            reader.press(key, "Reset this cell")
        assert stored(reader) is None


def test_version_1_opens_whole_even_in_a_changed_edition(read, small):
    with read(small) as reader:
        store(reader, VERSION_1)
        for _ in range(2):  # also after this edition has written to the record
            texts = [reader.code(key) for key in ("base", "later", "spare")]
            assert texts == ["base = 7  # θ", "mine = 1", "moved = 2"]
            assert "new edition" in reader.notes("later") and "rebound" in reader.notes("later")
            assert "new edition" not in reader.notes("base") + reader.notes("spare")
            expect(reader.page.get_by_text("no longer has the cell")).to_be_visible()
            notebook = reader.download()
            texts = list(sources(notebook).values())
            assert {"mine = 1", "moved = 2", "orphan = 3"} <= set(texts)
            own = notebook.cells[texts.index("base = 7  # θ") + 1]
            assert own.source.startswith("My own") and list(own.attachments) == ["a.png"]
            reader.reload()
        reader.press("later", "Keep my version")
        reader.reload()
        assert reader.code("later") == "mine = 1" and "new edition" not in reader.notes("later")


@pytest.mark.parametrize(
    "text, said",
    [
        ('{"version": 999, "future": "x = 1"}', "later edition"),
        (VERSION_1[:99], "damaged"),
        ('{"version": 1, "cells": {"base": 3}}', "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_never_overwritten(read, small, text, said):
    with read(small) as reader:
        store(reader, text)
        reader.write("base", "base = 3")
        assert said in reader.dock.inner_text() and stored(reader) == text
        with reader.page.expect_download() as started:
            reader.dock.get_by_role("button", name="start afresh").click()
        assert Path(started.value.path()).read_text(encoding="utf-8") == text
        assert "base = 3" in stored(reader) and said not in reader.dock.inner_text()


FILL = """() => {
  for (let size = 2 ** 22, n = 0; size >= 1; n++) {
    try { localStorage.setItem(n, "x".repeat(size)); } catch { size /= 2; }
  }
}"""
BLOCK = """() => { Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Access is denied.", "SecurityError"); } }); }"""


@pytest.mark.parametrize(
    "spoil, said", [(FILL, "is full"), (BLOCK, "is blocked")], ids=["full", "blocked"]
)
def test_without_storage_the_reader_is_told_and_can_download(read, small, spoil, said):
    with read(small) as reader:
        reader.page.evaluate(spoil)
        reader.write("base", "base = 3")
        assert said in reader.dock.get_by_role("alert").inner_text()
        leave = "() => dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        assert reader.page.evaluate(leave) is False
        assert sources(reader.download())["base"] == "base = 3"
        assert reader.page.evaluate(leave) is False  # the download may have been cancelled


def test_two_tabs_keep_each_others_edits(read, small):
    with read(small) as first:
        second = first.second_tab()
        first.write("base", "base = 3")
        second.write("later", "base + 1")
        expect(first.cell("later").get_by_role("textbox")).to_have_text("base + 1")
        first.write("base", "base = 4")
        second.reload()
        assert [second.code("base"), second.code("later")] == ["base = 4", "base + 1"]


def test_a_click_in_the_code_puts_the_cursor_there(read, small):
    with read(small) as reader:
        reader.cell("base").locator(".cell_input").get_by_text("print").click(
            position={"x": 1, "y": 5}
        )
        reader.page.keyboard.type("# ")
        reader.dock.wait_for()
        assert reader.code("base") == "base = 2\n# print('base', base)"


def test_a_page_opened_from_disk_says_what_to_do(read, small_book):
    with read((small_book / "_build/html/book/small.html").as_uri()) as reader:
        reader.press("base", "Run")
        assert "make serve" in reader.cell("base").get_by_role("status").inner_text()
