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


@dataclass(frozen=True)
class Layout:
    word: str  # for "Participant"
    has_names: bool
    grade: int | None  # columns, counted from 0
    maximum: int | None
    end: int  # of the columns to send back; a blank comment after it would erase one

    def is_late(self, row: list[str]) -> bool:
        """Moodle appends " - 2 hours late" to the status. An extension's date has a year."""
        remarks = [part for value in row[1 : self.grade] for part in value.split(" - ")[1:]]
        return any(re.search(r"\d", part) and not YEAR.search(part) for part in remarks)


def layout_of(header: list[str], rows: list[list[str]]) -> Layout | None:
    """None for any other table."""
    identifiers = [IDENTIFIER.fullmatch(row[0]) for row in rows]
    found = {each["word"] if each else "" for each in identifiers}
    if len(found) != 1 or len(word := found.pop()) < 2:
        return None

    def columns(fits: Callable[[str], object]) -> list[int]:
        return [at for at in range(1, len(header)) if all(fits(row[at]) for row in rows)]

    def is_date(value: str) -> bool:
        return value == "-" or bool(YEAR.search(value) and re.search(r"\d ?[:.h時时] ?\d\d", value))

    dates, numbers = columns(is_date), columns(NUMBER.fullmatch)
    grades = columns(lambda value: not value or NUMBER.fullmatch(value))
    constant = [at for at in numbers if len({row[at] for row in rows}) == 1 and at - 1 in grades]
    maximum = constant[-1] if constant else None
    named = [at for at, title in enumerate(header) if title.casefold() in GRADE_HEADERS]
    grade = maximum - 1 if maximum else next(iter(named), None)
    has_status = not STATUS_HEADERS.isdisjoint(map(str.casefold, header))
    has_moodles_columns = header[0] == "Identifier" or has_status or maximum
    has_moodles_word = word.casefold().startswith(PARTICIPANT)
    if not (has_moodles_word and has_moodles_columns) and not (maximum and len(dates) > 1):
        return None  # ids such as student12
    # With blind marking only the status, a group and a marker come before the grade.
    is_status = len(header) < 2 or header[1].casefold() in STATUS_HEADERS
    second = [] if is_status else [row[1] for row in rows]
    has_names = (grade or len(header)) > 2 and 2 * len(set(second)) > len(second)
    return Layout(word, has_names, grade, maximum, max([grade or 0, maximum or 0, *dates]) + 1)
