"""The Sphinx extension that _config.yml names."""

import zlib
from importlib import import_module
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

PARTS = [
    "assets",
    "binder",
    "displays",
    "elements",
    "execution",
    "figure_files",
    "like_jupyter",
    "mentions",
    "page_texts",
    "pdf",
    "places",
    "previews",
    "punctuation",
    "raw_html",
    "result_map",
    "search",
    "secrets",
    "slides.publishing",
    "terms",
    "typesetting",
]


def setup(app: Sphinx) -> ExtensionMetadata:
    """Set up every part of the extension, and give Sphinx a checksum of the code as its version."""
    for part in PARTS:
        import_module(f"{__package__}.{part}").setup(app)
    # Pages that another version of this code has read are read again.
    code = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return {"env_version": zlib.crc32(code), "parallel_read_safe": False}
