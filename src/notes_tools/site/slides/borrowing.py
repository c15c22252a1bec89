"""Take statements, figures, explorers and quizzes from the chapters' pages, by their addresses."""

import copy
import difflib
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, SoupStrainer, Tag

# What a deck may borrow: the boxes and displays with an id such as lemma-6-1.
LENT = SoupStrainer(["div", "figure"], id=re.compile(r"^[a-z-]+(-\d+)+$"))
LEFT_OUT = ".headerlink, .figure-downloads, .sd-dropdown, p:has(> a.checked)"
NAMES = ("id", "name", "aria-labelledby")  # the attributes that must differ between two copies


class Chapters:
    """The parts of the built chapters that a deck may borrow, by their addresses."""

    def __init__(self, site: Path, pages: Iterable[str]) -> None:
        self.homes: dict[str, tuple[str, Tag]] = {}
        for page in pages:
            text = (site / f"{page}.html").read_text(encoding="utf-8")
            article = text[text.find("<article") :]
            parts = BeautifulSoup(article, "html.parser", parse_only=LENT)
            for tag in parts.find_all(True, recursive=False):
                self.homes[f"#{tag['id']}"] = (page, tag)
        self.loans = 0

    def borrow(self, address: str) -> Tag:
        """Copy the part at an address such as #figure-6-2, or raise LookupError.

        The copy works in a page of the folder of decks, beside any other copy.
        """
        if address not in self.homes:
            near = difflib.get_close_matches(address, self.homes)
            hint = f"The nearest are {', '.join(near)}" if near else "One looks like #figure-6-2"
            raise LookupError(f"no chapter has the address {address}. {hint}")
        page, home = self.homes[address]
        part = copy.copy(home)
        for unwanted in part.select(LEFT_OUT):
            unwanted.extract()
        self.loans += 1
        for answer in part.select(".quiz > details"):
            answer["name"] = "answers"  # one is open at a time, so that the slide holds it
        for tag in [part, *part.find_all(True)]:
            for name in tag.attrs.keys() & NAMES:
                tag[name] = f"{tag[name]}-{self.loans}"
            for name in tag.attrs.keys() & ("href", "src"):
                tag[name] = _from_deck(page, str(tag[name]))
        return part


def _from_deck(page: str, link: str) -> str:
    """Rewrite a link on a chapter's page so that it leads to the same place from a deck."""
    if urlsplit(link).scheme:
        return link
    if link.startswith("#"):
        return f"../{page}.html{link}"
    return posixpath.normpath(posixpath.join("..", posixpath.dirname(page), link))
