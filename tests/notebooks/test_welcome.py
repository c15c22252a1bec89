"""What makes a chapter fit to be changed, read on a small screen and run without Matplotlib."""

import ast
import re
from pathlib import Path

import pytest

from notes_tools.site.folding import is_quiz
from notes_tools.site.kernel import code_cells, read_notebook

BOOK = Path(__file__).parents[2] / "book"
CHAPTERS = sorted(BOOK.glob("[0-9][0-9]-*.ipynb"))
WIDEST = 79


@pytest.fixture(params=CHAPTERS, ids=lambda path: path.stem)
def chapter(request):
    return read_notebook(request.param)


def nodes(chapter):
    return [node for cell in code_cells(chapter) for node in ast.walk(ast.parse(cell.source))]


def prose(chapter):
    return "\n\n".join(cell.source for cell in chapter.cells if cell.cell_type == "markdown")


def test_every_assertion_says_what_failed(chapter):
    bare = [node for node in nodes(chapter) if isinstance(node, ast.Assert) and not node.msg]
    assert list(map(ast.unparse, bare)) == []


def test_no_two_remarks_have_the_same_subject(chapter):
    calls = [node for node in nodes(chapter) if isinstance(node, ast.Call)]
    remarks = [call for call in calls if ast.unparse(call.func) == "text_says"]
    subjects = [ast.unparse(remark.args[0]) for remark in remarks]
    assert sorted(subjects) == sorted(set(subjects))


def test_there_are_two_or_three_things_to_try(chapter):
    assert prose(chapter).count("{admonition} Try it\n:class: try\n") in (2, 3)


def test_a_chapter_opens_on_its_question_and_links_to_the_notation(chapter):
    assert "?" in chapter.cells[0].source and "[Notation](notation.md)" in chapter.cells[0].source
    assert code_cells(chapter)[0].metadata["jupyter"]["source_hidden"]


def test_no_line_of_code_is_cut_off(chapter):
    code = re.findall(r"```python\n(.*?)```", prose(chapter), re.S)
    for cell in code_cells(chapter):
        if not is_quiz(cell):  # whose source is hidden
            code.append(cell.source)
        if cell.source.startswith("source("):
            code += [output.data["text/plain"] for output in cell.outputs if "data" in output]
    assert [line for text in code for line in text.splitlines() if len(line) > WIDEST] == []


def test_figures_are_used_only_to_draw(chapter):
    found = nodes(chapter)
    imports = [node for node in found if isinstance(node, ast.Import | ast.ImportFrom)]
    assert not [node for node in imports if "matplotlib" in ast.unparse(node)]
    modules = {
        alias.asname or alias.name
        for node in imports
        if getattr(node, "module", None) == "figures"
        for alias in node.names
        if "matplotlib" in (BOOK / "figures" / f"{alias.name}.py").read_text("utf-8")
    }
    drawn = set()
    for node in found:
        match node:
            case ast.Call(ast.Name("show"), [figure]) | ast.Return(ast.Tuple([figure, _])):
                drawn |= set(ast.walk(figure))
    uses = [node for node in found if isinstance(node, ast.Name) and node.id in modules]
    assert uses and [(use.id, use.lineno) for use in uses if use not in drawn] == []
