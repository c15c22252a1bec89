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
    ids: dict[str, str]  # by kind: a key of roster.ID_HEADERS, or "file" for a file's name

    def answers_to(self, typed: str) -> bool:
        """Is the typed id one of the student's, of whatever kind?"""
        return normal_id(typed) in map(normal_id, self.ids.values())


def words(name: str) -> list[str]:
    """Split a name into words, in lower case and without accents or punctuation."""
    plain = unicodedata.normalize("NFKD", name.casefold())
    return re.sub(r"[^\w\s,]", "", plain).replace("_", " ").replace(",", " ").split()


def run_together(name: str) -> set[str]:
    """List the ways to write a name as one word, with the surname first or last.

    Canvas writes Ada Lovelace as lovelaceada, and the surname may start at any word.
    """
    parts = words(name)
    return {"".join(parts[cut:] + parts[:cut]) for cut in range(len(parts))}


def same_name(one: str, other: str) -> bool:
    """Tell whether two names agree, whatever their order, accents, spaces and middle names."""
    short, long = sorted([set(words(one)), set(words(other))], key=len)
    return bool(short) and (short <= long or not run_together(one).isdisjoint(run_together(other)))


class Likeness(IntEnum):
    """How sure it is that two records are of one person."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


def likeness(old: Student, new: Student) -> Likeness:
    """Compare two records of students, by the first of three rules that applies.

    A number is any id but an address or a login. It clashes if both have that kind, and differ.

    SURE: they have one name and some id in common. One number may clash, since it may have been
        corrected; but if two clash and none agrees, they are namesakes.
    LIKELY: a number agrees and none clashes. The name may have changed.
    POSSIBLE: no number clashes, a name is missing, and they share an address or a file's name.
    """
    agreeing = _agreeing_kinds(old, new)
    agreeing_numbers = agreeing - CONTACTS
    clashing_numbers = (old.ids.keys() & new.ids.keys()) - agreeing - CONTACTS
    has_common_id = any(map(new.answers_to, old.ids.values()))
    are_namesakes = len(clashing_numbers) >= 2 and not agreeing_numbers
    lacks_name = not old.name or not new.name
    shares_address = bool(agreeing & CONTACTS)
    shares_file_name = _is_file_of(old, new) or _is_file_of(new, old)

    if same_name(old.name, new.name) and has_common_id and not are_namesakes:
        return Likeness.SURE
    if agreeing_numbers and not clashing_numbers:
        return Likeness.LIKELY
    if not clashing_numbers and lacks_name and (shares_address or shares_file_name):
        return Likeness.POSSIBLE
    return Likeness.NONE


def _agreeing_kinds(old: Student, new: Student) -> set[str]:
    """Return the kinds of id for which the two records have the same value."""
    both = old.ids.keys() & new.ids.keys()
    return {kind for kind in both if normal_id(old.ids[kind]) == normal_id(new.ids[kind])}


def _is_file_of(owner: Student, student: Student) -> bool:
    """Tell whether `owner` comes from a file's name that is one of the student's ids."""
    return "file" in owner.ids and student.answers_to(owner.ids["file"])


def pair_up(olds: Sequence[Student], news: Sequence[Student]) -> dict[int, int]:
    """Map the index of each of `news` who is among `olds` to their index there.

    Nobody is paired twice, and the surest pairs are made first.
    """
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
        """Rank by likeness; in a tie, by how many ids agree, and then by the main id."""
        new = news[pair[0]]
        old = olds[pair[1]]
        return likeness(old, new), len(_agreeing_kinds(old, new)), old.id == new.id

    pairs: dict[int, int] = {}
    for new, old in sorted(sorted(candidates), key=sureness, reverse=True):
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    return pairs


def non_ids(column: Sequence[str]) -> set[str]:
    """Find the values that stand for "no id" in a column. A word such as nan must be repeated."""
    repeated = {value for value, count in Counter(column).items() if count > 1}
    return {*filter(NO_ID.fullmatch, column), *filter(NO_ID_IF_REPEATED.fullmatch, repeated)}
