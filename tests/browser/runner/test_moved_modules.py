"""Code that was stored in version 1 imports modules that have since moved. It still runs."""

import json
import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from notes_tools.site.runner import drawing_wheels

CAN_DRAW = os.environ[drawing_wheels.VARIABLE] != drawing_wheels.NONE
# What the released site stored: edited imports, and a changed drawing. Never change this file.
VERSION_1 = Path(__file__).with_name("chapter-6-version-1.json").read_text(encoding="utf-8")
IMPORTS, DRAWING = json.loads(VERSION_1)["cells"]
OLD_LINE = "from notes_lib.display.figures import sum2"


def put(reader, key, text):
    reader.page.evaluate("([key, text]) => localStorage.setItem(key, text)", [key, text])


def test_a_chapter_with_stored_edits_runs(read, address):
    with read(f"{address}book/06-composition.html") as reader:
        key = f"notes-lib:edits:{urlsplit(address).path}book/06-composition"
        put(reader, key, VERSION_1)
        reader.reload()
        reader.run(DRAWING)
        if CAN_DRAW:
            assert reader.wait(DRAWING) == "Done.", reader.output(DRAWING)
        else:  # its imports have worked, and it has begun to draw
            assert "needs an answer from Matplotlib" in reader.output(DRAWING)
        assert reader.output(IMPORTS) == "un chat voit un chien 10"
        downloaded = "\n".join(cell.source for cell in reader.download().cells)
        assert '"My y"' in downloaded and "# mine" in downloaded
        assert "notes_lib.display.figures" not in downloaded

        # What is stored from now on is version 2, and is left as it was typed.
        reader.paste(IMPORTS, OLD_LINE)
        reader.reload()
        assert reader.code(IMPORTS) == OLD_LINE
        stored = json.loads(reader.page.evaluate("key => localStorage.getItem(key)", key))
        assert stored["version"] == 2
        assert "from figures import composition as module" in stored["cells"][DRAWING]["source"]


def test_earlier_texts_and_the_plain_field_get_the_new_names(read, small):
    edit = {"source": OLD_LINE, "original": "None", "type": "code"}
    text = {"version": 1, "time": 1, "kind": "whole", "key": "base", **edit}
    with read(small) as reader:
        put(
            reader,
            "notes-lib:edits:/book/small",
            json.dumps({"version": 1, "cells": {"spare": edit}}),
        )
        put(reader, "notes-lib:text:/book/small:1", json.dumps(text))
        with reader.failing_editor():
            reader.page.reload()
            field = reader.cell("spare").locator("textarea")
            assert field.input_value() == "from figures import sum2"
        reader.reload()
        assert reader.earlier("base") == ["from figures import sum2"]


CASES = {
    "from notes_lib.display.labels import bits": "from figures.labels import bits",
    "import notes_lib.bounds.arrangement as a": "import figures.arrangement as a",
    "from notes_lib.bounds.verification.trees import t": (
        "from notes_lib.verification.trees import t"
    ),
    "if x:\n\tfrom notes_lib.bounds import vc, arrangement  # why": (
        "if x:\n\tfrom notes_lib.bounds import vc\n\tfrom figures import arrangement  # why"
    ),
    'as_word("1101", ["0", "1"])': 'as_word(list("1101"), ["0", "1"])',
    "from notes_lib.display import figures": "import figures",
    "from notes_lib.display import (show,\n quiz)": "from notes_lib.display import (show,\n quiz)",
    "my_notes_lib.display.figures, notes_lib.display.figures2": (
        "my_notes_lib.display.figures, notes_lib.display.figures2"
    ),
}


@pytest.mark.parametrize("kind", ["code", "markdown"])
def test_only_the_moved_names_change_and_only_in_code(read, small, kind):
    with read(small) as reader:
        migrate = (
            "([sources, type]) => sources.map((source) => notesMigrated({ source, type }).source)"
        )
        found = reader.page.evaluate(migrate, [list(CASES), kind])
    assert found == list(CASES.values() if kind == "code" else CASES)
