"""Pages of runs that are put straight into a ledger, used as on a phone."""

import pytest

from benchmarks.history import seed
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import CitationProof, Finding, Quote, SentenceProof, Verdict
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredDraft
from signoff.pages.overview import Overview
from signoff.pages.run_page import full_page, readers_page
from tests.pages.test_pages import NOTHING_HIDES_TO_THE_RIGHT
from tests.sandbox import force

PHONE = {"width": 375, "height": 667}
URL = "https://acme.example/pricing"
HEBREW = "Acme העלתה את המחיר של Team לכל המשתמשים"
SOURCE = Snapshot(
    address=URL, title="Acme plans and prices", text=f"Team costs $49 a seat.\n\u202e{HEBREW}."
)
LONG_NAME = "quarterly_competitor_pricing_and_packaging_review_for_emea"
LONG_ID = "every_price_is_given_per_seat_and_per_month_in_euro"
ENTRIES = f"""## Sources
[1] "Team costs $49" - Acme - {URL}
[2] "plans and prices" - Acme - {URL}
[^note]: "{HEBREW}" - Acme - {URL}"""
DRAFT = f"""# Acme

Team is $49 [1]({URL}). It has plans [[2]]({URL}). It rose [^note].

| Page | Price |
|-|-|
| {URL}/{"x" * 90} | $49 [1] |

{"Filler. " * 400}

{ENTRIES}"""


@pytest.fixture
def ledger(tmp_path):
    return Ledger(f"sqlite:///{tmp_path}/ledger.db")


@pytest.fixture
def visit(page, tmp_path):
    page.set_viewport_size(PHONE)

    def visit(html, name="page.html"):
        (tmp_path / name).write_text(html, encoding="utf-8")
        page.goto((tmp_path / name).as_uri())
        return page

    return visit


def graded(*gaps, score=5, verified=(True, True, True)):
    findings = [
        Finding(id=LONG_ID, status="fail" if gaps else "pass", reason="Graded.", gaps=gaps),
        Finding(id="concise", status="pass", reason="Graded.", weight=2, score=score),
    ]
    citations = [
        CitationProof(n=n, url=URL, live=True, quote="match", accepted=accepted)
        for n, accepted in enumerate(verified, 1)
    ]
    return Verdict(findings=findings, citations=citations, pass_score=7)


def stored(ledger, verdict, text=DRAFT, **row):
    run = ledger.start(Run(deployment=LONG_NAME))
    run.add_snapshot(SOURCE)
    run.add(StoredDraft(run_id=run.id, number=1, round=1, text=text))
    run.add_verdict(1, verdict, ledger.keep_rubric("rubric.yaml", ""))
    force(run, **{"status": "delivered", "result": "satisfied"} | row)
    return run


def test_every_kind_of_mark_opens_a_proof_that_escape_closes_and_back_skips(ledger, visit):
    html = readers_page(stored(ledger, graded()))
    visit("<h1>Inbox</h1>", "inbox.html")
    page = visit(html)

    quotes = []
    for mark in page.locator(".report > p:not(.entry) .cite").all():
        mark.click()
        quotes.append(page.locator("mark:visible").inner_text())
        page.keyboard.press("Escape")
        assert page.locator(".sheet:visible").count() == 0
    page.locator(".cite").first.click()
    page.mouse.click(180, 20)

    assert quotes == ["Team costs $49", "plans and prices", HEBREW]
    assert page.locator(".sheet:visible, .cite.bad").count() == 0
    assert "[^" not in page.locator(".report").inner_text()
    page.go_back()
    assert page.url.endswith("inbox.html")


def test_on_a_phone_the_causes_come_first_and_long_words_hide_nothing(ledger, visit):
    gaps = [f"Line {n}: {URL}/{'y' * 80} gives no price in euro. " * 3 for n in range(3, 9)]
    ended = {"status": "escalated", "result": "stalled", "reason": "The writer stalled."}
    run = stored(ledger, graded(*gaps), **ended)

    page = visit(full_page(run))

    cause = page.locator(".causes li")
    assert "Line 3" in cause.inner_text()
    assert cause.bounding_box()["y"] + cause.bounding_box()["height"] < PHONE["height"]
    assert page.evaluate(NOTHING_HIDES_TO_THE_RIGHT)
    assert visit(Overview(ledger, {}, 30).html()).evaluate(NOTHING_HIDES_TO_THE_RIGHT)


def test_hebrew_that_starts_with_a_latin_name_runs_from_the_right(ledger, visit):
    html = full_page(stored(ledger, graded(), f"# סקירה שבועית\n\n{HEBREW} [^note].\n\n{ENTRIES}"))
    page = visit(html)
    page.locator(".cite").first.click()

    for shown in (".report > p", ".entry >> nth=2", "blockquote:visible"):
        way = page.locator(shown).first.evaluate("e => getComputedStyle(e).direction")
        assert way == "rtl", shown
    assert "\u202e" not in html


def test_the_overview_lists_all_that_need_attention_and_keeps_its_filter(ledger, visit, tmp_path):
    seed(ledger, 50, ("brief", "scan"))
    for row in ledger.runs(Run.deployment == "scan"):
        force(ledger.find(row.id), status="held")
        (tmp_path / f"{row.id}.html").write_text("<h1>A run</h1>")
    page = visit(Overview(ledger, {}, 30).html())
    rows = page.locator("#runs tbody tr:visible")
    assert page.locator(".attention li", has_text="held").count() == 25

    page.select_option("[name=status]", "held")
    page.get_by_label("Search the runs").fill("sca")
    page.get_by_text("Show all").click()
    before = rows.all_inner_texts()
    rows.last.locator("a").click()
    page.wait_for_url(lambda url: "page.html" not in url)
    page.go_back()

    assert len(before) == 25 and rows.all_inner_texts() == before
    assert page.input_value("[name=status]") == "held"


def test_a_pruned_run_shows_what_the_grader_found(ledger):
    html = readers_page(stored(ledger, graded(verified=(True, False, True)), pruned=True))

    assert html.count("It was verified when") == 2 and html.count("did not accept") == 1
    assert "No saved copy" not in html


def test_a_rejected_or_regraded_run_has_one_status_and_one_score(ledger):
    held = "It passed its rubric, and is held for approval."
    run = stored(ledger, graded(), status="rejected", decided_by="Ann", reason=held)
    html = full_page(run)
    assert "Ann rejected it" in html and "held for approval" not in html
    assert "10/10<small>7 to pass" in html

    run.add_regrade(1, graded(score=3), ledger.keep_rubric("rubric.yaml", "# Stricter"))

    html = full_page(run)
    assert "6/10<small>7 to pass" in html and "10/10" not in html


def test_a_sentences_evidence_opens_beside_it_and_escape_or_a_second_tap_closes_it(ledger, visit):
    quotes = (Quote(text="Team costs $49 a seat", address=URL),)
    proof = SentenceProof(line=3, text="Team is $49.", standing="backed", quotes=quotes)
    verdict = graded().model_copy(update={"sentences": (proof,)})
    page = visit(readers_page(stored(ledger, verdict, "# Acme\n\nTeam is $49.\n\nMore words.")))
    box, shown = page.locator("p > .sentence").bounding_box(), page.locator(".evidence:visible")

    def tap():
        page.mouse.click(box["x"] + 5, box["y"] + 5)

    tap()
    assert "Team costs $49 a seat" in shown.inner_text()
    assert 0 <= shown.bounding_box()["y"] - box["y"] - box["height"] < 40
    page.keyboard.press("Escape")
    assert shown.count() == 0
    tap()
    tap()
    assert shown.count() == 0
