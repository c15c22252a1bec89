"""Read a deck's source: Markdown, in which each heading of the second level starts a slide."""

import html
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import BeautifulSoup, NavigableString, Tag
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

PAUSE = ". . ."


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
        line = block.get("data-line")
        return ValueError(f"{self.source}{f', line {line}' if line else ''}: {message}")


def read_deck(source: Path, text: str) -> Deck:
    blocks = _blocks(text)
    if not blocks or blocks[0].name != "h1":
        raise ValueError(f"{source}: a deck starts with its title, as in '# A seminar'")
    deck = Deck(source, blocks[0].text, "", [])
    is_step = False
    for block in blocks[1:]:
        if block.name == "h1":
            raise deck.fault(block, "a deck has one title; a slide starts with '## '")
        if block.name == "h2":
            deck.slides.append(Slide(block))
            is_step = False
        elif not deck.slides:
            if deck.footer or block.name != "p" or block.find(True):
                raise deck.fault(block, "only a footer of plain text comes before the first slide")
            deck.footer = block.text
        elif block.img and (block.name != "p" or len(block("img")) > 1 or block.text.strip()):
            raise deck.fault(block, f"![]({block.img['src']}) needs a paragraph to itself")
        elif block.name == "blockquote":
            deck.slides[-1].notes += block.find_all(True, recursive=False)
        elif block.text == PAUSE:
            is_step = True
        elif PAUSE in block.text.splitlines():
            raise deck.fault(block, f"'{PAUSE}' needs an empty line before and after it")
        else:
            for step in block("li", recursive=False) if block.name == "ol" else [block] * is_step:
                add_class(step, "fragment")
            deck.slides[-1].blocks.append(block)
    if not deck.slides:
        raise ValueError(f"{source} has no slide; a slide starts with '## '")
    return deck


def add_class(tag: Tag, name: str) -> None:
    tag["class"] = " ".join(filter(None, [*tag.get_attribute_list("class"), name]))


def _blocks(text: str) -> list[Tag]:
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True})
    markdown.enable(["table", "smartquotes"])
    markdown.use(dollarmath_plugin, double_inline=True, renderer=_formula)
    tokens = markdown.parse(text)
    for token in tokens:
        if token.level == 0 and token.map:
            token.attrSet("data-line", token.map[0] + 1)
    page = BeautifulSoup(markdown.renderer.render(tokens, markdown.options, {}), "html.parser")
    for formula in page.select("span.math"):
        after = formula.next_sibling
        if isinstance(after, NavigableString) and after.startswith(tuple(".,;:?)")):
            formula.wrap(page.new_tag("span", attrs={"class": "unbroken"})).append(after[0])
            after.replace_with(after[1:])
    return page.find_all(True, recursive=False)


def _formula(tex: str, options: dict[str, bool]) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(html.escape(tex))
