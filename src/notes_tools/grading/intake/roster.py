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
TITLE_ROWS = 10  # that may stand above a header which is known only by the rows below it
DELIMITERS = ",;\t|"
SPREADSHEET_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of .xlsx or .ods, and of .xls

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

Line = tuple[int, list[str]]  # a row, after the number of its line in the file


@dataclass
class Roster:
    """The students of a class, and the table that they were read from."""

    students: list[Student] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: dict[str, list[str]] = field(default_factory=dict)  # by the student's id
    path: str = ""
    points_possible: list[str] = field(default_factory=list)  # that row of Canvas's export

    @property
    def worksheet(self) -> Layout | None:
        """The table's layout if it is Moodle's grading worksheet, and otherwise None."""
        is_moodles = self.rows and all("participant" in each.ids for each in self.students)
        return layout_of(self.header, list(self.rows.values())) if is_moodles else None

    @property
    def is_from_canvas(self) -> bool:
        titles = list(map(_plain, self.header))
        return titles[:2] == ["student", "id"] or "sisloginid" in titles

    def has_column(self, title: str) -> bool:
        return bool(title) and _plain(title) in map(_plain, self.header)

    def late_ids(self) -> set[str]:
        """Find who is late, by Moodle's status, Gradescope's lateness or a column called Late."""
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
            student = self.students[new]
            before = earlier.students[old]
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
    """Read a class list, and return it with warnings. The file may lack the header `id_column`."""
    roster, kinds, lines = _table(_text_of(path), path, id_column)
    width = len(roster.header)
    rows = [row for _, row in lines]
    columns = _columns(roster, kinds, rows, id_column)
    blanks = {kind: non_ids([row[at] for row in rows]) for kind, at in columns.items()}
    blanks |= dict.fromkeys(NAME_HEADERS, {""})
    chosen_kind = next(iter(columns)) if roster.has_column(id_column) else None
    warnings = []
    seen: dict[str, tuple[int, Student]] = {}
    for line, row in lines:
        where = f"{path}, line {line}"
        if any(row[width:]):
            raise ValueError(f"{where} has more fields than the header; quote a name with a comma")
        values = {kind: row[at] for kind, at in columns.items() if row[at] not in blanks[kind]}
        student = _student(values, where)
        if chosen_kind and chosen_kind not in student.ids:
            raise ValueError(f"{where} has nothing under {id_column}")
        first_line, first = seen.setdefault(student.id.casefold(), (line, student))
        if first != student:
            raise ValueError(f"{where}: duplicate id {student.id}, also on line {first_line}")
        if first_line != line:
            warnings.append(f"{where}: duplicate id {student.id}; it repeats line {first_line}")
        else:
            roster.students.append(student)
            roster.rows[student.id] = row[:width]
    if not roster.students:
        raise ValueError(f"{path} has a header but no students")
    return roster, warnings + _drop_shared_ids(roster.students, path)


def _text_of(path: Path) -> str:
    """Read a roster's text, and refuse a file that is missing, too large or a spreadsheet."""
    if not path.is_file():
        raise ValueError(f"the roster {path} is not a file")
    refuse_above(MAX_BYTES, path.stat().st_size, f"bytes in {path}")
    data = path.read_bytes()
    if data.startswith(SPREADSHEET_STARTS):
        raise ValueError(f"{path} is a spreadsheet's own file; save it as CSV")
    return decoded(data)


def _drop_shared_ids(students: list[Student], path: Path) -> list[str]:
    """Delete each second id that several students have, and return warnings about them."""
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
    """Spell a header as the tables above do: "Student #" is studentno."""
    return re.sub(r"[\W_]", "", header.casefold().replace("#", "no"))


def _table(text: str, path: Path, id_column: str) -> tuple[Roster, list[str], list[Line]]:
    """Find the header, trying each delimiter in turn.

    Returns a roster with no students yet, the kind of each column, and the students' lines.
    """
    for delimiter in DELIMITERS:
        all_lines = _split(text, delimiter, path)
        for number, (_, header) in enumerate(all_lines):
            kinds = [KINDS.get(_plain(title), "") for title in header]
            roster = Roster(header=header, path=str(path.resolve()))
            has_chosen_column = roster.has_column(id_column) and len(header) > 1
            is_header = _has_id_and_name(kinds) or has_chosen_column
            if not is_header and not _may_head_worksheet(header, number):
                continue
            roster.points_possible, below = _split_at_points_possible(all_lines[number + 1 :])
            lines = _students_lines(below, header)
            rows = [row for _, row in lines]
            may_be_moodles = kinds[0] in ("", "id", "other")
            layout = layout_of(header, rows) if may_be_moodles else None
            if layout:
                kinds = _worksheet_kinds(kinds, layout, rows)
            elif not is_header:
                continue
            _refuse_open_quote(all_lines, path)
            return roster, kinds, lines
    raise ValueError(
        f"{path} has no header with an id and a name, such as: student_id,name. "
        "--id-column can name the column of ids"
    )


def _split(text: str, delimiter: str, path: Path) -> list[Line]:
    """Split the text into rows of fields, with blank ones at the end for `_refuse_open_quote`."""
    stream = io.StringIO(unicodedata.normalize("NFC", text) + "\n\n\n", newline=None)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, list(map(_cleaned, row))) for row in reader]
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}") from error


def _refuse_open_quote(lines: list[Line], path: Path) -> None:
    """Raise ValueError if a quoted field has swallowed the blank lines that `_split` adds."""
    _, last_row = lines[-1]
    if last_row:
        last_sound_line, _ = lines[-2]
        raise ValueError(f"{path}: a quote is left open after line {last_sound_line}")


def _has_id_and_name(kinds: list[str]) -> bool:
    """Tell whether columns of these kinds give both an id and a name."""
    found = set(kinds)
    if {"name", "first", "last"} <= found:
        return True  # the column called Student may hold numbers
    return not found.isdisjoint(ID_HEADERS) and not found.isdisjoint(NAME_HEADERS)


def _may_head_worksheet(row: list[str], number: int) -> bool:
    """Tell whether a row may be the header of Moodle's worksheet, in an unknown language."""
    is_title = sum(map(bool, row)) < 2
    return number <= TITLE_ROWS and not is_title and not IDENTIFIER.fullmatch(row[0])


def _students_lines(lines: list[Line], header: list[str]) -> list[Line]:
    """Keep the lines that are students', each padded to the width of the header."""
    return [
        (line, row + [""] * (len(header) - len(row)))
        for line, row in lines
        if not _is_decoration(row, header)
    ]


def _columns(
    roster: Roster, kinds: list[str], rows: list[list[str]], chosen: str
) -> dict[str, int]:
    """Pick the column to read for each kind. `chosen` is the header that --id-column names.

    The kinds of id come first, in the order in which they count.
    """
    columns: dict[str, int] = {}
    if roster.has_column(chosen):
        at = list(map(_plain, roster.header)).index(_plain(chosen))
        kind = kinds[at] if kinds[at] in ID_HEADERS else "other"
        columns[kind] = at
    for at, kind in enumerate(kinds):
        if kind == "name" and all(row[at].isdecimal() for row in rows):
            kinds[at] = "other"  # a column called Student may hold numbers
    for kind in ID_HEADERS | NAME_HEADERS:
        of_kind = [at for at, its in enumerate(kinds) if its == kind]
        filled = [at for at in of_kind if any(row[at] for row in rows)]
        contents = {tuple(row[at] for row in rows) for at in filled}
        is_main_id = kind in ID_HEADERS and not columns
        if is_main_id and len(contents) > 1:
            titles = " and ".join(repr(roster.header[at]) for at in filled)
            raise ValueError(f"{roster.path} has both {titles}; choose one with --id-column")
        if filled and kind not in columns and filled[0] not in columns.values():
            columns[kind] = filled[0]
    return columns


def _worksheet_kinds(kinds: list[str], layout: Layout, rows: list[list[str]]) -> list[str]:
    """Tell the kinds of a Moodle worksheet's columns from their places and contents."""
    end = layout.grade or len(kinds)
    kinds = ["participant", *kinds[1:end]] + [""] * (len(kinds) - end)
    if layout.has_names and "@" not in rows[0][1] and not set(kinds) & set(NAME_HEADERS):
        kinds[1] = "name"
    for at in range(1, end):
        addresses = sum("@" in row[at] for row in rows)
        if not kinds[at] and addresses > len(rows) / 2:
            kinds[at] = "email"
    return kinds


def _cleaned(value: str) -> str:
    """Strip a field of outer spaces, and of the invisible characters that editors leave."""
    return re.sub("[\ufeff\u200b\x1a\x00]", "", value).strip()


def _split_at_points_possible(lines: list[Line]) -> tuple[list[str], list[Line]]:
    """Return Canvas's row Points Possible and the lines below it; without one, [] and all lines.

    Above it Canvas may put a row about posting, in any language.
    """
    for at, (_, row) in enumerate(lines):
        if "pointspossible" in map(_plain, row):
            return row, lines[at + 1 :]
        if any(row[:3]):  # a name or an id
            break
    return [], lines


def _is_decoration(row: list[str], header: list[str]) -> bool:
    """Is the row blank, a repeated header, a total, or one that Canvas puts under its header?"""
    filled = [value.casefold() for value in row if value]
    return (
        all(re.fullmatch(r"muted|(manual|automatic) posting.*|\W+", value) for value in filled)
        or "points possible" in filled
        or row[0].casefold() in ("total", "totals", "average")
        or row == header
    )


def _student(values: dict[str, str], where: str) -> Student:
    """Make a student from a row's values, by kind. The first id among them is the main one."""
    ids = {kind: _id(value, where) for kind, value in values.items() if kind in ID_HEADERS}
    if moodles := IDENTIFIER.fullmatch(ids.get("participant", "")):
        ids["participant"] = moodles["number"]
    if len(ids) > 1 and "email" in ids and "@" not in ids["email"]:
        del ids["email"]
    if not ids:
        raise ValueError(f"{where} has no id: {', '.join(values.values())}")
    return Student(next(iter(ids.values())), _full_name(values), ids)


def _full_name(values: dict[str, str]) -> str:
    """Take a row's whole name, or else join its first name and surname."""
    first, last, whole = (
        " ".join(values.get(kind, "").split()) for kind in ("first", "last", "name")
    )
    if first and not last and first not in whole:  # "Name" beside "First name" is the surname
        return f"{first} {whole}".strip()
    return whole or f"{first} {last}".strip()


def _id(value: str, where: str) -> str:
    """Read an id, undoing what a spreadsheet did to its digits or refusing it if that is lost."""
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
