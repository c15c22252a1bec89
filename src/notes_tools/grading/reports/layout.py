"""The HTML that the students' and the instructor's pages share.

The pages have no links, not even within a page: JupyterLab's viewer answers each with 403.
"""

import functools
from collections.abc import Iterable
from html import escape

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from notes_tools.grading.handouts.roles import ADDED, has_tag
from notes_tools.grading.reports.markup import render

STYLE = """
:root { color-scheme: light dark; }
body { font: 1rem/1.55 system-ui, sans-serif; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: break-word; background: Canvas; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #8886; text-align: left;
  vertical-align: top; }
td:first-child { white-space: nowrap; }
td ul { margin: 0; padding-left: 1rem; overflow-wrap: anywhere; min-width: 16rem; }
pre { background: #8881; padding: .6rem; white-space: pre-wrap; font-size: .85rem; }
pre.output { background: none; max-height: 20rem; overflow: auto; }
pre.error { background: #d55e0022; }
img { max-width: 100%; }
aside { border: 1px solid #8886; border-radius: 4px; padding: 0 .8rem; margin: 1rem 0; }
summary { cursor: pointer; font-weight: 600; }
math[display=block] { overflow-x: auto; padding: .4rem 0; }
.answer { border-left: 4px solid #0072b2; padding-left: .8rem; }
.mark { text-align: right; font-weight: 600; border-bottom: 1px solid #8886; }
.comment, .attention { border: 2px solid #e69f00; background: #e69f0022; border-radius: 6px;
  padding: .6rem .8rem; margin: 1rem 0; }
.comment p { margin: .4rem 0; white-space: pre-line; }
mark { white-space: nowrap; }
"""
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

_render_question = functools.lru_cache(maxsize=256)(render)  # the same for the whole class


def page(title: str, parts: Iterable[str], width: str = "52rem") -> str:
    """Make a whole HTML page from a title and parts that are HTML already."""
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{STYLE}body {{ max-width: {width}; }}</style>\n"
        f"<main>\n<h1>{escape(title)}</h1>\n" + "\n".join(parts) + "\n</main>\n</html>\n"
    )


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    """Make an HTML table from fields that are HTML already, or "" if there are no rows."""
    head = "".join(f"<th>{field}</th>" for field in header)
    lines = ["".join(f"<td>{field}</td>" for field in row) for row in rows]
    body = "".join(f"<tr>{line}</tr>\n" for line in lines)
    return f"<table>\n<tr>{head}</tr>\n{body}</table>" if lines else ""


def bullets(items: Iterable[str]) -> str:
    """Make an HTML list of plain texts, or "" if there are none."""
    lines = "".join(f"<li>{escape(item)}</li>" for item in items)
    return f"<ul>{lines}</ul>" if lines else ""


def shown_cell(cell: NotebookNode) -> str:
    """Render a cell and its outputs as HTML, with a bar beside it if it is the student's."""
    is_theirs = is_solution(cell) or has_tag(cell, ADDED)
    if cell.cell_type == "code":
        body = f"<pre>{escape(cell.source)}</pre>" + "".join(map(_output, cell.outputs))
    elif is_theirs or cell.get("attachments"):
        body = render(cell.source, cell.get("attachments"))
    else:
        body = _render_question(cell.source)
    return f'<div class="answer">{body}</div>' if is_theirs else body


def _output(output: NotebookNode) -> str:
    """Render one output of a code cell as HTML: a figure, an error or printed text."""
    if output.output_type == "display_data":
        png = escape(output.data["image/png"])
        return f'<img src="data:image/png;base64,{png}" alt="Your figure">'
    if output.output_type == "error":
        return '<pre class="error">' + escape("\n".join(output.traceback)) + "</pre>"
    return f'<pre class="output">{escape(output.text)}</pre>'
