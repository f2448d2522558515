"""Every sentence has a standing, and the judge's word counts only as far as code can verify it."""

import json
from datetime import date

import pytest

from signoff.core.document import Block, Cell, Document
from signoff.core.snapshot import Snapshot
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Scratchpad
from signoff.grading.rubric import NO_RUBRIC
from signoff.sources.library import Library
from signoff.testing.judge import findings_for, judge, questions_in
from signoff.testing.replies import fenced_in, prompt_of
from tests.grading.judging import DRAFT, NEWS, PRICING, a_judge, graded, saying

TEAM = "The **Team plan** costs $49 per seat"
FILLER = "\n".join(f"Paragraph {n} is about gardening. " * 12 for n in range(200))


def verified(draft=DRAFT, pages=(PRICING, NEWS), judged=True, memory=None):
    evidence = Evidence(Library(None, pages).view(), "Brief us on Acme.", date(2027, 1, 4))
    asked = a_judge(memory) if judged else None
    return grader.grade(draft, NO_RUBRIC, evidence, asked, verify=True)


def opening_with(text):
    return DRAFT.replace("# Acme\n", f"# Acme\n\n{text}\n")


def standing(verdict, words):
    return next(sentence for sentence in verdict.sentences if words in sentence.text).standing


def gaps(verdict):
    return [gap for finding in verdict.shortfalls for gap in finding.gaps]


def with_text(page, text):
    return page.model_copy(update={"document": Document.from_text(text)})


def about(words, **fields):
    """A sound judge, but for these fields on the sentence that has these words."""

    def reply(request):
        asked = questions_in(request)
        findings = [
            finding | {"opinion": False} | fields
            if words in asked[finding["id"]].partition(" (under")[0]
            else finding
            for finding in findings_for(request)
        ]
        return json.dumps({"findings": findings})

    return reply


def request_about(claude, words):
    return next(r for r in claude.judge.requests if words in str(questions_in(r).values()))


def test_each_sentence_heading_and_cell_has_a_standing_and_the_stamp_counts_them(claude):
    table = "| Plan | Price |\n|-|-|\n| Team | $49 per seat [1] |"

    verdict = verified(DRAFT.replace(f"- {TEAM} [1].", table))

    assert [(s.line, s.text, s.standing) for s in verdict.sentences] == [
        (1, "Acme", "opinion"),
        (3, "Pricing", "opinion"),
        (4, "Plan", "opinion"),
        (4, "Price", "opinion"),
        (6, "Team", "backed"),
        (6, "$49 per seat", "backed"),
        (8, "Moves", "opinion"),
        (9, "Acme raised $20 million.", "backed"),
        (11, "Sources", "opinion"),
    ]
    assert verdict.sentences[5].evidence == ["The Team plan costs $49 per seat each month."]
    assert verdict.summary == ("Criteria 4/4. Citations 2/2 verified. Sentences: 3 backed.")


@pytest.mark.parametrize(
    ("draft", "line"),
    [
        (DRAFT.replace("# Acme", "# Acme is collapsing"), 1),
        (opening_with("Its sales are collapsing."), 3),
        (DRAFT.replace("million [2].", "million.\n  Now it is collapsing [2]."), 8),
    ],
    ids=["headline", "uncited paragraph", "second sentence"],
)
def test_an_invention_fails_wherever_it_stands(claude, draft, line):
    claude.judge.replies = [judge(lambda id, sentence: "collapsing" in sentence)]

    verdict = verified(draft)

    assert standing(verdict, "collapsing") == "unbacked"
    assert [gap.partition(":")[0] for gap in gaps(verdict)] == [f"Line {line}"]


SUMMARY = "It has fresh money to spend."


@pytest.mark.parametrize(("passed", "expected"), [(True, "backed"), (False, "ungraded")])
def test_a_summary_is_as_well_backed_as_the_sentence_that_it_follows_from(claude, passed, expected):
    def reply(request):
        findings = json.loads(about(SUMMARY, evidence=["Acme raised $20 million"])(request))
        for finding in findings["findings"]:
            if questions_in(request)[finding["id"]].startswith("Acme raised"):
                finding["passed"] = passed
        return json.dumps(findings)

    claude.judge.replies = [reply]

    verdict = verified(opening_with(SUMMARY))

    assert standing(verdict, SUMMARY) == expected
    assert verdict.result == ("satisfied" if passed else "needs_revision")


@pytest.mark.parametrize("evidence", [[SUMMARY], []])
def test_a_summary_that_is_no_opinion_cannot_rest_on_itself_or_on_nothing(claude, evidence):
    claude.judge.replies = [about(SUMMARY, evidence=evidence)]

    assert verified(opening_with(SUMMARY)).result == "failed"


def test_a_remembered_summary_is_judged_again_once_its_evidence_is_gone(claude):
    memory, draft = Scratchpad(), opening_with(SUMMARY)
    claude.judge.replies = [about(SUMMARY, evidence=["Acme raised $20 million"])]
    verified(draft, memory=memory)
    claude.judge.replies = [judge(lambda id, sentence: sentence == SUMMARY)]

    verdict = verified(draft.replace("- Acme raised $20", "- Acme lost $20"), memory=memory)

    assert standing(verdict, SUMMARY) == "unbacked"


def five_fields(request):
    """It knows nothing of opinion or workings, and quotes the longest line that it may."""
    findings = []
    for name, question in questions_in(request).items():
        address = question.rpartition("(cites: ")[2].split()[0].rstrip(")")
        text = prompt_of(request).split(f' address="{address}"')[1].partition(">\n")[2]
        quote = max(text.partition("\n</")[0].splitlines(), key=len)
        findings.append({"id": name, "evidence": [quote], "reason": "", "passed": True, "score": 5})
    return json.dumps({"findings": findings})


def test_an_honest_report_passes_a_judge_that_sends_only_the_five_fields(claude):
    claude.judge.replies = [five_fields]

    assert verified(opening_with("We should watch this closely.")).result == "satisfied"


FALSE_WORKINGS = [
    {"item": item, "quotes": quotes, "expression": expression}
    for item in ("$61", "37%", "March 2019", "Borealis")
    for quotes, expression in [
        (["The Team plan costs $49 per seat"], "49 + 12"),
        (["The Team plan costs $49 per seat"], "37"),
        ([f"Acme has {item} now"], ""),
    ]
]


@pytest.mark.parametrize(
    "reply",
    [
        judge(),
        five_fields,
        saying(evidence=[], opinion=True),
        saying(evidence=["Borealis bought Acme for $61 in March 2019"], opinion=False),
        saying(workings=FALSE_WORKINGS),
    ],
    ids=["approves", "five fields", "calls it opinion", "invents evidence", "false working"],
)
@pytest.mark.parametrize(
    "draft",
    [
        DRAFT.replace(TEAM, "The Team plan costs $61 per seat"),
        DRAFT.replace("raised $20 million [2]", "raised $20 million in March 2019 [2]"),
        opening_with("It was acquired by Borealis."),
        DRAFT.replace("## Sources", "## Next steps\n- Act, as churn is 37%.\n\n## Sources"),
    ],
    ids=["figure", "date", "name", "fact in advice"],
)
def test_nothing_that_code_can_see_gets_past_a_bad_judge(claude, reply, draft):
    claude.judge.replies = [reply]

    verdict = verified(draft)

    assert verdict.result != "satisfied"
    assert not any("broke" in finding.reason for finding in verdict.findings)


def test_an_unbacked_name_is_no_opinion_even_where_support_is_the_only_check(claude):
    claude.judge.replies = [about("Borealis", evidence=[], opinion=True)]

    verdict = graded({"id": "s", "check": "support"}, draft=opening_with("We lost to Borealis."))

    assert standing(verdict, "Borealis") == "unbacked"


GROWTH = with_text(NEWS, f"{NEWS.text}\nSales were $17 million in 2024 and $125 million in 2026.")
OPEN = DRAFT.replace(
    "## Sources", "- Sales grew over two years at a compound rate of 171% [2].\n\n## Sources"
)
WORKING = {
    "item": "171%",
    "quotes": ["Sales were $17 million in 2024 and $125 million in 2026"],
    "expression": "((125000000 / 17000000) ** (1 / 2) - 1) * 100",
}


def test_an_open_figure_passes_on_a_working_and_the_judge_gets_a_second_try(claude):
    def reply(request):
        tried = 'could not confirm "171%" (it had no working)' in prompt_of(request)
        return about("171%", workings=[WORKING] if tried else [])(request)

    claude.judge.replies = [reply]

    verdict = verified(OPEN, [PRICING, GROWTH])

    fact = next(s for s in verdict.sentences if "171%" in s.text).facts[-1]
    assert verdict.result == "satisfied"
    assert (fact.state, "125" in fact.working) == ("proved", True)


def test_an_open_figure_fails_with_no_judge_and_costs_no_revision_when_the_judge_is_down(claude):
    claude.judge.replies = ["Not JSON."]

    assert verified(OPEN, [PRICING, GROWTH], judged=False).result == "needs_revision"
    assert verified(OPEN, [PRICING, GROWTH]).result == "failed"


def test_with_no_judge_no_sentence_is_called_backed():
    verdict = verified(judged=False)

    assert verdict.result == "failed"
    assert "Sentences: 0 backed, 5 ungraded." in verdict.summary


def test_every_question_has_the_date_and_every_call_the_same_schema(claude):
    recent = {"id": "move", "judge": "Reports a move of the last 90 days."}

    graded(recent, {"id": "support", "check": "support"}, as_of=date(2026, 3, 2))

    assert all("Monday, 2026-03-02" in prompt_of(request) for request in claude.judge.requests)
    assert len({json.dumps(request["output_config"]) for request in claude.judge.requests}) == 1
    assert 'published="undated"' in prompt_of(request_about(claude, "90 days"))


def test_the_judge_is_shown_all_of_a_pages_content_and_none_of_its_menus(claude):
    content = [Block(text=line) for line in (*PRICING.text.split("\n"), *FILLER.split("\n")[:50])]
    menu = Block(text="Careers and cookies", furniture=True)
    page = PRICING.model_copy(update={"document": Document(blocks=(menu, *content))})

    verified(pages=[page, NEWS])

    prompt = prompt_of(request_about(claude, "Team plan"))
    assert all(block.text in prompt for block in content)
    assert menu.text not in prompt


def test_of_a_very_long_page_it_gets_the_outline_and_what_matches_with_table_headers(claude):
    def row(text, header=False):
        cells = (Cell(span=(0, len(text)), column=0, is_header=header),)
        return Block(text=text, kind="row", table=0, cells=cells)

    filler = [Block(text=line) for line in FILLER.split("\n")]
    rows = [row(f"Widget {n} | none") for n in range(300)]
    blocks = (
        *(*filler, Block(text="Retired offers", kind="heading"), *filler),
        *(row("Offer | Until 2020", header=True), *rows, row(PRICING.text.split("\n")[1]), *filler),
    )
    page = PRICING.model_copy(update={"document": Document(blocks=blocks)})

    verified(pages=[page, NEWS])

    prompt = prompt_of(request_about(claude, "Team plan"))
    assert all(words in prompt for words in ("Retired offers", "Until 2020", "seat each month"))
    assert len(prompt) < len(page.text) / 10


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        ({"address": "https://acme.example/plans", "published": date(2020, 1, 1)}, True),
        ({"published": date(2026, 12, 1)}, True),
        ({"published": date(2020, 1, 1)}, False),
    ],
    ids=["its own", "newer", "older"],
)
def test_the_judge_sees_another_value_that_the_run_read_and_the_draft_left_out(
    claude, other, shown
):
    blog = PRICING.model_copy(update={"published": date(2024, 1, 1)})
    rival = {"address": "https://wire.example/plans", "text": "The Team plan is now $59 per seat."}

    verified(pages=[blog, NEWS, Snapshot(**rival | other)])

    assert ("$59" in str(fenced_in(request_about(claude, "Team plan"), "other"))) == shown


def test_a_second_try_is_told_which_quote_was_not_found(claude):
    claude.judge.replies = [about("raised", evidence=["Acme has raised", "a tidy sum"])]

    verified()

    assert '"a tidy sum" is not in the text' in prompt_of(claude.judge.requests[-1])


def test_advice_stays_opinion_though_its_small_number_is_on_the_page(claude):
    claude.judge.replies = [about("Ask", evidence=[], opinion=True)]
    news = with_text(NEWS, f"{NEWS.text}\nIt has two references.")

    verdict = verified(DRAFT.replace("- Acme", "- Ask for two references. Acme"), [PRICING, news])

    assert (verdict.result, standing(verdict, "Ask")) == ("satisfied", "opinion")


@pytest.mark.parametrize(
    ("day", "expected"), [("2026-12-19", "backed"), ("2026-12-20", "ungraded")]
)
def test_the_day_of_publication_is_evidence(claude, day, expected):
    claude.judge.replies = [about("raised", evidence=["Acme has raised", day])]

    verdict = verified(pages=[PRICING, NEWS.model_copy(update={"published": date(2026, 12, 19)})])

    assert standing(verdict, "raised") == expected


def test_a_claim_of_absence_comes_with_every_cited_page(claude):
    verified(DRAFT.replace("million [2].", "million [2]. Neither source names investors."))

    request = request_about(claude, "Neither")
    asked = next(text for text in questions_in(request).values() if text.startswith("Neither"))
    assert PRICING.address in asked
    assert "Plans for every team." in prompt_of(request)


def test_a_wrong_row_counts_once_and_a_blank_cell_is_not_backed(claude):
    claude.judge.replies = [judge(lambda id, sentence: "gold" in sentence)]
    rows = "| Plan | Price | Help |\n|-|-|-|\n| Team | $49 [1] | n/a |\n| All | low | gold [1] |"

    verdict = verified(DRAFT.replace(f"- {TEAM} [1].", rows))

    assert standing(verdict, "n/a") == "opinion"
    assert verdict.standings == "3 backed, 1 opinion, 1 unbacked"
