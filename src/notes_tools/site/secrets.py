"""Keep solutions and grades off the site, even when a page links to them or includes them."""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from notes_tools.site.contents import holds_secrets

LOGGER = logging.getLogger(__name__)


def refuse_secrets(app: Sphinx, env: BuildEnvironment) -> None:
    """Warn, and so fail the build, if a page or a file that it uses holds solutions or grades."""
    root = Path(app.srcdir)
    for name in sorted(env.found_docs):
        for used in [env.doc2path(name, base=False), *sorted(env.dependencies.get(name, ()))]:
            if holds_secrets(root / used, root):
                LOGGER.warning(
                    f"this page would publish {used}, which is kept from students as part of the "
                    "solutions or the grades. Take it out, or copy what they may see into book/",
                    location=(name, None),
                )


def setup(app: Sphinx) -> None:
    app.connect("env-updated", refuse_secrets)
