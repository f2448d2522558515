from pathlib import Path

import pytest

from benchmarks.history import seed
from signoff.ledger import feedback
from signoff.ledger.tables import Run
from signoff.testing.replies import Says, edits, text, thinking
from tests.sandbox import CITATIONS, MADE_UP, OWNER, PRICING, QUOTE, READERS, force, signoff_json

HOSTILE = (
    "<script>document.title='ran'</script> <img src=x onerror=\"document.title='ran'\"> "
    "![pixel]({url}/pixel) [tap](javascript:document.title='ran') </article></style>"
)
NOTHING_HIDES_TO_THE_RIGHT = (
    "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
)


@pytest.fixture
def browser(page):
    """A page that notes each console error, and each request for anything but a local file."""
    page.faults = []
    page.on("console", lambda said: said.type == "error" and page.faults.append(said.text))
    page.on("pageerror", page.faults.append)
    page.on("request", lambda r: r.url.startswith("file:") or page.faults.append(r.url))
    return page


def written(*arguments):
    return Path(signoff_json("report", *arguments, "--out", "pages")["page"])


@pytest.fixture
def revised(sandbox, claude, site):
    """By code checks alone, with a wide table, and a quote that stands far down its page."""
    sandbox.rubric(CITATIONS)
    site.page("/pricing", "<p>Plan</p>" * 200 + PRICING)
    table = f"| Rival | Plan | Terms | Source |\n|-|-|-|-|\n| Acme | Team | {'x' * 40} | [1] |"
    draft = sandbox.draft(MADE_UP).replace("## Sources", f"{table}\n\n## Sources")
    claude.writer.replies = [draft, edits((MADE_UP, QUOTE))]
    return written(sandbox.run().id)


@pytest.fixture
def hostile(sandbox, claude, site):
    attack = HOSTILE.format(url=site.url)
    sandbox.rubric(CITATIONS, {"id": "safe", "check": "banned_phrases", "phrases": ["tap"]})
    site.page("/pricing", PRICING + attack.replace("<", "&lt;"), attack)
    claude.writer.replies = [Says([thinking(attack), text(sandbox.draft(claim=attack))])]
    return written(sandbox.run().id)


@pytest.fixture
def overview(sandbox):
    seed(sandbox.ledger, 24, ("brief", "scan"))
    first, second, *_ = sandbox.ledger.runs(Run.status == "delivered")
    force(sandbox.ledger.find(first.id), status="escalated")
    feedback.mark(sandbox.ledger, second.id, "telegram:8", useful=False)
    cases = [{"id": "open"}, {"id": "kept", "held_back": True, "task": "MARK-HELD-BACK"}]
    sandbox.write("deployments/brief.cases.yaml", cases)
    signoff_json("eval", "brief", "--trials", 1, "--held-back")
    return written()


def test_a_citation_opens_its_quote_in_the_saved_source(revised, browser):
    browser.set_viewport_size({"width": 375, "height": 700})
    browser.goto(revised.as_uri())
    assert not browser.locator("mark").is_visible()

    browser.locator(".report .cite").first.click()

    assert browser.locator("mark").inner_text() == QUOTE
    assert browser.locator("mark").bounding_box()["y"] < 680
    assert "each month" in browser.locator(".sheet").inner_text()
    assert "Fetched" in browser.locator(".sheet").inner_text()
    browser.get_by_role("button", name="Close").click()
    assert not browser.locator("mark").is_visible()
    row = browser.locator(".grid tr", has_text="citations")
    assert row.locator("td").all_inner_texts() == ["fail", "pass"]
    assert browser.locator(".steps .side").all_inner_texts() == ["outcome fail", "outcome pass"]
    assert "everyone" in "".join(browser.locator("del").all_inner_texts())
    assert browser.evaluate(NOTHING_HIDES_TO_THE_RIGHT)
    assert browser.faults == []


def test_text_from_models_and_pages_stays_text(hostile, browser, site):
    site.requests.clear()
    browser.goto(hostile.as_uri())

    assert "<script>" in browser.locator(".report").inner_text()
    assert browser.locator("script, img, [href^='javascript' i]").count() == 0
    assert (browser.faults, site.requests) == ([], [])


def test_the_overview_leads_with_what_needs_attention_and_filters_its_runs(
    overview, sandbox, browser
):
    browser.set_viewport_size({"width": 375, "height": 700})
    browser.goto(overview.as_uri())

    assert browser.evaluate(NOTHING_HIDES_TO_THE_RIGHT)
    assert browser.locator("h2").first.inner_text().startswith("Needs attention")
    assert browser.locator("svg[aria-label^='pass@k']").count() == 1
    assert browser.locator("svg[aria-label^='Score']").count() == 2
    assert "marked wrong" in browser.locator(".attention").inner_text()
    browser.select_option("[name=status]", "escalated")
    assert set(browser.locator("#runs tbody tr:visible .badge").all_inner_texts()) == {"escalated"}
    browser.locator(".attention a").first.click()
    assert "escalated" in browser.locator("h1").first.inner_text()
    assert browser.faults == []

    site = "".join(page.read_text() for page in overview.parent.iterdir())
    trials = sandbox.ledger.runs(Run.mode == "eval")
    assert len(trials) == 2 and "kept (held back)" in site
    assert [word for word in ["MARK-", *(trial.id for trial in trials)] if word in site] == []


def test_readers_get_only_the_report_and_quotes_and_the_owner_everything(sandbox, claude, telegram):
    sandbox.write("notes.md", f"MARK-PRIVATE. {QUOTE} each month. MARK-PRIVATE.")
    sandbox.deployment(sources=[{"file": "notes.md"}], attach_proof=True, max_iterations=1)
    draft = sandbox.draft(url="file:notes.md")
    claude.writer.replies = [Says([thinking("MARK-THOUGHT"), text(draft)]), draft + " [9]"]

    sandbox.run(), sandbox.run()

    [shared] = [sent.document.decode() for sent in telegram.sent_to(READERS) if sent.document]
    assert f"<mark>{QUOTE}</mark>" in shared
    assert "MARK-" not in shared
    assert b"Criteria by draft" in telegram.sent_to(OWNER)[-1].document


def test_an_empty_ledger_and_a_run_with_no_draft_have_pages(sandbox, site):
    assert "Nothing is waiting" in written().read_text()

    sandbox.deployment(sources=[{"url": f"{site.url}/gone"}])

    assert "No source could be read" in written(sandbox.run().id).read_text()
