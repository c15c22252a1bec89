"""Every key reaches the cell, from the first click on, whether or not the editor has come."""

import string

import pytest
from playwright.sync_api import expect

# A list is of keys to press, and a string is typed.
KEYS = [
    ["ControlOrMeta+a"],
    "def f(x):  # half: (or so\nif x > 1/2:\nreturn [\nx // 4,\n]\nelse:\nx = '(:'\n\nyy",
    ["Backspace", "Backspace", "Backspace"],
    "return x",
    ["Home", "Tab", "Tab", "Shift+Tab", "Shift+Tab", "End", "Enter", "Shift+Tab"],
    "print(f(9), 'θ')",
    ["ArrowLeft", "ControlOrMeta+k"],
    ", 3 / 4",
]
TYPED = """def f(x):  # half: (or so
    if x > 1/2:
        return [
            x // 4,
        ]
    else:
        x = '(:'

    return x
print(f(9), 'θ', 3 / 4)"""


def play(reader, steps):
    for step in steps:
        if isinstance(step, str):
            reader.page.keyboard.type(step)
        else:
            for key in step:
                reader.page.keyboard.press(key)


@pytest.fixture
def problem_set(address):
    return f"{address}book/problem-sets/ps2.html"


@pytest.mark.parametrize("early", [0, 4, len(KEYS)], ids=["after", "around", "before"])
@pytest.mark.sample("around")
def test_the_same_keys_give_the_same_text_whenever_the_editor_comes(read, small, early):
    with read(small) as reader:
        with reader.slow_editor():
            reader.press("base", "Edit")
            play(reader, KEYS[:early])
        play(reader, KEYS[early:])
        assert reader.code("base") == TYPED


@pytest.mark.weekly
def test_shift_enter_before_the_editor_has_come_runs_the_cell(read, small):
    with read(small) as reader:
        with reader.slow_editor():
            reader.press("spare", "Edit")
            play(reader, [["ControlOrMeta+a"], "1/2 + 3//4", ["Shift+Enter"]])
        assert reader.wait("spare") == "Done."
        assert reader.output("spare") == "0.5"


def test_a_paste_and_a_word_that_is_being_composed_are_kept(read, small):
    with read(small, permissions=["clipboard-read", "clipboard-write"]) as reader:
        page, held = reader.page, []
        page.evaluate("navigator.clipboard.writeText('if 1:\\r\\n  x = ')")
        page.route("**/_runner/page-*.js", lambda route: held.append(route))
        reader.press("spare", "Edit")
        play(reader, [["ControlOrMeta+a", "ControlOrMeta+v"]])
        keyboard = page.context.new_cdp_session(page)
        composing = {"text": "にほ", "selectionStart": 2, "selectionEnd": 2}
        keyboard.send("Input.imeSetComposition", composing)
        held[0].continue_()
        page.wait_for_function("window.notesRunner")
        keyboard.send("Input.insertText", {"text": "日本"})
        reader.dock.wait_for()
        page.keyboard.type("/2")
        assert reader.code("spare") == "if 1:\n  x = 日本/2"


def test_without_the_editor_all_that_is_typed_outlasts_a_reload(read, problem_set):
    with read(problem_set) as reader:
        page = reader.page
        reader.write("p3-proof", "Stored before.")
        with reader.failing_editor():
            page.reload()
            proof = reader.cell("p3-proof").get_by_role("textbox")
            expect(proof).to_have_value("Stored before.")
            proof.press("ControlOrMeta+a")
            page.keyboard.type("A first try: 1/2.")
            play(reader, [["ControlOrMeta+a"], "A second."])
            page.get_by_label("Student id").press_sequentially("ab/123")
            expect(page.get_by_text("could not be loaded").first).to_be_visible()
            page.reload()
            expect(proof).to_have_value("A second.")
            expect(page.get_by_label("Student id")).to_have_value("ab/123")
        reader.reload()
        assert reader.code("student-id").startswith('STUDENT_ID = "ab/123"')
        assert reader.code("p3-proof") == "A second."
        assert sorted(reader.earlier("p3-proof")) == ["A first try: 1/2.", "Stored before."]


def test_no_shortcut_of_the_page_takes_a_key(read, problem_set):
    printable = string.ascii_letters + string.digits + " " + string.punctuation
    with read(problem_set) as reader:
        page = reader.page
        page.evaluate("DOCUMENTATION_OPTIONS.NAVIGATION_WITH_KEYS = true")
        moves = ["ArrowLeft", "ArrowRight", "Escape", "ControlOrMeta+k"]
        with reader.slow_editor():
            page.get_by_label("Student id").click()
            play(reader, [printable, moves, "/"])
            reader.press("p3-proof", "Write")
            play(reader, [printable, moves, "/\n", ["Tab"], "b", ["Home"], "a "])
        play(reader, [["End"], "\n", ["Shift+Tab"], printable, moves, "/"])
        assert page.get_by_label("Student id").input_value() == f"{printable}/"
        assert reader.code("p3-proof") == f"{printable}/\n    a b\n{printable}/"
        reader.clear("p1-answer")
        play(reader, [printable, moves, "/"])
        assert reader.code("p1-answer") == f"{printable}/"
        play(reader, [["Escape", "Tab"]])
        expect(reader.cell("p1-answer").get_by_role("button", name="Run")).to_be_focused()
        page.locator("h1").last.click()
        page.keyboard.press("ControlOrMeta+k")
        expect(page.locator("#pst-search-dialog")).to_be_visible()


def test_typing_follows_a_drag_a_click_on_a_line_number_and_a_reset(read, small):
    with read(small) as reader:
        word = reader.cell("base").locator(".cell_input").get_by_text("print")
        width = word.bounding_box()["width"]
        with reader.slow_editor():
            ends = {
                "source_position": {"x": 1, "y": 5},
                "target_position": {"x": width - 1, "y": 5},
            }
            word.drag_to(word, **ends)
            reader.page.keyboard.type("max")
        reader.page.locator("h1").last.click()
        reader.cell("base").locator(".cm-gutters").click()
        reader.page.keyboard.type(" ")
        assert reader.code("base") == "base = 2\nmax ('base', base)"
        reader.press("base", "Reset this cell")
        reader.page.keyboard.type("# ")
        assert reader.code("base") == "# base = 2\nprint('base', base)"


def test_write_leaves_exactly_its_text(read, small):
    text = '\nif x:\n  """\n    else:\n\t]  \n\n        )"""\n'
    with read(small) as reader:
        reader.write("base", text)
        assert reader.code("base") == text


def test_on_a_phone_wrapped_code_hangs_and_nothing_covers_it(read, problem_set):
    phone = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
    with read(problem_set, **phone) as reader:
        page = reader.page
        page.evaluate("scrollTo(0, 3000)")
        page.mouse.wheel(0, -200)
        expect(page.locator("#pst-back-to-top")).to_be_visible()
        reader.paste("p1-answer", "if x:\n        total = " + "one + " * 12 + "1")
        starts = (
            reader.cell("p1-answer")
            .locator(".cm-line")
            .last.evaluate("""line => {
          const rows = new Map();
          for (const word of line.querySelectorAll("span")) {
            const { top, left } = word.getBoundingClientRect();
            if (!rows.has(top)) rows.set(top, left);
          }
          return [...rows.values()];
        }""")
        )
        assert len(starts) > 2 and min(starts[1:]) > starts[0]
        page.keyboard.type("\n" * 30 + "x")
        page.wait_for_function(
            """() => getSelection().getRangeAt(0).getBoundingClientRect().bottom
          <= document.querySelector(".run-dock").getBoundingClientRect().top + 1""",
            timeout=30_000,
        )
        page.mouse.wheel(0, -200)
        assert not page.locator("#pst-back-to-top").is_visible()
