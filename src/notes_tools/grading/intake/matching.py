"""Deciding whose each file is, from its name and the roster. In doubt it is nobody's."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from notes_lib.course import normal_id
from notes_tools.grading.intake.people import Student, pair_up, run_together, same_name, words
from notes_tools.grading.intake.roster import ID_HEADERS, Roster
from notes_tools.grading.intake.uploads import Upload

GROUP = re.compile(r"\b(team|groupe?|grupp?[eo]|groep|[ée]quip[eo])\d*\b", re.IGNORECASE)


@dataclass
class Submission:
    student: Student
    files: list[Upload] = field(default_factory=list)
    on_roster: bool = True


def match_uploads(uploads: list[Upload], roster: Roster) -> tuple[list[Submission], list[Upload]]:
    """A submission for everyone on the roster and every other owner; and files of no one's."""
    owners = [upload.owner for upload in uploads]
    index = Index(roster, owners)
    enrolled = {student.id: Submission(student) for student in roster.students}
    gone = {u.credited.id: u.credited for u in uploads if u.credited and not index.find_again(u)}
    former = Index(Roster(list(gone.values())), owners)  # whom only an earlier roster had
    others: dict[str, Submission] = {}
    strays = []
    for upload in sorted(uploads, key=lambda upload: (not upload.is_notebook, upload.path)):
        if student := index.find_again(upload) if upload.credited else index.find(upload.owner):
            upload.credited = student
            enrolled[student.id].files.append(upload)
            continue
        owner = replace(upload.credited or former.find(upload.owner) or upload.owner)
        while owner.id.casefold() in index.own_ids:  # a platform's number, equal by chance
            owner.id += "-unmatched"
        is_group = not roster.students and _may_be_group(owner, owners)
        if is_group:  # Moodle numbers groups and students separately
            id = f"group-{owner.id}-{''.join(words(owner.name))}"
            owner = Student(id, owner.name, {"group": id})
        key = normal_id(owner.id)
        if key not in others and not upload.is_notebook and "file" in owner.ids:
            key = next((id for id in _ids_within(owner.id) if id in others), key)
            is_work = not roster.students and upload.path.casefold().endswith((".pdf", ".py"))
            if key not in others and "/" not in upload.path and not is_work:
                strays.append(upload)
                continue
        is_credited = not roster.students and not is_group
        others.setdefault(key, Submission(owner, [], is_credited)).files.append(upload)
    return [*enrolled.values(), *others.values()], strays


def _may_be_group(owner: Student, owners: list[Student]) -> bool:
    """Without a roster, only its name or a second owner of its number gives a group away."""
    if "participant" not in owner.ids:
        return False
    named = [each for each in owners if each.ids == owner.ids and " " in each.name]
    is_shared = owner in named and not all(_shares_a_word(each.name, owner) for each in named)
    return is_shared or bool(GROUP.search(owner.name))


def _ids_within(name: str) -> list[str]:
    """As in 00412_proofs. A short number is more likely to count versions."""
    return [normal_id(part) for part in re.split(r"[ _-]+", name) if len(part) > 2]


def _shares_a_word(name: str, student: Student) -> bool:
    theirs, joined = words(student.name), "".join(words(name))
    at_an_end = any(joined.startswith(word) or joined.endswith(word) for word in theirs)
    return not set(theirs).isdisjoint(words(name)) or (len(words(name)) == 1 and at_an_end)


class Index:
    """The roster, by each kind of id and by name."""

    def __init__(self, roster: Roster, owners: list[Student]) -> None:
        self.roster, self.layout = roster, roster.worksheet
        self.own_ids = {student.id.casefold() for student in roster.students}
        self.by_id: dict[tuple[str, str], list[Student]] = defaultdict(list)
        self.by_name: dict[str, list[Student]] = defaultdict(list)
        for student in roster.students:
            for spelling in run_together(student.name):
                self.by_name[spelling].append(student)
            for kind, value in student.ids.items():
                self.by_id[kind, normal_id(value)].append(student)
        # One student's number may equal another's Canvas id; the column that fits most wins.
        self.kinds = sorted(
            ID_HEADERS, key=lambda kind: -sum((kind, normal_id(o.id)) in self.by_id for o in owners)
        )
        self.numbers_named = defaultdict(set)
        for owner in owners:
            self.numbers_named["".join(words(owner.name))].add(owner.id)
        # A column called ID may hold Canvas's numbers or the university's.
        self.has_canvas_ids = roster.is_from_canvas or any(
            same_name(owner.name, student.name)
            for owner in owners
            for student in self._with_id(owner.ids.get("id", ""), ["id"])
        )

    def _with_id(self, value: str, kinds: list[str]) -> list[Student]:
        for kind in kinds:
            if found := self.by_id.get((kind, normal_id(value))):
                return [student for student in found if student.ids[kind] == value] or found
        return []

    def find(self, owner: Student) -> Student | None:
        if "file" in owner.ids:
            parts = [self._with_id(part, self.kinds) for part in _ids_within(owner.id)]
            candidates = [
                self._with_id(owner.id, self.kinds),
                list({student.id: student for found in parts for student in found}.values()),
            ]
        elif owner.ids.keys() & {"id", "participant"}:
            candidates = self._by_platform_number(owner)
        else:  # Gradescope gives the ids that the instructor gave it
            candidates = [
                self._with_id(owner.ids.get("email", ""), ["email", "login"]),
                self._with_id(owner.ids.get("number", ""), ["number", "sis"]),
                [s for s in self._with_id(owner.id, self.kinds) if same_name(owner.name, s.name)],
            ]
        return next((found[0] for found in candidates if len(found) == 1), None)

    def find_again(self, upload: Upload) -> Student | None:
        """A file stays with its student, unless the roster now gives their id to another."""
        assert upload.credited
        before = upload.credited
        kinds = [k for k, id in before.ids.items() if normal_id(id) == normal_id(upload.owner.id)]
        found = self.find(upload.owner)
        if found and found in self._with_id(upload.owner.id, kinds):
            return found
        near = [s for id in before.ids.values() for k in self.kinds for s in self._with_id(id, [k])]
        same = next((near[new] for new in pair_up([before], near)), None)
        has_other_ids = found and before.ids.keys().isdisjoint(found.ids)
        return same or (found if has_other_ids else None)

    def _by_platform_number(self, owner: Student) -> list[list[Student]]:
        """The number is sure only in its own column, and in Moodle it may be a group's."""
        [kind], joined = owner.ids, "".join(words(owner.name))
        numbered = self._with_id(owner.id, [kind])
        if kind == "participant":
            if self._is_group(owner.name):
                return []
            blind = {"participant", "".join(words(self.layout.word if self.layout else ""))}
            is_sure = bool(joined) and joined in blind
        else:
            is_sure = self.has_canvas_ids
        numbered = [s for s in numbered if is_sure or not s.name or _shares_a_word(owner.name, s)]
        elsewhere = [
            s for s in self._with_id(owner.id, self.kinds) if same_name(owner.name, s.name)
        ]
        is_listed = kind == "participant" or self.has_canvas_ids
        namesakes = self.by_name.get(joined, []) if len(self.numbers_named[joined]) < 2 else []
        if any(is_listed and kind in student.ids for student in namesakes):
            namesakes = []  # that student has another number
        return [numbered, elsewhere, namesakes]

    def _is_group(self, name: str) -> bool:
        """A worksheet names each student's group in a column before the grade."""
        if not self.layout or "".join(words(name)) in self.by_name:
            return False
        values = {
            value for row in self.roster.rows.values() for value in row[1 : self.layout.grade]
        }
        return words(name) in map(words, filter(None, values))
