"""Deciding whose each file is, from its name and the roster. In doubt it is nobody's."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from notes_lib.course import normal_id
from notes_tools.grading.intake.people import Student, pair_up, run_together, same_name, words
from notes_tools.grading.intake.roster import ID_HEADERS, Roster
from notes_tools.grading.intake.uploads import Upload

GROUP = re.compile(r"\b(team|groupe?|grupp?[eo]|groep|[ée]quip[eo])\d*\b", re.IGNORECASE)
SHORTEST_ID = 3  # within a file's name; a shorter number is more likely to count versions


@dataclass
class Submission:
    """All the files of one student."""

    student: Student
    files: list[Upload] = field(default_factory=list)
    on_roster: bool = True


def match_uploads(uploads: list[Upload], roster: Roster) -> tuple[list[Submission], list[Upload]]:
    """Sort the uploads by student, and credit each to its student on the roster.

    Returns a submission for everyone on the roster and every other owner, and the files of no one.
    """
    owners = [upload.owner for upload in uploads]
    index = Index(roster, owners)
    former = Index(_former_students(uploads, index), owners)
    has_roster = bool(roster.students)
    enrolled = {student.id: Submission(student) for student in roster.students}
    others: dict[str, Submission] = {}
    strays = []
    notebooks_first = sorted(uploads, key=lambda upload: (not upload.is_notebook, upload.path))
    for upload in notebooks_first:
        student = index.find_again(upload) if upload.credited else index.find(upload.owner)
        if student:
            upload.credited = student
            enrolled[student.id].files.append(upload)
            continue
        owner = _unenrolled_owner(upload, index, former)
        is_group = not has_roster and _may_be_group(owner, owners)
        if is_group:
            owner = _as_group(owner)
        key = normal_id(owner.id)
        if key not in others and not upload.is_notebook and "file" in owner.ids:
            key = next((id for id in _ids_within(owner.id) if id in others), key)
            if key not in others and _is_stray(upload, has_roster):
                strays.append(upload)
                continue
        if key not in others:
            others[key] = Submission(owner, on_roster=not has_roster and not is_group)
        others[key].files.append(upload)
    return [*enrolled.values(), *others.values()], strays


def _former_students(uploads: list[Upload], index: "Index") -> Roster:
    """Gather the students to whom an earlier roster credited files, and whom this one lacks."""
    gone = {
        upload.credited.id: upload.credited
        for upload in uploads
        if upload.credited and not index.find_again(upload)
    }
    return Roster(list(gone.values()))


def _unenrolled_owner(upload: Upload, index: "Index", former: "Index") -> Student:
    """Name the owner of a file that matches nobody, by an id that no enrolled student has."""
    known_as = upload.credited or former.find(upload.owner) or upload.owner
    id = known_as.id
    while id.casefold() in index.own_ids:  # a platform's number, equal by chance
        id += "-unmatched"
    return replace(known_as, id=id)


def _as_group(owner: Student) -> Student:
    """Give a group an id of its own, since Moodle numbers groups and students separately."""
    id = f"group-{owner.id}-{_joined(owner.name)}"
    return Student(id, owner.name, {"group": id})


def _is_stray(upload: Upload, has_roster: bool) -> bool:
    """Tell whether a file that is no notebook, and names no known owner, can be ignored."""
    is_in_folder = "/" in upload.path
    may_be_work = not has_roster and upload.path.casefold().endswith((".pdf", ".py"))
    return not is_in_folder and not may_be_work


def _may_be_group(owner: Student, owners: list[Student]) -> bool:
    """Tell whether the owner of a Moodle folder may be a group, when there is no roster.

    Only its name, or a second owner of its number, gives a group away.
    """
    if "participant" not in owner.ids:
        return False
    named = [each for each in owners if each.ids == owner.ids and " " in each.name]
    is_shared = owner in named and not all(_shares_a_word(each.name, owner) for each in named)
    return is_shared or bool(GROUP.search(owner.name))


def _ids_within(name: str) -> list[str]:
    """List the parts of a file's name that may be ids, as 00412 is in 00412_proofs."""
    return [normal_id(part) for part in re.split(r"[ _-]+", name) if len(part) >= SHORTEST_ID]


def _joined(name: str) -> str:
    """Write a name as one plain word: Ada Lovelace is adalovelace."""
    return "".join(words(name))


def _shares_a_word(name: str, student: Student) -> bool:
    """Tell whether a name has a word of the student's; at either end, if it is run together."""
    theirs = words(student.name)
    given = words(name)
    if len(given) == 1:
        return any(given[0].startswith(word) or given[0].endswith(word) for word in theirs)
    return not set(theirs).isdisjoint(given)


class Index:
    """The roster, by each kind of id and by name."""

    def __init__(self, roster: Roster, owners: list[Student]) -> None:
        """Index the roster. `owners`, as the files name them, show which ids the files use."""
        self.roster = roster
        self.layout = roster.worksheet
        self.own_ids = {student.id.casefold() for student in roster.students}
        self.by_id: dict[tuple[str, str], list[Student]] = defaultdict(list)
        self.by_name: dict[str, list[Student]] = defaultdict(list)
        for student in roster.students:
            for spelling in run_together(student.name):
                self.by_name[spelling].append(student)
            for kind, value in student.ids.items():
                self.by_id[kind, normal_id(value)].append(student)

        def owners_fitting(kind: str) -> int:
            return sum((kind, normal_id(owner.id)) in self.by_id for owner in owners)

        # One student's number may equal another's Canvas id; the column that fits most wins.
        self.kinds = sorted(ID_HEADERS, key=owners_fitting, reverse=True)
        self.numbers_named = defaultdict(set)
        for owner in owners:
            self.numbers_named[_joined(owner.name)].add(owner.id)
        # A column called ID may hold Canvas's numbers or the university's.
        self.has_canvas_ids = roster.is_from_canvas or any(
            same_name(owner.name, student.name)
            for owner in owners
            for student in self._with_id(owner.ids.get("id", ""), ["id"])
        )

    def _with_id(self, value: str, kinds: list[str]) -> list[Student]:
        """List the students with this id, under the first of the kinds in which anyone has it.

        If some have it spelt exactly so, only they are listed.
        """
        for kind in kinds:
            if found := self.by_id.get((kind, normal_id(value))):
                exact = [student for student in found if student.ids[kind] == value]
                return exact or found
        return []

    def _with_id_and_name(self, owner: Student) -> list[Student]:
        """List the students who have the owner's id, of whatever kind, and their name too."""
        found = self._with_id(owner.id, self.kinds)
        return [student for student in found if same_name(owner.name, student.name)]

    def find(self, owner: Student) -> Student | None:
        """Find the student who owns a file, by the first search that fits exactly one."""
        if "file" in owner.ids:
            searches = self._by_file_name(owner.id)
        elif owner.ids.keys() & {"id", "participant"}:
            searches = self._by_platform_number(owner)
        else:  # Gradescope gives the ids that the instructor gave it
            searches = [
                self._with_id(owner.ids.get("email", ""), ["email", "login"]),
                self._with_id(owner.ids.get("number", ""), ["number", "sis"]),
                self._with_id_and_name(owner),
            ]
        return next((found[0] for found in searches if len(found) == 1), None)

    def _by_file_name(self, name: str) -> list[list[Student]]:
        """List the students whose id is the whole name, and then those whose id is part of it."""
        by_part = {
            student.id: student
            for part in _ids_within(name)
            for student in self._with_id(part, self.kinds)
        }
        return [self._with_id(name, self.kinds), list(by_part.values())]

    def find_again(self, upload: Upload) -> Student | None:
        """Find on this roster the student of a file that an earlier roster credited to someone.

        A file stays with its student, unless the roster now gives their id to another.
        """
        assert upload.credited
        before = upload.credited
        named_id = upload.owner.id
        matched_by = [
            kind for kind, id in before.ids.items() if normal_id(id) == normal_id(named_id)
        ]
        found = self.find(upload.owner)
        if found and found in self._with_id(named_id, matched_by):
            return found
        if same := self._same_person(before):
            return same
        cannot_be_compared = found and before.ids.keys().isdisjoint(found.ids)
        return found if cannot_be_compared else None

    def _same_person(self, before: Student) -> Student | None:
        """Find the student who is most surely the person of an earlier roster's record."""
        sharing_an_id = []
        for id in before.ids.values():
            for kind in self.kinds:
                sharing_an_id += self._with_id(id, [kind])
        paired = pair_up([before], sharing_an_id)
        return next((sharing_an_id[at] for at in paired), None)

    def _by_platform_number(self, owner: Student) -> list[list[Student]]:
        """List who fits a Canvas or Moodle owner: by number, by any id with the name, by name.

        The number is sure only in its own column, and in Moodle it may be a group's.
        """
        [kind] = owner.ids
        if kind == "participant" and self._is_group(owner.name):
            return []
        is_sure = self._is_blind(owner.name) if kind == "participant" else self.has_canvas_ids
        numbered = [
            student
            for student in self._with_id(owner.id, [kind])
            if is_sure or not student.name or _shares_a_word(owner.name, student)
        ]
        return [numbered, self._with_id_and_name(owner), self._namesakes(owner.name, kind)]

    def _is_blind(self, name: str) -> bool:
        """Is it the word that Moodle puts in place of a name when marking is blind?"""
        worksheets_word = self.layout.word if self.layout else ""
        joined = _joined(name)
        return bool(joined) and joined in ("participant", _joined(worksheets_word))

    def _namesakes(self, name: str, kind: str) -> list[Student]:
        """List the students with this name, unless a number of this kind speaks against it."""
        joined = _joined(name)
        if len(self.numbers_named[joined]) > 1:  # several owners of files have the name
            return []
        namesakes = self.by_name.get(joined, [])
        has_platforms_numbers = kind == "participant" or self.has_canvas_ids
        if has_platforms_numbers and any(kind in student.ids for student in namesakes):
            return []  # that student has another number
        return namesakes

    def _is_group(self, name: str) -> bool:
        """Tell whether the name is no student's, and stands in the worksheet as a group's.

        A worksheet names each student's group in a column before the grade.
        """
        if not self.layout or _joined(name) in self.by_name:
            return False
        values = {
            value for row in self.roster.rows.values() for value in row[1 : self.layout.grade]
        }
        return words(name) in map(words, filter(None, values))
