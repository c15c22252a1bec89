"""Whatever takes a text out of a cell, it can be had back. No test here starts Python."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

# What a released site stored. Never change this file; add another for a new version.
VERSION_1 = Path(__file__).with_name("texts-version-1.json").read_text(encoding="utf-8")


def bring_back(reader, key, text):
    place = reader.earlier(key).index(text)
    reader.cell(key).get_by_role("button", name="Bring back").nth(place).click()


def test_resets_and_a_reload_lose_nothing(read, small):
    with read(small) as reader:
        for text in ("first = 1", "second = 2"):
            reader.write("base", text)
            reader.press("base", "Reset this cell")
        reader.reload()
        assert reader.earlier("base") == ["second = 2", "first = 1"]
        reader.write("base", "third = 3")
        bring_back(reader, "base", "first = 1")
        reader.reload()
        assert reader.code("base") == "first = 1"
        assert reader.earlier("base") == ["third = 3", "second = 2"]
        reader.page.on("dialog", lambda dialog: dialog.accept())
        reader.press("base", "Forget these texts")
        reader.press("base", "Reset this cell")
        reader.reload()
        assert reader.earlier("base") == ["first = 1"]


@pytest.mark.parametrize(
    "keys",
    [
        ["ControlOrMeta+a", "x"],
        ["Backspace"] * 25,
        ["Shift+Home", "ControlOrMeta+x"],
        ["ControlOrMeta+z"],
    ],
    ids=["typed over", "backspace", "cut", "undo"],
)
@pytest.mark.sample("typed over")
def test_what_keys_take_away_outlasts_a_reload(read, small, keys):
    text = "one = 'a line that stays where it is'\ntwo = 'a line that goes'"
    with read(small) as reader:
        reader.clear("base")
        reader.page.keyboard.type(text)
        for key in keys:
            reader.page.keyboard.press(key)
        reader.reload()
        assert reader.code("base") != text
        assert reader.earlier("base") == [text]


def test_corrections_are_not_listed_and_many_deletions_push_out_no_reset(read, small):
    with read(small) as reader:
        keys = reader.page.keyboard
        reader.write("base", "was_reset = 1")
        reader.press("base", "Reset this cell")
        reader.paste("base", "stays = 'a line that is longer than the others'\nxx")
        keys.press("Backspace")
        assert reader.earlier("base") == ["was_reset = 1"]
        reader.edit("base")
        for number in range(35):
            keys.press("Shift+Home")
            keys.insert_text(f"{number} + 12345678 + {number}")
        texts = reader.earlier("base")
        assert len(texts) == 31
        assert texts[0].endswith("+ 33") and texts[-1] == "was_reset = 1"


def test_a_reset_in_one_tab_and_typing_in_another_both_survive(read, small):
    with read(small) as first:
        first.write("base", "from_a = 1")
        second = first.second_tab()
        first.press("base", "Reset this cell")
        expect(second.cell("base").get_by_role("textbox")).to_contain_text("print")
        second.write("base", "from_b = 2")
        expect(first.cell("base").get_by_role("textbox")).to_have_text("from_b = 2")
        assert first.cell("base").get_by_role("button", name="Undo the reset").count() == 0
        bring_back(first, "base", "from_a = 1")
        second.reload()
        assert (second.code("base"), second.earlier("base")) == ("from_a = 1", ["from_b = 2"])


def test_a_tab_that_has_missed_the_news_keeps_what_it_overwrites(read, small):
    with read(small) as asleep:
        asleep.page.evaluate("addEventListener('storage', e => e.stopImmediatePropagation())")
        asleep.write("base", "base = 3")
        awake = asleep.second_tab()
        awake.write("base", "base = 4")
        asleep.page.wait_for_function("Object.values(localStorage).join().includes('base = 4')")
        asleep.page.keyboard.type("0")
        asleep.reload()
        assert asleep.code("base") == "base = 30"
        assert "base = 4" in asleep.earlier("base")


def test_version_1_opens_whole_and_other_entries_are_left_alone(read, small):
    with read(small) as reader:
        store = """text => Object.entries(JSON.parse(text)).forEach(
          ([name, entry]) => localStorage.setItem(name, JSON.stringify(entry)))"""
        reader.page.evaluate(store, VERSION_1)
        reader.reload()
        assert reader.code("later") == "drafted = 3"
        assert reader.earlier("base") == ["partial = 2", "whole = '<b>θ</b>'"]
        reader.page.get_by_role("button", name="cells that are gone").click()
        reader.page.get_by_role("button", name="Bring back").first.click()
        reader.reload()
        own = [cell for cell in reader.download().cells if cell.source.startswith("My own")]
        assert [list(cell.attachments) for cell in own] == [["a.png"]]
        assert "future" in reader.page.evaluate("localStorage['notes-lib:text:/book/small:5']")
