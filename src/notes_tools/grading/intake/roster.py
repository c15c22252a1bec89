"""Reading a class list, as a person, a spreadsheet, Canvas or Moodle saved it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from notes_lib.runtime import refuse_above
from notes_tools.grading.files import decoded
from notes_tools.grading.intake.people import Student, non_ids, pair_up, same_name
from notes_tools.grading.platforms.worksheet import IDENTIFIER, Layout, layout_of

MAX_BYTES = 20 * 10**6
TITLE_ROWS = 10

# Headers, in lower case and without punctuation. A student's id is the first of these kinds that
# their row has; the other kinds also match files and typed ids.
ID_HEADERS = {
    "number": "studentid studentnumber studentno studentidnumber idnumber idno sid userid "
    "matriculationnumber matrikelnummer idnummer rollnumber rollno candidatenumber orgdefinedid",
    "id": "id canvasid canvasuserid",
    "sis": "sisuserid sisid",
    "login": "sisloginid loginid login username netid",
    "email": "email emailaddress mail emailadresse studentemail",
    "participant": "",  # the first column of a Moodle worksheet
    "other": "identifier",
}
NAME_HEADERS = {
    "name": "name fullname studentname student displayname sortablename vollständigername",
    "first": "firstname givenname givennames forename first vorname",
    "last": "lastname surname familyname last nachname",
}
LATE_HEADERS = {"late", "lateness", "latenesshms"}
KINDS = {
    header: kind
    for kind, headers in (ID_HEADERS | NAME_HEADERS).items()
    for header in headers.split()
}

Line = tuple[int, list[str]]


@dataclass
class Roster:
    students: list[Student] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: dict[str, list[str]] = field(default_factory=dict)  # by the student's id
    path: str = ""
    points_possible: list[str] = field(default_factory=list)  # that row of Canvas's export

    @property
    def worksheet(self) -> Layout | None:
        is_moodles = self.rows and all("participant" in each.ids for each in self.students)
        return layout_of(self.header, list(self.rows.values())) if is_moodles else None

    @property
    def is_from_canvas(self) -> bool:
        titles = list(map(_plain, self.header))
        return titles[:2] == ["student", "id"] or "sisloginid" in titles

    def has_column(self, title: str) -> bool:
        return bool(title) and _plain(title) in map(_plain, self.header)

    def late_ids(self) -> set[str]:
        """By Moodle's status, Gradescope's lateness, or a column called Late."""
        layout = self.worksheet
        columns = [at for at, title in enumerate(self.header) if _plain(title) in LATE_HEADERS]
        says_late = re.compile(r"yes|y|x|true|late|.*[1-9].*", re.IGNORECASE).fullmatch
        return {
            student
            for student, row in self.rows.items()
            if (layout and layout.is_late(row)) or any(says_late(row[at]) for at in columns)
        }

    def inherit(self, earlier: "Roster") -> list[str]:
        """Keep each kind of id that only the earlier roster has. Returns warnings."""
        kinds = {kind for student in self.students for kind in student.ids}
        warnings = []
        for new, old in pair_up(earlier.students, self.students).items():
            student, before = self.students[new], earlier.students[old]
            student.ids |= {kind: id for kind, id in before.ids.items() if kind not in kinds}
            student.name = student.name or before.name
            if not any(each.answers_to(before.id) for each in self.students):
                student.ids["former"] = before.id  # they may have typed it into their notebook
            if before.name and not same_name(student.name, before.name):
                warnings.append(
                    f"{student.id} was {before.name} and is now {student.name}; "
                    "they are taken for one person"
                )
        return warnings


def read_roster(path: Path, id_column: str = "") -> tuple[Roster, list[str]]:
    """The students in order, and warnings. `id_column` is a header, which the file may lack."""
    if not path.is_file():
        raise ValueError(f"the roster {path} is not a file")
    refuse_above(MAX_BYTES, path.stat().st_size, f"bytes in {path}")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{path} is a spreadsheet's own file; save it as CSV")
    roster, kinds, lines = _table(decoded(data), path, id_column)
    header, warnings = roster.header, []
    columns = _columns(roster, kinds, [row for _, row in lines], id_column)
    blanks = {kind: non_ids([row[at] for _, row in lines]) for kind, at in columns.items()}
    blanks |= dict.fromkeys(NAME_HEADERS, {""})
    seen: dict[str, tuple[int, Student]] = {}
    for line, row in lines:
        where = f"{path}, line {line}"
        if any(row[len(header) :]):
            raise ValueError(f"{where} has more fields than the header; quote a name with a comma")
        values = {kind: row[at] for kind, at in columns.items() if row[at] not in blanks[kind]}
        student = _student(values, where)
        if roster.has_column(id_column) and next(iter(columns)) not in student.ids:
            raise ValueError(f"{where} has nothing under {id_column}")
        first_line, first = seen.setdefault(student.id.casefold(), (line, student))
        if first != student:
            raise ValueError(f"{where}: duplicate id {student.id}, also on line {first_line}")
        if first_line != line:
            warnings.append(f"{where}: duplicate id {student.id}; it repeats line {first_line}")
        else:
            roster.students.append(student)
            roster.rows[student.id] = row[: len(header)]
    if not roster.students:
        raise ValueError(f"{path} has a header but no students")
    return roster, warnings + _drop_shared_ids(roster.students, path)


def _drop_shared_ids(students: list[Student], path: Path) -> list[str]:
    """A second id that several rows have tells nobody apart."""
    counts = Counter((kind, id.casefold()) for each in students for kind, id in each.ids.items())
    for student in students:
        for kind, id in list(student.ids.items()):
            if counts[kind, id.casefold()] > 1 and id != student.id:
                del student.ids[kind]
    return [
        f"{path}: {count} students have the id {id}, so it is not used to match them"
        for (_, id), count in counts.items()
        if count > 1
    ]


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold().replace("#", "no"))


def _table(text: str, path: Path, id_column: str) -> tuple[Roster, list[str], list[Line]]:
    """An empty roster, the kind of each column, and the rows. The header tells the delimiter."""
    for delimiter in ",;\t|":
        stream = io.StringIO(unicodedata.normalize("NFC", text) + "\n\n\n", newline=None)
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, list(map(_cleaned, row))) for row in reader]
        except csv.Error as error:
            raise ValueError(f"{path}, line {reader.line_num}: {error}") from error
        for number, (_, header) in enumerate(rows):
            kinds = [KINDS.get(_plain(title), "") for title in header]
            roster = Roster(header=header, path=str(path.resolve()))
            has_ids, has_names = (not set(kinds).isdisjoint(h) for h in (ID_HEADERS, NAME_HEADERS))
            has_ids |= {"name", "first", "last"} <= set(kinds)  # Student may hold numbers
            is_named = (has_ids and has_names) or (roster.has_column(id_column) and header[1:])
            is_title = sum(map(bool, header)) < 2 or IDENTIFIER.fullmatch(header[0])
            if not is_named and (is_title or number > TITLE_ROWS):
                continue
            roster.points_possible, below = _split_at_points_possible(rows[number + 1 :])
            lines = [
                (line, row + [""] * (len(header) - len(row)))
                for line, row in below
                if not _is_decoration(row, header)
            ]
            may_be_moodles = kinds[0] in ("", "id", "other")
            if may_be_moodles and (layout := layout_of(header, [row for _, row in lines])):
                kinds = _worksheet_kinds(kinds, layout, [row for _, row in lines])
            elif not is_named:
                continue
            if rows[-1][1]:  # a quoted field has swallowed the blank line added above
                raise ValueError(f"{path}: a quote is left open after line {rows[-2][0]}")
            return roster, kinds, lines
    raise ValueError(
        f"{path} has no header with an id and a name, such as: student_id,name. "
        "--id-column can name the column of ids"
    )


def _columns(
    roster: Roster, kinds: list[str], rows: list[list[str]], chosen: str
) -> dict[str, int]:
    """The column of each kind. The kinds of id come first, in the order in which they count."""
    columns: dict[str, int] = {}
    if roster.has_column(chosen):
        at = list(map(_plain, roster.header)).index(_plain(chosen))
        columns[kinds[at] if kinds[at] in ID_HEADERS else "other"] = at
    for at, kind in enumerate(kinds):
        if kind == "name" and all(row[at].isdecimal() for row in rows):
            kinds[at] = "other"  # a column called Student may hold numbers
    for kind in ID_HEADERS | NAME_HEADERS:
        filled = [at for at, its in enumerate(kinds) if its == kind and any(r[at] for r in rows)]
        contents = {tuple(row[at] for row in rows) for at in filled}
        if len(contents) > 1 and kind in ID_HEADERS and not columns:
            titles = " and ".join(repr(roster.header[at]) for at in filled)
            raise ValueError(f"{roster.path} has both {titles}; choose one with --id-column")
        if filled and (kind in columns or filled[0] not in columns.values()):
            columns.setdefault(kind, filled[0])
    return columns


def _worksheet_kinds(kinds: list[str], layout: Layout, rows: list[list[str]]) -> list[str]:
    end = layout.grade or len(kinds)
    kinds = ["participant", *kinds[1:end]] + [""] * (len(kinds) - end)
    if layout.has_names and "@" not in rows[0][1] and not set(kinds) & set(NAME_HEADERS):
        kinds[1] = "name"
    for at in range(1, end):
        if not kinds[at] and 2 * sum("@" in row[at] for row in rows) > len(rows):
            kinds[at] = "email"
    return kinds


def _cleaned(value: str) -> str:
    return re.sub("[\ufeff\u200b\x1a\x00]", "", value).strip()


def _split_at_points_possible(lines: list[Line]) -> tuple[list[str], list[Line]]:
    """That row and those below. Above it Canvas may put one about posting, in any language."""
    filled = (at for at, (_, row) in enumerate(lines) if any(row))
    for at in filled:
        row = lines[at][1]
        if "pointspossible" in map(_plain, row):
            return row, lines[at + 1 :]
        if any(row[:3]):  # a name or an id
            break
    return [], lines


def _is_decoration(row: list[str], header: list[str]) -> bool:
    """Blank rows, a repeated header, a total, and the rows that Canvas puts under its header."""
    filled = [value.casefold() for value in row if value]
    return (
        all(re.fullmatch(r"muted|(manual|automatic) posting.*|\W+", value) for value in filled)
        or "points possible" in filled
        or row[0].casefold() in ("total", "totals", "average")
        or row == header
    )


def _student(values: dict[str, str], where: str) -> Student:
    ids = {kind: _id(value, where) for kind, value in values.items() if kind in ID_HEADERS}
    if moodles := IDENTIFIER.fullmatch(ids.get("participant", "")):
        ids["participant"] = moodles["number"]
    if len(ids) > 1 and "@" not in ids.get("email", "@"):
        del ids["email"]
    if not ids:
        raise ValueError(f"{where} has no id: {', '.join(values.values())}")
    first, last, whole = (
        " ".join(values.get(kind, "").split()) for kind in ("first", "last", "name")
    )
    if first and not last and first not in whole:  # "Name" beside "First name" is the surname
        last, whole = whole, ""
    return Student(next(iter(ids.values())), whole or f"{first} {last}".strip(), ids)


def _id(value: str, where: str) -> str:
    """Undo what spreadsheets do to digits, where that can be done."""
    if "\n" in value:
        raise ValueError(f"{where}: an id runs over several lines; is a quote left open?")
    value = " ".join(value.split())
    if re.fullmatch(r"\d([.,]\d*)?E\+\d+|\d[.,]\d+E\d+|#+", value, re.IGNORECASE):
        raise ValueError(f"{where}: a spreadsheet rounded the id {value}; save its column as text")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", value):
        raise ValueError(f"{where}: the id {value} can be read in two ways; save it as text")
    if grouped := re.fullmatch(r"([1-9]\d{0,2}(,\d{3})+)(\.0+)?", value):
        return grouped[1].replace(",", "")
    guarded = re.fullmatch(r'="(.+)"|\'(.+)|(\d+)[.,]0+', value)
    return next(filter(None, guarded.groups())) if guarded else value
