"""Multiple-choice quizzes. Each answer unfolds into its explanation, with no kernel or script."""

import hashlib
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from notes_lib.display import text
from notes_lib.display.output import SITE_FORMAT, publish
from notes_lib.runtime import mode

VERDICTS = {True: "Right.", False: "Not quite."}
_BOX = "margin: 0.4em 0; padding: 0.3em 0.6em; max-width: 640px; border: 1px solid #999"


def quiz(question: str, *, right: tuple[str, str], wrong: Sequence[tuple[str, str]]) -> None:
    """Display a question. Each answer is a pair: what it says, and why it is right or wrong.

    The answers are shuffled, in the same way every time.

    >>> quiz("Is 010 a palindrome?", right=("Yes", "It reads the same backwards."),
    ...      wrong=[("No", "A palindrome may have odd length.")])
    Quiz: Is 010 a palindrome?
    (a) Yes
    (b) No
    """
    question = text.checked(question, "the question")
    answers = [_answer(right, True), *(_answer(pair, False) for pair in wrong)]
    if not 2 <= len(answers) <= len(ascii_lowercase):
        raise ValueError(f"a quiz needs between 1 and 25 wrong answers, not {len(answers) - 1}")
    if len({answer["text"] for answer in answers}) < len(answers):
        raise ValueError("a quiz lists an answer twice")
    answers.sort(key=lambda answer: hashlib.sha256((question + answer["text"]).encode()).digest())
    for letter, answer in zip(ascii_lowercase, answers, strict=False):
        answer["letter"] = f"({letter})"

    formats: dict[str, Any] = {"text/html": _html(question, answers)}
    if mode() == "site":
        formats = {SITE_FORMAT: {"kind": "quiz", "question": question, "answers": answers}}
    lines = [f"Quiz: {question}", *(f"{answer['letter']} {answer['text']}" for answer in answers)]
    publish("\n".join(lines), formats)


def _answer(pair: tuple[str, str], right: bool) -> dict[str, Any]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ValueError(f"an answer is a pair (answer, explanation), not {pair!r}")
    said = text.checked(pair[0], "an answer")
    why = text.checked(pair[1], "an explanation")
    return {"text": said, "why": why, "right": right}


def _html(question: str, answers: list[dict[str, Any]]) -> str:
    """The quiz as HTML, in markup that JupyterLab keeps even in a notebook that is not trusted."""
    lines = [f"<p><strong>Quiz.</strong> {text.as_html(question)}</p>"]
    for answer in answers:
        lines += [
            f'<details style="{_BOX}">',
            f'<summary style="cursor: pointer">{answer["letter"]} '
            f"{text.as_html(answer['text'])}</summary>",
            f'<p style="margin: 0.4em 1.2em"><strong>{VERDICTS[answer["right"]]}</strong> '
            f"{text.as_html(answer['why'])}</p>",
            "</details>",
        ]
    return "\n".join(lines)
