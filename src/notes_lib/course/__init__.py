"""The coursework: the problems, their checks, and the score that a handout shows.

This package is all that a student needs, so it must not import nbgrader.
"""

import hashlib
import json
import unicodedata

__all__ = ["seed"]

DEFAULT_KEY = "public"


def normal_id(student_id: object) -> str:
    """The standard spelling of an id, without capitals, outer spaces or a number's leading zeros.

    People vary an id's case, and spreadsheets drop its leading zeros.
    """
    text = unicodedata.normalize("NFKC", str(student_id)).strip().casefold()
    if text.isdecimal():
        return text.lstrip("0") or "0"
    return text


def seed(student_id: str, course_key: str, problem: str) -> int:
    """The 64-bit seed from which a student's own instance of a problem is drawn.

    It is the same on every machine and in every version. The id's case, outer spaces and
    leading zeros make no difference.

    >>> seed("Ada", "public", "ps2-p3") == seed(" ada", "public", "ps2-p3")
    True
    >>> seed("ada", "public", "ps2-p3") == seed("ada", "autumn", "ps2-p3")
    False
    """
    text = json.dumps([normal_id(student_id), course_key, problem])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")
