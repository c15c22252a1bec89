"""The markup of captions and quizzes: $maths$, `code`, and otherwise plain text."""

import html
import re
from collections.abc import Iterator

# As in Pandoc, maths has no space just inside its dollars, so "$5 or $6" is text.
_MARKED = re.compile(r"`(?P<code>[^`]+)`|(?<!\\)\$(?P<maths>[^$\s](?:[^$]*[^$\s])?)\$")


def checked(text: object, name: str) -> str:
    """Check that there is some text, and put it on one line."""
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"{name} must be some text, not {text!r}")
    return " ".join(text.split())


def pieces(text: str) -> Iterator[tuple[str, str]]:
    """Cut text into pairs (kind, content), where kind is "text", "maths" or "code"."""
    done = 0
    for match in _MARKED.finditer(text):
        yield "text", text[done : match.start()].replace(r"\$", "$")
        kind = "code" if match["code"] else "maths"
        yield kind, match[kind]
        done = match.end()
    yield "text", text[done:].replace(r"\$", "$")


def as_html(text: str) -> str:
    """HTML for a notebook, whose MathJax typesets what stands between dollars."""
    wrappers = {"text": "{}", "maths": "${}$", "code": "<code>{}</code>"}
    parts = []
    for kind, content in pieces(text):
        escaped = html.escape(content, quote=False)
        if kind == "text":
            escaped = escaped.replace("$", "<span>$</span>")  # MathJax pairs no dollars across tags
        parts.append(wrappers[kind].format(escaped))
    return "".join(parts)


def as_plain(text: str) -> str:
    """The text without its marks, for an alt attribute."""
    return "".join(content for _, content in pieces(text))
