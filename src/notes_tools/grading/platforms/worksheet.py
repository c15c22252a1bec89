"""The layout of Moodle's grading worksheet, told without knowing its language.

Its columns are the identifier; the name and ids, unless marking is blind; the status; perhaps the
group and marker; the grade; its maximum; a few more; the grade's date; and then any comments.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

IDENTIFIER = re.compile(r"(?P<word>[^\d@]*[^\d@\s_-]) ?(?P<number>[1-9]\d*)")
PARTICIPANT = ("participant", "partecipante", "teilnehmer", "deelnemer", "участник", "参加者")
GRADE_HEADERS = {"grade", "bewertung", "note", "calificación", "nota", "cijfer", "valutazione"}
STATUS_HEADERS = {"status", "statut", "estado", "stato"}
NUMBER = re.compile(r"\d+([.,]\d+)?")
YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
TIME = re.compile(r"\d ?[:.h時时] ?\d\d")


@dataclass(frozen=True)
class Layout:
    """Where things stand in a worksheet."""

    word: str  # for "Participant"
    has_names: bool
    grade: int | None  # columns, counted from 0
    maximum: int | None
    end: int  # of the columns to send back; a blank comment after it would erase one

    def is_late(self, row: list[str]) -> bool:
        """Tell whether the row's status has a remark such as " - 2 hours late".

        A remark with a year is the date of an extension.
        """
        remarks = [part for value in row[1 : self.grade] for part in value.split(" - ")[1:]]
        return any(re.search(r"\d", part) and not YEAR.search(part) for part in remarks)


def layout_of(header: list[str], rows: list[list[str]]) -> Layout | None:
    """Work out the layout of a grading worksheet, or return None for any other table."""
    word = _identifiers_word(rows)
    if not word:
        return None
    dates = _columns_of(_is_date, header, rows)
    maximum = _maximum_column(header, rows)
    named = [at for at, title in enumerate(header) if title.casefold() in GRADE_HEADERS]
    grade = maximum - 1 if maximum else next(iter(named), None)

    has_status = not STATUS_HEADERS.isdisjoint(map(str.casefold, header))
    has_moodles_columns = header[0] == "Identifier" or has_status or maximum
    is_known_by_words = word.casefold().startswith(PARTICIPANT) and has_moodles_columns
    is_known_by_shape = maximum and len(dates) > 1
    if not is_known_by_words and not is_known_by_shape:
        return None  # ids such as student12
    last_needed = max([grade or 0, maximum or 0, *dates])
    return Layout(word, _has_names(header, rows, grade), grade, maximum, last_needed + 1)


def _identifiers_word(rows: list[list[str]]) -> str:
    """Return the word that every row starts with, as in "Participant 12", or "" if none does."""
    identifiers = [IDENTIFIER.fullmatch(row[0]) for row in rows]
    words = {each["word"] if each else "" for each in identifiers}
    if len(words) != 1:
        return ""
    [word] = words
    return word if len(word) > 1 else ""


def _columns_of(
    fits: Callable[[str], object], header: list[str], rows: list[list[str]]
) -> list[int]:
    """List the columns, after the first, in which every value fits."""
    return [at for at in range(1, len(header)) if all(fits(row[at]) for row in rows)]


def _is_date(value: str) -> bool:
    """Is it a year with a time of day, or the dash that Moodle writes for no date?"""
    return value == "-" or bool(YEAR.search(value) and TIME.search(value))


def _maximum_column(header: list[str], rows: list[list[str]]) -> int | None:
    """Find the maximum grade: the last column of one constant number just after grades."""
    numbers = _columns_of(NUMBER.fullmatch, header, rows)
    grades = _columns_of(lambda value: not value or NUMBER.fullmatch(value), header, rows)
    constant = [at for at in numbers if len({row[at] for row in rows}) == 1]
    return max((at for at in constant if at - 1 in grades), default=None)


def _has_names(header: list[str], rows: list[list[str]], grade: int | None) -> bool:
    """Tell whether the second column holds names, of which most differ from one another.

    With blind marking only the status, a group and a marker come before the grade.
    """
    columns_before_grade = grade or len(header)
    if columns_before_grade <= 2 or header[1].casefold() in STATUS_HEADERS:
        return False
    return len({row[1] for row in rows}) > len(rows) / 2
