"""The marker's page, read as a table."""

import pytest
from bs4 import BeautifulSoup

pytestmark = pytest.mark.usefixtures("in_process")


def table_under(heading, out):
    page = BeautifulSoup((out / "summary.html").read_text(), "html.parser")
    rows = page.find("h2", string=heading).find_next_sibling().find_all("tr")
    return [[" ".join(field.text.split()) for field in row] for row in rows]


def test_it_says_who_needs_marking_and_one_option_gives_the_untouched_zero(tiny, tmp_path):
    files = {
        "ada.ipynb": tiny.solved("ada", p3_proof="Mine", p1_answer="def double(:"),
        "bob.ipynb": tiny.solved("bob"),
        "cy/tiny.ipynb": tiny.solved("cy"),
        "cy/proof.pdf": b"%PDF",
        "dee.ipynb": tiny.solved("dee"),
    }
    folder, out = tiny.write(tmp_path / "in", files), tmp_path / "out"
    tiny.grade(folder, out)
    assert table_under("Still to mark", out)[1:] == [
        ["ada", "Problem 3", "", ""],
        ["bob", "", "", "Problem 3"],
        ["cy", "", "Problem 3", ""],
        ["dee", "", "", "Problem 3"],
    ]
    assert ["ada", "Problem 1 has a syntax error"] in table_under("Notes", out)
    tiny.mark(out, "dee", 2)  # the marker found it in a comment
    tiny.grade(folder, out, "--zero-untouched")
    tiny.grade(folder, out, "--force")
    assert table_under("Points", out) == [
        ["Student", "Problem 1", "Problem 2", "Problem 3", "Total", "Status"],
        ["Out of", "2", "3", "4", "9", ""],
        ["ada", "0", "3", "to mark", "3 so far", "awaiting marks"],
        ["bob", "2", "3", "0", "5", "graded"],
        ["cy", "2", "3", "to mark", "5 so far", "awaiting marks"],
        ["dee", "2", "3", "2", "7", "graded"],
    ]
