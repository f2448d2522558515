import re

import pytest

from signoff.core.snapshot import Snapshot
from signoff.ledger.tables import Run
from signoff.pages.charts import rubric_changes
from signoff.pages.proof import panels
from signoff.pages.report_html import report_html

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

    reached = {*map(int, re.findall(r"#proof-(\d+)", report.html)), *(p.n for p in report.unmarked)}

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
