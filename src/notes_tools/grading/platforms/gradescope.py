"""Who handed in each folder of Gradescope's Export Submissions."""

import re

import yaml

from notes_tools.grading.files import decoded
from notes_tools.grading.intake.people import Student, non_ids
from notes_tools.grading.intake.submissions import File

METADATA = "submission_metadata.yml"
KEYS = (":sid", ":email", ":name")
MAX_DIGITS = 18  # of a submission's number


def submitters(file: File) -> dict[str, list[Student]]:
    """Read Gradescope's metadata: who handed in each submission, by its folder's name."""
    try:
        with file.open() as stream:
            # This loader makes only strings, so an id keeps its zeros, and it obeys no tag.
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
            submissions = yaml.load(decoded(stream.read()), loader)
        teams = {folder: about[":submitters"] for folder, about in submissions.items()}
        people = {
            tuple(each.get(key, "") for key in KEYS) for team in teams.values() for each in team
        }
        blanks = non_ids([sid for sid, _, _ in people]) | non_ids([mail for _, mail, _ in people])
        return {folder: _students(team, blanks) for folder, team in teams.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{file} is damaged or not Gradescope's; export again") from error


def number_of(folder: str) -> int:
    """Read the number in a folder's name such as submission_123, or return 0 if it has none."""
    digits = re.sub(r"\D", "", folder)[:MAX_DIGITS]
    return int(digits) if digits else 0


def _students(team: list[dict[str, str]], blanks: set[str]) -> list[Student]:
    """Make a student of each person who has an id. `blanks` are the values that stand for none."""
    students = []
    for person in team:
        given = {"number": person.get(":sid", ""), "email": person.get(":email", "")}
        ids = {kind: id.strip() for kind, id in given.items() if id not in blanks}
        if ids:
            main_id = next(iter(ids.values()))
            students.append(Student(main_id, person.get(":name", ""), ids))
    return students
