"""Turn the displays of notes_lib.display into Sphinx nodes, for the web and for print."""

import json
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from notes_lib.display import text
from notes_lib.display.quizzes import VERDICTS
from notes_tools.site import figure_files
from notes_tools.site.contents import chapter_number
from notes_tools.site.elements import element, inline, led_paragraph
from notes_tools.site.places import Place, mark, slug

DIRECTIVE = "notes-lib-display"

Data = dict[str, Any]


def as_markdown(data: Data) -> str:
    return f"```{{{DIRECTIVE}}}\n{json.dumps(data)}\n```"


class Display(SphinxDirective):
    """Its content is one display, as JSON."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        data = json.loads("".join(self.content))
        if data["kind"] == "listing":
            code = data["code"]
            return [nodes.literal_block(code, code, language="python", classes=["listing"])]
        if data["kind"] == "boards":
            return self.boards(data["boards"])
        on_screen, in_print = {
            "figure": (self.figure, self.printed_figure),
            "explorer": (self.explorer, self.printed_explorer),
            "quiz": (self.quiz, self.printed_quiz),
        }[data["kind"]]
        self.place = self.next_place(data["kind"])
        forms = {"html": on_screen(data), "latex": in_print(data)}
        for form in forms.values():
            mark(form, self.place)
        return [addnodes.only("", form, expr=builder) for builder, form in forms.items()]

    def next_place(self, kind: str) -> Place:
        """Figures, explorers and quizzes each have their own counter in a chapter."""
        page = self.env.docname
        chapter, count = chapter_number(page), self.env.new_serialno(kind) + 1
        name = f"{kind.title()} {chapter}.{count}" if chapter else f"{kind.title()} {count}"
        return Place(page, slug(name), kind, name, name)

    def caption(self, marked: str) -> nodes.Element:
        number = element("strong", nodes.Text(f"{self.place.name}."), class_="figure-number")
        return element("figcaption", number, *inline(" " + marked))

    def lazy_image(self, picture: Data) -> nodes.Element:
        """A browser fetches it only when it is about to be seen, and keeps its place until then."""
        image = figure_files.image(self.env, picture)
        image["loading"] = "lazy"
        image["classes"].append("dark-light")  # the dark theme is to leave its colours alone
        shape = (
            f"max-width: {picture['width']}px; aspect-ratio: {picture['width']}/{picture['height']}"
        )
        return element("div", image, class_="picture", style=shape)

    def figure(self, data: Data) -> nodes.Element:
        picture, caption = data["picture"], data["caption"]
        files = figure_files.downloads(self.env, self.place, picture, caption)
        return element(
            "figure", self.lazy_image(picture), self.caption(caption), *files, class_="still"
        )

    def explorer(self, data: Data) -> nodes.Element:
        frames = [
            element(
                "div",
                self.lazy_image(frame["picture"]),
                element("p", *inline(frame["sentence"])),
                class_="frame",
                hidden=index != data["start"],
            )
            for index, frame in enumerate(data["frames"])
        ]
        first = data["frames"][data["start"]]
        return element(
            "figure",
            self.caption(data["caption"]),
            # The script uncovers the controls, so without it there is no dead control.
            element("div", *map(self.control, data["controls"]), class_="controls", hidden=True),
            element("div", *frames, class_="frames", aria_live="polite"),
            *figure_files.downloads(self.env, self.place, first["picture"], first["sentence"]),
            class_="explorer",
        )

    def control(self, control: Data) -> nodes.Element:
        name = f"control-{self.env.new_serialno('control')}"
        names, start = control["names"], control["start"]
        label = element("span", *inline(control["label"]), id=name, class_="control-label")
        if control["slider"]:
            slider = element(
                "input", type="range", min=0, max=len(names) - 1, value=start, aria_labelledby=name
            )
            readings = [
                element("span", *inline(value), hidden=i != start, data_text=text.as_plain(value))
                for i, value in enumerate(names)
            ]
            reading = element("span", *readings, class_="reading")
            return element("div", label, slider, reading, class_="control")
        buttons = [
            element(
                "label",
                element("input", type="radio", name=name, value=i, checked=i == start),
                element("span", *inline(value)),
            )
            for i, value in enumerate(names)
        ]
        return element(
            "div", label, *buttons, class_="control", role="radiogroup", aria_labelledby=name
        )

    def quiz(self, data: Data) -> nodes.Element:
        answers = [
            element(
                "details",
                element("summary", *inline(f"{answer['letter']} {answer['text']}")),
                led_paragraph(VERDICTS[answer["right"]], answer["why"]),
                class_="right" if answer["right"] else "wrong",
            )
            for answer in data["answers"]
        ]
        question = led_paragraph(f"{self.place.name}.", data["question"])
        return element("div", question, *answers, class_="quiz")

    def boards(self, boards: list[Data]) -> list[nodes.Node]:
        """boards.js fills them in. Without it, and in the PDF, each says what it found."""
        said = [nodes.paragraph("", board["summary"]) for board in boards]
        filled = [
            element("word-board", summary.deepcopy(), data_board=json.dumps(board))
            for board, summary in zip(boards, said, strict=True)
        ]
        return [
            addnodes.only("", element("div", *filled, class_="word-boards"), expr="html"),
            addnodes.only("", *said, expr="latex"),
        ]

    def printed_figure(self, data: Data) -> nodes.Element:
        return self.still(data["picture"], data["caption"])

    def printed_explorer(self, data: Data) -> nodes.Element:
        frame = data["frames"][data["start"]]
        setting = ", ".join(f"{c['label']}: {c['names'][c['start']]}" for c in data["controls"])
        caption = f"One frame ({setting}). {frame['sentence']}"
        return self.still(frame["picture"], f"{caption} On the website: {data['caption']}")

    def still(self, picture: Data, caption: str) -> nodes.Element:
        image = figure_files.image(self.env, picture, "pdf" if "vector" in picture else "png")
        image["width"] = "75%"
        words = led_paragraph(f"{self.place.name}.", caption).children
        return nodes.figure("", image, nodes.caption("", "", *words), align="center")

    def printed_quiz(self, data: Data) -> nodes.Element:
        box = nodes.admonition("", nodes.title("", self.place.name), classes=["quiz"])
        box += nodes.paragraph("", "", *inline(data["question"]))
        for answer in data["answers"]:
            box += nodes.paragraph("", "", *inline(f"{answer['letter']} {answer['text']}"))
        verdicts = [f"{a['letter']} {VERDICTS[a['right']]} {a['why']}" for a in data["answers"]]
        box += led_paragraph("Answers.", " ".join(verdicts))
        return box


def setup(app: Sphinx) -> None:
    app.add_directive(DIRECTIVE, Display)
