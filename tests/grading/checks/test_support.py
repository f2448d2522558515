import pytest

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.grading.judge import Scratchpad
from signoff.testing.judge import judge, questions_in
from signoff.testing.replies import edits, prompt_of
from tests.grading.judging import DRAFT, NEWS, PRICING, a_judge, graded, saying

SUPPORT = {"id": "support", "check": "support"}


def asked(claude):
    return [text for request in claude.judge.requests for text in questions_in(request).values()]


def claims_asked(claude):
    """Without the headings."""
    return sorted(text for text in asked(claude) if len(text.partition(" (under")[0].split()) > 2)


def test_an_unbacked_claim_is_a_gap_that_names_its_line(claude):
    claude.judge.replies = [judge(lambda id, claim: id == "support" and "raised" in claim)]

    [gap] = graded(SUPPORT).findings[0].gaps

    assert gap.startswith('Line 7: "Acme raised $20 million')


@pytest.mark.parametrize(
    "evidence",
    [[], ["Acme raised $20 million"], ["Plans for every team"]],
    ids=["as a recommendation", "from the draft", "from another claim's page"],
)
def test_a_claim_cannot_be_waved_through(claude, evidence):
    claude.judge.replies = [saying(evidence=evidence, reason="Only a recommendation.")]

    assert graded(SUPPORT).findings[0].status == "ungraded"


def test_a_tool_that_echoes_its_input_backs_nothing(claude):
    said = "Acme is bankrupt and closing down"
    echo = Snapshot(address="tool:abc123", kind="tool", text=said, facts={"input": {"q": said}})
    draft = f'# Acme\n\n{said} [1].\n\n## Sources\n[1] "{said}" - search - tool:abc123'

    assert graded(SUPPORT, draft=draft, pages=[echo]).result != "satisfied"


def test_a_made_up_quote_is_not_shown_as_the_pages(claude):
    graded(SUPPORT, draft=DRAFT.replace('"Acme has raised', '"Acme has squandered'))

    assert "squandered" not in prompt_of(claude.judge.requests[0])


@pytest.mark.parametrize(("options", "judged"), [({}, True), ({"exempt": ["Next steps"]}, False)])
def test_advice_is_judged_unless_its_section_is_exempt(claude, options, judged):
    claude.judge.replies = [judge(lambda id, claim: "bankrupt" in claim)]
    advice = "## Next steps\n- Call them, since they are bankrupt.\n\n## Sources"

    verdict = graded(SUPPORT | options, draft=DRAFT.replace("## Sources", advice))

    assert verdict.sentences[-2].standing == ("unbacked" if judged else "opinion")
    assert verdict.result == ("needs_revision" if judged else "satisfied")


def test_a_nested_item_is_judged_with_the_item_that_names_its_subject(claude):
    graded(SUPPORT, draft=DRAFT.replace("- The **Team plan** costs", "- Globex\n  - It costs"))

    second, first = claims_asked(claude)
    assert "(under: Acme > Pricing > Globex)" in first
    assert "Globex" not in second


def test_a_page_that_contradicts_a_claim_is_no_contradiction_of_the_rubric(claude):
    claude.judge.replies = [saying(passed=False, extra={"contradiction": "The page says $59."})]

    assert graded(SUPPORT).result == "needs_revision"


def test_a_table_row_is_judged_with_its_column_names(claude):
    table = "| Plan | Monthly |\n|-|-|\n| Team | $49 [1] |"

    graded(SUPPORT, draft=DRAFT.replace("- The **Team plan** costs $49 per seat [1].", table))

    assert any(text.startswith("Plan: Team; Monthly: $49") for text in asked(claude))


@pytest.mark.parametrize("draft", [DRAFT, "# Acme\n\nIt is doing well."], ids=["dead", "uncited"])
def test_with_no_page_to_read_it_fails_whatever_the_judge_says(claude, draft):
    assert graded(SUPPORT, draft=draft, pages=[]).findings[0].status == "fail"


def test_only_a_claim_that_changed_is_judged_again(claude):
    remembering = a_judge(Scratchpad())
    graded(SUPPORT, judge=remembering)
    claude.judge.requests.clear()
    moved = DRAFT.replace("# Acme\n", "# Acme\n\n\n").replace("[1]", "[7]")

    verdict = graded(SUPPORT, draft=moved.replace("Acme raised", "Acme got"), judge=remembering)

    assert verdict.result == "satisfied"
    assert [claim[:8] for claim in asked(claude)] == ["Acme got"]


def test_a_claim_whose_page_changed_is_judged_again(claude):
    remembering = a_judge(Scratchpad())
    graded(SUPPORT, judge=remembering)
    claude.judge.requests.clear()
    retracted = NEWS.model_copy(
        update={"document": Document.from_text(f"{NEWS.text} This was retracted.")}
    )

    graded(SUPPORT, pages=[PRICING, retracted], judge=remembering)

    assert [claim[:11] for claim in claims_asked(claude)] == ["Acme raised"]


def test_a_run_remembers_claims_from_draft_to_draft(sandbox, claude):
    sandbox.rubric(SUPPORT, {"id": "sure", "check": "banned_phrases", "phrases": ["maybe"]})
    hedged = sandbox.draft().replace("## Sources", "Maybe more.\n\n## Sources")
    claude.writer.replies = [hedged, edits(("Maybe more.", "It is per seat [1]."))]

    run = sandbox.run().row

    assert (run.status, run.iterations) == ("delivered", 2)
    assert [claim[:6] for claim in claims_asked(claude)] == ["Acme's", "It is "]
    assert len(asked(claude)) == 4  # With the title, and the sentence that was dropped.


def test_a_fail_cannot_be_rolled_again(claude):
    remembering = a_judge(Scratchpad())
    claude.judge.replies = [judge(lambda id, claim: True), judge()]
    graded(SUPPORT, judge=remembering)

    assert graded(SUPPORT, judge=remembering).result == "needs_revision"
