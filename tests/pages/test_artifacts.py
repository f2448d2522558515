import pytest
from markdown_it import MarkdownIt

from signoff.tasks.artifacts import inert


@pytest.mark.parametrize(
    "text",
    [
        "![x](http://a.example/x.png) [y](http://a.example)",
        "<img src=x onerror=f()> <script>f()</script> <http://a.example>",
        "![x][ref]\n\n[ref]: http://a.example/x.png",
    ],
)
def test_a_cell_of_the_verdicts_artifact_holds_only_text_even_read_as_markdown(text):
    def kinds(markdown):
        blocks = MarkdownIt().parse(markdown)
        return {token.type for block in blocks for token in block.children or ()}

    assert kinds(text) != {"text"}
    assert kinds(inert(text)) == {"text"}
