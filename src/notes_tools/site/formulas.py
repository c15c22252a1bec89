"""Set maths wherever Jupyter sets it.

Jupyter finds the formulas first, and reads the rest as Markdown. MyST reads the Markdown first, so
to it a line `+ b` inside a formula starts a list. Its options cannot change that, so we put each
formula in a form that it knows.
"""

import re

from notes_tools.site import markdown

# One step through inline maths: an escape, or a character that is no $ and ends no paragraph.
_IN_PARAGRAPH = r"(?:\\[^\n]|[^$\n]|\n(?![ >]*\n))"
FORMULA = re.compile(
    r"\$\$(?P<display>(?:\\.|[^\\])+?)\$\$"  # $$a$$
    r"|(?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.*?\\end\{(?P=name)\})"  # \begin{x}a\end{x}
    r"|\\\\\[(?P<bracketed>.+?)\\\\\]"  # \\[a\\]
    r"|\\\\\((?P<parenthesised>.+?)\\\\\)"  # \\(a\\)
    r"|(?P<unclosed>\$\$|\\begin\{[a-zA-Z]+\*?\})"  # a display that never ends
    rf"|\$(?P<inline>(?>{_IN_PARAGRAPH})+)\$"  # $a$
    r"|\\[$\\]|<!--.*?-->",  # no formula, and matched so that none starts inside it
    re.DOTALL,
)
# These open a display by themselves, so they must not be put inside another.
WHOLE_DISPLAY = re.compile(
    r"\s*\\begin\{(?:equation|multline|gather|align(?:at)?|flalign|eqnarray)\*?\}"
)
_TABLE_RULE = re.compile(r"(?m)^(?=.*\|)(?=.*-)[ >|:-]+$")  # the line |---|:-:| of a table
_BLANK_LINE = re.compile(r"\n[ >]*\n")
# The end of a text after which a block may start: nothing at all, or else a line that is empty,
# a heading, a fence, an option or a comment. Here and above, > is the margin of a quotation.
_AFTER_A_BLOCK = re.compile(r"(?:\A|(?:\A|\n)(?:[ >]*|[ >]*(?::|#|```|<!--)[^\n]*)\n)[ >]*\Z")
_ENDS_ITS_LINE = re.compile(r" *(?:\([^()\s]+\) *)?(?:\n|\Z)")  # perhaps with a (label)
_TEX_COMMENT = re.compile(r"(?<!\\)%[^\n]*")
_LOOK_BACK = 2000  # characters that are searched for the end of a block; more would be slow
_QUOTED_LENGTH = 30  # characters of a formula that a message quotes


def as_myst(text: str) -> str:
    r"""The text, with each formula where MyST will find it.

    >>> print(as_myst("So\n$$\na\n+ b\n$$\nand \\\\(c\\\\)."))
    So
    $$a + b$$
    and $c$.
    """
    return markdown.rewritten(FORMULA, _for_myst, text)


def tex_of(formula: re.Match[str]) -> str:
    """What stands between a formula's marks. It is empty if the match is no formula."""
    kinds = ("display", "environment", "bracketed", "parenthesised", "inline")
    return next((formula[kind] for kind in kinds if formula[kind]), "")


def is_inline(formula: re.Match[str]) -> bool:
    return bool(formula["inline"] or formula["parenthesised"])


def _for_myst(formula: re.Match[str]) -> str:
    """Rewrite one match of FORMULA on one line and between dollars, unless MyST needs no help."""
    before = formula.string[: formula.start()]
    after = formula.string[formula.end() :]
    if _is_block_of_its_own(formula, before, after):
        return formula[0]
    _refuse_unclosed(formula, after)
    tex = tex_of(formula)
    is_two_prices = formula["inline"] and tex.endswith(" ") and after[:1].isdigit()  # $5 or $6
    if not tex or is_two_prices:
        return formula[0]
    line_before = before.rpartition("\n")[2]
    tex = _on_one_line(tex, is_quoted=line_before.lstrip().startswith(">"))
    if _is_in_table(before, after):  # where a bar would end the cell
        tex = tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    if is_inline(formula):
        return f"${tex}$"
    # MyST takes a line that starts and ends with $$ for one formula.
    line_after = after.partition("\n")[0]
    is_first_of_two = not line_before.strip(" >") and "$$" in line_after
    if is_first_of_two:
        return f"$${tex}$$\n{line_before}"
    return f"$${tex}$$"


def _is_block_of_its_own(formula: re.Match[str], before: str, after: str) -> bool:
    """Is this a display that stands apart from the text around it, so that MyST finds it?"""
    is_amsmath = formula["environment"] and WHOLE_DISPLAY.match(formula["environment"])
    if not (formula["display"] or is_amsmath):
        return False
    return bool(_AFTER_A_BLOCK.search(before[-_LOOK_BACK:]) and _ENDS_ITS_LINE.match(after))


def _refuse_unclosed(formula: re.Match[str], after: str) -> None:
    """Raise ValueError if a display does not end in the paragraph where it starts."""
    spans_paragraphs = formula["display"] and _BLANK_LINE.search(formula["display"])
    if formula["unclosed"] or spans_paragraphs:
        start = (formula[0] + after)[:_QUOTED_LENGTH].split()
        raise ValueError(
            f"the formula `{' '.join(start)}` is not closed in its paragraph. "
            "Close it, and leave no empty line in it. A dollar sign is written \\$"
        )


def _is_in_table(before: str, after: str) -> bool:
    """Is the paragraph in which these two texts meet a table?"""
    paragraph = before.rpartition("\n\n")[2] + after.partition("\n\n")[0]
    return bool(_TABLE_RULE.search(paragraph))


def _on_one_line(tex: str, is_quoted: bool) -> str:
    """Join a formula's lines, without its comments or the > that starts a quotation's lines."""
    if "\n" not in tex:
        return tex
    if is_quoted:
        tex = re.sub(r"\n[ >]*>", "\n", tex)
    return " ".join(_TEX_COMMENT.sub("", tex).split())
