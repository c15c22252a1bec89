"""Facts about the text's examples: strict for the book, and only a remark for its reader."""

import numpy as np

from notes_lib.runtime import mode


def text_says(what: str, found: object, stated: object = True) -> None:
    """Compare a value with the text's, or with no third argument, check a claim of the text.

    A difference fails the book's tests and its build. A reader who has changed the example gets
    one line about it, and the chapter runs on.

    >>> text_says("the number of labellings", 2**3, 8)
    >>> text_says("some labelling is missing", 6 < 2**3)
    """
    found = _plain(found)
    stated = _plain(stated)
    if found == stated:
        return
    if stated is True:
        remark = f"The text says that {what}. In your version that is not so."
    else:
        remark = f"In your version, {what} is {found}; in the text it is {stated}."
    if mode() in ("check", "site"):
        raise AssertionError(remark)
    print(remark)


def _plain(value: object) -> object:
    """Turn NumPy's values into Python's, which compare as wholes and print without their types."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
