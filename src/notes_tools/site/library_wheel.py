"""The library alone, as a wheel that the site offers, since the package is not on PyPI."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata

from notes_tools.site.repository import WHEEL
from notes_tools.site.runner.python_files import library_archive
from notes_tools.system import library_requirements

_TAGS = "Wheel-Version: 1.0\nGenerator: notes-lib\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def library_wheel() -> bytes:
    folder = WHEEL.replace("-py3-none-any.whl", ".dist-info")
    licence = metadata.distribution("notes-lib").read_text("licenses/LICENSE") or ""
    buffer = io.BytesIO(library_archive())
    with zipfile.ZipFile(buffer, "a") as wheel:
        for name, text in {"LICENSE": licence, "METADATA": _description(), "WHEEL": _TAGS}.items():
            wheel.writestr(zipfile.ZipInfo(f"{folder}/{name}"), text)
        lines = [_recorded(name, wheel.read(name)) for name in wheel.namelist()]
        wheel.writestr(zipfile.ZipInfo(f"{folder}/RECORD"), "".join(lines) + f"{folder}/RECORD,,\n")
    return buffer.getvalue()


def _description() -> str:
    """The text of the wheel's METADATA, taken from the installed package."""
    whole = metadata.metadata("notes-lib")
    lines = [f"{key}: {whole[key]}" for key in ("Name", "Version", "Summary", "Requires-Python")]
    lines += [f"Requires-Dist: {requirement}" for requirement in library_requirements()]
    return "\n".join(["Metadata-Version: 2.1", *lines, ""])


def _recorded(name: str, contents: bytes) -> str:
    """A file's line in the wheel's RECORD."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"
