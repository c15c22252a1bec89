"""Boards on which a reader changes a word, and sees whether a transformer gets it right."""

from typing import Any

from notes_lib import runtime
from notes_lib.display.output import SITE_FORMAT, publish, view_of
from notes_lib.tasks import Task
from notes_lib.words import WordLike, all_words, as_word

MAX_WORDS = 1024

# By the transformer's answer, and then the task's.
VERDICTS = {
    "11": "The transformer says yes. Right.",
    "00": "The transformer says no. Right.",
    "10": "The transformer says yes. Wrong!",
    "01": "The transformer says no. Wrong!",
}


def try_words(boards: dict[str, tuple[Task, Any, WordLike]]) -> None:
    """Display a board for each question, given its task, a transformer and the word to start on.

    >>> from notes_lib import palindrome, palindrome_transformer
    >>> try_words({"A palindrome?": (palindrome, palindrome_transformer(3), "011")})
    A palindrome? On 0 1 1: The transformer says no. Right. It is right on all 8 words.
    """
    tables = [_table(question, *board) for question, board in boards.items()]
    formats: dict[str, Any] = {}
    if runtime.mode() == "site":
        formats = {SITE_FORMAT: {"kind": "boards", "boards": tables}}
    elif runtime.mode() == "live" and runtime.shell() and not runtime.page:
        formats = view_of(_widget(tables))
    publish("\n".join(table["summary"] for table in tables), formats)


def _table(question: str, task: Task, T: Any, start: WordLike) -> dict[str, Any]:
    """Describe a board, with every word's certified answer, so that a page needs no Python."""
    first = as_word(start, T.alphabet, T.n)
    letters = list(T.alphabet)
    verdict = VERDICTS[f"{T(first):d}{task(first):d}"]
    runtime.refuse_above(MAX_WORDS, len(letters) ** T.n, "words to answer in advance")
    words = list(all_words(letters, T.n))
    answers = "".join(f"{T(word):d}" for word in words)
    truths = "".join(f"{task(word):d}" for word in words)
    wrong = sum(answer != truth for answer, truth in zip(answers, truths, strict=True))
    if wrong:
        tally = f"It is wrong on {wrong} of {len(words)} words."
    else:
        tally = f"It is right on all {len(words)} words."
    return {
        "question": question,
        "task": getattr(task, "__name__", ""),
        "letters": letters,
        "start": list(first),
        "answers": answers,
        "truths": truths,
        "verdicts": VERDICTS,
        "tally": tally,
        "summary": f"{question} On {' '.join(map(str, first))}: {verdict} {tally}",
    }


def _widget(tables: list[dict[str, Any]]) -> Any:
    """The boards as a widget, in which a click on a letter changes it to the next one."""
    import ipywidgets  # only here, so that the site's build creates no widget

    def board(table: dict[str, Any]) -> Any:
        letters = table["letters"]
        word = list(table["start"])
        words = list(all_words(letters, len(word)))
        tiles = [ipywidgets.Button(layout={"width": "2.6em"}) for _ in word]
        verdict = ipywidgets.Label()

        def show() -> None:
            at = words.index(tuple(word))
            verdict.value = VERDICTS[table["answers"][at] + table["truths"][at]]
            for tile, letter in zip(tiles, word, strict=True):
                tile.description = str(letter)

        def change(tile: Any) -> None:
            i = tiles.index(tile)
            word[i] = letters[(letters.index(word[i]) + 1) % len(letters)]
            show()

        for tile in tiles:
            tile.on_click(change)
        show()
        question = ipywidgets.Label(table["question"], style={"font_weight": "bold"})
        parts = [question, ipywidgets.HBox(tiles), verdict, ipywidgets.Label(table["tally"])]
        return ipywidgets.VBox(parts, layout={"margin": "0 3em 0.5em 0"})

    return ipywidgets.Box(list(map(board, tables)), layout={"flex_flow": "row wrap"})
