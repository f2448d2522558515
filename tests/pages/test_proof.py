import re

import pytest
from selectolax.lexbor import LexborHTMLParser as HTMLParser

from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import FactProof, Quote, SentenceProof
from signoff.ledger.tables import Run
from signoff.pages.charts import rubric_changes
from signoff.pages.proof import panels
from signoff.pages.report_html import report_html
from signoff.pages.sentences import readers_view

URL = "https://acme.example/pricing"
PAGE = Snapshot(address=URL, text="Before. Team costs $49 a seat. Pro costs $99 a seat. After.")
TEAM, PRO = (f'"{plan} a seat" - Acme - {URL}' for plan in ("Team costs $49", "Pro costs $99"))


def shown(draft, source=PAGE, for_readers=False):
    return report_html(draft, panels(draft, [source], for_readers=for_readers))


@pytest.mark.parametrize(
    ("claim", "entries"),
    [
        ("Prices [1, 2].", f"[1] {TEAM}\n[2] {PRO}"),
        ("Prices [1-2].", f"1. {TEAM}\n2. {PRO}"),
        ("Prices [1].", f"[1] {TEAM}\n[1] {PRO}"),
        ("Prices [^team][^pro].", f"[^team]: {TEAM}\n[^pro]: {PRO}"),
        (f"Prices [1]({URL}).", f"1. {TEAM}\n2. {PRO}"),
        ("Prices.", f"- {TEAM}\n- {PRO}"),
    ],
)
def test_every_quote_is_one_tap_away_however_it_is_cited(claim, entries):
    report = shown(f"# Brief\n\n{claim}\n\n## Sources\n{entries}")

    reached = {*map(int, re.findall(r'"proof-(\d+)', report.html)), *(p.n for p in report.unmarked)}

    quotes = [proof.found for n in sorted(reached) for proof in report.panels[n].proofs]
    assert quotes == ["Team costs $49 a seat", "Pro costs $99 a seat"]


def test_a_mark_whose_quote_is_not_in_the_source_stands_out():
    report = shown(f"Prices [1][2].\n\n## Sources\n[1] {TEAM}\n[2] {PRO.replace('99', '9')}")

    assert re.findall(r'class="cite (\w*)"', report.html)[:2] == ["", "bad"]


@pytest.mark.parametrize(
    ("source", "for_readers", "seen"),
    [
        ({}, True, True),
        ({"private": True}, False, True),
        ({"private": True}, True, False),
        ({"problem": "Before and After were refused"}, True, False),
    ],
)
def test_readers_see_no_more_of_a_private_source_than_its_quote(source, for_readers, seen):
    report = shown(f"## Sources\n[1] {TEAM}", PAGE.model_copy(update=source), for_readers)

    assert [word in repr(report.panels) for word in ("Before", "After")] == [seen, seen]


def test_lines_break_where_the_draft_breaks_them():
    html = shown("For: sales\nCovers: Acme<br>Globex <b>").html

    assert html == "<p>For: sales<br>Covers: Acme<br>Globex &lt;b&gt;</p>\n"


@pytest.mark.parametrize(
    ("history", "marked"),
    [
        ("a1 a1 a2 a2 a1", [2, 4]),
        ("a1 b2 a1 b2", []),
        ("a1 b1 a2 b2", [2]),
    ],
)
def test_an_edit_of_the_rubric_is_marked_and_a_turn_to_another_category_is_not(history, marked):
    runs = [
        Run(id=str(at), deployment="brief", category=category, rubric_hash=version)
        for at, (category, version) in enumerate(history.split())
    ]

    assert [int(run.id) for run in rubric_changes(runs)] == marked


def test_a_private_sources_screenshot_is_for_its_owner_only():
    source = PAGE.model_copy(update={"screenshots": ("AAAA",), "private": True})
    for for_readers, pictures in ((False, ("AAAA",)), (True, ())):
        [proof] = panels(f"## Sources\n[1] {TEAM}", [source], for_readers=for_readers)[1].proofs
        assert proof.screenshots == pictures


def test_a_source_that_is_cited_often_does_not_swell_the_page():
    source = PAGE.model_copy(update={"screenshots": ("A" * 200_000,)})
    draft = "## Sources\n" + "\n".join(f"[{n}] {TEAM}" for n in range(1, 101))

    proofs = [panel.proofs[0] for panel in panels(draft, [source], for_readers=True).values()]

    assert sum(bool(proof.screenshots) for proof in proofs) == 10
    assert all(proof.screenshots or proof.screenshots_in == 1 for proof in proofs)


def proved(line, text, figure="", /, **quote):
    found = Quote(**{"text": "Team costs $49", "address": URL} | quote)
    place = {"text": figure, "start": text.find(figure), "found": [found]}
    facts = [FactProof(kind="figure", state="proved", **place)] if figure else []
    return SentenceProof(line=line, text=text, standing="backed", quotes=[found], facts=facts)


def test_each_sentence_and_figure_is_found_across_emphasis_and_marks():
    draft = "It **rose. Team is $49** a seat [1]. So <b>.\n\n```\nx = 1\n```"
    texts = [(1, "It rose."), (1, "Team is $49 a seat.", "$49"), (1, "So <b>."), (4, "x = 1")]

    report = report_html(draft, {}, [proved(*text, before="<script>") for text in texts])

    page = HTMLParser(report.html)
    assert [label.text().strip() for label in page.css("label")] == [
        "It rose.",
        "Team is $49 a seat [1].",
        "So <b>.",
    ]
    assert [figure.text() for figure in page.css(".fact")] == ["$49"]
    assert len(page.css("label + input + .evidence")) == 3
    assert not page.css("script")
    assert "x = 1" in report.unplaced[0]


def test_a_cell_opens_its_row_and_column_below_its_own_row():
    cells = [proved(1, "Plan"), proved(3, "$49", "$49", labels=["Team", "Monthly"])]

    page = HTMLParser(report_html("| Plan |\n|-|\n| $49 |", {}, cells).html)

    assert "Team › Monthly" in page.css_first("tbody .below #sentence-1 + .evidence").text()


@pytest.mark.parametrize(("private", "seen"), [(False, True), (True, False)])
def test_readers_get_no_evidence_from_a_private_source_that_the_report_lacks(private, seen):
    text = "The top customer paid $5M."
    quote = {"text": "$5,012,345", "labels": ["Globex"], "private": private}

    html = report_html(
        text, {}, [readers_view(proved(1, text, "$5M", **quote), Draft.parse(text))]
    ).html

    assert [secret in html for secret in ("012,345", "Globex")] == [seen, seen]
