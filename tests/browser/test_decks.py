"""Every deck, in Chromium. Each is opened once, and its tests share the tab."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

DECKS = sorted(file.stem for file in (Path(__file__).parents[2] / "book/slides").glob("*.md"))
SCREEN = {"width": 1280, "height": 720}

# What is visible outside the room between the heading and the footer, or on top of a picture.
MISPLACED = """() => {
    const slide = Reveal.getCurrentSlide().querySelector(".slide");
    const [heading, footer] = ["h2", "footer"]
        .map(s => slide.querySelector(s).getBoundingClientRect());
    const shown = selector => [...slide.querySelectorAll(selector)]
        .filter(part => part.checkVisibility({visibilityProperty: true}));
    const pictures = shown("img").map(image => image.getBoundingClientRect());
    const meets = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return shown(".stage :is(p, li, table, summary, figcaption, label, input, img, mjx-math)")
        .filter(part => {
            const box = part.getBoundingClientRect();
            return box.top < heading.bottom || box.bottom > footer.top || footer.bottom > 720
                || box.left < 0 || box.right > 1240
                || (!part.matches("img") && pictures.some(picture => meets(picture, box)));
        })
        .map(part => `${slide.querySelector("h2").textContent}: ${part.outerHTML.slice(0, 60)}`);
}"""
WALK = f"""async () => {{
    const misplaced = {MISPLACED}, found = [], seen = new Set();
    const look = async () => {{
        const images = [...Reveal.getCurrentSlide().querySelectorAll("img")];
        await Promise.all(images.filter(i => i.checkVisibility()).map(i => i.decode()));
        found.push(...misplaced());
    }};
    Reveal.slide(0, 0, -1);
    for (let more = true; more; Reveal.next()) {{
        const slide = Reveal.getCurrentSlide();
        await look();
        for (const answer of slide.querySelectorAll("details")) {{
            answer.open = true;
            await look();
            answer.open = false;
        }}
        const frames = [...slide.querySelectorAll(".frame")];
        for (const frame of frames) {{
            frames.forEach(other => (other.hidden = other !== frame));
            await look();
        }}
        seen.add(slide);
        more = !Reveal.isLastSlide() || Reveal.availableFragments().next;
    }}
    return {{found: [...new Set(found)], slides: seen.size}};
}}"""
# axe skips what is hidden, so all slides are laid out one below another, with every step shown.
SPREAD_OUT = """() => {
    for (const slide of document.querySelectorAll(".slides > section")) {
        const copy = slide.querySelector(".slide").cloneNode(true);
        copy.querySelectorAll(".fragment").forEach(step => step.classList.remove("fragment"));
        copy.querySelectorAll("mjx-math, .frame[hidden]").forEach(part => part.remove());
        copy.querySelectorAll("details").forEach(d => { d.name = ""; d.open = true; });
        slide.replaceChildren();
        document.querySelector("main").append(copy);
    }
    for (const part of document.querySelectorAll("html, body, main")) {
        Object.assign(part.style, {height: "auto", overflow: "visible"});
    }
    document.querySelector(".slides").remove();
}"""


@pytest.fixture(scope="module")
def present(visit, address):
    @contextmanager
    def open_deck(name, home=address, **options):
        with visit(f"{home}slides/{name}.html", viewport=SCREEN, **options) as page:
            page.wait_for_selector(".reveal.ready")
            yield page
            assert page.problems == []

    return open_deck


def go_to(page, selector):
    slide = page.locator(".slides > section").filter(has=page.locator(selector)).first
    slide.evaluate("slide => Reveal.slide(Reveal.getIndices(slide).h)")
    return slide


def place(page):
    return page.evaluate("Reveal.getIndices().h")


def serious(page, **options):
    options |= {"resultTypes": ["violations"], "preload": False}
    return [
        (violation["id"], node["html"][:200])
        for violation in Axe().run(page, options=options).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]


@pytest.mark.parametrize("name", DECKS)
@pytest.mark.sample("06-composition")
def test_every_step_of_every_slide_is_typeset_and_fits(present, name):
    with present(name) as page:
        assert page.locator("mjx-merror, merror").all_text_contents() == []
        assert page.locator(".math:not(:has(math))").all_text_contents() == []
        assert "$" not in page.locator("main").text_content()
        assert page.evaluate(WALK) == {"found": [], "slides": page.locator(".slide").count()}


def test_the_check_sees_a_slide_that_is_too_full(present):
    with present("03-transformer") as page:
        page.locator(".words p").first.evaluate("p => (p.textContent = 'word '.repeat(400))")
        assert page.evaluate(MISPLACED)


# Between them these have every kind of slide, control and box.
@pytest.mark.parametrize("name", ["seminar", "10-how-large"])
@pytest.mark.sample("seminar")
def test_axe_finds_nothing_serious_in_either_theme(present, name):
    with present(name) as page:
        go_to(page, ".explorer")
        assert serious(page) == []
        page.evaluate(SPREAD_OUT)
        assert serious(page) == []
        page.emulate_media(color_scheme="dark")
        page.wait_for_selector("html[data-theme=dark]")
        assert serious(page, runOnly=["color-contrast", "link-in-text-block"]) == []


def test_a_lecture_can_be_given_by_keyboard_from_a_folder(present, site):
    with present("06-composition", home=site.as_uri() + "/") as page:
        press = page.keyboard.press
        step = page.locator(".opening .fragment")
        assert not step.is_visible()
        press("ArrowRight")
        assert step.is_visible()

        slide = go_to(page, ".quiz")
        here = place(page)
        press("Tab")
        press("Space")
        assert slide.locator("details[open]").count() == 1 and place(page) == here
        press("PageDown")
        assert place(page) == here + 1

        slide = go_to(page, ".explorer")
        here = place(page)
        press("Tab")
        press("ArrowRight")
        assert "Comp requires 100" in slide.locator(".frame:visible").inner_text()
        assert place(page) == here
        press("Escape")
        press("ArrowRight")
        assert place(page) == here + 1 and not page.evaluate("Reveal.isOverview()")

        press("t")
        assert page.locator("html").get_attribute("data-theme") == "dark"


def test_the_speaker_sees_the_notes_with_their_maths(present):
    with present("01-recurrence") as page:
        go_to(page, ".notes math")
        with page.expect_popup() as opened:
            page.keyboard.press("s")
        notes = opened.value.locator(".speaker-controls-notes .value")
        notes.locator("math").first.wait_for()
        assert "embedding of token" in notes.inner_text()


def test_the_book_leads_to_the_decks_and_loads_nothing_of_them(visit, address):
    with visit(f"{address}book/index.html", viewport=SCREEN) as page:
        assert [r.url for r in page.fetched if "/slides/" in r.url] == []
        page.goto(page.get_by_role("link", name="Slides").first.evaluate("link => link.href"))
        assert page.locator("li a").count() == len(DECKS) and serious(page) == []
