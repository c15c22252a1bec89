"""Students, and whether two records are of one person."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from notes_lib.course import normal_id

CONTACTS = {"email", "login"}  # an office's address can stand in the rows of several people
NO_ID = re.compile(r"\W*|#?n/a|n\.a\.?|not \w+|no e?-?mail", re.IGNORECASE)
NO_ID_IF_REPEATED = re.compile(
    r"na|nan|none|null|nil|tb[acd]|unknown|missing|pending", re.IGNORECASE
)


@dataclass
class Student:
    id: str
    name: str
    ids: dict[str, str]  # by kind

    def answers_to(self, typed: str) -> bool:
        return normal_id(typed) in map(normal_id, self.ids.values())


def words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name.casefold())
    return re.sub(r"[^\w\s,]", "", plain).replace("_", " ").replace(",", " ").split()


def run_together(name: str) -> set[str]:
    """Canvas writes Ada Lovelace as lovelaceada, and the surname may start at any word."""
    parts = words(name)
    return {"".join(parts[cut:] + parts[:cut]) for cut in range(len(parts))}


def same_name(one: str, other: str) -> bool:
    """In any order, with or without accents, spaces and middle names."""
    short, long = sorted([set(words(one)), set(words(other))], key=len)
    return bool(short) and (short <= long or not run_together(one).isdisjoint(run_together(other)))


class Likeness(IntEnum):
    """How sure it is that two records are of one person."""

    NONE = 0
    UNNAMED = 1  # they share an address or a file's name, and no name says otherwise
    SAME_ID = 2  # they share an id of one kind; people change their names
    SAME_ID_AND_NAME = 3


def likeness(old: Student, new: Student) -> Likeness:
    agreeing = _agreeing_kinds(old, new)
    agreeing_ids = agreeing - CONTACTS
    clashing_ids = (old.ids.keys() & new.ids.keys()) - agreeing - CONTACTS
    shares_any_id = any(map(new.answers_to, old.ids.values()))
    # One number may have been corrected. With two that differ, an address does not suffice.
    are_namesakes = len(clashing_ids) > 1 and not agreeing_ids
    if shares_any_id and same_name(old.name, new.name) and not are_namesakes:
        return Likeness.SAME_ID_AND_NAME
    if clashing_ids:
        return Likeness.NONE
    if agreeing_ids:
        return Likeness.SAME_ID
    if old.name and new.name:
        return Likeness.NONE
    # A number in one column may be anybody's in another, but a file's name can hold any id.
    if agreeing or _file_names(old, new) or _file_names(new, old):
        return Likeness.UNNAMED
    return Likeness.NONE


def _agreeing_kinds(old: Student, new: Student) -> set[str]:
    both = old.ids.keys() & new.ids.keys()
    return {kind for kind in both if normal_id(old.ids[kind]) == normal_id(new.ids[kind])}


def _file_names(owner: Student, student: Student) -> bool:
    return "file" in owner.ids and student.answers_to(owner.ids["file"])


def pair_up(olds: Sequence[Student], news: Sequence[Student]) -> dict[int, int]:
    """For each of `news` who is among `olds`, their index there. The surest pairs come first."""
    having = defaultdict(set)
    for index, student in enumerate(olds):
        for value in student.ids.values():
            having[normal_id(value)].add(index)
    candidates = {
        (new, old)
        for new, student in enumerate(news)
        for value in student.ids.values()
        for old in having[normal_id(value)]
        if likeness(olds[old], student)
    }

    def sureness(pair: tuple[int, int]) -> tuple[Likeness, int, bool]:
        new, old = news[pair[0]], olds[pair[1]]
        return likeness(old, new), len(_agreeing_kinds(old, new)), old.id == new.id

    pairs: dict[int, int] = {}
    for new, old in sorted(sorted(candidates), key=sureness, reverse=True):
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    return pairs


def non_ids(column: Sequence[str]) -> set[str]:
    """What stands for "no id" in a column. A word such as nan does so only if it is repeated."""
    repeated = {value for value, count in Counter(column).items() if count > 1}
    return {*filter(NO_ID.fullmatch, column), *filter(NO_ID_IF_REPEATED.fullmatch, repeated)}
