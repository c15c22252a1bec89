"""Point the theme's Binder and Colab buttons at the student edition, once that is on GitHub."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

from notes_tools.site.repository import EDITION_BRANCH, PORTABLE_FOLDER, find_repository


def configure_buttons(app: Sphinx, config: Config) -> None:
    """Tell the theme where the student edition is. Only one on GitHub gets launch buttons."""
    options = config.html_theme_options
    try:
        repository = find_repository(Path(app.srcdir), options["repository_url"])
    except ValueError as error:
        raise ConfigError(str(error)) from None
    config.edition_url = repository.url
    options["repository_branch"] = EDITION_BRANCH
    if repository.is_on_github:
        options["repository_url"] = repository.url
        options["launch_buttons"] = {
            "notebook_interface": "jupyterlab",
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
        }
    else:
        options["repository_url"] = ""
        options["launch_buttons"] = {}


def send_colab_to_the_portable_copy(
    app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Point a page's Colab button at the copy that is written for editors without MyST."""
    top = f"/blob/{EDITION_BRANCH}/"
    for group in context["header_buttons"]:
        for button in group.get("buttons", []):
            if button.get("text") == "Colab":
                button["url"] = button["url"].replace(top, f"{top}{PORTABLE_FOLDER}/")


def setup(app: Sphinx) -> None:
    app.add_config_value("edition_url", "", "html")
    app.connect("config-inited", configure_buttons)
    app.connect("html-page-context", send_colab_to_the_portable_copy, priority=900)
    app.setup_extension("notes_tools.site.downloads")
