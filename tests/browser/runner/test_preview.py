"""The maths of a written answer, in each of the ways that students mark it."""

from playwright.sync_api import expect

PROOF = r"""Let \(a_1 * b_1\) and $c$ be so that \[a_1 * b_1 < c\] and $$c > 0$$ hold.
\[ x
- y \]
\begin{align}
a &= b \label{first} \\
- c &= d

\end{align}
\[z\] opens this line, and `\[this\]` is code.

1. In a list:
   \begin{align*} e &= f \end{align*}
2. $$\begin{pmatrix} 1 \\ 2 \end{pmatrix}$$"""


def test_every_kind_of_delimiter_is_set(read, address):
    with read(f"{address}book/problem-sets/ps2.html") as reader:
        preview = reader.cell("p3-proof").locator(".run-preview")
        reader.write("p3-proof", PROOF)
        for ending in ("First.", "Again."):  # a label must bear being set twice
            reader.page.keyboard.type(f" {ending}")
            expect(preview).to_contain_text(ending, timeout=60_000)
            expect(preview.locator("mjx-container")).to_have_count(9, timeout=60_000)
        assert preview.locator("mjx-container[display]").count() == 7
        assert preview.locator("mjx-merror, em, ul").count() == 0
        assert preview.locator("code").inner_text() == r"\[this\]"
        assert "opens this line" in preview.inner_text()
