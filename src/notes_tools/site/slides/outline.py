"""Read a deck's source: Markdown, in which each heading of the second level starts a slide."""

import html
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import BeautifulSoup, NavigableString, Tag
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

PAUSE = ". . ."  # a paragraph after which the slide's blocks appear one at a time
CLOSING_MARKS = tuple(".,;:?)")


@dataclass
class Slide:
    heading: Tag
    blocks: list[Tag] = field(default_factory=list)
    notes: list[Tag] = field(default_factory=list)


@dataclass
class Deck:
    source: Path
    title: str
    footer: str
    slides: list[Slide]

    def fault(self, block: Tag, message: str) -> ValueError:
        """Make an error that names the deck's file, and the block's line if that is known."""
        line = block.get("data-line")
        place = f"{self.source}, line {line}" if line else self.source
        return ValueError(f"{place}: {message}")


def read_deck(source: Path, text: str) -> Deck:
    """Divide a deck's Markdown into its title, footer and slides, or raise ValueError."""
    blocks = _blocks(text)
    if not blocks or blocks[0].name != "h1":
        raise ValueError(f"{source}: a deck starts with its title, as in '# A seminar'")
    deck = Deck(source, title=blocks[0].text, footer="", slides=[])
    has_paused = False
    for block in blocks[1:]:
        if block.name == "h1":
            raise deck.fault(block, "a deck has one title; a slide starts with '## '")
        if block.name == "h2":
            deck.slides.append(Slide(block))
            has_paused = False
        elif not deck.slides:
            if deck.footer or not _is_plain_paragraph(block):
                raise deck.fault(block, "only a footer of plain text comes before the first slide")
            deck.footer = block.text
        elif block.img and not _is_lone_picture(block):
            raise deck.fault(block, f"![]({block.img['src']}) needs a paragraph to itself")
        elif block.name == "blockquote":
            deck.slides[-1].notes += block.find_all(True, recursive=False)
        elif block.text == PAUSE:
            has_paused = True
        elif PAUSE in block.text.splitlines():
            raise deck.fault(block, f"'{PAUSE}' needs an empty line before and after it")
        else:
            _mark_steps(block, has_paused)
            deck.slides[-1].blocks.append(block)
    if not deck.slides:
        raise ValueError(f"{source} has no slide; a slide starts with '## '")
    return deck


def _is_plain_paragraph(block: Tag) -> bool:
    """Is the block a paragraph with no markup inside it?"""
    return block.name == "p" and not block.find(True)


def _is_lone_picture(block: Tag) -> bool:
    """Is the block a paragraph with one picture and no words?"""
    return block.name == "p" and len(block.find_all("img")) == 1 and not block.text.strip()


def _mark_steps(block: Tag, has_paused: bool) -> None:
    """Mark what appears in steps: each item of a numbered list, or any block after a pause."""
    if block.name == "ol":
        for item in block.find_all("li", recursive=False):
            add_class(item, "fragment")
    elif has_paused:
        add_class(block, "fragment")


def add_class(tag: Tag, name: str) -> None:
    tag["class"] = " ".join(filter(None, [*tag.get_attribute_list("class"), name]))


def _blocks(text: str) -> list[Tag]:
    """Turn Markdown into its top-level HTML elements, each with its line as `data-line`."""
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True})
    markdown.enable(["table", "smartquotes"])
    markdown.use(dollarmath_plugin, double_inline=True, renderer=_formula)
    tokens = markdown.parse(text)
    for token in tokens:
        if token.level == 0 and token.map:
            token.attrSet("data-line", token.map[0] + 1)
    page = BeautifulSoup(markdown.renderer.render(tokens, markdown.options, {}), "html.parser")
    _join_punctuation(page)
    return page.find_all(True, recursive=False)


def _join_punctuation(page: BeautifulSoup) -> None:
    """Keep each formula on one line with the punctuation mark that follows it."""
    for formula in page.select("span.math"):
        after = formula.next_sibling
        if isinstance(after, NavigableString) and after.startswith(CLOSING_MARKS):
            unbroken = formula.wrap(page.new_tag("span", attrs={"class": "unbroken"}))
            unbroken.append(after[0])
            after.replace_with(after[1:])


def _formula(tex: str, options: dict[str, bool]) -> str:
    """Write a formula as HTML, between the marks that MathJax looks for."""
    escaped = html.escape(tex)
    return rf"\[{escaped}\]" if options["display_mode"] else rf"\({escaped}\)"
