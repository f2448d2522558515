import re

import pytest
from markdown_it import MarkdownIt

from signoff.core.verdict import Finding, Verdict
from signoff.tasks.artifacts import code_block, inert, verdict_table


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
    assert "http://" not in inert(text)


def test_artifacts_are_narrow_and_have_a_row_to_a_gap():
    address = "https://a.example/" + "x" * 200
    failed = Finding(id="citations", status="fail", reason="", gaps=["a | b\nc", address])
    verdict = Verdict(findings=[Finding(id="length", status="pass", reason="Short."), failed])

    html = MarkdownIt().enable("table").render(verdict_table(verdict))

    cells = re.findall("<td>(.*)</td>", html)
    assert [cell.replace("\u200b", "") for cell in cells[2::3]] == ["a | b c", address, "Short."]
    assert max(map(len, re.split(r"[\s\u200b]", cells[5]))) <= 24
    assert max(map(len, code_block(f"{'word ' * 100}{address}").splitlines())) <= 64


def test_each_field_of_the_custom_run_form_has_help():
    from signoff.flows.produce import produce

    assert all(field["description"] for field in produce.parameters.properties.values())
