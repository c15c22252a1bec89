"""Who handed in each folder of Gradescope's Export Submissions."""

import re

import yaml

from notes_tools.grading.files import decoded
from notes_tools.grading.intake.people import Student, non_ids
from notes_tools.grading.intake.submissions import File

METADATA = "submission_metadata.yml"
KEYS = (":sid", ":email", ":name")


def submitters(file: File) -> dict[str, list[Student]]:
    """By the name of the submission's folder."""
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
        return {
            folder: [student for each in team if (student := _student(each, blanks))]
            for folder, team in teams.items()
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{file} is damaged or not Gradescope's; export again") from error


def number_of(folder: str) -> int:
    return int(re.sub(r"\D", "", folder)[:18] or 0)


def _student(person: dict[str, str], blanks: set[str]) -> Student | None:
    given = {"number": person.get(":sid", ""), "email": person.get(":email", "")}
    ids = {kind: id.strip() for kind, id in given.items() if id not in blanks}
    return Student(next(iter(ids.values())), person.get(":name", ""), ids) if ids else None
