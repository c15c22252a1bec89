"""Rewrite a page's Markdown in place, and leave its code exactly as it is."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

# [words](address "title"), or with ! as its mark a picture. The words may hold maths and brackets.
LINK = re.compile(
    r"(?<![\\!])(?P<mark>!?)\[(?P<text>(?:\$[^$\n]*\$|\\.|[^\[\]\\]|\[[^\[\]]*\])*+)\]"
    r"\( *(?P<target><[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))+)(?: +\"[^\"\n]*\")? *\)"
)
# Where a picture's address stands: in ![words](address), or in <img src="address">.
PICTURE = re.compile(
    r"(?<!\\)(?P<before>!\[(?:[^\[\]]|\[[^\[\]]*\])*\]\( *)"
    r"(?P<target><[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))+)"
    r"|(?P<tag><img\b[^<>]*?\ssrc *= *)(?P<src>\"[^\"]*\"|'[^']*'|[^\s<>]+)",
    re.IGNORECASE,
)
# `code` or ``code``, within one paragraph.
_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\1(?!`)", re.DOTALL)
# What follows a fence that holds Markdown and not code, such as {admonition}.
_PROSE_DIRECTIVE = re.compile(r"\{(?!code|math|raw|eval-rst|literalinclude)[\w:-]+\}")
_OTHER_SITE = re.compile(r"[a-zA-Z][\w+.-]*:|//")  # starts an address, as https: and mailto: do
_SPECIAL = re.compile(r"[\\`*_\[\]<>${}#&~|]")  # the characters that Markdown may read as marks
_HIDDEN = "\0"


def rewritten(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    """Like `pattern.sub`, but no match starts or ends in code. A match may have code inside it."""
    pieces = []
    done = 0
    for found in matches(pattern, text):
        pieces += [text[done : found.start()], replace(found)]
        done = found.end()
    return "".join([*pieces, text[done:]])


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Like `pattern.finditer`, but no match starts or ends in code."""
    for masked in pattern.finditer(_masked(text)):
        if found := pattern.fullmatch(text, *masked.span()):
            yield found


def address_in(picture: re.Match[str]) -> str:
    """Return the address in a match of PICTURE, without its quotation marks or angle brackets."""
    return (picture["target"] or picture["src"]).strip("<>\"'")


def with_address(picture: re.Match[str], address: str) -> str:
    """Return the text of a match of PICTURE, with another address in it."""
    if picture["tag"]:
        return f'{picture["tag"]}"{address}"'
    return picture["before"] + address


def local_path(address: str, page: Path, root: Path) -> Path | None:
    """Where an address on a page leads, unless that is another site or the page itself."""
    address = address.strip("<>")
    if _OTHER_SITE.match(address):
        return None
    path = unquote(urlsplit(address).path)
    if path.startswith("/"):
        return root / path.lstrip("/")
    return page.parent / path if path else None


def escaped(text: str) -> str:
    """Markdown that shows the text as it is."""
    one_line = " ".join(text.split())
    return _SPECIAL.sub(r"\\\g<0>", one_line)


@lru_cache(maxsize=1)  # a text is searched for one pattern after another
def _masked(text: str) -> str:
    """Blank out a text's code, so that no pattern matches there. The length stays the same."""
    lines = text.split("\n")
    for number in _lines_of_code(text):
        lines[number] = _HIDDEN * len(lines[number])
    return _CODE_SPAN.sub(lambda span: _HIDDEN * len(span[0]), "\n".join(lines))


def _lines_of_code(text: str) -> Iterator[int]:
    """Yield the numbers, from 0, of the lines in blocks of code.

    Of a directive that holds prose, only its two fences count, and any code inside it.
    """
    for token in MarkdownIt().parse(text):
        if token.type not in ("fence", "code_block") or not token.map:
            continue
        start, end = token.map
        if _PROSE_DIRECTIVE.match(token.info):
            yield from (start, end - 1)
            yield from (start + 1 + number for number in _lines_of_code(token.content))
        else:
            yield from range(start, end)
