"""Set maths wherever Jupyter sets it.

Jupyter finds the formulas first, and reads the rest as Markdown. MyST reads the Markdown first, so
to it a line `+ b` inside a formula starts a list. Its options cannot change that, so we put each
formula in a form that it knows.
"""

import re

from notes_tools.site import markdown

_IN_PARAGRAPH = r"(?:\\[^\n]|[^$\n]|\n(?![ >]*\n))"
FORMULA = re.compile(
    r"\$\$(?P<display>(?:\\.|[^\\])+?)\$\$"
    r"|(?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.*?\\end\{(?P=name)\})"
    r"|\\\\\[(?P<bracketed>.+?)\\\\\]"
    r"|\\\\\((?P<parenthesised>.+?)\\\\\)"
    r"|(?P<unclosed>\$\$|\\begin\{[a-zA-Z]+\*?\})"
    rf"|\$(?P<inline>(?>{_IN_PARAGRAPH})+)\$"
    r"|\\[$\\]|<!--.*?-->",  # no formula, and matched so that none starts inside it
    re.DOTALL,
)
# These open a display by themselves, so they must not be put inside another.
WHOLE_DISPLAY = re.compile(
    r"\s*\\begin\{(?:equation|multline|gather|align(?:at)?|flalign|eqnarray)\*?\}"
)
_TABLE_RULE = re.compile(r"(?m)^(?=.*\|)(?=.*-)[ >|:-]+$")
_BLANK_LINE = re.compile(r"\n[ >]*\n")
_AFTER_A_BLOCK = re.compile(r"(?:\A|(?:\A|\n)(?:[ >]*|[ >]*(?::|#|```|<!--)[^\n]*)\n)[ >]*\Z")
_ENDS_ITS_LINE = re.compile(r" *(?:\([^()\s]+\) *)?(?:\n|\Z)")  # perhaps with a label


def as_myst(text: str) -> str:
    r"""The text, with each formula where MyST will find it.

    >>> print(as_myst("So\n$$\na\n+ b\n$$\nand \\\\(c\\\\)."))
    So
    $$a + b$$
    and $c$.
    """
    return markdown.rewritten(FORMULA, _formula, text)


def tex_of(formula: re.Match[str]) -> str:
    """What stands between a formula's marks. It is empty if the match is no formula."""
    kinds = ("display", "environment", "bracketed", "parenthesised", "inline")
    return next((formula[kind] for kind in kinds if formula[kind]), "")


def is_inline(formula: re.Match[str]) -> bool:
    return bool(formula["inline"] or formula["parenthesised"])


def _formula(formula: re.Match[str]) -> str:
    before, after = formula.string[: formula.start()], formula.string[formula.end() :]
    tex, line = tex_of(formula), before.rpartition("\n")[2]
    is_block = _AFTER_A_BLOCK.search(before[-2000:]) and _ENDS_ITS_LINE.match(after)
    is_amsmath = formula["environment"] and WHOLE_DISPLAY.match(tex)
    if is_block and (formula["display"] or is_amsmath):
        return formula[0]
    spans_paragraphs = formula["display"] and _BLANK_LINE.search(tex)
    if formula["unclosed"] or spans_paragraphs:
        start = (formula[0] + after)[:30].split()
        raise ValueError(
            f"the formula `{' '.join(start)}` is not closed in its paragraph. "
            "Close it, and leave no empty line in it. A dollar sign is written \\$"
        )
    is_two_prices = formula["inline"] and tex.endswith(" ") and after[:1].isdigit()
    if not tex or is_two_prices:
        return formula[0]
    tex = _on_one_line(tex, is_quoted=line.lstrip().startswith(">"))
    paragraph = before.rpartition("\n\n")[2] + after.partition("\n\n")[0]
    if _TABLE_RULE.search(paragraph):  # where a bar would end the cell
        tex = tex.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    if is_inline(formula):
        return f"${tex}$"
    # MyST takes a line that starts and ends with $$ for one formula.
    is_first_of_two = not line.strip(" >") and "$$" in after.partition("\n")[0]
    return f"$${tex}$$\n{line}" if is_first_of_two else f"$${tex}$$"


def _on_one_line(tex: str, is_quoted: bool) -> str:
    if "\n" not in tex:
        return tex
    if is_quoted:
        tex = re.sub(r"\n[ >]*>", "\n", tex)
    return " ".join(re.sub(r"(?<!\\)%[^\n]*", "", tex).split())
