"""Every page of the built book, in Chromium. Each is opened once, and its tests share the tab."""

import gzip
import itertools
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from sphinx_external_toc.parsing import parse_toc_yaml

PAGES = list(parse_toc_yaml(Path(__file__).parents[2] / "_toc.yml")) + ["genindex"]
pytestmark = pytest.mark.sample("book/index", "04-model", "ps2")

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}

# With preload, axe fetches the style sheets again, some from the wrong folder.
AXE_OPTIONS = {"resultTypes": ["violations"], "preload": False}
# The insides of formulas are most of a page's elements.
AXE_CONTEXT = {"exclude": ["mjx-math"]}
# The rules whose verdict can change with the theme or the width.
BY_LOOKS = [
    "color-contrast",
    "link-in-text-block",
    "scrollable-region-focusable",
    "button-name",
    "link-name",
]

SETTLE = """async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}"""
PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll("pre, code, script, mjx-container").forEach(part => part.remove());
    return copy.textContent;
}"""
CUT_OFF = """() => [...document.querySelectorAll("article :not(mjx-container *, pre *)")]
    .filter(part => part.scrollWidth > part.clientWidth + 1 && part.clientWidth > 1)
    .filter(part => getComputedStyle(part).overflowX !== "visible")
    .map(part => ({
        text: part.textContent.slice(0, 80),
        marked: getComputedStyle(part, "::after").content.includes("scroll"),
    }))"""
RAW_MARKUP = re.compile(r".{0,30}(?:\$|\\[(\[a-zA-Z]|:::|`|\*\*|\]\(|\{admonition\}).{0,30}")


@pytest.fixture(scope="module", params=PAGES)
def tab(request, visit, address):
    with visit(f"{address}{request.param}.html", viewport=DESKTOP) as page:
        page.wait_for_load_state("networkidle")
        page.first_view = list(page.fetched)
        page.is_chapter = Path(request.param).name[:2].isdigit()
        yield page


@pytest.fixture
def page(tab):
    """The tab, with everything folded."""
    unfold(tab, False)
    yield tab
    assert tab.problems == []


def unfold(page, is_open=True):
    page.locator("article details").evaluate_all(
        "(all, x) => all.forEach(d => d.open = x)", is_open
    )
    page.evaluate(SETTLE)


def test_the_first_view_is_light_and_loads_no_hidden_frame(page):
    assert all(response.ok for response in page.first_view)
    assert sum(len(gzip.compress(response.body(), 6)) for response in page.first_view) < 1_500_000
    pictures = [response for response in page.first_view if "/_images/" in response.url]
    assert len(pictures) <= page.locator("article img:visible").count()


def test_all_maths_and_markup_is_rendered(page):
    assert page.locator("mjx-merror").all_text_contents() == []
    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    assert RAW_MARKUP.findall(page.locator("article").evaluate(PROSE)) == []


def test_the_keyboard_reaches_every_frame_of_every_explorer(page):
    explorers = page.locator(".explorer").all()
    assert explorers or not page.is_chapter
    for explorer in explorers:
        controls = explorer.locator(".control").all()
        sizes = [control.locator(".reading > span, [type=radio]").count() for control in controls]
        frames = explorer.locator(".frame")
        assert len(list(itertools.product(*map(range, sizes)))) == frames.count() > 1
        for frame, position in enumerate(itertools.product(*map(range, sizes))):
            for control, index in zip(controls, position, strict=True):
                move_by_keyboard(page, control, index)
            shown = frames.evaluate_all(
                "all => all.flatMap((f, i) => f.checkVisibility() ? i : [])"
            )
            assert shown == [frame]
        images = explorer.locator("img")
        images.evaluate_all("all => Promise.all(all.map(image => image.decode()))")
        assert len(set(images.evaluate_all("all => all.map(image => image.src)"))) > 1


def move_by_keyboard(page, control, index):
    field = control.locator("[type=range], :checked")
    steps = index - field.evaluate("input => { input.focus(); return Number(input.value) }")
    for _ in range(abs(steps)):
        page.keyboard.press("ArrowRight" if steps > 0 else "ArrowLeft")


def test_the_keyboard_answers_every_quiz(page):
    quizzes = page.locator(".quiz").all()
    assert quizzes or not page.is_chapter
    for quiz in quizzes:
        verdicts = []
        quiz.locator("summary").first.focus()
        for explanation in quiz.locator("details > p").all():
            assert not explanation.is_visible()
            page.keyboard.press("Enter")
            assert explanation.is_visible()
            verdicts.append(explanation.locator("strong").inner_text())
            page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        assert verdicts.count("Right.") == 1 and "Not quite." in verdicts


def test_a_laptop_cuts_nothing_off(page):
    unfold(page)
    assert [part["text"] for part in page.evaluate(CUT_OFF)] == []
    assert page.locator("article .scrolls").all_text_contents() == []


def test_a_phone_does_not_scroll_sideways_and_marks_what_does(page):
    page.set_viewport_size(PHONE)
    unfold(page)
    # The theme clips what sticks out of the article, so look at the article as well.
    overflow = page.locator("html, article").evaluate_all(
        "all => all.map(part => part.scrollWidth - part.clientWidth)"
    )
    unmarked = [part["text"] for part in page.evaluate(CUT_OFF) if not part["marked"]]
    page.set_viewport_size(DESKTOP)
    assert overflow == [0, 0] and unmarked == []


def test_no_punctuation_can_wrap_away_from_its_formula(page):
    after = page.locator("article span.math:not(.unbroken > *)").evaluate_all(
        "all => all.map(formula => formula.nextSibling?.nodeValue ?? '')"
    )
    assert [text for text in after if text.startswith(tuple(".,;:?)"))] == []


@pytest.mark.parametrize(
    "theme, viewport, rules",
    [("light", DESKTOP, {}), ("dark", PHONE, {"runOnly": BY_LOOKS})],
    ids=["light", "dark"],
)
def test_axe_finds_nothing_serious(page, theme, viewport, rules):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size(viewport)
    page.wait_for_selector(f"html[data-theme={theme}]")
    unfold(page)
    page.evaluate("document.getAnimations().forEach(animation => animation.finish())")
    violations = Axe().run(page, AXE_CONTEXT, AXE_OPTIONS | rules).response["violations"]
    page.set_viewport_size(DESKTOP)
    assert [
        (violation["id"], node["html"][:200], node["failureSummary"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ] == []
