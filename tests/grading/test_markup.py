import pytest

from notes_tools.grading.reports.markup import render


@pytest.mark.parametrize("latex", [r"\frac{1}{", r"\def\a{\a\a}\a", "x^1^2", "{" * 4000])
def test_maths_that_cannot_be_set_is_shown_as_typed(latex):
    assert f"<code>{latex}</code>" in render(f"${latex}$")


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)>",
        r"$\text{<img src=x>}$",
        r"$\text{&lt;img src=x&gt;}$",
        r"$\href{javascript:alert(1)}{x}$",
        "[x](javascript:alert(1))",
        "![x](http://127.0.0.1:9/x.png)",
    ],
)
def test_nothing_typed_becomes_a_tag_or_a_request(text):
    assert "<img" not in render(text)
    assert "href=" not in render(text)


def test_comparisons_survive_in_maths():
    assert "<mi>a</mi><mo>&lt;</mo><mi>b</mi>" in render("$a< b$")


def test_script_and_blackboard_letters_are_letters_of_their_own():
    assert {"𝒩", "ℝ"} <= set(render(r"$\mathcal N \colon \mathbb R$"))


def test_a_directive_is_a_box_without_its_marks():
    page = render("::::{admonition} Hint\n:class: dropdown\n:::{note}\nTry $n$.\n:::\n::::")
    assert page.count("<aside>") == 2 and "<mi>n</mi>" in page
    assert ":::" not in page and "dropdown" not in page


def test_prices_are_no_maths():
    assert "$5 &amp; $6" in render("It costs $5 & $6")
    assert "<mi>n</mi>" in render("Treat odd $n$.")
